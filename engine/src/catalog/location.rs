//! Where a table's files lie.

use std::path::{Path, PathBuf};

use hivelet_serde::{Error, Result, Url};
use serde::{Deserialize, Serialize};

/// `./path` inside the warehouse, so that the warehouse can move; `/path` outside it; or `scheme://...`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Location(pub(super) String);

impl Location {
    /// The warehouse's own folder.
    pub fn root() -> Self {
        Self(".".into())
    }

    /// The location of an absolute path, for the warehouse at `root`.
    pub fn of_path(path: &Path, root: &Path) -> Result<Self> {
        let text = |path: &Path| {
            let text = path.to_str().map(str::to_owned);
            text.ok_or_else(|| Error::invalid("the name is not UTF-8").in_file(path.display()))
        };
        Ok(match path.strip_prefix(root) {
            Ok(inner) if inner.as_os_str().is_empty() => Self::root(),
            Ok(inner) => Self::root().join(&text(inner)?),
            Err(_) => Self(text(path)?),
        })
    }

    /// A location with a scheme other than `file`. One that holds a password is refused.
    pub fn remote(uri: &str) -> Result<Self> {
        // Hadoop takes `hdfs:/path` for `hdfs:///path`.
        let has_authority = uri.split_once(':').is_some_and(|(_, rest)| rest.starts_with("//"));
        let uri = if has_authority { uri.into() } else { uri.replacen(":/", ":///", 1) };
        Ok(Self(Url::parse(Path::new(&uri))?.to_string()))
    }

    pub fn is_remote(&self) -> bool {
        !self.0.starts_with(['.', '/'])
    }

    pub fn join(&self, inner: &str) -> Self {
        Self(format!("{}/{inner}", self.0.trim_end_matches('/')))
    }

    /// What follows `outer`, if this lies below it.
    pub fn below(&self, outer: &Self) -> Option<&str> {
        self.0.strip_prefix(&outer.0)?.strip_prefix('/')
    }

    /// The absolute path or the URL, for the warehouse at `root`.
    pub fn path(&self, root: &Path) -> Result<PathBuf> {
        if self.is_remote() {
            let url = PathBuf::from(Self::remote(&self.0)?.0);
            let elsewhere = || Error::unsupported("the files of another host cannot be reached").in_file(&self.0);
            return Url::is_url(&url).then_some(url).ok_or_else(elsewhere);
        }
        Ok(if self.0 == "." { root.into() } else { root.join(self.0.strip_prefix("./").unwrap_or(&self.0)) })
    }

    /// As Hive prints it.
    pub fn uri(&self, root: &Path) -> String {
        let local = self.path(root).ok().filter(|_| !self.is_remote());
        local.map_or_else(|| self.0.clone(), |path| format!("file:{}", path.display()))
    }
}

/// The path in `text`, which may start with `file:`, or `None` if it has another scheme.
pub(crate) fn local_path(text: &str) -> Option<&str> {
    let is_scheme = |name: &str| {
        name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    match text.split_once(':').filter(|(scheme, rest)| is_scheme(scheme) && rest.starts_with('/')) {
        None => Some(text),
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => match rest.strip_prefix("//") {
            None => Some(rest),
            Some(rest) => Some(rest.strip_prefix("localhost").unwrap_or(rest)).filter(|path| path.starts_with('/')),
        },
        Some(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_local_paths_from_other_schemes() {
        for text in ["/a/b", "file:/a/b", "FILE:///a/b", "file://localhost/a/b"] {
            assert_eq!(local_path(text), Some("/a/b"));
        }
        assert_eq!(local_path("at 07:30/x"), Some("at 07:30/x"));
        for text in ["s3://bucket/a", "hdfs:///a", "file://elsewhere/a"] {
            assert_eq!(local_path(text), None);
        }
    }
}
