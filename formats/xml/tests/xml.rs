//! XML files, read and written.

use std::io::Read;

use hivelet_serde::{Block, DataFile, ErrorKind, Location, ReadRequest, Registry, Result, Scan, ScanOptions, Table};
use hivelet_serde::{TableDef, WriteOptions, Writer};

fn table(columns: &str, properties: &[(&str, &str)]) -> Table {
    let mut registry = Registry::new();
    hivelet_text::register(&mut registry);
    hivelet_xml::register(&mut registry);
    let stored = registry.stored_as("XMLFILE", columns.parse().unwrap()).unwrap();
    registry.resolve(&TableDef { properties: properties.iter().copied().collect(), ..stored }).unwrap()
}

fn blocks(table: &Table, xml: &str, split_bytes: usize) -> Result<Vec<Block>> {
    let request = ReadRequest::new(table.clone()).with_options(ScanOptions { split_bytes, block_rows: 2 });
    Scan::new([DataFile::memory("rows.xml", xml.to_owned())], request).collect(1)
}

/// The rows as Hive prints them, which must be the same however the file is cut.
fn read(table: &Table, xml: &str) -> Result<Vec<String>> {
    let print = |blocks: Vec<Block>| -> Vec<_> {
        let rows = blocks.iter().flat_map(Block::rows);
        rows.map(|row| row.values().map(|value| value.to_string()).collect::<Vec<_>>().join("|")).collect()
    };
    let whole = blocks(table, xml, 1 << 20).map(print);
    for split_bytes in [1, 5, 33] {
        assert_eq!(blocks(table, xml, split_bytes).map(print).as_ref().ok(), whole.as_ref().ok(), "{split_bytes}");
    }
    whole
}

fn write(table: &Table, blocks: Vec<Block>) -> Result<String> {
    let ((mut pipe, sink), mut xml) = (std::io::pipe()?, String::new());
    let mut writer = Writer::new(&table.encoder(&WriteOptions::default())?, Box::new(sink), 1)?;
    blocks.into_iter().try_for_each(|block| writer.write(block))?;
    writer.finish()?;
    pipe.read_to_string(&mut xml)?;
    Ok(xml)
}

/// What a path gives a column of a type.
fn select(data_type: &str, path: &str, xml: &str) -> String {
    let properties = [
        ("column.xpath.V", path),
        ("xmlinput.start", "<r"),
        ("xmlinput.end", "</r>"),
        ("xml.map.specification.e", "@k->#content"),
        ("xml.map.specification.f", "#content->@v"),
    ];
    read(&table(&format!("v {data_type}"), &properties), xml).unwrap().concat()
}

#[test]
fn paths_fill_columns_as_in_ibms_serde() {
    let xml = "<r xmlns='d' id='7'><n> 1 </n><n>2</n><x:p b='&quot;' a='1'>\n <q>&lt;</q> <!-- c --><s/></x:p>\
        <e k='one'>1</e><f v='2'>two</f><c><![CDATA[ <c> ]]></c></r>";
    for (data_type, path, expected) in [
        ("int", "/r/n[1]/text()", "1"),
        ("int", "/r/n[1]", "NULL"),
        ("int", "count(/r/n)", "2"),
        ("string", "/r/n/text()", "<string>12</string>"),
        ("string", "/r/x:p", "<x:p a=\"1\" b=\"&quot;\"><q>&lt;</q><s/></x:p>"),
        ("string", "/r/*[local-name()='p']/text()", "NULL"),
        ("string", "/r/c/text()", " <c> "),
        ("array<int>", "/r/n/text()", "[1,2]"),
        ("array<struct<n:int>>", "/r/n", r#"[{"n":1},{"n":2}]"#),
        ("struct<p:struct<q:string>,a:int>", "/r/x:p", r#"{"p":{"q":"<"},"a":1}"#),
        ("array<struct<a:int,q:string>>", "/r/x:p", r#"[{"a":1,"q":"<"}]"#),
        ("map<string,int>", "/r/e | /r/f | /r/n | /r/@id", r#"{"id":7,"n":2,"one":1,"two":2}"#),
    ] {
        assert_eq!(select(data_type, path, xml), expected, "{path}");
    }
}

#[test]
fn records_are_whole_elements() {
    let xml = "<?xml version='1.0'?>\n<rs><!-- <r a='0'/> -->\n<r a='1' b='>'/><r\na='2'><r a='9'></r>\n\
        <![CDATA[</r>]]></r ><other/><r a='3'></r></rs>\n";
    assert_eq!(select("int", "/r/@a", xml), "123");
    let literal = table("a int", &[("xmlinput.start", "<?xml"), ("xmlinput.end", "</d>")]);
    assert_eq!(read(&literal, "log <?xml ?><d a='1'></d>\nlog < <?xml ?><d a='2'></d> <?x").unwrap(), ["1", "2"]);
}

#[test]
fn a_cut_is_an_error() {
    let (table, xml) = (table("a int", &[]), "<rows>\n<row><a>1</a></row>\n<row a='2'/>\n</rows>");
    assert_eq!(read(&table, xml).unwrap(), ["1", "2"]);
    // Unlike a plain file, one in UTF-16 is read as a stream.
    let utf16 = self::table("a int", &[("serialization.encoding", "UTF-16LE")]);
    let widened = |text: &str| text.chars().flat_map(|c| [c, '\0']).collect::<String>();
    assert_eq!(read(&utf16, &widened(&format!("{xml}\n<!-- the end -->\n"))).unwrap(), ["1", "2"]);
    for cut in (1..xml.len()).map(|cut| &xml[..cut]) {
        assert!(read(&table, cut).is_err() && read(&utf16, &widened(cut)).is_err(), "{cut}");
    }
    let error = read(&table, "<row/>\n<row><a></row>").unwrap_err();
    assert_eq!((error.file(), error.location()), (Some("rows.xml"), Some(Location::Line(2))));
}

#[test]
fn columns_with_no_path_go_by_name() {
    let table = table("id int, name string, tag array<string>, legs array<struct<km:int>>, m map<string,int>", &[]);
    let xml = "<trips><trip ID='1'><x:Name> a </x:Name><tag>p</tag><legs><leg km='2'/></legs><tag>q</tag></trip>\
        <trip><id>1</id><id>2</id><tag>p</tag><legs><km>3</km></legs><m><k>4</k></m><name/></trip></trips>";
    assert_eq!(read(&table, xml).unwrap(), [r#"1|a|["p","q"]|[{"km":2}]|NULL"#, r#"NULL||["p"]|[{"km":3}]|{"k":4}"#]);
}

#[test]
fn many_columns_are_found_in_any_order_and_letter_case() {
    let columns: Vec<_> = (0..40).map(|n| format!("c{n} {}", if n % 2 == 0 { "int" } else { "array<int>" })).collect();
    let elements: String = (0..40).rev().chain([7, 41]).map(|n| format!("<C{n}>{n}</C{n}>")).collect();
    let cell = |n: i32| {
        if n == 7 {
            "[7,7]".into()
        } else if n % 2 == 0 {
            n.to_string()
        } else {
            format!("[{n}]")
        }
    };
    let expected: Vec<_> = (0..40).map(cell).collect();
    assert_eq!(read(&table(&columns.join(","), &[]), &format!("<row>{elements}</row>")).unwrap(), [expected.join("|")]);
}

#[test]
fn the_plain_layout_reads_back() {
    let columns =
        "`1 st` string, `row` binary, xs array<array<struct<item:string>>>, m map<string,uniontype<int,string>>";
    let table = table(columns, &[]);
    let xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<rows>\n<row></row>\n<row>\
        <_x0031__x0020_st><![CDATA[]]> é&lt;&amp;&#13;&#10;<![CDATA[]]></_x0031__x0020_st><row>AP8=</row>\
        <xs><item><item_><item></item></item_><item_></item_><item_ nil=\"true\"/></item><item></item></xs>\
        <m><entry><key></key><value><_1 nil=\"true\"/></value></entry><entry><key>k</key><value nil=\"true\"/></entry></m>\
        </row>\n</rows>\n";
    let expected = " é<&\r\n|\0\u{FFFD}|[[{\"item\":\"\"},{\"item\":null},null],[]]|{\"\":{1:null},\"k\":null}";
    assert_eq!(read(&table, xml).unwrap()[1], expected);
    assert_eq!(write(&table, blocks(&table, xml, 99).unwrap()).unwrap(), xml);
}

#[test]
fn plain_paths_are_written_to() {
    let properties = [
        ("column.xpath.id", "/r/@id"),
        ("column.xpath.unit", "/r/a/w/@unit"),
        ("column.xpath.w", "/r/a/w/text()"),
        ("column.xpath.ns", "/r/a/n/text()"),
        ("column.xpath.s", "/r/s/*"),
        ("xmlinput.start", "<r "),
        ("xmlinput.end", "</r>"),
    ];
    let table = table("id int, unit string, w string, ns array<int>, s struct<x:int,y:int>, more int", &properties);
    let records = "<r ></r>\n<r id=\"1\"><a><w unit=\" &quot;&#9;\"><![CDATA[]]></w><n>1</n><n>2</n></a>\
        <s><x></x><y>3</y></s><more>4</more></r>\n";
    assert_eq!(read(&table, records).unwrap()[1], "1| \"\t||[1,2]|{\"x\":null,\"y\":3}|4");
    assert!(write(&table, blocks(&table, records, 99).unwrap()).unwrap().contains(records));
}

#[test]
fn what_would_not_read_back_is_refused() {
    for (data_type, path, xml, kind) in [
        ("string", None, "<row><v>&#1;</v></row>", ErrorKind::Unrepresentable),
        ("array<int>", Some("/row/v/text()"), "<row><v/></row>", ErrorKind::Unrepresentable),
        ("map<string,int>", Some("/row/*"), "<row><v><entry key='1'/></v></row>", ErrorKind::Unrepresentable),
        ("int", Some("/row/v[2]/text()"), "<row/>", ErrorKind::Unsupported),
    ] {
        let columns = format!("v {data_type}");
        let target = table(&columns, path.map(|path| ("column.xpath.v", path)).as_slice());
        let error = write(&target, blocks(&table(&columns, &[]), xml, 99).unwrap()).unwrap_err();
        assert_eq!((error.kind(), error.column()), (kind, Some("v")), "{error}");
    }
}

#[test]
fn another_encoding_must_be_named() {
    let utf16 = "\u{FEFF}<row s='é'/>".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (encoding, bytes) in [("ISO-8859-1", b"<row s='\xE9'/>".to_vec()), ("UTF-16", utf16)] {
        let read = |properties| {
            Scan::new([DataFile::memory("rows.xml", bytes.clone())], ReadRequest::new(table("s string", properties)))
                .collect(1)
        };
        assert!(read(&[]).unwrap_err().message().contains("serialization.encoding"));
        assert_eq!(read(&[("serialization.encoding", encoding)]).unwrap()[0].row(0).get(0), "é".into());
    }
}
