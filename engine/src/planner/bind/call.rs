//! Calls of scalar, aggregate, window and table functions.

use hivelet_parser::ast::{self, ExprKind};
use hivelet_serde::function::{Function, FunctionKind};
use hivelet_serde::{Error, Result};

use super::expr::Clause;
use super::scope::Scope;
use super::stage::{Slot, Stage, WindowOrder};
use super::typing::{case, coalesce};
use crate::plan::{AggregateCall, Expr, Frame, Lateral, Plan, SortKey, WindowCall};

impl Stage<'_, '_> {
    pub(super) fn function(&mut self, expr: &ast::Expr, call: &ast::Call, clause: Clause) -> Result<Expr> {
        let (binder, name) = (self.binder, call.name.name.as_str());
        if let Some(called) =
            binder.planner.metadata.macro_named(name).filter(|_| call.over.is_none() && !call.distinct)
        {
            let args = self.arguments(&expr.args, clause)?;
            return binder.at(expr.span, self.macro_call(name, called, args));
        }
        let kind = match name {
            "if" | "coalesce" | "nvl" | "grouping" => FunctionKind::Scalar,
            _ => binder.at(call.name.span, binder.planner.functions.find(name))?.kind(),
        };
        let misplaced = |what, place| Err(binder.error(expr.span, format!("{what} cannot stand in {place}")));
        match (&call.over, kind, clause) {
            (Some(_), _, Clause::Row(place)) => misplaced("a window function", place),
            (Some(_), _, Clause::Window) => misplaced("a window function", "another"),
            (Some(_), _, Clause::Having) => misplaced("a window function", "HAVING"),
            (Some(window), ..) => self.window_call(expr, call, window),
            (None, FunctionKind::Window, Clause::Window) if let Some(window) = self.enclosing_window.take() => {
                let value = self.window_call(expr, call, &window);
                self.enclosing_window = Some(window);
                value
            }
            (None, FunctionKind::Window, _) => Err(binder.error(expr.span, format!("{name} needs OVER (...)"))),
            (None, FunctionKind::Aggregate, Clause::Row(place)) => misplaced("an aggregate", place),
            (None, FunctionKind::Aggregate, _) => self.aggregate_call(expr, call),
            (None, FunctionKind::Table, _) => {
                Err(binder.error(expr.span, format!("{name} must be alone in the select list, or in a LATERAL VIEW")))
            }
            (None, FunctionKind::Scalar, _) if call.distinct => misplaced("DISTINCT", "a call of a scalar function"),
            (None, FunctionKind::Scalar, _) => {
                let args = self.arguments(&expr.args, clause)?;
                binder.at(expr.span, self.scalar_call(name, args))
            }
        }
    }

    /// The arguments, with each `*` standing for its columns.
    fn arguments(&mut self, args: &[ast::Expr], clause: Clause) -> Result<Vec<Expr>> {
        let mut bound = Vec::new();
        for arg in args {
            match &arg.kind {
                ExprKind::Star(table) => {
                    let columns = self.star(arg.span, table.as_ref())?;
                    self.binder.spell_columns(arg.span, columns.iter().map(|&index| &self.scope[index]));
                    bound.extend(columns.into_iter().map(|index| self.scope.column(index)));
                }
                _ => bound.push(self.bind(arg, clause)?),
            }
        }
        Ok(bound)
    }

    /// The arguments of an aggregate or window function. `count(*)` and `count(1)` have none.
    fn aggregate_arguments(&mut self, expr: &ast::Expr, call: &ast::Call, clause: Clause) -> Result<Vec<Expr>> {
        let counts = call.name.name == "count" && !call.distinct;
        if counts && matches!(&expr.args[..], [ast::Expr { kind: ExprKind::Star(None), .. }]) {
            return Ok(Vec::new());
        }
        let mut args = self.arguments(&expr.args, clause)?;
        args.retain(|arg| !counts || arg.value().is_none_or(|value| value.is_null()));
        args.extend(call.ignore_nulls.then(|| Expr::boolean(true)));
        Ok(args)
    }

    /// Some functions are operations of the plan, because they do not compute all their arguments.
    fn scalar_call(&mut self, name: &str, args: Vec<Expr>) -> Result<Expr> {
        match (name, args.len()) {
            ("if", 3) => case(args),
            ("coalesce" | "nvl", 1..) => coalesce(args),
            ("grouping", 1..) => self.grouping(&args),
            ("if", _) => Err(Error::invalid("if(condition, then, otherwise) takes 3 arguments")),
            ("coalesce" | "nvl" | "grouping", _) => Err(Error::invalid(format!("{name} needs an argument"))),
            _ => self.binder.call(name, args),
        }
    }

    fn aggregate_call(&mut self, expr: &ast::Expr, call: &ast::Call) -> Result<Expr> {
        let args = self.aggregate_arguments(expr, call, Clause::Row("an aggregate"))?;
        let bound = self.binder.bind_function(&call.name.name, args, Function::bind_aggregate);
        let (function, args) = self.binder.at(expr.span, bound)?;
        let data_type = function.result.clone();
        let call = AggregateCall { function, args, distinct: call.distinct, data_type: data_type.clone() };
        Ok(self.slot(Slot::Aggregate(call), data_type))
    }

    fn window_call(&mut self, expr: &ast::Expr, call: &ast::Call, window: &ast::Window) -> Result<Expr> {
        let window = self.whole_window(window)?;
        let partition_by = self.bind_all(&window.partition_by, Clause::Window)?;
        let mut order_by = Vec::new();
        for key in &window.order_by {
            order_by.push(sort_key(self.bind(&key.expr, Clause::Window)?, key));
        }
        let frame = match window.frame {
            Some(frame) => Frame { range: !frame.rows, start: frame.start, end: frame.end },
            None => Frame { range: true, start: None, end: (!order_by.is_empty()).then_some(0) },
        };
        if frame.range && order_by.len() != 1 && [frame.start, frame.end].iter().flatten().any(|&offset| offset != 0) {
            return Err(self.binder.error(expr.span, "a RANGE with a distance needs exactly one ORDER BY key"));
        }
        self.enclosing_window = Some(window);
        let args = self.aggregate_arguments(expr, call, Clause::Window)?;
        self.enclosing_window = None;
        let bound = self.binder.bind_function(&call.name.name, args, Function::bind_window);
        let (function, args) = self.binder.at(expr.span, bound)?;
        let data_type = function.result.clone();
        let call = WindowCall { function, args, distinct: call.distinct, frame, data_type: data_type.clone() };
        Ok(self.slot(Slot::Window(WindowOrder { partition_by, order_by }, call), data_type))
    }

    /// `window`, with the parts that it lacks taken from the named windows that it builds on.
    fn whole_window(&self, window: &ast::Window) -> Result<ast::Window> {
        let mut whole = window.clone();
        let mut unused: Vec<_> = self.windows.iter().collect();
        while let Some(name) = whole.base {
            let found = unused.iter().position(|(known, _)| known.name == name.name);
            let unknown = || self.binder.error(name.span, format!("unknown window {}", name.name));
            let base = unused.swap_remove(found.ok_or_else(unknown)?).1.clone();
            whole = ast::Window {
                base: base.base,
                partition_by: if whole.partition_by.is_empty() { base.partition_by } else { whole.partition_by },
                order_by: if whole.order_by.is_empty() { base.order_by } else { whole.order_by },
                frame: whole.frame.or(base.frame),
            };
        }
        Ok(whole)
    }

    /// Whether `expr` calls a table function.
    pub(super) fn is_table_call(&self, expr: &ast::Expr) -> bool {
        let ExprKind::Call(call) = &expr.kind else { return false };
        self.binder.planner.functions.get(&call.name.name).is_some_and(|found| found.kind() == FunctionKind::Table)
    }

    /// Binds a call of a table function, whose arguments are still to be placed.
    pub(super) fn table_call(&mut self, expr: &ast::Expr, outer: bool, clause: Clause) -> Result<Lateral> {
        let ExprKind::Call(call) = &expr.kind else {
            return Err(self.binder.error(expr.span, "expected a call of a table function, such as explode(...)"));
        };
        let args = self.arguments(&expr.args, clause)?;
        let bound = self.binder.bind_function(&call.name.name, args, Function::bind_table);
        let (function, args) = self.binder.at(expr.span, bound)?;
        let types = function.result.iter().map(|field| field.data_type.clone()).collect();
        Ok(Lateral { function, args, outer, types })
    }

    /// Leaves in the plan its first `kept` columns and those of the table function, and names the latter.
    pub(super) fn generate(&mut self, lateral: Lateral, kept: usize) -> Result<Scope> {
        let scope = Scope::of(lateral.function.result.iter());
        let lateral = Lateral { args: self.place_all(&lateral.args)?, ..lateral };
        let width = self.plan.width();
        self.plan
            .replace(|plan| Plan::Lateral(Box::new(plan), lateral).pick((0..kept).chain(width..width + scope.len())));
        Ok(scope)
    }
}

/// NULL is the least value, unless the key says where it goes.
pub(super) fn sort_key(expr: Expr, key: &ast::OrderKey) -> SortKey {
    SortKey { expr, descending: key.descending, nulls_first: key.nulls_first.unwrap_or(!key.descending) }
}
