//! Making a file or a folder appear whole, or not at all.

pub(crate) mod bucket;
mod disk;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use disk::is_device;
use hivelet_serde::{Error, ErrorKind, Result, Sink, Url};

use crate::output::Options;

const IS_READ: &str = "this is, or holds, a file that is being read; write somewhere else";
const IS_FOLDER: &str = "this is a folder; name a file, or end the name with / to write a folder";

/// Starts a staged file.
pub(crate) type Create = Arc<dyn Fn(&Path) -> Result<Sink> + Send + Sync>;

/// A hidden place near the target, which is removed with all that is left in it.
pub(crate) trait Staging: Send + Sync {
    /// Where temporary files may go, on disk.
    fn scratch(&self) -> PathBuf;

    /// Where the file or folder is to be made.
    fn path(&self) -> PathBuf;

    /// What makes the files at or under that path.
    fn creator(&self) -> Create;

    /// Moves what was made into place, and gives its files.
    fn publish(self: Box<Self>) -> Result<Vec<PathBuf>>;
}

fn exists() -> Error {
    Error::new(ErrorKind::Io(io::ErrorKind::AlreadyExists), "this exists already; say --overwrite to replace it")
}

/// The real path of a target that may be written.
pub(crate) fn check(path: &Path, options: &Options) -> Result<PathBuf> {
    let store = options.registry().store(path)?;
    let checked = match store.batches() {
        Some(_) => bucket::check(&*store, path, options).and_then(|()| Ok(Url::parse(path)?.to_string().into())),
        None => disk::check(path, options),
    };
    checked.map_err(|error| error.in_file(path.display()))
}

pub(crate) fn start(path: &Path, options: &Options) -> Result<Box<dyn Staging>> {
    let store = options.registry().store(path)?;
    Ok(match store.batches() {
        Some(_) => Box::new(bucket::InBucket::new(store, path, options)?),
        None => Box::new(disk::OnDisk::new(path, options)?),
    })
}
