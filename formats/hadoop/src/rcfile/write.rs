//! Writing an RCFile, a row group to a chunk.

use std::io::Write;
use std::sync::Arc;

use hivelet_serde::interop::WRITER_TIME_ZONE;
use hivelet_serde::{
    Block, Codec, Encoder, Field, FileEncoder, Location, OutputFormat, Result, Schema, Sink, Table, WriteOptions,
};

use super::{COLUMN_COUNT_KEY, Cells};
use crate::header::Header;
use crate::wire::{int_length, write_text, write_vlong};

pub struct Output;

impl OutputFormat for Output {
    fn encoder(&self, table: &Table, options: &WriteOptions) -> Result<FileEncoder> {
        let (codec_name, codec) = table.output_codec(options)?.unzip();
        let mut header = Header::new(None, codec_name);
        header.metadata.set(COLUMN_COUNT_KEY, table.schema().len().to_string());
        header.metadata.set(WRITER_TIME_ZONE, "UTC");
        header.describe_as(table);
        let cells = Cells::new(table.definition(), Some(&header))?;
        Ok(FileEncoder::new(GroupEncoder { schema: table.schema().clone(), cells, codec: codec.cloned(), header }))
    }
}

struct GroupEncoder {
    schema: Schema,
    cells: Cells,
    codec: Option<Arc<dyn Codec>>,
    header: Header,
}

impl GroupEncoder {
    /// Writes the cells of a column to `data`, and their run-length encoded lengths to `lengths`.
    fn write_column(&self, blocks: &[Block], column: usize, data: &mut Vec<u8>, lengths: &mut Vec<u8>) -> Result<()> {
        let (Field { name, data_type }, mut last, mut repeats, mut row) = (&self.schema[column], usize::MAX, 0i64, 0);
        let end_run = |repeats: &mut i64, lengths: &mut Vec<u8>| {
            if *repeats > 0 {
                write_vlong(!std::mem::take(repeats), lengths);
            }
        };
        for block in blocks {
            for value in block.columns()[column].iter() {
                let start = data.len();
                row += 1;
                self.cells
                    .write(value, data_type, data)
                    .map_err(|error| error.in_column(name).at(Location::Row(row)))?;
                if data.len() - start == last {
                    repeats += 1;
                } else {
                    end_run(&mut repeats, lengths);
                    last = data.len() - start;
                    write_vlong(last as i64, lengths);
                }
            }
        }
        end_run(&mut repeats, lengths);
        Ok(())
    }

    /// Appends `part` as it is stored, and returns its size there.
    fn store(&self, part: &[u8], output: &mut Vec<u8>) -> Result<usize> {
        let before = output.len();
        match &self.codec {
            Some(codec) => codec.compress(part, output)?,
            None => output.extend_from_slice(part),
        }
        Ok(output.len() - before)
    }
}

impl Encoder for GroupEncoder {
    /// The start of a group with its key, and its value.
    type Chunk = [Vec<u8>; 2];
    type File = Sink;

    fn start(&self, mut sink: Sink) -> Result<Sink> {
        sink.write_all(&self.header.to_bytes()?)?;
        Ok(sink)
    }

    fn encode(&self, blocks: &[Block]) -> Result<Self::Chunk> {
        let [mut key, mut stored_key, mut value, mut data, mut lengths] = <[Vec<u8>; 5]>::default();
        write_vlong(blocks.iter().map(|block| block.len() as i64).sum(), &mut key);
        for column in 0..self.schema.len() {
            data.clear();
            lengths.clear();
            self.write_column(blocks, column, &mut data, &mut lengths)?;
            write_vlong(self.store(&data, &mut value)? as i64, &mut key);
            write_vlong(data.len() as i64, &mut key);
            write_text(&lengths, &mut key);
        }
        let sizes = [
            int_length(key.len() + value.len())?,
            int_length(key.len())?,
            int_length(self.store(&key, &mut stored_key)?)?,
        ];
        Ok([[&self.header.sync, sizes.as_flattened(), &stored_key].concat(), value])
    }

    fn append(&self, sink: &mut Sink, chunk: Self::Chunk) -> Result<()> {
        Ok(chunk.iter().try_for_each(|part| sink.write_all(part))?)
    }

    fn finish(&self, mut sink: Sink) -> Result<()> {
        Ok(sink.flush()?)
    }

    /// Makes groups of about Hive's 4 MiB.
    fn chunk_size(&self) -> usize {
        8 << 20
    }
}
