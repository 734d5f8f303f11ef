//! Hive's rules for the type in which two values meet.

use hivelet_serde::scalar::MAX_PRECISION;
use hivelet_serde::{DataType, Error, Field, Result};

/// The type of `CASE`, `IF` or `COALESCE` over these two, if they have one.
pub fn common_type(a: &DataType, b: &DataType) -> Option<DataType> {
    match (a, b) {
        _ if a == b => Some(a.clone()),
        (DataType::Void, other) | (other, DataType::Void) => Some(other.clone()),
        (DataType::Char(a), DataType::Char(b)) => Some(DataType::Char(*a.max(b))),
        (DataType::Varchar(a), DataType::Varchar(b)) => Some(DataType::Varchar(*a.max(b))),
        _ if is_time(a) && is_time(b) => Some(DataType::Timestamp),
        _ if a.is_numeric() && b.is_numeric() => Some(wider_number(a, b)),
        _ if a.is_text() && is_implicit(b, a) || b.is_text() && is_implicit(a, b) => Some(DataType::String),
        _ => part_by_part(a, b, common_type),
    }
}

/// The type in which these two are compared, if they can be.
pub fn comparison_type(a: &DataType, b: &DataType) -> Option<DataType> {
    let counts = |t: &DataType| t.is_numeric() || t.is_text() || matches!(t, DataType::Boolean | DataType::Timestamp);
    match (a, b) {
        (text, time) | (time, text) if text.is_text() && is_time(time) => Some(time.clone()),
        _ if a.is_nested() && b.is_nested() => part_by_part(a, b, comparison_type),
        _ if a == b || a.is_text() && b.is_text() || a.is_numeric() && b.is_numeric() => common_type(a, b),
        _ if counts(a) && counts(b) => Some(DataType::Double),
        _ => common_type(a, b),
    }
}

/// Whether Hive converts `from` to `to` without being asked.
pub fn is_implicit(from: &DataType, to: &DataType) -> bool {
    match from {
        _ if from == to || *from == DataType::Void => true,
        _ if to.is_text() => from.is_text() || from.is_numeric() || is_time(from),
        _ if from.is_text() => *to == DataType::Double,
        _ => from.is_numeric() && to.is_numeric() && numeric_rank(from) <= numeric_rank(to),
    }
}

/// The type that `meet` gives for all of `types`, or VOID if there are none.
pub(crate) fn meeting_type<'a>(
    types: impl IntoIterator<Item = &'a DataType>,
    meet: fn(&DataType, &DataType) -> Option<DataType>,
) -> Result<DataType> {
    types.into_iter().try_fold(DataType::Void, |all, next| {
        meet(&all, next).ok_or_else(|| Error::invalid(format!("{all} and {next} have no common type")))
    })
}

/// The type in which a value takes part in arithmetic, if it can.
pub(crate) fn as_number(data_type: &DataType) -> Option<DataType> {
    match data_type {
        _ if data_type.is_numeric() => Some(data_type.clone()),
        _ => (data_type.is_text() || *data_type == DataType::Void).then_some(DataType::Double),
    }
}

/// The precision and scale that hold every value of an exact type.
pub(crate) fn digits(data_type: &DataType) -> Option<(u8, u8)> {
    match *data_type {
        DataType::TinyInt => Some((3, 0)),
        DataType::SmallInt => Some((5, 0)),
        DataType::Int => Some((10, 0)),
        DataType::BigInt => Some((19, 0)),
        DataType::Decimal { precision, scale } => Some((precision, scale)),
        _ => None,
    }
}

/// A DECIMAL whose precision is cut to the most there can be.
pub(crate) fn decimal(precision: u8, scale: u8) -> DataType {
    DataType::Decimal { precision: precision.clamp(1, MAX_PRECISION), scale: scale.min(MAX_PRECISION) }
}

pub(crate) fn is_time(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Date | DataType::Timestamp)
}

pub(crate) fn wider_number(a: &DataType, b: &DataType) -> DataType {
    let wider = if numeric_rank(a) < numeric_rank(b) { b } else { a };
    let (DataType::Decimal { .. }, Some((p1, s1)), Some((p2, s2))) = (wider, digits(a), digits(b)) else {
        return wider.clone();
    };
    let whole = (p1 - s1).max(p2 - s2);
    let scale = s1.max(s2).min(MAX_PRECISION - whole);
    decimal(whole + scale, scale)
}

fn numeric_rank(data_type: &DataType) -> u8 {
    match data_type {
        DataType::TinyInt => 0,
        DataType::SmallInt => 1,
        DataType::Int => 2,
        DataType::BigInt => 3,
        DataType::Decimal { .. } => 4,
        DataType::Float => 5,
        _ => 6,
    }
}

fn part_by_part(a: &DataType, b: &DataType, meet: fn(&DataType, &DataType) -> Option<DataType>) -> Option<DataType> {
    match (a, b) {
        (DataType::Array(a), DataType::Array(b)) => Some(DataType::array(meet(a, b)?)),
        (DataType::Map(k1, v1), DataType::Map(k2, v2)) => Some(DataType::map(meet(k1, k2)?, meet(v1, v2)?)),
        (DataType::Struct(a), DataType::Struct(b)) if a.len() == b.len() => {
            let field = |(a, b): (&Field, &Field)| Some(Field::new(&a.name, meet(&a.data_type, &b.data_type)?));
            a.iter().zip(b.iter()).map(field).collect::<Option<_>>().map(DataType::Struct)
        }
        _ => (a == b).then(|| a.clone()),
    }
}
