//! Window functions: rows are sorted, cut between partitions, and the pieces are computed in parallel.

mod distinct;
mod frames;
mod running;

use hivelet_serde::function::Position;
use hivelet_serde::{Block, Column, Result};
use running::Runner;

use super::buffer::merge_blocks;
use super::columns::{Zeros, canonical, extend, has_floats, keep_used, select, take, unused};
use super::demand::used_columns;
use super::expression::operands;
use super::projection::Projection;
use super::sort::{Order, Sorted, comparator, partition_point, sort_into_batches};
use super::spill::{Store, Stored};
use super::stream::{Emit, Sink};
use super::{Context, Demand};
use crate::plan::{Expr, ExprSet, Plan, Window, WindowCall};

struct Windows<'a> {
    context: &'a Context,
    /// How many of a sorted block's columns are the input's. The arguments and the keys follow.
    width: usize,
    partition_by: &'a [Order],
    order_by: &'a [Order],
    /// The calls that are demanded, reading sorted blocks.
    calls: Vec<Option<WindowCall>>,
    /// The columns that the calls and their frames read.
    read: Vec<bool>,
}

/// The rows so far of one partition, which may be larger than memory.
struct OpenPartition<'a> {
    store: Store<'a>,
    first_row: Block,
    blocks: Vec<Stored>,
}

pub fn execute(context: &Context, input: &Plan, window: &Window, demand: &Demand, sink: Sink) -> Result<()> {
    let width = demand.columns.len() - window.calls.len();
    let mut exprs = ExprSet::from(used_columns(input, &demand.columns[..width]));
    let mut place = |arg: &Expr| match arg.as_constant() {
        Some(_) => arg.clone(),
        None => Expr::column(exprs.insert(arg), arg.data_type.clone()),
    };
    let mut rebind =
        |call: &WindowCall| WindowCall { args: call.args.iter().map(&mut place).collect(), ..call.clone() };
    let calls: Vec<_> =
        window.calls.iter().zip(&demand.columns[width..]).map(|(call, used)| used.then(|| rebind(call))).collect();

    // A floating-point key gets a column of its own, in which -0.0 becomes 0.0.
    let mut floats = Vec::new();
    let mut key = |expr: &Expr| {
        if !has_floats(&expr.data_type) {
            return exprs.insert(expr);
        }
        floats.push(exprs.len());
        exprs.push(expr.clone())
    };
    let mut order: Vec<_> = window.partition_by.iter().map(|expr| Order::ascending(key(expr))).collect();
    order.extend(window.order_by.iter().map(|by| Order::of(by, key(&by.expr))));
    let (partition_by, order_by) = order.split_at(window.partition_by.len());
    let mut read = vec![false; exprs.len()];
    calls.iter().flatten().flat_map(|call| &call.args).for_each(|arg| arg.mark_columns(&mut read));
    order_by.iter().for_each(|key| read[key.column] = true);

    let needs = Demand::of(input, exprs.iter(), true);
    let projection = Projection::new(exprs.into_vec(), width);
    let prepare = |block: Block, emit: Emit| {
        let len = block.len();
        let mut columns = projection.apply(block)?.into_columns();
        floats.iter().for_each(|&key| columns[key] = canonical(&columns[key], Zeros::Equal));
        emit(Block::new(columns, len))
    };
    let (windows, mut open) = (Windows { context, width, partition_by, order_by, calls, read }, None);
    let produce = |sink: Sink| context.pipe(input, &needs, &prepare, sink);
    sort_into_batches(context, &order, None, produce, &mut |sorted| windows.push(sorted, &mut open, sink))?;
    open.map_or(Ok(()), |open| windows.close(open, sink))
}

impl<'a> Windows<'a> {
    /// Yields the partitions of a batch but for the last, which may go on in the next batch and so stays `open`.
    fn push(&self, sorted: &Sorted, open: &mut Option<OpenPartition<'a>>, sink: Sink) -> Result<()> {
        let (Sorted { block, rows, .. }, size) = (sorted, sorted.block_rows());
        let mut start = 0;
        if let Some(partition) = open {
            let compare = comparator(&partition.first_row, block, self.partition_by)?;
            start = partition_point(0..rows.len(), |at| compare(0, rows[at] as usize).is_eq());
            self.put_aside(partition, block, &rows[..start], size)?;
        }
        if start == rows.len() {
            return Ok(());
        }
        open.take().map_or(Ok(()), |open| self.close(open, sink))?;

        let compare = comparator(block, block, self.partition_by)?;
        let same = |a: usize, b: usize| compare(rows[a] as usize, rows[b] as usize).is_eq();
        let end = partition_point(start..rows.len(), |at| !same(at, rows.len() - 1));
        let mut pieces = Vec::new();
        while start < end {
            let last = end.min(start + size) - 1;
            let piece = &rows[start..partition_point(last..end, |at| same(last, at))];
            start += piece.len();
            pieces.push(piece);
        }
        let compute = |piece: usize, emit: Emit| {
            let block = take(block, pieces[piece])?;
            let computed = extend(select(&block, 0..self.width), self.results(&block, self.partition_by)?);
            (0..block.len())
                .step_by(2 * size)
                .try_for_each(|start| emit(computed.slice(start, (2 * size).min(block.len() - start))))
        };
        self.context.generate(pieces.len(), &compute, sink)?;

        let first_row = take(block, [rows[end]])?.compact();
        let partition = open.insert(OpenPartition { store: Store::new(self.context), first_row, blocks: Vec::new() });
        self.put_aside(partition, block, &rows[end..], size)
    }

    fn put_aside(&self, partition: &mut OpenPartition, block: &Block, rows: &[u32], size: usize) -> Result<()> {
        let keep = |rows: &[u32]| partition.store.keep(&take(block, rows)?);
        let blocks = self.context.in_parallel(rows.len(), rows.chunks(size).collect(), keep);
        partition.blocks.append(&mut blocks.into_iter().collect::<Result<_>>()?);
        Ok(())
    }

    /// Yields a whole partition. At most the columns that the functions read are in memory together.
    fn close(&self, OpenPartition { blocks, .. }: OpenPartition, sink: Sink) -> Result<()> {
        if let Some(runner) = Runner::new(self) {
            return runner.run(blocks, sink);
        }
        let (mut starts, mut rows) = (Vec::new(), 0);
        for stored in &blocks {
            starts.push(rows);
            rows += stored.size().0;
        }
        let load = |stored: &Stored| Ok(keep_used(&stored.load()?, &self.read).compact());
        let parts = self.context.in_parallel(rows, blocks.iter().collect(), load).into_iter().collect::<Result<_>>()?;
        let results = self.results(&merge_blocks(self.context, parts)?, &[])?;
        let with_results = |index: usize, emit: Emit| {
            let block = select(&blocks[index].load()?, 0..self.width);
            let len = block.len();
            emit(extend(block, results.iter().map(|column| column.slice(starts[index], len))))
        };
        self.context.generate(blocks.len(), &with_results, sink)
    }

    /// A column for each call, given some whole, sorted partitions.
    fn results(&self, block: &Block, partition_by: &[Order]) -> Result<Vec<Column>> {
        self.results_by(block, partition_by, |_, call, args, positions| match &*call.function.kernel {
            kernel if call.distinct => distinct::evaluate(kernel, args, positions),
            kernel => kernel.evaluate(args, positions),
        })
    }

    /// What `evaluate` makes of each call, given also its number, its arguments and its rows' positions.
    fn results_by(
        &self,
        block: &Block,
        partition_by: &[Order],
        mut evaluate: impl FnMut(usize, &WindowCall, &[Column], &[Position]) -> Result<Column>,
    ) -> Result<Vec<Column>> {
        let mut positions = frames::positions(block, partition_by, self.order_by)?;
        let mut framed = None;
        let result = |(number, call): (usize, &Option<WindowCall>)| {
            let Some(call) = call else { return Ok(unused(block.len())) };
            self.context.check_cancelled()?;
            if framed.replace(call.frame) != Some(call.frame) {
                frames::set_frames(&mut positions, call.frame, block, self.order_by);
            }
            evaluate(number, call, &operands(&call.args, block)?, &positions)
        };
        self.calls.iter().enumerate().map(result).collect()
    }
}
