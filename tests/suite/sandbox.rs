//! A scratch folder in which to run the command.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

/// Holds a working folder, a home folder and a warehouse, all empty at first.
pub struct Sandbox(TempDir);

/// The top of the checkout.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The command under test: the one that Cargo built, unless `HIVELET_TEST_PROGRAM` names another.
pub fn program() -> PathBuf {
    std::env::var_os("HIVELET_TEST_PROGRAM").unwrap_or(env!("CARGO_BIN_EXE_hivelet").into()).into()
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        fs::create_dir(sandbox.path("work")).unwrap();
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file under the working folder.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path("work").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.inside(Command::new(program()), arguments)
    }

    /// The command under the shell's `ulimit` with each of `limits`, such as `-n 20`.
    pub fn limited(&self, limits: &[&str], arguments: &[&str]) -> Command {
        let limits: String = limits.iter().map(|limit| format!("ulimit {limit} && ")).collect();
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(limits + "exec \"$0\" \"$@\"").arg(program());
        self.inside(shell, arguments)
    }

    /// `command`, with this sandbox's folders.
    pub fn inside(&self, mut command: Command, arguments: &[&str]) -> Command {
        command.args(arguments).current_dir(self.path("work")).stdin(Stdio::null());
        command.env_remove("XDG_DATA_HOME").env_remove("XDG_CONFIG_HOME").env("HOME", self.path("home"));
        command.env("HIVELET_WAREHOUSE", self.path("warehouse")).env("TZ", "UTC");
        command
    }

    /// What a command that must succeed prints.
    #[track_caller]
    pub fn stdout(&self, arguments: &[&str]) -> String {
        succeeded(self.command(arguments).output().unwrap())
    }

    /// The message of a command that must fail with status 1.
    #[track_caller]
    pub fn failure(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }
}

#[track_caller]
pub fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::write(to.join(entry.file_name()), fs::read(entry.path()).unwrap()).unwrap();
        }
    }
}

/// Every file under `folder` with its bytes, and every folder.
pub fn tree(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| tree(&path).into_iter().chain([(path.clone(), fs::read(path).ok())])).collect()
}
