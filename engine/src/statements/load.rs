//! LOAD DATA.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hivelet_parser::ast::Load;
use hivelet_serde::{DataFile, Error, Result, is_data_name};

use super::Run;
use super::drop::disposal;
use super::partition_spec::written_partition;
use super::partitions::new_partition;
use crate::catalog::{Catalog, Partition, Storage, Table};
use crate::warehouse::{absolute, check_writable, files};

/// Where loaded files go.
#[derive(PartialEq)]
struct Destination {
    folder: PathBuf,
    storage: Storage,
}

impl Run<'_> {
    pub(super) fn load(&mut self, load: &Load) -> Result<()> {
        let sources = sources(&absolute(&load.path)?)?;
        let (table, _, destination) = self.read(|catalog| self.destination(catalog, load))?;
        let format = self.session.format_of(&table, &destination.storage)?;
        if self.session.get("hive.fileformat.check").is_none_or(|check| !check.eq_ignore_ascii_case("false")) {
            sources.iter().try_for_each(|source| format.check_format(&DataFile::local(source)?.open()?))?;
        }
        let (warehouse, job) = (&self.session.warehouse, self.session.warehouse.job());
        let (mut arrivals, mut copies) = (Vec::new(), Vec::new());
        for source in &sources {
            let name = source.file_name().unwrap_or_default().to_string_lossy();
            // A file that is loaded by name is data, so it loses a mark that would hide it.
            let name = if is_data_name(name.as_bytes()) { name.into_owned() } else { format!("loaded{name}_") };
            let movable = !load.local && !source.is_symlink() && files::same_device(source, &destination.folder);
            if !movable {
                self.session.control.check()?;
                files::copy(&files::real(source), &job.stage(&destination.folder)?, &mut copies)?;
            }
            arrivals.push((copies.last().filter(|_| !movable).unwrap_or(source).clone(), name));
        }
        files::sync(arrivals.iter().map(|(path, _)| path))?;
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
                && sources
                    .iter()
                    .any(|source| files::real(source.parent().unwrap_or(source)).starts_with(files::real(&folder)))
            {
                return Err(Error::invalid("the files are in the table's folder already").in_file(folder.display()));
            }
            if load.overwrite {
                commit.empty_folder(&folder, Some(&table), disposal(&table, false), &|_| false)?;
                commit.remember(&table, old.as_slice(), false);
            }
            commit.add_files(&folder, arrivals.iter().map(|(path, name)| (path.as_path(), name.as_str())))?;
            for (source, _) in
                sources.iter().zip(&arrivals).filter(|(source, (path, _))| !load.local && *source != path)
            {
                commit.purge(source)?;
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
        check_writable(&folder)?;
        let storage = self.session.storage_for_write(&table, partition.as_ref().filter(|_| !load.overwrite))?;
        Ok((table, partition, Destination { folder, storage }))
    }
}

/// The files that a path, a folder or a pattern names.
fn sources(pattern: &Path) -> Result<Vec<PathBuf>> {
    let mut sources = Vec::new();
    for path in hivelet_serde::matching_paths(pattern)? {
        if path == pattern || is_data_name(path.file_name().unwrap_or_default().as_encoded_bytes()) {
            for (file, _) in files::data_files(&path)? {
                if file != path && file.parent() != Some(&path) {
                    let cause = "LOAD DATA takes no sub-folders; name their files with a pattern, such as folder/*/*";
                    return Err(Error::invalid(cause).in_file(file.display()));
                }
                sources.push(file);
            }
        }
    }
    if sources.is_empty() {
        return Err(Error::invalid("there are no files to load here").in_file(pattern.display()));
    }
    Ok(sources)
}
