//! Writes rows as JSON objects.

use hivelet_serde::{DataType, Error, Result, Row, Schema, Value, scalar};

use crate::options::{Dialect, Options};

/// Writes rows in the form of the `JSONL` format, which reads back whole.
#[derive(Clone, Debug)]
pub struct JsonWriter {
    schema: Schema,
    row: Layout,
    raw_binary: bool,
    omit_nulls: bool,
    pad_decimals: bool,
}

/// What is known of a type before its values.
#[derive(Clone, Debug)]
struct Layout {
    /// For each field of a struct, a comma, its key and a colon.
    keys: Vec<Vec<u8>>,
    children: Vec<Layout>,
}

impl Layout {
    fn new(data_type: &DataType, options: &Options) -> Self {
        let key = |name| {
            let mut key = vec![b','];
            scalar::write_quoted(options.key_of(name).as_bytes(), &mut key);
            key.push(b':');
            key
        };
        Self {
            keys: if let DataType::Struct(fields) = data_type { fields.names().map(key).collect() } else { Vec::new() },
            children: data_type.children().into_iter().map(|child| Self::new(child, options)).collect(),
        }
    }
}

/// Why a value cannot be written.
type Written = Result<(), &'static str>;

impl JsonWriter {
    /// A writer for rows with these columns.
    pub fn new(schema: &Schema) -> Self {
        Self::with_options(schema, &Options::default())
    }

    pub(crate) fn with_options(schema: &Schema, options: &Options) -> Self {
        Self {
            schema: schema.clone(),
            row: Layout::new(&DataType::Struct(schema.clone()), options),
            raw_binary: options.raw_binary,
            omit_nulls: options.omit_nulls,
            pad_decimals: options.dialect == Dialect::Lines,
        }
    }

    /// Appends `row` as one object, with no line end.
    pub fn write_row(&self, row: Row<'_>, out: &mut Vec<u8>) -> Result<()> {
        let written = self.object(&self.row, row.values(), out);
        written.map_err(|(column, cause)| Error::unrepresentable(cause).in_column(&self.schema[column].name))
    }

    #[inline(always)]
    fn object<'v>(
        &self,
        layout: &Layout,
        values: impl Iterator<Item = Value<'v>>,
        out: &mut Vec<u8>,
    ) -> Result<(), (usize, &'static str)> {
        let start = out.len();
        for (index, ((value, key), layout)) in values.zip(&layout.keys).zip(&layout.children).enumerate() {
            if !(self.omit_nulls && value.is_null()) {
                out.extend_from_slice(key);
                self.value(layout, value, out).map_err(|cause| (index, cause))?;
            }
        }
        enclose(*b"{}", start, out);
        Ok(())
    }

    #[inline(always)]
    fn value(&self, layout: &Layout, value: Value<'_>, out: &mut Vec<u8>) -> Written {
        match value {
            Value::Null => out.extend_from_slice(b"null"),
            Value::Int(value) => scalar::write_integer(value.into(), out),
            Value::BigInt(value) => scalar::write_integer(value, out),
            Value::Boolean(_) | Value::TinyInt(_) | Value::SmallInt(_) => value.write_text(out),
            Value::Float(value) if value.is_finite() => scalar::write_float(value, out),
            Value::Double(value) if value.is_finite() => scalar::write_double(value, out),
            Value::Decimal(value) => if self.pad_decimals { value } else { value.normalize() }.write_text(out),
            Value::String(text) => return string(text, out),
            Value::Date(date) => quoted(out, |out| date.write_text(out)),
            Value::Array(_) | Value::Map(_) | Value::Struct(_) | Value::Union(_) => {
                return self.nested(layout, value, out);
            }
            _ => return self.as_string(value, out),
        }
        Ok(())
    }

    fn as_string(&self, value: Value<'_>, out: &mut Vec<u8>) -> Written {
        match value {
            Value::Null => return Err("JSON cannot hold a map key that is NULL"),
            Value::Binary(bytes) if !self.raw_binary => quoted(out, |out| scalar::write_base64(bytes, out)),
            Value::String(text) | Value::Binary(text) => string(text, out)?,
            Value::Char(padded) => string(padded.text, out)?,
            Value::Array(_) | Value::Map(_) | Value::Struct(_) | Value::Union(_) => {
                string(value.to_string().as_bytes(), out)?
            }
            _ => quoted(out, |out| value.write_text(out)),
        }
        Ok(())
    }

    fn nested(&self, layout: &Layout, value: Value<'_>, out: &mut Vec<u8>) -> Written {
        let start = out.len();
        let mut member = |key, value, layout| {
            out.push(b',');
            self.as_string(key, out)?;
            out.push(b':');
            self.value(layout, value, out)
        };
        match value {
            Value::Map(entries) => {
                entries.iter().try_for_each(|(key, value)| member(key, value, &layout.children[1]))?
            }
            Value::Union(union) => {
                member(Value::Int(union.tag() as i32), union.value(), &layout.children[union.tag()])?
            }
            Value::Struct(fields) => return self.object(layout, fields.iter(), out).map_err(|(_, cause)| cause),
            Value::Array(items) => {
                for item in items.iter() {
                    out.push(b',');
                    self.value(&layout.children[0], item, out)?;
                }
            }
            _ => unreachable!("only nested values come here"),
        }
        enclose(if matches!(value, Value::Array(_)) { *b"[]" } else { *b"{}" }, start, out);
        Ok(())
    }
}

/// Puts brackets around the parts from `start` on, each of which has a comma before it.
#[inline(always)]
fn enclose([opener, closer]: [u8; 2], start: usize, out: &mut Vec<u8>) {
    match out.get_mut(start) {
        Some(comma) => *comma = opener,
        None => out.push(opener),
    }
    out.push(closer);
}

#[inline(always)]
fn quoted(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    out.push(b'"');
    write(out);
    out.push(b'"');
}

#[inline]
fn string(text: &[u8], out: &mut Vec<u8>) -> Written {
    if !text.is_ascii() && simdutf8::basic::from_utf8(text).is_err() {
        return Err("JSON cannot hold a string that is not UTF-8; cast it to BINARY, or decode() it from its encoding");
    }
    scalar::write_quoted(text, out);
    Ok(())
}
