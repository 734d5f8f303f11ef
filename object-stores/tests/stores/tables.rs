//! Statements on tables in a bucket.

use super::*;

const TABLE: &str = "CREATE TABLE t (n INT) PARTITIONED BY (p STRING) LOCATION 's3a://b/t';";

#[test]
fn partitions_lie_under_hives_keys() {
    let mut fixture = Fixture::new(TABLE);
    fixture.run("INSERT INTO t VALUES (1, 'a b+é'), (2, '5%/x=y:#'), (3, NULL); INSERT INTO t VALUES (4, NULL)");
    let keys = [
        "t/p=5%25%2Fx%3Dy%3A%23/000000_0",
        "t/p=__HIVE_DEFAULT_PARTITION__/000000_0",
        "t/p=__HIVE_DEFAULT_PARTITION__/000000_0_copy_1",
        "t/p=a b+é/000000_0",
    ];
    assert_eq!(fixture.server.keys(), keys);
    let rows = "1\ta b+é\n2\t5%/x=y:#\n3\tNULL\n4\tNULL\n";
    assert_eq!(fixture.run("SELECT * FROM t ORDER BY n"), rows);
    fixture.run("CREATE EXTERNAL TABLE e (n INT) PARTITIONED BY (p STRING) LOCATION 's3n://b/t/'; MSCK REPAIR TABLE e");
    assert_eq!(fixture.run("SELECT * FROM e ORDER BY n; DROP TABLE e; SELECT * FROM 's3://b/t' ORDER BY 1"), rows);
}

#[test]
fn markers_and_neighbouring_prefixes_are_not_data() {
    let server = Server::default();
    ["t/", "t/p=1/", "t/p=2/", "t/p=1/sub/", "t_$folder$", "t/p=3_$folder$"]
        .iter()
        .for_each(|key| server.write(key, ""));
    ["t/p=1/a", "t/p=1/_SUCCESS", "t/p=1/.tmp/a", "t/p=10/a", "t2/p=1/a"]
        .iter()
        .for_each(|key| server.write(key, "1\n"));
    let mut fixture = Fixture::on(&server, &format!("{TABLE} MSCK REPAIR TABLE t"));
    assert_eq!(fixture.run("SHOW PARTITIONS t"), "p=1\np=10\np=2\n");
    assert_eq!(fixture.run("SELECT * FROM t"), "1\t1\n1\t10\n");
    fixture.run("ALTER TABLE t DROP PARTITION (p='1'), PARTITION (p='2'); MSCK REPAIR TABLE t");
    assert_eq!(fixture.run("SHOW PARTITIONS t"), "p=10\n");
    fixture.run("DROP TABLE t");
    assert_eq!(server.keys(), ["t2/p=1/a", "t_$folder$"]);
}

#[test]
fn the_trash_brings_back_what_each_statement_removed() {
    let removals = [
        "DROP TABLE t",
        "TRUNCATE TABLE t",
        "ALTER TABLE t DROP PARTITION (p='a')",
        "INSERT OVERWRITE TABLE t VALUES (7, 'a')",
        "dfs -rm -r s3://b/t/p=b",
        "dfs -rm s3://b/t/*/0*",
    ];
    let mut fixture = Fixture::new(&format!("{TABLE} INSERT INTO t VALUES (1, 'a'), (2, 'b')"));
    let keys = fixture.server.keys();
    for removal in removals {
        fixture.run(removal);
        let entry = fixture.session.trash().unwrap().pop().unwrap();
        assert!(entry.size > 0 && entry.folder.starts_with("s3://b/.hivelet-trash"), "{entry:?}");
        fixture.session.restore(entry.id).unwrap();
        assert_eq!((fixture.run("SELECT * FROM t"), fixture.server.keys()), ("1\ta\n2\tb\n".into(), keys.clone()));
    }
    fixture.run("DROP TABLE t PURGE");
    assert_eq!(fixture.session.empty_trash().unwrap(), 1);
    assert_eq!(fixture.server.all_keys(), [""; 0]);
}

#[test]
fn a_managed_tables_objects_follow_its_name() {
    let mut fixture = Fixture::new(
        "CREATE DATABASE d LOCATION 's3://b/d'; USE d;
         CREATE TABLE t PARTITIONED BY (p) STORED AS ORC AS SELECT 1 AS n, 'a' AS p;
         ALTER TABLE t PARTITION (p='a') RENAME TO PARTITION (p='b'); ALTER TABLE t RENAME TO u",
    );
    assert_eq!(fixture.server.keys(), ["d/u/p=b/000000_0"]);
    fixture.run("ALTER TABLE u RENAME TO default.v");
    assert!(fixture.server.keys().is_empty() && fixture.warehouse.path().join("v/p=b/000000_0").is_file());
    assert_eq!(fixture.run("ALTER TABLE default.v RENAME TO d.w; SELECT * FROM w"), "1\tb\n");
    fixture.run("USE default; DROP DATABASE d CASCADE");
    assert_eq!(fixture.server.keys(), [""; 0]);
}

#[test]
fn files_load_in_every_direction() {
    let (mut fixture, folder) =
        (Fixture::new(&format!("{TABLE} CREATE TABLE l (n INT)")), tempfile::tempdir().unwrap());
    let local = folder.path().join("one");
    std::fs::write(&local, "1\n").unwrap();
    ["in/two", "in/three", "in/_SUCCESS"]
        .iter()
        .zip(2..)
        .for_each(|(key, n)| fixture.server.write(key, format!("{n}\n")));
    fixture.run(&format!(
        "LOAD DATA LOCAL INPATH '{0}' INTO TABLE t PARTITION (p='a'); LOAD DATA INPATH '{0}' INTO TABLE t PARTITION (p='a');
         LOAD DATA INPATH 's3://b/in/tw*' OVERWRITE INTO TABLE t PARTITION (p='b'); LOAD DATA INPATH 's3://b/in' INTO TABLE l",
        local.display()
    ));
    assert_eq!(fixture.server.keys(), ["in/_SUCCESS", "t/p=a/one", "t/p=a/one_copy_1", "t/p=b/two"]);
    assert_eq!(fixture.run("SELECT n FROM t UNION ALL SELECT n FROM l ORDER BY n"), "1\n1\n2\n3\n");
    assert!(!local.exists());
}

#[test]
fn partitions_may_lie_in_another_store_than_their_table() {
    let mut fixture = Fixture::new(
        "CREATE TABLE t (n INT) PARTITIONED BY (p STRING) CLUSTERED BY (n) INTO 2 BUCKETS;
         ALTER TABLE t ADD PARTITION (p='far') LOCATION 's3://b/far';
         INSERT INTO t VALUES (1, 'far'), (2, 'near'); INSERT OVERWRITE TABLE t SELECT n + 2, p FROM t",
    );
    assert_eq!(fixture.server.keys(), ["far/000000_0", "far/000001_0"]);
    assert_eq!(fixture.run("SELECT * FROM t"), "3\tfar\n4\tnear\n");
    fixture.run("DROP TABLE t");
    let id = fixture.session.trash().unwrap().pop().unwrap().id;
    fixture.session.restore(id).unwrap();
    assert_eq!(fixture.run("SELECT * FROM t"), "3\tfar\n4\tnear\n");
}

#[test]
fn the_guards_know_every_spelling_of_a_place() {
    let mut fixture = Fixture::new(&format!("{TABLE} INSERT INTO t VALUES (1, 'a')"));
    fixture.server.write("acid/delta_1_1/bucket_0", "1\n");
    fixture.run("CREATE EXTERNAL TABLE single (n INT) LOCATION 's3://b/t/p=a/000000_0'");
    let keys = fixture.server.all_keys();
    for (statement, cause) in [
        ("INSERT OVERWRITE DIRECTORY 's3://b/t' SELECT 1", "table default.t"),
        ("INSERT OVERWRITE DIRECTORY 'S3N://b//x/../t/p=a/' SELECT 1", "files of table"),
        ("INSERT OVERWRITE DIRECTORY 's3://b/' SELECT 1", "whole bucket"),
        ("INSERT OVERWRITE DIRECTORY 's3://b/.hivelet-trash' SELECT 1", "the trash"),
        ("dfs -rm -r s3://b", "whole bucket"),
        ("INSERT INTO single VALUES (1)", "single file"),
        ("LOAD DATA INPATH 's3://b/t/p=a' OVERWRITE INTO TABLE t PARTITION (p='a')", "already"),
        ("SELECT * FROM 's3://b/acid'", "transactional"),
        ("CREATE TABLE k (n INT) LOCATION 's3n://KEY:SE/CRET@b/k'", "s3n://***@b/k: a URL may not hold credentials"),
        ("ALTER TABLE t SET TBLPROPERTIES ('avro.schema.url'='s3n://KEY:SECRET@b/k')", "s3n://***@b/k: a URL may not"),
        (&format!("DROP TABLE 's3n://KEY:{}@b'", "SECRET".repeat(50)), "DROP TABLE 's3n://***@b'"),
        ("ALTER TABLE t SET LOCATION 's3n://KEY:SECRET@b/k'", "s3n://***@b/k"),
    ] {
        fixture.fails(statement, cause);
        assert_eq!(fixture.server.all_keys(), keys, "{statement}");
    }
}

#[test]
fn an_avro_schema_may_lie_in_a_bucket() {
    let mut fixture = Fixture::new("");
    let create = "CREATE TABLE a STORED AS AVRO TBLPROPERTIES ('avro.schema.url'='s3a://b/a.avsc')";
    fixture.fails(create, "s3a://b/a.avsc: avro.schema.url cannot be read: there is no such file");
    fixture.server.write("a.avsc", r#"{"type": "record", "name": "r", "fields": [{"name": "id", "type": "int"}]}"#);
    assert_eq!(fixture.run(&format!("{create}; INSERT INTO a VALUES (1); SELECT id FROM a")), "1\n");
}

#[test]
fn the_file_shell_works_on_objects() {
    let mut fixture =
        Fixture::new("CREATE TABLE t (n INT) LOCATION 's3://b/t'; INSERT OVERWRITE DIRECTORY 's3://b/d' SELECT 1");
    fixture.run(
        "dfs -cp s3://b/d/000000_0 s3://b/t; dfs -mkdir s3://b/e; dfs -mv s3://b/d s3://b/e; dfs -touchz s3://b/z",
    );
    assert_eq!(fixture.server.keys(), ["e/", "e/d/000000_0", "t/000000_0", "z"]);
}

#[test]
fn warehouses_that_share_only_a_bucket_lose_no_append() {
    let (server, create) = (Server::default(), "CREATE EXTERNAL TABLE t (n INT) LOCATION 's3://b/t'");
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| Fixture::on(&server, &format!("{create}{}", "; INSERT INTO t VALUES (1)".repeat(4))));
        }
    });
    assert_eq!(Fixture::on(&server, create).run("SELECT count(*) FROM t"), "12\n");
    server.assert_no_litter();
}
