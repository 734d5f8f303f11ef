//! Arrays, maps, structs and unions.

pub(crate) mod access;
mod arrays;
mod construct;

use hivelet_serde::function::Functions;
use hivelet_serde::{DataType, Field, Schema, Slot, Value};

pub(crate) fn register(functions: &mut Functions) {
    construct::register(functions);
    access::register(functions);
    arrays::register(functions);
}

pub(crate) fn write_array<'a>(out: Slot, items: impl IntoIterator<Item = Value<'a>>) {
    let mut array = out.array();
    items.into_iter().for_each(|item| array.push().value(item));
}

pub(crate) fn write_struct<'a>(out: Slot, values: impl IntoIterator<Item = Value<'a>>) {
    let mut fields = out.fields();
    for (index, value) in values.into_iter().enumerate() {
        if let Some(field) = fields.field(index) {
            field.value(value);
        }
    }
}

/// Columns of these types, named `prefix` and a number from `first`.
pub(crate) fn numbered(prefix: &str, first: usize, types: impl IntoIterator<Item = DataType>) -> Schema {
    (first..).zip(types).map(|(number, data_type)| Field::new(format!("{prefix}{number}"), data_type)).collect()
}
