//! Rows as Hive's command line prints them.

use std::io::Write;

use hivelet_serde::{Block, Encoder, Printer, RecordBuffer, Result, Schema, Sink};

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
        let mut lines = RecordBuffer::terminated_by(b"\n");
        lines.reserve(self.chunk_size());
        for block in blocks {
            let columns = block.columns();
            // Text that is not ASCII may not be UTF-8 either.
            let (null, ordinary) = (Some(b"NULL".into()), 0..=0x7F);
            let printer = Printer { null, ordinary, ..Printer::separated(columns.len(), b"\t") };
            printer.print(block, &mut lines, &mut |column, row, out| {
                columns[column].value(row).write_text(out);
                Ok(())
            })?;
        }
        Ok(lines.into_bytes())
    }

    fn append(&self, sink: &mut Sink, chunk: Vec<u8>) -> Result<()> {
        Ok(sink.write_all(&chunk)?)
    }

    fn finish(&self, mut sink: Sink) -> Result<()> {
        Ok(sink.flush()?)
    }
}
