//! Prints a time by a pattern.

use chrono::{DateTime, Datelike, Days, NaiveDate, Timelike};

use super::{DatePattern, Item, MONTHS, NANOS_PER_MILLI, WEEKDAYS};
use crate::Timestamp;

impl DatePattern {
    /// Appends `time` to `out`. Returns false, and appends nothing, for a time some 260,000 years away.
    pub fn format(&self, time: Timestamp, out: &mut Vec<u8>) -> bool {
        let millis = i64::try_from(time.0.div_euclid(NANOS_PER_MILLI)).ok();
        let Some(time) = millis.and_then(DateTime::from_timestamp_millis) else { return false };
        let (date, clock) = (time.date_naive(), time.time());
        for item in &self.items {
            let (letter, width) = match *item {
                Item::Field(letter, width) => (letter, width),
                Item::Literal(byte) => {
                    out.push(byte);
                    continue;
                }
            };
            if !item.is_number() {
                out.extend_from_slice(name(letter, width, date, clock.hour12().0).as_bytes());
                continue;
            }
            let year = |date: NaiveDate| if width == 2 { date.year_ce().1 % 100 } else { date.year_ce().1 };
            let number = match letter {
                b'y' => year(date),
                b'Y' => year(end_of_week(date)),
                b'M' | b'L' => date.month(),
                b'w' => end_of_week(date).ordinal0() / 7 + 1,
                b'W' => (date.day0() + 6 - date.weekday().num_days_from_sunday()) / 7 + 1,
                b'D' => date.ordinal(),
                b'd' => date.day(),
                b'F' => date.day0() / 7 + 1,
                b'u' => date.weekday().number_from_monday(),
                b'H' => clock.hour(),
                b'k' => (clock.hour() + 23) % 24 + 1,
                b'K' => clock.hour() % 12,
                b'h' => clock.hour12().1,
                b'm' => clock.minute(),
                b's' => clock.second(),
                _ => clock.nanosecond() / 1_000_000,
            };
            let pair = |number: u32| [b'0' + (number / 10) as u8, b'0' + (number % 10) as u8];
            match (width, number) {
                (2, ..100) => out.extend_from_slice(&pair(number)),
                (4, ..10_000) => out.extend_from_slice([pair(number / 100), pair(number % 100)].as_flattened()),
                _ => {
                    let mut digits = itoa::Buffer::new();
                    let digits = digits.format(number).as_bytes();
                    out.extend(
                        std::iter::repeat_n(b'0', width.saturating_sub(digits.len())).chain(digits.iter().copied()),
                    );
                }
            }
        }
        true
    }
}

fn name(letter: u8, width: usize, date: NaiveDate, afternoon: bool) -> &'static str {
    let sized = |name: &'static str| if width < 4 { &name[..3] } else { name };
    match letter {
        b'M' | b'L' => sized(MONTHS[date.month0() as usize]),
        b'E' => sized(WEEKDAYS[date.weekday().num_days_from_monday() as usize]),
        b'G' => ["BC", "AD"][usize::from(date.year_ce().0)],
        b'a' => ["AM", "PM"][usize::from(afternoon)],
        b'z' if width < 4 => "UTC",
        b'z' => "Coordinated Universal Time",
        b'Z' => "+0000",
        _ => "Z",
    }
}

/// An American week belongs to the year of its Saturday.
fn end_of_week(date: NaiveDate) -> NaiveDate {
    date.checked_add_days(Days::new((6 - date.weekday().num_days_from_sunday()).into())).unwrap_or(date)
}
