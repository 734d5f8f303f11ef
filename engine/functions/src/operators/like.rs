//! `LIKE`.

use arrow_buffer::BooleanBuffer;
use hivelet_serde::function::{Call, Functions, Memo, Scalar, either_null};
use hivelet_serde::scalar::truncate_chars;
use hivelet_serde::{Bytes, Values};
use memchr::memmem::Finder;

use super::logic::booleans;
use super::loops::spread;
use super::occurrences::containing;

pub(super) fn register(functions: &mut Functions) {
    let description =
        "Whether the whole text matches. `%` is any text and `_` one character, unless after a backslash.";
    let bind = |call: &Call| match call.constant(1).and_then(|pattern| pattern.as_bytes()) {
        Some(pattern) => {
            let (pattern, Scalar { arguments, result, .. }) =
                (Pattern::new(pattern), call.map(|_: &[u8], _: &[u8]| true)?);
            Ok(Scalar::blocks(arguments, result, move |arguments, rows| {
                let Values::Bytes(texts) = arguments[0].values() else { unreachable!("cast to a string") };
                Ok(booleans(spread(pattern.select(texts), rows), either_null(arguments, rows)))
            }))
        }
        None => {
            let mut patterns = Memo::default();
            call.map(move |text: &[u8], pattern: &[u8]| {
                patterns.get(pattern, |_| Ok(Pattern::new(pattern))).map(|pattern| pattern.matches(text))
            })
        }
    };
    functions.scalar("text LIKE pattern", description, bind).named("like");
}

/// The parts of a pattern between its `%` signs. Each is matched as early as it can be, so there is no backtracking.
#[derive(Clone)]
struct Pattern {
    first: Part,
    /// Each comes after a search for its head.
    middle: Vec<(Finder<'static>, Part)>,
    /// What follows the last `%`, if there is one.
    last: Option<Part>,
}

/// Text, and then each run of text that follows a `_`.
#[derive(Clone, Default)]
struct Part {
    head: Vec<u8>,
    after_wildcards: Vec<Vec<u8>>,
}

impl Pattern {
    fn new(mut pattern: &[u8]) -> Self {
        let (mut parts, mut part) = (Vec::new(), Part::default());
        while let Some(&byte) = pattern.split_off_first() {
            match (byte, pattern.first()) {
                (b'%', _) => parts.push(std::mem::take(&mut part)),
                (b'_', _) => part.after_wildcards.push(Vec::new()),
                (b'\\', Some(b'%' | b'_')) => part.open_text().extend(pattern.split_off_first()),
                _ => part.open_text().push(byte),
            }
        }
        let mut parts = parts.into_iter();
        let Some(first) = parts.next() else { return Self { first: part, middle: Vec::new(), last: None } };
        let middle = parts.map(|part| (Finder::new(&part.head).into_owned(), part)).collect();
        Self { first, middle, last: Some(part) }
    }

    /// Where a match may start anywhere, a search for the longest plain run rules out most rows first.
    fn select(&self, texts: &Bytes) -> BooleanBuffer {
        let (rows, matches) = (texts.views().len(), |row| self.matches(texts.value(row)));
        let longest = self.middle.iter().max_by_key(|(_, part)| part.head.len());
        let Some((head, part)) = longest.filter(|_| self.first.is_empty()) else {
            return BooleanBuffer::collect_bool(rows, matches);
        };
        let candidates = containing(texts, head);
        if self.middle.len() == 1 && part.after_wildcards.is_empty() && self.last.iter().all(Part::is_empty) {
            return candidates;
        }
        BooleanBuffer::collect_bool(rows, |row| candidates.value(row) && matches(row))
    }

    #[inline]
    fn matches(&self, text: &[u8]) -> bool {
        let Some(rest) = self.first.strip_from_start(text) else { return false };
        let Some(last) = &self.last else { return rest.is_empty() };
        let between = last.strip_from_end(rest);
        between
            .and_then(|text| self.middle.iter().try_fold(text, |text, (head, part)| part.skip_past(head, text)))
            .is_some()
    }
}

impl Part {
    fn is_empty(&self) -> bool {
        self.head.is_empty() && self.after_wildcards.is_empty()
    }

    fn open_text(&mut self) -> &mut Vec<u8> {
        self.after_wildcards.last_mut().unwrap_or(&mut self.head)
    }

    #[inline]
    fn strip_from_start<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        let (start, rest) = text.split_at_checked(self.head.len())?;
        is_same(start, &self.head).then(|| self.strip_wildcards(rest))?
    }

    #[inline]
    fn strip_wildcards<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        self.after_wildcards.iter().try_fold(text, |text, run| skip_char(text)?.strip_prefix(&run[..]))
    }

    #[inline]
    fn strip_from_end<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        let text = self.after_wildcards.iter().try_rfold(text, |text, run| {
            let text = text.strip_suffix(&run[..])?;
            Some(&text[..text.iter().rposition(|&byte| crate::strings::starts_char(byte))?])
        })?;
        let (rest, end) = text.split_at(text.len().checked_sub(self.head.len())?);
        is_same(end, &self.head).then_some(rest)
    }

    /// What follows the first place where this matches.
    #[inline]
    fn skip_past<'a>(&self, head: &Finder, mut text: &'a [u8]) -> Option<&'a [u8]> {
        loop {
            text = &text[head.find(text)?..];
            match self.strip_wildcards(&text[self.head.len()..]) {
                Some(rest) => return Some(rest),
                None => text = skip_char(text)?,
            }
        }
    }
}

/// Most texts differ at once, which is too soon to be worth a call to `memcmp`.
#[inline]
fn is_same(a: &[u8], b: &[u8]) -> bool {
    a.first() == b.first() && (a.len() <= 1 || a == b)
}

fn skip_char(text: &[u8]) -> Option<&[u8]> {
    text.get(truncate_chars(text, 1).len().max(1)..)
}
