//! Rows as structs and as Arrow batches.

use std::collections::BTreeMap;

use hivelet_formats::{Location, Output, schema_of};
use serde::{Deserialize, Serialize};

use crate::{expect, file};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Size {
    Small,
    Large,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Bird {
    ring: u64,
    size: Size,
    note: Option<String>,
    seen: Vec<(f32, bool)>,
    eggs: BTreeMap<i16, u8>,
}

#[test]
fn structs_read_back_from_every_typed_format() {
    let birds = [
        Bird { ring: 1, size: Size::Small, note: None, seen: vec![], eggs: BTreeMap::new() },
        Bird {
            ring: u64::MAX,
            size: Size::Large,
            note: Some("é".into()),
            seen: vec![(0.5, true)],
            eggs: [(2024, 3)].into(),
        },
    ];
    let columns = "ring DECIMAL(38,0), size STRING, note STRING, seen ARRAY<STRUCT<_c0:FLOAT,_c1:BOOLEAN>>, eggs MAP<SMALLINT,SMALLINT>";
    assert_eq!(schema_of(&birds).unwrap(), columns.parse().unwrap());
    let root = tempfile::tempdir().unwrap();
    for path in ["b.parquet", "b.orc", "b.seq"].map(|name| root.path().join(name)) {
        hivelet_formats::write(&path, &birds).unwrap();
        assert_eq!(hivelet_formats::read::<Bird>(&path).unwrap(), birds);
    }
}

#[test]
fn fields_find_their_columns_and_errors_name_them() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Sale {
        id: String,
        total: f64,
        at: String,
        count: u8,
    }
    let reader =
        file("ID,Total,other,at,count\n7,1.10,x,2024-01-01 01:02:03,1\n8,2.20,y,2024-01-02,300\n").open().unwrap();
    let mut sales = reader.rows::<Sale>();
    assert_eq!(
        sales.next().unwrap().unwrap(),
        Sale { id: "7".into(), total: 1.1, at: "2024-01-01T01:02:03".into(), count: 1 }
    );
    let error = sales.next().unwrap().unwrap_err();
    assert_eq!((error.location(), error.column()), (Some(Location::Row(2)), Some("count")));
}

#[test]
fn a_row_that_does_not_fit_fails_the_file() {
    let mut writer = Output::memory("csv").create(&"n TINYINT".parse().unwrap()).unwrap();
    [1, 300].into_iter().for_each(|n| writer.serialize(&(n,)).unwrap());
    assert_eq!(writer.finish().unwrap_err().to_string(), "the output, row 2, column n: tinyint cannot hold \"300\"");

    let mut writer = Output::memory("csv").create(&"n INT".parse().unwrap()).unwrap();
    assert!(writer.serialize(&BTreeMap::from([("m", 1)])).is_err());
    assert!(writer.finish().unwrap_err().message().contains("there is no column m"));
}

#[test]
fn batches_go_out_and_in() {
    let reader = file(r#"{"n": 1, "at": "2024-01-01 01:02:03", "tags": ["a"]}"#).open().unwrap();
    let mut writer = Output::memory("orc").create(&"n INT, at TIMESTAMP, tags ARRAY<STRING>".parse().unwrap()).unwrap();
    reader.batches().for_each(|batch| writer.write_batch(&batch.unwrap()).unwrap());
    expect(
        file(writer.finish().unwrap().bytes),
        "n int, at timestamp, tags array<string>",
        &[r#"1|2024-01-01 01:02:03|["a"]"#],
    );
}
