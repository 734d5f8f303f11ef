//! What the catalog knows of databases, tables and partitions. The serialized names are part of the catalog's format.

use std::collections::BTreeMap;

use hivelet_serde::{DataType, Field, Schema};
use serde::{Deserialize, Serialize};

use super::Location;

pub(crate) type Properties = BTreeMap<String, String>;

/// The database that always exists.
pub(crate) const DEFAULT_DATABASE: &str = "default";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Database {
    pub name: String,
    pub comment: Option<String>,
    pub location: Location,
    pub owner: String,
    /// USER, ROLE or GROUP.
    pub owner_type: String,
    pub properties: Properties,
}

impl Default for Database {
    fn default() -> Self {
        Self {
            name: DEFAULT_DATABASE.into(),
            comment: Some("Default Hive database".into()),
            location: Location::root(),
            owner: "public".into(),
            owner_type: "ROLE".into(),
            properties: Properties::new(),
        }
    }
}

impl Database {
    /// Where a new table goes.
    pub fn table_location(&self, name: &str) -> Location {
        self.location.join(name)
    }
}

/// A table or a view.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Table {
    /// Lasts through renames, and is never given to another table. 0 until the table is stored.
    #[serde(skip)]
    pub id: i64,
    pub database: String,
    pub name: String,
    /// The session that alone sees this table, if it is temporary.
    pub session: Option<String>,
    pub owner: String,
    /// Seconds since 1970.
    pub created: i64,
    /// A view has none.
    pub location: Option<Location>,
    pub storage: Storage,
    pub partition_keys: Vec<Column>,
    pub properties: Properties,
    pub skew: Option<Skew>,
    pub constraints: Vec<Constraint>,
    pub view: Option<View>,
}

impl Table {
    pub fn partition_names(&self) -> impl Iterator<Item = &str> {
        self.partition_keys.iter().map(|key| key.name.as_str())
    }

    pub fn full_name(&self) -> String {
        format!("{}.{}", self.database, self.name)
    }

    /// Whether the property `name` is `true`.
    pub fn flag(&self, name: &str) -> bool {
        self.properties.get(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub fn is_external(&self) -> bool {
        self.flag("EXTERNAL")
    }

    /// Whether its files go when it is dropped or truncated.
    pub fn owns_files(&self) -> bool {
        self.view.is_none() && (!self.is_external() || self.flag("external.table.purge"))
    }

    /// Which of Hive's hashes puts rows in buckets.
    pub fn bucketing_version(&self) -> u8 {
        if self.properties.get("bucketing_version").is_some_and(|version| version.trim() == "2") { 2 } else { 1 }
    }

    /// Where a new partition goes.
    pub fn partition_location(&self, name: &str) -> Option<Location> {
        self.location.as_ref().map(|location| location.join(name))
    }

    /// Whether files that were made for `other` suit this table.
    pub fn writes_like(&self, other: &Self) -> bool {
        let lasting = |(key, _): &(&String, &String)| !key.ends_with("DdlTime") && !key.starts_with("last_modified_");
        (self.id, &self.location, &self.storage, &self.partition_keys)
            == (other.id, &other.location, &other.storage, &other.partition_keys)
            && self.properties.iter().filter(lasting).eq(other.properties.iter().filter(lasting))
    }

    /// The data columns, then the partition columns.
    pub fn all_columns(&self) -> impl Iterator<Item = &Column> + Clone {
        self.storage.columns.iter().chain(&self.partition_keys)
    }
}

/// How rows lie in files. Each partition has its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Storage {
    pub columns: Vec<Column>,
    pub serde: String,
    pub serde_properties: Properties,
    pub input_format: String,
    pub output_format: String,
    pub buckets: Option<Buckets>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Column {
    pub name: String,
    #[serde(rename = "type", with = "type_text")]
    pub data_type: DataType,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    /// The text of the value that it gets when an INSERT does not list it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
    /// What older files may call it, newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub former_names: Vec<String>,
}

impl Column {
    pub fn new(name: &str, data_type: DataType, comment: Option<String>) -> Self {
        Self { name: name.to_lowercase(), data_type, comment, default: None, former_names: Vec::new() }
    }
}

pub(crate) fn columns_of(schema: &Schema) -> Vec<Column> {
    schema.iter().map(|field| Column::new(&field.name, field.data_type.clone(), None)).collect()
}

pub(crate) fn schema_of<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Schema {
    columns.into_iter().map(|column| Field::new(&column.name, column.data_type.clone())).collect()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Buckets {
    pub count: u32,
    pub columns: Vec<String>,
    /// Each column, and whether it descends.
    pub sorted_by: Vec<(String, bool)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Skew {
    pub columns: Vec<String>,
    pub values: Vec<Vec<String>>,
    pub as_directories: bool,
}

/// A constraint, which is kept and never enforced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Constraint {
    pub name: Option<String>,
    /// The column that it is written on, if it is not written apart.
    pub column: Option<String>,
    /// The text after the name, such as `PRIMARY KEY (id) DISABLE NOVALIDATE`.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct View {
    /// The query as it was written.
    pub text: String,
    /// The query with each `*` and name spelt out, so that it keeps its meaning when its tables gain columns.
    pub expanded: String,
    /// The database of the tables that it names alone.
    pub database: String,
    /// The expanded query's own names for the view's columns.
    pub query_columns: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Partition {
    /// Such as `year=2024/month=1`, escaped.
    pub name: String,
    /// A view's partition has none.
    pub location: Option<Location>,
    pub storage: std::sync::Arc<Storage>,
    /// Seconds since 1970.
    pub created: i64,
}

mod type_text {
    use hivelet_serde::DataType;
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(data_type: &DataType, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{data_type:#}"))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<DataType, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}
