//! One type for the values of two.

use super::{DataType, Field, Schema};
use crate::interop::match_names;
use crate::{Error, Result};

impl DataType {
    /// A type that holds every value of both unchanged, which for primitives may be STRING. Fields match by name.
    pub fn wider(&self, other: &Self) -> Result<Self> {
        use DataType::{
            Array, BigInt, Binary, Date, Decimal, Double, Float, Int, Map, SmallInt, Struct, Timestamp, TinyInt,
        };
        // The digits before and after the point.
        let digits = |exact: &DataType| match *exact {
            TinyInt => Some((3, 0)),
            SmallInt => Some((5, 0)),
            Int => Some((10, 0)),
            BigInt => Some((19, 0)),
            Decimal { precision, scale } => Some((precision - scale, scale)),
            _ => None,
        };
        let fits_double = |number: &DataType| matches!(number, TinyInt | SmallInt | Int | Float | Double);
        let (a, b) = (self, other);
        Ok(match (a, b) {
            _ if a == b => a.clone(),
            (DataType::Void, other) | (other, DataType::Void) => other.clone(),
            (Array(a), Array(b)) => DataType::array(a.wider(b)?),
            (Map(a_key, a), Map(b_key, b)) => DataType::map(a_key.wider(b_key)?, a.wider(b)?),
            (Struct(a), Struct(b)) => Struct(merge_fields(a, b)?),
            _ if a.is_nested() || b.is_nested() => {
                return Err(Error::invalid(format!("there is {b} here, but {a} before")));
            }
            _ if a.is_integer() && b.is_integer() => (if digits(a) < digits(b) { b } else { a }).clone(),
            _ if fits_double(a) && fits_double(b) => Double,
            (Date, Timestamp) | (Timestamp, Date) => Timestamp,
            (Binary, text) | (text, Binary) if text.is_text() => Binary,
            _ => (digits(a).zip(digits(b)))
                .map(|(a, b)| (a.0.max(b.0), a.1.max(b.1)))
                .and_then(|(whole, scale)| DataType::decimal((whole + scale).into(), scale.into()).ok())
                .unwrap_or(DataType::String),
        })
    }

    /// The same with STRING for VOID, which no table and few formats can have.
    pub fn without_void(&self) -> Self {
        match self {
            DataType::Void => DataType::String,
            DataType::Array(item) => DataType::array(item.without_void()),
            DataType::Map(key, value) => DataType::map(key.without_void(), value.without_void()),
            DataType::Struct(fields) => DataType::Struct(
                fields.iter().map(|field| Field::new(&field.name, field.data_type.without_void())).collect(),
            ),
            other => other.clone(),
        }
    }
}

/// For each of the `wanted` fields, the index of its namesake in `own`.
pub(crate) fn sources(wanted: &Schema, own: &Schema) -> Vec<Option<usize>> {
    if wanted.names().eq(own.names()) {
        return (0..own.len()).map(Some).collect();
    }
    match_names(wanted, &[], &own.names().collect::<Vec<_>>())
}

pub(crate) fn merge_fields(before: &Schema, later: &Schema) -> Result<Schema> {
    let mut fields = before.to_vec();
    for (field, known) in later.iter().zip(sources(later, before)) {
        let Some(known) = known.map(|index| &mut fields[index]) else {
            fields.push(field.clone());
            continue;
        };
        known.data_type = known.data_type.wider(&field.data_type).map_err(|error| error.in_column(&field.name))?;
    }
    Ok(fields.into())
}
