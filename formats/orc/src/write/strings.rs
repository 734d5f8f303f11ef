//! Strings: as they come, or as keys into a dictionary.

use std::hash::BuildHasher;

use arrow_array::Array;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use hivelet_serde::{Bytes, Column, Values};

/// How many values decide whether a stripe's column gets a dictionary.
const SAMPLE: usize = 10_000;

/// The values of a string column with no NULLs.
pub fn texts(strings: &Bytes) -> impl ExactSizeIterator<Item = &[u8]> {
    (0..strings.len()).map(|row| strings.value(row))
}

/// Whether a stripe that starts with these values repeats them enough for a dictionary.
pub fn suits_dictionary(start: &[&Column], threshold: f64) -> bool {
    let strings = start.iter().filter_map(|column| match column.values() {
        Values::Bytes(strings) => Some(strings.iter().flatten()),
        _ => None,
    });
    let (mut distinct, mut count, mut bytes) = (foldhash::HashSet::default(), 0, 0);
    for text in strings.flatten().take(SAMPLE) {
        distinct.insert(text);
        (count, bytes) = (count + 1, bytes + text.len());
    }
    // A needless dictionary costs little and a missing one much, so a small sample does not rule one out.
    let too_few_to_tell = count < SAMPLE / 5 && bytes < 256 << 10;
    threshold > 0.0 && (too_few_to_tell || distinct.len() as f64 <= threshold * count as f64)
}

/// Distinct strings in the order they first came, which lets keys be encoded before the stripe is whole.
#[derive(Default)]
pub struct Dictionary {
    pub bytes: Vec<u8>,
    words: Vec<Word>,
    keys: HashTable<u32>,
    hasher: RandomState,
}

struct Word {
    start: usize,
    len: u32,
    /// The last row group that had it.
    group: u32,
}

impl Word {
    fn text<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        &bytes[self.start..][..self.len as usize]
    }
}

impl Dictionary {
    /// The key of `text`, and whether it is new to this row group.
    #[inline]
    pub fn key(&mut self, text: &[u8], group: u32) -> (u32, bool) {
        let Self { bytes, words, keys, hasher } = self;
        let word = |key: &u32| words[*key as usize].text(bytes);
        match keys.entry(hasher.hash_one(text), |key| word(key) == text, |key| hasher.hash_one(word(key))) {
            Entry::Occupied(entry) => {
                let key = *entry.get();
                (key, std::mem::replace(&mut words[key as usize].group, group) != group)
            }
            Entry::Vacant(entry) => {
                let key = *entry.insert(words.len() as u32).get();
                words.push(Word { start: bytes.len(), len: text.len() as u32, group });
                bytes.extend_from_slice(text);
                (key, true)
            }
        }
    }

    pub fn lengths(&self) -> impl ExactSizeIterator<Item = i64> {
        self.words.iter().map(|word| word.len.into())
    }

    pub fn memory_size(&self) -> usize {
        self.bytes.capacity() + self.words.capacity() * size_of::<Word>() + self.keys.allocation_size()
    }
}
