//! Reading a file that can only be read from its start. One thread at a time cuts off whole records, while the others
//! decode earlier ones.

use std::io::{self, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use hivelet_serde::{Framing, MAX_RECORD_BYTES, OpenFile, Records, Result, Split, Splits, Table};

use super::{BYTE_ORDER_MARK, Layout, check_record_size, frame, shift};

pub(super) struct Stream {
    text: Box<dyn Read + Send>,
    layout: Layout,
    /// Read, and not yet handed out.
    pending: Vec<u8>,
    /// Where `pending` starts in the text.
    offset: u64,
    at_end: bool,
    /// How much to read next. It grows to `piece_bytes`, so that a small file costs little.
    step: usize,
    piece_bytes: usize,
    /// The bytes of the file that no split has yet counted as progress.
    progress: Arc<AtomicU64>,
}

impl Stream {
    /// Opens `file` and moves past its byte-order mark and header lines.
    pub fn open(file: &OpenFile, table: &Table, layout: &Layout, piece_bytes: usize) -> Result<Self> {
        let progress = Arc::new(AtomicU64::new(0));
        let stored = Counted { source: file.stream(0), count: progress.clone() };
        let text = layout.decode(file, table, BufReader::with_capacity(file.size().min(64 << 10) as usize, stored))?;
        let step = piece_bytes.min(file.size().saturating_mul(4) as usize).max(BYTE_ORDER_MARK.len());
        let (layout, pending) = (layout.clone(), Vec::new());
        let mut stream = Self { text, layout, pending, offset: 0, at_end: false, step, piece_bytes, progress };
        stream.fill()?;
        if stream.pending.starts_with(BYTE_ORDER_MARK) {
            stream.cut(BYTE_ORDER_MARK.len());
        }
        stream.skip_headers()?;
        Ok(stream)
    }

    /// Where the next record starts in the text.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn into_splits(mut self, framing: Arc<dyn Framing>) -> Splits {
        Box::new(std::iter::from_fn(move || self.next_split(&framing).transpose()))
    }

    fn next_split(&mut self, framing: &Arc<dyn Framing>) -> Result<Option<Split>> {
        let offset = self.offset;
        let len = loop {
            let body = &self.pending[..self.footer_start()?];
            let len = if self.at_end { body.len() } else { framing.boundary(body).map_err(|e| shift(e, offset))? };
            match len {
                0 if self.at_end => return Ok(None),
                0 => self.fill()?,
                _ => break len,
            }
        };
        let (bytes, framing, at_end) = (self.cut(len), framing.clone(), self.at_end);
        Ok(Some(Split::new(self.progress.swap(0, Ordering::Relaxed), move |output| {
            output.with_buffers(|output, buffers| {
                frame(&*framing, &bytes, offset, at_end, &mut buffers.spans)?;
                output.records(Records::new(&bytes, &buffers.spans, offset))
            })
        })))
    }

    fn skip_headers(&mut self) -> Result<()> {
        let (mut left, mut spans) = (self.layout.headers, Vec::new());
        while left > 0 {
            let lines = &*self.layout.lines;
            let framed = if self.at_end { self.pending.len() } else { lines.boundary(&self.pending)? };
            frame(lines, &self.pending[..framed], self.offset, self.at_end, &mut spans)?;
            self.cut(spans.get(left).map_or(framed, |first| first.start as usize));
            left = if self.at_end { 0 } else { left.saturating_sub(spans.len()) };
            if left > 0 {
                self.fill()?;
            }
        }
        Ok(())
    }

    /// Where the footer would start if the text ended with what is pending.
    fn footer_start(&self) -> Result<usize> {
        if self.layout.footers == 0 {
            return Ok(self.pending.len());
        }
        let mut spans = Vec::new();
        frame(&*self.layout.lines, &self.pending, self.offset, true, &mut spans)?;
        Ok(spans.iter().nth_back(self.layout.footers - 1).map_or(0, |first| first.start as usize))
    }

    /// Takes the first `len` pending bytes.
    fn cut(&mut self, len: usize) -> Vec<u8> {
        let rest = self.pending.split_off(len);
        self.offset += len as u64;
        std::mem::replace(&mut self.pending, rest)
    }

    /// Reads at least as much as is pending, so that the work on a long record stays linear.
    fn fill(&mut self) -> Result<()> {
        let mut len = self.pending.len();
        check_record_size(len, self.offset)?;
        self.pending.resize((len + self.step.max(len)).min(MAX_RECORD_BYTES + 1), 0);
        self.step = self.piece_bytes.min(2 * self.step);
        while len < self.pending.len() && !self.at_end {
            let count = self.text.read(&mut self.pending[len..])?;
            self.at_end = count == 0;
            len += count;
        }
        self.pending.truncate(len);
        Ok(())
    }
}

struct Counted<R> {
    source: R,
    count: Arc<AtomicU64>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.count.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}
