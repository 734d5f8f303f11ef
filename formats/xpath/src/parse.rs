//! Builds the tree from XML text.
//!
//! quick-xml's `Reader` allocates for each document, so its parsers of tags, attributes and references are driven
//! from here.

use std::{collections::HashMap, ops::Range};

use hivelet_serde::limits::{self, Limit};
use hivelet_serde::{Error, Result};
use quick_xml::{
    escape::resolve_xml_entity,
    events::{BytesRef, attributes::Attributes},
    parser::{ElementParser, Parser},
};

use crate::document::{Document, Entry, NodeKind, Span};

/// How much text the entities that a document declares may stand for, in all.
const MAX_EXPANSION: usize = 1 << 20;
const MAX_ENTITY_DEPTH: usize = 16;
/// Keeps offsets within 32 bits, even if each byte is replaced by the three of U+FFFD.
const LENGTH: Limit = Limit::of_bytes("an XML record", (1 << 30) / 3);

impl Document {
    /// Replaces the tree by that of `xml`, which is UTF-8.
    ///
    /// Prefixes need no declaration, since a record cut from a file has left its ancestors behind. Of a DTD only
    /// entities that stand for text are used: nothing outside `xml` is ever read.
    pub fn parse(&mut self, xml: &[u8]) -> Result<()> {
        LENGTH.check(xml.len())?;
        let source = str::from_utf8(xml).map_or_else(|_| String::from_utf8_lossy(xml), Into::into);
        self.entries.truncate(1);
        self.text.clear();
        self.text.push_str(&source);
        let entities = HashMap::new();
        let parsed = Builder { document: self, source: &source, open: 0, depth: 0, entities, expanded: 0 }.run();
        if parsed.is_err() {
            self.entries.truncate(1);
        }
        self.entries[0].end = self.entries.len() as u32;
        parsed
    }
}

/// Whether `text` can name an element or an attribute.
pub fn is_name(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b':' | 0x80..))
        && !matches!(text.as_bytes(), [] | [b'0'..=b'9' | b'-' | b'.', ..])
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::malformed(format!("the XML is not well-formed: {cause}"))
}

struct Builder<'a> {
    document: &'a mut Document,
    source: &'a str,
    /// The innermost element that has not been closed.
    open: u32,
    depth: usize,
    entities: HashMap<&'a str, &'a str>,
    expanded: usize,
}

impl<'a> Builder<'a> {
    fn run(mut self) -> Result<()> {
        let mut rest = self.source.trim_start_matches('\u{FEFF}');
        while !rest.is_empty() {
            rest = match rest.as_bytes() {
                [b'<', b'/', ..] => self.end_tag(&rest[2..])?,
                [b'<', b'!' | b'?', ..] => self.special(rest)?,
                [b'<', ..] => self.start_tag(&rest[1..])?,
                bytes => {
                    let (text, rest) = rest.split_at(memchr::memchr(b'<', bytes).unwrap_or(bytes.len()));
                    self.text(text, false)?;
                    rest
                }
            };
        }
        if self.open != 0 {
            return Err(malformed(format!("<{}> is not closed", self.document.node(self.open).name())));
        }
        match self.document.entries.iter().filter(|entry| entry.parent == 0 && entry.kind == NodeKind::Element).count()
        {
            1 => Ok(()),
            _ => Err(malformed("it needs exactly one outermost element")),
        }
    }

    /// Where a part of the source lies.
    fn range(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.source.as_ptr().addr();
        start..start + part.len()
    }

    fn push(&mut self, kind: NodeKind, name: &str, value: Span) {
        let (range, next) = (self.range(name), self.document.entries.len() as u32 + 1);
        let local = (range.start + name.bytes().position(|byte| byte == b':').map_or(0, |colon| colon + 1)) as u32;
        let (parent, name) = (self.open, range.into());
        self.document.entries.push(Entry { kind, parent, content: next, end: next, name, local, value, literal: None });
    }

    fn start_tag(&mut self, rest: &'a str) -> Result<&'a str> {
        let length = rest.bytes().position(|byte| matches!(byte, 0..=b' ' | b'/' | b'>')).unwrap_or(rest.len());
        let (name, rest) = rest.split_at(length);
        if !is_name(name) {
            return Err(malformed("a < starts no tag"));
        }
        let end = if rest.starts_with('>') { Some(0) } else { ElementParser::default().feed(rest.as_bytes()) };
        let end = end.ok_or_else(|| malformed(format!("the tag <{name} has no end")))?;
        self.push(NodeKind::Element, name, Span::default());
        (self.open, self.depth) = (self.document.entries.len() as u32 - 1, self.depth + 1);
        limits::DOCUMENT_DEPTH.check(self.depth)?;
        let empty = rest[..end].strip_suffix('/');
        if end > 0 {
            self.attributes(empty.unwrap_or(&rest[..end]))?;
        }
        if empty.is_some() {
            self.close();
        }
        Ok(&rest[end + 1..])
    }

    fn attributes(&mut self, text: &'a str) -> Result<()> {
        for attribute in Attributes::new(text, 0).with_checks(false) {
            let attribute = attribute.map_err(|_| malformed(format!("these are not attributes:{text:.60}")))?;
            let name = attribute.key.0;
            let declares = name == "xmlns" || name.starts_with("xmlns:");
            let value = self.decoded(&attribute.value, true)?;
            self.push(if declares { NodeKind::Namespace } else { NodeKind::Attribute }, name, value);
        }
        // Java's DOM keeps attributes in the order of their names.
        let Document { entries, text } = &mut *self.document;
        let name = |entry: &Entry| &text.as_bytes()[entry.name.0 as usize..entry.name.1 as usize];
        entries[self.open as usize].content = entries.len() as u32;
        let attributes = &mut entries[self.open as usize + 1..];
        attributes.sort_unstable_by_key(name);
        for (entry, next) in attributes.iter_mut().zip(self.open + 2..) {
            (entry.content, entry.end) = (next, next);
        }
        match attributes.windows(2).find(|pair| name(&pair[0]) == name(&pair[1])) {
            Some(pair) => Err(malformed(format!("the attribute {} is repeated", name(&pair[0]).escape_ascii()))),
            None => Ok(()),
        }
    }

    fn end_tag(&mut self, rest: &'a str) -> Result<&'a str> {
        let name = self.document.node(self.open).name();
        let after = rest.strip_prefix(name).and_then(|rest| rest.trim_ascii_start().strip_prefix('>'));
        let after = after.filter(|_| self.open != 0).ok_or_else(|| {
            let found = rest.split('>').next().unwrap_or("");
            match self.open {
                0 => malformed(format!("</{found:.60}> closes nothing")),
                _ => malformed(format!("<{name}> is closed by </{found:.60}>")),
            }
        })?;
        self.close();
        Ok(after)
    }

    fn close(&mut self) {
        let end = self.document.entries.len() as u32;
        let entry = &mut self.document.entries[self.open as usize];
        (entry.end, self.open, self.depth) = (end, entry.parent, self.depth - 1);
    }

    /// Reads what starts with `<!` or `<?`.
    fn special(&mut self, text: &'a str) -> Result<&'a str> {
        let cut = |text: &'a str, end| text.split_once(end).ok_or_else(|| malformed(format!("a {end} is missing")));
        if let Some(text) = text.strip_prefix("<![CDATA[") {
            let (data, rest) = cut(text, "]]>")?;
            self.text(data, true).map(|()| rest)
        } else if let Some(text) = text.strip_prefix("<!--") {
            let (comment, rest) = cut(text, "-->")?;
            self.push(NodeKind::Comment, &comment[..0], self.range(comment).into());
            Ok(rest)
        } else if let Some(text) = text.strip_prefix("<?") {
            let (instruction, rest) = cut(text, "?>")?;
            let (target, data) = instruction.split_at(instruction.find(|c| c <= ' ').unwrap_or(instruction.len()));
            if target != "xml" {
                self.push(NodeKind::Instruction, target, self.range(data.trim_ascii_start()).into());
            }
            Ok(rest)
        } else {
            let text = text.strip_prefix("<!DOCTYPE").filter(|_| self.open == 0);
            text.and_then(|text| self.doctype(text)).ok_or_else(|| malformed("a <! starts nothing that can stand here"))
        }
    }

    /// Passes over a DTD, and notes its internal entities.
    fn doctype(&mut self, mut rest: &'a str) -> Option<&'a str> {
        let mut depth = 1;
        while depth > 0 {
            let (mark, after) = rest[rest.find(['<', '>', '"', '\''])?..].split_at(1);
            rest = after;
            match mark {
                ">" => depth -= 1,
                "<" if rest.starts_with("!--") => rest = rest.split_once("-->")?.1,
                "<" => depth += 1,
                quote => rest = rest.split_once(quote)?.1,
            }
            if mark == "<"
                && let Some(declaration) = after.strip_prefix("!ENTITY")
                && let Some((name, value)) = declaration.trim_ascii_start().split_once(|c| c <= ' ' || c == '<')
                && let Some((quote @ ("\"" | "'"), value)) = value.trim_ascii_start().split_at_checked(1)
            {
                self.entities.entry(name).or_insert(value.split_once(quote)?.0);
            }
        }
        Some(rest)
    }

    fn text(&mut self, text: &'a str, cdata: bool) -> Result<()> {
        if self.open == 0 {
            let blank = text.trim_ascii().is_empty();
            return if blank { Ok(()) } else { Err(malformed("there is text outside the outermost element")) };
        }
        let open = self.open;
        let earlier = self.document.entries.pop_if(|last| last.kind == NodeKind::Text && last.parent == open);
        if !cdata && earlier.is_none() {
            let value = self.decoded(text, false)?;
            self.push(NodeKind::Text, &text[..0], value);
            return Ok(());
        }
        // A run of several parts grows at the end of the buffer.
        let buffer = &mut self.document.text;
        let (Span(mut start, end), mut literal) = earlier.map_or((Span(0, 0), None), |run| (run.value, run.literal));
        if end as usize != buffer.len() {
            buffer.extend_from_within(start as usize..end as usize);
            start = buffer.len() as u32 - (end - start);
        }
        let part = buffer.len() as u32;
        self.decode(text, if cdata { b"\r" } else { b"&\r" }, 0)?;
        let end = self.document.text.len() as u32;
        if cdata {
            literal = Some(Span(literal.map_or(part, |earlier| earlier.0), end));
        }
        self.push(NodeKind::Text, &text[..0], Span(start, end));
        self.document.entries.last_mut().expect("just pushed").literal = literal;
        Ok(())
    }

    /// The value of a text or an attribute: itself, or a decoded copy.
    fn decoded(&mut self, text: &str, attribute: bool) -> Result<Span> {
        let special = |byte| byte == b'&' || byte == b'\r' || attribute && byte < b' ';
        if !text.bytes().fold(false, |found, byte| found | special(byte)) {
            return Ok(self.range(text).into());
        }
        let start = self.document.text.len();
        self.decode(text, if attribute { b"&\r\n\t" } else { b"&\r" }, 0)?;
        Ok((start..self.document.text.len()).into())
    }

    /// Appends `text` with its `special` bytes decoded. An attribute's line ends and tabs become spaces.
    fn decode(&mut self, mut text: &str, special: &[u8], depth: usize) -> Result<()> {
        while let Some(at) = text.bytes().position(|byte| special.contains(&byte)) {
            self.document.text.push_str(&text[..at]);
            let (mark, rest) = text[at..].split_at(1);
            text = rest;
            if mark == "&" {
                let name;
                (name, text) = text.split_once(';').ok_or_else(|| malformed("a & starts no reference"))?;
                self.reference(name, special, depth)?;
            } else if mark != "\r" || !text.starts_with('\n') {
                self.document.text.push(if special.contains(&b'\n') { ' ' } else { '\n' });
            }
        }
        self.document.text.push_str(text);
        Ok(())
    }

    fn reference(&mut self, name: &str, special: &[u8], depth: usize) -> Result<()> {
        if let Some(text) = resolve_xml_entity(name) {
            self.document.text.push_str(text);
        } else if let Ok(Some(c)) = BytesRef::new(name).resolve_char_ref() {
            self.document.text.push(c);
        } else if let Some(text) = self.entities.get(name).copied().filter(|text| !text.contains('<')) {
            self.expanded += text.len() + 1;
            if self.expanded > MAX_EXPANSION || depth == MAX_ENTITY_DEPTH {
                return Err(Error::limit(format!(
                    "XML entities expand past the limit of 1 MiB or {MAX_ENTITY_DEPTH} levels"
                )));
            }
            self.decode(text, special, depth + 1)?;
        } else {
            return Err(malformed(format!("&{name:.40}; is not a character, or an entity that it declares as text")));
        }
        Ok(())
    }
}
