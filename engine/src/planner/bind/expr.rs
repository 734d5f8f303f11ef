//! Expressions: names, literals and operators.

use hivelet_parser::ast::{self, ExprKind, Literal};
use hivelet_parser::{MAX_EXPRESSION_HEIGHT, Span};
use hivelet_serde::{DataType, Date, Error, Result, Timestamp};

use super::Chain;
use super::stage::{Slot, Stage};
use super::typing::{apply, case, cast, condition, field, folded};
use crate::plan::{Expr, Named, Op};

/// Where an expression stands, which decides what it may use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Clause {
    /// It sees single rows of the input. The text names the clause.
    Row(&'static str),
    /// The select list.
    Select,
    /// An argument or key of a window function, which may hold aggregates.
    Window,
    /// It sees the select list's names, unless they are also the names of grouping keys.
    Having,
    /// `QUALIFY`, which sees the select list's names after the input's.
    Qualify,
    /// It sees the select list's names before the input's.
    OrderBy,
}

impl Stage<'_, '_> {
    /// `expr` over the imagined row.
    pub(super) fn bind(&mut self, expr: &ast::Expr, clause: Clause) -> Result<Expr> {
        let operators = &self.binder.planner.operators;
        if operators.get() > MAX_EXPRESSION_HEIGHT {
            let cause = format!("an expression and its subqueries may chain at most {MAX_EXPRESSION_HEIGHT} operators");
            return Err(self.binder.limit(expr.span, cause));
        }
        self.binder.at(expr.span, self.binder.count_parts(1))?;
        // In HAVING, a key that is written again means that key, whatever names the select list has taken.
        let is_key = clause == Clause::Having && self.written_keys.iter().any(|key| self.is_written_alike(key, expr));
        operators.update(|count| count + 1);
        let bound = self.bind_kind(expr, if is_key { Clause::Select } else { clause });
        operators.update(|count| count - 1);
        bound
    }

    fn is_written_alike(&self, a: &ast::Expr, b: &ast::Expr) -> bool {
        let letters = |expr: &ast::Expr| {
            let bytes = self.binder.source.slice(expr.span).bytes();
            bytes.filter(|&byte| !byte.is_ascii_whitespace() && byte != b'`').map(|byte| byte.to_ascii_lowercase())
        };
        letters(a).eq(letters(b))
    }

    fn bind_kind(&mut self, expr: &ast::Expr, clause: Clause) -> Result<Expr> {
        match &expr.kind {
            ExprKind::Name(name) => {
                let column = self.name(name, clause);
                self.binder.at(expr.span, column).inspect(|column| self.spell_column(expr.span, name, column, clause))
            }
            ExprKind::Field(name) => self.qualified(&expr.args[0], name, clause),
            ExprKind::Call(call) => self.function(expr, call, clause),
            ExprKind::Subquery(query) | ExprKind::Exists(query) | ExprKind::Any(_, query) => {
                self.subquery(expr, query, clause)
            }
            _ => {
                let args = self.bind_all(&expr.args, clause)?;
                let bound = self.operation(&expr.kind, args);
                self.binder.at(expr.span, bound)
            }
        }
    }

    pub(super) fn bind_all(&mut self, exprs: &[ast::Expr], clause: Clause) -> Result<Vec<Expr>> {
        let mut bound = Vec::with_capacity(exprs.len());
        for expr in exprs {
            bound.push(self.bind(expr, clause)?);
        }
        Ok(bound)
    }

    pub(super) fn bind_condition(&mut self, expr: &ast::Expr, clause: Clause) -> Result<Expr> {
        let bound = self.bind(expr, clause)?;
        self.binder.at(expr.span, condition(bound))
    }

    fn name(&mut self, name: &str, clause: Clause) -> Result<Expr> {
        if let Some(column) = self.unqualified(name, clause)? {
            return Ok(column);
        }
        match name {
            "grouping__id" if !matches!(clause, Clause::Row(_)) => Ok(self.slot(Slot::GroupingId, DataType::Int)),
            "current_user" => self.binder.call(name, Vec::new()),
            "block__offset__inside__file" | "row__offset__inside__block" | "row__id" => {
                Err(Error::unsupported(format!("the virtual column {} is not supported", name.to_uppercase())))
            }
            _ => Err(self.scope.unknown(None, name)),
        }
    }

    fn unqualified(&self, name: &str, clause: Clause) -> Result<Option<Expr>> {
        let input = self.scope.find(None, name).map(|found| found.map(|index| self.scope.column(index)));
        let prefers_alias = match (clause, &input) {
            (Clause::Row(_) | Clause::Select, _) => false,
            (Clause::Having, Ok(Some(column))) => self.keys.position(column).is_none(),
            (Clause::Qualify | Clause::Window, Ok(Some(_))) => false,
            _ => true,
        };
        let mut aliased = self.aliases.get(name).filter(|_| prefers_alias).into_iter().flatten();
        match aliased.next() {
            Some(first) if aliased.all(|other| other == first) => {
                self.binder.count_parts(first.size()).map(|()| Some(first.clone()))
            }
            Some(_) => Err(Error::invalid(format!("column {name} is ambiguous: the select list has two"))),
            None if matches!(input, Ok(None)) => self.outer(None, name),
            None => input,
        }
    }

    /// Notes for a view which column `name` was found to be, unless it is a name of the select list.
    fn spell_column(&self, span: Span, name: &str, column: &Expr, clause: Clause) {
        let entry = match column.op {
            Op::Column(index) => self.scope.get(index),
            Op::Outer(level, index) => Chain::links(self.binder.outer).nth(level).and_then(|link| link.here.get(index)),
            _ => None,
        };
        if entry.is_some_and(|entry| entry.field.name == name) && clause != Clause::OrderBy {
            self.binder.spell_columns(span, entry);
        }
    }

    /// The column of the nearest query around this one that has it.
    fn outer(&self, table: Option<&str>, name: &str) -> Result<Option<Expr>> {
        for (level, link) in Chain::links(self.binder.outer).enumerate() {
            if let Some(index) = link.here.find(table, name)? {
                return Ok(Some(Expr { op: Op::Outer(level, index), ..link.here.column(index) }));
            }
        }
        Ok(None)
    }

    /// `base.name`: a column of a table if `base` names one, or else a field.
    fn qualified(&mut self, base: &ast::Expr, name: &ast::Ident, clause: Clause) -> Result<Expr> {
        let (binder, span) = (self.binder, base.span.to(name.span));
        let (first, table) = match (&base.kind, base.args.first().map(|arg| &arg.kind)) {
            (ExprKind::Name(table), _) => (table, table),
            (ExprKind::Field(table), Some(ExprKind::Name(database))) => (database, &table.name),
            _ => return self.field_of(base, name, clause),
        };
        let scopes = || [&self.scope].into_iter().chain(Chain::links(binder.outer).map(|link| link.here));
        let is_value = !matches!(self.unqualified(first, clause), Ok(None));
        let is_database = first != table && !is_value && !scopes().any(|scope| scope.has_table(first));
        if let Some(scope) = scopes().find(|scope| scope.has_table(table)).filter(|_| first == table || is_database) {
            let local = binder.at(span, self.scope.find(Some(table), &name.name))?;
            let outer = || binder.at(span, self.outer(Some(table), &name.name));
            match local.map_or_else(outer, |index| Ok(Some(self.scope.column(index))))? {
                Some(column) => {
                    self.spell_column(span, &name.name, &column, clause);
                    return Ok(column);
                }
                None if is_value || !std::ptr::eq(first, table) && !is_database => {}
                None => return binder.at(span, Err(scope.unknown(Some(table), &name.name))),
            }
        } else if first == table && !is_value {
            return binder.at(base.span, Err(self.scope.unknown_table(table)));
        }
        self.field_of(base, name, clause)
    }

    fn field_of(&mut self, base: &ast::Expr, name: &ast::Ident, clause: Clause) -> Result<Expr> {
        let (binder, base) = (self.binder, self.bind(base, clause)?);
        binder.quote([name]);
        binder.at(name.span, field(base, &name.name))
    }

    fn operation(&mut self, kind: &ExprKind, mut args: Vec<Expr>) -> Result<Expr> {
        let binder = self.binder;
        let logical = |op, args: Result<Vec<Expr>>| Ok(folded(op, args?, DataType::Boolean));
        match kind {
            ExprKind::Literal(value) => literal(value),
            ExprKind::Cast(to) => cast(args.remove(0), to),
            ExprKind::Interval(unit) => {
                let interval = hivelet_functions::interval(&args[0].data_type, unit)?;
                let value = cast(args.remove(0), &interval.arguments[0])?;
                Ok(apply(Named::new(&format!("interval {unit}"), interval), vec![value]))
            }
            ExprKind::Case { has_operand: false } => case(args),
            ExprKind::Case { has_operand: true } => {
                let operand = self.reusable(args.remove(0));
                for [test, _] in args.as_chunks_mut().0 {
                    *test = binder.call("=", vec![operand.clone(), test.clone()])?;
                }
                case(args)
            }
            ExprKind::Operator("and") => logical(Op::And, args.into_iter().map(condition).collect()),
            ExprKind::Operator("or") => logical(Op::Or, args.into_iter().map(condition).collect()),
            &ExprKind::Operator(name @ ("between" | "like any" | "like all")) => {
                let operand = self.reusable(args.remove(0));
                let tests = if name == "between" { [">=", "<="] } else { ["like"; 2] };
                let test = |(arg, test)| binder.call(test, vec![operand.clone(), arg]);
                let op = if name == "like any" { Op::Or } else { Op::And };
                logical(op, args.into_iter().zip(tests.into_iter().cycle()).map(test).collect())
            }
            ExprKind::Operator(name) => binder.call(name, args),
            _ => Err(Error::invalid("* cannot stand here")),
        }
    }
}

fn literal(literal: &Literal) -> Result<Expr> {
    Ok(match literal {
        Literal::Null => Expr::null(DataType::Void),
        &Literal::Boolean(value) => Expr::boolean(value),
        &Literal::TinyInt(value) => Expr::literal(value, DataType::TinyInt),
        &Literal::SmallInt(value) => Expr::literal(value, DataType::SmallInt),
        &Literal::Int(value) => Expr::literal(value, DataType::Int),
        &Literal::BigInt(value) => Expr::literal(value, DataType::BigInt),
        &Literal::Double(value) => Expr::literal(value, DataType::Double),
        &Literal::Decimal(value) => Expr::literal(
            value,
            DataType::Decimal { precision: value.precision().max(value.scale), scale: value.scale },
        ),
        Literal::String(text) => Expr::literal(text.as_str(), DataType::String),
        Literal::Date(text) => {
            let date = Date::parse(text.as_bytes()).ok_or_else(|| Error::invalid("a date is written yyyy-mm-dd"))?;
            Expr::literal(date, DataType::Date)
        }
        Literal::Timestamp(text) => {
            let time = Timestamp::parse(text.as_bytes())
                .or_else(|| Timestamp::from_parts(Date::parse(text.as_bytes())?, 0, 0, 0, 0));
            let time = time.ok_or_else(|| Error::invalid("a timestamp is written yyyy-mm-dd hh:mm:ss[.fffffffff]"))?;
            Expr::literal(time, DataType::Timestamp)
        }
    })
}
