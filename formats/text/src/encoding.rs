//! `serialization.encoding`: records in another character set than UTF-8.

use std::borrow::Cow;
use std::sync::Arc;

use hivelet_serde::java::Charset;
use hivelet_serde::{Block, BlockWriter, Error, Framing, Properties, RecordBuffer, Records, Result, Row, RowWriter};
use hivelet_serde::{Schema, SerDe, SerDeSetup, Span};

use crate::multibyte::Masked;

/// `records` in UTF-8. `text` and `spans` hold them if they have to change.
fn decode_all<'a>(
    charset: Charset,
    records: Records<'a>,
    text: &'a mut Vec<u8>,
    spans: &'a mut Vec<Span>,
) -> Records<'a> {
    let texts = (0..records.len()).map(|index| records.get(index));
    if charset == Charset::UTF_8 || texts.clone().all(|record| charset.leaves_alone(record)) {
        return records;
    }
    text.clear();
    spans.clear();
    for record in texts {
        let start = text.len();
        text.extend_from_slice(charset.decode(record).as_bytes());
        spans.push(Span::new(start..text.len()));
    }
    Records { bytes: text, spans, ..records }
}

/// Gives `work` the records that the SerDe of a table with these properties would get.
pub fn in_utf8<R>(
    properties: &Properties,
    records: Records<'_>,
    work: impl FnOnce(Records<'_>) -> Result<R>,
) -> Result<R> {
    match Charset::of(properties)? {
        charset if charset.utf16().is_some() => work(records),
        charset => work(decode_all(charset, records, &mut Vec::new(), &mut Vec::new())),
    }
}

/// Fails at the first record that is not UTF-8, and says how to name its encoding.
pub fn check_utf8(records: Records<'_>) -> Result<()> {
    let is_valid = |bytes| simdutf8::basic::from_utf8(bytes).is_ok();
    let all =
        records.spans.first().zip(records.spans.last()).map(|(first, last)| first.start as usize..last.end as usize);
    if all.and_then(|all| records.bytes.get(all)).is_some_and(is_valid) {
        return Ok(());
    }
    let cause = "the text is not UTF-8; name its encoding, as in --encoding windows-1252";
    let invalid = (0..records.len()).find(|&index| !is_valid(records.get(index)));
    invalid.map_or(Ok(()), |index| Err(Error::malformed(cause).at(records.origin.locate(index))))
}

/// A SerDe that works in UTF-8, behind the table's character set.
#[derive(Clone)]
pub(crate) struct Encoded<S> {
    serde: S,
    charset: Charset,
    schema: Schema,
    text: Vec<u8>,
    spans: Vec<Span>,
}

impl<S> Encoded<S> {
    pub fn new(serde: S, setup: SerDeSetup<'_>) -> Result<Self> {
        let mut charset = Charset::of(setup.properties)?;
        if charset.utf16().is_some() {
            if !setup.line_separated {
                return Err(Error::unsupported("only text files may be in UTF-16"));
            }
            // The container converts it.
            charset = Charset::UTF_8;
        }
        Ok(Self { serde, charset, schema: setup.schema.clone(), text: Vec::new(), spans: Vec::new() })
    }

    /// Encodes what follows `start`, and says whether it could.
    fn encode_tail(&self, output: &mut Vec<u8>, start: usize) -> bool {
        if self.charset.leaves_alone(&output[start..]) {
            return true;
        }
        let Some(encoded) = self.charset.encode(&output[start..]).map(Cow::into_owned) else { return false };
        output.truncate(start);
        output.extend_from_slice(&encoded);
        true
    }

    #[cold]
    fn outside_charset(&self, row: Row<'_>) -> Error {
        let error =
            Error::unrepresentable(format!("the value has a character that the table's {} lacks", Charset::PROPERTY));
        match row.values().position(|value| self.charset.encode(value.to_string().as_bytes()).is_none()) {
            Some(column) => error.in_column(&self.schema[column].name),
            None => error,
        }
    }
}

impl<S: SerDe + Clone> SerDe for Encoded<S> {
    fn deserialize(&mut self, record: &[u8], row: &mut RowWriter<'_>) -> Result<()> {
        if self.charset.leaves_alone(record) {
            return self.serde.deserialize(record, row);
        }
        self.serde.deserialize(self.charset.decode(record).as_bytes(), row)
    }

    fn deserialize_block(&mut self, records: Records<'_>, output: &mut BlockWriter<'_>) -> Result<()> {
        self.serde.deserialize_block(decode_all(self.charset, records, &mut self.text, &mut self.spans), output)
    }

    fn serialize(&mut self, row: Row<'_>, output: &mut Vec<u8>) -> Result<()> {
        let start = output.len();
        self.serde.serialize(row, output)?;
        if self.encode_tail(output, start) { Ok(()) } else { Err(self.outside_charset(row)) }
    }

    fn serialize_block(&mut self, block: &Block, output: &mut RecordBuffer) -> Result<()> {
        if self.charset == Charset::UTF_8 {
            return self.serde.serialize_block(block, output);
        }
        block.rows().try_for_each(|row| output.push(|record| self.serialize(row, record)))
    }

    fn header(&mut self, output: &mut Vec<u8>) -> Result<()> {
        let start = output.len();
        self.serde.header(output)?;
        // Names that do not fit stay in UTF-8: the line is skipped anyway.
        self.encode_tail(output, start);
        Ok(())
    }

    fn schema(&self) -> Option<Schema> {
        self.serde.schema()
    }

    fn framing(&self) -> Option<Arc<dyn Framing>> {
        Some(Masked::around(self.serde.framing()?, self.charset))
    }
}
