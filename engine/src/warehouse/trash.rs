//! The trash: for each statement that removed files, those files and the catalog's entries for them.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use hivelet_serde::{Error, PRIVATE_PREFIX, Result, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Commit, Disposal, Job, PRIVATE, Warehouse, now};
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
    /// Where the files lie now. Those from a bucket stay in it, and this is the first such place.
    pub folder: PathBuf,
    /// Their size in bytes, without those in a bucket that cannot be reached.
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
        Ok(self.folder_for(warehouse, path)?.join((self.origins.len() - 1).to_string()))
    }

    /// The folder of what came from `origin`. Objects stay in their bucket.
    fn folder_for(&self, warehouse: &Warehouse, origin: &Path) -> Result<PathBuf> {
        let local = warehouse.path(&self.folder)?;
        let in_bucket =
            |bucket: PathBuf| bucket.join(format!("{PRIVATE_PREFIX}trash")).join(local.file_name().unwrap_or_default());
        Ok(warehouse.stores.bucket(origin).map(in_bucket).unwrap_or(local))
    }

    /// Each folder that holds some of it.
    fn folders(&self, warehouse: &Warehouse) -> Result<BTreeSet<PathBuf>> {
        self.origins.iter().map(|(origin, _)| self.folder_for(warehouse, &warehouse.path(origin)?)).collect()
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
        let mut unreachable = BTreeSet::new();
        let entry = |(id, time, statement, trashed): (i64, i64, String, Trashed)| {
            let (mut folders, mut size) = (trashed.folders(self)?, 0);
            for folder in &folders {
                let bucket = self.stores.bucket(folder);
                match (!unreachable.contains(&bucket)).then(|| self.stores.data_files(folder)).transpose() {
                    Err(_) if bucket.is_some() => drop(unreachable.insert(bucket)),
                    files => size += files?.iter().flatten().map(|file| file.size).sum::<u64>(),
                }
            }
            let folder = folders.pop_last().unwrap_or_default();
            Ok(TrashEntry { id: id as u64, time: Timestamp(i128::from(time) * 1_000_000_000), statement, folder, size })
        };
        self.read(|catalog| catalog.trash())?.into_iter().map(entry).collect()
    }

    /// Puts an entry's files and tables back. Whatever lies in their place goes to the trash.
    pub fn restore(&self, id: u64) -> Result<()> {
        self.commit(self.job(), &format!("restore of trash entry {id}"), |commit| {
            let mut trashed: Trashed = commit.catalog.take_trash(id as i64)?;
            if let Some(database) = trashed.database.take()
                && commit.catalog.find_database(&database.name)?.is_none()
            {
                commit.catalog.put_database(&database)?;
            }
            let (mut tables, mut owners) = (Vec::new(), HashMap::new());
            for former in std::mem::take(&mut trashed.tables) {
                let partitions = former.partitions.iter().flat_map(|(_, entries)| entries).map(|entry| &entry.1);
                let locations = partitions.chain([&former.table.location]).flatten();
                owners.extend(locations.map(|location| (location.clone(), tables.len())));
                tables.push(commit.restore_table(former)?);
            }
            for (index, (origin, whole)) in trashed.origins.iter().enumerate().rev() {
                let to = self.path(origin)?;
                let from = trashed.folder_for(self, &to)?.join(index.to_string());
                if *whole && self.stores.entry(&to)?.is_none() {
                    commit.relocate(&from, &to)?;
                    continue;
                }
                if !self.stores.is_folder(&from)? {
                    return Err(
                        Error::invalid("this is in the way, or its copy in the trash is gone").in_file(to.display())
                    );
                }
                commit
                    .empty_folder(&to, owners.get(origin).map(|&table| &tables[table]), Disposal::Trash, &|_| false)?;
                let taken = commit.names_in(&to)?;
                for kept in self.stores.children(&from)?.iter().filter(|kept| !taken.contains(kept.name())) {
                    commit.relocate(&kept.path, &to.join(kept.name()))?;
                }
            }
            trashed.folders(self)?.iter().try_for_each(|folder| commit.purge_trash(folder))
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
            for (.., trashed) in &entries {
                let folders = trashed.folders(self)?;
                let mut in_buckets = folders.iter().filter(|folder| self.stores.bucket(folder).is_some());
                in_buckets.try_for_each(|folder| commit.purge_trash(folder))?;
            }
            commit.purge_trash(&self.root.join(PRIVATE).join("trash"))?;
            Ok(entries.len())
        })
    }
}
