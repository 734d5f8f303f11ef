//! One step that changes the catalog and moves files.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use hivelet_serde::{Entry, Error, ErrorKind, Result, is_data_name, or_no_bucket};

use super::guard::{Owner, Vacated};
use super::journal::Journal;
use super::stores::Unended;
use super::trash::Trashed;
use super::work::{Kind, STAGING};
use super::{Job, Stores, Warehouse, files};
use crate::catalog::{Catalog, Location, Partition, Table};

/// What becomes of files that a statement removes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Disposal {
    Trash,
    Purge,
}

/// A write in the making. Its catalog changes at once, unseen by others; its files move when it ends.
pub(crate) struct Commit<'a> {
    pub catalog: &'a Catalog,
    pub(super) warehouse: &'a Warehouse,
    pub stores: &'a Stores,
    pub(super) job: &'a Job,
    pub(super) journal: Journal,
    pub(super) trashed: Trashed,
    folders: Vec<PathBuf>,
    vacated: Vec<Vacated>,
    /// Every path that moves.
    leaving: HashSet<PathBuf>,
    /// The names that [`add_files`](Self::add_files) gave in each folder.
    arrivals: HashMap<PathBuf, Vec<OsString>>,
    /// What [`look_at`](Self::look_at) found in each folder.
    seen: HashMap<PathBuf, Vec<Entry>>,
}

impl Warehouse {
    /// Does all that `write` asks, or none of it. `job` owns any staged files; `statement` labels the trash.
    pub fn commit<T>(&self, job: Job, statement: &str, write: impl FnOnce(&mut Commit) -> Result<T>) -> Result<T> {
        let has_batches = Cell::new(false);
        let attempt = || {
            let _open = self.open_alone()?;
            for (id, session) in self.catalog.temporary_tables()? {
                if !self.work.record(&session, Kind::Job).is_held() {
                    self.catalog.delete_table(id)?;
                }
            }
            let mut commit = Commit {
                catalog: &self.catalog,
                warehouse: self,
                stores: &self.stores,
                job: &job,
                journal: Journal::default(),
                trashed: Trashed::new(&job),
                folders: Vec::new(),
                vacated: Vec::new(),
                leaving: HashSet::new(),
                arrivals: HashMap::new(),
                seen: HashMap::new(),
            };
            let result = write(&mut commit)?;
            has_batches.set(!commit.journal.batches.is_empty());
            commit.finish(statement).map(|()| result)
        };
        // A failure is undone just as a crash is. If that fails too, the next reader tries again.
        let result = attempt().inspect_err(|_| drop(self.read(|_| Ok(()))))?;
        if has_batches.get() {
            let late = "the change is committed, but shows outside this warehouse only after its next use of the store";
            self.stores
                .end_batches()
                .map_err(|error| if matches!(error.kind(), ErrorKind::Io(_)) { error.context(late) } else { error })?;
        }
        Ok(result)
    }
}

impl Commit<'_> {
    /// Makes a folder on disk, if nothing is there. A bucket needs none.
    pub fn make_folder(&mut self, location: &Location) -> Result<()> {
        if !location.is_remote() {
            self.folders.push(self.warehouse.path(location)?);
        }
        Ok(())
    }

    /// Deletes a folder if this commit leaves it empty.
    pub fn prune(&mut self, location: &Location) -> Result<()> {
        let folder = Some(location).filter(|location| !location.is_remote() && **location != Location::root());
        if let Some(folder) = folder.map(|folder| self.warehouse.path(folder)).transpose()?
            && folder.is_dir()
        {
            self.journal.pruned.insert(folder);
        }
        Ok(())
    }

    /// Lists the folders in buckets that are about to change, all at once and not each in its turn.
    pub fn look_at(&mut self, folders: impl IntoIterator<Item = PathBuf>) -> Result<()> {
        let (stores, seen) = (self.stores, &mut self.seen);
        let folders: Vec<_> = folders.into_iter().filter(|folder| stores.bucket(folder).is_some()).collect();
        let list = |folder: &PathBuf| match stores.children(folder)? {
            children if children.is_empty() && stores.entry(folder)?.is_some_and(|found| found.is_file()) => Ok(None),
            children => Ok(Some((folder.clone(), children))),
        };
        seen.extend(or_no_bucket(stores.each(&folders, |folder| folder, list))?.into_iter().flatten());
        Ok(())
    }

    /// The same for partitions.
    pub fn look_at_partitions(&mut self, partitions: &[Partition]) -> Result<()> {
        let warehouse = self.warehouse;
        self.look_at(partitions.iter().filter_map(|partition| warehouse.reachable(partition.location.as_ref()?)))
    }

    fn add_move(&mut self, from: &Path, to: PathBuf) -> Result<()> {
        self.leaving.insert(from.into());
        let moves = match self.stores.bucket(from) {
            Some(_) => self.journal.batches.entry(self.job.batch_record(parent(from))?).or_default(),
            None => &mut self.journal.moves,
        };
        moves.push((from.into(), to));
        Ok(())
    }

    /// Moves a file or folder to a name that is free by then. Between volumes it is copied now, and the original goes.
    pub fn relocate(&mut self, from: &Path, to: &Path) -> Result<()> {
        if self.stores.same_volume(parent(from), parent(to)) {
            return self.add_move(from, to.into());
        }
        let gone = || Error::invalid("there is no such file or folder").in_file(from.display());
        let (original, copy) = (self.stores.entry(from)?.ok_or_else(gone)?, self.job.stage(parent(to))?);
        self.stores.sync(self.stores.copy(&original, &copy)?)?;
        self.add_move(&copy, to.into())?;
        self.purge(from)
    }

    /// Moves the folder of a table or partition that this commit renames.
    pub fn move_folder(&mut self, from: &Location, to: &Location) -> Result<()> {
        let (from, to) = (self.warehouse.path(from)?, self.warehouse.path(to)?);
        if from == to || self.stores.entry(&from)?.is_none() {
            return Ok(());
        }
        if let Some(found) = self.stores.entry(&to)? {
            if !found.is_folder() || !self.stores.children(&to)?.is_empty() {
                return Err(
                    Error::invalid("the files would move here, but other files are in the way").in_file(to.display())
                );
            }
            self.purge(&to)?;
        }
        self.vacated.push(Vacated::new(self.warehouse, &from, Owner::Any)?);
        self.relocate(&from, &to)
    }

    /// Deletes a file or folder, once no query needs it.
    pub fn purge(&mut self, path: &Path) -> Result<()> {
        self.add_move(path, self.job.stage(parent(path))?)
    }

    /// The same for a folder of the trash. No listing meets it, so in a bucket it need not be moved out of sight.
    pub(super) fn purge_trash(&mut self, folder: &Path) -> Result<()> {
        if self.stores.bucket(folder).is_none() {
            return if files::exists(folder)? { self.purge(folder) } else { Ok(()) };
        }
        // This fails while the bucket is out of reach, before the catalog forgets what is in it.
        or_no_bucket(self.stores.entry(folder))?;
        self.journal.doomed.push(folder.into());
        self.job.stage(folder).map(drop)
    }

    /// Removes the folder of a table or partition that this commit drops. A single file is left where it is.
    pub fn remove_folder(&mut self, location: &Location, disposal: Disposal) -> Result<()> {
        let Some(folder) = self.warehouse.reachable(location) else { return Ok(()) };
        if folder.ancestors().any(|above| self.leaving.contains(above)) {
            return Ok(());
        }
        if self.seen.get(&folder).is_none_or(Vec::is_empty) && !or_no_bucket(self.stores.is_folder(&folder))? {
            return Ok(());
        }
        self.vacated.push(Vacated::new(self.warehouse, &folder, Owner::None)?);
        self.discard(&folder, disposal)
    }

    fn discard(&mut self, path: &Path, disposal: Disposal) -> Result<()> {
        match disposal {
            Disposal::Purge => self.purge(path),
            Disposal::Trash => {
                let place = self.trashed.place_for(self.warehouse, path, true)?;
                self.relocate(path, &place)
            }
        }
    }

    /// Removes what a folder holds, but for the paths to `keep`. The folder of `owner` also keeps its hidden files.
    pub fn empty_folder(
        &mut self,
        folder: &Path,
        owner: Option<&Table>,
        disposal: Disposal,
        keep: &dyn Fn(&Entry) -> bool,
    ) -> Result<()> {
        let mut entries = self.entries_in(folder)?;
        entries.retain(|entry| {
            let bytes = entry.name().as_encoded_bytes();
            // Hadoop would check a new file against the checksum of an old one of the same name.
            let goes = owner.is_none() || is_data_name(bytes) || bytes.ends_with(b".crc");
            goes && !bytes.starts_with(STAGING.as_bytes()) && !keep(entry)
        });
        let names: Vec<_> = entries.iter().map(Entry::name).collect();
        let vacated = Vacated::new(self.warehouse, folder, owner.map_or(Owner::None, |table| Owner::Table(table.id)))?;
        if names.is_empty() && owner.is_some() {
            return Ok(());
        }
        self.vacated.push(vacated);
        if disposal == Disposal::Purge || names.is_empty() {
            return names.iter().try_for_each(|name| self.purge(&folder.join(name)));
        }
        let place = self.trashed.place_for(self.warehouse, folder, false)?;
        names.iter().try_for_each(|name| self.relocate(&folder.join(name), &place.join(name)))
    }

    /// Removes what `dfs -rm` names, which may be a table's own files but nothing that holds the user's.
    pub fn remove_by_hand(&mut self, path: &Path, disposal: Disposal) -> Result<()> {
        Vacated::new(self.warehouse, path, Owner::Any)?;
        self.discard(path, disposal)
    }

    /// The names of what `folder` has once the moves so far are made.
    pub(super) fn names_in(&self, folder: &Path) -> Result<HashSet<OsString>> {
        Ok(self.entries_in(folder)?.iter().map(|entry| entry.name().into()).collect())
    }

    /// What `folder` has once the moves so far are made. Fails if it is a file.
    fn entries_in(&self, folder: &Path) -> Result<Vec<Entry>> {
        let list = || self.stores.check_writable(folder).and_then(|()| self.stores.children(folder));
        let mut entries = self.seen.get(folder).cloned().map_or_else(list, Ok)?;
        entries.retain(|entry| !self.leaving.contains(&entry.path));
        Ok(entries)
    }

    /// Moves files into `folder`. One whose name is taken gets `_copy_1` or the like, as in Hive.
    pub fn add_files<'f>(&mut self, folder: &Path, files: impl IntoIterator<Item = (&'f Path, &'f str)>) -> Result<()> {
        let mut taken = self.names_in(folder)?;
        taken.extend(self.arrivals.get(folder).into_iter().flatten().cloned());
        self.folders.extend(self.stores.bucket(folder).is_none().then(|| folder.into()));
        for (path, name) in files {
            let (stem, extensions) = name.split_at(name.find('.').unwrap_or(name.len()));
            let names =
                (0..).map(|copy| if copy == 0 { name.into() } else { format!("{stem}_copy_{copy}{extensions}") });
            let name = names.map(OsString::from).find(|name| !taken.contains(name)).expect("some number is free");
            self.relocate(path, &folder.join(&name))?;
            self.arrivals.entry(folder.into()).or_default().push(name.clone());
            taken.insert(name);
        }
        Ok(())
    }

    fn finish(mut self, statement: &str) -> Result<()> {
        let Warehouse { root, work, catalog, .. } = self.warehouse;
        super::guard::spare_other_tables(self.warehouse, &self.vacated)?;
        self.trashed.save(catalog, statement)?;
        self.journal.plan_folders(&self.folders)?;
        catalog.check_cancel()?;
        if self.journal.changes_files() {
            catalog.next_generation()?;
            let record = work.record(&self.job.id, Kind::Moves(catalog.generation()?));
            self.journal.save(&self.job.stage_in_warehouse()?, &record.path, root)?;
        }
        let unended = if self.journal.batches.is_empty() { None } else { Some(self.begin_batches()?) };
        let committed = self.journal.apply().and_then(|()| catalog.commit());
        if committed.is_err() && !self.journal.changes_files() {
            // No journal was saved from which another could remove the new folders.
            let _ = self.journal.undo();
        }
        committed?;
        unended.into_iter().for_each(|unended| self.stores.set_unended(vec![unended]));
        Ok(())
    }

    fn begin_batches(&self) -> Result<Unended> {
        let Warehouse { work, catalog, control, .. } = self.warehouse;
        self.stores.end_batches()?;
        // The store would undo the batches of killed statements too, but only after waiting for a sign of life.
        for job in work.records()?.iter().filter(|record| record.kind == Kind::Job) {
            let _ = job.abandoned().map(|lock| self.warehouse.undo_batches(job, &lock));
        }
        let flag = work.record(&self.job.id, Kind::Batches(catalog.generation()?)).path;
        files::write(&flag, b"")?;
        files::sync([&work.record(&self.job.id, Kind::Job).path, &work.0])?;
        for (record, moves) in &self.journal.batches {
            self.stores.batch(record, |batches| batches.begin(record, moves, control))?;
        }
        Ok(Unended { flag, records: self.journal.batches.keys().cloned().collect() })
    }
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
