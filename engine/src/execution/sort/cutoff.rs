//! The last of the best rows so far, in a sort that keeps only its first rows.

use std::sync::Mutex;

use arrow_array::Scalar;
use arrow_buffer::BooleanBuffer;
use arrow_ord::cmp::{gt_eq, lt_eq};
use hivelet_serde::{Block, Column, Result};

use super::{Order, comparator};
use crate::execution::columns::{Zeros, canonical};
use crate::execution::demand::ValueFilter;
use crate::execution::lock;

/// Rules out the rows that can no longer be among the first.
pub struct Cutoff {
    order: Vec<Order>,
    /// How many rows the sort keeps.
    pub limit: usize,
    /// The last row that is kept, once that many have been seen.
    last: Mutex<Option<Block>>,
}

impl Cutoff {
    pub fn new(order: &[Order], limit: usize) -> Self {
        Self { order: order.to_vec(), limit, last: Mutex::default() }
    }

    /// Takes a row that sorts no later than the one before.
    pub fn tighten(&self, last: Block) {
        *lock(&self.last) = Some(last);
    }

    /// The rows of `block` that sort before the cutoff. Later rows lose ties.
    pub fn candidates(&self, mut block: Block) -> Result<Block> {
        let Some(last) = lock(&self.last).clone() else { return Ok(block) };
        if let Some(first) = self.order.first() {
            block = block.filter(&self.select(&block.columns()[first.column])?)?;
        }
        let compare = comparator(&block, &last, &self.order)?;
        block.filter(&BooleanBuffer::collect_bool(block.len(), |row| compare(row, 0).is_lt()))
    }
}

/// Passes the values of the first key that do not sort after the cutoff's.
impl ValueFilter for Cutoff {
    fn select(&self, column: &Column) -> Result<BooleanBuffer> {
        let Order { column: key, options } = self.order[0];
        let last = lock(&self.last).as_ref().map(|last| last.columns()[key].clone());
        let passed = match last {
            Some(last) if last.is_null(0) && options.nulls_first => BooleanBuffer::new_unset(column.len()),
            Some(last) if !last.is_null(0) && !last.data_type().is_nested() => {
                // A group may hold both zeros, so neither is told from the other.
                let [values, last] = [column, &last].map(|column| canonical(column, Zeros::Equal).array().clone());
                let compare = if options.descending { gt_eq } else { lt_eq };
                compare(&values, &Scalar::new(last))?.into_parts().0
            }
            _ => return Ok(BooleanBuffer::new_set(column.len())),
        };
        Ok(match column.nulls() {
            Some(valid) if options.nulls_first => &passed | &!valid.inner(),
            _ => passed,
        })
    }
}
