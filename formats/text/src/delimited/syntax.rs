//! The separators, escape and NULL marker of delimited text.

use hivelet_serde::{DataType, Error, Properties, Result, Schema};

use crate::scalars::Scalars;

/// How LazySimpleSerDe spells the value of one column. The text RCFile stores its cells this way too.
#[derive(Clone)]
pub struct FieldSyntax {
    /// One for each level of nesting. The first parts columns.
    pub(crate) separators: Vec<u8>,
    pub(crate) escape: Option<u8>,
    pub(crate) null: Vec<u8>,
    pub(super) scalars: Scalars,
    /// The bytes that a written string escapes.
    pub(super) needs_escape: [bool; 256],
}

impl FieldSyntax {
    /// The syntax that `properties` give to the columns of `schema`.
    pub fn new(schema: &Schema, properties: &Properties) -> Result<Self> {
        let first = byte_property(properties, &["field.delim", "serialization.format"]).unwrap_or(1);
        Self::with_field_separator(first, schema, properties)
    }

    pub(super) fn with_field_separator(first: u8, schema: &Schema, properties: &Properties) -> Result<Self> {
        let second = byte_property(properties, &["collection.delim", "colelction.delim"]).unwrap_or(2);
        let third = byte_property(properties, &["mapkey.delim"]).unwrap_or(3);
        // Hive passes over tab, LF, form feed, CR and ESC.
        let deeper = (4..=8).chain([11]).chain(14..=26).chain(28..=31).chain(128..=255);
        let mut separators: Vec<u8> = [first, second, third].into_iter().chain(deeper).collect();
        let needed = 1 + schema.iter().map(|field| levels(&field.data_type)).max().unwrap_or(0);
        if needed > separators.len() {
            let cause = format!("the columns nest {needed} levels deep, and delimited text has {}", separators.len());
            return Err(Error::limit(cause));
        }
        separators.truncate(needed.max(8));

        let escape = properties.get("escape.delim").map(|escape| to_byte(escape).unwrap_or(b'\\'));
        // A byte that separates never escapes.
        let escape = escape.filter(|escape| !separators[..needed].contains(escape));
        let mut needs_escape = [false; 256];
        for &byte in separators.iter().chain(&escape).chain(b"\n\r") {
            needs_escape[usize::from(byte)] = true;
        }
        let null: Vec<u8> = properties.get("serialization.null.format").unwrap_or(r"\N").into();
        if null.iter().rev().take_while(|&&byte| Some(byte) == escape).count() % 2 == 1 {
            return Err(Error::invalid("the NULL marker cannot end in the escape character"));
        }
        Ok(Self { separators, escape, null, scalars: Scalars::new(properties)?, needs_escape })
    }

    /// Where the first `separator` is that is not escaped.
    #[inline]
    pub(crate) fn find(&self, text: &[u8], separator: u8) -> Option<usize> {
        let Some(escape) = self.escape else { return find_byte(text, separator) };
        let mut at = 0;
        while *text.get(at)? != separator {
            at += 1 + usize::from(text[at] == escape);
        }
        Some(at)
    }

    /// The text before and after the first `separator` that is not escaped.
    #[inline]
    pub(crate) fn split_once<'t>(&self, text: &'t [u8], separator: u8) -> (&'t [u8], Option<&'t [u8]>) {
        self.find(text, separator).map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
    }

    /// The parts between the `separator`s that are not escaped.
    #[inline]
    pub(crate) fn split<'t>(&self, text: &'t [u8], separator: u8) -> impl Iterator<Item = &'t [u8]> {
        let mut rest = Some(text);
        std::iter::from_fn(move || {
            let (part, after) = self.split_once(rest?, separator);
            rest = after;
            Some(part)
        })
    }
}

/// Parts of nested values are mostly a few bytes long, so this goes a word at a time and sets nothing up.
#[inline]
fn find_byte(text: &[u8], byte: u8) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    let (words, rest) = text.as_chunks();
    for (index, word) in words.iter().enumerate() {
        let differences = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
        let zeros = differences.wrapping_sub(ONES) & !differences & (ONES << 7);
        if zeros != 0 {
            return Some(8 * index + zeros.trailing_zeros() as usize / 8);
        }
    }
    rest.iter().position(|&other| other == byte).map(|at| 8 * words.len() + at)
}

/// How many separators a value of this type needs.
fn levels(data_type: &DataType) -> usize {
    let own = if let DataType::Map(..) = data_type { 2 } else { usize::from(data_type.is_nested()) };
    own + data_type.children().into_iter().map(levels).max().unwrap_or(0)
}

/// The byte named by the first of `keys` that is set.
fn byte_property(properties: &Properties, keys: &[&str]) -> Option<u8> {
    to_byte(keys.iter().find_map(|key| properties.get(key))?)
}

/// As in Hive: a number from -128 to 127, or else the low byte of the first character.
fn to_byte(text: &str) -> Option<u8> {
    text.parse::<i8>().map(|number| number as u8).ok().or_else(|| Some(text.encode_utf16().next()? as u8))
}
