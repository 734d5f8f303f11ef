//! The output format: one well-formed document, with a record on each line.

use std::{io::Write, sync::Arc};

use hivelet_serde::{
    Block, Codec, Encoder, Error, FileEncoder, OutputFormat, RecordBuffer, Result, Sink, Table, WriteOptions,
};

use crate::{ENCODING, input::declared_markers};

pub struct XmlOutput;

impl OutputFormat for XmlOutput {
    fn encoder(&self, table: &Table, options: &WriteOptions) -> Result<FileEncoder> {
        if table.properties().get(ENCODING).is_some_and(|name| !name.replace('-', "").eq_ignore_ascii_case("utf8")) {
            return Err(Error::unsupported(format!(
                "XMLFILE is written only in UTF-8; unset the property '{ENCODING}'"
            )));
        }
        let codec = table.output_codec(options)?.map(|(_, codec)| codec.clone());
        let is_taken = declared_markers(table.properties())?.is_some_and(|markers| markers.element() == Some(b"rows"));
        let envelope = if is_taken { "table" } else { "rows" };
        Ok(FileEncoder::new(XmlEncoder { table: table.clone(), codec, envelope }))
    }

    fn separates_by_lines(&self) -> bool {
        true
    }
}

struct XmlEncoder {
    table: Table,
    codec: Option<Arc<dyn Codec>>,
    /// The element around all records.
    envelope: &'static str,
}

impl XmlEncoder {
    /// `text` as it lies in the file. Compressed, it is a stream of its own.
    fn stored(&self, text: Vec<u8>) -> Result<Vec<u8>> {
        let Some(codec) = &self.codec else { return Ok(text) };
        let mut compressed = Vec::new();
        codec.compress(&text, &mut compressed).map(|()| compressed)
    }
}

impl Encoder for XmlEncoder {
    type Chunk = Vec<u8>;
    type File = Sink;

    fn start(&self, mut sink: Sink) -> Result<Sink> {
        let prolog = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<{}>\n", self.envelope);
        sink.write_all(&self.stored(prolog.into())?)?;
        Ok(sink)
    }

    fn encode(&self, blocks: &[Block]) -> Result<Vec<u8>> {
        let (mut serde, mut records) = (self.table.serde()?, RecordBuffer::terminated_by(b"\n"));
        blocks.iter().try_for_each(|block| serde.serialize_block(block, &mut records))?;
        self.stored(records.into_bytes())
    }

    fn append(&self, sink: &mut Sink, chunk: Vec<u8>) -> Result<()> {
        Ok(sink.write_all(&chunk)?)
    }

    fn finish(&self, mut sink: Sink) -> Result<()> {
        sink.write_all(&self.stored(format!("</{}>\n", self.envelope).into())?)?;
        Ok(sink.flush()?)
    }

    fn suffix(&self) -> &str {
        self.codec.as_ref().map_or("", |codec| codec.extension())
    }
}
