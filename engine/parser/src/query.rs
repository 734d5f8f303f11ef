//! Queries: `WITH`, `SELECT`, set operations and ordering.

use hivelet_serde::{DataType, Result};

use crate::ast::{
    Cte, Expr, ExprKind, FromClause, Grouping, Ident, OrderKey, Query, QueryBody, Select, SelectItem, SetOperation,
    SetOperator, TableAlias, Transform,
};
use crate::{Parser, Span};

const SET_OPERATORS: [(&str, SetOperator); 4] = [
    ("UNION", SetOperator::Union),
    ("INTERSECT", SetOperator::Intersect),
    ("EXCEPT", SetOperator::Except),
    ("MINUS", SetOperator::Except),
];

impl Parser<'_> {
    /// A whole query.
    pub fn query(&mut self) -> Result<Query> {
        self.nested(|parser| {
            let start = parser.span();
            let with = parser.with_clause()?;
            parser.rest_of_query(start, with, None)
        })
    }

    /// Whether a query in parentheses is next.
    pub(crate) fn at_subquery(&self) -> bool {
        let open = (0..=crate::MAX_DEPTH).take_while(|&ahead| self.at_ahead(ahead, "(")).count();
        if open == 0 || !["SELECT", "WITH", "FROM", "VALUES ("].iter().any(|word| self.at_ahead(open, word)) {
            return false;
        }
        // `((SELECT ...) a JOIN b)` and `((SELECT ...), 2)` only start with a query.
        let (mut depth, mut lowest) = (open, open);
        for ahead in open.. {
            if lowest == 1 || self.peek(ahead).text.is_empty() {
                break;
            }
            depth = depth + usize::from(self.at_ahead(ahead, "(")) - usize::from(self.at_ahead(ahead, ")"));
            if depth < lowest {
                lowest = depth;
                let continuations = [")", "UNION", "INTERSECT", "EXCEPT", "MINUS", "ORDER", "LIMIT"];
                if !continuations.iter().any(|word| self.at_ahead(ahead + 1, word)) {
                    return false;
                }
            }
        }
        true
    }

    pub(crate) fn subquery(&mut self) -> Result<Box<Query>> {
        self.parenthesized(Self::query).map(Box::new)
    }

    /// `WITH name AS (query), ...`, or nothing.
    pub(crate) fn with_clause(&mut self) -> Result<Vec<Cte>> {
        let cte = |parser: &mut Self| {
            let name = parser.identifier()?;
            let columns = if parser.at("(") { parser.column_names()? } else { Vec::new() };
            parser.expect("AS")?;
            Ok(Cte { alias: TableAlias { name, columns }, query: *parser.subquery()? })
        };
        Ok(self.after("WITH", |parser| parser.list(cte))?.unwrap_or_default())
    }

    /// The query that began at `start`, after its `WITH` and any leading `FROM`.
    pub(crate) fn rest_of_query(&mut self, start: Span, with: Vec<Cte>, from: Option<FromClause>) -> Result<Query> {
        let mut query = self.query_term(from)?;
        let mut operations = Vec::new();
        while let Some(operator) = self.eat_one_of(&SET_OPERATORS) {
            let all = self.eat_one_of(&[("ALL", true), ("DISTINCT", false)]).unwrap_or(false);
            operations.push(SetOperation { operator, all, query: self.query_term(None)? });
        }
        if !operations.is_empty() {
            query = self.bare_query(start, QueryBody::Compound(Box::new(query), operations));
        }
        self.ordering(&mut query)?;
        Ok(Query { with, span: self.span_from(start), ..query })
    }

    /// `[WHERE ...] [ORDER BY ...] [LIMIT ...]`, as a query with no columns and no `FROM`.
    pub(crate) fn choice_of_rows(&mut self) -> Result<Query> {
        let start = self.span();
        let filter = self.after("WHERE", Self::expression)?;
        let mut query = self.bare_query(start, QueryBody::Select(Box::new(Select { filter, ..Select::default() })));
        self.ordering(&mut query)?;
        Ok(Query { span: start, partial_order: true, ..query })
    }

    fn bare_query(&self, start: Span, body: QueryBody) -> Query {
        let (with, order_by, distribute_by, span) = (Vec::new(), Vec::new(), Vec::new(), self.span_from(start));
        Query { with, body, order_by, partial_order: false, distribute_by, limit: None, offset: 0, span }
    }

    fn query_term(&mut self, from: Option<FromClause>) -> Result<Query> {
        let start = self.span();
        let body = if from.is_none() && self.at("(") {
            QueryBody::Compound(self.subquery()?, Vec::new())
        } else if from.is_none() && self.eat("VALUES") {
            QueryBody::Values(self.list(|parser| parser.parenthesized_list(Self::expression))?)
        } else {
            QueryBody::Select(self.select(from)?)
        };
        Ok(self.bare_query(start, body))
    }

    fn select(&mut self, from: Option<FromClause>) -> Result<Box<Select>> {
        let mut select = Box::new(Select { from, ..Select::default() });
        if select.from.is_none() {
            select.from = self.after("FROM", Self::tables)?;
        }
        self.select_list(&mut select)?;
        if select.from.is_none() {
            select.from = self.after("FROM", Self::tables)?;
        }
        select.lateral_views = self.lateral_views()?;
        select.filter = self.after("WHERE", Self::expression)?;
        if self.eat("GROUP") {
            self.group_by(&mut select)?;
        }
        select.having = self.after("HAVING", Self::expression)?;
        let named_window = |parser: &mut Self| {
            let name = parser.identifier()?;
            parser.expect("AS")?;
            Ok((name, parser.window()?))
        };
        select.windows = self.after("WINDOW", |parser| parser.list(named_window))?.unwrap_or_default();
        select.qualify = self.after("QUALIFY", Self::expression)?;
        Ok(select)
    }

    fn select_list(&mut self, select: &mut Select) -> Result<()> {
        let inputs = if self.eat("MAP") || self.eat("REDUCE") {
            self.list(Self::expression_or_star)?
        } else if self.at("SELECT TRANSFORM (") && self.eat("SELECT TRANSFORM") {
            self.parenthesized_list(Self::expression_or_star)?
        } else {
            self.expect("SELECT")?;
            select.distinct = self.eat_one_of(&[("DISTINCT", true), ("ALL", false)]).unwrap_or(false);
            select.items = self.list(Self::select_item)?;
            return Ok(());
        };
        select.items = inputs.into_iter().map(|expr| SelectItem { expr, aliases: Vec::new() }).collect();
        select.transform = Some(self.transform()?);
        Ok(())
    }

    fn select_item(&mut self) -> Result<SelectItem> {
        let expr = self.expression_or_star()?;
        let aliases = match expr.kind {
            ExprKind::Star(_) => Vec::new(),
            _ if self.at("AS (") && self.eat("AS") => self.column_names()?,
            _ => Vec::from_iter(self.alias()?),
        };
        Ok(SelectItem { expr, aliases })
    }

    fn transform(&mut self) -> Result<Transform> {
        let input_format = self.row_format()?;
        self.after("RECORDWRITER", Self::string)?;
        self.expect("USING")?;
        let command = self.string()?;
        let columns = match self.eat("AS") {
            true if self.at("(") => self.parenthesized_list(Self::transform_column)?,
            true => self.list(Self::transform_column)?,
            false => Vec::new(),
        };
        let output_format = self.row_format()?;
        self.after("RECORDREADER", Self::string)?;
        Ok(Transform { input_format, command, columns, output_format })
    }

    fn transform_column(&mut self) -> Result<(Ident, DataType)> {
        let name = self.identifier()?;
        let typed = DataType::from_name(self.peek(0).text).is_ok()
            || ["CHAR (", "VARCHAR (", "ARRAY <", "MAP <", "STRUCT <"].iter().any(|start| self.at(start));
        Ok((name, if typed { self.data_type()? } else { DataType::String }))
    }

    fn group_by(&mut self, select: &mut Select) -> Result<()> {
        self.expect("BY")?;
        if self.at("ROLLUP (") || self.at("CUBE (") {
            select.grouping = Some(if self.at("CUBE") { Grouping::Cube } else { Grouping::Rollup });
            self.advance();
            select.group_by = self.parenthesized_list(Self::expression)?;
            return Ok(());
        }
        if !self.at("GROUPING SETS") {
            select.group_by = self.grouping_keys(Self::keys)?;
        }
        if self.eat("WITH ROLLUP") {
            select.grouping = Some(Grouping::Rollup);
        } else if self.eat("WITH CUBE") {
            select.grouping = Some(Grouping::Cube);
        } else if self.eat("GROUPING SETS") {
            let set = |parser: &mut Self| parser.grouping_keys(Self::expression_or_tuple);
            select.grouping = Some(Grouping::Sets(self.parenthesized_list(set)?));
        }
        Ok(())
    }

    fn grouping_keys(&mut self, rule: fn(&mut Self) -> Result<Vec<Expr>>) -> Result<Vec<Expr>> {
        if self.eat("( )") { Ok(Vec::new()) } else { rule(self) }
    }

    /// One expression, or the several of `(a, b)`.
    fn expression_or_tuple(&mut self) -> Result<Vec<Expr>> {
        let start = self.span();
        let expr = self.expression()?;
        let is_tuple = matches!(&expr.kind, ExprKind::Call(call) if self.source.slice(call.name.span) == "(");
        Ok(if is_tuple && expr.span.start == start.start { expr.args } else { vec![expr] })
    }

    /// The keys of a `BY` clause, which may stand in parentheses.
    pub(crate) fn keys(&mut self) -> Result<Vec<Expr>> {
        Ok(self.list(Self::expression_or_tuple)?.into_iter().flatten().collect())
    }

    pub(crate) fn order_keys(&mut self) -> Result<Vec<OrderKey>> {
        self.list(|parser| {
            let expr = parser.expression()?;
            let descending = parser.eat_one_of(&[("DESC", true), ("ASC", false)]).unwrap_or(false);
            let nulls_first = parser.eat_one_of(&[("NULLS FIRST", true), ("NULLS LAST", false)]);
            Ok(OrderKey { expr, descending, nulls_first })
        })
    }

    fn ordering(&mut self, query: &mut Query) -> Result<()> {
        if self.eat("ORDER") {
            self.expect("BY")?;
            query.order_by = self.order_keys()?;
        } else if let Some(keys) = self.after("CLUSTER BY", Self::keys)? {
            query.order_by = keys.into_iter().map(OrderKey::from).collect();
            query.partial_order = true;
        } else {
            query.distribute_by = self.after("DISTRIBUTE BY", Self::keys)?.unwrap_or_default();
            query.order_by = self.after("SORT BY", Self::order_keys)?.unwrap_or_default();
            query.partial_order = true;
        }
        if let Some(first) = self.after("LIMIT", Self::unsigned)? {
            (query.offset, query.limit) = match self.after(",", Self::unsigned)? {
                Some(limit) => (first, Some(limit)),
                None => (self.after("OFFSET", Self::unsigned)?.unwrap_or(0), Some(first)),
            };
        }
        Ok(())
    }
}
