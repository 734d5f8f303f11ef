//! Text as bit masks: each bit stands for one of 64 bytes.
//!
//! Everything here is inlined into a `dispatch!`, which picks the vector instructions at run time.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

/// Up to 64 bytes of text.
#[derive(Clone, Copy)]
pub(crate) struct Window<'a, S: Simd> {
    pub bytes: u8x64<S>,
    /// The buffer that holds the text.
    pub buffer: &'a [u8],
    /// Where the window starts in it.
    pub at: usize,
    /// Where the text ends in it.
    end: usize,
    /// The bytes that belong to the text.
    pub live: u64,
}

impl<'a, S: Simd> Window<'a, S> {
    /// The bytes of `buffer` from `at`, and before `end`.
    #[inline(always)]
    pub fn new(simd: S, buffer: &'a [u8], at: usize, end: usize) -> Self {
        let bytes = match buffer.get(at..at + 64) {
            Some(bytes) => u8x64::from_slice(simd, bytes),
            None => u8x64::from_slice(simd, &padded(&buffer[at..])),
        };
        Self { bytes, buffer, at, end, live: if end - at < 64 { (1 << (end - at)) - 1 } else { u64::MAX } }
    }

    /// The window that starts `offset` bytes later.
    #[inline(always)]
    pub fn advanced(self, offset: usize) -> Self {
        Self::new(self.bytes.simd, self.buffer, self.end.min(self.at + offset), self.end)
    }

    /// Where `byte` is.
    #[inline(always)]
    pub fn find(self, byte: u8) -> u64 {
        self.bytes.simd_eq(byte).to_bitmask() & self.live
    }

    /// Where CR and LF are.
    #[inline(always)]
    pub fn line_ends(self) -> u64 {
        (self.bytes.simd_eq(b'\n') | self.bytes.simd_eq(b'\r')).to_bitmask() & self.live
    }
}

#[cold]
fn padded(rest: &[u8]) -> [u8; 64] {
    let mut bytes = [0; 64];
    bytes[..rest.len()].copy_from_slice(rest);
    bytes
}

/// Picks out bytes, such as separators, from one window after another. A fresh copy starts each text.
pub(crate) trait Marker: Copy {
    /// The marked bytes of the next window.
    fn mark<S: Simd>(&mut self, window: Window<'_, S>) -> u64;
}

/// Follows an escape character from window to window.
#[derive(Clone, Copy)]
pub(crate) struct Escapes {
    escape: u8,
    /// Whether the last window ended in an escape that is not itself escaped.
    pending: bool,
    /// Whether there was an escape so far.
    pub seen: bool,
}

impl Escapes {
    pub fn new(escape: u8) -> Self {
        Self { escape, pending: false, seen: false }
    }

    /// The bytes that follow an odd number of escapes.
    #[inline(always)]
    pub fn escaped<S: Simd>(&mut self, window: Window<'_, S>) -> u64 {
        const EVEN: u64 = u64::MAX / 3;
        let escapes = window.find(self.escape) & !u64::from(self.pending);
        let following = escapes << 1 | u64::from(self.pending);
        // Adding its first bit clears a run, which leaves the runs that start at an even place.
        let (even_runs, overflow) = escapes.overflowing_add(escapes & !following & !EVEN);
        self.pending = overflow;
        self.seen |= escapes != 0;
        (EVEN ^ even_runs << 1) & following
    }
}
