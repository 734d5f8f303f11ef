//! Ruling out row groups and pages by their statistics.

use std::collections::BTreeMap;
use std::ops::Range;

use bytes::Bytes;
use hivelet_serde::interop::Matching;
use hivelet_serde::{Column, ColumnBuilder, DataType, Predicate, Result, Statistics};
use parquet::basic::{ColumnOrder, Type as Physical};
use parquet::file::metadata::RowGroupMetaData;

use super::FileReader;
use super::meaning::Kind;
use super::page_index::{self, PageBounds};
use super::plan::Leaf;

/// The statistics of each page of a column, with the row that it starts at.
type Pages = Vec<(u64, Statistics)>;

impl FileReader {
    /// The rows of `group` that may meet `predicate`, in order.
    pub(super) fn possible_rows(&self, group: &RowGroupMetaData, predicate: &Predicate) -> Result<Vec<Range<u64>>> {
        let rows = group.num_rows() as u64;
        let mut whole = BTreeMap::new();
        let mut of_group = |column| whole.entry(column).or_insert_with(|| self.group_statistics(group, column)).clone();
        if !predicate.may_match(&mut of_group) {
            return Ok(Vec::new());
        }
        let mut columns = Vec::new();
        columns_in(predicate, &mut columns);
        let mut paged = BTreeMap::new();
        for column in columns {
            if let std::collections::btree_map::Entry::Vacant(entry) = paged.entry(column) {
                entry.insert(self.page_statistics(group, column)?);
            }
        }
        let mut cuts: Vec<_> = paged.values().flatten().map(|(row, _)| *row).chain([0, rows]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        let mut possible = Vec::<Range<u64>>::new();
        for &[start, end] in cuts.array_windows() {
            let mut of_page = |column| {
                let pages = &paged[&column];
                let page = pages[..pages.partition_point(|(row, _)| *row <= start)].last();
                page.map_or_else(|| of_group(column), |(_, statistics)| Some(statistics.clone()))
            };
            if predicate.may_match(&mut of_page) {
                match possible.last_mut() {
                    Some(last) if last.end == start => last.end = end,
                    _ => possible.push(start..end),
                }
            }
        }
        Ok(possible)
    }

    pub(super) fn group_statistics(&self, group: &RowGroupMetaData, column: usize) -> Option<Statistics> {
        let plan = self.plan(column)?;
        if plan.leaves.is_empty() {
            return Some(Statistics { bounds: None, may_have_nulls: true, may_have_values: false });
        }
        let leaf = plan.primitive()?;
        let stored = group.column(leaf.index).statistics()?;
        let bounds = stored.min_bytes_opt().zip(stored.max_bytes_opt());
        let bounds = bounds.filter(|_| self.is_ordered(leaf, stored.is_min_max_deprecated()));
        let nulls = stored.null_count_opt();
        Some(self.statistics(column, leaf, bounds, nulls != Some(0), nulls != Some(group.num_rows() as u64)))
    }

    fn page_statistics(&self, group: &RowGroupMetaData, column: usize) -> Result<Pages> {
        let Some(leaf) = self.plan(column).and_then(|plan| plan.primitive()) else { return Ok(Vec::new()) };
        let chunk = group.column(leaf.index);
        let pages = page_index::indexed_pages(&self.file, chunk, group.num_rows() as u64)?;
        let index = if pages.len() > 1 { page_index::column_index(&self.file, chunk)? } else { None };
        let Some(index) = index else { return Ok(Vec::new()) };
        let (stored, is_ordered) = (PageBounds::parse(&index, pages.len())?, self.is_ordered(leaf, false));
        let statistics = |page: usize| {
            let nulls = stored.null_counts.get(page).copied();
            let rows =
                pages.get(page + 1).map_or(group.num_rows() as u64, |next| next.first_row) - pages[page].first_row;
            let bounds = (is_ordered && !stored.all_null[page]).then(|| (stored.minimums[page], stored.maximums[page]));
            // Some writers also call a page null when they have no bounds for it.
            let is_all_null = stored.all_null[page] && nulls == Some(rows as i64);
            (pages[page].first_row, self.statistics(column, leaf, bounds, nulls != Some(0), !is_all_null))
        };
        Ok((0..pages.len()).map(statistics).collect())
    }

    /// Whether the leaf's bounds were taken in the order of its Hive type. Old writers compared everything as signed.
    fn is_ordered(&self, leaf: &Leaf, is_old_form: bool) -> bool {
        let file = self.metadata.file_metadata();
        let is_declared = !is_old_form && matches!(file.column_order(leaf.index), ColumnOrder::TYPE_DEFINED_ORDER(_));
        match (leaf.meaning.physical, leaf.meaning.kind) {
            (Physical::INT96, _) | (_, Kind::TimeOfDay(_) | Kind::WideDecimal(_)) => false,
            // Before it became part of Arrow, the C++ writer misordered negative decimals.
            (Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY, Kind::Decimal { .. }) => {
                is_declared && !file.created_by().is_some_and(|writer| writer.starts_with("parquet-cpp version"))
            }
            (Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY, _) | (_, Kind::Unsigned(_)) => is_declared,
            _ => true,
        }
    }

    fn statistics(
        &self,
        column: usize,
        leaf: &Leaf,
        bounds: Option<(&[u8], &[u8])>,
        has_nulls: bool,
        may_have_values: bool,
    ) -> Statistics {
        let (stored, declared) = (leaf.meaning.data_type(), &self.request.table().schema()[column].data_type);
        let keeps_order = match (&stored, declared) {
            (DataType::String | DataType::Binary, DataType::String | DataType::Binary) => true,
            _ => stored == *declared || (stored.is_numeric() && declared.is_numeric()),
        };
        let bounds = bounds.filter(|_| keeps_order).and_then(|(min, max)| decode_bounds(leaf, [min, max], declared));
        // A value that the declared type cannot hold reads as NULL. If both bounds fit, so does all between them.
        let always_fits =
            stored == *declared && !matches!(stored, DataType::Date | DataType::Timestamp | DataType::Decimal { .. });
        let is_float = matches!(stored, DataType::Float | DataType::Double);
        let all_fit = always_fits || (!is_float && bounds.as_ref().is_some_and(|bounds| bounds.nulls().is_none()));
        Statistics { bounds, may_have_nulls: has_nulls || !all_fit, may_have_values }
    }
}

fn decode_bounds(leaf: &Leaf, bounds: [&[u8]; 2], declared: &DataType) -> Option<Column> {
    let mut plain = Vec::new();
    for bound in bounds {
        match leaf.meaning.width {
            None => plain.extend((bound.len() as u32).to_le_bytes()),
            Some(width) if width != bound.len() => return None,
            Some(_) => {}
        }
        plain.extend_from_slice(bound);
    }
    let mut collector = leaf.meaning.collector();
    collector.plain(&mut Bytes::from(plain), 2, None).ok()?;
    let stored = leaf.meaning.complete(2, collector.finish(None), None);
    let restored = leaf.clock.restore(stored.clone());
    // Undoing a zone or a calendar can turn the order of two times around.
    if *declared == DataType::Timestamp && (!leaf.clock.zone.is_utc() || restored != stored) {
        return None;
    }
    let mut builder = ColumnBuilder::new(declared);
    Matching::ByName.append(&restored, &mut builder).ok()?;
    Some(builder.finish())
}

fn columns_in(predicate: &Predicate, columns: &mut Vec<usize>) {
    match predicate {
        Predicate::Compare(column, ..)
        | Predicate::In(column, _)
        | Predicate::IsNull(column)
        | Predicate::IsNotNull(column) => {
            columns.push(*column);
        }
        Predicate::And(parts) | Predicate::Or(parts) => parts.iter().for_each(|part| columns_in(part, columns)),
    }
}
