//! The bytes of a stream, read and decompressed a chunk at a time.

use std::sync::{Arc, OnceLock};

use hivelet_serde::{Error, Location, OpenFile, Result, limits};
use prost::encoding::{decode_key, skip_field};

use crate::compression::{CHUNK_HEADER, Codec};

/// How many bytes follow any slice that an [`Input`] gives, so that decoders can load whole words.
pub const SLACK: usize = 80;
/// How much of an uncompressed stream is read at once.
const PLAIN_READ: u64 = 64 << 10;
/// The most stripes, types, streams or row groups in a message. One may take 2 bytes there, and 100 once decoded.
const MAX_ENTRIES: usize = 1 << 22;

/// A file, and how its streams are compressed.
pub struct Source {
    pub file: OpenFile,
    pub codec: Codec,
    /// The most that a chunk decompresses to.
    pub chunk_size: usize,
}

/// A chunk in which one split ends and the next starts. Whichever comes to it first decompresses it for both.
pub struct SharedChunk {
    pub offset: u64,
    /// Its bytes, and the offset of the next chunk.
    contents: OnceLock<Result<(Vec<u8>, u64)>>,
}

impl SharedChunk {
    pub fn new(offset: u64) -> Arc<Self> {
        Arc::new(Self { offset, contents: OnceLock::new() })
    }
}

impl Source {
    /// Appends the chunk at `offset` of a stream that ends at `end`, and returns the offset of the next.
    fn read_chunk(&self, offset: u64, end: u64, out: &mut Vec<u8>) -> Result<u64> {
        let (mut start, mut len, mut is_plain) = (offset, PLAIN_READ.min(end - offset), true);
        if self.codec != Codec::None {
            let mut header = [0; 4];
            self.file.read_into(offset, &mut header[..CHUNK_HEADER])?;
            let header = u32::from_le_bytes(header);
            (start, len, is_plain) = (offset + CHUNK_HEADER as u64, u64::from(header >> 1), header & 1 == 1);
            if start + len > end {
                return Err(Error::malformed("a chunk runs past the end of its stream").at(Location::Byte(offset)));
            }
        }
        if is_plain {
            let before = out.len();
            out.reserve(len as usize + SLACK);
            out.resize(before + len as usize, 0);
            self.file.read_into(start, &mut out[before..])?;
        } else {
            let append = |bytes: &[u8]| extend(out, bytes);
            let appended = self.codec.decompress(&self.file.read(start, len)?, self.chunk_size, append);
            appended.map_err(|error| error.at(Location::Byte(offset)))?;
        }
        Ok(start + len)
    }

    /// Decodes the message that takes `len` bytes from `offset`.
    pub fn message<M: prost::Message + Default>(&self, what: &str, offset: u64, len: u64) -> Result<M> {
        let (mut bytes, mut next, end) = (Vec::new(), offset, offset.saturating_add(len));
        while next < end {
            next = self.read_chunk(next, end, &mut bytes).map_err(|error| error.context(format_args!("in {what}")))?;
            limits::METADATA.check(bytes.len()).map_err(|error| error.at(Location::Byte(offset)))?;
        }
        if bytes.len() > 2 * MAX_ENTRIES && entries(&bytes).nth(MAX_ENTRIES).is_some() {
            let cause = format!("{what} is past the limit of {MAX_ENTRIES} entries");
            return Err(Error::limit(cause).at(Location::Byte(offset)));
        }
        M::decode(&bytes[..]).map_err(|_| Error::malformed(format!("{what} is damaged")).at(Location::Byte(offset)))
    }
}

/// Passes each field of a message, up to any damage.
fn entries(mut message: &[u8]) -> impl Iterator<Item = ()> {
    std::iter::from_fn(move || {
        let (tag, wire_type) = decode_key(&mut message).ok()?;
        skip_field(wire_type, tag, &mut message, Default::default()).ok()
    })
}

fn extend(buffer: &mut Vec<u8>, bytes: &[u8]) {
    buffer.reserve(bytes.len() + SLACK);
    buffer.extend_from_slice(bytes);
}

/// Where a row group starts in a stream.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    /// The chunk's offset in the file.
    pub chunk: u64,
    /// The offset of a run in that chunk, once decompressed.
    pub byte: u32,
    /// How many values from there belong to earlier rows.
    pub values: u16,
    /// In a stream of bits, how many of the next byte do.
    pub bits: u8,
}

/// Where a stream lies in its file. The default is a stream that is absent, which reads as an empty one.
#[derive(Clone, Debug, Default)]
pub struct Extent {
    pub start: u64,
    pub end: u64,
    /// A mark for each row group, if the index is in use.
    pub marks: Arc<[Mark]>,
}

pub struct Input {
    source: Arc<Source>,
    extent: Extent,
    shared: Vec<Arc<SharedChunk>>,
    /// What was left of earlier chunks, all of the last, and [`SLACK`].
    buffer: Vec<u8>,
    /// The read position, which is past `len` after a seek.
    at: usize,
    len: usize,
    /// The last chunk's offset in the file and in `buffer`.
    last: Option<(u64, usize)>,
    next: u64,
}

impl Input {
    pub fn new(source: Arc<Source>, extent: Extent, shared: Vec<Arc<SharedChunk>>) -> Self {
        Self { source, next: extent.start, extent, shared, buffer: vec![0; SLACK], at: 0, len: 0, last: None }
    }

    /// Goes to the run in which a row group starts. It reads nothing yet.
    pub fn seek(&mut self, group: usize) -> Mark {
        let mark = self.extent.marks.get(group).copied().unwrap_or_default();
        match self.last {
            Some((offset, start)) if offset == mark.chunk => self.at = start + mark.byte as usize,
            _ => (self.at, self.len, self.last, self.next) = (mark.byte as usize, 0, None, mark.chunk),
        }
        mark
    }

    /// What comes next: `count` bytes if the stream has them, and in any case [`SLACK`].
    #[inline]
    pub fn peek(&mut self, count: usize) -> Result<&[u8]> {
        if self.at + count > self.len {
            self.refill(count)?;
        }
        Ok(&self.buffer[self.at..])
    }

    /// Passes over bytes that were peeked at.
    #[inline]
    pub fn advance(&mut self, count: usize) -> Result<()> {
        self.at += count;
        if self.at > self.len { Err(self.damaged("a stream ends before its last value")) } else { Ok(()) }
    }

    /// The next `count` bytes, followed by [`SLACK`] or more that are not yet taken.
    #[inline]
    pub fn take(&mut self, count: usize) -> Result<&[u8]> {
        self.peek(count)?;
        self.advance(count)?;
        Ok(&self.buffer[self.at - count..])
    }

    #[cold]
    pub fn damaged(&self, cause: &str) -> Error {
        let error = Error::malformed(format!("the file is damaged: {cause}"));
        self.last.into_iter().fold(error, |error, (offset, _)| error.at(Location::Byte(offset)))
    }

    #[inline(never)]
    fn refill(&mut self, count: usize) -> Result<()> {
        self.buffer.truncate(self.len);
        while self.at + count > self.buffer.len() && self.next < self.extent.end {
            let used = self.at.min(self.buffer.len());
            self.buffer.drain(..used);
            self.at -= used;
            self.last = Some((self.next, self.buffer.len()));
            let (source, offset, end) = (&self.source, self.next, self.extent.end);
            self.next = match self.shared.iter().position(|chunk| chunk.offset == offset) {
                None => source.read_chunk(offset, end, &mut self.buffer)?,
                Some(index) => {
                    let (chunk, mut bytes) = (self.shared.swap_remove(index), Vec::new());
                    let read = || source.read_chunk(offset, end, &mut bytes).map(|next| (bytes, next));
                    let (bytes, next) = chunk.contents.get_or_init(read).as_ref().map_err(Error::clone)?;
                    extend(&mut self.buffer, bytes);
                    *next
                }
            };
        }
        self.len = self.buffer.len();
        self.buffer.resize(self.len + SLACK, 0);
        self.advance(0)
    }
}
