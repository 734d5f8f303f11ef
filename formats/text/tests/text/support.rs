//! Tables and files in memory.

use hivelet_serde::testing::write_file;
use hivelet_serde::{Block, DataFile, ReadRequest, Registry, Result, Scan, ScanOptions, Table, WriteOptions};

pub fn registry() -> Registry {
    let mut registry = Registry::new();
    hivelet_text::register(&mut registry);
    hivelet_codecs::register(&mut registry);
    registry
}

pub fn table_in(registry: &Registry, serde: &str, columns: &str, properties: &[(&str, &str)]) -> Result<Table> {
    let mut definition = registry.stored_as("TEXTFILE", columns.parse()?)?;
    definition.serde = serde.into();
    definition.properties.extend(properties.iter().copied());
    registry.resolve(&definition)
}

pub fn table(serde: &str, columns: &str, properties: &[(&str, &str)]) -> Table {
    table_in(&registry(), serde, columns, properties).unwrap()
}

pub fn scan(request: ReadRequest, contents: &[u8]) -> Scan {
    Scan::new([DataFile::memory("data", contents.to_vec())], request)
}

/// The rows, as Hive prints them but with `|` between columns.
pub fn printed(blocks: &[Block]) -> Vec<String> {
    let rows = blocks.iter().flat_map(Block::rows);
    rows.map(|row| row.values().map(|value| value.to_string()).collect::<Vec<_>>().join("|")).collect()
}

/// The rows in a form that tells every two values apart.
pub fn exact(blocks: &[Block]) -> Vec<String> {
    blocks.iter().flat_map(Block::rows).map(|row| format!("{row:?}")).collect()
}

pub fn read(table: &Table, contents: &[u8]) -> Result<Vec<Block>> {
    scan(ReadRequest::new(table.clone()), contents).collect(1)
}

/// Reads with a random split size, block size and number of threads.
pub fn read_anyhow(request: ReadRequest, contents: &[u8], random: &mut fastrand::Rng) -> Result<Vec<Block>> {
    let (split_bits, block_bits) = (random.u32(..12), random.u32(..8));
    let options = ScanOptions { split_bytes: random.usize(1..=1 << split_bits), block_rows: 1 << block_bits };
    scan(request.with_options(options), contents).collect(random.usize(1..4))
}

pub fn write(table: &Table, blocks: &[Block]) -> Result<Vec<u8>> {
    write_file(table, &WriteOptions::default(), blocks)
}

pub fn gzip(text: &[u8]) -> Vec<u8> {
    let mut compressed = Vec::new();
    registry().codec("gzip").unwrap().1.compress(text, &mut compressed).unwrap();
    compressed
}

/// Up to `most` of `pieces`, end to end.
pub fn jumble(pieces: &[&str], most: usize, random: &mut fastrand::Rng) -> String {
    (0..random.usize(..=most)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}
