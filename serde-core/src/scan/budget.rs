//! Keeps the splits that are being read within one budget of memory, however many threads there are.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, PoisonError};

use crate::guard;

const BUDGET_BYTES: u64 = 64 << 20;

/// A file's lane, and the split's number in it.
type Position = (usize, usize);

#[derive(Default)]
pub(super) struct Budget {
    held: Mutex<BTreeMap<Position, u64>>,
    freed: Condvar,
}

/// Gives its bytes back when it is dropped.
pub(super) struct Share<'a>(&'a Budget, Position);

impl Budget {
    /// Waits until `bytes` fit. Two splits may always run, and so may the earliest, since later ones may wait for it.
    pub fn claim(&self, split: Position, bytes: u64) -> Share<'_> {
        let must_wait = |held: &mut BTreeMap<Position, u64>| {
            held.len() >= 2
                && held.range(..split).next().is_some()
                && held.values().fold(bytes, |sum, &other| sum.saturating_add(other)) > BUDGET_BYTES
        };
        let held = guard::lock(&self.held);
        self.freed.wait_while(held, must_wait).unwrap_or_else(PoisonError::into_inner).insert(split, bytes);
        Share(self, split)
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        guard::lock(&self.0.held).remove(&self.1);
        self.0.freed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};

    use super::*;

    #[test]
    fn a_late_split_waits_for_room_and_the_earliest_does_not() {
        let (budget, has_room) = (Budget::default(), AtomicBool::new(false));
        let running = [2, 3, 1].map(|split| budget.claim((0, split), BUDGET_BYTES));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let _share = budget.claim((1, 0), 1);
                assert!(has_room.load(Ordering::SeqCst));
            });
            (0..100).for_each(|_| std::thread::yield_now());
            has_room.store(true, Ordering::SeqCst);
            drop(running);
        });
    }
}
