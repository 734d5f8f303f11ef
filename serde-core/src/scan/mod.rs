//! Reading files into blocks: splits, projection, filters and the report of bad values.

mod bad_values;
mod block_writer;
mod budget;
mod predicate;
mod request;
mod wanted;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

pub use bad_values::BadValues;
use bad_values::Tally;
pub(crate) use bad_values::TallyEntry;
pub use block_writer::{BlockWriter, Buffers, RowWriter};
pub(crate) use block_writer::{Outcome, Workspace};
use budget::Budget;
pub use predicate::{Comparison, Predicate, Statistics};
pub use request::{ReadRequest, RowFilter, ScanOptions};
pub use wanted::Wanted;

use crate::file::Lookahead;
use crate::parallel::{self, Emit, Lane, Scratch, Source, Task};
use crate::{Block, DataFile, Error, Location, Result, Split, guard};

/// Files to read, each as its request says. It is a [`Source`] with a lane for each file.
#[derive(Default)]
pub struct Scan {
    files: Vec<(DataFile, Arc<ReadRequest>)>,
    tally: Mutex<Tally>,
    progress: Arc<AtomicU64>,
    budget: Budget,
    lookahead: Lookahead,
}

impl Scan {
    /// A scan of `files`, in that order.
    pub fn new(files: impl IntoIterator<Item = DataFile>, request: ReadRequest) -> Self {
        let mut scan = Self::default();
        scan.add(files, request);
        scan
    }

    /// Adds more files, which may be in another format.
    pub fn add(&mut self, files: impl IntoIterator<Item = DataFile>, request: ReadRequest) {
        let request = Arc::new(request);
        self.files.extend(files.into_iter().map(|file| (file, request.clone())));
    }

    /// Has the bytes of each finished split added to `counter`.
    pub fn count_progress(&mut self, counter: Arc<AtomicU64>) {
        self.progress = counter;
    }

    /// The file of a lane.
    pub fn file(&self, lane: usize) -> &DataFile {
        &self.files[lane].0
    }

    /// All rows in file order. For results that fit in memory; [`parallel`] has the streaming ways.
    pub fn collect(&self, threads: usize) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        parallel::for_each(self, threads, |block| {
            blocks.push(block);
            Ok(())
        })?;
        Ok(blocks)
    }

    /// The values read as NULL so far, by column.
    pub fn bad_values(&self) -> Vec<BadValues> {
        let tally = guard::lock(&self.tally);
        tally.report(|lane, location| (self.file(lane).name().to_owned(), self.locate(lane, location)))
    }

    fn locate(&self, lane: usize, location: Location) -> Location {
        let (file, request) = &self.files[lane];
        let table = request.table();
        guard::decoding(|| table.input()?.locate(&file.open()?, table, location)).unwrap_or(location)
    }

    /// Gives an error that arose in a file the file's name, and the place in the user's terms.
    fn blame(&self, lane: usize, error: Error) -> Error {
        error.relocate(|location| self.locate(lane, location)).in_file(self.file(lane).name())
    }

    fn read(&self, lane: usize, number: usize, split: Split, scratch: &mut Scratch, emit: Emit<'_>) -> Result<()> {
        let _share = (split.memory > 0).then(|| self.budget.claim((lane, number), split.memory));
        let Outcome { result, downstream_error, bad_values } =
            scratch.get::<Workspace>().read(&self.files[lane].1, lane, emit, split.read);
        for entry in bad_values {
            guard::lock(&self.tally).add(entry);
        }
        self.progress.fetch_add(split.bytes, Ordering::Relaxed);
        downstream_error.map_or_else(|| result.map_err(|error| self.blame(lane, error)), Err)
    }
}

impl Source for Scan {
    fn lanes(&self) -> usize {
        self.files.len()
    }

    fn is_streaming(&self) -> bool {
        true
    }

    fn open(&self, lane: usize) -> Result<Lane<'_>> {
        let (file, request) = &self.files[lane];
        if file.size() == 0 {
            return Ok(Box::new(std::iter::empty()));
        }
        let splits = guard::decoding(|| {
            let listed = |lane| {
                self.files
                    .get(lane)
                    .map(|(file, request): &(_, Arc<ReadRequest>)| (file, !request.table().names_columns()))
            };
            let file = self.lookahead.open(lane, listed)?;
            request.table().check_format(&file)?;
            request.table().input()?.splits(file, request)
        });
        let mut splits = splits.map_err(|error| self.blame(lane, error))?;
        Ok(Box::new((0..).map_while(move |number| {
            let split = guard::decoding(|| splits.next().transpose()).map_err(|error| self.blame(lane, error));
            let task =
                |split| -> Task<'_> { Box::new(move |scratch, emit| self.read(lane, number, split, scratch, emit)) };
            split.map(|split| split.map(task)).transpose()
        })))
    }
}
