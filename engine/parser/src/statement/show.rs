//! `SHOW` and `DESCRIBE`.

use hivelet_serde::Result;

use crate::Parser;
use crate::ast::{Describe, Detail, Listing, Show, Statement};

impl Parser<'_> {
    pub(super) fn show(&mut self) -> Result<Show> {
        Ok(if self.eat_any(&["DATABASES", "SCHEMAS"]) {
            Show::Databases(self.pattern()?)
        } else if self.eat("TABLES") {
            Show::Tables(self.listing()?)
        } else if self.eat("VIEWS") {
            Show::Views(self.listing()?)
        } else if self.eat("TABLE EXTENDED") {
            Show::TableExtended(self.listing()?, if self.at_end() { Vec::new() } else { self.partition_spec()? })
        } else if self.eat_any(&["COLUMNS IN", "COLUMNS FROM"]) {
            let (mut table, listing) = (self.table_name()?, self.listing()?);
            table.database = listing.database.or(table.database);
            Show::Columns(table, listing.pattern)
        } else if self.eat("PARTITIONS") {
            Show::Partitions(self.target()?, Box::new(self.choice_of_rows()?))
        } else if self.eat("TBLPROPERTIES") {
            let table = self.table_name()?;
            Show::Properties(table, if self.at_end() { None } else { Some(self.parenthesized(Self::string)?) })
        } else if self.eat_any(&["CREATE TABLE", "CREATE VIEW"]) {
            Show::CreateTable(self.table_name()?)
        } else if self.eat_any(&["CREATE DATABASE", "CREATE SCHEMA"]) {
            Show::CreateDatabase(self.identifier()?.name)
        } else if self.eat("FUNCTIONS") {
            Show::Functions(self.pattern()?)
        } else if self.eat("FORMATS") {
            Show::Formats
        } else {
            let choices =
                "DATABASES, TABLES, VIEWS, COLUMNS, PARTITIONS, TBLPROPERTIES, CREATE TABLE, FUNCTIONS or FORMATS";
            return Err(self.expected(choices));
        })
    }

    fn listing(&mut self) -> Result<Listing> {
        let database = if self.eat_any(&["IN", "FROM"]) { Some(self.identifier()?.name) } else { None };
        Ok(Listing { database, pattern: self.pattern()? })
    }

    fn pattern(&mut self) -> Result<Option<String>> {
        if !self.eat("LIKE") && self.at_end() {
            return Ok(None);
        }
        if self.at_identifier() { Ok(Some(self.identifier()?.name)) } else { self.string().map(Some) }
    }

    pub(super) fn describe(&mut self) -> Result<Statement> {
        // A keyword with nothing after it is a table's name.
        let keyword = |parser: &mut Self, word| !["", "."].contains(&parser.peek(1).text) && parser.eat(word);
        let (database, function) = (keyword(self, "DATABASE") || keyword(self, "SCHEMA"), keyword(self, "FUNCTION"));
        let details = [("EXTENDED", Detail::Extended), ("FORMATTED", Detail::Formatted)];
        let detail =
            details.into_iter().find(|(word, _)| keyword(self, word)).map_or(Detail::Plain, |(_, detail)| detail);
        let subject = if database {
            Describe::Database(self.identifier()?.name)
        } else if function {
            Describe::Function(if self.at_string() { self.string()? } else { self.remainder() })
        } else {
            let target = self.target()?;
            match self.at_end() {
                true => Describe::Table(target),
                false => Describe::Column(target.table, self.remainder().split('.').map(str::to_owned).collect()),
            }
        };
        Ok(Statement::Describe(subject, detail))
    }

    /// The rest of the statement as one name, which may be an operator or hold `$elem$`.
    fn remainder(&mut self) -> String {
        let mut name = String::new();
        while !self.at_end() {
            name += &self.advance().text.trim_matches('`').to_lowercase();
        }
        name
    }
}
