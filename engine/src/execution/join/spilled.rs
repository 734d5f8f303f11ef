//! Joins whose build side does not fit in memory.
//!
//! Both sides are split by the hash of their keys, and each part is joined alone. A part that is still too large, as
//! when most rows have one key, meets its probing rows a memoryful at a time. If order matters, rows carry their
//! numbers, and the result is sorted back into the order that it would have had in memory.

use std::sync::Mutex;

use arrow_schema::SortOptions;
use hivelet_serde::{Block, Column, DataType, Result, Values};

use super::table::{Partner, Table};
use super::{Input, Joiner};
use crate::execution::buffer::Buffer;
use crate::execution::columns::{extend, select};
use crate::execution::lock;
use crate::execution::partition::{PARTS, Partitions, Pending};
use crate::execution::sort::{Order, sort_streams};
use crate::execution::spill::Stored;
use crate::execution::stream::{Emit, Sink};

/// Splits the rows of one side.
pub struct Splitter<'a> {
    partitions: Partitions<'a>,
    pending: Pending,
    /// The number of the next row, if rows are given numbers.
    next_number: Option<i64>,
    rows: usize,
}

impl<'a> Splitter<'a> {
    pub(super) fn new(joiner: &Joiner<'a>, input: &Input, numbered: bool) -> Self {
        Self { next_number: numbered.then_some(0), ..Self::at_level(joiner, input, 0) }
    }

    fn at_level(joiner: &Joiner<'a>, input: &Input, level: u64) -> Self {
        // A NULL in an IN comparison must meet all values, so that key splits nothing.
        let keys = input.keys[..input.keys.len() - usize::from(joiner.null_aware)].to_vec();
        Self {
            partitions: Partitions::new(joiner.context, keys, level),
            pending: Pending::default(),
            next_number: None,
            rows: 0,
        }
    }

    pub fn push(&mut self, mut block: Block) -> Result<()> {
        self.rows += block.len();
        if let Some(next) = &mut self.next_number {
            let numbers = Values::I64((*next..*next + block.len() as i64).collect());
            *next += block.len() as i64;
            let numbers = Column::from_values(DataType::BigInt, block.len(), numbers, None);
            block = extend(block, [numbers]);
        }
        self.partitions.push(&mut self.pending, &block)
    }

    fn flush(&mut self) -> Result<()> {
        self.partitions.flush(&mut self.pending)
    }
}

pub(super) fn join(joiner: &Joiner, mut build: Splitter, ordered: bool, sink: Sink) -> Result<()> {
    build.flush()?;
    let mut probe = Splitter::new(joiner, joiner.probe, ordered);
    joiner.probe.read(joiner.context, |block| probe.push(block))?;
    probe.flush()?;
    if !ordered {
        return join_parts(joiner, &build, &probe, 0, sink);
    }
    let (numbered, width) = (Joiner { numbered: true, ..joiner.clone() }, joiner.used.len());
    let order = [width, width + 1]
        .map(|column| Order { column, options: SortOptions { descending: false, nulls_first: false } });
    sort_streams(joiner.context, &order, None, |sink| join_parts(&numbered, &build, &probe, 0, sink), &mut |stream| {
        stream.pipe(&|block, emit| emit(select(&block, 0..width)), sink)
    })
}

fn join_parts(joiner: &Joiner, build: &Splitter, probe: &Splitter, level: u64, sink: Sink) -> Result<()> {
    for part in 0..PARTS {
        let (build_blocks, probe_blocks) = (build.partitions.take(part), probe.partitions.take(part));
        let (rows, bytes) =
            build_blocks.iter().map(Stored::size).fold((0, 0), |all, size| (all.0 + size.0, all.1 + size.1));
        if bytes < joiner.context.memory.available() || rows > build.rows / 2 {
            join_part(joiner, &build_blocks, &probe_blocks, sink)?;
            continue;
        }
        let split = |input, blocks: Vec<Stored>| {
            let mut splitter = Splitter::at_level(joiner, input, level + 1);
            blocks.into_iter().try_for_each(|stored| splitter.push(stored.load()?))?;
            splitter.flush().map(|()| splitter)
        };
        join_parts(joiner, &split(joiner.build, build_blocks)?, &split(joiner.probe, probe_blocks)?, level + 1, sink)?;
    }
    Ok(())
}

fn join_part(joiner: &Joiner, build: &[Stored], probe: &[Stored], sink: Sink) -> Result<()> {
    if build.is_empty() && (probe.is_empty() || !joiner.keeps_probe()) {
        return Ok(());
    }
    let partners: Vec<Mutex<Vec<Partner>>> = probe.iter().map(|_| Mutex::default()).collect();
    let mut unread = build.iter();
    loop {
        let mut buffer = Buffer::new(joiner.context);
        for stored in unread.by_ref() {
            buffer.push(stored.load()?);
            if buffer.is_full() {
                break;
            }
        }
        buffer.push(joiner.build.empty(joiner.numbered));
        let (rows, _held) = buffer.take_whole()?;
        let (table, last) = (Table::new(joiner, rows)?, unread.len() == 0);
        let probe_block = |index: usize, emit: Emit| {
            let (block, mut known) = (probe[index].load()?, std::mem::take(&mut *lock(&partners[index])));
            known.resize(block.len(), Partner::None);
            table.probe(&block, &mut known, last, emit)?;
            if !last {
                *lock(&partners[index]) = known;
            }
            Ok(())
        };
        joiner.context.generate(probe.len(), &probe_block, sink)?;
        table.finish(sink)?;
        if last {
            return Ok(());
        }
    }
}
