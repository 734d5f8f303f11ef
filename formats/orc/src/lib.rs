//! ORC files: every type, encoding and codec, read and written.
//!
//! ```
//! let mut registry = hivelet_serde::Registry::new();
//! hivelet_orc::register(&mut registry);
//! let table = registry.stored_as("orc", "id INT, tags ARRAY<STRING>".parse()?)?.with("orc.compress", "ZSTD");
//! registry.resolve(&table)?;
//! # Ok::<(), hivelet_serde::Error>(())
//! ```

mod compression;
mod lzo;
mod proto;
mod read;
mod widths;
mod write;

use hivelet_serde::{Format, Registry};

const SERDE: &str = "org.apache.hadoop.hive.ql.io.orc.OrcSerde";
const INPUT_FORMAT: &str = "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat";
const OUTPUT_FORMAT: &str = "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat";

/// Both halves of the container.
struct Orc;

/// Adds `STORED AS ORC`, and Hive's classes for it.
pub fn register(registry: &mut Registry) {
    registry.add_container_serde(&[SERDE, "orc"]);
    registry.add_input_format(&[INPUT_FORMAT, "orc"], Orc);
    registry.add_output_format(&[OUTPUT_FORMAT, "orc"], Orc);
    let format = Format::new("ORC", SERDE).container(INPUT_FORMAT, OUTPUT_FORMAT).alias("ORCFILE");
    registry.add_format(format.extension("orc").about("Optimized Row Columnar files"));
}
