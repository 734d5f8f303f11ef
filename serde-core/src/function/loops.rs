//! Helpers for kernels that loop over a block themselves.

use arrow_buffer::Buffer;
use fearless_simd::{Level, dispatch};

use crate::{Bytes, Error, Result};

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
    /// Views address their buffer with 31 bits.
    const BUFFER_LIMIT: usize = 1 << 30;
    let (mut views, mut buffers) = (Vec::with_capacity(rows), Vec::new());
    while views.len() < rows {
        let (mut text, mut ends) = (Vec::with_capacity(16 * rows), Vec::with_capacity(rows));
        for row in views.len()..rows {
            write(row, &mut text)?;
            ends.push(text.len());
            if text.len() >= BUFFER_LIMIT {
                break;
            }
        }
        add_views(text, &ends, &mut views, &mut buffers)?;
    }
    // SAFETY: `add_views` makes each view inline and padded with zeros, or of a range within the buffer that it names.
    Ok(unsafe { Bytes::new_unchecked(views.into(), buffers, None) })
}

fn add_views(mut text: Vec<u8>, ends: &[usize], views: &mut Vec<u128>, buffers: &mut Vec<Buffer>) -> Result<()> {
    const INLINE: usize = 12;
    if i32::try_from(text.len()).is_err() {
        return Err(Error::limit("a function built a string of more than 1 GiB"));
    }
    assert!(ends.is_sorted() && ends.last() == Some(&text.len()), "a function only appends to its buffer");
    text.extend([0; 16]);
    let (mut start, mut longest, buffer) = (0, 0, buffers.len() as u128);
    for &end in ends {
        let (len, head) = (end - start, u128::from_le_bytes(*text[start..].first_chunk().expect("the padding")));
        let inline = head & !(u128::MAX << (8 * len.min(INLINE)));
        let placed = u128::from(head as u32) | buffer << 32 | (start as u128) << 64;
        views.push(len as u128 | std::hint::select_unpredictable(len <= INLINE, inline, placed) << 32);
        (start, longest) = (end, longest.max(len));
    }
    buffers.extend((longest > INLINE).then(|| text.into()));
    Ok(())
}
