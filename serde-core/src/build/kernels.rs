//! The usual spellings of numbers, dates and short strings, read in all lanes of a batch at once.
//!
//! Whatever these do not vouch for goes to the parsers in [`scalar`](crate::scalar).

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i8x32, i32x8, i64x4, u8x32, u16x16, u32x8, u64x4};

use super::batch::{Batch, LANES, Mask, lanes};
use crate::scalar::quick::{Number, ONES, time_of_day};
use crate::{Date, Timestamp};

/// In each lane, `digits` × 10<sup>-`scales`</sup>.
pub(crate) struct Numbers {
    pub digits: [u64; LANES],
    pub scales: [u64; LANES],
    /// The lanes that hold an optional `-` and up to 16 digits, perhaps with a point before the last 7 or fewer.
    pub usual: Mask,
    /// Those of them that have the expected scale and size.
    pub expected: Mask,
}

impl Numbers {
    pub fn new() -> Self {
        Self { digits: [0; LANES], scales: [0; LANES], usual: 0, expected: 0 }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Number {
        Number { digits: self.digits[lane] as i64, scale: self.scales[lane] }
    }
}

impl Batch<'_> {
    /// Reads numbers, expecting `scale` digits after the point, and digits that spell less than `limit`.
    pub(crate) fn numbers(&self, scale: u8, limit: i64, numbers: &mut Numbers) {
        let is_wide = self.shorter_than(9) != self.all();
        dispatch!(Level::new(), simd => self.read_numbers(simd, is_wide, scale, limit, numbers));
    }

    #[inline(always)]
    fn read_numbers<S: Simd>(&self, simd: S, is_wide: bool, expected_scale: u8, limit: i64, numbers: &mut Numbers) {
        let (zero, mut all_usual, mut all_fit) = (u64x4::splat(simd, 0), 0, 0);
        for at in self.groups(4) {
            let len = i64x4::from_slice(simd, &self.lens[at..at + 4]);
            let head = u64x4::from_slice(simd, &self.heads[at..at + 4]);
            let negative = (head & 0xFF).simd_eq(u64::from(b'-'));
            let sign: u64x4<S> = negative.to_vector().bitcast();
            let head = (head ^ (ONES * 0x30)) & !(sign & 0xFF);

            // The digits move to the end of a word, behind zeros. Any before the last eight make another word.
            let shift = (-len).bitcast::<u64x4<S>>() << 3 & 63;
            let (mut high, mut low) = (zero, head << shift);
            if is_wide {
                let next = u64x4::from_slice(simd, &self.nexts[at..at + 4]) ^ (ONES * 0x30);
                let has_two = len.simd_gt(8);
                (high, low) =
                    (has_two.select(low, zero), has_two.select(next << shift | head >> 1 >> (shift ^ 63), low));
            }

            // The digits before the first point move up over it.
            let points: u64x4<S> = low.bitcast::<u8x32<S>>().simd_eq(b'.' ^ b'0').to_vector().bitcast();
            let point = points & (zero - points);
            let no_point = points.simd_eq(0);
            let kept = no_point.select(!zero, zero - (point << 8));
            let low = low & kept | low << 8 & !kept;
            let scale = no_point.select(zero, kept).count_ones() >> 3;

            let (mut magnitude, mut largest) = (eight_digits(low), low.bitcast::<u8x32<S>>());
            if is_wide {
                magnitude += eight_digits(high) * no_point.select(zero + 100_000_000, zero + 10_000_000);
                largest = largest.max(high.bitcast::<u8x32<S>>());
            }
            let all_digits = largest.saturating_sub(9).bitcast::<u64x4<S>>().simd_eq(0);
            // Zero with a sign or a point alone is no number, and minus zero is a double of its own.
            let is_odd_zero = magnitude.simd_eq(0) & (negative | (len.simd_eq(1) & !no_point));
            let usual = all_digits & len.simd_gt(0) & len.simd_lt(17) & !is_odd_zero;
            let fits = scale.simd_eq(u64::from(expected_scale)) & magnitude.bitcast::<i64x4<S>>().simd_lt(limit);

            ((magnitude ^ sign) - sign).store_slice(&mut numbers.digits[at..at + 4]);
            scale.store_slice(&mut numbers.scales[at..at + 4]);
            all_usual |= usual.to_bitmask() << at;
            all_fit |= fits.to_bitmask() << at;
        }
        (numbers.usual, numbers.expected) = (all_usual, all_usual & all_fit);
    }

    /// Reads `yyyy-mm-dd` as days since 1970, and returns the lanes that hold such a date.
    pub(crate) fn dates(&self, days: &mut [i32; LANES]) -> Mask {
        self.of_length(10) & dispatch!(Level::new(), simd => self.read_dates(simd, days))
    }

    /// Reads the `wanted` lanes as nanoseconds since 1970, and returns those that hold a usual timestamp.
    pub(crate) fn timestamps(&self, wanted: Mask, takes_iso: bool, times: &mut [i128; LANES]) -> Mask {
        dispatch!(Level::new(), simd => {
            let (mut days, mut usual) = ([0; LANES], 0);
            for lane in lanes(wanted & self.read_dates(simd, &mut days)) {
                let (nanos, is_usual) = time_of_day(self.text(lane), takes_iso);
                times[lane] = Timestamp::from_date(Date(days[lane])).0 + i128::from(nanos);
                usual |= Mask::from(is_usual) << lane;
            }
            usual
        })
    }

    #[inline(always)]
    fn read_dates<S: Simd>(&self, simd: S, days: &mut [i32; LANES]) -> Mask {
        let (mut usual, zero) = (0, u32x8::splat(simd, 0));
        for at in self.groups(8) {
            let (year, month) = halves(simd, &self.heads[at..at + 8]);
            let (year, year_faults) = pairs(year, b"0000");
            let (month, month_faults) = pairs(month, b"-00-");
            let (day, day_faults) = pairs(halves(simd, &self.nexts[at..at + 8]).0 & 0xFFFF, b"00\0\0");
            let (century, year, month, day) = (year & 0xFF, year >> 16 & 0xFF, month >> 8 & 0xFF, day & 0xFF);

            let is_round = year.simd_eq(0);
            let is_leap = (is_round.select(century, year) & 3).simd_eq(0);
            let length = month.simd_eq(2).select(is_leap.select(zero + 29, zero + 28), month ^ month >> 3 | 30);
            let exists = (century | year).simd_ne(0) & (month - 1).simd_lt(12) & (day - 1).simd_lt(length);
            usual |= (exists & (year_faults | month_faults | day_faults).simd_eq(0)).to_bitmask() << at;

            // Years that start in March have their leap day last. A true mask is -1.
            let is_early = month.simd_lt(3);
            let year = century * 100 + year + is_early.to_vector().bitcast::<u32x8<S>>();
            let century = century + (is_early & is_round).to_vector().bitcast::<u32x8<S>>();
            let day_of_year = ((is_early.select(month + 9, month - 3) * 979 + 18) >> 5) + day;
            let count = year * 365 + (year >> 2) - century + (century >> 2) + day_of_year - 719_469;
            count.bitcast::<i32x8<S>>().store_slice(&mut days[at..at + 8]);
        }
        usual
    }

    /// Makes the Arrow view of each string of up to 12 bytes, and an empty view in the other lanes.
    pub(crate) fn inline_views(&self, views: &mut [[u64; 2]; LANES]) {
        dispatch!(Level::new(), simd => self.read_views(simd, views.as_flattened_mut()));
    }

    #[inline(always)]
    fn read_views<S: Simd>(&self, simd: S, views: &mut [u64]) {
        const PLACES: [i8; 16] = [-1, -1, -1, -1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11];
        let places = i8x32::from_slice(simd, [PLACES; 2].as_flattened());
        for at in self.groups(4) {
            let len = i64x4::from_slice(simd, &self.lens[at..at + 4]);
            let len = (len & (len.simd_gt(0) & len.simd_lt(13)).to_vector()).bitcast::<u64x4<S>>();
            let head = u64x4::from_slice(simd, &self.heads[at..at + 4]);
            let next = u64x4::from_slice(simd, &self.nexts[at..at + 4]);
            let (first, second) = (len | head << 32).interleave(head >> 32 | next << 32);
            for (two, place) in [(first, 2 * at), (second, 2 * at + 4)] {
                let two = two.bitcast::<i8x32<S>>();
                let kept = two.swizzle_dyn_within_blocks(u8x32::splat(simd, 0)).simd_gt(places).to_vector();
                (two & kept).bitcast::<u64x4<S>>().store_slice(&mut views[place..place + 4]);
            }
        }
    }
}

/// The number that each word of digits spells.
#[inline(always)]
fn eight_digits<S: Simd>(digits: u64x4<S>) -> u64x4<S> {
    let twos = (digits.bitcast::<u16x16<S>>() * (10 << 8 | 1)) >> 8;
    let fours = (twos.bitcast::<u32x8<S>>() * (100 << 16 | 1)) >> 16;
    let fours = fours.bitcast::<u64x4<S>>();
    (fours & 0xFFFF) * 10_000 + (fours >> 32)
}

/// The low and the high halves of eight words.
#[inline(always)]
fn halves<S: Simd>(simd: S, words: &[u64]) -> (u32x8<S>, u32x8<S>) {
    let first: u32x8<S> = u64x4::from_slice(simd, &words[..4]).bitcast();
    first.deinterleave(u64x4::from_slice(simd, &words[4..]).bitcast::<u32x8<S>>())
}

/// Makes each byte the number that it and the next spell. The second result is zero where the text has digits for the
/// zeros of `shape`, and its other bytes as they are.
#[inline(always)]
fn pairs<S: Simd>(text: u32x8<S>, shape: &[u8; 4]) -> (u32x8<S>, u32x8<S>) {
    let digits = text ^ u32::from_le_bytes(*shape);
    let largest = u32x8::splat(text.simd, u32::from_le_bytes(shape.map(|byte| if byte == b'0' { 9 } else { 0 })));
    let faults = digits.bitcast::<u8x32<S>>().saturating_sub(largest.bitcast::<u8x32<S>>());
    ((digits << 3) + (digits << 1) + (digits >> 8), faults.bitcast())
}
