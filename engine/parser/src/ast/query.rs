//! Queries.

use hivelet_serde::DataType;

use super::{Expr, Ident, OrderKey, RowFormat, TableName, Window};
use crate::Span;

/// A whole query.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    /// `WITH`.
    pub with: Vec<Cte>,
    /// What gives the rows.
    pub body: QueryBody,
    /// `ORDER BY`, `SORT BY` or `CLUSTER BY`.
    pub order_by: Vec<OrderKey>,
    /// Whether that order only has to hold within each group of `distribute_by`, as for `SORT BY`.
    pub partial_order: bool,
    /// `DISTRIBUTE BY`.
    pub distribute_by: Vec<Expr>,
    /// The most rows to give.
    pub limit: Option<u64>,
    /// The rows to skip first.
    pub offset: u64,
    /// Its place.
    pub span: Span,
}

/// One named query of a `WITH` clause.
#[derive(Clone, Debug, PartialEq)]
pub struct Cte {
    /// Its name, and any new names for its columns.
    pub alias: TableAlias,
    /// The query.
    pub query: Query,
}

/// A query without its `WITH`, ordering and limit.
#[derive(Clone, Debug, PartialEq)]
pub enum QueryBody {
    /// `SELECT ...`.
    Select(Box<Select>),
    /// `VALUES (...), ...`.
    Values(Vec<Vec<Expr>>),
    /// A query, and the set operations that apply to it from left to right. With none, it is a query in parentheses.
    Compound(Box<Query>, Vec<SetOperation>),
}

/// `UNION`, `INTERSECT` or `EXCEPT`, with its right side.
#[derive(Clone, Debug, PartialEq)]
pub struct SetOperation {
    /// Which of them.
    pub operator: SetOperator,
    /// Whether duplicates count.
    pub all: bool,
    /// The right side.
    pub query: Query,
}

/// A way to combine two queries' rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOperator {
    /// Rows of either.
    Union,
    /// Rows of both.
    Intersect,
    /// Rows of the left alone. Also spelt `MINUS`.
    Except,
}

/// One `SELECT`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Select {
    /// `DISTINCT`.
    pub distinct: bool,
    /// The select list, or the inputs of `transform`.
    pub items: Vec<SelectItem>,
    /// `TRANSFORM`, `MAP` or `REDUCE`.
    pub transform: Option<Transform>,
    /// `FROM`. A branch of a multi-insert has none of its own.
    pub from: Option<FromClause>,
    /// The lateral views that follow the select list when `FROM` comes first.
    pub lateral_views: Vec<LateralView>,
    /// `WHERE`.
    pub filter: Option<Expr>,
    /// `GROUP BY`.
    pub group_by: Vec<Expr>,
    /// `ROLLUP`, `CUBE` or `GROUPING SETS`.
    pub grouping: Option<Grouping>,
    /// `HAVING`.
    pub having: Option<Expr>,
    /// `WINDOW name AS (...)`.
    pub windows: Vec<(Ident, Window)>,
    /// `QUALIFY`.
    pub qualify: Option<Expr>,
}

/// One entry of a select list.
#[derive(Clone, Debug, PartialEq)]
pub struct SelectItem {
    /// The value.
    pub expr: Expr,
    /// Its name. A table function may have several.
    pub aliases: Vec<Ident>,
}

/// The subsets of the `GROUP BY` keys to group by.
#[derive(Clone, Debug, PartialEq)]
pub enum Grouping {
    /// Every prefix.
    Rollup,
    /// Every subset.
    Cube,
    /// The listed ones.
    Sets(Vec<Vec<Expr>>),
}

/// A program that rows are sent through.
#[derive(Clone, Debug, PartialEq)]
pub struct Transform {
    /// How rows are written to it.
    pub input_format: Option<RowFormat>,
    /// `USING`.
    pub command: String,
    /// The columns that it prints, if they are named.
    pub columns: Vec<(Ident, DataType)>,
    /// How rows are read from it.
    pub output_format: Option<RowFormat>,
}

/// A `FROM` clause: a table, and what is joined to it from left to right.
#[derive(Clone, Debug, PartialEq)]
pub struct FromClause {
    /// The first table.
    pub first: TableRef,
    /// The others.
    pub joins: Vec<Join>,
}

/// A join, with its right side. A comma is an inner join with no condition.
#[derive(Clone, Debug, PartialEq)]
pub struct Join {
    /// Which rows it keeps.
    pub kind: JoinKind,
    /// The right side.
    pub table: TableRef,
    /// `ON`.
    pub on: Option<Expr>,
    /// `USING`.
    pub using: Vec<Ident>,
}

/// Which rows a join keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    /// Pairs that match.
    Inner,
    /// Those, and left rows with no match.
    Left,
    /// Those, and right rows with no match.
    Right,
    /// Those, and rows of either side with no match.
    Full,
    /// Left rows with a match.
    Semi,
    /// Left rows with no match.
    Anti,
}

/// One source of rows in `FROM`.
#[derive(Clone, Debug, PartialEq)]
pub struct TableRef {
    /// Where the rows come from.
    pub source: TableSource,
    /// `TABLESAMPLE`.
    pub sample: Option<Sample>,
    /// Its name in the query.
    pub alias: Option<TableAlias>,
    /// The lateral views over it.
    pub lateral_views: Vec<LateralView>,
    /// The place of `source`.
    pub span: Span,
}

/// Where the rows of a [`TableRef`] come from.
#[derive(Clone, Debug, PartialEq)]
pub enum TableSource {
    /// A table, a view, or a query of a `WITH` clause.
    Named(TableName),
    /// `'path'`: files with no DDL.
    Path(String),
    /// A subquery.
    Query(Box<Query>),
    /// Joins in parentheses.
    Joined(Box<FromClause>),
}

/// `name [(column, ...)]`.
#[derive(Clone, Debug, PartialEq)]
pub struct TableAlias {
    /// The table's name.
    pub name: Ident,
    /// New names for its columns.
    pub columns: Vec<Ident>,
}

/// `LATERAL VIEW [OUTER] call name [AS column, ...]`.
#[derive(Clone, Debug, PartialEq)]
pub struct LateralView {
    /// Whether a row stays when the function gives nothing for it.
    pub outer: bool,
    /// The call of a table function.
    pub call: Expr,
    /// The names of what it gives.
    pub alias: TableAlias,
}

/// A `TABLESAMPLE` clause.
#[derive(Clone, Debug, PartialEq)]
pub enum Sample {
    /// `BUCKET bucket OUT OF count [ON expression, ...]`.
    Bucket {
        /// Which bucket, from 1.
        bucket: u64,
        /// How many buckets there are.
        count: u64,
        /// What is hashed. By default, the columns that the table is clustered by.
        on: Vec<Expr>,
    },
    /// At least this percentage of the bytes.
    Percent(f64),
    /// At least this many bytes.
    Bytes(u64),
    /// This many rows.
    Rows(u64),
}
