//! `INSERT` and `LOAD DATA`.

use hivelet_serde::Result;

use crate::Parser;
use crate::ast::{Destination, Format, Insert, Load, Statement};

impl Parser<'_> {
    /// Both may start with `WITH` and `FROM`.
    pub(super) fn query_or_insert(&mut self) -> Result<Statement> {
        let start = self.span();
        let with = self.with_clause()?;
        let from = self.after("FROM", Self::tables)?;
        if !self.at("INSERT") {
            return Ok(Statement::Query(Box::new(self.rest_of_query(start, with, from)?)));
        }
        let mut branches = Vec::new();
        while (from.is_some() || branches.is_empty()) && self.eat("INSERT") {
            branches.push((self.destination()?, self.query()?));
        }
        Ok(Statement::Insert(Box::new(Insert { with, from, branches })))
    }

    fn destination(&mut self) -> Result<Destination> {
        let Some(overwrite) = self.eat_one_of(&[("OVERWRITE", true), ("INTO", false)]) else {
            return Err(self.expected("INTO or OVERWRITE"));
        };
        if overwrite && self.eat_any(&["LOCAL DIRECTORY", "DIRECTORY"]) {
            let (path, row) = (self.string()?, self.row_format()?);
            let file = self.after("STORED AS", Self::file_format)?;
            return Ok(Destination::Directory(path, Format { row, file, ..Format::default() }));
        }
        self.eat("TABLE");
        let target = self.target()?;
        let if_not_exists = self.eat("IF NOT EXISTS");
        let columns = if self.at("(") && !self.at_subquery() { self.column_names()? } else { Vec::new() };
        Ok(Destination::Table { target, columns, overwrite, if_not_exists })
    }

    pub(super) fn load(&mut self) -> Result<Statement> {
        self.expect("DATA")?;
        let local = self.eat("LOCAL");
        self.expect("INPATH")?;
        let (path, overwrite) = (self.string()?, self.eat("OVERWRITE"));
        self.expect("INTO TABLE")?;
        let target = self.target()?;
        self.refuse(&["INPUTFORMAT"], "declare an external table over the files, and INSERT from it")?;
        Ok(Statement::Load(Load { local, path, overwrite, target }))
    }
}
