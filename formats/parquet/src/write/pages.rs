//! The pages of one column chunk: their levels, compression and headers.

use std::ops::Range;

use hivelet_serde::{Error, MAX_RECORD_BYTES, Result};
use parquet::basic::{CompressionCodec, Encoding};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::schema::types::ColumnDescPtr;

use super::failed;
use super::shred::Piece;
use crate::codec;
use crate::encoding::{bit_width, hybrid};
use crate::thrift::{STRUCT, write_i32};

/// A page ends with the first piece that brings it to this many entries or bytes.
const PAGE_ENTRIES: usize = 20_000;
const PAGE_BYTES: usize = 256 << 10;

pub struct Pages<'a> {
    pub pieces: &'a [Piece],
    pub column: ColumnDescPtr,
    codec: CompressionCodec,
    bytes: Vec<u8>,
    dictionary_len: Option<usize>,
    uncompressed_len: usize,
    page: Vec<u8>,
    scratch: Vec<u8>,
    /// Whether a page has shrunk by less than an eighth, as random ids do. Snappy is slowest on just such pages.
    resists_compression: bool,
}

impl<'a> Pages<'a> {
    pub fn new(pieces: &'a [Piece], column: ColumnDescPtr, codec: CompressionCodec) -> Self {
        let (bytes, page, scratch) = Default::default();
        Self {
            pieces,
            column,
            codec,
            bytes,
            dictionary_len: None,
            uncompressed_len: 0,
            page,
            scratch,
            resists_compression: false,
        }
    }

    /// Writes a dictionary of `len` entries, which `put` appends, and pages of `indexes` into it.
    pub fn dictionary(&mut self, len: usize, put: impl FnOnce(&mut Vec<u8>), indexes: &[u16]) -> Result<()> {
        put(&mut self.page);
        self.flush(true, &[len as i32, Encoding::PLAIN_DICTIONARY as i32])?;
        self.dictionary_len = Some(self.bytes.len());
        let (pieces, width, mut rest) = (self.pieces, bit_width(len - 1).max(1), indexes);
        self.data(Encoding::PLAIN_DICTIONARY, &mut |range, page| {
            let count = pieces[range].iter().map(|piece| piece.values.len()).sum();
            page.push(width as u8);
            hybrid::encode(rest.split_off(..count).expect("an index for each value"), width, page);
        })
    }

    /// Writes plain pages. `put` appends the values of some pieces.
    pub fn plain(&mut self, mut put: impl FnMut(Range<usize>, &mut Vec<u8>)) -> Result<()> {
        self.data(Encoding::PLAIN, &mut put)
    }

    fn data(&mut self, encoding: Encoding, put: &mut dyn FnMut(Range<usize>, &mut Vec<u8>)) -> Result<()> {
        let (mut start, mut entries, mut size) = (0, 0, 0);
        for (index, piece) in self.pieces.iter().enumerate() {
            entries += piece.entries;
            size += if encoding == Encoding::PLAIN { piece.values.data_size() } else { 0 };
            if entries >= PAGE_ENTRIES || size >= PAGE_BYTES || index + 1 == self.pieces.len() {
                let range = start..index + 1;
                self.levels(range.clone(), entries, self.column.max_rep_level() as u8, |piece| &piece.repetitions);
                self.levels(range.clone(), entries, self.column.max_def_level() as u8, |piece| &piece.definitions);
                put(range, &mut self.page);
                self.flush(false, &[entries as i32, encoding as i32, Encoding::RLE as i32, Encoding::RLE as i32])?;
                if start == 0 {
                    // The other pages will be much like the first.
                    let page_len = self.bytes.len() - self.dictionary_len.unwrap_or(0);
                    self.bytes.reserve((page_len * (self.pieces.len() - index - 1) / (index + 1) * 9 / 8).min(8 << 20));
                }
                (start, entries, size) = (index + 1, 0, 0);
            }
        }
        Ok(())
    }

    fn levels(&mut self, range: Range<usize>, entries: usize, max: u8, of: fn(&Piece) -> &Vec<u8>) {
        if max == 0 {
            return;
        }
        let (pieces, width, start) = (&self.pieces[range], bit_width(max.into()), self.page.len());
        self.page.extend([0; 4]);
        if pieces.iter().all(|piece| of(piece).is_empty()) {
            hybrid::encode_run(max.into(), entries, width, &mut self.page);
        } else {
            let mut levels = Vec::with_capacity(entries);
            for piece in pieces {
                let end = levels.len() + piece.entries;
                levels.extend_from_slice(of(piece));
                levels.resize(end, max);
            }
            hybrid::encode(&levels, width, &mut self.page);
        }
        let len = (self.page.len() - start - 4) as u32;
        self.page[start..start + 4].copy_from_slice(&len.to_le_bytes());
    }

    /// Compresses the page, and adds it after a header whose inner struct has the fields `details`.
    fn flush(&mut self, is_dictionary: bool, details: &[i32]) -> Result<()> {
        if self.page.len() > MAX_RECORD_BYTES {
            return Err(Error::limit("a value may take at most 1 GiB"));
        }
        let stored = match self.codec {
            CompressionCodec::SNAPPY if self.resists_compression => {
                codec::snappy_literal(&self.page, &mut self.scratch)
            }
            _ => codec::compress(self.codec, &self.page, &mut self.scratch)?,
        };
        self.resists_compression |=
            !is_dictionary && self.page.len() >= 16 << 10 && stored.len() > self.page.len() / 8 * 7;
        let (page_type, step_to_details) = if is_dictionary { (2, 3) } else { (0, 1) };
        let start = self.bytes.len();
        for field in [page_type, self.page.len() as i32, stored.len() as i32, crc32fast::hash(stored) as i32] {
            write_i32(1, field, &mut self.bytes);
        }
        self.bytes.push(step_to_details << 4 | STRUCT);
        details.iter().for_each(|&field| write_i32(1, field, &mut self.bytes));
        self.bytes.extend([0, 0]);
        self.uncompressed_len += self.bytes.len() - start + self.page.len();
        self.bytes.extend_from_slice(stored);
        self.page.clear();
        Ok(())
    }

    /// The pages, and their description with offsets from their start.
    pub fn finish(self, statistics: Statistics) -> Result<(Vec<u8>, ColumnChunkMetaData)> {
        let values = if self.dictionary_len.is_some() { Encoding::PLAIN_DICTIONARY } else { Encoding::PLAIN };
        let described = ColumnChunkMetaData::builder(self.column)
            .set_compression_codec(self.codec)
            .set_encodings(vec![values, Encoding::RLE])
            .set_num_values(self.pieces.iter().map(|piece| piece.entries as i64).sum())
            .set_total_compressed_size(self.bytes.len() as i64)
            .set_total_uncompressed_size(self.uncompressed_len as i64)
            .set_dictionary_page_offset(self.dictionary_len.map(|_| 0))
            .set_data_page_offset(self.dictionary_len.unwrap_or(0) as i64)
            .set_statistics(statistics);
        Ok((self.bytes, described.build().map_err(failed)?))
    }
}
