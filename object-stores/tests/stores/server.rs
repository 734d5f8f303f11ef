//! The store in memory.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt, TryStreamExt};
use hivelet_object_stores::object_store::memory::InMemory;
use hivelet_object_stores::object_store::multipart::{MultipartStore, PartId};
use hivelet_object_stores::object_store::path::Path;
use hivelet_object_stores::object_store::*;
use hivelet_object_stores::{Client, ObjectStorage, S3_SCHEMES};
use hivelet_serde::Registry;

/// Says of each change, by its number, whether it fails.
type Fault = Box<dyn Fn(usize) -> bool + Send>;

/// One bucket, under any name.
#[derive(Clone, Default)]
pub struct Server(Arc<State>);

#[derive(Default)]
struct State {
    objects: InMemory,
    uploads: Mutex<BTreeSet<String>>,
    fault: Mutex<Option<Fault>>,
    changes: AtomicUsize,
    gets: AtomicUsize,
    bytes: AtomicU64,
    loses_pulses: AtomicBool,
}

fn done<T>(future: impl Future<Output = Result<T>>) -> T {
    future.now_or_never().expect("memory does not wait").unwrap()
}

impl Server {
    pub fn registry(&self) -> Registry {
        let (server, mut registry) = (Arc::new(self.clone()), hivelet_formats::registry());
        let store = ObjectStorage::new("s3", move |_, _| {
            Ok(Client::new(server.clone()).with_uploads(server.clone()).with_largest_copy(1 << 20))
        });
        registry.add_store(&S3_SCHEMES, store.with_lease(self.lease()));
        registry
    }

    /// Long enough that no living writer is taken for dead, except after a fault, when none lives.
    fn lease(&self) -> Duration {
        Duration::from_millis(if self.0.fault.lock().unwrap().is_some() { 50 } else { 5000 })
    }

    pub fn write(&self, key: &str, contents: impl Into<Vec<u8>>) {
        let path = Path::parse(key).unwrap();
        done(self.0.objects.put(&if key.ends_with('/') { path.join("") } else { path }, contents.into().into()));
    }

    pub fn size(&self, key: &str) -> u64 {
        done(self.0.objects.head(&Path::parse(key).unwrap())).size
    }

    /// Every key and incomplete upload, but for the trash.
    pub fn keys(&self) -> Vec<String> {
        let keys = self.all_keys().into_iter().filter(|key| !key.starts_with(".hivelet-trash/"));
        keys.chain(self.0.uploads.lock().unwrap().iter().map(|id| format!(".hivelet-incomplete {id}"))).collect()
    }

    pub fn all_keys(&self) -> Vec<String> {
        done(self.0.objects.list(None).map_ok(|object| object.location.to_string()).try_collect())
    }

    #[track_caller]
    pub fn assert_no_litter(&self) {
        assert_eq!(self.keys().iter().find(|key| key.contains(".hivelet-")), None);
    }

    /// Numbers the changes from 0 again, and gives how many there were.
    pub fn fail(&self, fault: impl Fn(usize) -> bool + Send + 'static) -> usize {
        *self.0.fault.lock().unwrap() = Some(Box::new(fault));
        self.0.changes.swap(0, SeqCst)
    }

    /// Fails every writer's signs of life.
    pub fn lose_pulses(&self) {
        self.0.loses_pulses.store(true, SeqCst);
    }

    /// The number of GET requests since the last call, and their bytes.
    pub fn traffic(&self) -> (usize, u64) {
        (self.0.gets.swap(0, SeqCst), self.0.bytes.swap(0, SeqCst))
    }

    fn change(&self, path: &Path) -> Result<()> {
        let fails = |fault: &Fault| fault(self.0.changes.fetch_add(1, SeqCst));
        // Signs of life come by the clock, so they would make the numbers of other changes vary.
        if path.extension() != Some("pulse") && self.0.fault.lock().unwrap().as_ref().is_some_and(fails) {
            return Err(Error::Generic { store: "memory", source: "the server is down".into() });
        }
        Ok(())
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("memory")
    }
}

impl std::fmt::Display for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self:?}")
    }
}

#[async_trait]
impl ObjectStore for Server {
    async fn put_opts(&self, path: &Path, payload: PutPayload, options: PutOptions) -> Result<PutResult> {
        if path.extension() == Some("pulse") && self.0.loses_pulses.load(SeqCst) {
            return Err(Error::Generic { store: "memory", source: "it is lost".into() });
        }
        self.change(path)?;
        self.0.objects.put_opts(path, payload, options).await
    }

    async fn put_multipart_opts(&self, _: &Path, _: PutMultipartOptions) -> Result<Box<dyn MultipartUpload>> {
        unreachable!("uploads go by id")
    }

    async fn get_opts(&self, path: &Path, options: GetOptions) -> Result<GetResult> {
        let is_get = !options.head;
        let result = self.0.objects.get_opts(path, options).await?;
        self.0.gets.fetch_add(is_get.into(), SeqCst);
        self.0.bytes.fetch_add(if is_get { result.range.end - result.range.start } else { 0 }, SeqCst);
        Ok(result)
    }

    fn delete_stream(&self, paths: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        let server = self.clone();
        self.0
            .objects
            .delete_stream(paths.map(move |path| server.change(&path.as_ref().unwrap().clone()).and(path)).boxed())
    }

    /// As S3 does, it lists a folder's own marker, and as `object_store` does, it drops the slash of any marker.
    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        let prefix = prefix.filter(|prefix| !prefix.is_root()).map_or(String::new(), |prefix| format!("{prefix}/"));
        let all: Vec<_> = done(self.0.objects.list(None).try_collect());
        let under = all.into_iter().filter(move |object| object.location.as_ref().starts_with(&prefix));
        stream::iter(under.map(|object| Ok(ObjectMeta { location: Path::parse(&object.location)?, ..object }))).boxed()
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        let mut listed = self.0.objects.list_with_delimiter(prefix).await?;
        let is_marker = |object: &mut ObjectMeta| object.location.as_ref().ends_with('/');
        let markers: Vec<_> = listed.objects.extract_if(.., is_marker).collect();
        listed.common_prefixes.extend(markers.iter().map(|marker| Path::parse(&marker.location).unwrap()));
        let own = self.list(prefix).try_collect::<Vec<_>>().await?;
        listed.objects.extend(own.into_iter().filter(|object| Some(&object.location) == prefix));
        Ok(listed)
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: CopyOptions) -> Result<()> {
        self.change(to)?;
        self.0.objects.copy_opts(from, to, options).await
    }
}

#[async_trait]
impl MultipartStore for Server {
    async fn create_multipart(&self, path: &Path) -> Result<MultipartId> {
        self.change(path)?;
        self.0.objects.create_multipart(path).await.inspect(|id| _ = self.0.uploads.lock().unwrap().insert(id.clone()))
    }

    async fn put_part(&self, path: &Path, id: &MultipartId, index: usize, data: PutPayload) -> Result<PartId> {
        self.change(path)?;
        self.0.objects.put_part(path, id, index, data).await
    }

    async fn complete_multipart(&self, path: &Path, id: &MultipartId, parts: Vec<PartId>) -> Result<PutResult> {
        self.change(path)?;
        self.0.uploads.lock().unwrap().remove(id);
        self.0.objects.complete_multipart(path, id, parts).await
    }

    async fn abort_multipart(&self, path: &Path, id: &MultipartId) -> Result<()> {
        self.change(path)?;
        let is_open = self.0.uploads.lock().unwrap().remove(id);
        if is_open { self.0.objects.abort_multipart(path, id).await } else { Ok(()) }
    }
}
