//! Paths that name a place in another store, such as `s3://bucket/key`.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use crate::{Error, Result};

/// The parts of a URL. As in Hadoop, nothing in it is escaped: `%20` is three characters of a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Url {
    /// What stands before `://`, in lower case.
    pub scheme: String,
    /// The bucket or host.
    pub authority: String,
    /// The names below it, joined by `/`. None is empty, `.` or `..`.
    pub key: String,
}

impl Url {
    /// Whether `path` is a URL, and not a path on this machine.
    pub fn is_url(path: &Path) -> bool {
        let bytes = path.as_os_str().as_encoded_bytes();
        let is_scheme = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let (scheme, rest) = bytes.split_at(bytes.iter().take_while(is_scheme).count());
        scheme.first().is_some_and(u8::is_ascii_alphabetic)
            && rest.starts_with(b"://")
            && !scheme.eq_ignore_ascii_case(b"file")
    }

    /// Splits a URL. One that holds a password is refused.
    pub fn parse(path: &Path) -> Result<Self> {
        let refusal = |cause| Error::invalid(cause).in_file(path.display());
        let text = path.to_str().ok_or_else(|| refusal("the name is not UTF-8"))?;
        let (scheme, rest) = text.split_once("://").ok_or_else(|| refusal("this is not a URL"))?;
        if credentials_len(rest).is_some() {
            return Err(refusal("a URL may not hold credentials; give them in environment variables"));
        }
        let (mut parts, mut names) = (rest.split('/'), Vec::new());
        let authority = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            match part {
                "" | "." => {}
                ".." => drop(names.pop().ok_or_else(|| refusal("this climbs above the root"))?),
                name => names.push(name),
            }
        }
        Ok(Self { scheme: scheme.to_ascii_lowercase(), authority, key: names.join("/") })
    }

    /// `text` with `***` in place of the user and password of each URL in it.
    pub fn hide_credentials(text: &str) -> Cow<'_, str> {
        if !text.contains('@') {
            return text.into();
        }
        let mut pieces = text.split("://");
        let mut hidden = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let secret = credentials_len(piece);
            hidden.extend(["://", secret.map_or("", |_| "***"), &piece[secret.unwrap_or(0)..]]);
        }
        hidden.into()
    }
}

/// The length of the `user:password` that `rest` starts with. A secret key may hold a slash, and a port is no password.
fn credentials_len(rest: &str) -> Option<usize> {
    let word = rest.split(|c: char| c.is_whitespace() || "'\"".contains(c)).next()?;
    let (credentials, _) = word.rsplit_once('@')?;
    let (user, password) = credentials.split_once(':')?;
    let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    (!user.contains('/') && !is_port).then_some(credentials.len())
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.key.is_empty() && !self.authority.is_empty() { "" } else { "/" };
        write!(f, "{}://{}{slash}{}", self.scheme, self.authority, self.key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_has_one_spelling_and_no_escapes() {
        for (given, usual) in [
            ("S3://b//a/./x/../p=a%2Fb c+d/", "s3://b/a/p=a%2Fb c+d"),
            ("s3a://b/", "s3a://b"),
            ("hdfs:///", "hdfs:///"),
            ("hdfs://nn:8020/to=a@b", "hdfs://nn:8020/to=a@b"),
            ("s3://b/at=1:2/to=a@b", "s3://b/at=1:2/to=a@b"),
            ("wasb://container@account/t", "wasb://container@account/t"),
        ] {
            assert!(Url::is_url(Path::new(given)));
            assert_eq!(Url::parse(Path::new(given)).unwrap().to_string(), usual);
        }
        assert!(!["/s3://b", "a/s3://b", "file:///a", "s3:b"].iter().any(|path| Url::is_url(Path::new(path))));
    }

    #[test]
    fn credentials_are_refused_and_never_shown() {
        for secret in ["hunter2", "hun/ter+2", "hun%2Fter", "/hunter", "hun@ter"] {
            let message = Url::parse(Path::new(&format!("s3n://KEY:{secret}@b/t"))).unwrap_err().to_string();
            assert!(message.starts_with("s3n://***@b/t: a URL may not hold credentials"), "{message}");
        }
        let message = Error::invalid("LOCATION 's3://KEY:SECRET@b' junk").context("in s3://K:S@c").to_string();
        assert_eq!(message, "in s3://***@c: LOCATION 's3://***@b' junk");
    }
}
