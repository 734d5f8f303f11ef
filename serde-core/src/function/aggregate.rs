//! Aggregate kernels made from a fold of one row.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use super::input::{Rows, for_each_arity};
use super::scalar::fill;
use super::{
    Accumulator, Aggregate, AggregateKernel, Input, Inputs, Outcome, Position, Signature, State, WindowKernel,
};
use crate::{Column, DataType, Error, Result, Slot};

/// A sliding frame of at most this many rows is folded afresh for each row.
const NARROW_FRAME: usize = 16;
/// So is one whose state owns more bytes than this, as a copy for each row would take too much memory.
const LARGE_STATE: usize = 4096;

/// A function of `&mut S` and then [`Input`]s.
pub trait FoldFn<S, I: Inputs>: Send + Sync + 'static {
    /// Calls it.
    fn apply(&self, state: &mut S, row: I::Items<'_>);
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
    fn fold_range(&self, state: &mut S, rows: &Rows<I>, range: Range<usize>) {
        // A local can stay in registers.
        let mut local = std::mem::take(state);
        if rows.nulls.is_none() {
            range.for_each(|row| self.fold.apply(&mut local, rows.get_valid(row)));
        } else {
            range.filter_map(|row| rows.get(row)).for_each(|items| self.fold.apply(&mut local, items));
        }
        *state = local;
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
}

struct Groups<S, I, F> {
    folder: Arc<Folder<S, I, F>>,
    states: Vec<S>,
    /// The sum of the states' heap sizes.
    heap: usize,
}

/// Changes a state, and keeps `heap` true.
#[inline(always)]
fn tracked<S: State>(state: &mut S, heap: &mut usize, change: impl FnOnce(&mut S)) {
    let before = state.heap_size();
    change(state);
    *heap = heap.wrapping_add(state.heap_size().wrapping_sub(before));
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
        let rows = Rows::<I>::new(arguments, len)?;
        tracked(&mut self.states[group as usize], &mut self.heap, |state| self.folder.fold_range(state, &rows, 0..len));
        Ok(())
    }

    fn merge(&mut self, into: &[u32], later: &dyn Accumulator, from: &[u32]) -> Result<()> {
        let later = (later as &dyn Any).downcast_ref::<Self>();
        let later = later.ok_or_else(|| Error::invalid("the accumulators belong to different aggregates"))?;
        for (&into, &from) in into.iter().zip(from) {
            let later = &later.states[from as usize];
            tracked(&mut self.states[into as usize], &mut self.heap, |state| (self.folder.merge)(state, later));
        }
        Ok(())
    }

    fn states(&self, groups: &[u32]) -> Result<Column> {
        fill(&DataType::Binary, groups.len(), |row, out| {
            out.text_with(|out| self.states[groups[row] as usize].save(out))
        })
    }

    fn merge_states(&mut self, into: &[u32], states: &Column) -> Result<()> {
        for (&into, saved) in into.iter().zip(states.iter()) {
            let later = saved.as_bytes().and_then(|mut bytes| S::load(&mut bytes));
            let later = later.ok_or_else(|| Error::malformed("the spilled state of an aggregate is damaged"))?;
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
