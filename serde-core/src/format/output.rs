//! The writing half of a container.

use std::io::Write;

use crate::{Block, FileEncoder, Result, Table};

/// Where a file's bytes go.
pub type Sink = Box<dyn Write + Send>;

/// Writes files of one container format.
pub trait OutputFormat: Send + Sync {
    /// The encoder of `table`'s files. Fails if the format cannot hold its types, or a property is wrong.
    fn encoder(&self, table: &Table, options: &WriteOptions) -> Result<FileEncoder>;

    /// Whether each record is ended by a line end.
    fn separates_by_lines(&self) -> bool {
        false
    }
}

/// How to write, apart from what the table declares.
#[derive(Clone, Debug, Default)]
pub struct WriteOptions {
    /// Which readers the types are chosen for.
    pub dialect: Dialect,
    /// A codec's short name, or `none`. It overrides the table's properties and the settings.
    pub compression: Option<String>,
}

/// Which of a format's ways to store a type is used, where it has several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// What Hive 2.3 reads, such as Parquet's INT96 timestamps.
    #[default]
    Hive,
    /// What the format's specification recommends.
    Standard,
}

/// Encodes rows in two steps: chunks on any thread, then each file in order.
pub trait Encoder: Send + Sync + 'static {
    /// Encoded and compressed rows, such as a row group.
    type Chunk: Send + 'static;
    /// A file that is being written.
    type File: Send + 'static;

    /// Starts a file.
    fn start(&self, sink: Sink) -> Result<Self::File>;

    /// Encodes the rows of `blocks`, which are not empty. It may use rayon. An error's row counts from 1 in this chunk.
    fn encode(&self, blocks: &[Block]) -> Result<Self::Chunk>;

    /// Adds the next chunk to a file.
    fn append(&self, file: &mut Self::File, chunk: Self::Chunk) -> Result<()>;

    /// How many bytes of appended rows a file holds back, for a format whose units are larger than a chunk.
    fn held_bytes(&self, _file: &Self::File) -> usize {
        0
    }

    /// Writes out the rows that a file holds back.
    fn release(&self, _file: &mut Self::File) -> Result<()> {
        Ok(())
    }

    /// Ends a file and flushes its sink.
    fn finish(&self, file: Self::File) -> Result<()>;

    /// How many bytes of rows in memory make a chunk.
    fn chunk_size(&self) -> usize {
        1 << 20
    }

    /// What the file's name must end with for it to be read, such as `.gz`.
    fn suffix(&self) -> &str {
        ""
    }
}
