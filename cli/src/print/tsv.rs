//! Rows as Hive's command line prints them.

use std::io::Write;

use hivelet_serde::{Block, Encoder, Result, Schema, Sink};

pub struct Tsv {
    pub header: Option<Schema>,
}

impl Encoder for Tsv {
    type Chunk = Vec<u8>;
    type File = Sink;

    fn start(&self, mut sink: Sink) -> Result<Sink> {
        if let Some(columns) = &self.header {
            sink.write_all((columns.names().collect::<Vec<_>>().join("\t") + "\n").as_bytes())?;
        }
        Ok(sink)
    }

    fn encode(&self, blocks: &[Block]) -> Result<Vec<u8>> {
        let mut text = Vec::with_capacity(self.chunk_size());
        for row in blocks.iter().flat_map(Block::rows) {
            for value in row.values() {
                value.write_text(&mut text);
                text.push(b'\t');
            }
            text.pop_if(|last| *last == b'\t');
            text.push(b'\n');
        }
        Ok(text)
    }

    fn append(&self, sink: &mut Sink, chunk: Vec<u8>) -> Result<()> {
        Ok(sink.write_all(&chunk)?)
    }

    fn finish(&self, mut sink: Sink) -> Result<()> {
        Ok(sink.flush()?)
    }
}
