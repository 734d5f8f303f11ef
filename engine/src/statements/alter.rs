//! ALTER TABLE and ALTER VIEW.

use std::mem::discriminant;
use std::sync::Arc;

use hivelet_parser::ast::{AlterTable, Definition, Position, StorageChange, TableName, Target};
use hivelet_serde::{DataType, Error, Result};

use super::create::{DDL_TIME, bucket_count, buckets_of, check_columns, column_of, constraint_of, position, skew_of};
use super::{Run, check_name};
use crate::catalog::{Column, Partition, Storage, Table};
use crate::warehouse::{Commit, now};

const TYPE_CHECK: &str = "hive.metastore.disallow.incompatible.col.type.changes";

impl Run<'_> {
    pub(super) fn alter_table(&mut self, target: &Target, change: &AlterTable, view: bool) -> Result<()> {
        self.commit(|commit| {
            let (catalog, spec) = (commit.catalog, &target.partition);
            let mut table = match change {
                AlterTable::Store { .. } | AlterTable::Location(_) => self.stored_table(catalog, &target.table)?,
                _ => self.table(catalog, &target.table)?,
            };
            if table.view.is_some() != view {
                let (is, word) = if view { ("table", "TABLE") } else { ("view", "VIEW") };
                return Err(self
                    .source
                    .error(target.table.span, format!("{} is a {is}: use ALTER {word}", table.name)));
            }
            match change {
                AlterTable::AddPartitions { partitions, if_not_exists } => {
                    return self.add_partitions(commit, &table, partitions, *if_not_exists);
                }
                AlterTable::DropPartitions { partitions, if_exists, purge } => {
                    if let Some(key) = partitions.iter().flatten().find(|key| key.value.is_none()) {
                        return Err(self.source.error(key.column.span, "DROP PARTITION needs a value to compare with"));
                    }
                    if !self.ignores_missing(*if_exists) {
                        partitions
                            .iter()
                            .try_for_each(|spec| self.named_partitions(catalog, &table, spec).map(drop))?;
                    }
                    return self.drop_partitions(
                        commit,
                        &table,
                        &self.matching_partitions(catalog, &table, partitions)?,
                        *purge,
                    );
                }
                AlterTable::RenamePartition(new) => {
                    let (old, new) =
                        (self.named_partition(catalog, &table, spec)?, self.partition_name(catalog, &table, new)?);
                    return self.move_partition(commit, (&table, old), (&table, new), !table.is_external());
                }
                AlterTable::ExchangePartitions(spec, source) => {
                    return self.exchange_partitions(commit, &self.stored_table(catalog, source)?, &table, spec);
                }
                AlterTable::Location(text) if !spec.is_empty() => {
                    let location = Some(self.session.warehouse.locate(text)?);
                    return catalog.put_partitions(
                        &table,
                        &[Partition { location, ..self.named_partition(catalog, &table, spec)? }],
                    );
                }
                AlterTable::Store { change, .. } if !spec.is_empty() => {
                    let partitions = self.named_partitions(catalog, &table, spec)?;
                    let changed =
                        with_changed_storage(partitions, |storage| self.changed_storage(&table, storage, change))?;
                    return catalog.put_partitions(&table, &changed);
                }
                AlterTable::Store { change, cascade } => self.change_storage(commit, &mut table, change, *cascade)?,
                AlterTable::Location(text) => table.location = Some(self.session.warehouse.locate(text)?),
                AlterTable::Rename(name) => self.rename(commit, &mut table, name)?,
                AlterTable::Define(definition) => self.redefine(&mut table, definition)?,
            }
            let time = now().to_string();
            let stamps =
                [("last_modified_by", self.session.user()), ("last_modified_time", time.clone()), (DDL_TIME, time)];
            table.properties.extend(stamps.map(|(key, value)| (key.to_owned(), value)));
            check_columns(&table)?;
            catalog.put_table(&mut table)
        })
    }

    /// A managed table's folder follows its name, unless its DDL chose the folder.
    fn rename(&self, commit: &mut Commit, table: &mut Table, name: &TableName) -> Result<()> {
        check_name("table", &name.name)?;
        let catalog = commit.catalog;
        let database = catalog.database(self.database_of(name))?;
        if catalog.tables_named(&database.name, &name.name)?.iter().any(|other| other.session == table.session) {
            return Err(self.taken(name));
        }
        let (old, new) =
            (catalog.database(&table.database)?.table_location(&table.name), database.table_location(&name.name));
        let are_reachable = [&old, &new].iter().all(|location| self.session.warehouse.reachable(location).is_some());
        if !table.is_external() && table.location.as_ref() == Some(&old) && are_reachable {
            commit.move_folder(&old, &new)?;
            let mut partitions = catalog.partitions(table)?;
            for location in partitions.iter_mut().flat_map(|partition| &mut partition.location) {
                *location = location.below(&old).map_or_else(|| location.clone(), |inner| new.join(inner));
            }
            catalog.put_partitions(table, &partitions)?;
            table.location = Some(new);
        }
        (table.database, table.name) = (database.name, name.name.clone());
        Ok(())
    }

    fn redefine(&self, table: &mut Table, definition: &Definition) -> Result<()> {
        let was_sound = table.view.is_none() && self.session.checked(table, &table.storage).is_ok();
        match definition {
            Definition::SetProperties(properties) => table.properties.extend(properties.iter().cloned()),
            Definition::UnsetProperties(keys, if_exists) => {
                for key in keys {
                    if table.properties.remove(key).is_none() && !if_exists {
                        return Err(Error::invalid(format!("{} has no property '{key}'; add IF EXISTS", table.name)));
                    }
                }
            }
            Definition::Owner(owner) => table.owner = owner.name.clone(),
            Definition::Skew(skew) => table.skew = skew.as_ref().map(skew_of),
            Definition::NoSkewDirectories => table.skew.iter_mut().for_each(|skew| skew.as_directories = false),
            Definition::AddConstraint(constraint) => table.constraints.push(constraint_of(constraint)),
            Definition::DropConstraint(name) => {
                let index = table.constraints.iter().position(|constraint| constraint.name.as_ref() == Some(name));
                table
                    .constraints
                    .remove(index.ok_or_else(|| Error::invalid(format!("there is no constraint {name}")))?);
            }
            Definition::PartitionColumn(column) => {
                let index = position(table.partition_keys.iter(), &column.name.name)?;
                table.partition_keys[index] = column_of(column);
            }
        }
        // A table whose SerDe is not loaded may still be changed, but a sound one must stay sound.
        if was_sound {
            table.storage = self.session.checked(table, &table.storage)?;
        }
        Ok(())
    }

    fn change_storage(
        &self,
        commit: &mut Commit,
        table: &mut Table,
        change: &StorageChange,
        cascade: bool,
    ) -> Result<()> {
        let changed = self.changed_storage(table, &table.storage, change)?;
        if let StorageChange::ChangeColumn(old, new, _) = change {
            let skewed = table.skew.iter_mut().flat_map(|skew| &mut skew.columns);
            let constrained = table.constraints.iter_mut().flat_map(|constraint| &mut constraint.column);
            skewed
                .chain(constrained)
                .filter(|name| **name == old.name)
                .for_each(|name| name.clone_from(&new.name.name));
        }
        if cascade {
            let adopt = |storage: &Storage| Ok(Storage { columns: changed.columns.clone(), ..storage.clone() });
            commit.catalog.put_partitions(table, &with_changed_storage(commit.catalog.partitions(table)?, adopt)?)?;
        }
        table.storage = changed;
        Ok(())
    }

    fn changed_storage(&self, table: &Table, old: &Storage, change: &StorageChange) -> Result<Storage> {
        let mut storage = old.clone();
        match change {
            StorageChange::AddColumns(columns) => storage.columns.extend(columns.iter().map(column_of)),
            StorageChange::ReplaceColumns(columns) => {
                let renamed = |mut column: Column| {
                    let same = old.columns.iter().find(|old| old.name == column.name);
                    column.former_names = same.map(|old| old.former_names.clone()).unwrap_or_default();
                    column
                };
                storage.columns = columns.iter().map(column_of).map(renamed).collect();
            }
            StorageChange::ChangeColumn(name, new, place) => {
                change_column(&mut storage, &name.name, column_of(new), place)?
            }
            StorageChange::Serde(serde, properties) => {
                storage.serde = serde.clone().unwrap_or(storage.serde);
                storage.serde_properties.extend(properties.iter().cloned());
            }
            StorageChange::UnsetSerdeProperties(keys) => storage.serde_properties.retain(|key, _| !keys.contains(key)),
            StorageChange::FileFormat(format) => self.session.apply_file_format(&mut storage, format)?,
            StorageChange::Buckets(buckets) => storage.buckets = buckets.as_ref().map(buckets_of).transpose()?,
            StorageChange::BucketCount(count) => match &mut storage.buckets {
                Some(buckets) => buckets.count = bucket_count(*count)?,
                None => return Err(Error::invalid(format!("{} is not CLUSTERED BY any column", table.name))),
            },
            StorageChange::NotSorted => storage.buckets.iter_mut().for_each(|buckets| buckets.sorted_by.clear()),
        }
        if self.session.settings.flag(TYPE_CHECK) {
            old.columns.iter().zip(&storage.columns).try_for_each(|(old, new)| check_type_change(old, new))?;
        }
        let changed = Table { storage, ..table.clone() };
        match change {
            // Hive's scripts may set the SerDe and the container one after the other, and only both make a pair.
            StorageChange::Serde(Some(_), _) | StorageChange::FileFormat(_) => {
                let Storage { serde, input_format, output_format, .. } = &changed.storage;
                self.session.registry.check_names(serde, input_format, output_format)?;
                Ok(self.session.checked(&changed, &changed.storage).unwrap_or(changed.storage))
            }
            _ => self.session.checked(&changed, &changed.storage),
        }
    }
}

/// `partitions` with their storage changed. Those that shared one still do.
fn with_changed_storage(
    mut partitions: Vec<Partition>,
    change: impl Fn(&Storage) -> Result<Storage>,
) -> Result<Vec<Partition>> {
    for alike in partitions.chunk_by_mut(|a, b| Arc::ptr_eq(&a.storage, &b.storage)) {
        let changed = Arc::new(change(&alike[0].storage)?);
        alike.iter_mut().for_each(|partition| partition.storage = changed.clone());
    }
    Ok(partitions)
}

fn change_column(storage: &mut Storage, name: &str, mut new: Column, place: &Option<Position>) -> Result<()> {
    let index = position(storage.columns.iter(), name)?;
    let old = storage.columns.remove(index);
    (new.comment, new.default) = (new.comment.or(old.comment), new.default.or(old.default));
    new.former_names = [old.name].into_iter().chain(old.former_names).filter(|former| *former != new.name).collect();
    if let Some(buckets) = &mut storage.buckets {
        let keys = buckets.columns.iter_mut().chain(buckets.sorted_by.iter_mut().map(|(key, _)| key));
        keys.filter(|key| *key == name).for_each(|key| key.clone_from(&new.name));
    }
    let index = match place {
        None => index,
        Some(Position::First) => 0,
        Some(Position::After(other)) => position(storage.columns.iter(), &other.name)? + 1,
    };
    storage.columns.insert(index, new);
    Ok(())
}

/// Hive's check: whatever type a position had must convert to its new one.
fn check_type_change(old: &Column, new: &Column) -> Result<()> {
    let (from, to) = (&old.data_type, &new.data_type);
    if widens(from, to) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "column {} ({to}) would read the data of {} ({from}), which may not fit; SET {TYPE_CHECK}=false to allow it",
        new.name, old.name
    )))
}

fn widens(from: &DataType, to: &DataType) -> bool {
    if discriminant(from) == discriminant(to) {
        let (from, to) = (from.children(), to.children());
        return from.len() <= to.len() && from.into_iter().zip(to).all(|(from, to)| widens(from, to));
    }
    hivelet_functions::is_implicit(from, to)
}
