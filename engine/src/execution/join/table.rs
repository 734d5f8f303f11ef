//! The held rows of a join, and what each kind of join makes of their pairs.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use arrow_array::UInt32Array;
use arrow_buffer::BooleanBuffer;
use hivelet_serde::{Block, Column, Error, Result};

use super::Joiner;
use super::index::{Index, Matches, Pairs};
use crate::execution::columns::{booleans, extend, unused};
use crate::execution::expression::matches;
use crate::execution::stream::{Emit, Sink};
use crate::plan::{JoinKind, NullKeys};

/// What is known so far of a probing row's partner.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Partner {
    #[default]
    None,
    /// A NULL in an IN comparison leaves it open.
    Unknown,
    Found,
}

/// Some or all rows of the build side, ready to be probed.
pub struct Table<'a> {
    joiner: &'a Joiner<'a>,
    rows: Block,
    index: Index,
    /// For an IN comparison, by the other keys: the rows where it is NULL, and all rows.
    null_aware: Option<[Index; 2]>,
    /// Which rows have had a partner, if that matters.
    matched: Vec<AtomicBool>,
}

/// Rows of one side: the given ones, or else all.
type Picked<'a> = (&'a Block, Option<UInt32Array>);

impl<'a> Table<'a> {
    pub fn new(joiner: &'a Joiner, rows: Block) -> Result<Self> {
        let (context, keys) = (joiner.context, &joiner.build.keys);
        // Leaving out the NULL keys here is enough to keep them from matching.
        let comparable = |keys: &[usize]| {
            let strict = keys.iter().zip(&joiner.nulls).filter(|(_, nulls)| **nulls != NullKeys::Equal);
            let nulls = strict.filter_map(|(&key, _)| rows.columns()[key].nulls());
            nulls.fold(BooleanBuffer::new_set(rows.len()), |valid, nulls| &valid & nulls.inner())
        };
        let index = Index::new(context, &rows, keys, &comparable(keys))?;
        let mut null_aware = None;
        if joiner.null_aware {
            let others = &keys[..keys.len() - 1];
            let (all, nulls) = (comparable(others), &comparable(others) ^ &comparable(keys));
            null_aware = Some([Index::new(context, &rows, others, &nulls)?, Index::new(context, &rows, others, &all)?]);
        }
        let matched = (0..if joiner.tracks_build() { rows.len() } else { 0 }).map(|_| false.into()).collect();
        Ok(Self { joiner, rows, index, null_aware, matched })
    }

    /// Joins a block of the probe side. Rows with no partner are judged only against the `last` table that they meet.
    pub fn probe(&self, block: &Block, partners: &mut [Partner], last: bool, emit: Emit) -> Result<()> {
        let joiner = self.joiner;
        let mut lookup = self.index.lookup(block, &joiner.probe.keys)?;
        if joiner.yields_pairs() {
            return self.emit_pairs(block, lookup, partners, last, emit);
        }
        if joiner.build_is_left {
            while !lookup.is_finished() {
                let pairs = self.next_pairs(block, &mut lookup, joiner.condition.is_none())?;
                self.mark(&pairs.build);
            }
            return Ok(());
        }
        self.find(block, lookup, partners, Partner::Found)?;
        if let Some([nulls, all]) = &self.null_aware {
            let (&compared, others) = joiner.probe.keys.split_last().expect("the key of the IN comparison");
            self.find(block, nulls.lookup(block, others)?, partners, Partner::Unknown)?;
            if let Some(valid) = block.columns()[compared].nulls() {
                let mut lookup = all.lookup(block, others)?;
                valid.valid_indices().for_each(|row| lookup.skip(row));
                self.find(block, lookup, partners, Partner::Unknown)?;
            }
        }
        if last { emit(self.judge(block, partners, false)?) } else { Ok(()) }
    }

    /// The next pairs that meet the condition.
    fn next_pairs(&self, block: &Block, lookup: &mut Matches, first_only: bool) -> Result<Pairs> {
        self.joiner.context.check_cancelled()?;
        let pairs = lookup.next_pairs(first_only);
        let Some((condition, used)) = self.joiner.condition.as_ref().filter(|_| !pairs.probe.is_empty()) else {
            return Ok(pairs);
        };
        let sides = [pick(block, pairs.probe.clone()), pick(&self.rows, pairs.build.clone())];
        let kept = matches(condition, &self.assemble(used, &sides, pairs.probe.len())?)?;
        let (probe, build) = kept.set_indices().map(|pair| (pairs.probe[pair], pairs.build[pair])).unzip();
        Ok(Pairs { probe, build })
    }

    /// Records that these rows have a partner, and says whether any already had.
    fn mark(&self, rows: &[u32]) -> bool {
        let again =
            |&row: &u32| self.matched[row as usize].load(Relaxed) || self.matched[row as usize].swap(true, Relaxed);
        rows.iter().map(again).fold(false, |any, again| any | again)
    }

    /// Raises the rows that have any pair to `verdict`.
    fn find(&self, block: &Block, mut lookup: Matches, partners: &mut [Partner], verdict: Partner) -> Result<()> {
        while !lookup.is_finished() {
            for row in self.next_pairs(block, &mut lookup, self.joiner.condition.is_none())?.probe {
                partners[row as usize] = verdict.max(partners[row as usize]);
                lookup.skip(row as usize);
            }
        }
        Ok(())
    }

    fn emit_pairs(
        &self,
        block: &Block,
        mut lookup: Matches,
        partners: &mut [Partner],
        last: bool,
        emit: Emit,
    ) -> Result<()> {
        let joiner = self.joiner;
        let mut judged = 0;
        while !lookup.is_finished() {
            let pairs = self.next_pairs(block, &mut lookup, false)?;
            let (mut build_repeats, mut probe_repeats) = (false, false);
            if joiner.tracks_build() {
                build_repeats = self.mark(&pairs.build);
            }
            for &row in pairs.probe.iter().filter(|_| joiner.keeps_probe()) {
                probe_repeats |= std::mem::replace(&mut partners[row as usize], Partner::Found) == Partner::Found;
            }
            if joiner.kind == JoinKind::Single && (build_repeats || probe_repeats) {
                return Err(Error::invalid("a scalar subquery gave more than one row"));
            }
            let finished = if last && joiner.keeps_probe() { lookup.finished_rows() } else { 0 };
            let lonely: Vec<_> =
                (judged..finished).filter(|&row| partners[row] == Partner::None).map(|row| row as u32).collect();
            judged = finished;
            let (probe, build) = with_lonely_rows(pairs, &lonely);
            if !probe.is_empty() {
                emit(self.output([pick(block, probe), (&self.rows, Some(build))], None)?)?;
            }
        }
        Ok(())
    }

    /// Yields what the rows of the table give once all probing is over.
    pub fn finish(&self, sink: Sink) -> Result<()> {
        const ROWS: usize = 4096;
        let joiner = self.joiner;
        let chunk = |chunk: usize, emit: Emit| {
            let (start, len) = (chunk * ROWS, ROWS.min(self.rows.len() - chunk * ROWS));
            let block = self.rows.slice(start, len);
            let partner = |row: usize| if self.matched[row].load(Relaxed) { Partner::Found } else { Partner::None };
            let mut partners: Vec<_> = (start..start + len).map(partner).collect();
            if !joiner.yields_pairs() && joiner.condition.is_none() {
                // Probing marked only the first row of each key.
                let firsts = self.index.lookup(&block, &joiner.build.keys)?.next_pairs(true);
                firsts
                    .probe
                    .iter()
                    .zip(firsts.build)
                    .for_each(|(&row, first)| partners[row as usize] = partner(first as usize));
            }
            emit(self.judge(&block, &partners, true)?)
        };
        joiner.context.generate(self.matched.len().div_ceil(ROWS), &chunk, sink)
    }

    /// The rows of one side that come out alone, given what they have found.
    fn judge(&self, block: &Block, partners: &[Partner], is_build: bool) -> Result<Block> {
        let having = |wanted| BooleanBuffer::collect_bool(partners.len(), |row| partners[row] == wanted);
        let (rows, mark) = match self.joiner.kind {
            JoinKind::Semi => (having(Partner::Found), None),
            JoinKind::Mark => (
                BooleanBuffer::new_set(block.len()),
                Some(booleans(having(Partner::Found), Some(!&having(Partner::Unknown)))),
            ),
            _ => (having(Partner::None), None),
        };
        let rows: Vec<_> = rows.set_indices_u32().collect();
        let nulls = Some(UInt32Array::new_null(rows.len()));
        if is_build {
            self.output([(&self.joiner.probe.empty(self.joiner.numbered), nulls), pick(block, rows)], mark)
        } else {
            self.output([pick(block, rows), (&self.rows, nulls)], mark)
        }
    }

    /// The join's columns, and then each side's row numbers if the blocks have them.
    fn output(&self, sides: [Picked; 2], mark: Option<Column>) -> Result<Block> {
        let len = sides[0].1.as_ref().map_or(sides[0].0.len(), UInt32Array::len);
        let used = &self.joiner.used[..self.joiner.used.len() - usize::from(mark.is_some())];
        let numbers =
            sides.iter().filter(|_| self.joiner.numbered).map(|side| column(side, side.0.columns().len() - 1));
        Ok(extend(self.assemble(used, &sides, len)?, mark.into_iter().chain(numbers.collect::<Result<Vec<_>>>()?)))
    }

    /// The `used` columns of the left side and then of the right, given the probe side and then the build side.
    fn assemble(&self, used: &[bool], [probe, build]: &[Picked; 2], len: usize) -> Result<Block> {
        let joiner = self.joiner;
        let (left, width, right) =
            if joiner.build_is_left { (build, joiner.build.width, probe) } else { (probe, joiner.probe.width, build) };
        let stand_in = unused(len);
        let columns = used.iter().enumerate().map(|(index, used)| match index.checked_sub(width) {
            _ if !used => Ok(stand_in.clone()),
            None => column(left, index),
            Some(index) => column(right, index),
        });
        Ok(Block::new(columns.collect::<Result<_>>()?, len))
    }
}

fn pick(block: &Block, rows: Vec<u32>) -> Picked<'_> {
    let all = rows.len() == block.len() && (0..).zip(&rows).fold(true, |all, (index, &row)| all & (index == row));
    (block, (!all).then(|| rows.into()))
}

fn column((block, rows): &Picked, index: usize) -> Result<Column> {
    let column = &block.columns()[index];
    rows.as_ref().map_or_else(|| Ok(column.clone()), |rows| column.take(rows))
}

/// Puts each probing row that has no partner in its place among the pairs, beside NULL.
fn with_lonely_rows(pairs: Pairs, lonely: &[u32]) -> (Vec<u32>, UInt32Array) {
    if lonely.is_empty() {
        return (pairs.probe, pairs.build.into());
    }
    let total = pairs.probe.len() + lonely.len();
    let (mut probe, mut build) = (Vec::with_capacity(total), UInt32Array::builder(total));
    let mut pairs = pairs.probe.into_iter().zip(pairs.build).peekable();
    for next_lonely in lonely.iter().copied().map(Some).chain([None]) {
        while let Some((row, partner)) = pairs.next_if(|&(row, _)| next_lonely.is_none_or(|lonely| row < lonely)) {
            probe.push(row);
            build.append_value(partner);
        }
        if let Some(row) = next_lonely {
            probe.push(row);
            build.append_null();
        }
    }
    (probe, build.finish())
}
