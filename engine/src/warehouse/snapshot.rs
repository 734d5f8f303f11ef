//! A query's hold on the files that it listed. It takes no lock: it follows the files that later commits move.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use hivelet_serde::Result;

use super::journal::Journal;
use super::work::{Held, Kind, Work, new_id};
use super::{Warehouse, files};

/// A file as it was listed: its path and inode.
pub(crate) type FileId = (PathBuf, u64);

pub(crate) struct Snapshot {
    generation: i64,
    root: PathBuf,
    work: Work,
    /// While it is locked, what later commits discard stays on disk. One who may not write to the warehouse has none.
    _mark: Option<Held>,
    /// For each later commit, by generation and job, where each path went.
    moves: Mutex<BTreeMap<(i64, String), HashMap<PathBuf, PathBuf>>>,
}

impl Warehouse {
    /// A hold on the files as they are now. The catalog must be open for reading.
    pub fn snapshot(&self) -> Result<Arc<Snapshot>> {
        let generation = self.catalog.generation()?;
        let mark = self.catalog.exists().then(|| self.work.record(&new_id(), Kind::Reader(generation)).hold().ok());
        let (root, work) = (self.root.clone(), self.work.clone());
        Ok(Arc::new(Snapshot { generation, root, work, _mark: mark.flatten(), moves: Mutex::default() }))
    }
}

/// The data files at or under `path`, each with its size.
pub(crate) fn list(path: &Path) -> Result<impl Iterator<Item = (FileId, u64)> + use<>> {
    Ok(files::data_files(path)?.into_iter().map(|(path, metadata)| ((path, metadata.ino()), metadata.len())))
}

impl Snapshot {
    /// Opens a listed file, wherever it is now.
    pub fn open(&self, (path, inode): &FileId) -> io::Result<File> {
        // The file may move again, or move back, between one look and the next.
        for _ in 0..8 {
            for place in self.places(path) {
                if let Some(file) = files::open_if_same(&place, *inode)? {
                    return Ok(file);
                }
            }
            self.read_journals()?;
        }
        Err(io::Error::new(io::ErrorKind::NotFound, "the file was removed or replaced while the query ran"))
    }

    /// `path`, and everywhere that it may have gone since.
    fn places(&self, path: &Path) -> Vec<PathBuf> {
        let mut places = vec![path.to_owned()];
        for moves in self.moves.lock().unwrap_or_else(PoisonError::into_inner).values() {
            let moved = |place: &PathBuf| {
                let (from, to) = place.ancestors().find_map(|above| Some((above, moves.get(above)?)))?;
                Some(to.components().chain(place.strip_prefix(from).ok()?.components()).collect())
            };
            let new: Vec<PathBuf> = places.iter().filter_map(moved).filter(|place| !places.contains(place)).collect();
            places.extend(new);
        }
        places
    }

    fn read_journals(&self) -> Result<()> {
        let mut known = self.moves.lock().unwrap_or_else(PoisonError::into_inner);
        for record in self.work.records()? {
            // The journal of a commit that was undone may go at any time.
            if let Kind::Moves(generation) = record.kind
                && generation > self.generation
                && !known.contains_key(&(generation, record.id.clone()))
                && let Ok(journal) = Journal::load(&record.path, &self.root)
            {
                known.insert((generation, record.id), journal.moves.into_iter().collect());
            }
        }
        Ok(())
    }
}
