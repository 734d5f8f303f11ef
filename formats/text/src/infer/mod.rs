//! Reading CSV and Hive's delimited text with no DDL.

mod header;
mod lines;
mod marks;
mod survey;

use hivelet_serde::infer::{Inference, Sample, Shape, Survey, distinct_names};
use hivelet_serde::{DataType, Description, Field, Records, Result, TableDef};
use lines::Line;

use crate::csv::{SKIP_EMPTY_ROWS, TRIM_SPACES};
use crate::{CSV, HEADER_LINES, LAZY_SIMPLE, TSV};

const NULL_FORMAT: &str = "serialization.null.format";
const HIVE_NULL: &str = r"\N";
const SEPARATOR: &str = "field.delim";

/// It takes any text, so it is asked last.
pub(crate) struct TextInference;

impl Inference for TextInference {
    fn detect(&self, sample: &Sample) -> Result<Option<Description>> {
        if is_binary(&sample.text) {
            return Ok(None);
        }
        let mut found = Description { table: sample.table.clone(), ..Description::default() };
        let header_line: Option<usize> = found.table.properties.parse(HEADER_LINES)?;
        let skipped = header_line.unwrap_or(0).saturating_sub(1);
        let (separator, lines) = lines::split(sample, lines::after_lines(&sample.text, skipped))?;
        // Hive's own files have no header, quotes or padding.
        let is_hives = separator == 1 || !sample.is_text_file;
        let known = sample.first.as_ref().unwrap_or(&sample.table).schema.clone();
        let start = match header_line {
            Some(0) => header::Start::default(),
            Some(_) => header::Start { lines: 1.min(lines.len()), has_names: true },
            None => header::find(&lines, &known, is_hives, is_part_file(sample), &mut found.notes),
        };
        let (above, rows) = lines.split_at(start.lines);
        let header = above.last().filter(|_| start.has_names);
        let width = rows.iter().map(|row| if is_hives { row.cells.len() } else { row.width() }).max().unwrap_or(0);
        let names = match header {
            Some(header) => distinct_names(&header.cells[..header.width()], column_name),
            None => known.names().map(str::to_owned).chain((known.len()..width.max(1)).map(column_name)).collect(),
        };

        let table = &mut found.table;
        table.schema = names.into_iter().map(|name| Field::new(name, DataType::String)).collect();
        if let Some(last) = above.last() {
            table.properties.set(HEADER_LINES, (skipped + last.last_line).to_string());
        }
        if table.serde.is_empty() {
            let is_plain = is_part_file(sample) && above.is_empty() && !lines.iter().any(|line| line.has_quotes);
            let has_odd_quotes = separator != b',' && rows.iter().any(|line| !line.is_regular);
            table.serde = match separator {
                _ if is_hives || is_plain || has_odd_quotes => LAZY_SIMPLE,
                b'\t' => TSV,
                _ => CSV,
            }
            .into();
        }
        if separator != default_separator(table) {
            table.properties.set(SEPARATOR, char::from(separator));
        }
        if table.serde != LAZY_SIMPLE {
            csv_properties(sample, (separator, header, rows), &mut found);
        }
        if known.is_empty() {
            found.notes.extend(marks::odd_number(rows, &found.table.schema, skipped));
        }
        Ok(Some(found))
    }

    fn survey(&self, table: &TableDef, records: Records<'_>, survey: &mut Survey) -> Result<()> {
        crate::encoding::in_utf8(&table.properties, records, |records| match &*table.serde {
            LAZY_SIMPLE => survey::delimited(table, records, survey),
            _ => survey::csv(table, records, survey),
        })
    }

    fn conclude(&self, description: &mut Description, mut survey: Survey) -> Result<()> {
        let table = &mut description.table;
        if survey.notes.iter().any(|note| note == survey::EMPTY_ROWS) {
            table.properties.set(SKIP_EMPTY_ROWS, "true");
        }
        survey.shape.merge_cases();
        survey.shape.children().for_each(wrap_single_items);
        let is_too_wide = survey.shape.is_map();
        let mut seen: std::collections::HashMap<_, _> =
            survey.shape.take_fields().into_iter().map(|(name, shape)| (name.to_lowercase(), shape)).collect();
        let mut row = if is_too_wide { survey.shape } else { Shape::default() };
        for name in table.schema.names() {
            *row.field(name.as_bytes()) = seen.remove(&name.to_lowercase()).unwrap_or_default();
        }
        for (name, extra) in (table.schema.len()..).map(column_name).map_while(|name| seen.remove_entry(&name)) {
            *row.field(name.as_bytes()) = extra;
        }
        row.describe(description)
    }
}

/// In delimited text, an array of one item looks like that item.
fn wrap_single_items(shape: &mut Shape) {
    if !shape.is_map() {
        shape.wrap_single_items();
        shape.children().for_each(wrap_single_items);
    }
}

fn csv_properties(sample: &Sample, (separator, header, rows): (u8, Option<&Line>, &[Line]), found: &mut Description) {
    let mut properties = Vec::new();
    if header.into_iter().chain(rows).filter_map(|line| line.is_padded).min() == Some(true) {
        properties.push((TRIM_SPACES, "true"));
    }
    if rows.iter().any(|row| row.has_hive_null) {
        properties.push((NULL_FORMAT, HIVE_NULL));
    }
    // With its columns given, a file is read as a declared table is.
    if !sample.table.schema.is_empty() {
        properties.push((SKIP_EMPTY_ROWS, "false"));
    }
    let key = crate::csv::DECIMAL_SEPARATOR;
    let first = |key| sample.first.as_ref().and_then(|first| first.properties.get(key));
    if found.table.properties.get(key).is_none() {
        properties
            .extend(marks::decimal_separator(rows, separator, first(key), &mut found.notes).map(|mark| (key, mark)));
    }
    for (key, value) in properties.into_iter().chain(first(NULL_FORMAT).map(|marker| (NULL_FORMAT, marker))) {
        if found.table.properties.get(key).is_none() {
            found.table.properties.set(key, value);
        }
    }
}

fn default_separator(table: &TableDef) -> u8 {
    match &*table.serde {
        LAZY_SIMPLE => 1,
        TSV => b'\t',
        _ => b',',
    }
}

/// The name of a column that has none, from its position.
fn column_name(index: usize) -> String {
    format!("_c{index}")
}

/// Whether the file is named as Hadoop names a task's output, such as `000000_0` or `part-m-00000`.
fn is_part_file(sample: &Sample) -> bool {
    let name = &sample.name;
    let is_numbered = name.bytes().take_while(u8::is_ascii_digit).count() >= 6 && name.contains('_');
    (is_numbered || name.starts_with("part-")) && !name.ends_with(".csv") && !name.ends_with(".tsv")
}

/// Whether there are too many of the bytes that neither text nor Hive's first delimiters use.
fn is_binary(text: &[u8]) -> bool {
    let start = &text[..text.len().min(8 << 10)];
    let odd = start.iter().filter(|byte| matches!(byte, 0 | 14..=26)).count();
    odd >= 4 && odd * 50 > start.len()
}
