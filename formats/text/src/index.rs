//! Where the fields of a block's records lie, found in one vector pass.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u32x8};
use hivelet_serde::{ReadRequest, Records, Span};

use crate::masks::{Marker, Window};

/// Marks the first byte of each separator in a record, and notes what else it met.
pub(crate) trait Splitter: Marker {
    /// How many bytes a separator has.
    fn width(&self) -> usize {
        1
    }

    /// Whether a field of the record may hold an escape, so that its text is not yet its value.
    fn saw_escape(&self) -> bool {
        false
    }

    /// Whether the marks can be trusted. `is_whole` says that the record was seen to its end.
    fn is_regular(&self, _is_whole: bool) -> bool {
        true
    }
}

/// The places of the first few fields of each record.
#[derive(Clone, Default)]
pub(crate) struct FieldIndex {
    /// For each record, where each field starts, and where one more would. Fields that it lacks start past its end.
    starts: Vec<u32>,
    stride: u32,
    width: u32,
    escaped: Vec<bool>,
}

/// Storing the marks of a window writes up to this many places, whatever their number.
const SPILL: usize = 64 + 8;

impl FieldIndex {
    /// How many fields of each record must be found for `request`.
    pub fn wanted(request: &ReadRequest) -> usize {
        request.columns().last().map_or(0, |last| last.index + 1)
    }

    /// Finds the first `count` fields, and says whether every record was [regular](Splitter::is_regular).
    pub fn build(&mut self, records: Records<'_>, count: usize, splitter: impl Splitter) -> bool {
        if count == 0 {
            return true;
        }
        (self.stride, self.width) = (count as u32 + 1, splitter.width() as u32);
        self.starts.resize(self.starts.len().max(records.len() * self.stride as usize + SPILL), 0);
        self.escaped.resize(records.len(), false);
        dispatch!(Level::new(), simd => self.scan(simd, records, splitter))
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, simd: S, records: Records<'_>, fresh: impl Splitter) -> bool {
        let (starts, stride, width, mut is_regular) = (&mut self.starts[..], self.stride as usize, self.width, true);
        for (row, (span, escaped)) in records.spans.iter().zip(&mut self.escaped).enumerate() {
            let (mut splitter, mut at, end) = (fresh, span.start as usize, span.end as usize);
            let (mut next, full) = (row * stride + 1, (row + 1) * stride);
            starts[next - 1] = span.start;
            while at < end && next < full {
                let marks = splitter.mark(Window::new(simd, records.bytes, at, end));
                if marks != 0 {
                    store(simd, marks, at as u32 + width, starts[next..].first_chunk_mut().expect("room to spill"));
                }
                next += marks.count_ones() as usize;
                at += 64;
            }
            if next < full {
                starts[next] = span.end + width;
                if next + 1 < full {
                    starts[next..full].fill(span.end + width);
                }
            }
            *escaped = splitter.saw_escape();
            is_regular &= splitter.is_regular(at >= end);
        }
        is_regular
    }

    /// Gives the field at `column` of a row. It ends before it starts if the record has no such field.
    #[inline(always)]
    pub fn column(&self, column: usize) -> impl Fn(u32) -> Span + Copy {
        let (starts, stride, width) = (&self.starts[column..], self.stride, self.width);
        move |row| {
            let at = row as usize * stride as usize;
            let [start, next] = starts[at..at + 2] else { unreachable!("two places") };
            Span { start, end: next - width }
        }
    }

    /// For each record, whether its splitter [saw an escape](Splitter::saw_escape).
    pub fn escaped(&self) -> &[bool] {
        &self.escaped
    }
}

/// For each byte, the places of its set bits.
static SET_BITS: [[u32; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut byte = 0;
    while byte < 256 {
        let (mut bits, mut count) = (byte as u8, 0);
        while bits != 0 {
            table[byte][count] = bits.trailing_zeros();
            bits &= bits - 1;
            count += 1;
        }
        byte += 1;
    }
    table
};

/// Stores `base` plus the place of each mark, with one vector store for each eight bits and no branch.
#[inline(always)]
fn store<S: Simd>(simd: S, marks: u64, base: u32, places: &mut [u32; SPILL]) {
    let (mut base, mut count) = (u32x8::splat(simd, base), 0);
    for bits in marks.to_le_bytes() {
        (base + u32x8::from_slice(simd, &SET_BITS[usize::from(bits)])).store_slice(&mut places[count..count + 8]);
        base += 8;
        count += bits.count_ones() as usize;
    }
}
