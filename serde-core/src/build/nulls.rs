//! Which rows of a column under construction are NULL.

use std::ops::Range;

use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};

/// A bit for each row up to the last NULL, so a column with none costs nothing.
#[derive(Default)]
pub(super) struct Nulls(Vec<u64>);

impl Nulls {
    #[inline]
    pub fn set(&mut self, row: usize) {
        *self.word(row / 64) |= 1 << (row % 64);
    }

    pub fn set_range(&mut self, mut rows: Range<usize>) {
        while !rows.is_empty() {
            let (bit, count) = (rows.start % 64, rows.len().min(64 - rows.start % 64));
            *self.word(rows.start / 64) |= u64::MAX >> (64 - count) << bit;
            rows.start += count;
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

    /// Forgets the rows from `len` on.
    pub fn truncate(&mut self, len: usize) {
        self.0.truncate(len / 64 + 1);
        if let Some(last) = self.0.get_mut(len / 64) {
            *last &= (1 << (len % 64)) - 1;
        }
    }

    /// Hands over the validity of `len` rows, and starts again.
    pub fn finish(&mut self, len: usize) -> Option<NullBuffer> {
        let nulls = self.0.iter().any(|&word| word != 0).then(|| {
            self.0.resize(len.div_ceil(64), 0);
            let valid: Buffer = self.0.iter().map(|word| (!word).to_le()).collect();
            BooleanBuffer::new(valid, 0, len).into()
        });
        self.0.clear();
        nulls
    }
}
