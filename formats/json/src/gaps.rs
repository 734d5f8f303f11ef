//! Remembers the bytes between the values of records, such as `, "id": `, and which tends to follow which.
//!
//! Records mostly repeat the gaps of those before, so one comparison replaces the parsing and look-up of a key.
//! This is only a cache: no result depends on it.

use fearless_simd::{prelude::*, u8x32, u8x64};

/// The longest gap that is remembered. Others are parsed each time.
pub const LONGEST: usize = 64;
const MAX_GAPS: usize = 4096;
/// The size of the hash table, which is never more than half full.
const SLOTS: usize = 2 * MAX_GAPS;

/// The number that stands for what comes before a record's first gap.
pub const START: usize = 0;
/// The number that stands for any gap that is not remembered.
pub const UNKNOWN: usize = 1;

#[derive(Clone, Copy, Debug)]
pub struct Gap {
    /// Padded with zeros.
    text: [u8; LONGEST],
    /// A bit for each byte of the text.
    mask: u64,
    pub length: usize,
    /// What the value after it is for.
    pub field: u32,
    /// The gap that came next the last time.
    next: u32,
}

impl Gap {
    /// Whether `window` starts with this gap.
    #[inline(always)]
    pub fn starts<S: Simd>(&self, simd: S, window: &[u8; LONGEST]) -> bool {
        let (expected, found) = (self.text.as_chunks().0, window.as_chunks().0);
        let head = u8x32::load_array_ref(simd, &found[0]).simd_eq(u8x32::load_array_ref(simd, &expected[0]));
        let differences = !head.to_bitmask() & self.mask;
        if differences == 0 {
            return true;
        }
        let tail = u8x32::load_array_ref(simd, &found[1]).simd_eq(u8x32::load_array_ref(simd, &expected[1]));
        differences & !(tail.to_bitmask() << 32) == 0
    }
}

#[derive(Clone, Debug)]
pub struct Gaps {
    all: Vec<Gap>,
    /// Open addressing by [`hash`], with 0 for a free slot. It is made for the first gap.
    numbers: Vec<u16>,
}

impl Default for Gaps {
    fn default() -> Self {
        let placeholder = Gap { text: [0; LONGEST], mask: 0, length: 0, field: 0, next: 0 };
        Self { all: vec![placeholder; 2], numbers: Vec::new() }
    }
}

impl Gaps {
    /// The gap that followed gap `last` the last time, and its number.
    #[inline(always)]
    pub fn guess(&self, last: usize) -> Option<(usize, &Gap)> {
        let next = self.all[last].next as usize;
        (next > UNKNOWN).then(|| (next, &self.all[next]))
    }

    /// Notes that gap `next` followed gap `last`.
    #[inline(always)]
    pub fn link(&mut self, last: usize, next: usize) {
        self.all[last].next = next as u32;
    }

    /// A known gap that `window` starts with and that may follow gap `last`, and its number.
    #[inline(always)]
    pub fn find<S: Simd>(&self, simd: S, window: &[u8; LONGEST], last: usize) -> Option<(usize, &Gap)> {
        if (last == START) != (window[0] == b'{') {
            return None;
        }
        let mut slot = hash(simd, window)?;
        loop {
            let number = usize::from(*self.numbers.get(slot % SLOTS).filter(|&&number| number != 0)?);
            if self.all[number].starts(simd, window) {
                return Some((number, &self.all[number]));
            }
            slot += 1;
        }
    }

    /// Remembers a gap that was not found, if it can, and gives its number.
    pub fn add<S: Simd>(&mut self, simd: S, text: &[u8], field: u32) -> usize {
        // The same bytes could start a longer gap if they end in the `=` of `=>`, or in a comment.
        let open_ended = text.ends_with(b"=") || text.contains(&b'#') || text.windows(2).any(|pair| pair == b"//");
        if open_ended || text.len() > LONGEST || self.all.len() == MAX_GAPS {
            return UNKNOWN;
        }
        let (number, length) = (self.all.len(), text.len());
        let text = std::array::from_fn(|at| text.get(at).copied().unwrap_or(0));
        let Some(mut slot) = hash(simd, &text) else { return UNKNOWN };
        self.all.push(Gap { text, mask: u64::MAX >> (LONGEST - length), length, field, next: 0 });
        self.numbers.resize(SLOTS, 0);
        while self.numbers[slot % SLOTS] != 0 {
            slot += 1;
        }
        self.numbers[slot % SLOTS] = number as u16;
        number
    }
}

/// Hashes a gap that has not been parsed: up to what ends its key, or up to the brace that ends its object.
#[inline(always)]
fn hash<S: Simd>(simd: S, window: &[u8; LONGEST]) -> Option<usize> {
    let text = u8x64::load_array_ref(simd, window);
    let (quotes, colons) = (text.simd_eq(b'"').to_bitmask(), text.simd_eq(b':').to_bitmask());
    let unquoted = quotes.wrapping_sub(1) & !quotes;
    let stops = quotes & quotes.wrapping_sub(1) | (colons | text.simd_eq(b'}').to_bitmask()) & unquoted;
    let length = std::num::NonZero::new(stops)?.trailing_zeros() as usize;
    // The start, the middle and the end tell nearly all keys apart, with no loop.
    let (last, mask) = (length.saturating_sub(8), !u64::MAX.unbounded_shl(8 * length as u32));
    let word = |at: usize| u64::from_le_bytes(*window[at..].first_chunk().expect("inside the window")) & mask;
    let hash = word(0) ^ word(last / 2).rotate_left(21) ^ word(last).rotate_left(43);
    let product = u128::from(hash) * 0x9E37_79B9_7F4A_7C15;
    Some((product as u64 >> 51 ^ (product >> 64) as u64) as usize % SLOTS)
}
