//! Hive's types and the SerDe, container and codec traits of hivelet.

pub mod bits;
mod build;
mod control;
mod data;
mod dataset;
pub mod ddl;
mod error;
mod file;
mod format;
pub mod function;
mod guard;
pub mod infer;
pub mod interop;
pub mod java;
pub mod limits;
mod names;
pub mod parallel;
pub mod partition_name;
pub mod plugin;
mod registry;
pub mod scalar;
mod scan;
pub mod testing;
mod types;
pub mod varint;
mod write;

pub use build::{ArrayWriter, BytesBuilder, ColumnBuilder, MapWriter, Rejects, Slot, StructWriter};
pub use control::{Control, Progress};
pub use data::{
    ArrayValue, Block, Bytes, Char, Column, INLINE_BYTES, MapValue, Row, StructValue, UnionValue, Value, Values,
};
pub use dataset::{Dataset, FileGroup, Listing, OpenOptions};
pub use error::{Error, ErrorKind, Location, Result};
pub use file::{Batches, DataFile, Disk, Entry, EntryKind, OpenFile, PRIVATE_PREFIX, ReadAt, Store, Trail, Url};
pub use file::{is_data_below, is_data_name, list_data_files, matching_paths, or_no_bucket};
pub use format::{
    Codec, Cutting, Description, Dialect, Encoder, Framing, InputFormat, Origin, OutputFormat, Printer, Properties,
    RecordBuffer, Records, SerDe, SerDeSetup, Sink, Span, Split, Splits, Table, TableDef, WriteOptions, parse_size,
    read_block,
};
pub use limits::MAX_RECORD_BYTES;
pub use names::{did_you_mean, nearest};
pub use registry::{Format, Registry};
pub use scalar::{Date, Decimal, IntervalDayTime, IntervalYearMonth, Timestamp};
pub use scan::{
    BadValues, BlockWriter, Buffers, Comparison, Predicate, ReadRequest, RowFilter, RowWriter, Scan, ScanOptions,
    Statistics, Wanted,
};
pub use types::{DataType, Field, MAX_NESTING, Schema};
pub use write::{FileEncoder, FileIndex, Files, Router, SpillFile, Spilled, Writer, file_sink};
