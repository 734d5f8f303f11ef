//! The flags, streams and exit statuses of the command.

use std::fs::{self, File};

use crate::sandbox::{Sandbox, checkout, copy_folder, succeeded};

#[test]
fn the_tour_runs_again_and_again() {
    let sandbox = Sandbox::new();
    copy_folder(&checkout().join("fixtures"), &sandbox.path("work/fixtures"));
    let tour = checkout().join("examples/tour.hql");
    for _ in 0..2 {
        let printed = sandbox.stdout(&["-f", tour.to_str().unwrap()]);
        assert_eq!(printed, fs::read_to_string(tour.with_extension("out")).unwrap());
    }
}

#[test]
fn a_script_comes_from_a_flag_a_file_or_standard_input() {
    let sandbox = Sandbox::new();
    sandbox.write("first.hql", "SET hivevar:b=2");
    sandbox.write(
        "script.hql",
        "\u{feff}-- saved on Windows\r\nSELECT ${hivevar:a}, ${hivevar:b},\r\n'${hiveconf:c}';\r\n",
    );
    let flags = ["--hivevar", "a=1", "-hiveconf", "c=x=y", "-i", "first.hql"];
    assert_eq!(sandbox.stdout(&[&flags[..], &["-f", "script.hql"]].concat()), "1\t2\tx=y\n");
    let piped = sandbox.command(&flags).stdin(File::open(sandbox.path("work/script.hql")).unwrap()).output().unwrap();
    assert_eq!(succeeded(piped), "1\t2\tx=y\n");
    assert_eq!(sandbox.stdout(&["-e", "-- a comment first\nSELECT 1"]), "1\n");
}

#[test]
fn a_failed_statement_stops_the_script_and_shows_its_place() {
    let output = Sandbox::new().command(&["-S", "-e", "SELECT 1;\nSELECT 2 FRM t;\nSELECT 3"]).output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &b"1\n"[..]));
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(message.contains("2 | SELECT 2 FRM t") && message.contains('^'), "{message}");
}

#[test]
fn the_warehouse_is_the_flags_the_settings_the_variables_or_the_users() {
    let sandbox = Sandbox::new();
    let setting = ["--hiveconf", "hive.metastore.warehouse.dir=by_setting"];
    sandbox.stdout(&[&setting[..], &["--warehouse", "by_flag", "-e", "CREATE TABLE a (n INT)"]].concat());
    sandbox.stdout(&[&setting[..], &["-e", "CREATE TABLE b (n INT)"]].concat());
    sandbox.stdout(&["-e", "CREATE TABLE c (n INT)"]);
    let by_default = |sql| succeeded(sandbox.command(&["-e", sql]).env_remove("HIVELET_WAREHOUSE").output().unwrap());
    assert_eq!(by_default("SHOW TABLES"), "");
    assert!(!sandbox.path("home").exists(), "reading makes no warehouse");
    assert_eq!(by_default("CREATE TABLE d (n INT); SHOW TABLES"), "d\n");
    assert!(sandbox.path("home").exists());
    for (folder, table) in [("by_flag", "a\n"), ("by_setting", "b\n"), ("../warehouse", "c\n")] {
        assert_eq!(sandbox.stdout(&["--warehouse", folder, "-e", "SHOW TABLES"]), table);
    }
}

#[test]
fn the_warehouse_setting_may_be_a_file_uri_but_no_other() {
    let sandbox = Sandbox::new();
    let setting = format!("hive.metastore.warehouse.dir=file://{}", sandbox.path("named").display());
    sandbox.stdout(&["--hiveconf", &setting, "-e", "CREATE TABLE t (n INT)"]);
    assert!(sandbox.path("named/t").is_dir());
    let remote = ["--hiveconf", "hive.metastore.warehouse.dir=hdfs:///user/hive", "-e", "CREATE TABLE t (n INT)"];
    assert!(sandbox.failure(&remote).contains("the warehouse must be a local folder"));
}

#[test]
fn ddl_and_plans_have_no_frame_among_tables() {
    let script = "SET hive.cli.print.header=true; CREATE TABLE t AS SELECT 1; CREATE VIEW v AS SELECT\t'\u{1b}';
                  SHOW CREATE TABLE v";
    assert_eq!(Sandbox::new().stdout(&["--to", "table", "-e", script]), "CREATE VIEW `v` AS SELECT\t'\\u{1b}'\n");
}

#[test]
fn bad_values_are_reported_even_when_silent() {
    let sandbox = Sandbox::new();
    sandbox.write("t/numbers.txt", "1\ntwo\n\nfour\n");
    let sql = "CREATE EXTERNAL TABLE t (n INT) LOCATION 't'; SELECT sum(n) FROM t";
    let output = sandbox.command(&["-S", "-e", sql]).output().unwrap();
    let message = String::from_utf8(output.stderr.clone()).unwrap();
    assert!(message.contains("2 values of column n") && message.contains("numbers.txt, line 2"), "{message}");
    assert_eq!(succeeded(output), "1\n");
}

#[test]
fn rows_print_in_each_style() {
    let print =
        |style| Sandbox::new().stdout(&["--to", style, "-e", "SELECT 1 AS n, 'a,\\033b' AS s, array(1.5D) AS a"]);
    assert_eq!(print("tsv"), "1\ta,\u{1b}b\t[1.5]\n");
    assert_eq!(print("csv"), "n,s,a\n1,\"a,\u{1b}b\",[1.5]\n");
    assert_eq!(print("jsonl"), "{\"n\":1,\"s\":\"a,\\u001bb\",\"a\":[1.5]}\n");
    assert!(print("table").contains("│ 1 │ a,\\u{1b}b │ [1.5] │"), "{}", print("table"));
    assert!(Sandbox::new().failure(&["--to", "jsnl", "-e", "SELECT 1"]).contains("did you mean JSONL"));
}

#[test]
fn the_trash_lists_restores_and_empties() {
    let sandbox = Sandbox::new();
    sandbox.stdout(&["-e", "CREATE TABLE kept AS SELECT 7; DROP TABLE kept"]);
    let list = sandbox.stdout(&["trash"]);
    assert!(list.contains("kept"), "{list}");
    sandbox.stdout(&["trash", "restore", list.split('\t').next().unwrap()]);
    assert_eq!(sandbox.stdout(&["-e", "SELECT * FROM kept; DROP TABLE kept"]), "7\n");
    sandbox.stdout(&["trash", "empty"]);
    assert_eq!(sandbox.stdout(&["trash", "list"]), "");
}

#[test]
fn shells_get_completions() {
    assert!(Sandbox::new().stdout(&["completions", "bash"]).contains("--hivevar"));
}

#[test]
fn a_script_in_another_encoding_is_refused_before_it_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("latin.hql", b"CREATE TABLE t (s STRING);\nINSERT INTO t VALUES ('caf\xe9')");
    let message = sandbox.failure(&["-f", "latin.hql"]);
    assert!(["latin.hql", "line 2", "UTF-8"].iter().all(|part| message.contains(part)), "{message}");
    assert_eq!(sandbox.stdout(&["-e", "SHOW TABLES"]), "");
}
