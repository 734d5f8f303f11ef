//! The folders of a file system such as HDFS, handled as the markers that a bucket has for them.

use hivelet_serde::{PRIVATE_PREFIX, Result};

use crate::bucket::{Bucket, Depth, Object, for_all, join, split};

fn marker_of(folder: &str) -> Object {
    Object { key: format!("{folder}/"), size: 0, modified: 0, tag: String::new() }
}

impl Bucket {
    /// The marker of `folder`, if that exists.
    pub fn find_folder(&self, folder: &str) -> Result<Option<Object>> {
        let beside = self.list(split(folder).0, Depth::Children)?.folders;
        Ok(beside.iter().any(|known| known == folder).then(|| marker_of(folder)))
    }

    /// The markers of `folder` and of all folders under it.
    pub fn folders_under(&self, folder: &str) -> Result<Vec<Object>> {
        let (mut found, mut level) = (Vec::from_iter(self.find_folder(folder)?), vec![folder.to_owned()]);
        while !level.is_empty() {
            level = for_all(&level, |folder| Ok(self.list(folder, Depth::Children)?.folders))?.concat();
            found.extend(level.iter().map(|folder| marker_of(folder)));
        }
        Ok(found)
    }

    /// `object_store` makes a folder only on the way to a file.
    pub fn make_folder(&self, folder: &str) -> Result<()> {
        let file = join(folder, &format!("{PRIVATE_PREFIX}folder"));
        self.put(&file, "").and_then(|()| self.delete([&*file]))
    }

    /// Deletes the folders among `keys` that are empty, innermost first.
    pub fn prune<'k>(&self, keys: impl IntoIterator<Item = &'k str>) {
        let mut folders: Vec<_> = keys.into_iter().filter_map(|key| key.strip_suffix('/')).collect();
        folders.retain(|_| self.reads.has_folders);
        folders.sort();
        folders.into_iter().rev().for_each(|folder| drop(self.delete([folder])));
    }
}
