//! Blocks that are gathered in memory to become one.

use hivelet_serde::{Block, Result};

use super::Context;
use super::columns::{concat, size_of};
use super::memory::Reservation;

/// Rows and nested items are counted in 32 bits, so a buffer is full well before, whatever the memory limit.
const MAX_ITEMS: usize = 1 << 30;

/// Blocks in order, and the memory that they and the work on them will take.
pub struct Buffer<'a> {
    context: &'a Context,
    blocks: Vec<Block>,
    rows: usize,
    items: usize,
    held: Reservation,
}

impl<'a> Buffer<'a> {
    /// What sorting or hashing takes for a row, beside a copy of its values.
    const ROW_OVERHEAD: usize = 32;

    pub fn new(context: &'a Context) -> Self {
        Self { context, blocks: Vec::new(), rows: 0, items: 0, held: context.memory.reserve(0) }
    }

    /// Adds a block, which should be compact.
    pub fn push(&mut self, block: Block) {
        fn most_items(columns: &[hivelet_serde::Column]) -> usize {
            columns.iter().map(|column| column.len().max(most_items(column.children()))).max().unwrap_or(0)
        }
        self.held.grow(2 * size_of(&block) + Self::ROW_OVERHEAD * block.len());
        self.rows += block.len();
        self.items += most_items(block.columns()).max(block.len());
        self.blocks.push(block);
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn is_full(&self) -> bool {
        self.held.is_excessive() || self.items > MAX_ITEMS
    }

    /// Empties the buffer.
    pub fn take_blocks(&mut self) -> Vec<Block> {
        std::mem::replace(self, Self::new(self.context)).blocks
    }

    /// Empties the buffer into one block, whose memory stays reserved. With no blocks it has no columns.
    pub fn take_whole(&mut self) -> Result<(Block, Reservation)> {
        let Self { context, blocks, held, .. } = std::mem::replace(self, Self::new(self.context));
        Ok((merge_blocks(context, blocks)?, held))
    }
}

/// The rows of `blocks` end to end. Columns are copied in parallel, and each one's parts are freed at once.
pub fn merge_blocks(context: &Context, blocks: Vec<Block>) -> Result<Block> {
    let rows = blocks.iter().map(Block::len).sum();
    let mut parts = vec![Vec::new(); blocks.first().map_or(0, |block| block.columns().len())];
    for block in blocks {
        parts.iter_mut().zip(block.into_columns()).for_each(|(parts, column)| parts.push(column));
    }
    Ok(Block::new(context.in_parallel(rows, parts, concat).into_iter().collect::<Result<_>>()?, rows))
}
