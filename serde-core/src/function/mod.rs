//! Scalar, aggregate, window and table functions, and the registry that names them.
//!
//! A [`Function`] is bound once for each place that calls it: given the types of the arguments and the values of the
//! constant ones, it says which types it wants and gives a kernel, which then works a block at a time.
//!
//! Most functions are written for one row, and a method of [`Signature`] makes the kernel:
//!
//! ```
//! use hivelet_serde::function::Functions;
//! use hivelet_serde::{DataType, Slot};
//!
//! let mut functions = Functions::default();
//! functions.scalar("hypot(x, y)", "The distance from the origin.", |call| call.map(|x: f64, y: f64| x.hypot(y)));
//! functions.scalar("shout(text)", "The text, louder.", |call| {
//!     call.text(|text: &[u8], out: &mut Vec<u8>| out.extend(text.iter().chain(b"!")))
//! });
//! functions.aggregate("bit_or(n)", "The bits that any value has.", |call| {
//!     call.giving(DataType::BigInt).fold(
//!         |bits: &mut i64, n: i64| *bits |= n,
//!         |bits, later| *bits |= later,
//!         |bits, out: Slot| out.integer(*bits),
//!     )
//! });
//! assert_eq!(functions.names(), ["bit_or", "hypot", "shout"]);
//! ```

mod aggregate;
mod call;
mod input;
mod kernel;
mod loops;
mod memo;
mod output;
mod registry;
mod scalar;
mod state;
mod table;

pub use aggregate::FoldFn;
pub use call::{Argument, Call, Context, Signature};
pub use input::{Input, Inputs, Optional, either_null, value_at};
pub use kernel::{Accumulator, AggregateKernel, Parts, Position, Running, ScalarKernel, TableKernel, WindowKernel};
pub use kernel::{Aggregate, Bound, Scalar, Table, Window};
pub use loops::{append_each, vectorized};
pub use memo::Memo;
pub use output::{Fixed, Outcome};
pub use registry::{Function, FunctionKind, Functions};
pub use scalar::{MapFn, SlotFn, TextFn};
pub use state::State;
pub use table::Generated;
