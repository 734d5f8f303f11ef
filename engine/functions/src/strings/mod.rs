//! Strings. Positions and lengths count characters, from 1.

mod build;
pub(crate) mod case;
mod patterns;
mod search;
mod words;

use hivelet_serde::DataType;
use hivelet_serde::function::Functions;

pub(crate) fn register(functions: &mut Functions) {
    search::register(functions);
    build::register(functions);
    case::register(functions);
    patterns::register(functions);
    words::register(functions);
}

fn declared_length(data_type: &DataType) -> Option<u64> {
    match *data_type {
        DataType::Char(length) => Some(length.into()),
        DataType::Varchar(length) => Some(length.into()),
        _ => None,
    }
}

/// VARCHAR if it can have this length, else STRING. Hive calls some results CHAR, but prints them with no padding.
fn bounded_text(length: Option<u64>) -> DataType {
    length.and_then(|length| DataType::varchar(length).ok()).unwrap_or(DataType::String)
}

#[inline(always)]
pub(crate) fn starts_char(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}

#[inline]
pub(crate) fn char_count(text: &[u8]) -> usize {
    if text.is_ascii() { text.len() } else { text.iter().filter(|&&byte| starts_char(byte)).count() }
}

/// The bytes of each character.
fn chars(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.chunk_by(|_, &next| !starts_char(next))
}

/// Splits `text` after `count` characters, or at its end.
#[inline]
fn split_chars(text: &[u8], count: usize) -> (&[u8], &[u8]) {
    let (head, rest) = text.split_at(count.min(text.len()));
    if head.is_ascii() { (head, rest) } else { text.split_at(hivelet_serde::scalar::truncate_chars(text, count).len()) }
}

pub(crate) fn join<'a>(parts: impl Iterator<Item = &'a [u8]>, separator: &[u8], out: &mut Vec<u8>) {
    for (index, part) in parts.enumerate() {
        out.extend_from_slice(if index == 0 { b"" } else { separator });
        out.extend_from_slice(part);
    }
}

pub(crate) fn push_char(character: char, out: &mut Vec<u8>) {
    out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}
