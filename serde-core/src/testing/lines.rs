//! The plainest text container, so that a SerDe can be tested with no other crate.

use std::io::Write;
use std::sync::Arc;

use crate::{Block, Encoder, FileEncoder, InputFormat, OpenFile, OutputFormat, ReadRequest, RecordBuffer, Records};
use crate::{Result, SerDe, Sink, Span, Split, Splits, Table, WriteOptions};

pub const NAME: &str = "test lines";

pub struct Lines;

impl InputFormat for Lines {
    fn splits(&self, file: OpenFile, request: &Arc<ReadRequest>) -> Result<Splits> {
        let (bytes, framing) = (file.read(0, file.size())?, request.table().serde()?.framing());
        let (mut splits, mut start, mut size) = (Vec::new(), 0, request.options().split_bytes);
        while start < bytes.len() {
            let window = &bytes[start..bytes.len().min(start + size)];
            let at_end = start + window.len() == bytes.len();
            let length = match &framing {
                _ if at_end => window.len(),
                Some(framing) => framing.boundary(window)?,
                None => memchr::memrchr(b'\n', window).map_or(0, |last| last + 1),
            };
            if length == 0 {
                size *= 2;
                continue;
            }
            let (chunk, mut spans) = (window[..length].to_vec(), Vec::new());
            match &framing {
                Some(framing) => drop(framing.frame(&chunk, at_end, &mut spans)?),
                None => lines(&chunk, &mut spans),
            }
            splits.push(Ok(Split::new(length as u64, move |output| {
                output.records(Records::new(&chunk, &spans, start as u64))
            })));
            (start, size) = (start + length, request.options().split_bytes);
        }
        Ok(Box::new(splits.into_iter()))
    }
}

/// As in Hive, a lone carriage return ends a line too.
fn lines(bytes: &[u8], spans: &mut Vec<Span>) {
    let mut start = 0;
    while start < bytes.len() {
        let end = memchr::memchr2(b'\n', b'\r', &bytes[start..]).map_or(bytes.len(), |length| start + length);
        spans.push(Span::new(start..end));
        start = end + if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 };
    }
}

impl OutputFormat for Lines {
    fn encoder(&self, table: &Table, _: &WriteOptions) -> Result<FileEncoder> {
        Ok(FileEncoder::new(LineEncoder(table.serde()?)))
    }

    fn separates_by_lines(&self) -> bool {
        true
    }
}

struct LineEncoder(Box<dyn SerDe>);

impl Encoder for LineEncoder {
    type Chunk = Vec<u8>;
    type File = Sink;

    fn start(&self, sink: Sink) -> Result<Sink> {
        Ok(sink)
    }

    fn encode(&self, blocks: &[Block]) -> Result<Vec<u8>> {
        let (mut serde, mut records) = (self.0.clone(), RecordBuffer::terminated_by(b"\n"));
        blocks.iter().try_for_each(|block| serde.serialize_block(block, &mut records))?;
        Ok(records.into_bytes())
    }

    fn append(&self, sink: &mut Sink, chunk: Vec<u8>) -> Result<()> {
        Ok(sink.write_all(&chunk)?)
    }

    fn finish(&self, mut sink: Sink) -> Result<()> {
        Ok(sink.flush()?)
    }
}
