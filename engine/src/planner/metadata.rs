//! What the planner asks of the catalog and the session.

use hivelet_serde::{Block, Result, Schema};

use super::Macro;
use crate::plan::FileGroup;

/// The tables, views and settings that a statement can see.
pub trait Metadata {
    /// The table or view of this name. If there is none, the error suggests near names.
    fn relation(&self, database: &str, name: &str) -> Result<Relation<'_>>;

    /// The files of `FROM 'path'`, as a table.
    fn path(&self, path: &str) -> Result<Table<'_>>;

    /// The macro of this name, if there is one.
    fn macro_named(&self, name: &str) -> Option<&Macro>;

    /// The value of a setting, if it has one.
    fn setting(&self, name: &str) -> Option<String>;
}

/// What a name in `FROM` stands for.
pub enum Relation<'a> {
    /// Stored rows.
    Table(Table<'a>),
    /// A stored query.
    View(View),
}

/// Given a row of partition values for each partition, says which rows a query needs.
pub type ChoosePartitions<'a> = &'a dyn Fn(&Block) -> Result<Vec<usize>>;

/// Lists the files of the chosen partitions. A table that is not partitioned need not ask.
pub type ListFiles<'a> = Box<dyn Fn(ChoosePartitions) -> Result<Vec<FileGroup>> + 'a>;

/// A table, before any of its files is listed.
pub struct Table<'a> {
    /// The columns in its files.
    pub columns: Schema,
    /// The columns in its folders' names.
    pub partition_columns: Schema,
    /// The columns of `CLUSTERED BY`, if any.
    pub bucket_columns: Vec<String>,
    /// Which of Hive's hashes puts rows in buckets: 1 or 2.
    pub bucketing_version: u8,
    /// Called once for each scan, after its filter is known.
    pub files: ListFiles<'a>,
}

/// A view.
pub struct View {
    /// The text of its query.
    pub sql: String,
    /// The database that was current when it was created.
    pub database: String,
    /// Its columns' names.
    pub columns: Vec<String>,
    /// What the query called those columns at that time, so that a `*` keeps its meaning when a table grows.
    pub query_columns: Vec<String>,
}
