//! What to read, and what is known of it.

use std::io::Read;
use std::path::{Path, PathBuf};

use hivelet_serde::{Control, DataFile, Dataset, Listing, OpenOptions, Registry, Result, Schema, TableDef};

use crate::Reader;

/// Files to [`open`](Self::open). Whatever is not said here is found from their bytes.
///
/// ```
/// let input = hivelet_formats::Input::bytes("rows", "1|a\n2|b\n3|c\n").schema("id INT, tag STRING".parse()?);
/// let reader = input.columns(["tag"]).limit(2).open()?;
/// assert_eq!(reader.rows().collect::<Result<Vec<(String,)>, _>>()?, [("a".into(),), ("b".into(),)]);
/// # Ok::<(), hivelet_formats::Error>(())
/// ```
#[must_use]
pub struct Input {
    source: Source,
    registry: Option<Registry>,
    options: OpenOptions,
    columns: Option<Vec<String>>,
}

enum Source {
    Paths(Vec<PathBuf>),
    File(DataFile),
    Stream(String, Box<dyn Read + Send>),
}

impl Input {
    fn new(source: Source) -> Self {
        Self { source, registry: None, options: OpenOptions::default(), columns: None }
    }

    /// A file, a folder or a glob, on disk or at a URL. Folders named `key=value` under it are columns.
    pub fn path(path: impl AsRef<Path>) -> Self {
        Self::paths([path])
    }

    /// Several of those, as one table.
    pub fn paths(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self::new(Source::Paths(paths.into_iter().map(|path| path.as_ref().to_owned()).collect()))
    }

    /// A file in memory. `name` is shown in messages.
    pub fn bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(Source::File(DataFile::memory(name, bytes.into())))
    }

    /// A stream, which is first copied to a temporary file, since most formats are not read from start to end.
    pub fn stream(name: &str, stream: impl Read + Send + 'static) -> Self {
        Self::new(Source::Stream(name.to_owned(), Box::new(stream)))
    }

    /// Names the format, by an extension such as `csv` or as after `STORED AS`.
    pub fn format(mut self, name: &str) -> Self {
        self.options.format = Some(name.to_owned());
        self
    }

    /// Gives the columns. A value that does not fit is then NULL, and is counted in [`Reader::notes`].
    pub fn schema(mut self, schema: Schema) -> Self {
        self.options.schema = Some(schema);
        self
    }

    /// Gives the whole definition of the table, and the types of its partition columns, so that nothing is detected.
    pub fn table(mut self, table: TableDef, partition_columns: Schema) -> Self {
        (self.options.table, self.options.partition_types) = (Some(table), partition_columns);
        self
    }

    /// Gives the types of the columns in the folders' names, which are otherwise inferred.
    pub fn partition_types(mut self, columns: Schema) -> Self {
        self.options.partition_types = columns;
        self
    }

    /// Sets a property of the table, such as `field.delim`.
    pub fn property(mut self, key: &str, value: &str) -> Self {
        self.options.properties.set(key, value);
        self
    }

    /// Sets one of Hive's settings, for this and for what it is written to.
    pub fn setting(mut self, key: &str, value: &str) -> Self {
        self.options.settings.set(key, value);
        self
    }

    /// Reads only these columns, in this order.
    pub fn columns(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Reads only the first rows.
    pub fn limit(mut self, rows: u64) -> Self {
        self.options.limit = Some(rows);
        self
    }

    /// Uses this many threads, and not one for each core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.options.threads = Some(threads.max(1));
        self
    }

    /// Lets another thread watch and cancel the work.
    pub fn control(mut self, control: Control) -> Self {
        self.options.control = control;
        self
    }

    /// Uses these formats, and not the built-in [`registry`](crate::registry).
    pub fn registry(self, registry: Registry) -> Self {
        Self { registry: Some(registry), ..self }
    }

    /// Finds the format and the columns. Where those are inferred, this reads all the data once.
    pub fn open(self) -> Result<Reader> {
        let registry = self.registry.unwrap_or_else(crate::registry);
        let listing = match self.source {
            Source::Paths(paths) => Listing::find(&registry, &paths)?,
            Source::File(file) => Listing::of_file(file),
            Source::Stream(name, stream) => Listing::of_file(DataFile::spool(name, stream)?),
        };
        let dataset = Dataset::open(&registry, &listing, &self.options)?;
        Reader::new(registry, listing, dataset, self.options, self.columns)
    }
}
