//! `CREATE`.

use hivelet_serde::Result;

use crate::Parser;
use crate::ast::{
    Buckets, ColumnDef, Columns, Constraint, CreateDatabase, CreateTable, CreateView, ExistingView, FileFormat,
    Properties, Skew, Statement, TableClauses, TableName,
};
use crate::lexer::TokenKind;

impl Parser<'_> {
    pub(super) fn create(&mut self) -> Result<Statement> {
        if self.eat_database() {
            return self.create_database();
        }
        let (replace, temporary) = (self.eat("OR REPLACE"), self.eat_any(&["TEMPORARY", "TEMP"]));
        if replace || self.at("VIEW") {
            self.expect("VIEW")?;
            let existing = if replace { ExistingView::Replace } else { ExistingView::Refuse };
            let existing = if self.eat("IF NOT EXISTS") { ExistingView::Keep } else { existing };
            let name = self.table_name()?;
            return self.view(name, existing, temporary);
        }
        if temporary && self.eat("MACRO") {
            let name = self.identifier()?.name;
            let parameter = |parser: &mut Self| Ok((parser.identifier()?, parser.data_type()?));
            let parameters = if self.eat("( )") { Vec::new() } else { self.parenthesized_list(parameter)? };
            return Ok(Statement::CreateMacro { name, parameters, body: self.expression()? });
        }
        if self.eat("FUNCTION") {
            let name = self.table_name()?;
            self.expect("AS")?;
            let target = self.string()?;
            self.after("USING", |parser| parser.list(|parser| parser.any_name().and_then(|_| parser.string())))?;
            return Ok(Statement::CreateFunction { name, target, temporary });
        }
        let transactional = self.eat("TRANSACTIONAL");
        let external = self.eat_one_of(&[("EXTERNAL", true), ("MANAGED", false)]).unwrap_or(false);
        self.expect("TABLE")?;
        let (if_not_exists, name) = (self.eat("IF NOT EXISTS"), self.table_name()?);
        let mut clauses = TableClauses::default();
        let mut columns = self.table_columns(&mut clauses.constraints)?;
        let of_spark = self.using(&mut clauses)?;
        self.table_clauses(&mut clauses)?;
        // In Spark, a table that is given its folder does not own it.
        let external = external || of_spark && clauses.location.is_some();
        if transactional {
            clauses.properties.push(("transactional".into(), "true".into()));
        }
        if self.at("AS") && columns != Columns::Listed(Vec::new()) {
            return Err(self.source.error(self.span(), "a table made from a query takes its columns from that query"));
        }
        if self.eat("AS") {
            columns = Columns::Query(Box::new(self.query()?));
        }
        Ok(Statement::CreateTable(Box::new(CreateTable { name, temporary, external, if_not_exists, columns, clauses })))
    }

    fn create_database(&mut self) -> Result<Statement> {
        let (if_not_exists, name) = (self.eat("IF NOT EXISTS"), self.identifier()?.name);
        let (comment, location) = (self.after("COMMENT", Self::string)?, self.after("LOCATION", Self::string)?);
        let location = location.or(self.after("MANAGEDLOCATION", Self::string)?);
        let properties = self.after("WITH DBPROPERTIES", Self::properties)?.unwrap_or_default();
        Ok(Statement::CreateDatabase(CreateDatabase { name, if_not_exists, comment, location, properties }))
    }

    /// What follows a view's name.
    pub(super) fn view(&mut self, name: TableName, existing: ExistingView, temporary: bool) -> Result<Statement> {
        let column = |parser: &mut Self| Ok((parser.identifier()?, parser.after("COMMENT", Self::string)?));
        let columns = if self.at("(") { self.parenthesized_list(column)? } else { Vec::new() };
        let comment = self.after("COMMENT", Self::string)?;
        let partition_names = self.after("PARTITIONED ON", Self::column_names)?.unwrap_or_default();
        let properties = self.after("TBLPROPERTIES", Self::table_properties)?.unwrap_or_default();
        if existing != ExistingView::Alter || self.at("AS") {
            self.expect("AS")?;
        }
        let query = self.query()?;
        let view = CreateView { name, existing, temporary, columns, comment, partition_names, properties, query };
        Ok(Statement::CreateView(Box::new(view)))
    }

    fn table_columns(&mut self, constraints: &mut Vec<Constraint>) -> Result<Columns> {
        // Hive 4 names the format before the path. The file's bytes say it anyway.
        if self.at("LIKE FILE") && (2..=3).any(|ahead| self.peek(ahead).kind == TokenKind::String) {
            self.expect("LIKE FILE")?;
            if !self.at_string() {
                self.any_name()?;
            }
            return self.string().map(Columns::LikeFile);
        }
        if self.eat("LIKE") {
            return self.table_name().map(Columns::LikeTable);
        }
        // Hive prints empty parentheses for a table whose SerDe gives no columns.
        if self.eat("( )") || !self.at("(") {
            return Ok(Columns::Listed(Vec::new()));
        }
        let items = self.parenthesized_list(|parser| {
            if parser.at_table_constraint() {
                constraints.extend(parser.constraint(None)?);
                return Ok(None);
            }
            parser.constrained_column(constraints).map(Some)
        })?;
        Ok(Columns::Listed(items.into_iter().flatten().collect()))
    }

    fn at_table_constraint(&self) -> bool {
        let starts = ["PRIMARY KEY", "FOREIGN KEY", "UNIQUE (", "CHECK ("];
        starts.iter().any(|words| self.at(words) || self.at("CONSTRAINT") && self.at_ahead(2, words))
    }

    pub(super) fn column(&mut self) -> Result<ColumnDef> {
        self.constrained_column(&mut Vec::new())
    }

    fn constrained_column(&mut self, constraints: &mut Vec<Constraint>) -> Result<ColumnDef> {
        // Athena prints names without backticks, and no keyword can start a column.
        let (name, data_type, mut comment) = (self.any_name()?, self.data_type()?, None);
        let mut default = None;
        loop {
            if self.eat("COMMENT") {
                comment = Some(self.string()?);
            } else if self.at("DEFAULT") || self.at("CONSTRAINT") && self.at_ahead(2, "DEFAULT") {
                self.after("CONSTRAINT", Self::identifier)?;
                self.expect("DEFAULT")?;
                let start = self.span();
                self.expression()?;
                default = Some(self.source.slice(self.span_from(start)).to_owned());
                self.constraint_options();
            } else if let Some(constraint) = self.constraint(Some(&name.name))? {
                constraints.push(constraint);
            } else {
                return Ok(ColumnDef { name, data_type, comment, default });
            }
        }
    }

    /// A constraint, if one is next.
    pub(super) fn constraint(&mut self, column: Option<&str>) -> Result<Option<Constraint>> {
        let name = self.after("CONSTRAINT", Self::identifier)?.map(|name| name.name);
        let start = self.span();
        if self.eat("CHECK") {
            self.expression()?;
        } else if self.eat_any(&["PRIMARY KEY", "FOREIGN KEY", "UNIQUE", "NOT NULL"]) || self.at("REFERENCES") {
            if self.at("(") {
                self.column_names()?;
            }
            self.after("REFERENCES", |parser| parser.table_name().and_then(|_| parser.column_names()))?;
        } else {
            return if name.is_some() { Err(self.expected("a constraint")) } else { Ok(None) };
        }
        self.constraint_options();
        let text = self.source.slice(self.span_from(start)).to_owned();
        Ok(Some(Constraint { name, column: column.map(str::to_owned), text }))
    }

    fn constraint_options(&mut self) {
        let options = ["ENABLE", "DISABLE", "ENFORCED", "NOT ENFORCED", "VALIDATE", "NOVALIDATE", "RELY", "NORELY"];
        while self.eat_any(&options) {}
    }

    /// Spark's `USING format [OPTIONS (path '...')]`, if it is next.
    fn using(&mut self, clauses: &mut TableClauses) -> Result<bool> {
        let Some(format) = self.after("USING", Self::any_name)? else { return Ok(false) };
        clauses.format.file = Some(FileFormat::Named(format.name));
        let path = |parser: &mut Self| {
            if !parser.eat_any(&["path", "`path`", "'path'", "\"path\""]) {
                let cause = "of Spark's OPTIONS only path is supported; give the rest as ROW FORMAT or TBLPROPERTIES";
                return Err(parser.source.error(parser.span(), cause));
            }
            parser.eat("=");
            parser.string()
        };
        clauses.location =
            self.after("OPTIONS", |parser| parser.parenthesized_list(path))?.and_then(|mut all| all.pop());
        Ok(true)
    }

    /// Hive wants these in one order, but nothing depends on it.
    fn table_clauses(&mut self, clauses: &mut TableClauses) -> Result<()> {
        loop {
            self.refuse(
                &["STORED BY", "PARTITIONED BY SPEC"],
                "a table must be a folder of files, with no storage handler",
            )?;
            if self.eat("COMMENT") {
                clauses.comment = Some(self.string()?);
            } else if self.eat("PARTITIONED BY") {
                if self.at_ahead(2, ",") || self.at_ahead(2, ")") {
                    clauses.partition_names = self.column_names()?;
                } else {
                    clauses.partition_columns = self.parenthesized_list(Self::column)?;
                }
            } else if self.eat("CLUSTERED BY") {
                clauses.buckets = Some(self.buckets()?);
            } else if self.eat("SKEWED BY") {
                clauses.skew = Some(self.skew()?);
            } else if self.at("ROW FORMAT") {
                clauses.format.row = self.row_format()?;
            } else if self.eat("WITH SERDEPROPERTIES") {
                // Athena and Hive 1 print what ROW FORMAT DELIMITED cannot say after it.
                clauses.format.serde_properties = self.properties()?;
            } else if self.eat("STORED AS") {
                clauses.format.file = Some(self.file_format()?);
            } else if self.eat("LOCATION") {
                clauses.location = Some(self.string()?);
            } else if self.eat("TBLPROPERTIES") {
                clauses.properties.extend(self.table_properties()?);
            } else {
                return Ok(());
            }
        }
    }

    /// SHOW CREATE TABLE prints empty parentheses where there are none.
    fn table_properties(&mut self) -> Result<Properties> {
        if self.eat("( )") { Ok(Vec::new()) } else { self.properties() }
    }

    pub(super) fn buckets(&mut self) -> Result<Buckets> {
        let columns = self.column_names()?;
        let key = |parser: &mut Self| {
            let key = (parser.identifier()?, parser.eat_one_of(&[("DESC", true), ("ASC", false)]).unwrap_or(false));
            parser.eat(if key.1 { "NULLS LAST" } else { "NULLS FIRST" });
            Ok(key)
        };
        let sorted_by = self.after("SORTED BY", |parser| parser.parenthesized_list(key))?.unwrap_or_default();
        Ok(Buckets { columns, sorted_by, count: self.bucket_count()? })
    }

    pub(super) fn bucket_count(&mut self) -> Result<u64> {
        self.expect("INTO")?;
        let count = self.unsigned()?;
        self.expect("BUCKETS").map(|()| count)
    }

    pub(super) fn skew(&mut self) -> Result<Skew> {
        let columns = self.column_names()?;
        self.expect("ON")?;
        let value = |parser: &mut Self| match parser.at_string() {
            true => parser.string(),
            false => parser.expression().map(|value| parser.source.slice(value.span).to_owned()),
        };
        let values = self.parenthesized_list(|parser| match parser.at("(") {
            true => parser.parenthesized_list(value),
            false => Ok(vec![value(parser)?]),
        })?;
        Ok(Skew { columns, values, as_directories: self.eat("STORED AS DIRECTORIES") })
    }

    pub(super) fn file_format(&mut self) -> Result<FileFormat> {
        if !self.eat("INPUTFORMAT") {
            return self.any_name().map(|name| FileFormat::Named(name.name)).map_err(|_| self.expected("a format"));
        }
        let input = self.string()?;
        self.expect("OUTPUTFORMAT")?;
        Ok(FileFormat::Classes { input, output: self.string()?, serde: self.after("SERDE", Self::string)? })
    }
}
