//! Finds the rows of a join's held side that have a given key.

use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use arrow_buffer::BooleanBuffer;
use hivelet_serde::{Block, Result};

use crate::execution::Context;
use crate::execution::columns::{Zeros, rows_where, select};
use crate::execution::keys::{Keys, with_width};

/// Chains of rows, each in rising order. A link is one more than a row's number, and 0 ends a chain.
pub struct Index {
    heads: Vec<u32>,
    next: Vec<AtomicU32>,
    /// Whether any chain has a second row.
    chained: bool,
    addressing: Addressing,
}

enum Addressing {
    /// Keys are integers that lie close together, and each has a chain of its own.
    Direct(Span),
    /// A chain has the keys of one hash.
    Hashed(Keys),
}

/// A range of integers.
#[derive(Clone, Copy)]
pub struct Span {
    low: u64,
    pub len: usize,
}

impl Span {
    /// From `low` to `high`, if that is at most `most` values.
    pub fn new(low: i64, high: i64, most: u64) -> Option<Self> {
        let distance = high.abs_diff(low);
        (distance < most.min(1 << 31)).then(|| Self { low: low as u64, len: distance as usize + 1 })
    }

    /// How far into the range `word` is, or the range's length if it is outside.
    #[inline]
    pub fn offset(&self, word: u64) -> usize {
        word.wrapping_sub(self.low).min(self.len as u64) as usize
    }
}

fn keys_of(block: &Block, columns: &[usize]) -> Result<Keys> {
    Keys::new(select(block, columns.iter().copied()).columns(), block.len(), Zeros::Differ)
}

impl Index {
    /// Indexes the `included` rows of `block` by some of its columns.
    pub fn new(context: &Context, block: &Block, columns: &[usize], included: &BooleanBuffer) -> Result<Self> {
        let (keys, rows) = (keys_of(block, columns)?, block.len());
        let includes_nulls = |column: usize| {
            block.columns()[column].nulls().is_some_and(|nulls| (included & &!nulls.inner()).has_true())
        };
        let span = (keys.width() == 1 && !includes_nulls(columns[0])).then(|| {
            let values = included.set_indices().map(|row| keys.words()[row] as i64);
            let (low, high) = values.fold((i64::MAX, i64::MIN), |(low, high), value| (low.min(value), high.max(value)));
            Span::new(low, high, 6 * rows as u64 + (1 << 18).min(context.memory_per_thread() as u64 / 4))
        });
        let (mut buckets, count, addressing): (Vec<u32>, _, _) = match span.flatten() {
            Some(span) => (
                keys.words().iter().map(|&word| span.offset(word) as u32).collect(),
                span.len + 1,
                Addressing::Direct(span),
            ),
            None => {
                let count = (2 * rows).next_power_of_two();
                (
                    keys.hashes().into_iter().map(|hash| hash & (count - 1) as u32).collect(),
                    count,
                    Addressing::Hashed(keys),
                )
            }
        };
        (!included).set_indices().for_each(|row| buckets[row] = u32::MAX);

        let mut heads = vec![0; count];
        let next: Vec<_> = (0..rows).map(|_| AtomicU32::new(0)).collect();
        let share = count.div_ceil(if rows < 1 << 17 { 1 } else { context.options.threads });
        let link = |(part, heads): (usize, &mut [u32])| link(&buckets, (part * share) as u32, heads, &next);
        let chained = context.in_parallel(rows, heads.chunks_mut(share).enumerate().collect(), link).contains(&true);
        Ok(Self { heads, next, chained, addressing })
    }

    /// Starts to look up the keys in some columns of `block`.
    pub fn lookup(&self, block: &Block, columns: &[usize]) -> Result<Matches<'_>> {
        let keys = keys_of(block, columns)?;
        let mut repeats = self.chained;
        let links = match &self.addressing {
            Addressing::Direct(span) => {
                let mut links: Vec<_> = keys.words().iter().map(|&word| self.heads[span.offset(word)]).collect();
                if let Some(nulls) = block.columns()[columns[0]].nulls() {
                    (!nulls.inner()).set_indices().for_each(|row| links[row] = 0);
                }
                links
            }
            Addressing::Hashed(held) => {
                let mut links = keys.hashes();
                links.iter_mut().for_each(|link| *link = self.heads[*link as usize & (self.heads.len() - 1)]);
                with_width!(held.width(), W => {
                    self.seek::<W>(held, &keys, &mut links);
                    if repeats {
                        let mut seconds: Vec<_> = links.iter().map(|&link| self.after(link)).collect();
                        self.seek::<W>(held, &keys, &mut seconds);
                        repeats = seconds.iter().any(|&link| link != 0);
                    }
                });
                links
            }
        };
        Ok(Matches { index: self, keys, links, repeats, row: 0 })
    }

    /// Moves each link along its chain to the first row that has its key.
    ///
    /// All take one step at a time, with no branch, so that their loads wait for memory together.
    fn seek<const W: usize>(&self, held: &Keys, keys: &Keys, links: &mut [u32]) {
        let mut open = rows_where(0..links.len() as u32, |row| links[row] != 0);
        while !open.is_empty() {
            open = rows_where(open.into_iter(), |row| !keys.equal::<W>(row, held, links[row] as usize - 1));
            open = rows_where(open.into_iter(), |row| {
                links[row] = self.after(links[row]);
                links[row] != 0
            });
        }
    }

    /// The next link of a chain that is not empty, or 0.
    #[inline(always)]
    fn after(&self, link: u32) -> u32 {
        select_unpredictable(link == 0, 0, self.next[link.saturating_sub(1) as usize].load(Relaxed))
    }
}

/// Chains the rows of the buckets that `heads` holds, which start at `first`. Says whether any two share a chain.
fn link(buckets: &[u32], first: u32, heads: &mut [u32], next: &[AtomicU32]) -> bool {
    const CHUNK: usize = 1024;
    let mut chained = false;
    for (chunk, buckets) in buckets.chunks(CHUNK).enumerate().rev() {
        let is_own = |offset: usize| (buckets[offset].wrapping_sub(first) as usize) < heads.len();
        for offset in rows_where(0..buckets.len() as u32, is_own).into_iter().rev().map(|offset| offset as usize) {
            let row = chunk * CHUNK + offset;
            let later = std::mem::replace(&mut heads[(buckets[offset] - first) as usize], row as u32 + 1);
            next[row].store(later, Relaxed);
            chained |= later != 0;
        }
    }
    chained
}

/// A lookup in progress.
pub struct Matches<'a> {
    index: &'a Index,
    keys: Keys,
    /// For each row, the rest of its chain, from a row that has its key.
    links: Vec<u32>,
    /// Whether a row may have more than one pair.
    repeats: bool,
    row: usize,
}

/// Rows that were looked up, each beside a row that has its key.
#[derive(Default)]
pub struct Pairs {
    pub probe: Vec<u32>,
    pub build: Vec<u32>,
}

impl Matches<'_> {
    /// How many rows have had all their pairs.
    pub fn finished_rows(&self) -> usize {
        self.row
    }

    pub fn is_finished(&self) -> bool {
        self.row == self.links.len()
    }

    /// Gives no more pairs of `row`.
    pub fn skip(&mut self, row: usize) {
        self.links[row] = 0;
    }

    /// The next pairs, in order, and about as many as a block holds. With `first_only`, a row has one at most.
    pub fn next_pairs(&mut self, first_only: bool) -> Pairs {
        match &self.index.addressing {
            _ if first_only || !self.repeats => self.heads(),
            Addressing::Direct(_) => self.walk(|_, _, _| true),
            Addressing::Hashed(held) => {
                with_width!(held.width(), W => self.walk(|keys, row, other| keys.equal::<W>(row, held, other)))
            }
        }
    }

    fn heads(&mut self) -> Pairs {
        let probe = rows_where(0..self.links.len() as u32, |row| self.links[row] != 0);
        self.row = self.links.len();
        Pairs { build: probe.iter().map(|&row| self.links[row as usize] - 1).collect(), probe }
    }

    #[inline]
    fn walk(&mut self, equal: impl Fn(&Keys, usize, usize) -> bool) -> Pairs {
        let most = self.links.len().max(4096);
        let mut pairs =
            Pairs { probe: Vec::with_capacity(self.links.len()), build: Vec::with_capacity(self.links.len()) };
        for row in self.row..self.links.len() {
            let mut link = self.links[row];
            while link != 0 {
                let other = link as usize - 1;
                if equal(&self.keys, row, other) {
                    if pairs.probe.len() == most {
                        (self.row, self.links[row]) = (row, link);
                        return pairs;
                    }
                    pairs.probe.push(row as u32);
                    pairs.build.push(other as u32);
                }
                link = self.index.next[other].load(Relaxed);
            }
        }
        self.row = self.links.len();
        pairs
    }
}
