//! Computes a costly function of one column once for each distinct value, for as long as that proves quicker.
//!
//! Dates, URLs and user agents repeat, whatever their format. Whether a look-up beats the function depends on both, so
//! each thread times the two ways. No result depends on its choice.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use hivelet_serde::function::{Scalar, ScalarKernel};
use hivelet_serde::{Block, Column, DataType, Result};

use super::aggregate::GroupIndex;
use super::columns::{concat, has_floats, take};
use super::expression::evaluate;
use super::lock;
use crate::plan::{Expr, Named, Op};

/// How many rows a thread computes plainly, to learn what that costs.
const TIMED_ROWS: usize = 8192;
/// No look-up takes fewer nanoseconds for a row.
const LEAST_NANOS: f64 = 5.0;
/// Look-ups end once they were the slower way for this many rows on end.
const PATIENCE_ROWS: usize = 1 << 15;
/// They also end once one thread keeps this many bytes.
const MAX_BYTES: usize = 2 << 20;

/// Has the largest parts of `expr` that depend on one column remember their results.
pub fn remember(expr: &mut Expr) {
    let mut sources = Vec::new();
    find_sources(expr, &mut sources);
    let is_plain = |data_type: &DataType| !data_type.is_nested() && !has_floats(data_type);
    let source = match sources[..] {
        [source] if source != expr && is_plain(&source.data_type) && !expr.is_volatile() => source.clone(),
        _ => return expr.args.iter_mut().for_each(remember),
    };
    let mut function = expr.clone();
    read_first_column(&mut function);
    let kernel = Arc::new(Remembered { function, idle: Mutex::default(), is_hopeless: false.into() });
    let call = Scalar::new([source.data_type.clone()], expr.data_type.clone(), kernel);
    (expr.op, expr.args) = (Op::Call(Named::new("remembered", call)), vec![source]);
}

/// Whether this is a column, or a field inside one.
fn is_source(expr: &Expr) -> bool {
    matches!(expr.op, Op::Column(_)) || matches!(expr.op, Op::Field(_)) && is_source(&expr.args[0])
}

/// Finds the first two different sources.
fn find_sources<'a>(expr: &'a Expr, sources: &mut Vec<&'a Expr>) {
    match *sources.as_slice() {
        [_, _] => {}
        _ if is_source(expr) => sources.extend((!sources.contains(&expr)).then_some(expr)),
        _ => expr.args.iter().for_each(|arg| find_sources(arg, sources)),
    }
}

fn read_first_column(expr: &mut Expr) {
    if is_source(expr) {
        *expr = Expr::column(0, expr.data_type.clone());
    }
    expr.args.iter_mut().for_each(read_first_column);
}

struct Remembered {
    /// An expression of a block's only column.
    function: Expr,
    /// The caches that no thread is using now.
    idle: Mutex<Vec<Cache>>,
    is_hopeless: AtomicBool,
}

/// One thread's results, and its timings of the two ways.
#[derive(Default)]
struct Cache {
    /// How many rows have been computed with no look-up.
    plain_rows: usize,
    /// The least that a row has taken. A pause can only add to a time.
    plain_nanos: Option<f64>,
    /// For how many rows on end look-ups have been the slower way.
    slower_rows: usize,
    index: GroupIndex,
    /// The result for each value in the index.
    results: Option<Column>,
}

impl ScalarKernel for Remembered {
    fn evaluate(&self, arguments: &[Column], rows: usize) -> Result<Column> {
        let block = Block::new(arguments.to_vec(), rows);
        if self.is_hopeless.load(Relaxed) {
            return evaluate(&self.function, &block);
        }
        let mut cache = lock(&self.idle).pop().unwrap_or_default();
        let (is_plain, start) = (cache.plain_rows < TIMED_ROWS, Instant::now());
        let results = if is_plain { evaluate(&self.function, &block) } else { cache.recall(&self.function, &block) }?;
        cache.note(is_plain, rows, start.elapsed().as_nanos() as f64 / rows as f64);
        if cache.pays() {
            lock(&self.idle).push(cache);
        } else {
            self.is_hopeless.store(true, Relaxed);
            lock(&self.idle).clear();
        }
        Ok(results)
    }
}

impl Cache {
    fn recall(&mut self, function: &Expr, block: &Block) -> Result<Column> {
        let (positions, fresh) = self.index.assign(block)?;
        if !fresh.is_empty() {
            let new = evaluate(function, &take(block, fresh)?)?.compact();
            self.results = Some(concat(self.results.take().into_iter().chain([new]).collect())?);
        }
        self.results.as_ref().expect("the first value is fresh").take(&positions.into())
    }

    fn note(&mut self, is_plain: bool, rows: usize, nanos: f64) {
        let plain_nanos = self.plain_nanos.get_or_insert(nanos);
        if is_plain {
            (self.plain_rows, *plain_nanos) = (self.plain_rows + rows, plain_nanos.min(nanos));
        } else {
            self.slower_rows = if nanos < *plain_nanos { 0 } else { self.slower_rows + rows };
        }
    }

    fn pays(&self) -> bool {
        let bytes = self.index.memory_size() + self.results.as_ref().map_or(0, Column::memory_size);
        self.plain_nanos > Some(LEAST_NANOS) && self.slower_rows < PATIENCE_ROWS && bytes < MAX_BYTES
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recalled_results_are_the_computed_ones() {
        let (mut random, mut cache) = (fastrand::Rng::with_seed(1), Cache::default());
        let cast = hivelet_functions::cast(&DataType::BigInt, &DataType::String).unwrap();
        let args = vec![Expr::column(0, DataType::BigInt)];
        let function = Expr { op: Op::Call(Named::new("cast", cast)), args, data_type: DataType::String };
        for round in 1..40 {
            let numbers = (0..100).map(|_| (random.u8(..9) > 0).then(|| random.i64(0..round) << (round % 3 * 25)));
            let block = Block::new(vec![Column::collect(&DataType::BigInt, numbers)], 100);
            assert_eq!(cache.recall(&function, &block).unwrap(), evaluate(&function, &block).unwrap());
        }
        assert!(cache.index.len() <= 3 * 40);
    }
}
