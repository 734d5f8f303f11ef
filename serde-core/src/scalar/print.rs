//! Values as Hive's command line prints them.

use std::fmt;

use super::{write_double, write_float, write_integer, write_quoted, write_utf8};
use crate::{Date, Decimal, IntervalDayTime, IntervalYearMonth, Timestamp, Value};

impl Value<'_> {
    /// Appends what Hive's command line prints for a column: `NULL`, decimals and CHARs padded, nested values in
    /// a form like JSON, and U+FFFD for bytes that are not UTF-8.
    pub fn write_text(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Null => out.extend_from_slice(b"NULL"),
            Self::Boolean(value) => out.extend_from_slice(if value { b"true" } else { b"false" }),
            Self::TinyInt(value) => write_integer(value.into(), out),
            Self::SmallInt(value) => write_integer(value.into(), out),
            Self::Int(value) => write_integer(value.into(), out),
            Self::BigInt(value) => write_integer(value, out),
            Self::Float(value) => write_float(value, out),
            Self::Double(value) => write_double(value, out),
            Self::Decimal(value) => value.write_text(out),
            Self::String(bytes) | Self::Binary(bytes) => write_utf8(bytes, out),
            Self::Char(value) => {
                write_utf8(value.text, out);
                out.resize(out.len() + value.padding(), b' ');
            }
            Self::Date(value) => value.write_text(out),
            Self::Timestamp(value) => value.write_text(out),
            Self::IntervalYearMonth(value) => value.write_text(out),
            Self::IntervalDayTime(value) => value.write_text(out),
            Self::Array(items) => write_list(b"[]", items.iter(), out, |item, out| item.write_nested(out)),
            Self::Map(entries) => write_entries(entries.iter(), out),
            Self::Struct(values) => write_entries(values.fields().names().map(Value::from).zip(values.iter()), out),
            Self::Union(union) => write_entries([(Value::Int(union.tag() as i32), union.value())].into_iter(), out),
        }
    }

    /// Appends the text that [`Slot::text`](crate::Slot::text) reads back as this primitive value. Strings and BINARY are
    /// their own bytes, a CHAR has no padding, and NULL is nothing.
    pub fn write_field(&self, out: &mut Vec<u8>) {
        match self.as_bytes() {
            Some(bytes) => out.extend_from_slice(bytes),
            None if self.is_null() => {}
            None => self.write_text(out),
        }
    }

    fn write_nested(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Null => out.extend_from_slice(b"null"),
            Self::Decimal(value) => value.normalize().write_text(out),
            Self::String(text) => write_quoted(text, out),
            Self::Char(value) => {
                write_quoted(value.text, out);
                out.pop();
                out.resize(out.len() + value.padding(), b' ');
                out.push(b'"');
            }
            Self::Date(_) | Self::Timestamp(_) | Self::IntervalYearMonth(_) | Self::IntervalDayTime(_) => {
                out.push(b'"');
                self.write_text(out);
                out.push(b'"');
            }
            _ => self.write_text(out),
        }
    }
}

fn write_entries<'a>(entries: impl Iterator<Item = (Value<'a>, Value<'a>)>, out: &mut Vec<u8>) {
    write_list(b"{}", entries, out, |(key, value), out| {
        key.write_nested(out);
        out.push(b':');
        value.write_nested(out);
    });
}

fn write_list<T>(ends: &[u8; 2], items: impl Iterator<Item = T>, out: &mut Vec<u8>, write: impl Fn(T, &mut Vec<u8>)) {
    out.push(ends[0]);
    for (index, item) in items.enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write(item, out);
    }
    out.push(ends[1]);
}

macro_rules! display_as_text {
    ($($scalar:ty),*) => {$(
        impl fmt::Display for $scalar {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut text = Vec::new();
                self.write_text(&mut text);
                f.pad(&String::from_utf8_lossy(&text))
            }
        }
    )*};
}
display_as_text!(Value<'_>, Decimal, Date, Timestamp, IntervalYearMonth, IntervalDayTime);
