//! Following quotes through CSV, 64 bytes at a time: to find records, and to find their fields.

use fearless_simd::Simd;
use hivelet_serde::{Error, Framing, Location, Result, Span};

use super::Punctuation;
use crate::container::{decided, frame_lines};
use crate::index::{Form, Splitter};
use crate::masks::{Escapes, Marker, Window};

/// A quote that never closes makes the rest of a file one record, which must be refused before it fills the memory.
const MAX_MULTILINE_BYTES: usize = 64 << 20;

/// What one window passes to the next.
#[derive(Clone, Copy)]
struct Quotes<const ESCAPES: bool> {
    quote: u8,
    escapes: Escapes,
    /// All ones if the last window ended inside quotes.
    inside: u64,
    /// 1 if a quote may open at the first byte.
    may_open: u64,
}

/// One window's quotes, if each opens or closes in turn.
struct Pairing {
    /// From each opening quote up to its closing one.
    inside: u64,
    closing: u64,
    /// Opening quotes that neither start a field nor follow a closing one.
    stray: u64,
}

impl<const ESCAPES: bool> Quotes<ESCAPES> {
    fn new(punctuation: &Punctuation) -> Self {
        let escapes = Escapes::new(punctuation.escape.unwrap_or_default());
        Self { quote: punctuation.quote, escapes, inside: 0, may_open: 1 }
    }

    /// The quotes that are not escaped.
    #[inline(always)]
    fn find<S: Simd>(&mut self, window: Window<'_, S>) -> u64 {
        window.find(self.quote) & if ESCAPES { !self.escapes.escaped(window) } else { u64::MAX }
    }

    /// Moves past a window that lies outside quotes and has none, as most do, and says whether it was one.
    #[inline(always)]
    fn pass(&mut self, quotes: u64, breaks: u64) -> bool {
        let is_plain = quotes | self.inside == 0;
        if is_plain {
            self.may_open = breaks >> 63;
        }
        is_plain
    }

    /// `breaks` are the bytes after which a field starts.
    #[inline(always)]
    fn pair(&self, quotes: u64, breaks: u64) -> Pairing {
        let parity = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |parity, shift| parity ^ parity << shift);
        let inside = parity ^ self.inside;
        let closing = quotes & !inside;
        Pairing { inside, closing, stray: quotes & inside & !((breaks | closing) << 1 | self.may_open) }
    }

    #[inline(always)]
    fn advance(&mut self, pairing: &Pairing, breaks: u64) {
        self.inside = (pairing.inside as i64 >> 63) as u64;
        self.may_open = (breaks | pairing.closing) >> 63;
    }
}

/// Marks the line ends outside quoted fields. A quote in the middle of a field opens nothing.
#[derive(Clone, Copy)]
struct RecordEnds<const ESCAPES: bool> {
    punctuation: Punctuation,
    quotes: Quotes<ESCAPES>,
}

impl<const ESCAPES: bool> Marker for RecordEnds<ESCAPES> {
    #[inline(always)]
    fn mark<S: Simd>(&mut self, window: Window<'_, S>) -> u64 {
        let (line_ends, mut quotes) = (window.line_ends(), self.quotes.find(window));
        let mut breaks = line_ends | window.find(self.punctuation.separator);
        if self.quotes.pass(quotes, breaks) {
            return line_ends;
        }
        let mut pairing = self.quotes.pair(quotes, breaks);
        while pairing.stray != 0 {
            let place = pairing.stray.trailing_zeros();
            if !self.punctuation.opens_after(&window.buffer[..window.at + place as usize]) {
                quotes ^= 1 << place;
            } else if place == 0 {
                self.quotes.may_open = 1;
            } else {
                breaks |= 1 << (place - 1);
            }
            pairing = self.quotes.pair(quotes, breaks);
        }
        self.quotes.advance(&pairing, breaks);
        line_ends & !pairing.inside
    }
}

impl Punctuation {
    /// Whether a quote opens a field although only blanks, and not the field's start, come just before it.
    #[cold]
    fn opens_after(self, before: &[u8]) -> bool {
        let last = before.iter().rfind(|&&byte| byte == self.separator || !matches!(byte, b' ' | b'\t'));
        self.allows_indent && last.is_none_or(|&byte| byte == self.separator || matches!(byte, b'\n' | b'\r'))
    }

    fn frame_with<const ESCAPES: bool>(self, bytes: &[u8], at_end: bool, spans: &mut Vec<Span>) -> Result<usize> {
        let mut ends = RecordEnds::<ESCAPES> { punctuation: self, quotes: Quotes::new(&self) };
        let framed = frame_lines(&mut ends, bytes, at_end, spans);
        if bytes.len() > MAX_MULTILINE_BYTES {
            for span in spans.iter().chain([&Span::new(framed..bytes.len())]) {
                check_length(&bytes[span.range()]).map_err(|error| error.at(Location::Byte(span.start.into())))?;
            }
        }
        match spans.pop_if(|_| at_end && ends.quotes.inside != 0) {
            Some(last) => Err(unclosed().at(Location::Byte(last.start.into()))),
            None => Ok(framed),
        }
    }
}

/// Fails if `record` spans lines and is past the limit.
#[inline]
pub(super) fn check_length(record: &[u8]) -> Result<()> {
    if record.len() <= MAX_MULTILINE_BYTES || memchr::memchr2(b'\n', b'\r', record).is_none() {
        return Ok(());
    }
    let limit = MAX_MULTILINE_BYTES >> 20;
    Err(Error::limit(format!("a CSV record that spans lines may be at most {limit} MiB long; is a quote left open?")))
}

pub(super) fn unclosed() -> Error {
    Error::malformed("a quoted field of the record that starts here never closes")
}

impl Framing for Punctuation {
    fn frame(&self, bytes: &[u8], at_end: bool, spans: &mut Vec<Span>) -> Result<usize> {
        match self.escape {
            Some(_) => self.frame_with::<true>(bytes, at_end, spans),
            None => self.frame_with::<false>(bytes, at_end, spans),
        }
    }

    fn boundary(&self, bytes: &[u8]) -> Result<usize> {
        self.frame_to_boundary(bytes, &mut Vec::new())
    }

    /// A quote between a field's edge and its text shows whether it opens or closes, and so what those before it did.
    fn likely_start(&self, bytes: &[u8]) -> Option<usize> {
        let is_edge = |byte: u8| byte == self.separator || matches!(byte, b'\n' | b'\r');
        let mut is_inside = memchr::memchr_iter(self.quote, bytes).enumerate().find_map(|(earlier, at)| {
            let &[before, _, after] = bytes.get(at.checked_sub(1)?..)?.first_chunk()?;
            let is_paired = before == self.quote || after == self.quote || Some(before) == self.escape;
            (!is_paired && is_edge(before) != is_edge(after)).then_some(is_edge(after) != (earlier % 2 == 1))
        })?;
        let is_record_end = |&at: &usize| {
            is_inside ^= bytes[at] == self.quote;
            bytes[at] == b'\n' && !is_inside
        };
        memchr::memchr2_iter(self.quote, b'\n', bytes).find(is_record_end).map(|at| at + 1)
    }

    fn frame_to_boundary(&self, bytes: &[u8], spans: &mut Vec<Span>) -> Result<usize> {
        self.frame(decided(bytes), false, spans)
    }
}

/// Marks the separators outside quotes, in a record whose fields are each quoted whole or not at all.
#[derive(Clone, Copy)]
pub(super) struct Separators<const ESCAPES: bool> {
    separator: u8,
    quotes: Quotes<ESCAPES>,
    /// 1 if the last window ended in a closing quote.
    closed: u64,
    doubled: u64,
    misplaced: u64,
}

impl<const ESCAPES: bool> Separators<ESCAPES> {
    pub fn new(punctuation: &Punctuation) -> Self {
        Self { separator: punctuation.separator, quotes: Quotes::new(punctuation), closed: 0, doubled: 0, misplaced: 0 }
    }
}

impl<const ESCAPES: bool> Marker for Separators<ESCAPES> {
    #[inline(always)]
    fn mark<S: Simd>(&mut self, window: Window<'_, S>) -> u64 {
        let (separators, quotes) = (window.find(self.separator), self.quotes.find(window));
        if self.quotes.pass(quotes | self.closed, separators) {
            return separators;
        }
        let pairing = self.quotes.pair(quotes, separators);
        let after_closing = pairing.closing << 1 | self.closed;
        self.doubled |= after_closing & quotes;
        self.misplaced |= pairing.stray | (after_closing & window.live & !(separators | quotes));
        self.closed = pairing.closing >> 63;
        self.quotes.advance(&pairing, separators);
        separators & !pairing.inside
    }
}

impl<const ESCAPES: bool> Splitter for Separators<ESCAPES> {
    #[inline(always)]
    fn form(&self, is_whole: bool) -> Form {
        if self.misplaced != 0 || (is_whole && self.quotes.inside != 0) {
            Form::Irregular
        } else if self.doubled != 0 || self.quotes.escapes.seen {
            Form::Escaped
        } else {
            Form::Plain
        }
    }
}
