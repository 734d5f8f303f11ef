//! Read, write and convert Hive's file formats, with no DDL and no engine.
//!
//! The format comes from a file's bytes, and the columns from its data.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//! # std::fs::write("birds.csv", "name,grams\nwren,9\nkite,900\n")?;
//! hivelet_formats::convert("birds.csv", "birds.parquet")?;
//! for block in hivelet_formats::open("birds.parquet")?.blocks() {
//!     block?.rows().for_each(|row| println!("{} weighs {} g", row.get(0), row.get(1)));
//! }
//! # Ok::<(), hivelet_formats::Error>(())
//! ```
//!
//! Rows go into and out of your own structs:
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Bird { name: String, grams: Option<i32> }
//!
//! hivelet_formats::write("birds.orc", &[Bird { name: "wren".into(), grams: Some(9) }])?;
//! let birds: Vec<Bird> = hivelet_formats::read("birds.orc")?;
//! assert_eq!(birds[0].grams, Some(9));
//! # Ok::<(), hivelet_formats::Error>(())
//! ```
//!
//! [`Input`] and [`Output`] have the options, and work on bytes in memory too:
//!
//! ```
//! use hivelet_formats::{Input, Output};
//!
//! let reader = Input::bytes("upload", "id;price\n007;1,5\n").open()?;
//! let written = reader.write_to(Output::memory("jsonl"))?;
//! assert_eq!(written.bytes, b"{\"id\":\"007\",\"price\":1.5}\n");
//! # Ok::<(), hivelet_formats::Error>(())
//! ```
//!
//! Delimited text and CSV are always built. The other families are Cargo features, all on by default: `json`, `xml`,
//! `avro`, `orc`, `parquet`, `hadoop` (SequenceFile and RCFile) and `codecs` (compressed text). So is `s3`, with
//! which any path may be a URL such as `s3://bucket/key`. `hdfs` is off by default.

#![warn(missing_docs)]

mod ddl;
mod input;
mod job;
mod output;
mod partitioned;
mod plugins;
mod reader;
mod share;
mod staging;
mod structs;
mod writer;

use std::path::Path;

pub use arrow_array::RecordBatch;
pub use hivelet_serde::{
    Block, Control, DataType, Error, ErrorKind, Field, Location, Registry, Result, Row, Schema, Value,
};
pub use input::Input;
pub use job::{Job, Mode};
pub use output::Output;
pub use plugins::installed_plugins;
pub use reader::{Batches, Reader};
pub use share::Share;
pub use structs::schema_of;
pub use writer::{Writer, Written};

/// A registry with every format, codec and store that was built.
pub fn registry() -> Registry {
    let mut registry = Registry::new();
    #[cfg(feature = "codecs")]
    hivelet_codecs::register(&mut registry);
    hivelet_text::register(&mut registry);
    #[cfg(feature = "json")]
    hivelet_json::register(&mut registry);
    #[cfg(feature = "xml")]
    hivelet_xml::register(&mut registry);
    #[cfg(feature = "hadoop")]
    hivelet_hadoop::register(&mut registry);
    #[cfg(feature = "orc")]
    hivelet_orc::register(&mut registry);
    #[cfg(feature = "avro")]
    hivelet_avro::register(&mut registry);
    #[cfg(feature = "parquet")]
    hivelet_parquet::register(&mut registry);
    #[cfg(feature = "s3")]
    hivelet_object_stores::register(&mut registry);
    registry
}

/// Opens a file, a folder or a glob.
pub fn open(path: impl AsRef<Path>) -> Result<Reader> {
    Input::path(path).open()
}

/// Writes the rows of a file, a folder or a glob to a new file, in the format of its extension.
pub fn convert(from: impl AsRef<Path>, to: impl AsRef<Path>) -> Result<Written> {
    open(from)?.write_to(Output::path(to))
}

/// All rows of a file, a folder or a glob, as structs. [`Reader::rows`] gives them one at a time.
pub fn read<T: serde::de::DeserializeOwned>(path: impl AsRef<Path>) -> Result<Vec<T>> {
    open(path)?.rows().collect()
}

/// Writes structs to a new file, in the format of its extension and with the columns of [`schema_of`].
pub fn write<T: serde::Serialize>(path: impl AsRef<Path>, rows: &[T]) -> Result<Written> {
    let mut writer = Output::path(path).create(&schema_of(rows)?)?;
    rows.iter().try_for_each(|row| writer.serialize(row))?;
    writer.finish()
}
