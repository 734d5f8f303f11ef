//! Timestamps as ORC stores them.
//!
//! ORC rounds the seconds of an instant before 1970 toward zero, so the last second of 1969 with a fraction reads back
//! as the first of 1970. A stripe that has such a time names another zone than UTC, where that instant is another time.

use hivelet_serde::{Column, DataType, Timestamp, Values};

use crate::proto::TIMESTAMP_BASE;

const HOUR: i64 = 3600;
const NANOS: i128 = 1_000_000_000;
/// How many zones there are to choose from.
const ZONES: u32 = 13;

/// A zone that is this many hours behind UTC.
#[derive(Clone, Copy, Debug)]
pub struct Clock(u32);

/// The clocks that cannot hold some timestamps, as a bit for each.
#[derive(Clone, Copy, Default)]
pub struct Unfit(u32);

/// Whether the seconds of an instant before 1970 with this fraction are rounded up.
fn rounds_up(nanos: u32) -> bool {
    nanos >= 1_000_000
}

impl Unfit {
    /// Adds the timestamps in `column`, at any depth.
    pub fn add(&mut self, column: &Column) {
        column.children().iter().for_each(|child| self.add(child));
        let (DataType::Timestamp, Values::I128(times)) = (column.data_type(), column.values()) else { return };
        let near = -i128::from(i64::from(ZONES - 1) * HOUR + 1) * NANOS..0;
        for (row, &time) in times.iter().enumerate().filter(|(_, time)| near.contains(time)) {
            let behind = -1 - Timestamp(time).seconds();
            if behind % HOUR == 0 && rounds_up(Timestamp(time).nanos()) && !column.is_null(row) {
                self.0 |= 1 << (behind / HOUR);
            }
        }
    }

    pub fn contains(self, clock: Clock) -> bool {
        self.0 >> clock.0 & 1 == 1
    }

    /// The clock nearest to UTC that holds them all.
    pub fn first_fit(self) -> Option<Clock> {
        (0..ZONES).map(Clock).find(|&clock| !self.contains(clock))
    }
}

impl Clock {
    pub fn zone(self) -> String {
        if self.0 == 0 { "UTC".into() } else { format!("Etc/GMT+{}", self.0) }
    }

    /// What the stream of seconds holds for `time`.
    #[inline]
    pub fn seconds(self, time: Timestamp) -> i64 {
        let wall = time.seconds();
        wall - TIMESTAMP_BASE + i64::from(wall + i64::from(self.0) * HOUR < 0 && rounds_up(time.nanos()))
    }
}

/// What the stream of nanoseconds holds for `time`: the low three bits count the zeros that are left off, less one.
#[inline]
pub fn packed_nanos(time: Timestamp) -> i64 {
    let nanos = i64::from(time.nanos());
    if nanos == 0 || nanos % 100 != 0 {
        return nanos << 3;
    }
    let (mut digits, mut zeros) = (nanos / 100, 1);
    while digits % 10 == 0 {
        (digits, zeros) = (digits / 10, zeros + 1);
    }
    digits << 3 | zeros
}
