//! The one interface to every place where files lie.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{DataFile, ReadAt, listing};
use crate::{Control, Error, ErrorKind, Result, Sink};

/// How the names of hivelet's own files and folders start, wherever they lie among the user's.
pub const PRIVATE_PREFIX: &str = ".hivelet-";

/// What is at a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EntryKind {
    /// A file or an object.
    #[default]
    File,
    /// A folder, or a prefix of keys.
    Folder,
    /// A pipe, a device or a broken link.
    Other,
}

/// A file or folder, as it was when it was listed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    /// Where it is.
    pub path: PathBuf,
    /// What it is.
    pub kind: EntryKind,
    /// Its size in bytes.
    pub size: u64,
    /// When it was last changed, in seconds since 1970.
    pub modified: i64,
    /// What tells it from another file that takes its name: an inode or an ETag.
    pub version: String,
    /// Where an unfinished [batch](Batches) is taking it.
    pub destination: Option<PathBuf>,
}

impl Entry {
    /// Whether it is a file.
    pub fn is_file(&self) -> bool {
        self.kind == EntryKind::File
    }

    /// Whether it is a folder.
    pub fn is_folder(&self) -> bool {
        self.kind == EntryKind::Folder
    }

    /// The last part of its path.
    pub fn name(&self) -> &OsStr {
        self.path.file_name().unwrap_or_default()
    }
}

/// Gives the places that the file at a path has been moved to since it was listed, oldest first.
pub type Trail = Arc<dyn Fn(&Path) -> Result<Vec<PathBuf>> + Send + Sync>;

/// Where files lie: this machine's [`Disk`](super::Disk), or a store that [`Registry::store`](crate::Registry::store)
/// finds by the scheme of a [URL](super::Url). Each error names its path.
pub trait Store: Send + Sync {
    /// What is at `path`, following links.
    fn entry(&self, path: &Path) -> Result<Option<Entry>>;

    /// What lies directly in `folder`, sorted by name. A missing folder has nothing.
    fn children(&self, folder: &Path) -> Result<Vec<Entry>>;

    /// The [data files](super::is_data_name) at or under `path`, sorted by name. A missing folder has none.
    fn data_files(&self, path: &Path) -> Result<Vec<Entry>>;

    /// What `pattern` names: itself if it exists, or else what it matches, with Hadoop's `{a,b}` too.
    fn matches(&self, pattern: &Path) -> Result<Vec<Entry>> {
        listing::matches_by_listing(self, pattern)
    }

    /// Opens a listed file, wherever it is now. No byte ever comes from another file that has taken its name.
    fn open(&self, file: &Entry, trail: Option<&Trail>) -> io::Result<Arc<dyn ReadAt>>;

    /// Starts a file at a free name. It is whole once the sink is dropped and [`sync`](Self::sync) succeeds.
    fn create(&self, path: &Path) -> Result<Sink>;

    /// Makes these files' bytes, and these folders' names, last.
    fn sync(&self, paths: &[&Path]) -> Result<()>;

    /// Copies a file to a path of the same [volume](Self::volume).
    fn copy(&self, from: &Entry, to: &Path) -> Result<()>;

    /// Makes a folder, and those above it.
    fn make_folder(&self, path: &Path) -> Result<()>;

    /// Deletes a file, or a folder with all in it, if it exists.
    fn remove(&self, path: &Path) -> Result<()>;

    /// The one spelling of `path`, whether or not it exists.
    fn real(&self, path: &Path) -> PathBuf;

    /// The bucket that holds `path`, as [`real`](Self::real) spells it, if the store has such parts.
    fn volume(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// How files are moved, in a store that cannot rename them. Its folders need not be made before they are used.
    fn batches(&self) -> Option<&dyn Batches> {
        None
    }

    /// How many calls are worth making at once.
    fn concurrency(&self) -> usize {
        1
    }
}

/// Moves many files and folders of one volume in what listings see as one step.
///
/// A batch is known by its `record`, a free path in a folder whose name starts with [`PRIVATE_PREFIX`]. Any process
/// may end or undo it, any number of times. A batch that meets an unfinished one undoes that first.
pub trait Batches: Send + Sync {
    /// Makes the moves, each to a name that is free by then. Listings still show the files as they were.
    fn begin(&self, record: &Path, moves: &[(PathBuf, PathBuf)], control: &Control) -> Result<()>;

    /// Lets listings see the moves of a batch whose [`begin`](Self::begin) succeeded.
    fn end(&self, record: &Path) -> Result<()>;

    /// Takes back the moves of a batch that has not ended.
    fn undo(&self, record: &Path) -> Result<()>;
}

impl DataFile {
    /// A file that `store` listed.
    pub fn stored(store: Arc<dyn Store>, file: Entry, trail: Option<Trail>) -> Self {
        let (name, size, is_distant) = (file.path.display().to_string(), file.size, store.concurrency() > 1);
        let file = Arc::new(file);
        Self {
            is_distant,
            entry: Some(file.clone()),
            ..Self::new(name, size, move || store.open(&file, trail.as_ref()))
        }
    }

    /// What its store listed, if one did.
    pub fn entry(&self) -> Option<&Entry> {
        self.entry.as_deref()
    }
}

/// Takes a bucket that does not exist for one with nothing in it, which suits whatever only removes.
pub fn or_no_bucket<T: Default>(result: Result<T>) -> Result<T> {
    let is_missing = |error: &Error| error.kind() == ErrorKind::Io(io::ErrorKind::NotFound);
    result.or_else(|error| if is_missing(&error) { Ok(T::default()) } else { Err(error) })
}

/// Gives an error of the system the path that it is about.
pub(super) fn failed(path: &Path) -> impl Fn(io::Error) -> Error + '_ {
    move |error| Error::from(error).in_file(path.display())
}
