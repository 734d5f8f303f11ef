//! One step that changes the catalog and moves files.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use hivelet_serde::{Error, Result, is_data_name};

use super::guard::{Owner, Vacated};
use super::journal::Journal;
use super::trash::Trashed;
use super::work::{Kind, STAGING};
use super::{Job, Warehouse, files};
use crate::catalog::{Catalog, Location, Table};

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
    pub(super) job: &'a Job,
    pub(super) journal: Journal,
    pub(super) trashed: Trashed,
    folders: Vec<PathBuf>,
    vacated: Vec<Vacated>,
    /// Every path that moves.
    leaving: HashSet<PathBuf>,
    /// The names that [`add_files`](Self::add_files) gave in each folder.
    arrivals: HashMap<PathBuf, Vec<OsString>>,
}

impl Warehouse {
    /// Does all that `write` asks, or none of it. `job` owns any staged files; `statement` labels the trash.
    pub fn commit<T>(&self, job: Job, statement: &str, write: impl FnOnce(&mut Commit) -> Result<T>) -> Result<T> {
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
                job: &job,
                journal: Journal::default(),
                trashed: Trashed::new(&job),
                folders: Vec::new(),
                vacated: Vec::new(),
                leaving: HashSet::new(),
                arrivals: HashMap::new(),
            };
            let result = write(&mut commit)?;
            commit.finish(statement).map(|()| result)
        };
        // A failure is undone just as a crash is. If that fails too, the next reader tries again.
        attempt().inspect_err(|_| drop(self.read(|_| Ok(()))))
    }
}

impl Commit<'_> {
    /// Makes a folder, if nothing is there.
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

    /// Moves a file or folder to a name that is free by then. Between devices it is copied now, and the original goes.
    pub fn relocate(&mut self, from: &Path, to: &Path) -> Result<()> {
        if files::same_device(parent(from), parent(to)) {
            self.leaving.insert(from.into());
            self.journal.moves.push((from.into(), to.into()));
            return Ok(());
        }
        let (copy, mut made) = (self.job.stage(parent(to))?, Vec::new());
        files::copy(from, &copy, &mut made).and_then(|()| files::sync(made))?;
        self.journal.moves.push((copy, to.into()));
        self.purge(from)
    }

    /// Moves the folder of a table or partition that this commit renames.
    pub fn move_folder(&mut self, from: &Location, to: &Location) -> Result<()> {
        let (from, to) = (self.warehouse.path(from)?, self.warehouse.path(to)?);
        if from == to || !files::exists(&from)? {
            return Ok(());
        }
        if files::exists(&to)? {
            if !files::names(&to).is_ok_and(|names| names.is_empty() && to.is_dir()) {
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
        self.leaving.insert(path.into());
        self.journal.moves.push((path.into(), self.job.stage(parent(path))?));
        Ok(())
    }

    /// Removes the folder of a table or partition that this commit drops. A single file is left where it is.
    pub fn remove_folder(&mut self, location: &Location, disposal: Disposal) -> Result<()> {
        if location.is_remote() {
            return Ok(());
        }
        let folder = self.warehouse.path(location)?;
        if !files::metadata(&folder)?.is_some_and(|found| found.is_dir()) {
            return Ok(());
        }
        if folder.ancestors().any(|above| self.leaving.contains(above)) {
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
        keep: &dyn Fn(&Path) -> bool,
    ) -> Result<()> {
        let mut names = self.names_in(folder)?;
        names.retain(|name| {
            let bytes = name.as_encoded_bytes();
            // Hadoop would check a new file against the checksum of an old one of the same name.
            let goes = owner.is_none() || is_data_name(bytes) || bytes.ends_with(b".crc");
            goes && !bytes.starts_with(STAGING.as_bytes()) && !keep(&folder.join(name))
        });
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

    /// Whether something is at `path`, and stays.
    pub fn is_taken(&self, path: &Path) -> Result<bool> {
        Ok(!self.leaving.contains(path) && files::exists(path)?)
    }

    /// The names that `folder` has once the moves so far are made. Fails if it is a file.
    fn names_in(&self, folder: &Path) -> Result<Vec<OsString>> {
        check_writable(folder)?;
        let mut names = files::names(folder)?;
        names.retain(|name| !self.leaving.contains(&folder.join(name)));
        Ok(names)
    }

    /// Moves files into `folder`. One whose name is taken gets `_copy_1` or the like, as in Hive.
    pub fn add_files<'f>(&mut self, folder: &Path, files: impl IntoIterator<Item = (&'f Path, &'f str)>) -> Result<()> {
        let mut taken: HashSet<OsString> = self.names_in(folder)?.into_iter().collect();
        taken.extend(self.arrivals.get(folder).into_iter().flatten().cloned());
        self.folders.push(folder.into());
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
        if !self.journal.moves.is_empty() {
            catalog.next_generation()?;
            let record = work.record(&self.job.id, Kind::Moves(catalog.generation()?));
            self.journal.save(&self.job.stage_in_warehouse()?, &record.path, root)?;
        }
        let committed = self.journal.apply().and_then(|()| catalog.commit());
        if committed.is_err() && self.journal.moves.is_empty() {
            // No journal was saved from which another could remove the new folders.
            let _ = self.journal.undo();
        }
        committed
    }
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Fails if `folder` is a single file, which a table may read but nothing may write to.
pub(crate) fn check_writable(folder: &Path) -> Result<()> {
    match files::metadata(folder)? {
        Some(found) if !found.is_dir() => {
            Err(Error::invalid("this is a single file, and rows can be written only to a folder")
                .in_file(folder.display()))
        }
        _ => Ok(()),
    }
}
