//! Input past a limit is refused by name, in bounded memory.

use std::io;
use std::sync::Arc;

use hivelet_robustness::{MEMORY_CAP, read, read_with_no_ddl, with_peak_memory};
use hivelet_serde::testing::write_file;
use hivelet_serde::{DataFile, ErrorKind, MAX_RECORD_BYTES, ReadAt, ReadRequest, Result, Scan, TableDef, WriteOptions};

use crate::table;

#[track_caller]
fn assert_refused<T>(words: &str, cap: usize, read: impl FnOnce() -> Result<T>) {
    let (result, peak) = with_peak_memory(read);
    let error = result.err().expect("it is past the limit");
    assert!(error.kind() == ErrorKind::Limit && error.message().contains(words), "{error}");
    assert!(error.file().is_some() && peak <= cap, "{peak} bytes: {error}");
}

#[track_caller]
fn assert_file_refused(words: &str, file: impl AsRef<[u8]>) {
    assert_refused(words, MEMORY_CAP, || read_with_no_ddl("data", file.as_ref()));
}

fn varint(mut number: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    [bytes, vec![number as u8]].concat()
}

/// An Avro file with one block of one row, which claims to have `len` bytes.
fn avro(schema: &str, len: usize, row: &[u8]) -> Vec<u8> {
    let (schema_len, len) = (varint(2 * schema.len()), varint(2 * len));
    [b"Obj\x01\x02\x16avro.schema", &*schema_len, schema.as_bytes(), &[0; 17], &[2], &len, row, &[0; 16]].concat()
}

/// An ORC file with no rows, and types of these kinds and children.
fn orc(types: impl Iterator<Item = (u8, Option<usize>)>) -> Vec<u8> {
    let message = |(kind, child): (u8, Option<usize>)| {
        let fields = [vec![0x08, kind], child.map(|id| [vec![0x10], varint(id)].concat()).unwrap_or_default()].concat();
        [vec![0x22, fields.len() as u8], fields].concat()
    };
    let footer: Vec<_> = types.flat_map(message).collect();
    let postscript = [&[0x08], &*varint(footer.len()), b"\x10\0\x82\xf4\x03\x03ORC"].concat();
    [b"ORC", &*footer, &postscript, &[postscript.len() as u8]].concat()
}

/// A Parquet file whose footer ends after a schema of `count` groups, with `children` each.
fn parquet(count: usize, children: u8) -> Vec<u8> {
    let groups = [0x48, 1, b'g', 0x15, 2 * children, 0].repeat(count);
    let footer = [&[0x15, 2, 0x19, 0xFC], &*varint(count), &groups, &[0]].concat();
    [b"PAR1", &*footer, &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat()
}

#[test]
fn documents_nest_a_thousand_deep() {
    let json = |depth: usize| format!("{{\"a\":{}1{}}}", "[".repeat(depth - 1), "]".repeat(depth - 1));
    let xml = |depth: usize| format!("<row>{}1{}</row>", "<a>".repeat(depth - 1), "</a>".repeat(depth - 1));
    for document in [json, xml] {
        assert_eq!(read_with_no_ddl("data", document(1000).as_bytes()).unwrap().len(), 1);
        assert_file_refused("limit of 1000 levels", document(1001));
        assert_file_refused("limit of 1000 levels", document(100_000));
    }
}

#[test]
fn a_files_own_types_nest_a_hundred_deep() {
    assert_file_refused("at most 100 deep", orc((1..100_000).map(|child| (10, Some(child))).chain([(3, None)])));
    assert_file_refused("at most 100 deep", parquet(100_000, 1));
    let arrays = |depth| format!("{}\"int\"{}", r#"{"type":"array","items":"#.repeat(depth), "}".repeat(depth));
    assert_file_refused("at most 100 deep", avro(&arrays(110), 1, &[0]));
    assert_file_refused("limit of 128 levels", avro(&arrays(10_000), 1, &[0]));
}

#[test]
fn a_file_has_only_so_many_columns() {
    let words = "limit of 250000 columns";
    assert_file_refused(words, orc(std::iter::repeat_n((3, None), 250_002)));
    assert_file_refused(words, parquet(250_002, 0));
    assert_file_refused(
        words,
        [&b"RCF\x01\0\0\0\0\x01\x1chive.io.rcfile.column.number\x06250001"[..], &[0; 16]].concat(),
    );
    let doubled = (0..30).fold("\"int\"".to_owned(), |inner, level| {
        let again = if level == 0 { "int".into() } else { format!("t{}", level - 1) };
        let fields = format!(r#"{{"name":"a","type":{inner}}},{{"name":"b","type":"{again}"}}"#);
        format!(r#"{{"type":"record","name":"t{level}","fields":[{fields}]}}"#)
    });
    assert_file_refused(words, avro(&doubled, 0, &[]));
    let words = "more than 10000 columns";
    assert_file_refused(words, (0..10_001).map(|key| format!("{{\"k{key}\":1}}\n")).collect::<String>());
    assert_file_refused(
        words,
        format!("<row>{}</row>", (0..10_001).map(|key| format!("<k{key}/>")).collect::<String>()),
    );
    assert_file_refused(words, ("a,".repeat(20_000) + "\n").repeat(2));
    assert_file_refused(words, "1,a\n".repeat(100_000) + &"a,".repeat(100_000));
}

#[test]
#[ignore = "it counts to four million"]
fn an_orc_footer_has_only_so_many_entries() {
    assert_file_refused("limit of 4194304 entries", orc(std::iter::repeat_n((3, None), 5_000_000)));
}

#[test]
fn a_size_that_is_only_claimed_takes_no_memory() {
    let (size, words) = (MAX_RECORD_BYTES + 1, "limit of 1 GiB");
    let length = (size as u32).to_be_bytes();
    assert_file_refused(words, avro("\"int\"", size, &[0]));
    for (name, format, codec, claim) in [
        ("data", "sequencefile", None, [length, [0; 4]].concat()),
        ("data", "rcfile", Some("gzip"), [length, length, [0; 4]].concat()),
        ("data.snappy", "textfile", None, length.repeat(2)),
    ] {
        let (table, compression) = (table(format, "a STRING", &[]), codec.map(String::from));
        let header = write_file(&table, &WriteOptions { compression, ..WriteOptions::default() }, &[]).unwrap();
        assert_refused(words, 1 << 20, || read(name, &[header, claim].concat(), ReadRequest::new(table)));
    }
}

#[test]
fn items_that_take_no_bytes_are_few() {
    let (schema, row) = (r#"{"type":"array","items":"null"}"#, |count: usize| [varint(2 * count), vec![0]].concat());
    assert_eq!(read_with_no_ddl("data", &avro(schema, 3, &row(1024))).unwrap().len(), 1);
    assert_file_refused("limit of 1024 items", avro(schema, row(1 << 40).len(), &row(1 << 40)));
}

#[test]
fn xml_entities_are_bounded_and_reach_nothing() {
    let registry = hivelet_formats::registry();
    let lines =
        TableDef { serde: "xml".into(), ..registry.stored_as("textfile", "a STRING".parse().unwrap()).unwrap() };
    let request = ReadRequest::new(registry.resolve(&lines).unwrap());
    let read = |dtd: &str| read("data", format!("<!DOCTYPE r [{dtd}]><r><a>&e9;</a></r>").as_bytes(), request.clone());
    let laughs: String = (1..10).map(|n| format!("<!ENTITY e{n} '{}'>", format!("&e{};", n - 1).repeat(10))).collect();
    assert_refused("limit of 1 MiB", 16 << 20, || read(&format!("<!ENTITY e0 'ha'>{laughs}")));
    assert_refused("16 levels", 16 << 20, || read("<!ENTITY e9 '&e9;'>"));
    let own_file = format!("<!ENTITY e9 SYSTEM 'file://{}/Cargo.toml'>", env!("CARGO_MANIFEST_DIR"));
    assert!(read(&own_file).unwrap_err().message().contains("&e9; is not"));
    // A search from each of these to the end would take hours.
    assert!(read(&"<!ENTITY>".repeat(200_000)).is_err());
}

#[test]
#[ignore = "it takes ten million steps"]
fn a_pattern_backtracks_only_so_often() {
    let registry = hivelet_formats::registry();
    let table =
        TableDef { serde: "regex".into(), ..registry.stored_as("textfile", "a STRING".parse().unwrap()).unwrap() };
    let read = |pattern: &str| {
        let table = registry.resolve(&table.clone().with("input.regex", pattern))?;
        read("data", ("a".repeat(80) + "\n").repeat(100).as_bytes(), ReadRequest::new(table))
    };
    assert_eq!(read("(a|aa)*b").unwrap().len(), 100);
    assert_refused("limit of 10000000 steps", MEMORY_CAP, || read(r"(a|aa)*\1b"));
}

/// A file that starts with some bytes, and then has one byte again and again.
struct Endless(&'static [u8], u8);

impl ReadAt for Endless {
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        buffer.fill(self.1);
        buffer.iter_mut().zip(self.0.get(offset as usize..).unwrap_or_default()).for_each(|(to, from)| *to = *from);
        Ok(())
    }
}

#[test]
#[ignore = "it reads several gigabytes"]
fn a_record_or_a_block_has_at_most_a_gibibyte() {
    let cap = 5 * MAX_RECORD_BYTES / 2;
    for (format, start, filler, words) in [
        ("textfile", "", b'x', "a record"),
        ("csvfile", "\"", b'\n', "at most 64 MiB"),
        ("jsonfile", "{\"a\":\"", b'x', "1 GiB"),
        ("xmlfile", "<row>", b'x', "a record"),
    ] {
        let file = DataFile::new("data", 1 << 40, move || Ok(Arc::new(Endless(start.as_bytes(), filler))));
        assert_refused(words, cap, || Scan::new([file], ReadRequest::new(table(format, "a STRING", &[]))).collect(1));
    }
    let mut zeros = Vec::new();
    hivelet_formats::registry().codec("zstd").unwrap().1.compress(&vec![0; 16 << 20], &mut zeros).unwrap();
    let (bomb, mut file) = (zeros.repeat(1000), b"Obj\x01\x04\x14avro.codec\x12zstandard".to_vec());
    file.extend(&avro("\"int\"", bomb.len(), &bomb)[5..]);
    assert_refused("limit of 1 GiB", cap, || read_with_no_ddl("data", &file));
    assert_refused("a record", cap, || read("data.zst", &bomb, ReadRequest::new(table("textfile", "a STRING", &[]))));
}
