//! Where a column chunk's pages are and what each holds: from the file's page index, or from their headers.

use hivelet_serde::{OpenFile, Result};
use parquet::file::metadata::ColumnChunkMetaData;

use super::page::{self, PageKind, Window};
use crate::cursor::Cursor;
use crate::damaged;
use crate::thrift::{LIST, TRUE};

/// A data page that starts with a row.
#[derive(Clone, Copy, Default)]
pub struct PageStart {
    pub offset: u64,
    pub first_row: u64,
}

/// The statistics of each page.
#[derive(Default)]
pub struct PageBounds<'a> {
    pub all_null: Vec<bool>,
    pub minimums: Vec<&'a [u8]>,
    pub maximums: Vec<&'a [u8]>,
    /// May be empty.
    pub null_counts: Vec<i64>,
}

fn read(file: &OpenFile, offset: Option<i64>, len: Option<i32>) -> Result<Option<Vec<u8>>> {
    offset
        .zip(len)
        .filter(|&(offset, len)| offset > 0 && len > 0)
        .map(|(offset, len)| file.read(offset as u64, len as u64))
        .transpose()
}

/// The pages that the offset index lists, or none if there is no index.
pub fn indexed_pages(file: &OpenFile, chunk: &ColumnChunkMetaData, rows: u64) -> Result<Vec<PageStart>> {
    let Some(bytes) = read(file, chunk.offset_index_offset(), chunk.offset_index_length())? else {
        return Ok(Vec::new());
    };
    let page = |input: &mut Cursor<'_>| {
        let mut page = PageStart::default();
        input.fields(|input, id, kind| match id {
            1 => input.size().map(|offset| page.offset = offset as u64),
            3 => input.size().map(|row| page.first_row = row as u64),
            _ => input.skip(kind),
        })?;
        Ok(page)
    };
    let mut pages = Vec::new();
    Cursor(&bytes).fields(|input, id, kind| match (id, kind) {
        (1, LIST) => input.list(page).map(|listed| pages = listed),
        _ => input.skip(kind),
    })?;
    // An index that cannot be right is left unused, since some writers' are not: the pages themselves still are.
    let extent = page::extent(chunk)?;
    let is_sound = pages.first().is_some_and(|page| page.first_row == 0)
        && pages.is_sorted_by(|a, b| a.offset < b.offset && a.first_row < b.first_row)
        && pages.iter().all(|page| extent.contains(&page.offset) && page.first_row < rows);
    Ok(if is_sound { pages } else { Vec::new() })
}

/// The pages by their headers, or none if those do not tell their rows, as inside lists in version 1.
pub fn walk_pages(window: &mut Window<'_>, chunk: &ColumnChunkMetaData, rows: u64) -> Result<Vec<PageStart>> {
    let (mut unread, mut pages, mut first_row) = (page::extent(chunk)?, Vec::new(), 0u64);
    while !unread.is_empty() && first_row < rows {
        let header = window.header(unread.start)?;
        if header.kind == PageKind::Data && header.entries > 0 {
            let is_flat = chunk.column_descr().max_rep_level() == 0;
            let Some(count) = is_flat.then_some(header.entries).or(header.rows) else { return Ok(Vec::new()) };
            pages.push(PageStart { offset: unread.start, first_row });
            first_row = first_row.saturating_add(count as u64);
        }
        unread.start = header.end();
    }
    Ok(if first_row == rows { pages } else { Vec::new() })
}

/// The bytes of the column index, if there is one.
pub fn column_index(file: &OpenFile, chunk: &ColumnChunkMetaData) -> Result<Option<Vec<u8>>> {
    read(file, chunk.column_index_offset(), chunk.column_index_length())
}

impl<'a> PageBounds<'a> {
    pub fn parse(column_index: &'a [u8], pages: usize) -> Result<Self> {
        let mut bounds = Self::default();
        Cursor(column_index).fields(|input, id, kind| {
            match (id, kind) {
                (1, LIST) => bounds.all_null = input.list(|input| Ok(input.byte()? == TRUE))?,
                (2, LIST) => bounds.minimums = input.list(Cursor::binary)?,
                (3, LIST) => bounds.maximums = input.list(Cursor::binary)?,
                (5, LIST) => bounds.null_counts = input.list(Cursor::signed)?,
                _ => input.skip(kind)?,
            }
            Ok(())
        })?;
        let is_whole = [bounds.all_null.len(), bounds.minimums.len(), bounds.maximums.len()] == [pages; 3];
        if is_whole { Ok(bounds) } else { Err(damaged("its page indexes disagree")) }
    }
}
