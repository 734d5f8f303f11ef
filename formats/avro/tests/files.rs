//! Schemas and their evolution.

use hivelet_serde::testing::{read_file, write_file};
use hivelet_serde::*;

fn resolve(columns: &str, fields: Option<&str>) -> Result<Table> {
    let mut registry = Registry::new();
    hivelet_avro::register(&mut registry);
    let table = registry.stored_as("avro", columns.parse()?)?;
    let literal =
        fields.map_or("none".into(), |fields| format!(r#"{{"type":"record","name":"r","fields":[{fields}]}}"#));
    registry.resolve(&table.with("avro.schema.literal", literal))
}

fn literal(fields: &str) -> Table {
    resolve("unused INT", Some(fields)).unwrap()
}

/// A file of one row, whose one column `fill` writes.
fn file_of(table: &Table, fill: impl FnOnce(Slot<'_>)) -> Result<Vec<u8>> {
    let mut column = ColumnBuilder::new(&table.schema()[0].data_type);
    fill(column.push());
    write_file(table, &WriteOptions::default(), &[Block::new(vec![column.finish()], 1)])
}

fn shown(file: &[u8], table: Table) -> String {
    let blocks = read_file(file, ReadRequest::new(table), 1).unwrap();
    blocks[0].row(0).values().map(|value| value.to_string()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_value_reads_as_the_newer_schema_says() {
    let colours = |rest| format!(r#"{{"type":"enum","name":"e",{rest}}}"#);
    let (old_colours, new_colours) = (colours(r#""symbols":["A","B"]"#), colours(r#""symbols":["A"],"default":"A""#));
    let uuid = r#"{"type":"fixed","name":"u","size":16,"logicalType":"uuid"}"#;
    let decimal = r#"{"type":"fixed","name":"d","size":20,"logicalType":"decimal","precision":5,"scale":2}"#;
    let micros = r#"{"type":"long","logicalType":"timestamp-micros"}"#;
    for (written, text, read, expected) in [
        (r#""int""#, "7", r#"["null","double"]"#, "7.0"),
        (r#""int""#, "7", r#"["string","long"]"#, "{1:7}"),
        (r#""long""#, "-9223372036854775808", r#""long""#, "-9223372036854775808"),
        (r#""long""#, "1500000", micros, "1970-01-01 00:00:01.5"),
        (micros, "1970-01-01 00:00:01.5", r#""long""#, "1500000"),
        (&old_colours, "B", &new_colours, "A"),
        (uuid, "fe7bc30b-4ce8-4c5e-b67c-2234a2d38e66", uuid, "fe7bc30b-4ce8-4c5e-b67c-2234a2d38e66"),
        (decimal, "-1.28", r#"{"type":"bytes","logicalType":"decimal","precision":9,"scale":3}"#, "-1.280"),
    ] {
        let table = |schema| literal(&format!(r#"{{"name":"v","type":{schema}}}"#));
        assert_eq!(shown(&file_of(&table(written), |slot| slot.text(text.as_bytes())).unwrap(), table(read)), expected);
    }
}

#[test]
fn branches_match_by_type_and_missing_fields_take_defaults() {
    let old = literal(r#"{"name":"old","type":["int","string"]}"#);
    let file = file_of(&old, |slot| slot.alternative(1).text(b"word")).unwrap();
    let new = literal(
        r#"{"name":"New","aliases":["old"],"type":["null","string","long"]}, // a "comment"
           {"name":"m","type":{"type":"map","values":["null","double"]},"default":{"a//b":1.5,"c":null}}, /* more */
           {"name":"none","type":"int"}"#,
    );
    assert_eq!(shown(&file, new), r#"{0:"word"} {"a//b":1.5,"c":null} NULL"#);
}

#[test]
fn a_value_that_the_schema_forbids_is_refused() {
    for (schema, text) in [
        (r#""int""#, ""),
        (r#"{"type":"enum","name":"e","symbols":["A"]}"#, "B"),
        (r#"{"type":"fixed","name":"f","size":2}"#, "abc"),
        (r#"{"type":"fixed","name":"f","size":1,"logicalType":"decimal","precision":3}"#, "128"),
        (r#"{"type":"long","logicalType":"timestamp-nanos"}"#, "2300-01-01 00:00:00"),
    ] {
        let error = file_of(&literal(&format!(r#"{{"name":"v","type":{schema}}}"#)), |slot| slot.text(text.as_bytes()))
            .unwrap_err();
        assert_eq!((error.kind(), error.column()), (ErrorKind::Unrepresentable, Some("v")), "{error}");
    }
}

#[test]
fn a_name_that_avro_forbids_is_kept() {
    let table = resolve("`1st name` STRING", None).unwrap();
    let file = file_of(&table, |slot| slot.text(b"x")).unwrap();
    assert!(String::from_utf8_lossy(&file).contains(r#""name":"_1st_name""#));
    assert_eq!(shown(&file, table), "x");
}

#[test]
fn schemas_without_end_are_refused() {
    let recursive = resolve("a INT", Some(r#"{"name":"next","type":["null","r"]}"#)).unwrap_err();
    assert!(recursive.message().contains("holds itself"), "{recursive}");
    let doubling = (0..40).map(|level| {
        let inner = if level == 0 { "int".into() } else { format!("t{}", level - 1) };
        let pair = format!(r#"{{"name":"a","type":"{inner}"}},{{"name":"b","type":"{inner}"}}"#);
        format!(r#"{{"name":"f{level}","type":{{"type":"record","name":"t{level}","fields":[{pair}]}}}}"#)
    });
    assert_eq!(resolve("a INT", Some(&doubling.collect::<Vec<_>>().join(","))).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn as_a_plugin_it_takes_its_columns_from_the_schema_too() {
    let mut registry = Registry::new();
    registry.add_as_plugin(hivelet_avro::register).unwrap();
    let table = registry.stored_as("avro", "unused INT".parse().unwrap()).unwrap();
    let literal = r#"{"type":"record","name":"r","fields":[{"name":"id","type":"long"}]}"#;
    let table = registry.resolve(&table.with("avro.schema.literal", literal)).unwrap();
    assert_eq!(table.schema(), &"id BIGINT".parse().unwrap());
}
