//! Hive's types and the SerDe, container and codec traits of hivelet.

mod data;
mod error;
pub mod function;
pub mod java;
mod names;
pub mod scalar;
mod types;

pub use data::{ArrayValue, Block, Bytes, Char, Column, MapValue, Row, StructValue, UnionValue, Value, Values};
pub use error::{Error, ErrorKind, Location, Result};
pub use names::{did_you_mean, nearest};
pub use scalar::{Date, Decimal, IntervalDayTime, IntervalYearMonth, Timestamp};
pub use types::{DataType, Field, MAX_NESTING, Schema};
