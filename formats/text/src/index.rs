//! Where the fields of a block's records lie, found in one vector pass.

use fearless_simd::{Level, Simd, dispatch};
use hivelet_serde::bits::{SPILL, store_places};
use hivelet_serde::{ReadRequest, Records, Result, Span};

use crate::masks::{Marker, Window};

/// Marks the first byte of each separator in a record, and notes what else it met.
pub(crate) trait Splitter: Marker {
    /// How many bytes a separator has.
    fn width(&self) -> usize {
        1
    }

    /// What it met. `is_whole` says that the record was seen to its end.
    fn form(&self, _is_whole: bool) -> Form {
        Form::Plain
    }
}

/// The places of the first few fields of each record.
#[derive(Clone, Default)]
pub(crate) struct FieldIndex {
    /// For each record, where each field starts, and where one more would. Fields that it lacks start past its end.
    starts: Vec<u32>,
    stride: u32,
    width: u32,
    forms: Vec<Form>,
}

/// What a [`Splitter`] met in a record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Plain,
    /// A field may hold an escape, so that its text is not yet its value.
    Escaped,
    /// The marks cannot be trusted.
    Irregular,
}

/// So few fields are quicker to store one by one.
const FEW: usize = 4;

impl FieldIndex {
    /// How many fields of each record must be found for `request`.
    pub fn wanted(request: &ReadRequest) -> usize {
        request.columns().last().map_or(0, |last| last.index + 1)
    }

    /// Finds the first `count` fields.
    pub fn build(&mut self, records: Records<'_>, count: usize, splitter: impl Splitter) {
        self.forms.clear();
        if count == 0 {
            return;
        }
        (self.stride, self.width) = (count as u32 + 1, splitter.width() as u32);
        // A column may be asked for even if there are no records.
        self.starts.resize(self.starts.len().max(records.len().max(1) * self.stride as usize + SPILL), 0);
        self.forms.resize(records.len(), Form::Plain);
        match count <= FEW {
            true => dispatch!(Level::new(), simd => self.scan::<_, true>(simd, records, splitter)),
            false => dispatch!(Level::new(), simd => self.scan::<_, false>(simd, records, splitter)),
        }
    }

    #[inline(always)]
    fn scan<S: Simd, const IS_FEW: bool>(&mut self, simd: S, records: Records<'_>, fresh: impl Splitter) {
        let (starts, stride, width) = (&mut self.starts[..], self.stride as usize, self.width);
        for (row, (span, form)) in records.spans.iter().zip(&mut self.forms).enumerate() {
            let (mut splitter, mut at, end) = (fresh, span.start as usize, span.end as usize);
            let (mut next, full) = (row * stride + 1, (row + 1) * stride);
            starts[next - 1] = span.start;
            while at < end && next < full {
                let marks = splitter.mark(Window::new(simd, records.bytes, at, end));
                let places = starts[next..].first_chunk_mut().expect("room to spill");
                if IS_FEW {
                    store_few(marks, at as u32 + width, places);
                } else if marks != 0 {
                    store_places(marks, at as u32 + width, places);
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
            *form = splitter.form(at >= end);
        }
    }

    /// Finds the fields of the irregular records again, one by one. `end_of` gives where the field that starts at an
    /// offset of a record ends.
    pub fn mend(&mut self, records: Records<'_>, mut end_of: impl FnMut(&[u8], usize) -> Result<usize>) -> Result<()> {
        let rows = self.starts.chunks_exact_mut(self.stride.max(1) as usize).zip(&self.forms).enumerate();
        for (row, (starts, _)) in rows.filter(|(_, (_, form))| **form == Form::Irregular) {
            let (record, mut at) = (records.get(row), 0);
            for start in &mut starts[1..] {
                if at <= record.len() {
                    at =
                        end_of(record, at).map_err(|error| error.at(records.origin.locate(row)))? + self.width as usize;
                }
                *start = records.spans[row].start + at as u32;
            }
        }
        Ok(())
    }

    /// Gives each blank record no field, where it had an empty one.
    pub fn clear_blank(&mut self, records: Records<'_>) {
        for (row, span) in records.spans[..self.forms.len()].iter().enumerate() {
            if span.start == span.end {
                self.starts[row * self.stride as usize] = span.end + self.width;
            }
        }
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

    /// The form of each record.
    pub fn forms(&self) -> &[Form] {
        &self.forms
    }
}

/// Stores `base` plus the place of each of the first [`FEW`] marks.
#[inline(always)]
fn store_few(mut marks: u64, base: u32, places: &mut [u32; SPILL]) {
    for place in &mut places[..FEW] {
        *place = base + marks.trailing_zeros();
        marks &= marks.wrapping_sub(1);
    }
}
