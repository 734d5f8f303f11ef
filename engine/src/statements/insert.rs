//! Planning INSERT and CREATE TABLE ... AS: which rows go where.

use std::collections::{HashMap, HashSet};

use hivelet_parser::ast::{self, CreateTable, Destination, Format, Ident, Query};
use hivelet_serde::{DataType, Error, Result, partition_name};

use super::Run;
use super::create::{is_unstorable, position};
use super::partition_spec::{fixed_values, other_spellings, written_partition};
use super::write::{Kind, Target, Write};
use crate::catalog::{Catalog, Column, Partition, Table, columns_of};
use crate::plan::{Expr, Plan, Sort, SortKey};
use crate::planner::{Insert, Planned, Planner};

/// A target, and the columns that its query must supply, in order.
struct Branch<'a> {
    target: Target,
    query: &'a Query,
    supplied: Vec<Column>,
}

impl Run<'_> {
    pub(super) fn plan_insert(&self, planner: &Planner, catalog: &Catalog, insert: &ast::Insert) -> Result<Vec<Write>> {
        let (with, from) = (&insert.with, insert.from.as_ref());
        let mut branches = Vec::new();
        for (destination, query) in &insert.branches {
            branches.extend(match destination {
                Destination::Directory(path, format) => {
                    let planned = planner.insert(with, from, &[Insert { query, target: None }])?;
                    Some(self.to_directory(path, format, query, &planned[0])?)
                }
                Destination::Table { target, columns, overwrite, if_not_exists } => {
                    let target = self.table_target(planner, catalog, target, *overwrite)?;
                    let skipped = *if_not_exists && target.dynamic_keys().next().is_none() && !target.known.is_empty();
                    let supplied = self.supplied_columns(&target, columns)?;
                    (!skipped).then_some(Branch { target, query, supplied })
                }
            });
        }
        let mut seen = HashSet::new();
        if let Some(twice) =
            branches.iter().find(|Branch { target, .. }| !seen.insert((&target.table.location, &target.fixed)))
        {
            return Err(Error::invalid(format!("one statement cannot write to {} twice", twice.target.table.name)));
        }
        self.plan_branches(planner, catalog, with, from, branches)
    }

    pub(super) fn plan_create_as(
        &self,
        planner: &Planner,
        catalog: &Catalog,
        create: &CreateTable,
        query: &Query,
    ) -> Result<Vec<Write>> {
        if !self.should_create(catalog, create)? {
            return Ok(Vec::new());
        }
        if !create.clauses.partition_columns.is_empty() {
            return Err(Error::invalid("with AS, PARTITIONED BY names columns of the query, and gives no types"));
        }
        let schema = planner.columns(query)?;
        let table = self.new_table(catalog, create, columns_of(&schema))?;
        // The SerDe may have changed the columns' types, or given its own names.
        let mut data = table.storage.columns.iter();
        let supply =
            |name: &str| table.partition_keys.iter().find(|key| key.name == name).or_else(|| data.next()).cloned();
        let supplied = schema.names().filter_map(supply).collect::<Vec<_>>().into_iter().chain(data.cloned()).collect();
        let target =
            Target { fixed: vec![None; table.partition_keys.len()], table, kind: Kind::Create, known: HashMap::new() };
        self.plan_branches(planner, catalog, &[], None, vec![Branch { target, query, supplied }])
    }

    fn to_directory<'q>(&self, path: &str, format: &Format, query: &'q Query, planned: &Planned) -> Result<Branch<'q>> {
        // Hive's own names, which readers match by position, stand in unless every column has a name of its own.
        let names: HashSet<_> = planned.columns.names().filter(|name| !name.starts_with("_c")).collect();
        let column = |(index, field): (usize, &hivelet_serde::Field)| {
            let name = if names.len() == planned.columns.len() { field.name.clone() } else { format!("_col{index}") };
            Column::new(
                &name,
                if is_unstorable(&field.data_type) { DataType::String } else { field.data_type.clone() },
                None,
            )
        };
        let session = &*self.session;
        let mut table =
            Table { name: path.into(), location: Some(session.warehouse.locate(path)?), ..Table::default() };
        table.storage = session.storage_named(session.registry.default_format_name().into())?;
        table.storage.columns = planned.columns.iter().enumerate().map(column).collect();
        session.apply_format(&mut table.storage, format)?;
        table.storage = session.checked(&table, &table.storage)?;
        let supplied = table.storage.columns.clone();
        Ok(Branch {
            target: Target { table, kind: Kind::Directory, fixed: Vec::new(), known: HashMap::new() },
            query,
            supplied,
        })
    }

    fn table_target(
        &self,
        planner: &Planner,
        catalog: &Catalog,
        target: &ast::Target,
        overwrite: bool,
    ) -> Result<Target> {
        let table = self.session.refreshed(self.stored_table(catalog, &target.table)?)?;
        let fixed = fixed_values(&table, &self.keys(planner, &table, &target.partition)?)?;
        let refusal = |cause: &str| Err(self.source.error(target.table.span, format!("{} {cause}", table.name)));
        let known = match fixed.iter().cloned().collect::<Option<Vec<_>>>() {
            Some(values) => {
                let name = partition_name::join(table.partition_names(), &values);
                written_partition(catalog, &table, &name)?.map(|partition| (name, partition)).into_iter().collect()
            }
            None if !self.session.settings.flag("hive.exec.dynamic.partition") => {
                return refusal("needs a value for each partition column while hive.exec.dynamic.partition is false");
            }
            None if fixed.iter().all(Option::is_none) && self.is_strict() => {
                return refusal(
                    "needs a value for one partition column, or SET hive.exec.dynamic.partition.mode=nonstrict",
                );
            }
            None if !fixed.is_sorted_by_key(Option::is_none) => {
                return refusal("cannot have a dynamic partition column before one with a value");
            }
            None => {
                let named = |partition: Partition| (partition.name.clone(), partition);
                let mut known: HashMap<_, _> = catalog.partitions(&table)?.into_iter().map(named).collect();
                for (usual, name) in other_spellings(catalog, &table)? {
                    known.insert(usual, known[&name].clone());
                }
                known
            }
        };
        Ok(Target { table, kind: if overwrite { Kind::Overwrite } else { Kind::Append }, fixed, known })
    }

    fn is_strict(&self) -> bool {
        self.session.get("hive.exec.dynamic.partition.mode").is_some_and(|mode| mode.eq_ignore_ascii_case("strict"))
    }

    /// The columns that are `listed` after the table's name, or else all that have no value yet.
    fn supplied_columns(&self, target: &Target, listed: &[Ident]) -> Result<Vec<Column>> {
        let open: Vec<_> = target.table.storage.columns.iter().chain(target.dynamic_keys()).cloned().collect();
        if listed.is_empty() {
            return Ok(open);
        }
        let mut unused: HashMap<_, _> = open.iter().map(|column| (&column.name, column)).collect();
        let mut supplied = Vec::new();
        for Ident { name, span } in listed {
            let Some(column) = unused.remove(name) else {
                position(open.iter(), name).map_err(|error| self.source.locate(*span, error))?;
                return Err(self.source.error(*span, format!("{name} is listed twice")));
            };
            supplied.push(column.clone());
        }
        let unlisted: Vec<_> = target.dynamic_keys().filter(|key| unused.contains_key(&key.name)).cloned().collect();
        Ok([supplied, unlisted].concat())
    }

    fn plan_branches(
        &self,
        planner: &Planner,
        catalog: &Catalog,
        with: &[ast::Cte],
        from: Option<&ast::FromClause>,
        branches: Vec<Branch>,
    ) -> Result<Vec<Write>> {
        let defaults_of =
            |branch: &Branch| branch.supplied.iter().map(|column| self.default_of(catalog, column)).collect();
        let defaults: Vec<Vec<_>> = branches.iter().map(defaults_of).collect::<Result<_>>()?;
        let inserts = branches.iter().zip(&defaults).map(|(branch, defaults)| Insert {
            query: branch.query,
            target: Some((branch.target.table.name.as_str(), defaults.as_slice())),
        });
        let planned = planner.insert(with, from, &inserts.collect::<Vec<_>>())?;
        branches.into_iter().zip(planned).map(|(branch, planned)| self.arrange(catalog, branch, planned)).collect()
    }

    /// The value that `column` gets when a row gives it none.
    fn default_of(
        &self,
        catalog: &Catalog,
        Column { data_type, default, .. }: &Column,
    ) -> Result<hivelet_serde::Column> {
        match default {
            Some(text) => hivelet_functions::cast_column(&self.evaluate(catalog, text)?, data_type),
            None => Ok(hivelet_serde::Column::all_null(data_type.clone(), 1)),
        }
    }

    /// Makes the plan give the table's columns and then its dynamic partition columns, in its buckets' order.
    fn arrange(
        &self,
        catalog: &Catalog,
        Branch { target, supplied, query }: Branch,
        mut planned: Planned,
    ) -> Result<Write> {
        if matches!(query.body, ast::QueryBody::Values(_)) {
            planned.headings = (0..supplied.len()).map(|index| format!("_col{index}")).collect();
        }
        let storage = &target.table.storage;
        let places: HashMap<_, _> = supplied.iter().enumerate().map(|(index, column)| (&column.name, index)).collect();
        let source = |column: &Column| match places.get(&column.name) {
            Some(&index) => Ok(Expr::column(index, column.data_type.clone())),
            None => self.default_of(catalog, column).map(Expr::constant),
        };
        let sources: Vec<_> = storage.columns.iter().chain(target.dynamic_keys()).map(source).collect::<Result<_>>()?;
        if !sources.iter().map(Expr::as_column).eq((0..supplied.len()).map(Some)) {
            planned.plan = Plan::Project(Box::new(planned.plan), sources);
        }
        let key = |(name, descending): &(String, bool)| {
            let index = position(storage.columns.iter(), name)?;
            let expr = Expr::column(index, storage.columns[index].data_type.clone());
            Ok(SortKey { expr, descending: *descending, nulls_first: !descending })
        };
        let keys: Vec<_> =
            storage.buckets.iter().flat_map(|buckets| &buckets.sorted_by).map(key).collect::<Result<_>>()?;
        if !keys.is_empty() {
            planned.plan = Plan::Sort(Box::new(planned.plan), Sort { keys, limit: None });
        }
        Ok(Write { target, planned })
    }
}
