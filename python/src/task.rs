//! Work on a thread of its own, so that the caller can let go of the GIL and still answer Ctrl-C.

use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

use hivelet_serde::{Control, Error, Result, parallel};
use pyo3::prelude::*;

use crate::errors::{guarded, raise};

/// How often a waiting thread looks for signals.
pub const TICK: Duration = Duration::from_millis(25);
/// How long cancelled work is given to clean up. Work that is stuck, as on a pipe, is then left to end by itself.
const GRACE: Duration = Duration::from_secs(5);

pub struct Task<T> {
    outcome: Receiver<Result<T>>,
    control: Control,
}

/// Waits for `work`, which `control` cancels.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    control: &Control,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> PyResult<T> {
    Task::start(control, work)?.wait(py)
}

impl<T: Send + 'static> Task<T> {
    pub fn start(control: &Control, work: impl FnOnce() -> Result<T> + Send + 'static) -> PyResult<Self> {
        let (sender, outcome) = sync_channel(1);
        let thread = std::thread::Builder::new().stack_size(parallel::STACK_BYTES);
        thread.spawn(move || _ = sender.send(guarded(work))).map_err(|error| raise(error.into()))?;
        Ok(Self { outcome, control: control.clone() })
    }

    pub fn wait(mut self, py: Python<'_>) -> PyResult<T> {
        loop {
            let task = &mut self;
            if let Some(outcome) = py.detach(|| task.poll()) {
                return outcome.map_err(raise);
            } else if let Err(signal) = py.check_signals() {
                py.detach(|| self.stop());
                return Err(signal);
            }
        }
    }

    /// Waits for work that is about to end.
    pub fn join(self) -> Result<T> {
        self.outcome.recv().unwrap_or_else(|_| Err(lost()))
    }

    /// Cancels the work, and gives what it made if it ends in time.
    pub fn stop(mut self) -> Option<T> {
        let started = Instant::now();
        while started.elapsed() < GRACE {
            // Each time, since a session forgets a cancel that comes before its statement starts.
            self.control.cancel();
            if let Some(outcome) = self.poll() {
                return outcome.ok();
            }
        }
        None
    }

    /// Cancels the work, and does not wait.
    pub fn abandon(self) {
        self.control.cancel();
    }

    fn poll(&mut self) -> Option<Result<T>> {
        match self.outcome.recv_timeout(TICK) {
            Ok(outcome) => Some(outcome),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => Some(Err(lost())),
        }
    }
}

fn lost() -> Error {
    Error::invalid("internal error: a thread was lost")
}

/// The process that made something which threads or locks stand behind. A fork copies neither.
#[derive(Clone, Copy)]
pub struct Process(u32);

impl Process {
    pub fn current() -> Self {
        Self(std::process::id())
    }

    pub fn check(self, what: &str) -> Result<()> {
        if self.0 == std::process::id() {
            return Ok(());
        }
        Err(Error::invalid(format!("this {what} belongs to the process before the fork; start another here")))
    }
}
