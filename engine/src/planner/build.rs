//! Short ways to make and inspect plans and expressions.

use std::ops::Range;

use hivelet_serde::{Block, Column, DataType, Value};

use crate::plan::{Aggregate, Expr, Join, JoinKey, JoinKind, Op, Plan, Side};

impl Plan {
    /// One row with no columns.
    pub(super) fn one_row() -> Self {
        Self::Values(Block::new(Vec::new(), 1))
    }

    /// No rows, of the same types.
    pub(super) fn emptied(&self) -> Self {
        Self::Values(Block::new(self.types().into_iter().map(|data_type| Column::all_null(data_type, 0)).collect(), 0))
    }

    pub(super) fn width(&self) -> usize {
        self.types().len()
    }

    pub(super) fn filter(self, conditions: impl IntoIterator<Item = Expr>) -> Self {
        match Expr::all(conditions) {
            Some(condition) => Self::Filter(Box::new(self), condition),
            None => self,
        }
    }

    pub(super) fn project(self, exprs: Vec<Expr>) -> Self {
        let in_place = exprs.iter().enumerate().all(|(index, expr)| expr.as_column() == Some(index));
        if in_place && exprs.len() == self.width() { self } else { Self::Project(Box::new(self), exprs) }
    }

    /// The output columns at these positions.
    pub(super) fn pick(self, positions: impl IntoIterator<Item = usize>) -> Self {
        let outputs = self.outputs();
        self.project(positions.into_iter().map(|position| outputs[position].clone()).collect())
    }

    /// The output columns, and then `more`.
    pub(super) fn extend(self, more: impl IntoIterator<Item = Expr>) -> Self {
        let exprs = self.outputs().into_iter().chain(more).collect();
        self.project(exprs)
    }

    pub(super) fn distinct(self, keys: Vec<Expr>) -> Self {
        Self::Aggregate(Box::new(self), Aggregate { keys, ..Aggregate::default() })
    }

    pub(super) fn join(self, kind: JoinKind, right: Self, keys: Vec<JoinKey>, conditions: Vec<Expr>) -> Self {
        let join = Join { kind, keys, condition: Expr::all(conditions), build: Side::Right };
        Self::Join(Box::new(self), Box::new(right), join)
    }

    /// Lets `change` alter this operator and all below it, lowest first.
    pub(super) fn rewrite(&mut self, change: &mut impl FnMut(&mut Self)) {
        self.inputs_mut().into_iter().for_each(|input| input.rewrite(change));
        change(self);
    }

    /// [`Expr::rewrite`] for every expression in the plan.
    pub(super) fn rewrite_exprs(&mut self, change: &mut impl FnMut(&mut Expr)) {
        self.rewrite(&mut |plan| plan.exprs_mut().into_iter().for_each(|expr| expr.rewrite(change)));
    }

    /// Puts `change(self)` in its place.
    pub(super) fn replace(&mut self, change: impl FnOnce(Self) -> Self) {
        *self = change(std::mem::take(self));
    }
}

impl Expr {
    pub(super) fn literal<'a>(value: impl Into<Value<'a>>, data_type: DataType) -> Self {
        Self::constant(Column::constant(value.into(), &data_type))
    }

    pub(super) fn boolean(value: bool) -> Self {
        Self::literal(value, DataType::Boolean)
    }

    /// The AND or OR of `args`, of which there may be any number.
    pub(super) fn logical(op: Op, mut args: Vec<Self>) -> Self {
        match args.len() {
            0 => Self::boolean(op == Op::And),
            1 => args.remove(0),
            _ => Self { op, args, data_type: DataType::Boolean },
        }
    }

    /// The value, if this is a constant.
    pub(super) fn value(&self) -> Option<Value<'_>> {
        self.as_constant().map(|column| column.value(0))
    }

    /// The name of the function, if this is a call.
    pub(super) fn function(&self) -> Option<&str> {
        if let Op::Call(function) = &self.op { Some(&function.name) } else { None }
    }

    /// Whether it costs nothing to compute: a constant, a column, or a field of one.
    pub(super) fn is_trivial(&self) -> bool {
        !self.contains(&|expr| !matches!(expr.op, Op::Column(_) | Op::Constant(_) | Op::Field(_)))
    }

    /// How many operations it has.
    pub(super) fn size(&self) -> usize {
        1 + self.args.iter().map(Self::size).sum::<usize>()
    }

    /// The longest path down to a leaf.
    pub(super) fn height(&self) -> usize {
        1 + self.args.iter().map(Self::height).max().unwrap_or(0)
    }

    pub(super) fn reads_only(&self, columns: &Range<usize>) -> bool {
        !self.contains(&|expr| expr.as_column().is_some_and(|column| !columns.contains(&column)))
    }

    /// [`Expr::renumber`], by value.
    pub(super) fn renumbered(mut self, new_index: impl Fn(usize) -> usize) -> Self {
        self.renumber(&new_index);
        self
    }

    /// Puts `inputs[i]` wherever it reads column `i`.
    pub(super) fn substitute(&mut self, inputs: &[Self]) {
        self.rewrite(&mut |expr| {
            if let Some(column) = expr.as_column() {
                *expr = inputs[column].clone();
            }
        });
    }
}
