//! One borrowed value of any type.

use std::fmt;

use super::{Column, Values};
use crate::{DataType, Date, Decimal, IntervalDayTime, IntervalYearMonth, Schema, Timestamp};

/// One value, borrowed from a column or from the caller.
///
/// `==` is structural, not SQL's: NULL equals NULL, NaN differs from NaN, and types are not converted.
#[derive(Clone, Copy, PartialEq)]
pub enum Value<'a> {
    /// NULL, of any type.
    Null,
    /// A BOOLEAN.
    Boolean(bool),
    /// A TINYINT.
    TinyInt(i8),
    /// A SMALLINT.
    SmallInt(i16),
    /// An INT.
    Int(i32),
    /// A BIGINT.
    BigInt(i64),
    /// A FLOAT.
    Float(f32),
    /// A DOUBLE.
    Double(f64),
    /// A DECIMAL, at its column's scale.
    Decimal(Decimal),
    /// A STRING or VARCHAR. The bytes need not be UTF-8.
    String(&'a [u8]),
    /// A CHAR.
    Char(Char<'a>),
    /// A BINARY.
    Binary(&'a [u8]),
    /// A DATE.
    Date(Date),
    /// A TIMESTAMP.
    Timestamp(Timestamp),
    /// An INTERVAL YEAR TO MONTH.
    IntervalYearMonth(IntervalYearMonth),
    /// An INTERVAL DAY TO SECOND.
    IntervalDayTime(IntervalDayTime),
    /// An ARRAY.
    Array(ArrayValue<'a>),
    /// A MAP.
    Map(MapValue<'a>),
    /// A STRUCT.
    Struct(StructValue<'a>),
    /// A UNIONTYPE.
    Union(UnionValue<'a>),
}

impl<'a> Value<'a> {
    /// Whether this is NULL.
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The number, if this is an integer of any width.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Self::TinyInt(value) => Some(value.into()),
            Self::SmallInt(value) => Some(value.into()),
            Self::Int(value) => Some(value.into()),
            Self::BigInt(value) => Some(value),
            _ => None,
        }
    }

    /// The bytes, if this is a string of any kind or a BINARY. A CHAR comes without its padding.
    #[inline]
    pub fn as_bytes(&self) -> Option<&'a [u8]> {
        match *self {
            Self::String(bytes) | Self::Binary(bytes) | Self::Char(Char { text: bytes, .. }) => Some(bytes),
            _ => None,
        }
    }
}

/// Tells all values of a type apart, which the printed form does not.
impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Array(items) => items.fmt(f),
            Self::Map(entries) => entries.fmt(f),
            Self::Struct(fields) => fields.fmt(f),
            Self::Union(union) => union.fmt(f),
            Self::String(bytes) | Self::Binary(bytes) | Self::Char(Char { text: bytes, .. }) => {
                match str::from_utf8(bytes) {
                    Ok(text) => text.fmt(f),
                    Err(_) => write!(f, "b\"{}\"", bytes.escape_ascii()),
                }
            }
            _ => fmt::Display::fmt(self, f),
        }
    }
}

macro_rules! value_from {
    ($($variant:ident($source:ty)),*) => {$(
        impl From<$source> for Value<'_> {
            fn from(value: $source) -> Self {
                Self::$variant(value)
            }
        }
    )*};
}
value_from!(
    Boolean(bool),
    TinyInt(i8),
    SmallInt(i16),
    Int(i32),
    BigInt(i64),
    Float(f32),
    Double(f64),
    Decimal(Decimal),
    Date(Date),
    Timestamp(Timestamp),
    IntervalYearMonth(IntervalYearMonth),
    IntervalDayTime(IntervalDayTime)
);

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::String(text.as_bytes())
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// A CHAR: text with no trailing spaces, and the width that it prints at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Char<'a> {
    /// The text, without its padding.
    pub text: &'a [u8],
    /// The declared length, in characters.
    pub width: u8,
}

impl Char<'_> {
    /// How many spaces bring the text to its width.
    pub fn padding(&self) -> usize {
        usize::from(self.width).saturating_sub(self.text.iter().filter(|&&byte| byte & 0xC0 != 0x80).count())
    }
}

/// The items of an ARRAY.
#[derive(Clone, Copy)]
pub struct ArrayValue<'a> {
    pub(super) items: &'a Column,
    pub(super) start: u32,
    pub(super) end: u32,
}

impl<'a> ArrayValue<'a> {
    /// How many items there are.
    pub fn len(&self) -> usize {
        (self.end - self.start) as usize
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    /// The item at `index`, or NULL past the end.
    pub fn get(&self, index: usize) -> Value<'a> {
        if index < self.len() { self.items.value(self.start as usize + index) } else { Value::Null }
    }

    /// The items in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Value<'a>> + ExactSizeIterator + Clone + use<'a> {
        let items = self.items;
        (self.start..self.end).map(move |index| items.value(index as usize))
    }

    /// The type of the items.
    pub fn item_type(&self) -> &'a DataType {
        self.items.data_type()
    }
}

/// The entries of a MAP, in the order they were written.
#[derive(Clone, Copy)]
pub struct MapValue<'a> {
    pub(super) entries: &'a [Column; 2],
    pub(super) start: u32,
    pub(super) end: u32,
}

impl<'a> MapValue<'a> {
    /// How many entries there are.
    pub fn len(&self) -> usize {
        self.keys().len()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    /// The keys.
    pub fn keys(&self) -> ArrayValue<'a> {
        ArrayValue { items: &self.entries[0], start: self.start, end: self.end }
    }

    /// The values, in the order of their keys.
    pub fn values(&self) -> ArrayValue<'a> {
        ArrayValue { items: &self.entries[1], start: self.start, end: self.end }
    }

    /// Each key with its value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Value<'a>, Value<'a>)> + Clone + use<'a> {
        self.keys().iter().zip(self.values().iter())
    }
}

/// The fields of a STRUCT.
#[derive(Clone, Copy)]
pub struct StructValue<'a> {
    pub(super) column: &'a Column,
    pub(super) row: usize,
}

impl<'a> StructValue<'a> {
    /// The fields' names and types.
    pub fn fields(&self) -> &'a Schema {
        let DataType::Struct(fields) = self.column.data_type() else { unreachable!("made from a struct column") };
        fields
    }

    /// The field at `index`.
    pub fn get(&self, index: usize) -> Value<'a> {
        self.column.children()[index].value(self.row)
    }

    /// The fields' values in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Value<'a>> + Clone + use<'a> {
        let row = self.row;
        self.column.children().iter().map(move |field| field.value(row))
    }
}

/// The one alternative that a UNIONTYPE holds.
#[derive(Clone, Copy)]
pub struct UnionValue<'a> {
    pub(super) column: &'a Column,
    pub(super) row: usize,
}

impl<'a> UnionValue<'a> {
    /// Which alternative it is, from 0.
    pub fn tag(&self) -> usize {
        let Values::Union { tags, .. } = self.column.values() else { unreachable!("made from a union column") };
        tags[self.row] as usize
    }

    /// The alternative's value.
    pub fn value(&self) -> Value<'a> {
        self.column.children()[self.tag()].value(self.row)
    }
}

macro_rules! compare_and_debug_by {
    ($($nested:ident => |$value:ident| $parts:expr),*) => {$(
        impl PartialEq for $nested<'_> {
            fn eq(&self, other: &Self) -> bool {
                ({ let $value = self; $parts }).eq({ let $value = other; $parts })
            }
        }

        impl fmt::Debug for $nested<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let $value = self;
                f.debug_list().entries($parts).finish()
            }
        }
    )*};
}
compare_and_debug_by!(
    ArrayValue => |array| array.iter(),
    MapValue => |map| map.iter(),
    StructValue => |fields| fields.iter(),
    UnionValue => |union| std::iter::once((union.tag(), union.value()))
);
