//! Turns the fields that a pattern read into a time.

use chrono::{Datelike, NaiveDate};

use super::Dialect;
use crate::java::Zone;

const DAY_MILLIS: i64 = 86_400_000;

/// The field that was read last among those that can fix the day.
#[derive(Clone, Copy, Default)]
pub enum Day {
    #[default]
    First,
    OfMonth(i64),
    OfYear(i64),
    InWeekOfYear(i64),
    InWeekOfMonth(i64),
    NthWeekday(i64),
}

#[derive(Default)]
pub struct Fields {
    pub year: Option<i64>,
    pub before_christ: bool,
    /// Whether the year counts weeks, which makes Java ignore the month and day.
    pub week_year: bool,
    pub month: Option<i64>,
    pub day: Day,
    /// From Monday, which is 1.
    pub weekday: Option<i64>,
    pub hour_of_day: Option<i64>,
    pub hour_of_half_day: i64,
    pub afternoon: bool,
    pub minute: i64,
    pub second: i64,
    pub millisecond: i64,
    /// Seconds ahead of UTC.
    pub offset: i32,
    pub zone: Zone,
}

impl Fields {
    /// Milliseconds since 1970. Java carries a field that is too large into the next; Joda refuses it.
    pub fn resolve(&self, dialect: Dialect) -> Option<i64> {
        let hour = self.hour_of_day.unwrap_or(self.hour_of_half_day + if self.afternoon { 12 } else { 0 });
        let clock = ((hour * 60 + self.minute) * 60 + self.second) * 1000 + self.millisecond;
        let wall = self.days(dialect)?.checked_mul(DAY_MILLIS)?.checked_add(clock)?;
        wall.checked_sub(i64::from(self.offset + self.zone.offset_at_wall(wall.div_euclid(1000))) * 1000)
    }

    fn days(&self, dialect: Dialect) -> Option<i64> {
        let year = self.year.map_or(1970, |year| if self.before_christ { 1 - year } else { year });
        let month = self.month.unwrap_or(1);
        let start_of = |month: i64| {
            let year = i32::try_from(year + (month - 1).div_euclid(12)).ok()?;
            let date = NaiveDate::from_ymd_opt(year, (month - 1).rem_euclid(12) as u32 + 1, 1)?;
            Some(i64::from(date.num_days_from_ce()) - 719_163)
        };
        // Java's weeks start on Sunday and the first holds day 1. Joda's start on Monday and the first holds day 4.
        let (first_weekday, held) = if dialect == Dialect::Java { (7, 0) } else { (1, 3) };
        let weekday = self.weekday.unwrap_or(first_weekday);
        let in_week = |start: i64, week: i64| {
            on_or_before(start + held, first_weekday) + (week - 1) * 7 + (weekday - first_weekday).rem_euclid(7)
        };
        let nth_day = |start: i64, end: i64, day: i64| {
            let days = start + day - 1;
            match (dialect, self.weekday) {
                (Dialect::Java, _) => Some(days),
                _ if days >= start_of(end)? => None,
                (Dialect::Joda, None) => Some(days),
                (Dialect::Joda, Some(weekday)) => Some(on_or_before(days, 1) + weekday - 1),
            }
        };
        match self.day {
            Day::InWeekOfYear(week) => Some(in_week(start_of(1)?, week)),
            _ if self.week_year => Some(in_week(start_of(1)?, 1)),
            Day::First if self.weekday.is_some() => Some(on_or_before(start_of(month)? + 6, weekday)),
            Day::First => start_of(month),
            Day::OfMonth(day) => nth_day(start_of(month)?, month + 1, day),
            Day::OfYear(day) => nth_day(start_of(1)?, 13, day),
            Day::InWeekOfMonth(week) => Some(in_week(start_of(month)?, week)),
            Day::NthWeekday(nth) => Some(on_or_before(start_of(month)? + nth * 7 - 1, weekday)),
        }
    }
}

fn on_or_before(days: i64, weekday: i64) -> i64 {
    // 1970-01-01 was a Thursday.
    days - (days + 4 - weekday).rem_euclid(7)
}
