//! Every call on table data, which may lie on disk or in any store of the registry.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use hivelet_serde::{Batches, DataFile, Entry, Error, Registry, Result, Sink, Store, Url, parallel};

use super::files::{self, change};

/// A commit that the catalog has, and whose batches have not all ended.
pub(super) struct Unended {
    pub flag: PathBuf,
    pub records: Vec<PathBuf>,
}

pub(crate) struct Stores {
    registry: Registry,
    /// They are ended before any URL is used, so that a store that is down holds up only the statements that need it.
    unended: Mutex<Vec<Unended>>,
    has_used_url: AtomicBool,
}

impl Stores {
    pub(super) fn new(registry: Registry) -> Self {
        Self { registry, unended: Mutex::default(), has_used_url: false.into() }
    }

    /// The store of `path`, showing all that the catalog has committed.
    pub fn of(&self, path: &Path) -> Result<Arc<dyn Store>> {
        let store = self.registry.store(path)?;
        if Url::is_url(path) {
            self.has_used_url.store(true, Relaxed);
            self.end_batches()?;
        }
        Ok(store)
    }

    pub(super) fn set_unended(&self, unended: Vec<Unended>) {
        *self.unended.lock().unwrap_or_else(PoisonError::into_inner) = unended;
    }

    pub(super) fn end_batches(&self) -> Result<()> {
        let mut unended = self.unended.lock().unwrap_or_else(PoisonError::into_inner);
        while let Some(Unended { flag, records }) = unended.last() {
            records.iter().try_for_each(|record| self.batch(record, |batches| batches.end(record)))?;
            // One who may not write to the warehouse leaves the flag to the next who may.
            let _ = files::remove(flag);
            unended.pop();
        }
        Ok(())
    }

    /// Acts on the batch of `record`, if its store has batches.
    pub(super) fn batch(&self, record: &Path, act: impl FnOnce(&dyn Batches) -> Result<()>) -> Result<()> {
        self.registry.store(record)?.batches().map_or(Ok(()), |batches| change(record, || Ok(act(batches)?)))
    }

    /// Whether a URL has been used since this was last asked.
    pub(super) fn take_url_use(&self) -> bool {
        self.has_used_url.swap(false, Relaxed)
    }

    /// Whether there is a store for `path`. A table may be declared where there is none.
    pub fn reaches(&self, path: &Path) -> bool {
        self.registry.store(path).is_ok()
    }

    /// The bucket that holds `path`, if files there move in batches and not by renames.
    pub fn bucket(&self, path: &Path) -> Option<PathBuf> {
        self.registry.store(path).ok().filter(|store| store.batches().is_some())?.volume(path)
    }

    /// Whether things can move between these folders without passing through this process.
    pub fn same_volume(&self, a: &Path, b: &Path) -> bool {
        match (self.bucket(a), self.bucket(b)) {
            (None, None) => files::same_device(a, b),
            (a, b) => a == b,
        }
    }

    /// The one spelling of `path`. It asks no server.
    pub fn real(&self, path: &Path) -> PathBuf {
        self.registry.store(path).map_or(path.into(), |store| store.real(path))
    }

    pub fn entry(&self, path: &Path) -> Result<Option<Entry>> {
        self.of(path)?.entry(path)
    }

    pub fn is_folder(&self, path: &Path) -> Result<bool> {
        Ok(self.entry(path)?.is_some_and(|found| found.is_folder()))
    }

    pub fn children(&self, folder: &Path) -> Result<Vec<Entry>> {
        self.of(folder)?.children(folder)
    }

    pub fn data_files(&self, path: &Path) -> Result<Vec<Entry>> {
        self.of(path)?.data_files(path)
    }

    pub fn matches(&self, pattern: &Path) -> Result<Vec<Entry>> {
        self.of(pattern)?.matches(pattern)
    }

    pub fn file(&self, file: &Entry) -> Result<DataFile> {
        Ok(DataFile::stored(self.of(&file.path)?, file.clone(), None))
    }

    /// What `work` makes of each item, for as many at once as suits the stores of their paths.
    pub fn each<T: Sync, R: Send>(
        &self,
        items: &[T],
        path: impl Fn(&T) -> &Path,
        work: impl Fn(&T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let url = items.iter().map(path).find(|path| Url::is_url(path));
        let threads = url.map_or(Ok(1), |url| self.of(url).map(|store| store.concurrency()))?;
        parallel::try_map(threads, items.iter().collect(), work)
    }

    /// Fails if `folder` is a single file, which a table may read but nothing may write to.
    pub fn check_writable(&self, folder: &Path) -> Result<()> {
        if self.entry(folder)?.is_some_and(|found| !found.is_folder()) {
            let cause = "this is a single file, and rows can be written only to a folder";
            return Err(Error::invalid(cause).in_file(folder.display()));
        }
        Ok(())
    }

    fn change<T>(&self, path: &Path, act: impl FnOnce(&dyn Store) -> Result<T>) -> Result<T> {
        let store = self.of(path)?;
        change(path, || Ok(act(&*store)?))
    }

    pub fn create(&self, path: &Path) -> Result<Sink> {
        self.change(path, |store| store.create(path))
    }

    pub fn make_folder(&self, path: &Path) -> Result<()> {
        self.change(path, |store| store.make_folder(path))
    }

    /// Makes a folder that files are about to be made in, where that is needed.
    pub fn prepare_folder(&self, path: &Path) -> Result<()> {
        if self.bucket(path).is_some() { Ok(()) } else { self.make_folder(path) }
    }

    pub fn remove(&self, path: &Path) -> Result<()> {
        self.change(path, |store| store.remove(path))
    }

    /// Copies a file, or a folder with all in it, to a free name. Gives what it made, to be [synced](Self::sync).
    pub fn copy(&self, from: &Entry, to: &Path) -> Result<Vec<PathBuf>> {
        let (buckets, mut made) = ((self.bucket(&from.path), self.bucket(to)), vec![to.to_owned()]);
        if buckets == (None, None) && from.path.is_symlink() {
            return change(to, || std::os::unix::fs::symlink(from.path.read_link()?, to)).map(|()| Vec::new());
        } else if from.is_folder() {
            let children = self.children(&from.path)?;
            if children.is_empty() { self.make_folder(to) } else { self.prepare_folder(to) }?;
            for child in children {
                made.extend(self.copy(&child, &to.join(child.name()))?);
            }
        } else if !from.is_file() {
            return Err(Error::invalid("this is neither a file nor a folder").in_file(from.path.display()));
        } else if buckets.0 == buckets.1 && from.destination.is_none() {
            self.change(&from.path, |store| store.copy(from, to))?;
        } else {
            let mut bytes = self.file(from)?.open()?.stream(0);
            io::copy(&mut bytes, &mut self.create(to)?).map_err(files::failed(&from.path))?;
        }
        Ok(made)
    }

    /// Waits until these new files are whole, and will last.
    pub fn sync(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
        let (urls, local): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| Url::is_url(path.as_ref()));
        urls.iter().map(AsRef::as_ref).try_for_each(|url| self.of(url)?.sync(&[url]))?;
        files::sync(local)
    }
}
