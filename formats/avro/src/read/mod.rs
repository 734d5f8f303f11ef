//! Reading: the header gives a plan for each wanted column, and runs of whole blocks make the splits.

mod column;
mod index;
mod plan;
mod split;

use std::sync::Arc;

use hivelet_serde::interop::{Clock, ColumnMatch, WRITER_TIME_ZONE};
use hivelet_serde::{
    Cutting, Description, Error, Field, InputFormat, OpenFile, ReadRequest, Registry, Result, Split, Splits, Table,
    TableDef,
};

use crate::codec::Codec;
use crate::container::{Blocks, Header, MAGIC};
use crate::schema::{self, Kind, Schema};
use crate::{SERDE, WRITER_PROLEPTIC};
use index::{Indexer, LANES};
use plan::{Constant, Plan, Target};

pub struct Input;

/// What the splits of a file share.
struct FileReader {
    file: OpenFile,
    codec: Codec,
    indexer: Indexer,
    /// For each of the table's columns.
    sources: Vec<Source>,
}

enum Source {
    /// The column is NULL, or is not wanted.
    Absent,
    Constant(Constant),
    /// `note` is the place of its start among those that the indexer notes.
    Field {
        note: usize,
        plan: Plan,
    },
}

/// The columns of a file. One whose rows are not records has a single column.
fn columns(schema: &Arc<Schema>) -> (Vec<&str>, Vec<Arc<Schema>>) {
    match &schema.kind {
        Kind::Record(fields) => fields.iter().map(|field| (field.name.as_str(), field.schema.clone())).unzip(),
        _ => (vec!["value"], vec![schema.clone()]),
    }
}

impl FileReader {
    fn new(file: OpenFile, header: &Header, request: &ReadRequest) -> Result<Self> {
        let (table, stored) = (request.table().definition(), Schema::parse(header.schema_text()?)?);
        let declared = schema::declared_text(table).map(Schema::parse).transpose()?;
        let declared = declared.as_ref().map_or(&[][..], |declared| declared.alternatives()[0].fields());
        let (names, fields) = columns(&stored);
        let (matched, clock) = (ColumnMatch::new(table, &names, None)?, clock(header, &stored, table)?);
        let (mut sources, mut noted) = (Vec::new(), Vec::new());
        let mut notes = vec![None; fields.len()];
        sources.resize_with(table.schema.len(), || Source::Absent);
        for index in request.columns().iter().map(|wanted| wanted.index) {
            let (Field { name, data_type }, declared) = (&table.schema[index], declared.get(index));
            let source = match matched.sources[index] {
                None => {
                    Constant::of(declared, data_type).map(|constant| constant.map_or(Source::Absent, Source::Constant))
                }
                Some(field) => {
                    let note = *notes[field].get_or_insert(noted.len());
                    noted.extend((note == noted.len()).then_some(field));
                    let target = Target { data_type, schema: declared.map(|field| &*field.schema) };
                    Plan::new(&fields[field], target, clock).map(|plan| Source::Field { note, plan })
                }
            };
            sources[index] = source.map_err(|error: Error| error.in_column(name))?;
        }
        Ok(Self { file, codec: header.codec()?, indexer: Indexer::new(&fields, &noted), sources })
    }
}

fn clock(header: &Header, schema: &Schema, table: &TableDef) -> Result<Clock> {
    // Hive 2 leaves no mark. It is known by Java's way to print a schema, and by its own to make one from columns.
    let is_hive_made = |field: &schema::Field| {
        let starts_with_null = matches!(&field.schema.kind, Kind::Union(branches) if branches.first().is_some_and(|first| first.is_null()));
        starts_with_null && field.default.as_ref().is_some_and(serde_json::Value::is_null)
    };
    let text = header.schema_text()?;
    let by_hive = text.starts_with(r#"{"type":"record","name":""#)
        && schema.fields().iter().all(is_hive_made)
        && !["timestamp-micros", "timestamp-nanos", "local-timestamp", "avro.java.string"]
            .iter()
            .any(|modern| text.contains(modern));
    let asked = table.flag("hive.avro.proleptic.gregorian.default").map(|proleptic| !proleptic);
    let hybrid = Clock::marked_hybrid(|key| header.get(key), WRITER_PROLEPTIC, false).or(asked).unwrap_or(by_hive);
    Ok(Clock { zone: Clock::writer_zone(header.get(WRITER_TIME_ZONE), table)?, hybrid })
}

impl InputFormat for Input {
    fn splits(&self, file: OpenFile, request: &Arc<ReadRequest>) -> Result<Splits> {
        let (header, start) = Header::read(&file)?;
        let reader = Arc::new(FileReader::new(file.clone(), &header, request)?);
        let (mut blocks, split_bytes) = (Blocks::new(file, header.sync, start), request.options().split_bytes as u64);
        let mut rows = 0u64;
        let mut next = move || {
            let (start, rows_before, mut passed) = (blocks.offset, rows, 0usize);
            // A split has about `split_bytes`, and if it can, blocks for all lanes. Its places are noted in 32 bits.
            let enough = |passed: usize| match passed % LANES {
                0 => split_bytes - split_bytes / 4,
                _ => split_bytes.saturating_mul(2),
            };
            while blocks.offset - start < enough(passed).min(1 << 30)
                && let Some(count) = blocks.pass()?
            {
                (rows, passed) = (rows + count, passed + 1);
            }
            let (reader, range) = (reader.clone(), start..blocks.offset);
            Ok((!range.is_empty()).then(|| {
                Split::new(range.end - start, move |output| {
                    output.with_buffers(|output, buffers| reader.read(range, rows_before, output, buffers))
                })
            }))
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }

    fn names_columns(&self) -> bool {
        true
    }

    fn cuts(&self, file: &OpenFile, _: &Table, cutting: Cutting) -> Result<Vec<u64>> {
        // A part passes over all the blocks before it, which are too small to skip in a distant file.
        Ok(if file.is_distant() { Vec::new() } else { cutting.evenly(file) })
    }

    fn own_serdes(&self) -> &[&str] {
        &[SERDE]
    }

    fn prepare_with(&self, table: &mut TableDef, registry: &Registry) -> Result<()> {
        Clock::writer_zone(None, table)?;
        schema::prepare(table, registry)
    }

    fn recognizes(&self, file: &OpenFile) -> Option<bool> {
        // Delimited text may start with the field `Obj`, but only Avro goes on to name its own keys.
        let has_keys = || file.head().windows(6).any(|key| key == b"\x16avro." || key == b"\x14avro.");
        let is_binary =
            || file.head().iter().skip(MAGIC.len()).take(2).all(|byte| byte.is_ascii_control() || !byte.is_ascii());
        Some(file.head().starts_with(MAGIC) && (has_keys() || is_binary() || Header::read(file).is_ok()))
    }

    fn describe(&self, file: &OpenFile, registry: &Registry) -> Result<Option<Description>> {
        let (header, _) = Header::read(file)?;
        let (schema, codec) = (Schema::parse(header.schema_text()?)?, header.codec()?);
        let (names, fields) = columns(&schema);
        let columns = names.into_iter().zip(fields).map(|(name, field)| Field::new(name, field.data_type.clone()));
        let codec = (codec != Codec::Null).then(|| codec.name().into());
        Ok(Some(Description { codec, ..Description::by_name(registry.stored_as("AVRO", columns.collect())?) }))
    }
}
