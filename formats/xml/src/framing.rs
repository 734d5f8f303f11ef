//! Finds the records of an XML file, which lie between `xmlinput.start` and `xmlinput.end`.

use hivelet_serde::{Error, Framing, Location, Result, Span};
use memchr::{memchr, memmem};
use quick_xml::parser::{ElementParser, Parser};

#[derive(Clone, Debug)]
pub struct Markers {
    pub start: Vec<u8>,
    pub end: Vec<u8>,
    /// The element that they enclose. Without one, they are only searched for.
    element: Option<Vec<u8>>,
    /// Whether the `<name` of each other element outside the records is given as a record too, for an inference.
    pub shows_others: bool,
}

/// What a `<` starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Markup {
    Start,
    Empty,
    End,
    Other,
}

/// The name at the start of `bytes`.
pub fn name_at(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().position(|&byte| ends_name(byte)).unwrap_or(bytes.len())]
}

fn ends_name(byte: u8) -> bool {
    matches!(byte, 0..=b' ' | b'/' | b'>')
}

fn starts_name(bytes: &[u8]) -> bool {
    matches!(bytes, [b'_' | b'A'..=b'Z' | b'a'..=b'z' | 0x80.., ..])
}

/// The kind and length of the markup at the start of `bytes`, if all of it is there.
fn markup(bytes: &[u8]) -> Option<(Markup, usize)> {
    let until = |from: usize, end: &[u8]| Some((Markup::Other, from + memmem::find(&bytes[from..], end)? + end.len()));
    match bytes {
        [_, b'!', b'-', b'-', ..] => until(4, b"-->"),
        [_, b'!', b'[', ..] => until(3, b"]]>"),
        [_, b'?', ..] => until(2, b"?>"),
        // The declarations inside a DTD are each taken on their own.
        [_, b'!', _, _, ..] => Some((Markup::Other, 2)),
        [_, b'!', ..] => None,
        [_, b'/', ..] => Some((Markup::End, memchr(b'>', bytes)? + 1)),
        _ => {
            let close = ElementParser::default().feed(bytes)?;
            Some((if bytes[close - 1] == b'/' { Markup::Empty } else { Markup::Start }, close + 1))
        }
    }
}

/// Each whole piece of markup in `bytes`, and its kind.
pub fn tags(mut bytes: &[u8]) -> impl Iterator<Item = (&[u8], Markup)> {
    std::iter::from_fn(move || {
        let rest = &bytes[memchr(b'<', bytes)?..];
        let (kind, length) = markup(rest)?;
        bytes = &rest[length..];
        Some((&rest[..length], kind))
    })
}

impl Markers {
    pub fn new(start: &str, end: &str) -> Result<Self> {
        if start.is_empty() || end.is_empty() {
            return Err(Error::invalid("the properties 'xmlinput.start' and 'xmlinput.end' cannot be empty"));
        }
        let (start, end) = (start.as_bytes().to_vec(), end.as_bytes().to_vec());
        let closes = |name: &&[u8]| end == b"/>" || end.strip_prefix(b"</").is_some_and(|end| name_at(end) == *name);
        let element =
            start.strip_prefix(b"<").map(name_at).filter(|name| !name.is_empty()).filter(closes).map(Vec::from);
        Ok(Self { start, end, element, shows_others: false })
    }

    /// The markers of every element with this name.
    pub fn of_element(name: &[u8]) -> Self {
        let (start, end) = ([b"<", name].concat(), [b"</", name, b">"].concat());
        Self { start, end, element: Some(name.into()), shows_others: false }
    }

    pub fn element(&self) -> Option<&[u8]> {
        self.element.as_deref()
    }

    /// Adds the whole elements, and gives where the first unfinished one or any unfinished markup starts.
    /// Elements of the same name may nest, and comments and CDATA sections hide what is in them.
    fn elements(&self, name: &[u8], bytes: &[u8], spans: &mut Vec<Span>) -> usize {
        let (mut start, mut depth, mut passed) = (0, 0, 0);
        for at in memchr::memchr_iter(b'<', bytes) {
            let rest = &bytes[at..];
            let tag = &rest[1 + usize::from(rest.get(1) == Some(&b'/'))..];
            let other = match tag.first() {
                None | Some(b'!' | b'?') => false,
                // A tag that is cut may yet turn out to be ours.
                Some(&first) => first != name[0] || name_at(tag) != name && !name.starts_with(tag),
            };
            if other && self.shows_others && depth == 0 && at >= passed && starts_name(&rest[1..]) {
                // Only its name is shown, so that a broken tag hides no record that a plain reading would find.
                let found = tag.iter().position(|&byte| byte == b'<' || ends_name(byte));
                spans.extend(found.filter(|&end| tag[end] != b'<').map(|end| Span::new(at..at + 1 + end)));
            }
            if other || at < passed {
                continue;
            }
            if depth == 0 {
                start = at;
            }
            let Some((kind, length)) = markup(rest) else { return start };
            passed = at + length;
            let counts = depth > 0 || rest.starts_with(&self.start);
            match kind {
                Markup::Start if counts => depth += 1,
                Markup::End if depth > 1 => depth -= 1,
                Markup::End | Markup::Empty if counts && depth == usize::from(kind == Markup::End) => {
                    spans.push(Span::new(start..passed));
                    depth = 0;
                }
                _ => {}
            }
        }
        // The last tag may be cut, whatever its name.
        let last = memchr::memrchr2(b'<', b'>', &bytes[passed..]).map(|at| passed + at);
        let cut = last.filter(|&at| bytes[at] == b'<' && bytes.get(at + 1) != Some(&b' '));
        if depth > 0 { start } else { cut.unwrap_or(bytes.len()) }
    }

    /// The same for markers that are any text.
    fn search(&self, bytes: &[u8], at_end: bool, spans: &mut Vec<Span>) -> usize {
        let (starts, ends, mut at) = (memmem::Finder::new(&self.start), memmem::Finder::new(&self.end), 0);
        while let Some(start) = starts.find(&bytes[at..]).map(|offset| at + offset) {
            let inside = start + self.start.len();
            let Some(offset) = ends.find(&bytes[inside..]) else { return start };
            at = inside + offset + self.end.len();
            spans.push(Span::new(start..at));
        }
        if at_end { bytes.len() } else { at.max(bytes.len().saturating_sub(self.start.len() - 1)) }
    }
}

impl Framing for Markers {
    fn frame(&self, bytes: &[u8], at_end: bool, spans: &mut Vec<Span>) -> Result<usize> {
        let framed = match &self.element {
            Some(name) => self.elements(name, bytes, spans),
            None => self.search(bytes, at_end, spans),
        };
        if at_end && framed < bytes.len() {
            let end = String::from_utf8_lossy(&self.end);
            let error = Error::malformed(format!("the XML is cut short: no {end} ends what starts here"));
            return Err(error.at(Location::Byte(framed as u64)));
        }
        Ok(framed)
    }

    fn likely_start(&self, bytes: &[u8]) -> Option<usize> {
        let end = memmem::find(bytes, &self.end)?;
        Some(end + memchr(b'\n', &bytes[end..])? + 1)
    }

    fn frame_to_boundary(&self, bytes: &[u8], spans: &mut Vec<Span>) -> Result<usize> {
        let framed = self.frame(bytes, false, spans)?;
        // The next part of the file counts on starting with its line, indented or not.
        Ok(framed - usize::from(matches!(bytes[..framed], [.., b'\n', b' ' | b'\t']) && self.element.is_some()))
    }
}
