//! Scalar, aggregate, window and table functions, and the registry that names them.
//!
//! A [`Function`] is bound once for each place that calls it: given the types of the arguments and the values of the
//! constant ones, it says which types it wants and gives a kernel, which then works a block at a time.

mod call;
mod kernel;
mod registry;

pub use call::{Argument, Call, Context};
pub use kernel::{Accumulator, AggregateKernel, Position, ScalarKernel, TableKernel, WindowKernel};
pub use kernel::{Aggregate, Bound, Scalar, Table, Window};
pub use registry::{Function, FunctionKind, Functions};
