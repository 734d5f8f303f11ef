//! Writing: each chunk of rows becomes some of the file's blocks.

mod value;

use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::sync::Arc;

use hivelet_serde::interop::WRITER_TIME_ZONE;
use hivelet_serde::{
    Block, Encoder, Error, FileEncoder, Location, OutputFormat, Result, Sink, Table, WriteOptions, limits,
};

use crate::WRITER_PROLEPTIC;
use crate::codec::Codec;
use crate::container::{CODEC_KEY, Header, SCHEMA_KEY, write_block};
use crate::schema::{self, Kind, Schema};

/// A block ends with the row that brings it to this size, as in Java's writer.
const BLOCK_BYTES: usize = 64_000;
const CODEC: &str = "avro.output.codec";

pub struct Output;

impl OutputFormat for Output {
    fn encoder(&self, table: &Table, options: &WriteOptions) -> Result<FileEncoder> {
        let definition = table.definition();
        let text = match schema::declared_text(definition) {
            Some(declared) => Schema::as_json(declared)?.to_string(),
            None => schema::generate(definition, options.dialect)?,
        };
        let schema = Schema::parse(&text)?;
        if !matches!(schema.kind, Kind::Record(_)) {
            return Err(Error::invalid("the Avro schema of a table that is written must be a record, not a union"));
        }
        let is_set = definition.flag("hive.exec.compress.output") == Some(true);
        let configured = is_set.then(|| definition.settings.get(CODEC).unwrap_or("deflate"));
        let name = options.compression.as_deref().or(definition.properties.get(CODEC)).or(configured);
        let codec = name.map_or(Ok(Codec::Null), Codec::named)?;
        let metadata =
            [(SCHEMA_KEY, &*text), (CODEC_KEY, codec.name()), (WRITER_TIME_ZONE, "UTC"), (WRITER_PROLEPTIC, "true")];
        let random = RandomState::new();
        let header = Header {
            metadata: metadata.map(|(key, value)| (key.into(), value.into())).into(),
            sync: std::array::from_fn(|index| random.hash_one(index) as u8),
        };
        Ok(FileEncoder::new(AvroEncoder { table: table.clone(), schema, header, codec }))
    }
}

struct AvroEncoder {
    table: Table,
    schema: Arc<Schema>,
    header: Header,
    codec: Codec,
}

impl Encoder for AvroEncoder {
    type Chunk = Vec<u8>;
    type File = Sink;

    fn start(&self, mut sink: Sink) -> Result<Sink> {
        let mut header = Vec::new();
        self.header.write(&mut header)?;
        sink.write_all(&header)?;
        Ok(sink)
    }

    fn encode(&self, blocks: &[Block]) -> Result<Vec<u8>> {
        let (mut chunk, mut data, mut compressed, mut rows) = (Vec::new(), Vec::new(), Vec::new(), 0);
        let total: usize = blocks.iter().map(Block::len).sum();
        for (row, number) in blocks.iter().flat_map(Block::rows).zip(1..) {
            let place = Location::Row(number as u64);
            for (index, field) in self.schema.fields().iter().enumerate() {
                value::write(row.get(index), &field.schema, &mut data)
                    .map_err(|error| error.in_column(&self.table.schema()[index].name).at(place))?;
            }
            rows += 1;
            limits::RECORD.check(data.len()).map_err(|error| error.at(place))?;
            if data.len().max(rows) >= BLOCK_BYTES || number == total {
                self.codec.compress(&data, &mut compressed, self.table.registry())?;
                write_block(rows, &compressed, &self.header.sync, &mut chunk);
                data.clear();
                compressed.clear();
                rows = 0;
            }
        }
        Ok(chunk)
    }

    fn append(&self, sink: &mut Sink, chunk: Vec<u8>) -> Result<()> {
        Ok(sink.write_all(&chunk)?)
    }

    fn finish(&self, mut sink: Sink) -> Result<()> {
        Ok(sink.flush()?)
    }
}
