//! Run-length encoding of bytes, and version 2 of that of integers.

use hivelet_serde::varint::{self, zigzag};

use crate::widths::{DELTA, DIRECT, MAX_RUN, PATCHED_BASE, SHORT_REPEAT, fixed_width, width_code};

const MIN_REPEAT: usize = 3;
/// A patch list holds 31 entries, and two may be needed to bridge long gaps.
const MAX_PATCHES: usize = 29;

fn repeat_len<T: PartialEq>(values: &[T], limit: usize) -> usize {
    values.iter().take(limit).take_while(|&value| *value == values[0]).count()
}

/// Where the first `len` equal values in a row start.
fn find_repeat<T: PartialEq>(values: &[T], len: usize) -> Option<usize> {
    let mut equal = 1;
    let last = values.windows(2).position(|pair| {
        equal = equal * usize::from(pair[0] == pair[1]) + 1;
        equal == len
    })?;
    Some(last + 2 - len)
}

pub fn encode_bytes(mut values: &[u8], out: &mut Vec<u8>) {
    while let Some(&first) = values.first() {
        let mut len = repeat_len(values, 127 + MIN_REPEAT);
        if len >= MIN_REPEAT {
            out.extend([(len - MIN_REPEAT) as u8, first]);
        } else {
            let window = &values[..values.len().min(128)];
            len = find_repeat(window, MIN_REPEAT).unwrap_or(window.len());
            out.push((len as u8).wrapping_neg());
            out.extend_from_slice(&values[..len]);
        }
        values = &values[len..];
    }
}

fn bits(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

/// Appends `values` at `width` bits each, high bits first, and fills the last byte with zeros.
fn pack(values: impl Iterator<Item = u64>, width: u32, out: &mut Vec<u8>) {
    let (mut held, mut count) = (0_u128, 0);
    for value in values {
        (held, count) = (held << width | u128::from(value), count + width);
        if count >= 64 {
            count -= 64;
            out.extend(((held >> count) as u64).to_be_bytes());
        }
    }
    out.extend(&((held << (64 - count)) as u64).to_be_bytes()[..count.div_ceil(8) as usize]);
}

/// How to write values that are not all equal.
#[derive(Clone, Copy)]
enum Layout {
    Direct,
    /// Each differs from the one before by the same step.
    Steps,
    Delta,
    Patched {
        base: i64,
        widest: u32,
    },
}

/// Encodes the integers of one stream.
#[derive(Clone, Copy)]
pub struct IntegerEncoder {
    pub signed: bool,
    /// Whether values keep to byte boundaries, where an entropy coder finds their patterns.
    pub aligned: bool,
}

impl IntegerEncoder {
    pub fn encode(self, mut values: &[i64], out: &mut Vec<u8>) {
        while !values.is_empty() {
            let window = &values[..values.len().min(MAX_RUN)];
            let plan = self.plan(window);
            // A repeat gets a run of its own where that saves more than the two headers that it costs.
            let worthwhile = (48 / plan.1.max(1) as usize + 1).max(MIN_REPEAT);
            let mut done = 0;
            while done < window.len() {
                let rest = &window[done..];
                let mut len = repeat_len(&values[done..], MAX_RUN);
                if len >= worthwhile || (len >= MIN_REPEAT && len >= rest.len()) {
                    self.write_repeat(rest[0], len, out);
                } else {
                    len = find_repeat(rest, worthwhile).unwrap_or(rest.len());
                    self.write_varied(&rest[..len], (len == window.len()).then_some(plan), out);
                }
                done += len;
            }
            values = &values[done..];
        }
    }

    fn stored(self, value: i64) -> u64 {
        if self.signed { zigzag(value) } else { value as u64 }
    }

    fn width(self, bits: u32) -> u32 {
        match bits {
            0..=8 if self.aligned => bits.next_power_of_two(),
            _ if self.aligned || bits > 24 => bits.next_multiple_of(8),
            _ => bits.max(1),
        }
    }

    /// The cheapest layout, and the bits that it takes for each value.
    fn plan(self, values: &[i64]) -> (Layout, u32) {
        let direct = self.width(bits(values.iter().fold(0, |all, &value| all | self.stored(value))));
        if values.len() <= MIN_REPEAT {
            return (Layout::Direct, direct);
        }
        let (low, high) = values.iter().fold((i64::MAX, i64::MIN), |(low, high), &v| (low.min(v), high.max(v)));
        let Some(range) = high.checked_sub(low) else { return (Layout::Direct, direct) };
        if values.is_sorted() || values.is_sorted_by(|a, b| a >= b) {
            let steps = || values.windows(2).map(|pair| pair[1].abs_diff(pair[0]));
            if steps().all(|step| step == values[1].abs_diff(values[0])) {
                return (Layout::Steps, 0);
            }
            // The code for one bit means a fixed step.
            let width = self.width(bits(steps().skip(1).fold(0, |all, step| all | step)).max(2));
            if width < direct {
                return (Layout::Delta, width);
            }
        }
        if low.unsigned_abs() >= 1 << 56 || direct <= 2 {
            return (Layout::Direct, direct);
        }
        // Patches are slower to read and hide patterns from the codec, so they must save a fifth.
        let widest = bits(range as u64);
        let (mut best, mut least) = ((Layout::Direct, direct), direct as usize * values.len() * 4 / 5);
        let mut width = self.width(widest);
        loop {
            let patches = if width < widest { values.iter().filter(|&&v| (v - low) >> width != 0).count() } else { 1 };
            let patch_width = fixed_width(widest.saturating_sub(width));
            if patches > MAX_PATCHES.min(values.len() / 8 + 1) {
                return best;
            }
            let cost =
                width as usize * values.len() + patches * (patch_width as usize + 8) + 24 + bits(zigzag(low)) as usize;
            if cost < least && patch_width <= 56 && width + patch_width <= 64 {
                (best, least) = ((Layout::Patched { base: low, widest }, width), cost);
            }
            let Some(narrower) = (1..width).rev().find(|&bits| self.width(bits) == bits) else { return best };
            width = narrower;
        }
    }

    fn write_repeat(self, value: i64, len: usize, out: &mut Vec<u8>) {
        if len > 7 + MIN_REPEAT {
            return self.start_delta(0, len, value, 0, out);
        }
        let stored = self.stored(value);
        let bytes = bits(stored).div_ceil(8).max(1) as usize;
        out.push(SHORT_REPEAT << 6 | (bytes as u8 - 1) << 3 | (len - MIN_REPEAT) as u8);
        out.extend(&stored.to_be_bytes()[8 - bytes..]);
    }

    fn start_delta(self, code: u8, len: usize, first: i64, step: i64, out: &mut Vec<u8>) {
        out.extend(header(DELTA, code, len));
        varint::write(self.stored(first), out);
        varint::write(zigzag(step), out);
    }

    fn write_varied(self, values: &[i64], plan: Option<(Layout, u32)>, out: &mut Vec<u8>) {
        let (layout, width) = plan.unwrap_or_else(|| self.plan(values));
        match layout {
            Layout::Direct => {
                out.extend(header(DIRECT, width_code(width), values.len()));
                pack(values.iter().map(|&value| self.stored(value)), width, out);
            }
            Layout::Steps => self.start_delta(0, values.len(), values[0], values[1] - values[0], out),
            // The first step gives the direction of all, so it cannot be zero.
            Layout::Delta if values[0] == values[1] => {
                let (same, rest) = values.split_at(repeat_len(values, MAX_RUN) - 1);
                self.write_varied(same, None, out);
                self.write_varied(rest, None, out);
            }
            Layout::Delta => {
                self.start_delta(width_code(width), values.len(), values[0], values[1] - values[0], out);
                pack(values[1..].windows(2).map(|pair| pair[1].abs_diff(pair[0])), width, out);
            }
            Layout::Patched { base, widest } => write_patched(values, base, width, widest, out),
        }
    }
}

fn header(kind: u8, code: u8, len: usize) -> [u8; 2] {
    [kind << 6 | code << 1 | ((len - 1) >> 8) as u8, (len - 1) as u8]
}

fn write_patched(values: &[i64], base: i64, width: u32, widest: u32, out: &mut Vec<u8>) {
    let reduced = values.iter().map(|value| (value - base) as u64);
    let patch_width = fixed_width(widest.saturating_sub(width));
    // Readers insist on one patch, so a run that needs none gets this one, which changes nothing.
    let (mut patches, mut count, mut last) = ([0; MAX_PATCHES + 2], 0, 0);
    for (index, value) in reduced.clone().enumerate().filter(|(_, value)| value >> width != 0) {
        while index - last > 255 {
            patches[count] = 255 << patch_width;
            (count, last) = (count + 1, last + 255);
        }
        patches[count] = ((index - last) as u64) << patch_width | value >> width;
        (count, last) = (count + 1, index);
    }
    let patches = &patches[..count.max(1)];
    let gap_width = bits(patches.iter().fold(1, |all, patch| all | patch >> patch_width));
    let base_bytes = (bits(base.unsigned_abs()) + 1).div_ceil(8);
    out.extend(header(PATCHED_BASE, width_code(width), values.len()));
    out.push((base_bytes as u8 - 1) << 5 | width_code(patch_width));
    out.push((gap_width as u8 - 1) << 5 | patches.len() as u8);
    pack([base.unsigned_abs() | u64::from(base < 0) << (8 * base_bytes - 1)].into_iter(), 8 * base_bytes, out);
    pack(reduced.map(|value| value & ((1 << width) - 1)), width, out);
    pack(patches.iter().copied(), fixed_width(gap_width + patch_width), out);
}
