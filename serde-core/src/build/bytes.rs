//! Building the storage of a string column.

use std::mem::take;

use arrow_buffer::Buffer;

use crate::Bytes;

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
        // SAFETY: every view is zero, inline and zero-padded, or made by `push_view` for a range that lies in the
        // buffer it names. A buffer never shrinks below a range that a view names.
        unsafe { Bytes::new_unchecked(take(&mut self.views).into(), take(&mut self.full), None) }
    }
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
