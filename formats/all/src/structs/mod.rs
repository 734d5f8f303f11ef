//! Rows as the user's own types, through serde.

mod read;
mod tape;
mod write;

use std::fmt;

use hivelet_serde::Error;
pub(crate) use read::rows;
pub(crate) use tape::Tape;
pub use write::schema_of;

/// An [`Error`] that serde can make.
#[derive(Debug)]
pub(crate) struct Failure(Error);

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Failure {}

impl serde::de::Error for Failure {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Error::invalid(message))
    }
}

impl serde::ser::Error for Failure {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Error::unrepresentable(message))
    }
}
