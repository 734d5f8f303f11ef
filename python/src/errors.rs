//! Errors as Python's exceptions, and notes as its warnings.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hivelet_serde::{Error, ErrorKind, Location, Result};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

const MODULE: &str = "hivelet._errors";

pub fn raise(error: Error) -> PyErr {
    let class = match error.kind() {
        ErrorKind::Invalid => "InvalidError",
        ErrorKind::Malformed => "MalformedError",
        ErrorKind::Unrepresentable => "UnrepresentableError",
        ErrorKind::Unsupported => "UnsupportedError",
        ErrorKind::Limit => "LimitError",
        ErrorKind::Io(io::ErrorKind::NotFound) => "NotFoundError",
        ErrorKind::Io(io::ErrorKind::AlreadyExists) => "ExistsError",
        ErrorKind::Io(io::ErrorKind::PermissionDenied) => "AccessError",
        ErrorKind::Io(_) => "StorageError",
        _ => "Error",
    };
    let place = error.location().map(|location| match location {
        Location::Byte(offset) => ("byte", offset),
        Location::Line(line) => ("line", line),
        Location::Row(row) => ("row", row),
    });
    let details = (class, error.to_string(), error.file(), error.column(), place);
    let made = Python::try_attach(|py| py.import(MODULE)?.call_method1("exception", details).map(PyErr::from_value));
    made.map_or_else(|| PyRuntimeError::new_err(error.to_string()), |made| made.unwrap_or_else(|failure| failure))
}

pub fn warn(py: Python<'_>, notes: &[String]) -> PyResult<()> {
    notes.iter().try_for_each(|note| py.import(MODULE)?.call_method1("warn", (note,)).map(drop))
}

/// What `work` gives, with a panic as an error.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let internal = |_| Err(Error::invalid("internal error; set HIVELET_BACKTRACE=1 to see where"));
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(internal)
}
