//! Many files as one table, and outputs on disk.

use std::fs;
use std::path::Path;

use hivelet_formats::{Control, ErrorKind, Input, Output, convert, open};
use tempfile::TempDir;

use crate::{contents, expect, file, refusal};

fn folder(files: &[(&str, &str)]) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

fn names(folder: impl AsRef<Path>) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn files_merge_by_the_names_of_their_columns() {
    let root =
        folder(&[("1.csv", "a,b\n1,x\n"), ("2.csv", "B;c;a\ny;true;2,5\n"), ("3.csv", ""), ("_SUCCESS", "done")]);
    let (columns, rows) = ("a double, b string, c boolean", ["1.0|x|NULL", "2.5|y|true"]);
    expect(Input::path(&root), columns, &rows);
    expect(Input::path(root.path().join("*")).columns(["C", "a"]), "c boolean, a double", &["NULL|1.0", "true|2.5"]);
    assert!(open(&root).unwrap().ddl().unwrap().contains("no LOCATION, since the files differ"));

    for formats in [["orc", "parquet"], ["avro", "avro"], ["rc", "seq"]] {
        let typed = tempfile::tempdir().unwrap();
        for (index, format) in formats.into_iter().enumerate() {
            let text = ["a,b\n1,x\n", "c,a\ntrue,2.50\n"][index];
            file(text)
                .open()
                .unwrap()
                .write_to(Output::path(typed.path().join(index.to_string())).format(format))
                .unwrap();
        }
        expect(Input::path(&typed), "a decimal(21,2), b string, c boolean", &["1.00|x|NULL", "2.50|NULL|true"]);
    }
    let mixed = folder(&[("a", "a,b\n1,2\n"), ("b", "{\"a\":1}")]);
    assert!(refusal(Input::path(&mixed)).contains("one format at a time"));
}

#[test]
fn folders_are_typed_columns() {
    let root = folder(&[
        ("day=2024-01-31/hour=07/n=1/who=a%2Fb/0.csv", "v\n1\n"),
        ("day=__HIVE_DEFAULT_PARTITION__/hour=11/n=-2/who=c/0.csv", "v\n2\n"),
    ]);
    let (columns, rows) =
        ("v bigint, day date, hour string, n bigint, who string", ["1|2024-01-31|07|1|a/b", "2|NULL|11|-2|c"]);
    expect(Input::path(&root), columns, &rows);
    expect(Input::path(root.path().join("*/hour=07/*/*/*.csv")), columns, &rows[..1]);
    expect(Input::path(&root).columns(["who"]), "who string", &["a/b", "c"]);
}

#[test]
fn partitions_and_sized_files_keep_the_order_of_their_rows() {
    let root = tempfile::tempdir().unwrap();
    let lines: String = (0..6000).map(|n| format!("{n},../{}\n", n % 40)).collect();
    let reader = file(format!("n,k\n{lines}")).open().unwrap();
    let mut rows = contents(&reader).1;

    let sized = reader.write_to(Output::path(root.path().join("sized")).format("csv").file_size(10_000)).unwrap();
    let sizes: Vec<_> = sized.files.iter().map(|file| file.metadata().unwrap().len()).collect();
    assert!(
        sizes.len() > 4 && sizes[..sizes.len() - 1].iter().all(|size| (10_000..12_500).contains(size)),
        "{sizes:?}"
    );
    assert_eq!(contents(&open(root.path().join("sized")).unwrap()).1, rows);

    let parted = reader.write_to(Output::path(root.path().join("by.parquet")).partition_by(["k"])).unwrap();
    assert_eq!((parted.rows, parted.files.len()), (6000, 40));
    rows.sort_by_key(|row| row.split('|').nth(1).map(str::to_owned));
    assert_eq!(contents(&open(root.path().join("by.parquet")).unwrap()).1, rows);
    assert_eq!(names(&root), ["by.parquet", "sized"]);
}

#[test]
fn an_extension_names_the_format_and_the_codec() {
    let root = folder(&[("in", "a,b\n1,x\n")]);
    for (name, start) in [
        ("o.tsv", &b"a\tb\n1\tx\n"[..]),
        ("o.ndjson", b"{\"a\":1,"),
        ("o.csv.gz", b"\x1f\x8b"),
        ("o.json.snappy", b"\0"),
    ] {
        let path = root.path().join(name);
        convert(root.path().join("in"), &path).unwrap();
        assert!(fs::read(&path).unwrap().starts_with(start), "{name}");
        expect(Input::path(path), "a bigint, b string", &["1|x"]);
    }
    convert(root.path().join("in"), root.path().join("o.parquet")).unwrap();
    assert_eq!(open(root.path().join("o.parquet")).unwrap().dataset().codecs, ["snappy"]);
    assert!(convert(root.path().join("in"), root.path().join("o.parquet.gz")).is_err());
}

#[test]
fn nothing_is_lost_or_left_behind() {
    let root = folder(&[("in/a.csv", "a,b\n1,\"x\ny\"\n"), ("old.txt", "old"), ("dir/keep", "old")]);
    let (at, control) = (|name: &str| root.path().join(name), Control::default());
    std::os::unix::fs::symlink(at("in"), at("link")).unwrap();
    let reader = Input::path(at("in")).control(control.clone()).open().unwrap();
    let refused = |output: Output| reader.write_to(output).unwrap_err().to_string();
    let replacing = |name| Output::path(at(name)).format("csv").overwrite(true);

    assert!(refused(Output::path(at("old.txt"))).contains("--overwrite"));
    assert!(refused(Output::path(at("old.txt")).overwrite(true)).contains("column b"));
    assert!(refused(replacing("dir")).contains("this is a folder"));
    for name in ["in/a.csv", "link/a.csv", "in/", "dir/../in/", "./"] {
        assert!(refused(replacing(name)).contains("being read"), "{name}");
    }
    drop(replacing("old.txt").create(reader.schema()).unwrap());
    assert_eq!([fs::read(at("old.txt")).unwrap(), fs::read(at("dir/keep")).unwrap()], [b"old"; 2]);

    reader.write_to(replacing("dir/")).unwrap();
    assert_eq!(names(at("dir")), ["part-00000.csv"]);
    control.cancel();
    assert_eq!(reader.write_to(replacing("new")).unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(names(&root), ["dir", "in", "link", "old.txt"]);
}

#[test]
fn files_end_at_their_size_when_rows_come_slowly() {
    let (root, lines) = (tempfile::tempdir().unwrap(), (0..200).map(|n| format!("{}\n", 100_000 + n)));
    let reader = file(format!("n\n{}", lines.collect::<String>())).open().unwrap();
    let block = reader.blocks().next().unwrap().unwrap();
    let output = Output::path(root.path().join("sized")).format("csv").file_size(8000).threads(2);
    let mut writer = output.create(reader.schema()).unwrap();
    for _ in 0..30 {
        writer.write(block.clone()).unwrap();
        // Each chunk is then encoded before the next one comes.
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    let sizes: Vec<_> = writer.finish().unwrap().files.iter().map(|file| file.metadata().unwrap().len()).collect();
    assert!(sizes.len() == 5 && sizes.iter().all(|&size| size < 10_000), "{sizes:?}");
}

#[test]
fn the_control_of_an_output_cancels_a_conversion() {
    let (folder, control) = (tempfile::tempdir().unwrap(), Control::default());
    control.cancel();
    let output = Output::path(folder.path().join("rows.csv")).control(control);
    let error = file("a\n1\n").open().unwrap().write_to(output).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
