//! A stand-in for the core's resolved formats.

/// A resolved format.
#[derive(Clone, Debug)]
pub struct TableFormat;
