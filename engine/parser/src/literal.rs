//! Constants and intervals.

use hivelet_serde::{Decimal, Result};

use crate::Parser;
use crate::ast::{Expr, ExprKind, Literal};
use crate::lexer::TokenKind;

const UNITS: [&str; 8] = ["year to month", "day to second", "year", "month", "day", "hour", "minute", "second"];

impl Parser<'_> {
    /// A constant, if one is next. The keyword `INTERVAL` may be left out before a constant.
    pub(crate) fn literal_or_interval(&mut self) -> Result<Option<Expr>> {
        let start = self.span();
        let before_value = matches!(self.peek(1).kind, TokenKind::String | TokenKind::Number) || self.at_ahead(1, "(");
        let interval = before_value && self.eat("INTERVAL");
        let value = if interval && self.at("(") {
            self.parenthesized(Self::expression)?
        } else {
            let Some(literal) = self.literal()? else { return Ok(None) };
            self.node(start, ExprKind::Literal(literal), Vec::new())?
        };
        let countable = interval || matches!(value.kind, ExprKind::Literal(Literal::Int(_) | Literal::String(_)));
        match countable.then(|| self.interval_unit()).flatten() {
            Some(unit) => self.node(start, ExprKind::Interval(unit), vec![value]).map(Some),
            None if interval => Err(self.expected("a unit such as DAY or YEAR TO MONTH")),
            None => Ok(Some(value)),
        }
    }

    fn interval_unit(&mut self) -> Option<&'static str> {
        if self.peek(0).kind != TokenKind::Word {
            return None;
        }
        UNITS.into_iter().find(|unit| self.eat(unit) || self.eat(&format!("{unit}s")))
    }

    fn literal(&mut self) -> Result<Option<Literal>> {
        let before_string = self.peek(1).kind == TokenKind::String;
        Ok(match self.peek(0).kind {
            TokenKind::String => Some(Literal::String(self.string()?)),
            TokenKind::Number => {
                let token = self.advance();
                let out_of_range = || self.source.error(token.span, "this number does not fit its type");
                Some(number(&token.text.to_ascii_uppercase()).ok_or_else(out_of_range)?)
            }
            _ if before_string && self.eat("DATE") => Some(Literal::Date(self.string()?)),
            _ if before_string && self.eat("TIMESTAMP") => Some(Literal::Timestamp(self.string()?)),
            _ if self.eat("NULL") => Some(Literal::Null),
            _ => self.eat_one_of(&[("TRUE", true), ("FALSE", false)]).map(Literal::Boolean),
        })
    }
}

fn number(text: &str) -> Option<Literal> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let double = || digits.parse().ok().map(Literal::Double);
    let decimal = || Decimal::parse_with_own_scale(digits.as_bytes()).map(|value| Literal::Decimal(value.normalize()));
    match &text[digits.len()..] {
        "Y" => digits.parse().ok().map(Literal::TinyInt),
        "S" => digits.parse().ok().map(Literal::SmallInt),
        "L" => digits.parse().ok().map(Literal::BigInt),
        "D" => double(),
        "BD" => decimal(),
        _ if digits.contains('E') => double(),
        _ => {
            let integer = digits.parse().map(Literal::Int).or_else(|_| digits.parse().map(Literal::BigInt));
            integer.ok().or_else(decimal).or_else(double)
        }
    }
}
