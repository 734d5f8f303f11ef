//! Statements, told apart by their first words.

mod alter;
mod command;
mod create;
mod show;
mod write;

use hivelet_serde::{Error, Result};

use crate::ast::{Expr, ExprKind, PartitionKey, PartitionSpec, Statement, Target};
use crate::{Parser, Source};

pub(crate) use command::is_command;

const NO_INDEXES: &str = "Hive 3 removed indexes, and the statistics in ORC and Parquet files do their job";
const NO_TRANSACTIONS: &str = "tables are not transactional; INSERT OVERWRITE replaces rows in one step";
const NO_GRANTS: &str = "the file system's permissions decide who may read and write";

/// Hive's statements that hivelet does not run, and what to do instead.
const UNSUPPORTED: [(&[&str], &str); 10] = [
    (&["CREATE INDEX", "ALTER INDEX", "DROP INDEX", "SHOW INDEX", "SHOW INDEXES", "SHOW FORMATTED"], NO_INDEXES),
    (&["UPDATE", "DELETE FROM", "MERGE", "START TRANSACTION", "COMMIT", "ROLLBACK", "ABORT"], NO_TRANSACTIONS),
    (&["SHOW TRANSACTIONS", "SHOW COMPACTIONS", "SHOW LOCKS", "LOCK", "UNLOCK"], "each statement commits by itself"),
    (&["GRANT", "REVOKE", "CREATE ROLE", "DROP ROLE", "SHOW GRANT", "SHOW ROLE", "SHOW ROLES"], NO_GRANTS),
    (&["SHOW CURRENT ROLES", "SHOW PRINCIPALS"], NO_GRANTS),
    (&["CREATE MATERIALIZED VIEW", "ALTER MATERIALIZED VIEW", "DROP MATERIALIZED VIEW"], "use CREATE TABLE ... AS"),
    (&["SHOW MATERIALIZED VIEWS"], "there are none"),
    (&["SHOW CONF"], "SET name shows a setting"),
    (&["EXPLAIN ANALYZE", "EXPLAIN DEPENDENCY", "EXPLAIN AUTHORIZATION", "EXPLAIN DDL"], "use plain EXPLAIN"),
    (&["EXPORT", "IMPORT", "REPL"], "copy the table's folder, and run the text of SHOW CREATE TABLE beside it"),
];

/// Parses one statement or command.
pub fn parse_statement(source: Source<'_>) -> Result<Statement> {
    match command::parse(source)? {
        Some(command) => Ok(Statement::Command(command)),
        None => Parser::parse(source, Parser::statement),
    }
}

impl Parser<'_> {
    fn statement(&mut self) -> Result<Statement> {
        for (starts, instead) in UNSUPPORTED {
            self.refuse(starts, instead)?;
        }
        type Rule<'a> = fn(&mut Parser<'a>) -> Result<Statement>;
        let rules: [(&str, Rule); 12] = [
            ("CREATE", Self::create),
            ("ALTER", Self::alter),
            ("DROP", Self::drop),
            ("SHOW", |parser| parser.show().map(Statement::Show)),
            ("DESCRIBE", Self::describe),
            ("DESC", Self::describe),
            ("LOAD", Self::load),
            ("MSCK", Self::repair),
            ("TRUNCATE", Self::truncate),
            ("ANALYZE", Self::analyze),
            ("EXPLAIN", Self::explain),
            ("USE", |parser| Ok(Statement::Use(parser.identifier()?.name))),
        ];
        match self.eat_one_of(&rules) {
            Some(rule) => rule(self),
            None if ["SELECT", "FROM", "WITH", "INSERT", "VALUES", "("].iter().any(|word| self.at(word)) => {
                self.query_or_insert()
            }
            None => {
                let known = rules.iter().map(|(word, _)| *word).chain(["SELECT", "INSERT"]);
                let word = self.peek(0).text;
                let message =
                    format!("no statement starts with {word:.40}{}", hivelet_serde::did_you_mean(word, known));
                Err(self.source.error(self.span(), message))
            }
        }
    }

    /// Fails by name if any of `starts` is next.
    fn refuse(&self, starts: &[&str], instead: &str) -> Result<()> {
        match starts.iter().find(|words| self.at(words)) {
            None => Ok(()),
            Some(words) => {
                Err(self.source.locate(self.span(), Error::unsupported(format!("{words} is not supported: {instead}"))))
            }
        }
    }

    fn eat_any(&mut self, choices: &[&str]) -> bool {
        choices.iter().any(|words| self.eat(words))
    }

    fn eat_database(&mut self) -> bool {
        self.eat_any(&["DATABASE", "SCHEMA"])
    }

    fn explain(&mut self) -> Result<Statement> {
        let modes = ["EXTENDED", "FORMATTED", "LOGICAL", "CBO", "COST", "JOINCOST", "VECTORIZATION"];
        let details = ["ONLY", "SUMMARY", "OPERATOR", "EXPRESSION", "DETAIL"];
        while self.eat_any(&modes) || self.eat_any(&details) {}
        Ok(Statement::Explain(Box::new(self.nested(Self::statement)?)))
    }

    fn drop(&mut self) -> Result<Statement> {
        if self.eat_database() {
            let (if_exists, name) = (self.eat("IF EXISTS"), self.identifier()?.name);
            return Ok(Statement::DropDatabase { name, if_exists, cascade: self.cascade() });
        }
        if let Some(temporary) = self.eat_one_of(&[("TEMPORARY FUNCTION", true), ("FUNCTION", false)]) {
            return Ok(Statement::DropFunction {
                temporary,
                if_exists: self.eat("IF EXISTS"),
                name: self.table_name()?,
            });
        }
        if self.eat("TEMPORARY MACRO") {
            return Ok(Statement::DropMacro { if_exists: self.eat("IF EXISTS"), name: self.identifier()?.name });
        }
        let Some(view) = self.eat_one_of(&[("TABLE", false), ("VIEW", true)]) else {
            return Err(self.expected("TABLE, VIEW, DATABASE or FUNCTION"));
        };
        let (if_exists, name) = (self.eat("IF EXISTS"), self.table_name()?);
        Ok(Statement::DropTable { name, view, if_exists, purge: self.eat("PURGE") })
    }

    fn cascade(&mut self) -> bool {
        self.eat_one_of(&[("CASCADE", true), ("RESTRICT", false)]).unwrap_or(false)
    }

    fn truncate(&mut self) -> Result<Statement> {
        self.eat("TABLE");
        self.target().map(Statement::Truncate)
    }

    fn repair(&mut self) -> Result<Statement> {
        let repair = self.eat("REPAIR");
        self.expect("TABLE")?;
        let name = self.table_name()?;
        let modes =
            [("DROP PARTITIONS", (false, true)), ("SYNC PARTITIONS", (true, true)), ("ADD PARTITIONS", (true, false))];
        let (add, drop) = self.eat_one_of(&modes).unwrap_or((true, false));
        Ok(Statement::Repair { name, add: repair && add, drop: repair && drop })
    }

    fn analyze(&mut self) -> Result<Statement> {
        self.expect("TABLE")?;
        let target = self.target()?;
        self.expect("COMPUTE STATISTICS")?;
        if self.eat("FOR COLUMNS") && !self.at_end() {
            self.list(Self::identifier)?;
        }
        self.eat_any(&["NOSCAN", "PARTIALSCAN"]);
        Ok(Statement::Maintain(target))
    }

    /// `table [PARTITION (...)]`.
    fn target(&mut self) -> Result<Target> {
        let table = self.table_name()?;
        Ok(Target { table, partition: if self.at("PARTITION (") { self.partition_spec()? } else { Vec::new() } })
    }

    fn partition_spec(&mut self) -> Result<PartitionSpec> {
        self.partition_filter(&[("=", "=")])
    }

    /// `PARTITION (column operator value, ...)`.
    fn partition_filter(&mut self, operators: &[(&str, &'static str)]) -> Result<PartitionSpec> {
        self.expect("PARTITION")?;
        self.parenthesized_list(|parser| {
            let column = parser.identifier()?;
            Ok(match parser.eat_one_of(operators) {
                Some(operator) => PartitionKey { column, operator, value: Some(parser.partition_value()?) },
                None => PartitionKey { column, operator: "=", value: None },
            })
        })
    }

    /// Arithmetic is refused, since a date that lost its quotes would pass for a subtraction.
    fn partition_value(&mut self) -> Result<Expr> {
        let value = self.expression()?;
        if matches!(value.kind, ExprKind::Operator("-" | "/")) && value.args.len() == 2 {
            return Err(self.source.error(value.span, "this partition value needs quotes"));
        }
        Ok(value)
    }
}
