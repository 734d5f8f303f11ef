//! Names, types and text as DDL that runs here and in Hive.

use std::fmt::Write;

use crate::DataType;

/// The words that some version of Hive reserves.
const RESERVED: &str = "all alter and application array as authorization between bigint binary boolean both by cache case cast \
    char column commit compactionid conf constraint create cross cube current current_date current_timestamp cursor database \
    date dayofweek decimal delete describe distinct double drop else end except exchange exists extended external extract \
    false fetch float floor following for foreign from full function grant group grouping having if import in inner insert \
    int integer intersect interval into is join lateral left less like local macro map merge minus more none not null \
    numeric of on only or order out outer over partialscan partition percent preceding precision preserve primary \
    procedure qualify range reads real reduce references regexp revoke right rlike rollback rollup row rows select set smallint \
    some start sync table tablesample then time timestamp to transform trigger true truncate unbounded union unique uniquejoin \
    update user using utc_tmestamp values varchar views when where window with";

/// `text` as a string literal that also survives Hive's splitting at semicolons, and substitution.
pub fn literal(text: &str) -> String {
    let mut out = String::from("'");
    for (at, c) in text.char_indices() {
        let _ = match c {
            '\\' | '\'' | '"' | ';' => write!(out, "\\{c}"),
            '\t' => write!(out, "\\t"),
            '\n' => write!(out, "\\n"),
            '\r' => write!(out, "\\r"),
            _ if c.is_ascii_control() || text[at..].starts_with("${") => write!(out, "\\{:03o}", c as u32),
            _ => write!(out, "{c}"),
        };
    }
    out + "'"
}

/// `name` in backticks.
pub fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// `statements`, guarded against substitution if they hold a `${`, which no escape can hide inside backticks.
pub fn verbatim(statements: String) -> String {
    if !statements.contains("${") {
        return statements;
    }
    let bare = statements.strip_suffix(";\n").unwrap_or(&statements);
    let end = &statements[bare.len()..];
    // The line end closes any comment that a view's query ends with.
    format!("SET hive.variable.substitute=false;\n{bare}\n;\nSET hive.variable.substitute=true{end}")
}

fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !RESERVED.split(' ').any(|word| word.eq_ignore_ascii_case(name))
}

/// `name`, in backticks if it needs them.
pub fn word(name: &str) -> String {
    if is_plain(name) { name.to_owned() } else { quoted(name) }
}

/// A type, with the names of its fields in backticks if any needs them.
pub fn type_text(data_type: &DataType) -> String {
    let odd = data_type.contains(&|part| matches!(part, DataType::Struct(fields) if !fields.names().all(is_plain)));
    if odd { format!("{data_type:#}") } else { data_type.to_string() }
}
