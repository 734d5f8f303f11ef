//! Reading dates and times from text, and parameters that take either text or the real thing.

use hivelet_serde::function::Input;
use hivelet_serde::scalar::trim;
use hivelet_serde::{Column, DataType, Date, Timestamp};

/// The date that `text` starts with, and what follows it.
#[inline]
fn leading_date(text: &[u8]) -> Option<(Date, &[u8])> {
    let text = trim(text);
    // The shortest date is `yyyy-m-d`, whose last digit is the eighth byte.
    let rest = text.get(7..)?;
    let day = rest.strip_prefix(b"-").unwrap_or(rest);
    let (date, rest) = text.split_at(text.len() - day.len() + day.iter().take_while(|b| b.is_ascii_digit()).count());
    Some((Date::parse(date)?, rest))
}

/// A date, perhaps with a space and anything after it.
pub(crate) fn cast_date(text: &[u8]) -> Option<Date> {
    leading_date(text).filter(|(_, rest)| matches!(rest, [] | [b' ', ..])).map(|(date, _)| date)
}

/// A date, perhaps with a time. Digits past the nanosecond are dropped.
pub(crate) fn cast_timestamp(text: &[u8]) -> Option<Timestamp> {
    Timestamp::parse(text).or_else(|| {
        let text = trim(text);
        let Some(point) = memchr::memchr(b'.', text) else { return Date::parse(text).map(Timestamp::from_date) };
        let (kept, dropped) = text.split_at_checked(point + 10)?;
        Timestamp::parse(kept).filter(|_| dropped.iter().all(u8::is_ascii_digit))
    })
}

/// A parameter for the day of a DATE, a TIMESTAMP, or text that starts with a date.
pub(super) struct Day(pub(super) Option<Date>);

/// A parameter for a TIMESTAMP, the start of a DATE, or text that starts with either.
pub(super) struct Moment(pub(super) Option<Timestamp>);

#[derive(Clone, Copy)]
pub(super) enum Times<'a> {
    Dates(<Date as Input>::Reader<'a>),
    Timestamps(<Timestamp as Input>::Reader<'a>),
    Texts(<&'static [u8] as Input>::Reader<'a>),
}

macro_rules! time_input {
    ($name:ident, $from_date:expr, $from_timestamp:expr, $from_text:expr) => {
        impl Input for $name {
            type Item<'a> = Self;
            type Reader<'a> = Times<'a>;

            fn data_type(given: &DataType) -> DataType {
                if crate::coerce::is_time(given) { given.clone() } else { DataType::String }
            }

            fn reader(column: Option<&Column>) -> Option<Times<'_>> {
                let texts = || <&[u8]>::reader(column).map(Times::Texts);
                let timestamps = || Timestamp::reader(column).map(Times::Timestamps);
                Date::reader(column).map(Times::Dates).or_else(timestamps).or_else(texts)
            }

            #[inline(always)]
            fn get<'a>(times: Self::Reader<'a>, row: usize) -> Self::Item<'a> {
                Self(match times {
                    Times::Dates(dates) => Some($from_date(Date::get(dates, row))),
                    Times::Timestamps(timestamps) => Some($from_timestamp(Timestamp::get(timestamps, row))),
                    Times::Texts(texts) => $from_text(<&[u8] as Input>::get(texts, row)),
                })
            }
        }
    };
}
time_input!(Day, std::convert::identity, Timestamp::date, day_in);
time_input!(Moment, Timestamp::from_date, std::convert::identity, moment_in);

fn day_in(text: &[u8]) -> Option<Date> {
    leading_date(text).map(|(date, _)| date)
}

fn moment_in(text: &[u8]) -> Option<Timestamp> {
    cast_timestamp(text).or_else(|| day_in(text).map(Timestamp::from_date))
}
