//! Bound functions, which work a block at a time.
//!
//! Every kernel gets its arguments as columns of the types that [`Bound::arguments`] names. A column of one row
//! stands for that value in every row, so a constant is never expanded.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::{Block, Column, DataType, Result, Schema};

/// A function bound to one call. `K` is its kernel, and `R` describes what it gives.
pub struct Bound<K: ?Sized, R = DataType> {
    /// The type to cast each argument to.
    pub arguments: Vec<DataType>,
    /// The type of the result, or a table function's columns.
    pub result: R,
    /// Whether equal arguments always give equal results, so that calls may be folded, shared or moved.
    pub deterministic: bool,
    /// Whether the result depends on the order in which the kernel sees the rows.
    pub order_sensitive: bool,
    /// The code.
    pub kernel: Arc<K>,
}

/// A bound scalar function.
pub type Scalar = Bound<dyn ScalarKernel>;
/// A bound aggregate function.
pub type Aggregate = Bound<dyn AggregateKernel>;
/// A bound window function.
pub type Window = Bound<dyn WindowKernel>;
/// A bound table function.
pub type Table = Bound<dyn TableKernel, Schema>;

impl<K: ?Sized, R> Bound<K, R> {
    /// A deterministic function that takes rows in any order.
    pub fn new(arguments: impl Into<Vec<DataType>>, result: R, kernel: Arc<K>) -> Self {
        Self { arguments: arguments.into(), result, deterministic: true, order_sensitive: false, kernel }
    }

    /// Marks a function that may give another result each time.
    pub fn volatile(self) -> Self {
        Self { deterministic: false, ..self }
    }

    /// Marks a function that must see the rows in order.
    pub fn in_order(self) -> Self {
        Self { order_sensitive: true, ..self }
    }
}

impl<K: ?Sized, R: Clone> Clone for Bound<K, R> {
    fn clone(&self) -> Self {
        Self { arguments: self.arguments.clone(), result: self.result.clone(), kernel: self.kernel.clone(), ..*self }
    }
}

impl<K: ?Sized, R: fmt::Debug> fmt::Debug for Bound<K, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} -> {:?}", self.arguments, self.result)
    }
}

/// Gives one value for each row.
pub trait ScalarKernel: Send + Sync {
    /// A column of exactly `rows` values.
    fn evaluate(&self, arguments: &[Column], rows: usize) -> Result<Column>;
}

/// Gives one value for each group of rows. As a [`WindowKernel`] it gives one for each row's frame.
pub trait AggregateKernel: WindowKernel {
    /// An accumulator with no groups.
    fn accumulator(self: Arc<Self>) -> Box<dyn Accumulator>;
}

/// The states of one aggregate for groups that are numbered from 0.
pub trait Accumulator: Send {
    /// Adds empty groups, or drops the last ones, so that there are `groups`.
    fn resize(&mut self, groups: usize);

    /// Folds row `i` into group `groups[i]`.
    fn update(&mut self, groups: &[u32], arguments: &[Column]) -> Result<()>;

    /// Folds all `rows` rows into one group.
    fn update_group(&mut self, group: u32, arguments: &[Column], rows: usize) -> Result<()>;

    /// Like [`update`](Self::update), given also the rows in batches that each belong to one group.
    ///
    /// A group's batches, and the rows in each, are in rising order. With few groups this is the quicker way.
    fn update_batches(&mut self, groups: &[u32], _batches: &[Vec<u32>], arguments: &[Column]) -> Result<()> {
        self.update(groups, arguments)
    }

    /// The states of these groups as a BINARY column, to spill.
    fn states(&self, groups: &[u32]) -> Result<Column>;

    /// Merges row `i` of `states`, which saw later rows, into group `into[i]`.
    fn merge_states(&mut self, into: &[u32], states: &Column) -> Result<()>;

    /// The results of these groups so far.
    fn results(&self, groups: Range<usize>) -> Result<Column>;

    /// About how many bytes the states hold.
    fn memory_size(&self) -> usize;
}

/// Where a row stands in a window. The ranges count rows of the argument columns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    /// The rows of its partition.
    pub partition: Range<u32>,
    /// The rows of its partition that sort equal to it.
    pub peers: Range<u32>,
    /// The rows of its frame, which may be none. Within a partition neither end ever moves back.
    pub frame: Range<u32>,
}

/// Gives one value for each row from the rows around it.
pub trait WindowKernel: Send + Sync {
    /// A value for each of `positions`, which has an entry for each row of some whole, sorted partitions.
    fn evaluate(&self, arguments: &[Column], positions: &[Position]) -> Result<Column>;

    /// A way to evaluate one partition a part at a time, if the function needs nothing of the later parts.
    fn running(self: Arc<Self>, _parts: Parts) -> Option<Running> {
        None
    }
}

/// Gives the values of each part of a partition in turn. The positions are as if the part were the whole.
pub type Running = Box<dyn FnMut(&[Column], &[Position]) -> Result<Column>>;

/// What holds for the parts of a partition.
#[derive(Clone, Copy, Debug)]
pub struct Parts {
    /// Whether rows that sort equal are in one part.
    pub whole_peers: bool,
    /// Whether each frame starts with the partition and ends in its own row's part.
    pub running_frames: bool,
}

/// Gives any number of rows for each row.
pub trait TableKernel: Send + Sync {
    /// The generated rows, and for each the row that it came from, in ascending order.
    fn evaluate(&self, arguments: &[Column], rows: usize) -> Result<(Block, Vec<u32>)>;
}

macro_rules! from_closure {
    ($($bound:ident: $kernel:ident($rows:ty) -> $output:ty, $result:ty;)*) => {$(
        impl<F: Fn(&[Column], $rows) -> Result<$output> + Send + Sync> $kernel for F {
            fn evaluate(&self, arguments: &[Column], rows: $rows) -> Result<$output> {
                self(arguments, rows)
            }
        }

        impl $bound {
            /// A function whose kernel is a closure over whole blocks.
            pub fn blocks(
                arguments: impl Into<Vec<DataType>>,
                result: $result,
                kernel: impl Fn(&[Column], $rows) -> Result<$output> + Send + Sync + 'static,
            ) -> Self {
                Self::new(arguments, result, Arc::new(kernel))
            }
        }
    )*};
}
from_closure! {
    Scalar: ScalarKernel(usize) -> Column, DataType;
    Window: WindowKernel(&[Position]) -> Column, DataType;
    Table: TableKernel(usize) -> (Block, Vec<u32>), Schema;
}
