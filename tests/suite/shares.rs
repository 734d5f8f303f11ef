//! The shares of a table hold each of its rows once, in order, however it is cut.

use std::fs;
use std::path::Path;

use hivelet_engine::{Rows, Session};
use hivelet_formats::{Reader, Share, registry};
use hivelet_serde::{Block, Column, Control, DataType, Schema, WriteOptions, Writer};

fn text(reader: &Reader) -> String {
    let mut rows = Rows::default();
    rows.blocks = reader.blocks().map(Result::unwrap).collect();
    rows.to_string()
}

/// Checks shares of several sizes, and says how many the smallest size made.
fn check(path: &Path) -> usize {
    let reader = hivelet_formats::open(path).unwrap();
    let size: u64 = reader.dataset().groups.iter().flat_map(|group| &group.files).map(|file| file.size()).sum();
    let (whole, mut count) = (text(&reader), 0);
    for bytes in [size / 2, size / 11] {
        let shares = Share::plan(reader.dataset(), bytes).unwrap();
        let shares: Vec<Share> = serde_json::from_str(&serde_json::to_string(&shares).unwrap()).unwrap();
        let parts: Vec<_> = shares.iter().map(|share| text(&share.reader(registry()).unwrap())).collect();
        assert!(parts.concat() == whole, "{} in shares of {bytes} bytes", path.display());
        count = parts.iter().filter(|part| !part.is_empty()).count();
    }
    count
}

#[test]
fn large_files_of_every_format_are_cut() {
    let folder = tempfile::tempdir().unwrap();
    let (registry, columns) = (registry(), "id INT, note STRING".parse::<Schema>().unwrap());
    // A SequenceFile's splits are the largest, at 2 MiB.
    for (name, note_bytes) in
        [("a.txt", 9), ("a.seq", 5000), ("a.rc", 999), ("a.avro", 999), ("a.orc", 9), ("a.parquet", 9), ("a.xml", 9)]
    {
        let (path, format) = (folder.path().join(name), registry.split_extension(name).0.unwrap());
        let table = registry.file_definition(format, columns.clone()).unwrap().with("orc.stripe.size", "1");
        let encoder = registry.resolve(&table).unwrap().encoder(&WriteOptions::default()).unwrap();
        let mut writer = Writer::new(&encoder, Box::new(fs::File::create(&path).unwrap()), 1).unwrap();
        for ids in (0..600).step_by(50).map(|first| first..first + 50) {
            let notes = Vec::from_iter(ids.clone().map(|id| format!("n{id:0>note_bytes$}")));
            let notes = Column::collect(&DataType::String, notes.iter().map(String::as_str));
            writer.write(Block::new(vec![Column::collect(&DataType::Int, ids), notes], 50)).unwrap();
            writer.flush().unwrap();
        }
        writer.finish().unwrap();
        assert_eq!(check(&path) > 1, name != "a.xml", "{name}");
    }
}

#[test]
fn no_cut_falls_inside_a_record() {
    let folder = tempfile::tempdir().unwrap();
    let each = |row: fn(usize) -> String| Vec::from_iter((0..97).map(row));
    for (name, contents) in [
        (
            "quoted.csv",
            format!("\u{feff}id,note\r\n{}", each(|id| format!("{id},\"{}\"", "1,a\r\n".repeat(id % 9))).join("\r\n")),
        ),
        ("pretty.json", each(|id| format!("{{\"id\": {id}, \"in\": [\n{{\"a\": 1}},\n{{\"a\": 2}}\n]}}\n")).concat()),
        ("array.json", format!("[\n{}\n]", each(|id| format!("{{\"id\": {id}}}")).join(",\n"))),
        ("000000_0", each(|id| format!("{id}\u{1}{}", "x".repeat(id * id % 70))).join("\r\n")),
    ] {
        fs::write(folder.path().join(name), contents).unwrap();
        assert!(check(&folder.path().join(name)) > 5, "{name}");
    }
}

#[test]
fn small_files_go_together_with_their_own_layouts_and_partitions() {
    let folder = tempfile::tempdir().unwrap();
    for day in 10..40 {
        let partition = folder.path().join(format!("day={day}"));
        fs::create_dir(&partition).unwrap();
        fs::write(partition.join("a.csv"), if day % 2 == 0 { "id,name\n1,a\n" } else { "name,id\nb,2\n" }).unwrap();
    }
    assert_eq!(check(folder.path()), 15);
}

#[test]
fn a_file_that_changed_since_planning_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.csv");
    fs::write(&path, "id\n1\n").unwrap();
    let share = Share::whole(hivelet_formats::open(&path).unwrap().dataset()).unwrap();
    fs::write(&path, "id\n22\n").unwrap();
    let error = share.reader(registry()).unwrap().for_each(|_| Ok(())).unwrap_err().to_string();
    assert!(error.contains("a.csv") && error.contains("has changed"), "{error}");
}

#[test]
fn a_session_plans_the_wanted_partitions_and_another_reads_them() {
    let (warehouse, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let mut session = Session::new(registry(), &warehouse).unwrap();
    let script = "CREATE TABLE t (id INT) PARTITIONED BY (day INT) STORED AS SEQUENCEFILE;
        INSERT INTO t PARTITION (day) VALUES (1, 1), (2, 2), (20, 2);
        ALTER TABLE t REPLACE COLUMNS (id BIGINT, note STRING);
        INSERT INTO t PARTITION (day) VALUES (3, 'new', 3)";
    session.query(script).unwrap();
    assert_eq!(session.files_of("t", Some("false")).unwrap().groups.len(), 0);
    let files = session.files_of("default.t", Some("day > 1 AND id < 10")).unwrap();
    assert_eq!(files.groups.len(), 2);

    let mut other = Session::new(registry(), &elsewhere).unwrap();
    other.attach("share", Share::whole(&files).unwrap().dataset(&registry()).unwrap());
    assert_eq!(other.query("SELECT * FROM 'share' WHERE id < 10").unwrap().to_string(), "2\tNULL\t2\n3\tnew\t3\n");
}

#[test]
fn a_prepared_query_reads_the_same_files_each_time() {
    let warehouse = tempfile::tempdir().unwrap();
    let mut session = Session::new(registry(), &warehouse).unwrap();
    let script = "CREATE TABLE t (id INT); INSERT INTO t VALUES (1), (2); SELECT * FROM t";
    let query = session.prepare(script, &mut Rows::default()).unwrap().unwrap();
    assert!(session.prepare("INSERT OVERWRITE TABLE t VALUES (3)", &mut Rows::default()).unwrap().is_none());
    for _ in 0..2 {
        let mut rows = 0;
        let count = |len| {
            rows += len;
            Ok(())
        };
        query.run(&Control::default(), |block| Ok(block.len()), count).0.unwrap();
        assert_eq!(rows, 2);
    }
}
