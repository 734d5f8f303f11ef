//! Statements at each limit run, and those past it are refused by name, under a cap on memory and time.

use std::process::Output;

use hivelet_engine::Session;

use crate::sandbox::{Sandbox, succeeded};

const SETUP: &str = "SET hivelet.threads=2; CREATE TABLE t AS SELECT 1 AS a, 'x' AS s;";

fn capped(script: &str) -> Output {
    let sandbox = Sandbox::new();
    sandbox.write("script.hql", format!("{SETUP}\n{script}"));
    sandbox.write("self.hql", "SOURCE self.hql");
    // 4 GiB of addresses, and CPU seconds enough for unoptimized code on a slow machine.
    sandbox.limited(&["-v 4194304", "-t 100"], &["-S", "-f", "script.hql"]).output().unwrap()
}

#[track_caller]
fn refused(script: &str, limit: &str) {
    let output = capped(script);
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(1) && message.contains(limit),
        "{script:.200}\n{}: {message:.500}",
        output.status
    );
}

/// `form` so many times, with its number for each `#`.
fn each(count: usize, form: &str) -> String {
    (1..=count).map(|n| form.replace('#', &n.to_string()).replace('@', &(n - 1).to_string())).collect()
}

fn nest(depth: usize, open: &str, inside: &str, close: &str) -> String {
    [&each(depth, open), inside, &each(depth, close)].concat()
}

/// `count` queries, in each of which `w@` is the one before.
fn chain(count: usize, body: &str) -> String {
    format!("WITH w0 AS (SELECT * FROM t){} SELECT count(a) FROM w{count}", each(count, &format!(", w# AS ({body})")))
}

/// Makes a statement of some size, which prints `1`.
type Shape = fn(usize) -> String;

/// Each recursive shape, a size just within its limit, and the words with which one far past it is refused.
const SHAPES: [(Shape, usize, &str); 19] = [
    (|n| format!("SELECT {} FROM t", nest(n, "(", "a", ")")), 995, "nest at most 1000"),
    (|n| format!("SELECT {} FROM t", nest(n, "abs(", "a", ")")), 995, "nest at most 1000"),
    (|n| format!("SELECT {} FROM t", nest(n, "- ", "a", "")), 994, "nest at most 1000"),
    (|n| format!("SELECT {} FROM t", nest(n, "if(a = -#, 0, ", "a", ")")), 995, "nest at most 1000"),
    (|n| format!("SELECT {} FROM t", nest(n, "CASE WHEN a > -# THEN ", "a", " END")), 995, "nest at most 1000"),
    (|n| format!("SELECT a FROM t WHERE {}", nest(n, "(", "a = 0", " OR a = #)")), 995, "nest at most 1000"),
    (|n| format!("SELECT a FROM {}", nest(n, "(", "t", ")")), 995, "nest at most 1000"),
    (|n| format!("SELECT a{} FROM t", each(n, " * a")), 2495, "at most 2500 operators"),
    (|n| format!("SELECT max(a) FROM t GROUP BY a{0} HAVING a{0} = 1", each(n, " * a")), 500, "at most 2500 operators"),
    (|n| nest(n, "SELECT a FROM (", "SELECT a FROM t", ") x"), 248, "nest at most"),
    (|n| nest(n, "SELECT (", "SELECT a FROM t", ")"), 200, "nest at most"),
    (|n| nest(n, "SELECT a FROM t WHERE a IN (", "SELECT a FROM t", ")"), 200, "nest at most"),
    (|n| nest(n, "(", "SELECT a FROM t", ")"), 120, "nest at most"),
    (|n| chain(n, "SELECT a + 1 AS a FROM w@ GROUP BY a"), 245, "nest at most 250"),
    (|n| format!("SELECT t.a FROM t{}", each(n, " LEFT JOIN t t# ON t#.a = t.a")), 400, "at most 500 joins"),
    (|n| format!("SELECT a FROM t{}", each(n, " LATERAL VIEW explode(array(a)) v# AS c#")), 240, "at most 500 joins"),
    (|n| format!("SELECT a FROM t{}", each(n, " INTERSECT SELECT 1")), 240, "at most"),
    (|n| format!("SELECT 0{} FROM t", each(n, " | rank() OVER (ORDER BY a + #)")), 400, "at most"),
    (|n| format!("SELECT size({}) FROM t", nest(n, "array(", "a", ")")), 100, "nest"),
];

#[test]
fn each_shape_is_refused_past_its_limit() {
    for (shape, _, limit) in SHAPES {
        refused(&shape(21_000), limit);
    }
    refused(&format!("CREATE TABLE u (a {})", nest(101, "ARRAY<", "INT", ">")), "nest at most 100 deep");
    refused(&format!("SELECT CAST(a AS {}) FROM t", nest(21_000, "MAP<INT,", "INT", ">")), "nest at most");
    refused(&format!("{} SELECT 1", "EXPLAIN ".repeat(21_000)), "nest at most");
    refused(&format!("SELECT 1{}", each(21_000, " UNION ALL SELECT 1")), "at most 20000 queries");
    refused(&format!("SELECT 1 FROM t GROUP BY CUBE (a{})", each(12, ", a + #")), "at most 12 keys");
    refused(&format!("SELECT 1 FROM t GROUP BY ROLLUP (a{})", each(31, ", a + #")), "at most 31 keys");
    refused(&format!("SELECT 1 FROM t GROUP BY GROUPING SETS (a{})", each(4096, ", a")), "4096 grouping sets");
    refused("SET hive.variable.substitute=false; SET hivevar:c=x${c}; RESET; SELECT '${c}'", "40 deep");
    refused("SOURCE self.hql", "nest at most 32");
}

/// Runs `work` on a thread with the stack that Rust gives by default.
fn on_an_ordinary_thread(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn each_shape_runs_at_its_limit_for_a_caller_with_a_small_stack() {
    on_an_ordinary_thread(|| {
        let sandbox = Sandbox::new();
        let mut session = Session::new(hivelet_formats::registry(), sandbox.path("warehouse")).unwrap();
        session.query(SETUP).unwrap();
        for (shape, most, _) in SHAPES {
            let statement = shape(most);
            let rows = session.query(&statement).unwrap_or_else(|error| panic!("{statement:.100}\n{error}"));
            assert_eq!(rows.to_string(), "1\n", "{statement:.100}");
            assert!(session.declared_table(&statement).is_err());
        }
        let views =
            each(248, "CREATE TEMPORARY VIEW v# AS SELECT 1 AS a;") + "CREATE TEMPORARY VIEW v0 AS SELECT a FROM t;";
        // From the top down, so that each is bound only two deep until the end.
        let stacked: String =
            (1..=248).rev().map(|n| format!("ALTER VIEW v{n} AS SELECT a FROM v{};", n - 1)).collect();
        assert_eq!(session.query(&format!("{views}{stacked} SELECT * FROM v248")).unwrap().to_string(), "1\n");
        let error = session.query(&nest(3, "SELECT * FROM (", "SELECT * FROM v248", ") x")).unwrap_err();
        assert!(error.to_string().contains("nest at most 250"), "{error}");

        // Many rows, so that the workers' stacks are used too.
        session.query("CREATE TABLE many AS SELECT posexplode(split(space(4999), ' ')) AS (a, s)").unwrap();
        let sum =
            format!("SET hivelet.split.size=1KB; SELECT max(a{}) FROM many WHERE a % 100 = 1", each(2490, " + 1"));
        assert_eq!(session.query(&sum).unwrap().to_string(), format!("{}\n", 4901 + 2490));
    });
}

#[test]
fn the_deepest_type_is_stored_sorted_and_converted_for_a_caller_with_a_small_stack() {
    on_an_ordinary_thread(|| {
        let sandbox = Sandbox::new();
        let mut session = Session::new(hivelet_formats::registry(), sandbox.path("warehouse")).unwrap();
        let rows = format!("SELECT {} AS deep FROM (VALUES (2), (1)) v (a)", nest(50, "array(struct(", "a", "))"));
        let expected = [1, 2].map(|a| nest(50, "[{\"col1\":", &a.to_string(), "}]") + "\n").concat();
        for format in ["JSONFILE", "RCFILE", "ORC", "PARQUET"] {
            let script =
                format!("CREATE TABLE {format} STORED AS {format} AS {rows}; FROM {format} SELECT * ORDER BY 1");
            assert_eq!(session.query(&script).unwrap().to_string(), expected, "{format}");
        }
        hivelet_formats::convert(sandbox.path("warehouse/orc"), sandbox.path("deep.parquet")).unwrap();
        let blocks = hivelet_formats::open(sandbox.path("deep.parquet")).unwrap().batches();
        assert_eq!(blocks.map(|batch| batch.unwrap().num_rows()).sum::<usize>(), 2);
    });
}

#[test]
fn a_short_statement_cannot_grow_without_bound() {
    assert_eq!(succeeded(capped(&chain(40, "SELECT a * a AS a FROM w@ WHERE a BETWEEN 0 AND 2"))), "1\n");
    refused(&chain(40, "SELECT 1 AS a FROM w@ UNION ALL SELECT 1 FROM w@"), "at most 20000 queries");
    refused(&chain(40, "SELECT *, * FROM w@"), "at most 250000 columns");
    refused(&chain(40, &format!("SELECT (SELECT a FROM w@){} AS a", " + 1".repeat(400))), "at most 2500 operators");
    refused(&chain(60, "SELECT array(array(a)) AS a FROM w@"), "a type may nest 100 deep");
    refused(&chain(60, "SELECT struct(a, a) AS a FROM w@"), "100000 parts");
    let doubled = |times| {
        "CREATE TEMPORARY MACRO m(x INT) x;".to_owned() + &"CREATE TEMPORARY MACRO m(x INT) m(x) + m(x);".repeat(times)
    };
    refused(&doubled(40), "at most 10000 operations");
    refused(&(doubled(12) + &chain(12, "SELECT m(a) AS a FROM w@ UNION ALL SELECT a FROM w@")), "2000000 operations");
}

#[test]
fn a_function_cannot_build_without_bound() {
    for call in ["repeat(s, 2000000000)", "space(a * 2000000000)", "lpad(s, 2000000000, s)", "rpad(s, 2000000000, 'é')"]
    {
        refused(&format!("SELECT {call} FROM t"), "limit of 256 MiB");
    }
    let large = "(SELECT repeat(s, 10000000) AS s FROM t) large";
    for function in ["concat", "concat_ws", "array", "map"] {
        refused(&format!("SELECT {function}(s{}) FROM {large}", each(999, ", s")), "limit of 256 MiB");
    }
    refused(&format!("SELECT concat_ws(s, split(space(999), ' ')) FROM {large}"), "limit of 256 MiB");
    for function in ["replace", "regexp_replace"] {
        refused(&format!("SELECT {function}(space(9999), ' ', s) FROM {large}"), "limit of 1 GiB");
    }
    refused(
        "SELECT space(10000000 + n) FROM (SELECT posexplode(split(space(999), ' ')) AS (n, s)) x",
        "limit of 1 GiB",
    );
    refused("SELECT printf('%2000000000d', a) FROM t", "width");
    refused(&format!("SELECT printf(repeat('%1$s', 999), s) FROM {large}"), "limit of 256 MiB");
    for arguments in ["split(space(999), ' '), s", &format!("array(NULL{}), '', s", each(999, ", NULL"))] {
        refused(&format!("SELECT array_join({arguments}) FROM {large}"), "limit of 256 MiB");
    }
    for function in ["replicate_rows", "stack"] {
        refused(&format!("SELECT {function}(2000000000, a) FROM t"), "16777216");
    }
}

#[test]
fn patterns_and_documents_in_functions_have_limits() {
    refused("SELECT concat(repeat('a', 50), s) RLIKE '^(a|aa)+\\\\1(?=b)$' FROM t", "backtrack");
    refused("SELECT s RLIKE concat(repeat('(', 99999), repeat(')', 99999)) FROM t", "nest");
    refused("SELECT xpath_string(concat(repeat('<a>', 99999), repeat('</a>', 99999)), 'a') FROM t", "nest");
    let json = "concat(repeat('{\"a\":', 99999), 1, repeat('}', 99999))";
    let script = format!("SELECT get_json_object({json}, '$.a'), repeat('a', 99999) RLIKE '^(a+)+b'");
    assert_eq!(succeeded(capped(&script)), "NULL\tfalse\n");
}

#[test]
fn a_failure_inside_nested_conditions_is_met_once() {
    let value = nest(100, "if(n >= #, ", "assert_true(n < 0)", ", NULL)");
    refused(&format!("SELECT {value} FROM (SELECT posexplode(split(space(1999), ' ')) AS (n, s)) x"), "assert_true");
}
