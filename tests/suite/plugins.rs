//! The plugin boundary: everything crosses it unchanged, and a faulty plugin is a clear error.

use std::process::Command;

use hivelet_serde::testing::{Kit, read_file, write_file};
use hivelet_serde::{Block, Column, DataType, ReadRequest, Registry, Result, RowWriter, SerDe, TableDef};
use hivelet_serde::{Value, WriteOptions, Writer};

use crate::sandbox::Sandbox;

fn built_in_behind_the_boundary() -> Registry {
    let mut registry = Registry::new();
    registry.add_as_plugin(|registry| *registry = hivelet_formats::registry()).unwrap();
    registry.set_default_format("textfile");
    registry
}

#[test]
fn the_built_in_formats_pass_the_kit_as_a_plugin() {
    let registry = built_in_behind_the_boundary();
    let columns = "n DECIMAL(20,2), s STRING, deep ARRAY<STRUCT<at:DATE,m:MAP<STRING,BOOLEAN>>>";
    for (format, compression) in
        [("textfile", "gzip"), ("csvfile", "none"), ("sequencefile", "lz4"), ("rcfile", "none"), ("orc", "none")]
    {
        let options = WriteOptions { compression: Some(compression.into()), ..WriteOptions::default() };
        Kit::for_table(&registry, registry.stored_as(format, columns.parse().unwrap()).unwrap())
            .write_options(options)
            .check();
    }
}

#[test]
fn errors_keep_their_row_and_column() {
    let registry = built_in_behind_the_boundary();
    let table = registry.resolve(&registry.stored_as("textfile", "s STRING".parse().unwrap()).unwrap()).unwrap();
    let blocks =
        [["a", "b"], ["c", "two\nlines"]].map(|texts| Block::new(vec![Column::collect(&DataType::String, texts)], 2));
    let error = write_file(&table, &WriteOptions::default(), &blocks).unwrap_err().to_string();
    assert!(error.starts_with("row 4, column s: "), "{error}");
}

#[test]
fn a_container_keeps_the_methods_that_it_overrides() {
    let registry = built_in_behind_the_boundary();
    let table = registry.resolve(&registry.stored_as("orc", "n INT".parse().unwrap()).unwrap()).unwrap();
    assert!(table.names_columns());

    // Enough rows to be appended at once, and too few to fill a stripe.
    let rows = Block::new(vec![Column::collect(&DataType::Int, (0..1 << 21).map(|n| Value::Int(n % 1009)))], 1 << 21);
    let encoder = table.encoder(&WriteOptions::default()).unwrap();
    let mut writer = Writer::new(&encoder, Box::new(std::io::sink()), 1).unwrap();
    writer.write(rows).unwrap();
    let held = writer.buffered_bytes();
    writer.flush().unwrap();
    assert!(writer.buffered_bytes() < held, "{held}");
}

#[derive(Clone)]
struct Faulty;

impl SerDe for Faulty {
    fn deserialize(&mut self, record: &[u8], _: &mut RowWriter<'_>) -> Result<()> {
        assert!(record != b"boom", "a fault in the SerDe");
        Ok(())
    }
}

#[test]
fn a_panic_in_a_plugin_is_an_error() {
    let mut registry = hivelet_formats::registry();
    let error = registry.add_as_plugin(|_| panic!("a fault at the start")).unwrap_err();
    assert_eq!(error.to_string(), "a plugin panicked: a fault at the start");

    registry.add_as_plugin(|registry| registry.add_serde(&["faulty"], |_| Ok(Faulty))).unwrap();
    let table =
        TableDef { serde: "faulty".into(), ..registry.stored_as("textfile", "n INT".parse().unwrap()).unwrap() };
    let error =
        read_file(b"fine\nboom\n", ReadRequest::new(registry.resolve(&table).unwrap()), 1).unwrap_err().to_string();
    assert!(error.starts_with("the file") && error.ends_with("a fault in the SerDe"), "{error}");
}

#[test]
fn the_kit_finds_a_panic() {
    let mut registry = Registry::new();
    registry.add_serde(&["faulty"], |_| Ok(Faulty));
    let kit = Kit::for_serde(&registry, "faulty", "n INT").sample("booms\n");
    assert!(kit.try_check().unwrap_err().to_string().contains("cut at byte 4"));
}

/// Compiles `source` into a shared library under the sandbox's working folder.
fn compile(sandbox: &Sandbox, library: &str, source: &str) {
    sandbox.write(&format!("{library}.c"), source);
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-o", library, &format!("{library}.c")]).current_dir(sandbox.path("work"));
    assert!(compiler.status().unwrap().success());
}

#[test]
fn a_library_that_is_no_plugin_of_this_version_is_refused() {
    let sandbox = Sandbox::new();
    compile(&sandbox, "other.so", "int unrelated(void) { return 0; }");
    compile(&sandbox, "future.so", "unsigned hivelet_plugin_version(void) { return 999; }");
    let causes = [
        ("other.so", "no symbol"),
        ("future.so", "version 999"),
        ("other.so.c", "not a shared library"),
        ("libc.so.6", "No such file"),
    ];
    for (library, cause) in causes {
        let statement = format!("ADD PLUGIN '{library}'");
        for message in [sandbox.failure(&["--plugin", library, "-e", "SELECT 1"]), sandbox.failure(&["-e", &statement])]
        {
            assert!(message.contains(library) && message.contains(cause), "{message}");
        }
    }
}

#[test]
fn only_the_users_plugin_folder_is_loaded_unasked() {
    let sandbox = Sandbox::new();
    let source = "unsigned hivelet_plugin_version(void) { return 999; }";
    compile(&sandbox, "hivelet/plugins/here.so", source);
    let run = |configuration: &str| {
        sandbox.command(&["-e", "SELECT 1"]).env("XDG_CONFIG_HOME", configuration).output().unwrap()
    };
    assert!(run(".").status.success() && run("").status.success());
    let loaded = run(sandbox.path("work").to_str().unwrap());
    assert!(String::from_utf8_lossy(&loaded.stderr).contains("version 999"), "{loaded:?}");
}
