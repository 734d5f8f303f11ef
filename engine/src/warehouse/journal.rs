//! The renames of one commit, written down before the first so that any process can undo them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use hivelet_serde::{Error, Result};
use serde::{Deserialize, Serialize};

use super::files;

/// The steps, in order. On disk, paths inside the warehouse are relative to it.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Journal {
    /// Folders to make, outermost first.
    made: BTreeSet<PathBuf>,
    pub moves: Vec<(PathBuf, PathBuf)>,
    /// Folders to delete if they have become empty.
    pub pruned: BTreeSet<PathBuf>,
    /// The moves in each bucket, by the record of their batch. The store undoes those itself.
    #[serde(default)]
    pub batches: BTreeMap<PathBuf, Vec<(PathBuf, PathBuf)>>,
    /// Folders in buckets to delete once no query needs them.
    #[serde(default)]
    pub doomed: Vec<PathBuf>,
}

impl Journal {
    /// Plans to make whichever of `wanted`, and of the folders that files move to, are missing.
    pub fn plan_folders(&mut self, wanted: &[PathBuf]) -> Result<()> {
        let arriving: HashSet<&Path> = self.moves.iter().map(|(_, to)| to.as_path()).collect();
        let parents = self.moves.iter().filter_map(|(_, to)| to.parent());
        for folder in wanted.iter().map(PathBuf::as_path).chain(parents) {
            if folder.ancestors().any(|above| arriving.contains(above)) {
                continue;
            }
            for above in folder.ancestors() {
                if self.made.contains(above) || files::exists(above)? {
                    break;
                }
                self.made.insert(above.into());
            }
        }
        Ok(())
    }

    /// Puts the journal at `path`, whole and synced, by way of the free path `staged`.
    pub fn save(&self, staged: &Path, path: &Path, root: &Path) -> Result<()> {
        let relative = self.with_paths(|path| path.strip_prefix(root).unwrap_or(path).into());
        files::write(staged, &serde_json::to_vec(&relative).map_err(Error::invalid)?)?;
        files::sync([staged])?;
        files::rename(staged, path)?;
        files::sync(path.parent())
    }

    pub fn load(path: &Path, root: &Path) -> Result<Self> {
        let relative: Self = serde_json::from_reader(std::io::BufReader::new(files::open(path)?))
            .map_err(|error| Error::malformed(error).in_file(path.display()))?;
        Ok(relative.with_paths(|path| files::rooted(root, path)))
    }

    fn with_paths(&self, map: impl Fn(&Path) -> PathBuf) -> Self {
        let all = |paths: &BTreeSet<PathBuf>| paths.iter().map(|path| map(path)).collect();
        let moves = self.moves.iter().map(|(from, to)| (map(from), map(to))).collect();
        Self {
            made: all(&self.made),
            moves,
            pruned: all(&self.pruned),
            batches: self.batches.clone(),
            doomed: self.doomed.clone(),
        }
    }

    /// Whether any file moves or goes.
    pub fn changes_files(&self) -> bool {
        !(self.moves.is_empty() && self.batches.is_empty() && self.doomed.is_empty())
    }

    pub fn into_moves(self) -> impl Iterator<Item = (PathBuf, PathBuf)> {
        self.moves.into_iter().chain(self.batches.into_values().flatten())
    }

    pub fn apply(&self) -> Result<()> {
        self.made.iter().try_for_each(|folder| files::make_folder(folder))?;
        self.moves.iter().try_for_each(|(from, to)| files::rename(from, to))?;
        self.pruned.iter().rev().for_each(|folder| files::prune(folder));
        self.sync()
    }

    /// Takes back whichever steps were taken. It may itself be stopped and run again.
    pub fn undo(&self) -> Result<()> {
        self.pruned.iter().try_for_each(|folder| files::make_folder(folder))?;
        for (from, to) in self.moves.iter().rev() {
            if files::exists(to)? && !files::exists(from)? {
                files::rename(to, from)?;
            }
        }
        self.made.iter().rev().for_each(|folder| files::prune(folder));
        self.sync()
    }

    fn sync(&self) -> Result<()> {
        // An empty folder that a power cut loses reads as it did: empty.
        if self.moves.is_empty() {
            return Ok(());
        }
        let changed = self.moves.iter().flat_map(|(from, to)| [from, to]).chain(&self.made);
        files::sync(changed.filter_map(|path| path.parent()).collect::<HashSet<_>>())
    }
}
