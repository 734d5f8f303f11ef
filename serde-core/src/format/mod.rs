//! The traits that a format implements.

mod codec;
mod input;
mod output;
mod part;
mod printer;
mod properties;
mod records;
mod serde;
mod table;

pub use codec::{Codec, read_block};
pub use input::{Cutting, Description, InputFormat, Split, Splits};
pub use output::{Dialect, Encoder, OutputFormat, Sink, WriteOptions};
pub use printer::Printer;
pub use properties::{Properties, parse_size};
pub use records::{Framing, Origin, RecordBuffer, Records, Span};
pub use serde::{SerDe, SerDeSetup};
pub use table::{Table, TableDef};
