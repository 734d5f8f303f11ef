//! RegexSerDe: the groups of a pattern are the columns.

use hivelet_serde::java::{Captures, Regex};
use hivelet_serde::{BlockWriter, Records, Span};
use hivelet_serde::{DataType, Error, Result, Row, RowWriter, Schema, SerDe, SerDeSetup, Slot, Value, scalar};

const OUTPUT_FORMAT: &str = "output.format.string";

#[derive(Clone)]
pub(crate) struct RegexSerDe {
    schema: Schema,
    regex: Regex,
    captures: Captures,
    /// Whether the pattern must have exactly one group for each column.
    is_strict: bool,
    template: Option<Vec<Piece>>,
}

/// A part of `output.format.string`.
#[derive(Clone)]
enum Piece {
    Text(String),
    Column(usize),
}

impl RegexSerDe {
    pub fn new(setup: SerDeSetup<'_>) -> Result<Self> {
        let SerDeSetup { schema, properties, .. } = setup;
        if let Some(field) = schema.iter().find(|field| field.data_type.is_nested()) {
            return Err(Error::invalid(format!("RegexSerDe cannot read {}", field.data_type)).in_column(&field.name));
        }
        let flags = if properties.flag("input.regex.case.insensitive") == Some(true) { "(?si)" } else { "(?s)" };
        let regex = Regex::whole(&format!("{flags}{}", properties.require("input.regex")?))?;
        Ok(Self { schema: schema.clone(), regex, captures: Captures::default(), is_strict: true, template: None })
    }

    /// The class from Hive's contrib module, which takes any number of groups, and writes too.
    pub fn contrib(setup: SerDeSetup<'_>) -> Result<Self> {
        // Pasted DDL often has a format that was never used, so a bad one matters only to a write.
        let template =
            setup.properties.get(OUTPUT_FORMAT).and_then(|format| parse_template(format, setup.schema.len()));
        Ok(Self { is_strict: false, template, ..Self::new(setup)? })
    }

    fn check_groups(&self) -> Result<()> {
        let (groups, columns) = (self.regex.group_count(), self.schema.len());
        if self.is_strict && groups != columns {
            return Err(Error::invalid(format!(
                "'input.regex' has {groups} groups, but the table has {columns} columns"
            )));
        }
        Ok(())
    }

    fn group<'r>(&self, column: usize, record: &'r [u8]) -> Option<&'r [u8]> {
        self.captures.get(column + 1).map(|range| &record[range])
    }
}

impl SerDe for RegexSerDe {
    fn deserialize(&mut self, record: &[u8], row: &mut RowWriter<'_>) -> Result<()> {
        self.check_groups()?;
        if !self.regex.captures(record, &mut self.captures)? {
            row.reject(record);
            return Ok(());
        }
        for column in 0..self.schema.len() {
            if let Some((text, slot)) = self.group(column, record).zip(row.field(column)) {
                read_group(text, slot);
            }
        }
        Ok(())
    }

    fn deserialize_block(&mut self, records: Records<'_>, output: &mut BlockWriter<'_>) -> Result<()> {
        self.check_groups()?;
        let (columns, rows) = (output.request().columns(), records.len());
        let mut cells = vec![Span::NULL; columns.len() * rows];
        for (row, record) in records.spans.iter().enumerate() {
            let (text, start) = (&records.bytes[record.range()], record.start as usize);
            if !self.regex.captures(text, &mut self.captures).map_err(|error| error.at(records.origin.locate(row)))? {
                output.reject(records.origin.locate(row), text);
                continue;
            }
            for (cells, column) in cells.chunks_exact_mut(rows).zip(columns) {
                if let Some(group) = self.captures.get(column.index + 1) {
                    cells[row] = Span::new(start + group.start..start + group.end);
                }
            }
        }
        output.by_column(rows, records.origin, |wanted, picks, builder| {
            let cells = &cells[columns.partition_point(|column| column.index < wanted.index) * rows..];
            let text = |row: u32| records.bytes.get(cells[row as usize].range());
            let data_type = builder.data_type().clone();
            let locate = |row: u32| {
                let is_usual = text(row).is_none_or(|text| reads_as_usual(text, &data_type));
                is_usual.then_some(cells[row as usize])
            };
            let other = &mut |row, slot: Slot<'_>| read_group(text(row).unwrap_or_default(), slot);
            builder.extend_fields(records.bytes, None, picks, locate, other);
            Ok(())
        })
    }

    fn serialize(&mut self, row: Row<'_>, output: &mut Vec<u8>) -> Result<()> {
        let Some(template) = &self.template else {
            let needs = format!("the contrib class, and '{OUTPUT_FORMAT}' made of text and %1$s, %2$s and so on");
            return Err(Error::unsupported(format!("to write, RegexSerDe needs {needs}")));
        };
        let write = |value, out: &mut Vec<u8>| match value {
            Value::Null => {}
            Value::String(text) | Value::Binary(text) => out.extend_from_slice(text),
            _ => value.write_text(out),
        };
        let start = output.len();
        for piece in template {
            match piece {
                Piece::Text(text) => output.extend_from_slice(text.as_bytes()),
                Piece::Column(column) => write(row.get(*column), output),
            }
        }
        let end = output.len();
        let matches = self.regex.captures(&output[start..], &mut self.captures)?;
        for (column, value) in row.values().enumerate() {
            write(value, output);
            let read_back = matches.then(|| self.group(column, &output[start..end])).flatten();
            if read_back != (!value.is_null()).then(|| &output[end..]) {
                let cause =
                    format!("'input.regex' would not read the value back from the line that '{OUTPUT_FORMAT}' makes");
                return Err(Error::unrepresentable(cause).in_column(&self.schema[column].name));
            }
            output.truncate(end);
        }
        Ok(())
    }
}

/// Hive converts a group with Java's `valueOf`, whose rules differ a little from those of delimited text.
fn read_group(text: &[u8], slot: Slot<'_>) {
    match slot.data_type() {
        DataType::Boolean => slot.boolean(text.eq_ignore_ascii_case(b"true")),
        DataType::Decimal { .. } => slot.text(scalar::trim(text)),
        integer if integer.is_integer() && text.contains(&b'.') => slot.reject(text),
        _ => slot.text(text),
    }
}

/// Whether a group is sure to read as a delimited field would.
#[inline]
fn reads_as_usual(text: &[u8], data_type: &DataType) -> bool {
    match data_type {
        DataType::Boolean => false,
        _ if data_type.is_integer() => text.iter().all(|&byte| byte != b'.') && !text.is_empty(),
        _ => data_type.is_text() || !text.is_empty(),
    }
}

/// Reads the part of Java's format strings that names columns: `%s`, `%2$s` and `%%`.
fn parse_template(mut format: &str, columns: usize) -> Option<Vec<Piece>> {
    let (mut pieces, mut unnumbered) = (Vec::new(), 0..);
    while let Some((text, rest)) = format.split_once('%') {
        pieces.push(Piece::Text(text.into()));
        if let Some(rest) = rest.strip_prefix('%') {
            pieces.push(Piece::Text("%".into()));
            format = rest;
            continue;
        }
        let (number, rest) = rest.split_once('s')?;
        let column = match number {
            "" => unnumbered.next()?,
            _ => number.strip_suffix('$')?.parse::<usize>().ok()?.checked_sub(1)?,
        };
        pieces.push(Piece::Column((column < columns).then_some(column)?));
        format = rest;
    }
    pieces.push(Piece::Text(format.into()));
    Some(pieces)
}
