//! Evaluates expressions a block at a time.
//!
//! Inside this module, as for kernels, a column of one row may stand for that value in every row.

use std::cell::Cell;

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use hivelet_functions::member;
use hivelet_serde::{Block, Column, DataType, Result, Values};

use super::columns::{booleans, keep_used, unused};
use crate::plan::{Expr, Op};

/// The value of `expr` in each row of `block`.
pub fn evaluate(expr: &Expr, block: &Block) -> Result<Column> {
    let column = operand(expr, block)?;
    match expr.data_type {
        _ if column.len() == block.len() => Ok(column),
        DataType::Void => Ok(unused(block.len())),
        _ => column.repeat(0, block.len()),
    }
}

/// The values of `exprs` as a kernel takes them: a constant stays one row long.
pub fn operands(exprs: &[Expr], block: &Block) -> Result<Vec<Column>> {
    exprs.iter().map(|expr| operand(expr, block)).collect()
}

/// The rows of `block` for which `condition` is true.
pub fn matches(condition: &Expr, block: &Block) -> Result<BooleanBuffer> {
    let mut rows = BooleanBuffer::new_set(block.len());
    for conjunct in condition.conjuncts() {
        rows = Partial::of(conjunct, block, &rows)?.rows_that_are(true);
    }
    Ok(rows)
}

fn operand(expr: &Expr, block: &Block) -> Result<Column> {
    match &expr.op {
        Op::Column(index) => Ok(block.columns()[*index].clone()),
        Op::Constant(value) => Ok(value.clone()),
        Op::Outer(..) => unreachable!("binding leaves no outer column"),
        _ if block.is_empty() => Ok(Column::all_null(expr.data_type.clone(), 0)),
        Op::Call(function) => function.kernel.evaluate(&operands(&expr.args, block)?, block.len()),
        Op::Field(index) => Ok(member(&operand(&expr.args[0], block)?, *index)),
        Op::And => connective(&expr.args, block, false),
        Op::Or => connective(&expr.args, block, true),
        Op::Case => case(expr, block),
        Op::Coalesce => coalesce(expr, block),
    }
}

/// AND or OR: any operand that is `decisive` settles the row.
fn connective(args: &[Expr], block: &Block, decisive: bool) -> Result<Column> {
    let mut open = BooleanBuffer::new_set(block.len());
    let mut unknown = BooleanBuffer::new_unset(block.len());
    for arg in args {
        let partial = Partial::of(arg, block, &open)?;
        if partial.column.nulls().is_some() {
            unknown = &unknown | &partial.null_rows();
        }
        open = &open ^ &partial.rows_that_are(decisive);
    }
    let known = !&(&unknown & &open);
    Ok(booleans(if decisive { !&open } else { open }, Some(known)))
}

fn case(expr: &Expr, block: &Block) -> Result<Column> {
    let mut open = BooleanBuffer::new_set(block.len());
    let mut choice = Choice::new(block);
    for branch in expr.args.chunks(2) {
        let taken = match branch {
            [condition, _] => Partial::of(condition, block, &open)?.rows_that_are(true),
            _ => open.clone(),
        };
        choice.choose(Partial::of(&branch[branch.len() - 1], block, &taken)?);
        open = &open ^ &taken;
    }
    choice.finish()
}

fn coalesce(expr: &Expr, block: &Block) -> Result<Column> {
    let mut open = BooleanBuffer::new_set(block.len());
    let mut choice = Choice::new(block);
    for arg in &expr.args {
        let partial = Partial::of(arg, block, &open)?;
        let still_null = partial.null_rows();
        choice.choose(partial);
        open = still_null;
    }
    choice.finish()
}

thread_local! {
    /// Whether rows are being computed that may not be needed.
    static GUESSING: Cell<bool> = const { Cell::new(false) };
}

/// An expression's values in some rows of a block.
struct Partial<'a> {
    rows: &'a BooleanBuffer,
    /// One value for all rows, one for each of `rows`, or one for each row of the block.
    column: Column,
}

impl<'a> Partial<'a> {
    /// Computes the other rows too where that is cheaper than leaving them out, and they do not fail.
    fn of(expr: &Expr, block: &Block, rows: &'a BooleanBuffer) -> Result<Self> {
        let count = rows.count_set_bits();
        if count == 0 {
            return Ok(Self { rows, column: Column::all_null(expr.data_type.clone(), 1) });
        }
        if count == block.len() || expr.args.is_empty() {
            return Ok(Self { rows, column: operand(expr, block)? });
        }
        let eighths = 8 * count / block.len();
        if eighths >= if expr.contains(&is_costly) { 7 } else { 1 } && !expr.is_volatile() {
            let is_inside_guess = GUESSING.replace(true);
            let guess = operand(expr, block);
            GUESSING.set(is_inside_guess);
            // Only the outermost guess is tried again, or a failure would double the work at each level.
            if guess.is_ok() || is_inside_guess {
                return Ok(Self { rows, column: guess? });
            }
        }
        let mut used = vec![false; block.columns().len()];
        expr.mark_columns(&mut used);
        Ok(Self { rows, column: operand(expr, &keep_used(block, &used).filter(rows)?)? })
    }

    /// Turns a bit for each value into a bit for each row of the block, set only among `rows`.
    fn spread(&self, bits: &BooleanBuffer) -> BooleanBuffer {
        if bits.len() == self.rows.len() {
            return self.rows & bits;
        }
        if bits.len() == 1 && bits.value(0) {
            return self.rows.clone();
        }
        let mut spread = BooleanBufferBuilder::new(self.rows.len());
        spread.append_n(self.rows.len(), false);
        let bytes = spread.as_slice_mut();
        for (row, bit) in self.rows.set_indices().zip(bits) {
            bytes[row / 8] |= u8::from(bit) << (row % 8);
        }
        spread.finish()
    }

    fn rows_that_are(&self, wanted: bool) -> BooleanBuffer {
        let Values::Boolean(values) = self.column.values() else { return BooleanBuffer::new_unset(self.rows.len()) };
        let equal = if wanted { values.clone() } else { !values };
        self.spread(&self.column.nulls().map_or_else(|| equal.clone(), |nulls| &equal & nulls.inner()))
    }

    fn null_rows(&self) -> BooleanBuffer {
        self.column
            .nulls()
            .map_or_else(|| BooleanBuffer::new_unset(self.rows.len()), |nulls| self.spread(&!nulls.inner()))
    }
}

/// Whether this step is likely to cost more for a row than copying the row's operands.
fn is_costly(expr: &Expr) -> bool {
    expr.data_type.is_text() || expr.data_type.is_nested() || expr.data_type == DataType::Binary
}

/// A column that is put together from others, row by row. Every row must be chosen.
struct Choice {
    sources: Vec<Column>,
    /// For each row, a source and a row of it.
    picks: Vec<(usize, usize)>,
    /// The source that holds every row in place, if one does.
    whole: Option<usize>,
}

impl Choice {
    fn new(block: &Block) -> Self {
        Self { sources: Vec::new(), picks: vec![(0, 0); block.len()], whole: None }
    }

    /// Takes the rows of `partial` from it, in place of any earlier choice.
    fn choose(&mut self, Partial { rows, column }: Partial) {
        let (source, count) = (self.sources.len(), rows.count_set_bits());
        if count == 0 {
            return;
        }
        if column.len() == rows.len() {
            rows.set_indices().for_each(|row| self.picks[row] = (source, row));
        } else {
            let step = usize::from(column.len() > 1);
            rows.set_indices().enumerate().for_each(|(index, row)| self.picks[row] = (source, index * step));
        }
        self.whole = (count == rows.len()).then_some(source);
        self.sources.push(column);
    }

    fn finish(mut self) -> Result<Column> {
        if let Some(source) = self.whole {
            return Ok(self.sources.swap_remove(source));
        }
        let arrays: Vec<_> = self.sources.iter().map(|source| source.array().as_ref()).collect();
        Ok(self.sources[0].with_array(arrow_select::interleave::interleave(&arrays, &self.picks)?))
    }
}
