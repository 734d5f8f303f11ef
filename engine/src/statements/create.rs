//! CREATE TABLE.

use std::collections::HashSet;

use hivelet_parser::ast::{self, ColumnDef, Columns, CreateTable, Ident, TableName};
use hivelet_serde::{DataType, Error, Result, did_you_mean};

use super::{Run, check_name};
use crate::catalog::{Buckets, Catalog, Column, Constraint, Skew, Table};
use crate::warehouse::{Commit, now};

/// The most buckets that a table may have. Each is a file in every partition.
const MAX_BUCKETS: u64 = 100_000;

/// Whether LIKE copies a property. As in Hive, it copies what tells a SerDe how to work, and not what describes a table.
fn is_copied(key: &str) -> bool {
    let describes = key.starts_with("skip.") || key.ends_with(".purge");
    !describes && (key.contains('.') || key.ends_with("Char") || key == "bucketing_version")
}

/// When a table's definition last changed.
pub(super) const DDL_TIME: &str = "transient_lastDdlTime";

pub(super) fn column_of(definition: &ColumnDef) -> Column {
    let ColumnDef { name, data_type, comment, default } = definition.clone();
    Column { default, ..Column::new(&name.name, data_type, comment) }
}

fn names_of(names: &[Ident]) -> Vec<String> {
    names.iter().map(|name| name.name.clone()).collect()
}

pub(super) fn bucket_count(count: u64) -> Result<u32> {
    match count {
        1..=MAX_BUCKETS => Ok(count as u32),
        _ => Err(Error::limit(format!("a table may have from 1 to {MAX_BUCKETS} buckets"))),
    }
}

pub(super) fn buckets_of(buckets: &ast::Buckets) -> Result<Buckets> {
    let sorted_by = buckets.sorted_by.iter().map(|(column, descending)| (column.name.clone(), *descending)).collect();
    Ok(Buckets { count: bucket_count(buckets.count)?, columns: names_of(&buckets.columns), sorted_by })
}

pub(super) fn skew_of(skew: &ast::Skew) -> Skew {
    Skew { columns: names_of(&skew.columns), values: skew.values.clone(), as_directories: skew.as_directories }
}

pub(super) fn constraint_of(constraint: &ast::Constraint) -> Constraint {
    let ast::Constraint { name, column, text } = constraint.clone();
    Constraint { name, column, text }
}

/// The position of the column `name`.
pub(super) fn position<'a>(columns: impl Iterator<Item = &'a Column> + Clone, name: &str) -> Result<usize> {
    columns.clone().position(|column| column.name == name).ok_or_else(|| {
        Error::invalid(format!("there is no column {name}{}", did_you_mean(name, columns.map(|column| &*column.name))))
    })
}

/// Whether this is a type that only expressions have.
pub(super) fn is_unstorable(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Void | DataType::IntervalDayTime | DataType::IntervalYearMonth)
}

/// Fails unless the columns of `table` are ones that a table or view can have.
pub(super) fn check_columns(table: &Table) -> Result<()> {
    if table.storage.columns.is_empty() {
        return Err(Error::invalid(format!("table {} needs a column that is not a partition column", table.name)));
    }
    let mut seen = HashSet::new();
    for Column { name, data_type, .. } in table.all_columns() {
        if !seen.insert(name) {
            return Err(Error::invalid(format!("{} would have two columns named {name}", table.name)));
        }
        // The catalog keeps types as text.
        format!("{data_type:#}").parse::<DataType>().map_err(|error| error.in_column(name))?;
        if table.view.is_none() && data_type.contains(&is_unstorable) {
            return Err(Error::invalid(format!("a table cannot hold the type {data_type}; CAST it")).in_column(name));
        }
    }
    if let Some(key) = table.partition_keys.iter().find(|key| key.data_type.is_nested()) {
        return Err(Error::invalid(format!("a partition column cannot be {}", key.data_type)).in_column(&key.name));
    }
    let buckets = table.storage.buckets.iter();
    let keys = buckets.flat_map(|buckets| buckets.columns.iter().chain(buckets.sorted_by.iter().map(|(name, _)| name)));
    let mut used = keys.chain(table.skew.iter().flat_map(|skew| &skew.columns));
    used.try_for_each(|name| position(table.storage.columns.iter(), name).map(drop))
}

/// Adds a table that `new_table` defined.
pub(super) fn add_table(commit: &mut Commit, table: &mut Table) -> Result<()> {
    commit.catalog.database(&table.database)?;
    table.location.iter().try_for_each(|location| commit.make_folder(location))?;
    commit.catalog.put_table(table)
}

impl Run<'_> {
    pub(super) fn create_table(&mut self, create: &CreateTable) -> Result<()> {
        if let Columns::Query(query) = &create.columns {
            return self.write(|run, planner, catalog| run.plan_create_as(planner, catalog, create, query));
        }
        if !self.read(|catalog| self.should_create(catalog, create))? {
            return Ok(());
        }
        let made = self.commit(|commit| {
            if !self.should_create(commit.catalog, create)? {
                return Ok(None);
            }
            let mut table = self.new_table(commit.catalog, create, Vec::new())?;
            let given = table.location.as_ref().filter(|_| create.external && create.clauses.location.is_some());
            let folder = given.and_then(|location| self.session.warehouse.reachable(location));
            // A server is asked only afterwards, so that no other statement waits for it.
            let missing = folder.filter(|folder| commit.stores.bucket(folder).is_some() || !folder.exists());
            add_table(commit, &mut table).map(|()| missing)
        })?;
        let (Some(folder), stores) = (made, &self.session.warehouse.stores) else { return Ok(()) };
        match stores.bucket(&folder).map(|_| stores.entry(&folder)) {
            Some(Ok(Some(_))) => {}
            Some(Err(error)) => self.output.notice(&format!("the table is declared, but cannot be read now: {error}")),
            _ => self.output.notice(&format!("{} did not exist, so the table starts empty", folder.display())),
        }
        Ok(())
    }

    /// Whether the name is free. If it is not, that is an error unless `IF NOT EXISTS` is written.
    pub(super) fn should_create(&self, catalog: &Catalog, create: &CreateTable) -> Result<bool> {
        let CreateTable { name, temporary, if_not_exists, .. } = create;
        let namesakes = catalog.tables_named(self.database_of(name), &name.name)?;
        match namesakes.iter().any(|table| table.session.is_some() == *temporary) {
            true if !if_not_exists => Err(self.taken(name)),
            taken => Ok(!taken),
        }
    }

    pub(super) fn taken(&self, name: &TableName) -> Error {
        self.source.error(name.span, format!("a table or view named {name} already exists"))
    }

    pub(super) fn blank_table(&self, catalog: &Catalog, name: &TableName) -> Result<Table> {
        check_name("table", &name.name)?;
        let database = catalog.database(self.database_of(name))?;
        Ok(Table {
            location: Some(database.table_location(&name.name)),
            database: database.name,
            name: name.name.clone(),
            owner: self.session.user(),
            created: now(),
            ..Table::default()
        })
    }

    /// The table that `create` defines, checked but not stored. `from_query` has the columns of its `AS`.
    pub(super) fn new_table(&self, catalog: &Catalog, create: &CreateTable, from_query: Vec<Column>) -> Result<Table> {
        let (session, clauses) = (&*self.session, &create.clauses);
        let mut table = self.blank_table(catalog, &create.name)?;
        table.storage = session.default_storage(!create.external)?;
        match &create.columns {
            Columns::Listed(columns) => table.storage.columns = columns.iter().map(column_of).collect(),
            Columns::Query(_) => table.storage.columns = from_query,
            Columns::LikeFile(path) => session.copy_files_layout(&mut table, path, create)?,
            Columns::LikeTable(name) => match self.table(catalog, name)? {
                like if like.view.is_some() => {
                    (table.storage.columns, table.partition_keys) = (like.storage.columns, like.partition_keys)
                }
                like => {
                    let Table { storage, partition_keys, properties, skew, .. } = like;
                    table = Table { storage, partition_keys, properties, skew, ..table };
                    table.properties.retain(|key, _| is_copied(key));
                    table.storage.columns.iter_mut().for_each(|column| column.former_names.clear());
                }
            },
        }
        table.partition_keys.extend(clauses.partition_columns.iter().map(column_of));
        for name in &clauses.partition_names {
            let index = position(table.storage.columns.iter(), &name.name);
            table
                .partition_keys
                .push(table.storage.columns.remove(index.map_err(|e| self.source.locate(name.span, e))?));
        }
        session.apply_format(&mut table.storage, &clauses.format)?;
        table.storage.buckets = clauses.buckets.as_ref().map(buckets_of).transpose()?.or(table.storage.buckets);
        table.skew = clauses.skew.as_ref().map(skew_of).or(table.skew);
        table.constraints = clauses.constraints.iter().map(constraint_of).collect();
        table.properties.insert(DDL_TIME.into(), table.created.to_string());
        table.properties.extend(clauses.properties.iter().cloned());
        table.properties.extend(clauses.comment.clone().map(|comment| ("comment".into(), comment)));
        table.properties.extend(create.external.then(|| ("EXTERNAL".into(), "TRUE".into())));
        if create.temporary {
            (table.session, table.location) =
                session.warehouse.temporary().map(|(id, place)| (Some(id), Some(place)))?;
        }
        if let Some(text) = &clauses.location {
            table.location = Some(session.warehouse.locate(text)?);
        }
        table.storage = session.checked(&table, &table.storage)?;
        check_columns(&table).map(|()| table)
    }
}
