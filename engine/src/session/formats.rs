//! From the names in DDL and in the catalog to the registry's code.

use hivelet_parser::ast::{FileFormat, Format, RowFormat};
use hivelet_serde::{Error, Result, Schema, TableDef};

use super::Session;
use crate::catalog::{Column, Storage, Table, schema_of};

/// Hive's comment on each column whose type the SerDe decides.
pub(crate) const FROM_SERDE: &str = "from deserializer";

impl Session {
    /// The storage of a table whose DDL names no format.
    pub(crate) fn default_storage(&self, managed: bool) -> Result<Storage> {
        let for_managed = self.get("hive.default.fileformat.managed");
        let for_managed = for_managed.filter(|name| managed && !name.eq_ignore_ascii_case("none"));
        self.storage_named(for_managed.or_else(|| self.get("hive.default.fileformat")).unwrap_or_default())
    }

    pub(crate) fn storage_named(&self, name: String) -> Result<Storage> {
        let mut storage = Storage::default();
        self.apply_file_format(&mut storage, &FileFormat::Named(name)).map(|()| storage)
    }

    pub(crate) fn apply_file_format(&self, storage: &mut Storage, format: &FileFormat) -> Result<()> {
        match format {
            FileFormat::Named(name) => {
                let TableDef { serde, input_format, output_format, .. } =
                    self.registry.stored_as(name, Schema::default())?;
                (storage.serde, storage.input_format, storage.output_format) = (serde, input_format, output_format);
            }
            FileFormat::Classes { input, output, serde } => {
                (storage.input_format, storage.output_format) = (input.clone(), output.clone());
                storage.serde = serde.as_ref().unwrap_or(&self.registry.default_format()?.serde).clone();
            }
        }
        Ok(())
    }

    /// Changes `storage` as `ROW FORMAT` and `STORED AS` say.
    pub(crate) fn apply_format(&self, storage: &mut Storage, format: &Format) -> Result<()> {
        if let Some(file) = &format.file {
            self.apply_file_format(storage, file)?;
        }
        match &format.row {
            None => {}
            Some(RowFormat::Serde { name, properties }) => {
                storage.serde = name.clone();
                storage.serde_properties = properties.iter().cloned().collect();
            }
            Some(RowFormat::Delimited(delimiters)) => {
                if delimiters.lines.as_deref().is_some_and(|lines| !["\n", "10"].contains(&lines)) {
                    return Err(Error::unsupported("LINES TERMINATED BY takes only '\\n', which also reads \\r\\n"));
                }
                storage.serde_properties = delimiters.properties().into_iter().collect();
                // Of an ORC or Parquet table that was given delimiters, Hive 1 and Athena print those and no SerDe.
                if let Some(FileFormat::Classes { input, serde: None, .. }) = &format.file
                    && let Ok(own) = self.registry.format(self.registry.container_name(input))
                {
                    storage.serde.clone_from(&own.serde);
                }
            }
        }
        storage.serde_properties.extend(format.serde_properties.iter().cloned());
        Ok(())
    }

    /// The code that reads and writes `storage`, which is that of `table` or of one of its partitions.
    pub(crate) fn format_of(&self, table: &Table, storage: &Storage) -> Result<hivelet_serde::Table> {
        // As in Hive, a partition takes from its table each property that it lacks.
        let own =
            storage.serde_properties.iter().filter(|_| storage.serde_properties != table.storage.serde_properties);
        let definition = TableDef {
            schema: schema_of(&storage.columns),
            serde: storage.serde.clone(),
            input_format: storage.input_format.clone(),
            output_format: storage.output_format.clone(),
            properties: table.storage.serde_properties.iter().chain(&table.properties).chain(own).collect(),
            settings: self.settings.given.clone(),
            former_names: storage.columns.iter().map(|column| column.former_names.clone()).collect(),
        };
        self.registry.resolve(&definition)
    }

    /// Checks `storage`, and gives it with its names as registered and its columns as its SerDe sees them.
    pub(crate) fn checked(&self, table: &Table, storage: &Storage) -> Result<Storage> {
        let format = self.format_of(table, storage)?;
        let TableDef { schema, serde, input_format, output_format, .. } = format.definition().clone();
        let dictated = format.serde().is_ok_and(|serde| serde.schema().is_some());
        let column = |(index, field): (usize, &hivelet_serde::Field)| {
            let mut column = Column::new(&field.name, field.data_type.clone(), None);
            let same = |declared: &&Column| declared.name == column.name;
            if let Some(declared) =
                storage.columns.get(index).filter(same).or_else(|| storage.columns.iter().find(same))
            {
                column = Column { data_type: column.data_type, ..declared.clone() };
            }
            Column { comment: dictated.then(|| FROM_SERDE.to_owned()).or(column.comment), ..column }
        };
        let columns = schema.iter().enumerate().map(column).collect();
        Ok(Storage { columns, serde, input_format, output_format, ..storage.clone() })
    }

    /// `table` with the columns that its SerDe gives it today, which a schema file outside the catalog may change.
    pub(crate) fn refreshed(&self, table: Table) -> Result<Table> {
        if table.view.is_some() {
            return Ok(table);
        }
        let storage = self.checked(&table, &table.storage);
        Ok(Table { storage: storage.map_err(|error| error.context(format!("table {}", table.full_name())))?, ..table })
    }
}
