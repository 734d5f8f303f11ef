//! Runs a source of blocks on all cores, in any order or in the source's own.
//!
//! A source has *lanes*, such as files, and each lane is a sequence of *tasks*, such as splits. A worker takes the next
//! task of the first lane that no other worker is advancing, and runs everything downstream on the blocks it emits.

mod crew;
mod schedule;
#[cfg(test)]
mod tests;
mod threads;

use std::any::Any;
use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::Mutex;

use crew::Crew;
use schedule::Schedule;
use threads::on_threads;
pub use threads::{STACK_BYTES, available_threads, map, on_deep_stack, try_map};

use crate::{Block, Result};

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
