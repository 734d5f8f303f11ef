//! Parsers for the usual spellings, which take eight bytes at a time.
//!
//! Each gives a value and whether to trust it. If not, the spelling is merely unusual, and the full parser decides.

use super::{Date, Timestamp, pow10};

/// A 1 in each byte.
pub(crate) const ONES: u64 = u64::MAX / 255;
pub(super) const ZEROS: u64 = ONES * b'0' as u64;

/// The first 16 bytes from the start of a text, little-endian. Those past its length are ignored.
#[derive(Clone, Copy)]
pub(crate) struct Words {
    pub head: u64,
    pub next: u64,
    pub len: u32,
}

impl Words {
    #[inline(always)]
    pub fn of(text: &[u8]) -> Self {
        let next = word(text.get(8..).unwrap_or_default());
        Self { head: word(text), next, len: text.len().try_into().unwrap_or(u32::MAX) }
    }

    /// Reads an optional `-` and up to 16 digits, or 8 unless `WIDE`. A point may come before the last 1 to 7.
    #[inline(always)]
    pub fn number<const WIDE: bool>(self) -> Number {
        let (len, negative) = (u64::from(self.len), self.head & 0xFF == u64::from(b'-'));
        let head = (self.head ^ ZEROS) & if negative { !0xFF } else { u64::MAX };
        // The digits move to the end of the words, behind zeros.
        let shift = len.wrapping_neg().wrapping_mul(8) & 63;
        let is_wide = WIDE & (len > 8);
        let high = if is_wide { head << shift } else { 0 };
        let low = if is_wide { (self.next ^ ZEROS) << shift | head >> 1 >> (63 - shift) } else { head << shift };

        // Of a point and the digits, only the point has this bit.
        let marks = low >> 4 & ONES;
        let point = marks & marks.wrapping_neg();
        let low = low ^ point.wrapping_mul(u64::from(b'.' ^ b'0'));
        let whole = if point == 0 { 0 } else { low & (point - 1) };
        let closed_up = whole << 8 | (low ^ whole);
        let scale = point.wrapping_mul(0x0706_0504_0302_0100) >> 56;
        let magnitude =
            eight_digits(high) * if point == 0 { 100_000_000 } else { 10_000_000 } + eight_digits(closed_up);

        let faults = non_digits(high) | non_digits(low) | low & point.wrapping_mul(0xFF) | point >> 56;
        let is_usual =
            (faults == 0) & (len.wrapping_sub(1) < if WIDE { 16 } else { 8 }) & !(negative & (magnitude == 0));
        let digits = if negative { -(magnitude as i64) } else { magnitude as i64 };
        Number { digits, scale: if is_usual { scale } else { Number::UNUSUAL } }
    }

    /// Reads `yyyy-mm-dd`.
    #[inline(always)]
    pub fn date(self) -> (Date, bool) {
        let (year, year_is_usual) = shaped(self.head as u32, b"0000");
        let (month, month_is_usual) = shaped((self.head >> 32) as u32, b"-00-");
        let (day, day_is_usual) = shaped(self.next as u32 & 0xFFFF, b"00\0\0");
        let (year, month, day) = (((year & 0xFF) * 100 + (year >> 16 & 0xFF)) as i32, month >> 8 & 0xFF, day & 0xFF);
        let is_usual =
            (self.len == 10) & year_is_usual & month_is_usual & day_is_usual & Date::exists(year, month, day);
        (Date::at(year.max(1), month, day.max(1)), is_usual)
    }

    /// Reads `true` or `false`, in small letters.
    #[inline(always)]
    pub fn boolean(self) -> (bool, bool) {
        let is_true = (self.len == 4) & (self.head as u32 == u32::from_le_bytes(*b"true"));
        (is_true, is_true | (self.len == 5) & (self.head << 24 == u64::from_le_bytes(*b"\0\0\0false")))
    }
}

/// `digits` × 10<sup>-`scale`</sup>.
#[derive(Clone, Copy)]
pub(crate) struct Number {
    pub digits: i64,
    pub scale: u64,
}

impl Number {
    /// The scale of a text that was not read.
    const UNUSUAL: u64 = 8;

    #[inline(always)]
    pub fn of(text: &[u8]) -> Self {
        if text.len() <= 8 { Words::of(text).number::<false>() } else { Words::of(text).number::<true>() }
    }

    #[inline(always)]
    pub fn integer<T: TryFrom<i64> + Default>(self) -> (T, bool) {
        let value = T::try_from(self.digits).ok();
        let is_usual = value.is_some() & (self.scale == 0);
        (value.unwrap_or_default(), is_usual)
    }

    /// The unscaled value of a DECIMAL, given the [`scaling`](Self::scaling) to its type.
    #[inline(always)]
    pub fn scaled(self, (factor, limit): (i64, u64)) -> (i128, bool) {
        (i128::from(self.digits) * i128::from(factor), self.digits.unsigned_abs() < limit)
    }

    /// What brings digits of the scale `written` to that of a type, and the least digits that then do not fit it.
    #[inline(always)]
    pub fn scaling(written: u64, precision: u8, scale: u8) -> (i64, u64) {
        match scale.checked_sub(written as u8) {
            Some(zeros @ ..=18) if written != Self::UNUSUAL => {
                (pow10(zeros) as i64, pow10(precision.saturating_sub(zeros).min(18)) as u64)
            }
            _ => (0, 0),
        }
    }

    /// If the digits and the power of ten are exact, one division rounds correctly.
    #[inline(always)]
    pub fn double(self) -> (f64, bool) {
        (self.digits as f64 / f64::from(self.power()), self.is_exact(f64::MANTISSA_DIGITS))
    }

    #[inline(always)]
    pub fn float(self) -> (f32, bool) {
        (self.digits as f32 / self.power(), self.is_exact(f32::MANTISSA_DIGITS))
    }

    #[inline(always)]
    fn power(self) -> f32 {
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7][self.scale as usize % 8]
    }

    #[inline(always)]
    fn is_exact(self, bits: u32) -> bool {
        (self.scale != Self::UNUSUAL) & (self.digits.unsigned_abs() <= 1 << bits)
    }
}

/// The value, if it can be trusted.
#[inline(always)]
pub(crate) fn usual<T>((value, is_usual): (T, bool)) -> Option<T> {
    is_usual.then_some(value)
}

/// Reads `yyyy-mm-dd hh:mm:ss`, and any fraction.
#[inline(always)]
pub(super) fn timestamp(text: &[u8]) -> Option<Timestamp> {
    let time = usual(time_of_day(text, false))?;
    Some(Timestamp(Timestamp::from_date(usual(Words { len: 10, ..Words::of(text) }.date())?).0 + i128::from(time)))
}

/// Reads the nanoseconds that follow the date in `yyyy-mm-dd hh:mm:ss`, with any fraction. With `takes_iso`, a `T` may
/// stand for the space, and a `Z` may follow.
#[inline(always)]
pub(crate) fn time_of_day(mut text: &[u8], takes_iso: bool) -> (i64, bool) {
    if takes_iso {
        text = text.strip_suffix(b"Z").unwrap_or(text);
    }
    let Some((whole, fraction)) = text.split_first_chunk::<19>() else { return (0, false) };
    let clock = word(&whole[11..]) ^ u64::from_le_bytes(*b"00:00:00");
    let pairs = clock.wrapping_mul(10).wrapping_add(clock >> 8);
    let (hour, minute, second) = (pairs & 0xFF, pairs >> 24 & 0xFF, pairs >> 48 & 0xFF);

    // The last eight bytes hold all digits of the fraction but the first of nine.
    let count = fraction.len().saturating_sub(1).min(9);
    let last = (word(&text[text.len() - 8..]) ^ ZEROS) & !u64::MAX.unbounded_shr(8 * count as u32);
    let ninth = if count == 9 { u64::from(fraction[1] ^ b'0') } else { 0 };
    let nanos = (ninth * 100_000_000 + eight_digits(last)) * pow10(9 - count as u8) as u64;

    let faults = non_digits(clock) | clock & 0x0000_FF00_00FF_0000 | non_digits(last) | non_digits(ninth);
    let is_usual = (faults == 0)
        & ((whole[10] == b' ') | takes_iso & (whole[10] == b'T'))
        & (fraction.is_empty() | (2..=10).contains(&fraction.len()) & (fraction.first() == Some(&b'.')))
        & (hour < 24)
        & (minute < 60)
        & (second < 60);
    (((hour * 3600 + minute * 60 + second) * 1_000_000_000).wrapping_add(nanos) as i64, is_usual)
}

/// The first eight bytes, little-endian, with zeros for any that are missing.
#[inline(always)]
pub(crate) fn word(bytes: &[u8]) -> u64 {
    if let Some(word) = bytes.first_chunk() {
        u64::from_le_bytes(*word)
    } else if let (Some(low), Some(high)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u64::from(u32::from_le_bytes(*low)) | u64::from(u32::from_le_bytes(*high)) << (8 * (bytes.len() - 4))
    } else if let Some(last) = bytes.len().checked_sub(1) {
        let placed = |at: usize| u64::from(bytes[at]) << (8 * at);
        placed(0) | placed(last / 2) | placed(last)
    } else {
        0
    }
}

/// Not zero if some byte is above 9.
#[inline(always)]
fn non_digits(digits: u64) -> u64 {
    (digits.wrapping_add(ONES * 0x76) | digits) & (ONES * 0x80)
}

/// The number that a word of digits spells.
#[inline(always)]
fn eight_digits(digits: u64) -> u64 {
    let twos = digits.wrapping_mul(10).wrapping_add(digits >> 8);
    let four = |half: u64| (half & 0xFF) * 100 + (half >> 16 & 0xFF);
    four(twos) * 10_000 + four(twos >> 32)
}

/// Makes each byte the number that it and the next spell, and checks that there are digits where `shape` has zeros,
/// and its own bytes elsewhere.
#[inline(always)]
fn shaped(text: u32, shape: &[u8; 4]) -> (u32, bool) {
    let digits = text ^ u32::from_le_bytes(*shape);
    let carry_if_wrong = u32::from_le_bytes(shape.map(|byte| if byte == b'0' { 0x76 } else { 0x7F }));
    let is_usual = (digits.wrapping_add(carry_if_wrong) | digits) & 0x8080_8080 == 0;
    (digits.wrapping_mul(10).wrapping_add(digits >> 8), is_usual)
}

#[cfg(test)]
mod tests {
    use super::super::{Decimal, decimal, float, integer};
    use super::*;

    /// Spoils good spellings at random, and checks each answer against the full parser.
    #[test]
    fn agrees_with_the_full_parsers() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut answers = [0; 7];
        for _ in 0..60_000 {
            let unscaled = i128::from(random.i64(..) >> random.u32(..64));
            let time = Timestamp(random.i128(Timestamp::MIN.0..=Timestamp::MAX.0));
            let mut text = match random.u8(..4) {
                0 => Decimal { unscaled, scale: random.u8(..18).saturating_sub(8) }.to_string().into_bytes(),
                1 => time.date().to_string().into_bytes(),
                2 => (time.to_string().replace(' ', "T") + ["", "Z"][random.usize(..2)]).into_bytes(),
                _ => time.to_string().into_bytes(),
            };
            if random.bool() {
                let at = random.usize(..text.len());
                text[at] = if random.bool() { random.u8(..) } else { *random.choice(b"0139.- :").unwrap() };
            }
            let len = if random.bool() { text.len() } else { random.usize(..text.len()) };
            text.extend((0..random.usize(..9)).map(|_| random.u8(b'0'..=b'9')));
            let (field, words) = (&text[..len], Words { len: len as u32, ..Words::of(&text) });
            let number = if random.bool() { words.number::<true>() } else { words.number::<false>() };
            let precision = random.u8(1..=38);
            let scale = random.u8(..=precision);
            let agreements = [
                usual(number.integer()).map(|quick| Some(quick) == integer::parse_fully(field)),
                usual(number.scaled(Number::scaling(number.scale, precision, scale)))
                    .map(|unscaled| Some(Decimal { unscaled, scale }) == decimal::parse_fully(field, precision, scale)),
                usual(number.double())
                    .map(|quick| Some(quick.to_bits()) == float::parse_fully(field, |v| v).map(f64::to_bits)),
                usual(number.float()).map(|quick| Some(quick) == float::parse_fully(field, |v| v as f32)),
                usual(words.date()).map(|quick| Some(quick) == Date::parse_fully(field)),
                timestamp(field).map(|quick| Some(quick) == Timestamp::parse_fully(field)),
                usual(time_of_day(field, true)).zip(usual(Words { len: 10, ..words }.date())).map(|(time, date)| {
                    Some(Timestamp(Timestamp::from_date(date).0 + i128::from(time))) == Timestamp::parse_iso(field)
                }),
            ];
            assert!(!agreements.contains(&Some(false)), "{}: {agreements:?}", field.escape_ascii());
            answers.iter_mut().zip(agreements).for_each(|(count, agrees)| *count += usize::from(agrees.is_some()));
        }
        assert!(answers.iter().all(|&count| count > 1000), "{answers:?}");
    }
}
