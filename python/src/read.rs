//! Opening files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use hivelet_formats::Input;
use hivelet_serde::{Control, Error, Listing, Registry, Result, partition_name};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::errors::warn;
use crate::options::{columns, registry_with};
use crate::source::{Origin, Source};
use crate::task;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Reading {
    paths: Vec<PathBuf>,
    /// A name and its bytes, in place of paths.
    contents: Option<(String, PyBackedBytes)>,
    format: Option<String>,
    schema: Option<String>,
    partition_types: Option<String>,
    ddl: Option<String>,
    columns: Option<Vec<String>>,
    limit: Option<u64>,
    threads: Option<usize>,
    properties: BTreeMap<String, String>,
    settings: BTreeMap<String, String>,
    plugins: Vec<PathBuf>,
}

#[pyfunction]
pub fn open_files(py: Python<'_>, reading: Reading) -> PyResult<Source> {
    let control = Control::default();
    let (reader, registry) = task::run(py, &control.clone(), move || {
        let registry = registry_with(None, &reading.plugins)?;
        Ok((reading.input(&registry)?.control(control).open()?, registry))
    })?;
    warn(py, &reader.notes())?;
    Ok(Source { origin: Origin::Files(reader), registry })
}

impl Reading {
    fn input(mut self, registry: &Registry) -> Result<Input> {
        let mut table = None;
        if let Some(ddl) = &self.ddl {
            // Nothing is run, so the warehouse is never touched.
            let mut session = hivelet_engine::Session::new(registry.clone(), std::env::temp_dir())?;
            self.settings.iter().try_for_each(|(key, value)| session.set(key, value))?;
            table = Some(session.declared_table(ddl)?);
            if self.paths.is_empty() {
                self.paths.extend(session.declared_location(ddl)?.as_deref().map(without_file_scheme));
            }
        }
        let mut input = match &self.contents {
            Some((name, bytes)) => Input::bytes(name, &**bytes),
            None if self.paths.is_empty() => return Err(Error::invalid("give a path, or DDL that has a LOCATION")),
            None => Input::paths(&self.paths),
        };
        input = table.into_iter().fold(input, |input, (table, keys)| input.table(table, keys));
        input = columns(self.schema.as_deref())?.into_iter().fold(input, Input::schema);
        input = columns(self.partition_types.as_deref())?.into_iter().fold(input, Input::partition_types);
        input = self.format.iter().fold(input, |input, format| input.format(format));
        input = self.columns.into_iter().fold(input, Input::columns);
        input = self.limit.into_iter().fold(input, Input::limit);
        input = self.threads.into_iter().fold(input, Input::threads);
        input = self.properties.iter().fold(input, |input, (key, value)| input.property(key, value));
        input = self.settings.iter().fold(input, |input, (key, value)| input.setting(key, value));
        Ok(input.registry(registry.clone()))
    }
}

fn without_file_scheme(location: &str) -> PathBuf {
    location.strip_prefix("file://").or(location.strip_prefix("file:")).unwrap_or(location).into()
}

/// The keys of the `key=value` folders under `paths`.
#[pyfunction]
pub fn folder_keys(py: Python<'_>, paths: Vec<PathBuf>) -> PyResult<BTreeSet<String>> {
    task::run(py, &Control::default(), move || {
        let listing = Listing::find(&hivelet_formats::registry(), &paths)?;
        let names = (0..listing.files().len()).flat_map(|file| listing.folder(file));
        Ok(names.filter_map(|name| Some(partition_name::split(name.to_str()?)?.0)).collect())
    })
}
