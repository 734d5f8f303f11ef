//! A container for the records of any SerDe: a magic number, then each record after its length in four bytes.
//!
//! ```sql
//! CREATE TABLE events (id INT, body STRING) ROW FORMAT SERDE 'lazybinary' STORED AS LENGTHPREFIXED;
//! ```

use std::io::{BufRead, Read, Write};
use std::sync::Arc;

use hivelet_serde::{
    Block, Encoder, Error, FileEncoder, Format, InputFormat, Location, OpenFile, OutputFormat, ReadRequest,
};
use hivelet_serde::{RecordBuffer, Records, Registry, Result, SerDe, Sink, Span, Split, Splits, Table, WriteOptions};

const NAME: &str = "lengthprefixed";
const MAGIC: &[u8] = b"\x89LPR\r\n";

/// Adds `STORED AS LENGTHPREFIXED`, whose records are delimited text unless the table names a SerDe.
pub fn register(registry: &mut Registry) {
    registry.add_input_format(&[NAME], LengthPrefixed);
    registry.add_output_format(&[NAME], LengthPrefixed);
    registry.add_format(Format::new(NAME, "delimited").container(NAME, NAME).about("records after their lengths"));
}

struct LengthPrefixed;

impl InputFormat for LengthPrefixed {
    fn recognizes(&self, file: &OpenFile) -> Option<bool> {
        Some(file.head().starts_with(MAGIC))
    }

    /// Only the record before tells where a record starts. So one thread cuts the file, while all decode.
    fn splits(&self, file: OpenFile, request: &Arc<ReadRequest>) -> Result<Splits> {
        let (mut offset, size) = (MAGIC.len() as u64, request.options().split_bytes);
        let mut input = file.stream(offset);
        let mut next = move || -> Result<Option<Split>> {
            let (start, mut bytes, mut spans) = (offset, Vec::new(), Vec::new());
            while bytes.len() < size && !input.fill_buf()?.is_empty() {
                spans.push(read_record(&mut input, &mut bytes).map_err(|error| error.at(Location::Byte(offset)))?);
                offset = start + bytes.len() as u64;
            }
            Ok((offset > start)
                .then(|| Split::new(offset - start, move |rows| rows.records(Records::new(&bytes, &spans, start)))))
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }
}

/// Appends a length and its record to `bytes`, which grows only as they arrive.
fn read_record(input: &mut impl Read, bytes: &mut Vec<u8>) -> Result<Span> {
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    bytes.extend(length);
    let (start, length) = (bytes.len(), u32::from_be_bytes(length));
    if length as usize > hivelet_serde::MAX_RECORD_BYTES
        || input.take(length.into()).read_to_end(bytes)? < length as usize
    {
        return Err(Error::malformed(format!("the file is cut short or damaged: a record claims {length} bytes")));
    }
    Ok(Span::new(start..bytes.len()))
}

impl OutputFormat for LengthPrefixed {
    fn encoder(&self, table: &Table, _: &WriteOptions) -> Result<FileEncoder> {
        Ok(FileEncoder::new(RecordEncoder(table.serde()?)))
    }
}

struct RecordEncoder(Box<dyn SerDe>);

impl Encoder for RecordEncoder {
    type Chunk = Vec<u8>;
    type File = Sink;

    fn start(&self, mut file: Sink) -> Result<Sink> {
        file.write_all(MAGIC)?;
        Ok(file)
    }

    fn encode(&self, blocks: &[Block]) -> Result<Vec<u8>> {
        let (mut serde, mut records, mut chunk) = (self.0.clone(), RecordBuffer::default(), Vec::new());
        blocks.iter().try_for_each(|block| serde.serialize_block(block, &mut records))?;
        for record in records.iter() {
            chunk.extend(u32::try_from(record.len()).map_err(Error::limit)?.to_be_bytes());
            chunk.extend(record);
        }
        Ok(chunk)
    }

    fn append(&self, file: &mut Sink, chunk: Vec<u8>) -> Result<()> {
        Ok(file.write_all(&chunk)?)
    }

    fn finish(&self, mut file: Sink) -> Result<()> {
        Ok(file.flush()?)
    }
}

#[cfg(test)]
mod tests {
    use hivelet_serde::TableDef;
    use hivelet_serde::testing::Kit;

    #[test]
    fn passes_the_kit_linked_in_and_as_a_plugin() {
        let (mut linked, mut loaded) = (hivelet_formats::registry(), hivelet_formats::registry());
        super::register(&mut linked);
        loaded.add_as_plugin(super::register).unwrap();
        for registry in [linked, loaded] {
            let table = registry.stored_as(super::NAME, "id INT, tags ARRAY<STRING>".parse().unwrap()).unwrap();
            let report = Kit::for_table(&registry, TableDef { serde: "lazybinary".into(), ..table }).check();
            assert!(report.refusals.is_empty());
        }
    }
}
