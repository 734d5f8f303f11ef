//! Building columns one value at a time: what a SerDe or a function writes into.

mod batch;
mod bytes;
mod column;
mod convert;
mod fields;
mod kernels;
mod nested;
mod nulls;
mod numbers;
mod slot;
#[cfg(test)]
mod tests;

pub(crate) use batch::{Batch, LANES, Mask, lanes};
pub use bytes::BytesBuilder;
pub(crate) use column::sample;
pub use column::{ColumnBuilder, Rejects};
pub(crate) use kernels::Numbers;
pub use nested::{ArrayWriter, MapWriter, StructWriter};
pub use slot::Slot;
