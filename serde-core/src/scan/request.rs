//! What a scan asks of a format.

use std::sync::Arc;

use arrow_buffer::BooleanBuffer;

use super::{Predicate, Wanted};
use crate::{Block, Result, Table};

/// How a scan cuts its work. No result depends on these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScanOptions {
    /// About how many bytes of a file make a split, where the format leaves the choice.
    pub split_bytes: usize,
    /// The most rows in a block.
    pub block_rows: usize,
}

impl Default for ScanOptions {
    /// Sizes at which a split and its block stay in a core's cache.
    fn default() -> Self {
        Self { split_bytes: 256 << 10, block_rows: 4096 }
    }
}

/// A condition on rows that a scan applies, so that other columns are decoded only for the rows that meet it.
pub trait RowFilter: Send + Sync {
    /// The table's columns that it reads.
    fn columns(&self) -> &[Wanted];

    /// Which rows to keep, given a block of [`columns`](Self::columns).
    fn select(&self, block: &Block) -> Result<BooleanBuffer>;
}

/// Which columns and rows of a table to read.
#[derive(Clone)]
pub struct ReadRequest {
    table: Table,
    pub(crate) output: Vec<Wanted>,
    pub(crate) filters: Vec<Arc<dyn RowFilter>>,
    columns: Vec<Wanted>,
    predicate: Option<Predicate>,
    options: ScanOptions,
}

impl ReadRequest {
    /// All of `table`.
    pub fn new(table: Table) -> Self {
        let all: Vec<_> = (0..table.schema().len()).map(Wanted::whole).collect();
        Self {
            table,
            output: all.clone(),
            filters: Vec::new(),
            columns: all,
            predicate: None,
            options: ScanOptions::default(),
        }
    }

    /// Gives only these columns, in this order.
    pub fn select(self, output: impl IntoIterator<Item = Wanted>) -> Self {
        Self { output: output.into_iter().collect(), ..self }.gather_columns()
    }

    /// Gives only the rows that `filter` keeps. Each filter sees the rows that the ones before it kept.
    pub fn filter(mut self, filter: Arc<dyn RowFilter>) -> Self {
        self.filters.push(filter);
        self.gather_columns()
    }

    /// Lets the format skip parts of a file where no row can meet `predicate`. Other rows may still be given.
    pub fn hint(self, predicate: Predicate) -> Self {
        Self { predicate: Some(predicate), ..self }
    }

    pub(crate) fn without_hint(&self) -> Self {
        Self { predicate: None, ..self.clone() }
    }

    /// Sets the sizes of splits and blocks.
    pub fn with_options(self, options: ScanOptions) -> Self {
        let options = ScanOptions { split_bytes: options.split_bytes.max(1), block_rows: options.block_rows.max(1) };
        Self { options, ..self }
    }

    fn gather_columns(self) -> Self {
        let filtered = self.filters.iter().flat_map(|filter| filter.columns());
        Self { columns: Wanted::union(self.output.iter().chain(filtered).cloned()), ..self }
    }

    /// The table.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// The columns that a format must decode, for the output or for a filter, by rising index.
    pub fn columns(&self) -> &[Wanted] {
        &self.columns
    }

    /// A condition that all wanted rows meet.
    pub fn predicate(&self) -> Option<&Predicate> {
        self.predicate.as_ref()
    }

    /// The size of a split of records. Each column costs a step in each block, so very wide rows get larger splits.
    pub fn record_split_bytes(&self) -> usize {
        self.options.split_bytes.saturating_mul((self.columns.len() / 256).clamp(1, 16))
    }

    /// The sizes of splits and blocks.
    pub fn options(&self) -> ScanOptions {
        self.options
    }
}
