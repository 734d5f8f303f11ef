//! Ending one file and starting the next, by size.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::{Result, Sink};

pub(super) struct Rolling {
    next: Box<dyn FnMut() -> Result<Sink> + Send>,
    limit: u64,
    /// The bytes of the present file.
    written: Arc<AtomicU64>,
    has_rows: bool,
}

impl Rolling {
    pub fn new(next: Box<dyn FnMut() -> Result<Sink> + Send>, limit: u64) -> Self {
        Self { next, limit, written: Arc::default(), has_rows: false }
    }

    /// Files end only between chunks, so those must be small beside a file.
    pub fn largest_chunk(&self) -> usize {
        usize::try_from(self.limit / 8).unwrap_or(usize::MAX)
    }

    pub fn next_sink(&mut self) -> Result<Sink> {
        self.written = Arc::default();
        Ok(Box::new(Counted { sink: (self.next)()?, count: self.written.clone() }))
    }

    /// The sink of a new file, if the present one is full with the bytes that it holds back.
    pub fn before_chunk(&mut self, held: usize) -> Result<Option<Sink>> {
        let is_full =
            std::mem::replace(&mut self.has_rows, true) && self.written.load(Relaxed) + held as u64 >= self.limit;
        is_full.then(|| self.next_sink()).transpose()
    }
}

struct Counted {
    sink: Sink,
    count: Arc<AtomicU64>,
}

impl Write for Counted {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sink.write(bytes).inspect(|&count| _ = self.count.fetch_add(count as u64, Relaxed))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}
