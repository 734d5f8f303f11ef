//! How many workers an ordered run uses.
//!
//! Tasks that emit as they go can run ahead only as far as the backlog holds their items. More workers than that would
//! wait, each holding its buffers, so they join only once the tasks have proved small.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::schedule::BACKLOG_BYTES;

use crate::guard;

/// What a worker keeps, whatever its tasks make.
const WORKER_BYTES: usize = 512 << 10;

pub(super) struct Crew {
    state: Mutex<State>,
    has_place: Condvar,
}

struct State {
    members: usize,
    /// About how many bytes a task makes, or `None` once any worker may join.
    task_bytes: Option<usize>,
}

/// A worker leaves when no task is left, so the others are then let in to see that too.
pub(super) struct Member<'a>(&'a Crew);

impl State {
    fn is_full(&self) -> bool {
        self.task_bytes.is_some_and(|bytes| self.members >= 2 + BACKLOG_BYTES / (4 * bytes + WORKER_BYTES))
    }
}

impl Crew {
    pub fn new(is_limited: bool) -> Self {
        let state = State { members: 0, task_bytes: is_limited.then_some(BACKLOG_BYTES / 4) };
        Self { state: Mutex::new(state), has_place: Condvar::new() }
    }

    /// Waits for a place.
    pub fn join(&self) -> Member<'_> {
        let waited = self.has_place.wait_while(self.lock(), |state| state.is_full());
        waited.unwrap_or_else(PoisonError::into_inner).members += 1;
        Member(self)
    }

    /// Notes what a task made. The estimate falls slowly, since an empty task says little of the next.
    pub fn task_made(&self, bytes: usize) {
        let mut state = self.lock();
        let was_full = state.is_full();
        state.task_bytes = state.task_bytes.map(|before| bytes.clamp(before / 2, BACKLOG_BYTES));
        if was_full && !state.is_full() {
            self.has_place.notify_all();
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        guard::lock(&self.state)
    }
}

impl Drop for Member<'_> {
    fn drop(&mut self) {
        self.0.lock().task_bytes = None;
        self.0.has_place.notify_all();
    }
}
