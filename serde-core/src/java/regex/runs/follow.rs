//! Following a program through a text.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32};

use super::{Instruction, Program, Run};
use crate::java::regex::{Captures, UNSET};

const STEPS_PER_BYTE: usize = 16;

/// What to do when a path fails.
#[derive(Clone, Copy, Debug)]
pub enum Retry {
    /// Go on at an instruction from one offset, and after that from each up to another.
    From {
        instruction: usize,
        first: usize,
        last: usize,
    },
    Restore {
        slot: usize,
        offset: usize,
    },
}

impl Run {
    /// How many members `text` has from `start`, up to the most that the run takes.
    #[inline(always)]
    fn length<S: Simd>(&self, simd: S, text: &[u8], start: usize) -> usize {
        const BITS: [[u8; 16]; 2] = [[1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0]; 2];
        let (mut at, end) = (start, text.len().min(start.saturating_add(self.most)));
        if end - at < 2 || text.len() < 32 {
            return text[at..end].iter().take_while(|&&byte| self.has(byte)).count();
        }
        while at < end {
            // The last step overlaps the one before it.
            let from = at.min(text.len() - 32);
            let bytes = u8x32::from_slice(simd, &text[from..from + 32]);
            let rows = u8x32::from_slice(simd, self.members.as_flattened()).swizzle_dyn_within_blocks(bytes & 15);
            let bits = u8x32::from_slice(simd, BITS.as_flattened()).swizzle_dyn_within_blocks(bytes >> 4);
            let beyond_ascii = bytes & if self.goes_beyond_ascii { 0x80 } else { 0 };
            match (rows & bits | beyond_ascii).simd_eq(0).to_bitmask() >> (at - from) {
                0 => at += 32,
                others => return end.min(at + others.trailing_zeros() as usize) - start,
            }
        }
        end - start
    }
}

impl Program {
    /// Whether a match starts at `start`, or `None` if that takes too long to tell. A match fills `captures`.
    pub fn capture(&self, text: &str, start: usize, captures: &mut Captures) -> Option<bool> {
        dispatch!(Level::new(), simd => self.follow(simd, text, start, captures))
    }

    #[inline(always)]
    fn follow<S: Simd>(&self, simd: S, characters: &str, start: usize, captures: &mut Captures) -> Option<bool> {
        let (Captures { retries, slots, .. }, text) = (captures, characters.as_bytes());
        retries.clear();
        slots.clear();
        slots.resize(2 * (self.groups.len() + 1), UNSET);
        let slots = slots.as_mut_slice();
        let (mut next, mut at, mut furthest, mut steps) = (0, start, start, 0);
        while let Some(instruction) = self.instructions.get(next) {
            next += 1;
            let holds = match *instruction {
                Instruction::Field { ref run, slot, separator } => {
                    let length = run.length(simd, text, at);
                    (slots[slot], slots[slot + 1]) = (at, at + length);
                    (at, next, steps) = (at + length + 1, next + 3, steps + length / 4);
                    length >= run.least && text.get(at - 1) == Some(&separator)
                }
                Instruction::Byte(byte) => {
                    at += 1;
                    text.get(at - 1) == Some(&byte)
                }
                Instruction::Run(ref run) => {
                    let (length, least, greedy) = (run.length(simd, text, at), run.least, run.greedy || run.is_final);
                    let (shortest, longest) = (at + least, at + length);
                    if !run.is_final && length > least {
                        let (first, last) = if greedy { (longest - 1, shortest) } else { (shortest + 1, longest) };
                        retries.push(Retry::From { instruction: next, first, last });
                    }
                    (at, steps) = (if greedy { longest } else { shortest }, steps + length / 4);
                    length >= least && characters.is_char_boundary(at)
                }
                Instruction::Fork(first, second) => {
                    retries.push(Retry::From { instruction: second, first: at, last: at });
                    next = first;
                    true
                }
                Instruction::Jump(target) => {
                    next = target;
                    true
                }
                Instruction::Save { slot, is_optional } => {
                    let offset = std::mem::replace(&mut slots[slot], at);
                    if is_optional && !retries.is_empty() {
                        retries.push(Retry::Restore { slot, offset });
                    }
                    true
                }
                Instruction::Refute => {
                    while take_retry(characters, retries, slots).is_some_and(|(instruction, _)| instruction != next) {}
                    false
                }
                Instruction::Start => at == 0,
                Instruction::End => at == text.len(),
            };
            steps += 1;
            if holds {
                continue;
            }
            furthest = furthest.max(at);
            if steps > STEPS_PER_BYTE * (furthest - start) + 4 * self.instructions.len() + 256 {
                return None;
            }
            let Some(retry) = take_retry(characters, retries, slots) else { return Some(false) };
            (next, at) = retry;
        }
        (slots[0], slots[1]) = (start, at);
        Some(true)
    }
}

/// Undoes the path that failed, and gives the next instruction and offset to try.
#[inline]
fn take_retry(text: &str, retries: &mut Vec<Retry>, slots: &mut [usize]) -> Option<(usize, usize)> {
    loop {
        match retries.pop()? {
            Retry::Restore { slot, offset } => slots[slot] = offset,
            Retry::From { instruction, first, last } => {
                if first != last {
                    let first = if first < last { first + 1 } else { first - 1 };
                    retries.push(Retry::From { instruction, first, last });
                }
                if text.is_char_boundary(first) {
                    return Some((instruction, first));
                }
            }
        }
    }
}
