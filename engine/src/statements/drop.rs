//! DROP TABLE, DROP VIEW and TRUNCATE.

use hivelet_parser::ast::{TableName, Target};
use hivelet_serde::Result;

use super::Run;
use crate::catalog::Table;
use crate::warehouse::{Commit, Disposal};

/// What becomes of the files that `table` loses.
pub(super) fn disposal(table: &Table, purge: bool) -> Disposal {
    let private = table.session.is_some() && table.location.as_ref().is_some_and(crate::warehouse::is_private);
    if purge || private || table.flag("auto.purge") { Disposal::Purge } else { Disposal::Trash }
}

impl Run<'_> {
    pub(super) fn drop_table(&mut self, name: &TableName, view: bool, if_exists: bool, purge: bool) -> Result<()> {
        let found = self.read(|catalog| catalog.find_table(self.database_of(name), &name.name))?;
        if found.is_none() && self.ignores_missing(if_exists) {
            return Ok(());
        }
        self.commit(|commit| match commit.catalog.find_table(self.database_of(name), &name.name)? {
            None if self.ignores_missing(if_exists) => Ok(()),
            None => self.table(commit.catalog, name).map(drop),
            Some(table) if table.view.is_some() == view => self.remove_table(commit, &table, purge),
            Some(_) if if_exists => Ok(()),
            Some(_) if view => Err(self.source.error(name.span, format!("{name} is a table: use DROP TABLE"))),
            Some(_) => Err(self.source.error(name.span, format!("{name} is a view: use DROP VIEW"))),
        })
    }

    pub(super) fn remove_table(&self, commit: &mut Commit, table: &Table, purge: bool) -> Result<()> {
        if table.owns_files() {
            let partitions = commit.catalog.partitions(table)?;
            for location in [&table.location].into_iter().chain(partitions.iter().map(|part| &part.location)).flatten()
            {
                commit.remove_folder(location, disposal(table, purge))?;
            }
            commit.remember(table, &partitions, true);
        }
        commit.catalog.delete_table(table.id)
    }

    pub(super) fn truncate(&mut self, target: &Target) -> Result<()> {
        self.commit(|commit| {
            let table = self.stored_table(commit.catalog, &target.table)?;
            if !table.owns_files() {
                let cause =
                    format!("{} is an external table, whose files are not the warehouse's to remove", table.name);
                return Err(self.source.error(target.table.span, cause));
            }
            let partitions = if target.partition.len() < table.partition_keys.len() {
                self.matching_partitions(commit.catalog, &table, std::slice::from_ref(&target.partition))?
            } else {
                self.named_partitions(commit.catalog, &table, &target.partition)?
            };
            commit.look_at_partitions(&partitions)?;
            let whole = table.location.iter().filter(|_| table.partition_keys.is_empty());
            for location in whole.chain(partitions.iter().flat_map(|partition| &partition.location)) {
                let folder = self.session.warehouse.path(location)?;
                commit.empty_folder(&folder, Some(&table), disposal(&table, false), &|_| false)?;
            }
            commit.remember(&table, &partitions, false);
            Ok(())
        })
    }
}
