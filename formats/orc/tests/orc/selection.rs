//! Reading only some columns, fields and row groups.

use hivelet_serde::Comparison::*;
use hivelet_serde::testing::{Generator, expect_same};
use hivelet_serde::{DataType, Predicate, Value, Wanted};

use super::*;

fn hinted(file: &[u8], table: &Table, column: usize, predicate: Predicate) -> Vec<Block> {
    read_file(file, ReadRequest::new(table.clone()).select([Wanted::whole(column)]).hint(predicate), 1).unwrap()
}

#[test]
fn statistics_skip_stripes_and_row_groups() {
    let table = table("id INT, name STRING, price DECIMAL(9,2), at TIMESTAMP", &[("orc.row.index.stride", "10")]);
    let texts = |id| [format!("{id}"), format!("n{id:03}"), format!("{id}.5"), format!("{}-01-01 00:00:00", 2000 + id)];
    let column = |index: usize, ids: std::ops::Range<i32>| {
        let texts: Vec<_> = ids.map(|id| texts(id)[index].clone()).collect();
        Column::collect(&table.schema()[index].data_type, texts.iter().map(String::as_str))
    };
    let blocks: Vec<_> =
        (0..12).map(|part| block([0, 1, 2, 3].map(|at| column(at, part * 10..part * 10 + 10)))).collect();
    let file = write(&table, &blocks);
    for index in 0..4 {
        let read = |predicate| hinted(&file, &table, index, predicate);
        expect_same(&[block([column(index, 50..60)])], &read(Predicate::Compare(index, Equal, column(index, 55..56))))
            .unwrap();
        expect_same(&[block([column(index, 0..20)])], &read(Predicate::Compare(index, Less, column(index, 11..12))))
            .unwrap();
        assert!(read(Predicate::IsNull(index)).is_empty());
    }
}

#[test]
fn statistics_never_skip_a_row_that_matches() {
    let table = table(ALL_TYPES, &[("orc.row.index.stride", "3")]);
    let rows = Generator::new(7).block(table.schema(), 45, |_| true);
    let file = write(&table, std::slice::from_ref(&rows));
    for (index, column) in rows.columns().iter().enumerate().filter(|(_, column)| !column.data_type().is_nested()) {
        for row in 0..column.len() {
            let is_same = |value: &Value<'_>| format!("{value:?}") == format!("{:?}", column.value(row));
            let predicate =
                if column.is_null(row) { Predicate::IsNull(index) } else { Predicate::In(index, column.slice(row, 1)) };
            let found = hinted(&file, &table, index, predicate);
            let found = found.iter().flat_map(|block| block.columns()[0].iter());
            assert_eq!(found.filter(is_same).count(), column.iter().filter(is_same).count(), "{column:?}");
        }
    }
}

#[test]
fn strings_that_cannot_be_bounds_are_still_found() {
    let (table, long) = (table("text STRING", &[("orc.row.index.stride", "1")]), "é".repeat(2000));
    let texts: [&[u8]; 4] = [long.as_bytes(), b"\xFF\xFE", b"a\xFFz", "\u{FFFD}".as_bytes()];
    let column = Column::collect(&DataType::String, texts.map(Value::String));
    let file = write(&table, &[block([column.clone()])]);
    for (row, text) in texts.into_iter().enumerate() {
        let found = hinted(&file, &table, 0, Predicate::Compare(0, Equal, column.slice(row, 1)));
        assert!(found.iter().flat_map(Block::rows).any(|row| row.get(0) == Value::String(text)));
    }
}

#[test]
fn a_value_that_does_not_fit_the_table_is_found_as_null() {
    let file = write(&table("n INT", &[]), &[block([Column::collect(&DataType::Int, [1, 1000])])]);
    assert_eq!(lines(&hinted(&file, &table("n TINYINT", &[]), 0, Predicate::IsNull(0))), ["1", "NULL"]);
}

#[test]
fn columns_and_fields_match_by_name_and_only_wanted_fields_are_decoded() {
    let stored = table("id INT, points ARRAY<STRUCT<x:INT,y:STRING>>", &[]);
    let rows = Generator::new(3).block(stored.schema(), 50, |_| false);
    let declared = table("absent DATE, POINTS ARRAY<STRUCT<Y:STRING,z:INT,x:BIGINT>>, id BIGINT", &[]);
    let wanted = [Wanted::whole(0), Wanted { index: 1, fields: Some(vec![Wanted::whole(2)]) }, Wanted::whole(2)];
    let found = read_file(&write(&stored, std::slice::from_ref(&rows)), ReadRequest::new(declared).select(wanted), 1);
    let found = Block::concat(&found.unwrap()).unwrap();
    let integers = |column: &Column| column.iter().map(|value| value.as_i64()).collect::<Vec<_>>();
    let (written, fields) = (rows.columns()[1].children()[0].children(), found.columns()[1].children()[0].children());
    assert_eq!(integers(&found.columns()[2]), integers(&rows.columns()[0]));
    assert_eq!(integers(&fields[2]), integers(&written[0]));
    assert!(
        [&found.columns()[0], &fields[0], &fields[1]].iter().all(|column| column.iter().all(|value| value.is_null()))
    );
}

#[test]
fn acid_events_are_refused() {
    let columns = "operation INT, originalTransaction BIGINT, bucket INT, rowId BIGINT, currentTransaction BIGINT, `row` STRUCT<id:INT>";
    let events = table(columns, &[]);
    let file = write(&events, &[Generator::new(0).block(events.schema(), 2, |_| false)]);
    let error = read_file(&file, ReadRequest::new(table("id INT, bucket INT", &[])), 1).unwrap_err();
    assert!(error.to_string().contains("ACID events"), "{error}");
}
