//! A query's rows as hidden, synced files: one for each partition and bucket.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use arrow_row::{RowConverter, SortField};
use foldhash::HashMap;
use hivelet_serde::{
    Block, Error, FileEncoder, FileIndex, Files, Result, Router, WriteOptions, Writer, partition_name,
};

use super::{Kind, Target, Write};
use crate::Session;
use crate::catalog::{Partition, Storage, Table};
use crate::execution::Context;
use crate::session::settings::{NULL_PARTITION_NAME, PARTITION_LIMITS};
use crate::statements::create::position;
use crate::statements::partitions::new_partition;
use crate::warehouse::{Job, Stores};

/// The new files of one folder.
pub(super) struct Staged {
    /// The partition as it was, unless it is new.
    pub before: Option<Partition>,
    /// The partition as it will be.
    pub partition: Option<Partition>,
    pub folder: PathBuf,
    /// Where each file lies now, and the name that it asks for.
    pub files: Vec<(PathBuf, String)>,
}

/// The folders that rows have been seen for. Each has a file for every bucket.
struct Folders<'a> {
    target: &'a Target,
    warehouse_root: &'a std::path::Path,
    stores: &'a Stores,
    /// What stands for NULL and the empty string in a folder's name.
    null_name: Option<String>,
    /// Where the files are made.
    staging: PathBuf,
    buckets: usize,
    threads: usize,
    /// For each storage that a known partition has, and for none: the storage that is written, and its encoder.
    formats: HashMap<Option<usize>, Result<(Arc<Storage>, FileEncoder)>>,
    folders: Vec<(Staged, FileEncoder)>,
    /// Whether each file has been started.
    started: Vec<AtomicBool>,
    by_name: HashMap<String, usize>,
    by_key: HashMap<Box<[u8]>, usize>,
    /// The most folders there may be, and the setting that says so.
    limit: Option<(usize, &'static str)>,
}

/// Runs the query of `write` into staged files, and adds to the count of `rows`.
pub(super) fn stage(
    session: &Session,
    context: &Context,
    job: &Job,
    write: &Write,
    rows: &mut u64,
) -> Result<Vec<Staged>> {
    let (Write { target, planned }, table) = (write, &write.target.table);
    let mut folders = Folders::new(session, context, job, target)?;
    let width = table.storage.columns.len();
    let dynamic = target.dynamic_keys().map(|key| SortField::new(key.data_type.physical())).collect::<Vec<_>>();
    if dynamic.is_empty() {
        folders.add(&[])?;
    }
    if dynamic.is_empty() && folders.buckets == 1 {
        let mut writer = folders.open(0)?;
        context.run(&planned.plan, Ok, |block| writer.write(block))?;
        let written = writer.finish()?;
        *rows += written;
        if written == 0 && target.kind == Kind::Append {
            session.warehouse.stores.sync(folders.folders[0].0.files.drain(..).map(|(path, _)| path))?;
        }
    } else {
        let hashed = table.storage.buckets.iter().flat_map(|buckets| &buckets.columns);
        let hashed: Vec<_> = hashed.map(|name| position(table.storage.columns.iter(), name)).collect::<Result<_>>()?;
        let (converter, buckets) = (RowConverter::new(dynamic)?, folders.buckets);
        let prepare = |block: Block| {
            let keys: Vec<_> = block.columns()[width..].iter().map(|column| column.array().clone()).collect();
            let hashed: Vec<_> = hashed.iter().map(|&index| block.columns()[index].clone()).collect();
            let hashes = hivelet_functions::bucket_hash(&hashed, block.len(), table.bucketing_version());
            let keys = (!keys.is_empty()).then(|| converter.convert_columns(&keys)).transpose()?;
            Ok((block.compact(), keys, hashes))
        };
        let router =
            Router::new(context.threads(), std::env::temp_dir(), session.control.clone()).towards(&folders.staging);
        let mut router = if cfg!(test) { router.with_round_bytes(4 << 10) } else { router };
        context.run(&planned.plan, prepare, |(block, keys, hashes): (Block, Option<arrow_row::Rows>, Vec<i32>)| {
            let mut file_of = |row: usize| {
                let folder = keys.as_ref().map_or(Ok(0), |keys| folders.of_row(keys.row(row).data(), &block, row))?;
                Ok((folder * buckets + (hashes[row] & i32::MAX) as usize % buckets) as FileIndex)
            };
            let files = (0..block.len()).map(&mut file_of).collect::<Result<_>>()?;
            *rows += block.len() as u64;
            router.push(Block::new(block.columns()[..width].to_vec(), block.len()), files, &folders)
        })?;
        router.finish(&folders)?;
        // Hive finds a bucket by its file's place in the folder, so an empty one needs a file too.
        for (index, started) in folders.started.iter().enumerate() {
            if buckets > 1 && !started.load(Relaxed) {
                session.control.check()?;
                folders.open(index as FileIndex)?.finish()?;
            }
        }
    }
    let mut staged: Vec<_> = folders.folders.into_iter().map(|(staged, _)| staged).collect();
    staged.sort_by(|a, b| a.folder.cmp(&b.folder));
    session.warehouse.stores.sync(staged.iter().flat_map(|staged| &staged.files).map(|(path, _)| path))?;
    Ok(staged)
}

impl<'a> Folders<'a> {
    fn new(session: &'a Session, context: &Context, job: &Job, target: &'a Target) -> Result<Self> {
        let table = &target.table;
        // The one partition that a statement names may lie in another store than its table.
        let only = target.known.values().next().filter(|_| target.dynamic_keys().next().is_none());
        let location = only.map_or(&table.location, |partition| &partition.location);
        let folder = session.warehouse.path(location.as_ref().expect("only views have no location"))?;
        let stores = &*session.warehouse.stores;
        stores.check_writable(&folder)?;
        let mut formats = HashMap::from_iter([(format_key(None), Ok(format_for(session, table, None)?))]);
        // A partition that cannot take rows is an error only if it gets some.
        for partition in target.known.values().map(Some).filter(|_| target.kind == Kind::Append) {
            formats.entry(format_key(partition)).or_insert_with(|| format_for(session, table, partition));
        }
        let staging = job.stage(&folder)?;
        stores.prepare_folder(&staging)?;
        let limits = PARTITION_LIMITS.into_iter().filter_map(|name| Some((session.settings.number(name)?, name)));
        Ok(Self {
            target,
            warehouse_root: session.warehouse.root(),
            stores,
            started: Vec::new(),
            null_name: session.get(NULL_PARTITION_NAME),
            staging,
            buckets: table.storage.buckets.as_ref().map_or(1, |buckets| buckets.count as usize),
            threads: context.threads(),
            formats,
            folders: Vec::new(),
            by_name: HashMap::default(),
            by_key: HashMap::default(),
            limit: limits.min().filter(|_| target.dynamic_keys().next().is_some()),
        })
    }

    /// The folder of a row, whose dynamic partition values are encoded in `key`.
    fn of_row(&mut self, key: &[u8], block: &Block, row: usize) -> Result<usize> {
        if let Some(&folder) = self.by_key.get(key) {
            return Ok(folder);
        }
        let values =
            block.row(row).values().skip(self.target.table.storage.columns.len()).zip(self.target.dynamic_keys());
        let values =
            values.map(|(value, key)| partition_name::value_text(value).map_err(|error| error.in_column(&key.name)));
        let folder = self.add(&values.collect::<Result<Vec<_>>>()?)?;
        self.by_key.insert(key.into(), folder);
        Ok(folder)
    }

    fn add(&mut self, dynamic: &[Option<String>]) -> Result<usize> {
        let Target { table, kind, fixed, known } = self.target;
        let named =
            |value: &Option<String>| value.clone().filter(|value| !value.is_empty()).or_else(|| self.null_name.clone());
        let values: Vec<_> = fixed.iter().flatten().chain(dynamic).map(named).collect();
        let name = partition_name::join(table.partition_names(), &values);
        let index = self.folders.len();
        // NULL and the empty string share a partition.
        let first = *self.by_name.entry(name.clone()).or_insert(index);
        if first < index {
            return Ok(first);
        }
        if let Some((limit, setting)) = self.limit.filter(|(limit, _)| index >= *limit) {
            return Err(Error::limit(format!("the rows make more than {limit} partitions, which {setting} forbids")));
        }
        let old = known.get(&name);
        let format = &self.formats[&format_key(old.filter(|_| *kind == Kind::Append))];
        let (storage, encoder) = format.as_ref().map_err(|error| error.clone().in_file(format!("partition {name}")))?;
        let kept = old.map(|old| Partition { storage: storage.clone(), ..old.clone() });
        let partition = kept.or_else(|| (!name.is_empty()).then(|| new_partition(table, name, storage)));
        let location = partition.as_ref().map_or(&table.location, |partition| &partition.location);
        let folder = location.as_ref().expect("only views have no location").path(self.warehouse_root)?;
        let file =
            |bucket| (self.staging.join(format!("{index}.{bucket}")), format!("{bucket:06}_0{}", encoder.suffix()));
        self.folders.push((
            Staged { before: old.cloned(), partition, folder, files: (0..self.buckets).map(file).collect() },
            encoder.clone(),
        ));
        self.started.resize_with(self.folders.len() * self.buckets, AtomicBool::default);
        Ok(index)
    }
}

/// The storage and the encoder of rows that join those of the partition `kept`, or that stand alone.
fn format_for(session: &Session, table: &Table, kept: Option<&Partition>) -> Result<(Arc<Storage>, FileEncoder)> {
    let storage = session.storage_for_write(table, kept)?;
    let encoder = session.format_of(table, &storage)?.encoder(&WriteOptions::default())?;
    Ok((Arc::new(storage), encoder))
}

/// Partitions that were read together share their storage.
fn format_key(partition: Option<&Partition>) -> Option<usize> {
    partition.map(|partition| Arc::as_ptr(&partition.storage).addr())
}

impl Files for Folders<'_> {
    fn open(&self, file: FileIndex) -> Result<Writer> {
        let (staged, encoder) = &self.folders[file as usize / self.buckets];
        self.started[file as usize].store(true, Relaxed);
        Writer::new(encoder, self.stores.create(&staged.files[file as usize % self.buckets].0)?, self.threads)
    }
}
