use hivelet_serde::testing::{expect_same, read_file, write_file};
use hivelet_serde::{
    Block, Column, DataFile, Dialect, ErrorKind, ReadRequest, Registry, Result, Table, TableDef, WriteOptions,
};

use crate::header::Header;

fn registry() -> Registry {
    let mut registry = Registry::new();
    hivelet_codecs::register(&mut registry);
    hivelet_text::register(&mut registry);
    crate::register(&mut registry);
    registry
}

fn table(format: &str, serde: &str, columns: &str) -> Table {
    let definition = registry().stored_as(format, columns.parse().unwrap()).unwrap();
    registry().resolve(&TableDef { serde: serde.into(), ..definition }).unwrap()
}

/// Rows in which every column has each of `texts`.
fn rows(table: &Table, texts: &[&str]) -> [Block; 1] {
    let columns = table.schema().iter().map(|field| Column::collect(&field.data_type, texts.iter().copied()));
    [Block::new(columns.collect(), texts.len())]
}

fn read(file: &[u8], table: &Table) -> Result<Vec<Block>> {
    read_file(file, ReadRequest::new(table.clone()), 1)
}

fn described(file: &[u8]) -> Result<Table> {
    let file = DataFile::memory("000000_0", file.to_vec()).open()?;
    registry().resolve(&registry().describe(&file)?.unwrap().table)
}

#[test]
fn an_unknown_writable_is_named() {
    let classes = ["org.apache.hadoop.io.Text", "com.example.Click"].map(String::from);
    let file = Header::new(Some(classes), None).to_bytes().unwrap();
    for error in
        [read(&file, &table("sequencefile", "delimited", "s STRING")).unwrap_err(), described(&file).unwrap_err()]
    {
        assert!(error.to_string().contains("com.example.Click"), "{error}");
    }
}

#[test]
fn values_that_would_read_back_changed_are_refused() {
    for (column, text) in
        [("v VARCHAR(3)", ""), ("b BINARY", ""), ("d DATE", "1582-10-10"), ("t TIMESTAMP", "1582-10-10 00:00:00")]
    {
        let table = table("rcfile", "lazybinarycolumnar", column);
        let error = write_file(&table, &WriteOptions::default(), &rows(&table, &[text])).unwrap_err();
        assert_eq!((error.kind(), error.column()), (ErrorKind::Unrepresentable, Some(&column[..1])), "{error}");
    }
}

#[test]
fn a_files_own_time_zone_beats_the_tables() {
    let in_tokyo =
        |table: &Table| registry().resolve(&table.definition().clone().with("writer.time.zone", "Asia/Tokyo")).unwrap();
    for (format, serde, expected) in [("rcfile", "lazybinarycolumnar", "12"), ("sequencefile", "lazybinary", "21")] {
        let table = table(format, serde, "t TIMESTAMP");
        let file = write_file(&table, &WriteOptions::default(), &rows(&table, &["2020-01-01 12:00:00"])).unwrap();
        expect_same(
            &rows(&table, &[&format!("2020-01-01 {expected}:00:00")]),
            &read(&file, &in_tokyo(&table)).unwrap(),
        )
        .unwrap();
    }
}

#[test]
fn text_cells_under_the_binary_serde_are_an_error() {
    let text = table("rcfile", "columnar", "n INT");
    let file = write_file(&text, &WriteOptions::default(), &rows(&text, &["123"])).unwrap();
    let error = read(&file, &table("rcfile", "lazybinarycolumnar", "n INT")).unwrap_err();
    assert!(error.to_string().contains("ColumnarSerDe"), "{error}");
}

#[test]
fn a_converted_file_remembers_its_columns() {
    let table = table("sequencefile", "lazybinary", "`a b` DECIMAL(5,2)");
    let columns = |dialect| {
        let file = write_file(&table, &WriteOptions { dialect, compression: None }, &rows(&table, &["1.5"])).unwrap();
        described(&file).unwrap().schema().clone()
    };
    assert_eq!(&columns(Dialect::Standard), table.schema());
    assert_eq!(columns(Dialect::Hive), "key BINARY, value BINARY".parse().unwrap());
}
