//! What `PARTITION (...)` stands for.

use std::cmp::Ordering;
use std::collections::HashMap;

use hivelet_parser::ast::{PartitionKey, PartitionSpec};
use hivelet_serde::{Column, ColumnBuilder, DataType, Error, Result, Value, partition_name};

use super::Run;
use super::create::position;
use crate::catalog::{Catalog, Partition, Table};
use crate::planner::Planner;
use crate::session::tables::{Reads, partition_values};

/// One entry of a spec, with its column's position, and its value as that column's type.
pub(super) struct Key {
    pub index: usize,
    operator: &'static str,
    pub value: Option<Column>,
}

impl Key {
    fn admits(&self, value: Value) -> bool {
        let Some(wanted) = self.value.as_ref().map(|column| column.value(0)) else { return true };
        if value.is_null() || wanted.is_null() {
            return self.operator == if value == wanted { "=" } else { "!=" };
        }
        match compare(value, wanted) {
            Some(Ordering::Less) => ["<", "<=", "!="].contains(&self.operator),
            Some(Ordering::Equal) => ["=", "<=", ">="].contains(&self.operator),
            Some(Ordering::Greater) => [">", ">=", "!="].contains(&self.operator),
            None => false,
        }
    }
}

fn compare(a: Value, b: Value) -> Option<Ordering> {
    Some(match (a, b) {
        (Value::Boolean(a), Value::Boolean(b)) => a.cmp(&b),
        (Value::Float(a), Value::Float(b)) => a.total_cmp(&b),
        (Value::Double(a), Value::Double(b)) => a.total_cmp(&b),
        (Value::Decimal(a), Value::Decimal(b)) => a.unscaled.cmp(&b.unscaled),
        (Value::Date(a), Value::Date(b)) => a.cmp(&b),
        (Value::Timestamp(a), Value::Timestamp(b)) => a.cmp(&b),
        _ if a.as_i64().is_some() => a.as_i64().cmp(&b.as_i64()),
        _ => a.as_bytes()?.cmp(b.as_bytes()?),
    })
}

/// `value` as the type of a partition column, if that loses nothing.
fn convert(value: Value, to: &DataType) -> Result<Column> {
    let mut builder = ColumnBuilder::new(to);
    let slot = builder.push();
    let Some(text) = partition_name::value_text(value)? else { return Ok(builder.finish()) };
    let midnight = *to == DataType::Timestamp && !text.contains(':');
    slot.text(if midnight { format!("{text} 00:00:00") } else { text.clone() }.as_bytes());
    let column = builder.finish();
    if column.is_null(0) || text.is_empty() {
        return Err(Error::invalid(format!("'{text}' cannot be the value of a partition column of type {to}")));
    }
    Ok(column)
}

impl Run<'_> {
    pub(super) fn keys(&self, planner: &Planner, table: &Table, spec: &PartitionSpec) -> Result<Vec<Key>> {
        let key = |PartitionKey { column, operator, value }: &PartitionKey| {
            let located = |error| self.source.locate(column.span, error);
            let index = position(table.partition_keys.iter(), &column.name).map_err(|_| {
                located(Error::invalid(format!("{} is not a partition column of {}", column.name, table.name)))
            })?;
            let value = value.as_ref().map(|value| planner.constant(value)).transpose()?;
            let value = value.map(|value| convert(value.value(0), &table.partition_keys[index].data_type));
            Ok(Key { index, operator, value: value.transpose().map_err(located)? })
        };
        spec.iter().map(key).collect()
    }

    fn keys_in(&self, catalog: &Catalog, table: &Table, spec: &PartitionSpec) -> Result<Vec<Key>> {
        self.planning(catalog, &Reads::default(), |planner| self.keys(planner, table, spec))
    }

    /// The name of the one partition that `spec` must name.
    pub(super) fn partition_name(&self, catalog: &Catalog, table: &Table, spec: &PartitionSpec) -> Result<String> {
        let values = fixed_values(table, &self.keys_in(catalog, table, spec)?)?;
        let needed = |(value, key): (Option<_>, &crate::catalog::Column)| {
            value.ok_or_else(|| {
                Error::invalid(format!("PARTITION (...) must give {} a value for {}", table.name, key.name))
            })
        };
        let values: Vec<_> = values.into_iter().zip(&table.partition_keys).map(needed).collect::<Result<_>>()?;
        Ok(partition_name::join(table.partition_names(), &values))
    }

    /// The partitions that match any of `specs`.
    pub(super) fn matching_partitions(
        &self,
        catalog: &Catalog,
        table: &Table,
        specs: &[PartitionSpec],
    ) -> Result<Vec<Partition>> {
        let specs = specs.iter().map(|spec| self.keys_in(catalog, table, spec)).collect::<Result<Vec<_>>>()?;
        let partitions = catalog.partitions(table)?;
        let values = partition_values(table, &partitions);
        let matches = |(row, partition): (hivelet_serde::Row, &Partition)| {
            // A folder such as `year=old` reads as NULL, but it is not the partition of NULL.
            let readable = |key: &Key| {
                !row.get(key.index).is_null() || partition_name::values(&partition.name).nth(key.index) == Some(None)
            };
            specs.iter().any(|keys| keys.iter().all(|key| readable(key) && key.admits(row.get(key.index))))
        };
        Ok(values
            .rows()
            .zip(&partitions)
            .filter(|pair| matches(*pair))
            .map(|(_, partition)| partition.clone())
            .collect())
    }

    /// The partitions that match `spec`, of which there must be some unless it is empty.
    pub(super) fn named_partitions(
        &self,
        catalog: &Catalog,
        table: &Table,
        spec: &PartitionSpec,
    ) -> Result<Vec<Partition>> {
        let partitions = self.matching_partitions(catalog, table, std::slice::from_ref(spec))?;
        match spec.first() {
            Some(key) if partitions.is_empty() => {
                Err(self.source.error(key.column.span, format!("{} has no such partition", table.name)))
            }
            _ => Ok(partitions),
        }
    }

    /// The one partition that `spec` names.
    pub(super) fn named_partition(&self, catalog: &Catalog, table: &Table, spec: &PartitionSpec) -> Result<Partition> {
        match catalog.find_partition(table, &self.partition_name(catalog, table, spec)?)? {
            Some(partition) => Ok(partition),
            None => self.named_partitions(catalog, table, spec)?.pop().ok_or_else(|| not_partitioned(table)),
        }
    }
}

/// For each partition whose folder spells its values unusually, as `hour=01` does, its name under the usual spelling.
pub(super) fn other_spellings(catalog: &Catalog, table: &Table) -> Result<HashMap<String, String>> {
    if table.partition_keys.iter().all(|key| key.data_type == DataType::String) {
        return Ok(HashMap::new());
    }
    let (partitions, mut names) = (catalog.partitions(table)?, HashMap::new());
    for (row, Partition { name, .. }) in partition_values(table, &partitions).rows().zip(&partitions) {
        let values: Vec<_> = row.values().map(partition_name::value_text).collect::<Result<_>>()?;
        let readable = values.iter().map(Option::is_some).eq(partition_name::values(name).map(|value| value.is_some()));
        let usual = partition_name::join(table.partition_names(), &values);
        if readable && partitions.binary_search_by(|partition| partition.name.cmp(&usual)).is_err() {
            names.insert(usual, name.clone());
        }
    }
    Ok(names)
}

/// The partition that a write to `name` goes to, if it exists under any spelling.
pub(super) fn written_partition(catalog: &Catalog, table: &Table, name: &str) -> Result<Option<Partition>> {
    if let Some(partition) = catalog.find_partition(table, name)? {
        return Ok(Some(partition));
    }
    other_spellings(catalog, table)?.get(name).map_or(Ok(None), |name| catalog.find_partition(table, name))
}

pub(super) fn not_partitioned(table: &Table) -> Error {
    Error::invalid(format!("{} is not a partitioned table", table.name))
}

/// For each partition column, the value that `keys` give it, if they give one. The inner `None` is NULL.
pub(super) fn fixed_values(table: &Table, keys: &[Key]) -> Result<Vec<Option<Option<String>>>> {
    let mut values = vec![None; table.partition_keys.len()];
    for (at, Key { index, value, .. }) in keys.iter().enumerate() {
        if keys[..at].iter().any(|earlier| earlier.index == *index) {
            return Err(Error::invalid(format!("PARTITION (...) names {} twice", table.partition_keys[*index].name)));
        }
        values[*index] = value.as_ref().map(|value| partition_name::value_text(value.value(0))).transpose()?;
    }
    Ok(values)
}
