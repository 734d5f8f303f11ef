//! Java's two ways to format numbers and text.

mod number;
mod printf;

use hivelet_serde::function::Functions;

pub(crate) fn register(functions: &mut Functions) {
    number::register(functions);
    printf::register(functions);
}
