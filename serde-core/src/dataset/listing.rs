//! The files that some paths name.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use crate::file::in_each;
use crate::{DataFile, Error, ErrorKind, Registry, Result, Url, is_data_name};

/// Data files, in the order that they are read.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// The closest folder that holds all that was named, or the one file. Partitions are the folders under it.
    root: Option<PathBuf>,
    /// Each file, with its absolute path or URL if it has one.
    files: Vec<(DataFile, Option<PathBuf>)>,
}

impl Listing {
    /// The files of `paths`: files, folders or globs, on disk or at the URLs of the stores in `registry`, or pipes,
    /// which are copied to temporary files.
    pub fn find(registry: &Registry, paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut listing = Self::default();
        for pattern in paths.iter().map(AsRef::as_ref) {
            let failed = |error| Error::from(error).in_file(pattern.display());
            if pattern.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
                let file = DataFile::spool(pattern.display().to_string(), File::open(pattern).map_err(failed)?)?;
                listing.files.push((file, None));
                continue;
            }
            let store = registry.store(pattern)?;
            let mut matches = store.matches(pattern)?;
            let is_exact = matches.iter().any(|found| found.path == pattern);
            matches.retain(|found| is_exact || is_data_name(found.name().as_encoded_bytes()));
            if matches.is_empty() {
                let missing = Error::new(ErrorKind::Io(io::ErrorKind::NotFound), "there is no such file or folder");
                return Err(missing.in_file(pattern.display()));
            }
            let is_wild = |path: &Path| {
                path.to_string_lossy().contains(['*', '?', '[', '{'])
                    && !matches.iter().any(|found| found.path.starts_with(path))
            };
            let fixed = pattern.ancestors().find(|path| !is_wild(path)).unwrap_or(pattern);
            let fixed = absolute(fixed).map_err(failed)?;
            let shared = listing.root.iter().flat_map(|root| root.ancestors()).find(|root| fixed.starts_with(root));
            listing.root =
                Some(shared.map_or_else(|| listing.root.as_ref().map_or(fixed, |_| PathBuf::new()), Path::to_owned));
            for file in in_each(&*store, matches, |path| store.data_files(path))? {
                let whole = absolute(&file.path).map_err(failed)?;
                listing.files.push((DataFile::stored(store.clone(), file, None), Some(whole)));
            }
        }
        Ok(listing)
    }

    /// One file that need not lie on disk.
    pub fn of_file(file: DataFile) -> Self {
        Self { root: None, files: vec![(file, None)] }
    }

    /// The closest folder that holds all that was named, or the one file.
    pub fn root(&self) -> Option<&Path> {
        self.root.as_deref()
    }

    /// The files, each with its absolute path or URL if it has one.
    pub fn files(&self) -> &[(DataFile, Option<PathBuf>)] {
        &self.files
    }

    /// The folders between the root and the file at `index`.
    pub fn folder(&self, index: usize) -> &Path {
        let inner = || self.files[index].1.as_ref()?.parent()?.strip_prefix(self.root.as_ref()?).ok();
        inner().unwrap_or(Path::new(""))
    }

    /// The files whose indexes come first in `pairs`.
    pub(super) fn pick(&self, pairs: &[(usize, usize)]) -> Vec<DataFile> {
        pairs.iter().map(|&(index, _)| self.files[index].0.clone()).collect()
    }
}

fn absolute(path: &Path) -> io::Result<PathBuf> {
    if Url::is_url(path) {
        return Ok(Url::parse(path)?.to_string().into());
    }
    Ok(std::path::absolute(Path::new(".").join(path))?.components().collect())
}
