//! Writing text files.

use std::io::Write;
use std::sync::Arc;

use hivelet_serde::{Block, Codec, Encoder, Error, FileEncoder, Location, OutputFormat, RecordBuffer, Result};
use hivelet_serde::{Sink, Table, WriteOptions};

use super::{BYTE_ORDER_MARK, Layout, utf16};

/// Writes text files, plain or compressed, with the header and footer lines that the table skips.
#[derive(Clone, Copy, Debug, Default)]
pub struct TextOutput;

impl OutputFormat for TextOutput {
    fn encoder(&self, table: &Table, options: &WriteOptions) -> Result<FileEncoder> {
        let layout = Layout::new(table.definition())?;
        let is_framed = layout.serde_framing(table)?.is_some();
        let codec = table.output_codec(options)?.map(|(_, codec)| codec.clone());
        Ok(FileEncoder::new(TextEncoder { table: table.clone(), layout, is_framed, codec }))
    }

    fn separates_by_lines(&self) -> bool {
        true
    }
}

struct TextEncoder {
    table: Table,
    layout: Layout,
    /// Whether the SerDe finds its own records, so that they may hold line ends.
    is_framed: bool,
    codec: Option<Arc<dyn Codec>>,
}

struct TextFile {
    sink: Sink,
    is_empty: bool,
}

struct Chunk {
    stored: Vec<u8>,
    /// A reader would drop that at the start of a file.
    starts_like_byte_order_mark: bool,
}

impl TextEncoder {
    fn terminator(&self) -> &[u8] {
        self.layout.terminator.as_deref().unwrap_or(b"\n")
    }

    /// `text` as it lies in the file. Compressed, it is a stream of its own, so chunks compress in parallel.
    fn chunk(&self, text: Vec<u8>) -> Result<Chunk> {
        let starts_like_byte_order_mark = text.starts_with(BYTE_ORDER_MARK);
        let mut stored = match self.layout.utf16 {
            Some(encoding) => utf16::encode(&text, encoding)?,
            None => text,
        };
        if let Some(codec) = &self.codec {
            codec.compress(&std::mem::take(&mut stored), &mut stored)?;
        }
        Ok(Chunk { stored, starts_like_byte_order_mark })
    }

    /// The text of `records`, once it is sure to read back as those records.
    fn lines(&self, records: RecordBuffer) -> Result<Vec<u8>> {
        if !self.is_framed {
            let mut spans = Vec::with_capacity(records.iter().len());
            self.layout.lines.frame(records.as_bytes(), true, &mut spans)?;
            if let Some(row) = records.iter().zip(spans).position(|(record, line)| record.len() != line.range().len()) {
                let cause = "the record holds what ends a line in this table, and would read back as two";
                return Err(Error::unrepresentable(cause).at(Location::Row(row as u64 + 1)));
            }
        }
        Ok(records.into_bytes())
    }
}

impl Encoder for TextEncoder {
    type Chunk = Chunk;
    type File = TextFile;

    fn start(&self, sink: Sink) -> Result<TextFile> {
        let mut file = TextFile { sink, is_empty: true };
        if let Some(blanks) = self.layout.headers.checked_sub(1) {
            let mut names = RecordBuffer::terminated_by(self.terminator());
            names.push(|record| self.table.serde()?.header(record))?;
            self.append(&mut file, self.chunk([self.terminator().repeat(blanks), self.lines(names)?].concat())?)?;
        }
        Ok(file)
    }

    fn encode(&self, blocks: &[Block]) -> Result<Chunk> {
        let (mut serde, mut records) = (self.table.serde()?, RecordBuffer::terminated_by(self.terminator()));
        records.reserve(blocks.iter().map(Block::data_size).sum());
        blocks.iter().try_for_each(|block| serde.serialize_block(block, &mut records))?;
        self.chunk(self.lines(records)?)
    }

    fn append(&self, file: &mut TextFile, chunk: Chunk) -> Result<()> {
        if std::mem::take(&mut file.is_empty) && (chunk.starts_like_byte_order_mark || self.layout.utf16.is_some()) {
            // The UTF-16 decoder drops one mark itself.
            let marks = usize::from(chunk.starts_like_byte_order_mark) + usize::from(self.layout.utf16.is_some());
            file.sink.write_all(&self.chunk(BYTE_ORDER_MARK.repeat(marks))?.stored)?;
        }
        Ok(file.sink.write_all(&chunk.stored)?)
    }

    fn finish(&self, mut file: TextFile) -> Result<()> {
        // Even no text needs a stream around it.
        if file.is_empty || self.layout.footers > 0 {
            self.append(&mut file, self.chunk(self.terminator().repeat(self.layout.footers))?)?;
        }
        Ok(file.sink.flush()?)
    }

    fn suffix(&self) -> &str {
        self.codec.as_ref().map_or("", |codec| codec.extension())
    }
}
