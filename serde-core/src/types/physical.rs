//! How each Hive type lies in Arrow memory inside a [`Column`](crate::Column).

use std::sync::Arc;

use arrow_schema::{DataType as Arrow, Field, FieldRef, Fields};

use super::DataType;

impl DataType {
    /// The Arrow type of this type's columns.
    ///
    /// Every Arrow kernel handles these layouts, and each holds all that Hive allows:
    ///
    /// | Hive | Arrow | Why |
    /// |---|---|---|
    /// | STRING, CHAR, VARCHAR, BINARY | `BinaryView` | a string need not be UTF-8; CHAR is kept without its padding |
    /// | TIMESTAMP, day-time interval | `Decimal128(38,9)` seconds | 64 bits of nanoseconds span only 584 years |
    /// | MAP | list of key-value structs | a key may be NULL |
    /// | UNIONTYPE | struct of the tag and each alternative | the union itself may be NULL |
    pub fn physical(&self) -> Arrow {
        match self {
            Self::Void => Arrow::Null,
            Self::Boolean => Arrow::Boolean,
            Self::TinyInt => Arrow::Int8,
            Self::SmallInt => Arrow::Int16,
            Self::Int | Self::IntervalYearMonth => Arrow::Int32,
            Self::BigInt => Arrow::Int64,
            Self::Float => Arrow::Float32,
            Self::Double => Arrow::Float64,
            Self::Decimal { precision, scale } => Arrow::Decimal128(*precision, *scale as i8),
            Self::String | Self::Char(_) | Self::Varchar(_) | Self::Binary => Arrow::BinaryView,
            Self::Date => Arrow::Date32,
            Self::Timestamp | Self::IntervalDayTime => Arrow::Decimal128(38, 9),
            Self::Array(item) => Arrow::List(list_item(item.physical())),
            Self::Map(key, value) => Arrow::List(list_item(Arrow::Struct(members([key.physical(), value.physical()])))),
            Self::Struct(fields) => Arrow::Struct(members(fields.iter().map(|field| field.data_type.physical()))),
            Self::Union(alternatives) => {
                Arrow::Struct(members([Arrow::Int8].into_iter().chain(alternatives.iter().map(Self::physical))))
            }
        }
    }
}

pub(crate) fn list_item(item: Arrow) -> FieldRef {
    Arc::new(Field::new_list_field(item, true))
}

/// Members have no names, so structs that differ only in their field names share one layout.
pub(crate) fn members(types: impl IntoIterator<Item = Arrow>) -> Fields {
    types.into_iter().map(|member| Field::new("", member, true)).collect()
}
