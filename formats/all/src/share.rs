//! Dividing a table among processes or machines.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use hivelet_serde::parallel::{self, available_threads};
use hivelet_serde::{Column, ColumnBuilder, Cutting, DataFile, Dataset, Entry, Error, Field, FileGroup, Listing};
use hivelet_serde::{OpenOptions, Properties, Registry, Result, Schema, Table, TableDef, Url, partition_name};
use serde::{Deserialize, Serialize};

use crate::Reader;

/// The most that planning reads to find where records end, in files whose records may span lines.
const MAX_FRAMED_BYTES: u64 = 16 << 30;
/// Opening a file costs something too, so a share has at most this many.
const MAX_FILES: u64 = 256;
const WHOLE: Range<u64> = 0..u64::MAX;

/// Some of a table's rows, as plain data that serde can take to any process that sees the same files.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("numbers.csv");
/// # std::fs::write(&path, (0..1000).fold("n\n".to_owned(), |text, n| format!("{text}{n}\n")))?;
/// use hivelet_formats::Share;
///
/// let shares = Share::plan(hivelet_formats::open(&path)?.dataset(), 1000)?;
/// let mut rows = 0;
/// for share in &shares {
///     rows += share.reader(hivelet_formats::registry())?.rows::<(i64,)>().count();
/// }
/// assert!(shares.len() > 1 && rows == 1000);
/// # Ok::<(), hivelet_formats::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Share {
    columns: Columns,
    partition_columns: Columns,
    layouts: Vec<Layout>,
    pieces: Vec<Piece>,
}

/// Names and types.
type Columns = Vec<(String, String)>;

/// A [`TableDef`], and whether its columns must be matched to the share's by name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Layout {
    columns: Columns,
    former_names: Vec<Vec<String>>,
    serde: String,
    input_format: String,
    output_format: String,
    properties: BTreeMap<String, String>,
    settings: BTreeMap<String, String>,
    is_rearranged: bool,
}

/// A file, or a part of one.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Piece {
    file: Listed,
    part: Range<u64>,
    layout: usize,
    partition: Vec<Option<String>>,
}

/// A file as it was when it was planned.
#[derive(Clone, Debug, Serialize, Deserialize)]
enum Listed {
    /// Its inode would not do, since another machine's mount may give it another.
    OnDisk {
        path: PathBuf,
        size: u64,
        modified: SystemTime,
    },
    InStore {
        path: PathBuf,
        size: u64,
        modified: i64,
        version: String,
        destination: Option<PathBuf>,
    },
}

impl Share {
    /// Divides `dataset` into shares of about `bytes`: large files are cut, and small ones go together. In order, the
    /// shares give its rows in order. There is always at least one.
    pub fn plan(dataset: &Dataset, bytes: u64) -> Result<Vec<Self>> {
        let files = dataset.groups.iter().flat_map(|group| group.files.iter().map(move |file| (group, file)));
        let files: Vec<_> = files.filter(|(_, file)| file.size() > 0).collect();
        let large = files.iter().map(|(_, file)| file.size()).filter(|&size| size > bytes).sum::<u64>();
        let cutting = Cutting { bytes, may_read: large <= MAX_FRAMED_BYTES };
        let parts =
            parallel::map(available_threads(), files.clone(), |(group, file)| group.table.parts_of(file, cutting));

        let (columns, partition_columns) = (spelt(&dataset.columns), spelt(&dataset.partition_columns));
        let empty = Self { columns, partition_columns, layouts: Vec::new(), pieces: Vec::new() };
        let (mut shares, mut share, mut filled) = (Vec::new(), empty.clone(), 0_u64);
        for ((group, file), parts) in files.into_iter().zip(parts) {
            let (layout, listed) = (Layout::of(&group.table), Listed::of(file)?);
            let values = group.partition_values.iter().map(|column| partition_name::value_text(column.value(0)));
            let partition = values.collect::<Result<Vec<_>>>()?;
            for part in parts? {
                let size =
                    (part.end.min(file.size()) - part.start).max(if bytes < u64::MAX { bytes / MAX_FILES } else { 0 });
                if filled > 0 && filled.saturating_add(size) > bytes {
                    shares.push(std::mem::replace(&mut share, empty.clone()));
                    filled = 0;
                }
                filled += size;
                let known = share.layouts.iter().rposition(|known| *known == layout);
                share.layouts.extend(known.is_none().then(|| layout.clone()));
                let layout = known.unwrap_or(share.layouts.len() - 1);
                share.pieces.push(Piece { file: listed.clone(), part, layout, partition: partition.clone() });
            }
        }
        shares.push(share);
        Ok(shares)
    }

    /// All of `dataset` as one share, whose [`dataset`](Self::dataset) can be planned again.
    pub fn whole(dataset: &Dataset) -> Result<Self> {
        Ok(Self::plan(dataset, u64::MAX)?.remove(0))
    }

    /// Its files, for `Session::attach`. Reading one that has changed since it was planned is an error.
    pub fn dataset(&self, registry: &Registry) -> Result<Dataset> {
        let mut dataset = Dataset::default();
        (dataset.columns, dataset.partition_columns) = (parsed(&self.columns)?, parsed(&self.partition_columns)?);
        let tables = self.layouts.iter().map(|layout| layout.table(registry, &dataset.columns));
        let tables = tables.collect::<Result<Vec<_>>>()?;
        for Piece { file, part, layout, partition } in &self.pieces {
            let table = tables.get(*layout).ok_or_else(|| Error::invalid("the share is damaged"))?;
            dataset.groups.push(FileGroup {
                table: if *part == WHOLE { table.clone() } else { table.part(part.clone()) },
                partition_values: dataset.partition_columns.iter().zip(partition).map(partition_value).collect(),
                files: vec![file.clone().into_file(registry)?],
            });
        }
        Ok(dataset)
    }

    /// A reader of its rows.
    pub fn reader(&self, registry: Registry) -> Result<Reader> {
        let dataset = self.dataset(&registry)?;
        let types = |schema: &Schema| schema.iter().map(|field| field.data_type.clone()).collect::<Vec<_>>();
        if dataset.groups.iter().any(|group| types(group.table.schema()) != types(&dataset.columns)) {
            return Err(Error::unsupported(
                "a partition has other columns than its table; attach the share to a session",
            ));
        }
        Reader::new(registry, Listing::default(), dataset, OpenOptions::default(), None)
    }
}

impl Layout {
    fn of(table: &Table) -> Self {
        let TableDef { schema, former_names, serde, input_format, output_format, properties, settings } =
            table.base().unwrap_or(table).definition().clone();
        let pairs = |all: Properties| all.iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
        let (columns, properties, settings) = (spelt(&schema), pairs(properties), pairs(settings));
        let is_rearranged = table.base().is_some();
        Self { columns, former_names, serde, input_format, output_format, properties, settings, is_rearranged }
    }

    fn table(&self, registry: &Registry, wanted: &Schema) -> Result<Table> {
        let Self { columns, former_names, serde, input_format, output_format, properties, settings, .. } = self.clone();
        let (schema, properties, settings) =
            (parsed(&columns)?, properties.into_iter().collect(), settings.into_iter().collect());
        let definition = TableDef { schema, former_names, serde, input_format, output_format, properties, settings };
        registry.resolve(&definition).map(|table| if self.is_rearranged { table.rearranged(wanted) } else { table })
    }
}

impl Listed {
    fn of(file: &DataFile) -> Result<Self> {
        if let Some(Entry { path, size, modified, version, destination, .. }) =
            file.entry().filter(|entry| Url::is_url(&entry.path)).cloned()
        {
            return Ok(Self::InStore { path, size, modified, version, destination });
        }
        let on_disk = || {
            let path = std::path::absolute(file.name())?;
            let found = path.metadata()?;
            if found.len() != file.size() {
                return Err(changed());
            }
            Ok(Self::OnDisk { size: file.size(), modified: found.modified()?, path })
        };
        on_disk().map_err(|error| Error::from(error).context("other processes cannot read it").in_file(file.name()))
    }

    fn into_file(self, registry: &Registry) -> Result<DataFile> {
        Ok(match self {
            Self::InStore { path, size, modified, version, destination } => {
                let store = registry.store(&path)?;
                DataFile::stored(store, Entry { path, size, modified, version, destination, ..Entry::default() }, None)
            }
            Self::OnDisk { path, size, modified } => DataFile::new(path.display().to_string(), size, move || {
                let file = File::open(&path)?;
                let found = file.metadata()?;
                if (found.len(), found.modified()?) == (size, modified) { Ok(Arc::new(file)) } else { Err(changed()) }
            }),
        })
    }
}

fn changed() -> io::Error {
    io::Error::other("the file has changed since the table was listed")
}

fn partition_value((key, text): (&Field, &Option<String>)) -> Column {
    let mut builder = ColumnBuilder::new(&key.data_type);
    let slot = builder.push();
    if let Some(text) = text {
        slot.text(text.as_bytes());
    }
    builder.finish()
}

fn spelt(schema: &Schema) -> Columns {
    schema.iter().map(|field| (field.name.clone(), format!("{:#}", field.data_type))).collect()
}

fn parsed(columns: &Columns) -> Result<Schema> {
    columns.iter().map(|(name, data_type)| Ok(Field::new(name, data_type.parse()?))).collect()
}
