//! Generated queries give the same rows however they are planned and run, and whatever format holds the table.
//!
//! The reference reads plain text on one thread, with every pass of the optimizer off and every constant disguised as
//! a column. So it uses no statistics, partition pruning, join filter, top-N or loop that is made for a constant.
//!
//! `HIVELET_TEST_SEED`, `HIVELET_TEST_QUERIES` and `HIVELET_TEST_ROWS` make another or a longer run.

mod queries;
mod rows;

use std::fmt::Write;

use fastrand::Rng;
use queries::Query;

use crate::sandbox::Sandbox;

/// Each table's name, and the end of its DDL.
const FORMATS: [(&str, &str); 11] = [
    ("text", "STORED AS TEXTFILE"),
    ("csv", "STORED AS CSVFILE"),
    ("json", "STORED AS JSONFILE"),
    ("xml", "STORED AS XMLFILE"),
    ("sequence", "STORED AS SEQUENCEFILE"),
    ("lazybinary", "ROW FORMAT SERDE 'lazybinary' STORED AS SEQUENCEFILE"),
    ("rc", "STORED AS RCFILE"),
    ("rctext", "ROW FORMAT SERDE 'columnar' STORED AS RCFILE"),
    ("avro", "STORED AS AVRO TBLPROPERTIES ('avro.timestamp.unit'='micros')"),
    ("orc", "STORED AS ORC TBLPROPERTIES ('orc.row.index.stride'='25')"),
    ("parquet", "STORED AS PARQUET"),
];

/// The formats that have statistics and dictionaries, which every query reads.
const ALWAYS: [&str; 2] = ["orc", "parquet"];

const SEPARATOR: &str = "end of result\n";

fn number(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |value| value.parse().unwrap())
}

/// A warehouse with the same rows in the table `plain` and in a partitioned table of each format.
fn warehouse(random: &mut Rng, rows: usize, formats: &[(&str, &str)]) -> Sandbox {
    let (sandbox, [data, keys]) = (Sandbox::new(), rows::declarations());
    sandbox.write("plain/rows", rows::text(random, rows));
    let mut script = format!("CREATE EXTERNAL TABLE plain ({data}, {keys}) LOCATION 'plain';");
    for (name, format) in formats {
        write!(script, "CREATE TABLE {name} ({data}) PARTITIONED BY ({keys}) {format};").unwrap();
        write!(script, "INSERT INTO {name} SELECT * FROM plain;").unwrap();
    }
    sandbox.stdout(&["-S", "-e", &script]);
    sandbox
}

/// Turns each pass of the optimizer on or off.
fn passes(mut enabled: impl FnMut() -> bool) -> String {
    hivelet_engine::planner::pass_names().map(|pass| format!("SET hivelet.optimize.{pass}={};", enabled())).collect()
}

/// The defaults, or else any mix of passes and resources.
fn any_settings(random: &mut Rng) -> String {
    if random.bool() {
        return String::new();
    }
    let share = [1.0, 0.8, 0.4][random.usize(..3)];
    let mut settings = passes(|| random.f64() < share);
    for (setting, values) in [
        ("threads", ["1", "2", "7"]),
        ("memory.limit", ["20KB", "200KB", "1GB"]),
        ("split.size", ["2KB", "9KB", "1MB"]),
        ("block.rows", ["13", "64", "4096"]),
    ] {
        write!(settings, "SET hivelet.{setting}={};", values[random.usize(..3)]).unwrap();
    }
    settings
}

/// What each of `scripts` prints.
fn results(sandbox: &Sandbox, scripts: &[String]) -> Vec<String> {
    let ended = scripts.iter().map(|script| format!("RESET; {script}; RESET; SELECT '{}';\n", SEPARATOR.trim_end()));
    sandbox.write("queries.hql", ended.collect::<String>());
    let output = sandbox.command(&["-S", "-f", "queries.hql"]).output().unwrap();
    let printed: Vec<_> =
        String::from_utf8_lossy(&output.stdout).split_terminator(SEPARATOR).map(str::to_owned).collect();
    let failed = scripts[printed.len().saturating_sub(1)..].iter().take(2).collect::<Vec<_>>();
    assert!(output.status.success(), "one of {failed:#?}\n{}", String::from_utf8_lossy(&output.stderr));
    printed
}

fn lines<'a>(query: &Query, printed: &'a str) -> Vec<Option<&'a str>> {
    let mut lines: Vec<_> = printed.lines().map(Some).collect();
    if !query.is_ordered {
        lines.sort_unstable();
    }
    lines.push(None);
    lines
}

#[test]
fn no_optimization_or_format_changes_an_answer() {
    compare(600, 100, &FORMATS);
}

/// Some shortcuts are taken only after thousands of rows.
#[test]
fn nor_do_many_rows() {
    compare(10_000, 20, &FORMATS[FORMATS.len() - ALWAYS.len()..]);
}

fn compare(rows: u64, queries: u64, formats: &[(&str, &str)]) {
    let mut random = Rng::with_seed(number("HIVELET_TEST_SEED", 1) + rows);
    let sandbox = warehouse(&mut random, number("HIVELET_TEST_ROWS", rows) as usize, formats);
    let queries: Vec<_> = (0..number("HIVELET_TEST_QUERIES", queries)).map(|_| Query::new(&mut random)).collect();
    let reference = |query: &Query| format!("SET hivelet.threads=1; {} {}", passes(|| false), query.disguised("plain"));
    let expected = results(&sandbox, &queries.iter().map(reference).collect::<Vec<_>>());
    let with_rows = expected.iter().filter(|rows| !rows.is_empty()).count();
    assert!(with_rows > queries.len() / 2, "only {with_rows} of the queries give any rows");

    let (mut origins, mut scripts) = (Vec::new(), Vec::new());
    let mut others = formats.iter().map(|format| format.0).filter(|name| !ALWAYS.contains(name)).cycle();
    for (query, expected) in queries.iter().zip(&expected) {
        for table in ALWAYS.into_iter().chain(others.by_ref().take(2)) {
            origins.push((query, expected));
            scripts.push(format!("{} {}", any_settings(&mut random), query.on(table)));
        }
    }
    let mut failures = Vec::new();
    for ((found, script), (query, expected)) in results(&sandbox, &scripts).iter().zip(&scripts).zip(origins) {
        let mut pairs = lines(query, expected).into_iter().zip(lines(query, found));
        let difference = pairs.find(|(expected, found)| expected != found);
        failures.extend(difference.map(|(expected, found)| format!("{script}\nwanted {expected:?}\ngot    {found:?}")));
    }
    failures.sort_by_key(String::len);
    let shortest = failures[..failures.len().min(8)].join("\n\n");
    assert!(failures.is_empty(), "{} of {} runs differ. The shortest:\n\n{shortest}", failures.len(), scripts.len());
}
