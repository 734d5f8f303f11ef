//! The hash table that numbers groups.

use crate::execution::keys::{Keys, with_width};

/// Numbers distinct keys from 0, in the order that they first come.
#[derive(Default)]
pub struct GroupIndex {
    keys: Keys,
    /// Linear probing, at most half full.
    slots: Vec<Slot>,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    hash: u32,
    /// One more than the group's number, or 0 in a free slot.
    group: u32,
}

impl GroupIndex {
    /// More slots than this do not stay in a core's cache.
    const CACHED_SLOTS: usize = 1 << 15;

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn memory_size(&self) -> usize {
        self.keys.memory_size() + size_of_val(self.slots.as_slice())
    }

    /// The group of each key, and the rows that began a new group.
    pub fn assign(&mut self, keys: &Keys) -> (Vec<u32>, Vec<u32>) {
        self.reserve(keys.len());
        let mut groups = keys.hashes();
        if self.len() > Self::CACHED_SLOTS / 2 {
            // Loads that do not depend on each other wait for memory together.
            let mask = self.slots.len() - 1;
            std::hint::black_box(groups.iter().fold(0, |all, &hash| all ^ self.slots[hash as usize & mask].group));
        }
        let fresh = with_width!(keys.width(), W => self.replace_hashes::<W>(keys, &mut groups));
        (groups, fresh)
    }

    fn replace_hashes<const W: usize>(&mut self, keys: &Keys, hashes: &mut [u32]) -> Vec<u32> {
        let mut fresh = Vec::new();
        let slots = self.slots.as_mut_slice();
        let mask = slots.len() - 1;
        for (row, hash) in hashes.iter_mut().enumerate() {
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
