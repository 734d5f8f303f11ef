//! `cat`, `schema` and `convert`, and files with no DDL in queries.

use std::io::Write;
use std::process::Stdio;

use crate::sandbox::{Sandbox, succeeded};

fn piped(sandbox: &Sandbox, arguments: &[&str], input: &[u8]) -> std::process::Output {
    let mut command = sandbox.command(arguments);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap()
}

#[test]
fn the_printed_ddl_reads_the_same_rows() {
    let sandbox = Sandbox::new();
    let files = [
        ("it's ${x};/a.csv", "Report\n\nSelect;a `b`;when\n1,5;x;31.01.2024\n;;\n"),
        ("parted/day=2024-01-31/k=a%2Fb/000000_0", "1\x01a\x02b\n"),
        ("parted/day=__HIVE_DEFAULT_PARTITION__/k=c/000000_0", "2\x01c\n"),
        ("deep/old/n=1/a.json", r#"{"Id":1,"id":2,"a b":{"from":[1],"x:y":"z"}}"#),
        ("deep/recent/n=2/a.json", r#"{"id":3}"#),
        ("shop.xml", "<shop><item n='1'><p u='x'>2</p></item><item n='2'/></shop>"),
        ("tabs/part-00000", "1\t\\N\n2\tb\n"),
    ];
    files.iter().for_each(|(name, text)| sandbox.write(name, text));
    sandbox.stdout(&["convert", "parted", "columnar", "--to", "orc", "--partition-by", "day"]);
    let tables = [
        ("it's ${x};", "it_s___x"),
        ("parted", "parted"),
        ("deep", "deep"),
        ("shop.xml", "shop"),
        ("tabs", "tabs"),
        ("columnar", "columnar"),
    ];
    for (path, table) in tables {
        sandbox.stdout(&["-e", &sandbox.stdout(&["schema", path])]);
        assert_eq!(
            sandbox.stdout(&["-e", &format!("SELECT * FROM {table}")]),
            sandbox.stdout(&["cat", path]),
            "{path}"
        );
    }
    let ddl = sandbox.stdout(&["schema", "columnar"]);
    assert!(ddl.starts_with("-- format: ORC\n-- codec: zlib\n-- files: 2\n-- rows: 2\n"), "{ddl}");
    assert!(ddl.ends_with("MSCK REPAIR TABLE columnar;\n"), "{ddl}");
}

#[test]
fn every_format_passes_through_pipes() {
    let sandbox = Sandbox::new();
    for format in ["parquet", "orc", "avro", "seq", "rc", "xml", "json", "tsv"] {
        let converted = piped(&sandbox, &["convert", "-", "-", "--to", format], b"n,s\n1,a\n2,b\n");
        let printed =
            piped(&sandbox, &["cat", "-", "--to", "csv", "--columns", "s,n", "--limit", "1"], &converted.stdout);
        assert_eq!(succeeded(printed), "s,n\na,1\n", "{format}");
    }
}

#[test]
fn ddl_in_a_file_says_how_to_read_and_is_not_run() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/hour=07/a", "GET 200\n");
    sandbox.write(
        "logs.hql",
        r"DROP TABLE x; CREATE EXTERNAL TABLE web.logs (verb STRING, status INT) PARTITIONED BY (hour INT)
          ROW FORMAT SERDE 'regex' WITH SERDEPROPERTIES ('input.regex' = '(\\w+) (\\d+)') LOCATION 'elsewhere';",
    );
    sandbox.stdout(&["convert", "logs", "logs.avro", "--ddl", "logs.hql"]);
    assert_eq!(
        sandbox.stdout(&["cat", "logs.avro", "--to", "jsonl"]),
        "{\"verb\":\"GET\",\"status\":200,\"hour\":7}\n"
    );
    assert!(!sandbox.path("work/elsewhere").exists() && !sandbox.path("warehouse").exists());
    assert!(sandbox.failure(&["convert", "logs", "logs.avro"]).contains("--overwrite"));
}

#[test]
fn queries_read_paths_and_tables_copy_their_columns() {
    let sandbox = Sandbox::new();
    sandbox.write("sales/year=2023/a.csv", "Bird;Day\n1;01/02/2023\n");
    sandbox.write("sales/year=2024/a.csv", "Bird;Day\n2;03/04/2024\n");
    let script = "CREATE TABLE birds AS SELECT 2 AS id, 'kite' AS name;
        SET hivelet.file.infer.date.order=dmy;
        SELECT name, s.day, year FROM 'sales' s JOIN birds ON s.bird = id WHERE year > 2023;
        CREATE EXTERNAL TABLE same LIKE FILE 'sales' LOCATION 'sales';
        ALTER TABLE same ADD PARTITION (year=2023);
        CREATE TABLE copy LIKE FILE 'sales/year=2024/*.csv' STORED AS ORC;
        INSERT INTO copy SELECT bird, day FROM same;
        SELECT * FROM copy";
    assert_eq!(sandbox.stdout(&["-e", script]), "kite\t2024-04-03\t2024\n1\t2023-02-01\n");
    let unsettled = sandbox.command(&["-S", "-e", "SELECT day FROM 'sales'"]).output().unwrap();
    assert!(String::from_utf8_lossy(&unsettled.stderr).contains("whether the day or the month comes first"));
    assert!(sandbox.failure(&["-e", "SELECT * FROM 'nowhere'"]).contains("no such file"));
}
