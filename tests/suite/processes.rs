//! Several processes on one warehouse, and processes that end badly.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::sandbox::{Sandbox, succeeded};

const PARTITIONS: usize = 40;

/// A warehouse whose table `t` has a row in each of its partitions, all with `version` 0.
fn partitioned() -> Sandbox {
    let sandbox = Sandbox::new();
    let rows: Vec<_> = (0..PARTITIONS).map(|part| format!("(0, '', {part})")).collect();
    let create = "CREATE TABLE t (version INT, filler STRING) PARTITIONED BY (part INT)";
    sandbox.stdout(&["-e", &format!("{create}; INSERT INTO t VALUES {}", rows.join(", "))]);
    sandbox
}

const NEXT_VERSION: &str = "INSERT OVERWRITE TABLE t SELECT version + 1, filler, part FROM t;";
const VERSIONS: &str = "SELECT version, count(*) FROM t GROUP BY version;";

/// The version in a line of [`VERSIONS`], which every partition must have.
#[track_caller]
fn version_in(line: &str) -> usize {
    line.strip_suffix(&format!("\t{PARTITIONS}")).unwrap_or_else(|| panic!("half a write: {line}")).parse().unwrap()
}

/// The table's version. Reading it must also clear away what earlier processes left.
#[track_caller]
fn version(sandbox: &Sandbox) -> usize {
    let version = version_in(sandbox.stdout(&["-e", VERSIONS]).trim_end());
    assert_eq!(fs::read_dir(sandbox.path("warehouse/.hivelet/work")).unwrap().count(), 0);
    version
}

fn start(sandbox: &Sandbox, script: &str) -> Child {
    sandbox.command(&["-S", "-e", script]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn eight_writers_and_eight_readers_share_a_warehouse() {
    let sandbox = partitioned();
    let append = "CREATE TABLE IF NOT EXISTS log (n INT); INSERT INTO log VALUES (1), (2);";
    let scripts = [format!("{append} {NEXT_VERSION} {append}"), VERSIONS.repeat(6)];
    let children: Vec<_> = scripts.iter().cycle().take(16).map(|script| start(&sandbox, script)).collect();
    for child in children {
        let printed = succeeded(child.wait_with_output().unwrap());
        assert!(printed.lines().map(version_in).is_sorted(), "{printed}");
    }
    assert_eq!(version(&sandbox), 8);
    assert_eq!(sandbox.stdout(&["-e", "SELECT count(*), sum(n) FROM log"]), "32\t48\n");
}

/// Starts to overwrite `t` again and again, and returns once the work folder has a name that holds `step`.
fn caught_at(sandbox: &Sandbox, step: &str) -> Child {
    let mut child = start(sandbox, &NEXT_VERSION.repeat(500));
    let names = || fs::read_dir(sandbox.path("warehouse/.hivelet/work")).unwrap().flatten();
    while !names().any(|entry| entry.file_name().to_string_lossy().contains(step)) {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_micros(100));
    }
    child
}

#[test]
fn a_killed_or_interrupted_overwrite_leaves_the_old_rows_or_the_new() {
    let (sandbox, mut last) = (partitioned(), 0);
    for (signal, status) in [("KILL", None), ("INT", Some(130))] {
        for step in ["reader", "staging", "moves", "moves", "moves"] {
            let mut child = caught_at(&sandbox, step);
            match status {
                None => child.kill().unwrap(),
                _ => assert!(
                    Command::new("sh").arg("-c").arg(format!("kill -INT {}", child.id())).status().unwrap().success()
                ),
            }
            assert_eq!(child.wait().unwrap().code(), status, "{signal} at {step}");
            let now = version(&sandbox);
            assert!(now >= last);
            last = now;
        }
    }
    assert_eq!(sandbox.stdout(&["trash"]).lines().count(), last, "each overwrite that happened is in the trash");
}
