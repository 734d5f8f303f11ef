//! A table whose columns come from `avro.schema.literal` or `avro.schema.url`.

use std::io::read_to_string;

use hivelet_serde::{DataType, Error, Field, Registry, Result, TableDef};

use super::Schema;

/// The setting in which a prepared table keeps the schema's text, so that its URL is read once.
const DECLARED: &str = "avro.schema.declared";

/// Gives `table` the columns of the schema that it declares, if it declares one.
pub fn prepare(table: &mut TableDef, registry: &Registry) -> Result<()> {
    table.settings.remove(DECLARED);
    let property = |key| table.properties.get(key).filter(|value| !matches!(value.trim(), "" | "none"));
    let text = match (property("avro.schema.literal"), property("avro.schema.url")) {
        (Some(literal), _) => literal.to_owned(),
        (None, Some(url)) => fetch(url.trim(), registry)?,
        (None, None) => return Ok(()),
    };
    let schema = Schema::parse(&text)?;
    let DataType::Struct(columns) = in_lower_case(&schema.data_type) else {
        return Err(Error::invalid(format!("a table's Avro schema must be a record, not {}", schema.data_type)));
    };
    table.schema = columns;
    table.former_names = schema.alternatives()[0].fields().iter().map(|field| field.aliases.clone()).collect();
    table.settings.set(DECLARED, text);
    Ok(())
}

/// The schema that a prepared table declares.
pub fn declared_text(table: &TableDef) -> Option<&str> {
    table.settings.get(DECLARED)
}

fn fetch(url: &str, registry: &Registry) -> Result<String> {
    let path = url.strip_prefix("file://").or(url.strip_prefix("file:")).unwrap_or(url);
    let read = || Ok(read_to_string(registry.file(path)?.open()?.stream(0))?);
    read().map_err(|error: Error| error.context("avro.schema.url cannot be read").in_file(path))
}

fn in_lower_case(data_type: &DataType) -> DataType {
    match data_type {
        DataType::Array(item) => DataType::array(in_lower_case(item)),
        DataType::Map(key, value) => DataType::map(in_lower_case(key), in_lower_case(value)),
        DataType::Union(alternatives) => DataType::Union(alternatives.iter().map(in_lower_case).collect()),
        DataType::Struct(fields) => DataType::Struct(
            fields.iter().map(|field| Field::new(field.name.to_lowercase(), in_lower_case(&field.data_type))).collect(),
        ),
        _ => data_type.clone(),
    }
}
