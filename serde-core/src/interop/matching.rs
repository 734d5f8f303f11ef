//! Which of a file's columns and struct fields hold the table's.

use foldhash::HashMap;

use crate::{Error, Field, Result, Schema, TableDef};

/// How the fields of a file's structs are matched to the table's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Matching {
    /// By name, in any letter case.
    #[default]
    ByName,
    /// By name too, but by position in a struct that has none of the table's names.
    ByPosition,
}

/// Where a table's columns are in one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnMatch {
    /// For each of the table's columns, its index among the file's.
    pub sources: Vec<Option<usize>>,
    /// How to match the fields inside them.
    pub fields: Matching,
}

impl ColumnMatch {
    /// Matches by name or [former name](TableDef::former_names), or by position where the file's names are `_col0`,
    /// `_col1`, ... or the property or setting `positional` is true. Fails if the file has none of the columns.
    pub fn new(table: &TableDef, file: &[&str], positional: Option<&str>) -> Result<Self> {
        let asked = positional.and_then(|key| table.flag(key)) == Some(true);
        let generated = file.iter().enumerate().all(|(at, name)| name.strip_prefix("_col") == Some(&at.to_string()));
        let (sources, fields) = if asked || generated {
            (by_position(table.schema.len(), file.len()), Matching::ByPosition)
        } else {
            (match_names(&table.schema, &table.former_names, file), Matching::ByName)
        };
        if !sources.is_empty() && sources.iter().all(Option::is_none) {
            let cure = positional.map(|key| format!(". To match by position, set '{key}'='true'")).unwrap_or_default();
            let columns = file.join(", ");
            return Err(Error::invalid(format!("the file has none of the table's columns; it has: {columns}{cure}")));
        }
        Ok(Self { sources, fields })
    }
}

impl Matching {
    /// For each field of one of the table's structs, its index among those of the file's.
    pub fn sources(self, table: &Schema, file: &[&str]) -> Vec<Option<usize>> {
        let named = match_names(table, &[], file);
        let unnamed = self == Self::ByPosition && named.iter().all(Option::is_none);
        if unnamed { by_position(table.len(), file.len()) } else { named }
    }
}

fn by_position(wanted: usize, present: usize) -> Vec<Option<usize>> {
    (0..wanted).map(|index| (index < present).then_some(index)).collect()
}

/// For each of `fields`, its index in `file`: by its name or, in a file that lacks that, by one of its `former` names.
///
/// Letter case matters only between a file's names that differ in nothing else.
pub fn match_names(fields: &[Field], former: &[Vec<String>], file: &[&str]) -> Vec<Option<usize>> {
    if former.iter().all(Vec::is_empty) && fields.iter().map(|field| &field.name).eq(file) {
        return by_position(fields.len(), file.len());
    }
    let backwards = || file.iter().enumerate().rev();
    let exact: HashMap<_, _> = backwards().map(|(index, &name)| (name, index)).collect();
    let folded: HashMap<_, _> = backwards().map(|(index, name)| (name.to_lowercase(), index)).collect();
    let find = |name: &str| exact.get(name).or_else(|| folded.get(&name.to_lowercase())).copied();
    let older = |field: usize| former.get(field).into_iter().flatten().filter_map(|name| find(name));

    let mut sources: Vec<_> = fields.iter().map(|field| find(&field.name)).collect();
    // Where columns have traded names, only the position tells a file from before the trade.
    let traded: Vec<_> = (0..fields.len()).filter(|&field| older(field).any(|index| index == field)).collect();
    let is_traded = |field: usize| sources[field].is_some_and(|index| index != field && traded.contains(&index));
    let mut settled: Vec<_> = traded.iter().copied().filter(|&field| is_traded(field)).collect();
    settled.iter().for_each(|&field| sources[field] = Some(field));

    // A file that lacks a column's name is older than the renaming, so there the former name is still that column's.
    let mut lacking: Vec<_> = (0..fields.len()).rev().filter(|&field| sources[field].is_none()).collect();
    while let Some(field) = lacking.pop() {
        let Some(index) = older(field).find(|index| !settled.contains(index)) else { continue };
        if let Some(successor) = sources.iter().position(|&source| source == Some(index)) {
            sources[successor] = None;
            lacking.push(successor);
        }
        sources[field] = Some(index);
        settled.push(index);
    }
    sources
}
