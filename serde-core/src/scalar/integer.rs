//! Integers, and the digits that the other scalars are made of.

use super::quick::{Number, ZEROS, usual};

/// Reads an optional sign and digits. A fraction is dropped; spaces, exponents and overflow give `None`.
#[inline]
pub fn parse_integer(text: &[u8]) -> Option<i64> {
    usual(Number::of(text).integer()).or_else(|| parse_fully(text))
}

pub(super) fn parse_fully(text: &[u8]) -> Option<i64> {
    let (negative, text) = split_sign(text);
    let (whole, rest) = split_digits(text);
    let fraction = match rest {
        [] => rest,
        [b'.', fraction @ ..] if fraction.iter().all(u8::is_ascii_digit) => fraction,
        _ => return None,
    };
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let magnitude =
        whole.iter().try_fold(0u64, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()))?;
    if negative { 0i64.checked_sub_unsigned(magnitude) } else { magnitude.try_into().ok() }
}

/// Appends an integer.
#[inline]
pub fn write_integer(value: i64, out: &mut Vec<u8>) {
    if value < 0 {
        out.push(b'-');
    }
    write_digits(value.unsigned_abs(), 1, out);
}

/// Whether the text starts with `-`, and what follows its sign.
#[inline]
pub(super) fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

/// The leading digits, and what follows them.
#[inline]
pub(super) fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()))
}

/// Takes a number of `fewest` to `most` digits, at most nine, from the front of `text`.
#[inline]
pub(super) fn take_number(text: &mut &[u8], fewest: usize, most: usize) -> Option<u32> {
    let (digits, rest) = split_digits(text);
    *text = rest;
    (fewest..=most).contains(&digits.len()).then(|| digits.iter().fold(0, |sum, d| sum * 10 + u32::from(d - b'0')))
}

/// Takes `separator` and then a number of one or two digits.
#[inline]
pub(super) fn take_part(text: &mut &[u8], separator: u8) -> Option<u32> {
    *text = text.strip_prefix(&[separator])?;
    take_number(text, 1, 2)
}

/// Appends `value`, with zeros before it to make at least `width` digits.
#[inline(always)]
pub(super) fn write_digits(value: u64, width: usize, out: &mut Vec<u8>) {
    if value >= 100_000_000 || width > 8 {
        return write_many_digits(value, width, out);
    }
    let (digits, end) = (digit_word(value as u32), out.len() + 8);
    let zeros = ((digits ^ ZEROS).trailing_zeros() as usize / 8).min(8 - width.max(1));
    // Storing a whole word and dropping the excess is quicker than a copy whose length varies.
    out.extend_from_slice(&(digits >> (8 * zeros)).to_le_bytes());
    out.truncate(end - zeros);
}

/// Appends a number below 10<sup>8</sup>, with a point before its last 1 to 7 digits.
#[inline(always)]
pub(super) fn write_fixed_point(value: u32, scale: usize, out: &mut Vec<u8>) {
    let (digits, end) = (digit_word(value), out.len() + 9);
    let zeros = ((digits ^ ZEROS).trailing_zeros() as usize / 8).min(7 - scale);
    out.extend_from_slice(&(digits >> (8 * zeros)).to_le_bytes());
    out.truncate(end - 1 - zeros - scale);
    out.extend_from_slice(&(digits >> (64 - 8 * scale) << 8 | u64::from(b'.')).to_le_bytes());
    out.truncate(end - zeros);
}

fn write_many_digits(value: u64, width: usize, out: &mut Vec<u8>) {
    write_digits(value / 100_000_000, width.saturating_sub(8), out);
    out.extend_from_slice(&digit_word((value % 100_000_000) as u32).to_le_bytes());
}

/// The eight digits of a number below 10<sup>8</sup>, as little-endian text. Each step splits all parts at once.
#[inline(always)]
pub(super) fn digit_word(value: u32) -> u64 {
    let fours = u64::from(value / 10_000) | u64::from(value % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7F_0000_007F;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (twos * 103) >> 10 & 0x000F_000F_000F_000F;
    tens | (twos - 10 * tens) << 8 | ZEROS
}
