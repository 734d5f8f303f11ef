//! The names of a plan's columns.

use std::cell::OnceCell;
use std::ops::{Deref, DerefMut};

use foldhash::{HashMap, HashSet};
use hivelet_parser::ast::TableAlias;
use hivelet_serde::{DataType, Error, Field, Result, Schema, did_you_mean};

use crate::plan::Expr;

/// A name for each column of a plan, in order.
#[derive(Clone, Debug, Default)]
pub(in crate::planner) struct Scope {
    entries: Vec<Entry>,
    /// Made at the first search, and dropped by any change.
    index: OnceCell<Index>,
}

#[derive(Clone, Debug, Default)]
struct Index {
    /// The positions of the columns of each name.
    columns: HashMap<String, Vec<usize>>,
    tables: HashSet<String>,
}

impl FromIterator<Entry> for Scope {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        Self { entries: entries.into_iter().collect(), index: OnceCell::new() }
    }
}

impl Deref for Scope {
    type Target = Vec<Entry>;

    fn deref(&self) -> &Vec<Entry> {
        &self.entries
    }
}

impl DerefMut for Scope {
    fn deref_mut(&mut self) -> &mut Vec<Entry> {
        self.index.take();
        &mut self.entries
    }
}

/// One named column.
#[derive(Clone, Debug)]
pub(in crate::planner) struct Entry {
    pub table: Option<String>,
    pub field: Field,
    pub reach: Reach,
}

/// How a query can get at a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::planner) enum Reach {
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
        fields.into_iter().map(|field| Entry::new(field.name.to_lowercase(), field.data_type.clone())).collect()
    }

    pub(super) fn followed_by(self, more: Self) -> Self {
        self.entries.into_iter().chain(more.entries).collect()
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::default();
            for (position, Entry { table, field, .. }) in self.iter().enumerate() {
                index.columns.entry(field.name.clone()).or_default().push(position);
                index.tables.extend(table.clone());
            }
            index
        })
    }

    pub(in crate::planner) fn schema(&self) -> Schema {
        self.iter().map(|entry| entry.field.clone()).collect()
    }

    pub(in crate::planner) fn headings(&self, qualified: bool) -> Vec<String> {
        self.iter().map(|entry| if qualified { entry.qualified_name() } else { entry.field.name.clone() }).collect()
    }

    pub(super) fn column(&self, index: usize) -> Expr {
        Expr::column(index, self[index].field.data_type.clone())
    }

    pub(super) fn has_table(&self, table: &str) -> bool {
        self.index().tables.contains(table)
    }

    /// The position of the one column of this name, if there is any.
    pub(super) fn find(&self, table: Option<&str>, name: &str) -> Result<Option<usize>> {
        let named = self.index().columns.get(name).into_iter().flatten().map(|&index| (index, &self[index]));
        let mut found = named.filter(|(_, entry)| entry.belongs_to(table));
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
        (0..self.len()).filter(|&index| self[index].belongs_to(table) && self[index].reach != Reach::Name).collect()
    }

    /// The error for a column that is not here.
    pub(super) fn unknown(&self, table: Option<&str>, name: &str) -> Error {
        const MOST_LISTED: usize = 12;
        let known: Vec<_> = self.star(table).into_iter().map(|index| self[index].field.name.as_str()).collect();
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
        let mut tables: Vec<_> = self.iter().filter_map(|entry| entry.table.as_deref()).collect();
        tables.dedup();
        let columns = self.iter().map(|entry| entry.field.name.as_str());
        let mut hint = did_you_mean(name, tables.iter().copied().chain(columns));
        if hint.is_empty() && !tables.is_empty() {
            hint = format!("; the tables are {}", tables.join(", "));
        }
        Error::invalid(format!("unknown table or column {name}{hint}"))
    }

    /// Makes these the columns of `table`.
    pub(super) fn qualify(&mut self, table: Option<&str>) {
        self.iter_mut().for_each(|entry| entry.table = table.map(str::to_owned));
    }

    pub(super) fn rename(&mut self, alias: &TableAlias) -> Result<()> {
        let columns = self.star(None);
        if !alias.columns.is_empty() && alias.columns.len() != columns.len() {
            let (table, has, named) = (&alias.name.name, columns.len(), alias.columns.len());
            return Err(Error::invalid(format!("{table} has {has} columns, but {named} are named")));
        }
        for (index, name) in columns.into_iter().zip(&alias.columns) {
            self[index].field.name.clone_from(&name.name);
        }
        self.qualify(Some(&alias.name.name));
        Ok(())
    }
}
