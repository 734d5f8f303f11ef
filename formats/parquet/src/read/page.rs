//! Finding, checking and decompressing the pages of a column chunk.

use std::ops::Range;

use bytes::Bytes;
use hivelet_serde::{Error, Location, OpenFile, Registry, Result, limits};
use parquet::basic::CompressionCodec;
use parquet::file::metadata::ColumnChunkMetaData;

use crate::cursor::Cursor;
use crate::thrift::{FALSE, STRUCT};
use crate::{codec, damaged};

/// Reading this much more than was asked for usually brings the next header, or many small pages.
pub const READ_AHEAD: usize = 8 << 10;
/// Headers are small, except for the bounds of long strings.
const MAX_HEADER: usize = 16 << 20;

/// The last bytes that were read from a file.
pub struct Window<'a> {
    pub registry: &'a Registry,
    file: &'a OpenFile,
    buffer: &'a mut Vec<u8>,
    held: Range<u64>,
}

impl<'a> Window<'a> {
    pub fn new(file: &'a OpenFile, registry: &'a Registry, buffer: &'a mut Vec<u8>) -> Self {
        Self { registry, file, buffer, held: 0..0 }
    }

    /// At least `len` bytes from `offset`, or all that the file has there.
    fn at_least(&mut self, offset: u64, len: usize) -> Result<&[u8]> {
        let left = self.file.size().checked_sub(offset).ok_or_else(|| damaged("a page lies past its end"))? as usize;
        if offset < self.held.start || offset + len.min(left) as u64 > self.held.end {
            let len = (len + READ_AHEAD).min(left);
            if self.buffer.len() < len {
                self.buffer.resize(len, 0);
            }
            self.file.read_into(offset, &mut self.buffer[..len])?;
            self.held = offset..offset + len as u64;
        }
        Ok(&self.buffer[(offset - self.held.start) as usize..(self.held.end - self.held.start) as usize])
    }

    pub fn header(&mut self, offset: u64) -> Result<Header> {
        let mut len = 64;
        loop {
            let bytes = self.at_least(offset, len)?;
            match Header::parse(bytes, offset) {
                Err(_) if (len..MAX_HEADER).contains(&bytes.len()) => len = 4 * bytes.len(),
                parsed => return parsed.map_err(|error| error.at(Location::Byte(offset))),
            }
        }
    }

    /// The contents of a page of `chunk`.
    pub fn contents(&mut self, header: &Header, chunk: &ColumnChunkMetaData) -> Result<Bytes> {
        let registry = self.registry;
        limits::BLOCK.check_claim(header.stored_len.max(header.len))?;
        // Two sizes must agree before much is allocated.
        if header.len as i64 > chunk.uncompressed_size().max(1 << 20) {
            return Err(damaged("a page is larger than its column"));
        }
        let stored = Cursor(self.at_least(header.start, header.stored_len)?).take(header.stored_len)?;
        if header.checksum.is_some_and(|checksum| checksum != crc32fast::hash(stored)) {
            return Err(damaged("a page's checksum is wrong"));
        }
        if header.is_raw || chunk.compression_codec() == CompressionCodec::UNCOMPRESSED {
            return Ok(Bytes::copy_from_slice(stored));
        }
        let mut input = Cursor(stored);
        let levels = input
            .take(header.level_lens.map_or(0, |[repetitions, definitions]| repetitions.saturating_add(definitions)))?;
        if header.len > levels.len().saturating_add(codec::most_from(chunk.compression_codec(), input.0.len())) {
            return Err(damaged("a page claims more bytes than it can hold"));
        }
        let mut contents = vec![0; header.len.max(levels.len())];
        let (head, values) = contents.split_at_mut(levels.len());
        head.copy_from_slice(levels);
        codec::decompress(chunk.compression_codec(), input.0, values, registry)?;
        Ok(contents.into())
    }
}

/// The bytes of a column chunk. Writers disagree on how to say that there is no dictionary.
pub fn extent(chunk: &ColumnChunkMetaData) -> Result<Range<u64>> {
    if let Some(path) = chunk.file_path().filter(|path| !path.is_empty()) {
        return Err(Error::unsupported(format!("this is a summary of other files, such as {path}; read those")));
    }
    let offsets = [chunk.dictionary_page_offset().unwrap_or(0), chunk.data_page_offset()];
    let start = offsets.into_iter().filter(|&offset| offset > 0).min();
    let extent =
        start.zip(u64::try_from(chunk.compressed_size()).ok()).map(|(start, len)| start as u64..start as u64 + len);
    extent.ok_or_else(|| damaged("a column has no place"))
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum PageKind {
    Data,
    Dictionary,
    #[default]
    Other,
}

#[derive(Default)]
pub struct Header {
    pub kind: PageKind,
    /// Where the contents start in the file.
    pub start: u64,
    stored_len: usize,
    pub len: usize,
    checksum: Option<u32>,
    /// How many values there are, NULLs and empty lists included.
    pub entries: usize,
    /// Only pages of version 2 give these two.
    pub rows: Option<usize>,
    pub level_lens: Option<[usize; 2]>,
    is_raw: bool,
    pub encoding: i64,
    /// The encodings of a version 1 page's repetition and definition levels.
    pub level_encodings: [i64; 2],
}

impl Header {
    /// Where the next page starts.
    pub fn end(&self) -> u64 {
        self.start.saturating_add(self.stored_len as u64)
    }

    fn parse(bytes: &[u8], offset: u64) -> Result<Self> {
        let (mut header, mut input, mut page_type, mut details) = (Self::default(), Cursor(bytes), None, 0);
        input.fields(|input, id, kind| {
            match (id, kind) {
                (1, _) => page_type = Some(input.signed()?),
                (2, _) => header.len = input.size()?,
                (3, _) => header.stored_len = input.size()?,
                (4, _) => header.checksum = Some(input.signed()? as u32),
                (5..=8, STRUCT) => {
                    details = id;
                    input.fields(|input, inner, kind| header.detail(input, (id, inner), kind))?;
                }
                _ => input.skip(kind)?,
            }
            Ok(())
        })?;
        header.kind = match (page_type, details) {
            (Some(0), 5) | (Some(3), 8) => PageKind::Data,
            (Some(2), 7) => PageKind::Dictionary,
            (Some(1), 6) => PageKind::Other,
            _ => return Err(damaged("a page's header cannot be parsed")),
        };
        header.start = offset + (bytes.len() - input.0.len()) as u64;
        Ok(header)
    }

    fn detail(&mut self, input: &mut Cursor<'_>, id: (i64, i64), kind: u8) -> Result<()> {
        match id {
            (5 | 7 | 8, 1) => self.entries = input.size()?,
            (5 | 7, 2) | (8, 4) => self.encoding = input.signed()?,
            (5, 3) => self.level_encodings[1] = input.signed()?,
            (5, 4) => self.level_encodings[0] = input.signed()?,
            (8, 3) => self.rows = Some(input.size()?),
            (8, 5) => self.level_lens.get_or_insert_default()[1] = input.size()?,
            (8, 6) => self.level_lens.get_or_insert_default()[0] = input.size()?,
            (8, 7) => self.is_raw = kind == FALSE,
            _ => input.skip(kind)?,
        }
        Ok(())
    }
}
