//! Places between the records of a plain text file, where it can be cut into parts.

use std::io::{BufRead, Read};

use hivelet_serde::{Cutting, Framing, MAX_RECORD_BYTES, OpenFile, Result};

const WINDOW_BYTES: u64 = 4 << 20;

/// The cuts of a file whose records are its lines, the first of which is at `start`.
pub(super) fn after_line_feeds(file: &OpenFile, start: u64, cutting: Cutting) -> Result<Vec<u64>> {
    let mut cuts = Vec::new();
    for offset in cutting.evenly(file) {
        if offset >= cuts.last().copied().unwrap_or(start) {
            match offset + file.stream(offset).skip_until(b'\n')? as u64 {
                cut if cut < file.size() => cuts.push(cut),
                _ => break,
            }
        }
    }
    Ok(cuts)
}

/// The cuts of a file whose records may span lines, so that only framing it from `start` shows where they end.
pub(super) fn between_records(
    file: &OpenFile,
    mut start: u64,
    framing: &dyn Framing,
    cutting: Cutting,
) -> Result<Vec<u64>> {
    let (mut cuts, mut pending, mut text) = (Vec::new(), Vec::new(), file.stream(start));
    for offset in cutting.evenly(file) {
        while let missing @ 1.. = offset.saturating_sub(start + pending.len() as u64) {
            // A long record is tried again only when its text has doubled.
            let wanted = missing.min(WINDOW_BYTES).max(pending.len() as u64);
            let is_over =
                text.by_ref().take(wanted).read_to_end(&mut pending)? == 0 || pending.len() > MAX_RECORD_BYTES;
            // Whoever reads the rest of a damaged file reports it.
            let Some(whole) = framing.boundary(&pending).ok().filter(|_| !is_over) else { return Ok(cuts) };
            pending.drain(..whole);
            start += whole as u64;
        }
        if start > cuts.last().copied().unwrap_or(0) && start < file.size() {
            cuts.push(start);
        }
    }
    Ok(cuts)
}
