//! The element around all records. A file that is cut between two of them shows it only by the end tag that it lacks.

use hivelet_serde::{Error, Framing, Location, OpenFile, Result, Span};
use memchr::memmem;

use crate::framing::{Markers, Markup, name_at, tags};
use crate::input::GLANCE;

/// As a [`Framing`], it finds the records of a stream, and fails unless its end tag follows the last.
pub struct Envelope {
    /// Without the `>`.
    end_tag: Vec<u8>,
    records: Markers,
}

impl Envelope {
    /// The first element of `head`, if it is still open at the first record, unlike a heading before bare records.
    pub fn of((name, kind): (&[u8], Markup), head: &[u8], records: &Markers) -> Option<Self> {
        let record = records.element().filter(|&record| record != name && kind == Markup::Start)?;
        let first_record = memmem::find_iter(head, &records.start).find(|&at| name_at(&head[at + 1..]) == record);
        let envelope = Self { end_tag: [b"</", name].concat(), records: records.clone() };
        (!envelope.ends_in(&head[..first_record.unwrap_or(head.len())])).then_some(envelope)
    }

    /// The check for a file whose end can be read first.
    pub fn check_end_of(&self, file: &OpenFile) -> Result<()> {
        let length = file.size().min(GLANCE);
        self.check(&file.read(file.size() - length, length)?).map_err(|error| error.at(Location::Byte(file.size())))
    }

    /// Whether `bytes` hold the end tag, and no part of a record after it, as they would if a record had such a child.
    fn ends_in(&self, bytes: &[u8]) -> bool {
        let mut rests = memmem::rfind_iter(bytes, &self.end_tag).map(|at| &bytes[at + self.end_tag.len()..]);
        let is_of_record = |(tag, kind): (&[u8], Markup)| {
            Some(name_at(&tag[1 + usize::from(kind == Markup::End)..])) == self.records.element()
        };
        rests.find(|rest| rest.trim_ascii_start().starts_with(b">")).is_some_and(|rest| !tags(rest).any(is_of_record))
    }

    fn check(&self, tail: &[u8]) -> Result<()> {
        if self.ends_in(tail) {
            return Ok(());
        }
        let name = String::from_utf8_lossy(&self.end_tag[2..]);
        Err(Error::malformed(format!("the XML is cut short: <{name}> is not closed")))
    }
}

fn end_of_last(spans: &[Span]) -> usize {
    spans.last().map_or(0, |last| last.end as usize)
}

impl Framing for Envelope {
    fn frame(&self, bytes: &[u8], at_end: bool, spans: &mut Vec<Span>) -> Result<usize> {
        let framed = self.records.frame(bytes, at_end, spans)?;
        if at_end {
            self.check(&bytes[end_of_last(spans)..]).map_err(|error| error.at(Location::Byte(framed as u64)))?;
        }
        Ok(framed)
    }

    /// Leaves something for the last piece of the stream, and the end tag too, so that `frame` gets to look for it.
    fn boundary(&self, bytes: &[u8]) -> Result<usize> {
        let mut spans = Vec::new();
        let framed = self.records.frame(bytes, false, &mut spans)?;
        Ok(match spans.last() {
            _ if memmem::find(&bytes[end_of_last(&spans)..], &self.end_tag).is_some() => end_of_last(&spans),
            Some(last) if framed == bytes.len() => last.start as usize,
            _ => framed.min(bytes.len().saturating_sub(1)),
        })
    }
}
