//! Running a write: rows into staged files, and those files into their folders in one commit.

mod staging;

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::Path;

use hivelet_serde::{Entry, Error, ErrorKind, Result};
use staging::Staged;

use super::Run;
use super::create::add_table;
use super::drop::disposal;
use crate::Session;
use crate::catalog::{Catalog, Column, Partition, Table};
use crate::planner::{self, Planned, Planner};
use crate::session::tables::Reads;
use crate::warehouse::Commit;

/// How often a statement starts again because others changed what it had relied on.
const MAX_ATTEMPTS: usize = 100;

/// One query, and where its rows go.
pub(super) struct Write {
    pub target: Target,
    /// Gives the table's columns, and then its dynamic partition columns.
    pub planned: Planned,
}

pub(super) struct Target {
    /// The table as it was when the statement was planned. A directory is one that is in no catalog.
    pub table: Table,
    pub kind: Kind,
    /// For each partition column, the value that the statement gives it, if any. The inner `None` is NULL.
    pub fixed: Vec<Option<Option<String>>>,
    /// The partitions that might be written to, as they were, under the names that their values give.
    pub known: HashMap<String, Partition>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Append,
    Overwrite,
    Create,
    Directory,
}

impl Target {
    fn name(&self) -> String {
        if self.kind == Kind::Directory { self.table.name.clone() } else { format!("table {}", self.table.full_name()) }
    }

    /// The partition columns whose values the rows give.
    pub fn dynamic_keys(&self) -> impl Iterator<Item = &Column> {
        self.table.partition_keys.iter().zip(&self.fixed).filter(|(_, value)| value.is_none()).map(|(key, _)| key)
    }

    /// Whether the catalog and files are still as the statement found them, wherever that matters to `staged`.
    fn is_current(&self, session: &Session, catalog: &Catalog, staged: &[Staged], reads: &Reads) -> Result<bool> {
        let table = &self.table;
        let namesakes = catalog.tables_named(&table.database, &table.name)?;
        let present = namesakes.into_iter().find(|present| present.session == table.session);
        match (self.kind, present.map(|present| session.refreshed(present)).transpose()?) {
            (Kind::Directory, _) | (Kind::Create, None) => return Ok(true),
            (Kind::Append | Kind::Overwrite, Some(present)) if present.writes_like(table) => {}
            _ => return Ok(false),
        }
        let rewrites = self.kind == Kind::Overwrite && reads.has_table(table);
        for Staged { before, partition, folder, .. } in staged {
            if let Some(partition) = partition {
                let now = catalog.find_partition(table, &partition.name)?;
                let alike = |now: &Partition| now.location == partition.location && now.storage == partition.storage;
                if *before != now && (rewrites || !now.as_ref().is_some_and(alike)) {
                    return Ok(false);
                }
            }
            if let Some(read) = reads.files_in(folder).filter(|_| self.kind == Kind::Overwrite) {
                let present = session.warehouse.stores.data_files(folder)?;
                let present: HashSet<_> = present.iter().map(|file| (&file.path, &file.version)).collect();
                if !read.iter().all(|file| present.contains(&(&file.path, &file.version))) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn publish(&self, commit: &mut Commit, staged: &[Staged], reads: &Reads) -> Result<()> {
        let mut table = self.table.clone();
        if self.kind == Kind::Create {
            add_table(commit, &mut table)?;
        }
        let partitions: Vec<_> = staged.iter().filter_map(|staged| staged.partition.clone()).collect();
        if self.kind == Kind::Overwrite {
            let replaced = staged.iter().filter_map(|staged| staged.before.clone());
            commit.remember(&table, &replaced.collect::<Vec<_>>(), false);
        }
        commit.look_at(staged.iter().map(|staged| staged.folder.clone()))?;
        for Staged { folder, files, .. } in staged {
            if self.kind == Kind::Append && table.flag("immutable") && !commit.stores.data_files(folder)?.is_empty() {
                let cause = format!("{} is immutable and has files, so only OVERWRITE can write to it", self.name());
                return Err(Error::invalid(cause));
            }
            if self.kind != Kind::Append {
                // What was appended after this statement read the folder is not among its rows, so it must stay.
                let read = reads.files_in(folder);
                let top = |path: &Path| Some(folder.join(path.strip_prefix(folder).ok()?.components().next()?));
                let read: Option<HashSet<_>> =
                    read.map(|files| files.iter().filter_map(|file| top(&file.path)).collect());
                let keep = |found: &Entry| {
                    found.is_file()
                        && is_data(&found.path)
                        && read.as_ref().is_some_and(|read| !read.contains(&found.path))
                };
                let owner = (self.kind != Kind::Directory).then_some(&table);
                commit.empty_folder(folder, owner, disposal(&table, false), &keep)?;
            }
            commit.add_files(folder, files.iter().map(|(path, name)| (path.as_path(), name.as_str())))?;
        }
        commit.catalog.put_partitions(&table, &partitions)
    }
}

fn is_data(path: &Path) -> bool {
    path.file_name().is_some_and(|name| hivelet_serde::is_data_name(name.as_encoded_bytes()))
}

impl Write {
    pub fn explain(&self, session: &Session) -> String {
        let (Target { table, kind, .. }, name) = (&self.target, self.target.name());
        let verb = match kind {
            Kind::Append => "Append to",
            Kind::Overwrite | Kind::Directory => "Overwrite",
            Kind::Create => "Create",
        };
        let plan: String = planner::explain(&self.planned.plan).lines().map(|line| format!("  {line}\n")).collect();
        format!("{verb} {name} as {}\n{plan}", session.registry.container_name(&table.storage.input_format))
    }
}

impl Run<'_> {
    /// Plans writes, stages their files, and commits them all at once.
    pub(super) fn write(&mut self, plan: impl Fn(&Self, &Planner, &Catalog) -> Result<Vec<Write>>) -> Result<()> {
        for _ in 0..MAX_ATTEMPTS {
            let reads = Reads::default();
            let writes = self.read(|catalog| self.planning(catalog, &reads, |planner| plan(self, planner, catalog)))?;
            let Some(last) = writes.last() else { return Ok(()) };
            let (session, context, job, mut rows) = (&*self.session, self.context(), self.session.warehouse.job(), 0);
            let staged = writes.iter().map(|write| {
                staging::stage(session, &context, &job, write, &mut rows).map_err(|error| match error.kind() {
                    ErrorKind::Io(_) | ErrorKind::Unrepresentable => error.in_file(write.target.name()),
                    _ => error,
                })
            });
            let staged: Vec<_> =
                writes.iter().map(|write| &write.target).zip(staged.collect::<Result<Vec<_>>>()?).collect();
            let mut folders = HashSet::new();
            for (target, Staged { folder, .. }) in
                staged.iter().flat_map(|(target, all)| all.iter().map(move |one| (target, one)))
            {
                if !folders.insert(folder) && target.kind != Kind::Append {
                    return Err(
                        Error::invalid("one statement cannot overwrite what it writes").in_file(folder.display())
                    );
                }
            }
            let committed = session.warehouse.commit(job, self.source.text, |commit| {
                for (target, staged) in &staged {
                    if !target.is_current(session, commit.catalog, staged, &reads)? {
                        return Ok(false);
                    }
                }
                staged.iter().try_for_each(|(target, staged)| target.publish(commit, staged, &reads)).map(|()| true)
            });
            // A writer from outside this warehouse came first.
            let is_overtaken =
                committed.as_ref().is_err_and(|error| error.kind() == ErrorKind::Io(io::ErrorKind::Interrupted));
            if !is_overtaken && committed? {
                self.summary.written = Some(rows);
                self.report_bad_values(&context);
                return self.print_header(&last.planned);
            }
            self.session.control.clear_progress();
            let _ = self.session.warehouse.tidy();
        }
        Err(Error::invalid("other statements kept changing the table, so nothing was written; try again"))
    }

    /// Hive prints the header of a query whose rows go elsewhere, too.
    fn print_header(&mut self, planned: &Planned) -> Result<()> {
        if self.session.settings.flag("hive.cli.print.header") { self.begin_result(planned) } else { Ok(()) }
    }
}
