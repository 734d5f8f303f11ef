//! The `dfs` command: Hadoop's file shell.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hivelet_serde::{Entry, Error, Result};

use super::Run;
use super::details::time_text;
use crate::warehouse::{Disposal, Stores, absolute, path_or_url};

const USAGE: &str = "dfs takes -ls [-R] [-d], -mkdir [-p], -put [-f], -get [-f], -cp [-f], -mv, -cat, -touchz and -rm [-r] [-f] [-skipTrash], with their paths";

fn refusal(path: &Path, cause: &str) -> Error {
    Error::invalid(cause).in_file(path.display())
}

/// All that `patterns` match. Unless `may_miss`, each must match something.
fn matches(stores: &Stores, patterns: &[PathBuf], may_miss: bool) -> Result<Vec<Entry>> {
    let each = patterns.iter().map(|pattern| match stores.matches(pattern)? {
        found if found.is_empty() && !may_miss => Err(refusal(pattern, "there is no such file or folder")),
        found => Ok(found),
    });
    Ok(each.collect::<Result<Vec<_>>>()?.concat())
}

impl Run<'_> {
    pub(super) fn dfs(&mut self, words: &[String]) -> Result<()> {
        let (flags, given) = words.split_at(words.iter().take_while(|word| word.starts_with('-')).count());
        let has = |flag: &str| flags.iter().skip(1).any(|given| given.eq_ignore_ascii_case(flag));
        let paths: Vec<_> = given.iter().map(|path| path_or_url(path)).collect::<Result<_>>()?;
        let (command, stores) = (flags.first().map_or("", String::as_str), self.session.warehouse.stores.clone());
        let find = |patterns: &[PathBuf]| matches(&stores, patterns, false);
        if paths.iter().any(|path| stores.bucket(path).is_some()) {
            // Opening the catalog tells the stores what it has committed.
            self.read(|_| Ok(()))?;
        }
        match (command, paths.as_slice()) {
            ("-ls", []) => self.list_files(&find(&[absolute(".")?])?[0], has("-R"), has("-d")),
            ("-ls" | "-lsr", _) => find(&paths)?
                .iter()
                .try_for_each(|found| self.list_files(found, has("-R") || command == "-lsr", has("-d"))),
            ("-cat", [_, ..]) => find(&paths)?.iter().try_for_each(|file| match file.is_file() {
                true => self
                    .copy_out(stores.file(file)?.open()?.stream(0))
                    .map_err(|error| error.in_file(file.path.display())),
                false => Err(refusal(&file.path, "this is not a file")),
            }),
            ("-mkdir", [_, ..]) => paths.iter().try_for_each(|path| match has("-p") {
                false if stores.entry(path)?.is_some() => Err(refusal(path, "this exists already; add -p")),
                false if !stores.is_folder(path.parent().unwrap_or(path))? => {
                    Err(refusal(path, "the folder above does not exist; add -p"))
                }
                _ => stores.make_folder(path),
            }),
            ("-touchz", [_, ..]) => paths.iter().try_for_each(|path| match stores.entry(path)? {
                Some(found) if found.is_file() && found.size == 0 => Ok(()),
                Some(_) => Err(refusal(path, "this exists already, and is not an empty file")),
                None => stores.create(path).map(drop).and_then(|()| stores.sync([path])),
            }),
            ("-put" | "-get" | "-cp" | "-mv" | "-copyFromLocal" | "-copyToLocal", [sources @ .., to])
                if !sources.is_empty() =>
            {
                let into = self.is_folder(to, &given[sources.len()])?;
                self.transfer(&find(sources)?, (to, into), command == "-mv", has("-f"))
            }
            ("-get" | "-copyToLocal", [_]) => self.transfer(&find(&paths)?, (&absolute(".")?, true), false, has("-f")),
            ("-rm" | "-rmr", [_, ..]) => {
                let disposal = if has("-skipTrash") { Disposal::Purge } else { Disposal::Trash };
                self.remove_files(&matches(&stores, &paths, has("-f"))?, has("-r") || command == "-rmr", disposal)
            }
            _ => Err(Error::unsupported(format!("dfs {} is not supported: {USAGE}", words.join(" ")))),
        }
    }

    /// A bucket has no empty folders, so there a table's location is one, and so is what is `written` with a last slash.
    fn is_folder(&self, path: &Path, written: &str) -> Result<bool> {
        let (warehouse, stores) = (&self.session.warehouse, &self.session.warehouse.stores);
        match stores.entry(path)? {
            None if stores.bucket(path).is_some() => {
                let tables = self.read(|catalog| catalog.folders())?;
                let locations = tables.iter().flat_map(|table| table.partitions.iter().chain([&table.location]));
                let mut folders = locations.filter_map(|location| warehouse.reachable(location));
                Ok(written.ends_with('/') || folders.any(|folder| stores.real(&folder).starts_with(stores.real(path))))
            }
            found => Ok(found.is_some_and(|found| found.is_folder())),
        }
    }

    fn list_files(&mut self, listed: &Entry, recursive: bool, itself: bool) -> Result<()> {
        let inside = !itself && listed.is_folder();
        let paths = if inside { self.session.warehouse.stores.children(&listed.path)? } else { vec![listed.clone()] };
        if inside && !recursive && !paths.is_empty() {
            self.output.text(format!("Found {} items\n", paths.len()).as_bytes())?;
        }
        let (users, groups) = (std::fs::read_to_string("/etc/passwd"), std::fs::read_to_string("/etc/group"));
        let name_of = |table: &std::io::Result<String>, id: u32| {
            let mut entries =
                table.iter().flat_map(|table| table.lines()).map(|line| line.split(':').collect::<Vec<_>>());
            entries
                .find(|fields| fields.get(2) == Some(&id.to_string().as_str()))
                .map_or(id.to_string(), |fields| fields[0].into())
        };
        for found @ Entry { path, size, modified, .. } in &paths {
            let (kind, copies, open) = if found.is_folder() { ('d', '-', 0o777) } else { ('-', '1', 0o666) };
            // As in Hadoop, an object is shown as the user's own and open to all.
            let (mode, user, group) = match path.metadata() {
                Ok(local) => (local.mode(), name_of(&users, local.uid()), name_of(&groups, local.gid())),
                Err(_) => (open, self.session.user(), self.session.user()),
            };
            let bit = |(at, letter): (usize, char)| if mode & (0o400 >> at) != 0 { letter } else { '-' };
            let (mode, time): (String, _) =
                ("rwxrwxrwx".char_indices().map(bit).collect(), time_text(*modified, "yyyy-MM-dd HH:mm"));
            let line = format!("{kind}{mode}   {copies} {user} {group} {size:10} {time} {}\n", path.display());
            self.output.text(line.as_bytes())?;
            if recursive && inside && found.is_folder() && !path.is_symlink() {
                self.list_files(found, true, false)?;
            }
        }
        Ok(())
    }

    /// Copies or moves `sources` to or `into` a path in one step, so that a table never has half of a file.
    fn transfer(&mut self, sources: &[Entry], (to, into): (&Path, bool), moves: bool, replaces: bool) -> Result<()> {
        if sources.len() > 1 && !into {
            return Err(refusal(to, "several files can go only into a folder"));
        }
        let (warehouse, stores) = (&self.session.warehouse, &self.session.warehouse.stores);
        let (job, mut steps, mut made) = (warehouse.job(), Vec::new(), Vec::new());
        for source in sources {
            let (to, real) = (if into { to.join(source.name()) } else { to.to_owned() }, stores.real(&source.path));
            if stores.real(&to).starts_with(&real) || warehouse.root().starts_with(&real) {
                return Err(refusal(&source.path, "this holds the warehouse, or the place that it would go to"));
            } else if moves && stores.bucket(&real).is_some_and(|bucket| bucket == real) {
                return Err(refusal(&source.path, "a whole bucket cannot be moved"));
            } else if stores.entry(&to)?.is_some() && !replaces {
                return Err(refusal(&to, "this exists already; add -f to replace it"));
            }
            let from = if moves { source.path.clone() } else { job.stage(to.parent().unwrap_or(&to))? };
            if !moves {
                made.extend(stores.copy(&Entry { path: real, ..source.clone() }, &from)?);
            }
            steps.push((from, to));
        }
        stores.sync(made).map_err(|error| error.in_file(to.display()))?;
        warehouse.commit(job, self.source.text, |commit| {
            steps.iter().try_for_each(|(from, to)| {
                if replaces && stores.entry(to)?.is_some() {
                    commit.remove_by_hand(to, Disposal::Trash)?;
                }
                commit.relocate(from, to)
            })
        })
    }

    fn remove_files(&mut self, found: &[Entry], recursive: bool, disposal: Disposal) -> Result<()> {
        if let Some(folder) = found.iter().find(|found| found.is_folder() && !recursive) {
            return Err(refusal(&folder.path, "this is a folder; add -r"));
        }
        self.commit(|commit| found.iter().try_for_each(|found| commit.remove_by_hand(&found.path, disposal)))?;
        found.iter().try_for_each(|found| self.output.text(format!("Deleted {}\n", found.path.display()).as_bytes()))
    }
}
