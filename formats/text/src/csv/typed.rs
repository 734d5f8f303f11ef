//! `STORED AS CSVFILE`: RFC 4180, with typed columns.

use std::sync::Arc;

use hivelet_serde::{Block, RecordBuffer, SerDeSetup, Slot, Timestamp, Value};
use hivelet_serde::{BlockWriter, DataType, Error, Framing, Records, Result, Row, RowWriter, Schema, SerDe};

use super::quotes::unclosed;
use super::{Punctuation, character, nested};
use crate::index::FieldIndex;
use crate::printer::Printer;
use crate::scalars::Scalars;

#[derive(Clone)]
pub(crate) struct Csv {
    schema: Schema,
    punctuation: Punctuation,
    /// What stands for NULL when it is not in quotes.
    null: Vec<u8>,
    scalars: Scalars,
    index: FieldIndex,
    printer: Printer,
    value: Vec<u8>,
}

impl Csv {
    pub fn new(SerDeSetup { schema, properties, .. }: SerDeSetup<'_>) -> Result<Self> {
        let separator = character(properties, &["separatorChar", "field.delim"])?.unwrap_or(b',');
        let quote = character(properties, &["quoteChar", "quote.delim"])?.unwrap_or(b'"');
        let escape = character(properties, &["escapeChar", "escape.delim"])?.filter(|&escape| escape != quote);
        let null: Vec<u8> = properties.get("serialization.null.format").unwrap_or_default().into();
        if null.iter().any(|byte| [separator, quote, b'\n', b'\r'].contains(byte)) {
            return Err(Error::invalid("the NULL marker cannot hold the separator, the quote or a line end"));
        }
        Ok(Self {
            schema: schema.clone(),
            punctuation: Punctuation::new(separator, quote, escape, false)?,
            printer: Printer::new(&[separator], [separator, quote, quote, escape.unwrap_or(quote)], &null, true),
            null,
            scalars: Scalars::new(properties)?,
            index: FieldIndex::default(),
            value: Vec::new(),
        })
    }

    /// Reads a field that is known to be whole.
    fn read_field(&self, field: &[u8], slot: Slot<'_>, value: &mut Vec<u8>) {
        if field == self.null {
            return;
        }
        if slot.data_type().is_text() {
            slot.text_with(|value| self.punctuation.unquote(field, value));
        } else {
            value.clear();
            self.punctuation.unquote(field, value);
            self.read_value(value, slot);
        }
    }

    fn read_value(&self, text: &[u8], slot: Slot<'_>) {
        match slot.data_type() {
            data_type if data_type.is_nested() => nested::read(&self.scalars, text, slot),
            DataType::Timestamp if self.scalars.defers_to_core(&DataType::Timestamp) => {
                match Timestamp::parse_iso(text) {
                    Some(timestamp) => slot.timestamp(timestamp),
                    None => slot.text(text),
                }
            }
            _ => self.scalars.read(text, slot),
        }
    }

    /// `text` is scratch space.
    fn write_field(&self, value: Value<'_>, text: &mut Vec<u8>, out: &mut Vec<u8>) {
        text.clear();
        let text = match value {
            Value::Null => return out.extend_from_slice(&self.null),
            Value::String(text) => text,
            Value::Array(_) | Value::Map(_) | Value::Struct(_) | Value::Union(_) => {
                nested::write(&self.scalars, value, text);
                text
            }
            _ => {
                self.scalars.write(value, text);
                text
            }
        };
        let Punctuation { separator, quote, escape, .. } = self.punctuation;
        let special = [separator, quote, escape.unwrap_or(quote), b'\n', b'\r'];
        if text.is_empty() || text.iter().any(|byte| special.contains(byte)) || text == self.null {
            self.punctuation.write_quoted(text, quote, out);
        } else {
            out.extend_from_slice(text);
        }
    }

    fn write_record<'v>(&mut self, values: impl Iterator<Item = Value<'v>>, output: &mut Vec<u8>) {
        let mut text = std::mem::take(&mut self.value);
        for (column, value) in values.enumerate() {
            if column > 0 {
                output.push(self.punctuation.separator);
            }
            self.write_field(value, &mut text, output);
        }
        self.value = text;
    }
}

impl SerDe for Csv {
    fn deserialize(&mut self, mut record: &[u8], row: &mut RowWriter<'_>) -> Result<()> {
        // With one column, a blank line is how NULL is written.
        if record.is_empty() && self.schema.len() > 1 {
            row.skip();
        }
        for column in 0..self.schema.len() {
            self.value.clear();
            let end = self.punctuation.unquote(record, &mut self.value).ok_or_else(unclosed)?;
            if let Some(slot) = row.field(column).filter(|_| record[..end] != self.null) {
                self.read_value(&self.value, slot);
            }
            let Some(rest) = record.get(end + 1..) else { break };
            record = rest;
        }
        Ok(())
    }

    fn deserialize_block(&mut self, records: Records<'_>, output: &mut BlockWriter<'_>) -> Result<()> {
        if !self.punctuation.index(&mut self.index, records, output.request()) {
            return output
                .by_row(records.len(), records.origin, |index, row| self.deserialize(records.get(index), row));
        }
        let mut value = Vec::new();
        let mut read = |field: &[u8], slot: Slot<'_>| self.read_field(field, slot, &mut value);
        output.by_column(records.len(), records.origin, |wanted, rows, builder| {
            if self.scalars.defers_to_core(builder.data_type()) {
                let (source, null) = ((&self.index, records.bytes), Some(&self.null[..]));
                self.punctuation.read_column(source, (wanted.index, rows), null, builder, &mut read);
                return Ok(());
            }
            for span in rows.iter().copied().map(self.index.column(wanted.index)) {
                let slot = builder.push();
                if let Some(field) = records.bytes.get(span.range()) {
                    read(field, slot);
                }
            }
            Ok(())
        })
    }

    fn serialize(&mut self, row: Row<'_>, output: &mut Vec<u8>) -> Result<()> {
        self.write_record(row.values(), output);
        Ok(())
    }

    fn serialize_block(&mut self, block: &Block, output: &mut RecordBuffer) -> Result<()> {
        let mut text = Vec::new();
        self.printer.print(block, output, &mut |column, row, out| {
            self.write_field(block.row(row).get(column), &mut text, out);
            Ok(())
        })
    }

    fn header(&mut self, output: &mut Vec<u8>) -> Result<()> {
        let names: Vec<_> = self.schema.names().map(|name| name.replace(['\n', '\r'], " ")).collect();
        self.write_record(names.iter().map(|name| Value::from(name.as_str())), output);
        Ok(())
    }

    fn framing(&self) -> Option<Arc<dyn Framing>> {
        Some(Arc::new(self.punctuation))
    }
}
