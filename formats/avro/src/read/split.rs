//! Reading the blocks of one split.

use std::ops::Range;

use hivelet_serde::{BlockWriter, Buffers, Location, Origin, Result};

use super::{FileReader, Source};
use crate::binary::{Cursor, MAX_EMPTY_ITEMS};
use crate::codec::Codec;
use crate::container::BlockHead;
use crate::damaged;

/// Rows are passed on once they take this many bytes, even if they are few.
const BATCH_BYTES: usize = 1 << 20;

/// Rows that are indexed and not yet decoded. They may come from several of the file's blocks.
struct Batch<'a> {
    reader: &'a FileReader,
    starts: Vec<u32>,
    len: usize,
    bytes: usize,
    rows_before: u64,
}

impl FileReader {
    /// Reads the whole blocks in `range` of the file, which follow `rows_before` rows.
    pub(super) fn read(
        &self,
        range: Range<u64>,
        rows_before: u64,
        output: &mut BlockWriter<'_>,
        buffers: &mut Buffers,
    ) -> Result<()> {
        let (Buffers { input, decoded, .. }, len) = (buffers, (range.end - range.start) as usize);
        if input.len() < len {
            input.resize(len, 0);
        }
        self.file.read_into(range.start, &mut input[..len])?;
        let (input, mut offset) = (&input[..len], 0);
        let mut batch = Batch { reader: self, starts: Vec::new(), len: 0, bytes: 0, rows_before };
        while offset < len {
            let head = BlockHead::parse(input, offset)?;
            let (bytes, start) = if self.codec == Codec::Null {
                (&input[..head.data.end], head.data.start)
            } else {
                if batch.len == 0 {
                    decoded.clear();
                }
                let (start, registry) = (decoded.len(), output.request().table().registry());
                let place = Location::Byte(range.start + offset as u64);
                self.codec.decompress(&input[head.data.clone()], decoded, registry).map_err(|error| error.at(place))?;
                (&decoded[..], start)
            };
            batch.add(bytes, start, head.rows, output)?;
            offset = head.end();
            // Decompressed bytes can be dropped only between blocks.
            if offset == len || (self.codec != Codec::Null && bytes.len() >= BATCH_BYTES) {
                batch.flush(bytes, output)?;
            }
        }
        Ok(())
    }
}

impl Batch<'_> {
    /// Adds the `rows` rows that fill `bytes` from `at`.
    fn add(&mut self, bytes: &[u8], mut at: usize, mut rows: usize, output: &mut BlockWriter<'_>) -> Result<()> {
        let (indexer, block_rows) = (&self.reader.indexer, output.request().options().block_rows);
        let place = |batch: &Self| Location::Row(batch.rows_before + batch.len as u64 + 1);
        let miscounted = |place| Err(damaged("a block's rows do not fill it exactly").at(place));
        if rows > (bytes.len() - at).max(MAX_EMPTY_ITEMS) {
            return miscounted(place(self));
        }
        while rows > 0 {
            let count = rows.min(block_rows - self.len);
            let notes = self.len * indexer.stride..(self.len + count) * indexer.stride;
            if self.starts.len() < notes.end {
                self.starts.resize(notes.end, 0);
            }
            let (start, mut added) = (at, 0);
            for starts in self.starts[notes].chunks_exact_mut(indexer.stride) {
                let row = Location::Row(self.rows_before + (self.len + added) as u64 + 1);
                at = indexer.row(bytes, at, starts).map_err(|error| error.at(row))?;
                added += 1;
                if at - start >= BATCH_BYTES {
                    break;
                }
            }
            (self.len, self.bytes, rows) = (self.len + added, self.bytes + at - start, rows - added);
            if rows == 0 && at != bytes.len() {
                break;
            } else if self.len == block_rows || self.bytes >= BATCH_BYTES {
                self.flush(bytes, output)?;
            }
        }
        if at == bytes.len() { Ok(()) } else { miscounted(place(self)) }
    }

    fn flush(&mut self, bytes: &[u8], output: &mut BlockWriter<'_>) -> Result<()> {
        let (origin, stride) = (Origin::AfterRows(self.rows_before), self.reader.indexer.stride);
        output.by_column(self.len, origin, |wanted, rows, builder| {
            builder.reserve(rows.len());
            match &self.reader.sources[wanted.index] {
                Source::Absent => Ok(()),
                Source::Constant(constant) => rows.iter().try_for_each(|_| constant.write(builder.push())),
                Source::Field { note, plan } => rows.iter().map(|&row| row as usize).try_for_each(|row| {
                    let mut input = Cursor(&bytes[self.starts[row * stride + note] as usize..]);
                    plan.decode(&mut input, builder.push()).map_err(|error| error.at(origin.locate(row)))
                }),
            }
        })?;
        (self.rows_before, self.len, self.bytes) = (self.rows_before + self.len as u64, 0, 0);
        Ok(())
    }
}
