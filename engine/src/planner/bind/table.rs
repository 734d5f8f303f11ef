//! Tables, views, files and samples of them.

use std::sync::Arc;

use hivelet_parser::ast::{self, Sample};
use hivelet_parser::{Parser, Source};
use hivelet_serde::ddl::quoted;
use hivelet_serde::function::{Scalar, ScalarKernel};
use hivelet_serde::{Column, DataType, Error, Field, Result};

use super::expr::Clause;
use super::scope::{Entry, Reach, Scope};
use super::stage::Stage;
use super::typing::apply;
use super::{Binder, Rows};
use crate::plan::{Expr, Limit, Named, Plan, Scan, ScanColumn, ScanField};
use crate::planner::files::ScanSource;
use crate::planner::{Relation, Table, View};

impl<'a> Binder<'_, 'a> {
    /// A `WITH` query, a view or a table.
    pub(super) fn named(self, name: &ast::TableName, written: &ast::TableRef) -> Result<Rows> {
        let mut rows = match name.database.is_none().then(|| self.cte(&name.name)).flatten() {
            Some(rows) => rows?,
            None => {
                let database = name.database.as_deref().unwrap_or(self.database);
                let full_name = format!("{database}.{}", name.name);
                self.spell(name.span, || format!("{}.{}", quoted(database), quoted(&name.name)));
                match self.at(name.span, self.planner.metadata.relation(database, &name.name))? {
                    Relation::Table(table) => return self.scan(full_name, Some(&name.name), table, written),
                    // Only the innermost view is named, since the place that follows is in its text.
                    Relation::View(view) => {
                        self.view(&view).map_err(|error| match error.message().starts_with("in view ") {
                            true => error,
                            false => error.context(format!("in view {full_name}")),
                        })?
                    }
                }
            }
        };
        rows.scope.qualify(Some(&name.name));
        self.sampled(rows, written, None)
    }

    pub(super) fn path(self, path: &str, written: &ast::TableRef) -> Result<Rows> {
        self.scan(format!("'{path}'"), None, self.planner.metadata.path(path)?, written)
    }

    fn view(self, view: &View) -> Result<Rows> {
        let source = Source::new(&view.sql);
        let binder = Binder { source, database: &view.database, ctes: None, outer: None, ..self };
        let Rows { plan, scope } = binder.query(&Parser::parse(source, Parser::query)?)?;
        let mut positions = Vec::new();
        for (index, name) in view.query_columns.iter().enumerate() {
            let unmoved = scope.len() == view.query_columns.len() && scope[index].field.name == *name;
            let found = if unmoved { Some(index) } else { scope.iter().position(|entry| entry.field.name == *name) };
            let generated = name.starts_with("_c") && index < scope.len();
            positions.push(found.or(generated.then_some(index)).ok_or_else(|| scope.unknown(None, name))?);
        }
        let entry = |(name, &position): (_, &usize)| Entry::new(name, scope[position].field.data_type.clone());
        let scope = view.columns.iter().zip(&positions).map(entry).collect::<Scope>();
        Ok(Rows { plan: plan.pick(positions), scope })
    }

    fn scan(self, mut label: String, name: Option<&str>, table: Table<'a>, written: &ast::TableRef) -> Result<Rows> {
        let file_name = Field::new("input__file__name", DataType::String);
        let data = table.columns.iter().zip((0..).map(|index| ScanField::Data { index, paths: Vec::new() }));
        let partitions = table.partition_columns.iter().zip((0..).map(ScanField::Partition));
        let fields = data.chain(partitions).chain([(&file_name, ScanField::FileName)]);
        let columns: Vec<_> = fields.map(|(field, source)| ScanColumn { field: field.clone(), source }).collect();
        self.at(written.span, self.count_parts(columns.len()))?;
        let mut scope = Scope::of(columns.iter().map(|column| &column.field));
        scope.qualify(name);
        scope[columns.len() - 1].reach = Reach::Name;

        match written.sample {
            Some(Sample::Percent(percent)) => label += &format!(" ({percent} percent)"),
            Some(Sample::Bytes(bytes)) => label += &format!(" ({bytes} bytes)"),
            _ => {}
        }
        let plan = Plan::Scan(Box::new(Scan { table: label.clone(), groups: Vec::new(), columns, filter: None }));
        let rows = self.sampled(Rows { plan, scope }, written, Some(&table))?;
        self.planner.scans.borrow_mut().insert(label, ScanSource { table, sample: written.sample.clone() });
        Ok(rows)
    }

    /// Applies a sample of rows or buckets. A sample by size is taken when the table's files are listed.
    pub(super) fn sampled(self, rows: Rows, written: &ast::TableRef, table: Option<&Table>) -> Result<Rows> {
        let (bucket, count, on) = match &written.sample {
            Some(Sample::Bucket { bucket, count, on }) => (*bucket as i32 - 1, *count as i32, on),
            &Some(Sample::Rows(count)) => {
                let limit = Limit { offset: 0, count: usize::try_from(count).unwrap_or(usize::MAX) };
                return Ok(Rows { plan: Plan::Limit(Box::new(rows.plan), limit), ..rows });
            }
            Some(_) if table.is_none() => return Err(self.error(written.span, "only a table can be sampled by size")),
            _ => return Ok(rows),
        };
        let mut stage = Stage::new(self, rows);
        let mut keys = stage.bind_all(on, Clause::Row("TABLESAMPLE"))?;
        for name in table.iter().flat_map(|table| &table.bucket_columns).filter(|_| on.is_empty()) {
            keys.extend(stage.scope.find(None, &name.to_lowercase())?.map(|index| stage.scope.column(index)));
        }
        if keys.is_empty() {
            return self.at(written.span, Err(Error::invalid("this table has no buckets, so its sample needs ON")));
        }
        let kernel = Arc::new(Bucket { count, version: table.map_or(1, |table| table.bucketing_version) });
        let name = format!("bucket_v{}_of_{count}", kernel.version);
        let types: Vec<_> = keys.iter().map(|key| key.data_type.clone()).collect();
        let found = apply(Named::new(&name, Scalar::new(types, DataType::Int, kernel)), keys);
        stage.filter(self.call("=", vec![found, Expr::literal(bucket, DataType::Int)])?)?;
        Ok(Rows { plan: stage.plan.pick(0..stage.scope.len()), scope: stage.scope })
    }
}

/// Gives the bucket, from 0, that Hive puts each row in.
struct Bucket {
    count: i32,
    version: u8,
}

impl ScalarKernel for Bucket {
    fn evaluate(&self, keys: &[Column], rows: usize) -> Result<Column> {
        let hashes = hivelet_functions::bucket_hash(keys, rows, self.version);
        Ok(Column::collect(&DataType::Int, hashes.into_iter().map(|hash| (hash & i32::MAX) % self.count)))
    }
}
