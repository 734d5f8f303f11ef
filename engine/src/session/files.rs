//! Files that belong to no table: `FROM 'path'` and `LIKE FILE`.

use std::sync::PoisonError;

use hivelet_parser::ast::CreateTable;
use hivelet_serde::{Dataset, Error, Listing, OpenOptions, Result, TableDef};

use super::Session;
use super::settings::THREADS;
use crate::catalog::{Table, columns_of};
use crate::warehouse;

/// What stands before a property of files with no DDL, to make it a setting.
const PROPERTY_PREFIX: &str = "hivelet.file.";

impl Session {
    /// The files of `FROM 'path'`.
    pub(crate) fn open_files(&self, path: &str) -> Result<Dataset> {
        if let Some(attached) = self.attached.get(path) {
            return Ok(attached.clone());
        }
        let (mut options, settings) = (OpenOptions::default(), &self.settings.given);
        let properties = settings.iter().filter_map(|(key, value)| Some((key.strip_prefix(PROPERTY_PREFIX)?, value)));
        (options.properties, options.settings) = (properties.collect(), settings.clone());
        (options.threads, options.control) = (self.settings.number(THREADS), self.control.clone());
        let place = warehouse::path_or_url(path)?;
        // This ends any commit of the warehouse that the store does not show yet.
        self.warehouse.stores.of(&place)?;
        let mut dataset = Dataset::open(&self.registry, &Listing::find(&self.registry, &[place])?, &options)?;
        if dataset.columns.is_empty() {
            return Err(Error::invalid("there is no data here to take columns from").in_file(path));
        }
        self.notes.lock().unwrap_or_else(PoisonError::into_inner).append(&mut dataset.notes);
        Ok(dataset)
    }

    /// Gives `table` the columns of the files at `path`, and what `create` does not say of their format and partitions.
    pub(crate) fn copy_files_layout(&self, table: &mut Table, path: &str, create: &CreateTable) -> Result<()> {
        let (dataset, clauses) = (self.open_files(path)?, &create.clauses);
        table.storage.columns = columns_of(&dataset.columns);
        match (&clauses.partition_columns[..], &clauses.partition_names[..]) {
            ([], []) => table.partition_keys = columns_of(&dataset.partition_columns),
            ([], _) => table.storage.columns.extend(columns_of(&dataset.partition_columns)),
            _ => {}
        }
        let (found, mut declared) = (dataset.groups[0].table.definition(), table.storage.clone());
        self.apply_format(&mut declared, &clauses.format)?;
        let names = TableDef { serde: declared.serde, input_format: declared.input_format, ..TableDef::default() };
        let is_same = self.registry.format_name(&names) == self.registry.format_name(found);
        if clauses.format.row.is_some() || (clauses.format.file.is_some() && !is_same) {
            return Ok(());
        } else if !dataset.is_uniform {
            let cause = "the files differ in layout, so no one table reads them; name one of them, or add STORED AS";
            return Err(Error::invalid(cause).in_file(path));
        }
        let (storage, TableDef { serde, input_format, output_format, .. }) = (&mut table.storage, found.clone());
        (storage.serde, storage.input_format, storage.output_format) = (serde, input_format, output_format);
        table.properties.extend(found.properties.iter().map(|(key, value)| (key.to_owned(), value.to_owned())));
        Ok(())
    }
}
