//! MSCK: the partitions in the catalog against the folders on disk.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use hivelet_parser::ast::TableName;
use hivelet_serde::{Result, partition_name};

use super::partitions::new_partition;
use super::{List, Run};
use crate::catalog::{Catalog, Column, Partition, Table};
use crate::warehouse::files;

impl Run<'_> {
    pub(super) fn repair(&mut self, name: &TableName, add: bool, drop: bool) -> Result<()> {
        let repair = |catalog: &Catalog| {
            let table = self.stored_table(catalog, name)?;
            let (unknown, missing) = self.compare_folders(catalog, &table)?;
            let label = |partition: &Partition| format!("{}:{}", table.name, partition.name);
            let mut lines = Vec::new();
            for (heading, partitions) in
                [("Partitions not in metastore:", &unknown), ("Partitions missing from filesystem:", &missing)]
            {
                let labels = partitions.iter().map(|partition| format!("\t{}", label(partition)));
                lines.extend((!partitions.is_empty()).then(|| heading.to_owned() + &labels.collect::<String>()));
            }
            if add {
                catalog.put_partitions(&table, &unknown)?;
                lines.extend(
                    unknown.iter().map(|added| format!("Repair: Added partition to metastore {}", label(added))),
                );
            }
            for dropped in missing.iter().filter(|_| drop) {
                catalog.delete_partition(&table, &dropped.name)?;
                lines.push(format!("Repair: Dropped partition from metastore {}", label(dropped)));
            }
            Ok(lines)
        };
        let lines = if add || drop { self.commit(|commit| repair(commit.catalog)) } else { self.read(repair) }?;
        // Hive prints no header here.
        self.print_after(|output, column, _| output.begin_lines(column, false), List::lines(&["result"], lines))
    }

    /// The folders that are no partition yet, and the partitions that have no folder.
    fn compare_folders(&self, catalog: &Catalog, table: &Table) -> Result<(Vec<Partition>, Vec<Partition>)> {
        let (Some(location), false) = (&table.location, table.partition_keys.is_empty()) else {
            return Ok(Default::default());
        };
        let (warehouse, known) = (&self.session.warehouse, catalog.partitions(table)?);
        let locations: HashSet<_> = known.iter().flat_map(|partition| &partition.location).collect();
        let mut names: HashSet<_> = known.iter().map(|partition| partition.name.clone()).collect();
        let (storage, mut unknown) = (Arc::new(table.storage.clone()), Vec::new());
        for inner in folders(&warehouse.path(location)?, &table.partition_keys)? {
            let name =
                partition_name::join(table.partition_names(), &partition_name::values(&inner).collect::<Vec<_>>());
            let location = location.join(&inner);
            if !locations.contains(&location) && names.insert(name.clone()) {
                unknown.push(Partition { location: Some(location), ..new_partition(table, name, &storage) });
            }
        }
        unknown.sort_by(|a, b| a.name.cmp(&b.name));
        let mut missing = Vec::new();
        for partition in &known {
            if let Some(folder) = partition.location.as_ref().and_then(|location| warehouse.path(location).ok())
                && !files::exists(&folder)?
            {
                missing.push(partition.clone());
            }
        }
        Ok((unknown, missing))
    }
}

/// The paths below `folder` that give each of `keys` a value, in order.
fn folders(folder: &Path, keys: &[Column]) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for name in files::names(folder)?.iter().filter_map(|name| name.to_str()) {
        let fits = partition_name::split(name).is_some_and(|(key, _)| key.to_lowercase() == keys[0].name);
        if !fits || !files::metadata(&folder.join(name))?.is_some_and(|found| found.is_dir()) {
            continue;
        }
        match &keys[1..] {
            [] => found.push(name.to_owned()),
            rest => found.extend(folders(&folder.join(name), rest)?.iter().map(|inner| format!("{name}/{inner}"))),
        }
    }
    Ok(found)
}
