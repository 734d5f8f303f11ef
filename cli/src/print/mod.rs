//! Printing rows on standard output.

mod table;
mod tsv;
mod visible;

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;

use hivelet_serde::parallel::available_threads;
use hivelet_serde::{Block, Dialect, FileEncoder, Registry, Result, Schema, WriteOptions, Writer};
use table::TablePrinter;
use tsv::Tsv;
pub use visible::visible_text;

pub enum Style {
    /// Aligned columns, for people.
    Table,
    /// What Hive prints.
    Tsv,
    /// A file of a registered format.
    Format(Registry, String),
}

impl Style {
    /// The style that `--to` names, or the one that suits standard output.
    pub fn choose(name: Option<&str>, registry: &Registry) -> Result<Self> {
        Ok(match name.map(str::to_lowercase).as_deref() {
            None if io::stdout().is_terminal() => Self::Table,
            Some("table") => Self::Table,
            None | Some("tsv") => Self::Tsv,
            Some(name) => Self::Format(registry.clone(), registry.file_format(name)?.name.clone()),
        })
    }
}

/// Standard output with no buffer. Chunks are large, and `Stdout` would search each one for line ends.
pub fn stdout() -> io::Result<File> {
    io::stdout().as_fd().try_clone_to_owned().map(File::from)
}

/// Prints one result.
pub enum Printer {
    Table(TablePrinter),
    /// A text on a terminal, with no frame, so that it can be copied.
    Lines,
    File(Writer),
}

impl Printer {
    /// `header` asks for the columns' names where the style leaves them out.
    pub fn new(style: &Style, columns: &Schema, header: bool) -> Result<Self> {
        let encoder = match style {
            Style::Table => return Ok(Self::Table(TablePrinter::new(columns.clone()))),
            Style::Tsv => FileEncoder::new(Tsv { header: header.then(|| columns.clone()) }),
            Style::Format(registry, name) => {
                let table = registry.file_definition(registry.format(name)?, columns.clone())?;
                registry.resolve(&table)?.encoder(&WriteOptions { dialect: Dialect::Standard, compression: None })?
            }
        };
        Ok(Self::File(Writer::new(&encoder, Box::new(stdout()?), available_threads())?))
    }

    pub fn print(&mut self, block: Block) -> Result<()> {
        match self {
            Self::Table(table) => table.print(&block),
            Self::Lines => table::print_lines(&block),
            Self::File(writer) => writer.write(block),
        }
    }

    pub fn finish(self) -> Result<()> {
        match self {
            Self::Table(table) => table.finish(),
            Self::Lines => Ok(()),
            Self::File(writer) => writer.finish().map(drop),
        }
    }
}
