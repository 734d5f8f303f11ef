//! Finds the records of a JSON file: lines, pretty-printed objects, several on a line, or the items of an array.
//!
//! No value can hold a line that ends in `}` before one that starts with `{`. Such a *seam* is always between
//! records, so ordinary JSON lines are cut and framed with no parsing.

use fearless_simd::{Level, Simd, dispatch};
use hivelet_serde::{Error, Framing, Location, Result, Span};

use crate::{
    options::Options,
    parser::{Lacks, Parser, Tape},
    token::MAX_BUFFER,
};

#[derive(Clone, Copy, Debug)]
pub struct JsonFraming {
    lenient: bool,
    blank_lines_are_rows: bool,
    ignore_malformed: bool,
}

/// What follows the bytes at hand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    /// More bytes, which may belong to the last record.
    Unknown,
    /// The next record.
    Boundary,
    /// Nothing.
    File,
    /// Nothing, and the bytes are a record that holds more than one object.
    Record,
}

impl JsonFraming {
    pub fn new(options: &Options) -> Self {
        let &Options { blank_lines_are_rows, ignore_malformed, .. } = options;
        Self { lenient: options.is_openx(), blank_lines_are_rows, ignore_malformed }
    }

    /// Adds the spans of the rows in the record that starts at `start` and ends with `bytes`.
    pub fn split_record(self, bytes: &[u8], start: usize, tape: &mut Tape, spans: &mut Vec<Span>) -> Result<()> {
        self.scan(bytes, start, End::Record, tape, spans).map(drop)
    }

    fn scan(self, bytes: &[u8], mut at: usize, end: End, tape: &mut Tape, spans: &mut Vec<Span>) -> Result<usize> {
        check_length(bytes)?;
        dispatch!(Level::new(), simd => {
            let parser = Parser { simd, bytes, lenient: self.lenient };
            let mut scanner = Scanner { framing: self, parser, end, tape, spans, line_end: 0, unclosed_array: None };
            while at < bytes.len() && let Some(next) = scanner.step(at) {
                at = next;
            }
            match scanner.unclosed_array {
                Some(last) if self.ignore_malformed => spans.push(Span::new(last..last + 1)),
                Some(last) => {
                    let error = Error::malformed("the JSON is cut short: its outermost array is not closed");
                    return Err(error.at(Location::Byte(last as u64)));
                }
                None => {}
            }
            Ok(at)
        })
    }
}

pub fn check_length(bytes: &[u8]) -> Result<()> {
    if bytes.len() > MAX_BUFFER { Err(Error::limit("a JSON record must be shorter than 1 GiB")) } else { Ok(()) }
}

impl Framing for JsonFraming {
    fn frame(&self, bytes: &[u8], at_end: bool, spans: &mut Vec<Span>) -> Result<usize> {
        self.scan(bytes, 0, if at_end { End::File } else { End::Boundary }, &mut Tape::default(), spans)
    }

    fn frame_to_boundary(&self, bytes: &[u8], spans: &mut Vec<Span>) -> Result<usize> {
        self.scan(bytes, 0, End::Unknown, &mut Tape::default(), spans)
    }

    fn likely_start(&self, bytes: &[u8]) -> Option<usize> {
        memchr::memchr_iter(b'\n', bytes).find(|&end| bytes.get(end + 1) == Some(&b'{')).map(|end| end + 1)
    }

    fn boundary(&self, bytes: &[u8]) -> Result<usize> {
        match memchr::memrchr_iter(b'\n', bytes).find(|&line_end| is_seam(bytes, line_end)) {
            Some(line_end) => Ok(line_end + 1),
            None => self.frame_to_boundary(bytes, &mut Vec::new()),
        }
    }
}

#[inline(always)]
fn is_seam(bytes: &[u8], line_end: usize) -> bool {
    bytes.get(line_end + 1) == Some(&b'{') && matches!(bytes[..line_end], [.., b'}'] | [.., b'}', b'\r'])
}

/// Each step starts between records and needs no memory of the steps before, so a file may be cut between any two.
/// It gives where the next starts, or `None` if that depends on bytes that are not here yet.
struct Scanner<'a, S> {
    framing: JsonFraming,
    parser: Parser<'a, S>,
    end: End,
    tape: &'a mut Tape,
    spans: &'a mut Vec<Span>,
    /// The last answer of [`Self::line_end`], which keeps a long line of many objects linear.
    line_end: usize,
    /// The last byte of the last item, if the file ends inside an array.
    unclosed_array: Option<usize>,
}

impl<S: Simd> Scanner<'_, S> {
    #[inline(always)]
    fn step(&mut self, at: usize) -> Option<usize> {
        let bytes = self.parser.bytes;
        if bytes[at] == b'{'
            && self.end != End::Record
            && let Some(end) = self.line_end(at)
            && is_seam(bytes, end)
        {
            self.spans.push(Span::new(at..end - usize::from(bytes[end - 1] == b'\r')));
            return Some(end + 1);
        }
        let count = self.spans.len();
        let next = self.careful_step(at);
        self.spans.truncate(if next.is_some() { usize::MAX } else { count });
        next
    }

    fn careful_step(&mut self, at: usize) -> Option<usize> {
        let start = self.skip(at, b" \t\r")?;
        match self.parser.bytes.get(start) {
            None | Some(b'\n') => {
                self.spans.extend(self.framing.blank_lines_are_rows.then(|| Span::new(at..at)));
                Some(self.after(start))
            }
            Some(b'{') => self.object(start, false),
            Some(b']') => self.rest_of_line(start, true),
            // A comma that is left for a step is one between the items of an array.
            Some(b'[' | b',') => {
                let item = self.skip(start + 1, b" \t\r\n")?;
                match self.parser.byte(item) {
                    b'{' => self.object(item, true),
                    b']' => self.rest_of_line(item, true),
                    _ => self.line(start),
                }
            }
            Some(_) => self.line(start),
        }
    }

    fn object(&mut self, start: usize, in_array: bool) -> Option<usize> {
        let end = match self.parser.value::<false>(start, self.tape) {
            Ok((_, end)) => end,
            Err(fault) => {
                // A fault on the last line may only be the end of the buffer.
                let cut = memchr::memchr(b'\n', self.parser.bytes.get(fault.at..)?).is_none();
                let undecided = self.end == End::Unknown && cut && fault.lacks != Lacks::Room;
                return if undecided { None } else { self.line(start) };
            }
        };
        self.spans.push(Span::new(start..end));
        if !in_array {
            let spanned_lines = self.line_end(start).is_some_and(|line_end| line_end < end);
            return self.rest_of_line(end, spanned_lines);
        }
        let next = self.skip(end, b" \t\r\n")?;
        let after_comma = if self.parser.byte(next) == b',' { self.skip(next + 1, b" \t\r\n")? } else { next };
        if after_comma == self.parser.bytes.len() && self.end == End::File {
            self.unclosed_array = Some(end - 1);
            return Some(after_comma);
        }
        Some(next)
    }

    /// Makes the rest of a line one record, which is malformed unless it is one of OpenX's arrays.
    fn line(&mut self, start: usize) -> Option<usize> {
        let end = self.line_end(start)?;
        self.spans.push(Span::new(start..start + self.parser.bytes[start..end].trim_ascii_end().len()));
        Some(self.after(end))
    }

    /// Hive ignores what follows an object on its line. Here that holds only if no object can be hidden in it.
    fn rest_of_line(&mut self, at: usize, spanned_lines: bool) -> Option<usize> {
        let start = self.skip(at, b" \t\r,]")?;
        if matches!(self.parser.byte(start), b'{' | b'[') {
            return Some(start);
        }
        let end = self.line_end(start)?;
        if self.parser.bytes[start..end].contains(&b'{') {
            return self.line(start);
        }
        // Blank lines between pretty-printed objects are layout, not rows.
        if spanned_lines { self.skip(end, b" \t\r\n") } else { Some(self.after(end)) }
    }

    fn skip(&self, at: usize, set: &[u8]) -> Option<usize> {
        self.found(at, self.parser.bytes[at..].iter().position(|byte| !set.contains(byte)))
    }

    #[inline(always)]
    fn line_end(&mut self, at: usize) -> Option<usize> {
        let bytes = self.parser.bytes;
        if self.line_end <= at {
            self.line_end = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |offset| at + offset);
        }
        self.found(0, Some(self.line_end).filter(|&end| end < bytes.len()))
    }

    /// What a search from `at` found, or else the end of the bytes if that is known to end a record.
    #[inline(always)]
    fn found(&self, at: usize, offset: Option<usize>) -> Option<usize> {
        offset.map(|offset| at + offset).or((self.end != End::Unknown).then_some(self.parser.bytes.len()))
    }

    fn after(&self, line_end: usize) -> usize {
        (line_end + 1).min(self.parser.bytes.len())
    }
}
