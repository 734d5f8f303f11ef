//! Stable sorts: of the first rows, in memory, or through runs on disk.

mod cutoff;
mod packed;
mod permutation;
mod runs;

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_ord::ord::make_comparator;
use arrow_schema::SortOptions;
use cutoff::Cutoff;
use hivelet_serde::{Block, Result};
use runs::Runs;

use super::buffer::Buffer;
use super::columns::{Zeros, canonical, select, size_of, take};
use super::demand::{Hint, used_columns};
use super::memory::Reservation;
use super::projection::Projection;
use super::stream::Sink;
use super::{Context, Demand};
use crate::plan::{Expr, ExprSet, Plan, Sort, SortKey};

/// A column to sort by.
#[derive(Clone, Copy)]
pub struct Order {
    pub column: usize,
    pub options: SortOptions,
}

impl Order {
    /// Ascending with NULL first.
    pub fn ascending(column: usize) -> Self {
        Self { column, options: SortOptions::default() }
    }

    pub fn of(key: &SortKey, column: usize) -> Self {
        Self { column, options: SortOptions { descending: key.descending, nulls_first: key.nulls_first } }
    }

    fn array(&self, block: &Block) -> ArrayRef {
        canonical(&block.columns()[self.column], Zeros::Differ).array().clone()
    }
}

pub fn execute(context: &Context, input: &Plan, sort: &Sort, demand: &Demand, sink: Sink) -> Result<()> {
    if !demand.ordered && sort.limit.is_none() {
        return context.execute(input, demand, sink);
    }
    let mut keys = sort.keys.clone();
    let exposed = expose_group_keys(input);
    let (input, ordered) = match &exposed {
        Some((input, group_keys)) => {
            keys.extend(group_keys.iter().map(|key| SortKey {
                expr: key.clone(),
                descending: false,
                nulls_first: true,
            }));
            (input, false)
        }
        None => (input, true),
    };

    // Sorted blocks hold the demanded columns in their places, and then the other keys.
    let mut exprs = ExprSet::from(used_columns(input, &demand.columns));
    let mut place = |expr: &Expr| exprs.insert(expr);
    let order: Vec<_> = keys.iter().map(|key| Order::of(key, place(&key.expr))).collect();
    let mut needs = Demand::of(input, exprs.iter(), ordered);
    let cutoff = sort.limit.map(|limit| Arc::new(Cutoff::new(&order, limit)));
    let hinted = cutoff.clone().zip(keys.first().and_then(|key| key.expr.as_column()));
    needs.hints.extend(hinted.map(|(filter, column)| Hint { column, filter }));
    let projection = Projection::new(exprs.into_vec(), needs.columns.len());
    let produce = |sink: Sink| context.pipe(input, &needs, &|block, emit| emit(projection.apply(block)?), sink);
    sort_streams(context, &order, cutoff.as_deref(), produce, &mut |stream| {
        stream.pipe(&|block, emit| emit(select(&block, 0..demand.columns.len())), sink)
    })
}

/// If the rows of `plan` are in the order of a GROUP BY, gives a plan that also yields its keys, and those columns.
///
/// A sort that breaks its ties by them need not have the groups sorted first.
fn expose_group_keys(plan: &Plan) -> Option<(Plan, Vec<Expr>)> {
    match plan {
        Plan::Aggregate(_, aggregate) => {
            Some((plan.clone(), plan.outputs().into_iter().take(aggregate.key_width()).collect()))
        }
        Plan::Filter(input, condition) => {
            let (input, keys) = expose_group_keys(input)?;
            Some((Plan::Filter(Box::new(input), condition.clone()), keys))
        }
        Plan::Project(input, exprs) => {
            let (input, keys) = expose_group_keys(input)?;
            let mut exprs = ExprSet::from(exprs.clone());
            let place = |key: Expr| Expr::column(exprs.insert(&key), key.data_type);
            let keys = keys.into_iter().map(place).collect();
            Some((Plan::Project(Box::new(input), exprs.into_vec()), keys))
        }
        _ => None,
    }
}

/// Yields what `produce` yields, sorted: all of it, or the rows up to a `cutoff`.
pub fn sort_streams(
    context: &Context,
    order: &[Order],
    cutoff: Option<&Cutoff>,
    produce: impl FnOnce(Sink) -> Result<()>,
    sink: Sink,
) -> Result<()> {
    sort_into_batches(context, order, cutoff, produce, &mut |sorted| {
        let chunks: Vec<_> = sorted.rows.chunks(sorted.block_rows()).collect();
        context.generate(chunks.len(), &|chunk, emit| emit(take(&sorted.block, chunks[chunk])?), sink)
    })
}

/// Some rows, and their sorted order.
pub struct Sorted {
    pub block: Block,
    pub rows: Vec<u32>,
    _held: Reservation,
}

impl Sorted {
    /// Empties `buffer`, and keeps the first `limit` rows.
    fn new(context: &Context, buffer: &mut Buffer, order: &[Order], limit: usize) -> Result<Self> {
        let (block, _held) = buffer.take_whole()?;
        let mut rows = permutation::permutation(context, &block, order)?;
        rows.truncate(limit);
        Ok(Self { block, rows, _held })
    }

    /// How many rows make a block that stays in cache.
    pub fn block_rows(&self) -> usize {
        ((512 << 10) * self.block.len() / size_of(&self.block).max(1)).clamp(1, 8192)
    }
}

/// Sorts what `produce` yields, and hands it over in batches that follow each other: one, unless it had to spill.
pub fn sort_into_batches(
    context: &Context,
    order: &[Order],
    cutoff: Option<&Cutoff>,
    produce: impl FnOnce(Sink) -> Result<()>,
    consume: &mut dyn FnMut(&Sorted) -> Result<()>,
) -> Result<()> {
    let mut limit = cutoff.map_or(usize::MAX, |cutoff| cutoff.limit);
    if limit == 0 {
        return Ok(());
    }
    let (mut buffer, mut runs) = (Buffer::new(context), Runs::new(context));
    let candidates = |block: Block| match cutoff {
        Some(cutoff) => Ok(cutoff.candidates(block)?.compact()),
        None => Ok(block.compact()),
    };
    let mut gather = |block: Block| {
        if block.is_empty() {
            return Ok(());
        }
        buffer.push(block);
        if let Some(cutoff) = cutoff.filter(|_| buffer.rows() / 2 > limit.max(32)) {
            let best = Sorted::new(context, &mut buffer, order, limit)?;
            cutoff.tighten(take(&best.block, [best.rows[limit - 1]])?.compact());
            buffer.push(take(&best.block, best.rows)?.compact());
        }
        if buffer.is_full() {
            runs.push(&Sorted::new(context, &mut buffer, order, limit)?)?;
        }
        Ok(())
    };
    produce(&mut |stream| stream.ordered(candidates, &mut gather))?;

    if buffer.rows() > 0 {
        let sorted = Sorted::new(context, &mut buffer, order, limit)?;
        if runs.is_empty() {
            return consume(&sorted);
        }
        runs.push(&sorted)?;
    }
    while limit > 0 {
        runs.next_batch(order)?.into_iter().for_each(|block| buffer.push(block));
        if buffer.rows() == 0 {
            break;
        }
        let sorted = Sorted::new(context, &mut buffer, order, limit)?;
        limit -= sorted.rows.len();
        consume(&sorted)?;
    }
    Ok(())
}

/// Compares a row of `left` with a row of `right`.
pub fn comparator(left: &Block, right: &Block, order: &[Order]) -> Result<impl Fn(usize, usize) -> Ordering + use<>> {
    let keys = order.iter().map(|key| make_comparator(&key.array(left), &key.array(right), key.options));
    let keys = keys.collect::<Result<Vec<_>, _>>()?;
    Ok(move |a, b| keys.iter().map(|compare| compare(a, b)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal))
}

/// The first index in `range` for which `before` is false, given that it is true up to there and false after.
pub fn partition_point(Range { mut start, mut end }: Range<usize>, before: impl Fn(usize) -> bool) -> usize {
    while start < end {
        let middle = start.midpoint(end);
        if before(middle) { start = middle + 1 } else { end = middle }
    }
    start
}
