//! Splits rows by the hash of their keys, so that each part can be grouped or joined alone.

use std::sync::Mutex;

use hivelet_serde::{Block, Result};

use super::columns::{Zeros, size_of, take};
use super::keys::{Keys, hash_words};
use super::spill::{Store, Stored};
use super::{Context, lock};

/// How many parts one split makes.
pub const PARTS: usize = 64;

/// However low the memory limit, smaller blocks would cost more in bookkeeping than their rows do.
const MIN_PENDING_BYTES: usize = PARTS * (16 << 10);

/// The parts of some rows. Rows that are added in order stay in order within their part.
pub struct Partitions<'a> {
    context: &'a Context,
    store: Store<'a>,
    keys: Vec<usize>,
    /// How often the rows were split before. Each level mixes the hash differently.
    level: u64,
    parts: Vec<Mutex<Vec<Stored>>>,
}

/// One thread's rows that wait until they are enough to give each part a good block.
#[derive(Default)]
pub struct Pending {
    blocks: Vec<Block>,
    rows: usize,
    bytes: usize,
}

impl<'a> Partitions<'a> {
    pub fn new(context: &'a Context, keys: Vec<usize>, level: u64) -> Self {
        Self { context, store: Store::new(context), keys, level, parts: (0..PARTS).map(|_| Mutex::default()).collect() }
    }

    pub fn push(&self, pending: &mut Pending, block: &Block) -> Result<()> {
        let block = block.compact();
        pending.rows += block.len();
        pending.bytes += size_of(&block);
        pending.blocks.push(block);
        if pending.rows >= PARTS * 1024 || pending.bytes > (self.context.memory_per_thread() / 4).max(MIN_PENDING_BYTES)
        {
            self.flush(pending)?;
        }
        Ok(())
    }

    pub fn flush(&self, pending: &mut Pending) -> Result<()> {
        if pending.blocks.is_empty() {
            return Ok(());
        }
        let block = Block::concat(&std::mem::take(pending).blocks)?;
        let keys: Vec<_> = self.keys.iter().map(|&key| block.columns()[key].clone()).collect();
        let mut rows: Vec<Vec<u32>> = (0..PARTS).map(|_| Vec::with_capacity(block.len() / PARTS * 5 / 4)).collect();
        for (row, hash) in (0..).zip(Keys::new(&keys, block.len(), Zeros::Equal)?.hashes()) {
            rows[hash_words(&[hash.into(), self.level]) as usize % PARTS].push(row);
        }
        for (part, rows) in self.parts.iter().zip(rows).filter(|(_, rows)| !rows.is_empty()) {
            let stored = self.store.keep(&take(&block, rows)?)?;
            lock(part).push(stored);
        }
        Ok(())
    }

    /// Removes the blocks of one part.
    pub fn take(&self, part: usize) -> Vec<Stored> {
        std::mem::take(&mut lock(&self.parts[part]))
    }
}
