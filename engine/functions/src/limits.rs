//! Keeps a short statement from building values without bound.

use hivelet_serde::Column;
use hivelet_serde::function::Scalar;
use hivelet_serde::limits::{BUILT_BLOCK, BUILT_VALUE};

/// Marks a function that copies all its arguments into its result, so that each of a chain of calls could double it.
pub(crate) fn copying(function: Scalar) -> Scalar {
    let kernel = function.kernel.clone();
    let checked = move |arguments: &[Column], rows: usize| {
        let for_all_rows = |argument: &Column| argument.data_size() * (rows / argument.len().max(1));
        let bytes = arguments.iter().map(for_all_rows).sum::<usize>();
        BUILT_VALUE.check(bytes / rows.max(1))?;
        BUILT_BLOCK.check(bytes)?;
        kernel.evaluate(arguments, rows)
    };
    Scalar { kernel: std::sync::Arc::new(checked), ..function }
}
