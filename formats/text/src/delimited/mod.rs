//! Fields between separators: LazySimpleSerDe, and the two SerDes that differ from it only in their separator.

mod columns;
mod read;
mod splitters;
mod syntax;
mod write;

use std::sync::Arc;

use hivelet_serde::java::Charset;
use hivelet_serde::{Block, Printer, RecordBuffer, Slot, Span, Value};
use hivelet_serde::{BlockWriter, ColumnBuilder, Error, Records, Result, Row, RowWriter, Schema, SerDe, SerDeSetup};
pub(crate) use splitters::Plain;
use splitters::{Escaped, Long};
pub use syntax::FieldSyntax;

use crate::container::RECORD_DELIMITER;
use crate::index::{FieldIndex, Form};
use crate::masks::Escapes;
use crate::printer::printer;

#[derive(Clone)]
pub(crate) struct Delimited {
    schema: Schema,
    syntax: Arc<FieldSyntax>,
    separator: Vec<u8>,
    /// The column that takes the rest of the record, separators and all.
    rest_column: Option<usize>,
    /// Whether a line end would cut a record in two.
    forbids_line_ends: bool,
    index: FieldIndex,
    printer: Printer,
}

impl Delimited {
    pub fn lazy_simple(setup: SerDeSetup<'_>) -> Result<Self> {
        let syntax = FieldSyntax::new(setup.schema, setup.properties)?;
        let separator = syntax.separators[0];
        if !separator.is_ascii() && Charset::of(setup.properties)? != Charset::UTF_8 {
            // Records are split once they are UTF-8, where this character takes two bytes.
            return Self::separated_by(char::from(separator).to_string().as_bytes(), setup);
        }
        Ok(Self::new(vec![separator], syntax, setup))
    }

    pub fn multi_delimit(setup: SerDeSetup<'_>) -> Result<Self> {
        Self::separated_by(setup.properties.require("field.delim")?.as_bytes(), setup)
    }

    pub fn metadata_typed_columnset(setup: SerDeSetup<'_>) -> Result<Self> {
        let format = setup.properties.get("serialization.format").filter(|format| !format.is_empty()).unwrap_or("1");
        let separator = format.parse::<i8>().map_or_else(|_| format.into(), |number| vec![number as u8]);
        Self::separated_by(&separator, setup)
    }

    fn separated_by(separator: &[u8], setup: SerDeSetup<'_>) -> Result<Self> {
        let first = *separator.first().ok_or_else(|| Error::invalid("the property 'field.delim' cannot be empty"))?;
        let syntax = FieldSyntax::with_field_separator(first, setup.schema, setup.properties)?;
        if syntax.escape.is_some_and(|escape| separator.contains(&escape)) {
            return Err(Error::invalid("the field delimiter cannot hold the escape character"));
        }
        Ok(Self::new(separator.to_vec(), syntax, setup))
    }

    fn new(separator: Vec<u8>, syntax: FieldSyntax, setup: SerDeSetup<'_>) -> Self {
        let SerDeSetup { schema, properties, settings, .. } = setup;
        let takes_rest = properties.flag("serialization.last.column.takes.rest") == Some(true);
        let terminator = properties.get(RECORD_DELIMITER).or_else(|| settings.get(RECORD_DELIMITER));
        // Without an escape, the separators of nested values mean nothing in a string.
        let [first, second, third] = [0, 1, 2].map(|level| syntax.separators[level]);
        let special = syntax.escape.map_or([first; 4], |escape| [first, second, third, escape]);
        Self {
            printer: printer(schema.len(), &separator, special, &syntax.null),
            schema: schema.clone(),
            syntax: Arc::new(syntax),
            separator,
            rest_column: schema.len().checked_sub(1).filter(|_| takes_rest),
            forbids_line_ends: setup.line_separated && terminator.is_none_or(str::is_empty),
            index: FieldIndex::default(),
        }
    }

    /// Where the first separator is that is not escaped.
    fn find_separator(&self, text: &[u8]) -> Option<usize> {
        let mut from = 0;
        loop {
            let at = from + self.syntax.find(&text[from..], self.separator[0])?;
            if text[at..].starts_with(&self.separator) {
                return Some(at);
            }
            from = at + 1;
        }
    }

    fn read_column(&self, records: Records<'_>, column: usize, rows: &[u32], builder: &mut ColumnBuilder) {
        let (syntax, field) = (&*self.syntax, self.index.column(column));
        let takes_rest = self.rest_column == Some(column);
        let mut read = |row: u32, slot: Slot<'_>| {
            if let Some(text) = records.bytes.get(field(row).range()) {
                syntax.read(text, slot);
            }
        };
        let null = Some(&syntax.null[..]);
        if takes_rest || !syntax.scalars.defers_to_core(builder.data_type()) {
            let end = |row: u32| if takes_rest { records.spans[row as usize].end } else { field(row).end };
            let cells: Vec<_> = (0..records.len() as u32).map(|row| Span { end: end(row), ..field(row) }).collect();
            syntax.read_column(records.bytes, &cells, rows, builder);
        } else if let Some(escape) = syntax.escape.filter(|_| !builder.data_type().is_numeric()) {
            let has_escape = |span: Span| records.bytes.get(span.range()).is_some_and(|text| text.contains(&escape));
            let plain = |row| {
                Some(field(row))
                    .filter(|&span| !(self.index.forms()[row as usize] == Form::Escaped && has_escape(span)))
            };
            builder.extend_fields(records.bytes, null, rows, plain, &mut read);
        } else {
            builder.extend_fields(records.bytes, null, rows, move |row| Some(field(row)), &mut read);
        }
    }

    fn write_column(&self, column: usize, value: Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        let written = self.syntax.write(value, out).and_then(|()| self.protect_column(column, out, start));
        written.map_err(|error| error.in_column(&self.schema[column].name))
    }

    /// Makes sure that neither a separator nor a line end cuts the text after `start`.
    fn protect_column(&self, column: usize, out: &mut Vec<u8>, start: usize) -> Result<()> {
        if memchr::memchr3(self.separator[0], b'\n', b'\r', &out[start..]).is_none() {
            return Ok(());
        }
        if self.forbids_line_ends && memchr::memchr2(b'\n', b'\r', &out[start..]).is_some() {
            return Err(write::needs_escape("a line end"));
        }
        if self.rest_column == Some(column) {
            return Ok(());
        }
        // The end of the value and the start of the separator after it may make a separator together.
        let end = out.len();
        if column + 1 < self.schema.len() {
            out.extend_from_slice(&self.separator);
        }
        let is_cut = self.find_separator(&out[start..]).is_some_and(|at| start + at < end);
        out.truncate(end);
        match self.syntax.escape {
            _ if !is_cut => Ok(()),
            Some(_) => self.syntax.protect(0, out, start),
            None => Err(write::needs_escape(&write::delimiter(&self.separator))),
        }
    }
}

impl SerDe for Delimited {
    fn deserialize(&mut self, mut record: &[u8], row: &mut RowWriter<'_>) -> Result<()> {
        for column in 0..self.schema.len() {
            let end = self.find_separator(record).filter(|_| self.rest_column != Some(column));
            if let Some(slot) = row.field(column) {
                self.syntax.read(&record[..end.unwrap_or(record.len())], slot);
            }
            let Some(end) = end else { break };
            record = &record[end + self.separator.len()..];
        }
        Ok(())
    }

    fn deserialize_block(&mut self, records: Records<'_>, output: &mut BlockWriter<'_>) -> Result<()> {
        let count = FieldIndex::wanted(output.request());
        match (&self.separator[..], self.syntax.escape) {
            (&[byte], None) => self.index.build(records, count, Plain(byte)),
            (&[byte], Some(escape)) => self.index.build(records, count, Escaped(byte, Escapes::new(escape))),
            (separator, escape) => self.index.build(records, count, Long::new(separator, escape)),
        };
        output.by_column(records.len(), records.origin, |wanted, rows, builder| {
            self.read_column(records, wanted.index, rows, builder);
            Ok(())
        })
    }

    fn serialize(&mut self, row: Row<'_>, output: &mut Vec<u8>) -> Result<()> {
        for (column, value) in row.values().enumerate() {
            if column > 0 {
                output.extend_from_slice(&self.separator);
            }
            self.write_column(column, value, output)?;
        }
        Ok(())
    }

    fn serialize_block(&mut self, block: &Block, output: &mut RecordBuffer) -> Result<()> {
        self.printer
            .print(block, output, &mut |column, row, out| self.write_column(column, block.row(row).get(column), out))
    }

    fn header(&mut self, output: &mut Vec<u8>) -> Result<()> {
        let names: Vec<_> = crate::header_names(&self.schema).into_iter().map(String::into_bytes).collect();
        output.extend(names.join(&self.separator[..]));
        Ok(())
    }
}
