//! The rarer encodings. A page in one of them is rewritten as a plain page, so that all else has one path.

use hivelet_serde::{Result, limits};

use super::bits;
use crate::cursor::Cursor;
use crate::damaged;

/// DELTA_BINARY_PACKED: at most `limit` integers of `width` bytes.
pub fn integers(page: &[u8], limit: usize, width: usize) -> Result<Vec<u8>> {
    let values = deltas(&mut Cursor(page), limit)?;
    Ok(match width {
        4 => values.into_iter().map(|value| (value as i32).to_le_bytes()).collect::<Vec<_>>().into_flattened(),
        _ => values.into_iter().map(i64::to_le_bytes).collect::<Vec<_>>().into_flattened(),
    })
}

/// DELTA_LENGTH_BYTE_ARRAY or, where values `share` a prefix with the one before, DELTA_BYTE_ARRAY.
/// Values of a fixed `width` get no length before them.
pub fn strings(page: &[u8], limit: usize, share: bool, width: Option<usize>) -> Result<Vec<u8>> {
    let mut input = Cursor(page);
    let prefixes = if share { deltas(&mut input, limit)? } else { Vec::new() };
    let lengths = deltas(&mut input, limit)?;
    let (mut plain, mut previous) = (Vec::with_capacity(input.0.len() + 4 * lengths.len()), 0..0);
    for (index, length) in lengths.into_iter().enumerate() {
        let (prefix, suffix) =
            (prefixes.get(index).map_or(0, |&len| len as u32 as usize), input.take(length as u32 as usize)?);
        let len = prefix + suffix.len();
        if prefix > previous.len() || width.is_some_and(|width| width != len) {
            return Err(damaged("a string has an impossible length"));
        }
        limits::BLOCK.check_claim(plain.len() + len)?;
        if width.is_none() {
            plain.extend((len as u32).to_le_bytes());
        }
        plain.extend_from_within(previous.start..previous.start + prefix);
        plain.extend_from_slice(suffix);
        previous = plain.len() - len..plain.len();
    }
    Ok(plain)
}

/// BYTE_STREAM_SPLIT: the first bytes of all values, then the second, and so on.
pub fn interleave(page: &[u8], width: usize) -> Result<Vec<u8>> {
    if !page.len().is_multiple_of(width) {
        return Err(damaged("a page ends inside a value"));
    }
    let mut plain = vec![0; page.len()];
    for (position, stream) in page.chunks((page.len() / width).max(1)).enumerate() {
        plain.chunks_exact_mut(width).zip(stream).for_each(|(value, &byte)| value[position] = byte);
    }
    Ok(plain)
}

fn deltas(input: &mut Cursor<'_>, limit: usize) -> Result<Vec<i64>> {
    // A page of NULLs may have no header.
    if input.0.is_empty() {
        return Ok(Vec::new());
    }
    let [block, parts, count] = [input.unsigned()?, input.unsigned()?, input.unsigned()?].map(|n| n as u32 as usize);
    let (mut value, part_len) = (input.signed()?, block.checked_div(parts).unwrap_or(0));
    if count > limit || part_len == 0 || part_len % 8 != 0 {
        return Err(damaged("a page of deltas has an impossible header"));
    }
    limits::BLOCK.check_claim(8 * count)?;
    let mut values = vec![value; count.min(1)];
    while values.len() < count {
        let least = input.signed()?;
        for width in input.take(parts)?.iter().map(|&width| usize::from(width)) {
            let len = part_len.min(count - values.len());
            if len == 0 {
                break;
            } else if width > 64 {
                return Err(damaged("a bit width is over 64"));
            }
            let packed = input.0;
            input.take((part_len / 8 * width).min(packed.len()).max((len * width).div_ceil(8)))?;
            values.extend((0..len).map(|index| {
                value = value.wrapping_add(least).wrapping_add(bits::get_wide(packed, width, index) as i64);
                value
            }));
        }
    }
    Ok(values)
}
