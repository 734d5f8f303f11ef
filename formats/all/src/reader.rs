//! Rows from open files.

use std::ops::ControlFlow;
use std::sync::mpsc::sync_channel;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow_array::RecordBatch;
use arrow_schema::{SchemaRef, TimeUnit};
use hivelet_serde::interop::Export;
use hivelet_serde::parallel::{self, Place};
use hivelet_serde::{Block, Control, Dataset, Error, ErrorKind, Listing, OpenOptions, ReadRequest, Registry};
use hivelet_serde::{Result, Scan, Schema, Wanted, did_you_mean};
use serde::de::DeserializeOwned;

use crate::{Output, Written};

/// Open files, whose rows can be read any number of times: in order, on all cores, in bounded memory. Cheap to clone.
#[derive(Clone)]
pub struct Reader(pub(crate) Arc<Opened>);

#[derive(Clone)]
pub(crate) struct Opened {
    pub registry: Registry,
    pub listing: Listing,
    pub dataset: Dataset,
    pub options: OpenOptions,
    schema: Schema,
    /// For each column of `schema`, its index among the files' columns and then the folders'.
    picks: Vec<usize>,
    bad_values: Arc<Mutex<Vec<String>>>,
}

impl Reader {
    pub(crate) fn new(
        registry: Registry,
        listing: Listing,
        dataset: Dataset,
        options: OpenOptions,
        wanted: Option<Vec<String>>,
    ) -> Result<Self> {
        let all: Schema = dataset.columns.iter().chain(dataset.partition_columns.iter()).cloned().collect();
        let picks: Vec<_> = match wanted {
            Some(names) => names.iter().map(|name| position(&all, name)).collect::<Result<_>>()?,
            None => (0..all.len()).collect(),
        };
        let schema = picks.iter().map(|&index| all[index].clone()).collect();
        Ok(Self(Arc::new(Opened { registry, listing, dataset, options, schema, picks, bad_values: Arc::default() })))
    }

    /// The same rows with their own notes and `control`, so that one reading can be cancelled alone.
    pub fn with_control(&self, control: Control) -> Self {
        let mut opened = Opened { bad_values: Arc::default(), ..Opened::clone(&self.0) };
        opened.options.control = control;
        Self(Arc::new(opened))
    }

    /// The columns that are read. Partition columns come last.
    pub fn schema(&self) -> &Schema {
        &self.0.schema
    }

    /// All that was found out about the files.
    pub fn dataset(&self) -> &Dataset {
        &self.0.dataset
    }

    /// What the user should be told: what was guessed, and which values the last reading took as NULL.
    pub fn notes(&self) -> Vec<String> {
        [&self.0.dataset.notes[..], &self.bad_values()].concat()
    }

    fn bad_values(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.bad_values.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn threads(&self) -> usize {
        self.0.options.threads.unwrap_or_else(parallel::available_threads)
    }

    /// Gives each block to `consume`, while it is still in cache. This is the fastest way to read.
    pub fn for_each(&self, consume: impl FnMut(Block) -> Result<()> + Send) -> Result<()> {
        self.for_each_mapped(|block| block, consume)
    }

    /// Gives each block to `map` on the thread that decoded it, and what that makes to `consume`, in order.
    pub fn for_each_mapped<T: Send>(
        &self,
        map: impl Fn(Block) -> T + Sync,
        mut consume: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let Some(limit) = self.0.options.limit else {
            return self.scan(map, |item| consume(item).map(ControlFlow::Continue));
        };
        let mut left = limit.try_into().unwrap_or(usize::MAX);
        let first_rows = |block: Block| {
            let len = block.len().min(left);
            left -= len;
            consume(map(if len < block.len() { block.slice(0, len) } else { block }))?;
            Ok(if left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        };
        let outcome = self.scan(|block| block, first_rows);
        // Inferred types hold every row up to the limit, so any misfit lies past it.
        if self.0.dataset.is_inferred {
            self.bad_values().clear();
        }
        outcome
    }

    fn scan<T: Send>(
        &self,
        map: impl Fn(Block) -> T + Sync,
        consume: impl FnMut(T) -> Result<ControlFlow<()>> + Send,
    ) -> Result<()> {
        let Opened { dataset, options, picks, .. } = &*self.0;
        let (width, control) = (dataset.columns.len(), &options.control);
        let (mut scan, mut groups) = (Scan::default(), Vec::new());
        let wanted = picks.iter().filter(|&&index| index < width).map(|&index| Wanted::whole(index));
        for group in &dataset.groups {
            scan.add(group.files.iter().cloned(), ReadRequest::new(group.table.clone()).select(wanted.clone()));
            groups.extend(group.files.iter().map(|_| group));
        }
        control.clear_progress();
        control.expect(dataset.groups.iter().flat_map(|group| &group.files).map(|file| file.size()).sum());
        scan.count_progress(control.bytes_read.clone());
        let complete = |(): &mut (), block: Block, place: Place, offer: &mut dyn FnMut(T, usize) -> Result<()>| {
            control.check()?;
            let (len, size) = (block.len(), block.memory_size());
            let mut stored = block.into_columns().into_iter();
            let column = |&index: &usize| match index.checked_sub(width) {
                Some(key) => groups[place.lane].partition_values[key].repeat(0, len),
                None => Ok(stored.next().expect("it was selected")),
            };
            offer(map(Block::new(picks.iter().map(column).collect::<Result<_>>()?, len)), size)
        };
        let outcome = parallel::ordered(&scan, self.threads(), || (), complete, consume);
        *self.bad_values() = scan.bad_values().iter().map(ToString::to_string).collect();
        outcome
    }

    /// The blocks, read a little ahead by other threads. An error is the last item.
    pub fn blocks(&self) -> impl Iterator<Item = Result<Block>> + Send + use<> {
        self.ahead(Ok)
    }

    /// What `map` makes of each block, on other threads. An error's row counts from the block's first.
    fn ahead<T: Send + 'static>(
        &self,
        map: impl Fn(Block) -> Result<T> + Send + Sync + 'static,
    ) -> Box<dyn Iterator<Item = Result<T>> + Send> {
        let (reader, (sender, items)) = (self.clone(), sync_channel(4));
        let read = move || {
            let mut rows = 0;
            let send = |(len, item): (usize, Result<T>)| {
                let item = item.map_err(|error| error.after_rows(rows))?;
                rows += len as u64;
                sender.send(Ok(item)).map_err(|_| Error::new(ErrorKind::Cancelled, "no more rows are wanted"))
            };
            if let Err(error) = reader.for_each_mapped(|block| (block.len(), map(block)), send) {
                let _ = sender.send(Err(error));
            }
        };
        let failed = std::thread::Builder::new().stack_size(parallel::STACK_BYTES).spawn(read).err();
        Box::new(failed.map(|error| Err(error.into())).into_iter().chain(items))
    }

    /// The rows as Arrow record batches, with timestamps in microseconds.
    ///
    /// ```
    /// let reader = hivelet_formats::Input::bytes("rows", r#"{"id": 1, "tags": ["a", "b"]}"#).open()?;
    /// for batch in reader.batches() {
    ///     assert_eq!(batch?.schema().field(0).data_type(), &arrow_schema::DataType::Int64);
    /// }
    /// # Ok::<(), hivelet_formats::Error>(())
    /// ```
    pub fn batches(&self) -> Batches {
        self.batches_in(Export::default().time_unit)
    }

    /// The same with timestamps in `time_unit`. One that does not fit it is an error.
    pub fn batches_in(&self, time_unit: TimeUnit) -> Batches {
        let export = Export { time_unit, ..Export::default() };
        let schema = export.schema(self.schema());
        Batches { schema: schema.clone(), batches: self.ahead(move |block| export.batch(&schema, &block)) }
    }

    /// The rows as structs, whose fields find their columns in any letter case, or as tuples or maps.
    pub fn rows<T: DeserializeOwned>(&self) -> impl Iterator<Item = Result<T>> + use<T> {
        crate::structs::rows(self.schema().clone(), self.blocks())
    }

    /// Writes all rows to `output`, which may not be or hold any of the files that are read.
    pub fn write_to(&self, output: Output) -> Result<Written> {
        output.fill_from(self)
    }

    /// What the files are, in comments, and the DDL of a table that reads the same rows.
    pub fn ddl(&self) -> Result<String> {
        crate::ddl::text(&self.0)
    }
}

/// The column of this name: as it is spelt, or else in any letter case.
pub(crate) fn position(columns: &Schema, name: &str) -> Result<usize> {
    columns.names().position(|known| known == name).or_else(|| columns.index_of(name)).ok_or_else(|| {
        let mut hint = did_you_mean(name, columns.names());
        if hint.is_empty() {
            hint = format!("; the columns are {}", columns.names().collect::<Vec<_>>().join(", "));
        }
        Error::invalid(format!("there is no column {name}{hint}"))
    })
}

/// Arrow record batches, read a little ahead by other threads. Dropping it stops them.
pub struct Batches {
    schema: SchemaRef,
    batches: Box<dyn Iterator<Item = Result<RecordBatch>> + Send>,
}

impl Batches {
    /// The schema of every batch.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }
}

impl Iterator for Batches {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.batches.next()
    }
}
