//! A field's default, turned into the bytes that a file would hold, so that the usual decoder reads it.

use serde_json::Value;

use super::{Field, Kind, Schema};
use crate::binary::{write_bytes, write_long};

impl Field {
    /// The default in Avro's binary encoding, if there is one and it suits the field's type.
    pub fn encoded_default(&self) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        encode(&self.schema, self.default.as_ref()?, &mut bytes).map(|()| bytes)
    }
}

fn encode(schema: &Schema, value: &Value, out: &mut Vec<u8>) -> Option<()> {
    // JSON spells a byte as the character with that number, and NaN as a string.
    let bytes = || value.as_str()?.chars().map(|byte| u8::try_from(byte).ok()).collect::<Option<Vec<_>>>();
    let number = || value.as_f64().or_else(|| value.as_str()?.parse().ok());
    match &schema.kind {
        Kind::Null => value.as_null()?,
        Kind::Boolean => out.push(value.as_bool()?.into()),
        Kind::Int | Kind::Long => write_long(value.as_i64()?, out),
        Kind::Float => out.extend((number()? as f32).to_le_bytes()),
        Kind::Double => out.extend(number()?.to_le_bytes()),
        Kind::Bytes => write_bytes(&bytes()?, out),
        Kind::String => write_bytes(value.as_str()?.as_bytes(), out),
        Kind::Fixed(size) => out.extend(bytes().filter(|bytes| bytes.len() == *size)?),
        Kind::Enum { symbols, .. } => write_long(symbols.iter().position(|symbol| value == symbol)? as i64, out),
        Kind::Array(inner) => {
            for item in value.as_array()? {
                write_long(1, out);
                encode(inner, item, out)?;
            }
            write_long(0, out);
        }
        Kind::Map(inner) => {
            for (key, value) in value.as_object()? {
                write_long(1, out);
                write_bytes(key.as_bytes(), out);
                encode(inner, value, out)?;
            }
            write_long(0, out);
        }
        Kind::Record(fields) => {
            for field in fields {
                encode(&field.schema, value.as_object()?.get(&field.name).or(field.default.as_ref())?, out)?;
            }
        }
        Kind::Union(branches) => {
            let start = out.len();
            branches.iter().zip(0..).find_map(|(branch, index)| {
                out.truncate(start);
                write_long(index, out);
                encode(branch, value, out)
            })?;
        }
    }
    Some(())
}
