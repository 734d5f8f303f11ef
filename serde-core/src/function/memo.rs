//! A cache of what was compiled from text.

use hashbrown::HashMap;

use crate::Result;

/// How many compiled forms are kept before all are dropped.
const CAPACITY: usize = 128;

/// Remembers what was compiled from a pattern, a path or a zone name, whether that is a constant or a column.
#[derive(Clone)]
pub struct Memo<T> {
    entries: Vec<(Box<[u8]>, T)>,
    places: HashMap<Box<[u8]>, usize>,
    last: usize,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), places: HashMap::new(), last: 0 }
    }
}

impl<T> Memo<T> {
    /// What `compile` makes of `source`, in which bytes that are not UTF-8 become U+FFFD.
    #[inline]
    pub fn get(&mut self, source: &[u8], compile: impl FnOnce(&str) -> Result<T>) -> Result<&mut T> {
        if self.entries.get(self.last).is_none_or(|(known, _)| **known != *source) {
            self.last = self.find(source, compile)?;
        }
        Ok(&mut self.entries[self.last].1)
    }

    #[inline(never)]
    fn find(&mut self, source: &[u8], compile: impl FnOnce(&str) -> Result<T>) -> Result<usize> {
        if let Some(&place) = self.places.get(source) {
            return Ok(place);
        }
        if self.entries.len() == CAPACITY {
            *self = Self::default();
        }
        self.entries.push((source.into(), compile(&String::from_utf8_lossy(source))?));
        self.places.insert(source.into(), self.entries.len() - 1);
        Ok(self.entries.len() - 1)
    }
}
