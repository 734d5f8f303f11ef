//! Sorted runs on disk, and their merge.

use std::collections::VecDeque;

use hivelet_serde::{Block, Result};

use super::{Order, Sorted, comparator, partition_point};
use crate::execution::Context;
use crate::execution::columns::{size_of, take};
use crate::execution::spill::{Store, Stored};

/// The sorted runs of one sort, in input order.
pub struct Runs<'a> {
    context: &'a Context,
    store: Store<'a>,
    runs: Vec<Run>,
}

struct Run {
    unread: VecDeque<Stored>,
    /// What was read and not yet passed on.
    loaded: Vec<Block>,
    /// The last row that was read.
    last: Option<Block>,
}

impl<'a> Runs<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, store: Store::new(context), runs: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn push(&mut self, sorted: &Sorted) -> Result<()> {
        // The merge holds a block of every run, so blocks are a small share of the limit.
        let block_bytes = (self.context.memory.limit() / 1024).clamp(16 << 10, 1 << 20);
        let block_rows = (block_bytes * sorted.block.len() / size_of(&sorted.block).max(1)).max(1);
        let write = |rows: &[u32]| self.store.write(&take(&sorted.block, rows)?);
        let blocks = self.context.in_parallel(sorted.rows.len(), sorted.rows.chunks(block_rows).collect(), write);
        self.runs.push(Run { unread: blocks.into_iter().collect::<Result<_>>()?, loaded: Vec::new(), last: None });
        Ok(())
    }

    /// Some rows that sort before all that remain, as slices of the runs in input order. None are left at the end.
    ///
    /// Sorting these again merges them on all cores, with no second algorithm.
    pub fn next_batch(&mut self, order: &[Order]) -> Result<Vec<Block>> {
        let (budget, mut bytes) = (self.context.memory.available().min(256 << 20) / 8, 0);
        let frontier = loop {
            let Some(laggard) = self.laggard(order)? else { break None };
            let run = &mut self.runs[laggard];
            if bytes > budget
                && let Some(last) = &run.last
            {
                break Some((laggard, last.clone()));
            }
            let Some(stored) = run.unread.pop_front() else { break None };
            let block = stored.load()?;
            bytes += size_of(&block);
            run.last = Some(block.slice(block.len() - 1, 1));
            run.loaded.push(block);
        };
        let mut batch = Vec::new();
        for (index, run) in self.runs.iter_mut().enumerate() {
            let Some(newest) = run.loaded.pop() else { continue };
            let ready = match &frontier {
                None => newest.len(),
                Some((laggard, last)) => {
                    let compare = comparator(&newest, last, order)?;
                    partition_point(0..newest.len(), |row| compare(row, 0).then(index.cmp(laggard)).is_le())
                }
            };
            batch.append(&mut run.loaded);
            batch.extend((ready > 0).then(|| newest.slice(0, ready)));
            run.loaded.extend((ready < newest.len()).then(|| newest.slice(ready, newest.len() - ready)));
        }
        Ok(batch)
    }

    /// Of the runs with unread blocks, the one whose last read row sorts first.
    fn laggard(&self, order: &[Order]) -> Result<Option<usize>> {
        let mut best: Option<(usize, &Block)> = None;
        for (index, run) in self.runs.iter().enumerate().filter(|(_, run)| !run.unread.is_empty()) {
            let Some(last) = &run.last else { return Ok(Some(index)) };
            match best {
                Some((_, least)) if comparator(last, least, order)?(0, 0).is_ge() => {}
                _ => best = Some((index, last)),
            }
        }
        Ok(best.map(|(index, _)| index))
    }
}
