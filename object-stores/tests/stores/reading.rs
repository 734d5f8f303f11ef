//! What a scan fetches, and what it gives while objects change.

use hivelet_engine::Output;
use hivelet_serde::{Block, Result, Schema};

use super::*;

/// A table of 40,000 rows and 2.5 MB, in which `n` is a small part.
fn wide(format: &str) -> Fixture {
    Fixture::new(&format!(
        "CREATE TABLE t STORED AS {format} LOCATION 's3://b/t' TBLPROPERTIES ('orc.compress'='NONE') AS
         SELECT md5(string(n)) AS a, n, md5(string(-n)) AS b FROM (SELECT posexplode(split(space(39999), ' ')) AS (n, s)) s"
    ))
}

#[test]
fn a_narrow_query_fetches_only_its_columns() {
    for format in ["PARQUET", "ORC"] {
        let mut fixture = wide(format);
        fixture.server.traffic();
        assert_eq!(fixture.run("SELECT sum(n) FROM t"), "799980000\n");
        let ((requests, bytes), size) = (fixture.server.traffic(), fixture.server.size("t/000000_0"));
        assert!(requests <= 5 && bytes < size / 6, "{format}: {requests} requests for {bytes} of {size} bytes");
    }
}

#[test]
fn a_selective_query_fetches_only_the_row_groups_of_an_orc_stripe_that_may_match() {
    let mut fixture = wide("ORC");
    fixture.server.traffic();
    assert_eq!(fixture.run("SELECT a = md5('39000') AND b = md5('-39000') FROM t WHERE n = 39000"), "true\n");
    let ((_, bytes), size) = (fixture.server.traffic(), fixture.server.size("t/000000_0"));
    assert!(bytes < size / 3, "{bytes} of {size} bytes");
}

#[test]
fn every_format_is_fetched_once_in_a_few_requests() {
    for format in ["TEXTFILE", "SEQUENCEFILE", "RCFILE", "AVRO", "ORC", "PARQUET"] {
        let mut fixture = wide(format);
        fixture.server.traffic();
        assert_eq!(fixture.run("SELECT count(*) FROM t WHERE a = md5(string(n)) AND b = md5(string(-n))"), "40000\n");
        let ((requests, bytes), size) = (fixture.server.traffic(), fixture.server.size("t/000000_0"));
        assert!(requests <= 16 && bytes <= size, "{format}: {requests} requests for {bytes} of {size} bytes");
    }
}

/// Does something once the files are listed, and keeps the rows.
struct Meddler<F>(Option<F>, Vec<String>);

impl<F: FnOnce() + Send> Output for Meddler<F> {
    fn begin(&mut self, _: &Schema, _: bool) -> Result<()> {
        self.0.take().into_iter().for_each(|meddle| meddle());
        Ok(())
    }

    fn rows(&mut self, block: Block) -> Result<()> {
        self.1.extend(block.rows().map(|row| row.get(0).to_string()));
        Ok(())
    }

    fn text(&mut self, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn notice(&mut self, _: &str) {}
}

#[test]
fn a_query_follows_its_objects_through_later_commits() {
    let mut fixture = Fixture::new("CREATE DATABASE d LOCATION 's3://b/d'; CREATE TABLE d.t AS SELECT 1");
    let mut other = fixture.reopen();
    let later =
        "ALTER TABLE d.t RENAME TO d.u; INSERT OVERWRITE TABLE d.u SELECT 2; INSERT OVERWRITE TABLE d.u SELECT 3";
    let meddle = || assert_eq!(other.query(later).and_then(|_| other.empty_trash()).unwrap(), 2);
    let mut output = Meddler(Some(meddle), Vec::new());
    fixture.session.run("SELECT * FROM d.t", &mut output).unwrap();
    assert_eq!(output.1, ["1"]);
    assert_eq!(fixture.server.all_keys(), ["d/u/000000_0"]);
}

#[test]
fn an_object_that_another_program_replaces_is_an_error() {
    let mut fixture = Fixture::new("CREATE TABLE t LOCATION 's3://b/t' AS SELECT 1");
    let mut output = Meddler(Some(|| fixture.server.write("t/000000_0", "2\n")), Vec::new());
    let error = fixture.session.run("SELECT * FROM t", &mut output).unwrap_err();
    assert_eq!(error.to_string(), "s3://b/t/000000_0: the object was removed or replaced while it was in use");
}
