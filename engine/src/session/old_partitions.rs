//! Partitions that were made before their table's columns changed.

use hivelet_serde::{Error, Result};

use super::Session;
use crate::catalog::{Column, Partition, Storage, Table};

impl Session {
    /// The code that reads a partition's files, with columns that stand where the table's do.
    pub(crate) fn partition_format(&self, table: &Table, storage: &Storage) -> Result<hivelet_serde::Table> {
        let format = self.format_of(table, storage)?;
        if !format.names_columns() || storage.columns == table.storage.columns {
            return Ok(format);
        }
        self.format_of(table, &Storage { columns: matched_by_name(table, storage), ..storage.clone() })
    }

    /// The storage that a partition has after a write. One that keeps old files keeps their format, but it takes the
    /// table's columns as far as it must for both the old rows and the new to read back whole.
    pub(crate) fn storage_for_write(&self, table: &Table, kept: Option<&Partition>) -> Result<Storage> {
        let Some(Partition { storage: old, .. }) = kept else { return Ok(table.storage.clone()) };
        let columns = if self.format_of(table, old)?.names_columns() {
            matched_by_name(table, old)
        } else {
            let text = self.storage_named(self.registry.default_format_name().into())?;
            if old.input_format != text.input_format {
                check_same_encoding(table, old)?;
            }
            under_old_names(table, old)
        };
        Ok(Storage { columns, buckets: table.storage.buckets.clone(), ..Storage::clone(old) })
    }
}

fn is_gone(table: &Table, name: &str) -> bool {
    table.storage.columns.iter().all(|column| column.name != name)
}

/// The table's columns, which also answer to the names that their places had in `old`, if no column has those now.
fn matched_by_name(table: &Table, old: &Storage) -> Vec<Column> {
    let mut columns = table.storage.columns.clone();
    for (column, old) in columns.iter_mut().zip(&old.columns) {
        for name in [&old.name].into_iter().chain(&old.former_names) {
            if is_gone(table, name) && !column.former_names.contains(name) {
                column.former_names.push(name.clone());
            }
        }
    }
    columns
}

/// The table's columns, with those that were renamed called as in `old`: a SerDe may find its fields by their names.
fn under_old_names(table: &Table, old: &Storage) -> Vec<Column> {
    let mut columns = table.storage.columns.clone();
    for (column, old) in columns.iter_mut().zip(&old.columns) {
        if column.former_names.contains(&old.name) && is_gone(table, &old.name) {
            (column.name, column.former_names) = (old.name.clone(), old.former_names.clone());
        }
    }
    columns
}

/// Binary files that do not say their types read as garbage under any other. Only integers are all stored alike.
fn check_same_encoding(table: &Table, old: &Storage) -> Result<()> {
    let differ = |(new, old): &(&Column, &Column)| {
        new.data_type != old.data_type && !(new.data_type.is_integer() && old.data_type.is_integer())
    };
    let Some((new, old)) = table.storage.columns.iter().zip(&old.columns).find(differ) else { return Ok(()) };
    Err(Error::invalid(format!(
        "the old files hold column {} as {}, so {} values cannot join them; INSERT OVERWRITE the partition first",
        new.name, old.data_type, new.data_type
    )))
}
