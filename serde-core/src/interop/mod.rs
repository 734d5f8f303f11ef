//! Between hivelet's columns and other programs' data: Arrow arrays, a file's own schema, and a writer's clock.

mod clock;
mod export;
mod import;
mod matching;
mod reshape;
#[cfg(test)]
mod tests;

pub use clock::{Clock, WRITER_PROLEPTIC, WRITER_TIME_ZONE};
pub use export::Export;
pub use import::{hive_schema, hive_type, import, import_batch};
pub use matching::{ColumnMatch, Matching, match_names};
