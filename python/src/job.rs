//! A folder that many processes write, and one commits. A job is text, so that it can be sent to them.

use std::ffi::OsString;
use std::path::PathBuf;

use hivelet_formats::{Job, Mode};
use hivelet_serde::Control;
use pyo3::prelude::*;

use crate::options::{from_json, to_json};
use crate::task;

#[pyfunction]
pub fn start_job(py: Python<'_>, path: PathBuf, mode: &str) -> PyResult<String> {
    let mode = match mode {
        "append" => Mode::Append,
        "overwrite" => Mode::Overwrite,
        _ => Mode::Create,
    };
    task::run(py, &Control::default(), move || to_json(&Job::start(path, mode)?))
}

#[pyfunction]
pub fn job_attempt(py: Python<'_>, job: String) -> PyResult<OsString> {
    task::run(py, &Control::default(), move || Ok(from_json::<Job>(&job)?.attempt().into()))
}

#[pyfunction]
pub fn commit_job(py: Python<'_>, job: String, tasks: Vec<Vec<PathBuf>>) -> PyResult<Vec<OsString>> {
    let files = task::run(py, &Control::default(), move || from_json::<Job>(&job)?.commit(&tasks))?;
    Ok(files.into_iter().map(Into::into).collect())
}

#[pyfunction]
pub fn abort_job(py: Python<'_>, job: String) -> PyResult<()> {
    task::run(py, &Control::default(), move || from_json::<Job>(&job)?.abort())
}
