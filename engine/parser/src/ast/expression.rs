//! Expressions.

use hivelet_serde::{DataType, Decimal};

use super::{Ident, Query};
use crate::Span;

/// An expression, and where it stands.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    /// What it does.
    pub kind: ExprKind,
    /// What it does that to, in the order written.
    pub args: Vec<Expr>,
    /// Its place.
    pub span: Span,
}

/// What an expression does with its arguments.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// A constant.
    Literal(Literal),
    /// A column, or the table before a dot.
    Name(String),
    /// `argument.name`: a field of a struct, or a column of a table.
    Field(Ident),
    /// `*` or `table.*`, in a select list or a call.
    Star(Option<Ident>),
    /// An operator by the name of its function: `+`, `=`, `!=`, `index`, `not`, `like`, `isnull`.
    ///
    /// `and`, `or`, `concat`, `in`, `like any` and `like all` take any number of arguments, and `between` three.
    /// `a NOT IN b` is `not` around `in`.
    Operator(&'static str),
    /// A call of a function.
    Call(Box<Call>),
    /// `CAST(argument AS type)`.
    Cast(DataType),
    /// The arguments are the operand if any, each `WHEN` and `THEN`, and the `ELSE`, which defaults to NULL.
    Case {
        /// Whether this is `CASE operand WHEN ...`.
        has_operand: bool,
    },
    /// `INTERVAL argument unit`, such as `day` or `year to month`.
    Interval(&'static str),
    /// A subquery that gives one value.
    Subquery(Box<Query>),
    /// `EXISTS (query)`.
    Exists(Box<Query>),
    /// `argument <comparison> ANY (query)`. `IN` is `= ANY`, and `ALL` is `not` around the opposite `ANY`.
    Any(&'static str, Box<Query>),
}

/// A constant.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// `NULL`.
    Null,
    /// `TRUE` or `FALSE`.
    Boolean(bool),
    /// `1Y`.
    TinyInt(i8),
    /// `1S`.
    SmallInt(i16),
    /// `1`.
    Int(i32),
    /// `1L`, or a number too large for an INT.
    BigInt(i64),
    /// `1D` or `1e3`.
    Double(f64),
    /// `1.5` or `1BD`, with no trailing zeros after the point.
    Decimal(Decimal),
    /// A quoted string.
    String(String),
    /// The text of `DATE '...'`.
    Date(String),
    /// The text of `TIMESTAMP '...'`.
    Timestamp(String),
}

/// A call, apart from its arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The function.
    pub name: Ident,
    /// `f(DISTINCT ...)`.
    pub distinct: bool,
    /// `IGNORE NULLS`.
    pub ignore_nulls: bool,
    /// `OVER ...`.
    pub over: Option<Window>,
}

/// The rows that a window function sees.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Window {
    /// The named window that supplies the parts not written here.
    pub base: Option<Ident>,
    /// `PARTITION BY`.
    pub partition_by: Vec<Expr>,
    /// `ORDER BY`.
    pub order_by: Vec<OrderKey>,
    /// `ROWS ...` or `RANGE ...`.
    pub frame: Option<Frame>,
}

/// A window's frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Whether the bounds count rows, and not distance in the sort key.
    pub rows: bool,
    /// How far after the current row it starts: negative for `PRECEDING`, none for `UNBOUNDED`.
    pub start: Option<i64>,
    /// How far after the current row it ends, likewise.
    pub end: Option<i64>,
}

/// One key of an ordering.
#[derive(Clone, Debug, PartialEq)]
pub struct OrderKey {
    /// What to compare.
    pub expr: Expr,
    /// `DESC`.
    pub descending: bool,
    /// `NULLS FIRST` or `NULLS LAST`, if written.
    pub nulls_first: Option<bool>,
}

impl From<Expr> for OrderKey {
    fn from(expr: Expr) -> Self {
        Self { expr, descending: false, nulls_first: None }
    }
}
