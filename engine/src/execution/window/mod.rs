//! Window functions: rows are sorted, cut between partitions, and the pieces are computed in parallel.

mod distinct;
mod frames;

use std::ops::Range;

use hivelet_serde::{Block, Result};

use super::buffer::merge_blocks;
use super::columns::{Zeros, canonical, extend, has_floats, select, take, unused};
use super::demand::used_columns;
use super::expression::{Projection, operands};
use super::sort::{Order, Sorted, comparator, partition_point, sort_into_batches};
use super::stream::{Emit, Sink};
use super::{Context, Demand, position_or_push};
use crate::plan::{Expr, Plan, Window, WindowCall};

struct Windows<'a> {
    context: &'a Context,
    /// How many of a sorted block's columns are the input's. The keys and the arguments follow.
    width: usize,
    partition_by: &'a [Order],
    order_by: &'a [Order],
    /// The calls that are demanded, reading sorted blocks.
    calls: Vec<Option<WindowCall>>,
}

pub fn execute(context: &Context, input: &Plan, window: &Window, demand: &Demand, sink: Sink) -> Result<()> {
    let width = demand.columns.len() - window.calls.len();
    let mut exprs = used_columns(input, &demand.columns[..width]);
    // A floating-point key gets a column of its own, in which -0.0 becomes 0.0.
    let mut floats = Vec::new();
    let mut key = |expr: &Expr| {
        if !has_floats(&expr.data_type) {
            return position_or_push(&mut exprs, expr.clone());
        }
        floats.push(exprs.len());
        exprs.push(expr.clone());
        exprs.len() - 1
    };
    let mut order: Vec<_> = window.partition_by.iter().map(|expr| Order::ascending(key(expr))).collect();
    order.extend(window.order_by.iter().map(|by| Order::of(by, key(&by.expr))));
    let mut place = |arg: &Expr| {
        let mut known = exprs.iter().enumerate().filter(|(index, _)| !floats.contains(index));
        let column = known.find(|(_, expr)| *expr == arg).map(|(index, _)| index).unwrap_or_else(|| {
            exprs.push(arg.clone());
            exprs.len() - 1
        });
        Expr::column(column, arg.data_type.clone())
    };
    let mut rebind = |call: &WindowCall| {
        let args = call.args.iter().map(|arg| if arg.as_constant().is_some() { arg.clone() } else { place(arg) });
        WindowCall { args: args.collect(), ..call.clone() }
    };
    let calls =
        window.calls.iter().zip(&demand.columns[width..]).map(|(call, used)| used.then(|| rebind(call))).collect();

    let needs = Demand::of(input, &exprs, true);
    let projection = Projection::new(exprs, width);
    let prepare = |block: Block, emit: Emit| {
        let len = block.len();
        let mut columns = projection.apply(block)?.into_columns();
        floats.iter().for_each(|&key| columns[key] = canonical(&columns[key], Zeros::Equal));
        emit(Block::new(columns, len))
    };
    let (partition_by, order_by) = order.split_at(window.partition_by.len());
    let windows = Windows { context, width, partition_by, order_by, calls };
    let mut open = Vec::new();
    let produce = |sink: Sink| context.pipe(input, &needs, &prepare, sink);
    sort_into_batches(context, &order, None, produce, &mut |sorted| windows.push(sorted, &mut open, sink))?;
    windows.close(&mut open, sink)
}

impl Windows<'_> {
    /// Yields the whole partitions of a batch. `open` holds the rows of one that may go on in the next batch.
    fn push(&self, sorted: &Sorted, open: &mut Vec<Block>, sink: Sink) -> Result<()> {
        let Sorted { block, rows, is_last, .. } = sorted;
        let mut start = 0;
        if let Some(earlier) = open.last() {
            let compare = comparator(earlier, block, self.partition_by)?;
            start = partition_point(0..rows.len(), |at| compare(0, rows[at] as usize).is_eq());
            open.extend((start > 0).then(|| take(block, &rows[..start])).transpose()?.map(|part| part.compact()));
            if start == rows.len() {
                return Ok(());
            }
            self.close(open, sink)?;
        }
        let compare = comparator(block, block, self.partition_by)?;
        let same = |a: usize, b: usize| compare(rows[a] as usize, rows[b] as usize).is_eq();
        let end =
            if *is_last { rows.len() } else { partition_point(start..rows.len(), |at| !same(at, rows.len() - 1)) };
        let (mut pieces, size) = (Vec::<Range<usize>>::new(), sorted.block_rows());
        while start < end {
            let last = end.min(start + size) - 1;
            pieces.push(start..partition_point(last..end, |at| same(last, at)));
            start = pieces[pieces.len() - 1].end;
        }
        open.extend((end < rows.len()).then(|| take(block, &rows[end..])).transpose()?.map(|part| part.compact()));
        let piece = |piece: usize| take(block, &rows[pieces[piece].clone()]);
        if let [_] = pieces[..] {
            return self.yield_whole(piece(0)?, sink);
        }
        self.context.generate(
            pieces.len(),
            &|index, emit| {
                let computed = self.compute(piece(index)?)?;
                self.slices(&computed).into_iter().try_for_each(emit)
            },
            sink,
        )
    }

    fn close(&self, open: &mut Vec<Block>, sink: Sink) -> Result<()> {
        if open.is_empty() { Ok(()) } else { self.yield_whole(merge_blocks(self.context, std::mem::take(open))?, sink) }
    }

    /// Computes one piece, which may be large, and lets all threads take it from there.
    fn yield_whole(&self, block: Block, sink: Sink) -> Result<()> {
        self.context.yield_blocks(&self.slices(&self.compute(block)?), sink)
    }

    fn slices(&self, block: &Block) -> Vec<Block> {
        let size = 4 * self.context.options.scan.block_rows;
        (0..block.len()).step_by(size).map(|start| block.slice(start, size.min(block.len() - start))).collect()
    }

    /// Adds the results to some whole, sorted partitions.
    fn compute(&self, block: Block) -> Result<Block> {
        let mut positions = frames::positions(&block, self.partition_by, self.order_by)?;
        let (mut results, mut framed) = (Vec::new(), None);
        for call in &self.calls {
            let Some(call) = call else {
                results.push(unused(block.len()));
                continue;
            };
            if framed.replace(call.frame) != Some(call.frame) {
                frames::set_frames(&mut positions, call.frame, &block, self.order_by);
            }
            let args = operands(&call.args, &block)?;
            let kernel = &*call.function.kernel;
            results.push(if call.distinct {
                distinct::evaluate(kernel, &args, &positions)
            } else {
                kernel.evaluate(&args, &positions)
            }?);
        }
        Ok(extend(select(&block, 0..self.width), results))
    }
}
