//! How values are put into messages, and taken out again.

use std::io;
use std::ops::Range;

use super::abi::{Incoming, Outgoing, garbled};
use crate::function::{Argument, Context, Position};
use crate::scan::{Outcome, TallyEntry};
use crate::{Block, DataType, Description, Dialect, Error, ErrorKind, Field, Format, Location, Properties, Result};
use crate::{ScanOptions, Schema, Span, TableDef, Timestamp, Wanted, WriteOptions};

pub trait Wire: Sized {
    fn put(&self, message: &mut Outgoing);

    fn take(message: &mut Incoming<'_>) -> Result<Self>;
}

/// Makes a struct travel as its fields, in the order given.
macro_rules! wire_fields {
    ($($name:ident { $($field:ident),* })*) => {$(
        impl $crate::plugin::wire::Wire for $name {
            fn put(&self, message: &mut $crate::plugin::abi::Outgoing) {
                $($crate::plugin::wire::Wire::put(&self.$field, message);)*
            }

            fn take(message: &mut $crate::plugin::abi::Incoming<'_>) -> $crate::Result<Self> {
                Ok(Self { $($field: $crate::plugin::wire::Wire::take(message)?),* })
            }
        }
    )*};
}

/// Defines structs that travel as their fields.
macro_rules! wire_struct {
    ($($(#[$doc:meta])* $visibility:vis struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        $visibility struct $name { $($(#[$field_doc])* $field: $type),* }
        $crate::plugin::wire::wire_fields!($name { $($field),* });
    )*};
}
pub(super) use {wire_fields, wire_struct};

/// Makes a type travel as another.
macro_rules! wire_as {
    ($($type:ty as $form:ty: |$value:ident| $to:expr, |$parts:pat_param| $from:expr;)*) => {$(
        impl Wire for $type {
            fn put(&self, message: &mut Outgoing) {
                let $value = self;
                <$form>::put(&$to, message);
            }

            fn take(message: &mut Incoming<'_>) -> Result<Self> {
                let $parts = <$form>::take(message)?;
                $from
            }
        }
    )*};
}

macro_rules! wire_numbers {
    ($($number:ty),*) => {$(
        impl Wire for $number {
            #[inline]
            fn put(&self, message: &mut Outgoing) {
                message.bytes.extend(self.to_le_bytes());
            }

            #[inline]
            fn take(message: &mut Incoming<'_>) -> Result<Self> {
                let (bytes, rest) = message.bytes.split_first_chunk().ok_or_else(garbled)?;
                message.bytes = rest;
                Ok(Self::from_le_bytes(*bytes))
            }
        }
    )*};
}
wire_numbers!(u8, u32, u64, usize, i128);

macro_rules! wire_tuples {
    ($(($($item:ident: $type:ident),*))*) => {$(
        impl<$($type: Wire),*> Wire for ($($type,)*) {
            fn put(&self, _message: &mut Outgoing) {
                let ($($item,)*) = self;
                $($item.put(_message);)*
            }

            fn take(_message: &mut Incoming<'_>) -> Result<Self> {
                Ok(($($type::take(_message)?,)*))
            }
        }
    )*};
}
wire_tuples!(() (a: A, b: B) (a: A, b: B, c: C) (a: A, b: B, c: C, d: D));

/// Bytes that are copied as a whole.
pub struct Blob(pub Vec<u8>);

impl Wire for Blob {
    fn put(&self, message: &mut Outgoing) {
        self.0.len().put(message);
        message.bytes.extend_from_slice(&self.0);
    }

    fn take(message: &mut Incoming<'_>) -> Result<Self> {
        let len = usize::take(message)?;
        Ok(Self(message.bytes.split_off(..len).ok_or_else(garbled)?.to_vec()))
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, message: &mut Outgoing) {
        self.len().put(message);
        self.iter().for_each(|item| item.put(message));
    }

    fn take(message: &mut Incoming<'_>) -> Result<Self> {
        let len = usize::take(message)?;
        let mut items = Self::with_capacity(len.min(message.bytes.len()));
        for _ in 0..len {
            items.push(T::take(message)?);
        }
        Ok(items)
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, message: &mut Outgoing) {
        self.is_some().put(message);
        self.iter().for_each(|value| value.put(message));
    }

    fn take(message: &mut Incoming<'_>) -> Result<Self> {
        bool::take(message)?.then(|| T::take(message)).transpose()
    }
}

impl<T: Wire> Wire for Result<T> {
    fn put(&self, message: &mut Outgoing) {
        self.as_ref().err().cloned().put(message);
        self.iter().for_each(|value| value.put(message));
    }

    fn take(message: &mut Incoming<'_>) -> Result<Self> {
        <Option<Error> as Wire>::take(message)?.map_or_else(|| T::take(message).map(Ok), |error| Ok(Err(error)))
    }
}

impl<T: Wire> Wire for Range<T> {
    fn put(&self, message: &mut Outgoing) {
        self.start.put(message);
        self.end.put(message);
    }

    fn take(message: &mut Incoming<'_>) -> Result<Self> {
        Ok(T::take(message)?..T::take(message)?)
    }
}

/// Any other kind of I/O error travels as the first.
const KINDS: [ErrorKind; 11] = [
    ErrorKind::Io(io::ErrorKind::Other),
    ErrorKind::Io(io::ErrorKind::NotFound),
    ErrorKind::Io(io::ErrorKind::PermissionDenied),
    ErrorKind::Io(io::ErrorKind::BrokenPipe),
    ErrorKind::Io(io::ErrorKind::StorageFull),
    ErrorKind::Invalid,
    ErrorKind::Malformed,
    ErrorKind::Unrepresentable,
    ErrorKind::Unsupported,
    ErrorKind::Limit,
    ErrorKind::Cancelled,
];

wire_as! {
    bool as u32: |flag| u32::from(*flag), |number| Ok(number != 0);
    String as Blob: |text| Blob(text.clone().into_bytes()), |Blob(bytes)| String::from_utf8(bytes).map_err(|_| garbled());
    // Only a registry holds these, and its plugin stays loaded for good too.
    &'static str as String: |text| (*text).to_owned(), |text| Ok(text.leak());
    Timestamp as i128: |time| time.0, |nanos| Ok(Self(nanos));
    Dialect as bool: |dialect| (*dialect == Self::Hive), |hive| Ok(if hive { Self::Hive } else { Self::Standard });
    DataType as String: |data_type| format!("{data_type:#}"), |text| text.parse();
    Schema as Vec<Field>: |schema| schema.to_vec(), |fields| Ok(fields.into());
    Block as (Vec<crate::Column>, usize): |block| (block.columns().to_vec(), block.len()), |(columns, len)| Ok(Self::new(columns, len));
    Properties as Vec<(String, String)>:
        |properties| properties.iter().map(|(key, value)| (key.into(), value.into())).collect(),
        |pairs| Ok(pairs.into_iter().collect());
    Location as (usize, u64):
        |location| match *location { Self::Byte(at) => (0, at), Self::Line(at) => (1, at), Self::Row(at) => (2, at) },
        |(kind, at)| [Self::Byte, Self::Line, Self::Row].get(kind).map(|make| make(at)).ok_or_else(garbled);
    ErrorKind as usize:
        |kind| KINDS.iter().position(|known| known == kind).unwrap_or(0),
        |index| KINDS.get(index).copied().ok_or_else(garbled);
    Error as ((ErrorKind, String), Option<String>, Option<Location>, Option<String>):
        |error| {
            let (file, column) = (error.file().map(String::from), error.column().map(String::from));
            ((error.kind(), error.message().to_owned()), file, error.location(), column)
        },
        |((kind, message), file, location, column)| {
            let error = file.into_iter().fold(Self::new(kind, message), Self::in_file);
            Ok(column.into_iter().fold(location.into_iter().fold(error, Self::at), Self::in_column))
        };
}

wire_fields! {
    Argument { data_type, constant }
    Context { now, time_zone, database, user }
    Description { table, codec, rows, by_name, notes }
    Field { name, data_type }
    Format { name, aliases, serde, container, extensions, about, file_properties, fallbacks }
    Outcome { result, downstream_error, bad_values }
    Position { partition, peers, frame }
    ScanOptions { split_bytes, block_rows }
    Span { start, end }
    TableDef { schema, serde, input_format, output_format, properties, settings, former_names }
    TallyEntry { column, count, lane, location, sample }
    Wanted { index, fields }
    WriteOptions { dialect, compression }
}
