//! Decoding one column of a stripe, with the columns inside it.

use std::sync::Arc;

use arrow_array::UInt32Array;
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use hivelet_serde::interop::Clock;
use hivelet_serde::{Column, DataType, Error, Field, Result, Values};

use super::decimals::Decimals;
use super::input::Input;
use super::picks::{NULL, Picks};
use super::plan::Node;
use super::runs::{Bits, Runs};
use super::strings::{Strings, total_length};
use super::stripe::{SharedDictionary, Stripe};
use crate::proto::StreamKind::{self, Data, DictionaryData, Length, Present, Secondary};
use crate::proto::{TIMESTAMP_BASE, TypeKind};

/// The most structs in a block of which no field is decoded, since no stream bears out how many they are.
const MAX_EMPTY_STRUCTS: usize = 1 << 24;

pub struct Decoder {
    data_type: DataType,
    /// Whether strings are stored with spaces up to a length.
    padded: bool,
    clock: Clock,
    present: Option<Bits>,
    streams: Streams,
    children: Vec<Self>,
}

enum Streams {
    Booleans(Bits),
    /// TINYINT, or the tags of a union.
    Bytes(Runs<u8>),
    /// Integers, dates, or the lengths of arrays and maps.
    Integers(Runs<i64>),
    Floats(Input),
    Decimals(Decimals),
    Timestamps {
        seconds: Runs<i64>,
        nanos: Runs<i64>,
    },
    Strings {
        bytes: Input,
        lengths: Runs<i64>,
    },
    Dictionary {
        keys: Runs<i64>,
        words: SharedDictionary,
        unread: Option<Box<(Input, Runs<i64>, usize)>>,
    },
    Struct,
}

impl Decoder {
    /// A decoder at the start of `stripe`, whose streams `open` gives.
    pub fn new(node: &Node, stripe: &Stripe, open: &mut dyn FnMut(usize, StreamKind) -> Input) -> Self {
        let children = node.children.iter().map(|child| Self::new(child, stripe, open)).collect();
        let mut open = |kind| open(node.id, kind);
        let present = stripe.has_nulls(node.id).then(|| Bits::new(open(Present)));
        let signed = |input| Runs::integers(input, true, stripe.is_version_2(node.id));
        let unsigned = |input| Runs::integers(input, false, stripe.is_version_2(node.id));
        let streams = match node.data_type {
            DataType::Boolean => Streams::Booleans(Bits::new(open(Data))),
            DataType::TinyInt | DataType::Union(_) => Streams::Bytes(Runs::bytes(open(Data))),
            DataType::SmallInt | DataType::Int | DataType::BigInt | DataType::Date => {
                Streams::Integers(signed(open(Data)))
            }
            DataType::Float | DataType::Double => Streams::Floats(open(Data)),
            _ if stripe.is_integer_decimal(node) => Streams::Integers(Runs::integers(open(Data), true, true)),
            DataType::Decimal { scale, .. } => {
                Streams::Decimals(Decimals::new(open(Data), signed(open(Secondary)), scale))
            }
            DataType::Timestamp => {
                Streams::Timestamps { seconds: signed(open(Data)), nanos: unsigned(open(Secondary)) }
            }
            DataType::Array(_) | DataType::Map(..) => Streams::Integers(unsigned(open(Length))),
            DataType::Struct(_) => Streams::Struct,
            _ => match stripe.dictionaries.get(&node.id) {
                None => Streams::Strings { bytes: open(Data), lengths: unsigned(open(Length)) },
                Some(words) => Streams::Dictionary {
                    keys: unsigned(open(Data)),
                    words: Arc::clone(words),
                    unread: Some(Box::new((
                        open(DictionaryData),
                        unsigned(open(Length)),
                        stripe.dictionary_size(node.id),
                    ))),
                },
            },
        };
        let zone = if node.kind == TypeKind::Timestamp { stripe.clock.zone } else { Default::default() };
        let (data_type, padded) = (node.data_type.clone(), node.kind == TypeKind::Char);
        Self { data_type, padded, clock: Clock { zone, ..stripe.clock }, present, streams, children }
    }

    /// This column as the only field of rows that may be NULL.
    pub fn within_rows(self, present: Input) -> Self {
        let data_type = DataType::Struct(vec![Field::new("", self.data_type.clone())].into());
        let (clock, present) = (self.clock, Some(Bits::new(present)));
        Self { data_type, padded: false, clock, present, streams: Streams::Struct, children: vec![self] }
    }

    /// Goes to the start of a row group.
    pub fn seek(&mut self, group: usize) {
        self.present.iter_mut().for_each(|present| present.seek(group));
        self.children.iter_mut().for_each(|child| child.seek(group));
        match &mut self.streams {
            Streams::Booleans(bits) => bits.seek(group),
            Streams::Bytes(runs) => _ = runs.seek(group),
            Streams::Integers(runs) | Streams::Dictionary { keys: runs, .. } => _ = runs.seek(group),
            Streams::Floats(input) => _ = input.seek(group),
            Streams::Decimals(decimals) => decimals.seek(group),
            Streams::Timestamps { seconds, nanos } => _ = (seconds.seek(group), nanos.seek(group)),
            Streams::Strings { bytes, lengths } => _ = (bytes.seek(group), lengths.seek(group)),
            Streams::Struct => {}
        }
    }

    /// Passes over `count` values, NULLs among them, and makes a column of those that are picked.
    pub fn read(&mut self, count: usize, picks: Picks<'_>) -> Result<Column> {
        let present = self.present.as_mut().map(|present| present.take(count)).transpose()?;
        let stored = present.as_ref().map_or(count, BooleanBuffer::count_set_bits);
        let present = present.filter(|_| stored < count);
        let among_stored = present.as_ref().map(|present| picks.among(present));
        let of_stored = among_stored.as_deref().map_or(picks, Picks::Some);
        let nulls = if let Picks::All = picks { present.map(NullBuffer::new) } else { of_stored.nulls() };
        let values = self.read_stored(stored, of_stored)?;
        let column = Column::from_values(self.data_type.clone(), picks.len(count), values, nulls);
        Ok(match self.streams {
            // A block must not seem to hold all of a large dictionary.
            Streams::Dictionary { .. } if column.memory_size() > 1 << 20 => column.compact(),
            _ if self.children.is_empty() => self.clock.restore(column),
            _ => column,
        })
    }

    fn read_stored(&mut self, count: usize, picks: Picks<'_>) -> Result<Values> {
        Ok(match (&mut self.streams, &self.data_type) {
            (Streams::Booleans(bits), _) => Values::Boolean(match (bits.take(count)?, picks) {
                (bits, Picks::All) => bits,
                (bits, Picks::Some(rows)) => {
                    BooleanBuffer::collect_bool(rows.len(), |row| rows[row] != NULL && bits.value(rows[row] as usize))
                }
            }),
            (Streams::Bytes(runs), DataType::Union(_)) => read_union(runs, &mut self.children, count, picks)?,
            (Streams::Bytes(runs), _) => Values::I8(picks.map(runs.take(count)?, |byte| byte as i8).into()),
            (Streams::Integers(runs), data_type) => match (runs.take(count)?, data_type) {
                (values, DataType::SmallInt) => Values::I16(picks.map(values, |value| value as i16).into()),
                (values, DataType::Int | DataType::Date) => Values::I32(picks.map(values, |value| value as i32).into()),
                (values, DataType::BigInt) => Values::I64(picks.map(values, |value| value).into()),
                (values, DataType::Decimal { .. }) => Values::I128(picks.map(values, i128::from).into()),
                (lengths, _) => read_lists(lengths, &mut self.children, picks)?,
            },
            (Streams::Floats(input), DataType::Float) => {
                Values::F32(picks.map(&input.take(4 * count)?.as_chunks().0[..count], f32::from_le_bytes).into())
            }
            (Streams::Floats(input), _) => {
                Values::F64(picks.map(&input.take(8 * count)?.as_chunks().0[..count], f64::from_le_bytes).into())
            }
            (Streams::Decimals(decimals), _) => Values::I128(decimals.read(count, picks)?.into()),
            (Streams::Timestamps { seconds, nanos }, _) => {
                let base = TIMESTAMP_BASE - i64::from(self.clock.zone.offset_at_wall(TIMESTAMP_BASE));
                let instant = |seconds: i64, nanos| instant(seconds.saturating_add(base), nanos);
                Values::I128(picks.zip_map(seconds.take(count)?, nanos.take(count)?, instant).into())
            }
            (Streams::Strings { bytes, lengths }, _) => {
                Values::Bytes(Strings::read(bytes, lengths.take(count)?, self.padded)?.pick(picks))
            }
            (Streams::Dictionary { keys, words, unread }, _) => {
                let words = words.get_or_init(|| {
                    let (mut bytes, mut lengths, count) = *unread.take().expect("a dictionary is read once");
                    Strings::read(&mut bytes, lengths.take(count)?, self.padded)
                });
                let found = words.as_ref().map_err(Error::clone)?.look_up(keys.take(count)?, picks);
                Values::Bytes(found.ok_or_else(|| keys.input.damaged("a key lies outside its dictionary"))?)
            }
            (Streams::Struct, _) if self.children.is_empty() && count > MAX_EMPTY_STRUCTS => {
                return Err(Error::limit("the file is damaged, or has over 2^24 structs in one block of rows"));
            }
            (Streams::Struct, _) => {
                Values::Struct(self.children.iter_mut().map(|field| field.read(count, picks)).collect::<Result<_>>()?)
            }
        })
    }
}

/// Nanoseconds since 1970. The low three bits of `packed` count the zeros that were left off its end, less one.
#[inline]
fn instant(seconds: i64, packed: i64) -> i128 {
    const FACTORS: [i64; 8] = [1, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    // Java's writer rounds the seconds before 1970 toward zero. Arrow's does too, but makes the fraction negative.
    let nanos = (packed >> 3).saturating_mul(FACTORS[(packed & 7) as usize]);
    (i128::from(seconds) - i128::from(seconds < 0 && nanos >= 1_000_000)) * 1_000_000_000 + i128::from(nanos)
}

fn read_lists(lengths: &[i64], children: &mut [Decoder], picks: Picks<'_>) -> Result<Values> {
    let total = total_length(lengths)?;
    let offsets = OffsetBuffer::<i32>::from_lengths(picks.map(lengths, |len| len as usize));
    let picked = offsets[offsets.len() - 1] as usize;
    // All items are read before any is picked, so that nothing is sized by a length that the streams do not bear out.
    let inner = if picked == 0 { Picks::Some(&[]) } else { Picks::All };
    let mut items = children.iter_mut().map(|child| child.read(total, inner)).collect::<Result<Vec<_>>>()?;
    if let Picks::Some(rows) = picks
        && (1..total).contains(&picked)
    {
        let all = OffsetBuffer::<i32>::from_lengths(lengths.iter().map(|&len| len as usize));
        let items_of = |&at: &u32| all[at as usize] as u32..all[at as usize + 1] as u32;
        let kept = UInt32Array::from(rows.iter().filter(|&&at| at != NULL).flat_map(items_of).collect::<Vec<_>>());
        items = items.iter().map(|items| items.take(&kept)).collect::<Result<_>>()?;
    }
    Ok(match <[Column; 2]>::try_from(items) {
        Ok(entries) => Values::Map { offsets, entries },
        Err(mut items) => Values::Array { offsets, items: items.remove(0) },
    })
}

fn read_union(runs: &mut Runs<u8>, alternatives: &mut [Decoder], count: usize, picks: Picks<'_>) -> Result<Values> {
    let stored = runs.take(count)?;
    if stored.iter().any(|&tag| usize::from(tag) >= alternatives.len()) {
        return Err(runs.input.damaged("a union has a tag with no alternative"));
    }
    let tags: ScalarBuffer<i8> = picks.map(stored, |tag| tag as i8).into();
    let read = |(tag, alternative): (usize, &mut Decoder)| {
        let chosen = BooleanBuffer::collect_bool(count, |at| usize::from(stored[at]) == tag);
        alternative.read(chosen.count_set_bits(), Picks::Some(&picks.among(&chosen)))
    };
    Ok(Values::Union { tags, alternatives: alternatives.iter_mut().enumerate().map(read).collect::<Result<_>>()? })
}
