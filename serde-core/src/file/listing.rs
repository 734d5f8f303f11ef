//! Which files under a folder hold data.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use super::{Entry, EntryKind, Store, Url};
use crate::{Error, Result, parallel};

const MAX_CHOICES: usize = 10_000;

/// Whether a file or folder of this name may hold data. Hadoop hides its markers and work in progress by name.
pub fn is_data_name(name: &[u8]) -> bool {
    // A partition column's name may start with an underscore.
    let is_marker = name.starts_with(b"_") && !name.contains(&b'=');
    !(is_marker || name.starts_with(b".") || name.ends_with(b"_$folder$") || name.ends_with(b".lzo.index"))
}

/// The data files at or under `path`, sorted by name. A transactional table's layout is refused.
pub fn list_data_files(path: &Path) -> Result<Vec<(PathBuf, Metadata)>> {
    let mut files = Vec::new();
    collect(path.to_owned(), &mut files)?;
    Ok(files)
}

/// The paths that `pattern` names: itself if it exists, or else what it matches, with Hadoop's `{a,b}` too.
pub fn matching_paths(pattern: &Path) -> Result<Vec<PathBuf>> {
    if pattern.symlink_metadata().is_ok() {
        return Ok(vec![pattern.to_owned()]);
    }
    let mut paths = Vec::new();
    for text in choices(&pattern.to_string_lossy())? {
        if Path::new(&text).symlink_metadata().is_ok() {
            paths.push(text.into());
            continue;
        }
        for path in glob::glob(&text).map_err(|error| Error::invalid(error).in_file(&text))? {
            paths.push(path.map_err(|error| Error::from(std::io::Error::from(error)).in_file(&text))?);
        }
    }
    paths.sort();
    paths.dedup();
    Ok(paths)
}

/// The patterns that the braces in `pattern` stand for.
fn choices(pattern: &str) -> Result<Vec<String>> {
    let (mut made, mut rest) = (vec![String::new()], pattern);
    while let Some((before, inside)) = rest.split_once('{')
        && let Some((group, after)) = inside.split_once('}')
    {
        if made.len().saturating_mul(group.split(',').count()) > MAX_CHOICES {
            let cause = format!("a pattern's braces may make at most {MAX_CHOICES} paths");
            return Err(Error::limit(cause).in_file(pattern));
        }
        let longer =
            |start: &String| group.split(',').map(|choice| format!("{start}{before}{choice}")).collect::<Vec<_>>();
        (made, rest) = (made.iter().flat_map(longer).collect(), after);
    }
    Ok(made.into_iter().map(|start| start + rest).collect())
}

/// What a URL's pattern names, found by listing each folder in which a name has a wildcard.
pub(super) fn matches_by_listing(store: &(impl Store + ?Sized), pattern: &Path) -> Result<Vec<Entry>> {
    let (itself, text) = (store.entry(pattern)?, pattern.to_string_lossy());
    if itself.is_some() || !text.contains(['*', '?', '[', '{']) {
        return Ok(itself.into_iter().collect());
    }
    let mut found = Vec::new();
    for choice in choices(&text)? {
        let url = Url::parse(Path::new(&choice))?;
        let root = Url { key: String::new(), ..url.clone() }.to_string().into();
        let mut level = vec![Entry { path: root, kind: EntryKind::Folder, ..Entry::default() }];
        let mut names = url.key.split('/').peekable();
        while let Some(name) = names.next() {
            level.retain(Entry::is_folder);
            if name == "**" {
                let mut deeper = level.clone();
                while !deeper.is_empty() {
                    deeper = in_each(store, deeper, |folder| store.children(folder))?;
                    deeper.retain(Entry::is_folder);
                    level.extend(deeper.iter().cloned());
                }
            } else if name.contains(['*', '?', '[']) {
                let wanted = glob::Pattern::new(name).map_err(|error| Error::invalid(error).in_file(&text))?;
                level = in_each(store, level, |folder| store.children(folder))?;
                level.retain(|child| wanted.matches(&child.name().to_string_lossy()));
            } else if names.peek().is_some() {
                level.iter_mut().for_each(|folder| folder.path.push(name));
            } else {
                level = in_each(store, level, |folder| Ok(store.entry(&folder.join(name))?.into_iter().collect()))?;
            }
        }
        found.extend(level.into_iter().filter(|entry| entry.is_folder() || !choice.ends_with('/')));
    }
    found.sort_by(|a, b| a.path.cmp(&b.path));
    found.dedup();
    Ok(found)
}

/// All that `list` finds in each of `folders`, in their order.
pub(crate) fn in_each(
    store: &(impl Store + ?Sized),
    folders: Vec<Entry>,
    list: impl Fn(&Path) -> Result<Vec<Entry>> + Sync,
) -> Result<Vec<Entry>> {
    let list = |entry: Entry| if entry.is_file() { Ok(vec![entry]) } else { list(&entry.path) };
    Ok(parallel::try_map(store.concurrency(), folders, list)?.concat())
}

/// Whether `file`, which lies under `folder`, holds data by all the names between. A transactional layout is refused.
pub fn is_data_below(folder: &Path, file: &Path) -> Result<bool> {
    let below = || file.ancestors().take_while(|above| *above != folder);
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    if !below().all(|path| is_data_name(name(path).as_bytes())) {
        return Ok(false);
    }
    below().skip(1).find(|path| is_transactional(&name(path))).map_or(Ok(true), |path| Err(transactional(path)))
}

fn transactional(folder: &Path) -> Error {
    let cause = "this folder belongs to a transactional (ACID) table, whose files are not plain rows; \
                 copy the table to a plain one in Hive first";
    Error::unsupported(cause).in_file(folder.display())
}

fn collect(path: PathBuf, files: &mut Vec<(PathBuf, Metadata)>) -> Result<()> {
    let failed = |error| Error::from(error).in_file(path.display());
    let metadata = path.metadata().map_err(failed)?;
    if metadata.is_file() {
        files.push((path, metadata));
        return Ok(());
    }
    if !metadata.is_dir() {
        return Err(Error::invalid("this is neither a file nor a folder").in_file(path.display()));
    }
    let entries = fs::read_dir(&path).and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    let mut names: Vec<_> = entries.map_err(failed)?;
    names.retain(|name| is_data_name(name.as_encoded_bytes()));
    names.sort();
    for name in names {
        let child = path.join(&name);
        if is_transactional(&name.to_string_lossy()) && child.is_dir() {
            return Err(transactional(&child));
        }
        collect(child, files)?;
    }
    Ok(())
}

fn is_transactional(name: &str) -> bool {
    fn after_number(text: &str) -> Option<&str> {
        let rest = text.strip_prefix('-').unwrap_or(text);
        rest.starts_with(|c: char| c.is_ascii_digit()).then(|| rest.trim_start_matches(|c: char| c.is_ascii_digit()))
    }
    let range = name.strip_prefix("delta_").or_else(|| name.strip_prefix("delete_delta_"));
    let last = name.strip_prefix("base_").or_else(|| after_number(range?)?.strip_prefix('_'));
    !name.contains('=') && last.and_then(after_number).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_data_in_subfolders_by_name() {
        let root = tempfile::tempdir().unwrap();
        for name in ["b", "a/2", "a/1", "_SUCCESS", ".b.crc", "_tmp/x", "a_$folder$", "base_1", "delta_force/c"] {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "x").unwrap();
        }
        let files = list_data_files(root.path()).unwrap();
        let names: Vec<_> = files.iter().map(|(path, _)| path.strip_prefix(&root).unwrap().to_str().unwrap()).collect();
        assert_eq!(names, ["a/1", "a/2", "b", "base_1", "delta_force/c"]);
    }

    #[test]
    fn refuses_transactional_layouts() {
        for name in ["base_0000005", "base_5_v12", "delta_01_01_0000", "delete_delta_2_3"] {
            let root = tempfile::tempdir().unwrap();
            fs::create_dir(root.path().join(name)).unwrap();
            let message = list_data_files(root.path()).unwrap_err().to_string();
            assert!(message.contains(name) && message.contains("transactional"), "{message}");
        }
    }
}
