//! Moving dates and times, and measuring between them.

use hivelet_serde::function::{Call, Functions, Memo, Optional, Scalar};
use hivelet_serde::java::DatePattern;
use hivelet_serde::scalar::SECONDS_PER_DAY;
use hivelet_serde::{DataType, Date, Error, IntervalDayTime, IntervalYearMonth, Result, Timestamp};

use super::parse::{Day, Moment};

const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

pub(super) fn register(functions: &mut Functions) {
    functions.scalar("date_add(date, days)", "The DATE some days later.", |call| {
        call.map(|Day(day): Day, days: i32| add_days(day?, days.into()))
    });
    functions.scalar("date_sub(date, days)", "The DATE some days earlier.", |call| {
        call.map(|Day(day): Day, days: i32| add_days(day?, -i64::from(days)))
    });
    functions.scalar("datediff(end, start)", "How many days `end` is after `start`.", |call| {
        call.map(|Day(end): Day, Day(start): Day| end?.0.checked_sub(start?.0))
    });
    let description = "The date some months later, as text. The last day of a month gives the last day of a month.";
    functions.scalar("add_months(date, months[, pattern])", description, |call| {
        let mut patterns = Memo::default();
        call.text(move |Moment(time): Moment, months: i32, Optional(pattern): Optional<&[u8]>, out: &mut Vec<u8>| {
            let moved = time.and_then(|time| {
                let day = add_months(time.date(), months.into())?;
                Some(on_day(time, if is_month_end(time.date()) { month_end(day) } else { day }))
            });
            let Some(pattern) = pattern else { return Ok(moved.map(|moved| moved.date().write_text(out))) };
            let pattern = patterns.get(pattern, DatePattern::new)?;
            Ok(moved.filter(|&moved| pattern.format(moved, out)).map(drop))
        })
    });
    let description = "How many months `end` is after `start`. A part of a month counts in 31sts, rounded to 8 places.";
    functions.scalar("months_between(end, start[, round])", description, |call| {
        call.map(|Moment(end): Moment, Moment(start): Moment, Optional(rounds): Optional<bool>| {
            let months = months_between(end?, start?);
            Some(if rounds == Some(false) { months } else { crate::math::rounding::half_up(months, 8) })
        })
    });
    functions.scalar("last_day(date)", "The last day of the month, as text.", |call| {
        call.text(|Day(day): Day, out: &mut Vec<u8>| day.map(|day| month_end(day).write_text(out)))
    });
    let description = "The first later date that is a weekday such as `MO`, `MON` or `MONDAY`, as text.";
    functions.scalar("next_day(date, weekday)", description, |call| {
        call.text(|Day(day): Day, name: &[u8], out: &mut Vec<u8>| {
            let is_named =
                |full: &&str| [2, 3, full.len()].iter().any(|&len| name.eq_ignore_ascii_case(&full.as_bytes()[..len]));
            let weekday = WEEKDAYS.iter().position(is_named)? as u32;
            add_days(day?, ((weekday + 6 - day?.weekday()) % 7 + 1).into()).map(|next| next.write_text(out))
        })
    });
}

/// Binds `a + b` if `sign` is 1, and `a - b` if it is -1.
pub(crate) fn add(call: &Call, sign: i32) -> Result<Scalar> {
    use DataType as T;
    type Months = IntervalYearMonth;
    type Nanos = IntervalDayTime;
    let by_months = move |day: Date, months: Months| add_months(day, i64::from(months.0) * i64::from(sign));
    let time_by_months = move |time: Timestamp, months: Months| Some(on_day(time, by_months(time.date(), months)?));
    let by_nanos = move |time: Timestamp, nanos: Nanos| {
        Some(Timestamp(time.0 + nanos.0 * i128::from(sign))).filter(|time| time.is_in_range())
    };
    let is_instant = |t: &T| matches!(t, T::Date | T::Timestamp | T::Void) || t.is_text();
    match call.exactly()? {
        [T::IntervalYearMonth, T::IntervalYearMonth] => {
            call.map(move |a: Months, b: Months| a.0.checked_add(b.0.checked_mul(sign)?).map(IntervalYearMonth))
        }
        [T::IntervalDayTime, T::IntervalDayTime] => {
            call.map(move |a: Nanos, b: Nanos| IntervalDayTime(a.0 + b.0 * i128::from(sign)))
        }
        [T::Date, T::IntervalYearMonth] => call.map(by_months),
        [T::IntervalYearMonth, T::Date] if sign == 1 => {
            call.map(move |months: Months, day: Date| by_months(day, months))
        }
        [time, T::IntervalYearMonth] if is_instant(time) => call.map(time_by_months),
        [T::IntervalYearMonth, time] if sign == 1 && is_instant(time) => {
            call.map(move |months: Months, time: Timestamp| time_by_months(time, months))
        }
        [time, T::IntervalDayTime] if is_instant(time) => call.map(by_nanos),
        [T::IntervalDayTime, time] if sign == 1 && is_instant(time) => {
            call.map(move |nanos: Nanos, time: Timestamp| by_nanos(time, nanos))
        }
        [a, b] if sign == -1 && is_instant(a) && is_instant(b) => {
            call.map(|end: Timestamp, start: Timestamp| IntervalDayTime(end.0 - start.0))
        }
        [a, b] => Err(Error::invalid(format!("it cannot take {a} and {b}; use date_add, or an INTERVAL"))),
    }
}

fn add_days(day: Date, days: i64) -> Option<Date> {
    Date::from_days(i64::from(day.0) + days)
}

/// The same day of another month, or its last day if it is too short.
fn add_months(day: Date, months: i64) -> Option<Date> {
    let (year, month, day) = day.ymd();
    let months = i64::from(year) * 12 + i64::from(month) - 1 + months;
    let (year, month) = (months.div_euclid(12) as i32, months.rem_euclid(12) as u32 + 1);
    Date::from_ymd(year, month, day.min(Date::days_in_month(year, month)))
}

fn month_end(date: Date) -> Date {
    let (year, month, day) = date.ymd();
    Date(date.0 + (Date::days_in_month(year, month) - day) as i32)
}

fn is_month_end(day: Date) -> bool {
    month_end(day) == day
}

/// The same time of another day.
fn on_day(time: Timestamp, day: Date) -> Timestamp {
    Timestamp(time.0 - Timestamp::from_date(time.date()).0 + Timestamp::from_date(day).0)
}

fn months_between(end: Timestamp, start: Timestamp) -> f64 {
    let split = |time: Timestamp| {
        let (year, month, day) = time.date().ymd();
        (year * 12 + month as i32, day, i64::from(day) * SECONDS_PER_DAY + time.seconds().rem_euclid(SECONDS_PER_DAY))
    };
    let ((end_month, end_day, end_second), (start_month, start_day, start_second)) = (split(end), split(start));
    let is_whole = end_day == start_day || is_month_end(end.date()) && is_month_end(start.date());
    let part = if is_whole { 0.0 } else { (end_second - start_second) as f64 / (31 * SECONDS_PER_DAY) as f64 };
    f64::from(end_month - start_month) + part
}
