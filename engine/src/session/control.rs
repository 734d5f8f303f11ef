//! Watching and stopping a statement from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use hivelet_serde::{Error, ErrorKind, Result};

/// A handle on whatever a [`Session`](crate::Session) runs. Cheap to clone, and safe to use in a signal's thread.
#[derive(Clone, Debug, Default)]
pub struct Control {
    pub(crate) cancelled: Arc<AtomicBool>,
    pub(crate) bytes_read: Arc<AtomicU64>,
    bytes_listed: Arc<AtomicU64>,
}

/// How far the running statement has read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// The bytes read so far.
    pub done: u64,
    /// The size of the files that it scans.
    pub total: u64,
}

impl Control {
    /// Stops the running script. Its current statement fails and changes nothing, unless it has begun to commit.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// How far the running statement has read.
    pub fn progress(&self) -> Progress {
        let total = self.bytes_listed.load(Relaxed);
        Progress { done: self.bytes_read.load(Relaxed).min(total), total }
    }

    /// Fails if the statement has been cancelled.
    pub(crate) fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::new(ErrorKind::Cancelled, "cancelled")) } else { Ok(()) }
    }

    pub(crate) fn clear_progress(&self) {
        self.bytes_read.store(0, Relaxed);
        self.bytes_listed.store(0, Relaxed);
    }

    pub(crate) fn expect(&self, bytes: u64) {
        self.bytes_listed.fetch_add(bytes, Relaxed);
    }
}
