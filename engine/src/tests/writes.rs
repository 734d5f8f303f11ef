//! Which rows land in which files.

use super::*;

#[test]
fn rows_keep_their_order_in_one_file_each_among_many_partitions_and_buckets() {
    let mut fixture = Fixture::new("CREATE EXTERNAL TABLE numbers (n INT) LOCATION '${dir}/numbers'");
    for part in 0..12 {
        fixture.write(
            &format!("numbers/{part:02}"),
            &(part * 500..(part + 1) * 500).map(|n| format!("{n}\n")).collect::<String>(),
        );
    }
    fixture.run(
        "CREATE TABLE t (n INT) PARTITIONED BY (p INT) CLUSTERED BY (n) INTO 4 BUCKETS;
         INSERT INTO t SELECT n, n % 202 FROM numbers",
    );
    let files = tree(&fixture.path("warehouse/t"));
    assert_eq!(files.len(), 202 * 5);
    for (p, bucket) in (0..202).flat_map(|p| (0..4).map(move |bucket| (p, bucket))) {
        let rows: String = (p..6000).step_by(202).filter(|n| n % 4 == bucket).map(|n| format!("{n}\n")).collect();
        assert_eq!(files[Path::new(&format!("p={p}/00000{bucket}_0"))], Some(rows.into_bytes()));
    }
}

#[test]
fn names_and_values_never_lead_outside_the_folder() {
    let mut fixture = Fixture::new(
        "CREATE TABLE t (n INT) PARTITIONED BY (p STRING); INSERT INTO t VALUES (1, '../../x'), (2, '..')",
    );
    assert_eq!(fixture.run("SHOW PARTITIONS t"), "p=..\np=..%2F..%2Fx\n");
    fixture.fails("CREATE TABLE default.`../x` (n INT)", "cannot name a table");
    fixture.fails("ALTER TABLE t RENAME TO `a/b`", "cannot name a table");
    fixture.fails("CREATE DATABASE `..`", "cannot name a database");
    fixture.fails("ALTER TABLE t ADD PARTITION (p='')", "cannot be the value");
}

#[test]
fn an_old_partition_keeps_its_format_and_takes_new_columns() {
    let mut fixture = Fixture::new(
        "CREATE TABLE t (a INT) PARTITIONED BY (p INT);
         INSERT INTO t VALUES (1, 1);
         ALTER TABLE t ADD COLUMNS (b STRING);
         ALTER TABLE t SET FILEFORMAT CSVFILE;
         INSERT INTO t VALUES (2, 'x', 1), (3, 'y', 2)",
    );
    assert_eq!(fixture.run("SELECT * FROM t"), "1\tNULL\t1\n2\tx\t1\n3\ty\t2\n");
    assert_eq!(fs::read(fixture.path("warehouse/t/p=1/000000_0_copy_1")).unwrap(), b"2\x01x\n");
}

#[test]
fn values_read_as_null_are_reported_after_queries_and_writes() {
    let mut fixture = Fixture::new("CREATE EXTERNAL TABLE t (n INT) LOCATION '${dir}/t'");
    fixture.write("t/rows.txt", "1\nx\n\\N\ny\n");
    for statement in ["SELECT sum(n) FROM t", "CREATE TABLE u AS SELECT * FROM t"] {
        let [notice] = &fixture.session.query(statement).unwrap().notices[..] else { panic!("one notice") };
        assert!(notice.starts_with("2 values of column n") && notice.ends_with("rows.txt, line 2"), "{notice}");
    }
    assert!(fixture.session.query("SELECT * FROM u").unwrap().notices.is_empty());
}

#[test]
fn load_takes_patterns_and_keeps_hidden_names_visible() {
    let mut fixture = Fixture::new("CREATE TABLE t (n INT)");
    [("in/a.txt", "1\n"), ("in/b.txt", "2\n"), ("in/_c", "3\n")]
        .iter()
        .for_each(|(name, rows)| fixture.write(name, rows));
    fixture.run("LOAD DATA LOCAL INPATH '${dir}/in/{a,b}.*' INTO TABLE t; LOAD DATA INPATH '${dir}/in/*' INTO TABLE t");
    assert_eq!(fixture.run("LOAD DATA INPATH '${dir}/in/_c' INTO TABLE t; SELECT * FROM t"), "1\n1\n2\n2\n3\n");
    assert!(fixture.path("warehouse/t/a_copy_1.txt").exists() && tree(&fixture.path("in")).is_empty());
}

#[test]
fn repair_adopts_folders_as_they_are_named() {
    let mut fixture =
        Fixture::new("CREATE EXTERNAL TABLE t (n INT) PARTITIONED BY (month INT, at STRING) LOCATION '${dir}/t'");
    ["t/month=01/at=07:30/f", "t/MONTH=2/at=a%2Fb/f", "t/month=3/f", "t/other=1/at=x/f"]
        .iter()
        .for_each(|name| fixture.write(name, "1\n"));
    assert_eq!(fixture.run("MSCK REPAIR TABLE t; SELECT * FROM t"), "1\t1\t07:30\n1\t2\ta/b\n");
    fs::remove_dir_all(fixture.path("t/MONTH=2")).unwrap();
    assert_eq!(fixture.run("MSCK REPAIR TABLE t SYNC PARTITIONS; SHOW PARTITIONS t"), "month=01/at=07%3A30\n");
    assert_eq!(fixture.run("ALTER TABLE t DROP PARTITION (month=1); SHOW PARTITIONS t"), "");
}

#[test]
fn a_write_finds_a_partition_however_its_folder_spells_the_value() {
    let mut fixture = Fixture::new("CREATE EXTERNAL TABLE t (s STRING) PARTITIONED BY (hour INT) LOCATION '${dir}/t'");
    for folder in ["01", "02", "03", "late"] {
        fixture.write(&format!("t/hour={folder}/rows"), "old\n");
    }
    fixture.write("loaded", "loaded\n");
    let rows = fixture.run(
        "MSCK REPAIR TABLE t;
         INSERT OVERWRITE TABLE t PARTITION (hour='01') VALUES ('static');
         INSERT OVERWRITE TABLE t VALUES ('dynamic', 2), ('none', NULL);
         LOAD DATA INPATH '${dir}/loaded' OVERWRITE INTO TABLE t PARTITION (hour=3);
         SELECT * FROM t",
    );
    assert_eq!(rows, "static\t1\ndynamic\t2\nloaded\t3\nnone\tNULL\nold\tNULL\n");
}
