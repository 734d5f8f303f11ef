//! A view's query with its names spelt out, as Hive keeps it.

use hivelet_parser::{Parser, Source, Span, ast};
use hivelet_serde::ddl::quoted;
use hivelet_serde::{Result, Schema};

use super::Binder;
use super::scope::Entry;
use crate::planner::Planner;

/// What a view keeps of its query.
pub struct Expansion {
    /// The query's columns.
    pub columns: Schema,
    /// The query, with each `*` as a list, each table with its database, and each column with its table.
    pub text: String,
    /// What that text calls the columns.
    pub names: Vec<String>,
}

impl Planner<'_> {
    /// Checks a view's query, and spells it out.
    pub fn expand(&self, query: &ast::Query) -> Result<Expansion> {
        self.spellings.replace(Some(Default::default()));
        let columns = self.columns(query)?;
        let (mut text, mut done) = (String::new(), query.span.start);
        for ((start, end), spelling) in self.spellings.take().into_iter().flatten() {
            if start >= done {
                text.extend([&self.source.text[done..start], &spelling]);
                done = end;
            }
        }
        text += &self.source.text[done..query.span.end];
        self.queries.set(0);
        self.parts.set(0);
        let source = Source::new(&text);
        let rows =
            Parser::parse(source, Parser::query).and_then(|query| Binder { source, ..Binder::new(self) }.query(&query));
        // Columns that share a name cannot be spelt out, so such a query stays as it was written.
        let (text, named) = match rows {
            Ok(rows) => (text, rows.scope.schema()),
            Err(_) => (self.source.slice(query.span).to_owned(), columns.clone()),
        };
        Ok(Expansion { columns, text, names: named.names().map(str::to_owned).collect() })
    }
}

impl Binder<'_, '_> {
    /// Notes what a view would keep in place of `span`.
    pub(super) fn spell(&self, span: Span, spelling: impl FnOnce() -> String) {
        if let Some(spellings) = self.planner.spellings.borrow_mut().as_mut().filter(|_| self.is_in_statement()) {
            spellings.insert((span.start, span.end), spelling());
        }
    }

    pub(super) fn spell_columns<'e>(&self, span: Span, columns: impl IntoIterator<Item = &'e Entry>) {
        let column = |Entry { table, field, .. }: &Entry| match table {
            Some(table) => format!("{}.{}", quoted(table), quoted(&field.name)),
            None => quoted(&field.name),
        };
        self.spell(span, || columns.into_iter().map(column).collect::<Vec<_>>().join(", "));
    }

    /// Puts names in backticks, in the letter case that they were written in.
    pub(super) fn quote<'n>(&self, names: impl IntoIterator<Item = &'n ast::Ident>) {
        for &ast::Ident { span, .. } in names {
            if !self.source.slice(span).starts_with('`') {
                self.spell(span, || quoted(self.source.slice(span)));
            }
        }
    }
}
