//! One `SELECT`, clause by clause.

use std::collections::HashSet;

use hivelet_parser::Span;
use hivelet_parser::ast::{self, ExprKind, Literal};
use hivelet_serde::java::Regex;
use hivelet_serde::limits::COLUMNS;
use hivelet_serde::{Error, Result};

use super::call::sort_key;
use super::expr::Clause;
use super::grouping::nth;
use super::scope::{Entry, Reach, Scope};
use super::stage::{Slot, Stage};
use super::{Binder, Rows};
use crate::plan::{Expr, Limit, Plan, Sort, SortKey};

/// A bound entry of a select list.
struct Item {
    entry: Entry,
    expr: Expr,
    span: Span,
}

impl Binder<'_, '_> {
    /// Applies `select`, and the ordering and limit of its `query`, to the rows of its `FROM`.
    pub(super) fn select(self, input: Rows, select: &ast::Select, query: &ast::Query) -> Result<Rows> {
        let mut stage = Stage::new(self, self.lateral_views(input, &select.lateral_views)?);
        (stage.windows, stage.written_keys) = (&select.windows, &select.group_by);
        self.quote(select.items.iter().flat_map(|item| &item.aliases));
        if let Some(filter) = &select.filter {
            let condition = stage.bind_condition(filter, Clause::Row("WHERE"))?;
            self.at(filter.span, stage.filter(condition))?;
        }
        let grouping_sets = stage.bind_group_by(select, query.span)?;
        let (mut items, generator) = match &select.items[..] {
            [item] if stage.is_table_call(&item.expr) => {
                (Vec::new(), Some((item, stage.table_call(&item.expr, false, Clause::Select)?)))
            }
            items => (stage.select_list(items)?, None),
        };
        stage.name_items(&mut items);
        let having = select.having.as_ref().map(|expr| stage.bind_condition(expr, Clause::Having)).transpose()?;
        let qualify = select.qualify.as_ref().map(|expr| stage.bind_condition(expr, Clause::Qualify)).transpose()?;
        let makes_new_rows = generator.is_some() || select.transform.is_some();
        let order = if makes_new_rows { Vec::new() } else { stage.bind_order(query, &items)? };

        let aggregates = stage.slots.iter().any(|slot| matches!(slot, Slot::Aggregate(_)));
        if aggregates || !stage.keys.is_empty() || !grouping_sets.is_empty() {
            self.at(query.span, stage.group(grouping_sets))?;
        }
        for (expr, condition) in select.having.iter().zip(having).chain(select.qualify.iter().zip(qualify)) {
            self.at(expr.span, stage.filter(condition))?;
        }
        if select.distinct && generator.is_none() {
            stage.place_items(&items)?;
            stage.distinct(items.iter().map(|item| item.expr.clone()).collect())?;
        }
        if let Some((item, lateral)) = generator {
            let mut scope = self.at(item.expr.span, stage.generate(lateral, 0))?;
            let ExprKind::Call(call) = &item.expr.kind else { unreachable!("it was bound as a call") };
            let alias = ast::TableAlias { name: call.name.clone(), columns: item.aliases.clone() };
            self.at(item.expr.span, scope.rename(&alias))?;
            scope.qualify(None);
            let outputs = stage.plan.outputs();
            let plan = if select.distinct { stage.plan.distinct(outputs) } else { stage.plan };
            return self.ordered(Rows { plan, scope }, query);
        }
        match &select.transform {
            Some(transform) => {
                let inputs = stage.place_items(&items)?;
                self.ordered(super::transform::transform(stage.plan.project(inputs), transform), query)
            }
            None => stage.finish(items, &order, query),
        }
    }

    /// Applies the ordering and limit of `query` to rows that are not a plain `SELECT`'s.
    pub(super) fn ordered(self, rows: Rows, query: &ast::Query) -> Result<Rows> {
        let mut stage = Stage::new(self, rows);
        let items: Vec<_> = (0..stage.scope.len()).map(|index| stage.column_item(index, query.span)).collect();
        let order = stage.bind_order(query, &items)?;
        if stage.slots.iter().any(|slot| matches!(slot, Slot::Aggregate(_))) {
            return Err(self.error(query.order_by[0].expr.span, "these rows can be sorted only by their columns"));
        }
        stage.finish(items, &order, query)
    }
}

impl Stage<'_, '_> {
    fn select_list(&mut self, written: &[ast::SelectItem]) -> Result<Vec<Item>> {
        let (mut items, mut casts) = (Vec::new(), Vec::new());
        for (position, ast::SelectItem { expr, aliases }) in written.iter().enumerate() {
            if let Some(columns) = self.expansion(expr)? {
                self.binder.spell_columns(expr.span, columns.iter().map(|&index| &self.scope[index]));
                items.extend(columns.into_iter().map(|index| self.column_item(index, expr.span)));
                continue;
            }
            let windows = self.window_count;
            let bound = self.bind(expr, Clause::Select)?;
            if let ([], ExprKind::Cast(_), [operand]) = (&aliases[..], &expr.kind, &expr.args[..])
                && let ExprKind::Name(name) | ExprKind::Field(ast::Ident { name, .. }) = &operand.kind
                && bound.args.first().unwrap_or(&bound).as_column().is_some()
            {
                casts.push((items.len(), name));
            }
            let (table, name) = match (&aliases[..], &expr.kind) {
                ([_, second, ..], _) => {
                    return Err(self.binder.error(second.span, "only a table function has several names"));
                }
                ([alias], _) => (None, alias.name.clone()),
                ([], ExprKind::Name(name)) => (None, name.clone()),
                ([], ExprKind::Field(field)) => {
                    let column = bound.as_column().and_then(|index| self.scope.get(index));
                    (column.and_then(|column| column.table.clone()), field.name.clone())
                }
                ([], ExprKind::Call(call)) if call.over.is_some() => {
                    (None, format!("{}_window_{windows}", call.name.name))
                }
                ([], _) => {
                    // Once a `*` before it is spelt out, its place would give it another name.
                    if items.len() != position && casts.last().is_none_or(|&(index, _)| index != items.len()) {
                        self.binder.spell(Span { start: expr.span.end, ..expr.span }, || format!(" AS `_c{position}`"));
                    }
                    (None, format!("_c{position}"))
                }
            };
            let entry = Entry { table, ..Entry::new(name, bound.data_type.clone()) };
            items.push(Item { entry, expr: bound, span: expr.span });
        }
        if items.len() > COLUMNS.most {
            let cause = format!("a select list may have at most {} columns", COLUMNS.most);
            return Err(self.binder.limit(written[0].expr.span, cause));
        }
        // The cast of a column takes the column's name, if that is free.
        let mut taken: HashSet<_> = items.iter().map(|item| item.entry.field.name.clone()).collect();
        for (index, name) in casts {
            if taken.insert(name.clone()) {
                items[index].entry.field.name.clone_from(name);
            }
        }
        Ok(items)
    }

    /// Lets the later clauses use the items by name. `ORDER BY r` must see the same `rand()` as the select list.
    fn name_items(&mut self, items: &mut [Item]) {
        for item in items {
            if item.expr.is_volatile() {
                item.expr = self.reusable(item.expr.clone());
            }
            self.aliases.entry(item.entry.field.name.clone()).or_default().push(item.expr.clone());
        }
    }

    fn column_item(&self, index: usize, span: Span) -> Item {
        Item { entry: Entry { reach: Reach::Any, ..self.scope[index].clone() }, expr: self.scope.column(index), span }
    }

    /// The columns that `expr` stands for, if it is a `*` or a regular expression in backticks.
    fn expansion(&self, expr: &ast::Expr) -> Result<Option<Vec<usize>>> {
        let (table, span) = match (&expr.kind, expr.args.first()) {
            (ExprKind::Star(table), _) => return self.star(expr.span, table.as_ref()).map(Some),
            (ExprKind::Name(_), _) => (None, expr.span),
            (ExprKind::Field(name), Some(ast::Expr { kind: ExprKind::Name(table), .. })) => (Some(&**table), name.span),
            _ => return Ok(None),
        };
        let quoted = self.binder.source.slice(span).strip_prefix('`').and_then(|text| text.strip_suffix('`'));
        let Some(pattern) = quoted.filter(|text| text.contains(|c: char| !c.is_alphanumeric() && c != '_')) else {
            return Ok(None);
        };
        let quoting = self.binder.planner.metadata.setting("hive.support.quoted.identifiers");
        if !quoting.is_some_and(|quoting| quoting.eq_ignore_ascii_case("none")) {
            return Ok(None);
        }
        let matching = Regex::whole(&format!("(?i){pattern}")).and_then(|regex| {
            let mut columns = Vec::new();
            for index in self.scope.star(table) {
                columns.extend(regex.is_match(self.scope[index].field.name.as_bytes())?.then_some(index));
            }
            if columns.is_empty() { Err(Error::invalid("no column matches this pattern")) } else { Ok(Some(columns)) }
        });
        self.binder.at(span, matching)
    }

    /// The columns of `*` or `table.*`.
    pub(super) fn star(&self, span: Span, table: Option<&ast::Ident>) -> Result<Vec<usize>> {
        match (self.scope.star(table.map(|table| table.name.as_str())), table) {
            (columns, _) if !columns.is_empty() => {
                self.binder.at(span, self.binder.count_parts(columns.len())).map(|()| columns)
            }
            (_, Some(table)) => self.binder.at(span, Err(self.scope.unknown_table(&table.name))),
            (_, None) => Err(self.binder.error(span, "* needs a FROM clause")),
        }
    }

    /// One process is one reducer: `SORT BY` gives a total order, and `DISTRIBUTE BY` is only checked.
    fn bind_order(&mut self, query: &ast::Query, items: &[Item]) -> Result<Vec<SortKey>> {
        self.bind_all(&query.distribute_by, Clause::OrderBy)?;
        let (binder, planner) = (self.binder, self.binder.planner);
        if let (Some(key), false, None) = (query.order_by.first(), query.partial_order, query.limit)
            && planner.is_strict(&["large.query", "orderby.no.limit"])
        {
            return Err(binder.error(key.expr.span, "in strict mode, ORDER BY needs a LIMIT"));
        }
        let mut keys = Vec::new();
        for key in &query.order_by {
            let expr = match key.expr.kind {
                ExprKind::Literal(Literal::Int(position)) if planner.flag("hive.orderby.position.alias", true) => {
                    binder.at(key.expr.span, nth(items, position))?.expr.clone()
                }
                _ => self.bind(&key.expr, Clause::OrderBy)?,
            };
            keys.push(sort_key(expr, key));
        }
        Ok(keys)
    }

    fn place_items(&mut self, items: &[Item]) -> Result<Vec<Expr>> {
        let binder = self.binder;
        let mut placed = Vec::with_capacity(items.len());
        for item in items {
            let result = self.place(&item.expr).map_err(|error| self.with_position_hint(error));
            placed.push(binder.at(item.span, result)?);
        }
        Ok(placed)
    }

    fn with_position_hint(&self, error: Error) -> Error {
        if self.grouped_by.is_none() || !self.keys.iter().any(|key| key.value().and_then(|key| key.as_i64()).is_some())
        {
            return error;
        }
        Error::invalid(format!(
            "{error}; a number in GROUP BY is a position after SET hive.groupby.position.alias=true"
        ))
    }

    fn finish(mut self, items: Vec<Item>, order: &[SortKey], query: &ast::Query) -> Result<Rows> {
        let exprs = self.place_items(&items)?;
        let mut keys = Vec::new();
        for (key, written) in order.iter().zip(&query.order_by).filter(|(key, _)| key.expr.as_constant().is_none()) {
            let placed = self.place(&key.expr);
            keys.push(SortKey { expr: self.binder.at(written.expr.span, placed)?, ..*key });
        }
        let mut plan = self.plan;
        if !keys.is_empty() {
            plan = Plan::Sort(Box::new(plan), Sort { keys, limit: None });
        }
        if let Some(count) = query.limit {
            let [offset, count] = [query.offset, count].map(|rows| usize::try_from(rows).unwrap_or(usize::MAX));
            plan = Plan::Limit(Box::new(plan), Limit { offset, count });
        }
        Ok(Rows { plan: plan.project(exprs), scope: items.into_iter().map(|item| item.entry).collect::<Scope>() })
    }
}
