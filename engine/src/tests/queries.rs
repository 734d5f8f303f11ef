//! What a wrong or enormous query is told.

use super::Fixture;

fn fixture() -> Fixture {
    Fixture::new("CREATE TABLE t (a INT, name STRING, s STRUCT<x:INT>); INSERT INTO t (a) VALUES (1), (2)")
}

#[test]
fn errors_name_the_cause_and_point_at_it() {
    let mut fixture = fixture();
    fixture.fails(
        "SELECT a,\n  nmae FROM t",
        "unknown column nmae; did you mean name?\n  |\n2 |   nmae FROM t\n  |   ^^^^",
    );
    for (query, cause) in [
        ("SELECT uper(name) FROM t", "did you mean upper"),
        ("SELECT u.a FROM t", "unknown table or column u; the tables are t"),
        ("SELECT a FROM t x, t y", "write x.a or y.a"),
        ("SELECT 1 FROM t x JOIN t x", "two tables are called x"),
        ("SELECT name, count(*) FROM t GROUP BY 1", "hive.groupby.position.alias"),
        ("SELECT a FROM t WHERE max(a) > 1", "an aggregate cannot stand in WHERE"),
        ("SELECT a FROM t WHERE a", "must be boolean, but this is int"),
        ("SELECT DISTINCT a FROM t ORDER BY name", "only selected values"),
        ("SELECT a FROM t ORDER BY 2", "there is no column 2"),
        ("SELECT a, explode(array(1)) FROM t", "LATERAL VIEW"),
        ("SELECT rank() OVER w FROM t WINDOW w AS (w)", "unknown window w"),
        ("SELECT a FROM t UNION SELECT a, a FROM t", "has 2 columns, but the first has 1"),
        ("SELECT a FROM t UNION SELECT s FROM t", "no common type"),
        ("SELECT a FROM t WHERE a IN (SELECT a, a FROM t)", "gives 2 columns, but must give 1"),
    ] {
        fixture.fails(query, cause);
        fixture.fails(query, "^");
    }
}

#[test]
fn a_random_value_is_drawn_once_for_each_row() {
    let mut fixture = fixture();
    let rows = "(SELECT explode(split(space(499), ' '))) rows";
    let unmatched = "CASE floor(rand() * 2) WHEN 0 THEN 0 WHEN 1 THEN 0 ELSE 1 END";
    assert_eq!(fixture.run(&format!("SELECT sum({unmatched}) FROM {rows}")), "0\n");
    let filtered = format!("SELECT max(r) < 0.5, max(r - r) FROM (SELECT rand() AS r FROM {rows}) x WHERE r < 0.5");
    assert_eq!(fixture.run(&filtered), "true\t0.0\n");
    let sorted = fixture.run(&format!("SELECT rand() AS r FROM {rows} ORDER BY r"));
    assert!(sorted.lines().map(|line| line.parse::<f64>().unwrap()).is_sorted());

    fixture.run("CREATE TABLE low (r DOUBLE); CREATE TABLE high (r DOUBLE)");
    let branches = "INSERT INTO low SELECT r WHERE r < 0.5 INSERT INTO high SELECT r WHERE r >= 0.5";
    fixture.run(&format!("FROM (SELECT rand() AS r FROM {rows}) x {branches}"));
    assert_eq!(fixture.run("SELECT count(*) FROM (SELECT r FROM low UNION ALL SELECT r FROM high) x"), "500\n");
}

#[test]
fn a_subquery_in_an_outer_join_reads_either_side() {
    let mut fixture = Fixture::new("CREATE TABLE n AS SELECT explode(array(1, 2, 3)) AS x");
    let mut join = |kind: &str, on: &str| {
        fixture
            .run(&format!("SELECT * FROM n a {kind} JOIN n b ON {on} ORDER BY 1"))
            .replace('\t', ",")
            .replace('\n', " ")
    };
    assert_eq!(join("LEFT", "a.x = b.x AND b.x IN (SELECT x + 1 FROM n)"), "1,NULL 2,2 3,3 ");
    assert_eq!(join("LEFT", "b.x = (SELECT max(x) FROM n WHERE x < a.x)"), "1,NULL 2,1 3,2 ");
    assert_eq!(join("RIGHT", "a.x = (SELECT min(x) FROM n) + b.x"), "NULL,3 2,1 3,2 ");
    let both = "a.x = b.x AND a.x > (SELECT min(x) FROM n WHERE x <= a.x) AND EXISTS (SELECT 1 FROM n WHERE x > b.x)";
    assert_eq!(join("LEFT", both), "1,NULL 2,2 3,NULL ");
    assert_eq!(join("LEFT SEMI", both), "2 ");
    fixture.fails("SELECT 1 FROM n a LEFT JOIN n b ON a.x + b.x IN (SELECT x FROM n)", "only one side");
}

#[test]
fn show_partitions_filters_and_sorts_by_the_columns_types() {
    let mut fixture = Fixture::new(
        "CREATE TABLE t (n INT) PARTITIONED BY (a STRING, b INT);
         INSERT INTO t VALUES (0, 'x', 9), (0, 'x', 10), (0, 'y', 2), (0, NULL, 1)",
    );
    assert_eq!(fixture.run("SHOW PARTITIONS t WHERE b > 2 ORDER BY b"), "a=x/b=9\na=x/b=10\n");
    assert_eq!(fixture.run("SHOW PARTITIONS t PARTITION (a='x') LIMIT 1"), "a=x/b=10\n");
    assert_eq!(fixture.run("SHOW PARTITIONS t ORDER BY a DESC, b LIMIT 2"), "a=y/b=2\na=x/b=9\n");
    assert_eq!(fixture.run("SHOW PARTITIONS t WHERE a IS NULL"), "a=__HIVE_DEFAULT_PARTITION__/b=1\n");
    fixture.fails("SHOW PARTITIONS t WHERE n = 0", "unknown column n; the columns are a, b");
}

/// Hive joins the same rows.
#[test]
fn keys_are_not_rounded_where_no_decimal_holds_both_sides() {
    let huge = "9".repeat(38);
    let mut fixture = Fixture::new(&format!(
        "CREATE TABLE x (a DECIMAL(38,0)); INSERT INTO x VALUES (0), (1), (-20), ({huge}), (NULL);
         CREATE TABLE y (b DECIMAL(38,25)); INSERT INTO y VALUES (0), (1.4), (-20)"
    ));
    for (query, expected) in [
        ("SELECT a FROM x JOIN y ON a = b", "-20 0 ".to_owned()),
        ("SELECT a FROM x JOIN y ON CAST(a AS BIGINT) = b", "-20 0 ".into()),
        ("SELECT a FROM x JOIN (SELECT b FROM y UNION ALL SELECT NULL) y ON a <=> b", "NULL -20 0 ".into()),
        ("SELECT a FROM x WHERE a IN (SELECT b FROM y)", "-20 0 ".into()),
        ("SELECT a FROM x WHERE a NOT IN (SELECT b FROM y)", format!("1 {huge} ")),
    ] {
        assert_eq!(fixture.run(&format!("{query} ORDER BY a")).replace('\n', " "), expected, "{query}");
    }
}
