//! Byte records: what passes between a container and a SerDe.

use std::ops::Range;

use crate::{Location, Result};

/// Where a record lies in a buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Span {
    /// Its first byte.
    pub start: u32,
    /// The byte after its last.
    pub end: u32,
}

impl Span {
    /// Stands for NULL in [`extend_fields`](crate::ColumnBuilder::extend_fields).
    pub const NULL: Self = Self { start: 1, end: 0 };

    /// The span of `range`, in a buffer smaller than 4 GiB.
    #[inline]
    pub fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    /// The span as an index.
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Where some rows come from, so that an error or a bad value can be given a place.
#[derive(Clone, Copy, Debug)]
pub enum Origin<'a> {
    /// Each has a span in a buffer that starts at this offset of the file.
    Spans(u64, &'a [Span]),
    /// They follow this many rows of the file.
    AfterRows(u64),
    /// All lie in one part of the file, such as a compressed block.
    At(Location),
}

impl Origin<'_> {
    /// The place of the row at `index`.
    pub fn locate(&self, index: usize) -> Location {
        match *self {
            Self::Spans(offset, spans) => Location::Byte(offset + u64::from(spans[index].start)),
            Self::AfterRows(rows) => Location::Row(rows + index as u64 + 1),
            Self::At(location) => location,
        }
    }

    pub(crate) fn skip(self, rows: usize) -> Self {
        match self {
            Self::Spans(offset, spans) => Self::Spans(offset, &spans[rows..]),
            Self::AfterRows(before) => Self::AfterRows(before + rows as u64),
            Self::At(_) => self,
        }
    }
}

/// Some records, in order, in one buffer. The bytes between and around them are the container's.
#[derive(Clone, Copy, Debug)]
pub struct Records<'a> {
    /// The buffer.
    pub bytes: &'a [u8],
    /// Each record's place in it.
    pub spans: &'a [Span],
    /// Each record's place in the file.
    pub origin: Origin<'a>,
}

impl<'a> Records<'a> {
    /// Records whose buffer starts at `offset` of the file.
    pub fn new(bytes: &'a [u8], spans: &'a [Span], offset: u64) -> Self {
        Self { bytes, spans, origin: Origin::Spans(offset, spans) }
    }

    /// How many there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// The record at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> &'a [u8] {
        &self.bytes[self.spans[index].range()]
    }

    /// The records in `range`.
    pub fn slice(&self, range: Range<usize>) -> Self {
        Self { bytes: self.bytes, origin: self.origin.skip(range.start), spans: &self.spans[range] }
    }
}

/// Finds records in a text file where they are not simply its lines.
///
/// `bytes` always starts where a record may start. The places of errors are offsets in it.
pub trait Framing: Send + Sync {
    /// Adds the spans of the complete records in `bytes`, and returns how many bytes those account for.
    /// With `at_end` nothing follows, so an incomplete record is an error.
    ///
    /// The container passes only bytes that end at a [`boundary`](Self::boundary) or with the file.
    fn frame(&self, bytes: &[u8], at_end: bool, spans: &mut Vec<Span>) -> Result<usize>;

    /// The length of a long start of `bytes` that ends between records, or 0 if more bytes are needed.
    ///
    /// Threads may wait for this, while all call [`frame`](Self::frame) at once, so make it quick.
    fn boundary(&self, bytes: &[u8]) -> Result<usize> {
        self.frame(bytes, false, &mut Vec::new())
    }

    /// Just past which LF a record likely starts, if not the first. Unlike those of the other methods, these `bytes`
    /// start anywhere.
    ///
    /// Threads frame the parts of a file at once where this is right, and in turn where it is wrong.
    fn likely_start(&self, _bytes: &[u8]) -> Option<usize> {
        None
    }

    /// Frames `bytes` up to their boundary, and returns it. Override it where one pass finds both.
    ///
    /// The container calls it on the guess that a line starts a record, and drops the result if the guess was wrong.
    fn frame_to_boundary(&self, bytes: &[u8], spans: &mut Vec<Span>) -> Result<usize> {
        let boundary = self.boundary(bytes)?;
        self.frame(&bytes[..boundary], false, spans)?;
        Ok(boundary)
    }
}

/// Serialized records, end to end.
#[derive(Debug, Default)]
pub struct RecordBuffer {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    terminator: Vec<u8>,
}

impl RecordBuffer {
    /// A buffer that puts `terminator` after each record.
    pub fn terminated_by(terminator: &[u8]) -> Self {
        Self { terminator: terminator.to_vec(), ..Self::default() }
    }

    /// Adds the record that `write` appends. An error gets the number of its row in this buffer.
    #[inline]
    pub fn push(&mut self, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        write(&mut self.bytes).map_err(|error| error.at(Location::Row(self.ends.len() as u64 + 1)))?;
        self.ends.push(self.bytes.len());
        match self.terminator[..] {
            [byte] => self.bytes.push(byte),
            _ => self.bytes.extend_from_slice(&self.terminator),
        }
        Ok(())
    }

    /// Makes room for `bytes` more.
    pub fn reserve(&mut self, bytes: usize) {
        self.bytes.reserve(bytes);
    }

    /// The records, without their terminators.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + DoubleEndedIterator + Clone {
        (0..self.ends.len()).map(|index| {
            let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous] + self.terminator.len());
            &self.bytes[start..self.ends[index]]
        })
    }

    /// All the records with their terminators.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The same, by value.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}
