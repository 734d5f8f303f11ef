//! The hash table that numbers groups.

use std::hint::select_unpredictable;

use hivelet_serde::{Block, Result};

use super::codes::Codes;
use crate::execution::columns::{Zeros, rows_where, take};
use crate::execution::keys::{Keys, with_width};

/// Numbers distinct keys from 0, in the order that they first come.
#[derive(Default)]
pub struct GroupIndex {
    keys: Keys,
    /// Linear probing, at most half full.
    slots: Vec<Slot>,
    codes: Codes,
    /// How many keys were looked up.
    rows: usize,
    is_clustered: bool,
}

/// The group of each key, and the rows that began a new group.
type Assigned = (Vec<u32>, Vec<u32>);

#[derive(Clone, Copy, Default)]
struct Slot {
    hash: u32,
    /// One more than the group's number, or 0 in a free slot.
    group: u32,
}

impl GroupIndex {
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn memory_size(&self) -> usize {
        self.keys.memory_size() + size_of_val(self.slots.as_slice()) + size_of_val(self.codes.numbers.as_slice())
    }

    /// Whether the last keys came in runs that each began a new group, as those of sorted rows do.
    pub fn is_clustered(&self) -> bool {
        self.is_clustered
    }

    /// Makes room for `groups` at once, which spares moving them as they come.
    pub fn expect(&mut self, groups: usize) {
        self.reserve(groups.saturating_sub(self.len()));
    }

    /// Looks up each row of `keys`.
    pub fn assign(&mut self, keys: &Block) -> Result<Assigned> {
        self.rows += keys.len();
        let most = (16 * self.len()).max(self.rows.min(1 << 16));
        let positions = if self.is_clustered { None } else { self.codes.positions(keys, most) };
        let Some(positions) = positions else { return self.assign_runs(keys) };
        let numbers = self.codes.numbers.as_slice();
        let mut groups: Vec<_> = positions.iter().map(|&at| numbers[at as usize].wrapping_sub(1)).collect();
        if !groups.contains(&u32::MAX) {
            return Ok((groups, Vec::new()));
        }
        let unknown = rows_where(0..keys.len() as u32, |row| groups[row] == u32::MAX);
        let (found, fresh) = self.assign_runs(&take(keys, unknown.clone())?)?;
        for (&row, group) in unknown.iter().zip(found) {
            groups[row as usize] = group;
            self.codes.numbers[positions[row as usize] as usize] = group + 1;
        }
        Ok((groups, fresh.into_iter().map(|index| unknown[index as usize]).collect()))
    }

    /// Looks up a run of equal keys only once, if the first rows have long runs.
    fn assign_runs(&mut self, block: &Block) -> Result<Assigned> {
        const SAMPLE: usize = 64;
        let keys_of = |block: &Block| Keys::new(block.columns(), block.len(), Zeros::Equal);
        let keys = keys_of(block)?;
        self.is_clustered = false;
        if block.len() < SAMPLE
            || keys_of(&block.slice(0, SAMPLE))?.changes().iter().filter(|&&changed| changed).count() > SAMPLE / 2
        {
            return Ok(self.assign_hashed(&keys));
        }
        let changes = keys.changes();
        let firsts = rows_where(0..block.len() as u32, |row| changes[row]);
        let (found, fresh) = self.assign_hashed(&keys_of(&take(block, firsts.clone())?)?);
        self.is_clustered = !fresh.is_empty() && fresh.len() + 1 >= firsts.len();
        let (mut groups, mut runs) = (vec![0; block.len()], 0);
        for (group, changed) in groups.iter_mut().zip(changes) {
            runs += usize::from(changed);
            *group = found[runs - 1];
        }
        Ok((groups, fresh.into_iter().map(|run| firsts[run as usize]).collect()))
    }

    fn assign_hashed(&mut self, keys: &Keys) -> Assigned {
        self.reserve(keys.len());
        let mut groups = keys.hashes();
        let fresh = with_width!(keys.width(), W => {
            let rest = self.try_first_slots::<W>(keys, &mut groups);
            self.probe::<W>(keys, &rest, &mut groups)
        });
        (groups, fresh)
    }

    /// Replaces the hash of each key that lies in its first slot with its group, and gives the other rows.
    ///
    /// With no branch in these loops, their loads wait for memory together.
    fn try_first_slots<const W: usize>(&self, keys: &Keys, hashes: &mut [u32]) -> Vec<u32> {
        let rows = 0..hashes.len() as u32;
        if self.len() == 0 {
            return rows.collect();
        }
        let slots = self.slots.as_slice();
        let first = |&hash: &u32| {
            let slot = slots[hash as usize & (slots.len() - 1)];
            select_unpredictable(slot.hash == hash, slot.group.saturating_sub(1), 0)
        };
        let guesses: Vec<_> = hashes.iter().map(first).collect();
        rows_where(rows, |row| {
            let is_right = keys.equal::<W>(row, &self.keys, guesses[row] as usize);
            hashes[row] = select_unpredictable(is_right, guesses[row], hashes[row]);
            !is_right
        })
    }

    /// Replaces the hashes of `rows` with their groups, and gives those that began a new one.
    fn probe<const W: usize>(&mut self, keys: &Keys, rows: &[u32], hashes: &mut [u32]) -> Vec<u32> {
        let mut fresh = Vec::with_capacity(rows.len());
        let slots = self.slots.as_mut_slice();
        let mask = slots.len() - 1;
        for row in rows.iter().map(|&row| row as usize) {
            let hash = &mut hashes[row];
            let mut at = *hash as usize;
            *hash = loop {
                let slot = &mut slots[at & mask];
                if slot.group == 0 {
                    self.keys.push::<W>(keys, row);
                    fresh.push(row as u32);
                    *slot = Slot { hash: *hash, group: self.keys.len() as u32 };
                    break slot.group - 1;
                }
                if slot.hash == *hash && keys.equal::<W>(row, &self.keys, slot.group as usize - 1) {
                    break slot.group - 1;
                }
                at += 1;
            };
        }
        fresh
    }

    fn reserve(&mut self, more: usize) {
        let wanted = (2 * (self.len() + more)).next_power_of_two();
        if wanted <= self.slots.len() {
            return;
        }
        let old = std::mem::replace(&mut self.slots, vec![Slot::default(); wanted]);
        for slot in old.into_iter().filter(|slot| slot.group != 0) {
            let mut at = slot.hash as usize & (wanted - 1);
            while self.slots[at].group != 0 {
                at = (at + 1) & (wanted - 1);
            }
            self.slots[at] = slot;
        }
    }
}
