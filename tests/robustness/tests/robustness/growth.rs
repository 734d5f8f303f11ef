//! Below the limits, ten times the input takes about ten times the memory.

use hivelet_robustness::{read, with_peak_memory};
use hivelet_serde::testing::write_file;
use hivelet_serde::{Block, Column, ColumnBuilder, DataType, ReadRequest, WriteOptions};

use crate::table;

const FORMATS: [&str; 9] =
    ["textfile", "csvfile", "jsonfile", "xmlfile", "sequencefile", "rcfile", "avro", "orc", "parquet"];

/// `row` gives the columns and the values of a file's one row, for a size.
fn assert_linear(size: usize, row: fn(usize) -> (String, Vec<Column>)) {
    for format in FORMATS {
        let [small, large] = [size, 10 * size].map(|size| {
            let (columns, values) = row(size);
            let table = table(format, &columns, &[]);
            let file = write_file(&table, &WriteOptions::default(), &[Block::new(values, 1)]).unwrap();
            with_peak_memory(|| assert_eq!(read("data", &file, ReadRequest::new(table)).unwrap().len(), 1)).1
        });
        assert!(large < 20 * small, "{format}: {small} bytes, and then {large}");
    }
}

#[test]
fn record_length() {
    assert_linear(100_000, |size| ("a STRING".into(), vec![Column::collect(&DataType::String, [&*"x".repeat(size)])]));
}

#[test]
fn columns() {
    assert_linear(100, |size| {
        let columns: Vec<_> = (0..size).map(|index| format!("c{index} INT")).collect();
        (columns.join(","), vec![Column::collect(&DataType::Int, [7]); size])
    });
}

#[test]
fn nesting() {
    fn fill(slot: hivelet_serde::Slot<'_>) {
        if slot.data_type().is_nested() { fill(slot.array().push()) } else { slot.integer(7) }
    }
    assert_linear(5, |size| {
        let data_type = format!("{}INT{}", "ARRAY<".repeat(size), ">".repeat(size));
        let mut column = ColumnBuilder::new(&data_type.parse().unwrap());
        fill(column.push());
        (format!("a {data_type}"), vec![column.finish()])
    });
}
