//! Staging in a store that has no rename.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use hivelet_serde::{Batches, Control, Error, PRIVATE_PREFIX, Result, Store, Url};

use super::{Create, IS_FOLDER, IS_READ, Staging, exists};
use crate::Mode;
use crate::output::Options;

const BATCH: &str = "batch";

pub(super) struct InBucket {
    store: Arc<dyn Store>,
    /// It lies beside those of all other writes to the same target.
    folder: PathBuf,
    target: PathBuf,
    is_folder: bool,
    overwrite: bool,
    control: Control,
    made: Arc<Mutex<Vec<PathBuf>>>,
}

pub(super) fn check(store: &dyn Store, path: &Path, options: &Options) -> Result<()> {
    let (real, is_folder) = (store.real(path), options.makes_folder(path));
    let Some(found) = store.entry(path)? else { return Ok(()) };
    if options.inputs.iter().any(|input| Url::is_url(input) && store.real(input).starts_with(&real)) {
        Err(Error::invalid(IS_READ))
    } else if found.is_folder() != is_folder {
        Err(Error::invalid(if is_folder { "this is an object, which a folder cannot replace" } else { IS_FOLDER }))
    } else if is_folder && is_empty(store, path)? {
        Ok(())
    } else if store.volume(path) == Some(real) {
        Err(Error::invalid("this is a whole bucket, so it is never replaced"))
    } else {
        options.overwrite.then_some(()).ok_or_else(exists)
    }
}

/// The folders that a killed write has left hold nothing.
fn is_empty(store: &dyn Store, folder: &Path) -> Result<bool> {
    for child in store.children(folder)? {
        if child.is_file() || !is_empty(store, &child.path)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn batches(store: &dyn Store) -> &dyn Batches {
    store.batches().expect("that is why it is staged here")
}

/// Moves files into `target` in one step. What they replace goes to `scratch`, which must then be [`discard`]ed.
pub(crate) fn move_into(
    store: &dyn Store,
    target: &Path,
    moves: Vec<(PathBuf, PathBuf)>,
    mode: Mode,
    scratch: &Path,
    control: &Control,
) -> Result<()> {
    if mode == Mode::Create && !is_empty(store, target)? {
        return Err(exists());
    }
    let old = if mode == Mode::Append { Vec::new() } else { store.children(target)? };
    let aside = old.iter().map(|old| (old.path.clone(), scratch.join("old").join(old.name())));
    batches(store).begin(&scratch.join(BATCH), &Vec::from_iter(aside.chain(moves)), control)?;
    batches(store).end(&scratch.join(BATCH))
}

/// Until its batch is undone, `scratch` may hold the only copies of the old files.
pub(crate) fn discard(store: &dyn Store, scratch: &Path) -> Result<()> {
    batches(store).undo(&scratch.join(BATCH)).and_then(|()| store.remove(scratch))
}

impl InBucket {
    pub fn new(store: Arc<dyn Store>, path: &Path, options: &Options) -> Result<Self> {
        check(&*store, path, options)?;
        let (target, is_folder) = (PathBuf::from(Url::parse(path)?.to_string()), options.makes_folder(path));
        let shared = match is_folder {
            true => target.join(format!("{PRIVATE_PREFIX}writes")),
            false => target
                .with_file_name(format!("{PRIVATE_PREFIX}writes-{}", target.file_name().unwrap_or_default().display())),
        };
        let folder = shared.join(format!("{:016x}", RandomState::new().hash_one(std::process::id())));
        let (overwrite, control) = (options.overwrite, options.control.clone());
        Ok(Self { store, folder, target, is_folder, overwrite, control, made: Arc::default() })
    }

    /// One object takes another's place in one step.
    fn publish_file(&self) -> Result<Vec<PathBuf>> {
        let new = self.store.entry(&self.path())?.ok_or_else(|| Error::invalid("another write to it came first"))?;
        if !self.overwrite && self.store.entry(&self.target)?.is_some() {
            return Err(exists());
        }
        self.store.copy(&new, &self.target).map(|()| vec![self.target.clone()])
    }

    fn publish_folder(&self, made: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        let new = self.path();
        let files: Vec<_> = made.iter().map(|file| self.target.join(file.strip_prefix(&new).unwrap_or(file))).collect();
        let mode = if self.overwrite { Mode::Overwrite } else { Mode::Create };
        let moves = made.into_iter().zip(files.iter().cloned()).collect();
        move_into(&*self.store, &self.target, moves, mode, &self.folder, &self.control).map(|()| files)
    }

    /// Removes what killed writes to this target have left. One that still runs then fails, unless it is committing.
    fn remove_others(&self) -> Result<()> {
        for other in self.store.children(self.folder.parent().unwrap_or(&self.folder))? {
            if other.path != self.folder && self.store.entry(&other.path.join(BATCH))?.is_none() {
                self.store.remove(&other.path)?;
            }
        }
        Ok(())
    }
}

impl Staging for InBucket {
    fn scratch(&self) -> PathBuf {
        std::env::temp_dir()
    }

    fn path(&self) -> PathBuf {
        self.folder.join("new")
    }

    fn creator(&self) -> Create {
        let (store, made) = (self.store.clone(), self.made.clone());
        Arc::new(move |path| {
            made.lock().unwrap_or_else(PoisonError::into_inner).push(path.into());
            store.create(path)
        })
    }

    fn publish(self: Box<Self>) -> Result<Vec<PathBuf>> {
        let mut made = self.made.lock().unwrap_or_else(PoisonError::into_inner).clone();
        made.sort();
        self.store.sync(&made.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
        let files = if self.is_folder { self.publish_folder(made) } else { self.publish_file() }?;
        let _ = self.remove_others();
        Ok(files)
    }
}

impl Drop for InBucket {
    fn drop(&mut self) {
        let _ = discard(&*self.store, &self.folder);
    }
}
