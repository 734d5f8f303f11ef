//! Reading chosen rows of one leaf of a row group. A page that holds none of them is not even fetched.

use std::mem::take;
use std::ops::Range;

use arrow_buffer::NullBuffer;
use bytes::Bytes;
use hivelet_serde::bits::test_each;
use hivelet_serde::{Column, Error, Location, Result};
use parquet::basic::Type as Physical;
use parquet::file::metadata::ColumnChunkMetaData;

use super::data_page::{DataPage, Definitions, Scratch, count_of};
use super::page::{self, Header, PageKind, Window};
use super::page_index::PageStart;
use super::plan::Leaf;
use super::schema::Levels;
use super::values::Collector;
use crate::damaged;

/// The most items that one leaf may have in one block.
const MAX_ENTRIES: usize = 1 << 26;

/// What a leaf holds for some rows.
pub struct Entries {
    /// Empty if every entry holds a value.
    pub definitions: Vec<u8>,
    /// Empty unless the leaf is inside a list.
    pub repetitions: Vec<u8>,
    pub len: usize,
    /// The leaf's own values, NULLs included.
    pub column: Column,
}

impl Entries {
    /// Which values of the node at `levels` are not NULL, or `None` if all.
    pub fn nulls(definitions: &[u8], repetitions: &[u8], levels: Levels) -> Option<NullBuffer> {
        if definitions.is_empty() || levels.present == levels.defined {
            return None;
        }
        let mut own = Vec::new();
        if levels.present > 0 || !repetitions.is_empty() {
            // Writing always and advancing sometimes spares a branch that would often be mispredicted.
            own.resize(definitions.len(), 0);
            let mut len = 0;
            for (&definition, &repetition) in definitions.iter().zip(repetitions) {
                own[len] = definition;
                len += usize::from((repetition <= levels.repeated) & (definition >= levels.present));
            }
            own.truncate(len);
        }
        let own = if repetitions.is_empty() { definitions } else { &own };
        Some(test_each(own, |definition| definition >= levels.defined).into())
    }
}

/// What the leaves of a split share.
pub struct Shared<'a> {
    pub window: Window<'a>,
    pub scratch: Scratch,
    pub picks: Vec<u32>,
}

pub struct LeafReader<'a> {
    leaf: &'a Leaf,
    chunk: &'a ColumnChunkMetaData,
    /// The chunk's data pages, where they are known.
    pages: &'a [PageStart],
    /// The bytes from the next page to the end of the chunk.
    unread: Range<u64>,
    entries_left: u64,
    has_dictionary: bool,
    page: DataPage,
    /// The row of the group that comes next.
    row: u64,
    collector: Box<dyn Collector>,
    definitions: Definitions,
    repetitions: Vec<u8>,
}

impl<'a> LeafReader<'a> {
    pub fn new(leaf: &'a Leaf, chunk: &'a ColumnChunkMetaData, pages: &'a [PageStart]) -> Result<Self> {
        let (mut collector, is_boolean) = (leaf.meaning.collector(), leaf.meaning.physical == Physical::BOOLEAN);
        if is_boolean {
            collector.set_dictionary(Bytes::from_static(&[0, 1]), 2)?;
        }
        Ok(Self {
            leaf,
            chunk,
            pages,
            unread: page::extent(chunk)?,
            entries_left: chunk.num_values() as u64,
            has_dictionary: is_boolean,
            page: DataPage::default(),
            row: 0,
            collector,
            definitions: Definitions::default(),
            repetitions: Vec::new(),
        })
    }

    /// Reads `rows` of the group or, outside lists, only those at the rising positions `picks` among them.
    pub fn read(&mut self, rows: Range<u64>, picks: Option<&[u32]>, shared: &mut Shared<'_>) -> Result<Entries> {
        let count = (rows.end - rows.start) as usize;
        self.collector.reserve(picks.map_or(count, <[u32]>::len));
        match picks {
            _ if self.leaf.levels.repeated > 0 => {
                self.jump(rows.start);
                self.read_lists(rows.start - self.row, false, shared)?;
                self.read_lists(count as u64, true, shared)?;
            }
            None => self.read_range(rows, shared)?,
            Some(picks) => self.read_picks(rows.start, picks, shared)?,
        }
        let (Definitions { len, levels: definitions }, repetitions) =
            (take(&mut self.definitions), take(&mut self.repetitions));
        let Leaf { levels, meaning, clock, .. } = *self.leaf;
        let nulls = Entries::nulls(&definitions, &repetitions, levels);
        let values = if definitions.is_empty() { len } else { count_of(levels.defined, &definitions) };
        let own_len = nulls.as_ref().map_or(values, NullBuffer::len);
        let nulls = nulls.filter(|nulls| nulls.null_count() > 0);
        let column = meaning.complete(own_len, self.collector.finish(nulls.as_ref()), nulls);
        Ok(Entries { definitions, repetitions, len, column: clock.restore(column) })
    }

    fn read_range(&mut self, rows: Range<u64>, shared: &mut Shared<'_>) -> Result<()> {
        while self.row < rows.end {
            self.seek(self.row.max(rows.start), shared)?;
            let count = self.page.left.min((rows.end - self.row) as usize);
            self.pass(count, None, &mut shared.scratch)?;
            self.row += count as u64;
        }
        Ok(())
    }

    fn read_picks(&mut self, first_row: u64, mut picks: &[u32], shared: &mut Shared<'_>) -> Result<()> {
        while let Some(&first) = picks.first() {
            self.seek(first_row + u64::from(first), shared)?;
            let in_page;
            (in_page, picks) =
                picks.split_at(picks.partition_point(|&pick| ((pick - first) as usize) < self.page.left));
            shared.picks.clear();
            shared.picks.extend(in_page.iter().map(|pick| pick - first));
            let count = shared.picks[in_page.len() - 1] as usize + 1;
            self.pass(count, Some(&shared.picks), &mut shared.scratch)?;
            self.row += count as u64;
        }
        Ok(())
    }

    /// Makes `row` the next of the open page, for a leaf outside lists.
    fn seek(&mut self, row: u64, shared: &mut Shared<'_>) -> Result<()> {
        self.jump(row);
        while self.row + self.page.left as u64 <= row {
            self.row += take(&mut self.page).left as u64;
            let header = self.next_header(&mut shared.window)?.ok_or_else(too_few_rows)?;
            if self.row + header.entries as u64 <= row {
                self.row += header.entries as u64;
            } else {
                self.open(&header, &mut shared.window)?;
            }
        }
        while self.row < row {
            let count = (row - self.row).min(4096);
            self.pass(count as usize, Some(&[]), &mut shared.scratch)?;
            self.row += count;
        }
        Ok(())
    }

    /// Goes straight to the page of `row`, if that is known and lies ahead.
    fn jump(&mut self, row: u64) {
        let known = self.pages[..self.pages.partition_point(|page| page.first_row <= row)].last();
        if let Some(page) = known.filter(|page| page.first_row > self.row && page.offset >= self.unread.start) {
            (self.unread.start, self.row, self.page) = (page.offset, page.first_row, DataPage::default());
        }
    }

    /// Passes `rows` rows of a leaf inside lists. A row ends only where the next starts, which may be pages later.
    fn read_lists(&mut self, rows: u64, keep: bool, shared: &mut Shared<'_>) -> Result<()> {
        let end = self.row + rows;
        if rows == 0 {
            return Ok(());
        }
        let mut is_inside_row = false;
        loop {
            if self.page.left == 0 {
                let Some(header) = self.next_header(&mut shared.window)? else {
                    return if self.row == end { Ok(()) } else { Err(too_few_rows()) };
                };
                self.open(&header, &mut shared.window)?;
                continue;
            }
            let levels = self.page.repetitions();
            if !is_inside_row && levels[0] != 0 {
                return Err(damaged("a row starts inside a list"));
            }
            let (count, started) = entries_in_rows(levels, (end - self.row) as usize);
            if keep {
                if self.repetitions.len() + count > MAX_ENTRIES {
                    return Err(Error::limit(format!(
                        "neighbouring rows may hold at most {MAX_ENTRIES} items in one column"
                    )));
                }
                self.repetitions.extend_from_slice(&levels[..count]);
            }
            (self.row, is_inside_row) = (self.row + started as u64, true);
            if count > 0 {
                self.pass(count, (!keep).then_some(&[]), &mut shared.scratch)?;
            }
            if self.page.left > 0 {
                return Ok(());
            }
        }
    }

    fn pass(&mut self, count: usize, picks: Option<&[u32]>, scratch: &mut Scratch) -> Result<()> {
        self.page.read(count, picks, self.leaf.levels.defined, (&mut self.definitions, &mut *self.collector), scratch)
    }

    fn next_header(&mut self, window: &mut Window<'_>) -> Result<Option<Header>> {
        while !self.unread.is_empty() && self.entries_left > 0 {
            let header = window.header(self.unread.start)?;
            self.unread.start = header.end();
            if header.kind == PageKind::Data {
                let left = self.entries_left.checked_sub(header.entries as u64);
                self.entries_left = left.ok_or_else(|| damaged("a page has more values than its column"))?;
                return Ok(Some(header));
            }
        }
        Ok(None)
    }

    fn open(&mut self, header: &Header, window: &mut Window<'_>) -> Result<()> {
        let at = |header: &Header| {
            let location = Location::Byte(header.start);
            move |error: Error| error.at(location)
        };
        self.page = DataPage::default();
        let contents = window.contents(header, self.chunk).map_err(at(header))?;
        self.page = DataPage::open(header, &contents, self.leaf).map_err(at(header))?;
        if self.page.has_indexes() && !self.has_dictionary {
            let first = window.header(page::extent(self.chunk)?.start)?;
            if first.kind == PageKind::Dictionary {
                let contents = window.contents(&first, self.chunk).map_err(at(&first))?;
                self.collector.set_dictionary(contents, first.entries).map_err(at(&first))?;
            }
            self.has_dictionary = true;
        }
        Ok(())
    }
}

/// How many entries come before the start of one row more than `rows`, and how many rows start among them.
fn entries_in_rows(repetitions: &[u8], rows: usize) -> (usize, usize) {
    let (mut entries, mut started) = (0, 0);
    for part in repetitions.chunks(128) {
        let starts = count_of(0, part);
        if started + starts > rows {
            let mut starts = part.iter().enumerate().filter(|(_, level)| **level == 0);
            return (entries + starts.nth(rows - started).map_or(0, |(entry, _)| entry), rows);
        }
        (entries, started) = (entries + part.len(), started + starts);
    }
    (entries, started)
}

fn too_few_rows() -> Error {
    damaged("a column has fewer rows than its row group")
}
