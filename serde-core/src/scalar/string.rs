//! Strings, bytes and booleans.

use base64::Engine;

use super::quick::ONES;

/// Reads `true` or `false`, in any letter case.
#[inline]
pub fn parse_boolean(text: &[u8]) -> Option<bool> {
    if text.eq_ignore_ascii_case(b"true") { Some(true) } else { text.eq_ignore_ascii_case(b"false").then_some(false) }
}

/// Java's `String.trim`: drops spaces and control characters at both ends.
#[inline]
pub fn trim(mut text: &[u8]) -> &[u8] {
    while let [..=b' ', rest @ ..] | [rest @ .., ..=b' '] = text {
        text = rest;
    }
    text
}

/// Drops the spaces at the end, which a CHAR is kept without.
#[inline]
pub fn trim_padding(mut text: &[u8]) -> &[u8] {
    while let [rest @ .., b' '] = text {
        text = rest;
    }
    text
}

/// The first `count` characters of UTF-8 text.
#[inline]
pub fn truncate_chars(text: &[u8], count: usize) -> &[u8] {
    if text.len() <= count {
        return text;
    }
    let mut starts = (0..text.len()).filter(|&at| text[at] & 0xC0 != 0x80);
    starts.nth(count).map_or(text, |end| &text[..end])
}

/// Appends `text`, with U+FFFD for what is not UTF-8.
#[inline]
pub fn write_utf8(text: &[u8], out: &mut Vec<u8>) {
    if text.is_ascii() || simdutf8::basic::from_utf8(text).is_ok() {
        out.extend_from_slice(text);
    } else {
        out.extend_from_slice(String::from_utf8_lossy(text).as_bytes());
    }
}

/// Appends `text` as a JSON string, with U+FFFD for what is not UTF-8.
pub fn write_quoted(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    match simdutf8::basic::from_utf8(text) {
        Ok(_) => write_escaped(text, out),
        Err(_) => write_escaped(String::from_utf8_lossy(text).as_bytes(), out),
    }
    out.push(b'"');
}

/// Appends `text` with JSON's escapes for quotes, backslashes and control characters.
pub fn write_escaped(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = first_to_escape(text) {
        out.extend_from_slice(&text[..at]);
        out.push(b'\\');
        match text[at] {
            8 => out.push(b'b'),
            12 => out.push(b'f'),
            b'\n' => out.push(b'n'),
            b'\r' => out.push(b'r'),
            b'\t' => out.push(b't'),
            control @ ..b' ' => {
                out.extend([b'u', b'0', b'0', b'0' + control / 16, b"0123456789abcdef"[usize::from(control % 16)]]);
            }
            other => out.push(other),
        }
        text = &text[at + 1..];
    }
    out.extend_from_slice(text);
}

/// Tests eight bytes at a time. A borrow can mark a byte wrongly, but only after one that is marked rightly.
#[inline(always)]
fn first_to_escape(text: &[u8]) -> Option<usize> {
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES * 0x80);
    let first = |word: u64| {
        // Flipping one bit swaps the quote with the space, next to the control characters.
        let marks = below(word ^ (ONES * 2), b' ' + 1) | below(word ^ (ONES * u64::from(b'\\')), 1);
        marks.trailing_zeros() as usize / 8
    };
    let (words, tail) = text.as_chunks();
    let mut firsts = words.iter().map(|word| first(u64::from_le_bytes(*word))).enumerate();
    match firsts.find(|(_, at)| *at < 8) {
        Some((word, at)) => Some(word * 8 + at),
        None => Some(words.len() * 8 + first(super::quick::word(tail))).filter(|&at| at < text.len()),
    }
}

/// Appends `bytes` in Base64, with padding.
pub fn write_base64(bytes: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + bytes.len().div_ceil(3) * 4, 0);
    base64::prelude::BASE64_STANDARD.encode_slice(bytes, &mut out[start..]).expect("room was made");
}

/// Whether `text` holds only Base64, in either alphabet, and white space.
pub fn is_base64(text: &[u8]) -> bool {
    text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/-_= \t\r\n".contains(byte))
}

/// Appends the bytes that Base64 `text` stands for, and tells whether all of it was Base64 or white space.
///
/// As lenient as Hive: both alphabets are read, other bytes are skipped, and the first `=` ends the data.
pub fn decode_base64(text: &[u8], out: &mut Vec<u8>) -> bool {
    let start = out.len();
    if base64::prelude::BASE64_STANDARD.decode_vec(text, out).is_ok() {
        return true;
    }
    out.truncate(start);
    let (mut bits, mut count, mut ended, mut clean) = (0u32, 0, false, true);
    for &byte in text {
        let sextet = match byte {
            b'A'..=b'Z' => byte - b'A',
            b'a'..=b'z' => byte - b'a' + 26,
            b'0'..=b'9' => byte - b'0' + 52,
            b'+' | b'-' => 62,
            b'/' | b'_' => 63,
            _ => {
                ended |= byte == b'=';
                clean &= matches!(byte, b'=' | b' ' | b'\t' | b'\n' | b'\r');
                continue;
            }
        };
        (bits, count) = (bits << 6 | u32::from(sextet), count + 6);
        if count >= 8 {
            count -= 8;
            out.extend((!ended).then_some((bits >> count) as u8));
        }
    }
    clean
}
