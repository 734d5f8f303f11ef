//! Integers, and the digits that the other scalars are made of.

use super::quick;

/// Reads an optional sign and digits. A fraction is dropped; spaces, exponents and overflow give `None`.
#[inline]
pub fn parse_integer(text: &[u8]) -> Option<i64> {
    quick::integer(text, text.len()).or_else(|| parse_fully(text))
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
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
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

/// The last `N` digits of `value`, with leading zeros.
#[inline]
pub(super) fn fixed_digits<const N: usize>(mut value: u32) -> [u8; N] {
    let mut digits = [0; N];
    for digit in digits.iter_mut().rev() {
        *digit = b'0' + (value % 10) as u8;
        value /= 10;
    }
    digits
}
