//! This machine's files as a store.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::store::failed;
use super::{Entry, EntryKind, ReadAt, Store, Trail, list_data_files, matching_paths};
use crate::{Result, Sink, file_sink};

/// The store of every path that is not a URL.
pub struct Disk;

fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

fn entry_of((path, found): (PathBuf, Metadata)) -> Entry {
    let kind = match (found.is_file(), found.is_dir()) {
        (true, _) => EntryKind::File,
        (_, true) => EntryKind::Folder,
        _ => EntryKind::Other,
    };
    let (size, modified, version) = (found.len(), found.mtime(), found.ino().to_string());
    Entry { path, kind, size, modified, version, destination: None }
}

impl Disk {
    fn entries(&self, paths: Vec<PathBuf>) -> Result<Vec<Entry>> {
        paths.iter().filter_map(|path| self.entry(path).transpose()).collect()
    }
}

impl Store for Disk {
    fn entry(&self, path: &Path) -> Result<Option<Entry>> {
        let found = path.metadata().or_else(|_| path.symlink_metadata());
        Ok(optional(found).map_err(failed(path))?.map(|found| entry_of((path.into(), found))))
    }

    fn children(&self, folder: &Path) -> Result<Vec<Entry>> {
        let listed = optional(fs::read_dir(folder)).map_err(failed(folder))?.into_iter().flatten();
        let paths: io::Result<Vec<_>> = listed.map(|entry| Ok(entry?.path())).collect();
        let mut paths = paths.map_err(failed(folder))?;
        paths.sort();
        self.entries(paths)
    }

    fn data_files(&self, path: &Path) -> Result<Vec<Entry>> {
        match list_data_files(path) {
            Err(_) if self.entry(path)?.is_none() => Ok(Vec::new()),
            files => Ok(files?.into_iter().map(entry_of).collect()),
        }
    }

    fn matches(&self, pattern: &Path) -> Result<Vec<Entry>> {
        self.entries(matching_paths(pattern)?)
    }

    fn open(&self, file: &Entry, trail: Option<&Trail>) -> io::Result<Arc<dyn ReadAt>> {
        let mut later = Vec::new();
        // The file may move again, or move back, between one look and the next.
        for _ in 0..8 {
            for place in [&file.path].into_iter().chain(&later) {
                if let Some(opened) = optional(File::open(place))?
                    && file.version.parse() == Ok(opened.metadata()?.ino())
                {
                    return Ok(Arc::new(opened));
                }
            }
            let Some(trail) = trail else { break };
            later = trail(&file.path)?;
        }
        Err(io::Error::new(ErrorKind::NotFound, "the file was removed or replaced while it was being read"))
    }

    fn create(&self, path: &Path) -> Result<Sink> {
        File::create_new(path).map(file_sink).map_err(failed(path))
    }

    fn sync(&self, paths: &[&Path]) -> Result<()> {
        let sync = |path: &Path| optional(File::open(path))?.map_or(Ok(()), |file| file.sync_all());
        paths.iter().try_for_each(|path| sync(path).map_err(failed(path)))
    }

    fn copy(&self, from: &Entry, to: &Path) -> Result<()> {
        fs::copy(&from.path, to).map(drop).map_err(failed(&from.path))
    }

    fn make_folder(&self, path: &Path) -> Result<()> {
        fs::create_dir_all(path).map_err(failed(path))
    }

    fn remove(&self, path: &Path) -> Result<()> {
        let remove =
            || if path.symlink_metadata()?.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        optional(remove()).map(drop).map_err(failed(path))
    }

    fn real(&self, path: &Path) -> PathBuf {
        if let Ok(real) = path.canonicalize() {
            return real;
        }
        match (path.parent(), path.components().next_back()) {
            (Some(parent), Some(Component::Normal(name))) => self.real(parent).join(name),
            (Some(parent), Some(Component::ParentDir)) => self.real(parent).parent().unwrap_or(Path::new("/")).into(),
            _ => path.into(),
        }
    }
}
