//! Floating-point numbers, as Java reads and prints them.

use super::integer::{split_digits, split_sign};
use super::quick::{Number, usual};
use super::{parse_integer, trim, write_integer};

/// Reads a DOUBLE as Java does: spaces around it, a suffix `f` or `d`, `NaN`, `Infinity` and hexadecimal are allowed.
#[inline]
pub fn parse_double(text: &[u8]) -> Option<f64> {
    Some(text)
        .filter(|text| text.len() <= 16)
        .and_then(|text| usual(Number::of(text).double()))
        .or_else(|| parse_fully(text, |value| value))
}

/// Reads a FLOAT by the rules of [`parse_double`].
#[inline]
pub fn parse_float(text: &[u8]) -> Option<f32> {
    usual(Number::of(text).float()).or_else(|| parse_fully(text, |value| value as f32))
}

pub(super) fn parse_fully<F: fast_float2::FastFloat>(text: &[u8], narrow: fn(f64) -> F) -> Option<F> {
    // A last digit rules out `inf` and `nan`, which the library takes in more spellings than Java.
    let decimal = |text: &[u8]| matches!(text.last()?, b'0'..=b'9' | b'.').then(|| fast_float2::parse(text).ok())?;
    if let Some(value) = decimal(text) {
        return Some(value);
    }
    let text = trim(text);
    let without_suffix = if let [number @ .., b'f' | b'F' | b'd' | b'D'] = text { number } else { text };
    let (negative, unsigned) = split_sign(text);
    let magnitude = match unsigned {
        b"NaN" => return Some(narrow(f64::NAN)),
        b"Infinity" => f64::INFINITY,
        [b'0', b'x' | b'X', ..] => parse_hexadecimal(split_sign(without_suffix).1.get(2..)?)?,
        _ => return decimal(without_suffix),
    };
    Some(narrow(if negative { -magnitude } else { magnitude }))
}

/// Reads what follows `0x` in `0x1.8p3`.
#[cold]
fn parse_hexadecimal(text: &[u8]) -> Option<f64> {
    let (digits, exponent) = std::str::from_utf8(text).ok()?.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.len() + fraction.len() == 0 {
        return None;
    }
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    // In two steps, since the power alone may overflow where the product does not.
    let exponent = exponent.clamp(-2000, 2000) as i32;
    Some(mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

/// Appends what Java's `Double.toString` gives.
#[inline]
pub fn write_double(value: f64, out: &mut Vec<u8>) {
    let mut buffer = zmij::Buffer::new();
    let shortest = if value.abs().to_bits() == 1 { "4.9e-324" } else { buffer.format(value.abs()) };
    write(value, shortest.as_bytes(), f64::MANTISSA_DIGITS, out);
}

/// Appends what Java's `Float.toString` gives.
#[inline]
pub fn write_float(value: f32, out: &mut Vec<u8>) {
    let mut buffer = zmij::Buffer::new();
    let shortest = if value.abs().to_bits() == 1 { "1.4e-45" } else { buffer.format(value.abs()) };
    write(value.into(), shortest.as_bytes(), f32::MANTISSA_DIGITS, out);
}

fn write(value: f64, shortest: &[u8], mantissa_bits: u32, out: &mut Vec<u8>) {
    if value.is_nan() {
        return out.extend_from_slice(b"NaN");
    }
    if value.is_sign_negative() {
        out.push(b'-');
    }
    let magnitude = value.abs();
    if magnitude == 0.0 || (1e-3..1e7).contains(&magnitude) {
        out.extend_from_slice(shortest);
    } else if magnitude.is_infinite() {
        out.extend_from_slice(b"Infinity");
    } else if magnitude < i64::MAX as f64 && magnitude.fract() == 0.0 {
        // Java prints a whole number with every digit that is coarser than a quarter of its last place.
        let whole = magnitude as u64;
        let dropped = (1u64 << whole.ilog2().saturating_sub(mantissa_bits + 1)).ilog10();
        let unit = 10u64.pow(dropped);
        write_scientific((whole + unit / 2) / unit, dropped.into(), out);
    } else {
        let (digits, exponent) = digits_and_exponent(shortest);
        write_scientific(digits, exponent, out);
    }
}

/// Takes apart a finite, unsigned number that the float printer wrote.
fn digits_and_exponent(text: &[u8]) -> (u64, i64) {
    let (whole, rest) = split_digits(text);
    let (fraction, rest) = split_digits(rest.strip_prefix(b".").unwrap_or(rest));
    let exponent = rest.get(1..).and_then(parse_integer).unwrap_or(0);
    let digits = whole.iter().chain(fraction).fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0'));
    (digits, exponent - fraction.len() as i64)
}

/// Appends `digits` × 10<sup>`exponent`</sup> in the form `1.0E10`.
fn write_scientific(digits: u64, exponent: i64, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let (first, rest) = buffer.format(digits).split_at(1);
    let fraction = rest.trim_end_matches('0');
    for part in [first, ".", if fraction.is_empty() { "0" } else { fraction }, "E"] {
        out.extend_from_slice(part.as_bytes());
    }
    write_integer(exponent + rest.len() as i64, out);
}
