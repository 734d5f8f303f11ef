//! Rows that can be read any number of times.

use std::any::Any;
use std::sync::Arc;

use arrow_schema::TimeUnit;
use hivelet_engine::Query;
use hivelet_formats::{Reader, Share};
use hivelet_serde::interop::Export;
use hivelet_serde::{Block, Control, Error, Registry, Result, Schema, ddl};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList};

use crate::errors::raise;
use crate::options::to_json;
use crate::rows::Rows;
use crate::{export, task};

/// How a reading ended, and its notes on values that were read as NULL.
pub type Outcome = (Result<()>, Vec<String>);

#[pyclass(frozen, module = "hivelet._hivelet")]
#[derive(Clone)]
pub struct Source {
    pub origin: Origin,
    /// The formats that it was opened with, plugins included.
    pub registry: Registry,
}

#[derive(Clone)]
pub enum Origin {
    Files(Reader),
    /// The session is kept too, since its temporary tables go with it.
    Query(Arc<Query>, Arc<dyn Any + Send + Sync>),
    Memory(Schema, Arc<[Block]>),
}

impl Source {
    pub fn schema(&self) -> &Schema {
        match &self.origin {
            Origin::Files(reader) => reader.schema(),
            Origin::Query(query, _) => query.schema(),
            Origin::Memory(schema, _) => schema,
        }
    }

    /// Maps the blocks on all cores, and consumes them in order.
    pub fn run<T: Send>(
        &self,
        control: &Control,
        map: impl Fn(Block) -> T + Sync,
        mut consume: impl FnMut(T) -> Result<()> + Send,
    ) -> Outcome {
        match &self.origin {
            Origin::Files(reader) => with_notes(reader, control, |reader| reader.for_each_mapped(map, consume)),
            Origin::Query(query, _) => query.run(control, |block| Ok(map(block)), consume),
            Origin::Memory(_, blocks) => (blocks.iter().try_for_each(|block| consume(map(block.clone()))), Vec::new()),
        }
    }

    fn reader(&self) -> PyResult<Reader> {
        match &self.origin {
            Origin::Files(reader) => Ok(reader.clone()),
            _ => Err(raise(Error::invalid("this is the result of a statement, and not of `read`"))),
        }
    }
}

/// What `read` makes of the reader, and the notes of that reading alone.
pub fn with_notes<T>(reader: &Reader, control: &Control, read: impl FnOnce(&Reader) -> T) -> (T, Vec<String>) {
    let reader = reader.with_control(control.clone());
    (read(&reader), reader.notes().split_off(reader.dataset().notes.len()))
}

pub fn spelt(schema: &Schema) -> Vec<(String, String)> {
    schema.iter().map(|field| (field.name.clone(), ddl::type_text(&field.data_type))).collect()
}

fn arrow_types(nanoseconds: bool, views: bool) -> Export {
    Export { time_unit: if nanoseconds { TimeUnit::Nanosecond } else { TimeUnit::Microsecond }, views }
}

#[pymethods]
impl Source {
    fn columns(&self) -> Vec<(String, String)> {
        spelt(self.schema())
    }

    fn ddl(&self, py: Python<'_>) -> PyResult<String> {
        let reader = self.reader()?;
        task::run(py, &Control::default(), move || reader.ddl())
    }

    /// All of the files as one share.
    fn share(&self, py: Python<'_>) -> PyResult<String> {
        let reader = self.reader()?;
        task::run(py, &Control::default(), move || to_json(&Share::whole(reader.dataset())?))
    }

    fn rows(&self) -> PyResult<Rows> {
        Rows::start(self.clone())
    }

    fn arrow_schema<'py>(&self, py: Python<'py>, nanoseconds: bool, views: bool) -> PyResult<Bound<'py, PyCapsule>> {
        export::schema(py, &arrow_types(nanoseconds, views).schema(self.schema()))
    }

    /// The C interface carries only an error's text, so the exception is also added to `failures`.
    fn arrow_stream<'py>(
        &self,
        py: Python<'py>,
        nanoseconds: bool,
        views: bool,
        failures: Option<Py<PyList>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        export::stream(py, self.clone(), arrow_types(nanoseconds, views), failures)
    }
}
