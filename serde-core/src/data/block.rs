//! A block of rows, and a cursor on one of them.

use std::fmt;

use arrow_array::{BooleanArray, UInt32Array};
use arrow_buffer::BooleanBuffer;
use arrow_select::filter::FilterBuilder;

use super::{Column, Value};
use crate::Result;

/// Some rows, few enough to stay in cache, held as columns. It may have rows but no columns.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    columns: Vec<Column>,
    len: usize,
}

impl Block {
    /// A block of `len` rows.
    ///
    /// # Panics
    /// If a column has another length.
    pub fn new(columns: Vec<Column>, len: usize) -> Self {
        assert!(columns.iter().all(|column| column.len() == len), "a block's columns have one length");
        Self { columns, len }
    }

    /// How many rows there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The columns.
    #[inline]
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The columns, by value.
    pub fn into_columns(self) -> Vec<Column> {
        self.columns
    }

    /// The row at `index`.
    #[inline]
    pub fn row(&self, index: usize) -> Row<'_> {
        Row { columns: &self.columns, index }
    }

    /// The rows in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        (0..self.len).map(|index| self.row(index))
    }

    /// `len` rows from `start`, with no copy.
    pub fn slice(&self, start: usize, len: usize) -> Self {
        Self { columns: self.columns.iter().map(|column| column.slice(start, len)).collect(), len }
    }

    /// The given rows, in that order. A NULL index gives a row of NULLs.
    pub fn take(&self, rows: &UInt32Array) -> Result<Self> {
        let columns = self.columns.iter().map(|column| column.take(rows)).collect::<Result<_>>()?;
        Ok(Self { columns, len: rows.len() })
    }

    /// The rows whose bit in `keep` is set.
    pub fn filter(&self, keep: &BooleanBuffer) -> Result<Self> {
        let len = keep.count_set_bits();
        if len == self.len || self.columns.is_empty() {
            return Ok(Self { columns: self.columns.clone(), len });
        }
        // Arrow copies each run of rows on its own, which pays only if they are long.
        if len < self.len - self.len / 32 {
            return self.take(&crate::bits::set_rows(keep).into());
        }
        let filter = FilterBuilder::new(&BooleanArray::new(keep.clone(), None)).optimize().build();
        let columns = self.columns.iter().map(|column| Ok(column.with_array(filter.filter(column.array())?)));
        Ok(Self { columns: columns.collect::<Result<_>>()?, len })
    }

    /// The rows of `blocks`, which have the same types, end to end.
    pub fn concat(blocks: &[Self]) -> Result<Self> {
        let width = blocks.first().map_or(0, |block| block.columns.len());
        let columns = (0..width).map(|index| Column::concat(blocks.iter().map(|block| &block.columns[index])));
        Ok(Self { columns: columns.collect::<Result<_>>()?, len: blocks.iter().map(Self::len).sum() })
    }

    /// The sum of [`Column::memory_size`].
    pub fn memory_size(&self) -> usize {
        self.columns.iter().map(Column::memory_size).sum()
    }

    /// The sum of [`Column::data_size`].
    pub fn data_size(&self) -> usize {
        self.columns.iter().map(Column::data_size).sum()
    }

    /// [`Column::compact`] for every column.
    pub fn compact(&self) -> Self {
        Self { columns: self.columns.iter().map(Column::compact).collect(), len: self.len }
    }
}

/// A cursor on one row of a block.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    columns: &'a [Column],
    index: usize,
}

impl<'a> Row<'a> {
    /// The value in `column`.
    #[inline]
    pub fn get(&self, column: usize) -> Value<'a> {
        self.columns[column].value(self.index)
    }

    /// The columns and the place of this row in them, for code that reads the storage itself.
    #[inline]
    pub fn cells(&self) -> (&'a [Column], usize) {
        (self.columns, self.index)
    }

    /// The values in column order.
    #[inline]
    pub fn values(&self) -> impl ExactSizeIterator<Item = Value<'a>> + Clone + use<'a> {
        let index = self.index;
        self.columns.iter().map(move |column| column.value(index))
    }
}

impl fmt::Debug for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.values()).finish()
    }
}
