//! What is written, and that it reads back.

use hivelet_serde::ErrorKind;

use super::*;

fn write(table: &Table, blocks: &[Block]) -> Result<String> {
    let (mut serde, mut out) = (table.serde()?, Vec::new());
    blocks.iter().flat_map(Block::rows).try_for_each(|row| serde.serialize(row, &mut out))?;
    Ok(String::from_utf8(out).unwrap())
}

fn blocks(table: &Table, text: &[u8]) -> Vec<Block> {
    scan(table, text, ScanOptions::default()).collect(1).unwrap()
}

#[test]
fn every_type_reads_back() {
    let columns = "b boolean, i tinyint, f float, d double, n decimal(5,2), c char(3), raw binary, at timestamp, \
        xs array<string>, m map<date,binary>, s struct<x:int,y:array<int>>, u uniontype<int,string>, none int";
    let text = concat!(
        r#"{"b":true,"i":-128,"f":"NaN","d":1.0E-7,"n":1.50,"c":"é","raw":"AP8=","at":"0001-01-01 00:00:00.000000001","#,
        r#""xs":["\"\\\n\u0000",null,""],"m":{"9999-12-31":""},"s":{"x":null,"y":[]},"u":{"1":"7"},"none":null}"#
    );
    let rows = blocks(&table(LINES, columns, &[]), text.as_bytes());
    assert_eq!(write(&table(LINES, columns, &[]), &rows).unwrap(), text);
    for serde in [HIVE, OPENX] {
        let table = table(serde, columns, &[]);
        assert_eq!(read(&table, write(&table, &rows).unwrap()).unwrap(), print(&rows));
    }
}

#[test]
fn each_serde_has_its_form() {
    let columns = "a int, n decimal(5,2)";
    let rows = blocks(&table(HIVE, columns, &[]), br#"{"n":1.5} {}"#);
    let written = |serde, properties| write(&table(serde, columns, properties), &rows).unwrap();
    assert_eq!(written(HIVE, &[]), r#"{"a":null,"n":1.5}{"a":null,"n":null}"#);
    assert_eq!(written(OPENX, &[("mapping.n", "N-1")]), r#"{"N-1":1.5}{}"#);
    assert_eq!(written(OPENX, &[("explicit.null", "true")]), written(HIVE, &[]));
}

#[test]
fn what_would_not_read_back_is_refused() {
    let (openx, table) = (table(OPENX, "m map<string,int>", &[]), table(HIVE, "a int, s array<string>", &[]));
    let capitals = blocks(&super::table(HIVE, "m map<string,int>", &[]), br#"{"m":{"Key":1}}"#);
    assert!(write(&openx, &capitals).unwrap_err().message().contains("'case.insensitive'='false'"));
    let error = write(&table, &blocks(&table, b"{\"s\":[\"\xff\"]}")).unwrap_err();
    assert_eq!((error.kind(), error.column()), (ErrorKind::Unrepresentable, Some("s")));
}
