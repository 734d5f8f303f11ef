//! Which rows of a column under construction are NULL.

use std::ops::Range;

use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};

/// A bit for each row up to the last NULL, so a column with none costs nothing.
#[derive(Default)]
pub(super) struct Nulls(Vec<u64>);

impl Nulls {
    /// Sets the rows that `bits` marks, counted from `first`.
    #[inline]
    pub fn set_bits(&mut self, first: usize, bits: u64) {
        if bits != 0 {
            let shifted = u128::from(bits) << (first % 64);
            *self.word(first / 64 + 1) |= (shifted >> 64) as u64;
            *self.word(first / 64) |= shifted as u64;
        }
    }

    pub fn set_range(&mut self, rows: Range<usize>) {
        for first in rows.clone().step_by(64) {
            self.set_bits(first, u64::MAX >> (64 - (rows.end - first).min(64)));
        }
    }

    #[inline]
    fn word(&mut self, index: usize) -> &mut u64 {
        if index >= self.0.len() {
            self.grow(index + 1);
        }
        &mut self.0[index]
    }

    #[cold]
    fn grow(&mut self, words: usize) {
        self.0.resize(words.next_multiple_of(16), 0);
    }

    pub fn any(&self) -> bool {
        self.0.iter().any(|&word| word != 0)
    }

    /// Forgets the rows from `len` on.
    pub fn truncate(&mut self, len: usize) {
        self.0.truncate(len / 64 + 1);
        if let Some(last) = self.0.get_mut(len / 64) {
            *last &= (1 << (len % 64)) - 1;
        }
    }

    /// Hands over the validity of `len` rows, and starts again.
    pub fn finish(&mut self, len: usize) -> Option<NullBuffer> {
        let nulls = self.any().then(|| {
            self.0.resize(len.div_ceil(64), 0);
            let valid: Buffer = self.0.iter().map(|word| (!word).to_le()).collect();
            BooleanBuffer::new(valid, 0, len).into()
        });
        self.0.clear();
        nulls
    }
}
