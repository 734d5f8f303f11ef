//! Writing a SequenceFile as Hive does: an empty key, and the SerDe's record as the value.

use std::io::Write;
use std::sync::Arc;

use hivelet_serde::{
    Block, Codec, Dialect, Encoder, Error, FileEncoder, OutputFormat, RecordBuffer, Result, SerDe, Sink, Table,
    WriteOptions,
};

use super::writable::{BYTES, TEXT};
use crate::LAZY_BINARY;
use crate::header::Header;
use crate::wire::{int_length, write_text, write_vlong};

/// An empty BytesWritable.
const KEY: [u8; 4] = [0; 4];
/// Hadoop's own distance between sync marks.
const SYNC_INTERVAL: usize = 100 << 10;

pub struct Output;

impl OutputFormat for Output {
    fn encoder(&self, table: &Table, options: &WriteOptions) -> Result<FileEncoder> {
        let definition = table.definition();
        let keys = ["mapreduce.output.fileoutputformat.compress.type", "mapred.output.compression.type"];
        let kind = keys.into_iter().find_map(|key| definition.option(key)).unwrap_or("BLOCK").to_uppercase();
        if !["NONE", "RECORD", "BLOCK"].contains(&kind.as_str()) {
            return Err(Error::invalid(format!("{} must be NONE, RECORD or BLOCK, not {kind}", keys[0])));
        }
        let (codec_name, codec) = table.output_codec(options)?.filter(|_| kind != "NONE").unzip();
        let is_text = definition.serde != LAZY_BINARY;
        let mut header = Header::new(Some([BYTES, if is_text { TEXT } else { BYTES }].map(str::to_owned)), codec_name);
        header.block_compressed = codec.is_some() && kind == "BLOCK";
        if options.dialect == Dialect::Standard {
            header.describe_as(table);
        }
        Ok(FileEncoder::new(SequenceEncoder { serde: table.serde()?, codec: codec.cloned(), header, is_text }))
    }
}

struct SequenceEncoder {
    serde: Box<dyn SerDe>,
    codec: Option<Arc<dyn Codec>>,
    header: Header,
    is_text: bool,
}

impl SequenceEncoder {
    fn write_value(&self, record: &[u8], output: &mut Vec<u8>) -> Result<()> {
        if self.is_text {
            write_vlong(record.len() as i64, output);
        } else {
            output.extend(int_length(record.len())?);
        }
        output.extend_from_slice(record);
        Ok(())
    }

    fn write_records(&self, records: &RecordBuffer, output: &mut Vec<u8>) -> Result<()> {
        let (mut next_sync, mut value) = (0, Vec::new());
        for record in records.iter() {
            if output.len() >= next_sync {
                output.extend(self.header.sync);
                next_sync = output.len() + SYNC_INTERVAL;
            }
            // The record's length counts its key and value, but not the four bytes of the key's length before them.
            let start = output.len();
            output.extend([[0; 4], int_length(KEY.len())?, KEY].as_flattened());
            if let Some(codec) = &self.codec {
                value.clear();
                self.write_value(record, &mut value)?;
                codec.compress(&value, output)?;
            } else {
                self.write_value(record, output)?;
            }
            let length = int_length(output.len() - start - 8)?;
            output[start..start + 4].copy_from_slice(&length);
        }
        Ok(())
    }

    fn write_block(&self, codec: &dyn Codec, records: &RecordBuffer, output: &mut Vec<u8>) -> Result<()> {
        let (count, mut lengths, mut values) = (records.iter().len(), Vec::new(), Vec::new());
        for record in records.iter() {
            let start = values.len();
            self.write_value(record, &mut values)?;
            write_vlong((values.len() - start) as i64, &mut lengths);
        }
        output.extend(self.header.sync);
        write_vlong(count as i64, output);
        for part in [vec![KEY.len() as u8; count], KEY.repeat(count), lengths, values] {
            let mut compressed = Vec::new();
            codec.compress(&part, &mut compressed)?;
            write_text(&compressed, output);
        }
        Ok(())
    }
}

impl Encoder for SequenceEncoder {
    type Chunk = Vec<u8>;
    type File = Sink;

    fn start(&self, mut sink: Sink) -> Result<Sink> {
        sink.write_all(&self.header.to_bytes()?)?;
        Ok(sink)
    }

    fn encode(&self, blocks: &[Block]) -> Result<Vec<u8>> {
        let (mut serde, mut records, mut output) = (self.serde.clone(), RecordBuffer::default(), Vec::new());
        blocks.iter().try_for_each(|block| serde.serialize_block(block, &mut records))?;
        match &self.codec {
            Some(codec) if self.header.block_compressed => self.write_block(&**codec, &records, &mut output)?,
            _ => self.write_records(&records, &mut output)?,
        }
        Ok(output)
    }

    fn append(&self, sink: &mut Sink, chunk: Vec<u8>) -> Result<()> {
        Ok(sink.write_all(&chunk)?)
    }

    fn finish(&self, mut sink: Sink) -> Result<()> {
        Ok(sink.flush()?)
    }
}
