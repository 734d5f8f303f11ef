//! What DESCRIBE EXTENDED and DESCRIBE FORMATTED add to the columns.

use hivelet_serde::java::DatePattern;
use hivelet_serde::{Timestamp, partition_name};

use super::ddl_text::constraint_text;
use super::describe::{Lines, line, padded};
use crate::catalog::{Column, Partition, Properties, Storage, Table};

/// A table, or one of its partitions.
pub(super) struct Subject<'a> {
    pub table: &'a Table,
    pub partition: Option<&'a Partition>,
    pub storage: &'a Storage,
    pub location: String,
}

impl Subject<'_> {
    fn table_type(&self) -> &'static str {
        match self.table {
            table if table.view.is_some() => "VIRTUAL_VIEW",
            table if table.is_external() => "EXTERNAL_TABLE",
            _ => "MANAGED_TABLE",
        }
    }

    /// Hive gives every SerDe a `serialization.format`.
    fn serde_properties(&self) -> Properties {
        let default = self.table.view.is_none().then(|| ("serialization.format".to_owned(), "1".to_owned()));
        default.into_iter().chain(self.storage.serde_properties.clone()).collect()
    }

    /// How many buckets there are, their columns, and their order.
    fn buckets(&self) -> (i64, String, String) {
        let buckets = self.storage.buckets.as_ref();
        let order = |(name, descending): &(String, bool)| format!("Order(col:{name}, order:{})", u8::from(!descending));
        let sorted_by = java_list(buckets.iter().flat_map(|buckets| &buckets.sorted_by).map(order));
        (
            buckets.map_or(-1, |buckets| buckets.count.into()),
            java_list(buckets.iter().flat_map(|buckets| &buckets.columns)),
            sorted_by,
        )
    }

    /// The skewed columns, their values, and whether they have folders.
    fn skew(&self) -> (String, String, bool) {
        let skew = || self.table.skew.iter();
        let values = java_list(skew().flat_map(|skew| &skew.values).map(java_list));
        (java_list(skew().flat_map(|skew| &skew.columns)), values, skew().any(|skew| skew.as_directories))
    }
}

fn java_list(items: impl IntoIterator<Item = impl ToString>) -> String {
    format!("[{}]", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", "))
}

pub(super) fn java_map(properties: &Properties) -> String {
    format!("{{{}}}", properties.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(", "))
}

fn or_null(text: &str) -> &str {
    if text.is_empty() { "null" } else { text }
}

/// `text` on one line, with Java's escapes.
fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '"' | '\t' | '\n' | '\r' => c.escape_default().to_string(),
        _ if c.is_control() => format!("\\u{:04X}", c as u32),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

/// A time in seconds since 1970, in one of Java's patterns.
pub(super) fn time_text(seconds: i64, pattern: &str) -> String {
    let mut text = Vec::new();
    let pattern = DatePattern::new(pattern).expect("the patterns are fixed");
    pattern.format(Timestamp::from_seconds(seconds, 0), &mut text);
    String::from_utf8_lossy(&text).into_owned()
}

fn partition_values(partition: &Partition) -> String {
    java_list(
        partition_name::values(&partition.name).map(|value| value.unwrap_or_else(|| partition_name::NULL_VALUE.into())),
    )
}

pub(super) fn extended(subject: &Subject) -> Vec<String> {
    let Subject { table, partition, storage, location } = subject;
    let field = |Column { name, data_type, comment, .. }: &Column| {
        format!("FieldSchema(name:{name}, type:{data_type}, comment:{})", comment.as_deref().unwrap_or("null"))
    };
    let ((buckets, bucket_columns, sorted_by), (skewed, values, as_directories)) = (subject.buckets(), subject.skew());
    let descriptor = format!(
        "StorageDescriptor(cols:{}, location:{location}, inputFormat:{}, outputFormat:{}, compressed:false, \
         numBuckets:{buckets}, serdeInfo:SerDeInfo(name:null, serializationLib:{}, parameters:{}), \
         bucketCols:{bucket_columns}, sortCols:{sorted_by}, parameters:{{}}, skewedInfo:SkewedInfo(skewedColNames:{skewed}, \
         skewedColValues:{values}, skewedColValueLocationMaps:{{}}), storedAsSubDirectories:{as_directories})",
        java_list(storage.columns.iter().chain(&table.partition_keys).map(field)),
        or_null(&storage.input_format),
        or_null(&storage.output_format),
        or_null(&storage.serde),
        java_map(&subject.serde_properties()),
    );
    let Table { name, database, owner, created, .. } = table;
    let (query, expanded) = table.view.as_ref().map_or(("null", "null"), |view| (&view.text, &view.expanded));
    let (heading, text) = match partition {
        Some(partition) => (
            "Detailed Partition Information",
            format!(
                "Partition(values:{}, dbName:{database}, tableName:{name}, createTime:{time}, lastAccessTime:0, \
             sd:{descriptor}, parameters:{{transient_lastDdlTime={time}}})",
                partition_values(partition),
                time = partition.created,
            ),
        ),
        None => (
            "Detailed Table Information",
            format!(
                "Table(tableName:{name}, dbName:{database}, owner:{owner}, createTime:{created}, lastAccessTime:0, retention:0, \
             sd:{descriptor}, partitionKeys:{}, parameters:{}, viewOriginalText:{query}, viewExpandedText:{expanded}, \
             tableType:{}, rewriteEnabled:false)",
                java_list(table.partition_keys.iter().map(field)),
                java_map(&table.properties),
                subject.table_type(),
            ),
        ),
    };
    vec![heading.into(), escaped(&text), String::new()]
}

fn entry(name: &str, value: impl ToString) -> Vec<String> {
    vec![padded(name), padded(&value.to_string())]
}

fn property_lines(heading: &str, properties: &Properties) -> Lines {
    let property =
        |(key, value): (&String, &String)| vec![String::new(), padded(&escaped(key)), padded(&escaped(value))];
    (!properties.is_empty()).then(|| line(heading)).into_iter().chain(properties.iter().map(property)).collect()
}

pub(super) fn formatted(subject: &Subject) -> Lines {
    let Subject { table, partition, storage, location } = subject;
    let times = |created| {
        [
            entry("CreateTime:", time_text(created, "EEE MMM dd HH:mm:ss 'UTC' yyyy")),
            entry("LastAccessTime:", "UNKNOWN"),
        ]
    };
    let location = table.location.as_ref().map(|_| entry("Location:", location));
    let mut lines = vec![line("")];
    if let Some(partition) = partition {
        lines
            .extend([line("# Detailed Partition Information"), entry("Partition Value:", partition_values(partition))]);
        lines.extend([entry("Database:", &table.database), entry("Table:", &table.name)]);
        lines.extend(times(partition.created).into_iter().chain(location));
        let time = (super::create::DDL_TIME.to_owned(), partition.created.to_string());
        lines.extend(property_lines("Partition Parameters:", &[time].into()));
    } else {
        lines.extend([
            line("# Detailed Table Information"),
            entry("Database:", &table.database),
            entry("Owner:", &table.owner),
        ]);
        lines.extend(times(table.created).into_iter().chain([entry("Retention:", 0)]).chain(location));
        lines.push(entry("Table Type:", subject.table_type()));
        lines.extend(property_lines("Table Parameters:", &table.properties));
    }
    let ((buckets, bucket_columns, sorted_by), (skewed, values, as_directories)) = (subject.buckets(), subject.skew());
    lines.extend([
        line(""),
        line("# Storage Information"),
        entry("SerDe Library:", or_null(&storage.serde)),
        entry("InputFormat:", or_null(&storage.input_format)),
        entry("OutputFormat:", or_null(&storage.output_format)),
        entry("Compressed:", "No"),
        entry("Num Buckets:", buckets),
        entry("Bucket Columns:", bucket_columns),
        entry("Sort Columns:", sorted_by),
    ]);
    lines.extend(as_directories.then(|| entry("Stored As SubDirectories:", "Yes")));
    if table.skew.is_some() {
        lines.extend([entry("Skewed Columns:", skewed), entry("Skewed Values:", values)]);
    }
    lines.extend(property_lines("Storage Desc Params:", &subject.serde_properties()));
    if let Some(view) = &table.view {
        lines.extend([line(""), line("# View Information")]);
        for (name, query) in [("View Original Text:", &view.text), ("View Expanded Text:", &view.expanded)] {
            lines.extend(query.lines().enumerate().map(|(at, text)| entry(if at == 0 { name } else { "" }, text)));
        }
        lines.push(entry("View Rewrite Enabled:", "No"));
    }
    if !table.constraints.is_empty() {
        lines.extend([line(""), line("# Constraints")]);
        let subject = |column: &Option<String>| {
            column.as_ref().map_or_else(|| "Table:".to_owned(), |name| format!("Column {name}:"))
        };
        lines.extend(
            table
                .constraints
                .iter()
                .map(|constraint| entry(&subject(&constraint.column), escaped(&constraint_text(constraint)))),
        );
    }
    lines
}
