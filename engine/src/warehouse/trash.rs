//! The trash: for each statement that removed files, those files and the catalog's entries for them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hivelet_serde::{Error, Result, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Commit, Disposal, Job, PRIVATE, Warehouse, files, now};
use crate::catalog::{Catalog, Database, Location, Partition, Storage, Table};

/// What one statement moved to the trash.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TrashEntry {
    /// What [`Session::restore`](crate::Session::restore) takes.
    pub id: u64,
    /// When the statement ran, in UTC.
    pub time: Timestamp,
    /// The start of the statement, on one line.
    pub statement: String,
    /// Where the files lie now.
    pub folder: PathBuf,
    /// Their size in bytes.
    pub size: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Trashed {
    folder: Location,
    /// Where the things named 0, 1, ... in `folder` were, and whether each went whole or was emptied.
    origins: Vec<(Location, bool)>,
    database: Option<Database>,
    tables: Vec<Former>,
}

/// A table that lost files, as it was.
#[derive(Serialize, Deserialize)]
struct Former {
    id: i64,
    table: Table,
    dropped: bool,
    /// The partitions that lost files, under the storage that they share.
    partitions: Vec<(Storage, Vec<FormerPartition>)>,
}

/// A partition's name, location and time of creation.
type FormerPartition = (String, Option<Location>, i64);

impl Trashed {
    pub fn new(job: &Job) -> Self {
        let folder = Location::root().join(&format!("{PRIVATE}/trash/{}-{}", now(), job.id));
        Self { folder, origins: Vec::new(), database: None, tables: Vec::new() }
    }

    /// Where in the trash `path` goes: `whole`, or as a folder for what it holds.
    pub fn place_for(&mut self, warehouse: &Warehouse, path: &Path, whole: bool) -> Result<PathBuf> {
        self.origins.push((Location::of_path(path, &warehouse.root)?, whole));
        Ok(warehouse.path(&self.folder)?.join((self.origins.len() - 1).to_string()))
    }

    pub fn save(&self, catalog: &Catalog, statement: &str) -> Result<()> {
        if self.origins.is_empty() {
            return Ok(());
        }
        let line = statement.split_whitespace().take(50).collect::<Vec<_>>().join(" ");
        catalog.put_trash(now(), &line[..line.floor_char_boundary(200)], self)
    }
}

impl Commit<'_> {
    /// Notes how a table and some of its partitions were, so that a restore can bring them back.
    pub fn remember(&mut self, table: &Table, partitions: &[Partition], dropped: bool) {
        let entry = |partition: &Partition| (partition.name.clone(), partition.location.clone(), partition.created);
        let alike = partitions.chunk_by(|a, b| a.storage == b.storage);
        let partitions = alike.map(|alike| ((*alike[0].storage).clone(), alike.iter().map(entry).collect())).collect();
        self.trashed.tables.push(Former { id: table.id, table: table.clone(), dropped, partitions });
    }

    pub fn remember_database(&mut self, database: &Database) {
        self.trashed.database = Some(database.clone());
    }

    /// Puts a table's entries back, and gives the table as it is now.
    fn restore_table(&mut self, former: Former) -> Result<Table> {
        let Former { id, mut table, dropped, partitions } = former;
        let name = table.full_name();
        let present = self.catalog.tables_named(&table.database, &table.name)?;
        match present.into_iter().find(|present| present.session == table.session) {
            Some(_) if dropped => return Err(Error::invalid(format!("table {name} exists; rename or drop it first"))),
            Some(present) if present.id == id && present.location == table.location => table = present,
            None if dropped => {
                self.catalog.database(&table.database)?;
                table.id = id;
                self.catalog.put_table(&mut table)?;
            }
            _ => {
                return Err(Error::invalid(format!(
                    "table {name} has been dropped, renamed or moved; undo that first"
                )));
            }
        }
        let mut restored = Vec::new();
        for (storage, entries) in partitions {
            let storage = std::sync::Arc::new(storage);
            let partition = |(name, location, created)| Partition { name, location, created, storage: storage.clone() };
            restored.extend(entries.into_iter().map(partition));
        }
        let replaced =
            restored.iter().filter_map(|partition| self.catalog.find_partition(&table, &partition.name).transpose());
        let replaced = replaced.collect::<Result<Vec<_>>>()?;
        if !dropped {
            self.remember(&table, &replaced, false);
        }
        self.catalog.put_partitions(&table, &restored)?;
        Ok(table)
    }
}

impl Warehouse {
    pub fn trash(&self) -> Result<Vec<TrashEntry>> {
        let entry = |(id, time, statement, trashed): (i64, i64, String, Trashed)| {
            let folder = self.path(&trashed.folder)?;
            let size = files::data_files(&folder)?.iter().map(|(_, metadata)| metadata.len()).sum();
            Ok(TrashEntry { id: id as u64, time: Timestamp(i128::from(time) * 1_000_000_000), statement, folder, size })
        };
        self.read(|catalog| catalog.trash()?.into_iter().map(entry).collect())
    }

    /// Puts an entry's files and tables back. Whatever lies in their place goes to the trash.
    pub fn restore(&self, id: u64) -> Result<()> {
        self.commit(self.job(), &format!("restore of trash entry {id}"), |commit| {
            let trashed: Trashed = commit.catalog.take_trash(id as i64)?;
            let kept = self.path(&trashed.folder)?;
            if let Some(database) = trashed.database
                && commit.catalog.find_database(&database.name)?.is_none()
            {
                commit.catalog.put_database(&database)?;
            }
            let (mut tables, mut owners) = (Vec::new(), HashMap::new());
            for former in trashed.tables {
                let partitions = former.partitions.iter().flat_map(|(_, entries)| entries).map(|entry| &entry.1);
                let locations = partitions.chain([&former.table.location]).flatten();
                owners.extend(locations.map(|location| (location.clone(), tables.len())));
                tables.push(commit.restore_table(former)?);
            }
            for (index, (origin, whole)) in trashed.origins.iter().enumerate().rev() {
                let (from, to) = (kept.join(index.to_string()), self.path(origin)?);
                if *whole && !files::exists(&to)? {
                    commit.relocate(&from, &to)?;
                    continue;
                }
                if !from.is_dir() {
                    return Err(
                        Error::invalid("this is in the way, or its copy in the trash is gone").in_file(to.display())
                    );
                }
                commit
                    .empty_folder(&to, owners.get(origin).map(|&table| &tables[table]), Disposal::Trash, &|_| false)?;
                for name in files::names(&from)? {
                    if !commit.is_taken(&to.join(&name))? {
                        commit.relocate(&from.join(&name), &to.join(&name))?;
                    }
                }
            }
            commit.purge(&kept)
        })
    }

    /// Deletes all that is in the trash, and says how many entries there were.
    pub fn empty_trash(&self) -> Result<usize> {
        if self.read(|catalog| catalog.trash::<Trashed>())?.is_empty() {
            return Ok(0);
        }
        self.commit(self.job(), "", |commit| {
            let entries = commit.catalog.trash::<Trashed>()?;
            entries.iter().try_for_each(|(id, ..)| commit.catalog.take_trash::<Trashed>(*id).map(drop))?;
            let trash = self.root.join(PRIVATE).join("trash");
            if files::exists(&trash)? {
                commit.purge(&trash)?;
            }
            Ok(entries.len())
        })
    }
}
