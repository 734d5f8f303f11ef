//! Which mark a file puts before fractions.

use hivelet_serde::Schema;
use hivelet_serde::scalar::parse_double;

use super::HIVE_NULL;
use super::lines::Line;
use crate::csv::standard_number;

fn is_number(cell: &str, mark: u8) -> bool {
    standard_number(cell.as_bytes(), mark, &mut [0; 64]).is_some()
}

/// Whether the lines below the first each hold one number with a decimal comma.
pub(super) fn is_one_column(lines: &[Line]) -> bool {
    lines.iter().skip(1).flat_map(Line::filled).all(|cell| is_number(cell, b','))
}

/// The mark that the table must be told of, if any. `usual` is that of the files before.
pub(super) fn decimal_separator<'a>(
    rows: &[Line],
    separator: u8,
    usual: Option<&'a str>,
    notes: &mut Vec<String>,
) -> Option<&'a str> {
    let (mut point, mut comma, mut doubtful, mut is_grouped) = (None, None, None, false);
    for index in 0..rows.iter().map(Line::width).max()? {
        let cells =
            rows.iter().filter_map(|row| row.cells.get(index)).filter(|cell| !["", HIVE_NULL].contains(&&***cell));
        let fits = |mark| cells.clone().all(|cell| is_number(cell, mark));
        let with = |marks: &[char]| cells.clone().find(|cell| cell.contains(marks));
        match (fits(b'.'), fits(b',')) {
            (false, false) => continue,
            (true, false) => point = point.or(with(&['.', ','])),
            (false, true) => comma = comma.or(with(&['.', ','])),
            // Where semicolons part the fields, a point may well part thousands.
            (true, true) => doubtful = doubtful.or(with(if separator == b';' { &['.', ','] } else { &[','] })),
        }
        is_grouped |= fits(b'.') && with(&[',', '\'', '\u{A0}', '\u{202F}']).is_some();
    }
    let unclear = match (point, comma) {
        // Between commas, "1,5" in quotes may as well be a list.
        (None, Some(_)) if separator != b',' || usual == Some(",") => return Some(","),
        (_, Some(cell)) => cell,
        (None, None) if usual.is_some() => return usual,
        (None, None) if let Some(cell) = doubtful => cell,
        _ => return (is_grouped || usual == Some(".")).then_some("."),
    };
    notes.push(format!(
        "it is not clear how numbers such as {unclear} are meant, so they are left as they are spelt; \
         say which mark comes before a fraction with --decimal-separator , or --decimal-separator ."
    ));
    None
}

/// Tells of the first value that keeps a column of numbers from being one, as a total or a unit does.
pub(super) fn odd_number(rows: &[Line], columns: &Schema, lines_above: usize) -> Option<String> {
    let is_any_number =
        |cell: &str| is_number(cell, b'.') || is_number(cell, b',') || parse_double(cell.as_bytes()).is_some();
    columns.names().enumerate().find_map(|(index, name)| {
        let cells = rows.iter().filter_map(|row| Some((row.last_line, row.cells.get(index)?)));
        let cells = cells.filter(|(_, cell)| !cell.is_empty() && *cell != HIVE_NULL);
        let mut odd = cells.clone().filter(|(_, cell)| !is_any_number(cell));
        let (line, cell) = odd.next()?;
        (3 * (1 + odd.count()) <= cells.count()).then(|| {
            format!(
                "column {name} is read as strings, since line {} has {cell:.40} among its numbers; \
                 to make that NULL, give the column's type with --schema",
                lines_above + line
            )
        })
    })
}
