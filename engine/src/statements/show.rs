//! SHOW.

use std::collections::BTreeSet;

use hivelet_parser::ast::{Listing, PartitionSpec, Show};
use hivelet_serde::ddl::verbatim;
use hivelet_serde::java::Regex;
use hivelet_serde::{Block, Format, Result};

use super::describe::padded;
use super::partition_spec::not_partitioned;
use super::{List, Run, ddl_text};
use crate::catalog::{Catalog, Column, Table, schema_of};
use crate::session::tables::{Reads, partition_values};

/// Those of `names` that match Hive's kind of pattern, in which `*` or `%` is any text and `|` parts the choices.
fn matching(pattern: &Option<String>, names: impl IntoIterator<Item = String>) -> Result<Vec<String>> {
    let Some(pattern) = pattern else { return Ok(names.into_iter().collect()) };
    let translate = |c: char| match c {
        '*' | '%' => ".*".to_owned(),
        '_' if pattern.contains('%') => ".".to_owned(),
        _ => c.to_string(),
    };
    let choices: Vec<String> =
        pattern.split('|').map(|choice| choice.trim().replace(".*", "*").chars().map(translate).collect()).collect();
    let regex = Regex::whole(&format!("(?i)(?:{})", choices.join("|")))?;
    names
        .into_iter()
        .filter_map(|name| regex.is_match(name.as_bytes()).map(|is| is.then_some(name)).transpose())
        .collect()
}

impl Run<'_> {
    pub(super) fn show(&self, catalog: &Catalog, show: &Show) -> Result<List> {
        let root = self.session.warehouse.root();
        Ok(match show {
            Show::Databases(pattern) => List::lines(&["database_name"], matching(pattern, catalog.database_names()?)?),
            Show::Tables(listing) => List::lines(&["tab_name"], self.listed_tables(catalog, listing)?),
            Show::Views(listing) => {
                let views = catalog
                    .tables(&self.listed_database(catalog, listing)?)?
                    .into_iter()
                    .filter(|table| table.view.is_some());
                List::lines(&["tab_name"], matching(&listing.pattern, views.map(|view| view.name))?)
            }
            Show::TableExtended(listing, spec) => {
                let database = self.listed_database(catalog, listing)?;
                let status = |name: &String| self.table_status(catalog, &catalog.table(&database, name)?, spec);
                List::lines(
                    &["tab_name"],
                    self.listed_tables(catalog, listing)?.iter().map(status).collect::<Result<Vec<_>>>()?.concat(),
                )
            }
            Show::Columns(name, pattern) => {
                let table = self.described_table(catalog, name)?;
                let names = matching(pattern, table.all_columns().map(|column| column.name.clone()))?;
                List::lines(&["field"], names.iter().map(|name| padded(name)))
            }
            Show::Partitions(target, choice) => {
                let table = self.table(catalog, &target.table)?;
                if table.partition_keys.is_empty() {
                    return Err(not_partitioned(&table));
                }
                let partitions = self.matching_partitions(catalog, &table, std::slice::from_ref(&target.partition))?;
                let (keys, values) = (schema_of(&table.partition_keys), partition_values(&table, &partitions));
                let planned =
                    self.planning(catalog, &Reads::default(), |planner| planner.choose(&keys, values, choice))?;
                let chosen = self.context().collect(&planned.plan)?;
                let positions = chosen.iter().flat_map(Block::rows).filter_map(|row| row.get(0).as_i64());
                List::lines(&["partition"], positions.map(|position| &partitions[position as usize].name))
            }
            Show::Properties(name, key) => {
                let table = self.table(catalog, name)?;
                let lacking = |key| format!("Table {} does not have property: {key}", table.full_name());
                let rows = match key {
                    Some(key) => vec![vec![table.properties.get(key).cloned().unwrap_or_else(|| lacking(key))]],
                    None => table.properties.iter().map(|(key, value)| vec![key.clone(), value.clone()]).collect(),
                };
                List { columns: &["prpt_name", "prpt_value"], rows }
            }
            Show::CreateTable(name) => {
                let text = ddl_text::create_table(&self.described_table(catalog, name)?, name.database.is_some(), root);
                List::lines(&["createtab_stmt"], verbatim(text).split('\n'))
            }
            Show::CreateDatabase(name) => {
                List::lines(&["createdb_stmt"], ddl_text::create_database(&catalog.database(name)?, root).lines())
            }
            Show::Functions(pattern) => {
                let mut names: BTreeSet<_> = self.session.macros.keys().cloned().collect();
                names.extend(self.functions(catalog)?.names().into_iter().map(str::to_owned));
                List::lines(&["tab_name"], matching(pattern, names)?)
            }
            Show::Formats => {
                let row = |format: &Format| {
                    vec![format.name.clone(), format.aliases.join(","), format.serde.clone(), format.about.clone()]
                };
                List {
                    columns: &["format", "aliases", "serde", "description"],
                    rows: self.session.registry.formats().map(row).collect(),
                }
            }
        })
    }

    fn listed_database(&self, catalog: &Catalog, listing: &Listing) -> Result<String> {
        Ok(catalog.database(listing.database.as_ref().unwrap_or(&self.session.database))?.name)
    }

    fn listed_tables(&self, catalog: &Catalog, listing: &Listing) -> Result<Vec<String>> {
        matching(&listing.pattern, catalog.table_names(&self.listed_database(catalog, listing)?)?)
    }

    /// The lines of SHOW TABLE EXTENDED.
    fn table_status(&self, catalog: &Catalog, table: &Table, spec: &PartitionSpec) -> Result<Vec<String>> {
        let partitions = self.named_partitions(catalog, table, spec)?;
        let (location, storage) = match partitions.first().filter(|_| !spec.is_empty()) {
            Some(partition) => (&partition.location, &*partition.storage),
            None => (&table.location, &table.storage),
        };
        let folders = partitions.iter().map(|partition| &partition.location);
        let (folders, warehouse) =
            (folders.chain(table.partition_keys.is_empty().then_some(location)), &self.session.warehouse);
        let folders: Vec<_> = folders.flatten().filter_map(|folder| warehouse.reachable(folder)).collect();
        let stores = &*warehouse.stores;
        let files = stores.each(&folders, |folder| folder, |folder| stores.data_files(folder))?;
        let sizes: Vec<_> = files.iter().flatten().map(|file| file.size).collect();
        let fields = |name: &str, columns: &[Column]| {
            let fields: Vec<_> = columns.iter().map(|column| format!("{} {}", column.data_type, column.name)).collect();
            if fields.is_empty() { String::new() } else { format!("struct {name} {{ {}}}", fields.join(", ")) }
        };
        Ok(vec![
            format!("tableName:{}", table.name),
            format!("owner:{}", table.owner),
            format!("location:{}", self.uri(location)),
            format!("inputformat:{}", storage.input_format),
            format!("outputformat:{}", storage.output_format),
            format!("columns:{}", fields("columns", &storage.columns)),
            format!("partitioned:{}", !table.partition_keys.is_empty()),
            format!("partitionColumns:{}", fields("partition_columns", &table.partition_keys)),
            format!("totalNumberFiles:{}", sizes.len()),
            format!("totalFileSize:{}", sizes.iter().sum::<u64>()),
            format!("maxFileSize:{}", sizes.iter().max().unwrap_or(&0)),
            format!("minFileSize:{}", sizes.iter().min().unwrap_or(&0)),
            String::new(),
        ])
    }
}
