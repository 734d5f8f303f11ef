//! The cursor over a statement's tokens, and the pieces that every rule is made of.

use std::cell::RefCell;
use std::fmt;

use hivelet_serde::parallel::on_deep_stack;
use hivelet_serde::{Error, Result};

use crate::ast::{Ident, TableName};
use crate::keywords::{is_bare_alias, is_reserved};
use crate::lexer::{Token, TokenKind, tokenize, unescape};
use crate::{Source, Span};

/// The deepest that parentheses, calls, subqueries and types may nest in a statement.
pub const MAX_DEPTH: usize = 1000;

/// So few tokens cannot nest deeply enough to trouble any stack.
const FEW_TOKENS: usize = 64;

/// A cursor over one statement. Each rule of the grammar is a method.
pub struct Parser<'a> {
    pub(crate) source: Source<'a>,
    tokens: Vec<Token<'a>>,
    position: usize,
    depth: usize,
    /// The start and height of each expression so far that is not yet part of another.
    pub(crate) heights: RefCell<Vec<(usize, usize)>>,
}

impl<'a> Parser<'a> {
    /// Parses the whole of `source` by `rule`. The caller's stack may be of any size.
    pub fn parse<T: Send>(source: Source<'a>, rule: impl FnOnce(&mut Self) -> Result<T> + Send) -> Result<T> {
        let tokens = tokenize(source)?;
        let is_short = tokens.len() <= FEW_TOKENS;
        let parse = move || {
            let mut parser = Self { source, tokens, position: 0, depth: 0, heights: RefCell::default() };
            let parsed = rule(&mut parser)?;
            if parser.at_end() { Ok(parsed) } else { Err(parser.expected("the end of the statement")) }
        };
        if is_short { parse() } else { on_deep_stack(parse) }
    }

    /// The token `ahead` places after the next one.
    pub(crate) fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    pub(crate) fn advance(&mut self) -> Token<'a> {
        let token = self.peek(0);
        self.position += usize::from(token.kind != TokenKind::End);
        token
    }

    pub(crate) fn at_end(&self) -> bool {
        self.peek(0).kind == TokenKind::End
    }

    /// The place of the next token.
    pub(crate) fn span(&self) -> Span {
        self.peek(0).span
    }

    /// From `start` to the end of the last token taken.
    pub(crate) fn span_from(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].span)
    }

    /// Whether the next tokens are these keywords or symbols, such as `"IF NOT EXISTS"` or `"( *"`.
    pub(crate) fn at(&self, tokens: &str) -> bool {
        self.at_ahead(0, tokens)
    }

    pub(crate) fn at_ahead(&self, ahead: usize, tokens: &str) -> bool {
        tokens.split(' ').zip(ahead..).all(|(text, ahead)| self.peek(ahead).text.eq_ignore_ascii_case(text))
    }

    /// Takes these tokens if all of them are next.
    pub(crate) fn eat(&mut self, tokens: &str) -> bool {
        let found = self.at(tokens);
        if found {
            self.position += tokens.split(' ').count();
        }
        found
    }

    /// Takes the first choice whose tokens are next, and gives its value.
    pub(crate) fn eat_one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(tokens, _)| self.eat(tokens)).map(|&(_, value)| value)
    }

    pub(crate) fn expect(&mut self, tokens: &str) -> Result<()> {
        match tokens.split(' ').find(|token| !self.eat(token)) {
            None => Ok(()),
            Some(word) if word.starts_with(char::is_alphabetic) => Err(self.expected(word)),
            Some(symbol) => Err(self.expected(format_args!("'{symbol}'"))),
        }
    }

    /// An error at the next token.
    pub(crate) fn expected(&self, what: impl fmt::Display) -> Error {
        let token = self.peek(0);
        match token.kind {
            TokenKind::End => self.source.error(token.span, format!("the statement ends where {what} should be")),
            _ => self.source.error(token.span, format!("expected {what}, found {:.40}", token.text)),
        }
    }

    /// What `rule` parses after `tokens`, if they are next.
    pub(crate) fn after<T>(&mut self, tokens: &str, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.eat(tokens) { rule(self).map(Some) } else { Ok(None) }
    }

    /// One or more of `rule`, with commas between.
    pub(crate) fn list<T>(&mut self, mut rule: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![rule(self)?];
        while self.eat(",") {
            items.push(rule(self)?);
        }
        Ok(items)
    }

    pub(crate) fn parenthesized<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let parsed = rule(self)?;
        self.expect(")")?;
        Ok(parsed)
    }

    pub(crate) fn parenthesized_list<T>(&mut self, rule: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.parenthesized(|parser| parser.list(rule))
    }

    /// Runs a rule that can reach itself, within [`MAX_DEPTH`].
    pub(crate) fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth > MAX_DEPTH {
            let error = Error::limit(format!("a statement may nest at most {MAX_DEPTH} deep"));
            return Err(self.source.locate(self.span(), error));
        }
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }

    pub(crate) fn at_identifier(&self) -> bool {
        let token = self.peek(0);
        token.kind == TokenKind::QuotedName || token.kind == TokenKind::Word && !is_reserved(token.text)
    }

    /// A name that is not a reserved word.
    pub(crate) fn identifier(&mut self) -> Result<Ident> {
        let token = self.peek(0);
        if token.kind == TokenKind::Word && is_reserved(token.text) {
            let word = token.text;
            let message = format!("expected a name, found {word}; as a name it needs backticks: `{word}`");
            return Err(self.source.error(token.span, message));
        }
        self.any_name()
    }

    /// A name in a place where no keyword could stand, such as after a dot.
    pub(crate) fn any_name(&mut self) -> Result<Ident> {
        let token = self.peek(0);
        let name = match token.kind {
            TokenKind::Word => token.text.to_lowercase(),
            TokenKind::QuotedName if token.text.len() > 2 => {
                token.text[1..token.text.len() - 1].replace("``", "`").to_lowercase()
            }
            _ => return Err(self.expected("a name")),
        };
        Ok(Ident { name, span: self.advance().span })
    }

    /// `[AS] name`, if there is one.
    pub(crate) fn alias(&mut self) -> Result<Option<Ident>> {
        let token = self.peek(0);
        if token.kind == TokenKind::QuotedName || token.kind == TokenKind::Word && is_bare_alias(token.text) {
            return self.any_name().map(Some);
        }
        self.after("AS", Self::identifier)
    }

    /// `[database.]name`. Hive also reads both parts from one pair of backticks.
    pub fn table_name(&mut self) -> Result<TableName> {
        // Spark and Athena may put the name of their own catalog first.
        if self.at_ahead(3, ".") && !self.eat("spark_catalog .") {
            self.eat("awsdatacatalog .");
        }
        let first = self.identifier()?;
        let (database, name) = match (self.after(".", Self::any_name)?, first.name.split_once('.')) {
            (Some(second), _) => (Some(first.name), second.name),
            (None, Some((database, name))) => (Some(database.to_owned()), name.to_owned()),
            (None, None) => (None, first.name),
        };
        Ok(TableName { database, name, span: self.span_from(first.span) })
    }

    pub(crate) fn at_string(&self) -> bool {
        self.peek(0).kind == TokenKind::String
    }

    /// One string, or several in a row joined together.
    pub(crate) fn string(&mut self) -> Result<String> {
        if !self.at_string() {
            return Err(self.expected("a quoted string"));
        }
        let mut value = unescape(self.advance().text);
        while self.at_string() {
            value += &unescape(self.advance().text);
        }
        Ok(value)
    }

    /// A whole number with no sign or suffix.
    pub(crate) fn unsigned(&mut self) -> Result<u64> {
        let number = self.peek(0).text.parse().map_err(|_| self.expected("a whole number"))?;
        self.advance();
        Ok(number)
    }
}
