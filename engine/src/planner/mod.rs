//! From a parsed query to a plan.
//!
//! The binder resolves names and types and gives a plain, correct plan. The optimizer's passes then rewrite it.

mod bind;
mod build;
mod explain;
mod files;
mod fold;
mod metadata;
mod optimize;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

pub use bind::{Expansion, Macro};
pub use explain::explain;
use hivelet_parser::{Source, ast};
use hivelet_serde::function::{Context, Functions};
use hivelet_serde::{Block, Column, Result, Schema};
pub use metadata::{ChoosePartitions, ListFiles, Metadata, Relation, Table, View};
pub use optimize::pass_names;

use self::bind::{Binder, Rows};
use self::files::ScanSource;
use crate::execution::evaluate;
use crate::plan::Plan;

/// Plans the queries of one statement.
pub struct Planner<'a> {
    metadata: &'a dyn Metadata,
    functions: &'a Functions,
    context: &'a Context,
    source: Source<'a>,
    /// What each scan reads, by its name in the plan.
    scans: RefCell<HashMap<String, ScanSource<'a>>>,
    /// How many queries have been bound, counting each use of a view or `WITH` query.
    queries: Cell<usize>,
    /// The same for operations and columns.
    parts: Cell<usize>,
    /// How many operators are being bound, over all the queries around the present one.
    operators: Cell<usize>,
    /// How many names Hive would have made up for the results of set operations.
    unions: Cell<usize>,
    /// While a view's query is bound: for the start and end of each name, how it is spelt out.
    spellings: RefCell<Option<BTreeMap<(usize, usize), String>>>,
}

/// A plan that is ready to run.
#[derive(Clone, Debug)]
pub struct Planned {
    /// The operators.
    pub plan: Plan,
    /// The names and types of the output. Names may repeat.
    pub columns: Schema,
    /// The names as Hive prints them above the rows.
    pub headings: Vec<String>,
}

/// A query whose rows are written somewhere.
#[derive(Clone, Copy, Debug)]
pub struct Insert<'a> {
    /// The query.
    pub query: &'a ast::Query,
    /// The name of the table and, for each column that the query must supply, its default value in its type.
    /// With none, any columns will do.
    pub target: Option<(&'a str, &'a [Column])>,
}

impl<'a> Planner<'a> {
    /// A planner for the statement in `source`.
    pub fn new(metadata: &'a dyn Metadata, functions: &'a Functions, context: &'a Context, source: Source<'a>) -> Self {
        let (scans, queries, parts, operators, unions, spellings) = Default::default();
        Self { metadata, functions, context, source, scans, queries, parts, operators, unions, spellings }
    }

    /// Plans a query, and lists the files that it reads.
    pub fn query(&self, query: &ast::Query) -> Result<Planned> {
        self.finish(Binder::new(self).query(query)?)
    }

    /// Checks a query and gives its columns, without listing any files.
    pub fn columns(&self, query: &ast::Query) -> Result<Schema> {
        Ok(Binder::new(self).query(query)?.scope.schema())
    }

    /// Plans each branch of an `INSERT`. They all see `with`, and all read `from` if it is given.
    pub fn insert(
        &self,
        with: &[ast::Cte],
        from: Option<&ast::FromClause>,
        branches: &[Insert],
    ) -> Result<Vec<Planned>> {
        Binder::new(self).with(with, |binder| {
            let source = from.map(|from| binder.tables(from)).transpose()?;
            let mut input = source.clone();
            if let (Some(input), 2..) = (&mut input, branches.len()) {
                input.plan.replace(|plan| Plan::Shared(Arc::new(plan)));
            }
            let mut bound =
                branches.iter().map(|branch| binder.insert(input.clone(), branch)).collect::<Result<Vec<_>>>()?;
            if let (Some(source), 2..) = (source, branches.len()) {
                optimize::optimize_source(
                    source.plan,
                    &mut Vec::from_iter(bound.iter_mut().map(|rows| &mut rows.plan)),
                    self,
                )?;
            }
            bound.into_iter().map(|rows| self.finish(rows)).collect()
        })
    }

    /// Plans the positions of those of `rows` that the `WHERE`, `ORDER BY` and `LIMIT` of `query` choose.
    pub(crate) fn choose(&self, columns: &Schema, rows: Block, query: &ast::Query) -> Result<Planned> {
        self.finish(Binder::new(self).choose(columns, rows, query)?)
    }

    /// The value of an expression that reads no table, as a column of one row.
    pub fn constant(&self, expr: &ast::Expr) -> Result<Column> {
        evaluate(&Binder::new(self).constant(expr)?, &Block::new(Vec::new(), 1))
    }

    fn finish(&self, Rows { mut plan, scope }: Rows) -> Result<Planned> {
        optimize::optimize(&mut plan, self)?;
        let headings = scope.headings(self.flag("hive.resultset.use.unique.column.names", true));
        Ok(Planned { plan, columns: scope.schema(), headings })
    }

    fn flag(&self, setting: &str, default: bool) -> bool {
        self.metadata.setting(setting).map_or(default, |value| value.trim().eq_ignore_ascii_case("true"))
    }

    /// Whether strict mode, or one of these `hive.strict.checks` alone, is on.
    fn is_strict(&self, checks: &[&str]) -> bool {
        match self.metadata.setting("hive.mapred.mode") {
            Some(mode) if !mode.is_empty() => mode.trim().eq_ignore_ascii_case("strict"),
            _ => checks.iter().any(|check| self.flag(&format!("hive.strict.checks.{check}"), false)),
        }
    }
}
