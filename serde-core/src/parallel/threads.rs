//! Starting threads, with stacks that hold deep types and expressions.

use std::num::NonZero;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::{Error, Result, guard};

/// How many threads this machine runs at once.
pub fn available_threads() -> usize {
    static THREADS: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
    *THREADS
}

/// The stack of a worker, which recurses over nested types and expressions as the main thread may.
pub const STACK_BYTES: usize = 16 << 20;

/// Runs `work` on a stack that holds a statement at every limit of nesting, even in unoptimized code.
pub fn on_deep_stack<R: Send>(work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
    /// Only the part in use takes memory.
    const DEEP_STACK_BYTES: usize = 64 << 20;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(DEEP_STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| Error::from(error).context("cannot start a thread"))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Runs `work` on this thread and on others. If the system gives fewer threads, fewer do the work.
pub(super) fn on_threads<R: Send>(threads: usize, work: impl Fn() -> R + Sync) -> Vec<R> {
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
    let next = || guard::lock(&items).next();
    let share = || std::iter::from_fn(next).map(|(index, item)| (index, work(item))).collect::<Vec<_>>();
    let mut results: Vec<_> = on_threads(threads, share).into_iter().flatten().collect();
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// The same for work that may fail. After a failure no more is started, and what has been is waited for.
pub fn try_map<T: Send, R: Send>(
    threads: usize,
    items: Vec<T>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let failed = AtomicBool::new(false);
    let work = |item| (!failed.load(Relaxed)).then(|| work(item).inspect_err(|_| failed.store(true, Relaxed)));
    map(threads, items, work).into_iter().flatten().collect()
}
