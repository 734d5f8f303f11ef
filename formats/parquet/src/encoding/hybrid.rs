//! The mix of repeated and bit-packed runs that holds levels, dictionary indexes and booleans.

use bytes::Bytes;
use hivelet_serde::{Result, varint};

use super::bits;
use crate::cursor::{Cursor, too_short};
use crate::damaged;

/// Reads numbers in order.
#[derive(Default)]
pub struct Decoder {
    bytes: Bytes,
    width: usize,
    next_run: usize,
    run: Run,
    /// How many numbers of the run are unread.
    left: usize,
}

#[derive(Clone, Copy)]
enum Run {
    Repeated(u32),
    Packed { start: usize, index: usize },
}

impl Default for Run {
    fn default() -> Self {
        Self::Repeated(0)
    }
}

impl Decoder {
    pub fn new(bytes: Bytes, width: usize) -> Result<Self> {
        match width {
            // Some writers give no runs at all for numbers that can only be 0.
            0 => Ok(Self { left: usize::MAX, ..Self::default() }),
            1..=32 => Ok(Self { bytes, width, ..Self::default() }),
            _ => Err(damaged("a bit width is over 32")),
        }
    }

    /// Single bits with no headers, which is how plain booleans are stored.
    pub fn bits(bytes: Bytes) -> Self {
        Self { width: 1, next_run: bytes.len(), run: Run::Packed { start: 0, index: 0 }, left: bytes.len() * 8, bytes }
    }

    /// Passes `count` numbers if they are one run of `value`, and says whether it did.
    pub fn skip_run_of(&mut self, value: u8, count: usize) -> Result<bool> {
        self.enter_run()?;
        let covered = self.left >= count && matches!(self.run, Run::Repeated(known) if known == value.into());
        self.left -= if covered { count } else { 0 };
        Ok(covered)
    }

    /// Fills `out` with the next numbers.
    pub fn read(&mut self, out: &mut [u32]) -> Result<()> {
        self.each_run(out.len(), |bytes, width, run, range| match run {
            Run::Repeated(value) => out[range].fill(value),
            Run::Packed { start, index } => bits::unpack(&bytes[start..], width, index, &mut out[range]),
        })
    }

    /// Passes `count` numbers, and puts those at the rising positions `picks` in `out`.
    pub fn pick(&mut self, count: usize, picks: &[u32], out: &mut [u32]) -> Result<()> {
        let mut pairs = picks.iter().map(|&pick| pick as usize).zip(out).peekable();
        self.each_run(count, |bytes, width, run, range| {
            let inside = std::iter::from_fn(|| pairs.next_if(|(pick, _)| *pick < range.end));
            match run {
                Run::Repeated(value) => inside.for_each(|(_, slot)| *slot = value),
                Run::Packed { start, index } => {
                    let bytes = &bytes[start..];
                    inside.for_each(|(pick, slot)| *slot = bits::get(bytes, width, index + pick - range.start) as u32);
                }
            }
        })
    }

    /// Appends `count` levels, none above `max`.
    pub fn read_levels(&mut self, count: usize, max: u8, out: &mut Vec<u8>) -> Result<()> {
        let (mut highest, mut unpacked) = (0, [0; 512]);
        self.each_run(count, |bytes, width, run, range| match run {
            Run::Repeated(level) => {
                highest = highest.max(level as u8);
                out.resize(out.len() + range.len(), level as u8);
            }
            Run::Packed { start, index } => {
                let before = out.len();
                for done in (0..range.len()).step_by(unpacked.len()) {
                    let levels = &mut unpacked[..(range.len() - done).min(512)];
                    bits::unpack(&bytes[start..], width, index + done, levels);
                    out.extend(levels.iter().map(|&level| level as u8));
                }
                highest = out[before..].iter().fold(highest, |highest, &level| highest.max(level));
            }
        })?;
        if highest > max { Err(damaged("a level is deeper than the schema")) } else { Ok(()) }
    }

    /// Passes `count` numbers, and shows `visit` each run among them with its positions.
    #[inline]
    fn each_run(
        &mut self,
        count: usize,
        mut visit: impl FnMut(&[u8], usize, Run, std::ops::Range<usize>),
    ) -> Result<()> {
        let mut done = 0;
        while done < count {
            self.enter_run()?;
            let len = self.left.min(count - done);
            visit(&self.bytes, self.width, self.run, done..done + len);
            if let Run::Packed { index, .. } = &mut self.run {
                *index += len;
            }
            (self.left, done) = (self.left - len, done + len);
        }
        Ok(())
    }

    #[inline]
    fn enter_run(&mut self) -> Result<()> {
        while self.left == 0 {
            let mut input = Cursor(&self.bytes[self.next_run..]);
            let head = input.unsigned()?;
            let (len, start) = ((head >> 1) as u32 as usize, self.bytes.len() - input.0.len());
            if head & 1 == 0 {
                let value = input.take(self.width.div_ceil(8))?;
                self.run = Run::Repeated(value.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte)));
                (self.left, self.next_run) = (len, start + value.len());
            } else if len * self.width <= input.0.len() {
                self.run = Run::Packed { start, index: 0 };
                (self.left, self.next_run) = (len * 8, start + len * self.width);
            } else if !input.0.is_empty() {
                // Some writers leave out the padding of the last run.
                self.run = Run::Packed { start, index: 0 };
                (self.left, self.next_run) = (input.0.len() * 8 / self.width, self.bytes.len());
            } else {
                return Err(too_short());
            }
        }
        Ok(())
    }
}

/// Appends `count` times `value`.
pub fn encode_run(value: u16, count: usize, width: usize, out: &mut Vec<u8>) {
    varint::write((count as u64) << 1, out);
    out.extend_from_slice(&value.to_le_bytes()[..width.div_ceil(8)]);
}

/// Appends `values`. Repeats are looked for only in whole groups of eight, which is cheap and finds those that pay.
pub fn encode<T: Copy + Default + Eq + Into<u16>>(values: &[T], width: usize, out: &mut Vec<u8>) {
    let pack = |groups: &[[T; 8]], out: &mut Vec<u8>| {
        if !groups.is_empty() {
            varint::write((groups.len() as u64) << 1 | 1, out);
            bits::pack(groups, width, out);
        }
    };
    let (groups, tail) = values.as_chunks::<8>();
    let (mut written, mut at) = (0, 0);
    while let Some(group) = groups.get(at) {
        let uniform = [group[0]; 8];
        let run = groups[at..].iter().take_while(|&group| *group == uniform).count();
        // A run costs about four bytes: its value, its header and that of the packed run after it.
        if run * width > 4 {
            pack(&groups[written..at], out);
            encode_run(group[0].into(), run * 8, width, out);
            written = at + run;
        }
        at += run.max(1);
    }
    pack(&groups[written..], out);
    if !tail.is_empty() {
        pack(&[std::array::from_fn(|index| tail.get(index).copied().unwrap_or_default())], out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_width_read_back_whole_or_picked() {
        let mut random = fastrand::Rng::with_seed(1);
        for width in 1..=16 {
            let mut values = Vec::new();
            while values.len() < 700 {
                let repeats = if random.u8(..30) == 0 { random.usize(..90) } else { 1 };
                values.resize(values.len() + repeats, random.u16(..) >> (16 - width));
            }
            let mut bytes = Vec::new();
            encode(&values, width, &mut bytes);
            let mut decoder = Decoder::new(bytes.into(), width).unwrap();
            for part in values.chunks(random.usize(1..200)) {
                let whole = random.bool();
                let picks: Vec<_> = (0..part.len() as u32).filter(|_| whole || random.bool()).collect();
                let mut read = vec![0; picks.len()];
                if whole { decoder.read(&mut read) } else { decoder.pick(part.len(), &picks, &mut read) }.unwrap();
                assert_eq!(read, picks.iter().map(|&pick| part[pick as usize].into()).collect::<Vec<u32>>());
            }
        }
    }
}
