//! Operators, by Hive's precedence.

use hivelet_serde::{Error, Result};

use crate::ast::{Expr, ExprKind, Literal};
use crate::lexer::TokenKind;
use crate::{Parser, Span};

/// The most operators and calls that may apply to a value one after another, as in `a + b + c`.
///
/// Chains of `AND`, `OR` and `||`, `IN` lists and the arms of a `CASE` count once.
pub const MAX_EXPRESSION_HEIGHT: usize = 2500;

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Any,
    Or,
    And,
    Not,
    Equality,
    Comparison,
    IsNull,
    BitOr,
    BitAnd,
    Concat,
    Sum,
    Product,
    BitXor,
    Sign,
}

/// Each infix operator's spelling, name and level.
const INFIX: [(&str, &str, Level); 27] = [
    ("OR", "or", Level::Or),
    ("AND", "and", Level::And),
    ("=", "=", Level::Equality),
    ("==", "=", Level::Equality),
    ("<>", "!=", Level::Equality),
    ("!=", "!=", Level::Equality),
    ("<=>", "<=>", Level::Equality),
    ("<", "<", Level::Comparison),
    ("<=", "<=", Level::Comparison),
    (">", ">", Level::Comparison),
    (">=", ">=", Level::Comparison),
    ("LIKE", "like", Level::Comparison),
    ("RLIKE", "rlike", Level::Comparison),
    ("REGEXP", "rlike", Level::Comparison),
    ("IN", "in", Level::Comparison),
    ("BETWEEN", "between", Level::Comparison),
    ("IS", "is", Level::Equality),
    ("|", "|", Level::BitOr),
    ("&", "&", Level::BitAnd),
    ("||", "concat", Level::Concat),
    ("+", "+", Level::Sum),
    ("-", "-", Level::Sum),
    ("*", "*", Level::Product),
    ("/", "/", Level::Product),
    ("%", "%", Level::Product),
    ("DIV", "div", Level::Product),
    ("^", "^", Level::BitXor),
];

const OPPOSITES: [(&str, &str); 6] = [("=", "!="), ("!=", "="), ("<", ">="), ("<=", ">"), (">", "<="), (">=", "<")];

impl Parser<'_> {
    /// An expression.
    pub fn expression(&mut self) -> Result<Expr> {
        self.nested(|parser| parser.tighter_than(Level::Any))
    }

    /// The expression that began at `start` and ends with the last token taken.
    pub(crate) fn node(&self, start: Span, kind: ExprKind, args: Vec<Expr>) -> Result<Expr> {
        let span = self.span_from(start);
        // All that lies within the span counts: the arguments, and what subqueries and windows hold.
        let mut heights = self.heights.borrow_mut();
        let first_inside = heights.partition_point(|&(start, _)| start < span.start);
        let height = 1 + heights.drain(first_inside..).map(|(_, height)| height).max().unwrap_or(0);
        heights.push((span.start, height));
        if height > MAX_EXPRESSION_HEIGHT {
            let error = Error::limit(format!("an expression may chain at most {MAX_EXPRESSION_HEIGHT} operators"));
            return Err(self.source.locate(span, error));
        }
        Ok(Expr { kind, args, span })
    }

    fn operator(&self, start: Span, name: &'static str, args: Vec<Expr>) -> Result<Expr> {
        self.node(start, ExprKind::Operator(name), args)
    }

    fn negated_if(&self, negated: bool, expr: Expr) -> Result<Expr> {
        if negated { self.operator(expr.span, "not", vec![expr]) } else { Ok(expr) }
    }

    fn tighter_than(&mut self, loosest: Level) -> Result<Expr> {
        let start = self.span();
        let mut left = self.prefixed()?;
        while let Some((name, level, negated)) = self.next_infix().filter(|&(_, level, _)| level > loosest) {
            if negated {
                self.advance();
            }
            self.advance();
            left = self.infix(start, left, name, level)?;
            left = self.negated_if(negated, left)?;
        }
        Ok(left)
    }

    /// The operator that is next, its level, and whether `NOT` stands before it.
    fn next_infix(&self) -> Option<(&'static str, Level, bool)> {
        if self.at("IS NULL") || self.at("IS NOT NULL") {
            return Some(("is", Level::IsNull, false));
        }
        let negated = self.at("NOT") || self.at("!");
        let token = self.peek(usize::from(negated));
        let &(_, name, level) = INFIX.iter().find(|(spelling, ..)| spelling.eq_ignore_ascii_case(token.text))?;
        (!negated || level == Level::Comparison && token.kind == TokenKind::Word).then_some((name, level, negated))
    }

    /// What follows the operator `name`.
    fn infix(&mut self, start: Span, left: Expr, mut name: &'static str, level: Level) -> Result<Expr> {
        let mut args = vec![left];
        match name {
            "is" => return self.is_test(start, args),
            "in" if self.at_subquery() => return self.any(start, "=", args),
            "in" => args.extend(self.parenthesized_list(Self::expression)?),
            "like" if let Some(quantified) = self.eat_one_of(&[("ANY (", "like any"), ("ALL (", "like all")]) => {
                name = quantified;
                args.extend(self.list(Self::expression)?);
                self.expect(")")?;
            }
            "between" => {
                args.push(self.tighter_than(level)?);
                self.expect("AND")?;
                args.push(self.tighter_than(level)?);
            }
            _ if self.at_ahead(1, "(")
                && let Some(&(_, opposite)) = OPPOSITES.iter().find(|(comparison, _)| *comparison == name)
                && let Some(all) = self.eat_one_of(&[("ANY", false), ("SOME", false), ("ALL", true)]) =>
            {
                let any = self.any(start, if all { opposite } else { name }, args)?;
                return self.negated_if(all, any);
            }
            _ => {
                args.push(self.tighter_than(level)?);
                let chains = matches!(level, Level::Or | Level::And | Level::Concat);
                while chains && self.next_infix() == Some((name, level, false)) {
                    self.advance();
                    args.push(self.tighter_than(level)?);
                }
            }
        }
        self.operator(start, name, args)
    }

    fn any(&mut self, start: Span, comparison: &'static str, args: Vec<Expr>) -> Result<Expr> {
        let query = self.subquery()?;
        self.node(start, ExprKind::Any(comparison, query), args)
    }

    /// What follows `IS`.
    fn is_test(&mut self, start: Span, mut args: Vec<Expr>) -> Result<Expr> {
        let mut negated = self.eat("NOT");
        if self.eat("NULL") || self.eat("UNKNOWN") {
            return self.operator(start, if negated { "isnotnull" } else { "isnull" }, args);
        }
        if let Some(truth) = self.eat_one_of(&[("TRUE", true), ("FALSE", false)]) {
            args.push(self.node(start, ExprKind::Literal(Literal::Boolean(truth)), Vec::new())?);
        } else if self.eat("DISTINCT FROM") {
            negated = !negated;
            args.push(self.tighter_than(Level::Equality)?);
        } else {
            return Err(self.expected("NULL, TRUE, FALSE or DISTINCT FROM"));
        }
        self.negated_if(negated, self.operator(start, "<=>", args)?)
    }

    fn prefixed(&mut self) -> Result<Expr> {
        let start = self.span();
        let prefixes = [("NOT", "not"), ("!", "not"), ("-", "-"), ("+", "+"), ("~", "~")];
        if let Some(name) = self.eat_one_of(&prefixes) {
            let level = if name == "not" { Level::Not } else { Level::Sign };
            let operand = self.nested(|parser| parser.tighter_than(level))?;
            return self.operator(start, name, vec![operand]);
        }
        let atom = self.atom()?;
        self.accesses(start, atom)
    }

    /// Any `[index]` and `.field` after `expr`.
    fn accesses(&mut self, start: Span, mut expr: Expr) -> Result<Expr> {
        loop {
            expr = if let Some(index) = self.after("[", Self::expression)? {
                self.expect("]")?;
                self.operator(start, "index", vec![expr, index])?
            } else if let Some(field) = self.after(".", Self::any_name)? {
                self.node(start, ExprKind::Field(field), vec![expr])?
            } else {
                return Ok(expr);
            };
        }
    }

    fn atom(&mut self) -> Result<Expr> {
        let start = self.span();
        if let Some(literal) = self.literal_or_interval()? {
            Ok(literal)
        } else if self.at("( SELECT") || self.at("( WITH") || self.at("( FROM") || self.at("EXISTS (") {
            let kind = if self.eat("EXISTS") { ExprKind::Exists } else { ExprKind::Subquery };
            let query = self.subquery()?;
            self.node(start, kind(query), Vec::new())
        } else if self.at("(") {
            let mut items = self.parenthesized_list(Self::expression)?;
            if items.len() == 1 { Ok(items.remove(0)) } else { self.plain_call(start, "struct", items) }
        } else if self.eat("CASE") {
            self.case(start)
        } else {
            self.name_or_call()
        }
    }

    fn case(&mut self, start: Span) -> Result<Expr> {
        let has_operand = !self.at("WHEN");
        let mut args = if has_operand { vec![self.expression()?] } else { Vec::new() };
        loop {
            for keyword in ["WHEN", "THEN"] {
                self.expect(keyword)?;
                args.push(self.expression()?);
            }
            if !self.at("WHEN") {
                break;
            }
        }
        args.push(match self.after("ELSE", Self::expression)? {
            Some(otherwise) => otherwise,
            None => self.node(start, ExprKind::Literal(Literal::Null), Vec::new())?,
        });
        self.expect("END")?;
        self.node(start, ExprKind::Case { has_operand }, args)
    }
}
