//! Writing one field of delimited text, so that it reads back whole or not at all.

use hivelet_serde::{Error, Result, Value, scalar};

use super::FieldSyntax;

impl FieldSyntax {
    /// Appends the text of one column. Fails if [`read`](Self::read) would not give `value` back.
    #[inline]
    pub fn write(&self, value: Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        self.write_at(1, value, out)
    }

    #[inline]
    fn write_at(&self, level: usize, value: Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        match value {
            Value::Null => {
                out.extend_from_slice(&self.null);
                return Ok(());
            }
            Value::Array(_) | Value::Map(_) | Value::Struct(_) | Value::Union(_) => {
                self.write_nested(level, value, out)?
            }
            _ => {
                self.scalars.write(value, out);
                if let Some(escape) = self.escape {
                    // Hive cannot read escapes in other types, so those get only the ones that prove necessary.
                    let is_text = matches!(value, Value::String(_) | Value::Char(_));
                    let needs_escape =
                        |byte| if is_text { self.needs_escape[usize::from(byte)] } else { byte == escape };
                    escape_tail(escape, out, start, needs_escape)?;
                }
            }
        }
        if self.is_null(&out[start..]) { self.disguise(value, out, start) } else { Ok(()) }
    }

    fn write_nested(&self, level: usize, value: Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        let write_item = |item, out: &mut Vec<u8>| self.write_at(level + 1, item, out);
        let count = match value {
            Value::Array(items) => self.write_list(level, items.iter(), out, write_item)?,
            Value::Map(entries) => {
                self.write_list(level, entries.iter(), out, |entry, out| self.write_entry(level + 1, entry, out))?
            }
            Value::Struct(fields) => return self.write_list(level, fields.iter(), out, write_item).map(drop),
            Value::Union(union) => {
                scalar::write_integer(union.tag() as i64, out);
                out.push(self.separators[level]);
                return write_item(union.value(), out);
            }
            _ => unreachable!("the value is nested"),
        };
        if count > 0 && out.len() == start {
            let cause = "delimited text cannot tell an array of one empty item from an empty array";
            return Err(Error::unrepresentable(format!("{cause}; {OTHER_FORMAT}")));
        }
        Ok(())
    }

    /// Returns how many items there were.
    fn write_list<T>(
        &self,
        level: usize,
        items: impl ExactSizeIterator<Item = T>,
        out: &mut Vec<u8>,
        write: impl Fn(T, &mut Vec<u8>) -> Result<()>,
    ) -> Result<usize> {
        let count = items.len();
        for (index, item) in items.enumerate() {
            if index > 0 {
                out.push(self.separators[level]);
            }
            let start = out.len();
            write(item, out)?;
            self.protect(level, out, start)?;
        }
        Ok(count)
    }

    fn write_entry(&self, level: usize, (key, value): (Value<'_>, Value<'_>), out: &mut Vec<u8>) -> Result<()> {
        if key.is_null() {
            return Err(Error::unrepresentable("delimited text cannot hold a map entry whose key is NULL"));
        }
        let start = out.len();
        self.write_at(level + 1, key, out)?;
        self.protect(level, out, start)?;
        out.push(self.separators[level]);
        // Only the first separator of an entry counts, so the value may hold more.
        self.write_at(level + 1, value, out)
    }

    /// Makes sure that the separator of `level` does not cut the text after `start`.
    #[inline]
    pub(super) fn protect(&self, level: usize, out: &mut Vec<u8>, start: usize) -> Result<()> {
        match self.find(&out[start..], self.separators[level]) {
            Some(_) => self.escape_separators(level, out, start),
            None => Ok(()),
        }
    }

    #[cold]
    fn escape_separators(&self, level: usize, out: &mut Vec<u8>, start: usize) -> Result<()> {
        let separator = self.separators[level];
        let Some(escape) = self.escape else { return Err(needs_escape(&delimiter(&[separator]))) };
        if self.separators[level + 1..].contains(&separator) || self.null.contains(&separator) {
            let cause = format!("{} has two meanings in this table", delimiter(&[separator]));
            return Err(Error::unrepresentable(format!("{cause}; give each level and the NULL marker its own")));
        }
        let text = out.split_off(start);
        for (index, part) in self.split(&text, separator).enumerate() {
            if index > 0 {
                out.extend([escape, escaped_form(separator)?]);
            }
            out.extend_from_slice(part);
        }
        Ok(())
    }

    /// Makes the text after `start`, which equals the NULL marker, differ from it.
    #[cold]
    fn disguise(&self, value: Value<'_>, out: &mut Vec<u8>, start: usize) -> Result<()> {
        let is_text = matches!(value, Value::String(_) | Value::Char(_));
        let place = out[start..].iter().position(|&byte| !matches!(byte, b'n' | b'r')).filter(|_| is_text);
        let cure = match (self.escape, place) {
            (Some(escape), Some(at)) if !self.null.contains(&escape) => {
                out.insert(start + at, escape);
                return Ok(());
            }
            (None, Some(_)) => "declare the table with ESCAPED BY, or with another NULL DEFINED AS",
            _ if matches!(value, Value::Array(_) | Value::Struct(_)) => OTHER_FORMAT,
            _ => "ESCAPED BY cannot help here, so declare the table with another NULL DEFINED AS",
        };
        let marker = String::from_utf8_lossy(&self.null);
        Err(Error::unrepresentable(format!("the text of a value equals the NULL marker '{marker}'; {cure}")))
    }
}

const OTHER_FORMAT: &str = "store the table in a format such as ORC, Parquet or JSONFILE";

/// The error for a value that holds `what`, in a table with no escape character.
pub(super) fn needs_escape(what: &str) -> Error {
    let cure = r"declare the table with ESCAPED BY '\\' (the property 'escape.delim')";
    Error::unrepresentable(format!("a value holds {what}, and would not read back whole; {cure}"))
}

/// Names a delimiter in a message.
pub(super) fn delimiter(bytes: &[u8]) -> String {
    format!("the delimiter '{}'", bytes.escape_ascii())
}

/// Puts `escape` before each byte after `start` that needs it.
#[inline]
pub(super) fn escape_tail(
    escape: u8,
    out: &mut Vec<u8>,
    start: usize,
    needs_escape: impl Fn(u8) -> bool,
) -> Result<()> {
    let Some(first) = out[start..].iter().position(|&byte| needs_escape(byte)) else { return Ok(()) };
    let end = out.len();
    for at in start + first..end {
        match out[at] {
            byte if needs_escape(byte) => out.extend([escape, escaped_form(byte)?]),
            byte => out.push(byte),
        }
    }
    out.drain(start + first..end);
    Ok(())
}

/// What follows the escape character to stand for `byte`.
fn escaped_form(byte: u8) -> Result<u8> {
    match byte {
        b'\n' => Ok(b'n'),
        b'\r' => Ok(b'r'),
        b'n' | b'r' => {
            Err(Error::unrepresentable(format!("a value holds {}, which has no escape", delimiter(&[byte]))))
        }
        _ => Ok(byte),
    }
}
