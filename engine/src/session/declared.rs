//! What a script's `CREATE TABLE` declares, for those who read files with no warehouse.

use hivelet_parser::ast::{Columns, CreateTable, Statement};
use hivelet_parser::{Source, parse_statement, split_script};
use hivelet_serde::{Error, Field, Result, Schema, TableDef};

use super::Session;
use crate::catalog::{Column, Table};

impl Session {
    /// What the one CREATE TABLE in `script` declares, and its partition columns. Nothing is run.
    pub fn declared_table(&self, script: &str) -> Result<(TableDef, Schema)> {
        let creates = self.create_tables_in(script)?;
        let [CreateTable { columns: Columns::Listed(columns), clauses, .. }] = &creates[..] else {
            return Err(Error::invalid("the DDL must have one CREATE TABLE, with no LIKE or AS"));
        };
        let mut table = Table { storage: self.default_storage(false)?, ..Table::default() };
        table.storage.columns =
            columns.iter().map(|column| Column::new(&column.name.name, column.data_type.clone(), None)).collect();
        table.properties.extend(clauses.properties.iter().cloned());
        self.apply_format(&mut table.storage, &clauses.format)?;
        let keys = clauses.partition_columns.iter().map(|key| Field::new(&key.name.name, key.data_type.clone()));
        Ok((self.format_of(&table, &table.storage)?.definition().clone(), keys.collect()))
    }

    /// The `LOCATION` of the `CREATE TABLE` in `script`, if it has one. Nothing is run.
    pub fn declared_location(&self, script: &str) -> Result<Option<String>> {
        Ok(self.create_tables_in(script)?.into_iter().next().and_then(|create| create.clauses.location))
    }

    fn create_tables_in(&self, script: &str) -> Result<Vec<CreateTable>> {
        let mut creates = Vec::new();
        for source in split_script(script) {
            let text = self.settings.substitute(source.text)?;
            if let Statement::CreateTable(create) = parse_statement(Source { text: &text, ..source })? {
                creates.push(*create);
            }
        }
        Ok(creates)
    }
}
