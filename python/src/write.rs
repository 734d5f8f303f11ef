//! Writing files.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::mpsc::{SyncSender, TrySendError, sync_channel};
use std::time::Instant;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, TimeUnit};
use hivelet_formats::{Output, Written};
use hivelet_serde::interop::hive_schema;
use hivelet_serde::{Control, Error, ErrorKind, Field, Registry, Result, Schema};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::errors::{guarded, raise, warn};
use crate::import::Batches;
use crate::options::{columns, registry_with, size_of};
use crate::source::{Origin, Source, with_notes};
use crate::task::{self, TICK, Task};

/// A batch may be a whole table, which is taken in slices to keep memory bounded and a cancel prompt.
const SLICE_ROWS: usize = 16 << 10;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Writing {
    /// With none, the file is made in memory.
    path: Option<PathBuf>,
    format: Option<String>,
    schema: Option<String>,
    compression: Option<String>,
    partition_by: Vec<String>,
    file_size: Option<String>,
    overwrite: bool,
    threads: Option<usize>,
    properties: BTreeMap<String, String>,
    plugins: Vec<PathBuf>,
}

/// The rows, the files, and the bytes of a file in memory.
type Report = (u64, Vec<std::ffi::OsString>, Vec<u8>);

fn report(written: Written) -> Report {
    (written.rows, written.files.into_iter().map(Into::into).collect(), written.bytes)
}

impl Writing {
    fn output(&self, registry: Registry, control: &Control) -> Result<Output> {
        let mut output = match (&self.path, &self.format) {
            (Some(path), format) => format.iter().fold(Output::path(path), |output, format| output.format(format)),
            (None, Some(format)) => Output::memory(format),
            (None, None) => return Err(Error::invalid("say which format to write")),
        };
        output = self.compression.iter().fold(output, |output, codec| output.compression(codec));
        output = self.file_size.as_deref().map(size_of).transpose()?.into_iter().fold(output, Output::file_size);
        output = self.threads.into_iter().fold(output, Output::threads);
        output = self.properties.iter().fold(output, |output, (key, value)| output.property(key, value));
        Ok(output
            .registry(registry)
            .control(control.clone())
            .partition_by(&self.partition_by)
            .overwrite(self.overwrite))
    }

    /// The given columns stand for the data's of the same names or, if any name is new, for all of them by position.
    fn columns_for(&self, data: &Schema) -> Result<Schema> {
        let given = columns(self.schema.as_deref())?.unwrap_or_default();
        if given.names().all(|name| data.index_of(name).is_some()) {
            let typed = |own: &Field| Field::new(&own.name, own.data_type.without_void());
            Ok(data
                .iter()
                .map(|own| given.index_of(&own.name).map_or_else(|| typed(own), |at| given[at].clone()))
                .collect())
        } else if given.len() == data.len() {
            Ok(given)
        } else {
            let names = data.names().collect::<Vec<_>>().join(", ");
            Err(Error::invalid(format!("the schema must name some of the data's columns, or replace all: {names}")))
        }
    }

    /// A stream is read only once, so it cannot be written again when a timestamp proves too fine.
    fn keep_nanoseconds(&mut self, registry: &Registry) {
        let name = self.path.as_ref().map(|path| path.to_string_lossy()).unwrap_or_default();
        let format =
            self.format.as_ref().map_or(registry.split_extension(&name).0, |name| registry.file_format(name).ok());
        for (key, value) in format.iter().flat_map(|format| &format.fallbacks).filter(|(_, value)| value == "nanos") {
            self.properties.entry(key.clone()).or_insert_with(|| value.clone());
        }
    }
}

/// Writes a source's own blocks, so that no value has to fit Arrow's types. With none, only checks the destination.
#[pyfunction]
pub fn write_source(py: Python<'_>, source: Option<&Source>, writing: Writing) -> PyResult<Report> {
    let (control, source) = (Control::default(), source.cloned());
    let (written, notes) = task::run(py, &control.clone(), move || {
        let registry = registry_with(source.as_ref().map(|source| source.registry.clone()), &writing.plugins)?;
        let output = writing.output(registry, &control)?;
        let Some(source) = source else { return output.check().map(|()| (None, Vec::new())) };
        let (written, notes) = match (&source.origin, &writing.schema) {
            (Origin::Files(reader), None) => with_notes(reader, &control, |reader| reader.write_to(output)),
            _ => {
                let mut notes = Vec::new();
                let written = output.fill(&writing.columns_for(source.schema())?, |writer| {
                    let result;
                    (result, notes) = source.run(&control, |block| block, |block| writer.write(block));
                    result
                });
                (written, notes)
            }
        };
        Ok((Some(written?), notes))
    })?;
    warn(py, &notes).map(|()| written.map(report).unwrap_or_default())
}

/// The stream is read on the caller's thread, where a Python generator behind it expects to run.
#[pyfunction]
pub fn write_stream(py: Python<'_>, capsule: &Bound<'_, PyCapsule>, writing: Writing) -> PyResult<Report> {
    let (stream, control) = (Batches::new(capsule)?, Control::default());
    let (arrow, (sender, batches)) = (arrow_schema::Schema::new(stream.fields.clone()), sync_channel(2));
    let caller = std::thread::current();
    let batches = batches.into_iter().inspect(move |_| caller.unpark());
    let task = Task::start(&control.clone(), move || write_batches(&arrow, batches, writing, &control))?;
    match py.detach(|| pump(stream, sender)) {
        Ok(()) => task.wait(py).map(report),
        Err(error) => {
            py.detach(|| task.stop());
            Err(error)
        }
    }
}

/// Sends each batch and then `None`, unless the writer has failed.
fn pump(mut stream: Batches, sender: SyncSender<Option<RecordBatch>>) -> PyResult<()> {
    let mut last_look = Instant::now();
    loop {
        let mut item = guarded(|| stream.next()).map_err(from_producer)?;
        let is_last = item.is_none();
        loop {
            if is_last || last_look.elapsed() >= TICK {
                Python::attach(|py| py.check_signals())?;
                last_look = Instant::now();
            }
            match sender.try_send(item) {
                Err(TrySendError::Full(unsent)) => item = unsent,
                Ok(()) if !is_last => break,
                _ => return Ok(()),
            }
            // The writer wakes this thread whenever it takes a batch.
            std::thread::park_timeout(TICK);
        }
    }
}

/// The C interface carries only the text of what a producer raised.
fn from_producer(error: Error) -> PyErr {
    match Python::attach(|py| py.check_signals()) {
        Err(signal) => signal,
        Ok(()) if error.message().contains("KeyboardInterrupt") => PyKeyboardInterrupt::new_err(()),
        Ok(()) => raise(error),
    }
}

fn write_batches(
    arrow: &arrow_schema::Schema,
    batches: impl Iterator<Item = Option<RecordBatch>>,
    mut writing: Writing,
    control: &Control,
) -> Result<Written> {
    let registry = registry_with(None, &writing.plugins)?;
    if arrow
        .flattened_fields()
        .iter()
        .any(|field| matches!(field.data_type(), DataType::Timestamp(TimeUnit::Nanosecond, _)))
    {
        writing.keep_nanoseconds(&registry);
    }
    let schema = writing.columns_for(&hive_schema(arrow.fields())?)?;
    let mut writer = writing.output(registry, control)?.create(&schema)?;
    for batch in batches {
        let Some(batch) = batch else { return writer.finish() };
        for start in (0..batch.num_rows()).step_by(SLICE_ROWS) {
            control.check()?;
            writer.write_batch(&batch.slice(start, SLICE_ROWS.min(batch.num_rows() - start)))?;
        }
    }
    Err(Error::new(ErrorKind::Cancelled, "the data ended early"))
}
