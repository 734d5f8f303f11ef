//! Hive's built-in functions, operators, casts and type rules.
//!
//! Everything here is registered through [`hivelet_serde::function`], as the functions of any other author are.

mod aggregates;
mod cast;
mod coerce;
mod collections;
mod conditional;
mod digits;
mod hash;
mod key;
mod math;
mod operators;
mod strings;
mod table;
mod time;
mod view;
mod window;

use hivelet_serde::function::{Call, Functions};
use hivelet_serde::{Error, Result};

pub use cast::{cast, cast_column};
pub use coerce::{common_type, comparison_type, is_implicit, union_type};
pub use collections::access::field;
pub use hash::bucket_hash;
pub use time::interval::interval;

/// Adds every built-in function.
pub fn register(functions: &mut Functions) {
    operators::register(functions);
    conditional::register(functions);
    cast::register(functions);
    math::register(functions);
    strings::register(functions);
    time::register(functions);
    collections::register(functions);
    hash::register(functions);
    aggregates::register(functions);
    window::register(functions);
    table::register(functions);
}

/// The argument at `index`, which must be a positive integer constant.
fn constant_count(call: &Call, index: usize) -> Result<usize> {
    let count = call.constant(index).and_then(|count| count.as_i64()).filter(|count| (1..1 << 31).contains(count));
    let wrong = || Error::invalid(format!("argument {} must be a constant INT above 0", index + 1));
    count.map(|count| count as usize).ok_or_else(wrong)
}
