//! Reading one field of delimited text.

use hivelet_serde::{DataType, Slot, scalar};

use super::FieldSyntax;

impl FieldSyntax {
    /// Reads the text of one column into `slot`.
    #[inline]
    pub fn read(&self, text: &[u8], slot: Slot<'_>) {
        self.read_at(1, text, slot);
    }

    /// `level` is the first separator that is free for the value's own parts.
    #[inline]
    pub(super) fn read_at(&self, level: usize, text: &[u8], slot: Slot<'_>) {
        if self.is_null(text) {
            return;
        }
        if slot.data_type().is_nested() {
            return self.read_nested(level, text, slot);
        }
        match self.escape {
            Some(escape) if text.contains(&escape) => self.read_escaped(escape, text, slot),
            _ => self.scalars.read(text, slot),
        }
    }

    /// Compares byte by byte: a call to `memcmp` costs more than the few bytes of a marker.
    #[inline]
    pub(super) fn is_null(&self, text: &[u8]) -> bool {
        text.len() == self.null.len() && text.iter().zip(&self.null).all(|(a, b)| a == b)
    }

    fn read_nested(&self, level: usize, text: &[u8], slot: Slot<'_>) {
        let separator = self.separators[level];
        let items = self.split(text, separator).take(if text.is_empty() { 0 } else { usize::MAX });
        match slot.data_type() {
            DataType::Array(_) => {
                let mut array = slot.array();
                items.for_each(|item| self.read_at(level + 1, item, array.push()));
            }
            DataType::Map(..) => {
                let mut map = slot.map();
                for entry in items {
                    let (key, value) = self.split_once(entry, self.separators[level + 1]);
                    if let Some((slot, value)) = map.insert_if_new(|slot| self.read_at(level + 2, key, slot)).zip(value)
                    {
                        self.read_at(level + 2, value, slot);
                    }
                }
            }
            DataType::Struct(schema) => {
                let (count, mut fields) = (schema.len(), slot.fields());
                for (index, part) in self.split(text, separator).take(count).enumerate() {
                    if let Some(slot) = fields.field(index) {
                        self.read_at(level + 1, part, slot);
                    }
                }
            }
            DataType::Union(alternatives) => {
                let (tag, value) = self.split_once(text, separator);
                let tag = scalar::parse_integer(tag).and_then(|tag| usize::try_from(tag).ok());
                match (tag.filter(|&tag| tag < alternatives.len()), value) {
                    (Some(tag), Some(value)) => self.read_at(level + 1, value, slot.alternative(tag)),
                    (Some(tag), None) => _ = slot.alternative(tag),
                    (None, _) if text.is_empty() => {}
                    (None, _) => slot.reject(text),
                }
            }
            _ => unreachable!("the type is nested"),
        }
    }

    fn read_escaped(&self, escape: u8, text: &[u8], slot: Slot<'_>) {
        if slot.data_type().is_text() {
            return slot.text_with(|out| unescape(escape, text, out, |_| true));
        }
        // Hive leaves the escapes in other types, which makes them NULL. Those before a separator must go, though,
        // for a value such as a time between colons to read back.
        let mut plain = Vec::with_capacity(text.len());
        unescape(escape, text, &mut plain, |byte| self.needs_escape[usize::from(byte)]);
        self.scalars.read(&plain, slot);
    }
}

/// Appends `text` without the escapes before bytes that are `escapable`. Escaped, `n` and `r` are line ends.
fn unescape(escape: u8, mut text: &[u8], out: &mut Vec<u8>, escapable: impl Fn(u8) -> bool) {
    while let Some(at) = memchr::memchr(escape, text).filter(|at| at + 1 < text.len()) {
        let byte = match text[at + 1] {
            b'n' => b'\n',
            b'r' => b'\r',
            other => other,
        };
        out.extend_from_slice(&text[..at]);
        out.extend((!escapable(byte)).then_some(escape));
        out.push(byte);
        text = &text[at + 2..];
    }
    out.extend_from_slice(text);
}
