//! Adding, dropping, renaming and exchanging partitions.

use std::sync::Arc;

use hivelet_parser::ast::PartitionSpec;
use hivelet_serde::{Error, Result};

use super::Run;
use super::drop::disposal;
use crate::catalog::{Partition, Table, schema_of};
use crate::warehouse::{Commit, now};

/// A new partition in its usual place, with the table's storage.
pub(super) fn new_partition(table: &Table, name: String, storage: &Arc<crate::catalog::Storage>) -> Partition {
    Partition { location: table.partition_location(&name), name, storage: storage.clone(), created: now() }
}

fn exists(table: &Table, name: &str) -> Error {
    Error::invalid(format!("{} already has the partition {name}", table.name))
}

/// Deletes the folders above a partition's, such as `year=2024`, if it was the last in them.
fn prune_parents(commit: &mut Commit, table: &Table, name: &str) -> Result<()> {
    let mut parents = name.match_indices('/').filter_map(|(end, _)| table.partition_location(&name[..end]));
    parents.try_for_each(|parent| commit.prune(&parent))
}

impl Run<'_> {
    pub(super) fn add_partitions(
        &self,
        commit: &mut Commit,
        table: &Table,
        partitions: &[(PartitionSpec, Option<String>)],
        if_not_exists: bool,
    ) -> Result<()> {
        let storage = Arc::new(table.storage.clone());
        for (spec, location) in partitions {
            let name = self.partition_name(commit.catalog, table, spec)?;
            match commit.catalog.find_partition(table, &name)? {
                Some(_) if if_not_exists => continue,
                Some(_) => return Err(exists(table, &name)),
                None => {}
            }
            let mut partition = new_partition(table, name, &storage);
            if let Some(text) = location {
                let base =
                    table.location.as_ref().ok_or_else(|| Error::invalid("a view's partition has no LOCATION"))?;
                // As in Hive, a relative path starts at the table's folder.
                let relative = crate::catalog::local_path(text).is_some_and(|path| !path.starts_with('/'));
                let text =
                    if relative { format!("{}/{text}", base.uri(self.session.warehouse.root())) } else { text.clone() };
                partition.location = Some(self.session.warehouse.locate(&text)?);
            }
            partition.location.iter().try_for_each(|location| commit.make_folder(location))?;
            commit.catalog.put_partitions(table, &[partition])?;
        }
        Ok(())
    }

    pub(super) fn drop_partitions(
        &self,
        commit: &mut Commit,
        table: &Table,
        partitions: &[Partition],
        purge: bool,
    ) -> Result<()> {
        if table.owns_files() {
            commit.look_at_partitions(partitions)?;
        }
        for partition in partitions {
            commit.catalog.delete_partition(table, &partition.name)?;
            if let Some(location) = partition.location.as_ref().filter(|_| table.owns_files()) {
                commit.remove_folder(location, disposal(table, purge))?;
                prune_parents(commit, table, &partition.name)?;
            }
        }
        commit.remember(table, partitions, false);
        Ok(())
    }

    /// Gives a partition another name, or another table. Its files move to the new name's folder if `with_files`.
    pub(super) fn move_partition(
        &self,
        commit: &mut Commit,
        (from, partition): (&Table, Partition),
        (to, name): (&Table, String),
        with_files: bool,
    ) -> Result<()> {
        if commit.catalog.find_partition(to, &name)?.is_some() {
            return Err(exists(to, &name));
        }
        commit.catalog.delete_partition(from, &partition.name)?;
        let mut location = partition.location.clone();
        if let (true, Some(old), Some(new)) = (with_files, &partition.location, to.partition_location(&name))
            && !commit.stores.entry(&self.session.warehouse.path(old)?)?.is_some_and(|found| found.is_file())
        {
            commit.move_folder(old, &new)?;
            prune_parents(commit, from, &partition.name)?;
            location = Some(new);
        }
        commit.catalog.put_partitions(to, &[Partition { name, location, ..partition }])
    }

    pub(super) fn exchange_partitions(
        &self,
        commit: &mut Commit,
        from: &Table,
        to: &Table,
        spec: &PartitionSpec,
    ) -> Result<()> {
        if schema_of(from.all_columns()) != schema_of(to.all_columns())
            || from.partition_keys.len() != to.partition_keys.len()
        {
            return Err(Error::invalid(format!("{} and {} do not have the same columns", from.name, to.name)));
        }
        self.named_partitions(commit.catalog, from, spec)?.into_iter().try_for_each(|partition| {
            let name = partition.name.clone();
            self.move_partition(commit, (from, partition), (to, name), true)
        })
    }
}
