//! ORC through the public API.

mod hive_files;
mod round_trips;
mod selection;

use hivelet_serde::testing::{read_file, write_file};
use hivelet_serde::{Block, Column, ReadRequest, Registry, Table, TableDef, WriteOptions};

const ALL_TYPES: &str = "a BOOLEAN, b TINYINT, c SMALLINT, d INT, e BIGINT, f FLOAT, g DOUBLE, h DECIMAL(38,10), \
    i DECIMAL(7,2), j STRING, k CHAR(6), l VARCHAR(9), m BINARY, n DATE, o TIMESTAMP, p ARRAY<STRUCT<x:INT,y:STRING>>, \
    q MAP<STRING,BOOLEAN>, r UNIONTYPE<INT,ARRAY<STRING>>";

fn registry() -> Registry {
    let mut registry = Registry::new();
    hivelet_orc::register(&mut registry);
    registry
}

fn definition(columns: &str, properties: &[(&str, &str)]) -> TableDef {
    let table = registry().stored_as("orc", columns.parse().unwrap()).unwrap();
    TableDef { properties: properties.iter().copied().collect(), ..table }
}

fn table(columns: &str, properties: &[(&str, &str)]) -> Table {
    registry().resolve(&definition(columns, properties)).unwrap()
}

fn block(columns: impl Into<Vec<Column>>) -> Block {
    let columns = columns.into();
    let len = columns[0].len();
    Block::new(columns, len)
}

fn write(table: &Table, rows: &[Block]) -> Vec<u8> {
    write_file(table, &WriteOptions::default(), rows).unwrap()
}

fn read(file: &[u8], table: &Table) -> Vec<Block> {
    read_file(file, ReadRequest::new(table.clone()), 2).unwrap()
}

/// Each row as its values with `|` between them.
fn lines(blocks: &[Block]) -> Vec<String> {
    let line = |row: hivelet_serde::Row<'_>| row.values().map(|value| value.to_string()).collect::<Vec<_>>().join("|");
    blocks.iter().flat_map(Block::rows).map(line).collect()
}

fn contains(file: &[u8], text: &str) -> bool {
    file.windows(text.len()).any(|window| window == text.as_bytes())
}
