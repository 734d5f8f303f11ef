//! Keys, coercions and properties.

use hivelet_serde::{ErrorKind, Location};

use super::*;

/// Checks what each JSON value is in a column of a type, and inside an array.
fn check(serde: &str, properties: &[(&str, &str)], cases: &[(&str, &str, &str)]) {
    for (data_type, json, expected) in cases {
        let table = table(serde, &format!("v {data_type}, vs array<{data_type}>"), properties);
        let text = format!("{{\"v\":{json},\"vs\":[{json}]}}");
        let blocks = scan(&table, text.as_bytes(), ScanOptions::default()).collect(1).unwrap();
        let (value, items) = (blocks[0].row(0).get(0), blocks[0].columns()[1].children()[0].value(0));
        assert_eq!([value.to_string(), items.to_string()], [*expected; 2], "{json} as {data_type}");
    }
}

#[test]
fn all_dialects_coerce_alike() {
    let cases = [
        ("int", "-4.9", "-4"),
        ("int", "1.5e3", "1500"),
        ("int", "\" 12\"", "12"),
        ("int", "2147483648", "NULL"),
        ("int", "\"many\"", "NULL"),
        ("int", "[1]", "NULL"),
        ("bigint", "-9223372036854775808", "-9223372036854775808"),
        ("double", "\"-Infinity\"", "-Infinity"),
        ("double", "NaN", "NaN"),
        ("decimal(30,2)", "123456789012345678901234567.895", "123456789012345678901234567.90"),
        ("decimal(5,2)", "\"1e-2\"", "0.01"),
        ("boolean", "\"TRUE\"", "true"),
        ("string", "1.50", "1.50"),
        ("string", r#"{ "a" : [1, "\u00e9\n", null] }"#, r#"{"a":[1,"é\n",null]}"#),
        ("string", r#""\ud83d\udc1d \ud83d \\\"""#, "🐝 ? \\\""),
        ("varchar(2)", r#""\u00e9ab""#, "éa"),
        ("binary", "\"aGl2ZQ==\"", "hive"),
        ("binary", "\"not: base64\"", "NULL"),
        ("date", "\"2016-02-29T23:00:00Z\"", "2016-02-29"),
        ("timestamp", "\"2016-02-29T13:14:15.123456789+02:00\"", "2016-02-29 11:14:15.123456789"),
        ("timestamp", "\"2016-02-29T13:14\"", "2016-02-29 13:14:00"),
        ("timestamp", "\"2016-02-29\"", "2016-02-29 00:00:00"),
        ("map<int,int>", r#"{"1":1,"x":2,"1":3}"#, "{1:3}"),
        ("struct<a:int,b:int>", r#"{"B":1,"c":[{}],"a":2,"a":null}"#, r#"{"a":null,"b":1}"#),
        ("uniontype<int,string>", r#"{"1":"7"}"#, r#"{1:"7"}"#),
        ("uniontype<int,array<int>,string>", "[7]", "{1:[7]}"),
        ("uniontype<int,array<int>,string>", "\"x\"", r#"{2:"x"}"#),
    ];
    [HIVE, OPENX, LINES].into_iter().for_each(|serde| check(serde, &[], &cases));
}

#[test]
fn hive_has_its_own_ways() {
    let properties = [("json.binary.format", "rawstring"), ("timestamp.formats", "dd/MM/yyyy,millis")];
    let cases = [
        ("binary", "\"aGl2\"", "aGl2"),
        ("boolean", "2", "true"),
        ("timestamp", "\"06/05/2017\"", "2017-05-06 00:00:00"),
        ("timestamp", "1500", "1970-01-01 00:00:01.5"),
        ("array<int>", "1", "NULL"),
        ("map<string,int>", r#"{"Key":1}"#, r#"{"Key":1}"#),
        ("struct<a:int,b:int>", r#"{"_col1":1}"#, r#"{"a":null,"b":1}"#),
    ];
    check(HIVE, &properties, &cases);
    let strict = table(HIVE, "s struct<a:int>", &[("text.ignore.extra.fields", "false")]);
    for text in [r#"{"extra":1}"#, r#"{"s":{"extra":1}}"#] {
        assert!(read(&strict, text).unwrap_err().message().contains("\"extra\" is not in the table"));
    }
}

#[test]
fn openx_is_lenient() {
    let cases = [
        ("int", "0x1F", "31"),
        ("int", "017", "15"),
        ("string", "two words ", "two words"),
        ("string", r#"'it\'s "x"'"#, "it's \"x\""),
        ("boolean", "TRUE", "true"),
        ("date", "365", "1971-01-01"),
        ("timestamp", "1356085230.5", "2012-12-21 10:20:30.5"),
        ("timestamp", "\"1356085230125\"", "2012-12-21 10:20:30.125"),
        ("array<int>", "1", "[1]"),
        ("array<int>", "\"\"", "NULL"),
        ("array<int>", "[1;,/* two */ 3,]", "[1,null,3]"),
        ("map<string,int>", "{Key=1; 'É'=>2,}", r#"{"key":1,"é":2}"#),
        ("struct<a:int,b:int>", "[1]", r#"{"a":1,"b":null}"#),
        ("string", r#"{"Key":"Value"}"#, r#"{"key":"Value"}"#),
    ];
    check(OPENX, &[], &cases);
    let rows = read(&table(OPENX, "a int, b string", &[]), "[1,\"x\"]\n{a=2}\n{a=>3} # note\n\nnot JSON\n");
    assert_eq!(rows.unwrap(), ["1|x", "2|NULL", "3|NULL", "NULL|NULL", "NULL|NULL"]);
}

#[test]
fn mappings_may_share_a_key() {
    let properties = [("mapping.A", "The-Key"), ("mapping.b", "the-key"), ("dots.in.keys", "true")];
    let table = table(OPENX, "a int, b string, s_t struct<a:int,b:string>", &properties);
    assert_eq!(read(&table, r#"{"THE-KEY":1,"S.t":{"the-key":2},"a":3}"#).unwrap(), [r#"1|1|{"a":2,"b":"2"}"#]);
}

#[test]
fn faults_have_a_place() {
    let text = "{\"a\":1}\n{\"a\":\"x\"}\n{\"a\" 3}\n";
    let error = read(&table(HIVE, "a int", &[]), text).unwrap_err();
    assert_eq!((error.file(), error.location()), (Some("rows.json"), Some(Location::Line(3))));
    assert!(error.message().contains("expected a colon at `3}`"), "{error}");

    let scan = scan(&table(OPENX, "a int", &[IGNORE]), text.as_bytes(), ScanOptions::default());
    assert_eq!(print(&scan.collect(1).unwrap()), ["1", "NULL", "NULL"]);
    let mut places: Vec<_> = scan.bad_values().iter().map(|bad| (bad.location, bad.column.is_some())).collect();
    places.sort();
    assert_eq!(places, [(Location::Line(2), true), (Location::Line(3), false)]);
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth| format!("{{\"a\":{}{}}}", "[".repeat(depth), "]".repeat(depth));
    let table = table(OPENX, "a string", &[IGNORE]);
    assert_eq!(
        read(&table, nested(hivelet_serde::limits::DOCUMENT_DEPTH.most)).unwrap()[0].len(),
        2 * hivelet_serde::limits::DOCUMENT_DEPTH.most
    );
    assert_eq!(
        read(&table, nested(hivelet_serde::limits::DOCUMENT_DEPTH.most + 1)).unwrap_err().kind(),
        ErrorKind::Limit
    );
}
