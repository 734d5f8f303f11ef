//! Reading: the footer gives a plan for each wanted column, and each row group gives one or more splits.

mod data_page;
mod footer;
mod leaf;
mod meaning;
mod page;
mod page_index;
mod plan;
mod prune;
mod schema;
mod split;
mod values;

use std::ops::Range;
use std::sync::Arc;

use hivelet_serde::interop::{Clock, ColumnMatch};
use hivelet_serde::{
    Cutting, Description, Field, InputFormat, OpenFile, ReadRequest, Registry, Result, Splits, Table, TableDef, Wanted,
};
use parquet::basic::CompressionCodec;
use parquet::file::metadata::ParquetMetaData;

use crate::{MAGIC, SERDE, codec};
use plan::ColumnPlan;

const BY_POSITION: &str = "parquet.column.index.access";

pub struct Input;

/// What the splits of a file share.
struct FileReader {
    file: OpenFile,
    metadata: ParquetMetaData,
    request: Arc<ReadRequest>,
    /// A plan for each of the request's columns.
    plans: Vec<ColumnPlan>,
}

impl FileReader {
    fn open(file: OpenFile, request: &Arc<ReadRequest>) -> Result<Self> {
        let metadata = footer::read(&file, request.predicate().is_some())?;
        let (table, root) = (request.table().definition(), metadata.file_metadata().schema());
        let names: Vec<_> = root.get_fields().iter().map(|field| field.name()).collect();
        let (nodes, matched) = (schema::columns(root)?, ColumnMatch::new(table, &names, Some(BY_POSITION))?);
        let clocks = footer::Clocks::of(metadata.file_metadata(), table)?;
        let plan = |wanted: &Wanted| {
            let (Field { name, data_type }, source) = (&table.schema[wanted.index], matched.sources[wanted.index]);
            ColumnPlan::new(source.map(|source| &nodes[source]), data_type, wanted, matched.fields, clocks)
                .map_err(|error| error.in_column(name))
        };
        let plans = request.columns().iter().map(plan).collect::<Result<_>>()?;
        Ok(Self { file, metadata, request: request.clone(), plans })
    }

    /// The place of a table's column among the wanted ones.
    fn position(&self, column: usize) -> Option<usize> {
        self.request.columns().binary_search_by_key(&column, |wanted| wanted.index).ok()
    }

    fn plan(&self, column: usize) -> Option<&ColumnPlan> {
        self.position(column).map(|position| &self.plans[position])
    }
}

impl InputFormat for Input {
    fn splits(&self, file: OpenFile, request: &Arc<ReadRequest>) -> Result<Splits> {
        self.splits_within(file, request, 0..u64::MAX)
    }

    fn splits_within(&self, file: OpenFile, request: &Arc<ReadRequest>, part: Range<u64>) -> Result<Splits> {
        let reader = Arc::new(FileReader::open(file, request)?);
        let own = Cutting::pieces(&reader.file, reader.metadata.num_row_groups(), part);
        let earlier = reader.metadata.row_groups()[..own.start].iter();
        let mut rows = earlier.fold(0, |rows: u64, group| rows.saturating_add(group.num_rows() as u64));
        reader.announce_chunks(own.clone());
        Ok(Box::new(own.flat_map(move |index| {
            let splits = reader.splits_of_group(index, rows);
            rows = rows.saturating_add(reader.metadata.row_group(index).num_rows() as u64);
            splits.map_or_else(|error| vec![Err(error)], |splits| splits.into_iter().map(Ok).collect())
        })))
    }

    fn names_columns(&self) -> bool {
        true
    }

    fn cuts(&self, file: &OpenFile, _: &Table, cutting: Cutting) -> Result<Vec<u64>> {
        Ok(cutting.evenly(file))
    }

    fn own_serdes(&self) -> &[&str] {
        &[SERDE]
    }

    fn prepare(&self, table: &mut TableDef) -> Result<()> {
        Clock::writer_zone(None, table).map(drop)
    }

    fn recognizes(&self, file: &OpenFile) -> Option<bool> {
        let ends_with =
            |magic: &[u8]| file.size() >= 12 && file.read(file.size() - 4, 4).is_ok_and(|tail| tail == magic);
        // A cut file has no footer, but the header of its first page starts with a control character.
        let is = |magic: &[u8]| {
            file.head().strip_prefix(magic).is_some_and(|rest| rest.first() == Some(&0x15) || ends_with(magic))
        };
        Some(is(MAGIC) || is(footer::ENCRYPTED_MAGIC))
    }

    fn describe(&self, file: &OpenFile, registry: &Registry) -> Result<Option<Description>> {
        let metadata = footer::read(file, false)?;
        let root = metadata.file_metadata().schema();
        let columns = root.get_fields().iter().zip(schema::columns(root)?);
        let table = registry
            .stored_as("PARQUET", columns.map(|(field, node)| Field::new(field.name(), node.data_type)).collect())?;
        let mut codecs =
            metadata.row_groups().iter().flat_map(|group| group.columns()).map(|chunk| chunk.compression_codec());
        let rows = metadata
            .row_groups()
            .iter()
            .try_fold(0u64, |rows, group| rows.checked_add(group.num_rows().try_into().ok()?));
        Ok(Some(Description {
            codec: codecs.find(|&codec| codec != CompressionCodec::UNCOMPRESSED).map(codec::name),
            rows,
            ..Description::by_name(table)
        }))
    }
}
