//! Building the storage of a string column.

use std::mem::take;

use arrow_buffer::Buffer;

use super::batch::{Batch, LANES, Mask, lanes};
use crate::scalar::quick::{Words, word};
use crate::{Bytes, INLINE_BYTES, Span};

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
        if bytes.len() <= INLINE_BYTES {
            self.views.push(inline_view(bytes));
        } else {
            let start = self.open.len();
            self.open.extend_from_slice(bytes);
            self.push_view(bytes.len(), word(bytes) as u32, start);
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
        let (len, view) = (written.len(), (written.len() <= INLINE_BYTES).then(|| inline_view(written)));
        (self.open, self.views) = (open, views);
        if let Some(view) = view {
            self.open.truncate(start);
            self.views.push(view);
        } else {
            self.push_view(len, word(&self.open[start..]) as u32, start);
        }
        result
    }

    /// Makes a view in each lane, and returns the lanes of `wanted` where it is that of a copy of the field.
    ///
    /// Short and long strings mix at random, so all are first treated as short, and the long ones mended after.
    pub(super) fn make_views(&mut self, batch: &Batch<'_>, wanted: Mask, views: &mut [[u64; 2]; LANES]) -> Mask {
        batch.inline_views(views);
        for lane in lanes(wanted & !batch.shorter_than(INLINE_BYTES as i64 + 1)) {
            let start = self.open.len();
            append_padded(&mut self.open, batch.bytes, batch.span(lane));
            let view = self.view(self.open.len() - start, batch.heads[lane] as u32, start);
            views[lane] = [view as u64, (view >> 64) as u64];
        }
        wanted
    }

    /// # Safety
    /// The views must come from [`make_views`](Self::make_views), since the last [`finish`](Self::finish).
    pub(super) unsafe fn extend_views(&mut self, views: &[[u64; 2]]) {
        self.views.extend(views.iter().map(|&[low, high]| u128::from(low) | u128::from(high) << 64));
    }

    #[inline]
    fn push_view(&mut self, len: usize, prefix: u32, start: usize) {
        let view = self.view(len, prefix, start);
        self.views.push(view);
    }

    /// The view of the last `len` bytes of the open buffer.
    #[inline(always)]
    fn view(&mut self, len: usize, prefix: u32, start: usize) -> u128 {
        let len = i32::try_from(len).expect("a string is shorter than 2 GiB");
        let place = (self.full.len() as u128) << 64 | (start as u128) << 96;
        if self.open.len() >= BUFFER_LIMIT {
            self.close_buffer();
        }
        len as u128 | u128::from(prefix) << 32 | place
    }

    #[inline(never)]
    fn close_buffer(&mut self) {
        self.full.push(take(&mut self.open).into());
    }

    /// Cuts to `len` values, or grows to it with empty strings.
    pub fn resize(&mut self, len: usize) {
        self.views.resize(len, 0);
    }

    /// The value at `index`.
    pub fn get(&self, index: usize) -> &[u8] {
        let view = self.views[index];
        let len = view as u32 as usize;
        if len <= INLINE_BYTES {
            return &arrow_buffer::ToByteSlice::to_byte_slice(&self.views[index])[4..4 + len];
        }
        let buffer = self.full.get((view >> 64) as u32 as usize).map_or(&self.open[..], |full| full);
        &buffer[(view >> 96) as usize..][..len]
    }

    /// Hands over the values, and starts again.
    pub fn finish(&mut self) -> Bytes {
        self.last_size = self.open.len() + self.open.len() / 8;
        if !self.open.is_empty() {
            self.close_buffer();
        }
        // SAFETY: every view is zero, inline and zero-padded, or made for a range that lies in the
        // buffer it names. A buffer never shrinks below a range that a view names.
        unsafe { Bytes::new_unchecked(take(&mut self.views).into(), take(&mut self.full), None) }
    }
}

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
fn inline_view(bytes: &[u8]) -> u128 {
    let Words { head, next, len } = Words::of(bytes);
    u128::from(len) | u128::from(head) << 32 | u128::from(next) << 96
}
