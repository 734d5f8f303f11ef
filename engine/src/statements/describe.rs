//! DESCRIBE, laid out as Hive lays it out.

use hivelet_parser::ast::{Describe, Detail, TableName, Target};
use hivelet_serde::{DataType, Error, Result};

use super::details::{extended, formatted};
use super::{List, Run};
use crate::catalog::{Catalog, Column, Location, Table, schema_of};
use crate::session::formats::FROM_SERDE;

const COLUMNS: &[&str] = &["col_name", "data_type", "comment"];

pub(super) type Lines = Vec<Vec<String>>;

pub(super) fn padded(text: &str) -> String {
    format!("{text:20}")
}

/// A line of one field, such as a heading or a gap.
pub(super) fn line(text: &str) -> Vec<String> {
    vec![text.to_owned()]
}

fn column_lines<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Lines {
    let mut lines = Vec::new();
    for Column { name, data_type, comment, .. } in columns {
        let mut start = [padded(name), padded(&data_type.to_string())];
        for comment in comment.as_deref().unwrap_or_default().split('\n') {
            let blanks = start.each_ref().map(|text| " ".repeat(text.chars().count()));
            lines.push(std::mem::replace(&mut start, blanks).into_iter().chain([padded(comment)]).collect());
        }
    }
    lines
}

fn headed_columns(columns: &[Column]) -> Lines {
    [
        vec![vec![format!("# {}", padded("col_name")), padded("data_type"), padded("comment")], line("")],
        column_lines(columns),
    ]
    .concat()
}

impl Run<'_> {
    pub(super) fn describe(&self, catalog: &Catalog, subject: &Describe, detail: Detail) -> Result<List> {
        match subject {
            Describe::Table(target) => {
                Ok(List { columns: COLUMNS, rows: self.describe_table(catalog, target, detail)? })
            }
            Describe::Column(name, path) => {
                Ok(List { columns: COLUMNS, rows: describe_column(&self.described_table(catalog, name)?, path)? })
            }
            Describe::Function(name) => self.describe_function(catalog, name, detail != Detail::Plain),
            Describe::Database(name) => {
                let database = catalog.database(name)?;
                let shown = detail != Detail::Plain && !database.properties.is_empty();
                let properties = if shown { super::details::java_map(&database.properties) } else { String::new() };
                let location = self.uri(&Some(database.location));
                let row = vec![
                    database.name,
                    database.comment.unwrap_or_default(),
                    location,
                    database.owner,
                    database.owner_type,
                    properties,
                ];
                Ok(List {
                    columns: &["db_name", "comment", "location", "owner_name", "owner_type", "parameters"],
                    rows: vec![row],
                })
            }
        }
    }

    /// The table with the columns that its SerDe gives or, if that is not loaded, those that it last gave.
    pub(super) fn described_table(&self, catalog: &Catalog, name: &TableName) -> Result<Table> {
        let table = self.table(catalog, name)?;
        Ok(self.session.refreshed(table.clone()).unwrap_or(table))
    }

    pub(super) fn uri(&self, location: &Option<Location>) -> String {
        location.as_ref().map_or_else(|| "null".to_owned(), |location| location.uri(self.session.warehouse.root()))
    }

    fn describe_table(&self, catalog: &Catalog, target: &Target, detail: Detail) -> Result<Lines> {
        let table = self.described_table(catalog, &target.table)?;
        let partition = (!target.partition.is_empty())
            .then(|| self.named_partition(catalog, &table, &target.partition))
            .transpose()?;
        let (location, storage) =
            partition.as_ref().map_or((&table.location, &table.storage), |part| (&part.location, &part.storage));
        let mut lines = match detail {
            Detail::Formatted => headed_columns(&storage.columns),
            _ => column_lines(storage.columns.iter().chain(&table.partition_keys)),
        };
        if !table.partition_keys.is_empty() {
            lines.extend([line(""), line("# Partition Information")]);
            lines.extend(headed_columns(&table.partition_keys));
        }
        let subject = super::details::Subject {
            table: &table,
            partition: partition.as_ref(),
            storage,
            location: self.uri(location),
        };
        match detail {
            Detail::Plain => {}
            Detail::Extended => lines.extend([line(""), extended(&subject)]),
            Detail::Formatted => lines.extend(formatted(&subject)),
        }
        Ok(lines)
    }
}

/// A column, or what lies inside it along `path`. A struct shows its fields.
fn describe_column(table: &Table, path: &[String]) -> Result<Lines> {
    let mut data_type = DataType::Struct(schema_of(table.all_columns()));
    for step in path {
        let inner = match (&data_type, step.as_str()) {
            (DataType::Struct(fields), name) => fields.index_of(name),
            (DataType::Array(_), "$elem$") | (DataType::Map(..), "$key$") => Some(0),
            (DataType::Map(..), "$value$") => Some(1),
            _ => None,
        };
        let inner = inner.ok_or_else(|| Error::invalid(format!("{} has no column {}", table.name, path.join("."))))?;
        data_type = data_type.children()[inner].clone();
    }
    let column = |name: &str, data_type: &DataType| Column::new(name, data_type.clone(), Some(FROM_SERDE.into()));
    Ok(column_lines(&match &data_type {
        DataType::Struct(fields) => fields.iter().map(|field| column(&field.name, &field.data_type)).collect(),
        other => vec![column(path.last().map_or("", String::as_str), other)],
    }))
}
