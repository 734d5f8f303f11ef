//! A table and a request to read it, copied to the side whose code does the reading.

use std::cell::RefCell;
use std::sync::{Arc, Mutex};

use arrow_buffer::BooleanBuffer;

use super::abi::{Func, garbled};
use super::codec::CodecPort;
use super::serde::{SerDePort, SerDeProxy};
use super::wire::{Wire, wire_struct};
use super::{Entries, names_of};
use crate::scan::{Outcome, Workspace};
use crate::{
    Block, BlockWriter, Column, DataType, ReadRequest, Registry, Result, RowFilter, ScanOptions, SerDe, guard,
};
use crate::{Table, TableDef, Values, Wanted};

wire_struct! {
    pub struct TablePort {
        definition: TableDef,
        serde: Option<SerDePort>,
        codecs: Entries<CodecPort>,
    }

    pub struct RequestPort {
        table: TablePort,
        output: Vec<Wanted>,
        filters: Vec<FilterPort>,
        options: ScanOptions,
    }

    struct FilterPort {
        columns: Vec<Wanted>,
        select: Func<Block, Column>,
    }
}

impl TablePort {
    pub fn export(table: &Table) -> Self {
        let codecs = table.registry().entries().codecs.map(CodecPort::export);
        Self { definition: table.definition().clone(), serde: table.serde().ok().map(SerDePort::export), codecs }
    }

    pub fn import(self) -> Table {
        let mut registry = Registry::new();
        self.codecs.into_iter().for_each(|(names, codec)| registry.add_codec(&names_of(&names), codec));
        let serde = self.serde.map(|port| Box::new(SerDeProxy::new(port, &self.definition.schema)) as _);
        Table::without_container(self.definition, serde, registry)
    }
}

impl RequestPort {
    pub fn export(request: &ReadRequest) -> Self {
        let export_filter = |filter: &Arc<dyn RowFilter>| {
            let (columns, filter) = (filter.columns().to_vec(), filter.clone());
            let as_column =
                |keep: BooleanBuffer| Column::from_values(DataType::Boolean, keep.len(), Values::Boolean(keep), None);
            FilterPort { columns, select: Func::new(move |block, _| filter.select(&block).map(as_column)) }
        };
        let (table, filters) =
            (TablePort::export(request.table()), request.filters.iter().map(export_filter).collect());
        Self { table, output: request.output.clone(), filters, options: request.options() }
    }

    /// With `serde`, that one decodes the records in place of the table's.
    pub fn import(self, serde: Option<Box<dyn SerDe>>) -> Reading {
        let table = match serde {
            Some(_) => Table::without_container(self.table.definition, serde, Registry::new()),
            None => self.table.import(),
        };
        let request = ReadRequest::new(table).select(self.output).with_options(self.options);
        let request = self.filters.into_iter().fold(request, |request, filter| request.filter(Arc::new(filter)));
        Reading { request: Arc::new(request), idle: Mutex::default() }
    }
}

impl RowFilter for FilterPort {
    fn columns(&self) -> &[Wanted] {
        &self.columns
    }

    fn select(&self, block: &Block) -> Result<BooleanBuffer> {
        match self.select.call(block.clone())?.values() {
            Values::Boolean(keep) => Ok(keep.clone()),
            _ => Err(garbled()),
        }
    }
}

/// Reads what `A` stands for, and sends each block to the given function.
pub type Read<A> = Func<(A, Func<Block, ()>), Outcome>;

/// A request on the side that reads.
pub struct Reading {
    pub request: Arc<ReadRequest>,
    idle: Mutex<Vec<Workspace>>,
}

impl Reading {
    pub fn run(&self, emit: &Func<Block, ()>, read: impl FnOnce(&mut BlockWriter<'_>) -> Result<()>) -> Outcome {
        let idle = || guard::lock(&self.idle);
        let mut workspace = idle().pop().unwrap_or_default();
        let outcome = workspace.read(&self.request, 0, &mut |block| emit.call(block), read);
        idle().push(workspace);
        outcome
    }
}

/// Calls `read`, and passes its finished blocks on through `output`.
pub fn relay<A: Wire>(read: &Read<A>, what: A, payload: &[u8], output: &mut BlockWriter<'_>) -> Result<Outcome> {
    let output = RefCell::new(output);
    // SAFETY: every `Read` hands the function to `Reading::run`, which calls it on this thread, and drops it on return.
    let emit = unsafe { Func::borrowing(|block, _| output.borrow_mut().pass_on(block)) };
    read.call_with((what, emit), payload)
}
