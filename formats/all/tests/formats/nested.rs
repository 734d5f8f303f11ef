//! Inferring JSON, XML and Hive's delimited text.

use hivelet_formats::{ErrorKind, Output};

use crate::{contents, expect, file, refusal};

#[test]
fn json_reads_alike_in_every_layout() {
    let (first, second) = (r#"{"id": 1, "at": {"day": "2024-01-31"}}"#, r#"{"tags": ["a"], "at": null, "id": 2}"#);
    let lines = format!("{first}\n{second}\n");
    let texts = [
        lines.clone(),
        format!("\u{feff}{first}\r\n \r\n{second}"),
        format!("[{first},{second}]"),
        format!("[\n{first},\n{second}\n]").replace(", ", ",\n  "),
        lines.replace("2024-01-31", "31/01/2024"),
    ];
    let utf16 = format!("\u{feff}{lines}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let rows = [r#"1|{"day":"2024-01-31"}|NULL"#, r#"2|NULL|["a"]"#];
        expect(file(bytes), "id bigint, at struct<day:date>, tags array<string>", &rows);
    }
}

#[test]
fn json_comes_out_as_it_went_in() {
    for (text, columns) in [
        (
            r#"{"a":"1","b":"true","c":123456789012345678901234567890,"d":1.10}"#,
            "a string, b string, c decimal(38,0), d decimal(18,2)",
        ),
        ("{\"a\":\"2024-01-01\"}\n{\"a\":\"\"}", "a string"),
        ("{\"a\":\"NaN\"}\n{\"a\":1.5}", "a double"),
        (r#"{"a":{},"b":[],"c":{"k":1,"K":2}}"#, "a map<string,string>, b array<string>, c map<string,bigint>"),
        (r#"{"a":[[1],[null]],"b":[{"c":true}]}"#, "a array<array<bigint>>, b array<struct<c:boolean>>"),
    ] {
        let reader = file(text).open().unwrap();
        assert_eq!(contents(&reader).0, columns);
        assert_eq!(String::from_utf8(reader.write_to(Output::memory("json")).unwrap().bytes).unwrap().trim_end(), text);
    }
    expect(file("{\"a\":[1]}\n{\"a\":{\"b\":2}}\n{\"a\":3}"), "a string", &["[1]", "{\"b\":2}", "3"]);
    expect(file(r#"{"Id":1,"id":2,"":3}"#), "Id bigint, id_1 bigint, _2 bigint", &["1|2|3"]);
}

#[test]
fn json_keys_that_are_data_make_a_map() {
    let text: String = (0..600).map(|key| format!("{{\"counts\":{{\"k{key}\":{key}}}}}\n")).collect();
    let (columns, rows) = contents(&file(text).open().unwrap());
    assert_eq!((&*columns, &*rows[599]), ("counts map<string,bigint>", r#"{"k599":599}"#));
    let wide: Vec<_> = (0..10_001).map(|key| format!("\"k{key}\":1")).collect();
    assert!(refusal(file(format!("{{{}}}", wide.join(",")))).contains("more than 10000 columns"));
}

#[test]
fn xml_rows_are_the_elements_that_repeat() {
    let books = r#"<book id="007"><price unit="EUR">9.5</price><by>A</by><by>B</by><tags><t>1</t><t>2</t></tags></book>
                   <book id="8"><price>3</price><by>C</by><tags><t>3</t></tags></book>"#;
    let columns = "id string, price struct<unit:string,_value:double>, by array<string>, tags array<bigint>";
    let rows = [r#"007|{"unit":"EUR","_value":9.5}|["A","B"]|[1,2]"#, r#"8|{"unit":null,"_value":3.0}|["C"]|[3]"#];
    let document = format!("\u{feff}<?xml version=\"1.0\"?>\r\n<!-- <no/> --><shop xmlns=\"urn:a\">{books}</shop>");
    let utf16: Vec<u8> = document.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [books.into(), document.into_bytes(), utf16] {
        assert_eq!(expect(file(bytes), columns, &rows), "");
    }
    let note = expect(file(format!("<shop><made>2024</made><books>{books}</books></shop>")), columns, &rows);
    assert!(note.contains("<made> are left out"), "{note}");
    let late = file(format!("<all>{}<odd a='1'/></all>", format!("<n a='{}'/>", "x".repeat(999) + "\n").repeat(300)));
    let late = late.open().unwrap();
    assert_eq!(late.dataset().rows, Some(300));
    assert_eq!(
        late.notes(),
        ["each <n> is a row, and elements such as <odd> are left out; name another with --record"]
    );
    assert!(!late.ddl().unwrap().contains("wrappers"));
    expect(file("<rows><row><a><b>1</b></a></row></rows>"), "a struct<b:bigint>", &[r#"{"b":1}"#]);
    expect(file("<all><one><a>1</a><b>x</b></one></all>"), "a bigint, b string", &["1|x"]);
    expect(file("<all><n>1</n><n>2</n></all>"), "_value bigint", &["1", "2"]);
    expect(file(&b"<?xml version='1.0' encoding='ISO-8859-1'?><a><b>K\xf6ln</b></a>"[..]), "b string", &["Köln"]);
    assert!(refusal(file("<all><n>1</n><n>2</n>")).contains("cut short"));
}

#[test]
fn hive_text_has_arrays_and_maps() {
    let text = "1\x01a\x02b\x01k\x031\x02l\x032\x01x\x03y\x03z\x01\\N\n2\x01c\x01\x01w\x01\"q\n";
    let columns = "_c0 bigint, _c1 array<string>, _c2 map<string,bigint>, _c3 array<array<string>>, _c4 string";
    expect(file(text), columns, &[r#"1|["a","b"]|{"k":1,"l":2}|[["x","y","z"]]|NULL"#, r#"2|["c"]|{}|[["w"]]|"q"#]);
    expect(
        file("a\x012024-01-01\nb\x012024-01-01 01:02:03\n"),
        "_c0 string, _c1 string",
        &["a|2024-01-01", "b|2024-01-01 01:02:03"],
    );
}

#[test]
fn a_sequence_file_from_hive_holds_delimited_rows() {
    let mut bytes = b"SEQ\x06\x22org.apache.hadoop.io.BytesWritable\x19org.apache.hadoop.io.Text\0\0\0\0\0\0".to_vec();
    bytes.extend([7; 16]);
    for row in ["1\x01wren", "2\x01\\N"] {
        bytes.extend(
            [0, 0, 0, 5 + row.len() as u8, 0, 0, 0, 4, 0, 0, 0, 0, row.len() as u8].into_iter().chain(row.bytes()),
        );
    }
    expect(file(&*bytes), "_c0 bigint, _c1 string", &["1|wren", "2|NULL"]);
    expect(file(&*bytes).schema("id INT, name STRING".parse().unwrap()), "id int, name string", &["1|wren", "2|NULL"]);
    assert!(file(bytes).open().unwrap().ddl().unwrap().ends_with("\nSTORED AS SEQUENCEFILE;\n"));
}

#[test]
fn a_null_map_key_is_refused_where_it_would_not_read_back() {
    let row = (std::collections::BTreeMap::from([(None, 1), (Some("a"), 2)]),);
    for format in ["txt", "csv", "json", "xml", "seq", "rc", "avro", "parquet"] {
        let mut writer = Output::memory(format).create(&"m MAP<STRING,INT>".parse().unwrap()).unwrap();
        let error = writer.serialize(&row).and_then(|()| writer.finish()).unwrap_err();
        assert_eq!((error.kind(), error.column()), (ErrorKind::Unrepresentable, Some("m")), "{format}: {error}");
    }
}
