//! Writes whose server fails at each change. To the bucket, one that stays down is a writer that was killed.

use hivelet_formats::{Input, Output};

use super::*;

const SETUP: &str = "
    CREATE DATABASE d LOCATION 's3://b/d';
    CREATE TABLE d.t (n INT) PARTITIONED BY (p STRING);
    INSERT INTO d.t VALUES (1, 'a'), (2, 'b'); INSERT INTO d.t VALUES (3, 'a');
    INSERT OVERWRITE DIRECTORY 's3://b/d/in' SELECT 9";

/// The rows under a prefix, as a reader with no warehouse sees them.
fn rows(server: &Server, url: &str) -> String {
    let input = Input::path(url).registry(server.registry()).schema("n INT".parse().unwrap()).format("textfile");
    let Ok(reader) = input.open().inspect_err(|error| assert!(error.message().contains("no such file"), "{error}"))
    else {
        return String::new();
    };
    String::from_utf8(reader.write_to(Output::memory("jsonl")).unwrap().bytes).unwrap()
}

/// The rows of every table, and the size of the trash.
fn state(session: &mut Session) -> String {
    let tables = session.query("SHOW TABLES IN d").unwrap().to_string();
    let rows: String =
        tables.lines().map(|name| session.query(&format!("SELECT * FROM d.{name}")).unwrap().to_string()).collect();
    format!("{tables}{rows}{}", session.trash().unwrap().len())
}

/// Runs `write` with each of its changes failing: that one alone, or all from there on.
fn check_faults(write: &str) {
    let everything =
        |fixture: &Fixture| (rows(&fixture.server, "s3://b/d"), state(&mut fixture.reopen()), fixture.server.keys());
    let mut clean = Fixture::new(SETUP);
    let old = everything(&clean);
    clean.server.fail(|_| false);
    clean.run(write);
    let (steps, new) = (clean.server.fail(|_| false), everything(&clean));
    let mut outcomes = std::collections::BTreeSet::new();
    for (step, stays_down) in (0..steps).flat_map(|step| [(step, false), (step, true)]) {
        let mut fixture = Fixture::new(SETUP);
        fixture.server.fail(move |change| change == step || stays_down && change > step);
        let outcome = fixture.session.query(write).map(drop);
        let happened = outcome.as_ref().err().is_none_or(|error| error.message().contains("is committed"));
        let (outside, context) = (rows(&fixture.server, "s3://b/d"), format!("{write}: step {step}: {outcome:?}"));
        assert!(outside == new.0 && happened || outside == old.0 && outcome.is_err(), "{context}\n{outside}");
        assert_eq!(
            fixture.reopen().query("CREATE TABLE here AS SELECT 1; SELECT * FROM here").unwrap().to_string(),
            "1\n"
        );
        fixture.server.fail(|_| false);
        fixture.reopen().query("dfs -ls s3://b").unwrap();
        assert_eq!(&everything(&fixture), if happened { &new } else { &old }, "{context}");
        outcomes.insert(happened);
    }
    assert_eq!(outcomes.len(), 2, "{write}");
}

#[test]
fn an_overwrite_leaves_the_old_rows_or_the_new() {
    check_faults("INSERT OVERWRITE TABLE d.t VALUES (7, 'a'), (8, 'c')");
}

#[test]
fn a_load_loses_neither_its_source_nor_the_old_rows() {
    check_faults("LOAD DATA INPATH 's3://b/d/in' OVERWRITE INTO TABLE d.t PARTITION (p='a')");
}

#[test]
fn a_rename_or_a_drop_happens_whole() {
    check_faults("ALTER TABLE d.t PARTITION (p='a') RENAME TO PARTITION (p='z')");
    check_faults("DROP TABLE d.t PURGE");
}

#[test]
fn an_undoing_that_fails_is_taken_up_again() {
    let (write, old) = ("INSERT OVERWRITE TABLE d.t VALUES (7, 'a'), (8, 'c')", "1\ta\n3\ta\n2\tb\n");
    let mut fixture = Fixture::new(SETUP);
    let (server, keys) = (fixture.server.clone(), fixture.server.keys());
    // Two uploads, the record, two markers, the record again and four copies succeed, and then one deletion.
    server.fail(|change| change >= 11);
    fixture.fails(write, "the server is down");
    assert!(server.keys().contains(&"d/t/p=c/000000_0".into()));
    for allowed in (0..).take_while(|_| server.keys() != keys) {
        server.fail(move |change| change >= allowed);
        assert_eq!(fixture.run("SELECT * FROM d.t"), old);
        assert!(allowed < 30);
    }
}

#[test]
fn a_writer_that_stood_still_learns_that_its_batch_was_undone() {
    let server = Server::default();
    server.fail(|_| false);
    let [slow, quick] = [(); 2].map(|()| server.registry().store("s3://b".as_ref()).unwrap());
    let [slow, quick] = [(&slow, "slow"), (&quick, "quick")].map(|(store, name)| {
        server.write(&format!(".hivelet-{name}/new"), name);
        let path = |name: String| std::path::PathBuf::from(format!("s3://b/{name}"));
        (
            store.batches().unwrap(),
            path(format!(".hivelet-{name}/batch")),
            [(path(format!(".hivelet-{name}/new")), path("t/a".into()))],
        )
    });
    server.lose_pulses();
    slow.0.begin(&slow.1, &slow.2, &Default::default()).unwrap();
    quick.0.begin(&quick.1, &quick.2, &Default::default()).and_then(|()| quick.0.end(&quick.1)).unwrap();
    assert!(slow.0.end(&slow.1).unwrap_err().message().contains("another writer undid it"));
    assert_eq!((server.size("t/a"), server.size(".hivelet-slow/new")), (5, 4));
}

#[test]
fn a_writer_that_died_before_it_had_its_turn_hides_and_removes_nothing() {
    let mut fixture = Fixture::new("CREATE TABLE t (n INT) LOCATION 's3://b/t'");
    // Its file, its record and its marker are there, and then another's file takes the name that it wanted.
    fixture.server.fail(|change| change >= 3);
    fixture.fails("INSERT INTO t VALUES (1)", "the server is down");
    fixture.server.write("t/000000_0", "2\n");
    fixture.server.fail(|_| false);
    assert_eq!([(); 2].map(|()| fixture.run("SELECT * FROM t")), ["2\n"; 2]);
    assert_eq!(fixture.server.keys(), ["t/000000_0"]);
}

fn convert(server: &Server, text: &str) -> hivelet_serde::Result<()> {
    let reader = Input::bytes("rows.csv", text).registry(server.registry()).open()?;
    reader.write_to(Output::path("s3://b/out").format("textfile").partition_by(["p"]).overwrite(true)).map(drop)
}

#[test]
fn a_conversion_that_is_cut_off_leaves_the_old_rows_or_the_new_and_can_be_run_again() {
    let (old, new) = ("n,p\n1,a\n2,b\n", "n,p\n7,a\n8,c\n");
    let [before, after] = [old, new].map(|text| {
        let server = Server::default();
        convert(&server, text).map(|()| rows(&server, "s3://b/out")).unwrap()
    });
    for step in 0.. {
        let server = Server::default();
        convert(&server, old).unwrap();
        server.fail(move |change| change >= step);
        let (outcome, seen) = (convert(&server, new), rows(&server, "s3://b/out"));
        assert!(seen == after || seen == before && outcome.is_err(), "step {step}: {seen}");
        let changes = server.fail(|_| false);
        convert(&server, "n,p\n5,e\n").unwrap();
        let data: Vec<_> = server.keys().into_iter().filter(|key| !key.contains(".hivelet-writes/")).collect();
        assert_eq!((data.len(), rows(&server, "s3://b/out").lines().count()), (1, 1), "step {step}: {data:?}");
        if changes <= step {
            return assert!(step > 10);
        }
    }
}

#[test]
fn no_incomplete_upload_outlives_its_statement_or_the_next() {
    // Changes 0 to 5 upload the file in two parts. It is too large to copy, so 9 to 14 upload it again.
    let write = "INSERT INTO t SELECT repeat('x', 9000000)";
    for (step, stays_down) in (0..3).map(|step| (step, false)).chain([2, 4, 5, 11, 13, 14].map(|step| (step, true))) {
        let mut fixture = Fixture::new("CREATE TABLE t (s STRING) LOCATION 's3://b/t'");
        fixture.server.fail(move |change| change == step || stays_down && change > step);
        fixture.fails(write, "the server is down");
        fixture.server.fail(|_| false);
        assert_eq!(fixture.run("SELECT count(*) FROM t"), "0\n");
        assert_eq!(fixture.server.keys(), [""; 0], "step {step}");
    }
    let mut fixture = Fixture::new(&format!("CREATE TABLE t (s STRING) LOCATION 's3://b/t'; {write}"));
    assert_eq!((fixture.run("SELECT length(s) FROM t"), fixture.server.keys().len()), ("9000000\n".into(), 1));
}
