//! Queries over more rows than a split, a pipe or the memory limit holds.

use std::fmt::Write;

use crate::sandbox::Sandbox;

const ROWS: usize = 20_000;

/// What `script` prints, given a table `t` whose row `n` is `n`, `n % 97`, `n / 7` and a text.
fn query(script: &str) -> String {
    let (sandbox, mut rows) = (Sandbox::new(), String::new());
    (0..ROWS).for_each(|n| writeln!(rows, "{n},{},{},the row numbered {n}", n % 97, n as f64 / 7.0).unwrap());
    sandbox.write("t/rows", rows);
    let table =
        "CREATE EXTERNAL TABLE t (n INT, k INT, x DOUBLE, s STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','";
    sandbox.stdout(&["-S", "-e", &format!("{table} LOCATION '{}'; {script}", sandbox.path("work/t").display())])
}

#[test]
fn transform_streams_and_lets_either_end_stop_early() {
    let printed = query(
        "SELECT count(*), sum(n) FROM (SELECT TRANSFORM (n, s) USING 'cat' AS (n INT, s STRING) FROM t) u;
         SELECT TRANSFORM (n, array(s)) USING 'sh -c \"head -2 | tail -1\"' AS (a, b) FROM t;
         SELECT TRANSFORM (s) USING 'yes' AS (a) FROM t LIMIT 1;",
    );
    assert_eq!(printed, format!("{ROWS}\t{}\n1\t[\"the row numbered 1\"]\ny\n", ROWS * (ROWS - 1) / 2));
}

#[test]
fn transform_finds_added_files_beside_it_and_settings_in_its_environment() {
    let sandbox = Sandbox::new();
    sandbox.write("scripts/label.sh", "#!/bin/sh\nread row; echo \"$row $(cat suffix.txt) $my_setting\"\n");
    sandbox.write("data/suffix.txt", "and");
    let setup = "ADD FILES scripts/label.sh data/suffix.txt; SET my.setting=two";
    for command in ["label.sh", "./label.sh", "sh -c \"sh label.sh\""] {
        let script = format!("{setup}; SELECT TRANSFORM ('one') USING '{command}' AS line");
        assert_eq!(sandbox.stdout(&["-e", &script]), "one and two\n");
    }
}

#[test]
fn threads_and_the_memory_limit_change_nothing() {
    let queries = "SELECT k, sum(x), count(DISTINCT s), max(rand(1)) FROM t GROUP BY k;
        SELECT a.n, b.s, sum(a.x) OVER (PARTITION BY a.k) FROM t a JOIN t b ON a.n = b.n + 1 WHERE a.k < 5;
        SELECT k, s FROM t ORDER BY k DESC;";
    let plain = query(&format!("SET hivelet.threads=1; {queries}"));
    assert_eq!(plain.lines().count(), 97 + (1..ROWS).filter(|n| n % 97 < 5).count() + ROWS);
    assert!(plain == query(&format!("SET hivelet.threads=5; SET hivelet.memory.limit=200000; {queries}")));
}
