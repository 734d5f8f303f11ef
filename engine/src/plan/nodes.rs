//! The settings of each operator.

use std::collections::BTreeMap;

use hivelet_serde::{DataType, Schema};

use super::{AggregateFunction, Expr, TableFunction, WindowFunction};

/// Yields the keys, then an INT grouping id if there are grouping sets, then a column for each call, sorted by key.
///
/// With no keys there is exactly one row. With no calls it is DISTINCT.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Aggregate {
    /// What rows are grouped by.
    pub keys: Vec<Expr>,
    /// The sets of keys that rows are grouped by in turn. With none, rows are grouped once by all keys.
    pub grouping_sets: Vec<GroupingSet>,
    /// What is computed for each group.
    pub calls: Vec<AggregateCall>,
}

impl Aggregate {
    /// How many columns tell its groups apart: the keys, and the grouping id if there is one.
    pub(crate) fn key_width(&self) -> usize {
        self.keys.len() + usize::from(!self.grouping_sets.is_empty())
    }
}

/// One way of grouping in GROUPING SETS, ROLLUP or CUBE.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupingSet {
    /// The positions of the keys in the set. The others are NULL.
    pub keys: Vec<usize>,
    /// The value of `GROUPING__ID`.
    pub id: i32,
}

/// A use of an aggregate function.
#[derive(Clone, Debug, PartialEq)]
pub struct AggregateCall {
    /// The function, bound to the arguments' types.
    pub function: AggregateFunction,
    /// The arguments.
    pub args: Vec<Expr>,
    /// Whether equal arguments count once in each group.
    pub distinct: bool,
    /// The type of the result.
    pub data_type: DataType,
}

/// Pairs the rows whose keys are equal and that meet the condition. With neither it is a cross join.
#[derive(Clone, Debug, PartialEq)]
pub struct Join {
    /// Which rows and columns come out.
    pub kind: JoinKind,
    /// The equalities that are hashed.
    pub keys: Vec<JoinKey>,
    /// The rest of ON. It reads the left input's columns followed by the right's.
    pub condition: Option<Expr>,
    /// The input that is held in memory, which should be the smaller. It changes only the order of the rows.
    pub build: Side,
}

/// Which rows and columns a join yields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    /// The pairs: the left input's columns, then the right's.
    Inner,
    /// The pairs, and the left rows that have none.
    Left,
    /// The pairs, and the right rows that have none.
    Right,
    /// The pairs, and all rows that have none.
    Full,
    /// The left rows that have a pair, with only their own columns.
    Semi,
    /// The left rows that have no pair, with only their own columns.
    Anti,
    /// Every left row, and a BOOLEAN column that says whether it has a pair.
    Mark,
    /// As `Left`, but a second pair for one left row is an error. It serves scalar subqueries.
    Single,
}

/// One equality of a join. Both sides have the same type.
#[derive(Clone, Debug, PartialEq)]
pub struct JoinKey {
    /// Reads the left input.
    pub left: Expr,
    /// Reads the right input, whose first column is 0.
    pub right: Expr,
    /// What a NULL on either side means.
    pub nulls: NullKeys,
}

/// What a NULL in a join key means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NullKeys {
    /// It equals nothing, as with `=`.
    Differ,
    /// It equals NULL, as with `<=>`.
    Equal,
    /// It might equal anything, as with `IN`: `Mark` gives NULL and `Anti` drops the row. At most one key has this.
    Unknown,
}

/// An input of a join.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The first input.
    Left,
    /// The second input.
    Right,
}

/// Orders the rows. Ties keep their input order.
#[derive(Clone, Debug, PartialEq)]
pub struct Sort {
    /// The keys, most significant first.
    pub keys: Vec<SortKey>,
    /// Yields only this many first rows.
    pub limit: Option<usize>,
}

/// One key of an ordering.
#[derive(Clone, Debug, PartialEq)]
pub struct SortKey {
    /// What is compared.
    pub expr: Expr,
    /// Whether larger values come first.
    pub descending: bool,
    /// Whether NULL comes before all values.
    pub nulls_first: bool,
}

/// Skips `offset` rows and yields the next `count`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    /// How many rows are skipped.
    pub offset: usize,
    /// How many rows are kept.
    pub count: usize,
}

/// Yields the input's columns, then one for each call, sorted by partition and order.
#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    /// What makes a partition.
    pub partition_by: Vec<Expr>,
    /// The order within a partition.
    pub order_by: Vec<SortKey>,
    /// What is computed for each row.
    pub calls: Vec<WindowCall>,
}

/// A use of a window function, or of an aggregate over a frame.
#[derive(Clone, Debug, PartialEq)]
pub struct WindowCall {
    /// The function, bound to the arguments' types.
    pub function: WindowFunction,
    /// The arguments.
    pub args: Vec<Expr>,
    /// Whether equal arguments count once in each frame.
    pub distinct: bool,
    /// The rows that the function sees.
    pub frame: Frame,
    /// The type of the result.
    pub data_type: DataType,
}

/// The rows around the current one. An offset is negative for PRECEDING, 0 for CURRENT ROW, and `None` for UNBOUNDED.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Whether offsets are differences in the ORDER BY value (RANGE), not counts of rows (ROWS).
    pub range: bool,
    /// The offset of the first row.
    pub start: Option<i64>,
    /// The offset of the last row.
    pub end: Option<i64>,
}

/// Repeats each input row beside every row that a table function makes of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Lateral {
    /// The function, bound to the arguments' types.
    pub function: TableFunction,
    /// The arguments.
    pub args: Vec<Expr>,
    /// Whether an input row that makes no rows is kept, beside NULLs.
    pub outer: bool,
    /// The types of the function's columns, which follow the input's.
    pub types: Vec<DataType>,
}

/// Pipes all input columns through a command.
#[derive(Clone, Debug, PartialEq)]
pub struct Transform {
    /// The command line.
    pub command: String,
    /// How rows are written to the command.
    pub input_format: RowFormat,
    /// How rows are read from the command.
    pub output_format: RowFormat,
    /// The columns that are read.
    pub output: Schema,
}

/// The text form of rows on one side of a [`Transform`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RowFormat {
    /// The SerDe's name, if it is not the default one.
    pub serde: Option<String>,
    /// All of the SerDe's properties, the field delimiter included.
    pub properties: BTreeMap<String, String>,
}
