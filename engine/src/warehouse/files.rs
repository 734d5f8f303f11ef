//! Calls that only a local disk has, and those on the warehouse's own files. Each error names its path.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hivelet_serde::{Disk, Error, Result, Store, Url};

pub(super) fn failed(path: &Path) -> impl Fn(io::Error) -> Error + '_ {
    move |error| Error::from(error).in_file(path.display())
}

/// Makes one change to the disk or to a store. Tests stop or fail it here.
pub(super) fn change<T>(path: &Path, act: impl FnOnce() -> io::Result<T>) -> Result<T> {
    #[cfg(test)]
    crate::tests::before_change().map_err(failed(path))?;
    act().map_err(failed(path))
}

/// The path that was saved as `stored`: a URL, an absolute path, or one inside the warehouse at `root`.
pub(super) fn rooted(root: &Path, stored: &Path) -> PathBuf {
    if Url::is_url(stored) { stored.into() } else { root.join(stored) }
}

/// Whether the name is taken, even by a broken link.
pub(super) fn exists(path: &Path) -> Result<bool> {
    Ok(Disk.entry(path)?.is_some())
}

/// The names in a folder, sorted. A missing folder has none.
pub(super) fn names(folder: &Path) -> Result<Vec<OsString>> {
    Ok(Disk.children(folder)?.iter().map(|entry| entry.name().into()).collect())
}

/// `path` with no links or `..`, whether or not its last parts exist.
pub(crate) fn real(path: &Path) -> PathBuf {
    Disk.real(path)
}

/// The folder at `path`, or else the closest above it that exists.
pub(super) fn nearest_folder(path: &Path) -> &Path {
    path.ancestors().find(|folder| folder.is_dir()).unwrap_or(path)
}

/// Whether a rename can move things between these folders, which need not exist yet.
pub(super) fn same_device(a: &Path, b: &Path) -> bool {
    let (a, b) = (nearest_folder(a), nearest_folder(b));
    let device = |folder: &Path| folder.metadata().map(|metadata| metadata.dev()).ok();
    // Two mounts of one device differ too, which Linux says before it looks for the file.
    let probe = || fs::rename(a.join(".hivelet-probe"), b.join(".hivelet-probe")).map_err(|error| error.kind());
    device(a) == device(b) && probe() != Err(ErrorKind::CrossesDevices)
}

pub(crate) fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(failed(path))
}

pub(super) fn write(path: &Path, contents: &[u8]) -> Result<()> {
    change(path, || File::create_new(path)?.write_all(contents))
}

pub(super) fn make_folder(path: &Path) -> Result<()> {
    change(path, || Ok(Disk.make_folder(path)?))
}

/// Moves `from` to a name that must be free.
pub(super) fn rename(from: &Path, to: &Path) -> Result<()> {
    if exists(to)? {
        return Err(failed(to)(ErrorKind::AlreadyExists.into()));
    }
    change(from, || fs::rename(from, to)).map_err(|error| error.context(format!("cannot move it to {}", to.display())))
}

/// Deletes a file, or a folder with all in it, if it exists.
pub(super) fn remove(path: &Path) -> Result<()> {
    change(path, || Ok(Disk.remove(path)?))
}

/// Deletes a folder if it is empty.
pub(super) fn prune(folder: &Path) {
    let _ = change(folder, || fs::remove_dir(folder));
}

/// Makes these files' bytes, and these folders' names, last through a power cut.
pub(super) fn sync(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    let paths: Vec<_> = paths.into_iter().collect();
    #[cfg(target_os = "linux")]
    if paths.len() > 256 {
        // One wait for each file system, in place of one for each file.
        let mut devices = std::collections::HashSet::new();
        return paths.iter().map(AsRef::as_ref).try_for_each(|path| match path.metadata() {
            Ok(found) if devices.insert(found.dev()) => change(path, || Ok(rustix::fs::syncfs(File::open(path)?)?)),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(failed(path)(error)),
            _ => Ok(()),
        });
    }
    paths.iter().map(AsRef::as_ref).try_for_each(|path| change(path, || Ok(Disk.sync(&[path])?)))
}
