//! One reading of a source, which runs a little ahead of its consumer.

use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread::ThreadId;
use std::time::Instant;

use hivelet_serde::{Block, Control, Error, ErrorKind, Result};
use pyo3::prelude::*;

use crate::errors::{raise, warn};
use crate::source::{Outcome, Source};
use crate::task::{Process, TICK, Task};

/// How many blocks may wait here, besides those that the scan holds back.
const AHEAD: usize = 8;

/// It may be read from any thread, with the GIL or without. Dropping it stops the reading.
pub struct Feed<T> {
    /// Both are gone once the reading is over.
    running: Option<(Receiver<T>, Task<Outcome>)>,
    process: Process,
    /// The Python thread that asked for the rows. Only it is sure to get the GIL, and to be sent signals.
    home: ThreadId,
    last_look: Instant,
}

impl<T: Send + 'static> Feed<T> {
    /// Starts giving what `map` makes of each block. An error's row counts from the block's first.
    pub fn start(
        source: Source,
        home: ThreadId,
        map: impl Fn(Block) -> Result<T> + Send + Sync + 'static,
    ) -> PyResult<Self> {
        let ((sender, items), control) = (sync_channel(AHEAD), Control::default());
        let task = Task::start(&control.clone(), move || {
            let mut rows = 0;
            let send = |(len, item): (usize, Result<T>)| {
                let item = item.map_err(|error| error.after_rows(rows))?;
                rows += len as u64;
                sender.send(item).map_err(|_| Error::new(ErrorKind::Cancelled, "no more rows are wanted"))
            };
            Ok(source.run(&control, |block| (block.len(), map(block)), send))
        })?;
        Ok(Self { running: Some((items, task)), process: Process::current(), home, last_look: Instant::now() })
    }

    /// The next item. It takes the GIL once in a tick, and for an error or a warning.
    pub fn next(&mut self) -> PyResult<Option<T>> {
        self.process.check("reading").map_err(raise)?;
        while let Some((items, _)) = &mut self.running {
            let received = if self.last_look.elapsed() < TICK || std::thread::current().id() != self.home {
                items.recv_timeout(TICK)
            } else {
                // A consumer that holds the GIL lets go of it here.
                let received =
                    Python::attach(|py| py.check_signals().map(|()| py.detach(move || items.recv_timeout(TICK))));
                let received = received.inspect_err(|_| self.abandon())?;
                self.last_look = if received.is_ok() { Instant::now() } else { self.last_look };
                received
            };
            match received {
                Ok(item) => return Ok(Some(item)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => self.finish()?,
            }
        }
        Ok(None)
    }

    fn finish(&mut self) -> PyResult<()> {
        let Some((_, task)) = self.running.take() else { return Ok(()) };
        let (result, notes) = task.join().map_err(raise)?;
        if !notes.is_empty() {
            Python::try_attach(|py| warn(py, &notes)).transpose()?;
        }
        result.map_err(raise)
    }

    fn abandon(&mut self) {
        self.running.take().into_iter().for_each(|(_, task)| task.abandon());
    }
}

/// A consumer that stops early is still told which of its values were read as NULL.
impl<T> Drop for Feed<T> {
    fn drop(&mut self) {
        let Some((items, task)) = self.running.take() else { return };
        if self.process.check("reading").is_err() {
            return std::mem::forget((items, task));
        }
        drop(items);
        let Some((_, notes)) = task.stop().filter(|(_, notes)| !notes.is_empty()) else { return };
        Python::try_attach(|py| {
            let passing = PyErr::take(py);
            if let Err(error) = warn(py, &notes) {
                error.write_unraisable(py, None);
            }
            passing.into_iter().for_each(|error| error.restore(py));
        });
    }
}
