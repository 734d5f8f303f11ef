//! What a scan reads.

use hivelet_serde::Field;
pub use hivelet_serde::FileGroup;

use super::Expr;

/// Reads some columns of a table's files.
#[derive(Clone, Debug, PartialEq)]
pub struct Scan {
    /// The table's name, for EXPLAIN and messages.
    pub table: String,
    /// The files, in the order that they are read.
    pub groups: Vec<FileGroup>,
    /// The output columns.
    pub columns: Vec<ScanColumn>,
    /// Keeps exactly the rows for which it is true. It reads `columns`.
    pub filter: Option<Expr>,
}

/// One output column of a scan.
#[derive(Clone, Debug, PartialEq)]
pub struct ScanColumn {
    /// Its name and type in the table.
    pub field: Field,
    /// Where its values come from.
    pub source: ScanField,
}

/// Where a scan finds a column's values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ScanField {
    /// A column in the files.
    Data {
        /// Its position among the table's data columns.
        index: usize,
        /// The paths of the struct fields that are used, or none if all of it is. The other fields may read as NULL.
        paths: Vec<Vec<usize>>,
    },
    /// The partition column at this position.
    Partition(usize),
    /// `INPUT__FILE__NAME`.
    FileName,
}
