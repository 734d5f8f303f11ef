//! Writes that are killed, fail or are cancelled before each change to the disk.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::*;

const SETUP: &str = "
    CREATE TABLE t (n INT) PARTITIONED BY (a STRING, b INT);
    INSERT INTO t VALUES (1, 'x', 1), (2, 'x', 2), (3, 'y', 1);
    CREATE TABLE u (n INT);
    INSERT INTO u VALUES (4);
    INSERT INTO u VALUES (5)";

const WRITES: [&str; 8] = [
    "INSERT OVERWRITE TABLE t VALUES (7, 'x', 1), (8, 'y', 1), (9, 'z', 1)",
    "FROM u INSERT INTO t SELECT n, 'x', n INSERT OVERWRITE TABLE u SELECT n + 1",
    "CREATE TABLE v AS SELECT * FROM u",
    "LOAD DATA INPATH '${hiveconf:hive.metastore.warehouse.dir}/u' OVERWRITE INTO TABLE t PARTITION (a='x', b=1)",
    "ALTER TABLE t DROP PARTITION (a='x') PURGE",
    "ALTER TABLE t RENAME TO w",
    "TRUNCATE TABLE t",
    "DROP TABLE t",
];

/// The rows of every table, the folders and files that hold them, and the size of the trash.
fn state(warehouse: &Path) -> String {
    let mut session = open(warehouse);
    let tables = run(&mut session, "SHOW TABLES");
    let rows: String =
        tables.lines().map(|name| run(&mut session, &format!("SELECT '{name}', * FROM {name}"))).collect();
    assert_no_litter(warehouse);
    let files: Vec<_> = tree(warehouse).into_keys().filter(|path| !path.starts_with(".hivelet")).collect();
    let trash = (session.trash().unwrap().len(), tree(&warehouse.join(".hivelet/trash")).len());
    format!("{tables}{rows}{files:?}{trash:?}")
}

/// Runs `work`, and gives a copy of the warehouse as a kill before each of its steps would leave it.
fn kills(warehouse: &Path, work: impl FnOnce()) -> Vec<TempDir> {
    let (copies, warehouse) = (Rc::new(RefCell::new(Vec::new())), warehouse.to_owned());
    let kept = copies.clone();
    let copy = move || {
        let copy = tempfile::tempdir()?;
        copy_tree(&warehouse, copy.path());
        kept.borrow_mut().push(copy);
        Ok(())
    };
    with_hook(copy, work);
    copies.take()
}

#[test]
fn a_kill_at_any_step_leaves_the_old_state_or_the_new() {
    for write in WRITES {
        let mut fixture = Fixture::new(SETUP);
        let warehouse = fixture.path("warehouse");
        let old = state(&warehouse);
        let copies = kills(&warehouse, || drop(fixture.run(write)));
        let new = state(&warehouse);
        let mut states: Vec<_> = copies.iter().map(|copy| state(copy.path())).collect();
        states.dedup();
        assert_eq!(states, [old, new], "{write}");
    }
}

#[test]
fn a_kill_while_another_is_undone_loses_nothing() {
    let mut fixture = Fixture::new(SETUP);
    let warehouse = fixture.path("warehouse");
    let old = state(&warehouse);
    let mut undone = 0;
    for copy in kills(&warehouse, || drop(fixture.run(WRITES[0]))).iter().step_by(5) {
        let mut outcome = String::new();
        let again = kills(copy.path(), || outcome = state(copy.path()));
        undone += if outcome == old { again.len() } else { 0 };
        again.iter().for_each(|copy| assert_eq!(state(copy.path()), outcome));
    }
    assert!(undone > 10, "{undone}");
}

/// Runs `write` once for each of its steps, with `fault` asked before every step from that one on.
fn with_faults(write: &str, fault: fn(&crate::Control, usize) -> io::Result<()>) {
    let base = Fixture::new(SETUP);
    let old = state(&base.path("warehouse"));
    let mut outcomes = BTreeSet::new();
    for first in 0.. {
        let copy = tempfile::tempdir().unwrap();
        copy_tree(&base.path("warehouse"), copy.path());
        let (mut session, steps) = (open(copy.path()), Rc::new(Cell::new(0usize)));
        let (control, taken) = (session.control(), steps.clone());
        let hook =
            move || taken.replace(taken.get() + 1).checked_sub(first).map_or(Ok(()), |since| fault(&control, since));
        match with_hook(hook, || session.query(write)) {
            Ok(_) => drop(outcomes.insert(run(&mut session, "SHOW TABLES") + &run(&mut session, "SELECT * FROM u"))),
            Err(error) => assert_eq!(state(copy.path()), old, "{write}: step {first}: {error}"),
        }
        if steps.get() <= first {
            assert_ne!(state(copy.path()), old);
            break;
        }
    }
    assert_eq!(outcomes.len(), 1, "{write}");
}

#[test]
fn an_error_at_any_step_changes_nothing() {
    for write in [WRITES[0], WRITES[3]] {
        with_faults(write, |_, since| if since == 0 { Err(io::ErrorKind::Other.into()) } else { Ok(()) });
    }
}

#[test]
fn a_disk_that_stays_full_changes_nothing() {
    with_faults(WRITES[0], |_, _| Err(io::ErrorKind::StorageFull.into()));
}

#[test]
fn a_cancel_at_any_step_changes_all_or_nothing() {
    with_faults(WRITES[1], |control, _| {
        control.cancel();
        Ok(())
    });
}

#[test]
fn a_failed_write_leaves_every_file_as_it_was() {
    let mut fixture = Fixture::new(SETUP);
    fixture.write("one.txt", "1\n");
    fixture.write("acid/delta_1_1/bucket_0", "1\n");
    fixture.run(
        "CREATE TABLE s (v STRING) PARTITIONED BY (p INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
         INSERT INTO s VALUES ('a', 1);
         CREATE EXTERNAL TABLE single (n INT) LOCATION '${dir}/one.txt';
         CREATE EXTERNAL TABLE acid (n INT) LOCATION '${dir}/acid';
         CREATE EXTERNAL TABLE far (n INT) LOCATION 'wasb://container/t';
         CREATE TABLE outer_one (n INT) LOCATION '${dir}'",
    );
    let before = fixture.files();
    for (write, cause) in [
        ("INSERT OVERWRITE TABLE s VALUES ('b', 1), ('c,d', 2)", "ESCAPED BY"),
        ("FROM u INSERT OVERWRITE TABLE u SELECT n INSERT INTO s SELECT 'c\\nd', n", "column v"),
        ("CREATE TABLE v AS SELECT 'c\\nd' AS x", "column x"),
        ("CREATE TABLE v AS SELECT NULL AS x", "void"),
        ("INSERT OVERWRITE TABLE u SELECT n FROM acid", "transactional"),
        ("INSERT OVERWRITE TABLE u SELECT n FROM far", "wasb://container/t"),
        ("INSERT INTO far VALUES (1)", "cannot be reached"),
        ("INSERT INTO single VALUES (1)", "single file"),
        ("LOAD DATA INPATH '${dir}/one.txt' INTO TABLE single", "single file"),
        ("LOAD DATA INPATH '${dir}/none.txt' OVERWRITE INTO TABLE u", "none.txt"),
        ("LOAD DATA INPATH '${dir}/warehouse/u' OVERWRITE INTO TABLE u", "already"),
        ("INSERT OVERWRITE TABLE t SELECT 1, repeat('x', 300), 1", "too long"),
        ("INSERT OVERWRITE DIRECTORY '${dir}' SELECT 1", "holds the warehouse"),
        ("INSERT OVERWRITE DIRECTORY '${dir}/warehouse/.hivelet/work' SELECT 1", "holds the warehouse"),
        ("INSERT OVERWRITE DIRECTORY '${dir}/warehouse/t/a=x/../a=y' SELECT 1", "table default.t"),
        ("DROP TABLE outer_one", "holds the warehouse"),
        ("dfs -rm -r ${dir}/warehouse", "holds the warehouse"),
        ("SET hive.exec.max.dynamic.partitions=1; INSERT OVERWRITE TABLE s VALUES ('b', 1), ('c', 2)", "partitions"),
    ] {
        fixture.fails(write, cause);
        assert_eq!(fixture.files(), before, "{write}");
    }
    assert_eq!(fixture.run("SHOW PARTITIONS s"), "p=1\n");
}

#[test]
fn a_newer_catalog_is_refused_untouched() {
    let mut fixture = Fixture::new(SETUP);
    let catalog = rusqlite::Connection::open(fixture.path("warehouse/.hivelet/catalog.sqlite")).unwrap();
    catalog.execute_batch("PRAGMA user_version = 2").unwrap();
    let before = tree(fixture.dir.path());
    for statement in ["SHOW TABLES", "CREATE DATABASE d", "INSERT INTO u VALUES (1)"] {
        fixture.fails(statement, "format version 2");
    }
    assert_eq!(tree(fixture.dir.path()), before);
}

#[test]
fn nothing_is_made_until_the_first_write() {
    let fixture = Fixture::new("SELECT 1; SHOW TABLES; SHOW DATABASES; DROP TABLE IF EXISTS t; USE default");
    assert!(!fixture.path("warehouse").exists());
}
