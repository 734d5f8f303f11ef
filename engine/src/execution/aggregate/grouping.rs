//! Hash aggregation in two phases.
//!
//! Each thread first folds rows into a table of its own. If that grows large, its states move to hash partitions, and
//! if it hardly reduced the rows, the later rows follow them unfolded. Each partition is then folded alone, in the same
//! way. With one thread in the first phase, every group sees its rows in input order.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread::ThreadId;

use hivelet_serde::function::{Accumulator, Aggregate};
use hivelet_serde::{Block, Column, Result};

use super::index::GroupIndex;
use crate::execution::columns::{extend, size_of, take};
use crate::execution::expression::operands;
use crate::execution::partition::{PARTS, Partitions, Pending};
use crate::execution::stream::{Emit, Sink};
use crate::execution::{Context, lock};
use crate::plan::Expr;

/// A first-phase table with more groups misses the cache so often that partitioning is cheaper.
const MAX_GROUPS: usize = 1 << 18;
/// If keys do not come back after their run, a larger table than this gains nothing.
const MAX_CLUSTERED_GROUPS: usize = 1 << 14;
/// Tables with more groups than this are merged in parallel.
const MAX_SERIAL_GROUPS: usize = 1 << 14;
/// Splitting more often than this cannot help: what is left are single groups.
const MAX_LEVEL: u64 = 4;

/// What the columns after the keys mean in the blocks of one input.
pub enum Feed {
    /// The state of each function.
    States,
    /// The arguments of some functions, which are given by their positions.
    Rows(Vec<(usize, Vec<Expr>)>),
}

/// What is grouped and computed.
pub struct Layout<'a> {
    /// How many of the first columns are keys.
    pub keys: usize,
    pub functions: Vec<&'a Aggregate>,
    /// The inputs, in the order that they come. The first is [`Feed::States`].
    pub feeds: Vec<Feed>,
    /// Whether one thread feeds the rows in order, and they must be folded so.
    pub in_order: bool,
}

/// One aggregation in progress.
pub struct Grouping<'a> {
    context: &'a Context,
    layout: &'a Layout<'a>,
    level: u64,
    /// How many groups a new table makes room for.
    expected: usize,
    /// The tables that no thread is filling now.
    idle: Mutex<Vec<Table>>,
    /// For each feed, what has left the tables.
    partitions: Vec<Partitions<'a>>,
    partitioned: AtomicBool,
    groups_in_part: AtomicUsize,
}

/// One thread's groups.
struct Table {
    /// The thread that last filled it.
    thread: ThreadId,
    groups: Groups,
    /// Whether rows now go straight to the partitions.
    bypassed: bool,
    pending: Vec<Pending>,
}

impl<'a> Grouping<'a> {
    pub fn new(context: &'a Context, layout: &'a Layout<'a>, level: u64) -> Self {
        let partitions = layout.feeds.iter().map(|_| Partitions::new(context, (0..layout.keys).collect(), level));
        Self {
            context,
            layout,
            level,
            expected: 0,
            idle: Mutex::default(),
            partitions: partitions.collect(),
            partitioned: false.into(),
            groups_in_part: 0.into(),
        }
    }

    /// Folds a block of the feed at this position. Threads may call it at once, unless the layout is in order.
    pub fn push(&self, feed: usize, block: &Block) -> Result<()> {
        let me = std::thread::current().id();
        let mut table = self.borrow_table(me);
        if table.bypassed {
            self.partitions[feed].push(&mut table.pending[feed], block)?;
        } else {
            table.groups.fold(self.layout, feed, block)?;
            if self.is_too_large(&table.groups) {
                table.bypassed = self.layout.in_order || table.groups.rows < 2 * table.groups.len();
                let count = table.groups.len();
                self.partition_states(&mut table)?;
                if !table.bypassed && count <= 2 * MAX_CLUSTERED_GROUPS {
                    table.groups.index.expect(count.min(self.context.memory_per_thread() / 64));
                }
            }
        }
        lock(&self.idle).push(table);
        Ok(())
    }

    /// An idle table, and if possible the one that is in this thread's cache.
    fn borrow_table(&self, thread: ThreadId) -> Table {
        let mut idle = lock(&self.idle);
        let own = idle.iter().position(|table| table.thread == thread);
        let table = own.map(|own| idle.swap_remove(own)).or_else(|| idle.pop());
        let pending = || self.layout.feeds.iter().map(|_| Pending::default()).collect();
        match table {
            Some(table) => Table { thread, ..table },
            None => Table {
                thread,
                groups: Groups::expecting(self.layout, self.expected),
                bypassed: false,
                pending: pending(),
            },
        }
    }

    fn is_too_large(&self, groups: &Groups) -> bool {
        let most = if groups.index.is_clustered() && !self.layout.in_order { MAX_CLUSTERED_GROUPS } else { MAX_GROUPS };
        let too_many = self.level == 0 && groups.len() > most;
        too_many
            || groups.len() > 1 && self.level < MAX_LEVEL && groups.memory_size() > self.context.memory_per_thread()
    }

    fn partition_states(&self, table: &mut Table) -> Result<()> {
        self.partitioned.store(true, Relaxed);
        let groups = std::mem::replace(&mut table.groups, Groups::new(self.layout));
        groups.emit_states(&mut |states| self.partitions[0].push(&mut table.pending[0], &states))
    }

    /// Yields the keys and the results of all groups, in no definite order.
    pub fn finish(self, sink: Sink) -> Result<()> {
        match self.end_first_phase()? {
            Some(groups) => {
                let mut blocks = Vec::new();
                groups.emit_results(&mut |block| {
                    blocks.push(block);
                    Ok(())
                })?;
                self.context.yield_blocks(&blocks, sink)
            }
            None => self.context.generate(PARTS, &|part, emit| self.finish_part(part, emit), sink),
        }
    }

    /// Gives all groups if they are in one table or are few. Else it moves all to the partitions.
    fn end_first_phase(&self) -> Result<Option<Groups>> {
        let mut tables = std::mem::take(&mut *lock(&self.idle));
        let count: usize = tables.iter().map(|table| table.groups.len()).sum();
        if !self.partitioned.load(Relaxed) && (tables.len() < 2 || count <= MAX_SERIAL_GROUPS) {
            let mut all = tables.pop().map_or_else(|| Groups::new(self.layout), |table| table.groups);
            for table in tables {
                table.groups.emit_states(&mut |states| all.fold(self.layout, 0, &states))?;
            }
            return Ok(Some(all));
        }
        let drain = |mut table: Table| {
            self.partition_states(&mut table)?;
            self.partitions.iter().zip(&mut table.pending).try_for_each(|(parts, pending)| parts.flush(pending))
        };
        self.context.in_parallel(count, tables, drain).into_iter().collect::<Result<()>>()?;
        Ok(None)
    }

    fn finish_part(&self, part: usize, emit: Emit) -> Result<()> {
        // Parts are alike, so the last tells how many groups this one has.
        let expected = self.groups_in_part.load(Relaxed);
        let inner = Grouping { expected, ..Grouping::new(self.context, self.layout, self.level + 1) };
        for (feed, partitions) in self.partitions.iter().enumerate() {
            for stored in partitions.take(part) {
                self.context.check_cancelled()?;
                inner.push(feed, &stored.load()?)?;
            }
        }
        match inner.end_first_phase()? {
            Some(groups) => {
                self.groups_in_part.store(groups.len(), Relaxed);
                groups.emit_results(emit)
            }
            None => (0..PARTS).try_for_each(|part| inner.finish_part(part, emit)),
        }
    }
}

/// Groups, with their keys and states.
struct Groups {
    index: GroupIndex,
    /// The first row of each group, as far as the keys go.
    keys: Vec<Block>,
    key_bytes: usize,
    accumulators: Vec<Box<dyn Accumulator>>,
    /// How many rows were folded.
    rows: usize,
}

impl Groups {
    /// Groups come out in blocks of about this many.
    const BLOCK_ROWS: usize = 4096;

    fn new(layout: &Layout) -> Self {
        let accumulators = layout.functions.iter().map(|function| function.kernel.clone().accumulator()).collect();
        Self { index: GroupIndex::default(), keys: Vec::new(), key_bytes: 0, accumulators, rows: 0 }
    }

    fn expecting(layout: &Layout, count: usize) -> Self {
        let mut groups = Self::new(layout);
        groups.index.expect(count);
        groups
    }

    fn len(&self) -> usize {
        self.index.len()
    }

    fn memory_size(&self) -> usize {
        self.index.memory_size()
            + self.key_bytes
            + self.accumulators.iter().map(|states| states.memory_size()).sum::<usize>()
    }

    fn fold(&mut self, layout: &Layout, feed: usize, block: &Block) -> Result<()> {
        self.rows += block.len();
        let (keys, rest) = block.columns().split_at(layout.keys);
        let one_group = keys.is_empty() && matches!(layout.feeds[feed], Feed::Rows(_));
        let keys = Block::new(keys.to_vec(), if one_group { 1 } else { block.len() });
        let (groups, fresh) = self.index.assign(&keys)?;
        if !fresh.is_empty() {
            let keys = if fresh.len() == keys.len() { keys } else { take(&keys, fresh)? }.compact();
            self.key_bytes += size_of(&keys);
            self.keys.push(keys);
            self.accumulators.iter_mut().for_each(|accumulator| accumulator.resize(self.index.len()));
        }
        let Feed::Rows(calls) = &layout.feeds[feed] else {
            let mut states = self.accumulators.iter_mut().zip(rest);
            return states.try_for_each(|(accumulator, states)| accumulator.merge_states(&groups, states));
        };
        let batches = (calls.len() > 2).then(|| batches(&groups, self.len())).flatten();
        calls.iter().try_for_each(|(function, args)| {
            let (accumulator, args) = (&mut self.accumulators[*function], operands(args, block)?);
            match &batches {
                _ if one_group => accumulator.update_group(0, &args, block.len()),
                Some(batches) => accumulator.update_batches(&groups, batches, &args),
                None => accumulator.update(&groups, &args),
            }
        })
    }

    fn emit_states(self, emit: Emit) -> Result<()> {
        self.emit(|states, groups| states.states(&groups.map(|group| group as u32).collect::<Vec<_>>()), emit)
    }

    fn emit_results(self, emit: Emit) -> Result<()> {
        self.emit(|states, groups| states.results(groups), emit)
    }

    fn emit(
        self,
        column: impl Fn(&dyn Accumulator, std::ops::Range<usize>) -> Result<Column>,
        emit: Emit,
    ) -> Result<()> {
        let total = self.len();
        drop(self.index);
        let (mut start, mut end, mut parts) = (0, 0, Vec::new());
        for keys in self.keys {
            end += keys.len();
            parts.push(keys);
            if end - start >= Self::BLOCK_ROWS || end == total {
                let columns = self.accumulators.iter().map(|states| column(states.as_ref(), start..end));
                emit(extend(Block::concat(&std::mem::take(&mut parts))?, columns.collect::<Result<Vec<_>>>()?))?;
                start = end;
            }
        }
        Ok(())
    }
}

/// If there are few groups, the rows of each, a stretch at a time. A state can then stay in registers.
fn batches(groups: &[u32], count: usize) -> Option<Vec<Vec<u32>>> {
    /// The values of so many rows stay in the nearest cache while each group picks out its own.
    const STRETCH: usize = 1024;
    if count > 16 || groups.len() < 16 * count {
        return None;
    }
    let mut batches = Vec::new();
    for (start, groups) in (0..).step_by(STRETCH).zip(groups.chunks(STRETCH)) {
        let mut members: Vec<_> = (0..count).map(|_| Vec::with_capacity(groups.len())).collect();
        (start..).zip(groups).for_each(|(row, &group)| members[group as usize].push(row));
        batches.append(&mut members);
    }
    Some(batches)
}
