//! Matches an object's keys to the columns of a table, or to the fields of a struct.

use std::ops::Range;

use hashbrown::HashMap;
use hivelet_serde::Schema;

use crate::options::Options;

#[derive(Clone, Debug)]
pub struct Fields {
    /// The first field for each key, as it is declared and in lower case.
    by_key: HashMap<Vec<u8>, usize>,
    /// For each field, the first with the same key. Mappings can give several the same.
    pub leaders: Vec<usize>,
    /// The fields that are not their own leaders.
    pub followers: Vec<usize>,
    /// Each field's key, as it was declared.
    keys: Vec<Vec<u8>>,
    /// The positions that a key such as `_col3` may name.
    positions: Range<usize>,
    case_sensitive: bool,
    dots_in_keys: bool,
    scratch: Vec<u8>,
}

impl Fields {
    pub fn new(schema: &Schema, options: &Options) -> Self {
        let &Options { case_sensitive, dots_in_keys, .. } = options;
        let key_of = |name: &str| match (options.is_openx(), case_sensitive) {
            (true, true) => options.key_of(&name.to_lowercase()).into(),
            (true, false) => options.key_of(name).to_lowercase().into(),
            (false, _) => options.key_of(name).into(),
        };
        let keys: Vec<Vec<u8>> = schema.names().map(key_of).collect();
        let mut by_key = HashMap::new();
        let leaders: Vec<_> = keys.iter().zip(0..).map(|(key, at)| *by_key.entry(key.clone()).or_insert(at)).collect();
        let is_lenient = !options.is_openx() && !case_sensitive;
        if is_lenient {
            schema.names().zip(0..).for_each(|(name, at)| _ = by_key.entry(name.to_lowercase().into()).or_insert(at));
        }
        let followers = (0..keys.len()).filter(|&field| leaders[field] != field).collect();
        let positions = 0..if is_lenient { keys.len() } else { 0 };
        Self { by_key, leaders, followers, keys, positions, case_sensitive, dots_in_keys, scratch: Vec::new() }
    }

    /// The leader of the fields that `key` fills, which is most likely `guess`.
    #[inline]
    pub fn find(&mut self, key: &[u8], guess: usize) -> Option<usize> {
        if self.keys.get(guess).is_some_and(|known| known == key) {
            return Some(self.leaders[guess]);
        }
        self.by_key.get(key).copied().or_else(|| self.find_respelled(key))
    }

    fn find_respelled<'a>(&'a mut self, mut key: &'a [u8]) -> Option<usize> {
        let has_dots = self.dots_in_keys && key.contains(&b'.');
        if has_dots || key.iter().any(|byte| matches!(byte, b'A'..=b'Z' | 0x80..)) {
            self.scratch.clear();
            if self.case_sensitive {
                self.scratch.extend_from_slice(key)
            } else {
                write_lowercase(key, &mut self.scratch)
            }
            if has_dots && !self.by_key.contains_key(&self.scratch) {
                self.scratch.iter_mut().filter(|byte| **byte == b'.').for_each(|dot| *dot = b'_');
            }
            key = &self.scratch;
            if let Some(&field) = self.by_key.get(key) {
                return Some(field);
            }
        }
        let position = str::from_utf8(key.strip_prefix(b"_col")?).ok()?.parse().ok()?;
        self.positions.contains(&position).then(|| self.leaders[position])
    }
}

/// Appends `text` in lower case.
pub fn write_lowercase(text: &[u8], out: &mut Vec<u8>) {
    if text.is_ascii() {
        return out.extend(text.iter().map(u8::to_ascii_lowercase));
    }
    for chunk in text.utf8_chunks() {
        for c in chunk.valid().chars().flat_map(char::to_lowercase) {
            out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
        }
        out.extend_from_slice(chunk.invalid());
    }
}
