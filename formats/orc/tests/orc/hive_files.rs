//! Files that Hive 2.3.9 wrote.

use hivelet_serde::ScanOptions;

use super::*;

/// Each row has a time as text, and that text cast to a date and to a timestamp, in the zone Australia/Sydney.
#[test]
fn times_from_another_zone_keep_their_wall_clock() {
    let table = table("written STRING, day DATE, moment TIMESTAMP", &[]);
    let lines = lines(&read(include_bytes!("../fixtures/sydney.orc"), &table));
    assert_eq!(lines.len(), 11);
    for line in lines {
        let written = line.split('|').next().unwrap();
        assert_eq!(line, format!("{written}|{}|{written}", &written[..10]));
    }
}

/// Chunks are of 512 bytes and row groups of 1000 rows, so that groups start inside chunks, runs and bytes.
#[test]
fn reading_can_start_at_every_row_group() {
    let table = table("id INT, flag BOOLEAN, word STRING, price DECIMAL(7,2), items ARRAY<INT>", &[]);
    let line = |id: i32| {
        let flag = if id % 7 == 0 { "NULL".into() } else { (id % 3 == 0).to_string() };
        format!("{id}|{flag}|w{}|{:.2}|[{},{}]", id % 5, f64::from(id) / 4.0, id % 4, id % 2)
    };
    let files: [&[u8]; 2] = [include_bytes!("../fixtures/indexed.orc"), include_bytes!("../fixtures/indexed-0.11.orc")];
    for file in files {
        let request = ReadRequest::new(table.clone()).with_options(ScanOptions { split_bytes: 1, block_rows: 4096 });
        let blocks = read_file(file, request, 2).unwrap();
        assert_eq!(blocks.iter().map(Block::len).collect::<Vec<_>>(), [1000, 1000, 1000, 500]);
        assert_eq!(lines(&blocks), (0..3500).map(line).collect::<Vec<_>>());
    }
}
