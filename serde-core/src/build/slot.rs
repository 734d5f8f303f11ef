//! The place for one value, and Hive's text form as the way into it.
#![allow(clippy::unit_arg, reason = "`Some(values.push(..))` says that the slot was written")]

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
        let written = match (&mut self.builder.storage, &self.builder.data_type) {
            (Storage::Bytes(values), DataType::String | DataType::Binary) => Some(values.push(text)),
            (Storage::Bytes(values), &DataType::Varchar(length)) => {
                Some(values.push(scalar::truncate_chars(text, length.into())))
            }
            (Storage::Bytes(values), &DataType::Char(length)) => {
                Some(values.push(scalar::trim_padding(scalar::truncate_chars(text, length.into()))))
            }
            (Storage::I64(values), _) => scalar::parse_integer(text).map(|value| values.push(value)),
            (Storage::I32(values), DataType::Int) => narrow_integer(text).map(|value| values.push(value)),
            (Storage::I16(values), _) => narrow_integer(text).map(|value| values.push(value)),
            (Storage::I8(values), _) => narrow_integer(text).map(|value| values.push(value)),
            (Storage::F64(values), _) => scalar::parse_double(text).map(|value| values.push(value)),
            (Storage::F32(values), _) => scalar::parse_float(text).map(|value| values.push(value)),
            (Storage::I128(values), &DataType::Decimal { precision, scale }) => {
                Decimal::parse(text, precision, scale).map(|decimal| values.push(decimal.unscaled))
            }
            (Storage::I32(values), DataType::Date) => Date::parse(text).map(|date| values.push(date.0)),
            (Storage::I128(values), DataType::Timestamp) => Timestamp::parse(text).map(|time| values.push(time.0)),
            (Storage::Boolean(values), _) => scalar::parse_boolean(text).map(|value| values.push(value)),
            _ => None,
        };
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
