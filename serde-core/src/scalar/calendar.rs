//! Java's hybrid calendar, which is Julian before 1582-10-15. Hive 2 counts its stored days in it.
//!
//! Rebasing changes the count so that the year, month, day and time of day stay.

use super::date::{from_march_year, to_march_year};
use super::{Date, NANOS_PER_DAY, Timestamp};

/// Days from the Julian 0000-03-01 to the Gregorian 1970-01-01.
const JULIAN_DAYS_TO_EPOCH: i64 = 719_470;

impl Date {
    /// 1582-10-15. From this day on, both calendars agree.
    pub const GREGORIAN_START: Self = Self(-141_427);

    /// The date that a count of days in the hybrid calendar names.
    ///
    /// A leap day that only the Julian calendar has becomes the first of March.
    #[inline]
    pub fn from_hybrid(days: i32) -> Self {
        if days >= Self::GREGORIAN_START.0 {
            return Self(days);
        }
        let quarter_days = 4 * (i64::from(days) + JULIAN_DAYS_TO_EPOCH) + 3;
        let (year, month, day) =
            from_march_year(quarter_days.div_euclid(1461) as i32, quarter_days.rem_euclid(1461) as u32 / 4);
        Self::from_ymd(year, month, 1).map_or(Self(days), |first| Self(first.0 + day as i32 - 1))
    }

    /// This date's count of days in the hybrid calendar.
    ///
    /// 1582-10-05 to 1582-10-14 do not exist there, and come out ten days later.
    #[inline]
    pub fn to_hybrid(self) -> i32 {
        if self >= Self::GREGORIAN_START || self < Self::MIN {
            return self.0;
        }
        let (year, month, day) = self.ymd();
        let (year, day_of_year) = to_march_year(year, month, day);
        year * 365 + year / 4 + day_of_year as i32 - JULIAN_DAYS_TO_EPOCH as i32
    }
}

impl Timestamp {
    /// The time that a count of nanoseconds in the hybrid calendar names. See [`Date::from_hybrid`].
    #[inline]
    pub fn from_hybrid(nanos: i128) -> Self {
        Self(nanos).rebase(|date| Date::from_hybrid(date.0).0)
    }

    /// This time's count of nanoseconds in the hybrid calendar. See [`Date::to_hybrid`].
    #[inline]
    pub fn to_hybrid(self) -> i128 {
        self.rebase(Date::to_hybrid).0
    }

    #[inline]
    fn rebase(self, count_days: impl FnOnce(Date) -> i32) -> Self {
        if self >= Self::from_date(Date::GREGORIAN_START) {
            return self;
        }
        let date = self.date();
        Self(self.0.saturating_add(i128::from(count_days(date) - date.0) * i128::from(NANOS_PER_DAY)))
    }
}
