use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;

use hivelet_engine::Session;
use hivelet_serde::testing::{Kit, read_file};
use hivelet_serde::{ReadRequest, Registry};

const COLUMNS: &str =
    "level STRING, took DOUBLE, n BIGINT, cost DECIMAL(9,2), at TIMESTAMP, ok BOOLEAN, raw BINARY, c CHAR(3)";

/// Cargo builds the shared library beside this test.
fn plugin() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}hivelet_logfmt{DLL_SUFFIX}"))
}

#[test]
fn passes_the_kit_linked_in_and_loaded() {
    let (mut linked, mut loaded) = (Registry::new(), Registry::new());
    hivelet_logfmt::register(&mut linked);
    loaded.load_plugin(plugin()).unwrap();
    for registry in [linked, loaded] {
        assert!(Kit::for_serde(&registry, "logfmt", COLUMNS).check().refusals.is_empty());
    }
}

#[test]
fn reads_values_as_loggers_write_them() {
    let mut registry = hivelet_formats::registry();
    hivelet_logfmt::register(&mut registry);
    let table = registry.resolve(&registry.stored_as("logfmt", "k STRING".parse().unwrap()).unwrap()).unwrap();
    for (line, value) in [
        (r#"k="a \"b\"\t\\ \/\b\f" j=1"#, "a \"b\"\t\\ /\x08\x0c"),
        (r#"k="\u001b caf\u00E9 \ud83d\ude00""#, "\x1b café 😀"),
        (r#"k="\ud83d \u12 C:\dir""#, r"\ud83d \u12 C:\dir"),
        (r#"j="k=1" k=/a?b=c\n"#, r"/a?b=c\n"),
        ("k j=1", "true"),
        ("k= j=1", ""),
        (r#"k="""#, ""),
        ("k=1\tk=2", "2"),
    ] {
        let blocks = read_file(line.as_bytes(), ReadRequest::new(table.clone()), 1).unwrap();
        assert_eq!(blocks[0].row(0).get(0).as_bytes(), Some(value.as_bytes()), "{line}");
    }
}

#[test]
fn tables_work_once_the_plugin_is_added() {
    let folder = tempfile::tempdir().unwrap();
    let session = || Session::new(hivelet_formats::registry(), folder.path().join("warehouse")).unwrap();
    let log = folder.path().join("app.log");
    std::fs::write(&log, "LEVEL=warn  msg=\"disk \\\"a\\\" is full\" retry other=1\nretry=maybe msg=\n").unwrap();
    let rows = session().query(&format!(
        "ADD PLUGIN '{}';
         CREATE TABLE logs (level STRING, msg STRING, retry BOOLEAN) STORED AS LOGFMT;
         LOAD DATA LOCAL INPATH '{}' INTO TABLE logs;
         CREATE TABLE packed ROW FORMAT SERDE 'logfmt' STORED AS SEQUENCEFILE AS SELECT * FROM logs;
         SELECT * FROM packed WHERE msg IS NOT NULL",
        plugin().display(),
        log.display()
    ));
    let rows = rows.unwrap();
    assert_eq!(rows.to_string(), "warn\tdisk \"a\" is full\ttrue\nNULL\t\tNULL\n");
    assert!(rows.notices.concat().contains("app.log, line 2"), "{:?}", rows.notices);

    let mut without = session();
    let error = without.query("SELECT * FROM packed").unwrap_err().to_string();
    assert!(error.contains("logfmt") && error.contains("ADD PLUGIN"), "{error}");
    assert_eq!(without.query("DESCRIBE packed").unwrap().len(), 3);
    assert_eq!(without.query("DROP TABLE packed; SHOW TABLES").unwrap().to_string(), "logs\n");
}

#[test]
fn files_need_no_ddl_once_the_plugin_is_loaded() {
    let mut registry = hivelet_formats::registry();
    registry.load_plugin(plugin()).unwrap();
    let input = hivelet_formats::Input::bytes("app.logfmt", "level=warn  took=3 retry\nLEVEL=info took=0.5 id=007\n");
    let reader = input.registry(registry).open().unwrap();
    assert_eq!(*reader.schema(), "level STRING, took DOUBLE, retry BOOLEAN, id STRING".parse().unwrap());
    let csv = reader.write_to(hivelet_formats::Output::memory("csv")).unwrap().bytes;
    assert_eq!(String::from_utf8(csv).unwrap(), "level,took,retry,id\nwarn,3.0,true,\ninfo,0.5,,007\n");
}
