//! Files to read, wherever they are stored.

mod disk;
mod listing;
mod lookahead;
mod store;
mod url;

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use disk::Disk;
pub(crate) use listing::in_each;
pub use listing::{is_data_below, is_data_name, list_data_files, matching_paths};
pub(crate) use lookahead::Lookahead;
pub use store::{Batches, Entry, EntryKind, PRIVATE_PREFIX, Store, Trail, or_no_bucket};
pub use url::Url;

use crate::{Error, Location, Result};

/// How much of a file's start is read when it is opened.
const HEAD_BYTES: u64 = 4096;

/// Bytes that many threads can read at any offset.
pub trait ReadAt: Send + Sync {
    /// Fills `buffer` from `offset`, or fails.
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;

    /// Whether a read that was not foreseen costs a round trip over a network.
    fn is_distant(&self) -> bool {
        false
    }

    /// Takes the hint of [`OpenFile::will_read`].
    fn will_read(&self, _ranges: &[Range<u64>]) {}
}

impl ReadAt for File {
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(self, buffer, offset)
    }
}

impl ReadAt for bytes::Bytes {
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.get(offset as usize..).unwrap_or_default().read_exact(buffer)
    }
}

type Opener = dyn Fn() -> io::Result<Arc<dyn ReadAt>> + Send + Sync;

/// A file that is known by name and size, and opened only while it is read.
#[derive(Clone)]
pub struct DataFile {
    name: Arc<str>,
    size: u64,
    open: Arc<Opener>,
    /// Whether opening it only sends requests, which makes it worth opening early.
    is_distant: bool,
    entry: Option<Arc<Entry>>,
}

impl DataFile {
    /// A file in any store. `name` is shown in messages, and its extension may name a codec.
    pub fn new(
        name: impl Into<Arc<str>>,
        size: u64,
        open: impl Fn() -> io::Result<Arc<dyn ReadAt>> + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), size, open: Arc::new(open), is_distant: false, entry: None }
    }

    /// A file on disk.
    pub fn local(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let metadata = path.metadata().map_err(|error| Error::from(error).in_file(path.display()))?;
        Ok(Self::local_of_size(path.to_owned(), metadata.len()))
    }

    /// A file on disk whose size is known.
    pub fn local_of_size(path: PathBuf, size: u64) -> Self {
        Self::new(path.display().to_string(), size, move || Ok(Arc::new(File::open(&path)?)))
    }

    /// A file in memory.
    pub fn memory(name: impl Into<Arc<str>>, contents: impl Into<bytes::Bytes>) -> Self {
        let contents = Arc::new(contents.into());
        Self::new(name, contents.len() as u64, move || Ok(contents.clone()))
    }

    /// All that `stream` gives, kept in a temporary file that has no name.
    pub fn spool(name: impl Into<Arc<str>>, mut stream: impl Read) -> Result<Self> {
        let name = name.into();
        let mut copy = || {
            let mut file = tempfile::tempfile()?;
            io::copy(&mut stream, &mut file).map(|size| (size, Arc::new(file)))
        };
        let (size, file) = copy().map_err(|error| Error::from(error).context("cannot keep a copy").in_file(&name))?;
        Ok(Self::new(name, size, move || Ok(file.clone())))
    }

    /// The path, or whatever else names the file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The size in bytes. Whatever is appended later is not read.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Opens the file.
    pub fn open(&self) -> Result<OpenFile> {
        self.open_from((self.open)())
    }

    fn open_from(&self, source: io::Result<Arc<dyn ReadAt>>) -> Result<OpenFile> {
        let opened = || -> io::Result<OpenFile> {
            let source = source?;
            let mut head = vec![0; self.size.min(HEAD_BYTES) as usize];
            source.read_exact_at(&mut head, 0)?;
            Ok(OpenFile { name: self.name.clone(), size: self.size, head: head.into(), source })
        };
        opened().map_err(|error| Error::from(error).in_file(&self.name))
    }
}

impl From<OpenFile> for DataFile {
    fn from(OpenFile { name, size, source, .. }: OpenFile) -> Self {
        Self::new(name, size, move || Ok(source.clone()))
    }
}

impl fmt::Debug for DataFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// An open file. Clones share it, and it closes with the last.
#[derive(Clone)]
pub struct OpenFile {
    name: Arc<str>,
    size: u64,
    head: bytes::Bytes,
    source: Arc<dyn ReadAt>,
}

impl OpenFile {
    /// The path, or whatever else names the file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The first 4 KiB, or all of a smaller file.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    /// Whether a read that [`will_read`](Self::will_read) did not announce costs a round trip over a network.
    pub fn is_distant(&self) -> bool {
        self.source.is_distant()
    }

    /// Says that these ranges will be read side by side, each from its start to its end, after those of earlier calls.
    ///
    /// A distant file fetches them ahead of time, and nothing between them. One that gets no such hint expects to be
    /// read to its end. On disk, `ranges` is not even looked at.
    pub fn will_read(&self, ranges: impl IntoIterator<Item = Range<u64>>) {
        if self.is_distant() {
            self.source.will_read(&ranges.into_iter().collect::<Vec<_>>());
        }
    }

    /// Fills `buffer` from `offset`.
    pub fn read_into(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let end = self.end_of(offset, buffer.len() as u64)?;
        match self.head.get(offset as usize..end as usize) {
            Some(known) => buffer.copy_from_slice(known),
            None => self.source.read_exact_at(buffer, offset).map_err(|e| Error::from(e).at(Location::Byte(offset)))?,
        }
        Ok(())
    }

    /// `len` bytes from `offset`. The range is checked first, so it may come from a damaged file.
    pub fn read(&self, offset: u64, len: u64) -> Result<Vec<u8>> {
        self.end_of(offset, len)?;
        let mut buffer = vec![0; len as usize];
        self.read_into(offset, &mut buffer)?;
        Ok(buffer)
    }

    /// The bytes from `offset` to the end, as a stream.
    pub fn stream(&self, offset: u64) -> impl BufRead + Send + use<> {
        let capacity = self.size.saturating_sub(offset).min(64 << 10) as usize;
        BufReader::with_capacity(capacity, Stream { file: self.clone(), offset })
    }

    fn end_of(&self, offset: u64, len: u64) -> Result<u64> {
        offset.checked_add(len).filter(|&end| end <= self.size).ok_or_else(|| {
            let cause = format!(
                "the file is cut short or damaged: it ends at byte {}, inside a part of {len} bytes",
                self.size
            );
            Error::malformed(cause).at(Location::Byte(offset))
        })
    }
}

impl ReadAt for OpenFile {
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        Ok(self.read_into(offset, buffer)?)
    }

    fn is_distant(&self) -> bool {
        self.source.is_distant()
    }

    fn will_read(&self, ranges: &[Range<u64>]) {
        self.source.will_read(ranges);
    }
}

struct Stream {
    file: OpenFile,
    offset: u64,
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.file.size.saturating_sub(self.offset).min(buffer.len() as u64);
        if len > 0 {
            self.file.read_into(self.offset, &mut buffer[..len as usize])?;
        }
        self.offset += len;
        Ok(len as usize)
    }
}
