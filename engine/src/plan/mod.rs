//! Plans as plain data: what the planner makes, the optimizer rewrites and execution runs.
//!
//! Columns have positions and types, but no names.

mod expr;
mod function;
mod nodes;
mod scan;
mod set;

use std::sync::Arc;

pub use expr::{Expr, Op};
pub use function::{AggregateFunction, Named, Scalar, TableFunction, WindowFunction};
use hivelet_serde::{Block, DataType};
pub use nodes::*;
pub use scan::{FileGroup, Scan, ScanColumn, ScanField};
pub(crate) use set::ExprSet;

/// A tree of operators that yields rows in a definite order.
#[derive(Clone, Debug, PartialEq)]
pub enum Plan {
    /// The rows of a table's files, in file order.
    Scan(Box<Scan>),
    /// Constant rows. A SELECT with no FROM reads one row with no columns.
    Values(Block),
    /// A plan that runs once, however many of a statement's plans read it. It counts as a leaf.
    Shared(Arc<Plan>),
    /// The rows for which the condition is true.
    Filter(Box<Plan>, Expr),
    /// A column for each expression.
    Project(Box<Plan>, Vec<Expr>),
    /// GROUP BY, DISTINCT, or one row of aggregates.
    Aggregate(Box<Plan>, Aggregate),
    /// A join of the left input with the right.
    Join(Box<Plan>, Box<Plan>, Join),
    /// A stable sort.
    Sort(Box<Plan>, Sort),
    /// A range of the rows. The input stops once they are found.
    Limit(Box<Plan>, Limit),
    /// The rows of each input in turn. There is at least one, and all have the same types.
    Union(Vec<Plan>),
    /// Window functions that share their PARTITION BY and ORDER BY.
    Window(Box<Plan>, Window),
    /// LATERAL VIEW, or a table function in SELECT.
    Lateral(Box<Plan>, Lateral),
    /// What a shell command prints when it is fed the rows.
    Transform(Box<Plan>, Box<Transform>),
}

/// No rows and no columns, so that a pass can `std::mem::take` a plan.
impl Default for Plan {
    fn default() -> Self {
        Self::Values(Block::default())
    }
}

/// The shared body of [`Plan::inputs`] and [`Plan::inputs_mut`].
macro_rules! inputs {
    ($plan:expr, $iter:ident) => {
        match $plan {
            Plan::Scan(_) | Plan::Values(_) | Plan::Shared(_) => Vec::new(),
            Plan::Filter(input, _)
            | Plan::Project(input, _)
            | Plan::Aggregate(input, _)
            | Plan::Sort(input, _)
            | Plan::Limit(input, _)
            | Plan::Window(input, _)
            | Plan::Lateral(input, _)
            | Plan::Transform(input, _) => vec![input],
            Plan::Join(left, right, _) => vec![left, right],
            Plan::Union(inputs) => inputs.$iter().collect(),
        }
    };
}

/// The shared body of [`Plan::exprs`] and [`Plan::exprs_mut`].
macro_rules! exprs {
    ($plan:expr, $iter:ident) => {
        match $plan {
            Plan::Values(_) | Plan::Shared(_) | Plan::Limit(..) | Plan::Union(_) | Plan::Transform(..) => Vec::new(),
            Plan::Scan(scan) => scan.filter.$iter().collect(),
            Plan::Filter(_, condition) => vec![condition],
            Plan::Project(_, exprs) => exprs.$iter().collect(),
            Plan::Aggregate(_, Aggregate { keys, calls, .. }) => {
                keys.$iter().chain(calls.$iter().flat_map(|call| call.args.$iter())).collect()
            }
            Plan::Join(_, _, Join { keys, condition, .. }) => {
                keys.$iter().flat_map(|JoinKey { left, right, .. }| [left, right]).chain(condition).collect()
            }
            Plan::Sort(_, sort) => sort.keys.$iter().map(|SortKey { expr, .. }| expr).collect(),
            Plan::Window(_, Window { partition_by, order_by, calls }) => {
                let keys = partition_by.$iter().chain(order_by.$iter().map(|SortKey { expr, .. }| expr));
                keys.chain(calls.$iter().flat_map(|call| call.args.$iter())).collect()
            }
            Plan::Lateral(_, lateral) => lateral.args.$iter().collect(),
        }
    };
}

impl Plan {
    /// The plans that feed this one.
    pub fn inputs(&self) -> Vec<&Self> {
        inputs!(self, iter)
    }

    /// The plans that feed this one, to change.
    pub fn inputs_mut(&mut self) -> Vec<&mut Self> {
        inputs!(self, iter_mut)
    }

    /// This operator's own expressions. Each reads the input's columns, except as [`Join`] and [`Scan`] say.
    pub fn exprs(&self) -> Vec<&Expr> {
        exprs!(self, iter)
    }

    /// This operator's own expressions, to change.
    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        exprs!(self, iter_mut)
    }

    /// An expression for each output column.
    pub(crate) fn outputs(&self) -> Vec<Expr> {
        self.types().into_iter().enumerate().map(|(index, data_type)| Expr::column(index, data_type)).collect()
    }

    /// The types of the output columns.
    pub fn types(&self) -> Vec<DataType> {
        let of = |exprs: &[Expr]| exprs.iter().map(|expr| expr.data_type.clone()).collect::<Vec<_>>();
        let extended = |input: &Self, more: Vec<DataType>| {
            let mut types = input.types();
            types.extend(more);
            types
        };
        match self {
            Self::Scan(scan) => scan.columns.iter().map(|column| column.field.data_type.clone()).collect(),
            Self::Values(block) => block.columns().iter().map(|column| column.data_type().clone()).collect(),
            Self::Filter(input, _) | Self::Sort(input, _) | Self::Limit(input, _) => input.types(),
            Self::Project(_, exprs) => of(exprs),
            Self::Aggregate(_, Aggregate { keys, grouping_sets, calls }) => {
                let grouping_id = (!grouping_sets.is_empty()).then_some(DataType::Int);
                of(keys).into_iter().chain(grouping_id).chain(calls.iter().map(|call| call.data_type.clone())).collect()
            }
            Self::Join(left, right, join) => match join.kind {
                JoinKind::Semi | JoinKind::Anti => left.types(),
                JoinKind::Mark => extended(left, vec![DataType::Boolean]),
                _ => extended(left, right.types()),
            },
            Self::Shared(plan) => plan.types(),
            Self::Union(inputs) => inputs[0].types(),
            Self::Window(input, window) => {
                extended(input, window.calls.iter().map(|call| call.data_type.clone()).collect())
            }
            Self::Lateral(input, lateral) => extended(input, lateral.types.clone()),
            Self::Transform(_, transform) => transform.output.iter().map(|field| field.data_type.clone()).collect(),
        }
    }
}
