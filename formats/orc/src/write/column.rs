//! One column of a stripe that is being written, with the columns inside it.

use std::mem::take;

use arrow_buffer::{BooleanBuffer, OffsetBuffer, ToByteSlice};
use hivelet_serde::varint::{write_wide, zigzag_wide};
use hivelet_serde::{Block, Bytes, BytesBuilder, Char, Column, DataType, Result, Timestamp, Values};
use rayon::prelude::*;

use super::clock::{Clock, packed_nanos};
use super::options::Options;
use super::statistics::Summary;
use super::stream::{Encoding, Stream};
use super::strings::{Dictionary, suits_dictionary, texts};
use crate::proto::StreamKind::{Data, DictionaryData, Length, Present, Secondary};
use crate::proto::{ColumnEncoding, EncodingKind, RowIndex, RowIndexEntry};

/// Values that lie in one row group.
#[derive(Clone)]
pub struct Piece {
    pub column: Column,
    pub starts_group: bool,
}

pub struct ColumnWriter {
    data_type: DataType,
    clock: Clock,
    present: Stream,
    /// The streams of values, in the order of their positions in the index.
    streams: Vec<Stream>,
    dictionary: Option<Dictionary>,
    /// The statistics of each row group so far.
    groups: Vec<Summary>,
    children: Vec<Self>,
}

/// A column of a whole stripe, without those inside it.
pub struct EncodedColumn {
    pub encoding: ColumnEncoding,
    pub index: RowIndex,
    pub streams: Vec<Stream>,
    pub summary: Summary,
}

impl ColumnWriter {
    /// A writer for a stripe that starts with the values of `start`.
    pub fn new(start: &[&Column], clock: Clock, options: &Options) -> Self {
        let data_type = start[0].data_type().clone();
        let has_dictionary = data_type.is_text() && suits_dictionary(start, options.dictionary_threshold);
        let data = |encoding| Stream::new(Data, encoding, options);
        let (signed, unsigned) =
            (|kind| Stream::integers(kind, true, options), |kind| Stream::integers(kind, false, options));
        let streams = match data_type {
            DataType::Boolean => vec![data(Encoding::bits())],
            DataType::TinyInt | DataType::Union(_) => vec![data(Encoding::Bytes)],
            DataType::SmallInt | DataType::Int | DataType::BigInt | DataType::Date => vec![signed(Data)],
            DataType::Float | DataType::Double => vec![data(Encoding::Raw)],
            DataType::Decimal { .. } => vec![data(Encoding::Raw), signed(Secondary)],
            DataType::Timestamp => vec![signed(Data), unsigned(Secondary)],
            DataType::Array(_) | DataType::Map(..) => vec![unsigned(Length)],
            DataType::Struct(_) => Vec::new(),
            _ if has_dictionary => vec![unsigned(Data)],
            _ => vec![Stream::text(Data, options), unsigned(Length)],
        };
        let child = |index: usize| {
            Self::new(&start.iter().map(|column| &column.children()[index]).collect::<Vec<_>>(), clock, options)
        };
        Self {
            clock,
            present: Stream::new(Present, Encoding::bits(), options),
            streams,
            dictionary: has_dictionary.then(Dictionary::default),
            groups: Vec::new(),
            children: (0..start[0].children().len()).into_par_iter().map(child).collect(),
            data_type,
        }
    }

    /// Encodes `pieces`. The columns inside this one, and the chunks of each stream, are shared among all cores.
    pub fn write(&mut self, pieces: &[Piece]) -> Result<()> {
        let mut inner = vec![Vec::new(); self.children.len()];
        for &Piece { ref column, starts_group } in pieces {
            if starts_group {
                self.groups.push(Summary::default());
                self.streams.iter_mut().chain([&mut self.present]).for_each(Stream::mark);
            }
            let present = column.nulls().map_or_else(|| BooleanBuffer::new_set(column.len()), |n| n.inner().clone());
            self.present.push_bits(&present);
            let children = self.write_values(&keep(column, &present)?, column.nulls().is_some())?;
            inner.iter_mut().zip(children).for_each(|(pieces, column)| pieces.push(Piece { column, starts_group }));
        }
        self.streams.iter_mut().chain([&mut self.present]).for_each(Stream::compress);
        self.children.par_iter_mut().zip(inner).with_max_len(1).try_for_each(|(child, pieces)| child.write(&pieces))
    }

    /// Encodes values that are not NULL, and returns what the columns inside this one store of them.
    fn write_values(&mut self, column: &Column, had_nulls: bool) -> Result<Vec<Column>> {
        let summary = self.groups.last_mut().expect("a stripe starts a row group");
        summary.count += column.len() as u64;
        summary.has_null |= had_nulls;
        let streams = &mut self.streams[..];
        match column.values() {
            Values::None => {}
            Values::Boolean(values) => {
                summary.add_to_sum(Some(values.count_set_bits() as i128));
                streams[0].push_bits(values);
            }
            Values::I8(values) => {
                summary.add_exact(values);
                streams[0].push_bytes(values.to_byte_slice());
            }
            Values::I16(values) => write_integers(values, &mut streams[0], summary),
            Values::I32(values) => write_integers(values, &mut streams[0], summary),
            Values::I64(values) => write_integers(values, &mut streams[0], summary),
            Values::F32(values) => {
                summary.add_floats(values.iter().map(|&value| value.into()));
                streams[0].open.extend(values.iter().flat_map(|value| value.to_le_bytes()));
            }
            Values::F64(values) => {
                summary.add_floats(values.iter().copied());
                streams[0].open.extend(values.iter().flat_map(|value| value.to_le_bytes()));
            }
            Values::I128(values) => {
                summary.add_exact(values);
                if let DataType::Decimal { scale, .. } = self.data_type {
                    values.iter().for_each(|&value| write_wide(zigzag_wide(value), &mut streams[0].open));
                    streams[1].push_integers(std::iter::repeat_n(scale.into(), values.len()));
                } else {
                    streams[0].push_integers(values.iter().map(|&time| self.clock.seconds(Timestamp(time))));
                    streams[1].push_integers(values.iter().map(|&time| packed_nanos(Timestamp(time))));
                }
            }
            Values::Bytes(values) => match self.data_type {
                DataType::Char(width) => self.write_strings(&padded(values, width)),
                _ => self.write_strings(values),
            },
            Values::Array { offsets, .. } | Values::Map { offsets, .. } => {
                streams[0].push_integers(offsets.lengths().map(|len| len as i64));
                return Ok(column.children().iter().map(|items| within(items, offsets)).collect());
            }
            Values::Struct(fields) => return Ok(fields.clone()),
            Values::Union { tags, alternatives } => {
                streams[0].push_bytes(tags.to_byte_slice());
                let chosen = |tag| BooleanBuffer::collect_bool(tags.len(), |row| tags[row] as usize == tag);
                return alternatives.iter().enumerate().map(|(tag, values)| keep(values, &chosen(tag))).collect();
            }
        }
        Ok(Vec::new())
    }

    fn write_strings(&mut self, values: &Bytes) {
        let group = self.groups.len() as u32;
        let summary = self.groups.last_mut().expect("a stripe starts a row group");
        let bytes: usize = values.lengths().map(|len| len as usize).sum();
        summary.add_to_sum(Some(bytes as i128));
        if let Some(dictionary) = &mut self.dictionary {
            return self.streams[0].push_integers(texts(values).map(|text| {
                let (key, is_new) = dictionary.key(text, group);
                if is_new {
                    summary.add_text(text);
                }
                key.into()
            }));
        }
        self.streams[0].open.reserve(bytes);
        for text in texts(values) {
            summary.add_text(text);
            self.streams[0].open.extend_from_slice(text);
        }
        self.streams[1].push_integers(values.lengths().map(i64::from));
    }

    pub fn memory_size(&self) -> usize {
        let streams: usize = self.streams.iter().chain([&self.present]).map(Stream::memory_size).sum();
        let children: usize = self.children.iter().map(Self::memory_size).sum();
        let dictionary = self.dictionary.as_ref().map_or(0, Dictionary::memory_size);
        streams + children + dictionary + self.groups.capacity() * size_of::<Summary>()
    }

    /// Ends the stripe. Returns this column and those inside it, in the order of their numbers.
    pub fn finish(mut self, options: &Options) -> Vec<EncodedColumn> {
        let children = take(&mut self.children).into_par_iter().with_max_len(1);
        let inner: Vec<_> = children.flat_map_iter(|child| child.finish(options)).collect();
        let mut summary = Summary::default();
        self.groups.iter().for_each(|group| summary.merge(group));
        let mut streams = self.streams;
        if summary.has_null {
            streams.insert(0, self.present);
        }
        let mut encoding = ColumnEncoding::default();
        encoding.set_kind(match self.data_type {
            DataType::Boolean | DataType::TinyInt | DataType::Float | DataType::Double => EncodingKind::Direct,
            DataType::Struct(_) | DataType::Union(_) => EncodingKind::Direct,
            _ if self.dictionary.is_some() => EncodingKind::DictionaryV2,
            _ => EncodingKind::DirectV2,
        });
        if let Some(dictionary) = self.dictionary {
            let (mut lengths, mut words) =
                (Stream::integers(Length, false, options), Stream::text(DictionaryData, options));
            encoding.dictionary_size = Some(dictionary.lengths().len() as u32);
            lengths.push_integers(dictionary.lengths());
            words.open = dictionary.bytes;
            streams.extend([lengths, words]);
        }
        let entry =
            |group: &Summary| RowIndexEntry { positions: Vec::new(), statistics: Some(group.encode(&self.data_type)) };
        let mut entries: Vec<_> = self.groups.iter().map(entry).collect();
        for stream in &mut streams {
            stream.close();
            stream.add_positions(entries.iter_mut().map(|entry| &mut entry.positions));
        }
        [EncodedColumn { encoding, index: RowIndex { entries }, streams, summary }].into_iter().chain(inner).collect()
    }
}

fn write_integers<T: Copy + Ord + Into<i64> + Into<i128>>(values: &[T], stream: &mut Stream, summary: &mut Summary) {
    summary.add_exact(values);
    stream.push_integers(values.iter().map(|&value| value.into()));
}

fn keep(column: &Column, rows: &BooleanBuffer) -> Result<Column> {
    Ok(Block::new(vec![column.clone()], column.len()).filter(rows)?.into_columns().remove(0))
}

fn within(items: &Column, offsets: &OffsetBuffer<i32>) -> Column {
    let (start, end) = (offsets[0] as usize, offsets[offsets.len() - 1] as usize);
    items.slice(start, end - start)
}

fn padded(values: &Bytes, width: u8) -> Bytes {
    let mut builder = BytesBuilder::default();
    for text in texts(values) {
        builder.push_with(|out| {
            out.extend_from_slice(text);
            out.resize(out.len() + Char { text, width }.padding(), b' ');
        });
    }
    builder.finish()
}
