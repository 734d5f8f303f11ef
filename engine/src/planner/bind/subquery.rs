//! Subqueries in expressions. Each becomes a join of the rows so far with the subquery's.

use hivelet_parser::MAX_EXPRESSION_HEIGHT;
use hivelet_parser::ast::{self, ExprKind};
use hivelet_serde::{DataType, Error, Result};

use super::decorrelate::{Decorrelator, Lifted, empty_results};
use super::expr::Clause;
use super::stage::{Slot, Stage};
use super::typing::{cast, key_type};
use super::{Binder, Chain};
use crate::plan::{Expr, JoinKey, JoinKind, NullKeys, Op, Plan};

/// A bound subquery. Its plan reads the imagined row of the query around it through [`Op::Outer`].
#[derive(Clone)]
pub(super) struct Subquery {
    plan: Plan,
    question: Question,
}

/// What is asked of a subquery's rows.
#[derive(Clone)]
enum Question {
    /// The value in its only row.
    Value,
    Exists,
    /// Whether its one column holds this value, which is of the same type.
    Contains(Expr),
}

impl Stage<'_, '_> {
    pub(super) fn subquery(&mut self, expr: &ast::Expr, query: &ast::Query, clause: Clause) -> Result<Expr> {
        let outer = Chain { here: &self.scope, around: self.binder.outer };
        let plan = Binder { outer: Some(&outer), ..self.binder }.query(query)?.plan;
        let types = plan.types();
        let operands = match (&expr.kind, expr.args.first()) {
            (ExprKind::Exists(_), _) => return Ok(self.ask(plan, Question::Exists, DataType::Boolean)),
            (_, Some(ast::Expr { kind: ExprKind::Call(call), args, .. }))
                if call.name.name == "struct" && types.len() > 1 =>
            {
                args
            }
            _ => &expr.args,
        };
        if types.len() != operands.len().max(1) {
            let (given, wanted) = (types.len(), operands.len().max(1));
            return Err(self
                .binder
                .error(query.span, format!("this subquery gives {given} columns, but must give {wanted}")));
        }
        let ExprKind::Any(comparison, _) = expr.kind else {
            return Ok(self.ask(plan, Question::Value, types[0].clone()));
        };
        let operands = self.bind_all(operands, clause)?;
        let any = self.any(operands, comparison, plan);
        self.binder.at(expr.span, any)
    }

    fn ask(&mut self, plan: Plan, question: Question, data_type: DataType) -> Expr {
        self.slot(Slot::Subquery(Box::new(Subquery { plan, question })), data_type)
    }

    /// `operands <comparison> ANY (plan)`.
    fn any(&mut self, mut operands: Vec<Expr>, comparison: &str, plan: Plan) -> Result<Expr> {
        let mut columns = plan.outputs();
        if comparison == "=" && operands.len() == 1 {
            let (operand, column) = (operands.remove(0), columns.remove(0));
            let data_type = key_type(&operand.data_type, &column.data_type)?;
            let plan = plan.project(vec![cast(column, &data_type)?]);
            return Ok(self.ask(plan, Question::Contains(cast(operand, &data_type)?), DataType::Boolean));
        }
        if operands.len() > 1 && comparison != "=" {
            return Err(Error::invalid("several values can be compared with a subquery only by IN or NOT IN"));
        }
        let mut tests = Vec::new();
        for (operand, column) in operands.into_iter().zip(columns) {
            let mut operand = self.reusable(operand);
            operand.rewrite(&mut |expr| match expr.op {
                Op::Column(index) => expr.op = Op::Outer(0, index),
                Op::Outer(level, index) => expr.op = Op::Outer(level + 1, index),
                _ => {}
            });
            tests.push(self.binder.call(comparison, vec![operand, column])?);
        }
        // It is true if some row passes the test, and otherwise NULL if the test is NULL for some row.
        self.binder.count_copy(&plan)?;
        let test = Expr::logical(Op::And, tests);
        let unknown = self.binder.call("isnull", vec![test.clone()])?;
        let [holds, is_unknown] =
            [test, unknown].map(|test| self.ask(plan.clone().filter([test]), Question::Exists, DataType::Boolean));
        Ok(Expr::logical(Op::Or, vec![holds, Expr::logical(Op::And, vec![is_unknown, Expr::null(DataType::Boolean)])]))
    }

    /// Keeps the rows for which `condition` is true. `[NOT] IN` and `[NOT] EXISTS` become semi and anti joins.
    pub(super) fn filter(&mut self, condition: Expr) -> Result<()> {
        let has_subquery = |expr: &Expr| expr.contains(&|expr| matches!(self.slot_of(expr), Some(Slot::Subquery(_))));
        let (with_subqueries, plain): (Vec<_>, Vec<_>) = condition.into_conjuncts().into_iter().partition(has_subquery);
        let mut placed = self.place_all(&plain)?;
        for conjunct in with_subqueries.into_iter().map(without_unknown) {
            self.plan.replace(|plan| plan.filter(placed.drain(..)));
            let negated = conjunct.function() == Some("not");
            match self.slot_of(if negated { &conjunct.args[0] } else { &conjunct }) {
                Some(Slot::Subquery(subquery)) if !matches!(subquery.question, Question::Value) => {
                    self.join_test((**subquery).clone(), if negated { JoinKind::Anti } else { JoinKind::Semi })?;
                }
                _ => placed.push(self.place(&conjunct)?),
            }
        }
        self.plan.replace(|plan| plan.filter(placed));
        Ok(())
    }

    /// `expr` with its slots written out, for a `place` where no operator can be added.
    pub(super) fn inlined(&self, expr: Expr, place: &str) -> Result<Expr> {
        let expr = self.written_out(expr)?;
        if expr.contains(&|expr| self.slot_of(expr).is_some()) {
            return Err(Error::unsupported(format!("a subquery in {place} is not supported")));
        }
        Ok(expr)
    }

    /// `expr` with a copy of each value that was to be computed once.
    pub(super) fn written_out(&self, mut expr: Expr) -> Result<Expr> {
        const LARGEST: usize = 1 << 20;
        while expr.contains(&|expr| matches!(self.slot_of(expr), Some(Slot::Once(_)))) {
            if expr.size() > LARGEST || expr.height() > MAX_EXPRESSION_HEIGHT {
                return Err(Error::limit("this expression grows too large when its repeated parts are written out"));
            }
            self.binder.count_parts(expr.size())?;
            expr.rewrite(&mut |expr| {
                if let Some(Slot::Once(value)) = self.slot_of(expr) {
                    *expr = value.clone();
                }
            });
        }
        Ok(expr)
    }

    /// Joins the subquery to the plan, and gives its value.
    pub(super) fn join_subquery(&mut self, mut subquery: Subquery) -> Result<Expr> {
        if !matches!(subquery.question, Question::Value) {
            self.join_test(subquery, JoinKind::Mark)?;
            return Ok(Expr::column(self.plan.width() - 1, DataType::Boolean));
        }
        self.place_outer_columns(&mut subquery.plan)?;
        let (plan, mut value) = match subquery.plan {
            Plan::Project(input, mut exprs) if input.is_one_aggregate_row() => (*input, exprs.remove(0)),
            plan => {
                let value = plan.outputs().remove(0);
                (plan, value)
            }
        };
        let width = self.plan.width();
        let decorrelator = Decorrelator { binder: self.binder, outer: &self.plan };
        let correlated = plan.is_correlated();
        let (kind, Lifted { plan, conditions }) = match plan {
            _ if !correlated && plan.is_one_aggregate_row() => (JoinKind::Inner, decorrelator.lift(plan)?),
            Plan::Aggregate(input, aggregate) if plan.is_one_aggregate_row() => {
                // A row that finds no group gets what the aggregates give for no rows.
                value.substitute(&empty_results(&aggregate.calls)?);
                (JoinKind::Left, decorrelator.lift_aggregate(*input, aggregate)?)
            }
            plan => (JoinKind::Single, decorrelator.lift(plan)?),
        };
        let conditions = conditions.into_iter().map(|condition| joined(condition, width)).collect();
        self.plan.replace(|left| left.join(kind, plan, Vec::new(), conditions));
        Ok(joined(value, width))
    }

    /// Joins a subquery that is asked a question of yes or no.
    fn join_test(&mut self, Subquery { mut plan, question }: Subquery, kind: JoinKind) -> Result<()> {
        self.plan.check_height()?;
        self.place_outer_columns(&mut plan)?;
        let mut keys = Vec::new();
        if let Question::Contains(value) = question {
            let nulls = if kind == JoinKind::Semi { NullKeys::Differ } else { NullKeys::Unknown };
            keys.push(JoinKey { left: self.place(&value)?, right: Expr::column(0, value.data_type), nulls });
        } else {
            plan = existence(plan);
        }
        let Lifted { mut plan, conditions } = Decorrelator { binder: self.binder, outer: &self.plan }.lift(plan)?;
        if keys.is_empty() && conditions.is_empty() {
            plan = Plan::Limit(Box::new(plan), crate::plan::Limit { offset: 0, count: 1 });
        }
        let width = self.plan.width();
        let conditions = conditions.into_iter().map(|condition| joined(condition, width)).collect();
        self.plan.replace(|left| left.join(kind, plan, keys, conditions));
        Ok(())
    }

    /// Makes a subquery read this query's real columns, not those of its imagined row.
    fn place_outer_columns(&mut self, subquery: &mut Plan) -> Result<()> {
        let mut result = Ok(());
        subquery.rewrite_exprs(&mut |expr| {
            if let Op::Outer(0, index) = &mut expr.op {
                match self.place(&Expr::column(*index, expr.data_type.clone())) {
                    Ok(placed) => *index = placed.as_column().unwrap_or(*index),
                    Err(error) => result = Err(error),
                }
            }
        });
        result
    }
}

impl Plan {
    /// Whether this aggregates with no `GROUP BY`.
    pub(in crate::planner) fn is_one_aggregate_row(&self) -> bool {
        matches!(self, Self::Aggregate(_, aggregate) if aggregate.keys.is_empty() && aggregate.grouping_sets.is_empty())
    }
}

/// A subquery's expression, over the join of `width` outer columns with the subquery's own.
fn joined(mut expr: Expr, width: usize) -> Expr {
    expr.rewrite(&mut |expr| match expr.op {
        Op::Column(index) => expr.op = Op::Column(width + index),
        Op::Outer(0, index) => expr.op = Op::Column(index),
        Op::Outer(level, index) => expr.op = Op::Outer(level - 1, index),
        _ => {}
    });
    expr
}

/// `plan` without the last steps that cannot change whether it has a row.
fn existence(plan: Plan) -> Plan {
    match plan {
        Plan::Project(input, _) | Plan::Sort(input, _) => existence(*input),
        Plan::Limit(input, limit) if limit.offset == 0 && limit.count > 0 => existence(*input),
        plan => plan,
    }
}

/// To a filter, `a OR (b AND NULL)` is `a`.
fn without_unknown(mut condition: Expr) -> Expr {
    let is_null = |expr: &Expr| expr.value().is_some_and(|value| value.is_null());
    if condition.op == Op::Or {
        condition.args.retain(|arg| !arg.conjuncts().iter().any(is_null));
        return Expr::logical(Op::Or, condition.args);
    }
    condition
}
