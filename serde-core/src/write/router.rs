//! Sends rows to any number of files, in their order, with bounded memory and few files open.
//!
//! Rows gather until they fill a round. The first files to get rows then stay open to the end. The rows of all others
//! are put aside in a few groups, and each group is routed in the same way afterwards.

use std::collections::BTreeMap;
use std::mem::take;
use std::path::{Path, PathBuf};

use arrow_array::{Int64Array, UInt32Array};
use foldhash::HashMap;

use super::{SpillFile, Spilled, Writer};
use crate::{Block, Column, Control, DataType, Result, Url, Values, parallel};

const ROUND_BYTES: usize = 24 << 20;
/// How many bytes of rows the open files may hold back between them.
const HELD_BYTES: usize = 64 << 20;
const OPEN_FILES: usize = 16;
const GROUPS: FileIndex = 32;

/// The number of a file among [`Files`].
pub type FileIndex = i64;

/// The files that rows may go to.
pub trait Files: Sync {
    /// Starts a file. It is called once for each that gets rows.
    fn open(&self, file: FileIndex) -> Result<Writer>;
}

/// Sends rows to any number of files, in their order, with bounded memory and few files open.
pub struct Router {
    threads: usize,
    spill_folder: PathBuf,
    control: Control,
    round_bytes: usize,
    /// What a file's index is divided by to choose its group. Each level of routing uses another digit.
    divisor: FileIndex,
    blocks: Vec<Block>,
    /// The file of each row in `blocks`.
    files: Vec<FileIndex>,
    bytes: usize,
    open: BTreeMap<FileIndex, Writer>,
    store: SpillFile,
    /// For each group, its rows with their files as a last column.
    aside: BTreeMap<FileIndex, Vec<Spilled>>,
}

impl Router {
    /// Rows that must wait for their files go to a temporary file in `spill_folder`.
    pub fn new(threads: usize, spill_folder: PathBuf, control: Control) -> Self {
        let ((blocks, files, open, aside), store) = (Default::default(), SpillFile::new(spill_folder.clone()));
        let round_bytes = ROUND_BYTES;
        Self { threads, spill_folder, control, round_bytes, divisor: 1, blocks, files, bytes: 0, open, store, aside }
    }

    /// Sets how many bytes of rows gather before any are written. No file depends on it.
    pub fn with_round_bytes(self, round_bytes: usize) -> Self {
        Self { round_bytes, ..self }
    }

    /// Gathers fewer rows if the files go to a URL, whose requests need memory too.
    pub fn towards(self, folder: &Path) -> Self {
        if Url::is_url(folder) { self.with_round_bytes(ROUND_BYTES / 3) } else { self }
    }

    /// Adds rows, each with its file.
    pub fn push(&mut self, block: Block, files: Vec<FileIndex>, destination: &dyn Files) -> Result<()> {
        self.bytes += block.memory_size() + 16 * block.len();
        self.blocks.push(block);
        self.files.extend(files);
        if self.bytes >= self.round_bytes { self.drain(destination) } else { Ok(()) }
    }

    /// Takes the round's rows, and which of them each file gets.
    fn take_round(&mut self) -> Result<(Block, Vec<(FileIndex, UInt32Array)>)> {
        let mut rows = HashMap::<FileIndex, Vec<u32>>::default();
        take(&mut self.files).into_iter().zip(0..).for_each(|(file, row)| rows.entry(file).or_default().push(row));
        let mut rows: Vec<_> = rows.into_iter().map(|(file, rows)| (file, UInt32Array::from(rows))).collect();
        rows.sort_by_key(|(file, rows)| (std::cmp::Reverse(rows.len()), *file));
        self.bytes = 0;
        Ok((Block::concat(&take(&mut self.blocks))?, rows))
    }

    fn drain(&mut self, destination: &dyn Files) -> Result<()> {
        let (block, rows) = self.take_round()?;
        let mut groups = BTreeMap::<FileIndex, (Vec<u32>, Vec<FileIndex>)>::new();
        for (file, rows) in rows {
            if self.open.len() < OPEN_FILES && !self.open.contains_key(&file) {
                self.open.insert(file, destination.open(file)?);
            }
            if let Some(writer) = self.open.get_mut(&file) {
                writer.write(block.take(&rows)?)?;
            } else {
                let (group_rows, files) = groups.entry(file / self.divisor % GROUPS).or_default();
                group_rows.extend(rows.values());
                files.resize(group_rows.len(), file);
            }
        }
        for (group, (rows, files)) in groups {
            let (len, mut columns) = (rows.len(), block.take(&rows.into())?.into_columns());
            columns.push(Column::new(DataType::BigInt, std::sync::Arc::new(Int64Array::from(files))));
            self.aside.entry(group).or_default().push(self.store.write(&Block::new(columns, len))?);
        }
        while self.open.values().map(Writer::buffered_bytes).sum::<usize>() > HELD_BYTES {
            self.open.values_mut().max_by_key(|writer| writer.buffered_bytes()).map_or(Ok(()), Writer::flush)?;
        }
        Ok(())
    }

    /// Writes all that is left, and ends every file that got rows.
    pub fn finish(mut self, destination: &dyn Files) -> Result<()> {
        if self.open.is_empty() {
            let (block, rows) = self.take_round()?;
            return self.in_parallel(rows, |(file, rows)| {
                let mut writer = destination.open(file)?;
                writer.write(block.take(&rows)?).and_then(|()| writer.finish())
            });
        }
        self.drain(destination)?;
        let open = take(&mut self.open);
        self.in_parallel(open.into_values().collect(), Writer::finish)?;
        for pieces in self.aside.values() {
            let fresh = Self::new(self.threads, self.spill_folder.clone(), self.control.clone());
            let mut router =
                Self { divisor: self.divisor.saturating_mul(GROUPS), round_bytes: self.round_bytes, ..fresh };
            for piece in pieces {
                self.control.check()?;
                let mut columns = piece.load()?.into_columns();
                let last = columns.pop().expect("a column of files was added");
                let Values::I64(files) = last.values() else { unreachable!("the column of files is a BIGINT") };
                router.push(Block::new(columns, files.len()), files.to_vec(), destination)?;
            }
            router.finish(destination)?;
        }
        Ok(())
    }

    /// Does `work` for each item. Of several errors, that of the first item is returned.
    fn in_parallel<T: Send>(&self, items: Vec<T>, work: impl Fn(T) -> Result<u64> + Sync) -> Result<()> {
        let control = &self.control;
        let work = |item| control.check().and_then(|()| work(item));
        parallel::map(self.threads, items, work).into_iter().try_for_each(|done| done.map(drop))
    }
}
