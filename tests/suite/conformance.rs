//! Runs the scripts under `conformance/`, whose README says how they are checked.

use std::fs;
use std::path::Path;

use crate::sandbox::{Sandbox, checkout, copy_folder};

/// What is wrong with the script's run, if anything.
fn check(script: &Path) -> Option<String> {
    let (sandbox, text) = (Sandbox::new(), fs::read_to_string(script).unwrap());
    let data = script.with_file_name("data");
    if data.is_dir() && text.contains("DATA}") {
        copy_folder(&data, &sandbox.path("data"));
    }
    let variable = format!("DATA={}", sandbox.path("data").display());
    let output = sandbox.command(&["-S", "--hivevar", &variable, "-f", script.to_str().unwrap()]).output().unwrap();

    let stderr = String::from_utf8_lossy(&output.stderr);
    let error = text.lines().find_map(|line| line.strip_prefix("-- expect: error")).map(str::trim);
    if output.status.code() != Some(error.is_some().into()) {
        return Some(format!("{}: {stderr}", output.status));
    }
    if let Some(error) = error.filter(|error| !stderr.to_lowercase().contains(&error.to_lowercase())) {
        return Some(format!("the message does not name {error:?}: {stderr}"));
    }
    let expected = fs::read(script.with_extension("out")).unwrap();
    let lines = |bytes: &[u8]| {
        bytes
            .split(|&byte| byte == b'\n')
            .map(|line| Some(line.escape_ascii().to_string()))
            .chain([None])
            .collect::<Vec<_>>()
    };
    let difference = lines(&expected)
        .into_iter()
        .zip(lines(&output.stdout))
        .enumerate()
        .find(|(_, (expected, found))| expected != found);
    difference
        .map(|(line, (expected, found))| format!("line {} should be\n  {expected:?}\nbut is\n  {found:?}", line + 1))
}

fn check_suite(name: &str) {
    let entries = fs::read_dir(checkout().join("tests/conformance").join(name)).unwrap();
    let mut scripts: Vec<_> =
        entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension() == Some("hql".as_ref())).collect();
    scripts.sort();
    assert!(!scripts.is_empty());
    let failures: Vec<_> =
        scripts.iter().filter_map(|script| Some(format!("{}: {}", script.display(), check(script)?))).collect();
    assert!(
        failures.is_empty(),
        "{} of {} scripts failed:\n\n{}",
        failures.len(),
        scripts.len(),
        failures.join("\n\n")
    );
}

macro_rules! suites {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check_suite(&stringify!($name).replace('_', "-"));
        }
    )*};
}
suites!(basics, text, binary, json_xml, departures, warehouse, queries, plans, functions);
