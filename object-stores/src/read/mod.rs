//! Reading an object at any offset, through few, large requests that are made ahead of need.

mod pieces;

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Once, OnceLock};

use bytes::Bytes;
use futures_util::TryStreamExt;
use hivelet_serde::{Error, ReadAt, Result};
use object_store::GetOptions;
use pieces::Pieces;

use crate::bucket::{Bucket, Object, Pending, location, lock};
use crate::client::is_gone;

/// How many bytes the readers of one bucket hold between them.
const BUDGET_BYTES: u64 = 32 << 20;
const SMALLEST_SHARE: u64 = 4 << 20;
/// How often an object may move while one read waits for it.
const MAX_MOVES: usize = 8;

/// Gives the keys that an object has been moved to, oldest first.
pub type Trail = Box<dyn Fn() -> Result<Vec<String>> + Send + Sync>;

struct Fetch {
    source: Arc<Object>,
    pending: Pending<Bytes>,
    bytes: OnceLock<Result<Bytes>>,
}

pub struct Reader {
    bucket: Arc<Bucket>,
    listed: Object,
    trail: Option<Trail>,
    /// The listed object, or the copy that has taken its place.
    source: Mutex<Arc<Object>>,
    pieces: Mutex<Pieces<Arc<Fetch>>>,
    /// It takes a share of the budget only once it is read.
    counted: Once,
}

impl Reader {
    /// Asks for the object's start and end, and does not wait for them.
    pub fn new(bucket: Arc<Bucket>, listed: Object, trail: Option<Trail>) -> Self {
        let (source, pieces) = (Mutex::new(Arc::new(listed.clone())), Mutex::new(Pieces::new(listed.size)));
        let reader = Self { bucket, listed, trail, source, pieces, counted: Once::new() };
        lock(&reader.pieces).fetch_ends(&|range| reader.fetch(range));
        reader
    }

    fn share(&self) -> u64 {
        // A scan that feeds a write goes no faster than that, and the write needs the memory.
        let sharers = self.bucket.readers.load(Relaxed).max(1) + self.bucket.uploads.open.load(Relaxed).min(1);
        (BUDGET_BYTES / sharers as u64).max(SMALLEST_SHARE)
    }

    fn fetch(&self, range: Range<u64>) -> Arc<Fetch> {
        let source = lock(&self.source).clone();
        let (path, if_match) = (location(&source.key), Some(source.tag.clone()).filter(|tag| !tag.is_empty()));
        let buffers = self.bucket.buffers.clone();
        let mut buffer = buffers.take((range.end - range.start) as usize);
        let options = GetOptions { range: Some(range.into()), if_match, ..GetOptions::default() };
        let get = self.bucket.start(&self.bucket.reads, |store| async move {
            let mut chunks = store.get_opts(&path?, options).await?.into_stream();
            while let Some(chunk) = chunks.try_next().await? {
                buffer.extend_from_slice(&chunk);
            }
            Ok(buffers.share(buffer))
        });
        Arc::new(Fetch { source, pending: get, bytes: OnceLock::new() })
    }

    /// The bytes from `offset` to the end of its piece, of which `wanted` are needed.
    fn bytes_at(&self, offset: u64, wanted: u64) -> Result<Bytes> {
        let mut moves = 0;
        loop {
            let (start, fetch) =
                lock(&self.pieces).take(offset..offset + wanted, self.share(), &|range| self.fetch(range));
            let error = match fetch.bytes.get_or_init(|| fetch.pending.wait()) {
                Ok(bytes) if (bytes.len() as u64) > offset - start => {
                    return Ok(bytes.slice((offset - start) as usize..));
                }
                Ok(_) => Error::malformed("the object is shorter than it was listed"),
                Err(error) => error.clone(),
            };
            let is_found = is_gone(&error) && moves < MAX_MOVES && self.follow(&fetch.source)?;
            lock(&self.pieces).forget(|other| Arc::ptr_eq(&other.source, &fetch.source));
            if !is_found {
                return Err(error);
            }
            moves += 1;
        }
    }

    /// Looks for the copy that has taken the place of `gone`, and says whether there is one.
    fn follow(&self, gone: &Arc<Object>) -> Result<bool> {
        let mut source = lock(&self.source);
        let Some(trail) = self.trail.as_ref().filter(|_| Arc::ptr_eq(&source, gone)) else {
            return Ok(!Arc::ptr_eq(&source, gone));
        };
        let mut keys = trail()?;
        loop {
            // An object is copied on before its key is used again, so the last key that exists is the right one.
            let found: Vec<_> = keys.iter().map(|key| self.bucket.head(key)).collect::<Result<_>>()?;
            let before = std::mem::replace(&mut keys, trail()?);
            if keys != before {
                continue;
            }
            let copy = found.into_iter().flatten().next_back().filter(|found| found.is_copy_of(&self.listed));
            return Ok(copy.map(|copy| *source = Arc::new(copy)).is_some());
        }
    }
}

impl Object {
    /// The ETag of an object that was uploaded in parts is not its copy's.
    fn is_copy_of(&self, original: &Self) -> bool {
        let is_digest = |tag: &str| tag.trim_matches('"').len() == 32;
        self.size == original.size && (self.tag == original.tag || !is_digest(&self.tag) || !is_digest(&original.tag))
    }
}

impl ReadAt for Reader {
    fn read_exact_at(&self, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
        if offset.saturating_add(buffer.len() as u64) > self.listed.size {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.counted.call_once(|| _ = self.bucket.readers.fetch_add(1, Relaxed));
        while !buffer.is_empty() {
            let bytes = self.bytes_at(offset, buffer.len() as u64)?;
            let (filled, rest) = buffer.split_at_mut(bytes.len().min(buffer.len()));
            filled.copy_from_slice(&bytes[..filled.len()]);
            (buffer, offset) = (rest, offset + filled.len() as u64);
        }
        Ok(())
    }

    fn is_distant(&self) -> bool {
        true
    }

    fn will_read(&self, ranges: &[Range<u64>]) {
        lock(&self.pieces).expect(ranges, self.share(), &|range| self.fetch(range));
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.bucket.readers.fetch_sub(self.counted.is_completed().into(), Relaxed);
    }
}
