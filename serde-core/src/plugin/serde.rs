//! A SerDe across the boundary.

use std::sync::Arc;

use super::abi::Func;
use super::reading::{Read, RequestPort, relay};
use super::wire::{Blob, wire_struct};
use crate::{Block, BlockWriter, Column, Framing, Origin, ReadRequest, RecordBuffer, Records, Registry, Result};
use crate::{Row, RowWriter, Schema, SerDe, Span, Table, TableDef};

wire_struct! {
    pub struct SerDePort {
        schema: Option<Schema>,
        framing: Option<FramingPort>,
        header: Func<(), Blob>,
        /// The decoder's payload holds the records. Its places are rows, counted among those records.
        decoder: Func<RequestPort, Read<Vec<Span>>>,
        /// Gives the records end to end, and the length of each.
        serialize: Func<Block, (Blob, Vec<usize>)>,
    }

    #[derive(Clone)]
    struct FramingPort {
        frame: Func<bool, (usize, Vec<Span>)>,
        boundary: Func<(), usize>,
        frame_to_boundary: Func<(), (usize, Vec<Span>)>,
    }
}

impl SerDePort {
    pub fn export(serde: Box<dyn SerDe>) -> Self {
        let [for_header, for_decoder, for_serialize] = [(); 3].map(|()| serde.clone());
        let header = Func::new(move |(), _| {
            let mut header = Vec::new();
            for_header.clone().header(&mut header).map(|()| Blob(header))
        });
        let decoder = Func::new(move |request: RequestPort, _| {
            let reading = request.import(Some(for_decoder.clone()));
            Ok(Func::new(move |(spans, emit): (Vec<Span>, _), bytes| {
                Ok(reading.run(&emit, |output| {
                    output.records(Records { bytes, spans: &spans, origin: Origin::AfterRows(0) })
                }))
            }))
        });
        let serialize = Func::new(move |block, _| {
            let mut records = RecordBuffer::default();
            for_serialize.clone().serialize_block(&block, &mut records)?;
            let lengths = records.iter().map(<[u8]>::len).collect();
            Ok((Blob(records.into_bytes()), lengths))
        });
        Self { schema: serde.schema(), framing: serde.framing().map(FramingPort::export), header, decoder, serialize }
    }
}

pub struct SerDeProxy {
    port: Arc<SerDePort>,
    schema: Schema,
    /// Made at the first block. A clone serves one request.
    decoder: Option<Read<Vec<Span>>>,
}

impl SerDeProxy {
    pub fn new(port: SerDePort, declared: &Schema) -> Self {
        Self { schema: port.schema.as_ref().unwrap_or(declared).clone(), port: Arc::new(port), decoder: None }
    }
}

impl Clone for SerDeProxy {
    fn clone(&self) -> Self {
        Self { port: self.port.clone(), schema: self.schema.clone(), decoder: None }
    }
}

/// Containers call only the methods for blocks. Those for one row serve a SerDe that wraps this one.
impl SerDe for SerDeProxy {
    fn deserialize(&mut self, record: &[u8], row: &mut RowWriter<'_>) -> Result<()> {
        let definition = TableDef { schema: self.schema.clone(), ..TableDef::default() };
        let request =
            ReadRequest::new(Table::without_container(definition, Some(Box::new(self.clone())), Registry::new()));
        let (spans, mut decoded) = ([Span::new(0..record.len())], None);
        let keep = &mut |block| {
            decoded = Some(block);
            Ok(())
        };
        let outcome = crate::scan::Workspace::default()
            .read(&Arc::new(request), 0, keep, |output| output.records(Records::new(record, &spans, 0)));
        outcome.result?;
        let Some(decoded) = decoded else {
            row.skip();
            return Ok(());
        };
        for (index, value) in decoded.row(0).values().enumerate() {
            row.field(index).into_iter().for_each(|slot| slot.value(value));
        }
        Ok(())
    }

    fn serialize(&mut self, row: Row<'_>, output: &mut Vec<u8>) -> Result<()> {
        let columns =
            row.values().zip(self.schema.iter()).map(|(value, field)| Column::constant(value, &field.data_type));
        let (Blob(record), _) = self.port.serialize.call(Block::new(columns.collect(), 1))?;
        output.extend(record);
        Ok(())
    }

    fn schema(&self) -> Option<Schema> {
        self.port.schema.clone()
    }

    fn framing(&self) -> Option<Arc<dyn Framing>> {
        Some(Arc::new(self.port.framing.clone()?))
    }

    fn header(&mut self, output: &mut Vec<u8>) -> Result<()> {
        self.port.header.call(()).map(|Blob(header)| output.extend(header))
    }

    fn deserialize_block(&mut self, records: Records<'_>, output: &mut BlockWriter<'_>) -> Result<()> {
        let decoder = match &mut self.decoder {
            Some(decoder) => decoder,
            None => self.decoder.insert(self.port.decoder.call(RequestPort::export(output.request()))?),
        };
        let outcome = relay(decoder, records.spans.to_vec(), records.bytes, output)?;
        output.absorb(outcome, |location| super::inference::place_among(records, location))
    }

    fn serialize_block(&mut self, block: &Block, output: &mut RecordBuffer) -> Result<()> {
        let before = output.iter().len() as u64;
        let (Blob(bytes), lengths) =
            self.port.serialize.call(block.clone()).map_err(|error| error.after_rows(before))?;
        let mut rest = &bytes[..];
        lengths.into_iter().try_for_each(|length| {
            output.push(|record| {
                rest.split_off(..length).map(|bytes| record.extend_from_slice(bytes)).ok_or_else(super::abi::garbled)
            })
        })
    }
}

impl FramingPort {
    fn export(framing: Arc<dyn Framing>) -> Self {
        let [for_boundary, for_both] = [(); 2].map(|()| framing.clone());
        let frame = Func::new(move |at_end, bytes| {
            let mut spans = Vec::new();
            Ok((framing.frame(bytes, at_end, &mut spans)?, spans))
        });
        let frame_to_boundary = Func::new(move |(), bytes| {
            let mut spans = Vec::new();
            Ok((for_both.frame_to_boundary(bytes, &mut spans)?, spans))
        });
        Self { frame, boundary: Func::new(move |(), bytes| for_boundary.boundary(bytes)), frame_to_boundary }
    }
}

impl Framing for FramingPort {
    fn frame(&self, bytes: &[u8], at_end: bool, spans: &mut Vec<Span>) -> Result<usize> {
        let (used, found) = self.frame.call_with(at_end, bytes)?;
        spans.extend(found);
        Ok(used)
    }

    fn boundary(&self, bytes: &[u8]) -> Result<usize> {
        self.boundary.call_with((), bytes)
    }

    fn frame_to_boundary(&self, bytes: &[u8], spans: &mut Vec<Span>) -> Result<usize> {
        let (boundary, found) = self.frame_to_boundary.call_with((), bytes)?;
        spans.extend(found);
        Ok(boundary)
    }
}
