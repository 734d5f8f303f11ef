//! Which files under a folder hold data.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use crate::{Error, Result};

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
    let text = pattern.to_string_lossy();
    let choices = |group: &str| group.split('}').next().unwrap_or_default().split(',').count();
    if text.split('{').skip(1).map(choices).fold(1, usize::saturating_mul) > MAX_CHOICES {
        return Err(Error::limit(format!("a pattern's braces may make at most {MAX_CHOICES} paths")).in_file(text));
    }
    if let Some((before, rest)) = text.split_once('{')
        && let Some((choices, after)) = rest.split_once('}')
    {
        let each = choices.split(',').map(|choice| matching_paths(Path::new(&format!("{before}{choice}{after}"))));
        let mut paths = each.collect::<Result<Vec<_>>>()?.concat();
        paths.sort();
        paths.dedup();
        return Ok(paths);
    }
    let paths = glob::glob(&text).map_err(|error| Error::invalid(error).in_file(&text))?;
    paths.map(|path| path.map_err(|error| Error::from(std::io::Error::from(error)).in_file(&text))).collect()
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
            let cause = "this folder belongs to a transactional (ACID) table, whose files are not plain rows; \
                         copy the table to a plain one in Hive first";
            return Err(Error::unsupported(cause).in_file(child.display()));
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
