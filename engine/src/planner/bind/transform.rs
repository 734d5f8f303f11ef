//! `TRANSFORM ... USING`.

use hivelet_parser::ast;
use hivelet_serde::{DataType, Field, Schema};

use super::Rows;
use super::scope::Scope;
use crate::plan::{Plan, RowFormat, Transform};

/// Sends the rows of `input` through the command. Unless its columns are named, they are `key` and the rest as `value`.
pub(super) fn transform(input: Plan, written: &ast::Transform) -> Rows {
    let mut output_format = row_format(written.output_format.as_ref());
    let mut output: Schema =
        written.columns.iter().map(|(name, data_type)| Field::new(&name.name, data_type.clone())).collect();
    if output.is_empty() {
        output = ["key", "value"].into_iter().map(|name| Field::new(name, DataType::String)).collect();
        output_format.properties.insert("serialization.last.column.takes.rest".into(), "true".into());
    }
    let (scope, input_format) = (Scope::of(output.iter()), row_format(written.input_format.as_ref()));
    let transform = Transform { command: written.command.clone(), input_format, output_format, output };
    Rows { plan: Plan::Transform(Box::new(input), Box::new(transform)), scope }
}

fn row_format(written: Option<&ast::RowFormat>) -> RowFormat {
    let (serde, properties) = match written {
        Some(ast::RowFormat::Serde { name, properties }) => (Some(name.clone()), properties.clone()),
        Some(ast::RowFormat::Delimited(delimiters)) => (None, delimiters.properties()),
        None => (None, vec![("field.delim".to_owned(), "\t".to_owned())]),
    };
    RowFormat { serde, properties: properties.into_iter().collect() }
}
