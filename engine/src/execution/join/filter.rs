//! A summary of a join's keys, with which a scan drops rows before it decodes their other columns.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow_buffer::BooleanBuffer;
use hivelet_serde::{Column, Result, Values};

use super::index::Span;
use crate::execution::columns::Zeros;
use crate::execution::demand::ValueFilter;
use crate::execution::keys::Keys;

/// Passes every value of one key column, and few others.
pub struct KeyFilter {
    /// A bit for each value of `span`, or else a Bloom filter with two bits in one word for each value.
    bits: Vec<u64>,
    span: Option<Span>,
    bounds: Option<[Column; 2]>,
    tested: AtomicUsize,
    passed: AtomicUsize,
}

impl KeyFilter {
    pub fn new(column: &Column) -> Result<Self> {
        let keys = Keys::new(std::slice::from_ref(column), column.len(), Zeros::Equal)?;
        let rows = || (0..column.len()).filter(|&row| !column.is_null(row));
        let is_integer = matches!(column.values(), Values::I8(_) | Values::I16(_) | Values::I32(_) | Values::I64(_));
        let value = |row: &usize| keys.words()[*row] as i64;
        let extremes = is_integer.then(|| Some([rows().min_by_key(value)?, rows().max_by_key(value)?])).flatten();
        let most_bits = (64 * column.len() as u64).max(1 << 23);
        let span = extremes.and_then(|[low, high]| Span::new(value(&low), value(&high), most_bits));
        let mut bits = vec![0; span.map_or((column.len() / 4).next_power_of_two(), |span| span.len / 64 + 1)];
        match span {
            Some(span) => {
                rows().map(|row| span.offset(keys.words()[row])).for_each(|at| bits[at / 64] |= 1 << (at % 64))
            }
            None => keys.hashes().into_iter().for_each(|hash| {
                let (word, mask) = bloom_bits(hash, bits.len());
                bits[word] |= mask;
            }),
        }
        let bounds = extremes.map(|rows| rows.map(|row| column.slice(row, 1)));
        Ok(Self { bits, span, bounds, tested: 0.into(), passed: 0.into() })
    }
}

impl ValueFilter for KeyFilter {
    fn bounds(&self) -> Option<&[Column; 2]> {
        self.bounds.as_ref()
    }

    /// It stops looking once it has seen that most values pass.
    fn select(&self, column: &Column) -> Result<BooleanBuffer> {
        let tested = self.tested.load(Relaxed);
        if tested > 1 << 16 && self.passed.load(Relaxed) > tested / 4 * 3 {
            return Ok(BooleanBuffer::new_set(column.len()));
        }
        let keys = Keys::new(std::slice::from_ref(column), column.len(), Zeros::Equal)?;
        let passed = match self.span {
            Some(span) => BooleanBuffer::collect_bool(column.len(), |row| {
                let at = span.offset(keys.words()[row]);
                self.bits[at / 64] >> (at % 64) & 1 == 1
            }),
            None => {
                let hashes = keys.hashes();
                BooleanBuffer::collect_bool(column.len(), |row| {
                    let (word, mask) = bloom_bits(hashes[row], self.bits.len());
                    self.bits[word] & mask == mask
                })
            }
        };
        self.tested.fetch_add(column.len(), Relaxed);
        self.passed.fetch_add(passed.count_set_bits(), Relaxed);
        Ok(passed)
    }
}

#[inline]
fn bloom_bits(hash: u32, words: usize) -> (usize, u64) {
    (hash as usize & (words - 1), 1 << (hash >> 26) | 1 << (hash >> 20 & 63))
}
