//! Finds the groups of a match, a run of a class at a time.
//!
//! The `regex` crate finds groups a byte at a time, unless the pattern has few and no ambiguity. Patterns for logs are
//! runs such as `[^ ]*` that hardly ever give anything back, so plain backtracking is many times faster on them.
//! It gives up after a few steps for each byte, which keeps every search linear.

mod follow;

pub use follow::Retry;
use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};

/// The longest text that it is used for, since it remembers every choice that it made.
const MAX_TEXT: usize = 16 << 10;
const MAX_INSTRUCTIONS: usize = 1000;

#[derive(Clone, Debug)]
enum Instruction {
    Byte(u8),
    Run(Run),
    /// Goes on here, and at the other place if that fails.
    Fork(usize, usize),
    Jump(usize),
    /// Notes the offset as a start or end of a group. Unless that is optional, every path notes it again.
    Save {
        slot: usize,
        is_optional: bool,
    },
    /// Does the work of a `Save`, and of the final run, the `Save` and the byte that follow it.
    Field {
        run: Run,
        slot: usize,
        separator: u8,
    },
    /// Ends what a negative look-ahead forbids: drops the fork that leads past it, and fails.
    Refute,
    Start,
    End,
}

#[derive(Clone, Debug)]
struct Run {
    /// For the low four bits of a byte, a bit for each value of the high ones that makes it a member. It is there
    /// once for each half of a vector.
    members: [[u8; 16]; 2],
    /// Whether all other characters than ASCII's are members.
    goes_beyond_ascii: bool,
    least: usize,
    most: usize,
    greedy: bool,
    /// Whether what follows can match only where the run ends, so that it need never give back.
    is_final: bool,
}

impl Run {
    #[inline(always)]
    fn has(&self, byte: u8) -> bool {
        self.members[0][usize::from(byte & 15)].unbounded_shr(u32::from(byte >> 4)) & 1 == 1
            || self.goes_beyond_ascii && !byte.is_ascii()
    }
}

#[derive(Clone, Debug)]
pub struct Program {
    instructions: Vec<Instruction>,
    /// The pattern's number for each group that the parser sees, or none for a negative look-ahead.
    groups: Vec<Option<usize>>,
    /// Whether some run tells apart or counts characters that take several bytes.
    needs_ascii: bool,
}

impl Program {
    /// The program for a translated pattern, unless it is large, or has other assertions than the text's ends and
    /// negative look-ahead.
    pub fn new(pattern: &str) -> Option<Self> {
        // The parser knows no look-ahead, so it sees a group. A translation has no literal parentheses.
        let mut numbers = 1..;
        let opened = pattern.split('(').skip(1).filter(|rest| !rest.starts_with('?') || rest.starts_with("?!"));
        let groups = opened.map(|rest| if rest.starts_with('?') { None } else { numbers.next() }).collect();
        let mut program = Self { instructions: Vec::new(), groups, needs_ascii: false };
        program.add(&regex_syntax::parse(&pattern.replace("(?!", "(")).ok()?, false)?;
        program.mark_final_runs();
        program.join_fields();
        Some(program)
    }

    /// Whether it can search `text`.
    pub fn suits(&self, text: &str) -> bool {
        text.len() <= MAX_TEXT && (!self.needs_ascii || text.is_ascii())
    }

    fn join_fields(&mut self) {
        use Instruction::{Byte, Field, Run, Save};
        for at in 0..self.instructions.len() {
            if let [Save { slot, is_optional: false }, Run(ref run), Save { slot: end, .. }, Byte(separator), ..] =
                self.instructions[at..]
                && run.is_final
                && slot % 2 == 0
                && end == slot + 1
            {
                self.instructions[at] = Field { run: run.clone(), slot, separator };
            }
        }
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
            if !matches!(instruction, Instruction::Save { .. }) {
                following = Some(instruction);
            }
        }
    }

    fn add(&mut self, hir: &Hir, is_optional: bool) -> Option<()> {
        match hir.kind() {
            _ if self.instructions.len() > MAX_INSTRUCTIONS => return None,
            HirKind::Empty => {}
            HirKind::Literal(literal) => self.instructions.extend(literal.0.iter().copied().map(Instruction::Byte)),
            HirKind::Class(class) => self.add_run(class, 1, Some(1), true),
            HirKind::Look(Look::Start) => self.instructions.push(Instruction::Start),
            HirKind::Look(Look::End) => self.instructions.push(Instruction::End),
            HirKind::Look(_) => return None,
            HirKind::Repetition(repetition) => self.add_repetition(repetition)?,
            HirKind::Concat(parts) => parts.iter().try_for_each(|part| self.add(part, is_optional))?,
            HirKind::Capture(group) => {
                let (first, number) = (self.placeholder(), self.groups[group.index as usize - 1]);
                self.add(&group.sub, is_optional || number.is_none())?;
                let (last, save) = (self.placeholder(), |slot| Instruction::Save { slot, is_optional });
                (self.instructions[first], self.instructions[last]) = match number {
                    Some(number) => (save(2 * number), save(2 * number + 1)),
                    None => (Instruction::Fork(first + 1, last + 1), Instruction::Refute),
                };
            }
            HirKind::Alternation(choices) => {
                let (last, others) = choices.split_last()?;
                let mut jumps = Vec::new();
                for choice in others {
                    let fork = self.placeholder();
                    self.add(choice, true)?;
                    jumps.push(self.placeholder());
                    self.instructions[fork] = Instruction::Fork(fork + 1, self.instructions.len());
                }
                self.add(last, true)?;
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
        let beyond_ascii: usize = match class {
            Class::Unicode(class) => {
                class.iter().map(|range| (range.start().max('\u{80}')..=range.end()).size_hint().0).sum()
            }
            Class::Bytes(_) => 0,
        };
        let goes_beyond_ascii =
            beyond_ascii == ('\u{80}'..=char::MAX).size_hint().0 && least <= 1 && most == usize::MAX;
        self.needs_ascii |= beyond_ascii > 0 && !goes_beyond_ascii;
        let run = Run { members: [members; 2], goes_beyond_ascii, least, most, greedy, is_final: false };
        self.instructions.push(Instruction::Run(run));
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
        (0..min).try_for_each(|_| self.add(sub, true))?;
        let mut forks = Vec::new();
        for _ in 0..max.map_or(1, |max| max - min) {
            forks.push(self.placeholder());
            self.add(sub, true)?;
        }
        self.instructions.extend(max.is_none().then(|| Instruction::Jump(forks[0])));
        let end = self.instructions.len();
        for fork in forks {
            self.instructions[fork] =
                if greedy { Instruction::Fork(fork + 1, end) } else { Instruction::Fork(end, fork + 1) };
        }
        Some(())
    }
}
