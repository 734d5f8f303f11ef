//! A serializer that only lists what it is given, so that typing it and writing it are plain code.

use std::ops::Range;

use hivelet_serde::{Decimal, Value};
use serde::ser::{self, Error as _, Impossible, Serialize};

use super::Failure;

/// One serialized value. Its memory is used again for the next.
#[derive(Default)]
pub(crate) struct Tape {
    tokens: Vec<Token>,
    bytes: Vec<u8>,
    /// The nested values that have not ended.
    open: Vec<usize>,
}

enum Token {
    Scalar(Value<'static>),
    Text(Range<usize>),
    Bytes(Range<usize>),
    /// With how many tokens are inside it.
    Nested(Nesting, usize),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nesting {
    List,
    Tuple,
    /// Keys and values take turns.
    Map,
    /// Names and values take turns.
    Struct,
}

/// A value on a tape.
#[derive(Clone, Copy)]
pub(super) enum Node<'a> {
    Scalar(Value<'a>),
    Nested(Nesting, Nodes<'a>),
}

#[derive(Clone, Copy)]
pub(super) struct Nodes<'a> {
    tokens: &'a [Token],
    bytes: &'a [u8],
}

impl<'a> Nodes<'a> {
    pub fn pairs(mut self) -> impl Iterator<Item = (Node<'a>, Node<'a>)> {
        std::iter::from_fn(move || self.next().zip(self.next()))
    }
}

impl<'a> Iterator for Nodes<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        Some(match self.tokens.split_off_first()? {
            Token::Scalar(value) => Node::Scalar(*value),
            Token::Text(range) => Node::Scalar(Value::String(&self.bytes[range.clone()])),
            Token::Bytes(range) => Node::Scalar(Value::Binary(&self.bytes[range.clone()])),
            &Token::Nested(nesting, len) => {
                Node::Nested(nesting, Self { tokens: self.tokens.split_off(..len)?, ..*self })
            }
        })
    }
}

impl Tape {
    pub(super) fn record(&mut self, value: &impl Serialize) -> hivelet_serde::Result<Node<'_>> {
        self.tokens.clear();
        self.bytes.clear();
        self.open.clear();
        value.serialize(&mut *self).map_err(|Failure(error)| error)?;
        Ok(Nodes { tokens: &self.tokens, bytes: &self.bytes }.next().unwrap_or(Node::Scalar(Value::Null)))
    }

    fn scalar(&mut self, value: impl Into<Value<'static>>) -> Result<(), Failure> {
        self.tokens.push(Token::Scalar(value.into()));
        Ok(())
    }

    fn copy(&mut self, token: fn(Range<usize>) -> Token, bytes: &[u8]) -> Result<(), Failure> {
        self.tokens.push(token(self.bytes.len()..self.bytes.len() + bytes.len()));
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    fn begin(&mut self, nesting: Nesting) -> Result<&mut Self, Failure> {
        self.open.push(self.tokens.len());
        self.tokens.push(Token::Nested(nesting, 0));
        Ok(self)
    }

    fn close(&mut self) -> Result<(), Failure> {
        if let Some([Token::Nested(_, len), inside @ ..]) = self.open.pop().map(|start| &mut self.tokens[start..]) {
            *len = inside.len();
        }
        Ok(())
    }
}

fn variant_with_data<T>(name: &str, variant: &str) -> Result<T, Failure> {
    Err(Failure::custom(format!(
        "{name}::{variant} holds data; give the enum #[serde(tag = \"...\")] or #[serde(untagged)]"
    )))
}

macro_rules! scalars {
    ($($method:ident($source:ty as $hive:ty))*) => {$(
        fn $method(self, value: $source) -> Result<(), Failure> {
            self.scalar(<$hive>::from(value))
        }
    )*};
}

impl ser::Serializer for &mut Tape {
    type Ok = ();
    type Error = Failure;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeTupleVariant = Impossible<(), Failure>;
    type SerializeStructVariant = Impossible<(), Failure>;

    scalars! {
        serialize_bool(bool as bool) serialize_f32(f32 as f32) serialize_f64(f64 as f64)
        serialize_i8(i8 as i8) serialize_i16(i16 as i16) serialize_i32(i32 as i32) serialize_i64(i64 as i64)
        serialize_u8(u8 as i16) serialize_u16(u16 as i32) serialize_u32(u32 as i64)
    }

    fn serialize_u64(self, value: u64) -> Result<(), Failure> {
        self.serialize_i128(value.into())
    }

    fn serialize_i128(self, unscaled: i128) -> Result<(), Failure> {
        match i64::try_from(unscaled) {
            Ok(small) => self.scalar(small),
            Err(_) => self.scalar(Decimal { unscaled, scale: 0 }),
        }
    }

    fn serialize_char(self, value: char) -> Result<(), Failure> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, value: &str) -> Result<(), Failure> {
        self.copy(Token::Text, value.as_bytes())
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<(), Failure> {
        self.copy(Token::Bytes, value)
    }

    fn serialize_none(self) -> Result<(), Failure> {
        self.scalar(Value::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Failure> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result<(), Failure> {
        self.serialize_none()
    }

    fn serialize_unit_struct(self, _: &str) -> Result<(), Failure> {
        self.serialize_none()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<(), Failure> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<(), Failure> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: ?Sized>(self, name: &str, _: u32, variant: &str, _: &T) -> Result<(), Failure> {
        variant_with_data(name, variant)
    }

    fn serialize_tuple_variant(
        self,
        name: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Impossible<(), Failure>, Failure> {
        variant_with_data(name, variant)
    }

    fn serialize_struct_variant(
        self,
        name: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Impossible<(), Failure>, Failure> {
        variant_with_data(name, variant)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Failure> {
        self.begin(Nesting::List)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, Failure> {
        self.begin(Nesting::Tuple)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Self, Failure> {
        self.begin(Nesting::Tuple)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self, Failure> {
        self.begin(Nesting::Map)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Self, Failure> {
        self.begin(Nesting::Struct)
    }
}

macro_rules! nested {
    ($($trait:ident { $($method:ident($($name:ident)?))* })*) => {$(
        impl ser::$trait for &mut Tape {
            type Ok = ();
            type Error = Failure;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<(), Failure> {
                $(self.scalar($name)?;)?
                value.serialize(&mut **self)
            })*

            fn end(self) -> Result<(), Failure> {
                self.close()
            }
        }
    )*};
}

nested! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(name) }
}
