//! Watching and stopping work from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::{Error, ErrorKind, Result};

/// A handle on a running statement or conversion. Cheap to clone, and safe to use in a signal's thread.
#[derive(Clone, Debug, Default)]
pub struct Control {
    /// Whether the work has been told to stop.
    pub cancelled: Arc<AtomicBool>,
    /// What scans count their progress in.
    pub bytes_read: Arc<AtomicU64>,
    bytes_listed: Arc<AtomicU64>,
}

/// How far the work has read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// The bytes read so far.
    pub done: u64,
    /// The size of the files that it scans.
    pub total: u64,
}

impl Control {
    /// Stops the work. It fails and changes nothing, unless it has begun to commit.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// How far the work has read.
    pub fn progress(&self) -> Progress {
        let total = self.bytes_listed.load(Relaxed);
        Progress { done: self.bytes_read.load(Relaxed).min(total), total }
    }

    /// Fails if the work has been cancelled.
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::new(ErrorKind::Cancelled, "cancelled")) } else { Ok(()) }
    }

    /// Starts the count again.
    pub fn clear_progress(&self) {
        self.bytes_read.store(0, Relaxed);
        self.bytes_listed.store(0, Relaxed);
    }

    /// Adds to the bytes that are to be read.
    pub fn expect(&self, bytes: u64) {
        self.bytes_listed.fetch_add(bytes, Relaxed);
    }
}
