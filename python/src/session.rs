//! HiveQL.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use hivelet_engine::{Output, Rows, Summary};
use hivelet_formats::Share;
use hivelet_serde::{Block, Control, DataFile, Error, Result, Schema};
use pyo3::prelude::*;

use crate::errors::{raise, warn};
use crate::options::{from_json, registry_with, size_of, to_json};
use crate::source::{Origin, Source};
use crate::task::{self, Process};

/// With no size given, a table makes about this many shares, of sizes within these bounds.
const SHARES: u64 = 16;
const SHARE_BYTES: (u64, u64) = (32 << 20, 128 << 20);

#[pyclass(frozen, module = "hivelet._hivelet")]
pub struct Session {
    shared: Arc<Shared>,
    control: Control,
}

struct Shared {
    /// Absent once it is closed.
    session: Mutex<Option<hivelet_engine::Session>>,
    process: Process,
}

/// The end of a session drops its temporary tables, which a forked process must leave to its parent.
impl Drop for Shared {
    fn drop(&mut self) {
        if self.process.check("connection").is_err() {
            std::mem::forget(std::mem::take(&mut self.session));
        }
    }
}

impl Session {
    fn with<T: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut hivelet_engine::Session) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let shared = self.shared.clone();
        task::run(py, &self.control, move || {
            shared.process.check("connection")?;
            let mut session = shared.session.lock().unwrap_or_else(PoisonError::into_inner);
            work(session.as_mut().ok_or_else(|| Error::invalid("the connection is closed"))?)
        })
    }
}

#[pymethods]
impl Session {
    #[new]
    fn new(
        py: Python<'_>,
        warehouse: Option<PathBuf>,
        database: Option<String>,
        settings: BTreeMap<String, String>,
        plugins: Vec<PathBuf>,
    ) -> PyResult<Self> {
        let session = task::run(py, &Control::default(), move || {
            let warehouse = warehouse.or_else(|| Some(dirs::data_dir()?.join("hivelet/warehouse")));
            let warehouse = warehouse.ok_or_else(|| Error::invalid("there is no home folder; name a warehouse"))?;
            let mut session = hivelet_engine::Session::new(registry_with(None, &plugins)?, warehouse)?;
            database.iter().try_for_each(|name| session.use_database(name))?;
            settings.iter().try_for_each(|(key, value)| session.set(key, value)).map(|()| session)
        })?;
        let (control, process) = (session.control(), Process::current());
        Ok(Self { control, shared: Arc::new(Shared { session: Mutex::new(Some(session)), process }) })
    }

    /// The last statement's result, how many rows it wrote, and what `dfs` and `!` printed.
    fn run(&self, py: Python<'_>, script: String) -> PyResult<(Source, Option<u64>, String)> {
        let (query, Last { rows, written }, registry) = self.with(py, move |session| {
            let mut last = Last::default();
            Ok((session.prepare(&script, &mut last), last, session.registry().clone()))
        })?;
        warn(py, &rows.notices)?;
        let origin = match query.map_err(raise)? {
            Some(query) => Origin::Query(Arc::new(query), self.shared.clone()),
            None => Origin::Memory(rows.schema, rows.blocks.into()),
        };
        Ok((Source { origin, registry }, written, String::from_utf8_lossy(&rows.text).into_owned()))
    }

    fn attach(&self, py: Python<'_>, name: String, share: String) -> PyResult<()> {
        self.with(py, move |session| {
            let files = from_json::<Share>(&share)?.dataset(session.registry())?;
            session.attach(&name, files);
            Ok(())
        })
    }

    fn shares(
        &self,
        py: Python<'_>,
        table: String,
        condition: Option<String>,
        size: Option<String>,
    ) -> PyResult<Vec<String>> {
        self.with(py, move |session| {
            let files = session.files_of(&table, condition.as_deref())?;
            let total: u64 = files.groups.iter().flat_map(|group| &group.files).map(DataFile::size).sum();
            let bytes = size.as_deref().map_or(Ok((total / SHARES).clamp(SHARE_BYTES.0, SHARE_BYTES.1)), size_of)?;
            Share::plan(&files, bytes)?.iter().map(to_json).collect()
        })
    }

    fn close(&self, py: Python<'_>) {
        if self.shared.process.check("connection").is_ok() {
            py.detach(|| drop(self.shared.session.lock().unwrap_or_else(PoisonError::into_inner).take()));
        }
    }
}

/// `text` as a string literal.
#[pyfunction]
pub fn literal(text: &str) -> String {
    hivelet_serde::ddl::literal(text)
}

/// What the last statement gave, if it was not a query.
#[derive(Default)]
struct Last {
    rows: Rows,
    written: Option<u64>,
}

impl Output for Last {
    fn begin(&mut self, columns: &Schema, header: bool) -> Result<()> {
        self.rows.begin(columns, header)
    }

    fn rows(&mut self, block: Block) -> Result<()> {
        self.rows.rows(block)
    }

    fn text(&mut self, text: &[u8]) -> Result<()> {
        self.rows.text(text)
    }

    fn notice(&mut self, message: &str) {
        self.rows.notice(message);
    }

    fn end(&mut self, summary: &Summary) -> Result<()> {
        self.written = summary.written;
        Ok(())
    }
}
