//! Avro schemas, and the Hive types that they stand for.

mod default;
mod generate;
mod parse;
mod table;

use std::sync::Arc;

pub use generate::generate;
use hivelet_serde::DataType;
pub use table::{declared_text, prepare};

/// The attribute that keeps a column's name where Avro does not allow it.
const ORIGINAL_NAME: &str = "hive.name";

pub struct Schema {
    pub kind: Kind,
    pub logical: Logical,
    /// The name of a record, an enum or a fixed, without its namespace.
    pub name: Option<String>,
    pub data_type: DataType,
    /// How many types it has, counting a named one at each use.
    size: usize,
    depth: usize,
}

pub enum Kind {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Fixed(usize),
    Enum { symbols: Vec<String>, default: Option<String> },
    Array(Arc<Schema>),
    Map(Arc<Schema>),
    Record(Vec<Field>),
    Union(Vec<Arc<Schema>>),
}

/// What a primitive stands for. An annotation that is not known, or does not suit its type, means nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Logical {
    None,
    Decimal {
        scale: usize,
    },
    Date,
    /// With the nanoseconds in its unit.
    TimeOfDay(i64),
    Timestamp {
        unit: i64,
        is_instant: bool,
    },
    Uuid,
}

pub struct Field {
    pub name: String,
    pub aliases: Vec<String>,
    pub schema: Arc<Schema>,
    pub default: Option<serde_json::Value>,
}

impl Schema {
    pub fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    /// The branches of a union that are not null, or else this schema alone.
    pub fn alternatives(&self) -> Vec<&Self> {
        match &self.kind {
            Kind::Union(branches) => {
                branches.iter().map(|branch| &**branch).filter(|branch| !branch.is_null()).collect()
            }
            _ => vec![self],
        }
    }

    /// The fields of a record, or none.
    pub fn fields(&self) -> &[Field] {
        if let Kind::Record(fields) = &self.kind { fields } else { &[] }
    }

    /// The items of an array, or the values of a map.
    pub fn inner(&self) -> Option<&Self> {
        if let Kind::Array(inner) | Kind::Map(inner) = &self.kind { Some(inner) } else { None }
    }
}
