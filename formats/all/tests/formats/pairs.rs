//! A table of all types, from every format to every other.

use hivelet_formats::{Block, ErrorKind, Input, Location, Output, Schema, registry};
use hivelet_serde::testing::expect_same;

use crate::{expect, file};

const COLUMNS: &str = "a BOOLEAN, b TINYINT, c SMALLINT, d INT, e BIGINT, f FLOAT, g DOUBLE, h DECIMAL(38,10), i STRING, \
    j VARCHAR(5), k CHAR(3), l BINARY, m DATE, n TIMESTAMP, o ARRAY<INT>, p MAP<STRING,DOUBLE>, q STRUCT<x:DATE,y:ARRAY<STRING>>";
const ROWS: &str = r#"{"a":true,"b":-128,"c":32767,"d":-1,"e":9223372036854775807,"f":0.1,"g":-1e300,
    "h":1234567890123456789012345678.0123456789,"i":"é, \"q\" <&>\t","j":"abc","k":"x","l":"AAH/","m":"1900-02-28",
    "n":"2024-02-29 01:02:03.123456789","o":[1,null],"p":{"k":1.5},"q":{"x":"9999-12-31","y":["a","b"]}}
    {} {"i":"","o":[],"p":{}}"#;

fn blocks(input: Input) -> Vec<Block> {
    input.open().unwrap().blocks().collect::<Result<_, _>>().unwrap()
}

#[test]
fn every_pair_of_formats_keeps_every_value() {
    let (registry, schema): (_, Schema) = (registry(), COLUMNS.parse().unwrap());
    let typed = |bytes: &[u8]| file(bytes).schema(schema.clone());
    let write = |bytes: &[u8], format| typed(bytes).open().unwrap().write_to(Output::memory(format)).unwrap().bytes;
    let expected = blocks(typed(ROWS.as_bytes()));
    for from in registry.formats() {
        let first = write(ROWS.as_bytes(), &from.name);
        for to in registry.formats() {
            let found = blocks(typed(&write(&first, &to.name)));
            expect_same(&expected, &found).unwrap_or_else(|error| panic!("{} to {}: {error}", from.name, to.name));
        }
    }
}

#[test]
fn a_value_that_the_target_cannot_hold_names_its_row_and_column() {
    let reader = file("{\"n\":1}\n".repeat(5000) + r#"{"s":"a\nb\u0000"}"#).open().unwrap();
    for format in ["txt", "xml"] {
        let error = reader.write_to(Output::memory(format)).unwrap_err();
        assert_eq!(
            (error.kind(), error.location(), error.column()),
            (ErrorKind::Unrepresentable, Some(Location::Row(5001)), Some("s"))
        );
    }
}

#[test]
fn timestamps_get_a_unit_that_holds_them() {
    let (fine, far) = ("2024-01-01 00:00:00.000000001", "9999-12-31 00:00:00");
    for (format, times) in [("avro", &[fine][..]), ("avro", &[far]), ("parquet", &[fine]), ("parquet", &[fine, far])] {
        let reader = file(format!("at\n{}", times.join("\n"))).open().unwrap();
        expect(file(reader.write_to(Output::memory(format)).unwrap().bytes), "at timestamp", times);
    }
}
