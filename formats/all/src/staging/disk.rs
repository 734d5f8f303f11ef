//! Staging on disk, where a rename puts a file or a folder in place.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hivelet_serde::{Error, PRIVATE_PREFIX, Result};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use tempfile::TempDir;

use super::{Create, IS_FOLDER, IS_READ, Staging, exists};
use crate::output::Options;

pub(super) struct OnDisk {
    folder: TempDir,
    target: PathBuf,
    overwrite: bool,
}

/// Whether `path` is a pipe, a terminal or the like, which can only be written to as it is.
pub(crate) fn is_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
        || path.starts_with("/dev/stdout")
        || path.starts_with("/dev/fd")
}

/// The real path of a target that may be written.
pub(super) fn check(path: &Path, options: &Options) -> Result<PathBuf> {
    let checked = || {
        let Ok(real) = path.canonicalize() else {
            let folder = Path::new(".").join(path.parent().unwrap_or(path)).canonicalize();
            let folder = folder.map_err(|error| Error::from(error).context("cannot write in its folder"))?;
            return Ok(folder.join(path.file_name().ok_or_else(|| Error::invalid("this is not a name for a file"))?));
        };
        let holds = |inner: &PathBuf| inner.canonicalize().is_ok_and(|inner| inner.starts_with(&real));
        if options.inputs.iter().any(holds) {
            Err(Error::invalid(IS_READ))
        } else if real.is_dir() && !options.makes_folder(path) {
            Err(Error::invalid(IS_FOLDER))
        } else if [std::env::current_dir().ok(), std::env::home_dir()].iter().flatten().any(holds) {
            Err(Error::invalid("this holds the working folder or the home folder, so it is never replaced"))
        } else if options.overwrite || is_empty_folder(&real) {
            Ok(real)
        } else {
            Err(exists())
        }
    };
    checked().map_err(|error: Error| error.in_file(path.display()))
}

fn is_empty_folder(path: &Path) -> bool {
    path.read_dir().is_ok_and(|mut entries| entries.next().is_none())
}

impl OnDisk {
    pub fn new(path: &Path, options: &Options) -> Result<Self> {
        let target = check(path, options)?;
        let folder = tempfile::Builder::new().prefix(PRIVATE_PREFIX).tempdir_in(target.parent().unwrap_or(&target))?;
        if options.makes_folder(path) {
            fs::create_dir(folder.path().join("new"))?;
        }
        Ok(Self { folder, target, overwrite: options.overwrite })
    }
}

impl Staging for OnDisk {
    fn scratch(&self) -> PathBuf {
        self.folder.path().into()
    }

    fn path(&self) -> PathBuf {
        self.scratch().join("new")
    }

    fn creator(&self) -> Create {
        Arc::new(|path| {
            path.parent().map(fs::create_dir_all).transpose()?;
            Ok(Box::new(File::create_new(path)?))
        })
    }

    fn publish(self: Box<Self>) -> Result<Vec<PathBuf>> {
        let (new, target) = (self.path(), &self.target);
        let files: Vec<_> = hivelet_serde::list_data_files(&new)?.into_iter().map(|(path, _)| path).collect();
        let rename = |flags| renameat_with(CWD, &new, CWD, target, flags).map_err(io::Error::from);
        match target.symlink_metadata() {
            Ok(_) if new.is_dir() && is_empty_folder(target) => fs::rename(&new, target)?,
            Ok(old) if self.overwrite => {
                // The old data must not go before the new is safe from a power cut.
                files.iter().try_for_each(|file| File::open(file)?.sync_all())?;
                if old.is_dir() == new.is_dir() && !old.is_symlink() {
                    fs::set_permissions(&new, old.permissions())?;
                }
                if !old.is_dir() && !new.is_dir() {
                    fs::rename(&new, target)?;
                } else if rename(RenameFlags::EXCHANGE).is_err() {
                    let aside = self.scratch().join("old");
                    fs::rename(target, &aside)?;
                    fs::rename(&new, target).or_else(|error| fs::rename(&aside, target).and(Err(error)))?;
                }
            }
            Ok(_) => return Err(exists()),
            Err(_) => match rename(RenameFlags::NOREPLACE) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return Err(exists()),
                // Not every file system takes the flag.
                Err(_) => fs::rename(&new, target)?,
                Ok(()) => {}
            },
        }
        let moved = |file: &PathBuf| target.join(file.strip_prefix(&new).unwrap_or(file)).components().collect();
        Ok(files.iter().map(moved).collect())
    }
}
