//! Which of a file's columns a scan decodes, and as what.

use hivelet_serde::interop::{ColumnMatch, Matching};
use hivelet_serde::{DataType, Error, Field, MAX_NESTING, ReadRequest, Result, Schema, Wanted, limits};

use crate::proto::{Type, TypeKind};

/// The columns in which a transactional table wraps each row.
const ACID_COLUMNS: [&str; 6] = ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"];

/// An ORC column, with those inside it.
#[derive(Clone, Debug)]
pub struct Node {
    /// Its number in the file.
    pub id: usize,
    pub kind: TypeKind,
    pub data_type: DataType,
    /// Whether it is a decimal of Hive 0.11, which has no precision or scale of its own.
    pub unbounded: bool,
    pub children: Vec<Node>,
}

impl Node {
    /// The tree of a file's types.
    pub fn root(types: &[Type]) -> Result<Self> {
        Self::parse(types, &mut 0, 0)
    }

    /// Types are numbered in the order that this visits them, which rules out cycles and shared subtrees.
    fn parse(types: &[Type], next: &mut usize, depth: usize) -> Result<Self> {
        let damaged = || Error::malformed("the file's types are damaged");
        if depth > MAX_NESTING + 1 {
            return Err(limits::type_too_deep());
        }
        let (id, message) = (*next, types.get(*next).ok_or_else(damaged)?);
        *next += 1;
        let child = |&id: &u32| if id as usize == *next { Self::parse(types, next, depth + 1) } else { Err(damaged()) };
        let children = message.subtypes.iter().map(child).collect::<Result<Vec<_>>>()?;
        let number = message.kind.unwrap_or_default();
        let unknown = |_| Error::unsupported(format!("the file has a column of the unknown ORC type {number}"));
        let kind = TypeKind::try_from(number).map_err(unknown)?;
        let unbounded = kind == TypeKind::Decimal && message.precision() == 0;
        let inner = || children.iter().map(|child| child.data_type.clone());
        let data_type = match (kind, &children[..]) {
            (TypeKind::List, [item]) => DataType::array(item.data_type.clone()),
            (TypeKind::Map, [key, value]) => DataType::map(key.data_type.clone(), value.data_type.clone()),
            (TypeKind::Union, [_, ..]) if children.len() <= 128 => DataType::Union(inner().collect()),
            (TypeKind::Struct, _) if children.len() == message.field_names.len() => DataType::Struct(
                message.field_names.iter().zip(inner()).map(|(name, of)| Field::new(name, of)).collect(),
            ),
            (TypeKind::List | TypeKind::Map | TypeKind::Union | TypeKind::Struct, _) | (_, [_, ..]) => {
                return Err(damaged());
            }
            (TypeKind::Boolean, _) => DataType::Boolean,
            (TypeKind::Byte, _) => DataType::TinyInt,
            (TypeKind::Short, _) => DataType::SmallInt,
            (TypeKind::Int, _) => DataType::Int,
            (TypeKind::Long, _) => DataType::BigInt,
            (TypeKind::Float, _) => DataType::Float,
            (TypeKind::Double, _) => DataType::Double,
            (TypeKind::String, _) => DataType::String,
            (TypeKind::Binary, _) => DataType::Binary,
            (TypeKind::Date, _) => DataType::Date,
            (TypeKind::Timestamp | TypeKind::TimestampInstant, _) => DataType::Timestamp,
            (TypeKind::Decimal, _) if unbounded => DataType::Decimal { precision: 38, scale: 18 },
            (TypeKind::Decimal, _) => DataType::decimal(message.precision().into(), message.scale().into())?,
            // Other writers allow lengths that Hive does not.
            (TypeKind::Varchar, _) => DataType::varchar(message.maximum_length().into()).unwrap_or(DataType::String),
            (TypeKind::Char, _) => DataType::char(message.maximum_length().into()).unwrap_or(DataType::String),
        };
        Ok(Self { id, kind, data_type, unbounded, children })
    }

    /// The columns of a file with this root, and their nodes. A root that is no struct is the only column.
    pub fn columns(&self) -> (Schema, &[Self]) {
        match &self.data_type {
            DataType::Struct(schema) => (schema.clone(), &self.children),
            other => (vec![Field::new("_col0", other.clone())].into(), std::slice::from_ref(self)),
        }
    }

    /// This node and all inside it.
    pub fn descendants(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::descendants)).collect()
    }

    /// What is left to decode for the `wanted` fields of a column that is `declared` so. Fields get the table's names.
    fn prune(&self, declared: &DataType, wanted: Option<&[Wanted]>, matching: Matching) -> Result<Self> {
        Matching::check_shape(&self.data_type, declared)?;
        let (data_type, children) = match (&self.data_type, declared) {
            (DataType::Struct(stored), DataType::Struct(table)) => {
                let sources = matching.sources(table, &stored.names().collect::<Vec<_>>());
                let all: Vec<_> = (0..table.len()).map(Wanted::whole).collect();
                let (mut fields, mut children) = (Vec::new(), Vec::new());
                for Wanted { index, fields: inner } in wanted.unwrap_or(&all) {
                    let Some(source) = sources[*index] else { continue };
                    let child = self.children[source].prune(&table[*index].data_type, inner.as_deref(), matching)?;
                    fields.push(Field::new(&table[*index].name, child.data_type.clone()));
                    children.push(child);
                }
                (DataType::Struct(fields.into()), children)
            }
            (DataType::Array(_), DataType::Array(item)) => {
                let item = self.children[0].prune(item, wanted, matching)?;
                (DataType::array(item.data_type.clone()), vec![item])
            }
            (DataType::Map(..), DataType::Map(key, value)) => {
                let key = self.children[0].prune(key, None, matching)?;
                let value = self.children[1].prune(value, wanted, matching)?;
                (DataType::map(key.data_type.clone(), value.data_type.clone()), vec![key, value])
            }
            (DataType::Union(_), DataType::Union(table)) => {
                let pairs = self.children.iter().zip(table.iter());
                let children = pairs.map(|(child, of)| child.prune(of, None, matching)).collect::<Result<Vec<_>>>()?;
                (DataType::Union(children.iter().map(|child| child.data_type.clone()).collect()), children)
            }
            (_, DataType::Decimal { .. }) if self.unbounded => (declared.clone(), Vec::new()),
            _ => return Ok(self.clone()),
        };
        Ok(Self { data_type, children, ..*self })
    }
}

/// The file's columns that hold a table's.
pub struct Plan {
    /// For each of the table's columns, the file's, as it is stored.
    pub stored: Vec<Option<Node>>,
    /// For each of the table's columns, what is decoded of it.
    pub decoded: Vec<Option<Node>>,
}

impl Plan {
    pub fn new(root: &Node, request: &ReadRequest) -> Result<Self> {
        let ((schema, nodes), table) = (root.columns(), request.table());
        // A table that declares these very columns asks for the events themselves.
        if is_acid_event(&schema) && !is_acid_event(table.schema()) {
            return Err(Error::unsupported(
                "the file holds the ACID events of a transactional table, not plain rows; \
                 have Hive copy that table to one that is not transactional",
            ));
        }
        let names: Vec<_> = schema.names().collect();
        let matched = ColumnMatch::new(table.definition(), &names, Some("orc.force.positional.evolution"))?;
        let stored: Vec<_> = matched.sources.iter().map(|source| source.map(|index| nodes[index].clone())).collect();
        let mut decoded = vec![None; stored.len()];
        for Wanted { index, fields } in request.columns() {
            let Field { name, data_type } = &table.schema()[*index];
            let pruned = stored[*index].as_ref().map(|node| node.prune(data_type, fields.as_deref(), matched.fields));
            decoded[*index] = pruned.transpose().map_err(|error| error.in_column(name))?;
        }
        Ok(Self { stored, decoded })
    }

    /// Every node that is decoded.
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.decoded.iter().flatten().flat_map(Node::descendants)
    }
}

fn is_acid_event(schema: &Schema) -> bool {
    schema.len() == ACID_COLUMNS.len() && schema.names().zip(ACID_COLUMNS).all(|(a, b)| a.eq_ignore_ascii_case(b))
}
