//! Writing blocks to a file: chunks are encoded on all cores, and appended in order.

mod encoder;
mod pool;
mod rolling;
mod router;
mod sink;
mod spill;

use std::collections::VecDeque;
use std::mem::take;
use std::sync::mpsc::{Receiver, sync_channel};

pub use encoder::FileEncoder;
use encoder::Opaque;
use rolling::Rolling;
pub use router::{FileIndex, Files, Router};
pub use sink::file_sink;
pub use spill::{SpillFile, Spilled};

use crate::{Block, Result, Sink, guard};

/// How many bytes of rows may be waiting to be encoded, or one chunk if that is larger.
const PENDING_BYTES: usize = 36 << 20;

/// Writes one file, in bounded memory. The file is whole only once [`finish`](Self::finish) succeeds.
pub struct Writer {
    encoder: FileEncoder,
    file: Opaque,
    threads: usize,
    gathered: Vec<Block>,
    gathered_bytes: usize,
    /// Chunks on their way, oldest first, each with its size before encoding.
    pending: VecDeque<(Receiver<Result<Opaque>>, usize)>,
    /// How many rows came before `gathered`.
    rows_sent: u64,
    rolling: Option<Rolling>,
}

impl Writer {
    /// Starts a file in `sink`, to be encoded on up to `threads` threads.
    pub fn new(encoder: &FileEncoder, sink: Sink, threads: usize) -> Result<Self> {
        let (encoder, file) = (encoder.clone(), encoder.0.start(sink)?);
        Ok(Self {
            encoder,
            file,
            threads,
            gathered: Vec::new(),
            gathered_bytes: 0,
            pending: VecDeque::new(),
            rows_sent: 0,
            rolling: None,
        })
    }

    /// Writes a series of files instead, each to a sink from `next`. A file ends once it has about `bytes`.
    pub fn rolling(
        encoder: &FileEncoder,
        next: impl FnMut() -> Result<Sink> + Send + 'static,
        bytes: u64,
        threads: usize,
    ) -> Result<Self> {
        let mut rolling = Rolling::new(Box::new(next), bytes);
        let writer = Self::new(encoder, rolling.next_sink()?, threads)?;
        Ok(Self { rolling: Some(rolling), ..writer })
    }

    /// Adds rows, which have the table's types. An error may belong to earlier rows.
    pub fn write(&mut self, block: Block) -> Result<()> {
        if block.is_empty() {
            return Ok(());
        }
        let (size, chunk_size) = (block.data_size().max(block.len()), self.encoder.0.chunk_size());
        let chunk_size = self.rolling.as_ref().map_or(chunk_size, |rolling| chunk_size.min(rolling.largest_chunk()));
        if size > 2 * chunk_size && block.len() > 1 {
            let half = block.len() / 2;
            self.write(block.slice(0, half))?;
            return self.write(block.slice(half, block.len() - half));
        }
        // A few rows may keep alive the large buffers that they were filtered from.
        let block = if block.memory_size() > 2 * size { block.compact() } else { block };
        self.gathered_bytes += size + 256 * block.columns().len();
        self.gathered.push(block);
        if self.gathered_bytes >= chunk_size {
            self.send(self.threads > 1)?;
        }
        while let Some(chunk) = self.pending.front().and_then(|(receiver, _)| receiver.try_recv().ok()) {
            self.pending.pop_front();
            self.append(chunk?)?;
        }
        Ok(())
    }

    /// About how many bytes of rows are held in memory.
    pub fn buffered_bytes(&self) -> usize {
        self.waiting_bytes() + self.encoder.0.held_bytes(&self.file)
    }

    fn waiting_bytes(&self) -> usize {
        self.gathered_bytes + self.pending.iter().map(|(_, size)| size).sum::<usize>()
    }

    /// Encodes and appends all rows so far, even if they make a small chunk.
    pub fn flush(&mut self) -> Result<()> {
        if !self.gathered.is_empty() {
            self.send(false)?;
        }
        self.append_pending()?;
        self.encoder.0.release(&mut self.file)
    }

    fn append_pending(&mut self) -> Result<()> {
        while !self.pending.is_empty() {
            self.append_oldest()?;
        }
        Ok(())
    }

    /// Ends the file, and returns how many rows it has.
    pub fn finish(mut self) -> Result<u64> {
        self.flush()?;
        self.encoder.0.finish(self.file)?;
        Ok(self.rows_sent)
    }

    /// Encodes the gathered rows as a chunk, on the pool or on this thread.
    fn send(&mut self, on_pool: bool) -> Result<()> {
        // A thread of the pool must not wait for the pool.
        let on_pool = on_pool && rayon::current_thread_index().is_none();
        while !self.pending.is_empty()
            && (self.pending.len() >= 2 * self.threads || self.waiting_bytes() > PENDING_BYTES)
        {
            self.append_oldest()?;
        }
        let (blocks, encoder, before) = (take(&mut self.gathered), self.encoder.clone(), self.rows_sent);
        self.rows_sent += blocks.iter().map(|block| block.len() as u64).sum::<u64>();
        let (sender, receiver) = sync_channel(1);
        self.pending.push_back((receiver, take(&mut self.gathered_bytes)));
        let encode = move || {
            let chunk = guard::working(|| encoder.0.encode(&blocks)).map_err(|error| error.after_rows(before));
            drop(blocks);
            // The writer is gone if it has failed.
            let _ = sender.send(chunk);
        };
        if on_pool {
            return pool::spawn(encode);
        }
        encode();
        self.append_pending()
    }

    fn append_oldest(&mut self) -> Result<()> {
        let Some((receiver, _)) = self.pending.pop_front() else { return Ok(()) };
        self.append(receiver.recv().expect("every chunk sends its result")?)
    }

    fn append(&mut self, chunk: Opaque) -> Result<()> {
        if let Some(rolling) = &mut self.rolling
            && let Some(sink) = rolling.before_chunk(self.encoder.0.held_bytes(&self.file))?
        {
            let mut full = std::mem::replace(&mut self.file, self.encoder.0.start(sink)?);
            self.encoder.0.release(&mut full)?;
            self.encoder.0.finish(full)?;
        }
        self.encoder.0.append(&mut self.file, chunk)
    }
}
