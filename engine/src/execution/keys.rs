//! Keys for hashing: each row's key columns as a few machine words.

use std::hash::BuildHasher;

use arrow_row::{RowConverter, SortField};
use foldhash::fast::FixedState;
use hivelet_serde::{Bytes, Column, DataType, Result, Values};

use super::columns::{Zeros, canonical};

/// A string this long lies inside its view.
pub const INLINE: u32 = hivelet_serde::INLINE_BYTES as u32;

/// The keys of some rows. Two keys are equal if their words and their tails are. NULL equals NULL.
///
/// A tail holds what words cannot: which columns are NULL, long strings, and nested values. Most keys have none.
#[derive(Default)]
pub struct Keys {
    len: usize,
    width: usize,
    words: Vec<u64>,
    tails: Vec<u8>,
    /// Where each row's tail ends. Empty as long as no row has one.
    tail_ends: Vec<usize>,
}

/// Evaluates `$body` with the constant `$W` set to `$width`, or to 0 if that is not a common one.
macro_rules! with_width {
    ($width:expr, $W:ident => $body:expr) => {
        with_width!($width, $W => $body, 1 2 3 4)
    };
    ($width:expr, $W:ident => $body:expr, $($common:literal)*) => {
        match $width {
            $($common => { const $W: usize = $common; $body })*
            _ => { const $W: usize = 0; $body }
        }
    };
}
pub(super) use with_width;

impl Keys {
    /// The keys of `len` rows.
    pub fn new(columns: &[Column], len: usize, zeros: Zeros) -> Result<Self> {
        let width = columns.iter().map(width_of).sum();
        let mut keys = Self { len, width, words: vec![0; len * width], ..Self::default() };
        let mut long_strings = Vec::new();
        let mut start = 0;
        for column in columns.iter().filter(|_| len > 0) {
            long_strings.extend(keys.write_words(&canonical(column, zeros), start)?.map(|bytes| (column, bytes)));
            for row in column.nulls().iter().flat_map(|nulls| (!nulls.inner()).set_indices().collect::<Vec<_>>()) {
                keys.words[row * width + start..][..width_of(column)].fill(0);
            }
            start += width_of(column);
        }
        keys.write_tails(columns, &long_strings);
        Ok(keys)
    }

    /// Writes one column from word `start` of each key. Returns its strings if some are too long for words.
    fn write_words(&mut self, column: &Column, start: usize) -> Result<Option<Bytes>> {
        match column.values() {
            Values::None => {}
            Values::Boolean(values) => self.put(start, values.iter().map(|value| [value.into()])),
            Values::I8(values) => self.put(start, values.iter().map(|&value| [value as u64])),
            Values::I16(values) => self.put(start, values.iter().map(|&value| [value as u64])),
            Values::I32(values) => self.put(start, values.iter().map(|&value| [value as u64])),
            Values::I64(values) => self.put(start, values.iter().map(|&value| [value as u64])),
            Values::F32(values) => self.put(start, values.iter().map(|value| [value.to_bits().into()])),
            Values::F64(values) => self.put(start, values.iter().map(|value| [value.to_bits()])),
            Values::I128(values) if width_of(column) == 1 => {
                self.put(start, values.iter().map(|&value| [value as u64]))
            }
            Values::I128(values) => self.put(start, values.iter().map(|&value| [value as u64, (value >> 64) as u64])),
            Values::Bytes(bytes) => return Ok(self.put_strings(start, bytes)),
            _ => {
                let converter = RowConverter::new(vec![SortField::new(column.data_type().physical())])?;
                let rows = converter.convert_columns(std::slice::from_ref(column.array()))?;
                return Ok(self.put_strings(start, &Bytes::from_iter_values(rows.iter().map(|row| row.data()))));
            }
        }
        Ok(None)
    }

    fn put<const N: usize>(&mut self, start: usize, values: impl Iterator<Item = [u64; N]>) {
        if self.width == N {
            self.words.as_chunks_mut().0.iter_mut().zip(values).for_each(|(key, value)| *key = value);
        } else {
            let keys = self.words.chunks_exact_mut(self.width);
            keys.zip(values).for_each(|(key, value)| key[start..start + N].copy_from_slice(&value));
        }
    }

    fn put_strings(&mut self, start: usize, bytes: &Bytes) -> Option<Bytes> {
        let any_long = bytes.views().iter().fold(false, |any, &view| any | (view as u32 > INLINE));
        let words = bytes.views().iter().map(|&view| [view as u64, (view >> 64) as u64]);
        if any_long {
            self.put(start, words.map(|[low, high]| [low, high * u64::from(low as u32 <= INLINE)]));
        } else {
            self.put(start, words);
        }
        any_long.then(|| bytes.clone())
    }

    fn write_tails(&mut self, columns: &[Column], long_strings: &[(&Column, Bytes)]) {
        let nullable: Vec<_> =
            (0u32..).zip(columns).filter_map(|(index, column)| Some((index, column.nulls()?))).collect();
        if nullable.is_empty() && long_strings.is_empty() {
            return;
        }
        self.tail_ends.reserve(self.len);
        self.tails.reserve(long_strings.iter().map(|(_, bytes)| bytes.total_buffer_bytes_used()).sum());
        for row in 0..self.len {
            for (index, _) in nullable.iter().filter(|(_, nulls)| nulls.is_null(row)) {
                self.tails.extend(index.to_le_bytes());
            }
            for (column, bytes) in long_strings {
                if bytes.views()[row] as u32 > INLINE && !column.is_null(row) {
                    self.tails.extend_from_slice(bytes.value(row));
                }
            }
            self.tail_ends.push(self.tails.len());
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// How many words each key has.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The words of all rows.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    pub fn memory_size(&self) -> usize {
        8 * (self.words.capacity() + self.tail_ends.capacity()) + self.tails.capacity()
    }

    #[inline(always)]
    fn words_of<const W: usize>(&self, row: usize) -> &[u64] {
        let width = if W == 0 { self.width } else { W };
        &self.words[row * width..][..width]
    }

    #[inline(always)]
    fn tail(&self, row: usize) -> &[u8] {
        let Some(&end) = self.tail_ends.get(row) else { return &[] };
        &self.tails[if row == 0 { 0 } else { self.tail_ends[row - 1] }..end]
    }

    /// Whether the key in `row` is the one in `other_row` of `other`. `W` comes from [`with_width`].
    #[inline(always)]
    pub fn equal<const W: usize>(&self, row: usize, other: &Self, other_row: usize) -> bool {
        let words = self.words_of::<W>(row).iter().zip(other.words_of::<W>(other_row));
        let same_words = words.fold(0, |difference, (a, b)| difference | (a ^ b)) == 0;
        if self.tails.is_empty() && other.tails.is_empty() {
            return same_words;
        }
        same_words && {
            let (tail, other_tail) = (self.tail(row), other.tail(other_row));
            tail.is_empty() && other_tail.is_empty() || tail == other_tail
        }
    }

    /// Whether each key differs from the one before it.
    pub fn changes(&self) -> Vec<bool> {
        let mut changes = vec![true; self.len];
        with_width!(self.width, W => for (row, changed) in changes.iter_mut().enumerate().skip(1) {
            *changed = !self.equal::<W>(row, self, row - 1);
        });
        changes
    }

    /// Appends the key in `row` of `other`.
    #[inline]
    pub fn push<const W: usize>(&mut self, other: &Self, row: usize) {
        self.width = other.width;
        self.words.extend_from_slice(other.words_of::<W>(row));
        let tail = other.tail(row);
        if !tail.is_empty() || !self.tails.is_empty() {
            self.tail_ends.resize(self.len, 0);
            self.tails.extend_from_slice(tail);
            self.tail_ends.push(self.tails.len());
        }
        self.len += 1;
    }

    /// A hash of each key.
    pub fn hashes(&self) -> Vec<u32> {
        let mut hashes = vec![0; self.len];
        with_width!(self.width, W => {
            let keys = self.words.chunks_exact(if W == 0 { self.width.max(1) } else { W });
            for (hash, words) in hashes.iter_mut().zip(keys) {
                *hash = hash_words(words);
            }
        });
        for (row, hash) in hashes.iter_mut().enumerate().take(self.tail_ends.len()) {
            let tail = self.tail(row);
            if !tail.is_empty() {
                *hash ^= FixedState::default().hash_one(tail) as u32;
            }
        }
        hashes
    }
}

fn width_of(column: &Column) -> usize {
    match (column.values(), column.data_type()) {
        (_, DataType::Decimal { precision: ..=18, .. }) => 1,
        (Values::I128(_) | Values::Bytes(_), _) => 2,
        (_, data_type) => 1 + usize::from(data_type.is_nested()),
    }
}

/// Mixes two words with each multiplication.
#[inline(always)]
pub fn hash_words(words: &[u64]) -> u32 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let mixed = words.chunks(2).fold(0x243F_6A88_85A3_08D3, |hash, pair| {
        let product = u128::from(hash ^ pair[0]) * u128::from(ODD ^ pair.get(1).unwrap_or(&0));
        product as u64 ^ (product >> 64) as u64
    });
    (mixed.wrapping_mul(ODD) >> 32) as u32
}
