//! Fields that may be quoted: the typed RFC 4180 format, OpenCSVSerde, and what they share.

mod columns;
mod nested;
mod numbers;
mod open_csv;
mod quotes;
mod typed;

use hivelet_serde::{Error, Properties, Records, Result};
pub(crate) use numbers::{DECIMAL_SEPARATOR, standard as standard_number};
pub(crate) use open_csv::OpenCsv;
use quotes::Separators;
pub(crate) use typed::{Csv, SKIP_EMPTY_ROWS, TRIM_SPACES};

use crate::index::FieldIndex;

/// The characters that give CSV its shape.
#[derive(Clone, Copy)]
pub(crate) struct Punctuation {
    pub separator: u8,
    pub quote: u8,
    /// Makes a quote or itself plain text. A doubled quote always is.
    pub escape: Option<u8>,
    /// Whether blanks may come before an opening quote.
    pub allows_indent: bool,
}

impl Punctuation {
    fn new(separator: u8, quote: u8, escape: Option<u8>, allows_indent: bool) -> Result<Self> {
        if separator == quote || escape == Some(separator) || escape == Some(quote) {
            return Err(Error::invalid("the separator, quote and escape characters must differ"));
        }
        Ok(Self { separator, quote, escape, allows_indent })
    }

    /// Finds the first `count` fields. Those of a record with a quote in an odd place need mending.
    fn index(&self, index: &mut FieldIndex, records: Records<'_>, count: usize) {
        match self.escape {
            Some(_) => index.build(records, count, Separators::<true>::new(self)),
            None => index.build(records, count, Separators::<false>::new(self)),
        }
    }

    /// Appends the value of the field at the start of `text`, and returns the field's length, or `None` if its quote
    /// never closes. A quote counts only at the start; what follows the closing one is more text.
    fn unquote(&self, text: &[u8], out: &mut Vec<u8>) -> Option<usize> {
        let mut is_inside = text.first() == Some(&self.quote);
        let mut at = usize::from(is_inside);
        loop {
            let stop = if is_inside { self.quote } else { self.separator };
            let Some(len) = memchr::memchr2(stop, self.escape.unwrap_or(stop), &text[at..]) else {
                out.extend_from_slice(&text[at..]);
                return (!is_inside).then_some(text.len());
            };
            out.extend_from_slice(&text[at..at + len]);
            at += len;
            match (text[at], text.get(at + 1)) {
                (byte, _) if byte == self.separator => return Some(at),
                (byte, Some(&next)) if next == byte || next == self.quote => {
                    out.push(next);
                    at += 1;
                }
                (byte, _) if byte == self.quote => is_inside = false,
                (escape, _) => out.push(escape),
            }
            at += 1;
        }
    }

    /// Gives each field of `record` as it is written and as a value, until `each` returns false. Says whether every
    /// quote closed. Where blanks may come before a quote, those around a value are dropped.
    pub fn fields<'r>(
        &self,
        mut record: &'r [u8],
        value: &mut Vec<u8>,
        mut each: impl FnMut(&'r [u8], &[u8]) -> bool,
    ) -> bool {
        loop {
            value.clear();
            let indent =
                record.iter().take_while(|&&byte| self.allows_indent && byte == b' ' && byte != self.separator).count();
            let Some(end) = self.unquote(&record[indent..], value).map(|len| indent + len) else { return false };
            let trailing =
                record[indent..end].iter().rev().take_while(|&&byte| self.allows_indent && byte == b' ').count();
            let goes_on = each(&record[..end], &value[..value.len() - trailing]);
            match record.get(end + 1..) {
                Some(rest) if goes_on => record = rest,
                _ => return true,
            }
        }
    }

    /// Whether `record` has only separators and spaces.
    #[inline]
    pub fn is_empty_row(&self, record: &[u8]) -> bool {
        record.iter().all(|&byte| byte == self.separator || byte == b' ')
    }

    /// Appends `text` in quotes, with `quote_escape` before each quote in it.
    fn write_quoted(&self, mut text: &[u8], quote_escape: u8, out: &mut Vec<u8>) {
        out.push(self.quote);
        while let Some(at) = memchr::memchr2(self.quote, self.escape.unwrap_or(self.quote), text) {
            out.extend_from_slice(&text[..at]);
            out.extend_from_slice(&[if text[at] == self.quote { quote_escape } else { text[at] }, text[at]]);
            text = &text[at + 1..];
        }
        out.extend_from_slice(text);
        out.push(self.quote);
    }
}

/// The first character of the first of `keys` that is set and not empty.
pub(crate) fn character(properties: &Properties, keys: &[&str]) -> Result<Option<u8>> {
    let Some((key, value)) = keys.iter().find_map(|key| Some((key, properties.get(key)?.chars().next()?))) else {
        return Ok(None);
    };
    if !value.is_ascii() || matches!(value, '\n' | '\r') {
        return Err(Error::invalid(format!("the property '{key}' must be an ASCII character, and not a line end")));
    }
    Ok(Some(value as u8))
}
