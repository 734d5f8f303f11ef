//! The operators that pass rows along in order: filter, project, lateral view, limit, and replay.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow_array::UInt32Array;
use hivelet_serde::{Block, Error, ErrorKind, Result};

use super::columns::{extend, keep_used, take};
use super::demand::only_used;
use super::expression::{matches, operands};
use super::projection::Projection;
use super::spill::{Store, Stored};
use super::stream::{Batcher, Emit, Sink};
use super::{Context, Demand, lock};
use crate::plan::{Expr, Lateral, Limit, Plan};

/// About how many rows a table function makes in one call, unless a single row makes more.
const MAX_GENERATED: usize = 1 << 16;

pub fn filter(context: &Context, input: &Plan, condition: &Expr, demand: &Demand, sink: Sink) -> Result<()> {
    let stage =
        |block: Block, emit: Emit| emit(keep_used(&block, &demand.columns).filter(&matches(condition, &block)?)?);
    context.pipe(input, &demand.clone().with([condition]), &stage, sink)
}

pub fn project(context: &Context, input: &Plan, exprs: &[Expr], demand: &Demand, sink: Sink) -> Result<()> {
    let hints = demand.hints_through(|column| exprs[column].as_column());
    let exprs = only_used(exprs.iter().cloned(), &demand.columns);
    let needs = Demand { hints, ..Demand::of(input, &exprs, demand.ordered) };
    let projection = Projection::new(exprs, needs.columns.len());
    context.pipe(input, &needs, &|block, emit| emit(projection.apply(block)?), sink)
}

pub fn lateral(context: &Context, input: &Plan, lateral: &Lateral, demand: &Demand, sink: Sink) -> Result<()> {
    let width = demand.columns.len() - lateral.types.len();
    let used = &demand.columns[..width];
    let hints = demand.hints_through(|column| (column < width).then_some(column));
    let needs = Demand { columns: used.to_vec(), ordered: demand.ordered, hints }.with(&lateral.args);
    let expand = |block: Block, emit: Emit| -> Result<usize> {
        let (mut made, mut sources) =
            lateral.function.kernel.evaluate(&operands(&lateral.args, &block)?, block.len())?;
        if lateral.outer {
            let rows;
            (sources, rows) = with_barren_rows(&sources, block.len() as u32);
            made = made.take(&rows)?;
        }
        let (block, size) = (keep_used(&block, used), context.options.scan.block_rows);
        sources.chunks(size).enumerate().try_for_each(|(chunk, sources)| {
            emit(extend(take(&block, sources)?, made.slice(chunk * size, sources.len()).into_columns()))
        })?;
        Ok(sources.len())
    };
    // How many rows are expanded at once. It starts at one, and grows only while they make few enough.
    let stride = AtomicUsize::new(1);
    let stage = |block: Block, emit: Emit| {
        let mut start = 0;
        while start < block.len() {
            let (allowed, left) = (stride.load(Relaxed), block.len() - start);
            let rows = allowed.min(left);
            let made = expand(block.slice(start, rows), emit)?;
            stride.store((rows * MAX_GENERATED / made.max(1)).clamp(1, allowed.max(4 * rows)), Relaxed);
            start += rows;
        }
        Ok(())
    };
    context.pipe(input, &needs, &stage, sink)
}

/// The input row and the generated row, or NULL, of each output row of LATERAL VIEW OUTER.
fn with_barren_rows(sources: &[u32], rows: u32) -> (Vec<u32>, UInt32Array) {
    let (mut pairs, mut made) = (Vec::new(), 0);
    for row in 0..rows {
        let first = made;
        while sources.get(made) == Some(&row) {
            pairs.push((row, Some(made as u32)));
            made += 1;
        }
        pairs.extend((made == first).then_some((row, None)));
    }
    (pairs.iter().map(|pair| pair.0).collect(), pairs.iter().map(|pair| pair.1).collect())
}

pub fn limit(context: &Context, input: &Plan, limit: Limit, demand: &Demand, sink: Sink) -> Result<()> {
    let Limit { mut offset, mut count } = limit;
    if count == 0 {
        return Ok(());
    }
    let (mut batcher, mut complete) = (Batcher::new(context, sink), false);
    let mut keep = |block: Block| {
        let skipped = offset.min(block.len());
        let kept = count.min(block.len() - skipped);
        (offset, count) = (offset - skipped, count - kept);
        if kept > 0 {
            batcher.push(&keep_used(&block, &demand.columns).slice(skipped, kept))?;
        }
        complete = count == 0;
        if complete { Err(Error::new(ErrorKind::Cancelled, "the limit is reached")) } else { Ok(()) }
    };
    let needs = Demand { columns: demand.columns.clone(), ordered: true, hints: Vec::new() };
    match context.execute(input, &needs, &mut |stream| stream.ordered(Ok, &mut keep)) {
        Err(error) if !complete => Err(error),
        _ => batcher.flush(),
    }
}

/// The rows of each [`Plan::Shared`] that has run.
pub type SharedRows = Vec<(Arc<Plan>, Arc<[Stored]>)>;

pub fn shared(context: &Context, plan: &Arc<Plan>, sink: Sink) -> Result<()> {
    let known =
        lock(&context.shared).iter().find(|(other, _)| Arc::ptr_eq(other, plan)).map(|(_, blocks)| blocks.clone());
    let blocks = match known {
        Some(blocks) => blocks,
        None => {
            let (store, mut blocks) = (Store::new(context), Vec::new());
            let mut bytes = 0;
            let keep = |block: Block| {
                // A multi-insert streams like any other, so only a small source stays in memory.
                bytes += block.data_size();
                blocks.push(if bytes < 64 << 20 { store.keep(&block) } else { store.write(&block) }?);
                Ok(())
            };
            context.run(plan, Ok, keep)?;
            let blocks: Arc<[Stored]> = blocks.into();
            lock(&context.shared).push((plan.clone(), blocks.clone()));
            blocks
        }
    };
    context.generate(blocks.len(), &|index, emit| emit(blocks[index].load()?), sink)
}
