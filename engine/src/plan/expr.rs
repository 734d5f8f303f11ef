//! Typed expressions over the columns of a block.

use hivelet_serde::{Column, DataType};

use super::Scalar;

/// An operation on the values of one row. Every cast is explicit.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    /// What is computed.
    pub op: Op,
    /// The operands.
    pub args: Vec<Expr>,
    /// The type of the result.
    pub data_type: DataType,
}

/// What an [`Expr`] computes from its operands.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// The input's column at this index.
    Column(usize),
    /// A column of the query this many levels around a subquery, from 0. None is left once a plan is bound.
    Outer(usize, usize),
    /// A column of one row.
    Constant(Column),
    /// The field at this index of the one operand, a STRUCT.
    Field(usize),
    /// A function, operator or cast.
    Call(Scalar),
    /// Three-valued AND. An operand cannot fail on a row that an earlier one made false.
    And,
    /// Three-valued OR. An operand cannot fail on a row that an earlier one made true.
    Or,
    /// Pairs of a condition and its result, and last the result for all other rows. Only the chosen result is computed.
    Case,
    /// The first operand that is not NULL. Later ones are not computed.
    Coalesce,
}

impl Op {
    /// Whether the same operands may give another result each time.
    pub(crate) fn is_volatile(&self) -> bool {
        matches!(self, Self::Call(function) if !function.deterministic)
    }
}

impl Expr {
    /// The input's column at `index`.
    pub fn column(index: usize, data_type: DataType) -> Self {
        Self { op: Op::Column(index), args: Vec::new(), data_type }
    }

    /// The value of a column of one row.
    pub fn constant(value: Column) -> Self {
        Self { data_type: value.data_type().clone(), op: Op::Constant(value), args: Vec::new() }
    }

    /// NULL.
    pub fn null(data_type: DataType) -> Self {
        Self::constant(Column::all_null(data_type, 1))
    }

    /// The AND of `conditions`, if there are any.
    pub fn all(conditions: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut args: Vec<_> = conditions.into_iter().flat_map(Self::into_conjuncts).collect();
        if args.len() < 2 { args.pop() } else { Some(Self { op: Op::And, args, data_type: DataType::Boolean }) }
    }

    /// The operands of an AND, or else this expression alone.
    pub fn conjuncts(&self) -> &[Self] {
        if matches!(self.op, Op::And) { &self.args } else { std::slice::from_ref(self) }
    }

    /// The operands of an AND at any depth, or else this expression alone.
    pub fn into_conjuncts(self) -> Vec<Self> {
        match self.op {
            Op::And => self.args.into_iter().flat_map(Self::into_conjuncts).collect(),
            _ => vec![self],
        }
    }

    /// The index, if this is a bare column.
    pub fn as_column(&self) -> Option<usize> {
        if let Op::Column(index) = self.op { Some(index) } else { None }
    }

    /// The value, if this is a constant.
    pub fn as_constant(&self) -> Option<&Column> {
        if let Op::Constant(value) = &self.op { Some(value) } else { None }
    }

    /// Visits this expression and all inside it, outermost first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.args.iter().for_each(|arg| arg.walk(visit));
    }

    /// Lets `change` replace this expression and all inside it, innermost first.
    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Self)) {
        self.args.iter_mut().for_each(|arg| arg.rewrite(change));
        change(self);
    }

    /// Whether `test` holds for this expression or any inside it.
    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.contains(test))
    }

    /// Whether computing it twice may give two values.
    pub(crate) fn is_volatile(&self) -> bool {
        self.contains(&|expr| expr.op.is_volatile())
    }

    /// The columns that it reads, in ascending order.
    pub fn columns(&self) -> Vec<usize> {
        let mut columns = Vec::new();
        self.walk(&mut |expr| columns.extend(expr.as_column()));
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    /// Sets the flag of each column that it reads.
    pub fn mark_columns(&self, read: &mut [bool]) {
        self.walk(&mut |expr| expr.as_column().into_iter().for_each(|column| read[column] = true));
    }

    /// Makes it read each column from a new index.
    pub fn renumber(&mut self, new_index: &impl Fn(usize) -> usize) {
        self.rewrite(&mut |expr| {
            if let Op::Column(index) = &mut expr.op {
                *index = new_index(*index);
            }
        });
    }
}
