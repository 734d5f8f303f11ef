//! Finding records: plain framers guard the parallel, vector ones.

use hivelet_serde::testing::write_file;
use hivelet_serde::{Location, ReadRequest, Result, RowWriter, ScanOptions, SerDe, Table, WriteOptions};

use crate::support::*;

fn plain_lines(text: &str, terminator: Option<&str>) -> Vec<String> {
    let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
    let text = if terminator.is_some() { text.into() } else { text.replace("\r\n", "\n").replace('\r', "\n") };
    text.split_terminator(terminator.unwrap_or("\n")).map(String::from).collect()
}

#[test]
fn lines_are_the_same_however_the_file_is_cut() {
    let mut random = fastrand::Rng::with_seed(1);
    let long = "x".repeat(150);
    for _ in 0..500 {
        let text = jumble(&["a", "é", "\n", "\n", "\r", "\r\n", "\u{FEFF}", "##", "#", &long], 40, &mut random);
        let (headers, footers) = (random.usize(..6).saturating_sub(2), random.usize(..6).saturating_sub(3));
        let terminator = (random.u8(..4) == 0).then_some("##");
        let properties = [
            ("skip.header.line.count", &*headers.to_string()),
            ("skip.footer.line.count", &*footers.to_string()),
            ("textinputformat.record.delimiter", terminator.unwrap_or_default()),
        ];
        let request = ReadRequest::new(table("delimited", "line string", &properties));
        let contents = if random.u8(..4) == 0 { gzip(text.as_bytes()) } else { text.clone().into_bytes() };
        let mut expected = plain_lines(&text, terminator);
        expected.truncate(expected.len().saturating_sub(footers));
        let rows = printed(&read_anyhow(request, &contents, &mut random).unwrap());
        assert_eq!(rows, expected.get(headers..).unwrap_or_default(), "{text:?} {properties:?}");
    }
}

/// The records of CSV, or `None` if a quote never closes.
fn plain_csv_records(text: &str, is_open_csv: bool) -> Option<Vec<String>> {
    let (mut records, mut record, mut chars) = (Vec::new(), String::new(), text.chars().peekable());
    let (mut is_inside, mut may_open, mut is_indent) = (false, true, true);
    while let Some(c) = chars.next() {
        if !is_inside && matches!(c, '\n' | '\r') {
            chars.next_if(|&next| c == '\r' && next == '\n');
            records.push(std::mem::take(&mut record));
            (may_open, is_indent) = (true, true);
            continue;
        }
        record.push(c);
        record.extend(chars.next_if(|next| is_open_csv && c == '\\' && matches!(next, '"' | '\\')));
        let closes = c == '"' && is_inside;
        is_inside = if c == '"' { !is_inside && (may_open || is_open_csv && is_indent) } else { is_inside };
        (may_open, is_indent) = (c == ',' || closes, c == ',' || c == ' ' && is_indent);
    }
    records.extend((!record.is_empty()).then_some(record));
    (!is_inside).then_some(records)
}

/// Gives each record of another SerDe's framing as it is.
#[derive(Clone)]
struct WholeRecords(Table);

impl SerDe for WholeRecords {
    fn deserialize(&mut self, record: &[u8], row: &mut RowWriter<'_>) -> Result<()> {
        row.field(0).unwrap().text(record);
        Ok(())
    }

    fn framing(&self) -> Option<std::sync::Arc<dyn hivelet_serde::Framing>> {
        self.0.serde().unwrap().framing()
    }
}

#[test]
fn quoted_line_ends_are_the_same_however_the_file_is_cut() {
    let mut random = fastrand::Rng::with_seed(2);
    for serde in ["csv", "opencsv"] {
        let (mut registry, framed) = (registry(), table(serde, "a string", &[]));
        registry.add_serde(&["whole"], move |_| Ok(WholeRecords(framed.clone())));
        let table = table_in(&registry, "whole", "record string", &[]).unwrap();
        for _ in 0..400 {
            let text = jumble(&["a", "bcdefghijk", ",", ",", "\"", "\"", "\n", "\r", "\\", " "], 120, &mut random);
            let contents = if random.u8(..4) == 0 { gzip(text.as_bytes()) } else { text.clone().into_bytes() };
            let rows = read_anyhow(ReadRequest::new(table.clone()), &contents, &mut random);
            assert_eq!(rows.ok().map(|rows| printed(&rows)), plain_csv_records(&text, serde == "opencsv"), "{text:?}");
        }
    }
}

#[test]
fn errors_and_bad_values_name_their_line() {
    let table = table("csv", "n int, s string", &[("skip.header.line.count", "1")]);
    let text = format!("\u{FEFF}n,s\r\n{}oops,c\n", "1,\"a\r\nb\"\r".repeat(500));
    let unclosed = format!("{text}2,\"d\n3,e\n");
    for split_bytes in [7, 1000, 1 << 20] {
        for encode in [<[u8]>::to_vec, gzip] {
            let request = ReadRequest::new(table.clone()).with_options(ScanOptions { split_bytes, block_rows: 64 });
            let whole = scan(request.clone(), &encode(text.as_bytes()));
            whole.collect(2).unwrap();
            assert_eq!(whole.bad_values()[0].location, Location::Line(1002));
            let error = scan(request, &encode(unclosed.as_bytes())).collect(2).unwrap_err();
            assert_eq!((error.file(), error.location()), (Some("data"), Some(Location::Line(1003))));
        }
    }
}

#[test]
fn written_files_read_back_in_every_layout() {
    let source = table("csv", "s string, n int", &[]);
    let all = read(&source, "\u{FEFF}\u{FEFF}mark,1\n蜂🐝,\n".as_bytes()).unwrap();
    let layouts: [&[_]; 5] = [
        &[],
        &[("skip.header.line.count", "2"), ("skip.footer.line.count", "3")],
        &[("textinputformat.record.delimiter", "<>"), ("skip.footer.line.count", "1")],
        &[("serialization.encoding", "UTF-16LE")],
        &[("serialization.encoding", "UTF-16"), ("skip.header.line.count", "1")],
    ];
    for (serde, properties) in ["delimited", "csv"].into_iter().flat_map(|serde| layouts.map(|layout| (serde, layout)))
    {
        let table = table(serde, "s string, n int", properties);
        for (rows, codec) in [(&all[..], "none"), (&all, "gzip"), (&[], "none"), (&[], "zstd")] {
            let options = WriteOptions { compression: Some(codec.into()), ..WriteOptions::default() };
            let contents = write_file(&table, &options, rows).unwrap();
            assert_eq!(exact(&read(&table, &contents).unwrap()), exact(rows), "{serde} {properties:?} {codec}");
        }
    }
}

#[test]
fn a_byte_inside_a_character_is_no_escape_or_quote() {
    let mut random = fastrand::Rng::with_seed(1);
    for (encoding, bytes, text) in [
        ("Shift_JIS", &b"\xB1\x95\x5C"[..], "ｱ表"),
        ("GBK", b"\xB1\xED\x81\x5C", "表乗"),
        ("Big5", b"\xB3\x5C", "許"),
        ("ISO-2022-JP", b"\x1B$B$\"\x1B(B", "あ"),
    ] {
        let table = table("opencsv", "a STRING, b STRING", &[("serialization.encoding", encoding)]);
        let file = [b"\"x\ny\",\"", bytes, b"\"\n"].concat().repeat(3);
        for _ in 0..20 {
            let rows = read_anyhow(ReadRequest::new(table.clone()), &file, &mut random).unwrap();
            assert_eq!(printed(&rows), vec![format!("x\ny|{text}"); 3], "{encoding}");
        }
    }
}
