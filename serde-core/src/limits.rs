//! The limits that all file formats and functions share.

use crate::{Error, MAX_NESTING, Result};

/// The largest record, and the largest decompressed block, that is read: 1 GiB.
pub const MAX_RECORD_BYTES: usize = 1 << 30;

/// The bytes of one record.
pub const RECORD: Limit = Limit::of_bytes("a record", MAX_RECORD_BYTES);
/// The bytes of a block, a page or a row group that is held whole.
pub const BLOCK: Limit = Limit::of_bytes("a block, once decompressed,", MAX_RECORD_BYTES);
/// The bytes of a header, a footer or an index.
pub const METADATA: Limit = Limit::of_bytes("a file's metadata", 256 << 20);
/// The types in a file's own schema, at all depths together.
pub const COLUMNS: Limit = Limit { what: "a file's schema", most: 250_000, unit: "columns and nested fields" };
/// How deep the values of JSON and the elements of XML lie inside one another.
pub const DOCUMENT_DEPTH: Limit = Limit { what: "JSON or XML", most: 1000, unit: "levels of nesting" };
/// The bytes of one value that a function builds of smaller ones.
pub const BUILT_VALUE: Limit = Limit::of_bytes("a value that a function builds", 256 << 20);
/// The bytes that one call of a function builds for all the rows of a block.
pub const BUILT_BLOCK: Limit = Limit::of_bytes("what a function builds for hivelet.block.rows rows", 1 << 30);

const BYTES: &str = "bytes";

/// A bound on input, and the words with which more is refused.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    what: &'static str,
    /// The largest amount that is allowed.
    pub most: usize,
    unit: &'static str,
}

impl Limit {
    /// A bound on the size of `what`, in whole mebibytes.
    pub const fn of_bytes(what: &'static str, most: usize) -> Self {
        Self { what, most, unit: BYTES }
    }

    /// Fails if `amount` is past the limit.
    #[inline]
    pub fn check(self, amount: usize) -> Result<()> {
        if amount <= self.most { Ok(()) } else { Err(self.exceeded()) }
    }

    /// The same for an amount that a file only claims, which is more likely to be damage.
    #[inline]
    pub fn check_claim(self, amount: usize) -> Result<()> {
        self.check(amount).map_err(|error| Error::limit(format!("the file is damaged, or {}", error.message())))
    }

    /// The error for input that is past the limit.
    #[cold]
    pub fn exceeded(self) -> Error {
        let (most, unit) = match (self.most, self.unit) {
            (most @ 0x4000_0000.., BYTES) => (most >> 30, "GiB"),
            (most, BYTES) => (most >> 20, "MiB"),
            other => other,
        };
        Error::limit(format!("{} is past the limit of {most} {unit}", self.what))
    }
}

/// The error for a type that nests past [`MAX_NESTING`].
#[cold]
pub fn type_too_deep() -> Error {
    Error::limit(format!("types may nest at most {MAX_NESTING} deep"))
}
