//! Tests of whole statements, for what recorded scripts cannot show.

mod concurrency;
mod definitions;
mod faults;
mod optimizer;
mod queries;
mod trash;
mod writes;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use hivelet_serde::Registry;
use tempfile::TempDir;

use crate::Session;

type Hook = Box<dyn FnMut() -> io::Result<()>>;

thread_local! {
    static HOOK: RefCell<Option<Hook>> = const { RefCell::new(None) };
}

/// Called before each change that this thread makes to the disk.
pub(crate) fn before_change() -> io::Result<()> {
    let Some(mut hook) = HOOK.take() else { return Ok(()) };
    let outcome = hook();
    HOOK.set(Some(hook));
    outcome
}

/// A hook belongs to one thread, so statements must stay on it.
pub(crate) fn has_hook() -> bool {
    HOOK.with_borrow(Option::is_some)
}

/// Runs `work`, and calls `hook` before each of its changes to the disk.
fn with_hook<T>(hook: impl FnMut() -> io::Result<()> + 'static, work: impl FnOnce() -> T) -> T {
    HOOK.set(Some(Box::new(hook)));
    let result = work();
    HOOK.take();
    result
}

fn open(warehouse: &Path) -> Session {
    let mut registry = Registry::new();
    hivelet_text::register(&mut registry);
    Session::new(registry, warehouse).unwrap()
}

/// What the last statement of `script` prints.
#[track_caller]
fn run(session: &mut Session, script: &str) -> String {
    match session.query(script) {
        Ok(rows) => rows.to_string(),
        Err(error) => panic!("{script}\n{error}"),
    }
}

/// Every file under `folder` with its bytes, and every folder.
fn tree(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).into_iter().flatten() {
        let path = entry.unwrap().path();
        let name = PathBuf::from(path.file_name().unwrap());
        found.extend(tree(&path).into_iter().map(|(inner, bytes)| (name.join(inner), bytes)));
        found.insert(name, fs::read(&path).ok());
    }
    found
}

fn copy_tree(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for (path, bytes) in tree(from) {
        bytes.map_or_else(|| fs::create_dir(to.join(&path)), |bytes| fs::write(to.join(&path), bytes)).unwrap();
    }
}

/// A session on `warehouse` in a scratch folder, which `${dir}` names.
struct Fixture {
    session: Session,
    dir: TempDir,
}

impl Fixture {
    #[track_caller]
    fn new(script: &str) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let mut session = open(&dir.path().join("warehouse"));
        session.set("hivevar:dir", dir.path().to_str().unwrap()).unwrap();
        run(&mut session, script);
        Self { session, dir }
    }

    #[track_caller]
    fn run(&mut self, script: &str) -> String {
        run(&mut self.session, script)
    }

    /// Asserts that `script` fails with a message that holds `wanted`.
    #[track_caller]
    fn fails(&mut self, script: &str, wanted: &str) {
        let message = self.session.query(script).expect_err(script).to_string();
        assert!(message.contains(wanted), "{script}\n{message}");
    }

    fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    fn write(&self, name: &str, contents: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// All that is on disk, but for the catalog's own bytes.
    fn files(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let mut files = tree(self.dir.path());
        files.retain(|path, _| !path.to_string_lossy().contains("catalog.sqlite"));
        files
    }
}

#[track_caller]
fn assert_no_litter(warehouse: &Path) {
    assert_eq!(tree(&warehouse.join(".hivelet/work")).into_keys().collect::<Vec<_>>(), Vec::<PathBuf>::new());
}
