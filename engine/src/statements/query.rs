//! Planning and running queries.

use std::time::SystemTime;

use hivelet_parser::ast::{Columns, Query, Resource, Statement};
use hivelet_parser::{Parser, Source};
use hivelet_serde::{Column, Error, Field, Result, ScanOptions, Timestamp, function};

use super::{List, Run};
use crate::catalog::Catalog;
use crate::execution::{Context, Options};
use crate::planner::{self, Planned, Planner};
use crate::session::settings::{BLOCK_ROWS, MEMORY_LIMIT, SPLIT_SIZE, THREADS};
use crate::session::tables::{Reads, Tables};

impl Run<'_> {
    /// Calls `plan` with a planner over `catalog`, which notes what it lists in `reads`.
    pub(super) fn planning<T>(
        &self,
        catalog: &Catalog,
        reads: &Reads,
        plan: impl FnOnce(&Planner) -> Result<T>,
    ) -> Result<T> {
        self.planning_text(self.source, catalog, reads, plan)
    }

    /// The value of an expression that the catalog keeps as text.
    pub(super) fn evaluate(&self, catalog: &Catalog, text: &str) -> Result<Column> {
        let source = Source::new(text);
        let expression = Parser::parse(source, Parser::expression)?;
        self.planning_text(source, catalog, &Reads::default(), |planner| planner.constant(&expression))
    }

    fn planning_text<T>(
        &self,
        source: Source,
        catalog: &Catalog,
        reads: &Reads,
        plan: impl FnOnce(&Planner) -> Result<T>,
    ) -> Result<T> {
        let session = &*self.session;
        let context = function::Context {
            now: Timestamp(SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as i128 * 1_000_000)),
            time_zone: session.get("hive.local.time.zone").filter(|zone| !zone.eq_ignore_ascii_case("local")),
            database: session.database.clone(),
            user: session.user(),
        };
        plan(&Planner::new(&Tables::new(session, catalog, reads), &*self.functions(catalog)?, &context, source))
    }

    pub(super) fn context(&self) -> Context {
        Context::new(self.session.registry.clone(), self.options(), self.session.control.cancelled.clone())
    }

    pub(crate) fn options(&self) -> Options {
        let (settings, defaults) = (&self.session.settings, Options::default());
        let threads = settings.number(THREADS).unwrap_or(defaults.threads);
        let memory_limit = settings.number(MEMORY_LIMIT).unwrap_or(defaults.memory_limit);
        let added = self.session.resources.iter().filter(|(kind, _)| *kind == Resource::File);
        Options {
            threads,
            memory_limit,
            scan: ScanOptions {
                split_bytes: settings.number(SPLIT_SIZE).unwrap_or(defaults.scan.split_bytes),
                block_rows: settings.number(BLOCK_ROWS).unwrap_or(defaults.scan.block_rows),
            },
            progress: self.session.control.bytes_read.clone(),
            added_files: added.map(|(_, path)| path.into()).collect(),
            settings: settings.given.clone(),
            ..defaults
        }
    }

    pub(crate) fn plan(&self, query: &Query) -> Result<Planned> {
        self.read(|catalog| self.planning(catalog, &Reads::default(), |planner| planner.query(query)))
    }

    pub(super) fn select(&mut self, query: &Query) -> Result<()> {
        let planned = self.plan(query)?;
        self.begin_result(&planned)?;
        let (context, output, mut fetched) = (self.context(), &mut *self.output, 0);
        context.run(&planned.plan, Ok, |block| {
            // A slow reader lets blocks queue up, and those must not outlast a cancel.
            context.check_cancelled()?;
            fetched += block.len() as u64;
            output.rows(block)
        })?;
        self.summary.fetched = Some(fetched);
        self.report_bad_values(&context);
        Ok(())
    }

    pub(super) fn begin_result(&mut self, Planned { columns, headings, .. }: &Planned) -> Result<()> {
        let header = self.session.settings.flag("hive.cli.print.header");
        let headed = || columns.iter().zip(headings).map(|(column, name)| Field::new(name, column.data_type.clone()));
        self.output.begin(&if header { headed().collect() } else { columns.clone() }, header)
    }

    pub(super) fn report_bad_values(&mut self, context: &Context) {
        context.bad_values().iter().for_each(|bad| self.output.notice(&bad.to_string()));
    }

    pub(super) fn explain(&mut self, statement: &Statement) -> Result<()> {
        let text = self.read(|catalog| {
            self.planning(catalog, &Reads::default(), |planner| {
                let writes = match statement {
                    Statement::Query(query) => return Ok(planner::explain(&planner.query(query)?.plan)),
                    Statement::Insert(insert) => self.plan_insert(planner, catalog, insert)?,
                    Statement::CreateTable(create) if let Columns::Query(query) = &create.columns => {
                        self.plan_create_as(planner, catalog, create, query)?
                    }
                    _ => return Err(Error::unsupported("EXPLAIN takes a query, an INSERT or a CREATE TABLE ... AS")),
                };
                Ok(writes.iter().map(|write| write.explain(self.session)).collect())
            })
        })?;
        self.print_lines(List::lines(&["Explain"], text.lines()))
    }
}
