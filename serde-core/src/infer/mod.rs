//! Finding the SerDe, properties and columns of records that come with no DDL.
//!
//! An [`Inference`] first guesses from the start of each file how it is laid out. It is then shown every record, on all
//! cores, and notes what it sees in a [`Shape`]. The types that follow from that hold every value as it is.

mod dates;
mod evidence;
pub(crate) mod records;
mod shape;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

pub use dates::DATE_ORDER;
pub(crate) use dates::Dates;
pub(crate) use evidence::Evidence;
pub use evidence::Spelling;
pub use shape::{MAX_DEPTH, MAX_FIELDS, Shape};

use crate::{Description, Records, Result, TableDef};

/// Lets files of one SerDe be read with no DDL. Add it with [`add_inference`](crate::Registry::add_inference).
pub trait Inference: Send + Sync {
    /// How to read the file, if it is in this format. The columns may be left for [`conclude`](Self::conclude).
    ///
    /// By default, a file is in this format if its extension or the user says so.
    fn detect(&self, sample: &Sample) -> Result<Option<Description>> {
        Ok(sample.is_expected.then(|| Description::by_name(sample.table.clone())))
    }

    /// Notes the rows of `records`, which are some of those of a file that was detected as `table`.
    fn survey(&self, table: &TableDef, records: Records<'_>, survey: &mut Survey) -> Result<()>;

    /// Gives what was detected its columns. `survey` covers all files that are read together.
    fn conclude(&self, description: &mut Description, mut survey: Survey) -> Result<()> {
        survey.shape.merge_cases();
        survey.shape.describe(description)
    }
}

/// The start of a file, and what is known of it so far.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sample {
    /// The file's name, without its folders or its codec's extension.
    pub name: String,
    /// Its start, decompressed and in UTF-8. The records of a container that is not a text file are a line each.
    pub text: Vec<u8>,
    /// Whether that is all of it.
    pub is_whole: bool,
    /// Whether it is a text file, and not another container of records.
    pub is_text_file: bool,
    /// Whether its extension or the user names this format.
    pub is_expected: bool,
    /// Its container, and whatever SerDe, columns and properties the user gave.
    pub table: TableDef,
    /// What was detected for the first of the files that are read together, unless this is that one.
    pub first: Option<TableDef>,
}

/// What some records hold.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Survey {
    /// A [`field`](Shape::field) for each column.
    pub shape: Shape,
    /// How many rows they make.
    pub rows: u64,
    /// What the user should be told.
    pub notes: Vec<String>,
}

impl Survey {
    /// Counts a row, and gives the shape in which to note its fields.
    pub fn row(&mut self) -> &mut Shape {
        self.rows += 1;
        &mut self.shape
    }

    pub(crate) fn merge(&mut self, later: Self) {
        self.shape.merge(later.shape);
        self.rows += later.rows;
        add_notes(&mut self.notes, later.notes);
    }
}

/// The names of columns for what a file calls them: one that is empty gets what `unnamed` makes of its position, and one
/// that an earlier column has in any letter case gets that position as a suffix.
pub fn distinct_names(given: &[impl AsRef<str>], unnamed: impl Fn(usize) -> String) -> Vec<String> {
    let own: HashSet<_> = given.iter().map(|name| name.as_ref().to_lowercase()).collect();
    let mut taken = HashSet::new();
    let distinct = |(index, given): (usize, &str)| {
        let mut name = if given.is_empty() { unnamed(index) } else { given.to_owned() };
        while (name != given && own.contains(&name.to_lowercase())) || !taken.insert(name.to_lowercase()) {
            name = format!("{name}_{index}");
        }
        name
    };
    given.iter().map(AsRef::as_ref).enumerate().map(distinct).collect()
}

/// Adds the notes that are new.
pub(crate) fn add_notes(notes: &mut Vec<String>, more: impl IntoIterator<Item = String>) {
    for note in more {
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
}
