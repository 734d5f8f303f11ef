//! SequenceFile: keys and values between sync marks. Hive ignores the keys, and gives the values to a SerDe.

mod read;
mod writable;
mod write;

use std::ops::ControlFlow;
use std::sync::Arc;

use hivelet_serde::{Block, Cutting, Scan, Schema, Table, Value, Wanted, parallel};
use hivelet_serde::{
    Description, Field, InputFormat, OpenFile, ReadRequest, Registry, Result, Split, Splits, TableDef,
};
pub use write::Output;

use crate::WRITABLES;
use crate::header::{Container, Header};
use read::Reader;
use writable::Writable;

/// A split reads on to the next sync mark, which may be 100 kB away, so it is larger than a split of text.
const SPLIT_FACTOR: u64 = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Input {
    /// Each value is a record for the table's SerDe.
    Records,
    /// The key and the value are the two columns.
    Writables,
}

impl InputFormat for Input {
    fn splits(&self, file: OpenFile, request: &Arc<ReadRequest>) -> Result<Splits> {
        let (size, header) = (file.size(), Header::read(&file)?);
        let step = (request.record_split_bytes() as u64).saturating_mul(SPLIT_FACTOR);
        let starts = (header.size..size).step_by(step as usize);
        let reader = Arc::new(Reader::new(file, header, *self, request.table().registry())?);
        Ok(Box::new(starts.map(move |start| {
            let (reader, end) = (reader.clone(), size.min(start.saturating_add(step)));
            Ok(Split::new(end - start, move |output| {
                output.with_buffers(|output, buffers| reader.read(start..end, buffers, output))
            }))
        })))
    }

    fn cuts(&self, file: &OpenFile, _: &Table, cutting: Cutting) -> Result<Vec<u64>> {
        Ok(cutting.evenly(file))
    }

    fn own_serdes(&self) -> &[&str] {
        if *self == Self::Writables { &[WRITABLES] } else { &[] }
    }

    fn recognizes(&self, file: &OpenFile) -> Option<bool> {
        Some(Container::of(file) == Some(Container::SequenceFile))
    }

    fn describe(&self, file: &OpenFile, registry: &Registry) -> Result<Option<Description>> {
        let header = Header::read(file)?;
        let table = match header.described_table(registry, "SEQUENCEFILE")? {
            Some(table) => table,
            None => {
                let column = |(name, class): (_, &String)| Ok(Field::new(name, Writable::of(class)?.data_type()));
                let schema = ["key", "value"]
                    .into_iter()
                    .zip(header.classes.iter().flatten())
                    .map(column)
                    .collect::<Result<_>>()?;
                let pairs = TableDef {
                    serde: WRITABLES.into(),
                    input_format: WRITABLES.into(),
                    ..registry.stored_as("SEQUENCEFILE", schema)?
                };
                let is_text = header.classes.as_ref().is_some_and(|[_, values]| values == writable::TEXT);
                if is_text && holds_rows(file, &pairs, registry)? {
                    registry.stored_as("SEQUENCEFILE", Schema::default())?
                } else {
                    pairs
                }
            }
        };
        Ok(Some(Description { table, codec: header.codec, ..Description::default() }))
    }
}

/// Whether the file holds text under empty keys, as Hive writes a table. `pairs` reads its keys and values.
fn holds_rows(file: &OpenFile, pairs: &TableDef, registry: &Registry) -> Result<bool> {
    let request = ReadRequest::new(registry.resolve(pairs)?).select([Wanted::whole(0)]);
    let (scan, mut has_keys) = (Scan::new([file.clone().into()], request), false);
    let is_key = |key: Value<'_>| !key.is_null() && key.as_bytes() != Some(b"");
    let look = |(): &mut (), block: Block, _, offer: &mut dyn FnMut(bool, usize) -> Result<()>| {
        offer(block.columns()[0].iter().any(is_key), 0)
    };
    parallel::ordered(
        &scan,
        1,
        || (),
        look,
        |found| {
            has_keys = found;
            Ok(ControlFlow::Break(()))
        },
    )?;
    Ok(!has_keys)
}
