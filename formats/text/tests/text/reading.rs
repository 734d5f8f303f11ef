//! Reading fields. Expected rows are Hive's, except for CSVFILE, which Hive lacks.

use std::sync::Arc;

use arrow_buffer::BooleanBuffer;
use hivelet_serde::{Block, ReadRequest, Result, RowFilter, RowWriter, ScanOptions, SerDe, Wanted};

use crate::support::*;

#[track_caller]
fn check(serde: &str, columns: &str, properties: &[(&str, &str)], cases: &[(&str, &str)]) {
    let table = table(serde, columns, properties);
    for (line, row) in cases {
        assert_eq!(printed(&read(&table, format!("{line}\n").as_bytes()).unwrap()), [*row], "{line}");
    }
}

/// Hides another SerDe's way to read a block, which leaves its plain parser.
#[derive(Clone)]
struct RowByRow(Box<dyn SerDe>);

impl SerDe for RowByRow {
    fn deserialize(&mut self, record: &[u8], row: &mut RowWriter<'_>) -> Result<()> {
        self.0.deserialize(record, row)
    }

    fn framing(&self) -> Option<Arc<dyn hivelet_serde::Framing>> {
        self.0.framing()
    }
}

#[test]
fn blocks_read_as_the_plain_parsers_do() {
    let dialects: [(&str, &[(&str, &str)]); 11] = [
        ("delimited", &[("field.delim", ","), ("collection.delim", ":")]),
        ("delimited", &[("field.delim", ","), ("escape.delim", "\\"), ("serialization.null.format", "")]),
        ("delimited", &[("field.delim", ","), ("escape.delim", "1"), ("serialization.null.format", "true")]),
        ("delimited", &[("field.delim", ","), ("serialization.last.column.takes.rest", "true")]),
        ("delimited", &[("field.delim", ","), ("serialization.null.format", "7"), ("serialization.encoding", "GBK")]),
        ("multidelimit", &[("field.delim", ",,")]),
        ("multidelimit", &[("field.delim", ",,"), ("escape.delim", "\\")]),
        ("csv", &[]),
        ("csv", &[("escapeChar", "\\"), ("serialization.null.format", "7")]),
        ("csv", &[("serialization.null.format", "thirteen bytes")]),
        ("opencsv", &[]),
    ];
    let types = "int,tinyint,decimal(5,2),double,float,boolean,date,timestamp,string,string,char(3),varchar(14),binary";
    let types: Vec<_> = types.replace("5,2", "5;2").split(',').map(|name| name.replace(';', ",")).collect();
    let long = "a much longer string, of more than the sixty-four bytes in one window";
    let nested = ["array<int>", "map<string,int>", "map<int,array<string>>", "array<struct<a:string,b:int>>"];
    let values = ["7", "-1", "300", ".5", "true", "2020-01-02", " 03:04:05", "é", "thirteen bytes", long];
    let pieces = [&values[..], &["\\N", "\\", ":", "7\x02", "\x037", "\x04"]].concat();
    let mut random = fastrand::Rng::with_seed(3);
    for (serde, properties) in dialects.into_iter().cycle().take(330) {
        let mut columns: Vec<_> = (0..random.usize(1..9)).map(|_| &*types[random.usize(..types.len())]).collect();
        columns.insert(random.usize(..=columns.len()), nested[random.usize(..nested.len())]);
        let ddl: Vec<_> = columns.iter().enumerate().map(|(index, name)| format!("c{index} {name}")).collect();
        let mut text = String::new();
        for _ in 0..random.usize(..50) {
            for _ in 0..random.usize(..12) {
                let field = jumble(&pieces, 3, &mut random);
                text += &match random.u8(..60) {
                    0 => format!("{field}\""),
                    1..5 => format!("\"{field}\"\"\n\""),
                    5..20 => format!("\"{}\"", field.trim_end_matches('\\')),
                    _ => field,
                };
                text += if serde == "multidelimit" { ",," } else { "," };
            }
            text.pop();
            text.push('\n');
        }
        let (mut registry, fast) = (registry(), table(serde, &ddl.join(","), properties));
        let (plain, schema) = (RowByRow(fast.serde().unwrap()), fast.schema().clone());
        registry.add_serde(&["plain"], move |_| Ok(plain.clone()));
        let plain = table_in(&registry, "plain", "a int", properties).unwrap();
        let plain = registry.resolve(&hivelet_serde::TableDef { schema, ..plain.definition().clone() }).unwrap();
        let wanted: Vec<_> = (0..columns.len()).filter(|_| random.u8(..4) > 0).map(Wanted::whole).collect();
        let [fast, plain] = [fast, plain].map(|table| {
            let request = ReadRequest::new(table).select(wanted.clone());
            read_anyhow(request, text.as_bytes(), &mut random).map(|rows| exact(&rows)).map_err(|e| e.to_string())
        });
        assert_eq!(fast, plain, "{serde} {properties:?} {ddl:?} {text:?}");
    }
}

#[test]
fn odd_records_leave_the_count_of_bad_values_alone() {
    struct First(Vec<Wanted>);
    impl RowFilter for First {
        fn columns(&self) -> &[Wanted] {
            &self.0
        }

        fn select(&self, block: &Block) -> Result<BooleanBuffer> {
            Ok(block.rows().map(|row| row.get(0).to_string() == "keep").collect())
        }
    }
    let text = "keep,1\" x\ndrop,2\" x\n\nkeep,3\ndrop,4\" x\n";
    for (serde, block_rows) in [("csv", 1), ("csv", 100), ("opencsv", 1), ("opencsv", 100)] {
        let request = ReadRequest::new(table(serde, "a string, n int", &[]))
            .filter(Arc::new(First(vec![Wanted::whole(0)])))
            .with_options(ScanOptions { block_rows, ..ScanOptions::default() });
        let scan = scan(request, text.as_bytes());
        assert_eq!(printed(&scan.collect(1).unwrap()), ["keep|NULL", "keep|3"]);
        assert_eq!(Vec::from_iter(scan.bad_values().iter().map(|bad| bad.count)), [1], "{serde} {block_rows}");
    }
}

#[test]
fn an_open_quote_is_refused_at_a_limit() {
    let line = format!("{}\n", "x".repeat(1 << 20));
    let text = format!("1\n\"{}", line.repeat(65));
    let error = read(&table("csv", "a string", &[]), text.as_bytes()).unwrap_err().to_string();
    assert!(error.contains("64 MiB") && error.contains("line 2"), "{error}");
}

#[test]
fn nested_delimited_values() {
    let properties = [("field.delim", "|"), ("collection.delim", ","), ("mapkey.delim", ":")];
    let cases = [
        (r"a:1,\N:2,b:3|1:a,01:b,x:c|0|a,\N", r#"{"a":1,"b":3}|{1:"a"}|{0:null}|{"a":"a","b":null}"#),
        ("a:1,,b:2,|:,|1,x,y|,", r#"{"a":1,"":null,"b":2}|{}|{1:"x,y"}|{"a":"","b":""}"#),
        ("|1:a:b|7,x|", r#"{}|{1:"a:b"}|NULL|{"a":"","b":null}"#),
    ];
    let columns = "m map<string,int>, k map<int,string>, u uniontype<int,string>, s struct<a:string,b:string>";
    check("delimited", columns, &properties, &cases);
}

#[test]
fn separators_past_the_eighth_level() {
    let columns = format!("a {}int{}", "array<".repeat(9), ">".repeat(9));
    check("delimited", &columns, &[], &[("1\x0e2\x0b3", "[[[[[[[[[1,2],[3]]]]]]]]]")]);
}

#[test]
fn escapes_and_short_booleans() {
    let properties =
        [("field.delim", ","), ("escape.delim", "\\"), ("hive.lazysimple.extended_boolean_literal", "true")];
    let cases =
        [(r"1\2,a\,\q,tr\ue", "NULL|a,q|NULL"), (r"1,a\nb\\n,T", "1|a\nb\\n|true"), (r"\N,b\", r"NULL|b\|NULL")];
    check("delimited", "n int, s string, b boolean", &properties, &cases);
}

#[test]
fn odd_quotes_in_open_csv() {
    let cases = [
        (r#"a"b"c,d,e"#, r#"ab"c|d|e"#),
        (r#"ab"c,d"e,f,g"#, r#"abc,d"e|f|g"#),
        (r#"abcd"ef"gh,i,j"#, r#"abcd"ef"gh|i|j"#),
        (r#"1, "a" ,b"#, r#"1|a" |b"#),
        (r#"1,  "a",b"#, "1|a|b"),
        (r#" "a",b,c"#, " a|b|c"),
        (r#""a" "b",c,d"#, r#"a "b|c|d"#),
        (r#"a""b,c,d"#, r#"a"b|c|d"#),
        (r#""",""""," ""#, r#"|"| "#),
        (r#"1,"a"b"c",d"#, r#"1|a"b"c|d"#),
        (r#"1,5" disk,x"#, "1|NULL|NULL"),
        (r#"1,ab\"c,d"#, r#"1|ab"c|d"#),
        (r#"1,""a"",b"#, r#"1|"a"|b"#),
        ("", "NULL|NULL|NULL"),
        (",", "||NULL"),
    ];
    check("opencsv", "a string, b int, c string", &[], &cases);
}

#[test]
fn typed_csv() {
    let cases = [
        (r#""1","",2020-01-02T03:04:05.5Z,"[1,null]""#, "1||2020-01-02 03:04:05.5|[1,null]"),
        (r#",,2020-01-02,"[1,""#, "NULL|NULL|2020-01-02 00:00:00|NULL"),
        ("\n2,5\" disk", "2|5\" disk|NULL|NULL"),
        (r#"x,"a""b"c\"#, r#"NULL|a"bc\|NULL|NULL"#),
    ];
    check("csv", "n int, s string, t timestamp, a array<int>", &[], &cases);
    let json = r#"{"B": {1: "\ud83d\udc1d\n"}, "other": [{"x": "]"}], "a": 2}"#;
    let cases = [(json, r#"{"a":2,"b":{1:"🐝\n"}}"#)];
    check("csv", "s struct<a:int,b:map<int,string>>", &[("separatorChar", "\t")], &cases);
}

#[test]
fn regex_groups_convert_as_in_java() {
    let cases = [("4.9/yes/ 4", "NULL|false|4.0"), ("+4/TRUE/1e2", "4|true|100.0"), ("no match", "NULL|NULL|NULL")];
    check("regex", "n int, b boolean, m decimal(4,1)", &[("input.regex", "(.*)/(.*)/(.*)")], &cases);
}

#[test]
fn character_sets() {
    let latin =
        table("delimited", "a string, b string", &[("serialization.encoding", "ISO8859_1"), ("field.delim", "þ")]);
    let rows = read(&latin, b"\x80\xe9\xfex\n").unwrap();
    assert_eq!(printed(&rows), ["\u{80}é|x"]);
    assert_eq!(write(&latin, &rows).unwrap(), b"\x80\xe9\xfex\n");
    assert!(table_in(&registry(), "delimited", "a string", &[("serialization.encoding", "klingon")]).is_err());
}
