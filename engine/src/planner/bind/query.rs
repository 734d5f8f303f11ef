//! Whole queries, `WITH`, and the casts of `INSERT`.

use std::collections::HashSet;

use hivelet_parser::ast::{self, QueryBody};
use hivelet_serde::{Block, Column, DataType, Result, Schema};

use super::scope::{Entry, Reach, Scope};
use super::typing::cast;
use super::{Binder, Chain, Rows};
use crate::plan::Plan;
use crate::planner::Insert;

impl<'a> Binder<'_, 'a> {
    pub(in crate::planner) fn query(self, query: &ast::Query) -> Result<Rows> {
        self.query_over(None, query, None)
    }

    /// Runs `bind` with the queries of a `WITH` clause in sight.
    pub(in crate::planner) fn with<T>(
        self,
        ctes: &[ast::Cte],
        bind: impl FnOnce(Binder<'_, 'a>) -> Result<T>,
    ) -> Result<T> {
        let mut defined = HashSet::new();
        for ast::Cte { alias: ast::TableAlias { name, .. }, .. } in ctes {
            if !defined.insert(&name.name) {
                return Err(self.error(name.span, format!("WITH defines {} twice", name.name)));
            }
        }
        bind(Binder { ctes: Some(&Chain { here: ctes, around: self.ctes }), ..self })
    }

    /// The rows of the `WITH` query of this name, if there is one. It sees those that were defined before it.
    pub(super) fn cte(self, name: &str) -> Option<Result<Rows>> {
        Chain::links(self.ctes).find_map(|link| {
            let index = link.here.iter().position(|cte| cte.alias.name.name == name)?;
            let (earlier, cte) = (Chain { here: &link.here[..index], around: link.around }, &link.here[index]);
            Some(Binder { ctes: Some(&earlier), outer: None, ..self }.query(&cte.query).and_then(|mut rows| {
                self.at(cte.alias.name.span, rows.scope.rename(&cte.alias))?;
                Ok(rows)
            }))
        })
    }

    /// The rows of one branch of an `INSERT`, in the types of its target.
    pub(in crate::planner) fn insert(self, source: Option<Rows>, insert: &Insert) -> Result<Rows> {
        let Rows { plan, mut scope } =
            self.query_over(source, insert.query, insert.target.map(|(_, wanted)| wanted))?;
        let Some((table, defaults)) = insert.target else { return Ok(Rows { plan, scope }) };
        let span = insert.query.span;
        if scope.len() != defaults.len() {
            let (wanted, given) = (defaults.len(), scope.len());
            return Err(self.error(span, format!("{table} needs {wanted} columns here, but the query gives {given}")));
        }
        let mut exprs = Vec::new();
        for (index, (column, data_type)) in
            plan.outputs().into_iter().zip(defaults.iter().map(Column::data_type)).enumerate()
        {
            let context = |error: hivelet_serde::Error| error.context(format!("value {} for {table}", index + 1));
            exprs.push(self.at(span, cast(column, data_type).map_err(context))?);
            scope[index].field.data_type = data_type.clone();
        }
        Ok(Rows { plan: plan.project(exprs), scope })
    }

    /// The positions of those of `rows` that a query with no columns and no `FROM` chooses, in its order.
    pub(in crate::planner) fn choose(self, columns: &Schema, rows: Block, query: &ast::Query) -> Result<Rows> {
        // No name that a statement can spell is empty.
        let name = ast::Expr { kind: ast::ExprKind::Name(String::new()), args: Vec::new(), span: query.span };
        let mut query = query.clone();
        if let QueryBody::Select(select) = &mut query.body {
            select.items = vec![ast::SelectItem { expr: name, aliases: Vec::new() }];
        }
        let (count, mut scope) = (rows.len(), Scope::of(columns.iter()));
        scope.push(Entry { reach: Reach::Name, ..Entry::new("", DataType::BigInt) });
        let positions = Column::collect(&DataType::BigInt, 0..count as i64);
        let plan = Plan::Values(Block::new(rows.into_columns().into_iter().chain([positions]).collect(), count));
        self.query_over(Some(Rows { plan, scope }), &query, None)
    }

    /// `source` serves a `SELECT` with no `FROM`, and `defaults` give a `VALUES` its types.
    fn query_over(self, source: Option<Rows>, query: &ast::Query, defaults: Option<&[Column]>) -> Result<Rows> {
        let rows = self.descend(query.span)?.with(&query.with, |binder| match &query.body {
            QueryBody::Select(select) => {
                let input = match (&select.from, source) {
                    (Some(from), _) => binder.tables(from)?,
                    (None, Some(source)) => source,
                    (None, None) => Rows::one(),
                };
                binder.select(input, select, query)
            }
            QueryBody::Values(rows) => binder.ordered(binder.values(rows, defaults)?, query),
            QueryBody::Compound(first, operations) => {
                let mut rows = binder.compound(binder.query_over(source, first, None)?, operations)?;
                binder.name_union(&mut rows.scope, operations, query);
                binder.ordered(rows, query)
            }
        })?;
        self.check_height(&rows.plan, query.span)?;
        Ok(rows)
    }
}

impl Rows {
    /// One row with no columns.
    pub(super) fn one() -> Self {
        Self { plan: Plan::one_row(), scope: Scope::default() }
    }
}
