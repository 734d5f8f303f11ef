//! Table kernels made from functions of one row.

use super::scalar::{PerThread, RowValues};
use super::{Outcome, Signature, Table};
use crate::{Block, ColumnBuilder, Result, Schema, Slot, Value};

/// Takes the rows that a table function generates.
pub struct Generated {
    columns: Vec<ColumnBuilder>,
    sources: Vec<u32>,
    source: u32,
}

impl Generated {
    /// Adds a row. Columns past the end of `values` are NULL.
    pub fn push<'a>(&mut self, values: impl IntoIterator<Item = Value<'a>>) {
        let mut values = values.into_iter();
        self.push_with(|_, out| out.value(values.next().unwrap_or(Value::Null)));
    }

    /// Adds a row, and gives `write` the number and the slot of each column in turn.
    pub fn push_with(&mut self, mut write: impl FnMut(usize, Slot<'_>)) {
        self.columns.iter_mut().enumerate().for_each(|(index, column)| write(index, column.push()));
        self.sources.push(self.source);
    }
}

impl Signature<'_> {
    /// Binds a function that generates any number of rows of `columns` from one row's arguments, NULLs included.
    pub fn generate<R: Outcome<Value = ()>>(
        self,
        columns: Schema,
        function: impl FnMut(&[Value<'_>], &mut Generated) -> R + Clone + Send + Sync + 'static,
    ) -> Result<Table> {
        let function = PerThread::new(function);
        Ok(Table::blocks(self.settle_variadic().0, columns.clone(), move |arguments, len| {
            let columns = columns.iter().map(|column| ColumnBuilder::new(&column.data_type)).collect();
            let mut out = Generated { columns, sources: Vec::new(), source: 0 };
            let mut values = RowValues::new(arguments);
            function.with(|function| {
                (0..len).try_for_each(|row| {
                    out.source = row as u32;
                    function(values.at(row), &mut out).outcome().map(drop)
                })
            })?;
            let columns = out.columns.iter_mut().map(ColumnBuilder::finish).collect();
            Ok((Block::new(columns, out.sources.len()), out.sources))
        }))
    }
}
