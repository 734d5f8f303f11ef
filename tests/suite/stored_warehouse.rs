//! A warehouse in each version of the catalog's format opens whole, wherever it has been copied to.

use std::fs;

use crate::sandbox::{Sandbox, checkout, copy_folder, tree};

#[test]
fn version_1() {
    let sandbox = Sandbox::new();
    copy_folder(&checkout().join("fixtures/warehouse_v1/warehouse"), &sandbox.path("warehouse"));
    let query = |sql: &str| sandbox.stdout(&["-e", sql]);
    assert_eq!(query("SHOW DATABASES; SHOW TABLES; SHOW TABLES IN port"), "default\nport\ncrews\ntides\nsailings\n");
    assert!(query("DESCRIBE DATABASE EXTENDED port").ends_with("harbour\tUSER\t{berths=12}\n"));
    assert_eq!(
        query("SELECT * FROM port.sailings ORDER BY id; SELECT * FROM tides"),
        "1\t[\"ana\",\"bo\"]\t12.50\t2024-05-01\ta-1\n2\t[\"cy\"]\tNULL\t2024-05-01\tNULL\n\
         3\t[\"di\"]\t7.00\t2024-05-02\tb\n2024-05-01 06:30:00\t1.25\n"
    );
    assert_eq!(query("USE port; SELECT shout(name) FROM default.crews WHERE id = 1"), "ANA\nBO\n");
    let ddl = query("SHOW CREATE TABLE port.sailings; SHOW CREATE TABLE tides");
    for clause in ["COMMENT 'key'", "CONSTRAINT pk PRIMARY KEY", "id DESC", "INTO 2 BUCKETS", "EXTERNAL", "SKEWED BY"] {
        assert!(ddl.contains(clause), "{clause} is not in {ddl}");
    }

    assert!(sandbox.stdout(&["trash"]).contains("DROP TABLE wrecks"));
    sandbox.stdout(&["trash", "restore", "1"]);
    assert_eq!(query("SELECT * FROM wrecks"), "Vasa\t1628\n");
    query("INSERT INTO port.sailings PARTITION (day='2024-05-01', pier='a-1') (id) VALUES (4)");
    assert_eq!(query("SELECT sum(price) FROM port.sailings WHERE pier = 'a-1'"), "22.00\n");
}

#[test]
fn every_kind_of_stored_thing_in_version_1() {
    let (sandbox, fixture) = (Sandbox::new(), checkout().join("fixtures/warehouse_v1/every_kind"));
    copy_folder(&fixture.join("warehouse"), &sandbox.path("warehouse"));
    assert_eq!(sandbox.stdout(&["trash"]).lines().count(), 4);
    for entry in ["1", "2", "3", "4"] {
        sandbox.stdout(&["trash", "restore", entry]);
    }
    let printed = sandbox.stdout(&["-f", fixture.join("read.hql").to_str().unwrap()]);
    let printed = printed.replace(sandbox.path("warehouse").to_str().unwrap(), "WAREHOUSE");
    assert_eq!(printed, fs::read_to_string(fixture.join("read.out")).unwrap());
}

#[test]
fn a_newer_catalog_is_refused_and_no_byte_changes() {
    let sandbox = Sandbox::new();
    copy_folder(&checkout().join("fixtures/warehouse_v1/warehouse"), &sandbox.path("warehouse"));
    let catalog = sandbox.path("warehouse/.hivelet/catalog.sqlite");
    let mut bytes = fs::read(&catalog).unwrap();
    // SQLite's header keeps the application's version here.
    bytes[60..64].copy_from_slice(&1000_u32.to_be_bytes());
    fs::write(&catalog, bytes).unwrap();
    // This version would take these for litter.
    sandbox.write("../warehouse/.hivelet/work/1.staging/rows", "of a newer hivelet");
    sandbox.write("rows.txt", "1\n");
    let before = tree(&sandbox.path(""));
    let statements = [
        "SELECT * FROM tides",
        "SHOW TABLES",
        "CREATE TEMPORARY TABLE t (n INT)",
        "CREATE TABLE t AS SELECT 1",
        "INSERT OVERWRITE DIRECTORY 'out' SELECT 1",
        "LOAD DATA INPATH 'rows.txt' INTO TABLE tides",
        "DROP DATABASE port CASCADE",
        "dfs -rm rows.txt",
    ];
    let commands = [vec!["trash"], vec!["trash", "empty"], vec!["trash", "restore", "1"]];
    for arguments in statements.map(|sql| vec!["-e", sql]).into_iter().chain(commands) {
        assert!(sandbox.failure(&arguments).contains("format version 1000"), "{arguments:?}");
        assert!(tree(&sandbox.path("")) == before, "{arguments:?}");
    }
}
