//! The operators, which are functions named by their symbols.

mod arithmetic;
pub(crate) mod comparison;
pub(crate) mod decimal;
mod like;
mod logic;
pub(crate) mod loops;
mod membership;
mod occurrences;

use hivelet_serde::function::Functions;

pub(crate) fn register(functions: &mut Functions) {
    arithmetic::register(functions);
    comparison::register(functions);
    like::register(functions);
    logic::register(functions);
    membership::register(functions);
}
