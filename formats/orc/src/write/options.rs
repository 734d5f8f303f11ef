//! The `orc.*` properties that shape a file.

use std::fmt::Display;
use std::str::FromStr;

use hivelet_serde::{Error, Properties, Result, TableDef};

use crate::compression::{Codec, Effort, MAX_CHUNK};

/// A stripe is held in memory until it is whole, so none is larger.
const MAX_STRIPE: usize = 32 << 20;

#[derive(Clone, Debug)]
pub struct Options {
    pub codec: Codec,
    pub effort: Effort,
    pub chunk_size: usize,
    pub stripe_size: usize,
    /// How many rows make a row group, if there is an index.
    pub stride: Option<usize>,
    /// The largest share of distinct strings for which a dictionary is made.
    pub dictionary_threshold: f64,
    /// Whether packed integers keep to byte boundaries.
    pub aligned: bool,
}

impl Options {
    /// The options for a table of this many ORC columns. `compression` overrides the table's codec.
    pub fn new(table: &TableDef, columns: usize, compression: Option<&str>) -> Result<Self> {
        let compression = compression.or(find(table, "orc.compress", "default.compress").map(|(_, name)| name));
        let codec = Codec::from_name(compression.unwrap_or("zlib"))?;
        let stripe_size = parse(table, "orc.stripe.size", "default.stripe.size")?.unwrap_or(MAX_STRIPE);
        // Every stream holds a chunk in the writer and in each reader, so wide tables get smaller ones.
        let fitting = (MAX_STRIPE / (8 * columns)).next_power_of_two().clamp(4 << 10, 256 << 10);
        let chunk_size = parse(table, "orc.compress.size", "default.buffer.size")?.unwrap_or(fitting);
        if !(1..=MAX_CHUNK).contains(&chunk_size) {
            return Err(Error::invalid(format!("the property 'orc.compress.size' must be 1 to {MAX_CHUNK}")));
        }
        let stride: u32 = parse(table, "orc.row.index.stride", "default.row.index.stride")?.unwrap_or(10_000);
        let indexed = table.option("orc.create.index").is_none_or(|value| value.trim().eq_ignore_ascii_case("true"));
        let threshold = parse(table, "orc.dictionary.key.threshold", "dictionary.key.size.threshold")?;
        let smallest = |key, setting| {
            find(table, key, setting).is_some_and(|(_, value)| value.eq_ignore_ascii_case("compression"))
        };
        Ok(Self {
            codec,
            effort: if smallest("orc.compression.strategy", "compression.strategy") {
                Effort::High
            } else {
                Effort::Low
            },
            chunk_size,
            stripe_size: stripe_size.clamp(1, MAX_STRIPE),
            stride: (indexed && stride > 0).then_some(stride as usize),
            dictionary_threshold: threshold.unwrap_or(0.8),
            aligned: matches!(codec, Codec::Zlib | Codec::Zstd)
                && !smallest("orc.encoding.strategy", "encoding.strategy"),
        })
    }
}

/// The key under which an option is given, and its value. Each has a second name among Hive's settings.
fn find<'a>(table: &'a TableDef, key: &str, setting: &str) -> Option<(String, &'a str)> {
    [key.to_owned(), format!("hive.exec.orc.{setting}")]
        .into_iter()
        .find_map(|key| table.option(&key).map(|value| (key, value)))
}

fn parse<T: FromStr<Err: Display>>(table: &TableDef, key: &str, setting: &str) -> Result<Option<T>> {
    find(table, key, setting).map_or(Ok(None), |(key, value)| Properties::from_iter([(&key, value)]).parse(&key))
}
