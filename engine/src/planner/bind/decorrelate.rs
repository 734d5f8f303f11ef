//! Takes the references to the outer query out of a subquery, so that it runs once and is joined.
//!
//! A filter that reads the outer row is lifted to the top, where it becomes the join's condition. Past an aggregate
//! or a window only equalities can be lifted, as extra keys. For anything else the subquery is joined with the
//! *domain*, the distinct outer values that it reads, and what is lifted is the equality with those.

use hivelet_serde::{DataType, Error, Result};

use super::Binder;
use super::typing::folded;
use crate::plan::{Aggregate, AggregateCall, Expr, JoinKind, Limit, Op, Plan};

/// A subquery that no longer reads the outer row.
pub(super) struct Lifted {
    /// Its first columns are the subquery's. Any others serve the conditions.
    pub plan: Plan,
    /// The rows of `plan` that meet these for an outer row are the subquery's rows for it.
    pub conditions: Vec<Expr>,
}

pub(super) struct Decorrelator<'d, 'a> {
    pub binder: Binder<'d, 'a>,
    pub outer: &'d Plan,
}

fn reads_outer(expr: &Expr) -> bool {
    expr.contains(&|expr| matches!(expr.op, Op::Outer(..)))
}

impl Plan {
    pub(super) fn is_correlated(&self) -> bool {
        self.exprs().into_iter().any(reads_outer) || self.inputs().into_iter().any(Self::is_correlated)
    }
}

impl Decorrelator<'_, '_> {
    pub(super) fn lift(&self, plan: Plan) -> Result<Lifted> {
        if !plan.is_correlated() {
            return Ok(Lifted { plan, conditions: Vec::new() });
        }
        match plan {
            Plan::Filter(input, condition) => {
                let Lifted { plan, mut conditions } = self.lift(*input)?;
                let (correlated, local): (Vec<_>, Vec<_>) =
                    condition.into_conjuncts().into_iter().partition(reads_outer);
                conditions.extend(correlated);
                Ok(Lifted { plan: plan.filter(local), conditions })
            }
            Plan::Project(input, mut exprs) => {
                let Lifted { plan, conditions } =
                    self.localize(self.lift(*input)?, exprs.iter_mut().collect(), false)?;
                let width = exprs.len();
                exprs.extend(plan.outputs());
                let conditions =
                    conditions.into_iter().map(|condition| condition.renumbered(|index| width + index)).collect();
                Ok(Lifted { plan: plan.project(exprs), conditions })
            }
            Plan::Aggregate(input, aggregate) if plan.is_one_aggregate_row() => self.lift_one_row(*input, aggregate),
            Plan::Aggregate(input, aggregate) => self.lift_aggregate(*input, aggregate),
            Plan::Sort(input, _) => self.lift(*input),
            Plan::Limit(input, limit) => self.lift_limit(*input, limit),
            Plan::Join(left, right, mut join) if join.kind == JoinKind::Inner && join.condition.is_some() => {
                let condition = join.condition.take();
                self.lift(Plan::Join(left, right, join).filter(condition))
            }
            Plan::Join(..) | Plan::Window(..) | Plan::Lateral(..) => self.lift_from_first_input(plan),
            Plan::Union(inputs) => self.lift_union(inputs),
            _ => Err(unsupported()),
        }
    }

    /// An outer row with no rows to aggregate gets no group, even where there is no `GROUP BY`.
    pub(super) fn lift_aggregate(&self, input: Plan, mut aggregate: Aggregate) -> Result<Lifted> {
        let args = aggregate.calls.iter_mut().flat_map(|call| &mut call.args);
        let exprs = aggregate.keys.iter_mut().chain(args).collect();
        let Lifted { plan, mut conditions } = self.localize(self.lift(input)?, exprs, true)?;
        let first = aggregate.keys.len();
        let added = first..first + conditions.len();
        let width = aggregate.key_width() + aggregate.calls.len();
        for (condition, position) in conditions.iter_mut().zip(width..) {
            let inner = inner_side(condition).ok_or_else(unsupported)?;
            let key = Expr::column(position, inner.data_type.clone());
            aggregate.keys.push(std::mem::replace(inner, key));
        }
        aggregate.grouping_sets.iter_mut().for_each(|set| set.keys.extend(added.clone()));
        let order = (0..first).chain(added.end..width + added.len()).chain(added);
        Ok(Lifted { plan: Plan::Aggregate(Box::new(plan), aggregate).pick(order), conditions })
    }

    /// An aggregate with no `GROUP BY` has a row for every value of the domain.
    fn lift_one_row(&self, input: Plan, aggregate: Aggregate) -> Result<Lifted> {
        let calls = aggregate.calls.clone();
        let Lifted { plan, mut conditions } = self.lift_aggregate(input, aggregate)?;
        let width = plan.width();
        let (domain, lifted) = self.domain(conditions.iter_mut().collect(), width)?;
        let plan = plan.join(JoinKind::Right, domain, Vec::new(), conditions);
        let exprs = empty_results(&calls)?.into_iter().chain(plan.outputs().into_iter().skip(calls.len())).collect();
        Ok(Lifted { plan: plan.project(exprs), conditions: lifted })
    }

    /// Numbers the rows for each outer value, and keeps those in range.
    fn lift_limit(&self, input: Plan, limit: Limit) -> Result<Lifted> {
        let (input, mut order_by) = match input {
            Plan::Sort(input, sort) => (*input, sort.keys),
            input => (input, Vec::new()),
        };
        let exprs = order_by.iter_mut().map(|key| &mut key.expr).collect();
        let Lifted { plan, mut conditions } = self.localize(self.lift(input)?, exprs, true)?;
        let partition_by = conditions.iter_mut().filter_map(inner_side).map(|key| key.clone()).collect();
        let plan = self.binder.numbered(plan, partition_by, order_by)?;
        let number = plan.outputs().swap_remove(plan.width() - 1);
        let bound = |comparison, rows: usize| {
            let rows = Expr::literal(i64::try_from(rows).unwrap_or(i64::MAX), DataType::BigInt);
            self.binder.call(comparison, vec![number.clone(), rows])
        };
        let range = [bound(">", limit.offset)?, bound("<=", limit.offset.saturating_add(limit.count))?];
        Ok(Lifted { plan: plan.filter(range), conditions })
    }

    /// Joins every input with one domain, so that they all gain the same columns.
    fn lift_union(&self, mut inputs: Vec<Plan>) -> Result<Lifted> {
        let (width, mut read) = (inputs[0].width(), Vec::new());
        for input in &mut inputs {
            input.rewrite_exprs(&mut |expr| {
                if matches!(expr.op, Op::Outer(..)) && !read.contains(expr) {
                    read.push(expr.clone());
                }
            });
        }
        for input in &mut inputs {
            let Lifted { plan, mut conditions } = self.lift(std::mem::take(input))?;
            let first = plan.width();
            let (domain, _) = self.domain(read.clone().iter_mut().chain(&mut conditions).collect(), first)?;
            let joined = plan.join(JoinKind::Inner, domain, Vec::new(), conditions);
            *input = joined.pick((0..width).chain(first..first + read.len()));
        }
        let (_, conditions) = self.domain(read.iter_mut().collect(), width)?;
        Ok(Lifted { plan: Plan::Union(inputs), conditions })
    }

    /// For an operator that gives its first input's columns and then its own.
    fn lift_from_first_input(&self, mut plan: Plan) -> Result<Lifted> {
        let (width, input_width) = (plan.width(), plan.inputs()[0].width());
        let mut right_conditions = Vec::new();
        if let Plan::Join(left, right, join) = &mut plan {
            let right_is_correlated = right.is_correlated();
            match join.kind {
                JoinKind::Inner => {
                    Lifted { plan: **right, conditions: right_conditions } = self.lift(std::mem::take(right))?
                }
                JoinKind::Right | JoinKind::Full if left.is_correlated() || join.condition.iter().any(reads_outer) => {
                    return Err(unsupported());
                }
                _ if right_is_correlated => return Err(unsupported()),
                _ => {}
            }
        }
        let input = self.lift(std::mem::take(plan.inputs_mut()[0]))?;
        // The input grows, so a join's condition parks the right side's columns out of the way meanwhile.
        const PARKED: usize = usize::MAX / 2;
        if let Plan::Join(_, _, join) = &mut plan {
            join.condition
                .iter_mut()
                .for_each(|on| on.renumber(&|index| if index < input_width { index } else { PARKED + index }));
        }
        let is_window = matches!(plan, Plan::Window(..));
        let Lifted { plan: input, mut conditions } = self.localize(input, plan.exprs_mut(), is_window)?;
        let added = input.width() - input_width;
        *plan.inputs_mut()[0] = input;
        match &mut plan {
            Plan::Join(_, _, join) => {
                join.condition
                    .iter_mut()
                    .for_each(|on| on.renumber(&|index| if index < PARKED { index } else { index - PARKED + added }));
            }
            Plan::Window(_, window) => {
                window.partition_by.extend(conditions.iter_mut().filter_map(inner_side).map(|key| key.clone()))
            }
            _ => {}
        }
        let total = plan.width();
        let own = width - input_width;
        let moved = |index: usize| if index < input_width { index } else { index + own };
        let mut conditions: Vec<_> = conditions.into_iter().map(|condition| condition.renumbered(moved)).collect();
        let moved = |index: usize| input_width + index + if index < own { 0 } else { added };
        conditions.extend(right_conditions.into_iter().map(|condition| condition.renumbered(moved)));
        let extra = input_width..input_width + added;
        let order = (0..input_width).chain(extra.end..width + added).chain(extra).chain(width + added..total);
        Ok(Lifted { plan: plan.pick(order), conditions })
    }

    /// Makes `exprs` independent of the outer row, and if `as_keys`, makes every condition an equality.
    fn localize(
        &self,
        Lifted { plan, mut conditions }: Lifted,
        exprs: Vec<&mut Expr>,
        as_keys: bool,
    ) -> Result<Lifted> {
        let liftable = !as_keys || conditions.iter_mut().all(|condition| inner_side(condition).is_some());
        if liftable && !exprs.iter().any(|expr| reads_outer(expr)) {
            return Ok(Lifted { plan, conditions });
        }
        let mut exprs: Vec<_> = exprs.into_iter().map(|expr| &mut *expr).collect();
        exprs.extend(&mut conditions);
        let (domain, lifted) = self.domain(exprs, plan.width())?;
        Ok(Lifted { plan: plan.join(JoinKind::Inner, domain, Vec::new(), conditions), conditions: lifted })
    }

    /// The domain of `exprs`, which then read it as the columns from `first` on, and its equalities with the outer row.
    fn domain(&self, exprs: Vec<&mut Expr>, first: usize) -> Result<(Plan, Vec<Expr>)> {
        let mut read = Vec::new();
        for expr in exprs {
            expr.rewrite(&mut |expr| {
                if matches!(expr.op, Op::Outer(..)) {
                    let index = read.iter().position(|known| known == expr).unwrap_or(read.len());
                    read.extend((index == read.len()).then(|| expr.clone()));
                    expr.op = Op::Column(first + index);
                }
            });
        }
        let (mut keys, mut conditions) = (Vec::new(), Vec::new());
        for (outer, position) in read.into_iter().zip(first..) {
            let Op::Outer(0, index) = outer.op else { return Err(unsupported()) };
            keys.push(Expr::column(index, outer.data_type.clone()));
            conditions.push(self.binder.call("<=>", vec![Expr::column(position, outer.data_type.clone()), outer])?);
        }
        let mut domain = self.outer.clone().distinct(keys);
        // The outer query runs a second time here, so it must give the same rows.
        let mut repeatable = !domain.is_correlated();
        domain.rewrite(&mut |plan| repeatable &= plan.exprs().iter().all(|expr| !expr.is_volatile()));
        self.binder.count_copy(&domain)?;
        if repeatable { Ok((domain, conditions)) } else { Err(unsupported()) }
    }
}

/// The subquery's side of `condition`, if it is an equality of that with something of the outer row alone.
fn inner_side(condition: &mut Expr) -> Option<&mut Expr> {
    if !matches!(condition.function(), Some("=" | "<=>")) {
        return None;
    }
    let inner = condition.args.iter().position(|arg| !reads_outer(arg))?;
    condition.args[1 - inner].columns().is_empty().then(|| &mut condition.args[inner])
}

/// The results of `calls`, which are the first columns, with their value for no rows in place of NULL.
pub(super) fn empty_results(calls: &[AggregateCall]) -> Result<Vec<Expr>> {
    let result = |(call, position): (&AggregateCall, usize)| {
        let mut accumulator = call.function.kernel.clone().accumulator();
        accumulator.resize(1);
        let (column, empty) = (Expr::column(position, call.data_type.clone()), accumulator.results(0..1)?);
        Ok(if empty.is_null(0) {
            column
        } else {
            folded(Op::Coalesce, vec![column, Expr::constant(empty)], call.data_type.clone())
        })
    };
    calls.iter().zip(0..).map(result).collect()
}

fn unsupported() -> Error {
    Error::unsupported("this use of the outer query's columns in a subquery is not supported; write it as a join")
}
