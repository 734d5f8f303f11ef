//! Remembers the bytes between the values of records, such as `, "id": `, and which tends to follow which.
//!
//! Records mostly repeat the gaps of those before, so one comparison replaces the parsing and look-up of a key.
//! This is only a cache: no result depends on it.

use std::hash::{BuildHasher, Hasher};

use fearless_simd::{prelude::*, u8x32};
use hashbrown::{DefaultHashBuilder, HashTable};

/// The longest gap that is remembered. Others are parsed each time.
pub const LONGEST: usize = 64;
const MAX_GAPS: usize = 4096;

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
    numbers: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl Default for Gaps {
    fn default() -> Self {
        let placeholder = Gap { text: [0; LONGEST], mask: 0, length: 0, field: 0, next: 0 };
        Self { all: vec![placeholder; 2], numbers: HashTable::new(), hasher: DefaultHashBuilder::default() }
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

    /// The number and field of the gap that is the first `length` bytes of `window`.
    #[inline(always)]
    pub fn find<S: Simd>(&self, simd: S, window: &[u8; LONGEST], length: usize) -> Option<(usize, u32)> {
        for &number in self.numbers.iter_hash(hash(&self.hasher, window, length.min(LONGEST))) {
            let gap = &self.all[number as usize];
            if gap.length == length && gap.starts(simd, window) {
                return Some((number as usize, gap.field));
            }
        }
        None
    }

    /// Remembers a gap if it can, and gives its number.
    pub fn add(&mut self, text: &[u8], field: u32) -> usize {
        // The same bytes could start a longer gap if they end in the `=` of `=>`, or in a comment.
        let open_ended = text.ends_with(b"=") || text.contains(&b'#') || text.windows(2).any(|pair| pair == b"//");
        if open_ended || text.len() > LONGEST || self.all.len() == MAX_GAPS {
            return UNKNOWN;
        }
        let (number, length) = (self.all.len(), text.len());
        let text = std::array::from_fn(|at| text.get(at).copied().unwrap_or(0));
        self.all.push(Gap { text, mask: u64::MAX >> (LONGEST - length), length, field, next: 0 });
        let hash_of =
            |&number: &u32| hash(&self.hasher, &self.all[number as usize].text, self.all[number as usize].length);
        self.numbers.insert_unique(hash_of(&(number as u32)), number as u32, hash_of);
        number
    }
}

/// Hashes the first `length` bytes of `window`, with no branch on the length.
#[inline(always)]
fn hash(hasher: &DefaultHashBuilder, window: &[u8; LONGEST], length: usize) -> u64 {
    static MASKS: [[u8; LONGEST]; 2] = [[u8::MAX; LONGEST], [0; LONGEST]];
    let (mut hasher, masks) = (hasher.build_hasher(), &MASKS.as_flattened()[LONGEST - length..][..LONGEST]);
    for (bytes, mask) in window.as_chunks().0.iter().zip(masks.as_chunks().0) {
        hasher.write_u128(u128::from_le_bytes(*bytes) & u128::from_le_bytes(*mask));
    }
    hasher.finish()
}
