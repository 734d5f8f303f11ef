//! Dates, timestamps and intervals. A result outside the years 1 to 9999 is NULL.

pub(crate) mod arithmetic;
mod clock;
pub(crate) mod interval;
pub(crate) mod parse;
mod parts;

use hivelet_serde::function::Functions;

pub(crate) fn register(functions: &mut Functions) {
    parts::register(functions);
    arithmetic::register(functions);
    clock::register(functions);
}
