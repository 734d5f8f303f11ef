//! One bucket's requests, as calls that wait.

use std::sync::atomic::AtomicUsize;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use hivelet_serde::{Error, PRIVATE_PREFIX, Result, parallel};
use object_store::path::Path;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt};
use serde::{Deserialize, Serialize};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::JoinHandle;

use crate::Client;
use crate::buffers::Buffers;
use crate::client::is_gone;
use crate::upload::Uploads;

/// How many small requests are made at once.
pub const CONCURRENCY: usize = 32;
/// How long a server may be silent. It is, while it copies an object or takes a part over a slow link.
const READ_PATIENCE: Duration = Duration::from_secs(10);
const WRITE_PATIENCE: Duration = Duration::from_secs(60);

pub type Connect = dyn Fn(&str, Duration) -> Result<Client> + Send + Sync;

/// An object as it was listed. A key that ends in `/` is a folder's marker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Object {
    pub key: String,
    pub size: u64,
    pub modified: i64,
    pub tag: String,
}

impl From<ObjectMeta> for Object {
    fn from(ObjectMeta { location, size, last_modified, e_tag, .. }: ObjectMeta) -> Self {
        Self { key: location.into(), size, modified: last_modified.timestamp(), tag: e_tag.unwrap_or_default() }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Children,
    All,
}

#[derive(Default)]
pub struct Listed {
    pub objects: Vec<Object>,
    /// The folders among the children.
    pub folders: Vec<String>,
}

/// The folder of a key, and its name there.
pub fn split(key: &str) -> (&str, &str) {
    key.rsplit_once('/').unwrap_or(("", key))
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

/// What follows `folder` in a key under it.
pub fn below<'k>(folder: &str, key: &'k str) -> Option<&'k str> {
    if folder.is_empty() { Some(key) } else { key.strip_prefix(folder)?.strip_prefix('/') }
}

/// Whether any name in `key` is one of hivelet's own.
pub fn is_private(key: &str) -> bool {
    key.split('/').any(|name| name.starts_with(PRIVATE_PREFIX))
}

/// `Path::from` would escape a key, and `Path::parse` alone would drop the slash of a folder's marker.
pub fn location(key: &str) -> object_store::Result<Path> {
    Ok(Path::parse(key).map(|path| if key.ends_with('/') { path.join("") } else { path })?)
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Does `work` for many items at once.
pub fn for_all<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    parallel::try_map(CONCURRENCY, items.into_iter().collect(), work)
}

/// A request on its way. Dropping it gives it up.
pub struct Pending<T> {
    answer: Mutex<Receiver<Result<T>>>,
    task: JoinHandle<()>,
}

impl<T> Pending<T> {
    /// Waits for the answer, which is given only once. Unlike `block_on`, this may be called inside another runtime.
    pub fn wait(&self) -> Result<T> {
        lock(&self.answer).recv().unwrap_or_else(|_| Err(Error::invalid("internal error: a request ended unanswered")))
    }
}

impl<T> Drop for Pending<T> {
    fn drop(&mut self) {
        self.task.abort();
    }
}

pub struct Bucket {
    name: String,
    connect: Arc<Connect>,
    pub reads: Client,
    writes: OnceLock<Result<Client>>,
    pub uploads: Uploads,
    pub buffers: Buffers,
    /// How many objects are being read, which share one budget of memory.
    pub readers: AtomicUsize,
    pub handle: Handle,
    /// The runtime, and the process that has its threads.
    runtime: Option<(Runtime, u32)>,
}

impl Bucket {
    pub fn new(name: &str, connect: Arc<Connect>) -> Result<Self> {
        let reads = connect(name, READ_PATIENCE)?;
        let runtime =
            Builder::new_multi_thread().worker_threads(parallel::available_threads().min(4)).enable_all().build()?;
        Ok(Self {
            name: name.into(),
            connect,
            reads,
            writes: OnceLock::new(),
            uploads: Uploads::default(),
            buffers: Buffers::default(),
            readers: AtomicUsize::new(0),
            handle: runtime.handle().clone(),
            runtime: Some((runtime, std::process::id())),
        })
    }

    pub fn writes(&self) -> Result<&Client> {
        self.writes.get_or_init(|| (self.connect)(&self.name, WRITE_PATIENCE)).as_ref().map_err(Error::clone)
    }

    /// Sends the requests that `make` makes through `client`.
    pub fn start<T: Send + 'static, F>(
        &self,
        client: &Client,
        make: impl FnOnce(Arc<dyn ObjectStore>) -> F,
    ) -> Pending<T>
    where
        F: Future<Output = object_store::Result<T>> + Send + 'static,
    {
        let (request, client, (sender, answer)) = (make(client.objects.clone()), client.clone(), channel());
        let task = self.handle.spawn(async move { drop(sender.send(request.await.map_err(|e| client.explain(e)))) });
        Pending { answer: answer.into(), task }
    }

    /// What the store has under `folder`. Among all depths, the marker of an empty folder looks like an empty file.
    pub fn list(&self, folder: &str, depth: Depth) -> Result<Listed> {
        let prefix = location(folder);
        let list = self.start(&self.reads, |store| async move {
            match depth {
                Depth::All => Ok((store.list(Some(&prefix?)).try_collect().await?, Vec::new())),
                Depth::Children => {
                    store.list_with_delimiter(Some(&prefix?)).await.map(|all| (all.objects, all.common_prefixes))
                }
            }
        });
        let (objects, folders): (Vec<ObjectMeta>, _) = list.wait()?;
        let mut objects: Vec<Object> = objects.into_iter().map(Object::from).collect();
        // The client has dropped the slashes that markers end in.
        let above = objects.iter().flat_map(|object| object.key.match_indices('/').map(|(end, _)| &object.key[..end]));
        let above: std::collections::HashSet<_> = above.chain([folder]).collect();
        let is_marker: Vec<_> = objects.iter().map(|object| object.size == 0 && above.contains(&*object.key)).collect();
        objects
            .iter_mut()
            .zip(is_marker)
            .filter(|(_, is_marker)| *is_marker)
            .for_each(|(object, _)| object.key.push('/'));
        Ok(Listed { objects, folders: folders.into_iter().map(String::from).collect() })
    }

    /// All objects under `folder`, each under its exact key.
    pub fn list_exactly(&self, folder: &str) -> Result<Vec<Object>> {
        let mut objects = self.list(folder, Depth::All)?.objects;
        if self.reads.has_folders {
            return Ok([objects, self.folders_under(folder)?].concat());
        }
        let unsure = objects.iter_mut().filter(|object| object.size == 0 && !object.key.ends_with('/'));
        for_all(unsure, |object| {
            self.head(&object.key).map(|found| object.key.extend(found.is_none().then_some('/')))
        })?;
        Ok(objects)
    }

    /// Some key under `folder`.
    pub fn first_key(&self, folder: &str) -> Result<Option<String>> {
        let prefix = location(folder);
        let first = self.start(&self.reads, |store| async move { store.list(Some(&prefix?)).try_next().await });
        match first.wait()? {
            None if self.reads.has_folders => Ok(self.find_folder(folder)?.map(|marker| marker.key)),
            first => Ok(first.map(|object| object.location.into())),
        }
    }

    pub fn head(&self, key: &str) -> Result<Option<Object>> {
        if let Some(folder) = self.real_folder(key) {
            return self.find_folder(folder);
        }
        let path = location(key);
        let found = optional(self.start(&self.reads, |store| async move { store.head(&path?).await }).wait())?;
        Ok(found.map(|found| Object { key: key.into(), ..found.into() }))
    }

    /// All of a small object.
    pub fn get(&self, key: &str) -> Result<Option<Bytes>> {
        let path = location(key);
        optional(self.start(&self.reads, |store| async move { store.get(&path?).await?.bytes().await }).wait())
    }

    pub fn put(&self, key: &str, contents: impl Into<Bytes>) -> Result<()> {
        if let Some(folder) = self.real_folder(key) {
            return self.make_folder(folder);
        }
        let (path, contents) = (location(key), contents.into());
        self.start(self.writes()?, |store| async move { store.put(&path?, contents.into()).await }).wait().map(drop)
    }

    /// The folder that `key` is the marker of, in a store that has real ones.
    fn real_folder<'k>(&self, key: &'k str) -> Option<&'k str> {
        key.strip_suffix('/').filter(|_| self.reads.has_folders)
    }

    /// Deletes those of `keys` that exist. Real folders are left to [`prune`](Self::prune).
    pub fn delete<'k>(&self, keys: impl IntoIterator<Item = &'k str>) -> Result<()> {
        let paths: Vec<_> = keys.into_iter().filter(|key| self.real_folder(key).is_none()).map(location).collect();
        let delete = |store: Arc<dyn ObjectStore>| async move {
            let mut outcomes = store.delete_stream(stream::iter(paths).boxed());
            while let Some(outcome) = outcomes.next().await {
                if !matches!(outcome, Err(object_store::Error::NotFound { .. })) {
                    outcome?;
                }
            }
            Ok(())
        };
        self.start(self.writes()?, delete).wait()
    }
}

pub fn optional<T>(result: Result<T>) -> Result<Option<T>> {
    result.map(Some).or_else(|error| if is_gone(&error) { Ok(None) } else { Err(error) })
}

impl Drop for Bucket {
    fn drop(&mut self) {
        match self.runtime.take() {
            Some((runtime, process)) if process == std::process::id() => runtime.shutdown_background(),
            // A forked child has none of its threads, and shares its sockets with the parent.
            inherited => std::mem::forget(inherited),
        }
    }
}
