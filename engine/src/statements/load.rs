//! LOAD DATA.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hivelet_parser::ast::Load;
use hivelet_serde::{Entry, Error, Result, is_data_name};

use super::Run;
use super::drop::disposal;
use super::partition_spec::written_partition;
use super::partitions::new_partition;
use crate::catalog::{Catalog, Partition, Storage, Table};
use crate::warehouse::{Stores, path_or_url};

/// Where loaded files go.
#[derive(PartialEq)]
struct Destination {
    folder: PathBuf,
    storage: Storage,
}

impl Run<'_> {
    pub(super) fn load(&mut self, load: &Load) -> Result<()> {
        let (warehouse, control) = (&self.session.warehouse, &self.session.control);
        let stores = &*warehouse.stores;
        let sources = self.read(|_| sources(stores, &path_or_url(&load.path)?))?;
        let (table, _, destination) = self.read(|catalog| self.destination(catalog, load))?;
        let format = self.session.format_of(&table, &destination.storage)?;
        if self.session.get("hive.fileformat.check").is_none_or(|check| !check.eq_ignore_ascii_case("false")) {
            stores.each(
                &sources,
                |source| &source.path,
                |source| format.check_format(&stores.file(source)?.open()?),
            )?;
        }
        let (job, mut arrivals, mut copies) = (warehouse.job(), Vec::new(), Vec::new());
        for source @ Entry { path, .. } in &sources {
            let name = source.name().to_string_lossy();
            // A file that is loaded by name is data, so it loses a mark that would hide it.
            let name = if is_data_name(name.as_bytes()) { name.into_owned() } else { format!("loaded{name}_") };
            let movable = !load.local && !path.is_symlink() && stores.same_volume(path, &destination.folder);
            let place = if movable { path.clone() } else { job.stage(&destination.folder)? };
            copies.extend((!movable).then(|| (Entry { path: stores.real(path), ..source.clone() }, place.clone())));
            arrivals.push((place, name));
        }
        stores.each(
            &copies,
            |(from, _)| &from.path,
            |(from, to)| control.check().and_then(|()| stores.copy(from, to)),
        )?;
        stores
            .sync(arrivals.iter().map(|(path, _)| path))
            .map_err(|error| error.in_file(destination.folder.display()))?;
        warehouse.commit(job, self.source.text, |commit| {
            let (table, old, now) = self.destination(commit.catalog, load)?;
            if now != destination {
                return Err(Error::invalid(format!(
                    "{} was altered while the files were copied; nothing was loaded",
                    table.name
                )));
            }
            let Destination { folder, storage } = now;
            if !load.local
                && sources.iter().any(|Entry { path, .. }| {
                    stores.real(path.parent().unwrap_or(path)).starts_with(stores.real(&folder))
                })
            {
                return Err(Error::invalid("the files are in the table's folder already").in_file(folder.display()));
            }
            if load.overwrite {
                commit.empty_folder(&folder, Some(&table), disposal(&table, false), &|_| false)?;
                commit.remember(&table, old.as_slice(), false);
            }
            commit.add_files(&folder, arrivals.iter().map(|(path, name)| (path.as_path(), name.as_str())))?;
            for (source, _) in
                sources.iter().zip(&arrivals).filter(|(source, (path, _))| !load.local && source.path != *path)
            {
                commit.purge(&source.path)?;
            }
            old.into_iter().try_for_each(|old| {
                commit.catalog.put_partitions(&table, &[Partition { storage: storage.clone().into(), ..old }])
            })
        })
    }

    /// The table, its partition if it has any, and where that takes files.
    fn destination(&self, catalog: &Catalog, load: &Load) -> Result<(Table, Option<Partition>, Destination)> {
        let table = self.stored_table(catalog, &load.target.table)?;
        let name = self.partition_name(catalog, &table, &load.target.partition)?;
        let new = || (!name.is_empty()).then(|| new_partition(&table, name.clone(), &Arc::new(table.storage.clone())));
        let partition = written_partition(catalog, &table, &name)?.or_else(new);
        let location = partition.as_ref().map_or(&table.location, |partition| &partition.location);
        let folder = self.session.warehouse.path(location.as_ref().expect("only views have no location"))?;
        self.session.warehouse.stores.check_writable(&folder)?;
        let storage = self.session.storage_for_write(&table, partition.as_ref().filter(|_| !load.overwrite))?;
        Ok((table, partition, Destination { folder, storage }))
    }
}

/// The files that a path, a folder or a pattern names.
fn sources(stores: &Stores, pattern: &Path) -> Result<Vec<Entry>> {
    let mut sources = Vec::new();
    for found in stores.matches(pattern)? {
        if found.path != pattern && !is_data_name(found.name().as_encoded_bytes()) {
            continue;
        } else if found.is_file() {
            sources.push(found);
            continue;
        }
        for file in stores.data_files(&found.path)? {
            // An object store may list the marker of an empty sub-folder as an empty file.
            if file.size == 0 && stores.is_folder(&file.path)? {
                continue;
            } else if file.path.parent() != Some(&found.path) {
                let cause = "LOAD DATA takes no sub-folders; name their files with a pattern, such as folder/*/*";
                return Err(Error::invalid(cause).in_file(file.path.display()));
            }
            sources.push(file);
        }
    }
    if sources.is_empty() {
        return Err(Error::invalid("there are no files to load here").in_file(pattern.display()));
    }
    Ok(sources)
}
