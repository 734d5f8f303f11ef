//! Up to 64 fields of text side by side, so that vector instructions work on several at once.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::Span;
use crate::scalar::quick::{Number, Words, word};

pub(super) const LANES: usize = 64;

/// A bit for each lane.
pub(super) type Mask = u64;

/// The lanes from `count` on hold whatever was there before.
pub(super) struct Batch<'a> {
    pub bytes: &'a [u8],
    pub count: usize,
    starts: [u32; LANES],
    /// Negative for a span that ends before it starts.
    lens: [i32; LANES],
    heads: [u64; LANES],
    nexts: [u64; LANES],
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
            (self.starts[lane], self.lens[lane]) = (start, end.wrapping_sub(start) as i32);
            (self.heads[lane], self.nexts[lane]) = match bytes.get(at..at + 16) {
                Some(text) => (word(text), word(&text[8..])),
                None => last_words(bytes, at),
            };
        }
        absent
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
        Span { start: self.starts[lane], end: self.starts[lane].wrapping_add_signed(self.lens[lane]) }
    }

    #[inline(always)]
    pub fn text(&self, lane: usize) -> &'a [u8] {
        &self.bytes[self.span(lane).range()]
    }

    /// Shortens the field in `lane`.
    pub fn truncate(&mut self, lane: usize, len: usize) {
        self.lens[lane] = len as i32;
    }

    /// The lanes whose fields are shorter than `len`. A span that ends before it starts is shorter than 0.
    pub fn shorter_than(&self, len: i32) -> Mask {
        self.select(|lane| self.lens[lane] < len)
    }

    /// The lanes whose fields are `text`.
    pub fn equal_to(&self, text: &[u8]) -> Mask {
        let (head, mask) = (word(text), !u64::MAX.unbounded_shl(8 * text.len().min(8) as u32));
        let of_length = self.select(|lane| self.lens[lane] == text.len() as i32);
        let alike = if of_length == 0 { 0 } else { of_length & self.select(|lane| self.heads[lane] & mask == head) };
        if text.len() <= 8 {
            return alike;
        }
        let is_equal = |&lane: &usize| self.bytes.get(self.span(lane).range()) == Some(text);
        lanes(alike).filter(is_equal).fold(0, |equal, lane| equal | 1 << lane)
    }

    /// Reads every lane as a number, and has `convert` make the values. Returns the lanes that it vouches for.
    #[inline(always)]
    pub fn numbers<T>(&self, values: &mut [T; LANES], convert: impl Fn(Number) -> (T, bool)) -> Mask {
        let (mut digits, mut scales) = ([0; LANES], [0; LANES]);
        self.read_numbers(&mut digits, &mut scales);
        self.map(values, |lane| convert(Number { digits: digits[lane], scale: scales[lane] }))
    }

    #[inline(never)]
    fn read_numbers(&self, digits: &mut [i64; LANES], scales: &mut [u64; LANES]) {
        #[inline(always)]
        fn read<const WIDE: bool>(batch: &Batch<'_>, digits: &mut [i64; LANES], scales: &mut [u64; LANES]) {
            for lane in 0..LANES {
                Number { digits: digits[lane], scale: scales[lane] } = batch.words(lane).number::<WIDE>();
            }
        }
        let is_wide = self.shorter_than(9) != self.all();
        dispatch!(Level::new(), _ => if is_wide { read::<true>(self, digits, scales) } else { read::<false>(self, digits, scales) });
    }

    /// Sets every lane's value, and returns the lanes for which `read` also gives true.
    #[inline(always)]
    pub fn map<T>(&self, values: &mut [T; LANES], read: impl Fn(usize) -> (T, bool)) -> Mask {
        let flagged = dispatch!(Level::new(), simd => {
            let mut flags = [0; LANES];
            for lane in 0..LANES {
                let (value, flag) = read(lane);
                (values[lane], flags[lane]) = (value, u8::from(flag));
            }
            u8x64::from_slice(simd, &flags).simd_eq(1).to_bitmask()
        });
        flagged & self.all()
    }

    #[inline(always)]
    fn select(&self, test: impl Fn(usize) -> bool) -> Mask {
        self.map(&mut [(); LANES], |lane| ((), test(lane)))
    }
}

#[cold]
fn last_words(bytes: &[u8], at: usize) -> (u64, u64) {
    let words = Words::of(bytes.get(at..).unwrap_or_default());
    (words.head, words.next)
}

/// The lanes of `mask`, in rising order.
#[inline(always)]
pub(super) fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
