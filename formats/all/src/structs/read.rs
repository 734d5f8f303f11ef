//! From values to the user's types.

use hivelet_serde::{Block, Location, Result, Row, Schema, Value};
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, Visitor};
use serde::forward_to_deserialize_any;

use super::Failure;

pub(crate) fn rows<T: DeserializeOwned>(
    schema: Schema,
    mut blocks: impl Iterator<Item = Result<Block>>,
) -> impl Iterator<Item = Result<T>> {
    let (mut block, mut next, mut count) = (Block::default(), 0, 0);
    std::iter::from_fn(move || {
        while next == block.len() {
            match blocks.next()? {
                Ok(more) => (block, next) = (more, 0),
                Err(error) => return Some(Err(error)),
            }
        }
        (next, count) = (next + 1, count + 1);
        let row = T::deserialize(Item::Row(&schema, block.row(next - 1)));
        Some(row.map_err(|Failure(error)| error.at(Location::Row(count))))
    })
}

#[derive(Clone, Copy)]
enum Item<'a> {
    Row(&'a Schema, Row<'a>),
    Value(Value<'a>),
}

impl<'a> Item<'a> {
    /// The fields of a row or a struct. `wanted` has the names that the user's struct knows them by.
    fn fields(self, wanted: &'static [&'static str]) -> Option<Fields<'a>> {
        let schema = match self {
            Self::Row(schema, _) => schema,
            Self::Value(Value::Struct(fields)) => fields.fields(),
            Self::Value(_) => return None,
        };
        Some(Fields { item: self, schema, wanted, next: 0 })
    }

    fn part(self, index: usize) -> Self {
        Self::Value(match self {
            Self::Row(_, row) => row.get(index),
            Self::Value(Value::Struct(fields)) => fields.get(index),
            Self::Value(_) => Value::Null,
        })
    }
}

struct Fields<'a> {
    item: Item<'a>,
    schema: &'a Schema,
    wanted: &'static [&'static str],
    next: usize,
}

impl<'de> MapAccess<'de> for Fields<'de> {
    type Error = Failure;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Failure> {
        let Some(name) = self.schema.get(self.next).map(|field| field.name.as_str()) else { return Ok(None) };
        let is_exact = self.wanted.get(self.next) == Some(&name) || self.wanted.contains(&name);
        let respelt = self.wanted.iter().find(|wanted| !is_exact && wanted.eq_ignore_ascii_case(name));
        seed.deserialize(respelt.map_or(name, |wanted| wanted).into_deserializer()).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Failure> {
        self.next += 1;
        let value = seed.deserialize(self.item.part(self.next - 1));
        value.map_err(|Failure(error)| Failure(error.in_column(&self.schema[self.next - 1].name)))
    }
}

impl<'de> IntoDeserializer<'de, Failure> for Item<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// A value as text. A timestamp is in ISO 8601, as libraries for times expect.
fn text(value: Value<'_>) -> String {
    if let Value::Timestamp(_) = value { value.to_string().replace(' ', "T") } else { value.to_string() }
}

macro_rules! numbers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
            match self {
                Self::Value(Value::Decimal(number)) if number.normalize().scale == 0 => {
                    let whole = number.normalize().unscaled;
                    match (i64::try_from(whole), u64::try_from(whole)) {
                        (Ok(whole), _) => visitor.visit_i64(whole),
                        (_, Ok(whole)) => visitor.visit_u64(whole),
                        _ if stringify!($method).ends_with("128") => visitor.visit_i128(whole),
                        _ => visitor.visit_f64(number.to_f64()),
                    }
                }
                Self::Value(Value::Decimal(number)) => visitor.visit_f64(number.to_f64()),
                _ => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Item<'de> {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        let value = match self {
            Self::Row(..) | Self::Value(Value::Struct(_)) => return self.deserialize_struct("", &[], visitor),
            Self::Value(value) => value,
        };
        match value {
            Value::Null => visitor.visit_unit(),
            Value::Boolean(value) => visitor.visit_bool(value),
            Value::Float(value) => visitor.visit_f32(value),
            Value::Double(value) => visitor.visit_f64(value),
            Value::Binary(bytes) => visitor.visit_borrowed_bytes(bytes),
            Value::Array(items) => SeqDeserializer::new(items.iter().map(Item::Value)).deserialize_any(visitor),
            Value::Map(entries) => {
                MapDeserializer::new(entries.iter().map(|(key, value)| (Item::Value(key), Item::Value(value))))
                    .deserialize_any(visitor)
            }
            Value::Union(union) => Self::Value(union.value()).deserialize_any(visitor),
            _ if let Some(number) = value.as_i64() => visitor.visit_i64(number),
            _ if let Some(bytes) = value.as_bytes() => match str::from_utf8(bytes) {
                Ok(text) => visitor.visit_borrowed_str(text),
                Err(_) => visitor.visit_borrowed_bytes(bytes),
            },
            _ => visitor.visit_string(text(value)),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        if let Self::Value(Value::Null) = self { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Failure> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        wanted: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Failure> {
        match self.fields(wanted) {
            Some(fields) => visitor.visit_map(fields),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        match (self.fields(&[]), self) {
            (Some(fields), _) => {
                SeqDeserializer::new((0..fields.schema.len()).map(|index| self.part(index))).deserialize_any(visitor)
            }
            (_, Self::Value(value)) if let Some(bytes) = value.as_bytes() => {
                SeqDeserializer::new(bytes.iter().copied()).deserialize_any(visitor)
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Failure> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, _: usize, visitor: V) -> Result<V::Value, Failure> {
        self.deserialize_seq(visitor)
    }

    /// A column of digits may have been inferred to be numbers, where the user means text.
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self {
            Self::Value(value @ (Value::Boolean(_) | Value::Float(_) | Value::Double(_))) => {
                visitor.visit_string(text(value))
            }
            Self::Value(value) if value.as_i64().is_some() => visitor.visit_string(text(value)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Failure> {
        match self {
            Self::Value(value) if let Some(name) = value.as_bytes() => {
                visitor.visit_enum(String::from_utf8_lossy(name).into_deserializer())
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        visitor.visit_unit()
    }

    numbers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128 deserialize_f32 deserialize_f64
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }

    forward_to_deserialize_any! { bool char str bytes byte_buf unit unit_struct map identifier }
}
