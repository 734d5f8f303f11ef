//! Streams of blocks, and the ways to start, extend and end a pipeline on the core's parallel driver.

use std::ops::ControlFlow;

pub use hivelet_serde::parallel::Emit;
use hivelet_serde::parallel::{self, Lane, Source, Task};
use hivelet_serde::{Block, Result};

use super::columns::size_of;
use super::{Context, Demand};
use crate::plan::Plan;

/// Takes the streams of an operator one after another, and runs each to its end.
pub type Sink<'a> = &'a mut (dyn FnMut(Stream<'_>) -> Result<()> + Send);

/// Makes any number of blocks of one, on a worker.
pub type Stage<'a> = &'a (dyn Fn(Block, Emit<'_>) -> Result<()> + Sync);

/// Blocks that are made when a consumer runs them. None of them is empty.
#[derive(Clone, Copy)]
pub struct Stream<'a> {
    context: &'a Context,
    source: &'a dyn Source,
    threads: usize,
}

impl<'a> Stream<'a> {
    pub fn new(context: &'a Context, source: &'a dyn Source, threads: usize) -> Self {
        Self { context, source, threads: if context.is_sequential() { 1 } else { threads } }
    }

    /// Hands `sink` this stream with one more stage.
    pub fn pipe(self, stage: Stage, sink: Sink) -> Result<()> {
        sink(Stream { source: &Piped { input: self, stage }, ..self })
    }

    /// Consumes the blocks on the workers, in any order.
    pub fn for_each(self, consume: impl Fn(Block) -> Result<()> + Sync) -> Result<()> {
        let step = |(): &mut (), block, _| self.context.check_cancelled().and_then(|()| consume(block));
        parallel::fold(self.source, self.threads, || (), step).map(drop)
    }

    /// Maps the blocks on the workers, and consumes the results in order.
    pub fn ordered<T: Send>(
        self,
        map: impl Fn(Block) -> Result<T> + Sync,
        mut consume: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let step = |(): &mut (), block: Block, _, offer: &mut dyn FnMut(T, usize) -> Result<()>| {
            self.context.check_cancelled()?;
            let size = size_of(&block);
            offer(map(block)?, size)
        };
        parallel::ordered(self.source, self.threads, || (), step, |item| consume(item).map(ControlFlow::Continue))
    }
}

struct Piped<'a> {
    input: Stream<'a>,
    stage: Stage<'a>,
}

impl Source for Piped<'_> {
    fn lanes(&self) -> usize {
        self.input.source.lanes()
    }

    fn is_streaming(&self) -> bool {
        self.input.source.is_streaming()
    }

    fn open(&self, lane: usize) -> Result<Lane<'_>> {
        Ok(Box::new(self.input.source.open(lane)?.map(move |task| -> Result<Task<'_>> {
            let task = task?;
            Ok(Box::new(move |scratch, emit| {
                task(scratch, &mut |block| {
                    self.input.context.check_cancelled()?;
                    (self.stage)(block, &mut |block| emit_rows(block, emit))
                })
            }))
        })))
    }
}

fn emit_rows(block: Block, emit: Emit) -> Result<()> {
    if block.is_empty() { Ok(()) } else { emit(block) }
}

/// Makes the blocks of the task with a given number.
type Make<'a> = &'a (dyn Fn(usize, Emit<'_>) -> Result<()> + Sync);

struct Generated<'a> {
    tasks: usize,
    make: Make<'a>,
}

impl Source for Generated<'_> {
    fn lanes(&self) -> usize {
        1
    }

    fn open(&self, _: usize) -> Result<Lane<'_>> {
        Ok(Box::new((0..self.tasks).map(move |task| -> Result<Task<'_>> {
            Ok(Box::new(move |_, emit| (self.make)(task, &mut |block| emit_rows(block, emit))))
        })))
    }
}

impl Context {
    /// Hands `sink` a stream of `tasks` tasks.
    pub(super) fn generate(&self, tasks: usize, make: Make, sink: Sink) -> Result<()> {
        sink(Stream::new(self, &Generated { tasks, make }, tasks.clamp(1, self.options.threads)))
    }

    /// Hands `sink` a stream of `blocks`.
    pub(super) fn yield_blocks(&self, blocks: &[Block], sink: Sink) -> Result<()> {
        self.generate(blocks.len(), &|index, emit| emit(blocks[index].clone()), sink)
    }

    /// Hands `sink` the rows of `plan` after one more stage.
    pub(super) fn pipe(&self, plan: &Plan, demand: &Demand, stage: Stage, sink: Sink) -> Result<()> {
        self.execute(plan, demand, &mut |stream| stream.pipe(stage, sink))
    }

    /// What `work` makes of each item, in order. Threads share the items if they stand for enough `rows`.
    pub(crate) fn in_parallel<T: Send, R: Send>(
        &self,
        rows: usize,
        items: Vec<T>,
        work: impl Fn(T) -> R + Sync,
    ) -> Vec<R> {
        parallel::map(self.options.threads.min(rows / 8192), items, work)
    }
}

/// Turns blocks that one thread makes in order back into parallel streams, a few mebibytes at a time.
pub struct Batcher<'a, 's> {
    context: &'a Context,
    sink: Sink<'s>,
    blocks: Vec<Block>,
    bytes: usize,
}

impl<'a, 's> Batcher<'a, 's> {
    pub fn new(context: &'a Context, sink: Sink<'s>) -> Self {
        Self { context, sink, blocks: Vec::new(), bytes: 0 }
    }

    pub fn push(&mut self, block: &Block) -> Result<()> {
        let block = block.compact();
        self.bytes += size_of(&block) + block.len();
        self.blocks.push(block);
        if self.bytes > 8 << 20 { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> Result<()> {
        self.bytes = 0;
        self.context.yield_blocks(&std::mem::take(&mut self.blocks), self.sink)
    }
}
