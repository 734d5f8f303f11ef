//! A folder that many processes write, and one commits.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use hivelet_serde::{Control, Error, PRIVATE_PREFIX, Result, Url};
use serde::{Deserialize, Serialize};

use crate::output::Options;
use crate::staging::{self, bucket};

/// What a [`Job`] does with the files that its folder has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    /// There must be none.
    Create,
    /// They stay.
    Append,
    /// They are replaced.
    Overwrite,
}

/// A folder that is written by tasks in any process, which serde can send this to.
///
/// A task may be attempted many times, even at once. No reader sees any file until the commit, which takes the files
/// of one attempt at each task.
///
/// ```
/// # let scratch = tempfile::tempdir()?;
/// # let folder = scratch.path().join("numbers");
/// use hivelet_formats::{Input, Job, Mode, Output};
///
/// let job = Job::start(&folder, Mode::Create)?;
/// let task = || Input::bytes("rows", "n\n1\n").open()?.write_to(Output::path(job.attempt()).format("csv"));
/// let (_lost, retried) = (task()?, task()?);
/// job.commit(&[retried.files])?;
/// assert_eq!(hivelet_formats::read::<(i64,)>(&folder)?, [(1,)]);
/// # Ok::<(), hivelet_formats::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    target: PathBuf,
    id: String,
    mode: Mode,
}

impl Job {
    /// Fails if it is already clear that `folder` cannot be written.
    pub fn start(folder: impl AsRef<Path>, mode: Mode) -> Result<Self> {
        let folder = folder.as_ref();
        let make = |path: &Path| match Url::is_url(folder) {
            true => Ok(()),
            false => fs::create_dir_all(path).map_err(|error| Error::from(error).in_file(path.display())),
        };
        folder.parent().map_or(Ok(()), make)?;
        let allowed = if mode == Mode::Append { Mode::Overwrite } else { mode };
        let job = Self { target: staging::check(&folder.join(""), &allowed.options())?, id: new_id(), mode };
        make(&job.scratch()).map(|()| job)
    }

    /// A new folder, for the [`Output`](crate::Output) of one attempt at a task.
    pub fn attempt(&self) -> PathBuf {
        self.scratch().join(new_id()).join("")
    }

    /// Publishes the [files](crate::Written::files) of one attempt at each task, in this order, and discards all others.
    pub fn commit(&self, tasks: &[Vec<PathBuf>]) -> Result<Vec<PathBuf>> {
        let files: Vec<_> = tasks.iter().flatten().collect();
        let names = files.iter().enumerate().map(|(number, file)| self.name(file, number, files.len()));
        let names = names.collect::<Result<Vec<_>>>()?;
        let published: Vec<_> = names.iter().map(|name| self.target.join(name)).collect();
        let publish = || {
            if Url::is_url(&self.target) {
                let moves = tasks.iter().flatten().cloned().zip(published.iter().cloned()).collect();
                let store = crate::registry().store(&self.target)?;
                return bucket::move_into(
                    &*store,
                    &self.target,
                    moves,
                    self.mode,
                    &self.scratch(),
                    &Control::default(),
                );
            }
            if self.mode == Mode::Append && self.target.exists() {
                return move_all(&files, &names, &self.target);
            }
            let staging = staging::start(&self.target.join(""), &self.mode.options())?;
            move_all(&files, &names, &staging.path())?;
            staging.publish().map(drop)
        };
        publish().map_err(|error| error.in_file(self.target.display()))?;
        // The rows are published, so an error now would have the caller write them twice.
        let _ = self.abort();
        Ok(published)
    }

    /// Discards all attempts, and takes back a commit that failed.
    pub fn abort(&self) -> Result<()> {
        let store = crate::registry().store(&self.target)?;
        if Url::is_url(&self.target) {
            bucket::discard(&*store, &self.scratch())
        } else {
            store.remove(&self.scratch())
        }
    }

    /// On disk it lies beside the folder, which is replaced by a rename. In a bucket, one may be allowed nothing there.
    fn scratch(&self) -> PathBuf {
        let name = format!("{PRIVATE_PREFIX}job-{}", self.id);
        if Url::is_url(&self.target) { self.target.join(name) } else { self.target.with_file_name(name) }
    }

    /// Where a file goes in the folder: in its partition, under a name that sorts in order and that no other job has.
    fn name(&self, file: &Path, number: usize, count: usize) -> Result<PathBuf> {
        let stray = |_| Error::invalid("no attempt of this job wrote this").in_file(file.display());
        let inner: PathBuf = file.strip_prefix(self.scratch()).map_err(stray)?.iter().skip(1).collect();
        let own = inner.file_name().unwrap_or_default().to_string_lossy();
        let (ending, digits) = (own.find('.').map_or("", |dot| &own[dot..]), count.to_string().len().max(5));
        Ok(inner.with_file_name(format!("part-{number:0digits$}-{}{ending}", self.id)))
    }
}

impl Mode {
    fn options(self) -> Options {
        let mut options = Options::default();
        options.overwrite = self == Self::Overwrite;
        options
    }
}

/// Moves all of the files into `folder`, or none.
fn move_all(files: &[&PathBuf], names: &[PathBuf], folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    for (done, (file, name)) in files.iter().zip(names).enumerate() {
        let to = folder.join(name);
        if let Err(error) = to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(file, &to)) {
            names[..done].iter().for_each(|name| _ = fs::remove_file(folder.join(name)));
            return Err(error.into());
        }
    }
    Ok(())
}

fn new_id() -> String {
    format!("{:016x}", RandomState::new().hash_one((std::process::id(), std::time::SystemTime::now())))
}
