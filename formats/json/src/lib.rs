//! Hive's, HCatalog's and OpenX's JSON SerDes, and the plain JSON lines that `hivelet cat` prints.
//!
//! A block of records is read in two passes. The first checks every record and notes where the wanted values lie.
//! The second converts them a column at a time, and only for the rows that the query's filters keep.

mod decode;
mod fields;
mod framing;
mod gaps;
mod index;
mod infer;
mod levels;
mod options;
mod parser;
mod scalars;
mod serde;
mod token;
mod write;

use hivelet_serde::{Format, Registry};
use options::Dialect;
use serde::JsonSerDe;
pub use write::JsonWriter;

const HIVE_SERDE: &str = "org.apache.hadoop.hive.serde2.JsonSerDe";
const LINES_SERDE: &str = "hivelet.JsonLinesSerDe";

/// Adds the JSON SerDes, `JSONFILE` and `JSONL`. They need a container, such as text files.
pub fn register(registry: &mut Registry) {
    let serdes: [(&[&str], Dialect); 3] = [
        (&[HIVE_SERDE, "JsonSerDe"], Dialect::Hive),
        (&["org.apache.hive.hcatalog.data.JsonSerDe", "org.apache.hcatalog.data.JsonSerDe"], Dialect::Hive),
        (&["org.openx.data.jsonserde.JsonSerDe", "OpenXJsonSerDe"], Dialect::OpenX),
    ];
    for (names, dialect) in serdes {
        registry.add_serde(names, move |setup| JsonSerDe::new(dialect, setup));
    }
    hivelet_text::add_encoded(registry, &[LINES_SERDE, "JsonLinesSerDe"], |setup| {
        JsonSerDe::new(Dialect::Lines, setup)
    });
    registry.add_inference(&[LINES_SERDE, HIVE_SERDE], infer::JsonInference);
    registry.add_format(Format::new("JSONFILE", HIVE_SERDE).about("JSON objects, as Hive's JsonSerDe has them"));
    let lines = Format::new("JSONL", LINES_SERDE).alias("JSON").alias("NDJSON").about("JSON lines, for other tools");
    registry.add_format(lines.extension("jsonl").extension("json").extension("ndjson"));
}
