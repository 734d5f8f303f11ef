//! Runs a source of blocks on all cores, in any order or in the source's own.
//!
//! A source has *lanes*, such as files, and each lane is a sequence of *tasks*, such as splits. A worker takes the next
//! task of the first lane that no other worker is advancing, and runs everything downstream on the blocks it emits.

mod crew;
mod schedule;
#[cfg(test)]
mod tests;

use std::any::Any;
use std::cell::Cell;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::Mutex;

use crew::Crew;
use schedule::Schedule;

use crate::{Block, Result, guard};

/// Blocks that can be made in parallel, and that have an order.
pub trait Source: Sync {
    /// How many lanes there are.
    fn lanes(&self) -> usize;

    /// Starts a lane.
    fn open(&self, lane: usize) -> Result<Lane<'_>>;

    /// Whether its tasks emit as they go, and do little before their first block.
    fn is_streaming(&self) -> bool {
        false
    }
}

/// The tasks of a lane, in order. One thread at a time advances it.
pub type Lane<'a> = Box<dyn Iterator<Item = Result<Task<'a>>> + Send + 'a>;

/// Emits some blocks, in order. It must stop at an error from [`Emit`], and return it.
pub type Task<'a> = Box<dyn FnOnce(&mut Scratch, Emit<'_>) -> Result<()> + 'a>;

/// Where a task sends its blocks.
pub type Emit<'a> = &'a mut dyn FnMut(Block) -> Result<()>;

/// Where a block stands in its source. Places sort in the source's order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// The lane, which in a scan is the file.
    pub lane: usize,
    /// The task in that lane.
    pub task: usize,
    /// The block in that task.
    pub block: usize,
}

/// What one worker keeps between tasks, such as buffers.
#[derive(Default)]
pub struct Scratch(Option<Box<dyn Any>>);

impl Scratch {
    /// The `T` that the last task left, or a new one.
    pub fn get<T: Default + 'static>(&mut self) -> &mut T {
        self.0.take_if(|kept| !kept.is::<T>());
        self.0.get_or_insert_with(|| Box::new(T::default())).downcast_mut().expect("kept only if it is a T")
    }
}

/// How many threads this machine runs at once.
pub fn available_threads() -> usize {
    static THREADS: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
    *THREADS
}

/// Folds every block into one of `threads` states, and returns the states.
///
/// Of several errors, the first in the source's order is returned.
pub fn fold<S: Send>(
    source: &dyn Source,
    threads: usize,
    init: impl Fn() -> S + Sync,
    step: impl Fn(&mut S, Block, Place) -> Result<()> + Sync,
) -> Result<Vec<S>> {
    let schedule = Schedule::<()>::new(source, None);
    let states = on_threads(threads, || {
        let mut state = init();
        schedule.work(&mut |block, place| step(&mut state, block, place), &|| ());
        state
    });
    schedule.outcome().map(|()| states)
}

/// Maps blocks on `threads` threads, and consumes what they give in the source's order, one item at a time.
///
/// `map` has a state for each thread, and passes on any number of items, each with its size in bytes. Workers that run
/// ahead of the consumer wait, so memory stays bounded. An error is returned after all items before it are consumed.
pub fn ordered<S, T: Send>(
    source: &dyn Source,
    threads: usize,
    init: impl Fn() -> S + Sync,
    map: impl Fn(&mut S, Block, Place, &mut dyn FnMut(T, usize) -> Result<()>) -> Result<()> + Sync,
    mut consume: impl FnMut(T) -> Result<ControlFlow<()>> + Send,
) -> Result<()> {
    let schedule = Schedule::new(source, Some(Mutex::new(&mut consume)));
    let crew = Crew::new(source.is_streaming());
    on_threads(threads, || {
        let _member = crew.join();
        let (mut state, made) = (init(), Cell::new(0_usize));
        let mut step = |block, place| {
            map(&mut state, block, place, &mut |item, size| {
                made.set(made.get().saturating_add(size));
                schedule.offer(place, item, size)
            })
        };
        schedule.work(&mut step, &|| crew.task_made(made.take()));
    });
    schedule.outcome()
}

/// Consumes the blocks of `source` in its order.
pub fn for_each(
    source: &dyn Source,
    threads: usize,
    mut consume: impl FnMut(Block) -> Result<()> + Send,
) -> Result<()> {
    let pass_on = |(): &mut (), block: Block, _, offer: &mut dyn FnMut(Block, usize) -> Result<()>| {
        let size = block.memory_size();
        offer(block, size)
    };
    ordered(source, threads, || (), pass_on, |block| consume(block).map(ControlFlow::Continue))
}

/// The stack of a worker, which recurses over nested types and expressions as the main thread may.
pub const STACK_BYTES: usize = 16 << 20;

/// Runs `work` on a stack that holds a statement at every limit of nesting, even in unoptimized code.
pub fn on_deep_stack<R: Send>(work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
    /// Only the part in use takes memory.
    const DEEP_STACK_BYTES: usize = 64 << 20;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(DEEP_STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| crate::Error::from(error).context("cannot start a thread"))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Runs `work` on this thread and on others. If the system gives fewer threads, fewer do the work.
pub fn on_threads<R: Send>(threads: usize, work: impl Fn() -> R + Sync) -> Vec<R> {
    std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, &work).ok();
        let others: Vec<_> = (1..threads).filter_map(spawn).collect();
        let joined = |other: std::thread::ScopedJoinHandle<'_, R>| {
            other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        [work()].into_iter().chain(others.into_iter().map(joined)).collect()
    })
}

/// What `work` makes of each item, in their order, on up to `threads` threads.
pub fn map<T: Send, R: Send>(threads: usize, items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let (threads, items) = (threads.min(items.len()), Mutex::new(items.into_iter().enumerate()));
    let next = || items.lock().unwrap_or_else(std::sync::PoisonError::into_inner).next();
    let share = || std::iter::from_fn(next).map(|(index, item)| (index, work(item))).collect::<Vec<_>>();
    let mut results: Vec<_> = on_threads(threads, share).into_iter().flatten().collect();
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

impl<'a, T: Send> Schedule<'a, T> {
    /// Runs tasks until none is left, and calls `after_task` after each.
    fn work(&self, step: &mut dyn FnMut(Block, Place) -> Result<()>, after_task: &dyn Fn()) {
        let mut scratch = Scratch::default();
        while let Some((first, task)) = self.claim() {
            let mut place = first;
            let mut emit = |block| {
                self.check_needed(first)?;
                step(block, place)?;
                place.block += 1;
                Ok(())
            };
            self.complete(first, guard::working(|| task?(&mut scratch, &mut emit)));
            after_task();
        }
    }
}
