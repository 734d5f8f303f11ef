//! Up to 64 fields of text side by side, so that vector instructions work on several at once.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i64x8, u64x8};

use crate::Span;
use crate::scalar::quick::{Words, word};

pub(crate) const LANES: usize = 64;

/// A bit for each lane.
pub(crate) type Mask = u64;

/// The lanes from `count` on hold whatever was there before.
pub(crate) struct Batch<'a> {
    pub bytes: &'a [u8],
    pub count: usize,
    starts: [u32; LANES],
    /// Negative for a span that ends before it starts.
    pub lens: [i64; LANES],
    /// The first eight bytes from each start, and the next eight.
    pub heads: [u64; LANES],
    pub nexts: [u64; LANES],
}

/// The lanes in use for which a vector comparison on one of the batch's arrays holds.
macro_rules! select {
    ($batch:ident, $vector:ident, $array:ident, |$lanes:ident| $test:expr) => {
        $batch.all() & dispatch!(Level::new(), simd => {
            let mut selected = 0;
            for at in (0..LANES).step_by(8) {
                let $lanes = $vector::from_slice(simd, &$batch.$array[at..at + 8]);
                selected |= $test.to_bitmask() << at;
            }
            selected
        })
    };
}

impl<'a> Batch<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, count: 0, starts: [0; LANES], lens: [0; LANES], heads: [0; LANES], nexts: [0; LANES] }
    }

    /// Loads the fields of `rows`, and returns the lanes that have no span.
    #[inline(always)]
    pub fn load(&mut self, rows: &[u32], locate: impl Fn(u32) -> Option<Span>) -> Mask {
        let (bytes, mut absent) = (self.bytes, 0);
        self.count = rows.len();
        for (lane, &row) in (0..LANES).zip(rows) {
            let Some(Span { start, end }) = locate(row) else {
                std::hint::cold_path();
                absent |= 1 << lane;
                continue;
            };
            let at = start as usize;
            (self.starts[lane], self.lens[lane]) = (start, i64::from(end) - i64::from(start));
            (self.heads[lane], self.nexts[lane]) = match bytes.get(at..at + 16) {
                Some(text) => (word(text), word(&text[8..])),
                None => last_words(bytes, at),
            };
        }
        absent
    }

    /// The first lane of each group of `size` that is in use.
    #[inline(always)]
    pub fn groups(&self, size: usize) -> impl Iterator<Item = usize> + use<> {
        (0..self.count.div_ceil(size).min(LANES / size)).map(move |group| group * size)
    }

    /// The lanes in use.
    pub fn all(&self) -> Mask {
        !Mask::MAX.unbounded_shl(self.count as u32)
    }

    #[inline(always)]
    pub fn words(&self, lane: usize) -> Words {
        Words { head: self.heads[lane], next: self.nexts[lane], len: self.lens[lane] as u32 }
    }

    #[inline(always)]
    pub fn span(&self, lane: usize) -> Span {
        Span { start: self.starts[lane], end: self.starts[lane].wrapping_add(self.lens[lane] as u32) }
    }

    #[inline(always)]
    pub fn text(&self, lane: usize) -> &'a [u8] {
        &self.bytes[self.span(lane).range()]
    }

    /// Shortens the field in `lane`.
    pub fn truncate(&mut self, lane: usize, len: usize) {
        self.lens[lane] = len as i64;
    }

    /// The lanes whose fields are shorter than `len`. A span that ends before it starts is shorter than 0.
    pub fn shorter_than(&self, len: i64) -> Mask {
        select!(self, i64x8, lens, |lens| lens.simd_lt(len))
    }

    pub fn of_length(&self, len: i64) -> Mask {
        select!(self, i64x8, lens, |lens| lens.simd_eq(len))
    }

    /// The lanes whose fields are `text`.
    pub fn equal_to(&self, text: &[u8]) -> Mask {
        let (head, mask) = (word(text), !u64::MAX.unbounded_shl(8 * text.len().min(8) as u32));
        let mut alike = self.of_length(text.len() as i64);
        if alike != 0 {
            alike &= select!(self, u64x8, heads, |heads| (heads & mask).simd_eq(head));
        }
        if text.len() <= 8 {
            return alike;
        }
        let is_equal = |&lane: &usize| self.bytes.get(self.span(lane).range()) == Some(text);
        lanes(alike).filter(is_equal).fold(0, |equal, lane| equal | 1 << lane)
    }
}

#[cold]
fn last_words(bytes: &[u8], at: usize) -> (u64, u64) {
    let words = Words::of(bytes.get(at..).unwrap_or_default());
    (words.head, words.next)
}

/// The lanes of `mask`, in rising order.
#[inline(always)]
pub(crate) fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
