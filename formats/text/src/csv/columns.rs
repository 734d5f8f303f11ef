//! Reading the fields of a block of CSV, a column at a time.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use hivelet_serde::{ColumnBuilder, DataType, ReadRequest, Records, Slot, Span};

use super::Punctuation;
use crate::index::{FieldIndex, Form};
use crate::masks::{Escapes, Window};

/// The fields of some records.
#[derive(Clone)]
pub(super) struct Columns {
    punctuation: Punctuation,
    pub index: FieldIndex,
    /// Whether so many records have doubled quotes that it pays to undo those of a whole column at once.
    is_dense: bool,
    /// The values of such a column, and the place of each row's, if it is there.
    values: Vec<u8>,
    places: Vec<Option<Span>>,
}

impl Columns {
    pub fn new(punctuation: Punctuation) -> Self {
        Self { punctuation, index: FieldIndex::default(), is_dense: false, values: Vec::new(), places: Vec::new() }
    }

    /// Finds the fields that `request` reads. Those of a record with a quote in an odd place need mending.
    pub fn find(&mut self, records: Records<'_>, request: &ReadRequest) {
        self.punctuation.index(&mut self.index, records, FieldIndex::wanted(request));
        self.is_dense = 16 * self.index.forms().iter().filter(|&&form| form == Form::Escaped).count() > records.len();
    }

    /// Appends one column. `read` gets the row and place of each field whose value is not simply its text, with or
    /// without quotes around it, and of every field unless the type `defers` to the core's parsers.
    pub fn read(
        &mut self,
        bytes: &[u8],
        (column, rows): (usize, &[u32]),
        (null, defers): (Option<&[u8]>, bool),
        builder: &mut ColumnBuilder,
        read: &mut dyn FnMut(usize, Form, Span, Slot<'_>),
    ) {
        let Self { punctuation, index, is_dense, values, places } = self;
        let (field, forms, quote) = (index.column(column), index.forms(), punctuation.quote);
        let other = &mut |row: u32, slot: Slot<'_>| {
            if field(row).start <= field(row).end {
                read(row as usize, forms[row as usize], field(row), slot);
            }
        };
        if !defers {
            builder.reserve(rows.len());
            return rows.iter().for_each(|&row| other(row, builder.push()));
        }
        // Only strings can hold a quote, so in other columns one that is not looked for is still noticed.
        let is_text = builder.data_type().is_text() || *builder.data_type() == DataType::Binary;
        if !is_text && rows.iter().take(8).all(|&row| bytes.get(field(row).start as usize) != Some(&quote)) {
            return builder.extend_fields(bytes, null, rows, move |row| Some(field(row)), other);
        }
        let null_len = null.map_or(u32::MAX, |null| null.len() as u32);
        let inside_quotes = move |row: u32| {
            let Span { start, end } = field(row);
            let is_quoted = (bytes.get(start as usize) == Some(&quote)) & (start < end);
            let inner = Span { start: start + u32::from(is_quoted), end: end - u32::from(is_quoted) };
            // In quotes, the NULL marker is text.
            (!(is_quoted & (inner.end.wrapping_sub(inner.start) == null_len))).then_some(inner)
        };
        if !(is_text && *is_dense) {
            let plain = move |row: u32| inside_quotes(row).filter(|_| !is_text | (forms[row as usize] == Form::Plain));
            return builder.extend_fields(bytes, null, rows, plain, other);
        }
        let mut len = 0;
        values.resize(values.len().max(rows.iter().map(|&row| field(row).range().len()).sum::<usize>() + 128), 0);
        places.resize(forms.len(), None);
        dispatch!(Level::new(), simd => for &row in rows {
            places[row as usize] = match inside_quotes(row) {
                Some(inner) if forms[row as usize] != Form::Irregular => punctuation.undouble(simd, bytes, inner, values, &mut len),
                _ => None,
            };
        });
        builder.extend_fields(values, null, rows, |row| places[row as usize], other);
    }
}

impl Punctuation {
    /// Puts `text` at `len` of `out` without the second of each two quotes, and gives its new place, unless it holds an
    /// escape. Each piece is copied with what follows it, so `out` needs room to spare.
    #[inline(always)]
    fn undouble<S: Simd>(self, simd: S, bytes: &[u8], text: Span, out: &mut [u8], len: &mut usize) -> Option<Span> {
        let (mut end, mut pairs) = (*len, Escapes::new(self.quote));
        for at in text.range().step_by(64) {
            let window = Window::new(simd, bytes, at, text.end as usize);
            if let Some(escape) = self.escape
                && window.find(escape) != 0
            {
                return None;
            }
            let mut dropped = pairs.escaped(window) & window.live;
            window.bytes.store_slice(&mut out[end..end + 64]);
            while dropped != 0 {
                let place = dropped.trailing_zeros() as usize;
                window.advanced(place + 1).bytes.store_slice(&mut out[end.wrapping_add(place)..][..64]);
                (end, dropped) = (end.wrapping_sub(1), dropped & (dropped - 1));
            }
            end = end.wrapping_add(window.live.count_ones() as usize);
        }
        Some(if text.start <= text.end { Span::new(std::mem::replace(len, end)..end) } else { Span::NULL })
    }
}
