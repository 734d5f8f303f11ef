//! Sessions that share a warehouse. Each has its own connection and locks, as a process would.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::*;

#[test]
fn eight_writers_and_eight_readers() {
    const ROUNDS: usize = 4;
    let mut fixture = Fixture::new(
        "CREATE TABLE log (writer INT, round INT) PARTITIONED BY (p INT);
         CREATE TABLE counter (n INT) PARTITIONED BY (p INT) TBLPROPERTIES ('auto.purge'='true');
         INSERT INTO counter VALUES (0, 1), (0, 2), (0, 3)",
    );
    let (warehouse, writing) = (&fixture.path("warehouse"), &AtomicUsize::new(8));
    std::thread::scope(|scope| {
        for writer in 0..8 {
            scope.spawn(move || {
                let mut session = open(warehouse);
                let done = (0..ROUNDS).try_for_each(|round| {
                    session.query(&format!("INSERT INTO log VALUES ({writer}, {round}, 1), ({writer}, {round}, 2)"))?;
                    let rewrite = ["counter SELECT n + 1, p FROM counter", "log SELECT * FROM log"][round % 2];
                    session.query(&format!("INSERT OVERWRITE TABLE {rewrite}")).map(drop)
                });
                writing.fetch_sub(1, SeqCst);
                done.unwrap();
            });
            scope.spawn(move || {
                let mut session = open(warehouse);
                while writing.load(SeqCst) > 0 {
                    assert_eq!(run(&mut session, "SELECT count(*), max(n) - min(n) FROM counter"), "3\t0\n");
                    assert_eq!(
                        run(&mut session, "SELECT writer FROM log GROUP BY writer, round HAVING count(*) != 2"),
                        ""
                    );
                    std::thread::sleep(std::time::Duration::from_millis(10));
                }
            });
        }
    });
    assert_eq!(fixture.run("SELECT count(*) FROM log"), format!("{}\n", 8 * ROUNDS * 2));
    assert_eq!(fixture.run("SELECT max(n) FROM counter"), format!("{}\n", 8 * ROUNDS / 2));
    assert_no_litter(warehouse);
}

/// Runs a script in another session after a query is planned, and before it reads anything.
struct Interfering<'a>(&'a mut Session, &'a str, crate::Rows);

impl crate::Output for Interfering<'_> {
    fn begin(&mut self, _: &hivelet_serde::Schema, _: bool) -> hivelet_serde::Result<()> {
        self.0.query(self.1).and_then(|_| self.0.empty_trash()).map(drop)
    }

    fn rows(&mut self, block: hivelet_serde::Block) -> hivelet_serde::Result<()> {
        self.2.rows(block)
    }

    fn text(&mut self, _: &[u8]) -> hivelet_serde::Result<()> {
        Ok(())
    }

    fn notice(&mut self, _: &str) {}
}

#[test]
fn a_query_that_has_started_keeps_its_files() {
    for script in [
        "INSERT OVERWRITE TABLE t VALUES (8, 1), (9, 2); INSERT OVERWRITE TABLE t VALUES (6, 1), (7, 2)",
        "INSERT INTO t VALUES (8, 1); TRUNCATE TABLE t",
        "DROP TABLE t PURGE; CREATE TABLE t (n INT) PARTITIONED BY (p INT); INSERT INTO t VALUES (8, 1)",
        "ALTER TABLE t RENAME TO u; ALTER TABLE u PARTITION (p=1) RENAME TO PARTITION (p=5); DROP TABLE u",
    ] {
        let mut fixture =
            Fixture::new("CREATE TABLE t (n INT) PARTITIONED BY (p INT); INSERT INTO t VALUES (1, 1), (2, 2)");
        let mut other = open(&fixture.path("warehouse"));
        let mut output = Interfering(&mut other, script, Default::default());
        fixture.session.run("SELECT * FROM t", &mut output).unwrap();
        assert_eq!(output.2.to_string(), "1\t1\n2\t2\n", "{script}");
        assert_no_litter(&fixture.path("warehouse"));
    }
}

#[test]
fn a_file_that_another_program_removes_is_an_error() {
    let mut fixture = Fixture::new("CREATE TABLE t (n INT); INSERT INTO t VALUES (1)");
    let (mut other, script) =
        (open(&fixture.path("warehouse")), format!("!rm {}", fixture.path("warehouse/t/000000_0").display()));
    let error =
        fixture.session.run("SELECT * FROM t", &mut Interfering(&mut other, &script, Default::default())).unwrap_err();
    assert!(error.to_string().contains("000000_0: the file was removed"), "{error}");
}

#[test]
fn a_temporary_table_is_its_sessions_alone() {
    let mut fixture = Fixture::new("CREATE TABLE t AS SELECT 1 AS n");
    let mut other = open(&fixture.path("warehouse"));
    run(&mut other, "CREATE TEMPORARY TABLE t (n INT) PARTITIONED BY (p INT); INSERT OVERWRITE TABLE t VALUES (2, 3)");
    assert_eq!(fixture.run("CREATE TABLE u (n INT); SELECT * FROM t"), "1\n");
    assert_eq!(run(&mut other, "SELECT * FROM t"), "2\t3\n");
    drop(other);
    assert_no_litter(&fixture.path("warehouse"));
}
