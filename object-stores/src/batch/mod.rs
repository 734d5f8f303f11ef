//! Moving many objects in one step, as hivelet's listings see it, where there is no rename.
//!
//! 1. A *record* lists the moves, and a *marker* in each folder that they touch names the record.
//! 2. The objects are copied: first to free keys, which puts the old ones in safety, and then over old ones.
//! 3. The originals that are left are deleted.
//! 4. The record is marked as over, which is the moment that the moves happen. The markers and the record go.
//!
//! A listing that meets a marker shows its folder as it was before step 1. So nothing has to be done after a crash
//! until the next write, which undoes the batch once its writer has stopped showing signs of life.

mod plan;
mod view;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use hivelet_serde::{Control, Error, PRIVATE_PREFIX, Result, or_no_bucket};
use serde::{Deserialize, Serialize};

use crate::bucket::{Bucket, Object, for_all, is_private, join, split};

#[derive(Default, Serialize, Deserialize)]
struct Record {
    /// The name of its markers, and the folders that have one.
    marker: String,
    folders: BTreeSet<String>,
    moves: Vec<Move>,
    stage: Stage,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
enum Stage {
    /// Nothing has moved, and the writer may yet step back for another.
    #[default]
    Marking,
    Moving,
    Undoing,
    Over,
}

#[derive(Serialize, Deserialize)]
struct Move {
    from: Object,
    to: String,
}

fn is_marker(key: &str) -> bool {
    split(key).1.strip_prefix(PRIVATE_PREFIX).is_some_and(|name| name.starts_with("commit-"))
}

/// The object that changes for as long as the writer of a record runs.
fn pulse_of(record: &str) -> String {
    format!("{record}.pulse")
}

/// The object that tells the writer of a record that another has undone its batch.
fn notice_of(record: &str) -> String {
    format!("{record}.undone")
}

fn undone() -> Error {
    Error::invalid("this write stood still for so long that another writer undid it")
}

impl Record {
    fn has_moved(&self) -> bool {
        matches!(self.stage, Stage::Moving | Stage::Undoing)
    }

    fn markers(&self) -> impl Iterator<Item = String> {
        self.folders.iter().map(|folder| join(folder, &self.marker))
    }

    /// The moves to free keys, and those to keys that the former have left.
    fn waves(&self) -> (Vec<&Move>, Vec<&Move>) {
        let sources: HashSet<_> = self.moves.iter().map(|step| &step.from.key).collect();
        self.moves.iter().partition(|step| !sources.contains(&step.to))
    }
}

/// Shows other writers that a batch is in progress, until it is dropped.
pub struct Pulse(Option<(Sender<()>, JoinHandle<()>)>);

impl Pulse {
    fn start(bucket: Arc<Bucket>, record: &str, lease: Duration) -> Result<Self> {
        let (key, (sender, stop)) = (pulse_of(record), channel());
        let beat = move || {
            for count in (0u64..).take_while(|_| stop.recv_timeout(lease / 8) == Err(RecvTimeoutError::Timeout)) {
                let _ = bucket.put(&key, count.to_string());
            }
        };
        Ok(Self(Some((sender, std::thread::Builder::new().spawn(beat)?))))
    }
}

impl Drop for Pulse {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

impl Bucket {
    /// Takes steps 1 to 3. A writer that shows no sign of life for the length of `lease` is taken for dead.
    pub fn begin_batch(
        self: &Arc<Self>,
        key: &str,
        moves: &[(String, String)],
        lease: Duration,
        control: &Control,
    ) -> Result<Pulse> {
        let pulse = Pulse::start(self.clone(), key, lease)?;
        let record = self.claim(key, moves, lease, control)?;
        let (first, second) = record.waves();
        for wave in [&first, &second] {
            let copy = |Move { from, to }: &&Move| {
                control.check()?;
                self.copy(from, to).map_err(|error| error.context(format!("cannot copy {} to {to}", from.key)))
            };
            for_all(wave, copy)?;
        }
        let replaced: HashSet<_> = second.iter().map(|step| &*step.to).collect();
        self.delete(record.moves.iter().map(|step| &*step.from.key).filter(|key| !replaced.contains(key)))?;
        match self.load(key)? {
            Some(record) if record.stage == Stage::Moving => Ok(pulse),
            _ => Err(undone()),
        }
    }

    /// Takes step 4. If another writer has undone the batch, the first call says so.
    pub fn end_batch(self: &Arc<Self>, key: &str) -> Result<()> {
        if let Some(record) = self.load(key)?.filter(|record| record.stage == Stage::Moving) {
            return self.close(key, record, |step| &step.from.key);
        }
        self.undo_batch(key)?;
        match or_no_bucket(self.head(&notice_of(key)))? {
            Some(notice) => self.delete([&*notice.key]).and(Err(undone())),
            None => Ok(()),
        }
    }

    /// Takes back whichever of steps 1 to 3 were taken. It may itself be stopped and run again.
    pub fn undo_batch(self: &Arc<Self>, key: &str) -> Result<()> {
        let Some(mut record) = self.load(key)? else { return Ok(()) };
        if record.has_moved() {
            record.stage = Stage::Undoing;
            self.save(key, &record)?;
            let (first, second) = record.waves();
            let large = record.moves.iter().filter(|step| step.from.size > self.reads.largest_copy);
            for_all(large.flat_map(|step| [&step.from.key, &step.to]), |key| self.abort_upload(key))?;
            let replaced: HashSet<_> = second.iter().map(|step| &step.to).collect();
            // An object of another size is not this batch's copy, but one that some other program has put there.
            let copy_of = |step: &Move| self.head(&step.to).map(|copy| copy.filter(|copy| copy.size == step.from.size));
            let restore = |step: &&Move| {
                let is_changed = |found: Object| found.tag != step.from.tag && replaced.contains(&found.key);
                if self.head(&step.from.key)?.is_some_and(|found| !is_changed(found)) {
                    // The batch may have failed for lack of any right to the trash, and must be undone all the same.
                    return copy_of(step).or_else(|error| if is_private(&step.to) { Ok(None) } else { Err(error) });
                }
                let copy = copy_of(step)?;
                copy.iter().try_for_each(|copy| self.copy(copy, &step.from.key)).map(|()| copy)
            };
            for_all(&second, restore)?;
            let copies = for_all(&first, restore)?;
            self.delete(copies.iter().flatten().map(|copy| &*copy.key))?;
        }
        self.close(key, record, |step| &step.to)
    }

    /// `left` gives the end of a move at which its object no longer is.
    fn close(&self, key: &str, record: Record, left: fn(&Move) -> &str) -> Result<()> {
        let (moves, record) = (record.moves, Record { moves: Vec::new(), stage: Stage::Over, ..record });
        self.save(key, &record)?;
        self.delete(record.markers().collect::<Vec<_>>().iter().map(String::as_str))?;
        self.prune(moves.iter().map(left));
        self.delete([&*pulse_of(key), key])
    }

    fn save(&self, key: &str, record: &Record) -> Result<()> {
        self.put(key, serde_json::to_vec(record).map_err(Error::invalid)?)
    }

    fn load(&self, key: &str) -> Result<Option<Record>> {
        let damaged = |error| Error::malformed(format!("the record of a write, {key}, is damaged: {error}"));
        or_no_bucket(self.get(key))?.map(|bytes| serde_json::from_slice(&bytes).map_err(damaged)).transpose()
    }

    /// The record that a marker names, with its key, unless that batch is over.
    fn unfinished(&self, marker: &str) -> Result<Option<(String, Record)>> {
        let Some(key) = self.get(marker)?.map(|key| String::from_utf8_lossy(&key).into_owned()) else {
            return Ok(None);
        };
        Ok(self
            .load(&key)?
            .filter(|record| record.stage != Stage::Over && record.marker == split(marker).1)
            .map(|found| (key, found)))
    }
}
