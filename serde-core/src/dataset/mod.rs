//! Files as a table, with no DDL: their format from their bytes, their columns from their data, and their partition
//! columns from their folders.

mod detect;
mod listing;
mod merge;
mod partitions;

use std::collections::HashMap;

pub use listing::Listing;

use crate::infer::{add_notes, records};
use crate::{Column, Control, DataFile, Description, Error, Properties, Registry, Result, Schema, Table, TableDef};
use crate::{parallel, parallel::available_threads};

/// However few rows are wanted, types are inferred from this many.
const FEWEST_ROWS: u64 = 10_000;

/// What is known of files before they are opened. All of it may be left out.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct OpenOptions {
    /// The name or extension of their format.
    pub format: Option<String>,
    /// Their columns. As in a declared table, a value that does not fit is then NULL.
    pub schema: Option<Schema>,
    /// Their whole definition, so that nothing is detected.
    pub table: Option<TableDef>,
    /// The types of any partition columns.
    pub partition_types: Schema,
    /// Properties of the table, which stand over what is detected.
    pub properties: Properties,
    /// Settings, as a session has them.
    pub settings: Properties,
    /// How many rows will be read at most. Types then need not hold the rest.
    pub limit: Option<u64>,
    /// How many threads work, if not one for each core.
    pub threads: Option<usize>,
    /// Shows progress, and stops the work.
    pub control: Control,
}

/// Files that are read alike: a partition, or all of a table that has none.
#[derive(Clone, Debug)]
pub struct FileGroup {
    /// How the files are decoded. Each column is cast to the scanned table's at its position, and a missing one is NULL.
    pub table: Table,
    /// A column of one row for each partition column.
    pub partition_values: Vec<Column>,
    /// The data files.
    pub files: Vec<DataFile>,
}

impl PartialEq for FileGroup {
    fn eq(&self, other: &Self) -> bool {
        self.table.definition() == other.table.definition()
            && self.partition_values == other.partition_values
            && self.files.iter().map(DataFile::name).eq(other.files.iter().map(DataFile::name))
    }
}

/// Some files, and how to read them as one table.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Dataset {
    /// The columns in the files.
    pub columns: Schema,
    /// The columns in the folders' names.
    pub partition_columns: Schema,
    /// The files that are not empty, in order. Each group's table has all the columns.
    pub groups: Vec<FileGroup>,
    /// Whether the first group's definition reads every file, as a declared table would have to.
    pub is_uniform: bool,
    /// The short names of the files' codecs.
    pub codecs: Vec<String>,
    /// How many rows there are, if that is known without reading them again.
    pub rows: Option<u64>,
    /// Whether the types were inferred from the data.
    pub is_inferred: bool,
    /// What was guessed or left out, and how to say otherwise.
    pub notes: Vec<String>,
}

/// One way in which files are laid out.
struct Layout {
    description: Description,
    /// The name of the inference that detected it. With none, it has its columns.
    inference: Option<String>,
    /// Its first file, for messages.
    file: String,
}

impl Dataset {
    /// Finds how to read the files. Where the columns are inferred, that takes one pass over them.
    pub fn open(registry: &Registry, listing: &Listing, options: &OpenOptions) -> Result<Self> {
        let threads = options.threads.unwrap_or_else(available_threads);
        let (mut dataset, mut layouts, mut known) = (Self::default(), Vec::<Layout>::new(), HashMap::new());
        let mut files = Vec::new();
        dataset.rows = Some(0);
        for (index, layout) in detect::all(registry, listing, options, threads)? {
            let Description { table, codec, rows, .. } = &layout.description;
            dataset.rows = dataset.rows.zip(*rows).map(|(before, more)| before.saturating_add(more));
            add_notes(&mut dataset.codecs, codec.iter().map(|codec| registry.short_codec_name(codec)));
            let number = *known.entry(table.clone()).or_insert(layouts.len());
            layouts.extend((number == layouts.len()).then_some(layout));
            files.push((index, number));
        }
        if let Some(odd) = layouts.iter().find(|layout| layout.inference != layouts[0].inference) {
            let [first, this] = [&layouts[0], odd].map(|layout| registry.format_name(&layout.description.table));
            let cause = format!("this file is {this}, but {} is {first}; read one format at a time", layouts[0].file);
            return Err(Error::invalid(cause).in_file(&odd.file));
        }
        if let Some(name) = layouts.first().and_then(|layout| layout.inference.clone()) {
            let tables: Vec<_> = layouts.iter().map(|layout| layout.resolve(registry)).collect::<Result<_>>()?;
            let run = |same: &[(usize, usize)]| (tables[same[0].1].clone(), listing.pick(same));
            let runs = files.chunk_by(|a, b| a.1 == b.1).map(run).collect();
            // Given columns leave only spellings to be found.
            let limit = options.schema.as_ref().map(|_| 0).or(options.limit).map(|limit| limit.max(FEWEST_ROWS));
            let inference = registry.inference(&name).expect("it detected these files");
            let survey = records::survey(inference.clone(), runs, limit, (threads, &options.control))?;
            dataset.rows = limit.is_none_or(|limit| survey.rows < limit).then_some(survey.rows);
            dataset.is_inferred = options.schema.is_none();
            for layout in &mut layouts {
                inference.conclude(&mut layout.description, survey.clone()).map_err(|e| e.in_file(&layout.file))?;
            }
            add_notes(&mut dataset.notes, survey.notes);
        }
        layouts.iter_mut().for_each(|layout| add_notes(&mut dataset.notes, layout.description.notes.drain(..)));

        let given = options.schema.clone().filter(|_| options.table.is_none());
        dataset.columns = given.clone().map_or_else(|| merge::columns(&layouts), Ok)?;
        let table = |layout: &Layout| layout.table_of(&dataset.columns, given.is_some(), registry);
        let tables: Vec<_> =
            parallel::map(threads, layouts.iter().collect(), table).into_iter().collect::<Result<_>>()?;
        dataset.is_uniform =
            tables.iter().all(|(table, is_plain)| *is_plain && table.definition() == tables[0].0.definition());
        // A SerDe may correct the columns that it is given.
        let declared = options.table.as_ref().map(|table| &table.schema);
        dataset.columns =
            tables.first().map(|(table, _)| table.schema()).or(declared).unwrap_or(&dataset.columns).clone();

        let indexes: Vec<_> = files.iter().map(|(index, _)| *index).collect();
        let partitions = partitions::Partitions::new(listing, &indexes, &dataset.columns, &options.partition_types)?;
        for same in files.chunk_by(|a, b| a.1 == b.1 && listing.folder(a.0) == listing.folder(b.0)) {
            let (table, partition_values) = (tables[same[0].1].0.clone(), partitions.values(listing, same[0].0)?);
            dataset.groups.push(FileGroup { table, partition_values, files: listing.pick(same) });
        }
        dataset.partition_columns = partitions.columns;
        Ok(dataset)
    }
}

impl Layout {
    fn resolve(&self, registry: &Registry) -> Result<Table> {
        registry.resolve(&self.description.table).map_err(|error| error.in_file(&self.file))
    }
}
