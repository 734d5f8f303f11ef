//! The pattern languages of `SimpleDateFormat` and Joda-Time, in English and in the proleptic Gregorian calendar.

mod fields;
mod format;
mod parse;
#[cfg(test)]
mod tests;

use chrono::Datelike;

use crate::{Error, Result, Timestamp};

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const NANOS_PER_MILLI: i128 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Dialect {
    Java,
    Joda,
}

#[derive(Clone, Copy, Debug)]
enum Item {
    Literal(u8),
    /// A letter and how often it is repeated.
    Field(u8, usize),
}

impl Item {
    fn is_number(self) -> bool {
        match self {
            Self::Field(b'M' | b'L', width) => width <= 2,
            Self::Field(letter, _) => !b"GEazZX".contains(&letter),
            Self::Literal(_) => false,
        }
    }
}

/// A compiled `SimpleDateFormat` pattern, whose own zone is UTC.
#[derive(Clone, Debug)]
pub struct DatePattern {
    dialect: Dialect,
    items: Vec<Item>,
    /// The first of the hundred years that a year of two digits can mean.
    first_year: i64,
}

impl DatePattern {
    /// Compiles a pattern such as `yyyy-MM-dd'T'HH:mm`.
    pub fn new(pattern: &str) -> Result<Self> {
        Self::compile(pattern, Dialect::Java)
    }

    fn compile(pattern: &str, dialect: Dialect) -> Result<Self> {
        let invalid = |cause: &str| Error::invalid(format!("the date pattern {pattern} is not valid: {cause}"));
        let letters: &[u8] =
            if dialect == Dialect::Java { b"GyYMLwWDdFEuaHkKhmsSzZX" } else { b"GYxweEyDMdaKhHkmsSzZX" };
        let (mut items, mut quoted) = (Vec::new(), false);
        for run in pattern.as_bytes().chunk_by(|a, b| a == b) {
            match run[0] {
                b'\'' => {
                    items.extend(std::iter::repeat_n(Item::Literal(b'\''), run.len() / 2));
                    quoted ^= run.len() % 2 == 1;
                }
                byte if quoted || !byte.is_ascii_alphabetic() => items.extend(run.iter().copied().map(Item::Literal)),
                b'X' if run.len() > 3 => return Err(invalid("X may be repeated three times at most")),
                letter if letters.contains(&letter) => items.push(Item::Field(letter, run.len())),
                letter => {
                    let letter = char::from(letter);
                    return Err(invalid(&format!("{letter} has no meaning; for the letter itself, write '{letter}'")));
                }
            }
        }
        if quoted && dialect == Dialect::Java {
            return Err(invalid("a quote is not closed"));
        }
        Ok(Self { dialect, items, first_year: i64::from(chrono::Utc::now().year()) - 80 })
    }
}

/// The value of the `timestamp.formats` property: Joda-Time patterns and the word `millis`, between commas.
#[derive(Clone, Debug, Default)]
pub struct TimestampFormats {
    patterns: Vec<DatePattern>,
    millis: bool,
}

impl TimestampFormats {
    /// Compiles the property. A comma inside a pattern is written `\,`.
    pub fn new(property: &str) -> Result<Self> {
        let mut formats = Self::default();
        for pattern in property.replace(r"\,", "\0").split(',').filter(|pattern| !pattern.is_empty()) {
            if pattern.eq_ignore_ascii_case("millis") {
                formats.millis = true;
            } else {
                formats.patterns.push(DatePattern::compile(&pattern.replace('\0', ","), Dialect::Joda)?);
            }
        }
        Ok(formats)
    }

    /// Reads the whole of `text` by the first format that fits, to the millisecond. Where none does, Hive goes on
    /// to try its default form.
    pub fn parse(&self, text: &[u8]) -> Option<Timestamp> {
        let by_pattern = self.patterns.iter().find_map(|pattern| pattern.parse(text));
        by_pattern.or_else(|| if self.millis { parse::epoch_millis(text) } else { None })
    }
}
