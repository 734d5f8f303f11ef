//! Printing many numbers or dates side by side. Each step is a short loop of its own, which the compiler turns into
//! vector instructions, where one value's steps would each wait for the last.

use super::Date;
use super::integer::digit_word;
use super::quick::ZEROS;
use crate::Span;

/// How many values are printed at once.
pub(crate) const LANES: usize = 64;
/// The most digits that a number may have.
const DIGITS: usize = 16;
/// The distance between two values' texts.
const STRIDE: usize = 24;

/// The values of a column in up to [`LANES`] rows, as text. Each method gives the lanes that it could not print.
pub(crate) struct Cells<'a> {
    /// Texts are added at the end, with gaps between them.
    pub text: &'a mut Vec<u8>,
    pub places: &'a mut [Span],
}

impl Cells<'_> {
    /// Prints `values` × 10<sup>-`scale`</sup>, padded to that scale unless `is_trimmed`.
    #[inline(always)]
    pub fn numbers<T: Copy + Into<i128>>(&mut self, values: &[T], scale: usize, is_trimmed: bool) -> u64 {
        if scale >= DIGITS {
            return u64::MAX;
        }
        let (mut highs, mut lows, mut too_long) = ([0; LANES], [0; LANES], 0);
        for (lane, &value) in (0..LANES).zip(values) {
            let magnitude = value.into().unsigned_abs();
            if magnitude >= 100_000_000 {
                too_long |= u64::from(magnitude >= 10u128.pow(DIGITS as u32)) << lane;
                highs[lane] = (magnitude as u64 / 100_000_000 % 100_000_000) as u32;
                lows[lane] = (magnitude as u64 % 100_000_000) as u32;
            } else {
                lows[lane] = magnitude as u32;
            }
        }
        let (highs, lows) =
            (if highs == [0; LANES] { [ZEROS; LANES] } else { digit_words(&highs) }, digit_words(&lows));
        let (base, text) = make_room(self.text);
        for ((lane, &value), place) in (0..LANES).zip(values).zip(&mut *self.places) {
            let (cell, digits) = (&mut text[lane * STRIDE..][..2 * STRIDE], pair(highs[lane], lows[lane]));
            let nonzero = digits ^ pair(ZEROS, ZEROS);
            let (zeros, mut end) = ((nonzero.trailing_zeros() as usize / 8).min(DIGITS - 1 - scale), 1 + DIGITS);
            cell[1..end].copy_from_slice(&digits.to_le_bytes());
            if scale > 0 {
                let fraction = digits >> (8 * (DIGITS - scale)) << 8 | u128::from(b'.');
                cell[end - scale..][..DIGITS].copy_from_slice(&fraction.to_le_bytes());
                let dropped = if is_trimmed { nonzero.leading_zeros() as usize / 8 } else { 0 };
                end = if dropped < scale { end + 1 - dropped } else { end - scale };
            }
            cell[zeros] = b'-';
            let start = base + lane * STRIDE;
            *place = Span::new(start + zeros + usize::from(value.into() >= 0)..start + end);
        }
        too_long
    }

    /// Prints dates, each between two of `quote`.
    #[inline(always)]
    pub fn dates(&mut self, days: &[i32], quote: Option<u8>) -> u64 {
        let (mut numbers, mut unusual, margin) = ([0; LANES], 0, usize::from(quote.is_some()));
        for (lane, &day) in (0..LANES).zip(days) {
            unusual |= u64::from(!Date(day).is_in_range()) << lane;
            numbers[lane] = Date(day).as_number();
        }
        let (digits, (base, text)) = (digit_words(&numbers), make_room(self.text));
        for (lane, place) in (0..LANES).zip(&mut *self.places) {
            let (cell, start) = (&mut text[lane * STRIDE..][..STRIDE], base + lane * STRIDE + 1);
            cell[1..11].copy_from_slice(&Date::with_dashes(digits[lane]));
            (cell[0], cell[11]) = (quote.unwrap_or(0), quote.unwrap_or(0));
            *place = Span::new(start - margin..start + 10 + margin);
        }
        unusual
    }
}

/// Adds room for a text in each lane, and gives where it starts.
#[inline(always)]
fn make_room(text: &mut Vec<u8>) -> (usize, &mut [u8; (LANES + 1) * STRIDE]) {
    let base = text.len();
    text.resize(base + (LANES + 1) * STRIDE, 0);
    (base, text.last_chunk_mut().expect("room was made"))
}

#[inline(always)]
fn digit_words(numbers: &[u32; LANES]) -> [u64; LANES] {
    let mut words = [0; LANES];
    for lane in 0..LANES {
        words[lane] = digit_word(numbers[lane]);
    }
    words
}

#[inline(always)]
fn pair(first: u64, second: u64) -> u128 {
    u128::from(first) | u128::from(second) << 64
}
