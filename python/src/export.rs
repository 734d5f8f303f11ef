//! Rows to other libraries, through Arrow's C interfaces in Python's capsules.

use std::ffi::CStr;
use std::thread::ThreadId;

use arrow_array::ffi::FFI_ArrowSchema;
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use hivelet_serde::Error;
use hivelet_serde::interop::Export;
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList};

use crate::errors::{guarded, raise};
use crate::feed::Feed;
use crate::source::Source;

pub const SCHEMA: &CStr = c"arrow_schema";
pub const STREAM: &CStr = c"arrow_array_stream";

pub fn schema<'py>(py: Python<'py>, schema: &SchemaRef) -> PyResult<Bound<'py, PyCapsule>> {
    PyCapsule::new_with_value(py, c_schema(schema)?, SCHEMA)
}

fn c_schema(schema: &SchemaRef) -> PyResult<FFI_ArrowSchema> {
    let exported = guarded(|| Ok(FFI_ArrowSchema::try_from(schema.as_ref())?));
    exported.map_err(|_| raise(Error::unrepresentable("a name holds a NUL character, which Arrow does not allow")))
}

pub fn stream(
    py: Python<'_>,
    source: Source,
    export: Export,
    failures: Option<Py<PyList>>,
) -> PyResult<Bound<'_, PyCapsule>> {
    let (schema, home) = (export.schema(source.schema()), std::thread::current().id());
    // A panic in one of the stream's callbacks would end the process.
    c_schema(&schema)?;
    let stream = Stream { source, export, schema, home, feed: None, failure: None, failures };
    PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(stream)), STREAM)
}

/// It starts at the first batch, since some consumers take a stream only for its schema.
struct Stream {
    source: Source,
    export: Export,
    schema: SchemaRef,
    home: ThreadId,
    feed: Option<Feed<RecordBatch>>,
    /// The text of an error, and whether it is an `OSError`. It is given again, so that it is not taken for the end.
    failure: Option<(String, bool)>,
    failures: Option<Py<PyList>>,
}

impl Stream {
    fn batch(&mut self) -> PyResult<Option<RecordBatch>> {
        if let Some(feed) = &mut self.feed {
            return feed.next();
        }
        let (export, schema) = (self.export, self.schema.clone());
        self.feed
            .insert(Feed::start(self.source.clone(), self.home, move |block| export.batch(&schema, &block))?)
            .next()
    }

    fn report(&self, py: Python<'_>, error: &PyErr) -> (String, bool) {
        let text = error.to_string().replace('\0', "\\0");
        let _ = match &self.failures {
            Some(failures) => failures.bind(py).append(error.value(py)),
            // The consumer will raise an error of its own, which must not swallow the Ctrl-C.
            None if error.is_instance_of::<PyKeyboardInterrupt>(py) => {
                py.import("_thread").and_then(|module| module.call_method0("interrupt_main")).map(drop)
            }
            None => Ok(()),
        };
        (text, error.is_instance_of::<PyOSError>(py))
    }
}

impl Iterator for Stream {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failure.is_none() {
            let failure = match guarded(|| Ok(self.batch())) {
                Ok(Ok(batch)) => return batch.map(Ok),
                Ok(Err(error)) => Python::try_attach(|py| self.report(py, &error)),
                Err(panic) => Some((panic.to_string(), false)),
            };
            self.failure = failure.or(Some(("Python is ending".into(), false)));
        }
        self.failure.clone().map(|(text, is_io)| match is_io {
            true => Err(std::io::Error::other(text).into()),
            false => Err(ArrowError::ExternalError(text.into())),
        })
    }
}

impl RecordBatchReader for Stream {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}
