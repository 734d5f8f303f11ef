//! Queries that are planned now and run later, here or in other processes.

use hivelet_parser::ast::{Statement, TableName};
use hivelet_parser::{Parser, Source, parse_statement, split_script};
use hivelet_serde::ddl::{literal, quoted};
use hivelet_serde::{Block, Control, Dataset, Error, FileGroup, Registry, Result, Schema};

use super::tables::{Reads, Tables};
use super::{Output, Rows, Session, on_deep_stack};
use crate::execution::{Context, Options};
use crate::plan::Plan;
use crate::planner::{Metadata, Planned, Relation};
use crate::statements::Run;

/// A planned query, which no longer needs its session. Each run reads the files that there were when it was planned.
pub struct Query {
    planned: Planned,
    registry: Registry,
    options: Options,
}

impl Query {
    /// The result's columns.
    pub fn schema(&self) -> &Schema {
        &self.planned.columns
    }

    /// Maps the result's blocks on all cores, and consumes them in order. Gives the notes on values read as NULL.
    pub fn run<T: Send>(
        &self,
        control: &Control,
        map: impl Fn(Block) -> Result<T> + Sync,
        mut consume: impl FnMut(T) -> Result<()> + Send,
    ) -> (Result<()>, Vec<String>) {
        let options = Options { progress: control.bytes_read.clone(), ..self.options.clone() };
        let context = Context::new(self.registry.clone(), options, control.cancelled.clone());
        let consume = |item| context.check_cancelled().and_then(|()| consume(item));
        let outcome = on_deep_stack(|| context.run(&self.planned.plan, &map, consume));
        (outcome, context.bad_values().iter().map(ToString::to_string).collect())
    }
}

impl Session {
    /// Does what [`run`](Self::run) does, but gives only the last statement's result. If that is a query, it is
    /// planned and not run.
    pub fn prepare(&mut self, script: &str, output: &mut dyn Output) -> Result<Option<Query>> {
        let Some(last) = split_script(script).last() else { return Ok(None) };
        self.run(&script[..last.text.as_ptr().addr() - script.as_ptr().addr()], &mut Messages(output))?;
        if self.quit {
            return Ok(None);
        }
        on_deep_stack(|| {
            let text = self.settings.substitute(last.text)?;
            let source = Source { text: &text, ..last };
            let Ok(Statement::Query(query)) = parse_statement(source) else {
                return self.statement(last, output).map(|()| None);
            };
            let registry = self.registry.clone();
            let run = Run::new(self, source, output);
            let (planned, options) = (run.plan(&query), run.options());
            self.wind_up(output);
            Ok(Some(Query { planned: planned?, registry, options }))
        })
    }

    /// Makes `FROM 'name'` read `files`, such as a share of a table that another process planned.
    pub fn attach(&mut self, name: &str, files: Dataset) {
        self.attached.insert(name.to_owned(), files);
    }

    /// The files of a table, or of what was [attached](Self::attach) under this name, in the partitions where a row may
    /// meet `condition`. No other partition is listed.
    pub fn files_of(&mut self, table: &str, condition: Option<&str>) -> Result<Dataset> {
        let (from, mut dataset) = match self.attached.get(table) {
            Some(attached) => (literal(table), attached.clone()),
            None => self.table_without_files(&Parser::parse(Source::new(table), Parser::table_name)?)?,
        };
        let condition = condition.unwrap_or("TRUE");
        let planned = on_deep_stack(|| {
            Parser::parse(Source::new(condition), Parser::expression)?;
            let text = format!("SELECT * FROM {from} WHERE\n{condition}");
            let source = Source { text: &text, line: 0 };
            Run::new(self, source, &mut Rows::default()).plan(&Parser::parse(source, Parser::query)?)
        })?;
        dataset.groups = scanned(&planned.plan)?;
        dataset.rows = None;
        Ok(dataset)
    }

    /// A table's name as a query spells it, and its columns with no files.
    fn table_without_files(&self, name: &TableName) -> Result<(String, Dataset)> {
        let database = name.database.as_deref().unwrap_or(&self.database);
        self.warehouse.read(|catalog| {
            match Tables::new(self, catalog, &Reads::default()).relation(database, &name.name)? {
                Relation::View(_) => Err(Error::invalid(format!("{name} is a view, and has no files"))),
                Relation::Table(table) => {
                    let mut dataset = Dataset::default();
                    (dataset.columns, dataset.partition_columns) = (table.columns, table.partition_columns);
                    Ok((format!("{}.{}", quoted(database), quoted(&name.name)), dataset))
                }
            }
        })
    }
}

/// Passes on all but results.
struct Messages<'a>(&'a mut dyn Output);

impl Output for Messages<'_> {
    fn begin(&mut self, _: &Schema, _: bool) -> Result<()> {
        Ok(())
    }

    fn rows(&mut self, _: Block) -> Result<()> {
        Ok(())
    }

    fn text(&mut self, text: &[u8]) -> Result<()> {
        self.0.text(text)
    }

    fn notice(&mut self, message: &str) {
        self.0.notice(message);
    }
}

fn scanned(plan: &Plan) -> Result<Vec<FileGroup>> {
    match (plan, &plan.inputs()[..]) {
        (Plan::Scan(scan), _) => Ok(scan.groups.clone()),
        (Plan::Values(_), _) => Ok(Vec::new()),
        (_, [only]) => scanned(only),
        _ => Err(Error::unsupported("the condition may not hold a subquery")),
    }
}
