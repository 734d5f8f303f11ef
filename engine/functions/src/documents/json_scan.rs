//! Walking JSON text with no tree. Every step checks what it passes over, and gives `None` for bad JSON.

use std::ops::Range;

use hivelet_serde::scalar::{parse_double, write_double, write_quoted};

use crate::strings::push_char;

/// A document nested deeper than this counts as bad.
const MAX_DEPTH: u32 = 500;

/// A place in a document.
pub(super) struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    depth: u32,
}

/// The inside of a JSON string.
#[derive(Clone, Copy)]
pub(super) struct Quoted<'a> {
    raw: &'a [u8],
    has_escapes: bool,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a [u8], at: usize) -> Self {
        Self { text, at, depth: 0 }
    }

    /// The first byte of the next token.
    #[inline(always)]
    pub(super) fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.get(self.at)? {
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline(always)]
    fn take(&mut self, token: u8) -> bool {
        let found = self.text.get(self.at) == Some(&token) || self.peek() == Some(token);
        self.at += usize::from(found);
        found
    }

    /// Passes one value, and tells where it is.
    #[inline(always)]
    pub(super) fn value(&mut self) -> Option<Range<usize>> {
        let (first, start) = (self.peek()?, self.at);
        match first {
            b'"' => _ = self.string()?,
            b'{' | b'[' => self.container(first)?,
            b't' => self.word(b"true")?,
            b'f' => self.word(b"false")?,
            b'n' => self.word(b"null")?,
            _ => self.number()?,
        }
        Some(start..self.at)
    }

    fn container(&mut self, first: u8) -> Option<()> {
        if first == b'{' {
            self.members(|_, value| value.value().map(drop))
        } else {
            self.items(|item| item.value().map(drop))
        }
    }

    /// Passes an object. `member` gets each name, and must pass its value.
    #[inline(always)]
    pub(super) fn members(&mut self, mut member: impl FnMut(Quoted<'a>, &mut Self) -> Option<()>) -> Option<()> {
        self.list(b'{', b'}', |scanner| {
            let name = scanner.string()?;
            scanner.take(b':').then(|| member(name, scanner))?
        })
    }

    /// Passes an array. `item` must pass each item.
    #[inline(always)]
    pub(super) fn items(&mut self, item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.list(b'[', b']', item)
    }

    #[inline(always)]
    fn list(&mut self, open: u8, close: u8, mut entry: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.depth += 1;
        (self.take(open) && self.depth <= MAX_DEPTH).then_some(())?;
        if self.peek()? != close {
            loop {
                entry(self)?;
                if !self.take(b',') {
                    break;
                }
            }
        }
        self.depth -= 1;
        self.take(close).then_some(())
    }

    #[inline(always)]
    fn string(&mut self) -> Option<Quoted<'a>> {
        self.take(b'"').then_some(())?;
        let (start, mut has_escapes) = (self.at, false);
        loop {
            self.at = quote_or_backslash(self.text, self.at)? + 1;
            if self.text[self.at - 1] == b'"' {
                return Some(Quoted { raw: &self.text[start..self.at - 1], has_escapes });
            }
            if self.text.get(self.at) == Some(&b'u') {
                code_unit(&self.text[self.at + 1..])?;
            }
            (self.at, has_escapes) = (self.at + 1, true);
        }
    }

    #[inline(always)]
    fn word<const N: usize>(&mut self, word: &[u8; N]) -> Option<()> {
        (self.text[self.at..].first_chunk() == Some(word)).then(|| self.at += N)
    }

    #[inline(always)]
    fn number(&mut self) -> Option<()> {
        self.skip(|byte| byte == b'-');
        let start = self.at;
        self.digits().filter(|()| self.text[start] != b'0' || self.at == start + 1)?;
        if self.skip(|byte| byte == b'.') {
            self.digits()?;
        }
        if self.skip(|byte| byte | 0x20 == b'e') {
            self.skip(|byte| byte == b'+' || byte == b'-');
            self.digits()?;
        }
        Some(())
    }

    #[inline(always)]
    fn digits(&mut self) -> Option<()> {
        let count = self.text[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then(|| self.at += count)
    }

    #[inline(always)]
    fn skip(&mut self, wanted: impl Fn(u8) -> bool) -> bool {
        let found = self.text.get(self.at).is_some_and(|&byte| wanted(byte));
        self.at += usize::from(found);
        found
    }

    /// Appends the next value as Hive returns one: a string without its quotes, and anything else as JSON.
    pub(super) fn write_text(&mut self, out: &mut Vec<u8>) -> Option<()> {
        match self.peek()? {
            b'"' => self.string().map(|string| string.write(out)),
            b'n' => None,
            _ => self.write_json(out),
        }
    }

    /// Appends the next value with no spaces, and with its numbers and escapes as Java writes them.
    pub(super) fn write_json(&mut self, out: &mut Vec<u8>) -> Option<()> {
        let separate = |out: &mut Vec<u8>| out.extend(out.last().filter(|last| !b"[{".contains(last)).map(|_| b','));
        match self.peek()? {
            b'"' => self.string()?.write_json(out),
            b'{' => {
                out.push(b'{');
                self.members(|name, value| {
                    separate(out);
                    name.write_json(out);
                    out.push(b':');
                    value.write_json(out)
                })?;
                out.push(b'}');
            }
            b'[' => {
                out.push(b'[');
                self.items(|item| {
                    separate(out);
                    item.write_json(out)
                })?;
                out.push(b']');
            }
            first => match &self.text[self.value()?] {
                b"-0" => out.push(b'0'),
                number if first <= b'9' && !number[1..].iter().all(u8::is_ascii_digit) => {
                    write_double(parse_double(number)?, out)
                }
                plain => out.extend_from_slice(plain),
            },
        }
        Some(())
    }
}

impl Quoted<'_> {
    #[inline(always)]
    pub(super) fn is(self, wanted: &[u8]) -> bool {
        if self.has_escapes { self.unescaped() == wanted } else { self.raw == wanted }
    }

    #[cold]
    fn unescaped(self) -> Vec<u8> {
        let mut text = Vec::new();
        self.write(&mut text);
        text
    }

    fn write_json(self, out: &mut Vec<u8>) {
        if self.has_escapes { write_quoted(&self.unescaped(), out) } else { write_quoted(self.raw, out) }
    }

    fn write(self, out: &mut Vec<u8>) {
        let mut rest = self.raw;
        while let Some(at) = self.has_escapes.then(|| memchr::memchr(b'\\', rest)).flatten() {
            out.extend_from_slice(&rest[..at]);
            rest = &rest[at..];
            if rest.starts_with(b"\\u") {
                let units = std::iter::from_fn(|| code_unit(rest.strip_prefix(b"\\u")?).inspect(|_| rest = &rest[6..]));
                char::decode_utf16(units).for_each(|character| push_char(character.unwrap_or('?'), out));
            } else {
                out.push(
                    b"bfnrt".iter().position(|&letter| letter == rest[1]).map_or(rest[1], |at| b"\x08\x0C\n\r\t"[at]),
                );
                rest = &rest[2..];
            }
        }
        out.extend_from_slice(rest);
    }
}

fn code_unit(text: &[u8]) -> Option<u16> {
    text.get(..4)?.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
}

/// Most strings are short, so this looks at a few words itself before it calls for a vector search.
#[inline(always)]
fn quote_or_backslash(text: &[u8], mut at: usize) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    for _ in 0..4 {
        let Some(&word) = text.get(at..)?.first_chunk() else { break };
        let equal = |byte: u8| {
            let zeros = u64::from_le_bytes(word) ^ (ONES * u64::from(byte));
            zeros.wrapping_sub(ONES) & !zeros
        };
        let found = (equal(b'"') | equal(b'\\')) & (ONES << 7);
        if found != 0 {
            return Some(at + found.trailing_zeros() as usize / 8);
        }
        at += 8;
    }
    Some(at + memchr::memchr2(b'"', b'\\', &text[at..])?)
}
