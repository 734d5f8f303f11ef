//! Rows into the files of a folder, by the values of some of their columns.

use std::path::PathBuf;

use foldhash::HashMap;
use hivelet_serde::partition_name;
use hivelet_serde::{Block, Error, FileEncoder, FileIndex, Files, Location, Result, Router, Schema, Sink, Writer};

use crate::reader::position;
use crate::staging::Create;

/// The folders that rows have been seen for.
pub(crate) struct Folders {
    pub root: PathBuf,
    pub create: Create,
    pub encoder: FileEncoder,
    /// What each file's name ends with.
    pub ending: String,
    pub file_size: Option<u64>,
    pub threads: usize,
    pub names: Vec<String>,
}

impl Files for Folders {
    fn open(&self, index: FileIndex) -> Result<Writer> {
        let (folder, ending, mut count) = (self.root.join(&self.names[index as usize]), self.ending.clone(), 0u64..);
        let create = self.create.clone();
        let mut next = move || -> Result<Sink> {
            let number = count.next().unwrap_or_default();
            // Files are read in order of name, so a longer number must sort later.
            let longer = "x".repeat(number.to_string().len().saturating_sub(5));
            create(&folder.join(format!("part-{longer}{number:05}{ending}")))
        };
        match self.file_size {
            Some(bytes) => Writer::rolling(&self.encoder, next, bytes, self.threads),
            None => Writer::new(&self.encoder, next()?, self.threads),
        }
    }
}

/// Which columns go in folders' names, and which in files.
pub(crate) struct Partitioning {
    schema: Schema,
    keys: Vec<usize>,
    stored: Vec<usize>,
}

impl Partitioning {
    pub fn new(schema: &Schema, keys: &[String]) -> Result<Self> {
        let keys: Vec<_> = keys.iter().map(|key| position(schema, key)).collect::<Result<_>>()?;
        for (place, &key) in keys.iter().enumerate() {
            let cause = match &schema[key] {
                _ if keys[..place].contains(&key) => "it is named twice",
                key if key.data_type.is_nested() => "it is nested",
                key if key.name.is_empty() => "it has no name",
                _ => continue,
            };
            return Err(Error::invalid(format!("cannot partition by it: {cause}")).in_column(&schema[key].name));
        }
        let stored: Vec<_> = (0..schema.len()).filter(|index| !keys.contains(index)).collect();
        if stored.is_empty() {
            return Err(Error::invalid("there are no columns to write in the file"));
        }
        Ok(Self { schema: schema.clone(), keys, stored })
    }

    pub fn stored_columns(&self) -> Schema {
        self.stored.iter().map(|&index| self.schema[index].clone()).collect()
    }
}

pub(crate) struct Partitioned {
    partitioning: Partitioning,
    folders: Folders,
    router: Router,
    /// The folder for each row's values, spelt so that no two are alike, and for each name.
    by_values: HashMap<Vec<u8>, FileIndex>,
    by_name: HashMap<String, FileIndex>,
}

impl Partitioned {
    pub fn new(partitioning: Partitioning, folders: Folders, router: Router) -> Self {
        Self { partitioning, folders, router, by_values: HashMap::default(), by_name: HashMap::default() }
    }

    /// `before` rows came earlier.
    pub fn write(&mut self, block: &Block, before: u64) -> Result<()> {
        let (mut values, mut files) = (Vec::new(), Vec::with_capacity(block.len()));
        for row in 0..block.len() {
            values.clear();
            for &key in &self.partitioning.keys {
                block.columns()[key].value(row).write_field(&mut values);
                values.extend(values.len().to_le_bytes());
            }
            files.push(match self.by_values.get(&values) {
                Some(&known) => known,
                None => {
                    let new = self.folder_of(block, row).map_err(|e| e.at(Location::Row(before + row as u64 + 1)))?;
                    *self.by_values.entry(values.clone()).or_insert(new)
                }
            });
        }
        let stored = self.partitioning.stored.iter().map(|&index| block.columns()[index].clone()).collect();
        self.router.push(Block::new(stored, block.len()).compact(), files, &self.folders)
    }

    fn folder_of(&mut self, block: &Block, row: usize) -> Result<FileIndex> {
        let Partitioning { schema, keys, .. } = &self.partitioning;
        let text = |&key: &usize| {
            partition_name::value_text(block.row(row).get(key)).map_err(|error| error.in_column(&schema[key].name))
        };
        let texts: Vec<_> = keys.iter().map(text).collect::<Result<_>>()?;
        let name = partition_name::join(keys.iter().map(|&key| &*schema[key].name), &texts);
        Ok(*self.by_name.entry(name).or_insert_with_key(|name| {
            self.folders.names.push(name.clone());
            self.folders.names.len() as FileIndex - 1
        }))
    }

    pub fn finish(self) -> Result<()> {
        self.router.finish(&self.folders)
    }
}
