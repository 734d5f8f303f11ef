//! What the primitive values of one column look like, and the type that holds them all unchanged.

use super::dates::{self, Dates};
use crate::build::{Batch, LANES, Mask, Numbers, lanes};
use crate::{DataType, Date, Span, Timestamp, scalar};

/// Which spellings of a value its SerDe can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// Those of [`Slot::text`](crate::Slot::text).
    Hive,
    /// Those, and the timestamps of [`Timestamp::parse_iso`].
    Iso,
    /// Those, and the patterns of the properties `date.formats` and `timestamp.formats`.
    Patterns,
    /// The same, for a value that its format marks as a string. It may be a date, but not a number or a boolean.
    String,
    /// A value that its format marks as a number.
    Number,
}

const TEXT: u32 = 1;
const BOOLEAN: u32 = 1 << 1;
const INTEGER: u32 = 1 << 2;
/// An integer that is too large for a BIGINT.
const HUGE: u32 = 1 << 3;
const FRACTION: u32 = 1 << 4;
/// A fraction such as `1.10`, whose last zero a DOUBLE would drop.
const PADDED: u32 = 1 << 5;
/// More digits than a DOUBLE keeps.
const INEXACT: u32 = 1 << 6;
const EXPONENT: u32 = 1 << 7;
/// A word such as `1e5` or `NaN`, which is a number only among others.
const DOUBTFUL: u32 = 1 << 8;
const NOT_FINITE: u32 = 1 << 9;
const MARKED_NUMBER: u32 = 1 << 10;
const DATE: u32 = 1 << 11;
const WALL_CLOCK: u32 = 1 << 12;
const INSTANT: u32 = 1 << 13;
/// A date whose SerDe would not read it as a timestamp.
const ONLY_DATE: u32 = 1 << 14;
/// A fraction of `10`, `20` or `30`, as a count of releases may be.
const ROUND_COUNT: u32 = 1 << 15;
/// A fraction such as `05`, as no count is written.
const HUNDREDTHS: u32 = 1 << 16;

const FRACTIONS: u32 = FRACTION | PADDED | ROUND_COUNT | HUNDREDTHS;
const NUMBERS: u32 = INTEGER | HUGE | FRACTIONS | INEXACT | EXPONENT | DOUBTFUL | NOT_FINITE | MARKED_NUMBER;
const TIMES: u32 = DATE | WALL_CLOCK | INSTANT | ONLY_DATE;
/// Any number of this many digits survives a DOUBLE.
const DOUBLE_DIGITS: usize = 15;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Evidence {
    pub kinds: u32,
    /// The most digits before a point.
    pub whole: u32,
    /// A bit for each count of digits after a point. The last stands for all larger counts too.
    pub scales: u64,
    pub dates: Dates,
}

impl Evidence {
    pub fn is_empty(&self) -> bool {
        self.kinds == 0
    }

    pub fn is_text(&self) -> bool {
        self.kinds & TEXT != 0
    }

    pub fn note_text(&mut self) {
        self.kinds |= TEXT;
    }

    pub fn merge(&mut self, other: Self) {
        self.kinds |= other.kinds;
        self.whole = self.whole.max(other.whole);
        self.scales |= other.scales;
        self.dates.merge(other.dates);
    }

    #[inline]
    pub fn observe(&mut self, text: &[u8], spelling: Spelling) {
        if !self.is_text() {
            self.kinds |= self.classify(text, spelling).unwrap_or(TEXT);
        }
    }

    /// Does what [`observe`](Self::observe) would for each span, with the usual numbers and dates side by side.
    #[inline]
    pub fn observe_all(&mut self, bytes: &[u8], count: usize, spelling: Spelling, locate: impl Fn(u32) -> Span + Copy) {
        let (mut batch, rows): (_, [u32; LANES]) = (Batch::new(bytes), std::array::from_fn(|lane| lane as u32));
        for first in (0..count).step_by(LANES) {
            if self.is_text() {
                return;
            }
            batch.load(&rows[..LANES.min(count - first)], |lane| Some(locate(first as u32 + lane)));
            self.observe_batch(&batch, spelling);
        }
    }

    fn observe_batch(&mut self, batch: &Batch<'_>, spelling: Spelling) {
        let mut left = batch.all() & !batch.shorter_than(i64::from(spelling != Spelling::String));
        if self.kinds & DATE != 0 && spelling != Spelling::Number {
            let dates = left & batch.dates(&mut [0; LANES]);
            self.kinds |= if dates != 0 && spelling == Spelling::Hive { ONLY_DATE } else { 0 };
            left &= !dates;
        } else if self.kinds & (INTEGER | FRACTION) != 0 && spelling != Spelling::String {
            let numbers = self.usual_numbers(batch, left);
            self.kinds |= if numbers != 0 && spelling == Spelling::Number { MARKED_NUMBER } else { 0 };
            left &= !numbers;
        }
        lanes(left).for_each(|lane| self.observe(batch.text(lane), spelling));
    }

    /// Notes the short numbers among the `wanted` lanes, and returns their lanes.
    fn usual_numbers(&mut self, batch: &Batch<'_>, wanted: Mask) -> Mask {
        let mut numbers = Numbers::new();
        batch.numbers(0, 0, &mut numbers);
        let mut usual = wanted & numbers.usual & batch.shorter_than(DOUBLE_DIGITS as i64 + 1);
        let (mut kinds, mut most, mut scales) = (0, self.whole, 0);
        for lane in lanes(usual) {
            let (head, scale) = (batch.heads[lane], numbers.scales[lane] as u32);
            let sign = u32::from(head as u8 == b'-');
            let whole = batch.lens[lane] as u32 - sign - scale - u32::from(scale > 0);
            let end = batch.span(lane).end as usize;
            let last = batch.bytes[end - 1];
            if (last == b'.') | ((whole > 1) & ((head >> (8 * sign)) as u8 == b'0')) {
                usual ^= 1 << lane;
                continue;
            }
            kinds |= if scale == 0 {
                INTEGER
            } else {
                fraction_kinds(scale as usize, batch.bytes[end - scale as usize], last)
            };
            (most, scales) = (most.max(whole), scales | 1 << scale);
        }
        (self.kinds, self.whole, self.scales) = (self.kinds | kinds, most, self.scales | scales & !1);
        usual
    }

    fn classify(&mut self, text: &[u8], spelling: Spelling) -> Option<u32> {
        match (spelling, text) {
            (_, b"NaN" | b"Infinity" | b"-Infinity") if spelling == Spelling::Number => Some(NOT_FINITE | EXPONENT),
            (_, b"NaN" | b"Infinity" | b"-Infinity") => Some(NOT_FINITE),
            (Spelling::Number, _) => {
                let kinds = self.number(text)?;
                Some(MARKED_NUMBER | if kinds & DOUBTFUL != 0 { kinds | EXPONENT } else { kinds })
            }
            (Spelling::String, _) => self.time(text, spelling),
            (_, []) => Some(0),
            _ => (self.number(text))
                .or_else(|| scalar::parse_boolean(text).map(|_| BOOLEAN))
                .or_else(|| self.time(text, spelling)),
        }
    }

    /// Takes a number only as numbers are printed: with no plus sign, and no zeros in front.
    fn number(&mut self, text: &[u8]) -> Option<u32> {
        let mut rest = text.strip_prefix(b"-").unwrap_or(text);
        let whole = digits(&mut rest);
        let fraction = rest.strip_prefix(b".").map(|after| {
            rest = after;
            digits(&mut rest)
        });
        if matches!((whole, fraction), ([b'0', _, ..], _) | ([], None) | (_, Some([]))) {
            return None;
        }
        let is_long = whole.len() + fraction.map_or(0, <[u8]>::len) > DOUBLE_DIGITS;
        let (kinds, may_be_inexact) = match (rest, fraction) {
            ([], None) if text == b"-0" => (FRACTION, false),
            ([], None) if is_long => match scalar::parse_integer(text) {
                Some(value) => (if value.unsigned_abs() > 1 << 53 { INTEGER | INEXACT } else { INTEGER }, false),
                None => (INTEGER | HUGE | INEXACT, false),
            },
            ([], None) => (INTEGER, false),
            ([], Some(fraction)) => {
                self.scales |= 1 << fraction.len().min(63);
                (fraction_kinds(fraction.len(), fraction[0], fraction[fraction.len() - 1]), is_long)
            }
            ([b'e' | b'E', exponent @ ..], _) => {
                let mut size = exponent.strip_prefix(b"-").or(exponent.strip_prefix(b"+")).unwrap_or(exponent);
                let is_bare = fraction.is_none() && size.len() == exponent.len();
                let length = Some(digits(&mut size).len()).filter(|&length| length > 0 && size.is_empty())?;
                (if is_bare { DOUBTFUL } else { EXPONENT }, is_long || length > 2)
            }
            _ => return None,
        };
        self.whole = self.whole.max(whole.len() as u32);
        let is_inexact = may_be_inexact && self.kinds & INEXACT == 0 && !survives_double(text);
        Some(if is_inexact { kinds | INEXACT } else { kinds })
    }

    fn time(&mut self, text: &[u8], spelling: Spelling) -> Option<u32> {
        let ends_well = matches!(text, [_, _, _, _, b'-', .., b'0'..=b'9' | b'Z' | b'C']);
        if !ends_well || !text[..4].iter().all(u8::is_ascii_digit) {
            if matches!(spelling, Spelling::Hive | Spelling::Iso) {
                return None;
            }
            return self.dates.observe(text).map(|has_clock| if has_clock { WALL_CLOCK } else { DATE });
        }
        if text.len() <= "yyyy-mm-dd".len() {
            return Date::parse(text).map(|_| if spelling == Spelling::Hive { DATE | ONLY_DATE } else { DATE });
        }
        if Timestamp::parse(text).is_some() {
            return Some(WALL_CLOCK);
        }
        Timestamp::parse_iso(text).filter(|_| spelling != Spelling::Hive)?;
        Some(if text[10..].iter().any(|byte| matches!(byte, b'Z' | b'+' | b'-' | b'U')) { INSTANT } else { WALL_CLOCK })
    }

    /// Whether the values are dates or timestamps, if their patterns can be told.
    pub fn is_time(&self) -> bool {
        let has = |kinds| self.kinds & kinds != 0;
        // An instant is read in UTC, which a time with no zone may not be in.
        let clashes = (has(INSTANT) && has(WALL_CLOCK | DATE)) || (has(ONLY_DATE) && has(WALL_CLOCK));
        has(TIMES) && !has(!TIMES) && !clashes
    }

    pub fn data_type(&self, patterns: &mut dates::Patterns) -> DataType {
        let has = |kinds| self.kinds & kinds != 0;
        match self.kinds {
            BOOLEAN => DataType::Boolean,
            _ if !has(!NUMBERS) => self.number_type().unwrap_or(DataType::String),
            _ if !self.is_time() || !patterns.admit(self.dates, has(WALL_CLOCK)) => DataType::String,
            _ if has(WALL_CLOCK | INSTANT) => DataType::Timestamp,
            _ => DataType::Date,
        }
    }

    fn number_type(&self) -> Option<DataType> {
        let has = |kinds| self.kinds & kinds != 0;
        let is_id = has(HUGE) || (has(DOUBTFUL) && !has(FRACTION | EXPONENT));
        // 1.9 and 1.10 may be versions, which no number keeps in order, or apart from 1.90 and 1.1.
        let is_version = has(ROUND_COUNT) && self.scales == 0b110 && self.whole < 3 && !has(HUNDREDTHS | EXPONENT);
        if !has(INTEGER | FRACTION | EXPONENT) || (!has(MARKED_NUMBER) && (is_id || is_version)) {
            None
        } else if has(EXPONENT | DOUBTFUL | NOT_FINITE) {
            (!has(INEXACT)).then_some(DataType::Double)
        } else if !has(FRACTION | HUGE) {
            Some(DataType::BigInt)
        } else if has(PADDED | INEXACT) {
            let scale = self.scales.checked_ilog2().unwrap_or(0);
            let precision = [18, 38].into_iter().find(|&precision| self.whole + scale <= precision)?;
            DataType::decimal(precision.into(), scale.into()).ok()
        } else {
            Some(DataType::Double)
        }
    }
}

/// What a fraction of `scale` digits says, by its first digit and its last.
#[inline(always)]
fn fraction_kinds(scale: usize, first: u8, last: u8) -> u32 {
    let is_padded = (scale > 1) & (last == b'0');
    FRACTION
        | (PADDED * u32::from(is_padded))
        | (ROUND_COUNT * u32::from(is_padded & matches!(first, b'1'..=b'3')))
        | (HUNDREDTHS * u32::from((scale > 1) & (first == b'0')))
}

fn digits<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    taken
}

/// Whether the nearest DOUBLE prints with the digits of `text`.
fn survives_double(text: &[u8]) -> bool {
    fn significant(text: &[u8]) -> impl Iterator<Item = &u8> {
        let mantissa = text.split(|byte| matches!(byte, b'e' | b'E')).next().unwrap_or(text);
        let end = mantissa.iter().rposition(|byte| matches!(byte, b'1'..=b'9')).map_or(0, |last| last + 1);
        mantissa[..end].iter().filter(|byte| byte.is_ascii_digit()).skip_while(|&&digit| digit == b'0')
    }
    let value = scalar::parse_double(text).filter(|value| value.is_finite());
    value.is_some_and(|value| significant(zmij::Buffer::new().format_finite(value).as_bytes()).eq(significant(text)))
}
