//! Names and values that look like SQL, variables, paths or a terminal's commands are only ever text.

use crate::sandbox::{Sandbox, tree};

const TEXTS: [&str; 20] = [
    "a;b",
    "'); drop table t; --",
    "`",
    "\"",
    "\\",
    "/* c",
    "${env:home}",
    "${system:user.dir}",
    "two\nlines",
    "two\r\nlines",
    "\u{1b}[2j",
    "\u{202e}é",
    "..",
    "../../x",
    "%2f",
    "a=b",
    "_x",
    "x_$folder$",
    " ",
    "a:b,c<d>",
];

/// `text` as a literal that leans on none of the code under test.
fn literal(text: &str) -> String {
    format!("'{}'", text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect::<String>())
}

fn hex(text: &str) -> String {
    text.bytes().map(|byte| format!("{byte:02X}")).collect()
}

#[test]
fn in_partition_folders() {
    let sandbox = Sandbox::new();
    let rows: Vec<_> = TEXTS.iter().enumerate().map(|(n, text)| format!("({n}, {})", literal(text))).collect();
    let create = "CREATE TABLE t (n INT) PARTITIONED BY (`_p/q` STRING) STORED AS ORC";
    sandbox.stdout(&["-e", &format!("{create}; INSERT INTO t VALUES {}", rows.join(", "))]);
    sandbox.stdout(&["convert", "../warehouse/t", "copy", "--to", "orc", "--partition-by", "_p/q"]);
    sandbox.stdout(&["-e", &sandbox.stdout(&["schema", "copy"])]);
    sandbox.stdout(&["-e", "CREATE EXTERNAL TABLE found LIKE t LOCATION 'copy'; MSCK REPAIR TABLE found"]);
    for table in ["t", "copy", "found", "'copy'"] {
        let printed = sandbox.stdout(&["-e", &format!("SELECT hex(`_p/q`) FROM {table} ORDER BY n")]);
        assert_eq!(printed.lines().collect::<Vec<_>>(), TEXTS.map(hex), "{table}");
    }
    for folder in ["warehouse/t", "work/copy"] {
        assert_eq!(tree(&sandbox.path(folder)).len(), 2 * TEXTS.len(), "a folder and a file for each value");
    }
    let drops = TEXTS.map(|text| format!("ALTER TABLE t DROP PARTITION (`_p/q`={}) PURGE;", literal(text))).concat();
    assert_eq!(sandbox.stdout(&["-e", &format!("{drops} SHOW PARTITIONS t; SELECT count(*) FROM copy")]), "20\n");
}

#[test]
fn in_inferred_ddl_the_catalog_and_show_create_table() {
    let sandbox = Sandbox::new();
    let key = |text: &str| text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect::<String>();
    let fields = TEXTS.map(|text| format!("\"{}\":1", key(text))).join(",");
    let folder = "it's; ${env:HOME}";
    sandbox.write(&format!("{folder}/t.json"), format!("{{{fields},\"nest\":{{\"a;`\":1}}}}\n"));
    let rows = sandbox.stdout(&["cat", folder, "--to", "jsonl"]);
    assert_eq!(rows.matches(":1").count(), TEXTS.len() + 1, "{rows}");
    let select = |table: &str| sandbox.stdout(&["--to", "jsonl", "-e", &format!("SELECT * FROM {table}")]);

    sandbox.stdout(&["-e", &sandbox.stdout(&["schema", folder])]);
    let table = sandbox.stdout(&["-e", "SHOW TABLES"]).trim_end().to_owned();
    assert_eq!(select(&table), rows);
    let comment = literal(&TEXTS.concat());
    sandbox.stdout(&["-e", &format!("ALTER TABLE {table} SET TBLPROPERTIES ('comment'={comment}, {comment}='')")]);
    sandbox.stdout(&["-e", &format!("CREATE VIEW v AS SELECT * FROM {table} -- and a comment")]);
    for (kind, name) in [("TABLE", table.as_str()), ("VIEW", "v")] {
        let show = format!("SHOW CREATE TABLE {name}");
        let ddl = sandbox.stdout(&["-e", &show]);
        assert_eq!(sandbox.stdout(&["-e", &format!("DROP {kind} {name}; {ddl}; {show}")]), ddl);
        assert_eq!(select(name), rows);
    }
}

#[test]
fn on_a_terminal() {
    let sandbox = Sandbox::new();
    let odd = "\u{1b}]0\u{7}\u{9b}\u{202e}\u{8}";
    sandbox.write(&format!("t/{odd}.csv"), format!("n,a{odd}\n1,b{odd}\n"));
    let mut shown = sandbox.stdout(&["cat", "t", "--to", "table"]);
    shown += &sandbox.failure(&["-e", "SELECT missing FROM 't'"]);
    let script =
        "CREATE EXTERNAL TABLE t LIKE FILE 't' LOCATION 't'; DESCRIBE t; SHOW CREATE TABLE t; SELECT struct(*) FROM t;
                  CREATE EXTERNAL TABLE bad (n INT) LOCATION 't'; SELECT * FROM bad";
    let output = sandbox.command(&["--to", "table", "-e", script]).output().unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains(".csv"), "{output:?}");
    shown += &String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(shown.matches("\\u{1b}]0").count() >= 6, "{shown}");
    assert!(!shown.contains(|c: char| odd.contains(c) && !c.is_ascii_graphic()), "{shown:?}");
}
