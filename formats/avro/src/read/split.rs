//! Reading the blocks of one split.

use std::ops::Range;

use hivelet_serde::{BlockWriter, Buffers, Location, Origin, Result};

use super::index::{LANES, Run, Starts};
use super::{FileReader, Source};
use crate::codec::Codec;
use crate::container::BlockHead;
use crate::damaged;

/// Rows are passed on once they take this many bytes, even if they are few.
const BATCH_BYTES: usize = 1 << 20;
/// The most rows whose starts are noted at once.
const BATCH_ROWS: usize = 1 << 14;
/// How many rows a block may have if they take no bytes.
const MAX_EMPTY_ROWS: usize = 1 << 16;

/// The rows of one of the file's blocks.
struct Stored {
    data: Range<usize>,
    rows: usize,
}

/// Indexes and decodes rows, several blocks at a time.
struct Batch<'a> {
    reader: &'a FileReader,
    blocks: Vec<Stored>,
    starts: Starts,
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
        let mut batch = Batch { reader: self, blocks: Vec::new(), starts: Starts::default(), rows_before };
        while offset < len {
            let head = BlockHead::parse(input, offset)?;
            let (bytes, data) = if self.codec == Codec::Null {
                (input, head.data.clone())
            } else {
                if batch.blocks.is_empty() {
                    decoded.clear();
                }
                let (start, registry) = (decoded.len(), output.request().table().registry());
                let place = Location::Byte(range.start + offset as u64);
                self.codec.decompress(&input[head.data.clone()], decoded, registry).map_err(|error| error.at(place))?;
                (&decoded[..], start..decoded.len())
            };
            let size = data.end - batch.blocks.first().map_or(data.start, |first| first.data.start);
            let is_full =
                size >= BATCH_BYTES || size >= BATCH_BYTES / 8 && (batch.blocks.len() + 1).is_multiple_of(LANES);
            batch.blocks.push(Stored { data, rows: head.rows });
            offset = head.end();
            if is_full || offset == len {
                batch.flush(bytes, output)?;
            }
        }
        Ok(())
    }
}

impl Batch<'_> {
    fn flush(&mut self, bytes: &[u8], output: &mut BlockWriter<'_>) -> Result<()> {
        let blocks = std::mem::take(&mut self.blocks);
        let mut rest = &blocks[..];
        while !rest.is_empty() {
            let mut rows = 0;
            let fits = |block: &&Stored| {
                rows += block.rows;
                // Room is made by the count of rows, so a block must have the bytes to bear it out.
                rows <= BATCH_ROWS && (block.rows * self.reader.indexer.noted..=BATCH_BYTES).contains(&block.data.len())
            };
            let (some, later) = rest.split_at(rest.iter().take_while(fits).count().max(1));
            if some.len() > 1 && self.index_side_by_side(bytes, some).is_some() {
                self.decode(bytes, some.iter().map(|block| block.rows).sum(), output)?;
            } else {
                // One at a time, the first error in the file is the one that is found.
                some.iter().try_for_each(|block| self.read_alone(bytes, block, output))?;
            }
            rest = later;
        }
        Ok(())
    }

    /// Gives `None` if the blocks are damaged.
    fn index_side_by_side(&mut self, bytes: &[u8], blocks: &[Stored]) -> Option<()> {
        let (indexer, mut rows) = (&self.reader.indexer, 0);
        let run = |block: &Stored| {
            rows += block.rows;
            Run { at: block.data.start, row: rows - block.rows, left: block.rows }
        };
        let mut runs: Vec<_> = blocks.iter().map(run).collect();
        self.starts.make_room(rows, indexer);
        let starts = &mut self.starts;
        runs.as_chunks_mut::<LANES>().0.iter_mut().try_for_each(|runs| indexer.pass(bytes, runs, starts)).ok()?;
        runs.as_chunks_mut::<2>().0.iter_mut().try_for_each(|runs| indexer.pass(bytes, runs, starts)).ok()?;
        runs.as_chunks_mut::<1>().0.iter_mut().try_for_each(|runs| indexer.pass(bytes, runs, starts)).ok()?;
        runs.iter().zip(blocks).all(|(run, block)| run.at == block.data.end).then_some(())
    }

    fn read_alone(&mut self, bytes: &[u8], block: &Stored, output: &mut BlockWriter<'_>) -> Result<()> {
        let (bytes, mut at, mut rows) = (&bytes[..block.data.end], block.data.start, block.rows);
        let place = |batch: &Self, row: usize| Location::Row(batch.rows_before + row as u64 + 1);
        let miscounted = |place| Err(damaged("a block's rows do not fill it exactly").at(place));
        if rows > block.data.len().max(MAX_EMPTY_ROWS) {
            return miscounted(place(self, 0));
        }
        let most = (BATCH_BYTES * rows / block.data.len().max(1)).clamp(1, output.request().options().block_rows);
        loop {
            let count = rows.min(most);
            let mut runs = [Run { at, row: 0, left: count }];
            self.starts.make_room(count, &self.reader.indexer);
            let passed = self.reader.indexer.pass(bytes, &mut runs, &mut self.starts);
            passed.map_err(|error| error.at(place(self, runs[0].row)))?;
            (at, rows) = (runs[0].at, rows - count);
            if rows == 0 && at != bytes.len() {
                return miscounted(place(self, count));
            }
            self.decode(bytes, count, output)?;
            if rows == 0 {
                return Ok(());
            }
        }
    }

    /// Passes on the `count` rows whose starts are noted.
    fn decode(&mut self, bytes: &[u8], count: usize, output: &mut BlockWriter<'_>) -> Result<()> {
        for Range { start: first, end } in output.blocks(count) {
            let origin = Origin::AfterRows(self.rows_before + first as u64);
            output.by_column(end - first, origin, |wanted, rows, builder| {
                match &self.reader.sources[wanted.index] {
                    Source::Absent => Ok(()),
                    Source::Constant(constant) => rows.iter().try_for_each(|_| constant.write(builder.push())),
                    Source::Field { note, plan } => {
                        plan.decode_column(bytes, &self.starts.of(*note)[first..], rows, origin, builder)
                    }
                }
            })?;
        }
        self.rows_before += count as u64;
        Ok(())
    }
}
