//! Definitions as DDL that runs again, here and in Hive.

use std::collections::HashSet;
use std::path::Path;

use hivelet_serde::ddl::{literal, quoted, type_text, word};

use crate::catalog::{Column, Constraint, Database, Properties, Table, View};

/// Properties that Hive derives from the files or from other clauses, and so does not print.
const DERIVED: [&str; 8] = [
    "EXTERNAL",
    "comment",
    "COLUMN_STATS_ACCURATE",
    "numFiles",
    "numRows",
    "numPartitions",
    "rawDataSize",
    "totalSize",
];

fn joined<T>(items: impl IntoIterator<Item = T>, separator: &str, text: impl Fn(T) -> String) -> String {
    items.into_iter().map(text).collect::<Vec<_>>().join(separator)
}

/// One item to a line, as Hive lays out a list.
fn indented<T>(items: impl IntoIterator<Item = T>, text: impl Fn(T) -> String) -> String {
    joined(items, ", \n", |item| format!("  {}", text(item)))
}

fn pair((key, value): (&String, &String)) -> String {
    format!("{}={}", literal(key), literal(value))
}

fn commented(text: String, comment: Option<&String>) -> String {
    text + &comment.map(|comment| format!(" COMMENT {}", literal(comment))).unwrap_or_default()
}

pub(super) fn constraint_text(Constraint { name, text, .. }: &Constraint) -> String {
    name.as_ref().map_or_else(|| text.clone(), |name| format!("CONSTRAINT {} {text}", word(name)))
}

fn column_text(table: &Table, Column { name, data_type, comment, default, .. }: &Column) -> String {
    let mut text = format!("{} {}", quoted(name), type_text(data_type));
    text.extend(default.iter().map(|value| format!(" DEFAULT {value}")));
    for constraint in table.constraints.iter().filter(|constraint| constraint.column.as_ref() == Some(name)) {
        text = format!("{text} {}", constraint_text(constraint));
    }
    commented(text, comment.as_ref())
}

fn properties_clause(properties: &Properties) -> String {
    format!(
        "TBLPROPERTIES (\n{})",
        indented(properties.iter().filter(|(key, _)| !DERIVED.contains(&key.as_str())), pair)
    )
}

pub(super) fn create_database(database: &Database, root: &Path) -> String {
    let mut lines = vec![format!("CREATE DATABASE {}", quoted(&database.name))];
    lines.extend(database.comment.iter().map(|comment| format!("COMMENT\n  {}", literal(comment))));
    lines.push(format!("LOCATION\n  {}", literal(&database.location.uri(root))));
    if !database.properties.is_empty() {
        lines.push(format!("WITH DBPROPERTIES (\n{})", indented(&database.properties, pair)));
    }
    lines.join("\n")
}

/// The CREATE TABLE or CREATE VIEW of `table`, whose database is named if `qualified`.
pub(super) fn create_table(table: &Table, qualified: bool, root: &Path) -> String {
    let name =
        if qualified { format!("{}.{}", quoted(&table.database), quoted(&table.name)) } else { quoted(&table.name) };
    if let Some(view) = &table.view {
        return create_view(table, view, &name);
    }
    let storage = &table.storage;
    let kinds = [(table.session.is_some(), "TEMPORARY "), (table.is_external(), "EXTERNAL ")];
    let kind: String = kinds.into_iter().filter_map(|(is, word)| is.then_some(word)).collect();
    let apart = table.constraints.iter().filter(|constraint| constraint.column.is_none()).map(constraint_text);
    let items = storage.columns.iter().map(|column| column_text(table, column)).chain(apart);
    let mut lines = vec![format!("CREATE {kind}TABLE {name}(\n{})", indented(items, |item| item))];
    lines.extend(table.properties.get("comment").map(|comment| format!("COMMENT {}", literal(comment))));
    if !table.partition_keys.is_empty() {
        lines.push(format!("PARTITIONED BY ( \n{})", indented(&table.partition_keys, |key| column_text(table, key))));
    }
    if let Some(buckets) = &storage.buckets {
        lines.push(format!("CLUSTERED BY ( \n{}) ", indented(&buckets.columns, |name| word(name))));
        if !buckets.sorted_by.is_empty() {
            let key = |(name, descending): &(String, bool)| {
                format!("{} {}", word(name), if *descending { "DESC" } else { "ASC" })
            };
            lines.push(format!("SORTED BY ( \n{}) ", indented(&buckets.sorted_by, key)));
        }
        lines.push(format!("INTO {} BUCKETS", buckets.count));
    }
    if let Some(skew) = &table.skew {
        let values = joined(&skew.values, ",", |values| format!("({})", joined(values, ",", |value| literal(value))));
        lines.push(format!("SKEWED BY ({})\n  ON ({values})", joined(&skew.columns, ",", |name| word(name))));
        lines.extend(skew.as_directories.then(|| "  STORED AS DIRECTORIES".to_owned()));
    }
    lines.push(format!("ROW FORMAT SERDE \n  {} ", literal(&storage.serde)));
    if !storage.serde_properties.is_empty() {
        lines.push(format!("WITH SERDEPROPERTIES ( \n{}) ", indented(&storage.serde_properties, pair)));
    }
    lines.push(format!("STORED AS INPUTFORMAT \n  {} ", literal(&storage.input_format)));
    lines.push(format!("OUTPUTFORMAT \n  {}", literal(&storage.output_format)));
    let lasting = table.location.iter().filter(|location| !crate::warehouse::is_private(location));
    lines.extend(lasting.map(|location| format!("LOCATION\n  {}", literal(&location.uri(root)))));
    if table.properties.keys().any(|key| !DERIVED.contains(&key.as_str())) {
        lines.push(properties_clause(&table.properties));
    }
    lines.join("\n")
}

fn create_view(table: &Table, view: &View, name: &str) -> String {
    let mut words = vec![format!("CREATE {}VIEW {name}", if table.session.is_some() { "TEMPORARY " } else { "" })];
    let (mut query, pairs) = (view.expanded.clone(), table.all_columns().zip(&view.query_columns));
    let repeats = HashSet::<&String>::from_iter(&view.query_columns).len() < view.query_columns.len();
    if repeats || table.all_columns().any(|column| column.comment.is_some()) {
        let column = |column: &Column| commented(quoted(&column.name), column.comment.as_ref());
        words.push(format!("({})", joined(table.all_columns(), ", ", column)));
    } else if pairs.clone().any(|(column, own)| column.name != *own) {
        let items = joined(pairs, ", ", |(column, own)| format!("{} AS {}", quoted(own), quoted(&column.name)));
        query = format!("SELECT {items} FROM ({query}) {}", quoted(&table.full_name()));
    }
    words.extend(table.properties.get("comment").map(|comment| format!("COMMENT {}", literal(comment))));
    if !table.partition_keys.is_empty() {
        words.push(format!("PARTITIONED ON ({})", joined(&table.partition_keys, ", ", |key| quoted(&key.name))));
    }
    if table.properties.keys().any(|key| key != "comment" && key != super::create::DDL_TIME) {
        words.push(properties_clause(&table.properties));
    }
    format!("{} AS {query}", words.join(" "))
}
