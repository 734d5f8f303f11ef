//! MSCK: the partitions in the catalog against the folders in their store.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hivelet_parser::ast::TableName;
use hivelet_serde::{Entry, Result, partition_name};

use super::partitions::new_partition;
use super::{List, Run};
use crate::catalog::{Catalog, Column, Partition, Table};
use crate::warehouse::Stores;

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
        let (root, stores) = (warehouse.path(location)?, &*warehouse.stores);
        let found = folders(stores, &root, &table.partition_keys)?;
        let present: HashSet<_> = found.iter().map(|inner| root.join(inner)).collect();
        for inner in found {
            let name =
                partition_name::join(table.partition_names(), &partition_name::values(&inner).collect::<Vec<_>>());
            let location = location.join(&inner);
            if !locations.contains(&location) && names.insert(name.clone()) {
                unknown.push(Partition { location: Some(location), ..new_partition(table, name, &storage) });
            }
        }
        unknown.sort_by(|a, b| a.name.cmp(&b.name));
        let folder_of = |partition: &Partition| warehouse.reachable(partition.location.as_ref()?);
        let unseen = known.iter().filter_map(|partition| Some((partition, folder_of(partition)?)));
        let unseen: Vec<_> = unseen.filter(|(_, folder)| !present.contains(folder)).collect();
        let if_missing = |(partition, folder): &(&Partition, PathBuf)| {
            Ok(stores.entry(folder)?.is_none().then(|| (*partition).clone()))
        };
        Ok((unknown, stores.each(&unseen, |(_, folder)| folder, if_missing)?.into_iter().flatten().collect()))
    }
}

/// The paths below `root` that give each of `keys` a value, in order.
fn folders(stores: &Stores, root: &Path, keys: &[Column]) -> Result<Vec<String>> {
    let mut level = vec![root.to_owned()];
    for wanted in keys {
        let fits = |child: &Entry| {
            let pair = child.name().to_str().and_then(partition_name::split);
            child.is_folder() && pair.is_some_and(|(key, _)| key.to_lowercase() == wanted.name)
        };
        let children = stores.each(&level, |folder| folder, |folder| stores.children(folder))?;
        level = children.into_iter().flatten().filter(fits).map(|child| child.path).collect();
    }
    Ok(level.iter().filter_map(|folder| Some(folder.strip_prefix(root).ok()?.to_str()?.to_owned())).collect())
}
