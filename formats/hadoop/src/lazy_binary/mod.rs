//! LazyBinary, Hive's compact binary form of values, and the SerDe that makes a record of each row.

mod columns;
mod read;
mod timestamp;
mod write;

use hivelet_serde::interop::Clock;
use hivelet_serde::java::Zone;
use hivelet_serde::{
    BlockWriter, DataType, Records, Result, Row, RowWriter, Schema, SerDe, SerDeSetup, Span, TableDef,
};

use crate::wire::Cursor;

/// Reads and writes values whose timestamps are instants on the clock of one time zone.
#[derive(Clone, Copy)]
pub struct LazyBinary {
    pub zone: Zone,
}

#[derive(Clone)]
pub struct LazyBinarySerDe {
    form: LazyBinary,
    schema: Schema,
    /// The cells of a block's records, column after column. A NULL is `None`.
    cells: Vec<Option<Span>>,
}

impl LazyBinarySerDe {
    pub fn new(setup: SerDeSetup<'_>) -> Result<Self> {
        let (properties, settings) = (setup.properties.clone(), setup.settings.clone());
        let zone = Clock::writer_zone(None, &TableDef { properties, settings, ..TableDef::default() })?;
        Ok(Self { form: LazyBinary { zone }, schema: setup.schema.clone(), cells: Vec::new() })
    }
}

impl SerDe for LazyBinarySerDe {
    fn deserialize(&mut self, record: &[u8], row: &mut RowWriter<'_>) -> Result<()> {
        self.form.read_fields(record, row)
    }

    fn serialize(&mut self, row: Row<'_>, output: &mut Vec<u8>) -> Result<()> {
        self.form.write_fields(row.values(), output, |index, error| error.in_column(&self.schema[index].name))
    }

    fn deserialize_block(&mut self, records: Records<'_>, output: &mut BlockWriter<'_>) -> Result<()> {
        let (count, width) = (records.len(), output.request().columns().last().map_or(0, |last| last.index + 1));
        let types: Vec<&DataType> = self.schema[..width].iter().map(|field| &field.data_type).collect();
        self.cells.clear();
        self.cells.resize(count * width, None);
        for row in 0..count {
            let keep = |column: usize, cell: &[u8]| {
                let start = cell.as_ptr().addr() - records.bytes.as_ptr().addr();
                self.cells[column * count + row] = Some(Span::new(start..start + cell.len()));
                Ok(())
            };
            read::for_each_field(Cursor(records.get(row)), types.iter().copied(), keep)
                .map_err(|error| error.at(records.origin.locate(row)))?;
        }
        output.by_column(count, records.origin, |column, rows, builder| {
            let cells = &self.cells[column.index * count..][..count];
            self.form.read_column(records.bytes, rows, |row| cells[row], records.origin, builder)
        })
    }
}
