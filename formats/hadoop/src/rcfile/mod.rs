//! RCFile: row groups in which each column's cells lie together.
//!
//! A group starts with three lengths. Its *key* gives the row count and, for each column, the size of its data and the
//! length of each cell. Its *value* is each column's data, compressed on its own.

mod cells;
mod read;
mod write;

use std::sync::Arc;

use hivelet_serde::{
    Cutting, DataType, Description, Error, Field, InputFormat, OpenFile, ReadRequest, Registry, Result, Splits, Table,
    TableDef,
};
pub use write::Output;

use crate::header::Container;
use crate::{BINARY_COLUMNAR, TEXT_COLUMNAR};
use cells::Cells;
use read::Reader;

const COLUMN_COUNT_KEY: &str = "hive.io.rcfile.column.number";

pub struct Input;

impl InputFormat for Input {
    fn splits(&self, file: OpenFile, request: &Arc<ReadRequest>) -> Result<Splits> {
        let reader = Reader::new(file, request.table().registry())?;
        let cells = Cells::new(request.table().definition(), Some(&reader.header))?;
        Ok(reader.splits(cells, request.options().split_bytes as u64))
    }

    fn cuts(&self, file: &OpenFile, _: &Table, cutting: Cutting) -> Result<Vec<u64>> {
        Ok(cutting.evenly(file))
    }

    fn own_serdes(&self) -> &[&str] {
        &[BINARY_COLUMNAR, TEXT_COLUMNAR]
    }

    fn prepare(&self, table: &mut TableDef) -> Result<()> {
        Cells::new(table, None).map(drop)
    }

    fn recognizes(&self, file: &OpenFile) -> Option<bool> {
        Some(Container::of(file) == Some(Container::RcFile))
    }

    fn describe(&self, file: &OpenFile, registry: &Registry) -> Result<Option<Description>> {
        let reader = Reader::new(file.clone(), registry)?;
        let table = match reader.header.described_table(registry, "RCFILE")? {
            Some(table) => table,
            None if reader.holds_text()? => {
                let schema =
                    (0..reader.columns).map(|index| Field::new(format!("_col{index}"), DataType::String)).collect();
                TableDef { serde: TEXT_COLUMNAR.into(), ..registry.stored_as("RCFILE", schema)? }
            }
            None => {
                let count = reader.columns;
                return Err(Error::invalid(format!(
                    "this RCFile has {count} columns of binary cells, and does not store their types; give them with --schema or --ddl"
                )));
            }
        };
        Ok(Some(Description { table, codec: reader.header.codec, ..Description::default() }))
    }
}
