//! The reading half of a container.

use std::ops::Range;
use std::sync::Arc;

use crate::{BlockWriter, Location, OpenFile, ReadRequest, Registry, Result, Table, TableDef};

/// Cuts a file into splits, and reads records or rows from them.
///
/// The scan adds the file's name to every error, and turns a panic into an error. It never passes an empty file.
pub trait InputFormat: Send + Sync {
    /// The splits of `file`, in file order.
    ///
    /// One thread at a time advances the iterator while others read earlier splits, so it may do the work that must
    /// be sequential, such as decompressing a stream.
    fn splits(&self, file: OpenFile, request: &Arc<ReadRequest>) -> Result<Splits>;

    /// Rising offsets that cut `file` into parts which other processes can read. By default there are none.
    ///
    /// A format whose splits do not wait for each other, and are cheap to pass over, can give [`Cutting::evenly`].
    fn cuts(&self, _file: &OpenFile, _table: &Table, _cutting: Cutting) -> Result<Vec<u64>> {
        Ok(Vec::new())
    }

    /// The splits from one of the [`cuts`](Self::cuts) or 0, to the next or `u64::MAX`.
    fn splits_within(&self, file: OpenFile, request: &Arc<ReadRequest>, part: Range<u64>) -> Result<Splits> {
        // Every part must see the same splits, whatever rows it wants.
        let (mut splits, mut offset) = (self.splits(file, &Arc::new(request.without_hint()))?, 0_u64);
        Ok(Box::new(std::iter::from_fn(move || {
            while offset < part.end {
                let (start, split) = (offset, splits.next()?);
                offset = offset.saturating_add(split.as_ref().map_or(0, |split| split.bytes)).min(u64::MAX - 1);
                if start >= part.start || split.is_err() {
                    return Some(split);
                }
            }
            None
        })))
    }

    /// The first names of the SerDes that this format decodes itself. With none, it hands records to any SerDe.
    fn own_serdes(&self) -> &[&str] {
        &[]
    }

    /// Whether its files hold their columns' names and types, so that each file is matched to the table by itself.
    fn names_columns(&self) -> bool {
        false
    }

    /// Checks a table's columns and properties when it is declared or opened, and may correct them.
    fn prepare(&self, _table: &mut TableDef) -> Result<()> {
        Ok(())
    }

    /// The same, for a format whose properties may name a [file](Registry::file), such as a schema.
    fn prepare_with(&self, table: &mut TableDef, _registry: &Registry) -> Result<()> {
        self.prepare(table)
    }

    /// Whether `file` bears this format's signature, or `None` if the format has none.
    ///
    /// Text may start with any few letters, so look at more than those.
    fn recognizes(&self, _file: &OpenFile) -> Option<bool> {
        None
    }

    /// The table that reads a file that this format [`recognizes`](Self::recognizes), if the file says.
    fn describe(&self, _file: &OpenFile, _registry: &Registry) -> Result<Option<Description>> {
        Ok(None)
    }

    /// Restates a place for the user, such as a byte offset as a line. Called only for messages, so it may be slow.
    fn locate(&self, _file: &OpenFile, _table: &Table, location: Location) -> Result<Location> {
        Ok(location)
    }
}

/// How to cut a file into parts.
#[derive(Clone, Copy, Debug)]
pub struct Cutting {
    /// About how large a part should be.
    pub bytes: u64,
    /// Whether it is worth reading the whole file, where nothing else shows the places between its records.
    pub may_read: bool,
}

impl Cutting {
    /// The offsets that make parts of one size.
    pub fn evenly(self, file: &OpenFile) -> Vec<u64> {
        let parts = file.size().div_ceil(self.bytes.max(1));
        (1..parts).map(|part| part * (file.size() / parts)).collect()
    }

    /// Which of the `count` pieces of `file`, such as its stripes, belong to one of those parts.
    pub fn pieces(file: &OpenFile, count: usize, part: Range<u64>) -> Range<usize> {
        let size = u128::from(file.size()).max(1);
        let before = |offset: u64| (u128::from(offset).min(size) * count as u128).div_ceil(size) as usize;
        before(part.start)..before(part.end)
    }
}

/// What a file says of itself, or what is inferred of it.
#[derive(Clone, Debug, Default)]
pub struct Description {
    /// The table that reads it, with the file's own column names. A container of records may leave them out.
    pub table: TableDef,
    /// The name of its compression, if it has any.
    pub codec: Option<String>,
    /// How many rows it has, if that is known without reading them.
    pub rows: Option<u64>,
    /// Whether a table with other columns would find its own in the file by name, and not by position.
    pub by_name: bool,
    /// What was guessed, and how the user can say otherwise.
    pub notes: Vec<String>,
}

impl Description {
    /// A file of `table`, whose columns are found by name.
    pub fn by_name(table: TableDef) -> Self {
        Self { table, by_name: true, ..Self::default() }
    }
}

/// The splits of a file.
pub type Splits = Box<dyn Iterator<Item = Result<Split>> + Send>;

type ReadSplit = dyn FnOnce(&mut BlockWriter<'_>) -> Result<()> + Send;

/// A part of a file that one thread reads.
pub struct Split {
    pub(crate) bytes: u64,
    pub(crate) memory: u64,
    pub(crate) read: Box<ReadSplit>,
}

impl Split {
    /// A split that stands for about `bytes` of the file, which is the measure of progress.
    pub fn new(bytes: u64, read: impl FnOnce(&mut BlockWriter<'_>) -> Result<()> + Send + 'static) -> Self {
        Self { bytes, memory: 0, read: Box::new(read) }
    }

    /// Says that reading it holds about `memory` bytes, so that a scan reads only so many of its kind at once.
    pub fn holding(self, memory: u64) -> Self {
        Self { memory, ..self }
    }
}
