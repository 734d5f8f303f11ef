//! Decimals: a varint of any length for the digits of each, and a scale that may differ from value to value.

use hivelet_serde::Result;
use hivelet_serde::scalar::pow10;
use hivelet_serde::varint::{self, CONTINUES, unzigzag};

use super::input::Input;
use super::picks::Picks;
use super::runs::Runs;

/// How many bytes are searched for the ends of varints at once.
const WINDOW: usize = 64;
/// The longest varint of 128 bits.
const MAX_VARINT: usize = 19;
/// Short varints stay above this. Below it, a value counts up from `i64::MIN` to its place among the long ones.
const LONG: i64 = -(1 << 56);

pub struct Decimals {
    digits: Input,
    scales: Runs<i64>,
    scale: u8,
    short: Vec<i64>,
    long: Vec<i128>,
}

impl Decimals {
    /// A reader of values at `scale`.
    pub fn new(digits: Input, scales: Runs<i64>, scale: u8) -> Self {
        Self { digits, scales, scale, short: Vec::new(), long: Vec::new() }
    }

    pub fn seek(&mut self, group: usize) {
        self.digits.seek(group);
        self.scales.seek(group);
    }

    pub fn read(&mut self, count: usize, picks: Picks<'_>) -> Result<Vec<i128>> {
        self.read_digits(count)?;
        let (scales, short, long) = (self.scales.take(count)?, &self.short[..count], &self.long);
        let factors: [i64; 19] = std::array::from_fn(|exponent| pow10(exponent as u8) as i64);
        let scale = i64::from(self.scale);
        // Writers drop zeros at the end of a value, and seldom do more.
        let shifts = scales.iter().fold(0, |shifts, &stored_scale| shifts | scale.wrapping_sub(stored_scale));
        if long.is_empty() && (0..16).contains(&shifts) {
            return Ok(picks.zip_map(short, scales, move |digits, stored_scale| {
                i128::from(digits) * i128::from(factors[(scale - stored_scale) as usize % 16])
            }));
        }
        Ok(picks.zip_map(short, scales, |digits, stored_scale| {
            let shift = scale.wrapping_sub(stored_scale);
            match factors.get(shift as usize) {
                Some(&factor) if digits >= LONG => i128::from(digits) * i128::from(factor),
                _ if digits >= LONG => shifted(digits.into(), shift),
                _ => shifted(long[digits.abs_diff(i64::MIN) as usize], shift),
            }
        }))
    }

    /// Finds the ends of many varints first, so that decoding one does not wait for the length of the one before.
    fn read_digits(&mut self, count: usize) -> Result<()> {
        self.long.clear();
        let mut len = 0;
        while len < count {
            if self.short.len() < len + WINDOW {
                self.short.resize(len + WINDOW, 0);
            }
            let bytes: &[u8; WINDOW + 8] = self.digits.peek(WINDOW)?.first_chunk().expect("slack follows the input");
            let word = |at: usize| u64::from_le_bytes(*bytes[at..].first_chunk().expect("within the window"));
            let last_bytes = |at| (!word(at) & CONTINUES).wrapping_mul(0x0002_0408_1020_4081) >> 56;
            let mut ends = (0..WINDOW).step_by(8).fold(0, |ends, at| ends | last_bytes(at) << at);
            let (found, mut start) = ((ends.count_ones() as usize).min(count - len), 0);
            if found == WINDOW {
                let values = self.short[len..len + WINDOW].iter_mut();
                values.zip(bytes).for_each(|(value, &byte)| *value = unzigzag(byte.into()));
                self.digits.advance(WINDOW)?;
                len += WINDOW;
                continue;
            }
            let mut too_long = found == 0;
            for value in &mut self.short[len..len + found] {
                let end = ends.trailing_zeros() as usize + 1;
                *value = if end - start <= 8 {
                    unzigzag(varint::from_word(
                        word(start % WINDOW) & 0x7F7F_7F7F_7F7F_7F7F >> (64 - 8 * (end - start)),
                    ))
                } else {
                    too_long |= end - start > MAX_VARINT;
                    self.long.push(long_varint(&bytes[start..end]));
                    i64::MIN + self.long.len() as i64 - 1
                };
                (start, ends) = (end, ends & (ends - 1));
            }
            if too_long {
                return Err(self.digits.damaged("a decimal has more than 38 digits"));
            }
            self.digits.advance(start)?;
            len += found;
        }
        Ok(())
    }
}

#[inline(never)]
fn long_varint(bytes: &[u8]) -> i128 {
    let stored = bytes.iter().rev().fold(0_u128, |value, byte| value << 7 | u128::from(byte & 0x7F));
    varint::unzigzag_wide(stored)
}

/// `digits` times ten to the power of `shift`, rounded half up. What is too large stays so, for the range check.
#[inline(never)]
fn shifted(digits: i128, shift: i64) -> i128 {
    let factor = pow10(shift.unsigned_abs().min(38) as u8);
    match shift {
        0.. => digits.saturating_mul(factor),
        -38..0 => digits / factor + digits % factor / (factor / 2),
        _ => 0,
    }
}
