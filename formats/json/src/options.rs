//! The dialects, and the properties of a table.

use std::collections::HashMap;

use hivelet_serde::{Error, Properties, Result, java::TimestampFormats};

/// Whose SerDe it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Hive's, and HCatalog's, which wraps it.
    Hive,
    OpenX,
    /// Reads as Hive's does, and writes decimals with all their digits.
    #[default]
    Lines,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub dialect: Dialect,
    pub timestamp_formats: Option<TimestampFormats>,
    pub date_formats: Option<TimestampFormats>,
    pub raw_binary: bool,
    pub ignore_malformed: bool,
    pub refuse_unknown_keys: bool,
    pub blank_lines_are_rows: bool,
    pub case_sensitive: bool,
    pub dots_in_keys: bool,
    pub omit_nulls: bool,
    /// The keys of columns and fields, by their names in lower case.
    mappings: HashMap<String, String>,
}

impl Options {
    pub fn new(dialect: Dialect, properties: &Properties) -> Result<Self> {
        let flag = |key, default| properties.flag(key).unwrap_or(default);
        let mapping = |(key, value): (&str, &str)| Some((key.strip_prefix("mapping.")?.to_lowercase(), value.into()));
        let common = Self {
            dialect,
            timestamp_formats: properties.get("timestamp.formats").map(TimestampFormats::new).transpose()?,
            date_formats: properties.get("date.formats").map(TimestampFormats::new).transpose()?,
            mappings: properties.iter().filter_map(mapping).filter(|_| dialect != Dialect::Hive).collect(),
            ignore_malformed: flag("ignore.malformed.json", false),
            ..Self::default()
        };
        if dialect == Dialect::OpenX {
            return Ok(Self {
                blank_lines_are_rows: true,
                case_sensitive: !flag("case.insensitive", true),
                dots_in_keys: flag("dots.in.keys", false),
                omit_nulls: !flag("explicit.null", false),
                ..common
            });
        }
        let raw_binary = match properties.get("json.binary.format").map(str::to_lowercase).as_deref() {
            None | Some("base64") => false,
            Some("rawstring") => true,
            Some(_) => return Err(Error::invalid("the property 'json.binary.format' must be base64 or rawstring")),
        };
        Ok(Self {
            raw_binary,
            refuse_unknown_keys: !flag("text.ignore.extra.fields", true),
            blank_lines_are_rows: flag("text.null.empty.line", false),
            ..common
        })
    }

    /// The same, for fields that only their own keys fill, in objects that have no others.
    pub fn with_exact_keys(self) -> Self {
        Self { case_sensitive: true, refuse_unknown_keys: true, mappings: HashMap::new(), ..self }
    }

    #[inline]
    pub fn is_openx(&self) -> bool {
        self.dialect == Dialect::OpenX
    }

    /// OpenX lowers every key as it parses.
    #[inline]
    pub fn folds_keys(&self) -> bool {
        self.is_openx() && !self.case_sensitive
    }

    /// The key of the column or field with this name.
    pub fn key_of<'a>(&'a self, name: &'a str) -> &'a str {
        self.mappings.get(&name.to_lowercase()).map_or(name, String::as_str)
    }
}
