//! Writers of the parts of nested values.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::{HashSet, HashTable};

use super::column::{Repeat, Storage};
use super::{ColumnBuilder, Slot};
use crate::{DataType, Schema};

/// A map with more entries than this finds repeated keys by hash.
const LINEAR_SEARCH: usize = 16;

/// Each method makes the slot a nested value that is not NULL, and panics if the slot has another type.
impl<'a> Slot<'a> {
    /// Starts an empty ARRAY.
    #[inline]
    pub fn array(self) -> ArrayWriter<'a> {
        let Storage::Array { offsets, items } = &mut self.builder.storage else { panic!("the slot is not an ARRAY") };
        self.builder.filled += 1;
        ArrayWriter { end: open_row(offsets), items }
    }

    /// Starts an empty MAP.
    #[inline]
    pub fn map(self) -> MapWriter<'a> {
        let Storage::Map { offsets, entries, repeats } = &mut self.builder.storage else {
            panic!("the slot is not a MAP")
        };
        self.builder.filled += 1;
        let end = open_row(offsets);
        let [keys, values] = &mut **entries;
        MapWriter { start: *end as usize, indexed: *end as usize, end, keys, values, repeats, index: HashTable::new() }
    }

    /// Starts a STRUCT whose fields are NULL.
    #[inline]
    pub fn fields(self) -> StructWriter<'a> {
        let ColumnBuilder { storage: Storage::Struct(fields), data_type: DataType::Struct(schema), filled, .. } =
            self.builder
        else {
            panic!("the slot is not a STRUCT")
        };
        *filled += 1;
        StructWriter { schema, fields, row: *filled - 1 }
    }

    /// Picks alternative `tag` of a UNIONTYPE, which must have that many, and gives the slot for its value.
    #[inline]
    pub fn alternative(self, tag: usize) -> Slot<'a> {
        let Storage::Union { tags, alternatives } = &mut self.builder.storage else {
            panic!("the slot is not a UNIONTYPE")
        };
        let slot = alternatives[tag].slot_at(self.builder.filled);
        tags.push(tag as i8);
        self.builder.filled += 1;
        slot
    }
}

/// Nested values can also be built a level at a time, which lets their parts use the loops made for each type.
impl ColumnBuilder {
    /// Whether the query reads this column. Only the field of a STRUCT may not be.
    #[inline]
    pub fn is_wanted(&self) -> bool {
        !matches!(self.storage, Storage::Unwanted)
    }

    /// Appends an ARRAY, MAP or STRUCT for each of `sizes`, or NULL for `None`, and gives the builders of their parts.
    ///
    /// The caller appends as many items, or keys and values, as the sizes add up to. To each
    /// [wanted](Self::is_wanted) field of a STRUCT it appends one value for each size, `None` included.
    ///
    /// # Panics
    /// If the column has another type.
    pub fn extend_nested(&mut self, sizes: &[Option<u32>]) -> &mut [ColumnBuilder] {
        let first = self.len;
        self.resize(first);
        for (chunk, sizes) in sizes.chunks(64).enumerate() {
            let nulls = sizes.iter().rfold(0, |nulls, size| nulls << 1 | u64::from(size.is_none()));
            self.nulls.set_bits(first + 64 * chunk, nulls);
        }
        (self.len, self.filled) = (first + sizes.len(), first + sizes.len());
        let extend = |offsets: &mut Vec<i32>| {
            let mut end = offsets[first];
            offsets.extend(sizes.iter().map(|size| {
                end += size.unwrap_or(0) as i32;
                end
            }));
            offsets[first] as usize
        };
        let (parts, before) = match &mut self.storage {
            Storage::Array { offsets, items } => (std::slice::from_mut(&mut **items), extend(offsets)),
            Storage::Map { offsets, entries, .. } => (&mut entries[..], extend(offsets)),
            Storage::Struct(fields) => (&mut fields[..], first),
            _ => panic!("the column is not an ARRAY, a MAP or a STRUCT"),
        };
        parts.iter_mut().for_each(|part| part.resize(before));
        parts
    }

    /// Appends MAPs as [`extend_nested`](Self::extend_nested) does, has `write_keys` append their keys, and gives the
    /// builder of their values. If a key is NULL, or is repeated in its map, nothing is appended.
    pub fn extend_maps(&mut self, sizes: &[Option<u32>], write_keys: impl FnOnce(&mut Self)) -> Option<&mut Self> {
        let first = self.len;
        let keys = &mut self.extend_nested(sizes)[0];
        write_keys(keys);
        keys.resize(keys.len);
        if !self.has_sound_keys(first) {
            self.resize(first);
            return None;
        }
        let Storage::Map { entries, .. } = &mut self.storage else { unreachable!("it has keys") };
        Some(&mut entries[1])
    }

    fn has_sound_keys(&self, first: usize) -> bool {
        let Storage::Map { offsets, entries, .. } = &self.storage else { panic!("the column is not a MAP") };
        let (key, mut seen) = (|entry: i32| key_at(&entries[0].storage, entry as usize), HashSet::new());
        let is_distinct = |&[start, end]: &[i32; 2]| {
            if (end - start) as usize <= LINEAR_SEARCH {
                return (start + 1..end).all(|entry| (start..entry).all(|earlier| key(earlier) != key(entry)));
            }
            seen.clear();
            (start..end).all(|entry| seen.insert(key(entry)))
        };
        !entries[0].nulls.any() && offsets[first..].array_windows().all(is_distinct)
    }
}

#[inline]
fn open_row(offsets: &mut Vec<i32>) -> &mut i32 {
    let end = offsets[offsets.len() - 1];
    offsets.push_mut(end)
}

/// Adds items to an ARRAY.
pub struct ArrayWriter<'a> {
    end: &'a mut i32,
    items: &'a mut ColumnBuilder,
}

impl ArrayWriter<'_> {
    /// Adds an item.
    #[inline]
    pub fn push(&mut self) -> Slot<'_> {
        *self.end += 1;
        self.items.slot_at(*self.end as usize - 1)
    }
}

/// Sets the fields of a STRUCT or a row, in any order.
pub struct StructWriter<'a> {
    pub(crate) schema: &'a Schema,
    pub(crate) fields: &'a mut [ColumnBuilder],
    pub(crate) row: usize,
}

impl<'a> StructWriter<'a> {
    /// The fields' names and types.
    #[inline]
    pub fn schema(&self) -> &'a Schema {
        self.schema
    }

    /// Whether there is a field at `index` and the query reads it.
    #[inline]
    pub fn wants(&self, index: usize) -> bool {
        self.fields.get(index).is_some_and(ColumnBuilder::is_wanted)
    }

    /// The slot of the field at `index`, if it is [wanted](Self::wants). Asking again empties it.
    #[inline]
    pub fn field(&mut self, index: usize) -> Option<Slot<'_>> {
        if !self.wants(index) {
            return None;
        }
        let field = &mut self.fields[index];
        if field.len > self.row {
            field.resize(self.row);
        }
        Some(field.slot_at(self.row))
    }

    /// The slot of the field with this name in any letter case, if there is one and it is wanted.
    pub fn named(&mut self, name: &[u8]) -> Option<Slot<'_>> {
        self.field(self.schema.names().position(|known| known.as_bytes().eq_ignore_ascii_case(name))?)
    }
}

/// Adds entries to a MAP.
pub struct MapWriter<'a> {
    start: usize,
    end: &'a mut i32,
    keys: &'a mut ColumnBuilder,
    values: &'a mut ColumnBuilder,
    repeats: &'a mut Vec<Repeat>,
    /// The first entry of each key before `indexed`.
    index: HashTable<usize>,
    indexed: usize,
}

#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Number(i128),
    Bytes(&'a [u8]),
}

impl MapWriter<'_> {
    /// Adds an entry with no checks, and gives the slots of its key and its value.
    #[inline]
    pub fn push(&mut self) -> (Slot<'_>, Slot<'_>) {
        let entry = *self.end as usize;
        *self.end += 1;
        (self.keys.slot_at(entry), self.values.slot_at(entry))
    }

    /// Has `write_key` write a key, and gives the slot for its value. The last value of a repeated key wins.
    /// An entry whose key is NULL is dropped.
    #[inline]
    pub fn insert(&mut self, write_key: impl FnOnce(Slot<'_>)) -> Option<Slot<'_>> {
        let entry = self.write_key(write_key)?;
        if let Some(original) = self.earlier(entry) {
            self.repeats.push(Repeat { entry, original });
        }
        *self.end += 1;
        Some(self.values.slot_at(entry))
    }

    /// As [`insert`](Self::insert), but the first value of a repeated key wins.
    #[inline]
    pub fn insert_if_new(&mut self, write_key: impl FnOnce(Slot<'_>)) -> Option<Slot<'_>> {
        let entry = self.write_key(write_key)?;
        if self.earlier(entry).is_some() {
            self.keys.resize(entry);
            return None;
        }
        *self.end += 1;
        Some(self.values.slot_at(entry))
    }

    #[inline]
    fn write_key(&mut self, write: impl FnOnce(Slot<'_>)) -> Option<usize> {
        let entry = *self.end as usize;
        write(self.keys.slot_at(entry));
        if self.keys.filled == entry {
            self.keys.resize(entry);
            return None;
        }
        Some(entry)
    }

    /// The first entry of this map that has the key of `entry`.
    fn earlier(&mut self, entry: usize) -> Option<usize> {
        let key = |entry| key_at(&self.keys.storage, entry);
        if entry - self.start <= LINEAR_SEARCH {
            let wanted = key(entry);
            return (self.start..entry).find(|&other| key(other) == wanted);
        }
        let hash = |&entry: &usize| FixedState::default().hash_one(key(entry));
        for other in self.indexed..entry {
            self.index.entry(hash(&other), |&known| key(known) == key(other), hash).or_insert(other);
        }
        self.indexed = entry;
        self.index.find(hash(&entry), |&known| key(known) == key(entry)).copied()
    }
}

#[inline]
fn key_at(keys: &Storage, entry: usize) -> Key<'_> {
    Key::Number(match keys {
        Storage::Bytes(keys) => return Key::Bytes(keys.get(entry)),
        Storage::Boolean(keys) => keys[entry].into(),
        Storage::I8(keys) => keys[entry].into(),
        Storage::I16(keys) => keys[entry].into(),
        Storage::I32(keys) => keys[entry].into(),
        Storage::I64(keys) => keys[entry].into(),
        Storage::I128(keys) => keys[entry],
        Storage::F32(keys) => keys[entry].to_bits().into(),
        Storage::F64(keys) => keys[entry].to_bits().into(),
        // Hive's keys are primitive. Any others count as all different.
        _ => entry as i128,
    })
}
