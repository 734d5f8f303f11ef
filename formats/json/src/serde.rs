//! The SerDe, which runs the two passes over each block.

use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use hivelet_serde::{
    Block, BlockWriter, Error, ErrorKind, Framing, Location, Origin, RecordBuffer, Records, Result, Row, RowWriter,
    SerDe, SerDeSetup, Span,
};

use crate::{
    JsonWriter,
    decode::{Decoder, Plan},
    framing::{JsonFraming, check_length},
    index::Index,
    options::{Dialect, Options},
    parser::{Lacks, Parser},
    token::Parsed,
};

/// About how many cells the index holds at once, so that it stays in cache however wide the table is.
const CELLS: usize = 1 << 17;

#[derive(Clone)]
pub struct JsonSerDe {
    options: Arc<Options>,
    index: Index,
    plans: Vec<Plan>,
    writer: JsonWriter,
    /// Where the rows in the index come from. A record may hold several.
    sources: Vec<Span>,
    /// The rows of such a record.
    parts: Vec<Span>,
    scratch: Vec<u8>,
}

impl JsonSerDe {
    pub fn new(dialect: Dialect, setup: SerDeSetup<'_>) -> Result<Self> {
        let options = Options::new(dialect, setup.properties)?;
        Ok(Self {
            index: Index::new(setup.schema, &options),
            plans: setup.schema.iter().map(|field| Plan::new(&field.data_type, &options)).collect(),
            writer: JsonWriter::with_options(setup.schema, &options),
            options: Arc::new(options),
            sources: Vec::new(),
            parts: Vec::new(),
            scratch: Vec::new(),
        })
    }

    /// Reads the one row that lies from `start` to the end of `bytes`. Gives false if it is malformed, and the table
    /// takes that for a row of NULLs.
    fn read_row(&mut self, bytes: &[u8], start: usize, row: usize) -> Result<bool> {
        let (record, lenient) = (&bytes[start..], self.options.is_openx());
        let read = dispatch!(Level::new(), simd => match (Parser { simd, bytes, lenient }, record) {
            (_, []) => Ok(start),
            (parser, [b'[', ..]) if lenient => self.index.read_array(parser, start, row),
            (parser, _) => self.index.read_object(parser, start, row),
        });
        let Err(fault) = read else { return Ok(true) };
        self.index.clear_row(row);
        let error = fault.describe(record, start);
        // OpenX does not even try a line that starts with no bracket.
        let ignored = self.options.ignore_malformed || lenient && fault.lacks == Lacks::Object;
        if ignored && error.kind() != ErrorKind::Limit { Ok(false) } else { Err(error) }
    }

    /// Finds the rows of a record that is not exactly one object.
    fn split(&mut self, bytes: &[u8], start: usize) -> Result<()> {
        self.parts.clear();
        if start == bytes.len() {
            self.parts.extend(self.options.blank_lines_are_rows.then(|| Span::new(start..start)));
        }
        JsonFraming::new(&self.options).split_record(bytes, start, &mut self.index.tape, &mut self.parts)
    }

    /// Converts the rows in the index, and empties it.
    fn flush(&mut self, bytes: &[u8], origin: Origin<'_>, output: &mut BlockWriter<'_>) -> Result<()> {
        let Self { index, plans, sources, options, scratch, .. } = self;
        let mut decoder = Decoder { parsed: Parsed { bytes, tokens: &index.tape.tokens }, options, scratch };
        let origin = if let Origin::Spans(offset, _) = origin { Origin::Spans(offset, sources) } else { origin };
        output.by_column(sources.len(), origin, |column, rows, builder| {
            decoder.column(&mut plans[column.index], index.column(column.index), rows, builder)
        })
    }

    /// Empties the index if it holds `capacity` rows.
    fn make_room(&mut self, capacity: usize, records: Records<'_>, output: &mut BlockWriter<'_>) -> Result<()> {
        if self.sources.len() == capacity {
            self.flush(records.bytes, records.origin, output)?;
            self.start(capacity, output);
        }
        Ok(())
    }

    fn start(&mut self, capacity: usize, output: &BlockWriter<'_>) {
        self.sources.clear();
        self.index.reset(output.request().columns().iter().map(|column| column.index), capacity);
    }
}

impl SerDe for JsonSerDe {
    fn deserialize(&mut self, record: &[u8], row: &mut RowWriter<'_>) -> Result<()> {
        self.split(record, 0)?;
        let part = match self.parts[..] {
            [] => {
                row.skip();
                return Ok(());
            }
            [part] => part.range(),
            _ => return Err(Error::malformed("the record holds more than one JSON value")),
        };
        self.index.reset(0..self.plans.len(), 1);
        if !self.read_row(&record[..part.end], part.start, 0)? {
            row.reject(record);
        }
        let Self { index, plans, options, scratch, .. } = self;
        let mut decoder = Decoder { parsed: Parsed { bytes: record, tokens: &index.tape.tokens }, options, scratch };
        plans.iter_mut().enumerate().try_for_each(|(column, plan)| {
            row.field(column).map_or(Ok(()), |slot| decoder.value(plan, index.column(column)[0], slot))
        })
    }

    fn deserialize_block(&mut self, records: Records<'_>, output: &mut BlockWriter<'_>) -> Result<()> {
        let (bytes, request, lenient) = (records.bytes, output.request(), self.options.is_openx());
        check_length(bytes)?;
        let capacity = (CELLS / (request.columns().len() + 1)).max(64).min(request.options().block_rows);
        let capacity = capacity.min(records.len().max(256));
        self.start(capacity, output);
        let places = if let Origin::Spans(_, places) = records.origin { places } else { records.spans };
        let mut next = 0;
        while next < records.len() {
            self.make_room(capacity, records, output)?;
            let row = self.sources.len();
            let batch = &records.spans[next..records.len().min(next + capacity - row)];
            let count =
                dispatch!(Level::new(), simd => self.index.read_objects(Parser { simd, bytes, lenient }, batch, row));
            self.sources.extend_from_slice(&places[next..next + count]);
            next += count;
            let Some(record) = batch.get(count) else { continue };

            let place = |part: Span| Span { start: places[next].start + (part.start - record.start), ..places[next] };
            let locate = |part: Span| match records.origin {
                Origin::Spans(offset, _) => Location::Byte(offset + u64::from(place(part).start)),
                origin => origin.locate(next),
            };
            self.split(&bytes[..record.end as usize], record.start as usize)?;
            for part in 0..self.parts.len() {
                self.make_room(capacity, records, output)?;
                let part = self.parts[part];
                let read = self.read_row(&bytes[..part.end as usize], part.start as usize, self.sources.len());
                if !read.map_err(|error| error.at(locate(part)))? {
                    output.reject(locate(part), &bytes[part.range()]);
                }
                self.sources.push(place(part));
            }
            next += 1;
        }
        self.flush(bytes, records.origin, output)
    }

    fn serialize(&mut self, row: Row<'_>, output: &mut Vec<u8>) -> Result<()> {
        self.writer.write_row(row, output)
    }

    fn serialize_block(&mut self, block: &Block, output: &mut RecordBuffer) -> Result<()> {
        self.writer.write_block(block, output)
    }

    fn framing(&self) -> Option<Arc<dyn Framing>> {
        Some(Arc::new(JsonFraming::new(&self.options)))
    }
}
