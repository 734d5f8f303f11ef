//! Reading a byte range of a SequenceFile: from its first sync mark to the first one after it.

use std::ops::Range;
use std::sync::Arc;

use hivelet_serde::{
    BlockWriter, Buffers, Codec, Error, Location, MAX_RECORD_BYTES, OpenFile, Origin, Records, Registry, Result, Span,
    limits,
};

use super::{Input, Writable};
use crate::header::{Header, SYNC_BYTES, SYNC_ESCAPE};
use crate::wire::Cursor;

pub struct Reader {
    file: OpenFile,
    header: Header,
    codec: Option<Arc<dyn Codec>>,
    /// The class of the keys, if they are read.
    keys: Option<Writable>,
    values: Writable,
}

/// Serialized keys and values.
struct Pairs<'a> {
    key_bytes: &'a [u8],
    keys: &'a [Span],
    value_bytes: &'a [u8],
    values: &'a mut [Span],
}

impl Reader {
    pub fn new(file: OpenFile, header: Header, input: Input, registry: &Registry) -> Result<Self> {
        let [key_class, value_class] = header.classes.clone().unwrap_or_default();
        let keys = (input == Input::Writables).then(|| Writable::of(&key_class)).transpose()?;
        let values = Writable::of(&value_class)?;
        if keys.is_none() && !matches!(values, Writable::Text | Writable::Bytes) {
            return Err(Error::unsupported(format!(
                "a SerDe reads Text or BytesWritable values, but the file holds {value_class}"
            )));
        }
        Ok(Self { codec: header.find_codec(registry)?, file, header, keys, values })
    }

    pub fn read(&self, range: Range<u64>, buffers: &mut Buffers, output: &mut BlockWriter<'_>) -> Result<()> {
        let window = output.request().record_split_bytes() as u64;
        let mut next = if range.start == self.header.size {
            Some(range.start)
        } else {
            self.find_sync(&range, &mut buffers.input)?
        };
        while let Some(position) = next.filter(|&position| position < self.file.size()) {
            next = match &self.codec {
                Some(codec) if self.header.block_compressed => {
                    self.read_block(&**codec, position, range.end, buffers, output)
                }
                _ => self.read_records(position, window, range.end, buffers, output),
            }
            .map_err(|error| error.at(Location::Byte(position)))?;
        }
        Ok(())
    }

    /// Up to `size` bytes from `offset`, fewer only at the end of the file.
    fn window<'b>(&self, offset: u64, size: u64, buffer: &'b mut Vec<u8>) -> Result<&'b [u8]> {
        let size = size.min(self.file.size().saturating_sub(offset)) as usize;
        if buffer.len() < size {
            buffer.resize(size, 0);
        }
        self.file.read_into(offset, &mut buffer[..size])?;
        Ok(&buffer[..size])
    }

    fn find_sync(&self, range: &Range<u64>, buffer: &mut Vec<u8>) -> Result<Option<u64>> {
        const STEP: u64 = 64 << 10;
        let finder = memchr::memmem::Finder::new(&self.header.sync);
        for start in range.clone().step_by(STEP as usize) {
            let size = STEP.min(range.end - start) + SYNC_BYTES as u64 - 1;
            if let Some(found) = finder.find(self.window(start, size, buffer)?) {
                return Ok(Some(start + found as u64));
            }
        }
        Ok(None)
    }

    /// Reads the whole records in a window, or one that is larger. Returns where to go on, unless the split is over.
    fn read_records(
        &self,
        start: u64,
        size: u64,
        end: u64,
        buffers: &mut Buffers,
        output: &mut BlockWriter<'_>,
    ) -> Result<Option<u64>> {
        let Buffers { input, decoded, spans } = buffers;
        let bytes = self.window(start, size.max(SYNC_BYTES as u64), input)?;
        let (mut at, mut keys, mut over) = (0, Vec::new(), false);
        spans.clear();
        let needed = loop {
            let place = |error: Error| error.at(Location::Byte(start + at as u64));
            let Some((lengths, _)) = bytes[at..].split_first_chunk::<8>() else { break 8 };
            if lengths.starts_with(&SYNC_ESCAPE) {
                let Some(sync) = bytes.get(at..at + SYNC_BYTES) else { break SYNC_BYTES };
                self.header.check_sync(sync).map_err(place)?;
                over = start + at as u64 >= end;
                if over {
                    break 0;
                }
                at += SYNC_BYTES;
                continue;
            }
            let lengths = u64::from_be_bytes(*lengths);
            let (record, key) = ((lengths >> 32) as usize, lengths as u32 as usize);
            limits::RECORD.check_claim(record).map_err(place)?;
            if key > record {
                return Err(place(Error::malformed("the file is damaged: a key is longer than its record")));
            }
            if bytes.len() - at - 8 < record {
                break 8 + record;
            }
            keys.extend(self.keys.map(|_| Span::new(at + 8..at + 8 + key)));
            spans.push(Span::new(at + 8 + key..at + 8 + record));
            at += 8 + record;
        };
        if at == 0 && !over {
            if start + needed as u64 > self.file.size() {
                return Err(Error::malformed("the file is cut short: its last record is not whole"));
            }
            return self.read_records(start, needed as u64, end, buffers, output);
        }
        if let Some(codec) = &self.codec {
            let stored = spans.clone();
            // Few records are decompressed at a time, since each may grow a thousandfold.
            let (mut first, limit) = (0, (size as usize).min(MAX_RECORD_BYTES));
            decoded.clear();
            for (index, span) in stored.iter().enumerate() {
                let (before, place) = (decoded.len(), Location::Byte(start + u64::from(span.start)));
                codec.decompress(&bytes[span.range()], decoded).map_err(|error| error.at(place))?;
                spans[index] = Span::new(before..decoded.len());
                if decoded.len() >= limit || index + 1 == stored.len() {
                    let keys = keys.get(first..).unwrap_or_default();
                    let pairs =
                        Pairs { key_bytes: bytes, keys, value_bytes: decoded, values: &mut spans[first..=index] };
                    self.deliver(pairs, Some(Origin::Spans(start, &stored[first..])), start, output)?;
                    decoded.clear();
                    first = index + 1;
                }
            }
        } else {
            self.deliver(
                Pairs { key_bytes: bytes, keys: &keys, value_bytes: bytes, values: spans },
                None,
                start,
                output,
            )?;
        }
        Ok((!over).then_some(start + at as u64))
    }

    /// A block is a sync mark, a count, then the lengths of its keys, the keys, and the same for values.
    fn read_block(
        &self,
        codec: &dyn Codec,
        start: u64,
        end: u64,
        buffers: &mut Buffers,
        output: &mut BlockWriter<'_>,
    ) -> Result<Option<u64>> {
        let Buffers { input, decoded, spans } = buffers;
        self.header.check_sync(Cursor(self.window(start, SYNC_BYTES as u64, input)?).take(SYNC_BYTES)?)?;
        let mut position = start + SYNC_BYTES as u64;
        if start >= end || position == self.file.size() {
            return Ok(None);
        }
        let length = |position: &mut u64, input: &mut Vec<u8>| {
            let mut cursor = Cursor(self.window(*position, 9, input)?);
            let (before, length) = (cursor.0.len(), cursor.length()?);
            *position += (before - cursor.0.len()) as u64;
            Ok::<_, Error>(length)
        };
        let count = length(&mut position, input)?;
        limits::BLOCK.check_claim(count.saturating_mul(size_of::<Span>()))?;
        let mut read_half = |wanted: bool, bytes: &mut Vec<u8>, spans: &mut Vec<Span>| {
            let mut lengths = Vec::new();
            bytes.clear();
            for part in [&mut lengths, &mut *bytes] {
                let size = length(&mut position, input)? as u64;
                if size > self.file.size() - position {
                    return Err(Error::malformed("the file is cut short or damaged: a block runs past its end"));
                }
                if wanted {
                    limits::BLOCK.check_claim(size as usize)?;
                    codec.decompress(self.window(position, size, input)?, part)?;
                }
                position += size;
            }
            if wanted { cut(Cursor(&lengths), count, bytes.len(), spans) } else { Ok(()) }
        };
        let (mut key_bytes, mut keys) = (Vec::new(), Vec::new());
        read_half(self.keys.is_some(), &mut key_bytes, &mut keys)?;
        read_half(true, decoded, spans)?;
        let pairs = Pairs { key_bytes: &key_bytes, keys: &keys, value_bytes: decoded, values: spans };
        self.deliver(pairs, Some(Origin::At(Location::Byte(start))), start, output)?;
        Ok(Some(position))
    }

    /// With no `origin`, the values lie in the file as they do in their buffer, from `start`.
    fn deliver(
        &self,
        pairs: Pairs<'_>,
        origin: Option<Origin<'_>>,
        start: u64,
        output: &mut BlockWriter<'_>,
    ) -> Result<()> {
        let Pairs { key_bytes, keys, value_bytes: bytes, values } = pairs;
        let Some(key_class) = self.keys else {
            for (index, span) in values.iter_mut().enumerate() {
                let place = |span: Span| {
                    origin.map_or(Location::Byte(start + u64::from(span.start)), |origin| origin.locate(index))
                };
                let contents = self.values.contents(&bytes[span.range()]).map_err(|error| error.at(place(*span)))?;
                span.start = span.end - contents.len() as u32;
            }
            return output.records(Records {
                bytes,
                spans: values,
                origin: origin.unwrap_or(Origin::Spans(start, values)),
            });
        };
        output.by_row(values.len(), origin.unwrap_or(Origin::Spans(start, values)), |index, row| {
            row.field(0).map_or(Ok(()), |slot| key_class.read(&key_bytes[keys[index].range()], slot))?;
            row.field(1).map_or(Ok(()), |slot| self.values.read(&bytes[values[index].range()], slot))
        })
    }
}

/// The spans of `count` items that lie end to end in `size` bytes.
fn cut(mut lengths: Cursor<'_>, count: usize, size: usize, spans: &mut Vec<Span>) -> Result<()> {
    let mut start = 0usize;
    spans.clear();
    for _ in 0..count {
        let end = start.saturating_add(lengths.length()?);
        spans.push(Span::new(start..end));
        start = end;
    }
    if start == size {
        lengths.end()
    } else {
        Err(Error::malformed("the file is damaged: a block's lengths do not add up"))
    }
}
