//! Aggregate kernels made from a fold of one row.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use arrow_buffer::BooleanBuffer;

use super::input::{Rows, for_each_arity};
use super::scalar::fill;
use super::{
    Accumulator, Aggregate, AggregateKernel, Input, Inputs, Outcome, Parts, Position, Running, Signature, State,
    WindowKernel, append_each, vectorized,
};
use crate::{Column, DataType, Error, Result, Slot, Values};

/// A sliding frame of at most this many rows is folded afresh for each row.
const NARROW_FRAME: usize = 16;
/// So is one whose state owns more bytes than this, as a copy for each row would take too much memory.
const LARGE_STATE: usize = 4096;

/// A function of `&mut S` and then [`Input`]s.
pub trait FoldFn<S, I: Inputs>: Send + Sync + 'static {
    /// Calls it.
    fn apply(&self, state: &mut S, row: I::Items<'_>);

    /// The only rows of a block that can change `state`, if finding them is quicker than folding all.
    fn candidates(&self, _state: &S, _arguments: &[Column]) -> Option<BooleanBuffer> {
        None
    }
}

macro_rules! fold_function {
    ($($input:ident $index:tt),*) => {
        impl<F, S, $($input: Input),*> FoldFn<S, ($($input,)*)> for F
        where
            F: Fn(&mut S, $($input),*) + for<'a> Fn(&mut S, $($input::Item<'a>),*) + Send + Sync + 'static,
        {
            #[inline(always)]
            fn apply(&self, state: &mut S, row: <($($input,)*) as Inputs>::Items<'_>) {
                #[inline(always)]
                fn call<S, $($input),*>(f: &impl Fn(&mut S, $($input),*), state: &mut S, _row: ($($input,)*)) {
                    f(state, $(_row.$index),*)
                }
                call(self, state, row)
            }
        }
    };
}
for_each_arity!(fold_function);

impl Signature<'_> {
    /// Binds an aggregate that gives the named result type.
    ///
    /// Each group starts with the default state. `fold` takes in one row, `merge` the state of later rows, and
    /// `finish` writes the result.
    pub fn fold<S: State, I: Inputs, R: Outcome<Value = ()>>(
        self,
        fold: impl FoldFn<S, I>,
        merge: impl Fn(&mut S, &S) + Send + Sync + 'static,
        finish: impl Fn(&S, Slot<'_>) -> R + Send + Sync + 'static,
    ) -> Result<Aggregate> {
        let (types, result) = self.settle::<I>(DataType::String)?;
        let finish = Box::new(move |state: &S, out: Slot<'_>| finish(state, out).outcome().map(drop));
        let merge = Box::new(merge);
        let kernel = Folder { fold, merge, finish, result: result.clone(), inputs: PhantomData };
        Ok(Aggregate::new(types, result, Arc::new(kernel)))
    }
}

type Merge<S> = Box<dyn Fn(&mut S, &S) + Send + Sync>;
type Finish<S> = Box<dyn Fn(&S, Slot<'_>) -> Result<()> + Send + Sync>;

struct Folder<S, I, F> {
    fold: F,
    merge: Merge<S>,
    finish: Finish<S>,
    result: DataType,
    inputs: PhantomData<fn(I)>,
}

impl<S: State, I: Inputs, F: FoldFn<S, I>> Folder<S, I, F> {
    #[inline(always)]
    fn fold_each<'a>(&self, state: &mut S, rows: impl Iterator<Item = I::Items<'a>>) {
        // A local can stay in registers.
        let mut local = std::mem::take(state);
        for items in rows {
            self.fold.apply(&mut local, items);
        }
        *state = local;
    }

    fn fold_range(&self, state: &mut S, rows: &Rows<I>, range: Range<usize>) {
        self.fold_each(state, range.filter_map(|row| rows.get(row)));
    }

    fn fold_block(&self, state: &mut S, arguments: &[Column], len: usize) -> Result<()> {
        let rows = Rows::<I>::new(arguments, len)?;
        if let Some(candidates) = self.fold.candidates(state, arguments).filter(|bits| bits.len() == len) {
            self.fold_each(state, candidates.set_indices().filter_map(|row| rows.get(row)));
        } else if let Some(nulls) = &rows.nulls {
            self.fold_each(state, nulls.valid_indices().map(|row| rows.get_valid(row)));
        } else if const { !std::mem::needs_drop::<S>() } {
            vectorized(
                #[inline(always)]
                || match rows.dense(len) {
                    Some(dense) => self.fold_each(state, (0..len).map(|row| I::get(dense, row))),
                    None => self.fold_range(state, &rows, 0..len),
                },
            );
        } else {
            self.fold_range(state, &rows, 0..len);
        }
        Ok(())
    }
}

impl<S: State, I: Inputs, F: FoldFn<S, I>> AggregateKernel for Folder<S, I, F> {
    fn accumulator(self: Arc<Self>) -> Box<dyn Accumulator> {
        Box::new(Groups { folder: self, states: Vec::new(), heap: 0 })
    }
}

/// Takes linear time for any frame, as a queue made of two stacks does.
impl<S: State, I: Inputs, F: FoldFn<S, I>> WindowKernel for Folder<S, I, F> {
    fn evaluate(&self, arguments: &[Column], positions: &[Position]) -> Result<Column> {
        let rows = Rows::<I>::new(arguments, positions.len())?;
        // `recent` holds the rows `middle..end`, and `suffixes[n]` the `n + 1` rows before them.
        let (mut suffixes, mut recent) = (Vec::<S>::new(), S::default());
        let (mut middle, mut end) = (0, 0);
        fill(&self.result, positions.len(), |row, out| {
            let frame = positions[row].frame.start as usize..positions[row].frame.end as usize;
            let moved_back = frame.start < middle - suffixes.len() || frame.end < end;
            if moved_back || frame.start > middle {
                suffixes.clear();
                if moved_back || end <= frame.start + NARROW_FRAME || recent.heap_size() > LARGE_STATE {
                    end = frame.start;
                }
                for first in (frame.start..end).rev() {
                    let mut suffix = S::default();
                    self.fold_range(&mut suffix, &rows, first..first + 1);
                    suffixes.last().inspect(|later| (self.merge)(&mut suffix, later));
                    suffixes.push(suffix);
                }
                (middle, recent) = (end, S::default());
            }
            suffixes.truncate(middle - frame.start);
            self.fold_range(&mut recent, &rows, end..frame.end);
            end = end.max(frame.end);
            let Some(mut whole) = suffixes.last().cloned() else { return (self.finish)(&recent, out) };
            (self.merge)(&mut whole, &recent);
            (self.finish)(&whole, out)
        })
    }

    fn running(self: Arc<Self>, parts: Parts) -> Option<Running> {
        let mut state = S::default();
        parts.running_frames.then_some(Box::new(move |arguments: &[Column], positions: &[Position]| {
            let (rows, mut folded) = (Rows::<I>::new(arguments, positions.len())?, 0);
            fill(&self.result, positions.len(), |row, out| {
                let end = positions[row].frame.end as usize;
                self.fold_range(&mut state, &rows, std::mem::replace(&mut folded, end)..end);
                (self.finish)(&state, out)
            })
        }))
    }
}

struct Groups<S, I, F> {
    folder: Arc<Folder<S, I, F>>,
    states: Vec<S>,
    /// The sum of the states' heap sizes.
    heap: usize,
}

/// Changes a state, and keeps `heap` true.
#[inline(always)]
fn tracked<S: State, R>(state: &mut S, heap: &mut usize, change: impl FnOnce(&mut S) -> R) -> R {
    let before = state.heap_size();
    let result = change(state);
    *heap = heap.wrapping_add(state.heap_size().wrapping_sub(before));
    result
}

impl<S: State, I: Inputs, F: FoldFn<S, I>> Accumulator for Groups<S, I, F> {
    fn resize(&mut self, groups: usize) {
        self.heap -= self.states.iter().skip(groups).map(S::heap_size).sum::<usize>();
        self.states.resize_with(groups, S::default);
    }

    fn update(&mut self, groups: &[u32], arguments: &[Column]) -> Result<()> {
        let rows = Rows::<I>::new(arguments, groups.len())?;
        let (fold, states, mut heap) = (&self.folder.fold, &mut self.states[..], self.heap);
        let mut add =
            |group: u32, items| tracked(&mut states[group as usize], &mut heap, |state| fold.apply(state, items));
        match &rows.nulls {
            None => groups.iter().enumerate().for_each(|(row, &group)| add(group, rows.get_valid(row))),
            Some(nulls) => nulls.valid_indices().for_each(|row| add(groups[row], rows.get_valid(row))),
        }
        self.heap = heap;
        Ok(())
    }

    fn update_group(&mut self, group: u32, arguments: &[Column], len: usize) -> Result<()> {
        tracked(&mut self.states[group as usize], &mut self.heap, |state| self.folder.fold_block(state, arguments, len))
    }

    fn update_batches(&mut self, groups: &[u32], batches: &[Vec<u32>], arguments: &[Column]) -> Result<()> {
        let Some(dense) = Rows::<I>::new(arguments, groups.len())?.dense(groups.len()) else {
            return self.update(groups, arguments);
        };
        for batch in batches.iter().filter(|batch| !batch.is_empty()) {
            let (state, rows) = (&mut self.states[groups[batch[0] as usize] as usize], batch.iter());
            let rows = rows.map(|&row| I::get(dense, row as usize));
            tracked(
                state,
                &mut self.heap,
                #[inline(always)]
                |state| self.folder.fold_each(state, rows),
            );
        }
        Ok(())
    }

    fn states(&self, groups: &[u32]) -> Result<Column> {
        let saved = append_each(groups.len(), |row, out| {
            self.states[groups[row] as usize].save(out);
            Ok(())
        })?;
        Ok(Column::from_values(DataType::Binary, groups.len(), Values::Bytes(saved), None))
    }

    fn merge_states(&mut self, into: &[u32], states: &Column) -> Result<()> {
        let damaged = || Error::malformed("the spilled state of an aggregate is damaged");
        let Values::Bytes(states) = states.values() else { return Err(damaged()) };
        for (&into, mut saved) in into.iter().zip(states.bytes_iter()) {
            let later = S::load(&mut saved).ok_or_else(damaged)?;
            tracked(&mut self.states[into as usize], &mut self.heap, |state| (self.folder.merge)(state, &later));
        }
        Ok(())
    }

    fn results(&self, groups: Range<usize>) -> Result<Column> {
        let states = &self.states[groups];
        fill(&self.folder.result, states.len(), |row, out| (self.folder.finish)(&states[row], out))
    }

    fn memory_size(&self) -> usize {
        self.states.capacity() * size_of::<S>() + self.heap
    }
}
