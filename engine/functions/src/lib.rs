//! Hive's built-in functions, operators, casts and type rules.
//!
//! Everything here is registered through [`hivelet_serde::function`], as the functions of any other author are.

mod aggregates;
mod arguments;
mod cast;
mod coerce;
mod collections;
mod conditional;
mod digits;
mod documents;
mod encoding;
mod environment;
mod format;
mod hash;
mod key;
mod limits;
mod mask;
mod math;
mod operators;
mod strings;
mod table;
#[cfg(test)]
mod tests;
mod time;
mod view;
mod window;

use hivelet_serde::function::Functions;

pub use cast::{cast, cast_column};
pub use coerce::{common_type, comparison_type, is_implicit};
pub use collections::access::{field, member};
pub use hash::bucket_hash;
pub use time::interval::interval;

/// A heading of the manual, and what adds the functions under it.
type Group = (&'static str, &'static [fn(&mut Functions)]);

const GROUPS: &[Group] = &[
    ("Operators", &[operators::register]),
    ("Conditions", &[conditional::register]),
    ("Conversions", &[cast::register]),
    ("Mathematics", &[math::register]),
    ("Strings", &[strings::register, format::register]),
    ("Dates and times", &[time::register]),
    ("Collections", &[collections::register]),
    ("JSON, URLs and XML", &[documents::register]),
    ("Hashes, encodings and masks", &[hash::register, encoding::register, mask::register]),
    ("The statement's surroundings", &[environment::register]),
    ("Aggregates", &[aggregates::register]),
    ("Window functions", &[window::register]),
    ("Table functions", &[table::register]),
];

/// Adds every built-in function.
pub fn register(functions: &mut Functions) {
    GROUPS.iter().flat_map(|(_, parts)| *parts).for_each(|register| register(functions));
}
