//! The threads that encode. They are rayon's own pool, except in a forked process, which has none of its threads.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result, guard};

/// Runs `work` here or, if its use of rayon would wait for threads that are gone, on the pool that stands in for them.
pub(super) fn install<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    match stand_in()? {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

/// Starts `work` on the pool.
pub(super) fn spawn(work: impl FnOnce() + Send + 'static) -> Result<()> {
    match stand_in()? {
        Some(pool) => pool.spawn(work),
        None => rayon::spawn(work),
    }
    Ok(())
}

fn stand_in() -> Result<Option<&'static ThreadPool>> {
    static FIRST_PROCESS: AtomicU32 = AtomicU32::new(0);
    static STAND_IN: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);

    let process = std::process::id();
    if FIRST_PROCESS.compare_exchange(0, process, Relaxed, Relaxed).err().is_none_or(|first| first == process) {
        return Ok(None);
    }
    let mut known = guard::lock(&STAND_IN);
    if known.is_none_or(|(owner, _)| owner != process) {
        let pool = ThreadPoolBuilder::new().build().map_err(|error| Error::from(std::io::Error::other(error)))?;
        *known = Some((process, Box::leak(Box::new(pool))));
    }
    Ok(known.map(|(_, pool)| pool))
}
