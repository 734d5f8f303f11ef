//! Cutting a row group into splits, and reading one.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::UInt32Array;
use hivelet_serde::interop::Matching;
use hivelet_serde::{BlockWriter, ColumnBuilder, Location, Origin, Result, Split};
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};

use super::FileReader;
use super::leaf::{LeafReader, Shared};
use super::page::{self, READ_AHEAD, Window};
use super::page_index::{self, PageStart};
use super::plan::{ColumnPlan, Leaf};
use crate::damaged;

/// A split of decoded columns is this many times the size of one of text, since each repeats some pages' work.
const SPLIT_FACTOR: u64 = 96;
/// The most splits of a row group, whatever size it claims.
const MAX_SPLITS: u64 = 4096;
/// Long values make a block of fewer rows, so that it holds about this much.
const BLOCK_BYTES: u64 = 8 << 20;

/// What the splits of a row group share.
struct Group {
    reader: Arc<FileReader>,
    index: usize,
    /// How many rows of the file come before it.
    first_row: u64,
    /// For each wanted leaf, its pages where they are known. Empty if the group is read whole.
    pages: Vec<Vec<PageStart>>,
    block_rows: u64,
}

/// About how many bytes a chunk takes once decoded.
fn decoded_size(chunk: &ColumnChunkMetaData) -> u64 {
    (chunk.uncompressed_size() as u64).max((chunk.num_values() as u64).saturating_mul(8))
}

impl FileReader {
    fn leaves(&self) -> impl Iterator<Item = &Leaf> {
        self.plans.iter().flat_map(|plan| &plan.leaves)
    }

    /// Tells a distant file which column chunks will be read.
    pub(super) fn announce_chunks(&self, groups: Range<usize>) {
        if !self.file.is_distant() {
            return;
        }
        for group in &self.metadata.row_groups()[groups] {
            let may_match = self
                .request
                .predicate()
                .is_none_or(|test| test.may_match(&mut |column| self.group_statistics(group, column)));
            let chunks =
                self.leaves().filter(|_| may_match).filter_map(|leaf| page::extent(group.column(leaf.index)).ok());
            self.file.will_read(chunks.map(|chunk| chunk.start..chunk.end + READ_AHEAD as u64));
        }
    }

    pub(super) fn splits_of_group(self: &Arc<Self>, index: usize, first_row: u64) -> Result<Vec<Split>> {
        let group = self.metadata.row_group(index);
        let rows = checked_rows(group)?;
        let possible = match self.request.predicate() {
            _ if rows == 0 => return Ok(Vec::new()),
            Some(predicate) => self.possible_rows(group, predicate)?,
            None => std::iter::once(0..rows).collect(),
        };
        let stored =
            group.columns().iter().fold(0, |sum: u64, chunk| sum.saturating_add(chunk.compressed_size() as u64));
        if possible.is_empty() {
            return Ok(vec![Split::new(stored, |_| Ok(()))]);
        }
        let chunks: Vec<_> = self.leaves().map(|leaf| group.column(leaf.index)).collect();
        let size = chunks.iter().fold(1, |size: u64, chunk| size.saturating_add(decoded_size(chunk)));
        let options = self.request.options();
        let mut parts = size.div_ceil(SPLIT_FACTOR.saturating_mul(options.split_bytes as u64));
        let mut pages = Vec::new();
        if parts > 1 || possible[0] != (0..rows) {
            pages = self.find_pages(&chunks, rows)?;
            parts = parts.min(most_parts(&chunks, &pages, size)).min(MAX_SPLITS);
        }
        let block_rows = (BLOCK_BYTES / size.div_ceil(rows)).clamp(1, options.block_rows as u64);
        let memory = held_bytes(&chunks, &pages).saturating_add(size.div_ceil(rows).saturating_mul(2 * block_rows));
        let group = Arc::new(Group { reader: self.clone(), index, first_row, pages, block_rows });
        let part_rows = rows.div_ceil(parts);
        let split = |start: u64| {
            let clip = |range: &Range<u64>| range.start.max(start)..range.end.min(start + part_rows);
            let ranges: Vec<_> = possible.iter().map(clip).filter(|range| !range.is_empty()).collect();
            let group = group.clone();
            Split::new(stored / parts, move |output| group.read(&ranges, output)).holding(memory)
        };
        Ok((0..rows).step_by(part_rows as usize).map(split).collect())
    }

    fn find_pages(&self, chunks: &[&ColumnChunkMetaData], rows: u64) -> Result<Vec<Vec<PageStart>>> {
        let mut buffer = Vec::new();
        let mut window = Window::new(&self.file, self.request.table().registry(), &mut buffer);
        let pages = |chunk: &&ColumnChunkMetaData| match page_index::indexed_pages(&self.file, chunk, rows)? {
            // To walk the pages of a distant chunk is to fetch it twice.
            pages if pages.is_empty() && !self.file.is_distant() => page_index::walk_pages(&mut window, chunk, rows),
            pages => Ok(pages),
        };
        chunks.iter().map(pages).collect()
    }
}

/// The rows of a group, which its columns must bear out, since a count of rows reads none of them.
fn checked_rows(group: &RowGroupMetaData) -> Result<u64> {
    let agrees = |chunk: &ColumnChunkMetaData| match chunk.column_descr().max_rep_level() {
        0 => chunk.num_values() == group.num_rows(),
        _ => chunk.num_values() >= group.num_rows() && (chunk.num_values() == 0) == (group.num_rows() == 0),
    };
    let rows = u64::try_from(group.num_rows()).ok().filter(|_| group.columns().iter().all(agrees));
    rows.ok_or_else(|| damaged("a row group and its columns disagree on how many rows it has"))
}

/// About how many bytes the readers of `chunks` hold: each its dictionary, a page, and the one before that in a block.
fn held_bytes(chunks: &[&ColumnChunkMetaData], pages: &[Vec<PageStart>]) -> u64 {
    let held = |(index, chunk): (usize, &&ColumnChunkMetaData)| {
        let dictionary = chunk.dictionary_page_offset().map_or(0, |start| chunk.data_page_offset().abs_diff(start));
        let (whole, pages) = (chunk.uncompressed_size() as u64, pages.get(index).map_or(0, Vec::len).max(1) as u64);
        (whole / pages).saturating_add(dictionary).saturating_mul(2).min(whole)
    };
    chunks.iter().enumerate().map(held).fold(0, u64::saturating_add)
}

/// Each cut makes two splits decompress one page of each column. This many parts repeat at most a quarter of the work.
fn most_parts(chunks: &[&ColumnChunkMetaData], pages: &[Vec<PageStart>], size: u64) -> u64 {
    let page_size = |(chunk, pages): (&&ColumnChunkMetaData, &Vec<PageStart>)| match pages.len() as u64 {
        // With no known pages, every split decodes its way from the start.
        0 => decoded_size(chunk),
        count => chunk.uncompressed_size() as u64 / count,
    };
    1 + size / 4 / chunks.iter().zip(pages).map(page_size).fold(1, u64::saturating_add)
}

impl Group {
    fn read(&self, ranges: &[Range<u64>], output: &mut BlockWriter<'_>) -> Result<()> {
        let FileReader { file, metadata, request, plans } = &*self.reader;
        let (group, mut pages) = (metadata.row_group(self.index), self.pages.iter());
        let mut reader =
            |leaf| LeafReader::new(leaf, group.column(leaf.index), pages.next().map_or(&[], Vec::as_slice));
        let mut readers = Vec::with_capacity(plans.len());
        for plan in plans {
            readers.push(plan.leaves.iter().map(&mut reader).collect::<Result<Vec<_>>>()?);
        }
        output.with_buffers(|output, buffers| {
            let window = Window::new(file, request.table().registry(), &mut buffers.input);
            let mut shared = Shared { window, scratch: Default::default(), picks: Vec::new() };
            for range in ranges {
                for start in range.clone().step_by(self.block_rows as usize) {
                    let (block, before) = (start..range.end.min(start + self.block_rows), self.first_row + start);
                    output.by_column(
                        (block.end - start) as usize,
                        Origin::AfterRows(before),
                        |wanted, picks, builder| {
                            let position = self.reader.position(wanted.index).expect("the column was asked for");
                            read_column(&plans[position], &mut readers[position], &block, picks, &mut shared, builder)
                                .map_err(|error| error.at(Location::Row(before + 1)))
                        },
                    )?;
                }
            }
            Ok(())
        })
    }
}

fn read_column(
    plan: &ColumnPlan,
    readers: &mut [LeafReader<'_>],
    block: &Range<u64>,
    picks: &[u32],
    shared: &mut Shared<'_>,
    builder: &mut ColumnBuilder,
) -> Result<()> {
    let ([first, .., last] | [first @ last]) = *picks else { return Ok(()) };
    // Inside lists, all rows from the first pick to the last are put together, and the picks are taken from those.
    let span = block.start + u64::from(first)..block.start + u64::from(last) + 1;
    let span_len = (last - first + 1) as usize;
    let picks_early = picks.len() < span_len && plan.leaves.iter().all(|leaf| leaf.levels.repeated == 0);
    let (rows, early, len) = if picks_early { (block, Some(picks), picks.len()) } else { (&span, None, span_len) };
    let entries =
        readers.iter_mut().map(|reader| reader.read(rows.clone(), early, shared)).collect::<Result<Vec<_>>>()?;
    let mut column = plan.assemble(&entries, len)?;
    if len > picks.len() {
        column = column.take(&UInt32Array::from_iter_values(picks.iter().map(|pick| pick - first)))?;
    }
    Matching::ByName.append(&column, builder)
}
