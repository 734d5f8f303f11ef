use std::sync::Arc;

use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::*;
use arrow_schema::TimeUnit;

use super::*;
use crate::java::Zone;
use crate::{Block, Column, ColumnBuilder, DataType, Date, Location, Schema, Slot, TableDef, Timestamp};

fn build(data_type: &str, fill: impl FnOnce(&mut ColumnBuilder)) -> Column {
    let mut builder = ColumnBuilder::new(&data_type.parse().unwrap());
    fill(&mut builder);
    builder.finish()
}

fn texts(data_type: &str, values: &[&str]) -> Column {
    build(data_type, |column| values.iter().for_each(|text| column.push().text(text.as_bytes())))
}

fn shown(column: &Column) -> String {
    column.iter().map(|value| value.to_string()).collect::<Vec<_>>().join(" ")
}

fn sources(columns: &str, former: &[&[&str]], file: &[&str]) -> Vec<Option<usize>> {
    let schema = columns.split(' ').map(|name| crate::Field::new(name, DataType::Int)).collect();
    let former_names = former.iter().map(|names| names.iter().map(|name| name.to_string()).collect()).collect();
    ColumnMatch::new(&TableDef { schema, former_names, ..TableDef::default() }, file, None).unwrap().sources
}

#[test]
fn columns_match_by_name_position_or_former_name() {
    assert_eq!(sources("a b c", &[], &["B", "x", "A", "a"]), [Some(3), Some(0), None]);
    assert_eq!(sources("a b c", &[], &["_col0", "_col1"]), [Some(0), Some(1), None]);
    // `a` became `b`, and a new `a` was added.
    assert_eq!(sources("b a", &[&["a"]], &["a"]), [Some(0), None]);
    assert_eq!(sources("b a", &[&["a"]], &["b", "a"]), [Some(0), Some(1)]);
    // `b` became `c`, then `a` became `b`.
    assert_eq!(sources("b c", &[&["a"], &["b"]], &["a", "b"]), [Some(0), Some(1)]);
    // The two traded names.
    assert_eq!(sources("b a", &[&["t", "a"], &["b"]], &["a", "b"]), [Some(0), Some(1)]);
    assert_eq!(sources("b a", &[&["t", "a"], &["b"]], &["b", "a"]), [Some(0), Some(1)]);
}

#[test]
fn a_file_of_other_columns_is_refused_unless_positions_are_asked_for() {
    let table = TableDef { schema: "a INT".parse().unwrap(), ..TableDef::default() };
    let error = ColumnMatch::new(&table, &["x", "y"], Some("placed")).unwrap_err();
    assert!(error.message().contains("x, y"), "{error}");
    assert_eq!(ColumnMatch::new(&table.with("placed", "TRUE"), &["x"], Some("placed")).unwrap().sources, [Some(0)]);
}

#[test]
fn arrow_types_import_by_value() {
    let pairs = [Some([Some(1), None]), None];
    let cases: [(ArrayRef, &str, &str); 8] = [
        (Arc::new(UInt64Array::from(vec![u64::MAX])), "decimal(20,0)", "18446744073709551615"),
        (Arc::new(UInt8Array::from(vec![Some(255), None])), "smallint", "255 NULL"),
        (Arc::new(DictionaryArray::<Int8Type>::from_iter(["p", "q", "p"])), "string", "p q p"),
        (Arc::new(Time32SecondArray::from(vec![3661])), "string", "01:01:01"),
        (
            Arc::new(TimestampMillisecondArray::from(vec![-1]).with_timezone("+02:00")),
            "timestamp",
            "1969-12-31 23:59:59.999",
        ),
        (Arc::new(Decimal64Array::from(vec![12]).with_precision_and_scale(2, -1).unwrap()), "decimal(3,0)", "120"),
        (Arc::new(IntervalYearMonthArray::from(vec![1, 14]).slice(1, 1)), "int", "14"),
        (Arc::new(FixedSizeListArray::from_iter_primitive::<Int32Type, _, _>(pairs, 2)), "array<int>", "[1,null] NULL"),
    ];
    for (array, data_type, expected) in cases {
        let column = import(&array).unwrap();
        assert_eq!((column.data_type().to_string(), shown(&column)), (data_type.into(), expected.into()));
    }
}

#[test]
fn nested_columns_come_back_from_arrow() {
    let column = build("struct<m:map<string,array<timestamp>>,u:uniontype<int,binary>>", |column| {
        for row in 0..3 {
            let mut fields = column.push().fields();
            let mut entries = fields.field(0).unwrap().map();
            entries.insert(|key| key.integer(row)).unwrap().array().push().text(b"9999-12-31 23:59:59.999999");
            fields.field(1).unwrap().alternative(row as usize % 2).integer(row * 2);
            column.push();
        }
    });
    let column = column.slice(1, 5);
    let back = import(&Export::default().array(&column).unwrap()).unwrap();
    assert_eq!(back.data_type(), column.data_type());
    assert_eq!(shown(&back), shown(&column).replace("{1:null}", "null"));
}

#[test]
fn a_value_that_arrow_cannot_hold_names_its_row_and_column() {
    type Write = fn(Slot<'_>);
    let cases: [(&str, Write); 4] = [
        ("array<string>", |slot| slot.array().push().text(b"\xFF")),
        ("timestamp", |slot| slot.text(b"2020-01-01 00:00:00.000000001")),
        ("array<timestamp>", |slot| slot.array().push().text(b"2020-01-01 00:00:00.0000001")),
        ("map<int,int>", |slot| slot.map().push().1.integer(1)),
    ];
    for (data_type, write) in cases {
        let column = build(data_type, |column| {
            column.resize(2);
            write(column.push());
        });
        let schema: Schema = format!("c {data_type}").parse().unwrap();
        let export = Export::default();
        let error = export.batch(&export.schema(&schema), &Block::new(vec![column], 3)).unwrap_err();
        assert_eq!((error.location(), error.column()), (Some(Location::Row(3)), Some("c")), "{error}");
    }
    let far = texts("timestamp", &["9999-01-01 00:00:00"]);
    assert!(Export { time_unit: TimeUnit::Nanosecond, ..Export::default() }.array(&far).is_err());
}

#[test]
fn a_files_column_takes_the_tables_type() {
    let stored = build("array<struct<B:int,a:decimal(5,2),gone:int>>", |column| {
        let mut items = column.push().array();
        let mut fields = items.push().fields();
        fields.field(0).unwrap().integer(300);
        fields.field(1).unwrap().text(b"12.5");
    });
    for (declared, expected, rejects) in [
        ("array<struct<a:decimal(9,4),b:bigint,c:int>>", r#"[{"a":12.5,"b":300,"c":null}]"#, 0),
        ("array<struct<a:decimal(3,2),b:tinyint>>", r#"[{"a":null,"b":null}]"#, 2),
        ("array<struct<b:string>>", r#"[{"b":"300"}]"#, 0),
    ] {
        let column = build(declared, |builder| {
            Matching::ByName.append(&stored, builder).unwrap();
            assert_eq!(builder.rejects().map_or(0, |rejects| rejects.count), rejects);
        });
        assert_eq!(shown(&column), expected);
    }
    assert!(Matching::ByName.append(&stored, &mut ColumnBuilder::new(&DataType::Int)).is_err());

    let far = import(&(Arc::new(Date32Array::from(vec![0, i32::MAX])) as ArrayRef)).unwrap();
    assert_eq!(shown(&build("date", |builder| Matching::ByName.append(&far, builder).unwrap())), "1970-01-01 NULL");
}

#[test]
fn a_writers_zone_and_calendar_are_undone() {
    let clock = Clock { zone: Zone::from_id("Asia/Tokyo").unwrap(), hybrid: true };
    let old = Timestamp::parse(b"1000-06-14 20:00:00").unwrap();
    let times = build("array<timestamp>", |column| column.push().array().push().timestamp(Timestamp(old.to_hybrid())));
    assert_eq!(shown(&clock.restore(times)), r#"["1000-06-15 05:00:00"]"#);
    let days = Column::collect(&DataType::Date, [Date(old.date().to_hybrid()), Date(0)]);
    assert_eq!(shown(&clock.restore(days)), "1000-06-14 1970-01-01");
}
