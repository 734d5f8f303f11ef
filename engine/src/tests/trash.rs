//! What goes to the trash, and how it comes back.

use super::*;

const SETUP: &str = "
    CREATE DATABASE d;
    CREATE TABLE d.t (n INT) PARTITIONED BY (a INT, b INT) LOCATION '${table}';
    INSERT INTO d.t VALUES (1, 1, 1), (2, 1, 2), (3, 2, 1)";
const ROWS: &str = "1\t1\t1\n2\t1\t2\n3\t2\t1\n";

#[test]
fn every_removal_can_be_restored() {
    // Shared memory is another file system, where there is one.
    let elsewhere = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
    let removals = [
        "DROP TABLE d.t",
        "DROP DATABASE d CASCADE",
        "ALTER TABLE d.t DROP PARTITION (a=1)",
        "TRUNCATE TABLE d.t",
        "ALTER TABLE d.t SET FILEFORMAT CSVFILE; INSERT OVERWRITE TABLE d.t VALUES (8, 1, 1), (9, 2, 1)",
        "LOAD DATA INPATH '${dir}/new' OVERWRITE INTO TABLE d.t PARTITION (a=1, b=2)",
        "dfs -rm -r ${table}/a=2",
    ];
    for (index, removal) in removals.into_iter().enumerate() {
        for table in ["${dir}/warehouse/d.db/t".to_owned(), format!("{}/{index}", elsewhere.path().display())] {
            let mut fixture = Fixture::new(&format!("SET hivevar:table={table}; {SETUP}"));
            fixture.write("new", "7\n");
            fixture.run(removal);
            assert!(!fixture.session.query("SELECT * FROM d.t").is_ok_and(|rows| rows.to_string() == ROWS));
            let [entry] = &fixture.session.trash().unwrap()[..] else { panic!("{removal} makes one entry") };
            assert!(entry.size > 0 && entry.folder.starts_with(fixture.path("warehouse")), "{entry:?}");
            fixture.session.restore(entry.id).unwrap();
            assert_eq!(fixture.run("SELECT * FROM d.t"), ROWS, "{removal}");
            assert!(!entry.folder.exists());
        }
    }
    assert!(tree(elsewhere.path()).keys().all(|path| !path.to_string_lossy().contains("staging")));
}

#[test]
fn a_restore_can_itself_be_undone() {
    let mut fixture = Fixture::new("CREATE TABLE t AS SELECT 1 AS n; INSERT OVERWRITE TABLE t SELECT 2");
    for (id, rows) in [(1, "1\n"), (2, "2\n")] {
        fixture.session.restore(id).unwrap();
        assert_eq!(fixture.run("SELECT * FROM t"), rows);
    }
    assert_eq!(fixture.session.empty_trash().unwrap(), 1);
    assert!(fixture.session.restore(3).is_err() && !fixture.path("warehouse/.hivelet/trash").exists());
}

#[test]
fn a_restore_spares_a_new_table_of_the_same_name() {
    let mut fixture = Fixture::new("CREATE TABLE t AS SELECT 1 AS n; DROP TABLE t; CREATE TABLE t AS SELECT 2 AS n");
    assert!(fixture.session.restore(1).unwrap_err().to_string().contains("exists"));
    fixture.run("ALTER TABLE t RENAME TO u");
    fixture.session.restore(1).unwrap();
    assert_eq!(fixture.run("SELECT * FROM t, u"), "1\t2\n");
}

#[test]
fn purge_skips_the_trash() {
    let fixture = Fixture::new(
        "CREATE TABLE t AS SELECT 1 AS n; DROP TABLE t PURGE;
         CREATE TABLE u TBLPROPERTIES ('auto.purge'='true') AS SELECT 1 AS n;
         INSERT OVERWRITE TABLE u SELECT 2; TRUNCATE TABLE u; DROP TABLE u",
    );
    assert!(fixture.session.trash().unwrap().is_empty());
    assert!(fixture.files().values().all(Option::is_none));
}

#[test]
fn files_that_are_not_the_tables_own_stay() {
    let mut fixture = Fixture::new("CREATE DATABASE d; CREATE EXTERNAL TABLE d.e (n INT); INSERT INTO d.e VALUES (1)");
    fixture.write("warehouse/d.db/e/_schema", "kept");
    fixture.write("one.txt", "1\n");
    fixture.run("INSERT OVERWRITE TABLE d.e VALUES (2); CREATE TABLE d.f (n INT) LOCATION '${dir}/one.txt'; DROP DATABASE d CASCADE");
    assert!(
        ["warehouse/d.db/e/000000_0", "warehouse/d.db/e/_schema", "one.txt"]
            .iter()
            .all(|name| fixture.path(name).exists())
    );
}

#[test]
fn a_moved_warehouse_keeps_its_tables_and_trash() {
    let fixture =
        Fixture::new(&format!("SET hivevar:table=${{dir}}/warehouse/t; {SETUP}; ALTER TABLE d.t DROP PARTITION (a=1)"));
    fs::rename(fixture.path("warehouse"), fixture.path("moved")).unwrap();
    let mut session = open(&fixture.path("moved"));
    session.restore(1).unwrap();
    assert_eq!(run(&mut session, "SELECT * FROM d.t"), ROWS);
    assert!(!fixture.path("warehouse").exists());
}
