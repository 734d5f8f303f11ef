//! Text files: the container of lines.

mod cuts;
mod lines;
mod output;
mod ranges;
mod stream;
mod utf16;

use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::sync::Arc;

use hivelet_serde::java::Charset;
use hivelet_serde::{Cutting, Span, Splits, Table, TableDef};
use hivelet_serde::{Error, Framing, InputFormat, Location, MAX_RECORD_BYTES, OpenFile, ReadRequest, Result};
use lines::{Lines, Terminated};
pub(crate) use lines::{decided, frame_lines};
use memchr::memmem::Finder;
pub use output::TextOutput;
use stream::Stream;

/// The property or setting that replaces the line end.
pub(crate) const RECORD_DELIMITER: &str = "textinputformat.record.delimiter";
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// Reads text files, plain or compressed. Records are lines, unless the SerDe has a [`Framing`].
#[derive(Clone, Copy, Debug, Default)]
pub struct TextInput;

impl TextInput {
    /// The splits of a text file. A container that is built on this one may bring its own `framing`.
    pub fn framed_splits(
        file: OpenFile,
        request: &Arc<ReadRequest>,
        framing: Option<Arc<dyn Framing>>,
    ) -> Result<Splits> {
        let (table, split_bytes) = (request.table(), request.record_split_bytes());
        let layout = Layout::new(table.definition())?;
        let framing = framing.or(layout.serde_framing(table)?).unwrap_or_else(|| layout.lines.clone());
        match layout.plain_start(&file, table)? {
            Some(start) => Ok(ranges::splits(file.clone(), start..file.size(), framing, split_bytes)),
            // Threads take turns at a stream, and larger pieces mean fewer handovers.
            None => Ok(Stream::open(&file, table, &layout, split_bytes.saturating_mul(4))?.into_splits(framing)),
        }
    }
}

impl InputFormat for TextInput {
    fn splits(&self, file: OpenFile, request: &Arc<ReadRequest>) -> Result<Splits> {
        Self::framed_splits(file, request, None)
    }

    fn cuts(&self, file: &OpenFile, table: &Table, cutting: Cutting) -> Result<Vec<u64>> {
        let layout = Layout::new(table.definition())?;
        let Some(start) = layout.plain_start(file, table)? else { return Ok(Vec::new()) };
        match layout.serde_framing(table)? {
            None if layout.terminator.is_none() => cuts::after_line_feeds(file, start, cutting),
            framing if cutting.may_read => {
                cuts::between_records(file, start, &*framing.unwrap_or(layout.lines), cutting)
            }
            _ => Ok(Vec::new()),
        }
    }

    fn splits_within(&self, file: OpenFile, request: &Arc<ReadRequest>, part: Range<u64>) -> Result<Splits> {
        let (table, layout) = (request.table(), Layout::new(request.table().definition())?);
        let start = layout.plain_start(&file, table)?;
        let start = start.ok_or_else(|| Error::unsupported("this file can only be read whole"))?;
        let text = part.start.max(start)..part.end.min(file.size());
        let framing = layout.serde_framing(table)?.unwrap_or(layout.lines);
        Ok(ranges::splits(file, text, framing, request.record_split_bytes()))
    }

    fn prepare(&self, table: &mut TableDef) -> Result<()> {
        Layout::new(table).map(drop)
    }

    fn locate(&self, file: &OpenFile, table: &Table, location: Location) -> Result<Location> {
        let Location::Byte(offset) = location else { return Ok(location) };
        let text = Layout::new(table.definition())?.decode(file, table, file.stream(0))?;
        let mut text = BufReader::with_capacity(64 << 10, text.take(offset));
        let (mut line, mut previous) = (1, 0);
        while let bytes @ &[.., last] = text.fill_buf()? {
            let before = |at: usize| at.checked_sub(1).map_or(previous, |at| bytes[at]);
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| [before(at), bytes[at]] != *b"\r\n");
            line += ends.count() as u64;
            previous = last;
            let len = bytes.len();
            text.consume(len);
        }
        Ok(Location::Line(line))
    }
}

/// What a table's properties say of its files.
#[derive(Clone)]
struct Layout {
    lines: Arc<dyn Framing>,
    terminator: Option<Vec<u8>>,
    headers: usize,
    footers: usize,
    utf16: Option<&'static encoding_rs::Encoding>,
}

impl Layout {
    fn new(table: &TableDef) -> Result<Self> {
        let count = |key| Ok::<_, Error>(table.properties.parse::<i32>(key)?.unwrap_or(0).max(0) as usize);
        let terminator =
            table.option(RECORD_DELIMITER).filter(|end| !end.is_empty()).map(|end| end.as_bytes().to_vec());
        let lines: Arc<dyn Framing> = match &terminator {
            Some(terminator) => Arc::new(Terminated(Finder::new(terminator).into_owned())),
            None => Arc::new(Lines),
        };
        let (headers, footers) = (count(crate::HEADER_LINES)?, count("skip.footer.line.count")?);
        Ok(Self { lines, terminator, headers, footers, utf16: Charset::of(&table.properties)?.utf16() })
    }

    /// Where the first record is, if `file` can be read from any offset.
    fn plain_start(&self, file: &OpenFile, table: &Table) -> Result<Option<u64>> {
        if table.registry().codec_of(file).is_some() || self.utf16.is_some() || self.footers > 0 {
            return Ok(None);
        }
        Ok(Some(match self.headers {
            0 if file.head().starts_with(BYTE_ORDER_MARK) => BYTE_ORDER_MARK.len() as u64,
            0 => 0,
            _ => Stream::open(file, table, self, file.head().len())?.offset(),
        }))
    }

    /// The SerDe's framing, unless the table says what ends a record.
    fn serde_framing(&self, table: &Table) -> Result<Option<Arc<dyn Framing>>> {
        Ok(if self.terminator.is_none() { table.serde()?.framing() } else { None })
    }

    /// The text that `stored`, the bytes of `file`, stands for.
    fn decode(
        &self,
        file: &OpenFile,
        table: &Table,
        stored: impl BufRead + Send + 'static,
    ) -> Result<Box<dyn Read + Send>> {
        let text = match table.registry().codec_of(file) {
            Some((_, codec)) => codec.decoder(Box::new(stored))?,
            None => Box::new(stored),
        };
        Ok(match self.utf16 {
            Some(encoding) => Box::new(utf16::Reader::new(text, encoding)),
            None => text,
        })
    }
}

/// Replaces `spans` with the records of `bytes`, which start at `offset` of the text.
fn frame(framing: &dyn Framing, bytes: &[u8], offset: u64, at_end: bool, spans: &mut Vec<Span>) -> Result<usize> {
    spans.clear();
    framing.frame(bytes, at_end, spans).map_err(|error| shift(error, offset))
}

/// Restates an error's offset in a buffer as an offset in the text.
fn shift(error: Error, offset: u64) -> Error {
    error.relocate(|place| if let Location::Byte(at) = place { Location::Byte(offset + at) } else { place })
}

/// Fails if the `len` bytes of an unfinished record at `offset` are past the limit.
fn check_record_size(len: usize, offset: u64) -> Result<()> {
    if len <= MAX_RECORD_BYTES {
        return Ok(());
    }
    let cause = format!("a record may be at most {} MiB long; is a quote left open?", MAX_RECORD_BYTES >> 20);
    Err(Error::limit(cause).at(Location::Byte(offset)))
}
