//! Runs plans.
//!
//! An operator yields its rows by handing streams to a sink. Most only add a stage to their input's streams, so each
//! worker runs the whole pipeline on its own splits. Those that need all their input first keep it within the memory
//! limit, or spill it, and start new streams.

mod aggregate;
mod buffer;
mod columns;
mod demand;
mod expression;
mod join;
mod keys;
mod memory;
mod partition;
mod projection;
mod remembered;
mod rows;
mod scan;
mod sort;
mod spill;
mod stream;
#[cfg(test)]
mod tests;
mod transform;
mod window;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use demand::Demand;
pub use expression::evaluate;
use hivelet_serde::{BadValues, Block, Error, ErrorKind, Properties, Registry, Result, ScanOptions, parallel};
use memory::Memory;
use stream::Sink;

use crate::plan::{Expr, Op, Plan};

/// The resources that a statement may use. No result depends on them.
#[derive(Clone, Debug)]
pub struct Options {
    /// How many threads work at once.
    pub threads: usize,
    /// How many bytes joins, aggregates, sorts and windows may hold together before they spill.
    pub memory_limit: usize,
    /// Where spilled rows go.
    pub spill_dir: PathBuf,
    /// The sizes of splits and blocks.
    pub scan: ScanOptions,
    /// Counts the bytes of files that have been read.
    pub progress: Arc<AtomicU64>,
    /// The files that a TRANSFORM command finds in its working folder.
    pub added_files: Vec<PathBuf>,
    /// The settings that a TRANSFORM command finds in its environment.
    pub settings: Properties,
}

/// All cores, half of the memory, and the system's temporary folder.
impl Default for Options {
    fn default() -> Self {
        Self {
            threads: parallel::available_threads(),
            memory_limit: *memory::DEFAULT_LIMIT,
            spill_dir: std::env::temp_dir(),
            scan: ScanOptions::default(),
            progress: Arc::default(),
            added_files: Vec::new(),
            settings: Properties::default(),
        }
    }
}

/// The execution of one statement's plans.
pub struct Context {
    registry: Registry,
    options: Options,
    cancel: Arc<AtomicBool>,
    memory: Memory,
    /// Whether an expression such as `rand(seed)` must see its rows one after another, in order.
    sequential: AtomicBool,
    shared: Mutex<rows::SharedRows>,
    bad_values: Mutex<Vec<BadValues>>,
}

impl Context {
    /// Setting `cancel` makes a running plan fail soon with [`ErrorKind::Cancelled`].
    pub fn new(registry: Registry, options: Options, cancel: Arc<AtomicBool>) -> Self {
        let (memory, threads) = (Memory::new(options.memory_limit), options.threads.max(1));
        let options = Options { threads, ..options };
        let (sequential, shared, bad_values) = Default::default();
        Self { registry, options, cancel, memory, sequential, shared, bad_values }
    }

    /// Maps the blocks of `plan` on the workers, and consumes the results one at a time, in the order of the rows.
    pub fn run<T: Send>(
        &self,
        plan: &Plan,
        map: impl Fn(Block) -> Result<T> + Sync,
        mut consume: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        self.sequential.fetch_or(needs_sequence(plan), Ordering::Relaxed);
        self.execute(plan, &Demand::all(plan), &mut |stream| stream.ordered(&map, &mut consume))
    }

    /// All rows of `plan`.
    pub fn collect(&self, plan: &Plan) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        let keep = |block| {
            blocks.push(block);
            Ok(())
        };
        self.run(plan, |block| Ok(block.compact()), keep)?;
        Ok(blocks)
    }

    /// The values that the scans so far read as NULL.
    pub fn bad_values(&self) -> Vec<BadValues> {
        lock(&self.bad_values).clone()
    }

    fn execute(&self, plan: &Plan, demand: &Demand, sink: Sink) -> Result<()> {
        if self.is_sequential() && (!demand.ordered || !demand.hints.is_empty()) {
            return self.execute(plan, &Demand { ordered: true, hints: Vec::new(), ..demand.clone() }, sink);
        }
        match plan {
            Plan::Scan(scan) => scan::execute(self, scan, demand, sink),
            Plan::Values(block) => self.yield_blocks(std::slice::from_ref(block), sink),
            Plan::Shared(plan) => rows::shared(self, plan, sink),
            Plan::Filter(input, condition) => rows::filter(self, input, condition, demand, sink),
            Plan::Project(input, exprs) => rows::project(self, input, exprs, demand, sink),
            Plan::Aggregate(input, aggregate) => aggregate::execute(self, input, aggregate, demand, sink),
            Plan::Join(left, right, join) => join::execute(self, [left, right], join, demand, sink),
            Plan::Sort(input, sort) => sort::execute(self, input, sort, demand, sink),
            Plan::Limit(input, limit) => rows::limit(self, input, *limit, demand, sink),
            Plan::Union(inputs) => inputs.iter().try_for_each(|input| self.execute(input, demand, sink)),
            Plan::Window(input, window) => window::execute(self, input, window, demand, sink),
            Plan::Lateral(input, lateral) => rows::lateral(self, input, lateral, demand, sink),
            Plan::Transform(input, transform) => transform::execute(self, input, transform, sink),
        }
    }

    fn is_sequential(&self) -> bool {
        self.sequential.load(Ordering::Relaxed)
    }

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        if self.cancel.load(Ordering::Relaxed) {
            return Err(Error::new(ErrorKind::Cancelled, "the statement was cancelled"));
        }
        Ok(())
    }

    pub(crate) fn threads(&self) -> usize {
        self.options.threads
    }

    /// What each thread may hold without reserving it.
    fn memory_per_thread(&self) -> usize {
        self.memory.available() / (4 * self.options.threads)
    }
}

fn needs_sequence(plan: &Plan) -> bool {
    let is_sequence = |expr: &Expr| matches!(&expr.op, Op::Call(function) if function.order_sensitive);
    matches!(plan, Plan::Shared(plan) if needs_sequence(plan))
        || plan.exprs().iter().any(|expr| expr.contains(&is_sequence))
        || plan.inputs().into_iter().any(needs_sequence)
}

/// A panic under a lock becomes the statement's error, so what the lock guards is not used for a result.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
