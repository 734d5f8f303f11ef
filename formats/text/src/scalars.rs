//! The text of a primitive value in a file, where it differs from what the core reads and prints.

use hivelet_serde::java::TimestampFormats;
use hivelet_serde::{DataType, Properties, Result, Slot, Timestamp, Value, scalar};

/// The properties that say how primitives are spelt.
#[derive(Clone)]
pub(crate) struct Scalars {
    timestamp_formats: Option<TimestampFormats>,
    date_formats: Option<TimestampFormats>,
    short_booleans: bool,
    reads_base64: bool,
}

impl Scalars {
    pub fn new(properties: &Properties) -> Result<Self> {
        Ok(Self {
            timestamp_formats: properties.get("timestamp.formats").map(TimestampFormats::new).transpose()?,
            date_formats: properties.get("date.formats").map(TimestampFormats::new).transpose()?,
            short_booleans: properties.flag("hive.lazysimple.extended_boolean_literal").unwrap_or(false),
            reads_base64: properties.flag("hive.serialization.decode.binary.as.base64").unwrap_or(true),
        })
    }

    /// Whether any text that the core reads as a value of this type means that value here too.
    pub fn defers_to_core(&self, data_type: &DataType) -> bool {
        match data_type {
            DataType::Binary => !self.reads_base64,
            DataType::Timestamp => self.timestamp_formats.is_none(),
            DataType::Date => self.date_formats.is_none(),
            _ => !data_type.is_nested(),
        }
    }

    /// What the table's patterns for a DATE or a TIMESTAMP make of `text`.
    pub fn by_pattern(&self, text: &[u8], data_type: &DataType) -> Option<Timestamp> {
        if *data_type == DataType::Date { &self.date_formats } else { &self.timestamp_formats }.as_ref()?.parse(text)
    }

    #[inline]
    pub fn read(&self, text: &[u8], slot: Slot<'_>) {
        match (slot.data_type(), text) {
            (DataType::Binary, _) if self.reads_base64 => slot.text_with(|bytes| {
                // As in Hive, what is not Base64 is taken as it is.
                let start = bytes.len();
                if !scalar::decode_base64(text, bytes) || bytes.len() == start {
                    bytes.truncate(start);
                    bytes.extend_from_slice(text);
                }
            }),
            (DataType::Boolean, b"t" | b"T" | b"1") if self.short_booleans => slot.boolean(true),
            (DataType::Boolean, b"f" | b"F" | b"0") if self.short_booleans => slot.boolean(false),
            (time @ (DataType::Date | DataType::Timestamp), _) => match self.by_pattern(text, time) {
                Some(timestamp) => slot.timestamp(timestamp),
                None => slot.text(text),
            },
            _ => slot.text(text),
        }
    }

    /// Appends a primitive that is not NULL. Strings keep their bytes, UTF-8 or not.
    #[inline]
    pub fn write(&self, value: Value<'_>, out: &mut Vec<u8>) {
        match value {
            Value::String(text) => out.extend_from_slice(text),
            Value::Char(padded) => {
                out.extend_from_slice(padded.text);
                out.resize(out.len() + padded.padding(), b' ');
            }
            Value::Binary(bytes) if self.reads_base64 => scalar::write_base64(bytes, out),
            Value::Binary(bytes) => out.extend_from_slice(bytes),
            _ => value.write_text(out),
        }
    }
}
