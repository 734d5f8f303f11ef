//! The JSON SerDes, through text files.

mod dialects;
mod layouts;
mod random;
mod writing;

use hivelet_serde::{Block, DataFile, ReadRequest, Registry, Result, Scan, ScanOptions, Table, TableDef};

const HIVE: &str = "org.apache.hadoop.hive.serde2.JsonSerDe";
const OPENX: &str = "org.openx.data.jsonserde.JsonSerDe";
const LINES: &str = "JsonLinesSerDe";
const IGNORE: (&str, &str) = ("ignore.malformed.json", "true");

fn table(serde: &str, columns: &str, properties: &[(&str, &str)]) -> Table {
    let mut registry = Registry::new();
    hivelet_text::register(&mut registry);
    hivelet_json::register(&mut registry);
    let stored = registry.stored_as("JSONFILE", columns.parse().unwrap()).unwrap();
    let properties = properties.iter().copied().collect();
    registry.resolve(&TableDef { serde: serde.into(), properties, ..stored }).unwrap()
}

fn scan(table: &Table, text: &[u8], options: ScanOptions) -> Scan {
    Scan::new([DataFile::memory("rows.json", text.to_vec())], ReadRequest::new(table.clone()).with_options(options))
}

fn print(blocks: &[Block]) -> Vec<String> {
    let rows = blocks.iter().flat_map(Block::rows);
    rows.map(|row| row.values().map(|value| value.to_string()).collect::<Vec<_>>().join("|")).collect()
}

/// The rows as Hive prints them, which must be the same however the file is cut.
fn read(table: &Table, text: impl AsRef<[u8]>) -> Result<Vec<String>> {
    let read_with = |options| scan(table, text.as_ref(), options).collect(1).map(|blocks| print(&blocks));
    let whole = read_with(ScanOptions::default());
    for (split_bytes, block_rows) in [(1, 1), (7, 2), (40, 3)] {
        let cut = read_with(ScanOptions { split_bytes, block_rows });
        assert_eq!(cut.as_ref().ok(), whole.as_ref().ok(), "{split_bytes}: {}", text.as_ref().escape_ascii());
    }
    whole
}
