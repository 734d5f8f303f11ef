//! A data page that is being read: its levels and its values.

use arrow_buffer::BooleanBuffer;
use bytes::Bytes;
use hivelet_serde::bits::test_each;
use hivelet_serde::function::vectorized;
use hivelet_serde::{Error, Result, limits};
use parquet::basic::{Encoding, Type as Physical};

use super::page::Header;
use super::plan::Leaf;
use super::values::Collector;
use crate::cursor::Cursor;
use crate::damaged;
use crate::encoding::{bit_width, hybrid, to_plain};

#[derive(Default)]
pub struct DataPage {
    /// How many entries are unread.
    pub left: usize,
    /// The repetition levels of all entries, if the leaf is inside a list.
    repetitions: Vec<u8>,
    definitions: hybrid::Decoder,
    values: Stored,
}

enum Stored {
    Plain(Bytes),
    Indexes(hybrid::Decoder),
}

impl Default for Stored {
    fn default() -> Self {
        Self::Plain(Bytes::new())
    }
}

/// Buffers that the leaves of a split share.
#[derive(Default)]
pub struct Scratch {
    indexes: Vec<u32>,
    definitions: Vec<u8>,
    positions: Vec<u32>,
}

/// The definition levels of the entries that were read.
#[derive(Default)]
pub struct Definitions {
    pub len: usize,
    /// Empty while every entry holds a value.
    pub levels: Vec<u8>,
}

impl DataPage {
    pub fn open(header: &Header, contents: &Bytes, leaf: &Leaf) -> Result<Self> {
        let mut input = Cursor(contents);
        let mut levels = |which: usize, max: u8| {
            let bytes = match header.level_lens {
                Some(lens) => input.take(lens[which])?,
                None if max == 0 => &[],
                None if header.level_encodings[which] == Encoding::RLE as i64 => input.prefixed()?,
                None => return Err(Error::unsupported("levels in the withdrawn BIT_PACKED encoding are not read")),
            };
            hybrid::Decoder::new(contents.slice_ref(bytes), bit_width(max.into()))
        };
        let (mut repeats, definitions) = (levels(0, leaf.levels.repeated)?, levels(1, leaf.levels.defined)?);
        let mut repetitions = Vec::new();
        if leaf.levels.repeated > 0 {
            limits::BLOCK.check_claim(header.entries)?;
            repeats.read_levels(header.entries, leaf.levels.repeated, &mut repetitions)?;
        }
        Ok(Self {
            left: header.entries,
            repetitions,
            definitions,
            values: Stored::open(header, contents.slice_ref(input.0), leaf)?,
        })
    }

    pub fn has_indexes(&self) -> bool {
        matches!(self.values, Stored::Indexes(_))
    }

    /// The repetition levels of the unread entries.
    pub fn repetitions(&self) -> &[u8] {
        &self.repetitions[self.repetitions.len() - self.left..]
    }

    /// Passes `count` entries, and gathers all of them or those at the rising positions `picks`.
    pub fn read(
        &mut self,
        count: usize,
        picks: Option<&[u32]>,
        max: u8,
        (definitions, collector): (&mut Definitions, &mut dyn Collector),
        scratch: &mut Scratch,
    ) -> Result<()> {
        let Scratch { indexes, definitions: levels, positions } = scratch;
        self.left -= count;
        let mut stored = count;
        if !self.definitions.skip_run_of(max, count)? {
            levels.clear();
            self.definitions.read_levels(count, max, levels)?;
            stored = count_of(max, levels);
        }
        let before = definitions.len;
        definitions.len += picks.map_or(count, <[u32]>::len);
        if stored == count {
            if !definitions.levels.is_empty() {
                definitions.levels.resize(definitions.len, max);
            }
            return self.values.read(count, picks, collector, indexes);
        }
        definitions.levels.resize(before, max);
        let Some(picks) = picks else {
            definitions.levels.extend_from_slice(levels);
            return self.values.read(stored, None, collector, indexes);
        };
        definitions.levels.extend(picks.iter().map(|&pick| levels[pick as usize]));
        find_stored(&test_each(levels, |level| level == max), picks, positions);
        self.values.read(stored, Some(positions), collector, indexes)
    }
}

/// How many of `levels` are `level`. Counting in bytes lets the loop use whole vectors.
pub fn count_of(level: u8, levels: &[u8]) -> usize {
    let count = |part: &[u8]| part.iter().fold(0u8, |count, &other| count.wrapping_add((other == level).into()));
    levels.chunks(128).map(|part| usize::from(count(part))).sum()
}

/// For each of `picks` that has a value, how many values come before it.
fn find_stored(has_value: &BooleanBuffer, picks: &[u32], positions: &mut Vec<u32>) {
    positions.resize(picks.len(), 0);
    let len = vectorized(
        #[inline(always)]
        || {
            let (mut words, mut before, mut len) = (Vec::with_capacity(has_value.len() / 64 + 1), 0, 0);
            for word in has_value.bit_chunks().iter_padded() {
                words.push((word, before));
                before += word.count_ones();
            }
            for &pick in picks {
                let (word, before) = words[pick as usize / 64];
                positions[len] = before + (word & !(u64::MAX << (pick % 64))).count_ones();
                len += (word >> (pick % 64) & 1) as usize;
            }
            len
        },
    );
    positions.truncate(len);
}

impl Stored {
    fn open(header: &Header, bytes: Bytes, leaf: &Leaf) -> Result<Self> {
        use Encoding::*;
        let known = Encoding::VARIANTS.iter().copied().find(|&known| known as i64 == header.encoding);
        let encoding =
            known.ok_or_else(|| Error::unsupported(format!("the page encoding {} is not known", header.encoding)))?;
        let (limit, width) = (header.entries, leaf.meaning.width);
        let plain = match (encoding, leaf.meaning.physical, width) {
            _ if bytes.is_empty() => return Ok(Self::default()),
            (PLAIN, Physical::BOOLEAN, _) => return Ok(Self::Indexes(hybrid::Decoder::bits(bytes))),
            (RLE, Physical::BOOLEAN, _) => {
                return hybrid::Decoder::new(bytes.slice_ref(Cursor(&bytes).prefixed()?), 1).map(Self::Indexes);
            }
            (_, Physical::BOOLEAN, _) => return Err(damaged(format!("a page of booleans is in {encoding}"))),
            (PLAIN, ..) => return Ok(Self::Plain(bytes)),
            (PLAIN_DICTIONARY | RLE_DICTIONARY, ..) => {
                return hybrid::Decoder::new(bytes.slice(1..), bytes[0].into()).map(Self::Indexes);
            }
            (DELTA_BINARY_PACKED, Physical::INT32 | Physical::INT64, Some(width)) => {
                to_plain::integers(&bytes, limit, width)
            }
            (DELTA_LENGTH_BYTE_ARRAY | DELTA_BYTE_ARRAY, Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY, _) => {
                to_plain::strings(&bytes, limit, encoding == DELTA_BYTE_ARRAY, width)
            }
            (BYTE_STREAM_SPLIT, _, Some(width)) => to_plain::interleave(&bytes, width),
            (_, physical, _) => Err(damaged(format!("a page of {physical} is in {encoding}"))),
        };
        Ok(Self::Plain(plain?.into()))
    }

    fn read(
        &mut self,
        count: usize,
        picks: Option<&[u32]>,
        collector: &mut dyn Collector,
        indexes: &mut Vec<u32>,
    ) -> Result<()> {
        let decoder = match self {
            Self::Plain(bytes) => return collector.plain(bytes, count, picks),
            Self::Indexes(decoder) => decoder,
        };
        if indexes.len() < count {
            indexes.resize(count, 0);
        }
        match picks {
            None => decoder.read(&mut indexes[..count])?,
            // Unpacking all is several times cheaper for each than finding one.
            Some(picks) if picks.len() > count / 4 => {
                decoder.read(&mut indexes[..count])?;
                (0..).zip(picks).for_each(|(to, &from)| indexes[to] = indexes[from as usize]);
            }
            Some(picks) => decoder.pick(count, picks, indexes)?,
        }
        collector.look_up(&indexes[..picks.map_or(count, <[u32]>::len)])
    }
}
