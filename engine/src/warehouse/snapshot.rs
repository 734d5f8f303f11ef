//! A query's hold on the files that it listed. It takes no lock: it follows the files that later commits move.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use hivelet_serde::{Result, Trail};

use super::Warehouse;
use super::journal::Journal;
use super::work::{Held, Kind, Work, new_id};

struct Snapshot {
    generation: i64,
    root: PathBuf,
    work: Work,
    /// While it is locked, what later commits discard stays in its store. One who may not write to the warehouse has none.
    _mark: Option<Held>,
    /// For each later commit, by generation and job, where each path went.
    moves: Mutex<BTreeMap<(i64, String), HashMap<PathBuf, PathBuf>>>,
}

impl Warehouse {
    /// A hold on the files as they are now. The catalog must be open for reading.
    pub fn snapshot(&self) -> Result<Trail> {
        let generation = self.catalog.generation()?;
        let mark = self.catalog.exists().then(|| self.work.record(&new_id(), Kind::Reader(generation)).hold().ok());
        let (root, work) = (self.root.clone(), self.work.clone());
        let snapshot = Snapshot { generation, root, work, _mark: mark.flatten(), moves: Mutex::default() };
        Ok(Arc::new(move |path| snapshot.trail(path)))
    }
}

impl Snapshot {
    /// Where each later commit has moved, or is moving, what was listed at `path`.
    fn trail(&self, path: &Path) -> Result<Vec<PathBuf>> {
        let mut known = self.moves.lock().unwrap_or_else(PoisonError::into_inner);
        let mut earlier = std::mem::take(&mut *known);
        for record in self.work.records()? {
            if let Kind::Moves(generation) = record.kind
                && generation > self.generation
            {
                // The journal of a commit that was undone may go at any time.
                let load = || Some(Journal::load(&record.path, &self.root).ok()?.into_moves().collect());
                let key = (generation, record.id.clone());
                known.extend(earlier.remove(&key).or_else(load).map(|moves| (key, moves)));
            }
        }
        let mut places = Vec::<PathBuf>::new();
        for moves in known.values() {
            let place = places.last().map_or(path, PathBuf::as_path);
            let moved = place.ancestors().find_map(|above| Some((moves.get(above)?, place.strip_prefix(above).ok()?)));
            places.extend(moved.map(|(to, inner)| inner.iter().fold(to.clone(), |path, name| path.join(name))));
        }
        Ok(places)
    }
}
