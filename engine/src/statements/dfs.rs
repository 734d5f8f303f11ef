//! The `dfs` command: Hadoop's file shell, on local files.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hivelet_serde::{Error, Result};

use super::Run;
use super::details::time_text;
use crate::warehouse::{Disposal, absolute, files};

const USAGE: &str = "dfs takes -ls [-R] [-d], -mkdir [-p], -put [-f], -get [-f], -cp [-f], -mv, -cat, -touchz and -rm [-r] [-f] [-skipTrash], with their paths";

fn refusal(path: &Path, cause: &str) -> Error {
    Error::invalid(cause).in_file(path.display())
}

/// All that `patterns` match. Unless `may_miss`, each must match something.
fn matches(patterns: &[PathBuf], may_miss: bool) -> Result<Vec<PathBuf>> {
    let each = patterns.iter().map(|pattern| match hivelet_serde::matching_paths(pattern)? {
        paths if paths.is_empty() && !may_miss => Err(refusal(pattern, "there is no such file or folder")),
        paths => Ok(paths),
    });
    Ok(each.collect::<Result<Vec<_>>>()?.concat())
}

impl Run<'_> {
    pub(super) fn dfs(&mut self, words: &[String]) -> Result<()> {
        let (flags, paths) = words.split_at(words.iter().take_while(|word| word.starts_with('-')).count());
        let has = |flag: &str| flags.iter().skip(1).any(|given| given.eq_ignore_ascii_case(flag));
        let paths: Vec<_> = paths.iter().map(|path| absolute(path)).collect::<Result<_>>()?;
        let command = flags.first().map_or("", String::as_str);
        match (command, paths.as_slice()) {
            ("-ls", []) => self.list_files(&absolute(".")?, has("-R"), has("-d")),
            ("-ls" | "-lsr", _) => matches(&paths, false)?
                .iter()
                .try_for_each(|path| self.list_files(path, has("-R") || command == "-lsr", has("-d"))),
            ("-cat", [_, ..]) => matches(&paths, false)?
                .iter()
                .try_for_each(|path| self.copy_out(files::open(path)?).map_err(|error| error.in_file(path.display()))),
            ("-mkdir", [_, ..]) => paths.iter().try_for_each(|path| match has("-p") {
                false if files::exists(path)? => Err(refusal(path, "this exists already; add -p")),
                false if !path.parent().is_some_and(Path::is_dir) => {
                    Err(refusal(path, "the folder above does not exist; add -p"))
                }
                _ => files::make_folder(path),
            }),
            ("-touchz", [_, ..]) => paths.iter().try_for_each(|path| match files::metadata(path)? {
                Some(found) if found.len() == 0 => Ok(()),
                _ => files::create(path).map(drop),
            }),
            ("-put" | "-get" | "-cp" | "-mv" | "-copyFromLocal" | "-copyToLocal", [sources @ .., to])
                if !sources.is_empty() =>
            {
                self.transfer(&matches(sources, false)?, to, command == "-mv", has("-f"))
            }
            ("-get" | "-copyToLocal", [_]) => {
                self.transfer(&matches(&paths, false)?, &absolute(".")?, false, has("-f"))
            }
            ("-rm" | "-rmr", [_, ..]) => {
                let disposal = if has("-skipTrash") { Disposal::Purge } else { Disposal::Trash };
                self.remove_files(&matches(&paths, has("-f"))?, has("-r") || command == "-rmr", disposal)
            }
            _ => Err(Error::unsupported(format!("dfs {} is not supported: {USAGE}", words.join(" ")))),
        }
    }

    fn list_files(&mut self, path: &Path, recursive: bool, itself: bool) -> Result<()> {
        let inside = !itself && path.is_dir();
        let paths = if inside {
            files::names(path)?.iter().map(|name| path.join(name)).collect()
        } else {
            vec![path.to_owned()]
        };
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
        for path in &paths {
            let Some(found) = files::metadata(path)? else { continue };
            let bit = |(at, letter): (usize, char)| if found.mode() & (0o400 >> at) != 0 { letter } else { '-' };
            let (mode, time): (String, _) =
                ("rwxrwxrwx".char_indices().map(bit).collect(), time_text(found.mtime(), "yyyy-MM-dd HH:mm"));
            let (kind, copies) = if found.is_dir() { ('d', '-') } else { ('-', '1') };
            let (user, group) = (name_of(&users, found.uid()), name_of(&groups, found.gid()));
            let line = format!("{kind}{mode}   {copies} {user} {group} {:10} {time} {}\n", found.len(), path.display());
            self.output.text(line.as_bytes())?;
            if recursive && inside && found.is_dir() && !path.is_symlink() {
                self.list_files(path, true, false)?;
            }
        }
        Ok(())
    }

    /// Copies or moves `sources` in one step, so that a table never has half of a file.
    fn transfer(&mut self, sources: &[PathBuf], to: &Path, moves: bool, replaces: bool) -> Result<()> {
        if sources.len() > 1 && !to.is_dir() {
            return Err(refusal(to, "several files can go only into a folder"));
        }
        let (job, mut steps, mut made) = (self.session.warehouse.job(), Vec::new(), Vec::new());
        for source in sources {
            let to = if to.is_dir() { to.join(source.file_name().unwrap_or_default()) } else { to.to_owned() };
            if files::real(&to).starts_with(files::real(source))
                || self.session.warehouse.root().starts_with(files::real(source))
            {
                return Err(refusal(source, "this holds the warehouse, or the place that it would go to"));
            }
            if files::exists(&to)? && !replaces {
                return Err(refusal(&to, "this exists already; add -f to replace it"));
            }
            let from = if moves { source.clone() } else { job.stage(to.parent().unwrap_or(&to))? };
            if !moves {
                files::copy(&files::real(source), &from, &mut made)?;
            }
            steps.push((from, to));
        }
        files::sync(made)?;
        self.session.warehouse.commit(job, self.source.text, |commit| {
            steps.iter().try_for_each(|(from, to)| {
                if replaces && files::exists(to)? {
                    commit.remove_by_hand(to, Disposal::Trash)?;
                }
                commit.relocate(from, to)
            })
        })
    }

    fn remove_files(&mut self, paths: &[PathBuf], recursive: bool, disposal: Disposal) -> Result<()> {
        if let Some(folder) = paths.iter().find(|path| path.is_dir() && !recursive) {
            return Err(refusal(folder, "this is a folder; add -r"));
        }
        self.commit(|commit| paths.iter().try_for_each(|path| commit.remove_by_hand(path, disposal)))?;
        paths.iter().try_for_each(|path| self.output.text(format!("Deleted {}\n", path.display()).as_bytes()))
    }
}
