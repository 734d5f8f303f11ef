//! `STORED AS CSVFILE`: RFC 4180, with typed columns.

use std::mem::replace;
use std::sync::Arc;

use hivelet_serde::{Block, Origin, Printer, Properties, RecordBuffer, Slot, Span, Timestamp, Value};
use hivelet_serde::{BlockWriter, DataType, Error, Framing, Records, Result, Row, RowWriter, Schema, SerDe};

use super::columns::Columns;
use super::quotes::{check_length, unclosed};
use super::{DECIMAL_SEPARATOR, Punctuation, character, nested, numbers};
use crate::index::{FieldIndex, Form};
use crate::printer::printer;
use crate::scalars::Scalars;

pub(crate) const SKIP_EMPTY_ROWS: &str = "csv.skip.empty.rows";
pub(crate) const TRIM_SPACES: &str = "csv.trim.spaces";

#[derive(Clone)]
pub(crate) struct Csv {
    schema: Schema,
    pub punctuation: Punctuation,
    /// What stands for NULL when it is not in quotes.
    pub null: Vec<u8>,
    pub decimal_separator: Option<u8>,
    skips_empty_rows: bool,
    scalars: Scalars,
    columns: Columns,
    printer: Printer,
    value: Vec<u8>,
}

impl Csv {
    /// `separator` stands unless the properties name one.
    pub fn with_properties(schema: &Schema, properties: &Properties, separator: u8) -> Result<Self> {
        let separator = character(properties, &["separatorChar", "field.delim"])?.unwrap_or(separator);
        let quote = character(properties, &["quoteChar", "quote.delim"])?.unwrap_or(b'"');
        let escape = character(properties, &["escapeChar", "escape.delim"])?.filter(|&escape| escape != quote);
        let null: Vec<u8> = properties.get("serialization.null.format").unwrap_or_default().into();
        if null.iter().any(|byte| [separator, quote, b'\n', b'\r'].contains(byte)) {
            return Err(Error::invalid("the NULL marker cannot hold the separator, the quote or a line end"));
        }
        let decimal_separator = character(properties, &[DECIMAL_SEPARATOR])?;
        if !matches!(decimal_separator, None | Some(b'.' | b',')) {
            return Err(Error::invalid(format!("the property '{DECIMAL_SEPARATOR}' must be a point or a comma")));
        }
        let punctuation = Punctuation::new(separator, quote, escape, properties.flag(TRIM_SPACES) == Some(true))?;
        let mut printer =
            printer(schema.len(), &[separator], [separator, quote, quote, escape.unwrap_or(quote)], &null);
        printer.reserved.push(Vec::new());
        Ok(Self {
            decimal_separator,
            skips_empty_rows: properties.flag(SKIP_EMPTY_ROWS) == Some(true) && schema.len() > 1,
            schema: schema.clone(),
            punctuation,
            printer,
            null,
            scalars: Scalars::new(properties)?,
            columns: Columns::new(punctuation),
            value: Vec::new(),
        })
    }

    /// Finds the first `count` fields of each record, and says whether each is its text, with or without quotes.
    pub fn index_of(&self, index: &mut FieldIndex, records: Records<'_>, count: usize) -> bool {
        self.punctuation.index(index, records, count);
        !self.punctuation.allows_indent && !index.forms().contains(&Form::Irregular)
    }

    /// Whether `record` makes no row. With one column, a blank line is how NULL is written.
    #[inline]
    fn skips(&self, record: &[u8]) -> bool {
        (record.is_empty() && self.schema.len() > 1) || (self.skips_empty_rows && self.punctuation.is_empty_row(record))
    }

    /// Reads records that all make rows.
    fn read_block(&mut self, records: Records<'_>, output: &mut BlockWriter<'_>) -> Result<()> {
        let (mut columns, mut value) = (replace(&mut self.columns, Columns::new(self.punctuation)), Vec::new());
        columns.find(records, output.request());
        columns.index.mend(records, |record, start| {
            value.clear();
            Ok(start + self.punctuation.unquote(&record[start..], &mut value).ok_or_else(unclosed)?)
        })?;
        let mut read = |_, _, at: Span, slot: Slot<'_>| self.read_field(&records.bytes[at.range()], slot, &mut value);
        output.by_column(records.len(), records.origin, |wanted, rows, builder| {
            let has_marks = self.decimal_separator.is_some() && builder.data_type().is_numeric();
            let defers = self.scalars.defers_to_core(builder.data_type()) && !has_marks;
            builder.take_iso_times();
            columns.read(records.bytes, (wanted.index, rows), (Some(&self.null), defers), builder, &mut read);
            Ok(())
        })?;
        self.columns = columns;
        Ok(())
    }

    /// Whether a field, as it is written, is the NULL marker.
    pub fn is_null(&self, field: &[u8]) -> bool {
        *if self.punctuation.allows_indent { field.trim_ascii() } else { field } == self.null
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
            DataType::Timestamp => {
                match self.scalars.by_pattern(text, &DataType::Timestamp).or_else(|| Timestamp::parse_iso(text)) {
                    Some(timestamp) => slot.timestamp(timestamp),
                    None => slot.text(text),
                }
            }
            data_type if let Some(mark) = self.decimal_separator.filter(|_| data_type.is_numeric()) => {
                slot.text(numbers::standard(text, mark, &mut [0; 64]).unwrap_or(text));
            }
            _ => self.scalars.read(text, slot),
        }
    }

    /// `text` is scratch space.
    fn write_field(&self, column: usize, value: Value<'_>, text: &mut Vec<u8>, out: &mut Vec<u8>) -> Result<()> {
        text.clear();
        let text = match value {
            Value::Null => {
                out.extend_from_slice(&self.null);
                return Ok(());
            }
            Value::String(text) => text,
            Value::Array(_) | Value::Map(_) | Value::Struct(_) | Value::Union(_) => {
                nested::write(&self.scalars, value, text)
                    .map_err(|error| error.in_column(&self.schema[column].name))?;
                text
            }
            _ => {
                self.scalars.write(value, text);
                if let (Some(mark), Value::Float(_) | Value::Double(_) | Value::Decimal(_)) =
                    (self.decimal_separator, value)
                {
                    text.iter_mut().filter(|byte| **byte == b'.').for_each(|point| *point = mark);
                }
                text
            }
        };
        let Punctuation { separator, quote, escape, .. } = self.punctuation;
        let special = [separator, quote, escape.unwrap_or(quote), b'\n', b'\r'];
        let would_be_trimmed = (self.punctuation.allows_indent || self.skips_empty_rows) && text.trim_ascii() != text;
        if text.is_empty() || would_be_trimmed || text.iter().any(|byte| special.contains(byte)) || text == self.null {
            self.punctuation.write_quoted(text, quote, out);
        } else {
            out.extend_from_slice(text);
        }
        Ok(())
    }

    fn write_record<'v>(&mut self, values: impl Iterator<Item = Value<'v>>, output: &mut Vec<u8>) -> Result<()> {
        let mut text = std::mem::take(&mut self.value);
        for (column, value) in values.enumerate() {
            if column > 0 {
                output.push(self.punctuation.separator);
            }
            self.write_field(column, value, &mut text, output)?;
        }
        self.value = text;
        Ok(())
    }
}

impl SerDe for Csv {
    fn deserialize(&mut self, record: &[u8], row: &mut RowWriter<'_>) -> Result<()> {
        if self.skips(record) {
            row.skip();
        }
        let (mut value, mut column) = (std::mem::take(&mut self.value), 0);
        let is_closed = self.punctuation.fields(record, &mut value, |field, value| {
            if let Some(slot) = row.field(column).filter(|_| !self.is_null(field)) {
                self.read_value(value, slot);
            }
            column += 1;
            column < self.schema.len()
        });
        self.value = value;
        is_closed.then_some(()).ok_or_else(unclosed)?;
        Ok(())
    }

    fn deserialize_block(&mut self, records: Records<'_>, output: &mut BlockWriter<'_>) -> Result<()> {
        if self.punctuation.allows_indent {
            return output.by_row(records.len(), records.origin, |at, row| self.deserialize(records.get(at), row));
        }
        let is_row = |&row: &usize| !self.skips(records.get(row));
        if (0..records.len()).all(|row| is_row(&row)) {
            return self.read_block(records, output);
        }
        let of_rows = |spans: &[Span]| Vec::from_iter((0..records.len()).filter(is_row).map(|row| spans[row]));
        let places;
        let origin = match records.origin {
            Origin::Spans(offset, all) => {
                places = of_rows(all);
                Origin::Spans(offset, &places)
            }
            origin => origin,
        };
        let spans = of_rows(records.spans);
        self.read_block(Records { bytes: records.bytes, spans: &spans, origin }, output)
    }

    fn serialize(&mut self, row: Row<'_>, output: &mut Vec<u8>) -> Result<()> {
        if self.skips_empty_rows && row.values().all(|value| value.is_null()) && self.null.is_empty() {
            return Err(Error::unrepresentable(format!("a row of NULLs would be skipped; unset '{SKIP_EMPTY_ROWS}'")));
        }
        let start = output.len();
        self.write_record(row.values(), output)?;
        check_length(&output[start..])
    }

    fn serialize_block(&mut self, block: &Block, output: &mut RecordBuffer) -> Result<()> {
        if self.decimal_separator.is_some() || self.punctuation.allows_indent || self.skips_empty_rows {
            return block.rows().try_for_each(|row| output.push(|record| self.serialize(row, record)));
        }
        let mut text = Vec::new();
        self.printer.print(block, output, &mut |column, row, out| {
            self.write_field(column, block.row(row).get(column), &mut text, out)
        })?;
        output.iter().rev().take(block.len()).try_for_each(check_length)
    }

    fn header(&mut self, output: &mut Vec<u8>) -> Result<()> {
        let names = crate::header_names(&self.schema);
        self.write_record(names.iter().map(|name| Value::from(name.as_str())), output)
    }

    fn framing(&self) -> Option<Arc<dyn Framing>> {
        Some(Arc::new(self.punctuation))
    }
}
