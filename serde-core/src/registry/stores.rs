//! The store that a path lies in.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::Registry;
use crate::{DataFile, Disk, Error, ErrorKind, Result, Store, Url};

impl Registry {
    /// Adds the store of the URLs that have these schemes.
    pub fn add_store(&mut self, schemes: &[&str], store: impl Store + 'static) {
        self.entries_mut().stores.add(schemes, Arc::new(store));
    }

    /// The store of a URL's scheme, or the disk for any other path.
    pub fn store(&self, path: &Path) -> Result<Arc<dyn Store>> {
        if !Url::is_url(path) {
            return Ok(Arc::new(Disk));
        }
        let Url { scheme, .. } = Url::parse(path)?;
        self.0.stores.get(&scheme).map(|(_, store)| store.clone()).ok_or_else(|| {
            let cause = format!("{scheme}: locations cannot be reached by this build; copy the files to one that can");
            Error::unsupported(cause).in_file(path.display())
        })
    }

    /// The file at exactly this path or URL.
    pub fn file(&self, path: impl AsRef<Path>) -> Result<DataFile> {
        let (path, store) = (path.as_ref(), self.store(path.as_ref())?);
        let missing = || Error::new(ErrorKind::Io(io::ErrorKind::NotFound), "there is no such file");
        let file = store.entry(path)?.filter(|found| found.is_file());
        Ok(DataFile::stored(store, file.ok_or_else(|| missing().in_file(path.display()))?, None))
    }
}
