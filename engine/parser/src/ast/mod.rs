//! The syntax tree. Names in it are in lower case, since Hive ignores their case.

mod expression;
mod query;
mod statement;
mod table;

use std::fmt;

pub use expression::*;
pub use query::*;
pub use statement::*;
pub use table::*;

use crate::Span;

/// A name, and where it stands.
#[derive(Clone, Debug, PartialEq)]
pub struct Ident {
    /// The name in lower case, without backticks.
    pub name: String,
    /// Its place.
    pub span: Span,
}

/// The name of a table or view.
#[derive(Clone, Debug, PartialEq)]
pub struct TableName {
    /// The database, if one is written.
    pub database: Option<String>,
    /// The name within the database.
    pub name: String,
    /// The place of both.
    pub span: Span,
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.database {
            Some(database) => write!(f, "{database}.{}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

/// A `ROW FORMAT` clause.
#[derive(Clone, Debug, PartialEq)]
pub enum RowFormat {
    /// `DELIMITED ...`.
    Delimited(Delimiters),
    /// `SERDE 'name' [WITH SERDEPROPERTIES (...)]`.
    Serde {
        /// A name for the registry to look up.
        name: String,
        /// The properties, in the order written.
        properties: Vec<(String, String)>,
    },
}

/// The parts of `ROW FORMAT DELIMITED` that are written.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Delimiters {
    /// `FIELDS TERMINATED BY`.
    pub fields: Option<String>,
    /// `ESCAPED BY`.
    pub escape: Option<String>,
    /// `COLLECTION ITEMS TERMINATED BY`.
    pub collection_items: Option<String>,
    /// `MAP KEYS TERMINATED BY`.
    pub map_keys: Option<String>,
    /// `LINES TERMINATED BY`.
    pub lines: Option<String>,
    /// `NULL DEFINED AS`.
    pub null: Option<String>,
}

impl Delimiters {
    /// The SerDe properties that Hive stores for them.
    pub fn properties(&self) -> Vec<(String, String)> {
        let named = [
            ("field.delim", &self.fields),
            ("serialization.format", &self.fields),
            ("escape.delim", &self.escape),
            // Hive 2 reads only this spelling.
            ("colelction.delim", &self.collection_items),
            ("mapkey.delim", &self.map_keys),
            ("line.delim", &self.lines),
            ("serialization.null.format", &self.null),
        ];
        named.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value.clone()?))).collect()
    }
}
