//! Panics as errors, at the boundaries where a format's code meets bytes and rows that it did not expect.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{Error, Result};

const READER_PANICKED: &str = "the reader panicked, so the file may be damaged";

/// Runs a decoder. Some libraries panic on a damaged file.
pub(crate) fn decoding<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    let failed = |panic| Error::malformed(format!("{READER_PANICKED}: {}", message(panic)));
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|panic| Err(failed(panic)))
}

/// Whether [`decoding`] made this error of a panic.
pub(crate) fn was_panic(error: &Error) -> bool {
    error.message().contains(READER_PANICKED)
}

/// Runs any other work that must end in a result.
pub(crate) fn working<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let failed = |panic| Error::invalid(format!("internal error: {}", message(panic)));
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(failed(panic)))
}

/// Runs one side of a call between hivelet and a plugin, which a panic must not leave.
pub(crate) fn in_plugin<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let failed = |panic| Error::invalid(format!("a plugin panicked: {}", message(panic)));
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(failed(panic)))
}

fn message(panic: Box<dyn Any + Send>) -> String {
    let text = panic.downcast_ref::<&str>().copied().or_else(|| panic.downcast_ref::<String>().map(String::as_str));
    text.unwrap_or("no reason given").to_owned()
}

/// Locks `mutex`, even after a panic under it, since that panic is reported as an error of its own.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
