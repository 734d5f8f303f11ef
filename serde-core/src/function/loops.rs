//! Helpers for kernels that loop over a block themselves.

use arrow_buffer::Buffer;
use fearless_simd::{Level, dispatch};

use crate::limits::BUILT_BLOCK;
use crate::{Bytes, INLINE_BYTES, Result};

/// Runs `work` with the widest vector instructions that the processor has. They reach only what is inlined into it.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    dispatch!(Level::new(), _simd => work())
}

/// A string for each of `rows` rows, which `write` adds to the end of a buffer.
///
/// The views are made afterwards, since a processor stalls when it reads as a word what it has just written in pieces.
#[inline(always)]
pub fn append_each(rows: usize, mut write: impl FnMut(usize, &mut Vec<u8>) -> Result<()>) -> Result<Bytes> {
    let (mut text, mut ends) = (Vec::with_capacity(16 * rows), Vec::with_capacity(rows));
    for row in 0..rows {
        write(row, &mut text)?;
        ends.push(text.len());
        // This also keeps each place within the 31 bits that a view has for it.
        BUILT_BLOCK.check(text.len())?;
    }
    let (views, buffers) = views_of(text, &ends);
    // SAFETY: `views_of` makes each view inline and padded with zeros, or of a range within the buffer that it names.
    Ok(unsafe { Bytes::new_unchecked(views.into(), buffers, None) })
}

fn views_of(mut text: Vec<u8>, ends: &[usize]) -> (Vec<u128>, Vec<Buffer>) {
    assert!(ends.is_sorted() && ends.last().unwrap_or(&0) == &text.len(), "a function only appends to its buffer");
    text.extend([0; 16]);
    let (mut views, mut start, mut longest) = (Vec::with_capacity(ends.len()), 0, 0);
    for &end in ends {
        let (len, head) = (end - start, u128::from_le_bytes(*text[start..].first_chunk().expect("the padding")));
        let inline = head & !(u128::MAX << (8 * len.min(INLINE_BYTES)));
        let placed = u128::from(head as u32) | (start as u128) << 64;
        views.push(len as u128 | std::hint::select_unpredictable(len <= INLINE_BYTES, inline, placed) << 32);
        (start, longest) = (end, longest.max(len));
    }
    (views, Vec::from_iter((longest > INLINE_BYTES).then(|| text.into())))
}
