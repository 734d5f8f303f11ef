//! What each statement does.

mod alter;
mod commands;
mod create;
mod database;
mod ddl_text;
mod describe;
mod details;
mod dfs;
mod drop;
mod functions;
mod insert;
mod load;
mod partition_spec;
mod partitions;
mod query;
mod repair;
mod show;
mod view;
mod write;

use hivelet_parser::Source;
use hivelet_parser::ast::{Show, Statement, TableName};
use hivelet_serde::{Block, Column, DataType, Error, Field, Result, Schema};

use crate::catalog::{Catalog, Table};
use crate::warehouse::Commit;
use crate::{Output, Session, Summary};

/// One statement that is being run.
pub(crate) struct Run<'a> {
    session: &'a mut Session,
    source: Source<'a>,
    output: &'a mut dyn Output,
    summary: Summary,
}

impl<'a> Run<'a> {
    pub fn new(session: &'a mut Session, source: Source<'a>, output: &'a mut dyn Output) -> Self {
        Self { session, source, output, summary: Summary::default() }
    }

    pub fn execute(mut self, statement: &Statement) -> Result<Summary> {
        match statement {
            Statement::Query(query) => self.select(query),
            Statement::Explain(statement) => self.explain(statement),
            Statement::Insert(insert) => self.write(|run, planner, catalog| run.plan_insert(planner, catalog, insert)),
            Statement::Load(load) => self.load(load),
            Statement::Use(name) => self.session.use_database(name),
            Statement::CreateDatabase(create) => self.create_database(create),
            Statement::AlterDatabase(name, change) => self.alter_database(name, change),
            Statement::DropDatabase { name, if_exists, cascade } => self.drop_database(name, *if_exists, *cascade),
            Statement::CreateTable(create) => self.create_table(create),
            Statement::CreateView(create) => self.create_view(create),
            Statement::AlterTable { target, change, view } => self.alter_table(target, change, *view),
            Statement::DropTable { name, view, if_exists, purge } => self.drop_table(name, *view, *if_exists, *purge),
            Statement::Truncate(target) => self.truncate(target),
            Statement::Repair { name, add, drop } => self.repair(name, *add, *drop),
            // Plans come from the files themselves, however many they are, so there are no statistics to keep.
            Statement::Maintain(target) => self.read(|catalog| self.table(catalog, &target.table)).map(drop),
            Statement::CreateFunction { name, target, temporary } => self.create_function(name, target, *temporary),
            Statement::DropFunction { name, temporary, if_exists } => self.drop_function(name, *temporary, *if_exists),
            Statement::CreateMacro { name, parameters, body } => self.create_macro(name, parameters, body),
            Statement::DropMacro { name, if_exists } => self.drop_macro(name, *if_exists),
            Statement::Show(show @ (Show::CreateTable(_) | Show::CreateDatabase(_))) => {
                self.read(|catalog| self.show(catalog, show)).and_then(|list| self.print_lines(list))
            }
            Statement::Show(show) => self.read(|catalog| self.show(catalog, show)).and_then(|list| self.print(list)),
            Statement::Describe(subject, detail) => {
                self.read(|catalog| self.describe(catalog, subject, *detail)).and_then(|list| self.print(list))
            }
            Statement::Command(command) => self.command(command),
        }?;
        Ok(self.summary)
    }

    fn read<T>(&self, read: impl FnOnce(&Catalog) -> Result<T>) -> Result<T> {
        self.session.warehouse.read(read)
    }

    fn commit<T>(&self, write: impl FnOnce(&mut Commit) -> Result<T>) -> Result<T> {
        self.session.warehouse.commit(self.session.warehouse.job(), self.source.text, write)
    }

    fn database_of<'n>(&'n self, name: &'n TableName) -> &'n str {
        name.database.as_deref().unwrap_or(&self.session.database)
    }

    /// The table or view that the statement names.
    fn table(&self, catalog: &Catalog, name: &TableName) -> Result<Table> {
        catalog.table(self.database_of(name), &name.name).map_err(|error| self.source.locate(name.span, error))
    }

    /// Like [`table`](Self::table), but a view is an error.
    fn stored_table(&self, catalog: &Catalog, name: &TableName) -> Result<Table> {
        let table = self.table(catalog, name)?;
        match table.view {
            Some(_) => Err(self.source.error(name.span, format!("{name} is a view, and has no files"))),
            None => Ok(table),
        }
    }

    /// Whether dropping something that does not exist is no error.
    fn ignores_missing(&self, if_exists: bool) -> bool {
        if_exists || self.session.settings.flag("hive.exec.drop.ignorenonexistent")
    }

    fn print(&mut self, list: List) -> Result<()> {
        self.print_after(|output, columns, header| output.begin(columns, header), list)
    }

    /// Prints a result that is a text, with a row for each line.
    fn print_lines(&mut self, list: List) -> Result<()> {
        self.print_after(|output, column, header| output.begin_lines(column, header), list)
    }

    fn print_after(&mut self, begin: fn(&mut dyn Output, &Schema, bool) -> Result<()>, list: List) -> Result<()> {
        let List { columns, rows } = list;
        let schema = columns.iter().map(|name| Field::new(*name, DataType::String)).collect();
        let header = !self.summary.command && self.session.settings.flag("hive.cli.print.header");
        // Hive prints a space for each field that a line lacks.
        let column = |index| {
            let cells = rows.iter().map(|row: &Vec<String>| row.get(index).map_or(" ", String::as_str));
            Column::collect(&DataType::String, cells)
        };
        begin(self.output, &schema, header)?;
        self.summary.fetched = Some(rows.len() as u64);
        self.output.rows(Block::new((0..columns.len()).map(column).collect(), rows.len()))
    }
}

/// The result of a statement that is not a query.
struct List {
    columns: &'static [&'static str],
    rows: Vec<Vec<String>>,
}

impl List {
    /// A result of one column.
    fn lines(column: &'static [&'static str; 1], lines: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: column, rows: lines.into_iter().map(|line| vec![line.into()]).collect() }
    }
}

/// Fails unless `name` can be the name of a folder in the warehouse.
fn check_name(what: &str, name: &str) -> Result<()> {
    if (1..=240).contains(&name.len()) && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) {
        return Ok(());
    }
    Err(Error::invalid(format!("'{name}' cannot name a {what}: use up to 240 letters, digits, _ and -")))
}
