//! The small Java languages that Hive's DDL and functions take as arguments: regular expressions, date patterns
//! and time zone ids.

mod date_pattern;
mod regex;
mod zone;

pub use date_pattern::{DatePattern, TimestampFormats};
pub use regex::{BACKTRACK_LIMIT, Captures, Regex, Replacement};
pub use zone::Zone;
pub(crate) use zone::parse_offset;
