//! Telling titles and a header from data.

use hivelet_serde::{Schema, scalar};

use super::HIVE_NULL;
use super::lines::{Line, usual_width};

/// The most lines above a header.
const MAX_TITLES: usize = 20;

/// The records before the data.
#[derive(Default)]
pub(super) struct Start {
    pub lines: usize,
    /// Whether the last of them names the columns.
    pub has_names: bool,
}

#[derive(PartialEq, PartialOrd)]
enum Verdict {
    Data,
    /// It has values, but also a word above a column of values.
    LikelyData,
    /// It is all words, and so is all below it.
    LikelyHeader,
    Header,
}

/// `known` has the names that are given, or those of the first file. `is_part` files seldom have a header.
pub(super) fn find(lines: &[Line], known: &Schema, is_hives: bool, is_part: bool, notes: &mut Vec<String>) -> Start {
    if is_hives {
        let has_names = lines.first().is_some_and(|first| first.cells.len() > 1 && has_known_names(first, known));
        return Start { lines: has_names.into(), has_names };
    }
    let width = usual_width(lines, Line::width).map_or(1, |(width, _)| width);
    let is_remark = |line: &Line| match &line.cells[..] {
        [first, ..] if first.starts_with("sep=") || (first.starts_with("# ") && line.width() != width) => true,
        [first, ..] if first.starts_with('#') => line.width() < width,
        _ => false,
    };
    let remarks = lines.iter().take_while(|line| line.width() == 0 || is_remark(line)).count();
    let is_title = |line: &Line| line.filled().count() == 1 && width > 1 && !line.cells[0].is_empty();
    let is_sparse = |line: &Line| is_title(line) || is_remark(line) || 2 * line.filled().count() <= width;
    let titles = lines.iter().take(MAX_TITLES).take_while(|line| is_sparse(line) && width > 1).count().max(remarks);
    let verdict = |at: usize| match lines.get(at).map(|line| judge(line, &lines[at + 1..], known)) {
        Some(Verdict::LikelyHeader) if is_part || !known.is_empty() => Verdict::Data,
        verdict => verdict.unwrap_or(Verdict::Data),
    };

    let above = &lines[remarks..titles];
    let stands_apart = above.last().is_some_and(|last| last.width() == 0) || above.iter().all(is_title);
    let needed = if stands_apart { Verdict::LikelyHeader } else { Verdict::Header };
    let at = if verdict(titles) >= needed { titles } else { remarks };
    let (verdict, number) = (verdict(at), lines.get(at).map_or(1, |line| line.last_line));
    let is_name = |cell: &str| !cell.contains(|c: char| c.is_uppercase() || c.is_whitespace());
    match verdict {
        Verdict::LikelyData => {
            notes.push(format!("line {number} is read as data; if it is the header, say --header-line {number}"))
        }
        Verdict::Data => {}
        _ if at > remarks => notes.push(format!(
            "line {number} is read as the header, and what is above it as a title; \
             say otherwise with --header-line N or --no-header"
        )),
        Verdict::LikelyHeader if !lines[at].filled().all(is_name) => {
            notes.push(format!("line {number} is read as the header; if it is data, say --no-header"));
        }
        _ => {}
    }
    match verdict {
        Verdict::Data | Verdict::LikelyData => {
            // With one column, a blank line is a NULL.
            Start { lines: lines[..remarks].iter().rposition(is_remark).map_or(0, |last| last + 1), has_names: false }
        }
        _ => Start { lines: at + 1, has_names: true },
    }
}

fn has_known_names(line: &Line, known: &Schema) -> bool {
    2 * line.filled().filter(|cell| known.index_of(cell).is_some()).count() >= line.filled().count().max(1)
}

fn judge(line: &Line, below: &[Line], known: &Schema) -> Verdict {
    let column = |index: usize| {
        let cells = below.iter().filter_map(move |row| row.cells.get(index));
        cells.map(String::as_str).filter(|cell| !cell.is_empty() && *cell != HIVE_NULL)
    };
    let mostly =
        |index, test: fn(&str) -> bool| 2 * column(index).filter(|cell| test(cell)).count() > column(index).count();
    let cells = || line.cells.iter().map(String::as_str).enumerate().filter(|(_, cell)| !cell.is_empty());
    let tops_values = cells().any(|(index, cell)| !is_value(cell) && mostly(index, is_value));
    let mut values = cells().filter(|(_, cell)| is_value(cell));
    let value_count = values.clone().count();
    let are_years = value_count > 1 && values.all(|(index, cell)| is_year(cell) && !mostly(index, is_year));
    match value_count {
        _ if has_known_names(line, known) || (are_years && !below.is_empty()) => Verdict::Header,
        0 if tops_values => Verdict::Header,
        0 if cells().any(|(index, cell)| column(index).any(|other| other == cell)) => Verdict::LikelyData,
        0 => Verdict::LikelyHeader,
        _ if tops_values => Verdict::LikelyData,
        _ => Verdict::Data,
    }
}

/// Whether a cell is a number, a date or the like in any spelling, and so hardly a name.
fn is_value(cell: &str) -> bool {
    let has_digit = cell.contains(|c: char| c.is_ascii_digit());
    let is_numeric = has_digit && !cell.contains(|c: char| c.is_alphabetic() && !"eETZ".contains(c));
    let has_year = cell.split(['-', ' ']).count() > 2 && cell.split(['-', ' ']).any(is_year) && cell.len() <= 12;
    (is_numeric && !cell.starts_with(char::is_alphabetic))
        || has_year
        || cell == HIVE_NULL
        || scalar::parse_boolean(cell.as_bytes()).is_some()
}

fn is_year(cell: &str) -> bool {
    cell.len() == 4 && cell.parse().is_ok_and(|year: u32| (1900..2100).contains(&year))
}
