//! The folder of work in progress, through which processes know of each other.
//!
//! | Name | Is | Lasts |
//! |---|---|---|
//! | `ID.job` | the list of a job's staging folders, locked while the job runs | until they are removed |
//! | `ID.moves.N` | the journal of the commit that makes generation N | while a reader of an older one runs |
//! | `ID.reader.N` | a mark, locked while a query reads the files of generation N | until it ends |

use std::cell::{Cell, RefCell};
use std::ffi::OsStr;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hivelet_serde::{Error, Result};

use super::files::{self, failed};

/// How the name of every staging folder starts.
pub(super) const STAGING: &str = ".hivelet-staging-";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Job,
    Moves(i64),
    Reader(i64),
}

/// One file in the folder.
pub(super) struct Record {
    pub id: String,
    pub kind: Kind,
    pub path: PathBuf,
}

#[derive(Clone)]
pub(super) struct Work(pub PathBuf);

pub(super) fn new_id() -> String {
    format!("{:016x}", RandomState::new().hash_one(std::process::id()))
}

pub(super) fn make_work_folder(path: &Path) -> Result<()> {
    files::make_folder(path).map_err(unwritable)
}

fn unwritable(error: Error) -> Error {
    error.context("cannot write to the warehouse")
}

impl Work {
    pub fn record(&self, id: &str, kind: Kind) -> Record {
        let name = match kind {
            Kind::Job => format!("{id}.job"),
            Kind::Moves(generation) => format!("{id}.moves.{generation}"),
            Kind::Reader(generation) => format!("{id}.reader.{generation}"),
        };
        Record { id: id.into(), kind, path: self.0.join(name) }
    }

    pub fn records(&self) -> Result<Vec<Record>> {
        let parse = |name: &OsStr| match name.to_str()?.split('.').collect::<Vec<_>>()[..] {
            [id, "job"] => Some(self.record(id, Kind::Job)),
            [id, "moves", generation] => Some(self.record(id, Kind::Moves(generation.parse().ok()?))),
            [id, "reader", generation] => Some(self.record(id, Kind::Reader(generation.parse().ok()?))),
            _ => None,
        };
        Ok(files::names(&self.0)?.iter().filter_map(|name| parse(name)).collect())
    }
}

/// A locked record.
pub(super) struct Held(File);

impl Drop for Held {
    fn drop(&mut self) {
        // Closing would not do: a child process that another thread is starting shares the file for a moment.
        let _ = self.0.unlock();
    }
}

impl Record {
    /// Makes the file and locks it. The system frees the lock however the process ends.
    pub fn hold(&self) -> Result<Held> {
        make_work_folder(self.path.parent().expect("a record lies in the work folder"))?;
        loop {
            let file = File::create(&self.path).and_then(|file| file.lock().map(|()| file));
            let file = file.map_err(failed(&self.path)).map_err(unwritable)?;
            // Before it was locked, another process may have taken it for litter.
            if files::exists(&self.path)? {
                return Ok(Held(file));
            }
        }
    }

    /// The file, locked against being held, if its owner has ended.
    pub fn abandoned(&self) -> Option<File> {
        File::open(&self.path).ok().filter(|file| file.try_lock_shared().is_ok())
    }

    /// Whether its owner still runs.
    pub fn is_held(&self) -> bool {
        self.path.exists() && self.abandoned().is_none()
    }

    /// Removes an ended job's staging folders, and then its record.
    pub fn remove_job(&self, root: &Path) -> Result<()> {
        let listed = std::fs::read(&self.path).map_err(failed(&self.path))?;
        for parent in listed.split(|&byte| byte == 0).filter(|parent| !parent.is_empty()) {
            files::remove(&root.join(OsStr::from_bytes(parent)).join(format!("{STAGING}{}", self.id)))?;
        }
        files::remove(&self.path)
    }
}

/// Owns hidden folders for files on their way in or out. Once it is dropped, any process may remove them.
pub(crate) struct Job {
    pub(super) id: String,
    root: PathBuf,
    work: Work,
    /// The locked record and the folders that it lists, from the first use on.
    held: RefCell<Option<(Held, Vec<PathBuf>)>>,
    names_given: Cell<u64>,
}

impl Job {
    pub(super) fn new(root: &Path, work: &Work) -> Self {
        Self { id: new_id(), root: root.into(), work: work.clone(), held: None.into(), names_given: 0.into() }
    }

    /// A free, hidden path on the device of the folder `near`.
    pub fn stage(&self, near: &Path) -> Result<PathBuf> {
        let mut held = self.held.borrow_mut();
        let (record, parents) = match &mut *held {
            Some(held) => held,
            empty => empty.insert((self.work.record(&self.id, Kind::Job).hold()?, Vec::new())),
        };
        let staging = |parent: &Path| parent.join(format!("{STAGING}{}", self.id));
        let parent = if files::same_device(near, &self.work.0) { &self.work.0 } else { files::nearest_folder(near) };
        if !parents.iter().any(|known| known == parent) {
            let listed = parent.strip_prefix(&self.root).unwrap_or(parent).as_os_str().as_bytes();
            record.0.write_all(&[listed, b"\0"].concat()).map_err(failed(&self.work.0))?;
            files::make_folder(&staging(parent))?;
            parents.push(parent.into());
        }
        Ok(staging(parent).join(self.names_given.replace(self.names_given.get() + 1).to_string()))
    }

    /// A free, hidden path in the warehouse.
    pub fn stage_in_warehouse(&self) -> Result<PathBuf> {
        self.stage(&self.work.0)
    }
}
