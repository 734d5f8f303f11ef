//! Names, calls, and the windows that calls run over.

use hivelet_serde::Result;

use crate::ast::{Call, Expr, ExprKind, Frame, Ident, OrderKey, Window};
use crate::lexer::TokenKind;
use crate::{Parser, Span};

impl Parser<'_> {
    pub(crate) fn name_or_call(&mut self) -> Result<Expr> {
        let start = self.span();
        if self.eat("CAST (") {
            let value = self.expression()?;
            self.expect("AS")?;
            let data_type = self.data_type()?;
            self.expect(")")?;
            return self.node(start, ExprKind::Cast(data_type), vec![value]);
        }
        if !self.at_identifier() {
            return Err(self.expected("an expression"));
        }
        let needs_no_parentheses = self.at("CURRENT_DATE") || self.at("CURRENT_TIMESTAMP");
        let name = self.any_name()?;
        if self.eat("(") {
            self.call(name)
        } else if needs_no_parentheses {
            self.plain_call(start, &name.name, Vec::new())
        } else {
            self.node(start, ExprKind::Name(name.name), Vec::new())
        }
    }

    /// A call that the statement spells in some other way.
    pub(crate) fn plain_call(&self, start: Span, name: &str, args: Vec<Expr>) -> Result<Expr> {
        let name = Ident { name: name.to_owned(), span: start };
        self.node(
            start,
            ExprKind::Call(Box::new(Call { name, distinct: false, ignore_nulls: false, over: None })),
            args,
        )
    }

    /// What follows `name(`.
    fn call(&mut self, mut name: Ident) -> Result<Expr> {
        let distinct = self.eat_one_of(&[("DISTINCT", true), ("ALL", false)]).unwrap_or(false);
        let mut args = if self.at(")") { Vec::new() } else { self.arguments(&mut name.name)? };
        let mut ignore_nulls = self.null_treatment();
        self.expect(")")?;
        ignore_nulls |= self.null_treatment();
        if self.eat("WITHIN GROUP (") {
            self.expect("ORDER BY")?;
            args.insert(0, self.expression()?);
            self.eat("ASC");
            self.expect(")")?;
        }
        let over = self.after("OVER", Self::window)?;
        self.node(name.span, ExprKind::Call(Box::new(Call { name, distinct, ignore_nulls, over })), args)
    }

    fn null_treatment(&mut self) -> bool {
        self.eat_one_of(&[("IGNORE NULLS", true), ("RESPECT NULLS", false)]).unwrap_or(false)
    }

    /// The arguments. Those that SQL spells with keywords may change which `function` is called.
    fn arguments(&mut self, function: &mut String) -> Result<Vec<Expr>> {
        let sides = [("LEADING", "ltrim"), ("TRAILING", "rtrim"), ("BOTH", "trim")];
        if function == "extract" && self.at_ahead(1, "FROM") {
            *function = if self.eat("WEEK") { "weekofyear".to_owned() } else { self.any_name()?.name };
            self.expect("FROM")?;
        } else if function == "trim"
            && !self.at_ahead(1, ")")
            && let Some(side) = self.eat_one_of(&sides)
        {
            side.clone_into(function);
            self.eat("FROM");
        }
        let mut args = self.list(Self::expression_or_star)?;
        match function.as_str() {
            "trim" | "ltrim" | "rtrim" if self.eat("FROM") => args.insert(0, self.expression()?),
            "substring" | "substr" if self.eat("FROM") => {
                args.push(self.expression()?);
                args.extend(self.after("FOR", Self::expression)?);
            }
            "floor" if self.eat("TO") => *function = format!("floor_{}", self.any_name()?.name),
            _ => {}
        }
        Ok(args)
    }

    /// An expression, `*`, or `[database.]table.*`.
    pub(crate) fn expression_or_star(&mut self) -> Result<Expr> {
        let start = self.span();
        if self.at_ahead(1, ".") && self.at_ahead(3, ". *") {
            self.identifier()?;
            self.advance();
        }
        let qualified = self.peek(0).kind != TokenKind::Symbol && self.at_ahead(1, ". *");
        let table = qualified.then(|| self.identifier()).transpose()?;
        if self.eat(if qualified { ". *" } else { "*" }) {
            return self.node(start, ExprKind::Star(table), Vec::new());
        }
        self.expression()
    }

    /// A window's name, or its parts in parentheses.
    pub(crate) fn window(&mut self) -> Result<Window> {
        if !self.eat("(") {
            return Ok(Window { base: Some(self.identifier()?), ..Window::default() });
        }
        let named = self.at_identifier() && !self.at_ahead(1, "BY") && !self.at("ROWS") && !self.at("RANGE");
        let mut window = Window { base: named.then(|| self.identifier()).transpose()?, ..Window::default() };
        if self.eat("CLUSTER BY") {
            window.partition_by = self.keys()?;
            window.order_by = window.partition_by.iter().cloned().map(OrderKey::from).collect();
        }
        if self.eat("PARTITION BY") || self.eat("DISTRIBUTE BY") {
            window.partition_by = self.keys()?;
        }
        if self.eat("ORDER BY") || self.eat("SORT BY") {
            window.order_by = self.order_keys()?;
        }
        if let Some(rows) = self.eat_one_of(&[("ROWS", true), ("RANGE", false)]) {
            window.frame = Some(self.frame(rows)?);
        }
        self.expect(")")?;
        Ok(window)
    }

    fn frame(&mut self, rows: bool) -> Result<Frame> {
        let first = self.span();
        let between = self.eat("BETWEEN");
        let start = self.frame_bound("UNBOUNDED PRECEDING")?;
        let mut end = Some(0);
        if between {
            self.expect("AND")?;
            end = self.frame_bound("UNBOUNDED FOLLOWING")?;
        }
        if start.zip(end).is_some_and(|(start, end)| start > end) {
            return Err(self.source.error(self.span_from(first), "this frame ends before it starts"));
        }
        Ok(Frame { rows, start, end })
    }

    fn frame_bound(&mut self, unbounded: &str) -> Result<Option<i64>> {
        if let Some(bound) = self.eat_one_of(&[(unbounded, None), ("CURRENT ROW", Some(0))]) {
            return Ok(bound);
        }
        let distance = self.unsigned().map_err(|_| self.expected(format!("a number, CURRENT ROW or {unbounded}")))?;
        let sign = self.eat_one_of(&[("PRECEDING", -1), ("FOLLOWING", 1)]);
        let sign = sign.ok_or_else(|| self.expected("PRECEDING or FOLLOWING"))?;
        Ok(Some(sign * i64::try_from(distance).unwrap_or(i64::MAX)))
    }
}
