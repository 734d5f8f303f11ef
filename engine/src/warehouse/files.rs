//! Every file-system call on table data. Each error names its path.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use hivelet_serde::{Error, Result, Sink};

pub(super) fn failed(path: &Path) -> impl Fn(io::Error) -> Error + '_ {
    move |error| Error::from(error).in_file(path.display())
}

/// Makes one change to the disk. Tests stop or fail it here.
fn change<T>(path: &Path, act: impl FnOnce() -> io::Result<T>) -> Result<T> {
    #[cfg(test)]
    crate::tests::before_change().map_err(failed(path))?;
    act().map_err(failed(path))
}

fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

/// What is at `path`, following links.
pub(crate) fn metadata(path: &Path) -> Result<Option<Metadata>> {
    optional(path.metadata()).map_err(failed(path))
}

/// Whether the name is taken, even by a broken link.
pub(crate) fn exists(path: &Path) -> Result<bool> {
    Ok(optional(path.symlink_metadata()).map_err(failed(path))?.is_some())
}

/// The names in a folder, sorted. A missing folder has none.
pub(crate) fn names(folder: &Path) -> Result<Vec<OsString>> {
    let entries = optional(fs::read_dir(folder)).map_err(failed(folder))?.into_iter().flatten();
    let names: io::Result<Vec<_>> = entries.map(|entry| Ok(entry?.file_name())).collect();
    let mut names = names.map_err(failed(folder))?;
    names.sort();
    Ok(names)
}

/// The data files at or under `path`. A missing folder has none.
pub(crate) fn data_files(path: &Path) -> Result<Vec<(PathBuf, Metadata)>> {
    hivelet_serde::list_data_files(path).or_else(|error| if exists(path)? { Err(error) } else { Ok(Vec::new()) })
}

/// `path` with no links or `..`, whether or not its last parts exist.
pub(crate) fn real(path: &Path) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    match (path.parent(), path.components().next_back()) {
        (Some(parent), Some(Component::Normal(name))) => real(parent).join(name),
        (Some(parent), Some(Component::ParentDir)) => real(parent).parent().unwrap_or(Path::new("/")).into(),
        _ => path.into(),
    }
}

/// The folder at `path`, or else the closest above it that exists.
pub(super) fn nearest_folder(path: &Path) -> &Path {
    path.ancestors().find(|folder| folder.is_dir()).unwrap_or(path)
}

/// Whether a rename can move things between these folders, which need not exist yet.
pub(crate) fn same_device(a: &Path, b: &Path) -> bool {
    let (a, b) = (nearest_folder(a), nearest_folder(b));
    let device = |folder: &Path| folder.metadata().map(|metadata| metadata.dev()).ok();
    // Two mounts of one device differ too, which Linux says before it looks for the file.
    let probe = || fs::rename(a.join(".hivelet-probe"), b.join(".hivelet-probe")).map_err(|error| error.kind());
    device(a) == device(b) && probe() != Err(ErrorKind::CrossesDevices)
}

/// Opens the file at `path`, if it is still the one that had this inode.
pub(super) fn open_if_same(path: &Path, inode: u64) -> io::Result<Option<File>> {
    let Some(file) = optional(File::open(path))? else { return Ok(None) };
    Ok((file.metadata()?.ino() == inode).then_some(file))
}

pub(crate) fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(failed(path))
}

pub(crate) fn create(path: &Path) -> Result<Sink> {
    change(path, || File::create_new(path)).map(hivelet_serde::file_sink)
}

pub(super) fn write(path: &Path, contents: &[u8]) -> Result<()> {
    change(path, || File::create_new(path)?.write_all(contents))
}

pub(crate) fn make_folder(path: &Path) -> Result<()> {
    change(path, || fs::create_dir_all(path))
}

/// Copies a file, or a folder with all in it, to a free name. Adds what it makes to `made`.
pub(crate) fn copy(from: &Path, to: &Path, made: &mut Vec<PathBuf>) -> Result<()> {
    let kind = from.symlink_metadata().map_err(failed(from))?.file_type();
    if kind.is_symlink() {
        return change(to, || std::os::unix::fs::symlink(from.read_link()?, to));
    }
    made.push(to.to_owned());
    if kind.is_file() {
        return change(from, || fs::copy(from, to)).map(drop);
    }
    if !kind.is_dir() {
        return Err(Error::invalid("this is neither a file nor a folder").in_file(from.display()));
    }
    make_folder(to)?;
    names(from)?.iter().try_for_each(|name| copy(&from.join(name), &to.join(name), made))
}

/// Moves `from` to a name that must be free.
pub(crate) fn rename(from: &Path, to: &Path) -> Result<()> {
    if exists(to)? {
        return Err(failed(to)(ErrorKind::AlreadyExists.into()));
    }
    change(from, || fs::rename(from, to)).map_err(|error| error.context(format!("cannot move it to {}", to.display())))
}

/// Deletes a file, or a folder with all in it, if it exists.
pub(crate) fn remove(path: &Path) -> Result<()> {
    let remove = || if path.symlink_metadata()?.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    change(path, || optional(remove())).map(drop)
}

/// Deletes a folder if it is empty.
pub(super) fn prune(folder: &Path) {
    let _ = change(folder, || fs::remove_dir(folder));
}

/// Makes these files' bytes, and these folders' names, last through a power cut.
pub(crate) fn sync(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    let paths: Vec<_> = paths.into_iter().collect();
    #[cfg(target_os = "linux")]
    if paths.len() > 256 {
        // One wait for each file system, in place of one for each file.
        let mut devices = std::collections::HashSet::new();
        return paths.iter().map(AsRef::as_ref).try_for_each(|path| match metadata(path)? {
            Some(found) if devices.insert(found.dev()) => change(path, || Ok(rustix::fs::syncfs(File::open(path)?)?)),
            _ => Ok(()),
        });
    }
    let sync = |path: &Path| optional(File::open(path))?.map_or(Ok(()), |file| file.sync_all());
    paths.iter().map(AsRef::as_ref).try_for_each(|path| change(path, || sync(path)))
}
