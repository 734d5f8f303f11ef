//! Cuts and changes a file of every format and codec.
//!
//! A seeded sample of places is tried. With `HIVELET_SEEDS=N` each file is cut at every offset, and each of its bytes is
//! changed in N ways.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use hivelet_robustness::{Case, MEMORY_CAP, Rows, cases, check, read, with_peak_memory};
use hivelet_serde::testing::{Generator, write_file};
use hivelet_serde::{Block, Column, DataType, ErrorKind, ReadRequest, WriteOptions};

use crate::table;

const SAMPLED_PLACES: usize = 24;

/// What a format can tell of a cut.
#[derive(Clone, Copy, PartialEq)]
enum Cuts {
    /// The file has an end that shows.
    All,
    /// It is made of parts that each show their end. A cut between two leaves a whole, shorter file.
    InsideParts,
    /// Likewise, but white space lies between the parts.
    InsideRows,
    /// Its last row may be shortened unseen.
    None,
}

fn cuts_found(case: &Case, file: &[u8]) -> Cuts {
    match case.target {
        "orc" | "parquet" | "xml" => Cuts::All,
        "json" if file.starts_with(b"[") => Cuts::All,
        "json" if case.table.properties().get("ignore.malformed.json").is_some() => Cuts::None,
        "json" if case.options.compression.is_none() => Cuts::InsideRows,
        "text" if case.options.compression.is_none() => Cuts::None,
        _ => Cuts::InsideParts,
    }
}

/// The offset from which checksums cover all that bears on the rows, if they do.
fn checked_from(case: &Case, file: &[u8]) -> Option<usize> {
    let header = || Some(write_file(&case.table, &case.options, &[]).unwrap().len());
    match (case.target, case.options.compression.as_deref()?) {
        ("avro", "snappy" | "bzip2" | "xz" | "zstd") => header(),
        ("sequencefile" | "rcfile", "gzip" | "deflate" | "bzip2" | "zstd") => header(),
        ("text" | "json" | "xml", "gzip" | "deflate" | "bzip2" | "zstd" | "lzop") => Some(0),
        ("text", "lz4") if file.starts_with(b"\x04\x22\x4d\x18") => Some(0),
        // One byte says whether a frame is to be skipped.
        ("text", "snappy") if file.starts_with(b"\xff") => Some(11),
        _ => None,
    }
}

/// The rows of a file that may be damaged, unless it is refused.
fn rows(case: &Case, file: &[u8]) -> Option<Rows> {
    let read = read(&case.file_name, file, ReadRequest::new(case.table.clone()));
    read.inspect_err(|error| assert!(!matches!(error.kind(), ErrorKind::Io(_)), "the system is blamed: {error}")).ok()
}

fn try_cut(case: &Case, file: &[u8], whole: &Rows, place: usize) {
    let Some(left) = rows(case, &file[..place]) else { return };
    let found = cuts_found(case, file);
    assert!(whole.starts_with(&left[..left.len().saturating_sub((found == Cuts::None).into())]), "rows have changed");
    assert!(found != Cuts::All || left == *whole, "rows are lost");
    let is_between_parts = || rows(case, &file[..place - 1]).is_none() && rows(case, &file[..place + 1]).is_none();
    assert!(found != Cuts::InsideParts || is_between_parts(), "a cut inside a part passes");
}

/// Gives how many damaged files were read, and what went wrong.
fn damage(case: &Case, random: &mut Rng, changes: Option<usize>) -> (usize, Vec<String>) {
    let file = case.file();
    let whole =
        rows(case, &file).filter(|rows| !rows.is_empty()).unwrap_or_else(|| panic!("{} has no rows", case.label));
    let (checked_from, mut count, mut faults) = (checked_from(case, &file), 0, Vec::new());
    let mut attempt = |what: String, damaged: &[u8], way: u8, judge: &dyn Fn()| {
        let (outcome, peak) =
            with_peak_memory(|| catch_unwind(AssertUnwindSafe(|| (judge(), check(case, way, damaged)))));
        count += 1;
        faults.extend((outcome.is_err() || peak > MEMORY_CAP).then(|| format!("{}, {what}, {peak} bytes", case.label)));
    };
    for place in random.choose_multiple(0..file.len(), changes.map_or(SAMPLED_PLACES, |_| file.len())) {
        if place > 0 {
            attempt(format!("cut at {place}"), &file[..place], 3, &|| try_cut(case, &file, &whole, place));
        }
        let mut bytes = vec![0, 0x7F, 0xFF, file[place] ^ 1, file[place] ^ 2, file[place] ^ 0x80, random.u8(..)];
        bytes.retain(|&byte| byte != file[place]);
        for byte in random.choose_multiple(bytes, changes.unwrap_or(1)) {
            let changed = [&file[..place], &[byte], &file[place + 1..]].concat();
            attempt(format!("byte {place} changed to {byte}"), &changed, random.u8(1..4), &|| {
                let is_changed = rows(case, &changed).is_some_and(|rows| rows != whole);
                assert!(!is_changed || checked_from.is_none_or(|from| place < from), "a checksum is not verified");
            });
        }
    }
    (count, faults)
}

fn damage_all(targets: &[&str]) {
    let changes = std::env::var("HIVELET_SEEDS").ok().map(|count| count.parse().unwrap());
    let (own, mut random) = (cases().iter().filter(|case| targets.contains(&case.target)), Rng::with_seed(1));
    let (counts, faults): (Vec<_>, Vec<_>) = own.map(|case| damage(case, &mut random, changes)).unzip();
    println!("{targets:?}: {} damaged copies of {} files", counts.iter().sum::<usize>(), counts.len());
    assert!(!counts.is_empty() && faults.concat().is_empty(), "{:#?}", faults.concat());
}

#[test]
fn text() {
    damage_all(&["text", "json", "xml"]);
}

#[test]
fn avro() {
    damage_all(&["avro"]);
}

#[test]
fn hadoop() {
    damage_all(&["sequencefile", "rcfile", "lazybinary"]);
}

#[test]
fn orc() {
    damage_all(&["orc"]);
}

#[test]
fn parquet() {
    damage_all(&["parquet"]);
}

fn places_of(part: &[u8], file: &[u8]) -> Vec<usize> {
    (0..file.len()).filter(|&at| file[at..].starts_with(part)).collect()
}

#[test]
fn a_wrong_sync_marker_is_found() {
    for (format, codec) in [("avro", None), ("sequencefile", None), ("sequencefile", Some("lz4")), ("rcfile", None)] {
        let (table, mut generator) = (table(format, "a STRING, b STRING", &[]), Generator::new(0));
        let options = WriteOptions { compression: codec.map(String::from), ..WriteOptions::default() };
        let blocks: Vec<_> = (0..9).map(|_| generator.block(table.schema(), 1500, |_| false)).collect();
        let mut file = write_file(&table, &options, &blocks).unwrap();
        let header = write_file(&table, &options, &[]).unwrap().len();
        let places = places_of(&file[header - 16..header], &file);
        assert!(places.len() > 1, "{format}");
        file[places[1] + 7] ^= 1;
        let error = read("data", &file, ReadRequest::new(table)).unwrap_err();
        assert!(error.message().contains("sync mark"), "{format}: {error}");
    }
}

#[test]
fn a_changed_parquet_page_is_found() {
    let table = table("parquet", "word STRING", &[("parquet.compression", "UNCOMPRESSED")]);
    let block = Block::new(vec![Column::collect(&DataType::String, ["a", "needle", "z"])], 3);
    let mut file = write_file(&table, &WriteOptions::default(), &[block]).unwrap();
    let place = places_of(b"needle", &file)[0];
    file[place] ^= 1;
    assert!(read("data", &file, ReadRequest::new(table)).unwrap_err().message().contains("checksum"));
}
