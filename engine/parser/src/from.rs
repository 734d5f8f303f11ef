//! `FROM`: tables, joins, samples and lateral views.

use hivelet_serde::Result;

use crate::Parser;
use crate::ast::{FromClause, Ident, Join, JoinKind, LateralView, Sample, TableAlias, TableRef, TableSource};

const JOINS: [(&str, JoinKind); 13] = [
    (",", JoinKind::Inner),
    ("JOIN", JoinKind::Inner),
    ("INNER JOIN", JoinKind::Inner),
    ("CROSS JOIN", JoinKind::Inner),
    ("LEFT JOIN", JoinKind::Left),
    ("LEFT OUTER JOIN", JoinKind::Left),
    ("RIGHT JOIN", JoinKind::Right),
    ("RIGHT OUTER JOIN", JoinKind::Right),
    ("FULL JOIN", JoinKind::Full),
    ("FULL OUTER JOIN", JoinKind::Full),
    ("LEFT SEMI JOIN", JoinKind::Semi),
    ("LEFT ANTI JOIN", JoinKind::Anti),
    ("ANTI JOIN", JoinKind::Anti),
];

impl Parser<'_> {
    /// What follows `FROM`.
    pub(crate) fn tables(&mut self) -> Result<FromClause> {
        let first = self.table_ref()?;
        let mut joins = Vec::new();
        while let Some(kind) = self.eat_one_of(&JOINS) {
            let table = self.table_ref()?;
            let on = self.after("ON", Self::expression)?;
            let using = if on.is_none() && self.eat("USING") { self.column_names()? } else { Vec::new() };
            joins.push(Join { kind, table, on, using });
        }
        Ok(FromClause { first, joins })
    }

    fn table_ref(&mut self) -> Result<TableRef> {
        let start = self.span();
        let source = if self.at_string() {
            TableSource::Path(self.string()?)
        } else if self.at("TABLE ( VALUES") && self.eat("TABLE") || self.at_subquery() {
            TableSource::Query(self.subquery()?)
        } else if self.at("(") {
            TableSource::Joined(Box::new(self.parenthesized(|parser| parser.nested(Self::tables))?))
        } else if self.at_identifier() {
            TableSource::Named(self.table_name()?)
        } else {
            return Err(self.expected("a table, a subquery or a quoted path"));
        };
        let span = self.span_from(start);
        let sample = self.after("TABLESAMPLE", |parser| parser.parenthesized(Self::sample))?;
        let name = if self.at("ANTI JOIN") { None } else { self.alias()? };
        let columns = if name.is_some() && self.at("(") { self.column_names()? } else { Vec::new() };
        let alias = name.map(|name| TableAlias { name, columns });
        Ok(TableRef { source, sample, alias, lateral_views: self.lateral_views()?, span })
    }

    /// `(name, ...)`.
    pub(crate) fn column_names(&mut self) -> Result<Vec<Ident>> {
        self.parenthesized_list(Self::identifier)
    }

    fn sample(&mut self) -> Result<Sample> {
        let start = self.span();
        if let Some(bucket) = self.after("BUCKET", Self::unsigned)? {
            self.expect("OUT OF")?;
            let count = self.unsigned()?;
            if !(1..=count).contains(&bucket) || i32::try_from(count).is_err() {
                return Err(self
                    .source
                    .error(self.span_from(start), format!("there is no bucket {bucket} of {count}")));
            }
            let on = self.after("ON", |parser| parser.list(Self::expression))?.unwrap_or_default();
            return Ok(Sample::Bucket { bucket, count, on });
        }
        let size = self.advance().text.to_ascii_uppercase();
        let sample = if self.eat("ROWS") {
            size.parse().ok().map(Sample::Rows)
        } else if self.eat("PERCENT") {
            size.parse().ok().filter(|percent| (0.0..=100.0).contains(percent)).map(Sample::Percent)
        } else {
            ['B', 'K', 'M', 'G'].into_iter().zip(0..).find_map(|(unit, power)| {
                Some(Sample::Bytes(size.strip_suffix(unit)?.parse::<u64>().ok()?.saturating_mul(1024_u64.pow(power))))
            })
        };
        let forms = "a sample is BUCKET x OUT OF y, n ROWS, 0 to 100 PERCENT, or a size such as 100M";
        sample.ok_or_else(|| self.source.error(start, forms))
    }

    pub(crate) fn lateral_views(&mut self) -> Result<Vec<LateralView>> {
        let mut views = Vec::new();
        while self.eat("LATERAL") {
            self.expect("VIEW")?;
            let outer = self.eat("OUTER");
            let call = self.name_or_call()?;
            let name = self.identifier()?;
            let mut columns = Vec::from_iter(self.after("AS", Self::identifier)?);
            while !columns.is_empty() && self.eat(",") {
                columns.push(self.identifier()?);
            }
            views.push(LateralView { outer, call, alias: TableAlias { name, columns } });
        }
        Ok(views)
    }
}
