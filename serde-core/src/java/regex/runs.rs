//! Finds the groups of a match in ASCII text, a run of a class at a time.
//!
//! The `regex` crate finds groups a byte at a time, unless the pattern has few and no ambiguity. Patterns for logs are
//! runs such as `[^ ]*` that hardly ever give anything back, so plain backtracking is many times faster on them.
//! It gives up after a few steps for each byte, which keeps every search linear.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};
use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};

/// The longest text that it is used for, since it remembers every choice that it made.
pub const MAX_TEXT: usize = 16 << 10;
const MAX_INSTRUCTIONS: usize = 1000;
const STEPS_PER_BYTE: usize = 16;

#[derive(Clone, Debug)]
enum Instruction {
    Byte(u8),
    Run(Run),
    /// Goes on here, and at the other place if that fails.
    Fork(usize, usize),
    Jump(usize),
    /// Notes the offset as a start or end of a group.
    Save(usize),
    /// Ends what a negative look-ahead forbids: drops the fork that leads past it, and fails.
    Refute,
    Start,
    End,
}

#[derive(Clone, Debug)]
struct Run {
    /// For the low four bits of a byte, a bit for each value of the high ones that makes it a member.
    members: [u8; 16],
    least: usize,
    most: usize,
    greedy: bool,
    /// Whether what follows can match only where the run ends, so that it need never give back.
    is_final: bool,
}

impl Run {
    #[inline(always)]
    fn has(&self, byte: u8) -> bool {
        self.members[usize::from(byte & 15)].unbounded_shr(u32::from(byte >> 4)) & 1 == 1
    }

    /// How many members `text` has from `start`, up to the most that the run takes.
    #[inline(always)]
    fn length<S: Simd>(&self, simd: S, text: &[u8], start: usize) -> usize {
        const BITS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0];
        let (mut at, end) = (start, text.len().min(start.saturating_add(self.most)));
        if end - at < 2 || text.len() < 16 {
            return text[at..end].iter().take_while(|&&byte| self.has(byte)).count();
        }
        while at < end {
            // The last step overlaps the one before it.
            let from = at.min(text.len() - 16);
            let bytes = u8x16::from_slice(simd, &text[from..from + 16]);
            let rows = u8x16::from_slice(simd, &self.members).swizzle_dyn_within_blocks(bytes & 15);
            let bits = u8x16::from_slice(simd, &BITS).swizzle_dyn_within_blocks(bytes >> 4);
            match (rows & bits).simd_eq(0).to_bitmask() >> (at - from) {
                0 => at += 16,
                others => return end.min(at + others.trailing_zeros() as usize) - start,
            }
        }
        end - start
    }
}

/// What to do when a path fails.
#[derive(Clone, Copy, Debug)]
enum Retry {
    /// Go on at an instruction from one offset, and after that from each up to another.
    From {
        instruction: usize,
        first: usize,
        last: usize,
    },
    Restore {
        slot: usize,
        offset: Option<usize>,
    },
}

#[derive(Clone, Debug)]
pub struct Program {
    instructions: Vec<Instruction>,
    /// The pattern's number for each group that the parser sees, or none for a negative look-ahead.
    groups: Vec<Option<usize>>,
}

/// The memory of a search.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    retries: Vec<Retry>,
    slots: Vec<Option<usize>>,
}

impl Program {
    /// The program for a translated pattern, unless it is large, or has other assertions than the text's ends and
    /// negative look-ahead.
    pub fn new(pattern: &str) -> Option<Self> {
        // The parser knows no look-ahead, so it sees a group. A translation has no literal parentheses.
        let mut numbers = 1..;
        let opened = pattern.split('(').skip(1).filter(|rest| !rest.starts_with('?') || rest.starts_with("?!"));
        let groups = opened.map(|rest| if rest.starts_with('?') { None } else { numbers.next() }).collect();
        let mut program = Self { instructions: Vec::new(), groups };
        program.add(&regex_syntax::parse(&pattern.replace("(?!", "(")).ok()?)?;
        program.mark_final_runs();
        Some(program)
    }

    fn mark_final_runs(&mut self) {
        let mut following: Option<&Instruction> = None;
        for instruction in self.instructions.iter_mut().rev() {
            if let Instruction::Run(run) = instruction {
                run.is_final = match following {
                    Some(&Instruction::Byte(byte)) => !run.has(byte),
                    Some(Instruction::End) => true,
                    _ => false,
                };
            }
            if !matches!(instruction, Instruction::Save(_)) {
                following = Some(instruction);
            }
        }
    }

    fn add(&mut self, hir: &Hir) -> Option<()> {
        match hir.kind() {
            _ if self.instructions.len() > MAX_INSTRUCTIONS => return None,
            HirKind::Empty => {}
            HirKind::Literal(literal) => self.instructions.extend(literal.0.iter().copied().map(Instruction::Byte)),
            HirKind::Class(class) => self.add_run(class, 1, Some(1), true),
            HirKind::Look(Look::Start) => self.instructions.push(Instruction::Start),
            HirKind::Look(Look::End) => self.instructions.push(Instruction::End),
            HirKind::Look(_) => return None,
            HirKind::Repetition(repetition) => self.add_repetition(repetition)?,
            HirKind::Concat(parts) => parts.iter().try_for_each(|part| self.add(part))?,
            HirKind::Capture(group) => {
                let first = self.placeholder();
                self.add(&group.sub)?;
                let last = self.placeholder();
                (self.instructions[first], self.instructions[last]) = match self.groups[group.index as usize - 1] {
                    Some(number) => (Instruction::Save(2 * number), Instruction::Save(2 * number + 1)),
                    None => (Instruction::Fork(first + 1, last + 1), Instruction::Refute),
                };
            }
            HirKind::Alternation(choices) => {
                let (last, others) = choices.split_last()?;
                let mut jumps = Vec::new();
                for choice in others {
                    let fork = self.placeholder();
                    self.add(choice)?;
                    jumps.push(self.placeholder());
                    self.instructions[fork] = Instruction::Fork(fork + 1, self.instructions.len());
                }
                self.add(last)?;
                jumps.into_iter().for_each(|jump| self.instructions[jump] = Instruction::Jump(self.instructions.len()));
            }
        }
        Some(())
    }

    fn placeholder(&mut self) -> usize {
        self.instructions.push(Instruction::End);
        self.instructions.len() - 1
    }

    fn add_run(&mut self, class: &Class, least: u32, most: Option<u32>, greedy: bool) {
        let has = |byte: u8| match class {
            Class::Unicode(class) => class.iter().any(|range| (range.start()..=range.end()).contains(&byte.into())),
            Class::Bytes(class) => class.iter().any(|range| (range.start()..=range.end()).contains(&byte)),
        };
        let members = std::array::from_fn(|low| (0..8).map(|high| u8::from(has(high << 4 | low as u8)) << high).sum());
        let (least, most) = (least as usize, most.map_or(usize::MAX, |most| most as usize));
        self.instructions.push(Instruction::Run(Run { members, least, most, greedy, is_final: false }));
    }

    fn add_repetition(&mut self, &Repetition { min, max, greedy, ref sub }: &Repetition) -> Option<()> {
        // The parser takes a look-ahead to have a width, so it cannot say whether a loop around one is empty.
        let looks_ahead = self.groups.contains(&None) && sub.properties().explicit_captures_len() > 0;
        if let HirKind::Class(class) = sub.kind() {
            self.add_run(class, min, max, greedy);
            return Some(());
        } else if max != Some(1) && (looks_ahead || sub.properties().minimum_len()? == 0) {
            return None;
        }
        (0..min).try_for_each(|_| self.add(sub))?;
        let mut forks = Vec::new();
        for _ in 0..max.map_or(1, |max| max - min) {
            forks.push(self.placeholder());
            self.add(sub)?;
        }
        self.instructions.extend(max.is_none().then(|| Instruction::Jump(forks[0])));
        let end = self.instructions.len();
        for fork in forks {
            self.instructions[fork] =
                if greedy { Instruction::Fork(fork + 1, end) } else { Instruction::Fork(end, fork + 1) };
        }
        Some(())
    }

    /// Whether a match starts at `start`, or `None` if that takes too long to tell. A match fills `groups`.
    pub fn capture(
        &self,
        text: &[u8],
        start: usize,
        scratch: &mut Scratch,
        groups: &mut Vec<Option<(usize, usize)>>,
    ) -> Option<bool> {
        dispatch!(Level::new(), simd => self.follow(simd, text, start, scratch, groups))
    }

    #[inline(always)]
    fn follow<S: Simd>(
        &self,
        simd: S,
        text: &[u8],
        start: usize,
        Scratch { retries, slots }: &mut Scratch,
        groups: &mut Vec<Option<(usize, usize)>>,
    ) -> Option<bool> {
        retries.clear();
        slots.clear();
        slots.resize(2 * (self.groups.len() + 1), None);
        let (mut next, mut at, mut furthest, mut steps) = (0, start, start, 0);
        while let Some(instruction) = self.instructions.get(next) {
            next += 1;
            let holds = match *instruction {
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
                    length >= least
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
                Instruction::Save(slot) => {
                    let offset = slots[slot].replace(at);
                    if !retries.is_empty() {
                        retries.push(Retry::Restore { slot, offset });
                    }
                    true
                }
                Instruction::Refute => {
                    while take_retry(retries, slots).is_some_and(|(instruction, _)| instruction != next) {}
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
            let Some(retry) = take_retry(retries, slots) else { return Some(false) };
            (next, at) = retry;
        }
        (slots[0], slots[1]) = (Some(start), Some(at));
        groups.extend(slots.as_chunks().0.iter().map(|&[start, end]| start.zip(end)));
        Some(true)
    }
}

/// Undoes the path that failed, and gives the next instruction and offset to try.
#[inline]
fn take_retry(retries: &mut Vec<Retry>, slots: &mut [Option<usize>]) -> Option<(usize, usize)> {
    loop {
        match retries.pop()? {
            Retry::Restore { slot, offset } => slots[slot] = offset,
            Retry::From { instruction, first, last } => {
                if first != last {
                    let first = if first < last { first + 1 } else { first - 1 };
                    retries.push(Retry::From { instruction, first, last });
                }
                return Some((instruction, first));
            }
        }
    }
}
