//! Reads a time by a pattern.

use super::{
    DatePattern, Dialect, Item, MONTHS, NANOS_PER_MILLI, WEEKDAYS,
    fields::{Day, Fields},
};
use crate::{
    Timestamp,
    java::{Zone, zone::parse_offset},
};

/// The abbreviations that `z` reads, with their minutes ahead of UTC.
#[rustfmt::skip]
const ZONE_NAMES: [(&str, i32); 34] = [
    ("UTC", 0), ("GMT", 0), ("Coordinated Universal Time", 0), ("WET", 0), ("WEST", 60), ("BST", 60), ("CET", 60),
    ("CEST", 120), ("EET", 120), ("EEST", 180), ("IST", 120), ("SAST", 120), ("MSK", 180), ("HKT", 480), ("SGT", 480),
    ("JST", 540), ("KST", 540), ("AEST", 600), ("AEDT", 660), ("NZST", 720), ("NZDT", 780), ("AST", -240),
    ("ADT", -180), ("EST", -300), ("EDT", -240), ("CST", -360), ("CDT", -300), ("MST", -420), ("MDT", -360),
    ("PST", -480), ("PDT", -420), ("AKST", -540), ("AKDT", -480), ("HST", -600),
];

impl DatePattern {
    /// Reads a time from the start of `text`, as leniently as Java does: month 13 is next January, and what follows
    /// the pattern is ignored. A time with a zone comes back in UTC.
    pub fn parse(&self, mut text: &[u8]) -> Option<Timestamp> {
        let joda = self.dialect == Dialect::Joda;
        let mut fields = Fields::default();
        for (index, &item) in self.items.iter().enumerate() {
            match item {
                Item::Literal(byte) => {
                    text.split_off_first()
                        .filter(|found| **found == byte || joda && found.eq_ignore_ascii_case(&byte))?;
                }
                Item::Field(letter, width) if item.is_number() => {
                    let abuts = self.items.get(index + 1).is_some_and(|next| next.is_number());
                    let number = if joda { joda_number } else { java_number }(&mut text, letter, width, abuts)?;
                    self.set(&mut fields, letter, width, number);
                }
                Item::Field(letter, width) => {
                    text = &text[if joda { 0 } else { blanks(text) }..];
                    self.read_name(&mut fields, letter, width, &mut text)?;
                }
            }
        }
        fields.resolve(self.dialect).map(timestamp).filter(|time| !joda || text.is_empty() && time.is_in_range())
    }

    fn set(&self, fields: &mut Fields, letter: u8, width: usize, Number { value, length }: Number) {
        let java = self.dialect == Dialect::Java;
        match letter {
            b'y' | b'Y' | b'x' => {
                let short = (width == 2 || width == 1 && java) && length == 2 && value >= 0;
                let in_century = self.first_year + (value - self.first_year).rem_euclid(100);
                fields.year = Some(if short { in_century } else { value });
                fields.week_year = letter == if java { b'Y' } else { b'x' };
            }
            b'M' | b'L' => fields.month = Some(value),
            b'd' => fields.day = Day::OfMonth(value),
            b'D' => fields.day = Day::OfYear(value),
            b'w' => fields.day = Day::InWeekOfYear(value),
            b'W' => fields.day = Day::InWeekOfMonth(value),
            b'F' => fields.day = Day::NthWeekday(value),
            b'u' | b'e' => fields.weekday = Some(value),
            b'H' => fields.hour_of_day = Some(value),
            b'k' => fields.hour_of_day = Some(if value == 24 { 0 } else { value }),
            b'K' => fields.hour_of_half_day = value,
            b'h' => fields.hour_of_half_day = if value == 12 { 0 } else { value },
            b'm' => fields.minute = value,
            b's' => fields.second = value,
            _ if java => fields.millisecond = value,
            _ => fields.millisecond = (i128::from(value) * 1000 / 10_i128.pow(length as u32)) as i64,
        }
    }

    fn read_name(&self, fields: &mut Fields, letter: u8, width: usize, text: &mut &[u8]) -> Option<()> {
        match (letter, self.dialect) {
            (b'M' | b'L', _) => fields.month = Some(one_of(text, &MONTHS)? + 1),
            (b'E', _) => fields.weekday = Some(one_of(text, &WEEKDAYS)? + 1),
            (b'G', _) => fields.before_christ = one_of(text, &["AD", "BC"])? == 1,
            (b'a', _) => fields.afternoon = one_of(text, &["AM", "PM"])? == 1,
            (b'Z', Dialect::Joda) if width > 2 => {
                let length = text.iter().take_while(|c| c.is_ascii_alphanumeric() || b"/_+-".contains(c)).count();
                fields.zone = Zone::from_id(str::from_utf8(text.split_off(..length)?).ok()?)?;
            }
            (b'X', _) | (b'Z', Dialect::Joda) if eat(text, "Z") => fields.offset = 0,
            (b'X', _) => fields.offset = offset(text, &[[3, 5, 6][width - 1]])?,
            (b'Z', Dialect::Joda) => fields.offset = offset(text, &[6, 5, 3])?,
            _ if matches!(text, [b'+' | b'-', ..]) => {
                fields.offset = offset(text, &[5]).filter(|_| self.dialect == Dialect::Java)?;
            }
            _ => {
                let (name, minutes) = ZONE_NAMES.iter().find(|(name, _)| eat(text, name))?;
                let custom = *name == "GMT" && matches!(text, [b'+' | b'-', ..]);
                fields.offset = if custom { offset(text, &[6, 5])? } else { minutes * 60 };
            }
        }
        Some(())
    }
}

/// Reads the `millis` format: a whole number, and a fraction that is dropped.
pub fn epoch_millis(mut text: &[u8]) -> Option<Timestamp> {
    let millis = number(&mut text, 18)?.value;
    let ends = match text {
        [b'.', fraction @ ..] => !fraction.is_empty() && fraction.iter().all(u8::is_ascii_digit),
        rest => rest.is_empty(),
    };
    Some(timestamp(millis)).filter(|time| ends && time.is_in_range())
}

fn timestamp(millis: i64) -> Timestamp {
    Timestamp(i128::from(millis) * NANOS_PER_MILLI)
}

struct Number {
    value: i64,
    /// In bytes.
    length: usize,
}

/// Reads an optional minus and digits, `most` bytes at most.
fn number(text: &mut &[u8], most: usize) -> Option<Number> {
    let field = &text[..most.min(text.len()).min(18)];
    let sign = usize::from(field.first() == Some(&b'-'));
    let (mut value, mut length) = (0, sign);
    while let Some(digit @ b'0'..=b'9') = field.get(length) {
        (value, length) = (value * 10 + i64::from(digit - b'0'), length + 1);
    }
    *text = &text[length..];
    (length > sign).then_some(Number { value: if sign == 1 { -value } else { value }, length })
}

/// Java bounds a number only where another follows at once, and keeps its low 32 bits.
fn java_number(text: &mut &[u8], _letter: u8, width: usize, abuts: bool) -> Option<Number> {
    let skipped = blanks(text);
    let most = if abuts { width.checked_sub(skipped).filter(|_| text.len() >= width)? } else { usize::MAX };
    *text = &text[skipped..];
    number(text, most).map(|number| Number { value: (number.value as i32).into(), ..number })
}

fn joda_number(text: &mut &[u8], letter: u8, width: usize, abuts: bool) -> Option<Number> {
    let (most, range) = match letter {
        b'y' | b'Y' | b'x' => (if abuts { width } else { 9 }, 0..=i64::MAX),
        b'S' => (width, 0..=i64::MAX),
        b'D' => (3, 1..=366),
        b'e' => (1, 1..=7),
        b'w' => (2, 1..=53),
        b'M' | b'h' => (2, 1..=12),
        b'd' => (2, 1..=31),
        b'H' => (2, 0..=23),
        b'k' => (2, 1..=24),
        b'K' => (2, 0..=11),
        _ => (2, 0..=59),
    };
    number(text, most).filter(|number| range.contains(&number.value))
}

fn blanks(text: &[u8]) -> usize {
    text.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

fn eat(text: &mut &[u8], word: &str) -> bool {
    let found = text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()));
    *text = &text[if found { word.len() } else { 0 }..];
    found
}

/// Reads one of `names`, whole or cut to three letters, and gives its index.
fn one_of(text: &mut &[u8], names: &[&str]) -> Option<i64> {
    names.iter().position(|name| eat(text, name) || eat(text, &name[..name.len().min(3)])).map(|index| index as i64)
}

/// Reads an offset with one of the given lengths, such as 5 for `+0200`.
fn offset(text: &mut &[u8], lengths: &[usize]) -> Option<i32> {
    lengths.iter().find_map(|&length| {
        let (offset, rest) = text.split_at_checked(length)?;
        parse_offset(str::from_utf8(offset).ok()?).inspect(|_| *text = rest)
    })
}
