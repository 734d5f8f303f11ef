//! The catalog as the planner sees it.

use std::cell::{OnceCell, RefCell};
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hivelet_serde::{
    Block, Column, ColumnBuilder, DataFile, Dataset, Entry as Listed, Field, Result, Schema, Trail, partition_name,
};

use super::Session;
use crate::catalog::{Catalog, Location, Partition, Table, schema_of};
use crate::plan::FileGroup;
use crate::planner::{self, ChoosePartitions, Metadata, Relation};

/// Answers one statement's planner, while the catalog is open for reading.
pub(crate) struct Tables<'a> {
    session: &'a Session,
    catalog: &'a Catalog,
    reads: &'a Reads,
}

/// What a statement reads. Its files stay readable for as long as this lives.
#[derive(Default)]
pub(crate) struct Reads {
    snapshot: OnceCell<Trail>,
    tables: RefCell<HashSet<i64>>,
    /// The name of a temporary table or view, if any is read.
    pub temporary: OnceCell<String>,
    folders: RefCell<HashMap<PathBuf, Vec<Listed>>>,
}

impl Reads {
    pub fn has_table(&self, table: &Table) -> bool {
        self.tables.borrow().contains(&table.id)
    }

    /// The files that `folder` had, if it was read.
    pub fn files_in(&self, folder: &Path) -> Option<Vec<Listed>> {
        self.folders.borrow().get(folder).cloned()
    }
}

impl<'a> Tables<'a> {
    pub fn new(session: &'a Session, catalog: &'a Catalog, reads: &'a Reads) -> Self {
        Self { session, catalog, reads }
    }

    fn file_groups(&self, table: &Table, choose: ChoosePartitions) -> Result<Vec<FileGroup>> {
        let group = |table, partition_values| FileGroup { table, partition_values, files: Vec::new() };
        if table.partition_keys.is_empty() {
            let whole = group(self.session.format_of(table, &table.storage)?, Vec::new());
            return self.with_files(vec![(whole, &table.location)]);
        }
        let partitions = self.catalog.partitions(table)?;
        let values = partition_values(table, &partitions);
        let mut formats = HashMap::new();
        let chosen = |index: usize| {
            let Partition { storage, location, .. } = &partitions[index];
            let format = match formats.entry(Arc::as_ptr(storage)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(self.session.partition_format(table, storage)?),
            };
            Ok((group(format.clone(), values.slice(index, 1).into_columns()), location))
        };
        self.with_files(choose(&values)?.into_iter().map(chosen).collect::<Result<_>>()?)
    }

    /// Gives each group the files at its location.
    fn with_files(&self, mut groups: Vec<(FileGroup, &Option<Location>)>) -> Result<Vec<FileGroup>> {
        let (warehouse, control) = (&self.session.warehouse, &self.session.control);
        let snapshot = match self.reads.snapshot.get() {
            Some(snapshot) => snapshot,
            None => warehouse.snapshot().map(|snapshot| self.reads.snapshot.get_or_init(|| snapshot))?,
        };
        let folders = groups.iter().flat_map(|(_, location)| *location).map(|location| warehouse.path(location));
        let (folders, stores) = (folders.collect::<Result<Vec<_>>>()?, &*warehouse.stores);
        let listings = stores.each(
            &folders,
            |folder| folder,
            |folder| control.check().and_then(|()| stores.data_files(folder)),
        )?;
        let located = groups.iter_mut().filter(|(_, location)| location.is_some());
        for ((group, _), (folder, files)) in located.zip(folders.into_iter().zip(listings)) {
            let store = stores.of(&folder)?;
            control.expect(files.iter().map(|file| file.size).sum());
            group.files = files
                .iter()
                .map(|file| DataFile::stored(store.clone(), file.clone(), Some(snapshot.clone())))
                .collect();
            self.reads.folders.borrow_mut().insert(folder, files);
        }
        Ok(groups.into_iter().map(|(group, _)| group).collect())
    }
}

/// A row of typed values for each partition.
pub(crate) fn partition_values(table: &Table, partitions: &[Partition]) -> Block {
    let mut builders: Vec<_> = table.partition_keys.iter().map(|key| ColumnBuilder::new(&key.data_type)).collect();
    for partition in partitions {
        let mut values = partition_name::values(&partition.name);
        for builder in &mut builders {
            let slot = builder.push();
            if let Some(text) = values.next().flatten() {
                slot.text(text.as_bytes());
            }
        }
    }
    let columns: Vec<Column> = builders.iter_mut().map(ColumnBuilder::finish).collect();
    Block::new(columns, partitions.len())
}

impl Metadata for Tables<'_> {
    fn relation(&self, database: &str, name: &str) -> Result<Relation<'_>> {
        let table = self.session.refreshed(self.catalog.table(database, name)?)?;
        self.reads.tables.borrow_mut().insert(table.id);
        if table.session.is_some() {
            let _ = self.reads.temporary.set(table.name.clone());
        }
        if let Some(view) = table.view.clone() {
            return Ok(Relation::View(planner::View {
                sql: view.expanded,
                database: view.database,
                columns: table.all_columns().map(|column| column.name.clone()).collect(),
                query_columns: view.query_columns,
            }));
        }
        Ok(Relation::Table(planner::Table {
            columns: schema_of(&table.storage.columns),
            partition_columns: schema_of(&table.partition_keys),
            bucket_columns: table.storage.buckets.as_ref().map(|buckets| buckets.columns.clone()).unwrap_or_default(),
            bucketing_version: table.bucketing_version(),
            files: Box::new(move |choose| self.file_groups(&table, choose)),
        }))
    }

    fn path(&self, path: &str) -> Result<planner::Table<'_>> {
        let Dataset { columns, partition_columns, groups, .. } = self.session.open_files(path)?;
        let lowered = |schema: Schema| {
            schema.iter().map(|field| Field::new(field.name.to_lowercase(), field.data_type.clone())).collect()
        };
        let files = move |choose: ChoosePartitions| {
            let partitions: Vec<_> = groups.iter().map(|group| Block::new(group.partition_values.clone(), 1)).collect();
            let chosen = match groups.first() {
                Some(group) if !group.partition_values.is_empty() => choose(&Block::concat(&partitions)?)?,
                _ => (0..groups.len()).collect(),
            };
            let chosen: Vec<_> = chosen.into_iter().map(|index| groups[index].clone()).collect();
            self.session.control.expect(chosen.iter().flat_map(|group| &group.files).map(DataFile::size).sum());
            Ok(chosen)
        };
        Ok(planner::Table {
            columns: lowered(columns),
            partition_columns: lowered(partition_columns),
            bucket_columns: Vec::new(),
            bucketing_version: 1,
            files: Box::new(files),
        })
    }

    fn macro_named(&self, name: &str) -> Option<&planner::Macro> {
        self.session.macros.get(name)
    }

    fn setting(&self, name: &str) -> Option<String> {
        self.session.get(name)
    }
}
