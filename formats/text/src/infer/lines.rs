//! The first records of a file as cells, and the separator that gives them their best shape.

use hivelet_serde::infer::Sample;
use hivelet_serde::{Framing, Result};

use super::{HIVE_NULL, SEPARATOR};
use crate::csv::{Punctuation, character};
use crate::{CSV, LAZY_SIMPLE, TSV};

/// Of two that fit as well, the earlier is less likely to be text.
const SEPARATORS: [u8; 4] = *b"\t;|,";
/// How many records choose the separator, and how many all else.
const FEW: usize = 50;
const MANY: usize = 500;

/// One record.
pub(super) struct Line {
    /// The values, without quotes or spaces around them.
    pub cells: Vec<String>,
    /// The number of the line that it ends on.
    pub last_line: usize,
    pub has_quotes: bool,
    /// Whether each field is in quotes whole, or not at all.
    pub is_regular: bool,
    /// Whether a space follows each separator, if any field shows it: those that are empty or in quotes do not.
    pub is_padded: Option<bool>,
    pub has_hive_null: bool,
}

impl Line {
    /// How many cells there are, up to the last that is not empty.
    pub fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }
}

fn line_ends(text: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n"))
}

pub(super) fn after_lines(text: &[u8], count: usize) -> &[u8] {
    count.checked_sub(1).map_or(text, |last| line_ends(text).nth(last).map_or(&[], |end| &text[end + 1..]))
}

/// The separator of `text`, which is some of `sample`, and its first records.
pub(super) fn split(sample: &Sample, text: &[u8]) -> Result<(u8, Vec<Line>)> {
    let (properties, serde) = (&sample.table.properties, &*sample.table.serde);
    let quote = character(properties, &["quoteChar", "quote.delim"])?.unwrap_or(b'"');
    let read = |separator, count| {
        let has_quotes = separator != 1 && sample.is_text_file && serde != LAZY_SIMPLE;
        records(text, sample.is_whole, separator, has_quotes.then_some(quote), count)
    };
    let start = &text[..text.len() - after_lines(text, FEW).len()];
    let first = sample.first.as_ref().map(|first| {
        first.properties.get(SEPARATOR).and_then(|text| text.bytes().next()).unwrap_or(super::default_separator(first))
    });
    let separator = match (character(properties, &["separatorChar", SEPARATOR])?, text) {
        (Some(given), _) => given,
        _ if serde == TSV => b'\t',
        (_, [b's', b'e', b'p', b'=', named @ (b'\t' | b' '..=b'~'), b'\r' | b'\n', ..]) => *named,
        _ if serde != CSV && (1..=3).any(|byte| start.contains(&byte)) => 1,
        _ => {
            let present = SEPARATORS.into_iter().rev().filter(|separator| start.contains(separator));
            let scored = present.filter_map(|separator| Some((score(&read(separator, FEW), separator)?, separator)));
            let usual = match () {
                () if sample.name.ends_with(".tsv") => b'\t',
                () if !sample.is_text_file || super::is_part_file(sample) || serde == LAZY_SIMPLE => 1,
                () => b',',
            };
            match scored.max_by_key(|&(score, separator)| (score, Some(separator) == first)) {
                // One column of decimal commas, or of text with commas in it.
                Some((_, b',')) if usual != b',' && sample.name.ends_with(".tsv") && is_one_name(&read(b',', 1)) => {
                    usual
                }
                Some((_, b',')) if is_one_name(&read(b',', 1)) && super::marks::is_one_column(&read(b';', FEW)) => b';',
                Some((_, separator)) => separator,
                None => first.unwrap_or(usual),
            }
        }
    };
    Ok((separator, read(separator, if first.is_some() { FEW } else { MANY })))
}

fn is_one_name(lines: &[Line]) -> bool {
    lines.first().is_some_and(|line| line.cells.len() == 1)
}

/// The commonest count of cells, among the lines that have several.
pub(super) fn usual_width(lines: &[Line], width: impl Fn(&Line) -> usize) -> Option<(usize, usize)> {
    let mut widths: Vec<_> =
        lines.iter().filter(|line| line.is_regular).map(width).filter(|&width| width > 1).collect();
    widths.sort_unstable();
    widths.chunk_by(PartialEq::eq).map(|same| (same.len(), same[0])).max().map(|(count, width)| (width, count))
}

/// How well a separator fits, if it is more than a character in some values.
fn score(lines: &[Line], separator: u8) -> Option<usize> {
    let filled = || lines.iter().filter(|line| line.width() > 0);
    let is_common = 2 * filled().filter(|line| line.cells.len() > 1).count() >= filled().count();
    let is_in_first = filled().next()?.cells.len() > 1;
    let score = usual_width(lines, |line| line.cells.len()).map_or(0, |(_, count)| count);
    (is_common || is_in_first || (separator == b',' && score > 1)).then_some(score)
}

fn records(text: &[u8], is_whole: bool, separator: u8, quote: Option<u8>, count: usize) -> Vec<Line> {
    // No UTF-8 has this byte.
    let punctuation = Punctuation { separator, quote: quote.unwrap_or(0xFF), escape: None, allows_indent: true };
    // Records may span lines, so more lines are framed than are wanted.
    let (end, mut spans) = (text.len() - after_lines(text, 8 * count).len(), Vec::new());
    let (text, is_whole) = (&text[..end], is_whole && end == text.len());
    let framed = punctuation.frame(text, false, &mut spans).unwrap_or(0);
    let rest = (framed < text.len() && (is_whole || spans.is_empty())).then_some(framed..text.len());
    let (mut value, mut ends, mut number) = (Vec::new(), line_ends(text).peekable(), 1);
    let line = |range: std::ops::Range<usize>| {
        while ends.next_if(|&end| end < range.end).is_some() {
            number += 1;
        }
        let (mut cells, mut fields) = (Vec::new(), Vec::new());
        let is_closed = punctuation.fields(&text[range], &mut value, |field, value| {
            cells.push(String::from_utf8_lossy(value.trim_ascii()).into_owned());
            fields.push(field);
            true
        });
        let mut quoted = fields.iter().map(|field| field.trim_ascii()).filter(|field| field.first() == quote.as_ref());
        let starts = fields.iter().skip(1).filter_map(|field| field.first());
        Line {
            cells,
            last_line: number,
            has_quotes: !is_closed || quoted.clone().any(|field| !field.is_empty()),
            is_regular: (is_closed || !is_whole) && quoted.all(|field| field.last() == quote.as_ref()),
            is_padded: starts.filter(|&first| Some(first) != quote.as_ref()).map(|&first| first == b' ').min(),
            has_hive_null: fields.contains(&HIVE_NULL.as_bytes()),
        }
    };
    spans.iter().map(|span| span.range()).chain(rest).take(count).map(line).collect()
}
