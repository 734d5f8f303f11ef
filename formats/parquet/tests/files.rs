//! Files from and for the `parquet` crate's Arrow layer, which shares no page code with this crate.

use std::sync::Arc;

use arrow_buffer::BooleanBuffer;
use hivelet_serde::interop::{Export, Matching, import_batch};
use hivelet_serde::testing::{Generator, expect_same, read_file, write_file};
use hivelet_serde::*;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::{Compression, Encoding};
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder, WriterVersion};

const COLUMNS: &str = "a BOOLEAN, b SMALLINT, c BIGINT, d DOUBLE, e DECIMAL(7,2), f DECIMAL(30,4), g STRING, \
    h DATE, i TIMESTAMP, j ARRAY<STRUCT<x:INT,y:ARRAY<STRING>>>, k MAP<INT,STRING>, l STRUCT<x:INT,y:STRUCT<z:STRING>>";

fn table(columns: &str) -> Table {
    let mut registry = Registry::new();
    hivelet_parquet::register(&mut registry);
    registry.resolve(&registry.stored_as("parquet", columns.parse().unwrap()).unwrap()).unwrap()
}

/// Rows drawn from `distinct` ones, with NULLs in every column.
fn rows(table: &Table, count: usize, distinct: u32) -> Block {
    let (pool, mut random) =
        (Generator::new(3).block(table.schema(), distinct as usize, |_| false), fastrand::Rng::with_seed(3));
    let column = |column: &Column| {
        column
            .take(&(0..count).map(|row| (row < 40 || random.u8(..5) > 0).then(|| random.u32(..distinct))).collect())
            .unwrap()
    };
    Block::new(pool.columns().iter().map(column).collect(), count)
}

fn by_library(table: &Table, rows: &Block, properties: WriterPropertiesBuilder) -> Vec<u8> {
    let schema = Export::default().schema(table.schema());
    let properties = properties.set_data_page_row_count_limit(20).set_write_batch_size(20).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), schema.clone(), Some(properties)).unwrap();
    writer.write(&Export::default().batch(&schema, rows).unwrap()).unwrap();
    writer.into_inner().unwrap()
}

/// Keeps the rows whose `c` is a multiple of a number.
struct Multiples([Wanted; 1], i64);

impl RowFilter for Multiples {
    fn columns(&self) -> &[Wanted] {
        &self.0
    }

    fn select(&self, block: &Block) -> Result<BooleanBuffer> {
        Ok(block.rows().map(|row| row.get(0).as_i64().is_some_and(|value| value % self.1 == 0)).collect())
    }
}

#[test]
fn every_encoding_reads_alike_in_any_splits_and_under_any_filter() {
    let table = table(COLUMNS);
    let (rows, builder) = (rows(&table, 400, 90), WriterProperties::builder);
    let unindexed = || builder().set_statistics_enabled(EnabledStatistics::None).set_offset_index_disabled(true);
    let split = |properties: WriterPropertiesBuilder, column: &str| {
        properties.set_column_encoding(column.into(), Encoding::BYTE_STREAM_SPLIT)
    };
    let lengths = builder().set_column_encoding("g".into(), Encoding::DELTA_LENGTH_BYTE_ARRAY);
    for properties in [
        builder().set_compression(Compression::LZ4_RAW),
        builder().set_dictionary_page_size_limit(100).set_max_row_group_row_count(Some(150)),
        unindexed().set_dictionary_enabled(false).set_compression(Compression::LZ4_RAW),
        unindexed()
            .set_dictionary_enabled(false)
            .set_writer_version(WriterVersion::PARQUET_2_0)
            .set_compression(Compression::SNAPPY),
        ["c", "d", "f"].into_iter().fold(lengths, split).set_dictionary_enabled(false),
    ] {
        let file = by_library(&table, &rows, properties);
        for (split_bytes, block_rows, divisor) in [(1 << 20, 4096, 1), (20, 7, 2), (50, 100, 17)] {
            let request = ReadRequest::new(table.clone()).with_options(ScanOptions { split_bytes, block_rows });
            expect_same(std::slice::from_ref(&rows), &read_file(&file, request.clone(), 2).unwrap()).unwrap();
            let filter = Arc::new(Multiples([Wanted::whole(2)], divisor));
            let kept = rows.filter(&filter.select(&Block::new(vec![rows.columns()[2].clone()], rows.len())).unwrap());
            expect_same(&[kept.unwrap()], &read_file(&file, request.filter(filter), 2).unwrap()).unwrap();
        }
    }
}

#[test]
fn the_library_reads_what_is_written_with_and_without_dictionaries() {
    let table = table(COLUMNS);
    for (dialect, distinct) in
        [(Dialect::Hive, 9), (Dialect::Standard, 9), (Dialect::Hive, 500), (Dialect::Standard, 500)]
    {
        let rows = rows(&table, 500, distinct);
        let options = WriteOptions { dialect, compression: None };
        let file = write_file(&table, &options, &[rows.slice(0, 33), rows.slice(33, 467)]).unwrap();
        expect_same(std::slice::from_ref(&rows), &read_file(&file, ReadRequest::new(table.clone()), 1).unwrap())
            .unwrap();
        let reader = ParquetRecordBatchReaderBuilder::try_new(bytes::Bytes::from(file)).unwrap();
        assert_eq!(reader.metadata().row_group(0).column(2).dictionary_page_offset().is_some(), distinct == 9);
        let read = import_batch(&reader.build().unwrap().next().unwrap().unwrap()).unwrap();
        let declared = read.columns().iter().zip(table.schema().iter()).map(|(column, field)| {
            let mut builder = ColumnBuilder::new(&field.data_type);
            Matching::ByName.append(column, &mut builder).unwrap();
            builder.finish()
        });
        expect_same(&[rows], &[Block::new(declared.collect(), read.len())]).unwrap();
    }
}

#[test]
fn statistics_skip_row_groups_and_pages() {
    let table = table("n INT, d DECIMAL(30,2), s STRING, list ARRAY<INT>");
    let numbers = |data_type: &str| Column::collect(&data_type.parse().unwrap(), -100..100);
    let texts: Vec<_> = (0..200).map(|number| format!("é{number:03}")).collect();
    let mut lists = ColumnBuilder::new(&table.schema()[3].data_type);
    (0..200).for_each(|number| lists.push().array().push().integer(number));
    let texts = Column::collect(&DataType::String, texts.iter().map(String::as_str));
    let rows = Block::new(vec![numbers("int"), numbers("decimal(30,2)"), texts, lists.finish()], 200);
    let paged = by_library(&table, &rows, WriterProperties::builder().set_max_row_group_row_count(Some(100)));
    let own = write_file(&table, &WriteOptions::default(), &[rows.slice(0, 100)]).unwrap();
    for column in 0..3 {
        let read = |file: &[u8], row| {
            let predicate = Predicate::Compare(column, Comparison::Equal, rows.columns()[column].slice(row, 1));
            read_file(file, ReadRequest::new(table.clone()).hint(predicate), 1).unwrap()
        };
        expect_same(&[rows.slice(140, 20)], &read(&paged, 150)).unwrap();
        expect_same(&[rows.slice(0, 100)], &read(&own, 0)).unwrap();
        expect_same(&[rows.slice(0, 100)], &read(&own, 99)).unwrap();
        assert_eq!(read(&own, 100), []);
    }
    // A value too large for the declared type is NULL, whatever the file's count of NULLs says.
    let nulls =
        |columns| read_file(&paged, ReadRequest::new(self::table(columns)).hint(Predicate::IsNull(0)), 1).unwrap();
    assert_eq!(nulls("n INT"), []);
    assert!(!nulls("n DECIMAL(1,0)").is_empty());
}

#[test]
fn a_struct_is_read_without_its_unwanted_fields() {
    let written = table("s ARRAY<STRUCT<x:INT,y:INT>>");
    let mut column = ColumnBuilder::new(&written.schema()[0].data_type);
    let mut items = column.push().array();
    let mut fields = items.push().fields();
    (0..2).for_each(|index| fields.field(index).unwrap().integer(index as i64 + 1));
    items.push();
    let file = write_file(&written, &WriteOptions::default(), &[Block::new(vec![column.finish()], 1)]).unwrap();
    for (field, expected) in
        [(0, r#"[{"y":2,"new":null,"x":null},null]"#), (1, r#"[{"y":null,"new":null,"x":null},null]"#)]
    {
        let wanted = Wanted { index: 0, fields: Some(vec![Wanted::whole(field)]) };
        let request = ReadRequest::new(table("S ARRAY<STRUCT<y:BIGINT,new:INT,x:INT>>")).select([wanted]);
        assert_eq!(read_file(&file, request, 1).unwrap()[0].row(0).get(0).to_string(), expected);
    }
}
