//! The container file: a header, then blocks of rows that each end with the header's sync marker.

use std::collections::BTreeMap;
use std::ops::Range;

use hivelet_serde::{Error, Location, OpenFile, Result, limits};

use crate::binary::{Cursor, write_bytes, write_items, write_long};
use crate::codec::Codec;
use crate::damaged;

pub const MAGIC: &[u8; 4] = b"Obj\x01";
pub const SCHEMA_KEY: &str = "avro.schema";
pub const CODEC_KEY: &str = "avro.codec";

pub type Sync = [u8; 16];

pub struct Header {
    pub metadata: BTreeMap<String, String>,
    pub sync: Sync,
}

impl Header {
    /// The header, and where it ends.
    pub fn read(file: &OpenFile) -> Result<(Self, u64)> {
        let mut len = file.head().len() as u64;
        loop {
            let bytes = file.read(0, len)?;
            let mut input = Cursor(&bytes);
            match Self::parse(&mut input) {
                Ok(header) => return Ok((header, len - input.0.len() as u64)),
                Err(_) if len == file.size() => {
                    return Err(Error::malformed("the file is cut short or damaged in its header"));
                }
                Err(_) => {
                    limits::METADATA.check_claim(len as usize + 1)?;
                    len = (len * 4).min(file.size());
                }
            }
        }
    }

    fn parse(input: &mut Cursor<'_>) -> Result<Self> {
        input.take(MAGIC.len())?;
        let mut metadata = BTreeMap::new();
        input.items(|input| {
            let mut text = || input.bytes().map(|bytes| String::from_utf8_lossy(bytes).into_owned());
            metadata.insert(text()?, text()?);
            Ok(())
        })?;
        Ok(Self { metadata, sync: input.array()? })
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.metadata.get(key).map(String::as_str)
    }

    pub fn schema_text(&self) -> Result<&str> {
        self.get(SCHEMA_KEY).ok_or_else(|| damaged("its header has no schema"))
    }

    pub fn codec(&self) -> Result<Codec> {
        self.get(CODEC_KEY).map_or(Ok(Codec::Null), Codec::named)
    }

    pub fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        out.extend(MAGIC);
        write_items(self.metadata.iter(), out, |(key, value), out| {
            [key, value].iter().for_each(|text| write_bytes(text.as_bytes(), out));
            Ok(())
        })?;
        out.extend(self.sync);
        Ok(())
    }
}

/// A block's count of rows, and where its bytes are.
pub struct BlockHead {
    pub rows: usize,
    pub data: Range<usize>,
}

impl BlockHead {
    /// The most bytes that come before a block's data.
    const MAX_LEN: usize = 20;

    /// Reads the head of the block at `offset` of `bytes`.
    pub fn parse(bytes: &[u8], offset: usize) -> Result<Self> {
        let mut input = Cursor(&bytes[offset..]);
        let (Ok(rows), Ok(len)) = (input.size(), input.size()) else {
            return Err(Error::malformed("the file is cut short or damaged at the start of a block"));
        };
        limits::BLOCK.check_claim(len.max(rows))?;
        let start = bytes.len() - input.0.len();
        Ok(Self { rows, data: start..start + len })
    }

    /// Where the next block starts.
    pub fn end(&self) -> usize {
        self.data.end + size_of::<Sync>()
    }
}

pub fn write_block(rows: usize, data: &[u8], sync: &Sync, out: &mut Vec<u8>) {
    write_long(rows as i64, out);
    write_bytes(data, out);
    out.extend(sync);
}

/// Walks from block to block, reading little but their heads.
pub struct Blocks {
    file: OpenFile,
    sync: Sync,
    /// Where the next block starts.
    pub offset: u64,
    window: Vec<u8>,
    window_start: u64,
}

impl Blocks {
    pub fn new(file: OpenFile, sync: Sync, offset: u64) -> Self {
        Self { file, sync, offset, window: Vec::new(), window_start: 0 }
    }

    /// Passes the next block, which must be whole, and gives its count of rows.
    pub fn pass(&mut self) -> Result<Option<u64>> {
        let start = self.offset;
        if start == self.file.size() {
            return Ok(None);
        }
        let mut pass = || {
            let head = BlockHead::parse(self.bytes_at(start, BlockHead::MAX_LEN)?, 0)?;
            self.offset = start + head.end() as u64;
            if self.offset > self.file.size() {
                return Err(Error::malformed("the file is cut short inside a block"));
            }
            let sync = self.sync;
            let is_synced = self.bytes_at(start + head.data.end as u64, sync.len())?.starts_with(&sync);
            if is_synced {
                Ok(Some(head.rows as u64))
            } else {
                Err(damaged("a block does not end with the sync marker"))
            }
        };
        pass().map_err(|error| error.at(Location::Byte(start)))
    }

    /// At least `len` bytes from `offset`, or all that the file has there. Offsets only rise.
    fn bytes_at(&mut self, offset: u64, len: usize) -> Result<&[u8]> {
        let left = self.file.size() - offset;
        if offset + left.min(len as u64) > self.window_start + self.window.len() as u64 {
            self.window.resize(left.min(2048) as usize, 0);
            self.file.read_into(offset, &mut self.window)?;
            self.window_start = offset;
        }
        Ok(&self.window[(offset - self.window_start) as usize..])
    }
}
