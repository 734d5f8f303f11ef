//! One value in Avro's binary encoding.

use hivelet_serde::interop::exact_count;
use hivelet_serde::{Error, Result, Value};

use crate::binary::{write_bytes, write_items, write_long};
use crate::schema::{Kind, Logical, Schema};

#[inline(always)]
pub fn write(mut value: Value<'_>, mut schema: &Schema, out: &mut Vec<u8>) -> Result<()> {
    if let Kind::Union(branches) = &schema.kind {
        let index = match value {
            Value::Null => branches.iter().position(|branch| branch.is_null()),
            Value::Union(union) => {
                value = union.value();
                (0..branches.len()).filter(|&index| !branches[index].is_null()).nth(union.tag())
            }
            _ => branches.iter().position(|branch| !branch.is_null()),
        };
        let index = index.ok_or_else(|| unfit(value, schema))?;
        write_long(index as i64, out);
        schema = &branches[index];
    }
    match (value, &schema.kind) {
        (Value::Null, Kind::Null) => {}
        (Value::Boolean(value), _) => out.push(value.into()),
        (Value::TinyInt(value), _) => write_long(value.into(), out),
        (Value::SmallInt(value), _) => write_long(value.into(), out),
        (Value::Int(value), _) => write_long(value.into(), out),
        (Value::BigInt(value), _) => write_long(value, out),
        (Value::Float(value), _) => out.extend(value.to_le_bytes()),
        (Value::Double(value), _) => out.extend(value.to_le_bytes()),
        (Value::Date(date), _) => write_long(date.0.into(), out),
        (Value::String(bytes), Kind::String) | (Value::Binary(bytes), Kind::Bytes) => write_bytes(bytes, out),
        (Value::Decimal(decimal), Kind::Bytes) => {
            let len = significant_bytes(decimal.unscaled);
            write_long(len as i64, out);
            // Copying a fixed size and cutting it back is quicker than copying any size.
            out.extend((decimal.unscaled << (128 - 8 * len)).to_be_bytes());
            out.truncate(out.len() - (16 - len));
        }
        _ => return write_other(value, schema, out),
    }
    Ok(())
}

fn write_other(value: Value<'_>, schema: &Schema, out: &mut Vec<u8>) -> Result<()> {
    let unfit = || unfit(value, schema);
    match (value, &schema.kind, schema.logical) {
        (Value::Char(padded), ..) => write_bytes(padded.text, out),
        (Value::Timestamp(time), _, Logical::Timestamp { unit, .. }) => {
            write_long(exact_count(time.0, unit).ok_or_else(unfit)?, out)
        }
        (Value::String(text), Kind::Enum { symbols, .. }, _) => {
            write_long(symbols.iter().position(|symbol| symbol.as_bytes() == text).ok_or_else(unfit)? as i64, out);
        }
        (Value::String(text), _, Logical::Uuid) => {
            let digits = str::from_utf8(text).ok().filter(|text| text.len() == 36).map(|text| text.replace('-', ""));
            let digits =
                digits.filter(|digits| digits.len() == 32 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
            out.extend(
                digits.and_then(|digits| u128::from_str_radix(&digits, 16).ok()).ok_or_else(unfit)?.to_be_bytes(),
            );
        }
        (Value::Binary(bytes), &Kind::Fixed(size), _) if bytes.len() == size => out.extend_from_slice(bytes),
        (Value::Decimal(decimal), &Kind::Fixed(size @ ..=256), _) if significant_bytes(decimal.unscaled) <= size => {
            out.resize(out.len() + size.saturating_sub(16), (decimal.unscaled >> 127) as u8);
            out.extend_from_slice(&decimal.unscaled.to_be_bytes()[16usize.saturating_sub(size)..]);
        }
        (Value::Array(items), Kind::Array(inner), _) => {
            write_items(items.iter(), out, |item, out| write(item, inner, out))?
        }
        (Value::Map(entries), Kind::Map(inner), _) => write_items(entries.iter(), out, |(key, value), out| {
            write_key(key, out)?;
            write(value, inner, out)
        })?,
        (Value::Struct(values), Kind::Record(fields), _) => {
            values.iter().zip(fields).try_for_each(|(value, field)| write(value, &field.schema, out))?;
        }
        _ => return Err(unfit()),
    }
    Ok(())
}

/// Avro's keys are strings. Any other key is written as its text, from which its type reads it back.
fn write_key(key: Value<'_>, out: &mut Vec<u8>) -> Result<()> {
    match key.as_bytes() {
        Some(bytes) => write_bytes(bytes, out),
        None if key.is_null() => return Err(Error::unrepresentable("a map has a NULL key, which Avro does not allow")),
        None => {
            let start = out.len();
            key.write_text(out);
            let len = out.len() - start;
            write_long(len as i64, out);
            out[start..].rotate_left(len);
        }
    }
    Ok(())
}

#[inline]
fn significant_bytes(unscaled: i128) -> usize {
    (128 - (unscaled ^ (unscaled >> 127)).leading_zeros()) as usize / 8 + 1
}

#[cold]
fn unfit(value: Value<'_>, schema: &Schema) -> Error {
    Error::unrepresentable(match (value, &schema.kind, schema.logical) {
        (Value::Null, ..) => "the Avro schema does not allow NULL here".into(),
        (_, _, Logical::Timestamp { unit: 1, .. }) => {
            format!("{value} is outside 1677 to 2262, the years of timestamp-nanos")
        }
        (_, _, Logical::Timestamp { unit, .. }) => format!(
            "{value} is finer than the file's {}seconds; use a finer logical type \
             ('avro.timestamp.unit'='micros' or 'nanos'), or cast it to STRING",
            if unit == 1_000 { "micro" } else { "milli" }
        ),
        (_, Kind::Enum { symbols, .. }, _) => {
            format!("'{value}' is not one of the enum's symbols: {}", symbols.join(", "))
        }
        (_, _, Logical::Uuid) => format!("'{value}' is not a UUID"),
        (Value::String(_), _, Logical::Decimal { .. }) => "decimals of over 38 digits are only read".into(),
        (_, Kind::Fixed(size), _) => format!("the value does not make the {size} bytes of its Avro fixed"),
        _ => format!("Avro's {} cannot hold {value}", schema.data_type),
    })
}
