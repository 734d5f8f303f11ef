//! Dates in other spellings than ISO 8601, and the patterns that read them.

use std::sync::LazyLock;

use crate::java::TimestampFormats;
use crate::{Description, Error, Result};

/// The property that says how `01/02/2024` is meant: `dmy` or `mdy`.
pub const DATE_ORDER: &str = "infer.date.order";

const DAYS: [&str; 10] = [
    "d/M/yyyy",
    "d-M-yyyy",
    "M/d/yyyy",
    "M-d-yyyy",
    "d.M.yyyy",
    "yyyy/M/d",
    "d MMM yyyy",
    "d-MMM-yyyy",
    r"MMM d\, yyyy",
    "MMM d yyyy",
];
const ALL_DAYS: u32 = (1 << DAYS.len()) - 1;
const DAY_FIRST: u32 = 0b0011;
const MONTH_FIRST: u32 = 0b1100;
const CLOCKS: [&str; 7] = ["", " H:mm:ss", " H:mm", " H:mm:ss.SSS", " h:mm:ss a", " h:mm a", "'T'H:mm:ss"];

static COMPILED: LazyLock<[[TimestampFormats; CLOCKS.len()]; DAYS.len()]> = LazyLock::new(|| {
    DAYS.map(|day| CLOCKS.map(|clock| TimestampFormats::new(&format!("{day}{clock}")).expect("a valid pattern")))
});

/// The spellings of one column, as bits for `DAYS` and `CLOCKS`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Dates {
    pub ruled_out: u32,
    pub clocks: u32,
}

fn bits(set: u32) -> impl Iterator<Item = usize> {
    (0..DAYS.len()).filter(move |bit| set >> bit & 1 == 1)
}

impl Dates {
    /// Whether `text` has a time of day, if it is spelt like the values before it.
    pub fn observe(&mut self, text: &[u8]) -> Option<bool> {
        // A pattern takes a year of any length, as in the version 1.2.3.
        let is_year = |run: &[u8]| matches!(run, [b'1', b'5'..=b'9', _, _] | [b'2', _, _, _] | b"9999");
        if text.len() > 40 || !text.split(|byte| !byte.is_ascii_digit()).any(is_year) {
            return None;
        }
        let mut found = None;
        for day in bits(ALL_DAYS & !self.ruled_out) {
            match COMPILED[day].iter().position(|pattern| pattern.parse(text).is_some()) {
                Some(clock) => found = Some(clock),
                None => self.ruled_out |= 1 << day,
            }
        }
        self.clocks |= 1 << found?;
        found.map(|clock| clock > 0)
    }

    pub fn merge(&mut self, other: Self) {
        self.ruled_out |= other.ruled_out;
        self.clocks |= other.clocks;
    }

    fn possible(self) -> u32 {
        if self.clocks == 0 { 0 } else { ALL_DAYS & !self.ruled_out }
    }
}

/// The patterns of one table. All its columns share them, so all must put the day in the same place.
#[derive(Default)]
pub(crate) struct Patterns {
    /// The bits of `DAYS` that may be used.
    allowed: u32,
    dates: Vec<String>,
    timestamps: Vec<String>,
    is_ambiguous: bool,
}

impl Patterns {
    /// `columns` has the spellings of every column of dates, and `order` is what the user says.
    pub fn new(columns: &[Dates], order: Option<&str>) -> Result<Self> {
        let only = |order: u32| columns.iter().any(|dates| dates.possible() != 0 && dates.possible() & !order == 0);
        let ruled_out = match (order, only(DAY_FIRST), only(MONTH_FIRST)) {
            (Some("dmy"), ..) | (None, true, false) => MONTH_FIRST,
            (Some("mdy"), ..) | (None, false, true) => DAY_FIRST,
            (Some(_), ..) => return Err(Error::invalid(format!("the property '{DATE_ORDER}' must be dmy or mdy"))),
            (None, ..) => DAY_FIRST | MONTH_FIRST,
        };
        Ok(Self { allowed: ALL_DAYS & !ruled_out, ..Self::default() })
    }

    /// Adds the patterns that a column needs, and says whether there are such.
    pub fn admit(&mut self, dates: Dates, is_timestamp: bool) -> bool {
        let Some(day) = bits(dates.possible() & self.allowed).next() else {
            self.is_ambiguous |= dates.possible() != 0;
            return dates.clocks == 0;
        };
        let patterns = bits(dates.clocks).map(|clock| format!("{}{}", DAYS[day], CLOCKS[clock]));
        super::add_notes(if is_timestamp { &mut self.timestamps } else { &mut self.dates }, patterns);
        true
    }

    /// Tells the user if the column that was just typed has dates that could be read in two ways.
    pub fn report(&mut self, column: &str, notes: &mut Vec<String>) {
        notes.extend(std::mem::take(&mut self.is_ambiguous).then(|| {
            format!(
                "the dates of column {column} are left as strings, since it is not clear whether the day or the month \
                 comes first; say which with --date-order dmy or --date-order mdy"
            )
        }));
    }

    /// Puts the patterns before any that the table has.
    pub fn declare(self, Description { table, .. }: &mut Description) {
        for (key, mut patterns) in [("date.formats", self.dates), ("timestamp.formats", self.timestamps)] {
            if !patterns.is_empty() {
                patterns.extend(table.properties.remove(key));
                table.properties.set(key, patterns.join(","));
            }
        }
    }
}
