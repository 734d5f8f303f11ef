//! Every writable format passes the test kit, with random nested schemas and values.

use std::collections::HashSet;
use std::mem::discriminant;

use hivelet_serde::testing::{Generator, Kit};
use hivelet_serde::{DataType, Dialect, Schema, TableDef, WriteOptions};

const PRIMITIVES: &str = "a BOOLEAN, b TINYINT, c SMALLINT, d INT, e BIGINT, f FLOAT, g DOUBLE, h DECIMAL(38,10), \
    i DECIMAL(7,2), j STRING, k CHAR(6), l VARCHAR(9), m BINARY, n DATE, o TIMESTAMP";

/// How many random schemas each format gets. `HIVELET_SEEDS` raises it for a longer hunt.
fn seeds() -> u64 {
    std::env::var("HIVELET_SEEDS").map_or(4, |count| count.parse().unwrap())
}

#[derive(Clone, Copy)]
struct Case {
    format: &'static str,
    serde: Option<&'static str>,
    properties: &'static [(&'static str, &'static str)],
    dialect: Dialect,
    holds: fn(&DataType) -> bool,
}

fn stored_as(format: &'static str) -> Case {
    Case { format, serde: None, properties: &[], dialect: Dialect::Hive, holds: |_| true }
}

impl Case {
    fn serde(self, serde: &'static str) -> Self {
        Self { serde: Some(serde), ..self }
    }

    fn check_schema(self, schema: Schema, seed: u64, compression: Option<&str>) {
        let registry = hivelet_formats::registry();
        let table = registry.stored_as(self.format, schema.clone()).unwrap();
        let serde = self.serde.map_or(table.serde.clone(), String::from);
        let table = TableDef { serde, properties: self.properties.iter().copied().collect(), ..table };
        let options = WriteOptions { dialect: self.dialect, compression: compression.map(String::from) };
        if let Err(error) = Kit::for_table(&registry, table).write_options(options).seed(seed).try_check() {
            panic!("seed {seed}, {compression:?}, {}: {error}", DataType::Struct(schema));
        }
    }

    fn check(self, codecs: &[&str]) {
        let primitives: Schema = PRIMITIVES.parse().unwrap();
        self.check_schema(primitives.iter().filter(|field| (self.holds)(&field.data_type)).cloned().collect(), 0, None);
        for seed in 0..seeds() {
            self.check_schema(Generator::new(seed).schema(1 + seed as usize % 3, 3, &self.holds), seed, None);
        }
        codecs.iter().for_each(|codec| self.check_schema("word STRING".parse().unwrap(), 0, Some(codec)));
    }
}

fn is_no_union(data_type: &DataType) -> bool {
    !matches!(data_type, DataType::Union(_))
}

#[test]
fn delimited_text() {
    stored_as("textfile").check(&["gzip", "bzip2", "zstd"]);
}

#[test]
fn escaped_text() {
    let properties = &[
        ("field.delim", ","),
        ("escape.delim", "\\"),
        ("skip.header.line.count", "1"),
        ("skip.footer.line.count", "2"),
    ];
    Case { properties, ..stored_as("textfile") }.check(&[]);
}

#[test]
fn multi_delimit() {
    Case { properties: &[("field.delim", "|+|")], ..stored_as("textfile").serde("multidelimit") }.check(&[]);
}

#[test]
fn csv() {
    stored_as("csvfile").check(&["gzip"]);
}

/// As in Hive, a NULL is written as an empty field, which reads as an empty string.
#[test]
fn open_csv() {
    Kit::for_serde(&hivelet_formats::registry(), "opencsv", "a STRING, b STRING").without_nulls().check();
}

#[test]
fn serdes_that_only_read() {
    let kit = Kit::for_serde(&hivelet_formats::registry(), "regex", "word STRING, n INT");
    kit.property("input.regex", r"(\w+) (\d+)?").sample("one 1\ntwo \nno match here\nfour 4\n").check();
}

#[test]
fn json() {
    stored_as("jsonfile").check(&["gzip"]);
    stored_as("jsonl").check(&[]);
    stored_as("textfile").serde("org.openx.data.jsonserde.JsonSerDe").check(&[]);
}

#[test]
fn xml() {
    stored_as("xmlfile").check(&["gzip"]);
}

#[test]
fn sequence_file() {
    stored_as("sequencefile").check(&[]);
    stored_as("sequencefile").serde("lazybinary").check(&["deflate", "gzip", "snappy", "lz4", "zstd"]);
    let properties = &[("mapred.output.compression.type", "RECORD")];
    Case { properties, ..stored_as("sequencefile").serde("lazybinary") }.check_schema(
        "word STRING".parse().unwrap(),
        0,
        Some("deflate"),
    );
}

#[test]
fn rcfile() {
    stored_as("rcfile").check(&["deflate", "snappy"]);
    stored_as("rcfile").serde("columnar").check(&[]);
}

#[test]
fn avro() {
    // An Avro union holds no union, and no two types that it stores alike.
    let holds = |data_type: &DataType| match data_type {
        DataType::Union(types) => {
            let class = |data_type: &DataType| match data_type {
                DataType::TinyInt | DataType::SmallInt | DataType::Date => discriminant(&DataType::Int),
                DataType::Timestamp => discriminant(&DataType::BigInt),
                DataType::Decimal { .. } => discriminant(&DataType::Binary),
                text if text.is_text() => discriminant(&DataType::String),
                other => discriminant(other),
            };
            types.iter().all(is_no_union) && types.iter().map(class).collect::<HashSet<_>>().len() == types.len()
        }
        _ => true,
    };
    Case { holds, ..stored_as("avro") }.check(&["deflate", "snappy", "zstd", "bzip2", "xz"]);
    Case { holds, dialect: Dialect::Standard, ..stored_as("avro") }.check(&[]);
}

#[test]
fn orc() {
    stored_as("orc").check(&["none", "snappy", "lz4", "zstd"]);
}

#[test]
fn parquet() {
    Case { holds: is_no_union, ..stored_as("parquet") }.check(&["none", "gzip", "zstd", "lz4", "brotli"]);
    Case { holds: is_no_union, dialect: Dialect::Standard, ..stored_as("parquet") }.check(&[]);
}
