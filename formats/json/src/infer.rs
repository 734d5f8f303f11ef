//! Reading JSON with no DDL.

use std::collections::{HashMap, HashSet};

use fearless_simd::{Level, dispatch};
use hivelet_serde::infer::{Inference, MAX_DEPTH, Sample, Shape, Spelling, Survey, distinct_names};
use hivelet_serde::{DataType, Description, Field, Records, Result, Span, TableDef};

use crate::{
    LINES_SERDE,
    framing::{JsonFraming, check_length},
    index::Index,
    options::{Dialect, Options},
    parser::{Fault, Lacks, Parser, Tape},
    token::{Kind, Parsed, Token},
};

/// An object with more keys than this, over all rows, has data for keys.
const MAX_STRUCT_FIELDS: usize = 500;
/// How often a block's index is made anew for more keys, before the rest is read with none.
const MAX_INDEXES: usize = 8;
/// About how many cells an index holds at once.
const CELLS: usize = 1 << 15;

pub struct JsonInference;

impl Inference for JsonInference {
    fn detect(&self, sample: &Sample) -> Result<Option<Description>> {
        let mut marks = sample.text.iter().filter(|byte| !byte.is_ascii_whitespace());
        let is_json =
            matches!((marks.next(), marks.next()), (Some(b'{'), Some(b'"' | b'}')) | (Some(b'['), Some(b'{' | b']')));
        // Hive's delimited text may start with a column of JSON, and JSON has no such byte.
        let is_json = is_json && !sample.text.contains(&1);
        Ok((is_json || sample.is_expected).then(|| Description::by_name(sample.table.clone())))
    }

    fn survey(&self, table: &TableDef, records: Records<'_>, survey: &mut Survey) -> Result<()> {
        match &*table.serde {
            LINES_SERDE => {
                hivelet_text::in_utf8(&table.properties, records, |records| note_records(table, records, survey))
            }
            _ => note_records(table, records, survey),
        }
    }

    fn conclude(&self, description: &mut Description, mut survey: Survey) -> Result<()> {
        survey.shape.children().for_each(choose_maps);
        survey.shape.describe(description)?;
        // A table's names must differ in any letter case, and keys need not.
        let TableDef { schema, properties, .. } = &mut description.table;
        let names = distinct_names(&schema.names().collect::<Vec<_>>(), |index| format!("_{index}"));
        let mut columns = schema.to_vec();
        let firsts: HashMap<_, _> = schema.iter().rev().map(|field| (field.name.to_lowercase(), &field.name)).collect();
        for (Field { name, .. }, distinct) in columns.iter_mut().zip(names) {
            let key = std::mem::replace(name, distinct);
            if *name != key {
                let first = firsts.get(&key.to_lowercase()).copied().filter(|first| !first.is_empty());
                properties.extend(first.map(|first| (format!("mapping.{}", first.to_lowercase()), first)));
                properties.set(format!("mapping.{}", name.to_lowercase()), key);
            }
        }
        *schema = columns.into();
        Ok(())
    }
}

fn note_records(table: &TableDef, records: Records<'_>, survey: &mut Survey) -> Result<()> {
    check_length(records.bytes)?;
    let options = Options::new(Dialect::Lines, &table.properties)?;
    let (mut surveyor, mut next, mut indexes) = (Surveyor { survey, scratch: Vec::new() }, 0, 0);
    let (mut index, mut tape) = (None, Tape::default());
    while next < records.len() {
        let known = surveyor.survey.shape.fields().len();
        surveyor.record(records, next, &options, &mut tape).map_err(|error| error.at(records.origin.locate(next)))?;
        next += 1;
        let fields = surveyor.survey.shape.fields();
        if fields.len() > known {
            indexes += 1;
            index = (indexes <= MAX_INDEXES).then(|| {
                let schema = fields.iter().map(|(name, _)| Field::new(name, DataType::String)).collect();
                (Index::new(&schema, &options.clone().with_exact_keys()), schema)
            });
        }
        if let Some((index, schema)) = &mut index {
            next += surveyor.usual_records(index, schema, records.slice(next..records.len()));
        }
    }
    Ok(())
}

/// Makes a map of each object whose keys could not be the names of a struct's fields.
fn choose_maps(shape: &mut Shape) {
    let (fields, mut names) = (shape.fields(), HashSet::from([String::new()]));
    let are_names = (1..=MAX_STRUCT_FIELDS).contains(&fields.len())
        && fields.iter().all(|(name, _)| names.insert(name.to_lowercase()));
    if shape.is_struct() && !are_names {
        shape.make_map();
    }
    shape.children().for_each(choose_maps);
}

struct Surveyor<'a> {
    survey: &'a mut Survey,
    scratch: Vec<u8>,
}

impl Surveyor<'_> {
    /// Notes one record of any kind.
    fn record(&mut self, records: Records<'_>, at: usize, options: &Options, tape: &mut Tape) -> Result<()> {
        let (record, mut parts) = (records.get(at), Vec::new());
        JsonFraming::new(options).split_record(record, 0, tape, &mut parts)?;
        for part in parts.iter().map(|part| &record[part.range()]) {
            tape.tokens.clear();
            let read = match part {
                [b'{', ..] => {
                    dispatch!(Level::new(), simd => Parser { simd, bytes: part, lenient: false }.value::<true>(0, tape))
                }
                _ => Err(Fault { at: 0, lacks: Lacks::Object }),
            };
            let row = self.survey.row();
            match read {
                Ok((object, _)) => {
                    note(Parsed { bytes: part, tokens: &tape.tokens }, object, row, 0, &mut self.scratch)
                }
                Err(_) if options.ignore_malformed || part.is_empty() => {}
                Err(fault) => return Err(fault.describe(part, 0)),
            }
        }
        Ok(())
    }

    /// Notes records a column at a time, while each is one object with known keys. Gives how many were.
    fn usual_records(&mut self, index: &mut Index, columns: &hivelet_serde::Schema, records: Records<'_>) -> usize {
        let (bytes, mut done) = (records.bytes, 0);
        for batch in records.spans.chunks((CELLS / columns.len()).clamp(16, 512)) {
            index.reset(0..columns.len(), batch.len());
            let count =
                dispatch!(Level::new(), simd => index.read_objects(Parser { simd, bytes, lenient: false }, batch, 0));
            let parsed = Parsed { bytes, tokens: &index.tape.tokens };
            for (column, name) in columns.names().enumerate() {
                let (cells, shape) = (&index.column(column)[..count], self.survey.shape.field(name.as_bytes()));
                let kinds = cells.iter().fold(0, |kinds, cell| kinds | Kind::set(&[cell.kind()]));
                let (numbers, strings) = (Kind::set(&[Kind::Integer, Kind::Number]), Kind::set(&[Kind::String]));
                for (set, spelling) in [(numbers, Spelling::Number), (strings, Spelling::String)] {
                    let locate = |row: u32| Some(cells[row as usize]).filter(|cell| cell.is_in(set));
                    if kinds & set != 0 {
                        shape.values(bytes, count, spelling, |row| {
                            locate(row).map_or(Span::NULL, |cell| Span::new(cell.range()))
                        });
                    }
                }
                let others = kinds & !(numbers | strings | Kind::set(&[Kind::Null]));
                if others != 0 {
                    let cells = cells.iter().filter(|cell| cell.is_in(others));
                    cells.for_each(|&cell| note(parsed, cell, shape, 1, &mut self.scratch));
                }
            }
            self.survey.rows += count as u64;
            done += count;
            if count < batch.len() {
                break;
            }
        }
        done
    }
}

fn note(parsed: Parsed<'_>, token: Token, shape: &mut Shape, depth: usize, scratch: &mut Vec<u8>) {
    match token.kind() {
        Kind::Null => {}
        Kind::Boolean => shape.value(parsed.raw(token), Spelling::Hive),
        Kind::Integer | Kind::Number => shape.value(parsed.raw(token), Spelling::Number),
        // No date is that long, so the escapes need not be undone.
        Kind::Escaped if token.range().len() > 64 => shape.string(),
        Kind::String | Kind::Escaped => shape.value(parsed.text(token, scratch), Spelling::String),
        _ if depth > MAX_DEPTH => shape.string(),
        Kind::Array => {
            let items = shape.items();
            parsed.children(token).for_each(|item| note(parsed, item, items, depth + 1, scratch));
        }
        Kind::Object => {
            shape.structure();
            for (key, value) in parsed.members(token) {
                let field = shape.field(parsed.text(key, scratch));
                note(parsed, value, field, depth + 1, scratch);
            }
        }
    }
}
