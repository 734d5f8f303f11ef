//! Rows into an output.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::RecordBatch;
use hivelet_serde::interop::{Matching, import_batch};
use hivelet_serde::parallel::available_threads;
use hivelet_serde::{Block, ColumnBuilder, Control, Error, ErrorKind, Files, Location, Result, Router, Schema, Sink};
use serde::Serialize;

use crate::output::{Options, Target};
use crate::partitioned::{Folders, Partitioned, Partitioning};
use crate::staging::{self, Staging};
use crate::structs::Tape;

/// How many structs make a block.
const BLOCK_ROWS: usize = 4096;

/// Takes rows for an [`Output`](crate::Output). Unless it is [finished](Self::finish), no file appears.
///
/// Rows are encoded on other threads, so an error may belong to earlier ones. It names its row and column.
///
/// ```
/// let mut writer = hivelet_formats::Output::memory("csv").create(&"day DATE, total DECIMAL(9,2)".parse()?)?;
/// writer.serialize(&("2024-05-01", 12.5))?;
/// assert_eq!(writer.finish()?.bytes, b"day,total\n2024-05-01,12.50\n");
/// # Ok::<(), hivelet_formats::Error>(())
/// ```
pub struct Writer {
    schema: Schema,
    name: String,
    destination: Destination,
    staging: Option<Box<dyn Staging>>,
    memory: Memory,
    control: Control,
    /// Rows that are not yet a block.
    builders: Vec<ColumnBuilder>,
    tape: Tape,
    rows: u64,
    /// Once rows are lost, the file must not be finished.
    failure: Option<Error>,
}

enum Destination {
    One(Box<hivelet_serde::Writer>),
    Partitioned(Box<Partitioned>),
}

/// What was written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Written {
    /// How many rows.
    pub rows: u64,
    /// The paths or URLs of the files, in order.
    pub files: Vec<PathBuf>,
    /// The file, if it was written to memory.
    pub bytes: Vec<u8>,
}

impl Writer {
    pub(crate) fn new(target: Target, options: &Options, schema: &Schema) -> Result<Self> {
        let (name, threads, memory) =
            (target.name(), options.threads.unwrap_or_else(available_threads), Memory::default());
        let partitioning = Partitioning::new(schema, &options.partition_by)?;
        let (encoder, ending) = options.encoder(&target, partitioning.stored_columns())?;
        let one = |sink: Sink| {
            if !options.partition_by.is_empty() || options.file_size.is_some() {
                return Err(Error::invalid("partitions and a file size need a folder to write to"));
            }
            Ok(Destination::One(Box::new(hivelet_serde::Writer::new(&encoder, sink, threads)?)))
        };
        let start = || -> Result<_> {
            let path = match target {
                Target::Stream(sink) => return Ok((one(sink)?, None)),
                Target::Memory => return Ok((one(Box::new(memory.clone()))?, None)),
                Target::Path(path) if staging::is_device(&path) => {
                    return Ok((one(Box::new(File::options().append(true).open(path)?))?, None));
                }
                Target::Path(path) => path,
            };
            let staging = staging::start(&path, options)?;
            let create = staging.creator();
            if !options.makes_folder(&path) {
                return Ok((one(create(&staging.path())?)?, Some(staging)));
            }
            let (root, encoder, file_size) = (staging.path(), encoder.clone(), options.file_size);
            let folders = Folders { root, create, encoder, ending, file_size, threads, names: Vec::new() };
            let destination = if options.partition_by.is_empty() {
                Destination::One(Box::new(Folders { names: vec![String::new()], ..folders }.open(0)?))
            } else {
                let router = Router::new(threads, staging.scratch(), options.control.clone()).towards(&path);
                Destination::Partitioned(Box::new(Partitioned::new(partitioning, folders, router)))
            };
            Ok((destination, Some(staging)))
        };
        let (destination, staging) = start().map_err(|error| error.in_file(&name))?;
        Ok(Self {
            builders: schema.iter().map(|field| ColumnBuilder::new(&field.data_type)).collect(),
            schema: schema.clone(),
            control: options.control.clone(),
            tape: Tape::default(),
            rows: 0,
            failure: None,
            name,
            destination,
            staging,
            memory,
        })
    }

    /// Adds a block, whose columns are taken by position. One of another type is converted, as a table converts a
    /// file's, and a value that does not convert is an error.
    pub fn write(&mut self, block: Block) -> Result<()> {
        self.attempt(|writer| {
            let (given, wanted) = (block.columns(), writer.schema.clone());
            if given.len() != wanted.len() {
                return Err(Error::invalid(format!("there are {} columns, not {}", wanted.len(), given.len())));
            }
            writer.send_built()?;
            if given.iter().zip(wanted.iter()).all(|(column, field)| *column.data_type() == field.data_type) {
                return writer.send(block);
            }
            for ((column, builder), name) in given.iter().zip(&mut writer.builders).zip(wanted.names()) {
                Matching::ByName.append(column, builder).map_err(|error| error.in_column(name))?;
            }
            writer.send_built()
        })
    }

    /// Adds an Arrow record batch in the same way. [`hive_schema`](hivelet_serde::interop::hive_schema) gives the
    /// columns that its own types stand for.
    pub fn write_batch(&mut self, batch: &RecordBatch) -> Result<()> {
        let block = self.attempt(|writer| import_batch(batch).map_err(|error| error.after_rows(writer.rows)))?;
        self.write(block)
    }

    /// Adds a struct or a map, whose fields find their columns in any letter case, or a tuple.
    pub fn serialize(&mut self, row: &impl Serialize) -> Result<()> {
        self.attempt(|writer| {
            let place = Location::Row(writer.rows + writer.builders[0].len() as u64 + 1);
            writer.tape.append_row(row, &writer.schema, &mut writer.builders).map_err(|error| error.at(place))?;
            if writer.builders[0].len() >= BLOCK_ROWS { writer.send_built() } else { Ok(()) }
        })
    }

    /// Ends the files, and moves them into place.
    pub fn finish(mut self) -> Result<Written> {
        self.attempt(Self::send_built)?;
        let finish = || {
            match self.destination {
                Destination::One(writer) => writer.finish().map(drop)?,
                Destination::Partitioned(writers) => writers.finish()?,
            }
            self.control.check()?;
            self.staging.map_or(Ok(Vec::new()), Staging::publish)
        };
        let files = finish().map_err(|error| blame(error, &self.name))?;
        let bytes = std::mem::take(&mut *self.memory.0.lock().unwrap_or_else(PoisonError::into_inner));
        Ok(Written { rows: self.rows, files, bytes })
    }

    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.failure.clone().map_or(Ok(()), Err)?;
        work(self).map_err(|error| self.failure.insert(blame(error, &self.name)).clone())
    }

    fn send_built(&mut self) -> Result<()> {
        for (builder, field) in self.builders.iter().zip(self.schema.iter()).filter(|(builder, _)| !builder.is_empty())
        {
            if let Some(rejects) = builder.rejects() {
                let cause = format!("{} cannot hold {:?}", field.data_type, String::from_utf8_lossy(&rejects.sample));
                let place = Location::Row(self.rows + rejects.row as u64 + 1);
                return Err(Error::unrepresentable(cause).at(place).in_column(&field.name));
            }
        }
        match self.builders[0].len() {
            0 => Ok(()),
            len => {
                let columns = self.builders.iter_mut().map(ColumnBuilder::finish).collect();
                self.send(Block::new(columns, len))
            }
        }
    }

    fn send(&mut self, block: Block) -> Result<()> {
        let before = self.rows;
        self.rows += block.len() as u64;
        match &mut self.destination {
            Destination::One(writer) => writer.write(block),
            Destination::Partitioned(writers) => writers.write(&block, before),
        }
    }
}

fn blame(error: Error, output: &str) -> Error {
    if error.kind() == ErrorKind::Cancelled { error } else { error.in_file(output) }
}

#[derive(Clone, Default)]
struct Memory(Arc<Mutex<Vec<u8>>>);

impl Write for Memory {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
