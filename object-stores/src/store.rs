//! Buckets of objects as hivelet's files and folders.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hivelet_serde::{
    Batches, Control, Entry, EntryKind, Error, ErrorKind, ReadAt, Result, Sink, Store, Trail, Url, or_no_bucket,
};

use crate::Client;
use crate::batch::Pulse;
use crate::bucket::{Bucket, CONCURRENCY, Connect, Depth, Object, is_private, lock};
use crate::read::Reader;
use crate::upload::Upload;

/// A [`Store`] over the buckets of one scheme. Each is connected to when a URL first names it.
pub struct ObjectStorage {
    scheme: String,
    connect: Arc<Connect>,
    lease: Duration,
    /// By process too, since a forked child has none of its parent's threads.
    buckets: Mutex<HashMap<(u32, String), Arc<Bucket>>>,
    /// The batches that have begun here and not ended, by their records.
    pulses: Mutex<HashMap<PathBuf, Pulse>>,
}

/// A key in a bucket, and the URL that named it.
struct Place {
    bucket: Arc<Bucket>,
    url: Url,
}

impl ObjectStorage {
    /// `connect` is given a bucket's name, and how long its server may stay silent.
    pub fn new(scheme: &str, connect: impl Fn(&str, Duration) -> Result<Client> + Send + Sync + 'static) -> Self {
        let (connect, lease, (buckets, pulses)) = (Arc::new(connect), Duration::from_secs(8), Default::default());
        Self { scheme: scheme.into(), connect, lease, buckets, pulses }
    }

    /// Sets how long another writer may show no sign of life before its unfinished commit is undone.
    pub fn with_lease(self, lease: Duration) -> Self {
        Self { lease, ..self }
    }

    /// Does `work` at `path`, which its errors then name.
    fn at<T>(&self, path: &Path, work: impl FnOnce(&Place) -> Result<T>) -> Result<T> {
        let place = || {
            let (url, mut buckets) = (Url::parse(path)?, lock(&self.buckets));
            let name = (std::process::id(), url.authority.clone());
            if !buckets.contains_key(&name) {
                buckets.insert(name.clone(), Arc::new(Bucket::new(&url.authority, self.connect.clone())?));
            }
            Ok(Place { bucket: buckets[&name].clone(), url })
        };
        let named =
            |error: Error| if error.kind() == ErrorKind::Cancelled { error } else { error.in_file(path.display()) };
        place().and_then(|place| work(&place)).map_err(named)
    }

    /// The bucket that a batch's record lies in. The record's own name would tell the user nothing.
    fn in_bucket<T>(&self, record: &Path, work: impl FnOnce(&Arc<Bucket>, &str) -> Result<T>) -> Result<T> {
        let key = key_of(record)?;
        self.at(&self.volume(record).unwrap_or_default(), |place| work(&place.bucket, &key))
    }
}

fn key_of(path: &Path) -> Result<String> {
    Url::parse(path).map(|url| url.key)
}

fn object_of(file: &Entry) -> Result<Object> {
    Ok(Object { key: key_of(&file.path)?, size: file.size, modified: file.modified, tag: file.version.clone() })
}

impl Place {
    fn path_of(&self, key: String) -> PathBuf {
        Url { key, ..self.url.clone() }.to_string().into()
    }

    fn folder(&self, key: String) -> Entry {
        Entry { path: self.path_of(key), kind: EntryKind::Folder, ..Entry::default() }
    }

    fn file(&self, (Object { key, size, modified, tag }, destination): (Object, Option<String>)) -> Entry {
        let destination = destination.map(|key| self.path_of(key));
        Entry { path: self.path_of(key), kind: EntryKind::File, size, modified, version: tag, destination }
    }

    /// What `list` finds under the key, or else the object that has the key itself.
    fn folder_or_file(&self, list: impl FnOnce(&str) -> Result<Option<Vec<Entry>>>) -> Result<Vec<Entry>> {
        let key = &self.url.key;
        let file = || if key.is_empty() { Ok(None) } else { self.bucket.head(key) };
        match list(key) {
            Ok(Some(entries)) => Ok(entries),
            Ok(None) => Ok(file()?.map(|object| self.file((object, None))).into_iter().collect()),
            // One may be allowed to read an object, and not to list any.
            Err(error) if error.kind() == ErrorKind::Io(io::ErrorKind::PermissionDenied) => {
                file().ok().flatten().map(|object| vec![self.file((object, None))]).ok_or(error)
            }
            Err(error) => Err(error),
        }
    }
}

impl Store for ObjectStorage {
    fn entry(&self, path: &Path) -> Result<Option<Entry>> {
        self.at(path, |place| {
            let found = place.folder_or_file(|key| {
                let is_folder = match place.bucket.first_key(key)? {
                    _ if key.is_empty() => true,
                    Some(first) if is_private(&first) => !place.bucket.view(key, Depth::All)?.objects.is_empty(),
                    first => first.is_some(),
                };
                Ok(is_folder.then(|| vec![place.folder(key.into())]))
            });
            Ok(found?.pop())
        })
    }

    fn children(&self, folder: &Path) -> Result<Vec<Entry>> {
        self.at(folder, |place| {
            let view = place.bucket.view(&place.url.key, Depth::Children)?;
            let files = view.objects.into_iter().filter(|(object, _)| !object.key.ends_with('/'));
            let mut entries: Vec<_> = view.folders.into_iter().map(|key| place.folder(key)).collect();
            entries.extend(files.map(|file| place.file(file)));
            entries.sort_by(|a, b| a.path.cmp(&b.path));
            entries.dedup_by(|file, folder| file.path == folder.path);
            Ok(entries)
        })
    }

    fn data_files(&self, path: &Path) -> Result<Vec<Entry>> {
        self.at(path, |place| {
            place.folder_or_file(|key| {
                let (objects, folder) = (place.bucket.view(key, Depth::All)?.objects, place.path_of(key.into()));
                let (exists, mut files) = (!objects.is_empty(), Vec::new());
                for file in objects.into_iter().filter(|(object, _)| !object.key.ends_with('/')) {
                    let file = place.file(file);
                    files.extend(hivelet_serde::is_data_below(&folder, &file.path)?.then_some(file));
                }
                files.sort_by(|a, b| a.path.cmp(&b.path));
                Ok(exists.then_some(files))
            })
        })
    }

    fn open(&self, file: &Entry, trail: Option<&Trail>) -> io::Result<Arc<dyn ReadAt>> {
        let (listed, trail, volume) = (file.clone(), trail.cloned(), self.volume(&file.path));
        let bucket = Url::parse(&volume.unwrap_or_default())?.authority;
        let keys = move || {
            // An undone batch has put the object back, perhaps with another ETag.
            let unfinished =
                listed.destination.iter().flat_map(|destination| [listed.path.clone(), destination.clone()]);
            let later = trail.as_ref().map_or(Ok(Vec::new()), |trail| trail(&listed.path))?;
            let urls = unfinished.chain(later).filter_map(|path| Url::parse(&path).ok());
            Ok(urls.filter(|url| url.authority == bucket).map(|url| url.key).collect())
        };
        let open = |place: &Place| Ok(Reader::new(place.bucket.clone(), object_of(file)?, Some(Box::new(keys))));
        Ok(Arc::new(self.at(&file.path, open)?))
    }

    fn create(&self, path: &Path) -> Result<Sink> {
        Ok(Box::new(self.at(path, |place| Ok(Upload::new(place.bucket.clone(), place.url.key.clone())))?))
    }

    fn sync(&self, paths: &[&Path]) -> Result<()> {
        // The caller knows better what to call a file that is on its way.
        paths.iter().try_for_each(|path| self.at(path, |place| Ok(place.bucket.await_upload(&place.url.key)))?)
    }

    fn copy(&self, from: &Entry, to: &Path) -> Result<()> {
        self.at(&from.path, |place| place.bucket.copy(&object_of(from)?, &key_of(to)?))
    }

    fn make_folder(&self, path: &Path) -> Result<()> {
        self.at(path, |Place { bucket, url }| match url.key.as_str() {
            "" => bucket.first_key("").map(drop),
            key => bucket.put(&format!("{key}/"), ""),
        })
    }

    fn remove(&self, path: &Path) -> Result<()> {
        self.at(path, |place| or_no_bucket(place.bucket.remove(&place.url.key)))
    }

    fn real(&self, path: &Path) -> PathBuf {
        Url::parse(path).map_or(path.into(), |url| Url { scheme: self.scheme.clone(), ..url }.to_string().into())
    }

    fn volume(&self, path: &Path) -> Option<PathBuf> {
        let url = Url::parse(path).ok()?;
        Some(Url { scheme: self.scheme.clone(), key: String::new(), ..url }.to_string().into())
    }

    fn batches(&self) -> Option<&dyn Batches> {
        Some(self)
    }

    fn concurrency(&self) -> usize {
        CONCURRENCY
    }
}

impl Batches for ObjectStorage {
    fn begin(&self, record: &Path, moves: &[(PathBuf, PathBuf)], control: &Control) -> Result<()> {
        let moves: Vec<_> = moves.iter().map(|(from, to)| Ok((key_of(from)?, key_of(to)?))).collect::<Result<_>>()?;
        let pulse = self.in_bucket(record, |bucket, key| bucket.begin_batch(key, &moves, self.lease, control))?;
        lock(&self.pulses).insert(record.into(), pulse);
        Ok(())
    }

    fn end(&self, record: &Path) -> Result<()> {
        let pulse = lock(&self.pulses).remove(record);
        drop(pulse);
        self.in_bucket(record, |bucket, key| bucket.end_batch(key))
    }

    fn undo(&self, record: &Path) -> Result<()> {
        let pulse = lock(&self.pulses).remove(record);
        drop(pulse);
        self.in_bucket(record, |bucket, key| bucket.undo_batch(key))
    }
}
