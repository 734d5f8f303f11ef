//! Walking an RCFile's row groups, and reading the wanted columns of each.

use std::ops::Range;
use std::sync::Arc;

use hivelet_serde::{
    BlockWriter, Codec, Error, Location, OpenFile, Origin, Registry, Result, Span, Split, Splits, limits,
};

use super::{COLUMN_COUNT_KEY, Cells};
use crate::header::{Header, SYNC_BYTES, SYNC_ESCAPE};
use crate::wire::Cursor;

pub struct Reader {
    file: OpenFile,
    pub header: Header,
    pub columns: usize,
    codec: Option<Arc<dyn Codec>>,
}

/// Where a row group lies.
struct Group {
    start: u64,
    key: Range<u64>,
    key_size: usize,
    end: u64,
}

/// One column of a row group.
struct Chunk<'a> {
    stored: Range<u64>,
    size: usize,
    lengths: Lengths<'a>,
}

fn damaged(cause: &str) -> Error {
    Error::malformed(format!("the file is damaged: {cause}"))
}

impl Reader {
    pub fn new(file: OpenFile, registry: &Registry) -> Result<Self> {
        let header = Header::read(&file)?;
        let columns = header.metadata.get(COLUMN_COUNT_KEY).and_then(|count| count.parse().ok());
        let columns = columns.ok_or_else(|| damaged("the header has no valid count of columns"))?;
        limits::COLUMNS.check_claim(columns)?;
        Ok(Self { codec: header.find_codec(registry)?, file, header, columns })
    }

    pub fn splits(self, cells: Cells, split_bytes: u64) -> Splits {
        let (mut position, shared) = (self.header.size, Arc::new((self, cells)));
        let mut next = move || {
            let (start, mut groups) = (position, Vec::new());
            while position - start < split_bytes
                && let Some(group) = shared.0.group_at(position)?
            {
                position = group.end;
                groups.push(group);
            }
            let shared = shared.clone();
            Ok((!groups.is_empty()).then(|| {
                Split::new(position - start, move |output| {
                    let (reader, cells) = &*shared;
                    groups.iter().try_for_each(|group| {
                        reader.read(group, cells, output).map_err(|error| error.at(Location::Byte(group.start)))
                    })
                })
            }))
        };
        Box::new(std::iter::from_fn(move || next().transpose()))
    }

    /// Whether the first group's cells are all text. In binary cells, small numbers are control codes.
    pub fn holds_text(&self) -> Result<bool> {
        let Some(group) = self.group_at(self.header.size)? else { return Ok(true) };
        let (mut key, mut data) = (Vec::new(), Vec::new());
        for chunk in self.chunks(&group, &mut key)?.1 {
            data.clear();
            self.append_part(chunk.stored, chunk.size, &mut data)?;
            if str::from_utf8(&data).is_err() || data.iter().any(|&byte| byte < 2 || (14..32).contains(&byte)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn group_at(&self, start: u64) -> Result<Option<Group>> {
        let parse = || {
            let bytes = self.file.read(start, (self.file.size() - start).min(SYNC_BYTES as u64 + 12))?;
            if bytes.is_empty() {
                return Ok(None);
            }
            let mut input = Cursor(&bytes);
            if bytes.starts_with(&SYNC_ESCAPE) {
                self.header.check_sync(input.take(SYNC_BYTES)?)?;
            }
            let (record_size, key_size, stored_key_size) = (input.u32()?, input.u32()?, input.u32()?);
            let value_size =
                record_size.checked_sub(key_size).ok_or_else(|| damaged("a row group is smaller than its key"))?;
            let key_start = start + (bytes.len() - input.0.len()) as u64;
            let key = key_start..key_start + u64::from(stored_key_size);
            let end = key.end + u64::from(value_size);
            if end > self.file.size() {
                return Err(Error::malformed("the file is cut short or damaged: a row group runs past its end"));
            }
            Ok(Some(Group { start, key, key_size: key_size as usize, end }))
        };
        parse().map_err(|error| error.at(Location::Byte(start)))
    }

    /// Appends the `size` bytes that are stored in `range`.
    fn append_part(&self, range: Range<u64>, size: usize, output: &mut Vec<u8>) -> Result<()> {
        let (before, stored_size) = (output.len(), range.end - range.start);
        limits::BLOCK.check_claim(before.saturating_add(size).max(stored_size as usize))?;
        match &self.codec {
            // An empty column may be stored as nothing, or as a stream that holds nothing.
            Some(_) if size == 0 => {}
            Some(codec) => codec.decompress(&self.file.read(range.start, stored_size)?, output)?,
            None => {
                output.resize(before + stored_size as usize, 0);
                self.file.read_into(range.start, &mut output[before..])?;
            }
        }
        if output.len() - before == size {
            Ok(())
        } else {
            Err(damaged("a part of a row group has another size than it claims"))
        }
    }

    /// The count of a group's rows, and its columns.
    fn chunks<'k>(&self, group: &Group, key: &'k mut Vec<u8>) -> Result<(usize, Vec<Chunk<'k>>)> {
        key.clear();
        self.append_part(group.key.clone(), group.key_size, key)?;
        let (mut input, mut position, mut chunks) = (Cursor(key), group.key.end, Vec::new());
        let rows = input.length()?;
        for _ in 0..self.columns {
            let stored = position..position.saturating_add(input.length()? as u64);
            position = stored.end;
            let size = input.length()?;
            chunks.push(Chunk {
                stored,
                size,
                lengths: Lengths { input: Cursor(input.text()?), length: 0, repeats: 0 },
            });
        }
        if position != group.end || rows > i32::MAX as usize {
            return Err(damaged("a row group's sizes do not add up"));
        }
        input.end().map(|()| (rows, chunks))
    }

    fn read(&self, group: &Group, cells: &Cells, output: &mut BlockWriter<'_>) -> Result<()> {
        output.with_buffers(|output, buffers| {
            let (rows, mut chunks) = self.chunks(group, &mut buffers.input)?;
            let (request, data, spans) = (output.request(), &mut buffers.decoded, &mut buffers.spans);
            // For each wanted column, the part of `data` that its next cells lie in.
            let mut unread = vec![0..0; chunks.len()];
            data.clear();
            let stored_columns =
                request.columns().iter().map(|column| column.index).filter(|&index| index < self.columns);
            for index in stored_columns.clone() {
                unread[index] = data.len()..data.len().saturating_add(chunks[index].size);
                self.append_part(chunks[index].stored.clone(), chunks[index].size, data)?;
            }
            let origin = Origin::At(Location::Byte(group.start));
            for first in (0..rows).step_by(request.options().block_rows) {
                let count = request.options().block_rows.min(rows - first);
                output.by_column(count, origin, |column, rows, builder| {
                    let Some(chunk) = chunks.get_mut(column.index) else { return Ok(()) };
                    chunk.lengths.cut(count, &mut unread[column.index], spans)?;
                    cells.read_column(data, spans, rows, origin, builder)
                })?;
            }
            let is_used_up = |index: usize| unread[index].is_empty() && chunks[index].lengths.is_empty();
            if stored_columns.into_iter().all(is_used_up) {
                Ok(())
            } else {
                Err(damaged("a column has more cells than its group has rows"))
            }
        })
    }
}

/// The lengths of a column's cells. A negative number, complemented, says how often the last length repeats.
#[derive(Clone, Copy)]
struct Lengths<'a> {
    input: Cursor<'a>,
    length: u32,
    repeats: usize,
}

impl Lengths<'_> {
    fn is_empty(&self) -> bool {
        self.input.is_empty() && self.repeats == 0
    }

    /// Takes the next `count` cells from the front of `data`.
    fn cut(&mut self, count: usize, data: &mut Range<usize>, spans: &mut Vec<Span>) -> Result<()> {
        spans.resize(count, Span::default());
        let (Self { mut input, mut length, mut repeats }, mut end) = (*self, data.start as u64);
        for span in spans {
            if repeats > 0 {
                repeats -= 1;
            } else {
                let number = input.vlong()?;
                repeats = if number < 0 { (!number as usize).saturating_sub(1) } else { 0 };
                length = if number < 0 { length } else { number as u32 };
            }
            *span = Span { start: end as u32, end: (end as u32).wrapping_add(length) };
            end += u64::from(length);
        }
        *self = Self { input, length, repeats };
        data.start = end as usize;
        if data.start <= data.end { Ok(()) } else { Err(damaged("a column's cells are longer than its data")) }
    }
}
