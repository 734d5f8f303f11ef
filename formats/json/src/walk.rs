//! A view of a record's structure, for code that has no schema yet.

use std::borrow::Cow;

use fearless_simd::{Level, dispatch};
use hivelet_serde::Result;

use crate::{
    framing::check_length,
    parser::{Fault, Lacks, Parser, Tape},
    token::{Children, Kind, Parsed, Token, unescape},
};

/// Parses one record after another, in the same memory.
///
/// ```
/// use hivelet_json::{Json, JsonReader};
///
/// let mut reader = JsonReader::default();
/// let Json::Object(members) = reader.read(br#"{"id": 7, "tags": []}"#)? else { panic!() };
/// let keys: Vec<_> = members.members().map(|(key, _)| key).collect();
/// assert_eq!(keys, [&b"id"[..], b"tags"]);
/// # Ok::<(), hivelet_serde::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct JsonReader(Tape);

impl JsonReader {
    /// The one value in `record`. The framing of any JSON table finds the records of a file.
    pub fn read<'a>(&'a mut self, record: &'a [u8]) -> Result<Json<'a>> {
        check_length(record)?;
        self.0.tokens.clear();
        let read = dispatch!(Level::new(), simd => {
            let parser = Parser { simd, bytes: record, lenient: false };
            parser.value::<true>(0, &mut self.0).map(|(token, end)| (token, parser.space(end)))
        });
        match read {
            Ok((token, end)) if end == record.len() => {
                Ok(Json::new(Parsed { bytes: record, tokens: &self.0.tokens }, token))
            }
            Ok((_, at)) => Err(Fault { at, lacks: Lacks::End }.describe(record, 0)),
            Err(fault) => Err(fault.describe(record, 0)),
        }
    }
}

/// A value. Numbers keep their spelling.
#[derive(Clone, Debug)]
pub enum Json<'a> {
    /// `null`.
    Null,
    /// `true` or `false`.
    Boolean(bool),
    /// Digits, of any length, after an optional minus.
    Integer(&'a [u8]),
    /// A number with a fraction or an exponent, or `NaN`, `Infinity` or `-Infinity`.
    Number(&'a [u8]),
    /// A string, with its escapes undone.
    String(Cow<'a, [u8]>),
    /// An array.
    Array(JsonItems<'a>),
    /// An object. See [`JsonItems::members`].
    Object(JsonItems<'a>),
}

impl<'a> Json<'a> {
    fn new(parsed: Parsed<'a>, token: Token) -> Self {
        let items = || JsonItems { parsed, children: parsed.children(token) };
        match token.kind() {
            Kind::Null => Self::Null,
            Kind::Boolean => Self::Boolean(parsed.raw(token) == b"true"),
            Kind::Integer => Self::Integer(parsed.raw(token)),
            Kind::Number => Self::Number(parsed.raw(token)),
            Kind::String => Self::String(parsed.raw(token).into()),
            Kind::Escaped => {
                let mut text = Vec::new();
                unescape(parsed.raw(token), &mut text);
                Self::String(text.into())
            }
            Kind::Array => Self::Array(items()),
            Kind::Object => Self::Object(items()),
        }
    }
}

/// The items of an array, or the keys and values of an object in turn.
#[derive(Clone, Debug)]
pub struct JsonItems<'a> {
    parsed: Parsed<'a>,
    children: Children<'a>,
}

impl<'a> JsonItems<'a> {
    /// Each key of an object with its value, repeated keys included.
    pub fn members(mut self) -> impl Iterator<Item = (Cow<'a, [u8]>, Json<'a>)> {
        std::iter::from_fn(move || match self.next()? {
            Json::String(key) => Some((key, self.next()?)),
            _ => None,
        })
    }
}

impl<'a> Iterator for JsonItems<'a> {
    type Item = Json<'a>;

    fn next(&mut self) -> Option<Json<'a>> {
        self.children.next().map(|token| Json::new(self.parsed, token))
    }
}
