//! Marking the separators of delimited text.

use fearless_simd::Simd;

use crate::index::{Form, Splitter};
use crate::masks::{Escapes, Marker, Window};

/// A separator of one byte.
#[derive(Clone, Copy)]
pub(crate) struct Plain(pub u8);

impl Marker for Plain {
    #[inline(always)]
    fn mark<S: Simd>(&mut self, window: Window<'_, S>) -> u64 {
        window.find(self.0)
    }
}

impl Splitter for Plain {}

/// A separator of one byte, unless it is escaped.
#[derive(Clone, Copy)]
pub(super) struct Escaped(pub u8, pub Escapes);

impl Marker for Escaped {
    #[inline(always)]
    fn mark<S: Simd>(&mut self, window: Window<'_, S>) -> u64 {
        window.find(self.0) & !self.1.escaped(window)
    }
}

impl Splitter for Escaped {
    fn form(&self, _: bool) -> Form {
        if self.1.seen { Form::Escaped } else { Form::Plain }
    }
}

/// A separator of several bytes, unless its first is escaped.
#[derive(Clone, Copy)]
pub(super) struct Long<'a> {
    separator: &'a [u8],
    escapes: Option<Escapes>,
    /// Where the last one ended. The next cannot overlap it.
    free: usize,
}

impl<'a> Long<'a> {
    pub fn new(separator: &'a [u8], escape: Option<u8>) -> Self {
        Self { separator, escapes: escape.map(Escapes::new), free: 0 }
    }
}

impl Marker for Long<'_> {
    #[inline(always)]
    fn mark<S: Simd>(&mut self, window: Window<'_, S>) -> u64 {
        let mut candidates = !self.escapes.as_mut().map_or(0, |escapes| escapes.escaped(window));
        for (offset, &byte) in self.separator.iter().enumerate() {
            candidates &= window.advanced(offset).find(byte);
        }
        let mut marks = 0;
        while candidates != 0 {
            let place = candidates.trailing_zeros();
            if window.at + place as usize >= self.free {
                marks |= 1 << place;
                self.free = window.at + place as usize + self.separator.len();
            }
            candidates &= candidates - 1;
        }
        marks
    }
}

impl Splitter for Long<'_> {
    fn width(&self) -> usize {
        self.separator.len()
    }

    fn form(&self, _: bool) -> Form {
        if self.escapes.is_some_and(|escapes| escapes.seen) { Form::Escaped } else { Form::Plain }
    }
}
