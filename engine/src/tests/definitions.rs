//! DESCRIBE, SHOW CREATE, and DDL as other tools print it.

use super::*;

const TABLE: &str = r"
    CREATE EXTERNAL TABLE t (id INT COMMENT 'it\'s', s STRUCT<Ab:INT>) COMMENT 'tab' PARTITIONED BY (y INT)
    CLUSTERED BY (id) SORTED BY (id DESC) INTO 4 BUCKETS SKEWED BY (id) ON (1, 2)
    ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' LOCATION 'hdfs://nn/t' TBLPROPERTIES ('transient_lastDdlTime'='1')";

#[test]
fn show_create_table_has_hives_form() {
    let wanted = [
        "CREATE EXTERNAL TABLE `t`(",
        "  `id` int COMMENT 'it\\'s', ",
        "  `s` struct<Ab:int>)",
        "COMMENT 'tab'",
        "PARTITIONED BY ( ",
        "  `y` int)",
        "CLUSTERED BY ( ",
        "  id) ",
        "SORTED BY ( ",
        "  id DESC) ",
        "INTO 4 BUCKETS",
        "SKEWED BY (id)",
        "  ON (('1'),('2'))",
        "ROW FORMAT SERDE ",
        "  'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe' ",
        "WITH SERDEPROPERTIES ( ",
        "  'field.delim'='\\t', ",
        "  'serialization.format'='\\t') ",
        "STORED AS INPUTFORMAT ",
        "  'org.apache.hadoop.mapred.TextInputFormat' ",
        "OUTPUTFORMAT ",
        "  'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat'",
        "LOCATION",
        "  'hdfs://nn/t'",
        "TBLPROPERTIES (",
        "  'transient_lastDdlTime'='1')",
    ];
    assert_eq!(Fixture::new(TABLE).run("SHOW CREATE TABLE t").lines().collect::<Vec<_>>(), wanted);
}

#[test]
fn describe_has_hives_forms() {
    let mut fixture = Fixture::new(TABLE);
    let formatted = fixture.run("ALTER TABLE t ADD PARTITION (y=1); DESCRIBE FORMATTED t");
    for wanted in [
        "# col_name            \tdata_type           \tcomment             \n\t \t \nid                  \tint   ",
        "\t \t \n# Detailed Table Information\t \t \nDatabase:           \tdefault             \t \n",
        "Location:           \thdfs://nn/t         \t \nTable Type:         \tEXTERNAL_TABLE      \t \n",
        "Table Parameters:\t \t \n\tEXTERNAL            \tTRUE                \n\tcomment             \ttab   ",
        "Sort Columns:       \t[Order(col:id, order:0)]\t \nSkewed Columns:     \t[id]                \t \n",
        "Storage Desc Params:\t \t \n\tfield.delim         \t\\t                  \n",
    ] {
        assert!(formatted.contains(wanted), "{wanted:?} in {formatted}");
    }
    assert!(
        fixture.run("DESCRIBE FORMATTED t PARTITION (y=1)").contains("Partition Value:    \t[1]                 \t \n")
    );
    assert!(
        fixture
            .run("DESCRIBE EXTENDED t")
            .contains("\t \t \nDetailed Table Information\tTable(tableName:t, dbName:default, ")
    );
    assert_eq!(fixture.run("DESCRIBE t s"), "ab                  \tint                 \tfrom deserializer   \n");
    fixture
        .run("SET system:user.name=me; CREATE DATABASE d COMMENT 'c' LOCATION 's3://b/d' WITH DBPROPERTIES ('k'='v')");
    assert_eq!(fixture.run("DESCRIBE DATABASE EXTENDED d"), "d\tc\ts3://b/d\tme\tUSER\t{k=v}\n");
}

#[test]
fn any_text_survives_show_create() {
    let mut random = fastrand::Rng::with_seed(7);
    let pieces = ["'", "\"", "\\", ";", "\n", "\r", "--", "\u{1}7", "${dir}", "%", "é", "/*", "`", " ", "u0041"];
    let mut fixture = Fixture::new("");
    for _ in 0..12 {
        let text: String = (0..6).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let literal: String = text.chars().map(|c| format!("\\u{:04x}", c as u32)).collect();
        let ddl = fixture.run(&format!(
            "CREATE TABLE t (`a``;b` STRUCT<`from`:INT> NOT NULL COMMENT '{literal}', CONSTRAINT k PRIMARY KEY (`a``;b`) DISABLE)
             COMMENT '{literal}' TBLPROPERTIES ('{literal}'='{literal}');
             SHOW CREATE TABLE t"
        ));
        assert_eq!(fixture.run(&format!("DROP TABLE t PURGE; {ddl}; SHOW CREATE TABLE t")), ddl);
        assert_eq!(fixture.run("SHOW TBLPROPERTIES t('comment'); DROP TABLE t PURGE"), format!("{text}\t \n"));
    }
}

#[test]
fn a_view_survives_show_create_and_cannot_read_itself() {
    let create = "CREATE VIEW `v` (`a` COMMENT 'x', `b`) COMMENT 'c' PARTITIONED ON (`b`) AS SELECT 1, 2";
    let mut fixture = Fixture::new(create);
    assert_eq!(fixture.run("SHOW CREATE TABLE v"), format!("{create}\n"));
    fixture.fails("CREATE VIEW w AS SELECT a FROM v; ALTER VIEW v AS SELECT a FROM w", "would read itself");
    assert_eq!(fixture.run("SELECT * FROM w"), "1\n");
}

#[test]
fn a_view_keeps_its_meaning_and_its_text_runs_in_any_database() {
    let queries = [
        "SELECT DISTINCT * FROM t",
        "SELECT * FROM t UNION ALL SELECT * FROM u",
        "SELECT a, b FROM t JOIN u ON a = b WHERE EXISTS (SELECT * FROM u x WHERE x.b = a)",
        "SELECT _c2 AS c FROM (SELECT *, 10, 20, 30 FROM t, u) x",
        "WITH w AS (SELECT struct(*) AS s FROM t) SELECT s, w.s.col1 FROM w",
        "SELECT * FROM t JOIN (SELECT b AS a FROM u) x USING (a)",
    ];
    for query in queries {
        let tables = "CREATE TABLE t AS SELECT 1 AS a UNION ALL SELECT 1; CREATE TABLE u AS SELECT 1 AS b";
        let mut fixture = Fixture::new(&format!("{tables}; CREATE VIEW v AS {query}"));
        let (rows, create) = (fixture.run(query), fixture.run("SHOW CREATE TABLE v"));
        fixture.run("ALTER TABLE t ADD COLUMNS (b DOUBLE); INSERT OVERWRITE TABLE t SELECT a, rand() FROM t");
        assert_eq!(fixture.run("CREATE DATABASE other; USE other; SELECT * FROM default.v"), rows, "{create}");
        assert_eq!(fixture.run(&format!("{create}; SELECT * FROM v")), rows, "{create}");
    }
    let twins = "CREATE VIEW v (x, y) AS SELECT * FROM (SELECT 1 AS a, 2 AS a) t";
    assert_eq!(Fixture::new(twins).run("SELECT y, x FROM v"), "2\t1\n");
}

#[test]
fn default_stands_among_values() {
    let mut fixture = Fixture::new("CREATE TABLE t (a INT DEFAULT 2 + 3, b STRING)");
    let rows = fixture.run("INSERT INTO t VALUES (DEFAULT, 'default'), (1, default); SELECT * FROM t");
    assert_eq!(rows, "5\tdefault\n1\tNULL\n");
}

#[test]
fn only_a_temporary_view_reads_what_is_temporary() {
    let mut fixture = Fixture::new("CREATE TEMPORARY TABLE t AS SELECT 1 AS a");
    fixture.fails("CREATE VIEW v AS SELECT * FROM t", "t is temporary");
    assert_eq!(fixture.run("CREATE OR REPLACE TEMPORARY VIEW v AS SELECT * FROM t; SELECT * FROM v"), "1\n");
    assert_eq!(run(&mut open(&fixture.path("warehouse")), "SHOW TABLES"), "");
}

#[test]
fn a_table_of_spark_does_not_own_the_folder_that_it_is_given() {
    let mut fixture = Fixture::new(
        "CREATE TABLE spark_catalog.default.t (p STRING, at TIMESTAMP_NTZ, s STRUCT<a: INT, b: INT>)
         USING textfile OPTIONS (`path` '${dir}/t') PARTITIONED BY (p)",
    );
    fixture.run("INSERT INTO t (at, p) VALUES ('2024-01-02 03:04:05', 'x'); DROP TABLE awsdatacatalog.default.t");
    assert!(fixture.path("t/p=x/000000_0").is_file());
    fixture.fails("CREATE TABLE u (a INT) USING textfile OPTIONS (header 'true')", "only path is supported");
}

#[test]
fn statements_that_would_mislead_are_refused() {
    let mut fixture = Fixture::new(
        "CREATE TABLE t (a INT) PARTITIONED BY (day STRING) TBLPROPERTIES ('immutable'='true');
         CREATE VIEW v AS SELECT 1; INSERT INTO t VALUES (1, 'x'); INSERT INTO t VALUES (2, 'y')",
    );
    fixture.fails("ALTER TABLE t ADD PARTITION (day=2024-01-31)", "needs quotes");
    fixture.fails("INSERT INTO t VALUES (3, 'x')", "immutable");
    fixture.fails("ALTER VIEW t RENAME TO u", "use ALTER TABLE");
    fixture.fails("ALTER TABLE v RENAME TO u", "use ALTER VIEW");
    fixture.fails("CREATE TABLE u (at TIMESTAMP WITH LOCAL TIME ZONE)", "use TIMESTAMP");
    fixture.fails(&format!("dfs -ls {}", "{a,b}".repeat(30)), "at most 10000 paths");
    fixture.write("broken.hql", "SELECT 1;\nSELECT nothing");
    fixture.fails("SOURCE ${dir}/broken.hql", "broken.hql: unknown column nothing");
    let upkeep = "ALTER TABLE t PARTITION (day='x') CONCATENATE; ALTER TABLE t UPDATE STATISTICS SET ('numRows'='9')";
    assert_eq!(fixture.run(&format!("{upkeep}; SELECT count(*) FROM t")), "2\n");
}

#[test]
fn ddl_of_hive_1_to_4_and_athena_runs() {
    let stored = "STORED AS INPUTFORMAT 'org.apache.hadoop.mapred.TextInputFormat'
                  OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat'";
    let mut fixture = Fixture::new(&format!(
        r"CREATE  TABLE `default.one`(date string) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\u0001' {stored} TBLPROPERTIES ();
          CREATE EXTERNAL TABLE `athena`(`a` int COMMENT '') ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
            WITH SERDEPROPERTIES ('escape.delim'='\\') {stored} LOCATION 's3://bucket/' TBLPROPERTIES ('has_encrypted_data'='false');
          CREATE TABLE `default`.`three`(`a` int NOT NULL DISABLE, `b` string DEFAULT 'x', `c` int CHECK (c > 0) ENABLE)
            CLUSTERED BY (a) INTO 2 BUCKETS {stored} TBLPROPERTIES ('bucketing_version'='2', 'transactional'='true');
          ALTER TABLE `default`.`three` ADD CONSTRAINT `pk` PRIMARY KEY (`a`) DISABLE NOVALIDATE RELY;
          ALTER TABLE `default`.`three` CHANGE COLUMN `b` `b` string CONSTRAINT `nn` NOT NULL DISABLE NOVALIDATE RELY;
          CREATE EXTERNAL TABLE four(a int) {stored} TBLPROPERTIES ('TRANSLATED_TO_EXTERNAL'='TRUE', 'external.table.purge'='TRUE')"
    ));
    assert_eq!(fixture.run("INSERT INTO three (a, c) VALUES (1, 2); TRUNCATE four; SELECT * FROM three"), "1\tx\t2\n");
    fixture.fails("SELECT * FROM athena", "s3://bucket");
    fixture.fails("CREATE INDEX i ON TABLE one (date) AS 'COMPACT'", "Hive 3 removed indexes");
    fixture.fails("UPDATE three SET a = 2", "UPDATE is not supported");
}

#[test]
fn a_table_whose_serde_is_not_loaded_can_be_described_and_dropped() {
    let fixture = Fixture::new("CREATE TABLE t AS SELECT 1 AS n");
    let mut session = Session::new(Registry::new(), fixture.path("warehouse")).unwrap();
    assert!(run(&mut session, "DESCRIBE t").starts_with("n "));
    assert!(session.query("SELECT * FROM t").unwrap_err().to_string().contains("unknown SerDe"));
    assert_eq!(run(&mut session, "SHOW CREATE TABLE t; ALTER TABLE t RENAME TO u; DROP TABLE u; SHOW TABLES"), "");
}

#[test]
fn a_created_function_names_a_registered_one() {
    let mut fixture = Fixture::new(
        "ADD JAR /nowhere/udfs.jar;
         CREATE FUNCTION shout AS 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFUpper';
         CREATE TEMPORARY FUNCTION quiet AS 'lower'",
    );
    assert_eq!(fixture.run("SELECT shout('a'), quiet('B')"), "A\tb\n");
    assert_eq!(run(&mut open(&fixture.path("warehouse")), "SHOW FUNCTIONS LIKE 'shout|quiet'"), "shout\n");
    fixture.fails("CREATE FUNCTION f AS 'com.example.Upper'", "Java classes cannot be loaded");
    fixture.fails("DROP FUNCTION shout; SELECT shout('a')", "unknown function");
}

#[test]
fn variables_and_scripts_cannot_recurse_without_end() {
    let mut fixture = Fixture::new("SET hivevar:a=x${a}");
    fixture.fails("SELECT '${a}'", "variables may");
    fixture.write("loop.hql", "SOURCE ${dir}/loop.hql");
    fixture.fails("SOURCE ${dir}/loop.hql", "SOURCE may nest");
}
