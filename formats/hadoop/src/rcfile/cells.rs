//! The two columnar SerDes: how one cell holds one value.

use hivelet_serde::interop::{Clock, WRITER_TIME_ZONE};
use hivelet_serde::{ColumnBuilder, DataType, Error, Origin, Result, Span, TableDef, Value};
use hivelet_text::FieldSyntax;

use crate::TEXT_COLUMNAR;
use crate::header::Header;
use crate::lazy_binary::LazyBinary;

/// An empty binary cell is NULL, so an empty STRING is this byte, which is no UTF-8 text.
const EMPTY_STRING: &[u8] = b"\xbf";

pub enum Cells {
    /// ColumnarSerDe.
    Text(Box<FieldSyntax>),
    /// LazyBinaryColumnarSerDe.
    Binary(LazyBinary),
}

impl Cells {
    pub fn new(table: &TableDef, header: Option<&Header>) -> Result<Self> {
        if table.serde == TEXT_COLUMNAR {
            return Ok(Self::Text(Box::new(FieldSyntax::new(&table.schema, &table.properties)?)));
        }
        let named = header.and_then(|header| header.metadata.get(WRITER_TIME_ZONE));
        Ok(Self::Binary(LazyBinary { zone: Clock::writer_zone(named, table)? }))
    }

    pub fn read_column(
        &self,
        data: &[u8],
        cells: &[Span],
        rows: &[u32],
        origin: Origin<'_>,
        builder: &mut ColumnBuilder,
    ) -> Result<()> {
        let form = match self {
            Self::Text(syntax) => {
                syntax.read_column(data, cells, rows, builder);
                return Ok(());
            }
            Self::Binary(form) => form,
        };
        let doubt =
            |error: Error| error.context("these are not the declared binary cells (text cells need ColumnarSerDe)");
        let cell_of = move |row: usize| Some(cells[row]).filter(|cell| cell.start < cell.end);
        if builder.data_type() != &DataType::String {
            return form.read_column(data, rows, cell_of, origin, builder).map_err(doubt);
        }
        let emptied =
            move |cell: Span| if matches!(&data[cell.range()], EMPTY_STRING) { Span::default() } else { cell };
        form.read_column(data, rows, move |row| cell_of(row).map(emptied), origin, builder)
    }

    #[inline]
    pub fn write(&self, value: Value<'_>, data_type: &DataType, data: &mut Vec<u8>) -> Result<()> {
        let form = match self {
            Self::Text(syntax) => return syntax.write(value, data),
            Self::Binary(form) => form,
        };
        let lost = |what| {
            Error::unrepresentable(format!("a binary RCFile cannot hold {what}; use ColumnarSerDe or another format"))
        };
        match (value, data_type) {
            (Value::String([]), DataType::String) => form.write_cell(Value::String(EMPTY_STRING), data),
            (Value::String(EMPTY_STRING), DataType::String) => Err(lost("a string of the one byte 0xBF")),
            (Value::String([]) | Value::Binary([]), _) => Err(lost("an empty VARCHAR or BINARY")),
            _ => form.write_cell(value, data),
        }
    }
}
