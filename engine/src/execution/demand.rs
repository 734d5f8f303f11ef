//! What an operator asks of its input.

use std::sync::Arc;

use arrow_buffer::BooleanBuffer;
use hivelet_serde::{Column, DataType, Result};

use crate::plan::{Expr, Plan};

/// What is needed of a plan's rows. Anything else is work that the plan may skip.
#[derive(Clone)]
pub struct Demand {
    /// Which columns are read. The others may hold anything.
    pub columns: Vec<bool>,
    /// Whether the order of the rows matters.
    pub ordered: bool,
    /// Rows that fail these tests are of no use to a join or a sort further on, so they may be left out.
    pub hints: Vec<Hint>,
}

/// The values of a column that can be of use.
#[derive(Clone)]
pub struct Hint {
    pub column: usize,
    pub filter: Arc<dyn ValueFilter>,
}

/// Passes every value that can be of use, and perhaps others.
pub trait ValueFilter: Send + Sync {
    fn select(&self, column: &Column) -> Result<BooleanBuffer>;

    /// The least and the greatest such value, if they are known.
    fn bounds(&self) -> Option<&[Column; 2]> {
        None
    }
}

impl Demand {
    /// All of `plan`, in order.
    pub fn all(plan: &Plan) -> Self {
        Self { columns: vec![true; plan.types().len()], ordered: true, hints: Vec::new() }
    }

    /// The columns of `plan` that `exprs` read.
    pub fn of<'a>(plan: &Plan, exprs: impl IntoIterator<Item = &'a Expr>, ordered: bool) -> Self {
        Self { columns: vec![false; plan.types().len()], ordered, hints: Vec::new() }.with(exprs)
    }

    /// Also the columns that `exprs` read.
    pub fn with<'a>(mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Self {
        exprs.into_iter().for_each(|expr| expr.mark_columns(&mut self.columns));
        self
    }

    /// The hints for an input, given the input's column, if any, that each output column copies.
    pub fn hints_through(&self, source: impl Fn(usize) -> Option<usize>) -> Vec<Hint> {
        self.hints.iter().filter_map(|hint| Some(Hint { column: source(hint.column)?, ..hint.clone() })).collect()
    }
}

/// An expression for each column of `plan` that `used` covers: the column if it is used, and else a free stand-in.
pub fn used_columns(plan: &Plan, used: &[bool]) -> Vec<Expr> {
    only_used(plan.outputs(), used)
}

/// `exprs` with a free stand-in for each that is not `used`.
pub fn only_used(exprs: impl IntoIterator<Item = Expr>, used: &[bool]) -> Vec<Expr> {
    exprs.into_iter().zip(used).map(|(expr, &used)| if used { expr } else { Expr::null(DataType::Void) }).collect()
}
