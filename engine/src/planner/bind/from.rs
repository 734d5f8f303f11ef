//! `FROM`: joins and lateral views.

use std::collections::BTreeMap;

use hivelet_parser::ast::{self, TableSource};
use hivelet_serde::{Error, Result};

use super::expr::Clause;
use super::scope::{Entry, Reach, Scope};
use super::stage::Stage;
use super::typing::coalesce;
use super::{Binder, Rows};
use crate::plan::{Expr, JoinKind, Plan};

impl Binder<'_, '_> {
    pub(in crate::planner) fn tables(self, from: &ast::FromClause) -> Result<Rows> {
        let mut rows = self.table_ref(&from.first)?;
        for join in &from.joins {
            rows = self.join(rows, self.table_ref(&join.table)?, join)?;
            self.check_height(&rows.plan, join.table.span)?;
        }
        Ok(rows)
    }

    fn table_ref(self, table: &ast::TableRef) -> Result<Rows> {
        let mut rows = match &table.source {
            TableSource::Named(name) => self.named(name, table)?,
            TableSource::Path(path) => self.path(path, table)?,
            TableSource::Joined(from) => self.tables(from)?,
            TableSource::Query(query) => {
                let mut rows = self.query(query)?;
                rows.scope.qualify(None);
                self.sampled(rows, table, None)?
            }
        };
        if let Some(alias) = &table.alias {
            self.quote([&alias.name]);
            self.at(alias.name.span, rows.scope.rename(alias))?;
        }
        self.lateral_views(rows, &table.lateral_views)
    }

    pub(super) fn lateral_views(self, mut rows: Rows, views: &[ast::LateralView]) -> Result<Rows> {
        for view in views {
            self.quote([&view.alias.name].into_iter().chain(&view.alias.columns));
            let mut stage = Stage::new(self, rows);
            let lateral = stage.table_call(&view.call, view.outer, Clause::Row("LATERAL VIEW"))?;
            let mut generated = self.at(view.call.span, stage.generate(lateral, stage.scope.len()))?;
            self.at(view.alias.name.span, generated.rename(&view.alias))?;
            rows = Rows { plan: stage.plan, scope: stage.scope.followed_by(generated) };
            self.check_height(&rows.plan, view.call.span)?;
        }
        Ok(rows)
    }

    fn join(self, left: Rows, right: Rows, join: &ast::Join) -> Result<Rows> {
        let named = |entry: &Entry| entry.table.clone().filter(|table| left.scope.has_table(table));
        if let Some(alias) = &join.table.alias
            && let Some(table) = right.scope.first().and_then(named)
        {
            return Err(self.error(alias.name.span, format!("two tables are called {table}; give one another alias")));
        }
        let kind = match join.kind {
            ast::JoinKind::Inner => JoinKind::Inner,
            ast::JoinKind::Left => JoinKind::Left,
            ast::JoinKind::Right => JoinKind::Right,
            ast::JoinKind::Full => JoinKind::Full,
            ast::JoinKind::Semi => JoinKind::Semi,
            ast::JoinKind::Anti => JoinKind::Anti,
        };
        let left_width = left.scope.len();
        let mut pairs = Vec::new();
        for name in &join.using {
            let find = |scope: &Scope| {
                let found =
                    scope.find(None, &name.name).transpose().unwrap_or_else(|| Err(scope.unknown(None, &name.name)));
                self.at(name.span, found)
            };
            pairs.push([find(&left.scope)?, left_width + find(&right.scope)?]);
        }
        let mut stage = Stage::new(self, Rows { plan: Plan::default(), scope: left.scope.followed_by(right.scope) });
        let mut conditions = Vec::new();
        for (pair, name) in pairs.iter().zip(&join.using) {
            conditions.push(self.at(name.span, self.call("=", pair.map(|index| stage.scope.column(index)).into()))?);
        }
        let mut sides = [left.plan, right.plan];
        if let Some(on) = &join.on {
            let condition = stage.bind_condition(on, Clause::Row("ON"))?;
            if kind == JoinKind::Inner && !stage.slots.is_empty() {
                let [left, right] = sides;
                stage.plan = left.join(kind, right, Vec::new(), Vec::new());
                self.at(on.span, stage.filter(condition))?;
                return Ok(Rows { plan: stage.plan.pick(0..stage.scope.len()), scope: stage.scope });
            }
            conditions.push(self.at(on.span, stage.before_join(condition, &mut sides))?);
        }
        let ([left, right], mut scope) = (sides, stage.scope);
        let right_start = left.width();
        if matches!(kind, JoinKind::Semi | JoinKind::Anti) {
            scope.truncate(left_width);
        }
        let columns = (0..left_width).chain(right_start..).take(scope.len());
        let rows = Rows { plan: left.join(kind, right, Vec::new(), conditions).pick(columns), scope };
        self.at(join.table.span, merge_keys(rows, &pairs, kind))
    }
}

impl Stage<'_, '_> {
    /// The `condition` of an outer or semi join. Each of its subqueries becomes a new column of the side that it reads.
    fn before_join(&mut self, condition: Expr, sides: &mut [Plan; 2]) -> Result<Expr> {
        let mut condition = self.written_out(condition)?;
        let (left_width, width) = (sides[0].width(), self.scope.len());
        let own = |column: usize| if column < left_width { (0, column) } else { (1, column - left_width) };
        let mut places: BTreeMap<_, _> = (0..width).map(|column| (column, own(column))).collect();
        for column in condition.columns().into_iter().filter(|&column| column >= width) {
            let on_side = |side: usize| {
                self.positions.fill(None);
                places
                    .range(..width)
                    .for_each(|(&at, place)| self.positions[at] = (place.0 == side).then_some(place.1));
                self.plan = sides[side].clone();
                Some((side, self.compute(column).ok()?))
            };
            let Some((side, position)) = [1, 0].into_iter().find_map(on_side) else {
                return Err(Error::unsupported("a subquery in the ON of an outer or semi join may read only one side"));
            };
            sides[side] = std::mem::take(&mut self.plan);
            places.insert(column, (side, position));
        }
        let right_start = sides[0].width();
        condition.renumber(&|column| places[&column].0 * right_start + places[&column].1);
        Ok(condition)
    }
}

/// `USING` puts one column for each pair of keys before all others.
fn merge_keys(Rows { plan, mut scope }: Rows, pairs: &[[usize; 2]], kind: JoinKind) -> Result<Rows> {
    if pairs.is_empty() || matches!(kind, JoinKind::Semi | JoinKind::Anti) {
        return Ok(Rows { plan, scope });
    }
    let (mut exprs, mut entries) = (Vec::new(), Vec::new());
    for &[left, right] in pairs {
        let key = match kind {
            JoinKind::Full => coalesce(vec![scope.column(left), scope.column(right)])?,
            JoinKind::Right => scope.column(right),
            _ => scope.column(left),
        };
        entries.push(Entry::new(&scope[left].field.name, key.data_type.clone()));
        exprs.push(key);
        (scope[left].reach, scope[right].reach) = (Reach::Qualified, Reach::Qualified);
    }
    exprs.extend(plan.outputs());

    Ok(Rows { plan: plan.project(exprs), scope: Scope::from_iter(entries).followed_by(scope) })
}
