//! SERDEPROPERTIES, TBLPROPERTIES and settings.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use crate::{Error, Result};

/// Keys and their values, with typed access whose errors name the key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Properties(BTreeMap<String, String>);

impl Properties {
    /// Sets `key`.
    pub fn set(&mut self, key: impl Into<String>, value: impl Into<String>) {
        self.0.insert(key.into(), value.into());
    }

    /// Unsets `key`, and gives the value that it had.
    pub fn remove(&mut self, key: &str) -> Option<String> {
        self.0.remove(key)
    }

    /// The value of `key`.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    /// The value of `key`, which must be set.
    pub fn require(&self, key: &str) -> Result<&str> {
        self.get(key).ok_or_else(|| Error::invalid(format!("the property '{key}' is required")))
    }

    /// The value of `key` as a `T`.
    pub fn parse<T: FromStr<Err: Display>>(&self, key: &str) -> Result<Option<T>> {
        self.get(key).map(|value| parse(key, value)).transpose()
    }

    /// The value of `key`, which must be set, as a `T` for each part between commas.
    pub fn list<T: FromStr<Err: Display>>(&self, key: &str) -> Result<Vec<T>> {
        self.require(key)?.split(',').map(|part| parse(key, part)).collect()
    }

    /// The value of `key` as a Java boolean: `true` in any letter case, and all else false.
    pub fn flag(&self, key: &str) -> Option<bool> {
        self.get(key).map(|value| value.trim().eq_ignore_ascii_case("true"))
    }

    /// The keys and values, sorted by key.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }
}

fn parse<T: FromStr<Err: Display>>(key: &str, value: &str) -> Result<T> {
    let parsed = value.parse().or_else(|_| value.trim().parse());
    parsed.map_err(|cause| Error::invalid(format!("the property '{key}' cannot be '{value}': {cause}")))
}

/// A count of bytes, which may end in `KB`, `M`, `GiB` or the like.
pub fn parse_size(text: &str) -> Option<usize> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit = unit.trim().to_ascii_uppercase();
    let power = ["", "K", "M", "G", "T"].iter().position(|known| *known == unit.trim_end_matches(['B', 'I']))?;
    digits.parse::<usize>().ok()?.checked_mul(1 << (10 * power))
}

impl<K: Into<String>, V: Into<String>> Extend<(K, V)> for Properties {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, pairs: I) {
        pairs.into_iter().for_each(|(key, value)| self.set(key, value));
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Properties {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut properties = Self::default();
        properties.extend(pairs);
        properties
    }
}
