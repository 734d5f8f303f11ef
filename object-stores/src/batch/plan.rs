//! From moves of files and folders to moves of objects, in folders that no other batch is changing.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hivelet_serde::{Control, Error, ErrorKind, PRIVATE_PREFIX, Result};

use super::{Move, Record, Stage, is_marker, notice_of, pulse_of};
use crate::bucket::{Bucket, Depth, Object, below, for_all, is_private, join, split};

type Objects = BTreeMap<String, Object>;

fn overtaken(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io(io::ErrorKind::Interrupted), format!("{cause}, so nothing was written; try again"))
}

fn markers(objects: &Objects) -> impl Iterator<Item = &str> {
    objects.keys().map(String::as_str).filter(|key| is_marker(key))
}

impl Bucket {
    /// Saves the record of `moves` at `key`, and marks their folders.
    ///
    /// Each writer looks for other markers after it has put its own, so of two that meet, one at least steps back.
    pub(super) fn claim(
        self: &Arc<Self>,
        key: &str,
        moves: &[(String, String)],
        lease: Duration,
        control: &Control,
    ) -> Result<Record> {
        let mut undone = Vec::new();
        loop {
            control.check()?;
            let before = self.around(moves)?;
            if markers(&before).next().is_some() {
                self.outlast(markers(&before), lease, control)?;
                undone.extend(markers(&before).map(str::to_owned));
                continue;
            }
            let marker = format!("{PRIVATE_PREFIX}commit-{:016x}", fastrand::u64(..));
            let mut record = Record { marker, moves: expand(moves, &before, &undone)?, ..Record::default() };
            let keys = || record.moves.iter().flat_map(|step| [&step.from.key, &step.to]);
            let shared = || keys().filter(|key| !is_private(key) && !key.ends_with('/'));
            let folders = shared().map(|key| split(key).0.to_owned()).collect();
            let watched: Vec<_> = shared().cloned().collect();
            record.folders = folders;
            self.save(key, &record)?;
            for_all(record.markers(), |marker| self.put(&marker, key.to_owned()))?;
            let now = self.children_of(record.folders.iter().map(String::as_str))?.0;
            let tag = |objects: &Objects, key: &str| objects.get(key).map(|object| object.tag.clone());
            if markers(&now).all(|marker| split(marker).1 == record.marker)
                && watched.iter().all(|key| tag(&before, key) == tag(&now, key))
            {
                record.stage = Stage::Moving;
                return self.save(key, &record).map(|()| record);
            }
            self.close(key, record, |step| &step.to)?;
            std::thread::sleep(lease.mul_f32(fastrand::f32() / 16.0));
        }
    }

    /// The objects and the folders that lie directly in `folders`.
    fn children_of<'f>(&self, folders: impl Iterator<Item = &'f str>) -> Result<(Objects, HashSet<String>)> {
        let (mut objects, mut inner) = (Objects::new(), HashSet::new());
        for listed in for_all(folders.collect::<BTreeSet<_>>(), |folder| self.list(folder, Depth::Children))? {
            objects.extend(listed.objects.into_iter().map(|object| (object.key.clone(), object)));
            inner.extend(listed.folders);
        }
        Ok((objects, inner))
    }

    /// All that lies beside or under either end of a move.
    fn around(&self, moves: &[(String, String)]) -> Result<Objects> {
        let ends = || moves.iter().flat_map(|(from, to)| [Some(from), Some(to).filter(|to| !is_private(to))]).flatten();
        let (mut objects, folders) = self.children_of(ends().map(|key| split(key).0))?;
        let inside = for_all(ends().filter(|key| folders.contains(*key)), |folder| self.list_exactly(folder))?;
        objects.extend(inside.into_iter().flatten().map(|object| (object.key.clone(), object)));
        Ok(objects)
    }

    /// Undoes the batches of these markers if their writers are dead. If one finishes instead, the caller's plan is void.
    fn outlast<'m>(
        self: &Arc<Self>,
        markers: impl Iterator<Item = &'m str>,
        lease: Duration,
        control: &Control,
    ) -> Result<()> {
        let markers: Vec<_> = markers.collect();
        for marker in markers.iter().map(|&key| (split(key).1, key)).collect::<HashMap<_, _>>().into_values() {
            let Some((key, _)) = self.unfinished(marker)? else { continue };
            let (mut pulse, mut since) = (None, Instant::now());
            while since.elapsed() < lease {
                control.check()?;
                std::thread::sleep(lease / 64);
                if self.head(marker)?.is_none() {
                    return Err(overtaken(format_args!("another writer changed {}/ meanwhile", split(marker).0)));
                }
                let latest = self.get(&pulse_of(&key))?;
                if latest != pulse {
                    (pulse, since) = (latest, Instant::now());
                }
            }
            self.put(&notice_of(&key), "")?;
            self.undo_batch(&key)?;
        }
        self.delete(markers)
    }
}

/// The objects that `moves` move. One that an earlier move takes is not taken again with its folder.
///
/// A folder may be missing if all that it had was of a batch whose markers are `undone`.
fn expand(moves: &[(String, String)], objects: &Objects, undone: &[String]) -> Result<Vec<Move>> {
    let (mut steps, mut left, mut reached) = (Vec::new(), HashSet::new(), HashSet::new());
    for (from, to) in moves {
        let under = objects.range(join(from, "")..).map_while(|(key, object)| Some((below(from, key)?, object)));
        let under = under.filter(|(rest, _)| !is_private(rest)).map(|(rest, object)| (join(to, rest), object));
        let found: Vec<_> = objects.get(from).map(|object| (to.clone(), object)).into_iter().chain(under).collect();
        let is_folder = || objects.range(join(from, "")..).next().is_some_and(|(key, _)| below(from, key).is_some());
        if found.is_empty() && !is_folder() && !undone.iter().any(|marker| below(from, marker).is_some()) {
            return Err(overtaken(format_args!("{from} was removed meanwhile")));
        }
        for (to, object) in found {
            let is_taken = objects.contains_key(&to) && !left.contains(&to);
            if !left.insert(object.key.clone()) || is_taken && to.ends_with('/') {
                continue;
            } else if is_taken || !reached.insert(to.clone()) {
                return Err(overtaken(format_args!("another writer made {to} meanwhile")));
            }
            steps.push(Move { from: object.clone(), to });
        }
    }
    // Undoing could not tell how far a longer chain had come.
    match steps.iter().find(|step| left.contains(&step.to) && reached.contains(&step.from.key)) {
        Some(step) => {
            Err(Error::unsupported(format!("{} cannot both move and be replaced in one step", step.from.key)))
        }
        None => Ok(steps),
    }
}
