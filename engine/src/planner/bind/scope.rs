//! The names of a plan's columns.

use hivelet_parser::ast::TableAlias;
use hivelet_serde::{DataType, Error, Field, Result, Schema, did_you_mean};

use crate::plan::Expr;

/// A name for each column of a plan, in order.
#[derive(Clone, Debug, Default)]
pub(in crate::planner) struct Scope(pub(super) Vec<Entry>);

/// One named column.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub table: Option<String>,
    pub field: Field,
    pub reach: Reach,
}

/// How a query can get at a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    Any,
    /// By name but not by `*`, as for `INPUT__FILE__NAME`.
    Name,
    /// Only with its table's name, as for one side of a `USING` key.
    Qualified,
}

impl Entry {
    pub(super) fn new(name: impl Into<String>, data_type: DataType) -> Self {
        Self { table: None, field: Field::new(name, data_type), reach: Reach::Any }
    }

    fn qualified_name(&self) -> String {
        self.table.iter().chain([&self.field.name]).map(String::as_str).collect::<Vec<_>>().join(".")
    }

    fn belongs_to(&self, table: Option<&str>) -> bool {
        if table.is_some() { self.table.as_deref() == table } else { self.reach != Reach::Qualified }
    }
}

impl Scope {
    pub(super) fn of<'f>(fields: impl IntoIterator<Item = &'f Field>) -> Self {
        Self(fields.into_iter().map(|field| Entry::new(field.name.to_lowercase(), field.data_type.clone())).collect())
    }

    pub(in crate::planner) fn schema(&self) -> Schema {
        self.0.iter().map(|entry| entry.field.clone()).collect()
    }

    pub(in crate::planner) fn headings(&self, qualified: bool) -> Vec<String> {
        self.0.iter().map(|entry| if qualified { entry.qualified_name() } else { entry.field.name.clone() }).collect()
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn column(&self, index: usize) -> Expr {
        Expr::column(index, self.0[index].field.data_type.clone())
    }

    pub(super) fn has_table(&self, table: &str) -> bool {
        self.0.iter().any(|entry| entry.belongs_to(Some(table)))
    }

    /// The position of the one column of this name, if there is any.
    pub(super) fn find(&self, table: Option<&str>, name: &str) -> Result<Option<usize>> {
        let mut found =
            self.0.iter().enumerate().filter(|(_, entry)| entry.field.name == name && entry.belongs_to(table));
        match (found.next(), found.next()) {
            (Some((_, first)), Some((_, second))) => {
                let (first, second) = (first.qualified_name(), second.qualified_name());
                let choice =
                    if first == second { "there are two".to_owned() } else { format!("write {first} or {second}") };
                Err(Error::invalid(format!("column {name} is ambiguous: {choice}")))
            }
            (first, _) => Ok(first.map(|(index, _)| index)),
        }
    }

    /// The columns of `*` or `table.*`.
    pub(super) fn star(&self, table: Option<&str>) -> Vec<usize> {
        (0..self.len()).filter(|&index| self.0[index].belongs_to(table) && self.0[index].reach != Reach::Name).collect()
    }

    /// The error for a column that is not here.
    pub(super) fn unknown(&self, table: Option<&str>, name: &str) -> Error {
        const MOST_LISTED: usize = 12;
        let known: Vec<_> = self.star(table).into_iter().map(|index| self.0[index].field.name.as_str()).collect();
        let mut hint = did_you_mean(name, known.iter().copied());
        if hint.is_empty() && (1..=MOST_LISTED).contains(&known.len()) {
            hint = format!("; the columns are {}", known.join(", "));
        }
        Error::invalid(format!(
            "unknown column {}{name}{hint}",
            table.map(|table| format!("{table}.")).unwrap_or_default()
        ))
    }

    /// The error for a qualifier that is neither a table nor a column here.
    pub(super) fn unknown_table(&self, name: &str) -> Error {
        let mut tables: Vec<_> = self.0.iter().filter_map(|entry| entry.table.as_deref()).collect();
        tables.dedup();
        let columns = self.0.iter().map(|entry| entry.field.name.as_str());
        let mut hint = did_you_mean(name, tables.iter().copied().chain(columns));
        if hint.is_empty() && !tables.is_empty() {
            hint = format!("; the tables are {}", tables.join(", "));
        }
        Error::invalid(format!("unknown table or column {name}{hint}"))
    }

    /// Makes these the columns of `table`.
    pub(super) fn qualify(&mut self, table: Option<&str>) {
        self.0.iter_mut().for_each(|entry| entry.table = table.map(str::to_owned));
    }

    pub(super) fn rename(&mut self, alias: &TableAlias) -> Result<()> {
        let columns = self.star(None);
        if !alias.columns.is_empty() && alias.columns.len() != columns.len() {
            let (table, has, named) = (&alias.name.name, columns.len(), alias.columns.len());
            return Err(Error::invalid(format!("{table} has {has} columns, but {named} are named")));
        }
        for (index, name) in columns.into_iter().zip(&alias.columns) {
            self.0[index].field.name.clone_from(&name.name);
        }
        self.qualify(Some(&alias.name.name));
        Ok(())
    }
}
