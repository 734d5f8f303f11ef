//! The catalog: one SQLite file that names every database, table and partition.
//!
//! Its lock is the warehouse's lock. A statement holds it shared while it plans, and alone while it commits.

mod entries;
mod location;
mod model;

use std::cell::{Cell, OnceCell};
use std::path::PathBuf;
use std::time::Duration;

use hivelet_serde::{Error, ErrorKind, Result};
pub(crate) use location::{Location, local_path};
pub(crate) use model::*;
use rusqlite::{Connection, ErrorCode, OpenFlags, Params, Row};

use crate::Control;

/// The version of the catalog's format that this code reads and writes.
const FORMAT_VERSION: i64 = 1;

const SCHEMA: &str = "
    CREATE TABLE state (generation INTEGER NOT NULL);
    INSERT INTO state VALUES (0);
    CREATE TABLE databases (name TEXT PRIMARY KEY, definition TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE tables (
        id INTEGER PRIMARY KEY AUTOINCREMENT, database TEXT NOT NULL, name TEXT NOT NULL, session TEXT NOT NULL,
        location TEXT, definition TEXT NOT NULL, UNIQUE (session, database, name));
    CREATE TABLE storages (
        id INTEGER PRIMARY KEY, table_id INTEGER NOT NULL, definition TEXT NOT NULL, UNIQUE (table_id, definition));
    CREATE TABLE partitions (
        table_id INTEGER, name TEXT, location TEXT, storage_id INTEGER NOT NULL, created INTEGER NOT NULL,
        PRIMARY KEY (table_id, name)) WITHOUT ROWID;
    CREATE TABLE functions (name TEXT PRIMARY KEY, target TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE trash (
        id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, statement TEXT NOT NULL, contents TEXT NOT NULL);";

pub(crate) struct Catalog {
    file: PathBuf,
    /// Opened once the file exists.
    connection: OnceCell<Connection>,
    /// Whether the open transaction sees the catalog's tables. Before the first write it does not.
    exists: Cell<bool>,
    /// The session whose temporary tables are seen.
    session: String,
    control: Control,
}

impl Catalog {
    pub fn new(file: PathBuf, session: String, control: Control) -> Self {
        Self { file, connection: OnceCell::new(), exists: Cell::new(false), session, control }
    }

    /// Whether anything was ever written, as of the open transaction.
    pub fn exists(&self) -> bool {
        self.exists.get()
    }

    /// Starts to read. No other process commits until [`end`](Self::end).
    pub fn begin_read(&self) -> Result<()> {
        self.exists.set(false);
        if self.connection.get().is_none() && !self.file.try_exists().map_err(|e| self.named(e.into()))? {
            return Ok(());
        }
        self.begin("BEGIN")
    }

    /// Starts to write, making the catalog if there is none. No other process reads until the transaction ends.
    pub fn begin_write(&self) -> Result<()> {
        // A newer catalog is refused before anything can touch it.
        self.begin_read()?;
        self.end();
        // A journal that stays needs no new space, and its end is synced, which the removal of one is not.
        self.begin("PRAGMA journal_mode = PERSIST; PRAGMA journal_size_limit = 1048576; BEGIN EXCLUSIVE")?;
        if !self.exists.replace(true) {
            self.batch(&format!("{SCHEMA} PRAGMA user_version = {FORMAT_VERSION}"))?;
        }
        Ok(())
    }

    fn begin(&self, sql: &str) -> Result<()> {
        let connection = self.connect()?;
        let version = || connection.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0));
        let version = loop {
            match connection.execute_batch(sql).and_then(|()| version()) {
                Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                    self.end();
                    self.check_cancel()?;
                    std::thread::sleep(Duration::from_millis(1));
                }
                version => break version.map_err(|error| self.failure(error))?,
            }
        };
        if version > FORMAT_VERSION {
            return Err(self.named(Error::unsupported(format!(
                "the catalog has format version {version}, and this hivelet knows only up to {FORMAT_VERSION}; \
                 use a newer hivelet"
            ))));
        }
        self.exists.set(version > 0);
        Ok(())
    }

    fn connect(&self) -> Result<&Connection> {
        if let Some(connection) = self.connection.get() {
            return Ok(connection);
        }
        let flags = OpenFlags::default().difference(OpenFlags::SQLITE_OPEN_URI);
        let mut connection = Connection::open_with_flags(&self.file, flags).map_err(|error| self.failure(error))?;
        // SQLite keeps new readers out while a writer waits here. Giving up now and then lets a cancel be seen.
        let wait = |tries| {
            std::thread::sleep(Duration::from_micros(500));
            tries < 400
        };
        connection.busy_handler(Some(wait)).map_err(|error| self.failure(error))?;
        Ok(self.connection.get_or_init(|| connection))
    }

    /// Fails if the statement has been cancelled.
    pub fn check_cancel(&self) -> Result<()> {
        self.control.check()
    }

    pub fn commit(&self) -> Result<()> {
        self.batch("COMMIT")
    }

    /// Ends the transaction, if there is one, and forgets what it has not committed.
    pub fn end(&self) {
        if self.connection.get().is_some_and(|connection| !connection.is_autocommit()) {
            // A rollback that fails is finished from SQLite's journal by the next transaction.
            let _ = self.batch("ROLLBACK");
        }
    }

    /// How many commits have moved files.
    pub fn generation(&self) -> Result<i64> {
        Ok(self.select("SELECT generation FROM state", (), |row| row.get(0))?.pop().unwrap_or(0))
    }

    pub fn next_generation(&self) -> Result<()> {
        self.execute("UPDATE state SET generation = generation + 1", ())
    }

    fn batch(&self, sql: &str) -> Result<()> {
        self.connect()?.execute_batch(sql).map_err(|error| self.failure(error))
    }

    fn execute(&self, sql: &str, params: impl Params) -> Result<()> {
        let done = self.connect()?.prepare_cached(sql).and_then(|mut statement| statement.execute(params));
        done.map(drop).map_err(|error| self.failure(error))
    }

    fn select<T>(
        &self,
        sql: &str,
        params: impl Params,
        map: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        if !self.exists() {
            return Ok(Vec::new());
        }
        let rows = self.connect()?.prepare_cached(sql).and_then(|mut query| query.query_map(params, map)?.collect());
        rows.map_err(|error| self.failure(error))
    }

    fn failure(&self, error: rusqlite::Error) -> Error {
        use std::io::ErrorKind::{Other, PermissionDenied, StorageFull};
        self.named(match error.sqlite_error_code() {
            Some(ErrorCode::ReadOnly) => Error::new(ErrorKind::Io(PermissionDenied), "the warehouse is read-only"),
            Some(ErrorCode::DiskFull) => Error::new(ErrorKind::Io(StorageFull), "the disk is full"),
            None | Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
                Error::malformed(format!("the catalog is damaged: {error}"))
            }
            Some(_) => Error::new(ErrorKind::Io(Other), error),
        })
    }

    fn named(&self, error: Error) -> Error {
        error.in_file(self.file.display())
    }
}
