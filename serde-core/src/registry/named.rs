//! Things that are found by any of their names.

use crate::{Error, Result, did_you_mean};

const HOW_TO_ADD: &str = "If a plugin has it, load that with ADD PLUGIN 'path' or --plugin. \
                          Java classes cannot be loaded; docs/custom-serde.md shows how to write one in Rust.";

#[derive(Clone)]
pub(crate) struct Named<T>(Vec<(Vec<String>, T)>);

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Named<T> {
    pub fn add(&mut self, names: &[&str], item: T) {
        assert!(!names.is_empty(), "whatever is registered needs a name");
        self.0.push((names.iter().map(|&name| name.to_owned()).collect(), item));
    }

    /// The item with its first name. Of two with one name, the later wins.
    pub fn get(&self, name: &str) -> Option<(&str, &T)> {
        let found = self.0.iter().rfind(|(names, _)| names.iter().any(|known| known.eq_ignore_ascii_case(name.trim())));
        found.map(|(names, item)| (names[0].as_str(), item))
    }

    pub fn find(&self, what: &str, name: &str) -> Result<(&str, &T)> {
        self.get(name).ok_or_else(|| {
            let mut hint = did_you_mean(name, self.0.iter().flat_map(|(names, _)| names).map(String::as_str));
            if hint.is_empty() {
                let short = self.0.iter().filter_map(|(names, _)| names.iter().find(|name| !name.contains('.')));
                hint = format!("; the known ones are {}", short.map(String::as_str).collect::<Vec<_>>().join(", "));
            }
            Error::invalid(format!("unknown {what} '{name}'{hint}\n{HOW_TO_ADD}"))
        })
    }

    /// The first of an item's names that is not a Java class.
    pub fn short_name(&self, name: &str) -> Option<&str> {
        let (names, _) =
            self.0.iter().rfind(|(names, _)| names.iter().any(|known| known.eq_ignore_ascii_case(name)))?;
        names.iter().map(String::as_str).find(|name| !name.contains('.'))
    }

    /// What `convert` makes of each item, with all its names.
    pub fn map<U>(&self, convert: impl Fn(&T) -> U) -> Vec<(Vec<String>, U)> {
        self.0.iter().map(|(names, item)| (names.clone(), convert(item))).collect()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&str, &T)> {
        self.0.iter().map(|(names, item)| (names[0].as_str(), item))
    }
}
