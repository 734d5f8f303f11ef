//! Encoding strings. Whether one lies in its view or in a buffer cannot be predicted, so the loops do not branch on it.

use std::hash::BuildHasher;
use std::hint::select_unpredictable;

use arrow_buffer::Buffer;
use hivelet_serde::{Bytes, INLINE_BYTES, Result};

use super::chunk::Bounds;
use super::dictionary::{self, Dictionary, spread};
use super::pages::Pages;

/// Longer bounds would bloat the footer, and are left out.
const MAX_BOUND_BYTES: usize = 256;
/// Readers hold a whole dictionary in memory.
const MAX_DICTIONARY_BYTES: usize = 2 << 20;
/// The longest string that a [`Key`] holds.
const KEY_BYTES: usize = 28;
/// A string up to this long is copied as this many bytes.
const STRIDE: usize = 64;

pub fn write(pages: &mut Pages<'_>, parts: &[Bytes]) -> Result<Bounds> {
    let mut range = Range::default();
    match find_dictionary(parts) {
        Some(Dictionary { entries, indexes }) => {
            let entries = Bytes::from_iter_values(entries);
            pages.dictionary(entries.views().len(), |page| put(&entries, page, &mut range), &indexes)?;
        }
        None => pages.plain(|chosen, page| parts[chosen].iter().for_each(|part| put(part, page, &mut range)))?,
    }
    Ok(range.bounds.filter(|bounds| bounds.iter().all(|bound| bound.len() <= MAX_BOUND_BYTES)))
}

fn find_dictionary(parts: &[Bytes]) -> Option<Dictionary<Vec<u8>>> {
    let count = parts.iter().map(|part| part.views().len()).sum();
    let runs = || parts.iter().flat_map(|part| part.views().chunks(1024).map(|views| (views, part.data_buffers())));
    if parts.iter().all(|part| part.data_buffers().is_empty()) {
        // A short string is wholly in its view, so the view can stand for it.
        let hash = |view: u128| spread(view as u64 ^ spread((view >> 64) as u64).rotate_left(32));
        let found = dictionary::build(runs().map(|(views, _)| views.iter().copied()), count, hash)?;
        return Some(found.map(|view| Key::of(view, &[]).text()));
    }
    if parts.iter().all(|part| part.lengths().fold(0, u32::max) as usize <= KEY_BYTES) {
        let keys = runs().map(|(views, buffers)| views.iter().map(|&view| Key::of(view, buffers)));
        return Some(dictionary::build(keys, count, Key::hash)?.map(Key::text));
    }
    let values = parts.iter().map(|part| (0..part.views().len()).map(|index| part.value(index)));
    let found = dictionary::build(values, count, |value| foldhash::fast::FixedState::default().hash_one(value))?;
    let bytes: usize = found.entries.iter().map(|entry| entry.len()).sum();
    (bytes <= MAX_DICTIONARY_BYTES).then(|| found.map(Vec::from))
}

/// A buffer from where the string of `view` starts, or zeros if the view itself holds the string.
#[inline(always)]
fn outside(view: u128, buffers: &[Buffer]) -> &[u8] {
    let is_long = view as u32 as usize > INLINE_BYTES;
    let place = select_unpredictable(is_long, (view >> 64) as u64, 0);
    let text = buffers.get(place as u32 as usize).map_or(&[][..], |buffer| &buffer[(place >> 32) as usize..]);
    select_unpredictable(is_long, text, &[0; STRIDE])
}

/// A string as its length and first 12 bytes, and for a longer one two more words that may overlap those.
#[derive(Clone, Copy)]
struct Key([u64; 4]);

impl Key {
    /// Where the last two words start in a string of `len` bytes.
    #[inline(always)]
    fn tail(len: usize) -> [usize; 2] {
        [len.max(16) - 16, len.max(8) - 8]
    }

    #[inline(always)]
    fn of(view: u128, buffers: &[Buffer]) -> Self {
        let (len, text) = (view as u32 as usize, outside(view, buffers));
        let word = |at: usize| u64::from_le_bytes(text[at..at + 8].try_into().expect("8 bytes"));
        let [third, fourth] = Self::tail(len);
        let second = select_unpredictable(len > INLINE_BYTES, word(4), (view >> 64) as u64);
        Self([view as u64, second, word(third), word(fourth)])
    }

    #[inline(always)]
    fn hash(self) -> u64 {
        spread(self.0.into_iter().reduce(|hash, word| spread(hash).rotate_left(32) ^ word).unwrap_or(0))
    }

    fn text(self) -> Vec<u8> {
        let (len, words, mut text) = (self.0[0] as u32 as usize, self.0.map(u64::to_le_bytes), vec![0; KEY_BYTES]);
        Self::tail(len).into_iter().zip(&words[2..]).for_each(|(at, word)| text[at..at + 8].copy_from_slice(word));
        text[..INLINE_BYTES].copy_from_slice(&words.as_flattened()[4..16]);
        text.truncate(len);
        text
    }
}

impl PartialEq for Key {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).fold(0, |differences, (a, b)| differences | a ^ b) == 0
    }
}

/// Appends `strings` in plain form.
fn put(strings: &Bytes, page: &mut Vec<u8>, range: &mut Range) {
    let (mut at, buffers) = (page.len(), strings.data_buffers());
    let end = at + strings.lengths().map(|len| 4 + len as usize).sum::<usize>();
    page.resize(end + 4 + STRIDE, 0);
    let out = &mut page[..];
    for &view in strings.views() {
        let (len, text) = (view as u32 as usize, outside(view, buffers));
        let room: &mut [u8; 4 + STRIDE] = out[at..].first_chunk_mut().expect("a stride follows the last string");
        if let Some(stride) = text.first_chunk::<STRIDE>().filter(|_| len <= STRIDE) {
            room[4..].copy_from_slice(stride);
            let second = u64::from_le_bytes(*stride[4..].first_chunk().expect("8 bytes"));
            room[8..16]
                .copy_from_slice(&select_unpredictable(len > INLINE_BYTES, second, (view >> 64) as u64).to_le_bytes());
        } else {
            out[at + 4..][..len].copy_from_slice(&text[..len]);
        }
        // Every view starts as the plain form does: with the length and four bytes.
        out[at..at + 8].copy_from_slice(&(view as u64).to_le_bytes());
        let prefix = ((view >> 32) as u32).swap_bytes();
        if prefix <= range.prefixes[0] || prefix >= range.prefixes[1] {
            range.add(&out[at + 4..][..len], prefix);
        }
        at += 4 + len;
    }
    page.truncate(end);
}

/// The least and the greatest string so far.
#[derive(Default)]
struct Range {
    bounds: Bounds,
    /// The first four bytes of each, which settle nearly every comparison.
    prefixes: [u32; 2],
}

impl Range {
    #[inline(never)]
    fn add(&mut self, text: &[u8], prefix: u32) {
        let Some([low, high]) = &mut self.bounds else {
            return *self = Self { bounds: Some([text; 2].map(Vec::from)), prefixes: [prefix; 2] };
        };
        if text > high.as_slice() {
            text.clone_into(high);
            self.prefixes[1] = prefix;
        } else if text < low.as_slice() {
            text.clone_into(low);
            self.prefixes[0] = prefix;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_of_every_length_keep_their_bytes_and_bounds() {
        let mut random = fastrand::Rng::with_seed(1);
        for longest in 0..2 * STRIDE {
            let mut text = |_| (0..random.usize(longest.saturating_sub(9)..=longest)).map(|_| random.u8(..2)).collect();
            let words: Vec<Vec<u8>> = (0..20).map(&mut text).collect();
            let texts: Vec<_> = (0..200).map(|_| &words[random.usize(..20)]).collect();
            let (parts, mut page, mut range) = ([Bytes::from_iter_values(&texts)], Vec::new(), Range::default());

            let Dictionary { entries, indexes } = find_dictionary(&parts).unwrap();
            assert!(indexes.iter().map(|&index| &entries[usize::from(index)]).eq(texts.iter().copied()));

            put(&parts[0], &mut page, &mut range);
            let plain = texts.iter().flat_map(|text| [&(text.len() as u32).to_le_bytes()[..], text].concat());
            assert_eq!(page, plain.collect::<Vec<_>>());
            assert_eq!(range.bounds, Some([texts.iter().min(), texts.iter().max()].map(|text| text.unwrap().to_vec())));
        }
    }
}
