//! Tests of expressions and queries. The conformance scripts cover what they mean.

use hivelet_serde::{ErrorKind, Result};

use crate::ast::{Expr, ExprKind, Query, QueryBody, TableSource};
use crate::{MAX_DEPTH, MAX_EXPRESSION_HEIGHT, Parser, Source};

fn query(text: &str) -> Result<Query> {
    Parser::parse(Source::new(text), Parser::query)
}

/// The expression, with each operator before its operands.
fn shape(text: &str) -> String {
    fn show(expr: &Expr, source: Source) -> String {
        let args: Vec<_> = expr.args.iter().map(|arg| show(arg, source)).collect();
        match &expr.kind {
            ExprKind::Operator(name) | ExprKind::Interval(name) | ExprKind::Any(name, _) => {
                format!("{name}({})", args.join(" "))
            }
            ExprKind::Call(call) => format!("{}({})", call.name.name, args.join(" ")),
            _ => source.slice(expr.span).to_owned(),
        }
    }
    show(&Parser::parse(Source::new(text), Parser::expression).unwrap(), Source::new(text))
}

#[test]
fn operators_bind_as_in_hive() {
    for (text, expected) in [
        ("a OR b AND NOT c = d OR e", "or(a and(b not(=(c d))) e)"),
        ("-a ^ b * c + d || e & f | g", "|(&(concat(+(*(^(-(a) b) c) d) e) f) g)"),
        ("a - b - c", "-(-(a b) c)"),
        ("a < b = c NOT BETWEEN d AND e AND f", "and(=(<(a b) not(between(c d e))) f)"),
        ("a + b IS NULL = c", "=(isnull(+(a b)) c)"),
        ("a IS DISTINCT FROM b", "not(<=>(a b))"),
        ("a > ALL (SELECT 1)", "not(<=(a))"),
        ("(a, b) IN ((1, 2))", "in(struct(a b) struct(1 2))"),
        ("a IN ((SELECT 1), 2)", "in(a (SELECT 1) 2)"),
        ("d + 3 DAYS - INTERVAL (n) MONTH", "-(+(d day(3)) month(n))"),
        ("trim(LEADING 'x' FROM s) || extract(week FROM d)", "concat(ltrim(s 'x') weekofyear(d))"),
    ] {
        assert_eq!(shape(text), expected, "{text}");
    }
}

#[test]
fn parentheses_in_from_hold_a_query_or_joins() {
    let is_query = |from: &str| {
        let QueryBody::Select(select) = query(&format!("SELECT * FROM {from}")).unwrap().body else { panic!() };
        matches!(select.from.unwrap().first.source, TableSource::Query(_))
    };
    assert!(is_query("((SELECT 1)) t") && is_query("((SELECT 1) UNION (SELECT 2)) t"));
    assert!(!is_query("((SELECT 1) a JOIN b)") && !is_query("(a JOIN b)"));
}

#[test]
fn an_error_shows_its_line_of_the_script() {
    let source = Source { text: "SELECT a,\n  b +\nFROM t", line: 10 };
    let error = Parser::parse(source, Parser::query).unwrap_err();
    assert_eq!(error.to_string(), "expected an expression, found FROM\n   |\n12 | FROM t\n   | ^^^^");
}

#[test]
fn every_prefix_of_a_query_parses_or_fails_cleanly() {
    let text = "WITH w (é) AS (VALUES (1.5BD)) SELECT /*+ h */ t.*, 'é\\u00e9', CAST(a AS MAP<INT,STRUCT<`x``y`:INT>>),\r\n\
        sum(DISTINCT b) OVER (PARTITION BY c ROWS 1 PRECEDING) FROM db.t TABLESAMPLE (1K) LATERAL VIEW f(x) v AS y \
        LEFT JOIN w USING (é) WHERE a IN ((SELECT 1)) GROUP BY a GROUPING SETS ((a), ()) ORDER BY 1 LIMIT 1, 2";
    assert!(query(text).is_ok());
    for (end, _) in text.char_indices() {
        assert!(query(&text[..end]).err().is_none_or(|error| error.message().contains('^')), "{}", &text[..end]);
    }
}

#[test]
fn long_lists_are_flat() {
    for (start, repeated, end) in [
        ("SELECT a", " OR a = 1 AND b", ""),
        ("SELECT a IN (0", ", 1", ")"),
        ("SELECT CASE", " WHEN a THEN 1", " END"),
        ("VALUES (0)", ", (1)", ""),
        ("SELECT 0", " UNION ALL SELECT 1", ""),
    ] {
        query(&format!("{start}{}{end}", repeated.repeat(5_000))).unwrap();
    }
}

#[test]
fn nesting_stops_at_the_limit_and_not_before() {
    for (open, close, most) in [
        ("(", ")", MAX_DEPTH - 1),
        ("f(", ")", MAX_DEPTH - 1),
        ("NOT ", "", MAX_DEPTH - 1),
        ("CASE WHEN a THEN ", " END", MAX_DEPTH - 1),
        ("1 FROM (SELECT ", ")", MAX_DEPTH - 1),
        ("", " + 1", MAX_EXPRESSION_HEIGHT - 1),
        ("", ".a", MAX_EXPRESSION_HEIGHT - 1),
    ] {
        let nested = |depth| query(&format!("SELECT {}a{}", open.repeat(depth), close.repeat(depth)));
        assert!(nested(most).is_ok(), "{open}{close}");
        assert_eq!(nested(20_000).unwrap_err().kind(), ErrorKind::Limit, "{open}{close}");
    }
    let chain = " + 1".repeat(MAX_EXPRESSION_HEIGHT / 2);
    for (open, close) in [("(SELECT ", ")"), ("f() OVER (ORDER BY ", ")")] {
        let text = format!("SELECT {}a{}", open.repeat(3), format!("{close}{chain}").repeat(3));
        assert_eq!(query(&text).unwrap_err().kind(), ErrorKind::Limit, "{open}");
    }
}
