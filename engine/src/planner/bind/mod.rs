//! The binder: gives each name its column and each expression its type, and builds a plain plan.

mod call;
mod decorrelate;
mod expand;
mod expr;
mod from;
mod grouping;
mod macros;
mod query;
mod scope;
mod select;
mod set_operation;
mod stage;
mod subquery;
mod table;
mod transform;
mod typing;
mod values;

use std::fmt;

use hivelet_parser::{Source, Span, ast};
use hivelet_serde::{Error, Result};

pub use self::expand::Expansion;
pub use self::macros::Macro;
use self::scope::Scope;
pub(super) use self::typing::{cast, key_type};
use super::Planner;
use crate::plan::{Expr, Plan};

/// The most queries in a statement, counting each use of a view or `WITH` query.
const MAX_QUERIES: usize = 20_000;

/// How deep views, `WITH` queries and subqueries may lie inside one another.
const MAX_QUERY_DEPTH: usize = 250;

/// The most operations and columns that views, `WITH` queries, macros and `*` may add to a statement.
const MAX_ADDED_PARTS: usize = 2_000_000;

/// The most operators that a row may pass through.
const MAX_PLAN_HEIGHT: usize = 500;

/// A plan, and the names of its columns.
#[derive(Clone)]
pub(super) struct Rows {
    pub plan: Plan,
    pub scope: Scope,
}

/// What is in sight at one place in a statement.
#[derive(Clone, Copy)]
pub(super) struct Binder<'b, 'a> {
    planner: &'b Planner<'a>,
    /// The text that is being bound: the statement's, or a view's.
    source: Source<'b>,
    /// The database of a table that is named without one.
    database: &'b str,
    ctes: Option<&'b Chain<'b, [ast::Cte]>>,
    /// The columns of the queries around a subquery.
    outer: Option<&'b Chain<'b, Scope>>,
    depth: usize,
}

/// Something that a query defines, and the same of the queries around it.
struct Chain<'b, T: ?Sized> {
    here: &'b T,
    around: Option<&'b Self>,
}

impl<'b, T: ?Sized> Chain<'b, T> {
    fn links(innermost: Option<&'b Self>) -> impl Iterator<Item = &'b Self> {
        std::iter::successors(innermost, |link| link.around)
    }
}

impl Plan {
    /// Keeps the recursion of the optimizer and of execution within their stacks.
    fn check_height(&self) -> Result<()> {
        fn height(plan: &Plan) -> usize {
            1 + plan.inputs().into_iter().map(height).max().unwrap_or(0)
        }
        if height(self) <= MAX_PLAN_HEIGHT {
            return Ok(());
        }
        Err(Error::limit(format!("a query may stack at most {MAX_PLAN_HEIGHT} joins and other steps")))
    }
}

impl<'b, 'a> Binder<'b, 'a> {
    pub(super) fn new(planner: &'b Planner<'a>) -> Self {
        Self { planner, source: planner.source, database: &planner.context.database, ctes: None, outer: None, depth: 0 }
    }

    /// The binder for a query at `span` inside this one.
    fn descend(self, span: Span) -> Result<Self> {
        self.at(span, self.count_queries(1))?;
        if self.depth > MAX_QUERY_DEPTH {
            return Err(
                self.limit(span, format!("views, WITH queries and subqueries may nest at most {MAX_QUERY_DEPTH} deep"))
            );
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }

    /// Each use of a query is a copy of it, so a short statement could otherwise grow without bound.
    fn count_queries(&self, more: usize) -> Result<()> {
        let queries = &self.planner.queries;
        queries.set(queries.get() + more);
        if queries.get() <= MAX_QUERIES {
            return Ok(());
        }
        Err(Error::limit(format!("a statement may expand to at most {MAX_QUERIES} queries")))
    }

    /// Notes that `more` operations or columns are made. A statement may always have one for each of its bytes.
    fn count_parts(&self, more: usize) -> Result<()> {
        let parts = &self.planner.parts;
        parts.set(parts.get() + more);
        if parts.get() <= MAX_ADDED_PARTS + self.planner.source.text.len() {
            return Ok(());
        }
        Err(Error::limit(format!("a statement may expand by at most {MAX_ADDED_PARTS} operations and columns")))
    }

    fn count_copy(&self, plan: &Plan) -> Result<()> {
        self.count_queries(1)?;
        self.count_parts(plan.exprs().into_iter().map(Expr::size).sum())?;
        plan.inputs().into_iter().try_for_each(|input| self.count_copy(input))
    }

    fn check_height(&self, plan: &Plan, span: Span) -> Result<()> {
        self.at(span, plan.check_height())
    }

    /// Whether the text that is being bound is the statement's own, and not a view's.
    fn is_in_statement(&self) -> bool {
        std::ptr::eq(self.source.text, self.planner.source.text)
    }

    fn limit(&self, span: Span, message: String) -> Error {
        self.source.locate(span, Error::limit(message))
    }

    fn error(&self, span: Span, message: impl fmt::Display) -> Error {
        self.source.error(span, message)
    }

    /// Gives a place to an error that has none yet.
    fn at<T>(&self, span: Span, result: Result<T>) -> Result<T> {
        result.map_err(|error| self.source.locate(span, error))
    }
}
