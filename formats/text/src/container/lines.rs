//! Finding where lines end.

use fearless_simd::{Level, Simd, dispatch};
use hivelet_serde::{Framing, Result, Span};
use memchr::memmem::Finder;

use crate::masks::{Marker, Window};

/// Lines that end in LF, CR or CRLF.
#[derive(Clone, Copy)]
pub(super) struct Lines;

impl Marker for Lines {
    #[inline(always)]
    fn mark<S: Simd>(&mut self, window: Window<'_, S>) -> u64 {
        window.line_ends()
    }
}

impl Framing for Lines {
    fn frame(&self, bytes: &[u8], at_end: bool, spans: &mut Vec<Span>) -> Result<usize> {
        Ok(frame_lines(&mut Self, bytes, at_end, spans))
    }

    fn boundary(&self, bytes: &[u8]) -> Result<usize> {
        Ok(memchr::memrchr2(b'\n', b'\r', decided(bytes)).map_or(0, |last| last + 1))
    }
}

/// Leaves out a last CR, since an LF may follow it.
pub(crate) fn decided(bytes: &[u8]) -> &[u8] {
    bytes.strip_suffix(b"\r").unwrap_or(bytes)
}

/// Does the work of [`Framing::frame`] for records that end at the CRs and LFs that `line_ends` marks.
pub(crate) fn frame_lines(line_ends: &mut impl Marker, bytes: &[u8], at_end: bool, spans: &mut Vec<Span>) -> usize {
    let rest = dispatch!(Level::new(), simd => complete_lines(simd, line_ends, bytes, spans));
    if at_end && rest < bytes.len() {
        spans.push(Span::new(rest..bytes.len()));
        return bytes.len();
    }
    rest
}

#[inline(always)]
fn complete_lines<S: Simd, M: Marker>(simd: S, line_ends: &mut M, bytes: &[u8], spans: &mut Vec<Span>) -> usize {
    const STRIP: usize = 2048;
    let (mut marker, mut ends, mut start) = (*line_ends, [0u32; 2 * STRIP], 0);
    for strip in (0..bytes.len()).step_by(STRIP) {
        let mut count = 0;
        for at in (strip..bytes.len().min(strip + STRIP)).step_by(64) {
            let mut marks = marker.mark(Window::new(simd, bytes, at, bytes.len()));
            // Two places are stored whether or not they are there: a branch on that would be mispredicted.
            let mut next = count;
            count += marks.count_ones() as usize;
            loop {
                for end in &mut ends[next % STRIP..][..2] {
                    *end = at as u32 + marks.trailing_zeros();
                    marks &= marks.wrapping_sub(1);
                }
                next += 2;
                if marks == 0 {
                    break;
                }
            }
        }
        for &end in &ends[..count] {
            let end = end as usize;
            if end != start || !bytes[..=end].ends_with(b"\r\n") {
                spans.push(Span::new(start..end));
            }
            start = end + 1;
        }
    }
    *line_ends = marker;
    start
}

/// Lines that end in the string of `textinputformat.record.delimiter`.
pub(super) struct Terminated(pub Finder<'static>);

impl Framing for Terminated {
    fn frame(&self, bytes: &[u8], at_end: bool, spans: &mut Vec<Span>) -> Result<usize> {
        let mut start = 0;
        for end in self.0.find_iter(bytes) {
            spans.push(Span::new(start..end));
            start = end + self.0.needle().len();
        }
        if at_end && start < bytes.len() {
            spans.push(Span::new(start..bytes.len()));
            start = bytes.len();
        }
        Ok(start)
    }
}
