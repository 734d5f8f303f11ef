//! From the user's types to columns, and to their types.

use hivelet_serde::{ColumnBuilder, DataType, Error, Field, Result, Schema, Slot, Timestamp, Value};
use serde::Serialize;

use super::tape::{Nesting, Node, Nodes, Tape};

/// The columns that hold `rows`, which are structs, maps or tuples. One that is `None` in every row is a STRING.
///
/// serde has no dates or decimals, so those come as strings. To store them as what they are, give
/// [`Output::create`](crate::Output::create) a schema that says so.
pub fn schema_of<T: Serialize>(rows: &[T]) -> Result<Schema> {
    let (mut tape, mut all) = (Tape::default(), DataType::Struct(Schema::default()));
    for row in rows {
        let (nesting, parts) = parts_of_row(tape.record(row)?)?;
        all =
            all.wider(&type_of(Node::Nested(if nesting == Nesting::Map { Nesting::Struct } else { nesting }, parts))?)?;
    }
    match all.without_void() {
        DataType::Struct(columns) if !columns.is_empty() => Ok(columns),
        _ => Err(Error::invalid("there are no rows or fields to take columns from; give Output::create a schema")),
    }
}

fn parts_of_row(row: Node<'_>) -> Result<(Nesting, Nodes<'_>)> {
    let Node::Nested(nesting, parts) = row else {
        return Err(Error::invalid("a row must be a struct, a map or a tuple"));
    };
    Ok((nesting, parts))
}

fn name_of(key: Node<'_>) -> &str {
    if let Node::Scalar(Value::String(name)) = key { str::from_utf8(name).unwrap_or_default() } else { "" }
}

fn type_of(node: Node<'_>) -> Result<DataType> {
    fn common<'a>(mut nodes: impl Iterator<Item = Node<'a>>) -> Result<DataType> {
        nodes.try_fold(DataType::Void, |all, node| all.wider(&type_of(node)?))
    }
    Ok(match node {
        Node::Scalar(Value::Null) => DataType::Void,
        Node::Scalar(Value::Boolean(_)) => DataType::Boolean,
        Node::Scalar(Value::TinyInt(_)) => DataType::TinyInt,
        Node::Scalar(Value::SmallInt(_)) => DataType::SmallInt,
        Node::Scalar(Value::Int(_)) => DataType::Int,
        Node::Scalar(Value::BigInt(_)) => DataType::BigInt,
        Node::Scalar(Value::Float(_)) => DataType::Float,
        Node::Scalar(Value::Double(_)) => DataType::Double,
        Node::Scalar(Value::Decimal(_)) => DataType::decimal(38, 0)?,
        Node::Scalar(Value::Binary(_)) => DataType::Binary,
        Node::Scalar(_) => DataType::String,
        Node::Nested(Nesting::List, items) => DataType::array(common(items)?),
        Node::Nested(Nesting::Map, parts) => match common(parts.pairs().map(|(key, _)| key))? {
            key if key.is_nested() => return Err(Error::invalid(format!("a map's key must be primitive, not {key}"))),
            key => DataType::map(key, common(parts.pairs().map(|(_, value)| value))?),
        },
        Node::Nested(Nesting::Tuple, parts) => {
            let field = |(index, part)| Ok(Field::new(format!("_c{index}"), type_of(part)?));
            DataType::Struct(parts.enumerate().map(field).collect::<Result<_>>()?)
        }
        Node::Nested(Nesting::Struct, parts) => {
            let field = |(name, value)| Ok(Field::new(name_of(name), type_of(value)?));
            DataType::Struct(parts.pairs().map(field).collect::<Result<_>>()?)
        }
    })
}

impl Tape {
    /// Adds a value to each of `columns`.
    pub fn append_row(&mut self, row: &impl Serialize, schema: &Schema, columns: &mut [ColumnBuilder]) -> Result<()> {
        let ((nesting, parts), len) = (parts_of_row(self.record(row)?)?, columns[0].len());
        each_field(nesting, parts, schema, |index, node| {
            columns[index].resize(len);
            fill(node, columns[index].push()).map_err(|error| error.in_column(&schema[index].name))
        })?;
        columns.iter_mut().for_each(|column| column.resize(len + 1));
        Ok(())
    }
}

/// Gives each part with the index of its field: by name or, in a tuple, by position.
fn each_field(
    nesting: Nesting,
    parts: Nodes<'_>,
    schema: &Schema,
    mut each: impl FnMut(usize, Node<'_>) -> Result<()>,
) -> Result<()> {
    if matches!(nesting, Nesting::List | Nesting::Tuple) {
        if parts.count() != schema.len() {
            return Err(Error::unrepresentable(format!(
                "there are {} values for {} fields",
                parts.count(),
                schema.len()
            )));
        }
        return parts.enumerate().try_for_each(|(index, part)| each(index, part));
    }
    parts.pairs().enumerate().try_for_each(|(place, (name, value))| {
        let is_in_place = schema.get(place).is_some_and(|field| field.name == name_of(name));
        each(if is_in_place { place } else { crate::reader::position(schema, name_of(name))? }, value)
    })
}

fn fill(node: Node<'_>, slot: Slot<'_>) -> Result<()> {
    match (node, slot.data_type()) {
        (Node::Scalar(Value::String(text)), DataType::Timestamp) if let Some(time) = Timestamp::parse_iso(text) => {
            slot.timestamp(time);
        }
        (Node::Scalar(value), _) => slot.value(value),
        (Node::Nested(Nesting::List | Nesting::Tuple, mut parts), DataType::Array(_)) => {
            let mut items = slot.array();
            parts.try_for_each(|part| fill(part, items.push()))?;
        }
        // That is how serde gives a `Vec<u8>`.
        (Node::Nested(Nesting::List | Nesting::Tuple, parts), DataType::Binary) => {
            let byte = |part| if let Node::Scalar(value) = part { u8::try_from(value.as_i64()?).ok() } else { None };
            let bytes: Option<Vec<_>> = parts.map(byte).collect();
            slot.text(&bytes.ok_or_else(|| Error::unrepresentable("binary holds only bytes"))?);
        }
        (Node::Nested(Nesting::Map | Nesting::Struct, parts), DataType::Map(..)) => {
            let mut entries = slot.map();
            for (key, value) in parts.pairs() {
                let slots = entries.push();
                fill(key, slots.0).and_then(|()| fill(value, slots.1))?;
            }
        }
        (Node::Nested(nesting, parts), DataType::Struct(_)) => {
            let mut fields = slot.fields();
            each_field(nesting, parts, fields.schema(), |index, part| {
                fields.field(index).map_or(Ok(()), |slot| fill(part, slot))
            })?;
        }
        (Node::Nested(..), data_type) => {
            return Err(Error::unrepresentable(format!("{data_type} cannot hold {}", type_of(node)?)));
        }
    }
    Ok(())
}
