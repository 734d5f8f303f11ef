//! Building the storage of a string column.

use std::hint::select_unpredictable;
use std::mem::take;

use arrow_buffer::Buffer;

use crate::scalar::quick;
use crate::{Bytes, Span};

/// A view holds this many bytes itself.
const INLINE: usize = 12;
/// Views address their buffer with 31 bits.
const BUFFER_LIMIT: usize = 1 << 30;

/// Builds [`Bytes`] with no NULLs.
#[derive(Default)]
pub struct BytesBuilder {
    views: Vec<u128>,
    full: Vec<Buffer>,
    open: Vec<u8>,
    last_size: usize,
}

impl BytesBuilder {
    /// Makes room for `count` more values, and for as much text as the last column held.
    pub fn reserve(&mut self, count: usize) {
        self.views.reserve(count);
        self.open.reserve(take(&mut self.last_size));
    }

    /// Appends a copy of `bytes`.
    #[inline]
    pub fn push(&mut self, bytes: &[u8]) {
        if bytes.len() <= INLINE {
            self.views.push(inline_view(bytes));
        } else {
            let start = self.open.len();
            self.open.extend_from_slice(bytes);
            self.push_view(bytes.len(), word(bytes, 0), start);
        }
    }

    /// Appends the bytes that `write` adds to the end of a buffer. It must leave the earlier bytes alone.
    #[inline]
    pub fn push_with<R>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> R) -> R {
        let start = self.open.len();
        // The buffer is out of reach while `write` runs, so views never outlive their bytes, even in a panic.
        let (mut open, views) = (take(&mut self.open), take(&mut self.views));
        let result = write(&mut open);
        let written = &open[start..];
        let (len, view) = (written.len(), (written.len() <= INLINE).then(|| inline_view(written)));
        (self.open, self.views) = (open, views);
        if let Some(view) = view {
            self.open.truncate(start);
            self.views.push(view);
        } else {
            self.push_view(len, word(&self.open, start), start);
        }
        result
    }

    /// Appends a copy of `bytes[span(index)]` for each index below `count`, until there is no span or a very long one.
    /// Returns how many it appended.
    ///
    /// Short and long strings mix at random, so views are made with no branch on the length, and the long strings
    /// are copied afterwards.
    #[inline(always)]
    pub(super) fn extend_from_spans(
        &mut self,
        bytes: &[u8],
        count: usize,
        mut span: impl FnMut(usize) -> Option<Span>,
    ) -> usize {
        const BATCH: usize = 32;
        const LONGEST: u32 = 1 << 24;
        let (mut views, mut long, mut done) = ([0; BATCH], [Span::default(); BATCH], 0);
        while done < count && self.open.len() < BUFFER_LIMIT {
            let (mut len, mut long_len) = (0, 0);
            let mut place = self.full.len() as u64 | (self.open.len() as u64) << 32;
            while len < BATCH.min(count - done) {
                let Some(span) = span(done + len) else { break };
                let size = span.end.wrapping_sub(span.start);
                if size > LONGEST {
                    break;
                }
                let (rest, is_long) = (bytes.get(span.start as usize..).unwrap_or_default(), size as usize > INLINE);
                let (prefix, suffix) = match rest.first_chunk::<INLINE>() {
                    Some(text) => (word(text, 0), quick::word(&text[4..])),
                    None => (quick::word(rest) as u32, quick::word(rest.get(4..).unwrap_or_default())),
                };
                let (prefix_mask, suffix_mask) = INLINE_MASKS[INLINE.min(size as usize)];
                let low = u64::from(size) | u64::from(prefix & prefix_mask) << 32;
                views[len] =
                    u128::from(low) | u128::from(select_unpredictable(is_long, place, suffix & suffix_mask)) << 64;
                long[long_len % BATCH] = span;
                long_len += usize::from(is_long);
                place += select_unpredictable(is_long, u64::from(size) << 32, 0);
                len += 1;
            }
            long[..long_len].iter().for_each(|&span| append_padded(&mut self.open, bytes, span));
            self.views.extend_from_slice(&views[..len]);
            done += len;
            if len < BATCH {
                break;
            }
        }
        done
    }

    pub(super) fn len(&self) -> usize {
        self.views.len()
    }

    #[inline]
    fn push_view(&mut self, len: usize, prefix: u32, start: usize) {
        let len = i32::try_from(len).expect("a string is shorter than 2 GiB");
        let place = (self.full.len() as u128) << 64 | (start as u128) << 96;
        self.views.push(len as u128 | u128::from(prefix) << 32 | place);
        if self.open.len() >= BUFFER_LIMIT {
            self.full.push(take(&mut self.open).into());
        }
    }

    /// Cuts to `len` values, or grows to it with empty strings.
    pub fn resize(&mut self, len: usize) {
        self.views.resize(len, 0);
    }

    /// The value at `index`.
    pub fn get(&self, index: usize) -> &[u8] {
        let view = self.views[index];
        let len = view as u32 as usize;
        if len <= INLINE {
            return &arrow_buffer::ToByteSlice::to_byte_slice(&self.views[index])[4..4 + len];
        }
        let buffer = self.full.get((view >> 64) as u32 as usize).map_or(&self.open[..], |full| full);
        &buffer[(view >> 96) as usize..][..len]
    }

    /// Hands over the values, and starts again.
    pub fn finish(&mut self) -> Bytes {
        self.last_size = self.open.len() + self.open.len() / 8;
        if !self.open.is_empty() {
            self.full.push(take(&mut self.open).into());
        }
        // SAFETY: every view is zero, inline and zero-padded, or made for a range that lies in the
        // buffer it names. A buffer never shrinks below a range that a view names.
        unsafe { Bytes::new_unchecked(take(&mut self.views).into(), take(&mut self.full), None) }
    }
}

/// For each length that a view holds itself, which bits of its first four and its last eight bytes are text.
static INLINE_MASKS: [(u32, u64); INLINE + 1] = {
    let mut masks = [(0, 0); INLINE + 1];
    let mut len = 0;
    while len <= INLINE {
        let mask = (1u128 << (8 * len)) - 1;
        masks[len] = (mask as u32, (mask >> 32) as u64);
        len += 1;
    }
    masks
};

/// Copying a fixed 64 bytes and dropping the excess is quicker than a `memcpy` of a length that varies.
#[inline(always)]
fn append_padded(buffer: &mut Vec<u8>, bytes: &[u8], span: Span) {
    let (text, end) = (&bytes[span.range()], buffer.len() + span.range().len());
    match bytes[span.start as usize..].first_chunk::<64>() {
        Some(padded) if text.len() <= 64 => buffer.extend_from_slice(padded),
        _ => buffer.extend_from_slice(text),
    }
    buffer.truncate(end);
}

#[inline(always)]
fn word(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(bytes[at..at + 4].try_into().expect("four bytes"))
}

/// Overlapping loads copy a short string faster than a call to `memcpy`.
#[inline(always)]
fn inline_view(bytes: &[u8]) -> u128 {
    let len = bytes.len();
    let (low, high) = if len >= 8 {
        let low = u64::from(word(bytes, 0)) | u64::from(word(bytes, 4)) << 32;
        (low, u64::from(word(bytes, len - 4)) >> (8 * (INLINE - len)))
    } else if len >= 4 {
        (u64::from(word(bytes, 0)) | u64::from(word(bytes, len - 4)) << (8 * (len - 4)), 0)
    } else if len > 0 {
        let placed = |at: usize| u64::from(bytes[at]) << (8 * at);
        (placed(0) | placed(len / 2) | placed(len - 1), 0)
    } else {
        (0, 0)
    };
    len as u128 | u128::from(low) << 32 | u128::from(high) << 96
}
