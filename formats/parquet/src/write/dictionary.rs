//! Finding a chunk's distinct values, and giving up early where there are too many.

/// The distinct values in the order they were met, and each value's index among them.
pub struct Dictionary<T> {
    pub entries: Vec<T>,
    pub indexes: Vec<u16>,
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
        let mut is_full = false;
        indexes.extend(part.map(|value| {
            let slot = (hash(value) >> (64 - bits)) as usize;
            let index = slots[slot];
            if entries.get(usize::from(index)) == Some(&value) {
                return index;
            }
            probe(&mut slots, &mut entries, slot, value, limit).unwrap_or_else(|| {
                is_full = true;
                0
            })
        }));
        // Among n values drawn from d, about n²/2d are repeats, so a few thousand tell when d is far too large.
        let (seen, repeats) = (indexes.len(), indexes.len() - entries.len());
        if is_full || (repeats < seen / 4 && seen * seen / (2 * repeats + 8) > 2 * limit) {
            return None;
        }
    }
    (count > 0).then_some(Dictionary { entries, indexes })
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
