//! Spans of time.

use super::integer::write_digits;
use super::timestamp::write_time;
use super::{NANOS_PER_DAY, Timestamp, write_integer};

/// A count of months.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct IntervalYearMonth(pub i32);

impl IntervalYearMonth {
    /// Appends `[-]years-months`.
    pub fn write_text(self, out: &mut Vec<u8>) {
        out.extend((self.0 < 0).then_some(b'-'));
        let months = i64::from(self.0).abs();
        write_integer(months / 12, out);
        out.push(b'-');
        write_integer(months % 12, out);
    }
}

/// A count of nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct IntervalDayTime(pub i128);

impl IntervalDayTime {
    /// Appends `[-]days hh:mm:ss.fffffffff`.
    pub fn write_text(self, out: &mut Vec<u8>) {
        out.extend((self.0 < 0).then_some(b'-'));
        let (nanos, day) = (self.0.saturating_abs(), i128::from(NANOS_PER_DAY));
        write_integer((nanos / day) as i64, out);
        let time = Timestamp(nanos % day);
        write_time(time.hms(), out);
        out.push(b'.');
        write_digits(time.nanos().into(), 9, out);
    }
}
