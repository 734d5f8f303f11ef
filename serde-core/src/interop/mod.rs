//! Between hivelet's columns and other programs' data: Arrow arrays, a file's own schema, and a writer's clock.

mod clock;
mod export;
mod import;
mod logical;
mod matching;
mod reshape;
#[cfg(test)]
mod tests;

pub use clock::{Clock, WRITER_TIME_ZONE};
pub use export::Export;
pub use import::{hive_schema, hive_type, import, import_batch};
pub use logical::{exact_count, write_big_endian_decimal, write_time_of_day, write_uuid};
pub use matching::{ColumnMatch, Matching, match_names};
