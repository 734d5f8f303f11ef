//! Gathering a group's values into an array.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use hivelet_serde::function::{Aggregate, Call, Functions, Signature, State};
use hivelet_serde::{DataType, Result, Slot, Value};

use crate::key;

pub(super) fn register(functions: &mut Functions) {
    functions.aggregate("collect_list(x)", "The values in the order of their rows.", |call| {
        let bound = giving_array(call)?.fold(
            |keys: &mut Vec<u8>, value: Value| key::encode(value, keys),
            |keys, later| keys.extend_from_slice(later),
            |keys, out| write_array(keys, out),
        );
        bound.map(Aggregate::in_order)
    });
    functions.aggregate("collect_set(x)", "The distinct values in the order of their first rows.", |call| {
        let bound = giving_array(call)?.fold(
            |set: &mut KeySet, value: Value| _ = set.insert(|keys| key::encode(value, keys)),
            |set, later| later.iter().for_each(|key| _ = set.insert(|keys| keys.extend_from_slice(key))),
            |set, out| write_array(&set.keys, out),
        );
        bound.map(Aggregate::in_order)
    });
}

fn giving_array<'a>(call: &Call<'a>) -> Result<Signature<'a>> {
    Ok(call.giving(DataType::array(call.exactly::<1>()?[0].clone())))
}

pub(super) fn write_array(mut keys: &[u8], out: Slot) {
    let mut items = out.array();
    while !keys.is_empty() {
        key::decode(&mut keys, items.push());
    }
}

/// Distinct byte strings, end to end in the order they came.
#[derive(Clone, Default)]
pub(crate) struct KeySet {
    keys: Vec<u8>,
    ends: Vec<u64>,
    /// The number of each key.
    table: HashTable<u32>,
}

fn nth<'a>(keys: &'a [u8], ends: &[u64], number: usize) -> &'a [u8] {
    &keys[number.checked_sub(1).map_or(0, |before| ends[before]) as usize..ends[number] as usize]
}

impl KeySet {
    /// Adds the key that `write` appends. Gives its number, and whether it is new.
    pub(crate) fn insert(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> (usize, bool) {
        let Self { keys, ends, table } = self;
        let start = keys.len();
        write(keys);
        let hash = |key: &[u8]| FixedState::default().hash_one(key);
        let (new, known) = (&keys[start..], |&number: &u32| nth(keys, ends, number as usize));
        if let Some(&number) = table.find(hash(new), |number| known(number) == new) {
            keys.truncate(start);
            return (number as usize, false);
        }
        table.insert_unique(hash(new), ends.len() as u32, |number| hash(known(number)));
        ends.push(keys.len() as u64);
        (ends.len() - 1, true)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.ends.len()).map(|number| nth(&self.keys, &self.ends, number))
    }

    pub(crate) fn clear(&mut self) {
        self.keys.clear();
        self.ends.clear();
        self.table.clear();
    }
}

impl State for KeySet {
    fn save(&self, out: &mut Vec<u8>) {
        self.keys.save(out);
        self.ends.save(out);
    }

    fn load(bytes: &mut &[u8]) -> Option<Self> {
        let (keys, ends) = State::load(bytes)?;
        let (saved, mut set) = (Self { keys, ends, table: HashTable::new() }, Self::default());
        saved.iter().for_each(|key| _ = set.insert(|keys| keys.extend_from_slice(key)));
        Some(set)
    }

    fn heap_size(&self) -> usize {
        self.keys.heap_size() + self.ends.heap_size() + self.table.allocation_size()
    }
}
