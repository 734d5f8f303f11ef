//! The parts of a date or time, and cutting one down to a part.

use hivelet_serde::function::{Call, Functions, Scalar, vectorized};
use hivelet_serde::java::DatePattern;
use hivelet_serde::scalar::{NANOS_PER_DAY, NANOS_PER_SECOND, SECONDS_PER_DAY};
use hivelet_serde::{DataType, Date, IntervalDayTime, IntervalYearMonth, Result, Timestamp};

use super::parse::{Day, Moment, cast_timestamp};
use crate::operators::loops::unary;

pub(super) fn register(functions: &mut Functions) {
    functions.scalar("to_date(time)", "The DATE of a timestamp, or of text that starts with a date.", |call| {
        call.map(|Day(day): Day| day)
    });
    functions.scalar("year(date)", "The year, or the years of an interval.", |call| match call.exactly()? {
        [DataType::IntervalYearMonth] => call.map(|months: IntervalYearMonth| months.0 / 12),
        _ => of_day(call, |day| day.ymd().0 as u32),
    });
    functions.scalar("quarter(date)", "The quarter, from 1 to 4.", |call| of_day(call, |day| day.ymd().1.div_ceil(3)));
    functions.scalar("month(date)", "The month from 1 to 12, or the months of an interval.", |call| {
        match call.exactly()? {
            [DataType::IntervalYearMonth] => call.map(|months: IntervalYearMonth| months.0 % 12),
            _ => of_day(call, |day| day.ymd().1),
        }
    });
    let day = |call: &Call| match call.exactly()? {
        [DataType::IntervalDayTime] => call.map(|nanos: IntervalDayTime| (nanos.0 / i128::from(NANOS_PER_DAY)) as i32),
        _ => of_day(call, |day| day.ymd().2),
    };
    functions.scalar("day(date)", "The day of the month, or the days of an interval.", day).alias("dayofmonth");
    functions.scalar("dayofweek(date)", "The day of the week, from 1 for Sunday.", |call| {
        of_day(call, |day| (day.weekday() + 1) % 7 + 1)
    });
    functions.scalar(
        "weekofyear(date)",
        "The ISO week: weeks start on Monday, and the first has a Thursday.",
        |call| {
            call.map(|Day(day): Day| {
                let thursday = Date(day?.0 - day?.weekday() as i32 + 3);
                Some((thursday.0 - start_of(thursday, 12)?.0) / 7 + 1)
            })
        },
    );
    functions.scalar("hour(time)", "The hour, from 0 to 23.", of_clock::<3600, 24>);
    functions.scalar("minute(time)", "The minute, from 0 to 59.", of_clock::<60, 60>);
    functions.scalar("second(time)", "The second, from 0 to 59.", of_clock::<1, 60>);

    let description = "The first day of the `MONTH` (`MON`, `MM`), `QUARTER` (`Q`) or `YEAR` (`YYYY`, `YY`), as text. \
        For a number: it without the digits past `places`, by default 0.";
    functions.scalar("trunc(date, unit) or trunc(x[, places])", description, |call| {
        if call.arguments.first().is_some_and(|argument| argument.data_type.is_numeric()) {
            return crate::math::rounding::truncate(call);
        }
        call.text(|Day(day): Day, unit: &[u8], out: &mut Vec<u8>| {
            let months = match unit {
                b"MONTH" | b"MON" | b"MM" => 1,
                b"QUARTER" | b"Q" => 3,
                b"YEAR" | b"YYYY" | b"YY" => 12,
                _ => return None,
            };
            start_of(day?, months).map(|start| start.write_text(out))
        })
    });
    type Floor = fn(Timestamp) -> Option<Timestamp>;
    let floors: [(_, Floor); _] = [
        ("year", |time| start_of(time.date(), 12).map(Timestamp::from_date)),
        ("quarter", |time| start_of(time.date(), 3).map(Timestamp::from_date)),
        ("month", |time| start_of(time.date(), 1).map(Timestamp::from_date)),
        ("week", |time| Some(Timestamp::from_date(Date(time.date().0 - time.date().weekday() as i32)))),
        ("day", floor::<SECONDS_PER_DAY>),
        ("hour", floor::<3600>),
        ("minute", floor::<60>),
        ("second", floor::<1>),
    ];
    for (unit, floor) in floors {
        let description = format!("The start of the {unit}, as a TIMESTAMP.");
        functions.scalar(format!("floor_{unit}(time)"), description, move |call| {
            call.map(move |time: Moment| floor(time.0?))
        });
    }
}

fn of_day(call: &Call, part: impl Fn(Date) -> u32 + Copy + Send + Sync + 'static) -> Result<Scalar> {
    let [time @ (DataType::Date | DataType::Timestamp)] = call.exactly()? else {
        return call.map(move |Day(day): Day| day.map(|day| part(day) as i32));
    };
    Ok(Scalar::blocks([time.clone()], DataType::Int, move |arguments, rows| {
        let days = match arguments[0].data_type() {
            DataType::Date => arguments[0].clone(),
            _ => unary(arguments, rows, &DataType::Date, |nanos| Timestamp(nanos).date().0),
        };
        Ok(vectorized(
            #[inline(always)]
            || unary(&[days], rows, &DataType::Int, |days| part(Date(days)) as i32),
        ))
    }))
}

/// A field of the clock that counts up to `COUNT` units of `UNIT` seconds.
fn of_clock<const UNIT: i64, const COUNT: i64>(call: &Call) -> Result<Scalar> {
    let field = |seconds: i64| (seconds / UNIT % COUNT) as i32;
    let of_time = move |time: Timestamp| field(time.seconds().rem_euclid(SECONDS_PER_DAY));
    match call.exactly()? {
        [DataType::IntervalDayTime] => {
            call.map(move |nanos: IntervalDayTime| field((nanos.0 / i128::from(NANOS_PER_SECOND)) as i64))
        }
        [DataType::Date | DataType::Timestamp] => call.map(move |time: Timestamp| of_time(time)),
        _ => {
            let patterns = [DatePattern::new("yyyy-MM-dd HH:mm:ss")?, DatePattern::new("HH:mm:ss")?];
            call.map(move |text: &[u8]| {
                cast_timestamp(text).or_else(|| patterns.iter().find_map(|pattern| pattern.parse(text))).map(of_time)
            })
        }
    }
}

/// The first day of the span of `months` months that holds `day`, counting spans from January.
fn start_of(day: Date, months: u32) -> Option<Date> {
    let (year, month, _) = day.ymd();
    Date::from_ymd(year, month - (month - 1) % months, 1)
}

fn floor<const SECONDS: i64>(time: Timestamp) -> Option<Timestamp> {
    Some(Timestamp::from_seconds(time.seconds().div_euclid(SECONDS) * SECONDS, 0))
}
