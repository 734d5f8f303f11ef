//! The folder of work in progress, through which processes know of each other.
//!
//! | Name | Is | Lasts |
//! |---|---|---|
//! | `ID.job` | the list of a job's staging folders, locked while the job runs | until they are removed |
//! | `ID.moves.N` | the journal of the commit that makes generation N | while a reader of an older one runs |
//! | `ID.batches.N` | a flag that this commit moves objects too | until its batches end |
//! | `ID.reader.N` | a mark, locked while a query reads the files of generation N | until it ends |

use std::cell::{Cell, RefCell};
use std::ffi::OsStr;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hivelet_serde::{Error, Result, Url};

use super::Stores;
use super::files::{self, failed};

/// How the name of every staging folder starts.
pub(super) const STAGING: &str = ".hivelet-staging-";
/// The name of a batch's record in a staging folder.
const BATCH: &str = "batch";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Job,
    Moves(i64),
    Batches(i64),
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
            Kind::Batches(generation) => format!("{id}.batches.{generation}"),
            Kind::Reader(generation) => format!("{id}.reader.{generation}"),
        };
        Record { id: id.into(), kind, path: self.0.join(name) }
    }

    pub fn records(&self) -> Result<Vec<Record>> {
        let parse = |name: &OsStr| match name.to_str()?.split('.').collect::<Vec<_>>()[..] {
            [id, "job"] => Some(self.record(id, Kind::Job)),
            [id, "moves", generation] => Some(self.record(id, Kind::Moves(generation.parse().ok()?))),
            [id, "batches", generation] => Some(self.record(id, Kind::Batches(generation.parse().ok()?))),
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

    /// The staging folders of a job.
    pub fn staging_folders(&self, root: &Path) -> Result<Vec<PathBuf>> {
        let listed = std::fs::read(&self.path).map_err(failed(&self.path))?;
        let parents = listed.split(|&byte| byte == 0).filter(|parent| !parent.is_empty());
        let parents = parents.map(|parent| files::rooted(root, Path::new(OsStr::from_bytes(parent))));
        Ok(parents.map(|parent| parent.join(format!("{STAGING}{}", self.id))).collect())
    }

    /// Where the records of a job's batches lie, if it has any.
    pub fn batch_records(&self, root: &Path) -> Result<Vec<PathBuf>> {
        let folders = self.staging_folders(root)?;
        Ok(folders.iter().filter(|folder| Url::is_url(folder)).map(|folder| folder.join(BATCH)).collect())
    }
}

/// Owns hidden folders for files on their way in or out. Once it is dropped, any process may remove them.
pub(crate) struct Job {
    pub(super) id: String,
    root: PathBuf,
    work: Work,
    stores: Arc<Stores>,
    /// The locked record and the folders that it lists, from the first use on.
    held: RefCell<Option<(Held, Vec<PathBuf>)>>,
    names_given: Cell<u64>,
}

impl Job {
    pub(super) fn new(root: &Path, work: &Work, stores: Arc<Stores>) -> Self {
        Self { id: new_id(), root: root.into(), work: work.clone(), stores, held: None.into(), names_given: 0.into() }
    }

    /// A free, hidden path on the device, or in the bucket, of the folder `near`.
    pub fn stage(&self, near: &Path) -> Result<PathBuf> {
        Ok(self.staging_folder(near)?.join(self.names_given.replace(self.names_given.get() + 1).to_string()))
    }

    /// The record of this job's batch in the bucket of `near`.
    pub(super) fn batch_record(&self, near: &Path) -> Result<PathBuf> {
        Ok(self.staging_folder(near)?.join(BATCH))
    }

    fn staging_folder(&self, near: &Path) -> Result<PathBuf> {
        let mut held = self.held.borrow_mut();
        let (record, parents) = match &mut *held {
            Some(held) => held,
            empty => empty.insert((self.work.record(&self.id, Kind::Job).hold()?, Vec::new())),
        };
        let parent = match self.stores.bucket(near) {
            None if files::same_device(near, &self.work.0) => &self.work.0,
            None => files::nearest_folder(near),
            // A bucket may let its user write only under some prefixes, so this is the first that is written to.
            bucket => parents.iter().find(|known| self.stores.bucket(known) == bucket).map_or(near, PathBuf::as_path),
        };
        let (parent, staging) = (parent.to_owned(), parent.join(format!("{STAGING}{}", self.id)));
        if !parents.contains(&parent) {
            let listed = parent.strip_prefix(&self.root).unwrap_or(&parent).as_os_str().as_bytes();
            record.0.write_all(&[listed, b"\0"].concat()).map_err(failed(&self.work.0))?;
            self.stores.prepare_folder(&staging)?;
            parents.push(parent);
        }
        Ok(staging)
    }

    /// A free, hidden path in the warehouse.
    pub fn stage_in_warehouse(&self) -> Result<PathBuf> {
        self.stage(&self.work.0)
    }
}
