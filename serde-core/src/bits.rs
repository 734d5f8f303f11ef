//! Between a bit for each row, tests of values, and row numbers, with no branch for a row.

use arrow_buffer::{BooleanBuffer, Buffer};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::function::vectorized;

/// [`store_places`] writes up to this many places, whatever the number of bits.
pub const SPILL: usize = 64 + 8;

/// For each byte, the places of its set bits.
static SET_BITS: [[u32; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut byte = 0;
    while byte < 256 {
        let (mut bits, mut count) = (byte as u8, 0);
        while bits != 0 {
            table[byte][count] = bits.trailing_zeros();
            bits &= bits - 1;
            count += 1;
        }
        byte += 1;
    }
    table
};

/// Stores `base` plus the place of each set bit, with one vector store for each eight bits.
#[inline(always)]
pub fn store_places(bits: u64, mut base: u32, places: &mut [u32; SPILL]) {
    let mut count = 0;
    for byte in bits.to_le_bytes() {
        let mut eight = SET_BITS[usize::from(byte)];
        for place in &mut eight {
            *place = place.wrapping_add(base);
        }
        places[count..count + 8].copy_from_slice(&eight);
        (base, count) = (base.wrapping_add(8), count + byte.count_ones() as usize);
    }
}

/// The rows whose bit is set.
pub fn set_rows(bits: &BooleanBuffer) -> Vec<u32> {
    vectorized(
        #[inline(always)]
        || {
            let (mut rows, mut count) = (vec![0; bits.count_set_bits() + SPILL], 0);
            for (base, word) in (0..).step_by(64).zip(bits.bit_chunks().iter_padded()) {
                if word != 0 {
                    store_places(word, base, rows[count..].first_chunk_mut().expect("room to spill"));
                    count += word.count_ones() as usize;
                }
            }
            rows.truncate(count);
            rows
        },
    )
}

/// `test` of each value.
#[inline(always)]
pub fn test_each<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
    pack(
        values.len(),
        #[inline(always)]
        |start, answers| {
            for (answer, &value) in answers.iter_mut().zip(&values[start..]) {
                *answer = test(value).into();
            }
        },
    )
}

/// A bit for each row. `fill` gives the rows from some start a byte each, 0 or 1, which lets the tests vectorize.
#[inline(always)]
pub fn pack(rows: usize, fill: impl Fn(usize, &mut [u8])) -> BooleanBuffer {
    let (mut words, mut answers) = (vec![0; rows.div_ceil(64)], [0; 1024]);
    for (chunk, words) in words.chunks_mut(answers.len() / 64).enumerate() {
        vectorized(
            #[inline(always)]
            || fill(chunk * answers.len(), &mut answers),
        );
        gather_bits(&answers, words);
    }
    BooleanBuffer::new(Buffer::from_vec(words), 0, rows)
}

fn gather_bits(answers: &[u8], words: &mut [u64]) {
    dispatch!(Level::new(), simd => {
        for (word, answers) in words.iter_mut().zip(answers.as_chunks::<64>().0) {
            *word = u8x64::from_slice(simd, answers).simd_eq(1).to_bitmask().to_le();
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rows_that_pass_are_found_at_any_offset() {
        let mut random = fastrand::Rng::with_seed(1);
        for len in (0..2200).step_by(61) {
            let (values, least) = (Vec::from_iter((0..len).map(|_| random.u8(..))), random.u8(..));
            let start = random.usize(..=len.min(70));
            let bits = test_each(&values, |value| value >= least).slice(start, len - start);
            let expected = (0..).zip(&values[start..]).filter_map(|(row, &value)| (value >= least).then_some(row));
            assert_eq!(set_rows(&bits), Vec::from_iter(expected));
        }
    }
}
