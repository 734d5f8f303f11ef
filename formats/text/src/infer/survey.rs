//! Looking at every field of a block: a column at a time where the records allow it.

use hivelet_serde::infer::{Shape, Spelling, Survey};
use hivelet_serde::{Error, Records, Result, Schema, Span, TableDef, scalar};

use super::{column_name, default_separator};
use crate::csv::{Csv, SKIP_EMPTY_ROWS, standard_number};
use crate::delimited::{FieldSyntax, Plain};
use crate::index::FieldIndex;

pub(super) const EMPTY_ROWS: &str =
    "rows with no values are skipped; to read them as NULLs, say --property csv.skip.empty.rows=false";

/// The columns of a survey, and after them any that only some records have.
struct Columns<'a> {
    names: &'a Schema,
    row: &'a mut Shape,
    /// How many have been given a field, if that is more than have names.
    reached: usize,
}

impl Columns<'_> {
    fn at(&mut self, index: usize) -> &mut Shape {
        if let Some(field) = self.names.get(index) {
            return self.row.field(field.name.as_bytes());
        }
        // Fields are known by position, so none may be left out.
        (self.names.len().max(self.reached)..index)
            .for_each(|before| _ = self.row.field(column_name(before).as_bytes()));
        self.reached = self.reached.max(index + 1);
        self.row.field(column_name(index).as_bytes())
    }

    /// Notes the indexed fields, as `value` finds them. Gives the records that have more.
    fn note_indexed(
        &mut self,
        (index, records): (&FieldIndex, Records<'_>),
        spelling: Spelling,
        value: impl Fn(Span) -> Span + Copy,
    ) -> Vec<usize> {
        for column in 0..self.names.len() {
            let field = index.column(column);
            self.at(column).values(records.bytes, records.len(), spelling, move |row| value(field(row)));
        }
        let extra = index.column(self.names.len());
        (0..records.len()).filter(|&row| extra(row as u32).start < records.spans[row].end).collect()
    }
}

/// `span`, unless it holds the NULL marker.
#[inline(always)]
fn unless_null(bytes: &[u8], null: &[u8], span: Span) -> Span {
    let may_be_null = span.end.wrapping_sub(span.start) as usize == null.len();
    if may_be_null && bytes[span.range()] == *null { Span::NULL } else { span }
}

pub(super) fn csv(table: &TableDef, records: Records<'_>, survey: &mut Survey) -> Result<()> {
    crate::check_utf8(records)?;
    let csv = Csv::with_properties(&table.schema, &table.properties, default_separator(table))?;
    let (width, bytes) = (table.schema.len(), records.bytes);
    let skips_empty_rows = width > 1 && table.properties.flag(SKIP_EMPTY_ROWS) != Some(false);
    let mut spans = records.spans.to_vec();
    spans.retain(|span| match &bytes[span.range()] {
        [] => width == 1,
        record if skips_empty_rows && csv.punctuation.is_empty_row(record) => {
            survey.notes.resize(1, EMPTY_ROWS.to_owned());
            false
        }
        _ => true,
    });
    survey.rows += spans.len() as u64;
    let (records, mut index) = (Records { spans: &spans, ..records }, FieldIndex::default());
    let mut columns = Columns { names: &table.schema, row: &mut survey.shape, reached: 0 };
    let (quote, null) = (csv.punctuation.quote, &csv.null[..]);
    let rest = if csv.decimal_separator.is_none() && csv.index_of(&mut index, records, width + 1) {
        columns.note_indexed((&index, records), Spelling::Patterns, move |span| match bytes.get(span.start as usize) {
            Some(&first) if first == quote && span.start < span.end => {
                Span { start: span.start + 1, end: span.end - 1 }
            }
            _ if null.is_empty() => span,
            _ => unless_null(bytes, null, span),
        })
    } else {
        (0..records.len()).collect()
    };
    let (mut value, mut buffer) = (Vec::new(), [0; 64]);
    for row in rest {
        let mut column = 0;
        let is_closed = csv.punctuation.fields(records.get(row), &mut value, |field, value| {
            if !value.is_empty() && !csv.is_null(field) {
                let shape = columns.at(column);
                match csv.decimal_separator.map(|mark| (mark, standard_number(value, mark, &mut buffer))) {
                    Some((_, Some(number))) => shape.value(number, Spelling::Patterns),
                    // Beside it, 1.250 would be read as 1250.
                    Some((b',', None)) if value.contains(&b'.') && scalar::parse_double(value).is_some() => {
                        shape.string()
                    }
                    _ => shape.value(value, Spelling::Patterns),
                }
            }
            column += 1;
            true
        });
        is_closed.then_some(()).ok_or_else(|| Error::malformed("a quoted field never closes"))?;
    }
    Ok(())
}

pub(super) fn delimited(table: &TableDef, records: Records<'_>, survey: &mut Survey) -> Result<()> {
    let syntax = FieldSyntax::new(&table.schema, &table.properties)?;
    let [separator, second, third] = [0, 1, 2].map(|level| syntax.separators[level]);
    survey.rows += records.len() as u64;
    let mut columns = Columns { names: &table.schema, row: &mut survey.shape, reached: 0 };
    let (bytes, null, mut index) = (records.bytes, &syntax.null[..], FieldIndex::default());
    let is_flat = |row| memchr::memchr3(second, third, syntax.escape.unwrap_or(second), records.get(row)).is_none();
    let rest = if (0..records.len()).all(is_flat) {
        index.build(records, table.schema.len() + 1, Plain(separator));
        columns.note_indexed((&index, records), Spelling::Hive, move |span| unless_null(bytes, null, span))
    } else {
        (0..records.len()).collect()
    };
    for row in rest {
        for (column, field) in
            syntax.split(records.get(row), separator).enumerate().filter(|(_, field)| !field.is_empty())
        {
            note_nested(&syntax, field, columns.at(column));
        }
    }
    Ok(())
}

/// Pairs with keys that differ are a map. Any other nesting is arrays, since a struct's fields have no names here.
fn note_nested(syntax: &FieldSyntax, field: &[u8], shape: &mut Shape) {
    let [second, third] = [1, 2].map(|level| syntax.separators[level]);
    let note = |text: &[u8], shape: &mut Shape| {
        if text != syntax.null {
            shape.value(text, Spelling::Hive);
        }
    };
    if syntax.find(field, third).is_none() {
        let shape = if syntax.find(field, second).is_some() { shape.items() } else { shape };
        return syntax.split(field, second).for_each(|item| note(item, shape));
    }
    let pairs = || syntax.split(field, second).map(|item| syntax.split_once(item, third));
    let mut keys: Vec<_> = pairs().map(|(key, _)| key).collect();
    keys.sort_unstable();
    let are_keys = keys.is_sorted_by(|a, b| a < b) && !keys.contains(&&syntax.null[..]);
    if are_keys && pairs().all(|(_, value)| value.is_some_and(|value| syntax.find(value, third).is_none())) {
        let [keys, values] = shape.entries();
        keys.string();
        pairs().for_each(|(_, value)| note(value.unwrap_or_default(), values));
    } else {
        let parts = shape.items().items();
        syntax.split(field, second).flat_map(|item| syntax.split(item, third)).for_each(|part| note(part, parts));
    }
}
