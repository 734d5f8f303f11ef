//! Hive's scalar values, and their text form.
//!
//! The parsers follow the rules of a field in a text file. `CAST` trims its text first, and that is left to the caller.

mod calendar;
pub(crate) mod cells;
mod date;
mod decimal;
mod float;
mod integer;
mod interval;
mod print;
pub(crate) mod quick;
mod string;
#[cfg(test)]
mod tests;
mod timestamp;

pub use date::Date;
pub use decimal::{Decimal, MAX_PRECISION, pow10};
pub use float::{parse_double, parse_float, write_double, write_float};
pub use integer::{parse_integer, write_integer};
pub use interval::{IntervalDayTime, IntervalYearMonth};
pub use string::{
    decode_base64, is_base64, parse_boolean, trim, trim_padding, truncate_chars, write_base64, write_escaped,
    write_quoted, write_utf8,
};
pub use timestamp::{NANOS_PER_DAY, NANOS_PER_SECOND, SECONDS_PER_DAY, Timestamp};
