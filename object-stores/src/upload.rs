//! Making and deleting objects, in bounded memory and with no incomplete upload left behind.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Read, Seek, Write};
use std::mem::{replace, take};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use futures_util::future::try_join_all;
use hivelet_serde::{Error, PRIVATE_PREFIX, ReadAt, Result};
use object_store::multipart::{MultipartStore, PartId};
use object_store::path::Path;
use object_store::{MultipartUpload, ObjectStore, ObjectStoreExt, PutPayload};
use tempfile::SpooledTempFile;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinHandle;

use crate::bucket::{Bucket, Object, Pending, below, for_all, join, location, lock, optional, split};
use crate::read::Reader;

const MIB: usize = 1 << 20;
/// An upload may have 10,000 parts, so each thousand is this much larger than the last.
const PART_BYTES: usize = 5 * MIB;
/// A smaller object never touches the disk.
const SPOOLED_BYTES: usize = 128 << 10;
/// How many MiB may be on their way to one bucket.
const ROOM_MIB: usize = 16;

/// What the uploads to a bucket share.
pub struct Uploads {
    room: Arc<Semaphore>,
    pub open: AtomicUsize,
    /// The last requests of those whose sinks are dropped.
    closing: Mutex<BTreeMap<String, Result<Pending<()>>>>,
}

impl Default for Uploads {
    fn default() -> Self {
        Self { room: Arc::new(Semaphore::new(ROOM_MIB)), open: AtomicUsize::new(0), closing: Mutex::default() }
    }
}

/// The object that holds the id of the upload to `key` while that is incomplete.
fn note_of(key: &str) -> String {
    let (folder, name) = split(key);
    join(folder, &format!("{PRIVATE_PREFIX}upload-{name}"))
}

/// The key whose upload `note` holds the id of, if it is such an object.
fn noted_in(note: &str) -> Option<String> {
    let (folder, name) = split(note);
    Some(join(folder, name.strip_prefix(PRIVATE_PREFIX)?.strip_prefix("upload-")?))
}

impl Bucket {
    /// Waits until the object of a dropped [`Upload`] is whole.
    pub fn await_upload(&self, key: &str) -> Result<()> {
        let closing = lock(&self.uploads.closing).remove(key);
        closing.map_or(Ok(()), |last| last?.wait())
    }

    /// Aborts the upload to `key`, if one was left incomplete.
    pub fn abort_upload(&self, key: &str) -> Result<()> {
        let (client, note) = (self.writes()?, note_of(key));
        let (Some(uploads), Some(id)) = (client.uploads.clone(), self.get(&note)?) else { return Ok(()) };
        let (path, id) = (location(key), String::from_utf8_lossy(&id).into_owned());
        optional(self.start(client, |_| async move { uploads.abort_multipart(&path?, &id).await }).wait())?;
        self.delete([&*note])
    }

    /// Deletes the object `key`, and all objects and incomplete uploads under it.
    pub fn remove(&self, key: &str) -> Result<()> {
        let mut closing = lock(&self.uploads.closing);
        let ours: Vec<_> = closing.extract_if(.., |known, _| known == key || below(key, known).is_some()).collect();
        drop(closing);
        ours.into_iter().for_each(|(_, last)| drop(last.and_then(|last| last.wait())));
        let mut objects = self.list_exactly(key)?;
        if objects.is_empty() && !key.is_empty() {
            objects.extend(self.head(key)?);
        }
        for_all(objects.iter().filter_map(|object| noted_in(&object.key)), |key| self.abort_upload(&key))?;
        let keys = || objects.iter().map(|object| &*object.key);
        self.delete(keys()).map(|()| self.prune(keys()))
    }

    /// Copies an object, on the server where that can be done. The copy appears whole or not at all.
    pub fn copy(self: &Arc<Self>, from: &Object, to: &str) -> Result<()> {
        if from.size == 0 {
            return self.put(to, "");
        } else if from.size > self.reads.largest_copy {
            return self.copy_by_upload(from, to);
        }
        let (from, to) = (location(&from.key), location(to));
        self.start(self.writes()?, |store| async move { store.copy(&from?, &to?).await }).wait()
    }

    fn copy_by_upload(self: &Arc<Self>, from: &Object, to: &str) -> Result<()> {
        let (reader, mut upload) =
            (Reader::new(self.clone(), from.clone(), None), Upload::new(self.clone(), to.into()));
        let mut buffer = vec![0; MIB];
        let copied = (0..from.size).step_by(MIB).try_for_each(|offset| {
            let buffer = &mut buffer[..(from.size - offset).min(MIB as u64) as usize];
            reader.read_exact_at(buffer, offset).and_then(|()| upload.write_all(buffer))
        });
        upload.failure = copied.err().map(Error::from);
        drop(upload);
        self.await_upload(to).inspect_err(|_| drop(self.abort_upload(to)))
    }
}

/// A multipart upload that has begun.
enum Parts {
    /// Its id is noted beside its key.
    Noted(Arc<dyn MultipartStore>, Path, String),
    Plain(Box<dyn MultipartUpload>),
}

type PartTask = JoinHandle<object_store::Result<Option<PartId>>>;

/// A new object. Dropping it starts its last requests, for [`Bucket::await_upload`].
pub struct Upload {
    bucket: Arc<Bucket>,
    key: String,
    /// The next part. It waits on disk, since a partitioned write has many uploads open.
    part: SpooledTempFile,
    part_len: usize,
    parts: Option<Parts>,
    sending: VecDeque<PartTask>,
    sent: Vec<Option<PartId>>,
    failure: Option<Error>,
}

impl Upload {
    pub fn new(bucket: Arc<Bucket>, key: String) -> Self {
        bucket.uploads.open.fetch_add(1, Relaxed);
        let (part, (sending, sent)) = (SpooledTempFile::new(SPOOLED_BYTES), Default::default());
        Self { bucket, key, part, part_len: 0, parts: None, sending, sent, failure: None }
    }

    fn count(&self) -> usize {
        self.sent.len() + self.sending.len()
    }

    /// What has been written since the last part, once there is room for it in memory.
    fn take_part(&mut self) -> Result<(PutPayload, Option<OwnedSemaphorePermit>)> {
        let (room, share) = (self.bucket.uploads.room.clone(), self.part_len.div_ceil(MIB).clamp(1, ROOM_MIB) as u32);
        let permit = self.bucket.start(&self.bucket.reads, |_| async move { Ok(room.acquire_many_owned(share).await) });
        let (permit, mut bytes) = (permit.wait()?.ok(), self.bucket.buffers.take(take(&mut self.part_len)));
        let mut part = replace(&mut self.part, SpooledTempFile::new(SPOOLED_BYTES));
        part.rewind().and_then(|()| part.read_to_end(&mut bytes))?;
        Ok((self.bucket.buffers.share(bytes).into(), permit))
    }

    fn begin(&self) -> Result<Parts> {
        let (client, path, note) = (self.bucket.writes()?, location(&self.key), location(&note_of(&self.key)));
        let uploads = client.uploads.clone();
        let begin = |store: Arc<dyn ObjectStore>| async move {
            let path = path?;
            let Some(uploads) = uploads else { return store.put_multipart(&path).await.map(Parts::Plain) };
            let id = uploads.create_multipart(&path).await?;
            if let Err(error) = store.put(&note?, id.clone().into()).await {
                return uploads.abort_multipart(&path, &id).await.and(Err(error));
            }
            Ok(Parts::Noted(uploads, path, id))
        };
        self.bucket.start(client, begin).wait()
    }

    fn send_part(&mut self) -> Result<()> {
        let mut parts = self.parts.take().map_or_else(|| self.begin(), Ok)?;
        let ((payload, permit), index) = (self.take_part()?, self.count());
        self.sending.push_back(match &mut parts {
            Parts::Noted(uploads, path, id) => {
                let (uploads, path, id) = (uploads.clone(), path.clone(), id.clone());
                self.bucket.handle.spawn(async move {
                    let _room = permit;
                    uploads.put_part(&path, &id, index, payload).await.map(Some)
                })
            }
            Parts::Plain(upload) => {
                let part = upload.put_part(payload);
                self.bucket.handle.spawn(async move {
                    let _room = permit;
                    part.await.map(|()| None)
                })
            }
        });
        self.parts = Some(parts);
        while let Some(part) = self.sending.pop_front_if(|part| part.is_finished()) {
            self.sent.push(self.bucket.start(self.bucket.writes()?, |_| async { part.await? }).wait()?);
        }
        Ok(())
    }

    fn close(&mut self) -> Result<Pending<()>> {
        self.failure.take().map_or(Ok(()), Err)?;
        if self.parts.is_some() && self.part_len > 0 {
            self.send_part()?;
        }
        let Some(parts) = self.parts.take() else {
            let ((payload, permit), path) = (self.take_part()?, location(&self.key));
            return Ok(self.bucket.start(self.bucket.writes()?, |store| async move {
                let _room = permit;
                store.put(&path?, payload).await.map(drop)
            }));
        };
        let (sending, sent, note) = (take(&mut self.sending), take(&mut self.sent), location(&note_of(&self.key)));
        Ok(self.bucket.start(self.bucket.writes()?, |store| async move {
            let last = try_join_all(sending.into_iter().map(|part| async { part.await? })).await?;
            match parts {
                Parts::Plain(mut upload) => upload.complete().await.map(drop),
                Parts::Noted(uploads, path, id) => {
                    uploads.complete_multipart(&path, &id, sent.into_iter().chain(last).flatten().collect()).await?;
                    store.delete(&note?).await
                }
            }
        }))
    }
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let room = PART_BYTES * (1 + self.count() / 1000) - self.part_len;
        let mut write = || {
            let written = self.part.write(&bytes[..bytes.len().min(room)]);
            let written =
                written.map_err(|error| Error::from(error).context("cannot keep a part in the temporary folder"))?;
            self.part_len += written;
            if written == room { self.send_part().map(|()| written) } else { Ok(written) }
        };
        write().map_err(|error: Error| self.failure.insert(error).clone().into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        let last = self.close();
        self.bucket.uploads.open.fetch_sub(1, Relaxed);
        self.sending.iter().for_each(JoinHandle::abort);
        lock(&self.bucket.uploads.closing).insert(take(&mut self.key), last);
    }
}
