//! Finding a chunk's distinct values, and giving up early where there are too many.

/// The distinct values in the order they were met, and each value's index among them.
pub struct Dictionary<T> {
    pub entries: Vec<T>,
    pub indexes: Vec<u16>,
}

impl<T> Dictionary<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Dictionary<U> {
        Dictionary { entries: self.entries.into_iter().map(convert).collect(), indexes: self.indexes }
    }
}

/// Indexes are 16 bits wide, and the table stays at most half full.
const MAX_ENTRIES: usize = 1 << 15;
const EMPTY: u16 = u16::MAX;

/// Spreads a number over the high bits. Neighbouring numbers, which most keys are, never collide.
#[inline(always)]
pub fn spread(number: u64) -> u64 {
    number.wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// The dictionary of `count` values in `parts`, unless it would not pay. The high bits of `hash` must be good.
#[inline]
pub fn build<T: Copy + PartialEq>(
    parts: impl Iterator<Item = impl ExactSizeIterator<Item = T>>,
    count: usize,
    hash: impl Fn(T) -> u64,
) -> Option<Dictionary<T>> {
    let limit = (count / 5).min(MAX_ENTRIES);
    let bits = (8 * limit).next_power_of_two().ilog2().clamp(4, 16);
    let (mut slots, mut entries, mut indexes) = (vec![EMPTY; 1 << bits], Vec::new(), Vec::with_capacity(count));
    for part in parts {
        let (start, known) = (indexes.len(), entries.len());
        indexes.resize(start + part.len(), 0);
        look_up(part, &mut indexes[start..], &mut slots, &mut entries, limit, &hash)?;
        let (seen, repeats) = (indexes.len(), indexes.len() - entries.len());
        // Among n values drawn from d, about n²/2d are repeats, so a few thousand tell when d is far too large.
        let is_too_varied = repeats < seen / 4 && seen * seen / (2 * repeats + 8) > 2 * limit;
        // Sorted keys repeat, but new ones keep coming at the same rate.
        let is_steady =
            seen - start >= 512 && 10 * (entries.len() - known) * seen >= 9 * entries.len() * (seen - start);
        if is_too_varied || (seen >= 8192 && is_steady && entries.len() * count > limit * seen) {
            return None;
        }
    }
    (count > 0).then_some(Dictionary { entries, indexes })
}

/// Finds the index of each value, unless that takes more than `limit` entries.
#[inline(never)]
fn look_up<T: Copy + PartialEq>(
    values: impl Iterator<Item = T>,
    indexes: &mut [u16],
    slots: &mut [u16],
    entries: &mut Vec<T>,
    limit: usize,
    hash: impl Fn(T) -> u64,
) -> Option<()> {
    let (mut known, shift) = (&entries[..], 64 - slots.len().ilog2());
    for (value, index) in values.zip(indexes) {
        let slot = (hash(value) >> shift) as usize;
        *index = slots[slot];
        if known.get(usize::from(*index)) != Some(&value) {
            *index = probe(slots, entries, slot, value, limit)?;
            known = entries;
        }
    }
    Some(())
}

#[cold]
fn probe<T: PartialEq>(
    slots: &mut [u16],
    entries: &mut Vec<T>,
    mut slot: usize,
    value: T,
    limit: usize,
) -> Option<u16> {
    while let Some(known) = entries.get(usize::from(slots[slot])) {
        if *known == value {
            return Some(slots[slot]);
        }
        slot = (slot + 1) & (slots.len() - 1);
    }
    (entries.len() < limit).then(|| {
        slots[slot] = entries.len() as u16;
        entries.push(value);
        slots[slot]
    })
}
