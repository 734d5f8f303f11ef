//! Reading a call's arguments. In a kernel, a column of one row is a constant, and stands for every row.

use std::ops::Range;

use arrow_buffer::BooleanBuffer;
use hivelet_serde::function::{Call, Scalar};
use hivelet_serde::{Column, DataType, Error, Result, Values};

use crate::operators::loops::{filled, spread};

/// An argument with a value for each row, even if it is a constant.
pub(crate) fn expand(argument: &Column, rows: usize) -> Result<Column> {
    if argument.len() == rows { Ok(argument.clone()) } else { argument.repeat(0, rows) }
}

/// Which rows of an argument are not NULL.
pub(crate) fn validity(argument: &Column, rows: usize) -> BooleanBuffer {
    argument.nulls().map_or_else(|| filled(true, rows), |nulls| spread(nulls.inner().clone(), rows))
}

/// Where a row's items or entries lie among those of an argument. A NULL has none.
#[inline(always)]
pub(crate) fn entry_range(collection: &Column, row: usize) -> Range<u32> {
    let row = if collection.len() == 1 { 0 } else { row };
    match collection.values() {
        Values::Array { offsets, .. } | Values::Map { offsets, .. } if !collection.is_null(row) => {
            offsets[row] as u32..offsets[row + 1] as u32
        }
        _ => 0..0,
    }
}

/// The argument at `index`, which must be a positive integer constant.
pub(crate) fn constant_count(call: &Call, index: usize) -> Result<usize> {
    let count = call.constant(index).and_then(|count| count.as_i64()).filter(|count| (1..1 << 31).contains(count));
    let wrong = || Error::invalid(format!("argument {} must be a constant INT above 0", index + 1));
    count.map(|count| count as usize).ok_or_else(wrong)
}

/// A function that gives its first argument, as cast to the first of `types`.
pub(crate) fn first_argument(types: Vec<DataType>) -> Scalar {
    let result = types[0].clone();
    Scalar::blocks(types, result, |arguments, rows| expand(&arguments[0], rows))
}
