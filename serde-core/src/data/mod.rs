//! Data in memory: blocks of columns, read through rows of borrowed values.

mod block;
mod column;
mod value;

pub use block::{Block, Row};
pub use column::{Bytes, Column, INLINE_BYTES, Values};
pub use value::{ArrayValue, Char, MapValue, StructValue, UnionValue, Value};
