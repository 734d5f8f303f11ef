//! Sorts by integers, dates and decimals whose ranges fit in one word together with the row's number.

use hivelet_serde::{Block, Column, Values};

use super::Order;
use super::permutation::sort_on_threads;
use crate::execution::Context;

/// Evaluates `$body` with the values of a column of whole numbers, or else returns `None`.
macro_rules! with_numbers {
    ($column:expr, $values:ident => $body:expr) => {
        match $column.values() {
            Values::I32($values) => $body,
            Values::I64($values) => $body,
            Values::I128($values) => $body,
            _ => return None,
        }
    };
}

/// The rows of `block` in sorted order, if its keys are that small.
pub fn permutation(context: &Context, block: &Block, order: &[Order]) -> Option<Vec<u32>> {
    let rows = block.len();
    let row_bits = usize::BITS - rows.leading_zeros();
    let fields = order.iter().map(|&key| Field::new(&block.columns()[key.column], key)).collect::<Option<Vec<_>>>()?;
    if fields.iter().map(|field| field.bits).sum::<u32>() + row_bits > u64::BITS {
        return None;
    }
    const CHUNK: usize = 1 << 12;
    let mut entries = vec![0; rows];
    context.in_parallel(rows, (0..).step_by(CHUNK).zip(entries.chunks_mut(CHUNK)).collect(), |(start, entries)| {
        fields.iter().for_each(|field| _ = field.append_to(entries, start));
        entries.iter_mut().zip(start as u64..).for_each(|(entry, row)| *entry = *entry << row_bits | row);
    });
    sort_on_threads(context, &mut entries);
    Some(entries.iter().map(|entry| (entry & !(u64::MAX << row_bits)) as u32).collect())
}

/// One key, as its distance from the value that sorts first. The places before and after the values are for NULL.
struct Field<'a> {
    column: &'a Column,
    order: Order,
    first: u64,
    after_last: u64,
    bits: u32,
}

impl<'a> Field<'a> {
    fn new(column: &'a Column, order: Order) -> Option<Self> {
        let (low, high): (i128, i128) = with_numbers!(column, values => range(values)?);
        let after_last = u64::try_from(high.abs_diff(low)).ok()?.checked_add(2)?;
        let first = if order.options.descending { high } else { low } as u64;
        Some(Self { column, order, first, after_last, bits: u64::BITS - after_last.leading_zeros() })
    }

    fn append_to(&self, entries: &mut [u64], start: usize) -> Option<()> {
        let direction = if self.order.options.descending { u64::MAX } else { 1 };
        let (nulls, null) = (self.column.nulls(), if self.order.options.nulls_first { 0 } else { self.after_last });
        with_numbers!(self.column, values => for ((entry, &value), row) in entries.iter_mut().zip(&values[start..]).zip(start..) {
            let place = (value as u64).wrapping_sub(self.first).wrapping_mul(direction) + 1;
            *entry = *entry << self.bits | if nulls.is_some_and(|nulls| nulls.is_null(row)) { null } else { place };
        });
        Some(())
    }
}

fn range<T: Copy + Ord + Into<i128>>(values: &[T]) -> Option<(i128, i128)> {
    let first = *values.first()?;
    let (low, high) = values.iter().fold((first, first), |(low, high), &value| (low.min(value), high.max(value)));
    Some((low.into(), high.into()))
}
