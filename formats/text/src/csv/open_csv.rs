//! OpenCSVSerde: every column is a STRING, and odd quotes are read as the opencsv 2.3 library reads them.

use std::sync::Arc;

use hivelet_serde::{
    BlockWriter, DataType, Field, Framing, Records, Result, Row, RowWriter, Schema, SerDe, SerDeSetup,
};
use hivelet_serde::{Slot, Span, Value};

use super::columns::Columns;
use super::quotes::check_length;
use super::{Punctuation, character};
use crate::index::Form;

#[derive(Clone)]
pub(crate) struct OpenCsv {
    schema: Schema,
    punctuation: Punctuation,
    /// What is written before a quote in a value.
    quote_escape: u8,
    columns: Columns,
    value: Vec<u8>,
}

impl OpenCsv {
    pub fn new(SerDeSetup { schema, properties, .. }: SerDeSetup<'_>) -> Result<Self> {
        let separator = character(properties, &["separatorChar"])?.unwrap_or(b',');
        let quote = character(properties, &["quoteChar"])?.unwrap_or(b'"');
        // Hive takes a double quote here to mean the default, which is a backslash for reading.
        let declared = character(properties, &["escapeChar"])?.filter(|&escape| escape != b'"' && escape != quote);
        let escape = declared.or(Some(b'\\').filter(|&escape| escape != separator && escape != quote));
        let punctuation = Punctuation::new(separator, quote, escape, true)?;
        Ok(Self {
            schema: schema.names().map(|name| Field::new(name, DataType::String)).collect(),
            punctuation,
            quote_escape: declared.unwrap_or(quote),
            columns: Columns::new(punctuation),
            value: Vec::new(),
        })
    }

    fn write_record<'v>(&self, values: impl Iterator<Item = Value<'v>>, output: &mut Vec<u8>) {
        for (column, value) in values.enumerate() {
            if column > 0 {
                output.push(self.punctuation.separator);
            }
            if let Some(text) = value.as_bytes() {
                self.punctuation.write_quoted(text, self.quote_escape, output);
            }
        }
    }
}

/// Puts the field at `start` in `value` and returns where it ends, or `None` if a quote is left open.
fn read_field(punctuation: Punctuation, record: &[u8], start: usize, value: &mut Vec<u8>) -> Option<usize> {
    let Punctuation { separator, quote, escape, .. } = punctuation;
    let mut at = start;
    let (mut in_quotes, mut in_field, mut is_blank) = (false, false, true);
    value.clear();
    while let Some(&byte) = record.get(at).filter(|&&byte| in_quotes || byte != separator) {
        let next = record.get(at + 1).copied();
        let escapes_next = Some(byte) == escape && (next == escape || next == Some(quote));
        let kept = if escapes_next || (byte == quote && next == Some(quote) && (in_quotes || in_field)) {
            at += 1;
            in_field |= escapes_next;
            next
        } else if byte == quote {
            (in_quotes, in_field) = (!in_quotes, !in_field);
            // A quote in the middle of a field stays, unless it ends an indent or is among the first three
            // characters of the record.
            let is_late = record[..at].iter().filter(|&&byte| byte & 0xC0 != 0x80).nth(2).is_some();
            let is_inner =
                is_late && at > start && record[at - 1] != separator && next.is_some_and(|next| next != separator);
            let ends_indent = is_inner && is_blank && !value.is_empty();
            if ends_indent {
                value.clear();
            }
            (is_inner && !ends_indent).then_some(byte)
        } else {
            in_field = true;
            Some(byte)
        };
        is_blank &= kept.is_none_or(|kept| kept.is_ascii_whitespace());
        value.extend(kept);
        at += 1;
    }
    (!in_quotes).then_some(at)
}

/// Reads the field at `start` into `slot`, and returns where it ends. `value` is scratch space.
fn read_into(
    punctuation: Punctuation,
    record: &[u8],
    start: usize,
    value: &mut Vec<u8>,
    slot: Option<Slot<'_>>,
) -> usize {
    let end = read_field(punctuation, record, start, value);
    match (slot, end) {
        (Some(slot), Some(_)) => slot.text(value),
        (Some(slot), None) => slot.reject(&record[start..]),
        (None, _) => {}
    }
    end.unwrap_or(record.len())
}

impl SerDe for OpenCsv {
    fn deserialize(&mut self, record: &[u8], row: &mut RowWriter<'_>) -> Result<()> {
        let mut start = 0;
        for column in 0..self.schema.len() {
            if record.is_empty() || start > record.len() {
                break;
            }
            start = read_into(self.punctuation, record, start, &mut self.value, row.field(column)) + 1;
        }
        Ok(())
    }

    fn deserialize_block(&mut self, records: Records<'_>, output: &mut BlockWriter<'_>) -> Result<()> {
        let Self { punctuation, columns, value, .. } = self;
        columns.find(records, output.request());
        columns.index.mend(records, |record, start| Ok(read_into(*punctuation, record, start, value, None)))?;
        columns.index.clear_blank(records);
        let mut read = |row: usize, form, field: Span, slot: Slot<'_>| {
            if form == Form::Irregular {
                let start = (field.start - records.spans[row].start) as usize;
                read_into(*punctuation, records.get(row), start, value, Some(slot));
            } else {
                slot.text_with(|value| punctuation.unquote(&records.bytes[field.range()], value));
            }
        };
        output.by_column(records.len(), records.origin, |wanted, rows, builder| {
            columns.read(records.bytes, (wanted.index, rows), (None, true), builder, &mut read);
            Ok(())
        })
    }

    fn serialize(&mut self, row: Row<'_>, output: &mut Vec<u8>) -> Result<()> {
        let start = output.len();
        self.write_record(row.values(), output);
        check_length(&output[start..])
    }

    fn header(&mut self, output: &mut Vec<u8>) -> Result<()> {
        let names = crate::header_names(&self.schema);
        self.write_record(names.iter().map(|name| Value::from(name.as_str())), output);
        Ok(())
    }

    fn schema(&self) -> Option<Schema> {
        Some(self.schema.clone())
    }

    fn framing(&self) -> Option<Arc<dyn Framing>> {
        Some(Arc::new(self.punctuation))
    }
}
