//! The warehouse folder: a catalog and data files that change together, in one step, among many processes.
//!
//! A write stages its files where no reader looks, and then, holding the catalog alone:
//!
//! 1. changes the catalog, in a transaction that also raises its *generation*;
//! 2. saves a journal of the renames that it needs, named for that generation;
//! 3. renames, and syncs;
//! 4. commits the transaction, which is the moment that the write happens.
//!
//! So a journal whose generation the catalog has not reached belongs to a write that failed or was killed. Whoever
//! opens the catalog next undoes it before reading anything.
//!
//! Moves in a bucket are a [batch](hivelet_serde::Batches), which begins in step 3 and ends after step 4. Until then
//! listings show the old files, so undoing one can wait until its store is next used.

mod commit;
pub(crate) mod files;
mod guard;
mod journal;
mod snapshot;
mod stores;
mod trash;
mod work;

use std::fs::File;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

pub(crate) use commit::{Commit, Disposal};
use hivelet_serde::{Error, Registry, Result};
use journal::Journal;
pub(crate) use stores::Stores;
use stores::Unended;
pub use trash::TrashEntry;
pub(crate) use work::Job;
use work::{Kind, Record, Work};

use crate::Control;
use crate::catalog::{Catalog, Location, local_path};

/// The folder in the warehouse that holds all but table data.
const PRIVATE: &str = ".hivelet";

pub(crate) struct Warehouse {
    root: PathBuf,
    work: Work,
    catalog: Catalog,
    pub stores: Arc<Stores>,
    control: Control,
    /// Owns the files of this session's temporary tables.
    session: Job,
}

/// Ends the catalog's transaction when it is dropped.
struct Open<'a>(&'a Catalog);

impl Drop for Open<'_> {
    fn drop(&mut self) {
        self.0.end();
    }
}

/// Seconds since 1970.
pub(crate) fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs() as i64)
}

/// Whether `location` is one that [`Warehouse::temporary`] gave.
pub(crate) fn is_private(location: &Location) -> bool {
    location.below(&Location::root().join(PRIVATE)).is_some()
}

/// The absolute path that `text` names, which may start with `file:`.
pub(crate) fn absolute(text: &str) -> Result<PathBuf> {
    let path = local_path(text).ok_or_else(|| Error::unsupported("this is not on this machine").in_file(text))?;
    let path = std::path::absolute(path).map_err(|_| Error::invalid(format!("'{text}' is not a path")))?;
    let climbs = path.components().any(|part| part == Component::ParentDir);
    Ok(if climbs { files::real(&path) } else { path.components().collect() })
}

/// The same, or the URL that `text` is.
pub(crate) fn path_or_url(text: &str) -> Result<PathBuf> {
    if local_path(text).is_some() { absolute(text) } else { Location::remote(text)?.path(Path::new("/")) }
}

impl Warehouse {
    /// Nothing is made in `root` until the first write.
    pub fn new(root: &Path, registry: Registry, control: Control) -> Result<Self> {
        let root = root.to_str().map_or_else(|| std::path::absolute(root).map_err(files::failed(root)), absolute);
        let root = files::real(&root.map_err(|error| error.context("the warehouse must be a local folder"))?);
        let work = Work(root.join(PRIVATE).join("work"));
        let stores = Arc::new(Stores::new(registry));
        let session = Job::new(&root, &work, stores.clone());
        let catalog = Catalog::new(root.join(PRIVATE).join("catalog.sqlite"), session.id.clone(), control.clone());
        Ok(Self { root, work, catalog, stores, control, session })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, location: &Location) -> Result<PathBuf> {
        location.path(&self.root)
    }

    /// The path of `location`, unless it lies where there is no store for. Such a table is only a definition.
    pub fn reachable(&self, location: &Location) -> Option<PathBuf> {
        self.path(location).ok().filter(|path| self.stores.reaches(path))
    }

    /// The location that a statement's `LOCATION 'text'` names.
    pub fn locate(&self, text: &str) -> Result<Location> {
        if local_path(text).is_none() {
            return Location::remote(text);
        }
        let path = absolute(text)?;
        let real =
            Some(files::real(&path)).filter(|real| real.starts_with(&self.root) && !path.starts_with(&self.root));
        Location::of_path(&real.unwrap_or(path), &self.root)
    }

    /// The session's id, and a new location that lasts as long as the session.
    pub fn temporary(&self) -> Result<(String, Location)> {
        Ok((self.session.id.clone(), Location::of_path(&self.session.stage_in_warehouse()?, &self.root)?))
    }

    pub fn job(&self) -> Job {
        Job::new(&self.root, &self.work, self.stores.clone())
    }

    /// Runs `read` on a catalog and files that no commit changes meanwhile.
    pub fn read<T>(&self, read: impl FnOnce(&Catalog) -> Result<T>) -> Result<T> {
        loop {
            let open = Open(&self.catalog);
            self.catalog.begin_read()?;
            if self.unfinished()?.is_empty() {
                return read(&self.catalog);
            }
            drop(open);
            self.open_alone().map_err(|error| error.context("cannot undo a write that was interrupted"))?;
        }
    }

    /// Takes the catalog for a write, and undoes any earlier write that did not finish.
    fn open_alone(&self) -> Result<Open<'_>> {
        work::make_work_folder(&self.work.0)?;
        let open = Open(&self.catalog);
        self.catalog.begin_write()?;
        for record in self.unfinished()? {
            if matches!(record.kind, Kind::Moves(_)) {
                Journal::load(&record.path, &self.root)?.undo()?;
            }
            files::remove(&record.path)?;
            files::sync([&self.work.0])?;
        }
        Ok(open)
    }

    /// The journals and flags of the writes that did not happen. The stores learn which that did have batches to end.
    fn unfinished(&self) -> Result<Vec<Record>> {
        let (reached, mut records, mut unended) = (self.catalog.generation()?, Vec::new(), Vec::new());
        for record in self.work.records()? {
            match record.kind {
                Kind::Moves(generation) | Kind::Batches(generation) if generation > reached => records.push(record),
                Kind::Batches(_) => match self.work.record(&record.id, Kind::Job).batch_records(&self.root) {
                    Ok(records) => unended.push(Unended { flag: record.path, records }),
                    Err(error) if files::exists(&record.path)? => return Err(error),
                    // Its writer has ended them, and left, since they were listed.
                    Err(_) => {}
                },
                _ => {}
            }
        }
        self.stores.set_unended(unended);
        Ok(records)
    }

    /// Removes what ended jobs and queries left, except what a running query may still need.
    ///
    /// What they left in a bucket waits for a statement that uses a URL, so that no other waits for a server.
    pub fn tidy(&self) -> Result<()> {
        let (mut ended, with_buckets) = (Vec::new(), self.stores.take_url_use());
        for record in self.work.records()? {
            match (record.kind, record.abandoned()) {
                (Kind::Reader(_), Some(_lock)) => files::remove(&record.path)?,
                (Kind::Job, Some(_)) => ended.push(record),
                _ => {}
            }
        }
        if ended.is_empty() {
            return Ok(());
        }
        let records = self.read(|_| self.work.records())?;
        let oldest_read = records.iter().filter_map(|record| match record.kind {
            Kind::Reader(generation) if record.is_held() => Some(generation),
            _ => None,
        });
        let oldest_read = oldest_read.min().unwrap_or(i64::MAX);
        let remove = |job: &Record| {
            let journal = records.iter().find(|record| record.id == job.id && matches!(record.kind, Kind::Moves(_)));
            if journal.is_some_and(|record| matches!(record.kind, Kind::Moves(made) if made > oldest_read)) {
                return Ok(());
            }
            let Some(lock) = job.abandoned() else { return Ok(()) };
            if !job.batch_records(&self.root)?.is_empty() {
                if !with_buckets || !self.undo_batches(job, &lock)? {
                    return Ok(());
                }
                let journal = journal.map(|journal| Journal::load(&journal.path, &self.root)).transpose()?;
                journal.iter().flat_map(|journal| &journal.doomed).try_for_each(|path| self.stores.remove(path))?;
            }
            journal.map_or(Ok(()), |journal| files::remove(&journal.path))?;
            job.staging_folders(&self.root)?.iter().try_for_each(|folder| self.stores.remove(folder))?;
            files::remove(&job.path)
        };
        // One job that cannot be removed must not keep the others.
        let outcome = ended.iter().map(remove).fold(Ok(()), Result::and);
        self.stores.take_url_use();
        outcome
    }

    /// Undoes those batches of an ended job that the catalog has not committed, unless another process is at it.
    fn undo_batches(&self, job: &Record, lock: &File) -> Result<bool> {
        if lock.try_lock().is_err() {
            return Ok(false);
        }
        self.stores.end_batches()?;
        let undo = |record: &PathBuf| self.stores.batch(record, |batches| batches.undo(record));
        job.batch_records(&self.root)?.iter().try_for_each(undo).map(|()| true)
    }
}

impl Drop for Warehouse {
    fn drop(&mut self) {
        self.session = self.job();
        let _ = self.tidy();
    }
}
