//! Settings and variables, and their substitution into statements.

use std::borrow::Cow;
use std::collections::BTreeMap;

use hivelet_serde::{Error, Properties, Result};

/// What `SET name` shows until the setting is set. The limits on dynamic partitions hold only once they are set.
const DEFAULTS: [(&str, &str); 16] = [
    ("hive.cli.errors.ignore", "false"),
    ("hive.cli.print.current.db", "false"),
    ("hive.cli.print.header", "false"),
    ("hive.exec.compress.output", "false"),
    (NULL_PARTITION_NAME, hivelet_serde::partition_name::NULL_VALUE),
    ("hive.exec.drop.ignorenonexistent", "true"),
    ("hive.exec.dynamic.partition", "true"),
    ("hive.exec.dynamic.partition.mode", "nonstrict"),
    ("hive.exec.max.dynamic.partitions", "1000"),
    ("hive.exec.max.dynamic.partitions.pernode", "100"),
    ("hive.exec.parallel", "false"),
    ("hive.metastore.disallow.incompatible.col.type.changes", "true"),
    ("hive.resultset.use.unique.column.names", "true"),
    ("hive.variable.substitute", "true"),
    ("hive.variable.substitute.depth", "40"),
    ("mapreduce.job.reduces", "-1"),
];

pub(crate) const BLOCK_ROWS: &str = "hivelet.block.rows";
pub(crate) const MEMORY_LIMIT: &str = "hivelet.memory.limit";
pub(crate) const NULL_PARTITION_NAME: &str = "hive.exec.default.partition.name";
pub(crate) const SPLIT_SIZE: &str = "hivelet.split.size";
pub(crate) const THREADS: &str = "hivelet.threads";
pub(crate) const PARTITION_LIMITS: [&str; 2] =
    ["hive.exec.max.dynamic.partitions", "hive.exec.max.dynamic.partitions.pernode"];

/// How deeply variables may refer to variables, and how many bytes they may add to a statement.
const MAX_DEPTH: usize = 40;
const MAX_GROWTH: usize = 64 << 20;

pub(crate) struct Settings {
    /// The settings that were set.
    pub given: Properties,
    /// The `hivevar:` and `system:` variables, under their whole names.
    variables: BTreeMap<String, String>,
    /// The defaults that depend on the session.
    defaults: Vec<(&'static str, String)>,
}

impl Settings {
    pub fn new(defaults: Vec<(&'static str, String)>) -> Self {
        Self { given: Properties::default(), variables: BTreeMap::new(), defaults }
    }

    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let name = name.strip_prefix("hiveconf:").unwrap_or(name);
        let wrong = |wanted| Err(Error::invalid(format!("{name} cannot be '{value}': it must be {wanted}")));
        match name {
            _ if name.starts_with("env:") => return Err(Error::invalid("env: variables cannot be set")),
            _ if name.starts_with("hivevar:") || name.starts_with("system:") => {
                self.variables.insert(name.into(), value.into());
                return Ok(());
            }
            THREADS if !matches!(value.parse(), Ok(1..=1024)) => return wrong("a number from 1 to 1024"),
            BLOCK_ROWS if !matches!(value.parse(), Ok(1..=4096)) => return wrong("a number from 1 to 4096"),
            SPLIT_SIZE if !matches!(hivelet_serde::parse_size(value), Some(1..=0x400_0000)) => {
                return wrong("a size of up to 64MB");
            }
            MEMORY_LIMIT if hivelet_serde::parse_size(value).is_none() => return wrong("a size, such as 512MB or 2GB"),
            _ if PARTITION_LIMITS.contains(&name) && value.parse::<u64>().is_err() => return wrong("a whole number"),
            _ => {}
        }
        self.given.set(name, value);
        Ok(())
    }

    /// Unsets these settings or, as Hive does when none is named, all of its own.
    pub fn reset(&mut self, names: &[String]) {
        let goes = |name: &str| names.iter().any(|named| named == name) || names.is_empty() && name.starts_with("hive");
        self.given = self.given.iter().filter(|(name, _)| !goes(name)).collect();
    }

    /// The names that have a value or a meaning.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.all(true).into_keys().chain([BLOCK_ROWS, MEMORY_LIMIT, SPLIT_SIZE, THREADS])
    }

    /// The value of a setting, or of a variable with its prefix.
    pub fn get(&self, name: &str) -> Option<String> {
        if let Some(name) = name.strip_prefix("env:") {
            return std::env::var(name).ok();
        }
        let name = name.strip_prefix("hiveconf:").unwrap_or(name);
        let given = self.variables.get(name).map(String::as_str).or_else(|| self.given.get(name));
        given.or_else(|| self.defaults().find(|(known, _)| *known == name).map(|(_, value)| value)).map(str::to_owned)
    }

    fn defaults(&self) -> impl Iterator<Item = (&str, &str)> {
        self.defaults.iter().map(|(name, value)| (*name, value.as_str())).chain(DEFAULTS)
    }

    pub fn flag(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    /// The number or size that a setting was set to.
    pub fn number(&self, name: &str) -> Option<usize> {
        self.given.get(name).and_then(hivelet_serde::parse_size)
    }

    /// Every name and value, sorted.
    pub fn all(&self, with_defaults: bool) -> BTreeMap<&str, &str> {
        let variables = self.variables.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        self.defaults().filter(|_| with_defaults).chain(self.given.iter()).chain(variables).collect()
    }

    /// `text` with each `${name}` that has a value replaced by it.
    pub fn substitute<'a>(&self, text: &'a str) -> Result<Cow<'a, str>> {
        if !text.contains("${") || !self.flag("hive.variable.substitute") {
            return Ok(text.into());
        }
        let mut current = text.to_owned();
        for _ in 0..MAX_DEPTH {
            let mut pieces = current.split("${");
            let mut next = pieces.next().unwrap_or_default().to_owned();
            for piece in pieces {
                let value = |name: &str| match name.contains(':') {
                    true => self.get(name),
                    false => self.get(&format!("hivevar:{name}")),
                };
                match piece.split_once('}').and_then(|(name, rest)| Some((value(name)?, rest))) {
                    Some((value, rest)) => next.extend([&value, rest]),
                    None => next.extend(["${", piece]),
                }
                if next.len() > text.len() + MAX_GROWTH {
                    return Err(Error::limit(format!(
                        "variables may add at most {} MiB to a statement",
                        MAX_GROWTH >> 20
                    )));
                }
            }
            if next == current {
                return Ok(next.into());
            }
            current = next;
        }
        Err(Error::limit(format!("variables may refer to variables at most {MAX_DEPTH} deep")))
    }
}
