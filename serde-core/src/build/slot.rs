//! The place for one value, and Hive's text form as the way into it.

use super::ColumnBuilder;
use super::column::Storage;
use crate::{DataType, Date, Decimal, Timestamp, scalar};

/// The place for one value. It is NULL until it is written.
///
/// Each method converts to the slot's type. A value that the type cannot hold leaves the slot NULL, and is counted
/// for the report that follows a statement.
pub struct Slot<'a> {
    pub(super) builder: &'a mut ColumnBuilder,
}

/// Picks the parser and the vector for a builder's type once, and runs `$fixed` with them.
macro_rules! with_parser {
    ($builder:expr, |$vector:ident, $parse:ident| $fixed:expr, $other:expr) => {{
        macro_rules! run {
            ($values:expr, $parser:expr) => {{
                let ($vector, $parse) = ($values, $parser);
                $fixed
            }};
        }
        match (&mut $builder.storage, &$builder.data_type) {
            (Storage::I64(values), _) => run!(values, scalar::parse_integer),
            (Storage::I32(values), DataType::Int) => run!(values, narrow_integer),
            (Storage::I32(values), DataType::Date) => run!(values, |text| Date::parse(text).map(|date| date.0)),
            (Storage::I128(values), &DataType::Decimal { precision, scale }) => {
                run!(values, |text| Decimal::parse(text, precision, scale).map(|decimal| decimal.unscaled))
            }
            (Storage::I128(values), DataType::Timestamp) => run!(values, |text| Timestamp::parse(text).map(|at| at.0)),
            (Storage::F64(values), _) => run!(values, scalar::parse_double),
            (Storage::F32(values), _) => run!(values, scalar::parse_float),
            (Storage::I16(values), _) => run!(values, narrow_integer),
            (Storage::I8(values), _) => run!(values, narrow_integer),
            (Storage::Boolean(values), _) => run!(values, scalar::parse_boolean),
            _ => $other,
        }
    }};
}

#[inline(always)]
fn narrow_integer<T: TryFrom<i64>>(text: &[u8]) -> Option<T> {
    scalar::parse_integer(text)?.try_into().ok()
}

impl Slot<'_> {
    /// The type of value that the slot holds.
    #[inline]
    pub fn data_type(&self) -> &DataType {
        &self.builder.data_type
    }

    /// Writes the value that `text` spells, by the rules of Hive's text files.
    ///
    /// Strings and BINARY take the bytes as they are. For other types, empty text is a NULL that is not counted.
    #[inline]
    pub fn text(self, text: &[u8]) {
        let written = with_parser!(
            self.builder,
            |values, parse| parse(text).map(|value| values.push(value)),
            self.builder.push_bytes(text)
        );
        match written {
            Some(()) => self.builder.filled += 1,
            None if text.is_empty() => {}
            None => self.reject(text),
        }
    }

    /// Writes the string that `write` appends to a buffer, which saves a copy.
    #[inline]
    pub fn text_with<R>(self, write: impl FnOnce(&mut Vec<u8>) -> R) -> R {
        if let (Storage::Bytes(bytes), DataType::String | DataType::Binary) =
            (&mut self.builder.storage, &self.builder.data_type)
        {
            self.builder.filled += 1;
            return bytes.push_with(write);
        }
        let mut text = std::mem::take(&mut self.builder.scratch);
        text.clear();
        let result = write(&mut text);
        Slot { builder: self.builder }.text(&text);
        self.builder.scratch = text;
        result
    }

    /// Has `write` fill the slot. If it gives up by returning false, all that it wrote is dropped and `text` is rejected.
    pub fn write_or_reject(self, text: &[u8], write: impl FnOnce(Slot<'_>) -> bool) {
        let position = self.builder.filled;
        if !write(Slot { builder: self.builder }) {
            self.builder.resize(position);
            self.builder.slot_at(position).reject(text);
        }
    }

    /// Leaves the slot NULL and counts `text` as a value that it could not hold.
    pub fn reject(self, text: &[u8]) {
        self.builder.reject(self.builder.filled, text);
    }
}

impl ColumnBuilder {
    /// Appends each of `texts` as by [`Slot::text`], and `None` as NULL, in a loop made for the column's type.
    #[inline]
    pub fn extend_text<'t>(&mut self, mut texts: impl Iterator<Item = Option<&'t [u8]>>) {
        self.resize(self.len);
        self.reserve(texts.size_hint().0);
        loop {
            // The typed loop runs until a text is NULL or bad, so that it holds nothing but the parser.
            let mut count = 0;
            let unparsed = with_parser!(
                self,
                |values, parse| texts.find(|text| text
                    .and_then(parse)
                    .map(|value| values.push(value))
                    .map(|()| count += 1)
                    .is_none()),
                match (&mut self.storage, &self.data_type) {
                    (Storage::Bytes(bytes), DataType::String | DataType::Binary) => {
                        texts.find(|text| text.map(|text| bytes.push(text)).map(|()| count += 1).is_none())
                    }
                    _ => texts.next(),
                }
            );
            self.filled += count;
            self.len = self.filled;
            let Some(mut text) = unparsed else { return };
            while text.is_none() {
                self.len += 1;
                let Some(next) = texts.next() else { return };
                text = next;
            }
            self.push().text(text.unwrap_or_default());
            if self.filled != self.len {
                self.resize(self.len);
            }
        }
    }

    #[inline]
    fn push_bytes(&mut self, text: &[u8]) -> Option<()> {
        let Storage::Bytes(bytes) = &mut self.storage else { return None };
        bytes.push(match self.data_type {
            DataType::Varchar(length) => scalar::truncate_chars(text, length.into()),
            DataType::Char(length) => {
                let text = scalar::truncate_chars(text, length.into());
                &text[..text.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1)]
            }
            _ => text,
        });
        Some(())
    }
}
