//! Reading a plain file in byte ranges, all at once.
//!
//! Where a record starts is certain only once all before it is framed: a line end may lie in quotes. So each range
//! guesses which LF its first record follows, and frames from there. It then learns the true start from the
//! range before it, frames again if the guess was wrong, and tells the next range before it decodes anything.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use hivelet_serde::{BlockWriter, Buffers, Error, ErrorKind, Framing, MAX_RECORD_BYTES, OpenFile, Records, Result};
use hivelet_serde::{Span, Split, Splits};
use memchr::memchr;

use super::{check_record_size, shift};

/// How far past its range a split reads at first, to finish its last line.
const OVERHANG: u64 = 2048;
/// A buffer that an unfinished record has grown past this size is not kept.
const LONG: usize = 4 << 20;

/// The splits of the `text` of `file`, which starts and ends between records.
pub(super) fn splits(file: OpenFile, text: Range<u64>, framing: Arc<dyn Framing>, split_bytes: usize) -> Splits {
    let (end, starts, mut previous) = (text.end, text.step_by(split_bytes), None);
    let shared = Arc::new(Shared { file, end, framing, guesses_hold: AtomicBool::new(true) });
    Box::new(starts.map(move |from| {
        let range = from..end.min(from.saturating_add(split_bytes as u64));
        let (next, receiver) = sync_channel(1);
        let part = Part { shared: shared.clone(), range, previous: previous.replace(receiver), next };
        let bytes = part.range.end - from;
        Ok(Split::new(bytes, |output| output.with_buffers(|output, buffers| part.read(output, buffers))))
    }))
}

struct Shared {
    file: OpenFile,
    end: u64,
    framing: Arc<dyn Framing>,
    /// Whether the last guess was right. If not, the next is not worth acting on.
    guesses_hold: AtomicBool,
}

struct Part {
    shared: Arc<Shared>,
    range: Range<u64>,
    previous: Option<Receiver<Unfinished>>,
    next: SyncSender<Unfinished>,
}

/// The bytes that a range leaves to the next.
#[derive(Clone, Copy)]
struct Unfinished {
    start: u64,
    /// How many are known not to finish a record.
    len: usize,
}

impl Part {
    fn read(self, output: &mut BlockWriter<'_>, Buffers { input, spans, .. }: &mut Buffers) -> Result<()> {
        let Shared { file, framing, guesses_hold, .. } = &*self.shared;
        let at_end = self.range.end == self.shared.end;
        let base = self.range.start - u64::from(self.previous.is_some());
        let len = self.load_lines(base, input)?;
        let guess = if self.previous.is_some() { self.guess(&input[..len]) } else { Some(0) };
        spans.clear();
        let frame = |bytes: &[u8], spans: &mut Vec<Span>| match at_end {
            true => framing.frame(bytes, self.range.end == file.size(), spans),
            false => framing.frame_to_boundary(bytes, spans),
        };
        let guessed = guess.filter(|_| guesses_hold.load(Ordering::Relaxed)).map(|at| frame(&input[at..len], spans));

        let unfinished = match &self.previous {
            Some(previous) => {
                previous.recv().map_err(|_| Error::new(ErrorKind::Cancelled, "an earlier split failed"))?
            }
            None => Unfinished { start: base, len: 0 },
        };
        let (start, end) = (unfinished.start, unfinished.start.max(base + len as u64));
        let guess = guess.filter(|&guess| base + guess as u64 == start);
        guesses_hold.store(guess.is_some(), Ordering::Relaxed);
        let len = (end - start) as usize;
        if let Some((guess, framed)) = guess.zip(guessed) {
            self.hand_over_rest(start, len, framed)?;
            return output.records(Records::new(&input[guess..], spans, start));
        }
        // A long record is tried again only when its text has doubled, which keeps the work linear.
        if !at_end && len < (2 * unfinished.len).min(MAX_RECORD_BYTES + 1) {
            self.hand_over(unfinished);
            return Ok(());
        }
        self.load(start..end, start, input)?;
        spans.clear();
        self.hand_over_rest(start, len, frame(&input[..len], spans))?;
        if spans.is_empty() && len > LONG {
            // Other threads try again with more, and each would keep its own copy.
            *input = Vec::new();
        }
        output.records(Records::new(input, spans, start))
    }

    /// Where the first record of `bytes` likely starts. The ranges on both sides of it must come to the same guess.
    fn guess(&self, bytes: &[u8]) -> Option<usize> {
        let likely = self.shared.framing.likely_start(&bytes[..bytes.len().min(OVERHANG as usize)]);
        likely.or_else(|| memchr(b'\n', bytes).map(|at| at + 1))
    }

    /// Keeps the `whole` records of the `len` bytes at `start`, and leaves the rest to the next range.
    fn hand_over_rest(&self, start: u64, len: usize, whole: Result<usize>) -> Result<()> {
        let whole = whole.map_err(|error| shift(error, start))?;
        let rest = Unfinished { start: start + whole as u64, len: len - whole };
        check_record_size(rest.len, rest.start)?;
        self.hand_over(rest);
        Ok(())
    }

    fn hand_over(&self, unfinished: Unfinished) {
        // Nobody listens after the last range, or once the scan has stopped.
        let _ = self.next.send(unfinished);
    }

    /// Loads the range, the rest of its last line unless that is longer than a range, and one more byte for the
    /// framing to look at. Returns how many bytes that makes.
    fn load_lines(&self, base: u64, buffer: &mut Vec<u8>) -> Result<usize> {
        let (Range { start, end }, mut loaded) = (self.range.clone(), base);
        let last = (end - 1 - base) as usize;
        for overhang in [OVERHANG.min(end - start), end - start] {
            let limit = self.shared.end.min(end + overhang);
            self.load(loaded..limit, base, buffer)?;
            loaded = limit;
            if let Some(next) = self.guess(&buffer[last..(limit - 1 - base) as usize]) {
                return Ok(last + next + 1);
            }
        }
        Ok(last + 1)
    }

    /// Reads `range` into its place in a buffer that starts at `base`.
    fn load(&self, range: Range<u64>, base: u64, buffer: &mut Vec<u8>) -> Result<()> {
        let place = (range.start - base) as usize..(range.end - base) as usize;
        if buffer.len() < place.end {
            buffer.resize(place.end, 0);
        }
        self.shared.file.read_into(range.start, &mut buffer[place])
    }
}
