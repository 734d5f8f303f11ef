//! Writes rows as JSON objects.

use hivelet_serde::{Block, Printer, RecordBuffer};
use hivelet_serde::{Column, DataType, Date, Decimal, Error, Result, Row, Schema, Timestamp, Values, scalar};

use crate::options::{Dialect, Options};

/// Writes rows in the form of the `JSONL` format, which reads back whole.
#[derive(Clone, Debug)]
pub struct JsonWriter {
    schema: Schema,
    row: Layout,
    raw_binary: bool,
    omit_nulls: bool,
    pad_decimals: bool,
    folds_keys: bool,
}

/// What is known of a type before its values.
#[derive(Clone, Debug)]
struct Layout {
    /// For each field of a struct.
    keys: Vec<Key>,
    children: Vec<Layout>,
}

/// A comma, a key and a colon, padded so that it is copied in whole vectors and with no call.
#[derive(Clone, Debug)]
struct Key {
    padded: Vec<[u8; 32]>,
    length: usize,
}

impl Layout {
    fn new(data_type: &DataType, options: &Options) -> Self {
        let key = |name| {
            let mut text = vec![b','];
            scalar::write_quoted(options.key_of(name).as_bytes(), &mut text);
            text.push(b':');
            let length = text.len();
            text.resize(length.next_multiple_of(32), 0);
            Key { padded: text.as_chunks().0.to_vec(), length }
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
            folds_keys: options.folds_keys(),
        }
    }

    /// Appends `row` as one object, with no line end.
    pub fn write_row(&self, row: Row<'_>, out: &mut Vec<u8>) -> Result<()> {
        let (columns, row) = row.cells();
        let written = self.object(&self.row, columns, row, out);
        written.map_err(|(column, cause)| Error::unrepresentable(cause).in_column(&self.schema[column].name))
    }

    /// Adds a record for each row of `block`.
    pub(crate) fn write_block(&self, block: &Block, output: &mut RecordBuffer) -> Result<()> {
        if self.omit_nulls || self.schema.is_empty() {
            return block.rows().try_for_each(|row| output.push(|out| self.write_row(row, out)));
        }
        let keys = self.row.keys.iter().map(|key| key.padded.as_flattened()[..key.length].to_vec());
        let mut joints: Vec<_> = keys.chain([b"}".to_vec()]).collect();
        joints[0][0] = b'{';
        let printer = Printer {
            joints,
            null: Some(b"null".into()),
            ordinary: b' '..=0x7F,
            special: *br#""\"\"#,
            quote: Some(b'"'),
            trims_decimals: !self.pad_decimals,
            ..Printer::separated(0, b"")
        };
        printer.print(block, output, &mut |column, row, out| {
            let written = self.value(&self.row.children[column], &block.columns()[column], row, out);
            written.map_err(|cause| Error::unrepresentable(cause).in_column(&self.schema[column].name))
        })
    }

    fn object(
        &self,
        layout: &Layout,
        columns: &[Column],
        row: usize,
        out: &mut Vec<u8>,
    ) -> Result<(), (usize, &'static str)> {
        let start = out.len();
        for (index, ((column, key), layout)) in columns.iter().zip(&layout.keys).zip(&layout.children).enumerate() {
            if !(self.omit_nulls && column.is_null(row)) {
                let end = out.len() + key.length;
                key.padded.iter().for_each(|part| out.extend_from_slice(part));
                out.truncate(end);
                self.value(layout, column, row, out).map_err(|cause| (index, cause))?;
            }
        }
        enclose(*b"{}", start, out);
        Ok(())
    }

    /// Reads the storage itself: building a `Value` would cost more than printing it.
    #[inline(always)]
    fn value(&self, layout: &Layout, column: &Column, row: usize, out: &mut Vec<u8>) -> Written {
        match (column.values(), column.data_type()) {
            _ if column.is_null(row) => out.extend_from_slice(b"null"),
            (Values::I64(values), _) => scalar::write_integer(values[row], out),
            (Values::I32(values), DataType::Int) => scalar::write_integer(values[row].into(), out),
            (Values::I32(values), DataType::Date) => quoted(out, |out| Date(values[row]).write_text(out)),
            (Values::I128(values), DataType::Timestamp) => quoted(out, |out| Timestamp(values[row]).write_text(out)),
            (Values::I128(values), &DataType::Decimal { scale, .. }) => {
                Decimal { unscaled: values[row], scale }.write_text(out);
                if scale > 0 && !self.pad_decimals {
                    while out.pop_if(|digit| *digit == b'0').is_some() {}
                    out.pop_if(|point| *point == b'.');
                }
            }
            (Values::F64(values), _) if values[row].is_finite() => scalar::write_double(values[row], out),
            (Values::F32(values), _) if values[row].is_finite() => scalar::write_float(values[row], out),
            (Values::Boolean(_) | Values::I8(_) | Values::I16(_), _) => column.value(row).write_text(out),
            (Values::Bytes(values), DataType::String) => return string(values.value(row), out),
            _ => return self.composite(layout, column, row, out),
        }
        Ok(())
    }

    /// Appends a nested value, or one that is written as a string.
    fn composite(&self, layout: &Layout, column: &Column, row: usize, out: &mut Vec<u8>) -> Written {
        let start = out.len();
        match column.values() {
            Values::Struct(fields) => self.object(layout, fields, row, out).map_err(|(_, cause)| cause)?,
            Values::Array { offsets, items } => {
                for item in offsets[row]..offsets[row + 1] {
                    out.push(b',');
                    self.value(&layout.children[0], items, item as usize, out)?;
                }
                enclose(*b"[]", start, out);
            }
            Values::Map { offsets, entries: [keys, values] } => {
                for entry in offsets[row]..offsets[row + 1] {
                    out.push(b',');
                    self.as_string(keys, entry as usize, out)?;
                    if self.folds_keys
                        && keys.data_type().is_text()
                        && has_capitals(keys.value(entry as usize).as_bytes())
                    {
                        return Err("a map key would read back in lower case; set 'case.insensitive'='false'");
                    }
                    out.push(b':');
                    self.value(&layout.children[1], values, entry as usize, out)?;
                }
                enclose(*b"{}", start, out);
            }
            Values::Union { tags, alternatives } => {
                let tag = tags[row] as usize;
                out.push(b'{');
                quoted(out, |out| scalar::write_integer(tag as i64, out));
                out.push(b':');
                self.value(&layout.children[tag], &alternatives[tag], row, out)?;
                out.push(b'}');
            }
            _ => self.as_string(column, row, out)?,
        }
        Ok(())
    }

    fn as_string(&self, column: &Column, row: usize, out: &mut Vec<u8>) -> Written {
        match column.values() {
            _ if column.is_null(row) => return Err("JSON cannot hold a map key that is NULL"),
            Values::Bytes(values) if self.raw_binary || *column.data_type() != DataType::Binary => {
                string(values.value(row), out)?
            }
            Values::Bytes(values) => quoted(out, |out| scalar::write_base64(values.value(row), out)),
            _ if column.data_type().is_nested() => string(column.value(row).to_string().as_bytes(), out)?,
            _ => quoted(out, |out| column.value(row).write_text(out)),
        }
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
    quoted(out, |out| scalar::write_escaped(text, out));
    Ok(())
}

fn has_capitals(text: Option<&[u8]>) -> bool {
    String::from_utf8_lossy(text.unwrap_or_default()).chars().any(|c| !c.to_lowercase().eq([c]))
}
