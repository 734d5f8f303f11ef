//! The count of values that were read as NULL, and the place of each column's first.

use std::fmt;

use crate::{Field, Location};

/// The values of one column that did not fit its type, and were read as NULL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadValues {
    /// The column, or `None` for whole records that the SerDe could not read.
    pub column: Option<Field>,
    /// How many there were.
    pub count: u64,
    /// The file of the first.
    pub file: String,
    /// Its place there.
    pub location: Location,
    /// The start of its text.
    pub sample: String,
}

impl fmt::Display for BadValues {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { column, count, file, location, sample } = self;
        let (plural, were) = if *count == 1 { ("", "was") } else { ("s", "were") };
        match column {
            Some(Field { name, data_type }) => write!(f, "{count} value{plural} of column {name} ({data_type})")?,
            None => write!(f, "{count} malformed record{plural}")?,
        }
        write!(f, " {were} read as NULL; the first is {sample:?} in {file}, {location}")
    }
}

#[derive(Default)]
pub(super) struct Tally(pub Vec<TallyEntry>);

pub(crate) struct TallyEntry {
    pub column: Option<(usize, Field)>,
    pub count: u64,
    pub lane: usize,
    pub location: Location,
    pub sample: Vec<u8>,
}

impl Tally {
    pub fn add(&mut self, entry: TallyEntry) {
        let Some(known) = self.0.iter_mut().find(|known| known.column == entry.column) else {
            return self.0.push(entry);
        };
        let count = known.count + entry.count;
        if (entry.lane, entry.location) < (known.lane, known.location) {
            *known = entry;
        }
        known.count = count;
    }

    /// One item for each column, in the table's order. `place` names a lane's file and restates a place in it.
    pub fn report(&self, place: impl Fn(usize, Location) -> (String, Location)) -> Vec<BadValues> {
        let mut entries: Vec<_> = self.0.iter().collect();
        entries.sort_by_key(|entry| (entry.column.as_ref().map(|(index, _)| *index), entry.lane));
        let describe = |entry: &TallyEntry| {
            let (file, location) = place(entry.lane, entry.location);
            let (column, sample) =
                (entry.column.clone().map(|(_, field)| field), String::from_utf8_lossy(&entry.sample));
            BadValues { column, count: entry.count, file, location, sample: sample.into_owned() }
        };
        entries.into_iter().map(describe).collect()
    }
}
