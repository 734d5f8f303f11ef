//! The system refuses something in the middle of the work: it ends cleanly, with the old data whole and no litter.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use hivelet_engine::Session;
use hivelet_serde::{Block, Result, Schema};

use crate::sandbox::{Sandbox, program, succeeded, tree};

const FORMATS: [&str; 9] =
    ["textfile", "csvfile", "jsonfile", "xmlfile", "sequencefile", "rcfile", "avro", "orc", "parquet"];

const ROWS: usize = 3000;

/// A warehouse with a partitioned table `t`, an entry in the trash, and the rows of `rows.csv` as `source`.
fn sandbox() -> Sandbox {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    let rows = (0..ROWS).map(|n| format!("{n},x{:x}{:x},{}\n", random.u128(..), random.u128(..), n % 3));
    sandbox.write("rows.csv", "n,s,p\n".to_owned() + &rows.collect::<String>());
    sandbox.write("old.out", "an earlier result");
    fs::create_dir(sandbox.path("temporary")).unwrap();
    let script = "CREATE EXTERNAL TABLE source LIKE FILE 'rows.csv' LOCATION 'rows.csv';
        CREATE TABLE t (n INT, s STRING) PARTITIONED BY (p INT); INSERT INTO t VALUES (1, 'old', 0), (2, 'old', 7);
        CREATE TABLE gone AS SELECT 1; DROP TABLE gone";
    sandbox.stdout(&["-e", script]);
    sandbox
}

/// Every file and folder, but for SQLite's own, which a rollback may leave with other bytes.
fn files(sandbox: &Sandbox) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut files = tree(&sandbox.path(""));
    files.retain(|path, _| !path.to_string_lossy().contains("catalog.sqlite"));
    files
}

fn catalog(sandbox: &Sandbox) -> String {
    sandbox.stdout(&["-e", "SHOW DATABASES; SHOW TABLES; SHOW CREATE TABLE t; SELECT * FROM t"])
        + &sandbox.stdout(&["trash"])
}

/// Asserts that a command failed with a message that holds one of `causes`.
#[track_caller]
fn assert_failed(output: &Output, causes: &[&str], what: impl std::fmt::Debug) {
    let message = String::from_utf8_lossy(&output.stderr);
    let is_named = causes.iter().any(|cause| message.contains(cause));
    assert!(output.status.code() == Some(1) && is_named, "{what:?}: {}: {message}", output.status);
}

/// Runs a command under each of some rising limits until it succeeds, which it must not under the first.
#[track_caller]
fn until_it_fits(sandbox: &Sandbox, limits: impl Iterator<Item = String>, causes: &[&str], arguments: &[&str]) {
    let (old_catalog, old_files) = (catalog(sandbox), files(sandbox));
    for (failures, limit) in limits.enumerate() {
        let output = sandbox.limited(&[&limit], arguments).env("TMPDIR", sandbox.path("temporary")).output().unwrap();
        if output.status.success() {
            assert!(failures > 0, "{arguments:?} never failed");
            println!("{failures} faults in {arguments:?}");
            return;
        }
        assert_failed(&output, causes, (&limit, arguments));
        // What a failed command could not clear away, the next one does.
        assert_eq!(catalog(sandbox), old_catalog, "{limit} {arguments:?}");
        let now = files(sandbox);
        assert!(now == old_files, "{limit} {arguments:?}\n{:#?}", now.keys());
    }
    panic!("{arguments:?} never succeeded");
}

/// Ever more room for each file, in blocks of 512 bytes: first little, and then by `step`.
fn sizes(step: usize) -> impl Iterator<Item = String> {
    [0, 1].into_iter().chain((1..200).map(move |steps| steps * step)).map(|blocks| format!("-f {blocks}"))
}

const NO_ROOM: [&str; 2] = ["File too large", "catalog.sqlite: disk I/O error"];

#[test]
fn no_room_for_a_tables_files() {
    for format in FORMATS {
        let sandbox = sandbox();
        sandbox.stdout(&["-e", &format!("ALTER TABLE t SET FILEFORMAT {format}")]);
        until_it_fits(&sandbox, sizes(50), &NO_ROOM, &["-e", "INSERT OVERWRITE TABLE t SELECT * FROM source"]);
        assert_eq!(sandbox.stdout(&["-e", "SELECT count(*) FROM t"]), format!("{}\n", ROWS + 1));
    }
}

#[test]
fn no_room_for_the_catalog() {
    let partitions: String = (10..90).map(|p| format!(" PARTITION (p={p})")).collect();
    for statement in [
        "CREATE DATABASE d",
        "CREATE TABLE u AS SELECT 1",
        &format!("ALTER TABLE t ADD{partitions}"),
        "ALTER TABLE t RENAME TO u",
        "LOAD DATA LOCAL INPATH 'old.out' OVERWRITE INTO TABLE t PARTITION (p=0)",
        "DROP TABLE t",
    ] {
        // The step is a page of SQLite's.
        until_it_fits(&sandbox(), sizes(8), &NO_ROOM, &["-e", statement]);
    }
    until_it_fits(&sandbox(), sizes(8), &NO_ROOM, &["trash", "restore", "1"]);
    until_it_fits(&sandbox(), sizes(8), &NO_ROOM, &["trash", "empty"]);
}

#[test]
fn no_room_for_a_conversion() {
    let sandbox = sandbox();
    for format in FORMATS {
        until_it_fits(
            &sandbox,
            sizes(150),
            &NO_ROOM,
            &["convert", "rows.csv", "old.out", "--overwrite", "--to", format],
        );
    }
    for format in ["orc", "csv"] {
        let arguments = ["convert", "rows.csv", "parts", "--overwrite", "--to", format, "--partition-by", "p"];
        until_it_fits(&sandbox, sizes(50), &NO_ROOM, &arguments);
    }
}

#[test]
fn no_room_for_a_spill() {
    let sandbox = sandbox();
    for query in [
        "SELECT * FROM source ORDER BY s",
        "SELECT s, count(*) FROM source GROUP BY s",
        "SELECT count(*) FROM source a JOIN source b ON a.s = b.s",
        "SELECT max(s) OVER (PARTITION BY p) FROM source",
    ] {
        let script = format!("SET hivelet.memory.limit=100KB; SET hivelet.split.size=20KB; {query}");
        until_it_fits(&sandbox, sizes(300), &["cannot spill"], &["-e", &script]);
    }
}

#[test]
fn few_open_files() {
    // With fewer, the system cannot even load the program.
    let counts = || (4..=40).map(|count| format!("-n {count}"));
    let causes = ["Too many open files", "unable to open database file"];
    let (sandbox, threads) = (sandbox(), "--hiveconf=hivelet.threads=2");
    for script in [
        "INSERT OVERWRITE TABLE t SELECT n, s, n % 100 FROM source WHERE n < 300",
        "SET hivelet.memory.limit=10KB; SELECT count(*) FROM t a JOIN t b ON a.s = b.s",
    ] {
        until_it_fits(&sandbox, counts(), &causes, &[threads, "-e", script]);
    }
    let convert = [threads, "convert", "../warehouse/t", "parts", "--to", "parquet", "--partition-by", "p"];
    until_it_fits(&sandbox, counts(), &causes, &convert);
    assert_eq!(sandbox.stdout(&["-e", "SELECT count(*), count(DISTINCT p) FROM 'parts'"]), "300\t100\n");
}

fn chmod(mode: &str, path: &Path) {
    assert!(Command::new("chmod").args(["-R", mode]).arg(path).status().unwrap().success());
}

/// Runs commands as a user whom permissions bind, which root is not.
fn ordinary_user(sandbox: &Sandbox) -> impl Fn(&[&str]) -> Output {
    let is_root = sandbox.path("work").metadata().unwrap().uid() == 0;
    let (copy, folder) = (Sandbox::new(), sandbox.path(""));
    // The checkout may be closed to that user. A copy by this process could still be open in a child when it is run.
    assert!(Command::new("cp").arg(program()).arg(copy.path("hivelet")).status().unwrap().success());
    [copy.path(""), folder].iter().for_each(|folder| chmod("a+rwX", folder));
    move |arguments| {
        const NOBODY: u32 = 65534;
        let mut command = sandbox.inside(Command::new(copy.path("hivelet")), arguments);
        if is_root { command.uid(NOBODY).gid(NOBODY) } else { &mut command }.output().unwrap()
    }
}

#[test]
fn a_file_or_folder_that_may_not_be_read() {
    let sandbox = sandbox();
    let (run, before) = (ordinary_user(&sandbox), files(&sandbox));
    for closed in ["p=7/000000_0", "p=7"] {
        let path = sandbox.path("warehouse/t").join(closed);
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o000)).unwrap();
        for arguments in [
            &["-e", "SELECT count(*) FROM t"][..],
            &["-e", "INSERT OVERWRITE TABLE t SELECT n, s, 0 FROM t"],
            &["cat", "../warehouse/t"],
            &["convert", "../warehouse/t", "old.out", "--overwrite", "--to", "csv"],
        ] {
            assert_failed(&run(arguments), &[&format!("{closed}: Permission denied")], arguments);
        }
        assert_eq!(succeeded(run(&["-e", "SELECT n FROM t WHERE p = 0"])), "1\n");
        chmod("a+rwX", &path);
        assert!(files(&sandbox) == before, "{closed}");
    }
}

#[test]
fn a_warehouse_or_folder_that_may_not_be_written() {
    let sandbox = sandbox();
    let (run, before) = (ordinary_user(&sandbox), (catalog(&sandbox), files(&sandbox)));
    let writes = [
        "INSERT INTO t VALUES (3, 'new', 0), (4, 'new', 7)",
        "INSERT OVERWRITE TABLE t VALUES (3, 'new', 0), (4, 'new', 7)",
        "LOAD DATA INPATH 'old.out' INTO TABLE t PARTITION (p=7)",
        "TRUNCATE TABLE t",
    ];
    let others = ["CREATE TABLE u (n INT)", "DROP TABLE t", "ALTER TABLE t RENAME TO u"];
    for (closed, statements) in [("warehouse", [&writes[..], &others].concat()), ("warehouse/t/p=7", writes.into())] {
        chmod("a-w", &sandbox.path(closed));
        assert_eq!(succeeded(run(&["-e", "SELECT sum(n) FROM t"])), "3\n");
        for statement in statements {
            assert_failed(&run(&["-e", statement]), &["Permission denied", "read-only"], (closed, statement));
        }
        chmod("a+w", &sandbox.path(closed));
        assert!((catalog(&sandbox), files(&sandbox)) == before, "{closed}");
    }
    chmod("a-w", &sandbox.path("work"));
    assert_failed(
        &run(&["convert", "rows.csv", "old.out", "--overwrite", "--to=orc"]),
        &["Permission denied"],
        "convert",
    );
    chmod("a+w", &sandbox.path("work"));
    assert!(files(&sandbox) == before.1);
}

/// Counts rows, and harms a file once: before the scan, or at its first block.
struct Harming<F> {
    harm: Option<F>,
    at_start: bool,
    rows: usize,
}

impl<F: FnOnce() + Send> hivelet_engine::Output for Harming<F> {
    fn begin(&mut self, _: &Schema, _: bool) -> Result<()> {
        self.harm.take_if(|_| self.at_start).into_iter().for_each(|harm| harm());
        Ok(())
    }

    fn rows(&mut self, block: Block) -> Result<()> {
        self.harm.take().into_iter().for_each(|harm| harm());
        self.rows += block.len();
        Ok(())
    }

    fn text(&mut self, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn notice(&mut self, _: &str) {}
}

#[test]
fn a_file_that_vanishes_or_shrinks_during_a_scan() {
    let sandbox = sandbox();
    let mut session = Session::new(hivelet_formats::registry(), sandbox.path("warehouse")).unwrap();
    session.query("SET hivelet.threads=1; SET hivelet.split.size=8KB; SET hivelet.block.rows=100").unwrap();
    for (format, compressed) in FORMATS.map(|format| (format, false)).into_iter().chain([("textfile", true)]) {
        let create = format!("CREATE TABLE u STORED AS {format} AS SELECT * FROM source");
        session.query(&format!("SET hive.exec.compress.output={compressed}; DROP TABLE u; {create}")).unwrap();
        let (path, bytes) = tree(&sandbox.path("warehouse/u")).pop_first().unwrap();
        let bytes = bytes.unwrap();
        for (at_start, left) in
            [true, false].into_iter().flat_map(|at| [None, Some(0), Some(bytes.len() / 2)].map(|left| (at, left)))
        {
            let harm = || match left {
                None => fs::remove_file(&path).unwrap(),
                Some(left) => File::options().write(true).open(&path).unwrap().set_len(left as u64).unwrap(),
            };
            let mut output = Harming { harm: Some(harm), at_start, rows: 0 };
            match session.run("SELECT * FROM u", &mut output) {
                Ok(()) => assert!(output.rows == ROWS && !at_start, "{format} {left:?}: {} rows", output.rows),
                Err(error) => assert!(error.to_string().contains("000000_0"), "{format} {left:?}: {error}"),
            }
            fs::write(&path, &bytes).unwrap();
        }
    }
}

/// Commands that print more than a pipe holds.
const PRINTING: [&[&str]; 6] = [
    &["-S", "-e", "SELECT * FROM source"],
    &["-S", "--to=table", "-e", "SELECT * FROM source"],
    &["-S", "--to=jsonl", "-e", "SELECT * FROM source"],
    &["-S", "-e", "dfs -cat rows.csv"],
    &["cat", "rows.csv"],
    &["convert", "rows.csv", "-", "--to", "avro"],
];

#[test]
fn a_closed_pipe_is_quiet() {
    let sandbox = sandbox();
    let before = files(&sandbox);
    for arguments in PRINTING {
        let mut child = sandbox.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(141), ""), "{arguments:?}");
        assert!(files(&sandbox) == before, "{arguments:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn output_to_a_full_device_is_an_error() {
    let (sandbox, full) = (sandbox(), || File::options().write(true).open("/dev/full").unwrap());
    let short: [&[&str]; 5] = [
        &["-e", "SELECT 1"],
        &["-e", "SET hive.exec.parallel"],
        &["schema", "rows.csv"],
        &["trash"],
        &["completions", "zsh"],
    ];
    for arguments in PRINTING.into_iter().chain(short) {
        assert_failed(&sandbox.command(arguments).stdout(full()).output().unwrap(), &["No space left"], arguments);
    }
    assert_eq!(succeeded(sandbox.command(&["-e", "SELECT 1"]).stderr(full()).output().unwrap()), "1\n");
}
