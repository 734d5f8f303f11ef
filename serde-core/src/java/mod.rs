//! The small Java languages that Hive's DDL and functions take as arguments: regular expressions, date patterns,
//! time zone ids and names of character sets. Also the bytes of Writables.

mod charset;
mod date_pattern;
mod regex;
pub mod writable;
mod zone;

pub use charset::Charset;
pub use date_pattern::{DatePattern, TimestampFormats};
pub use regex::{BACKTRACK_LIMIT, Captures, Regex, Replacement};
pub use zone::Zone;
pub(crate) use zone::parse_offset;
