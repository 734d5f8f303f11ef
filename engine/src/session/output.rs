//! Where a statement's results and messages go.

use std::fmt;
use std::time::Duration;

use hivelet_serde::{Block, Error, Result, Row, Schema};

/// Receives what statements produce, as they produce it. An error from any method stops the statement.
pub trait Output: Send {
    /// A result starts. `header` says whether `hive.cli.print.header` asks for the columns' names.
    fn begin(&mut self, columns: &Schema, header: bool) -> Result<()>;

    /// A result starts whose one column holds the lines of a text, such as a plan or DDL.
    fn begin_lines(&mut self, column: &Schema, header: bool) -> Result<()> {
        self.begin(column, header)
    }

    /// The next rows of the result.
    fn rows(&mut self, block: Block) -> Result<()>;

    /// What `!command` or `dfs` prints.
    fn text(&mut self, text: &[u8]) -> Result<()>;

    /// Something that the user should know, such as which values were read as NULL.
    fn notice(&mut self, message: &str);

    /// A statement failed, and `hive.cli.errors.ignore` lets the script go on.
    fn ignored(&mut self, error: &Error) {
        self.notice(&error.to_string());
    }

    /// A statement succeeded.
    fn end(&mut self, _summary: &Summary) -> Result<()> {
        Ok(())
    }
}

/// What a statement did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// How many rows its result had, if it had a result.
    pub fetched: Option<u64>,
    /// How many rows it wrote, if it wrote any files.
    pub written: Option<u64>,
    /// Whether it was a command such as `SET`, for which Hive reports no time.
    pub command: bool,
    /// How long it took.
    pub elapsed: Duration,
}

/// An [`Output`] that keeps the last result and every notice. It prints as Hive does.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rows {
    /// The result's columns.
    pub schema: Schema,
    /// Its rows.
    pub blocks: Vec<Block>,
    /// What `!command` and `dfs` printed.
    pub text: Vec<u8>,
    /// The notices.
    pub notices: Vec<String>,
}

impl Rows {
    /// The rows in order.
    pub fn iter(&self) -> impl Iterator<Item = Row<'_>> {
        self.blocks.iter().flat_map(Block::rows)
    }

    /// How many rows there are.
    pub fn len(&self) -> usize {
        self.blocks.iter().map(Block::len).sum()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl Output for Rows {
    fn begin(&mut self, columns: &Schema, _header: bool) -> Result<()> {
        (self.schema, self.blocks) = (columns.clone(), Vec::new());
        Ok(())
    }

    fn rows(&mut self, block: Block) -> Result<()> {
        self.blocks.push(block.compact());
        Ok(())
    }

    fn text(&mut self, text: &[u8]) -> Result<()> {
        self.text.extend_from_slice(text);
        Ok(())
    }

    fn notice(&mut self, message: &str) {
        self.notices.push(message.to_owned());
    }
}

/// A line for each row, with tabs between its values.
impl fmt::Display for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = Vec::new();
        self.iter().try_for_each(|row| {
            line.clear();
            for (index, value) in row.values().enumerate() {
                line.extend((index > 0).then_some(b'\t'));
                value.write_text(&mut line);
            }
            writeln!(f, "{}", String::from_utf8_lossy(&line))
        })
    }
}
