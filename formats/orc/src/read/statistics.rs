//! What a file's statistics say for sure.

use hivelet_serde::{Column, DataType, Date, Decimal, Statistics, Timestamp, Value};

use super::FileScan;
use super::plan::Node;
use super::tail::JAVA;
use crate::proto::{ColumnStatistics, TypeKind};

/// The writer versions that mended faults in the statistics, or brought one in.
const MAXIMA_MENDED: u32 = 1;
const SHORT_DECIMALS_WRONG: u32 = 6;

const NANOS: i128 = 1_000_000_000;

impl FileScan {
    /// Whether a part of the file may have a wanted row, given the statistics of its ORC columns.
    ///
    /// `in_utc` says whether its timestamps are known to be written in UTC.
    pub fn may_match(&self, in_utc: bool, mut statistics: impl FnMut(usize) -> Option<ColumnStatistics>) -> bool {
        let Some(predicate) = self.request.predicate() else { return true };
        predicate.may_match(&mut |column| {
            let Some(node) = &self.plan.stored[column] else {
                return Some(Statistics { bounds: None, may_have_nulls: true, may_have_values: false });
            };
            let declared = &self.request.table().schema()[column].data_type;
            let stored = statistics(node.id).filter(|_| !self.tail.is_encrypted(node.id))?;
            let bounds =
                self.bounds(&stored, node, declared, in_utc).filter(|_| keeps_order(&node.data_type, declared));
            // A value that the table's type cannot hold reads as NULL.
            let always_fits = node.data_type == *declared && !is_ranged(declared);
            let all_fit = always_fits || bounds.as_ref().is_some_and(|bounds| bounds.nulls().is_none());
            Some(Statistics {
                bounds,
                may_have_nulls: stored.has_null != Some(false) || !all_fit || stored.number_of_values() == 0,
                may_have_values: stored.number_of_values != Some(0) || stored.has_null != Some(true),
            })
        })
    }

    fn bounds(&self, stored: &ColumnStatistics, node: &Node, declared: &DataType, in_utc: bool) -> Option<Column> {
        let (is_java, version) = (self.tail.footer.writer() == JAVA, self.tail.postscript.writer_version());
        if version < MAXIMA_MENDED || stored.number_of_values() == 0 {
            return None;
        }
        let bounds = match node.data_type {
            DataType::Boolean => {
                let trues = *stored.booleans.as_ref()?.counts.first()?;
                [trues == stored.number_of_values(), trues > 0].map(Value::Boolean)
            }
            DataType::TinyInt | DataType::SmallInt | DataType::Int | DataType::BigInt => {
                let known = stored.integers.as_ref()?;
                [known.minimum?, known.maximum?].map(Value::BigInt)
            }
            DataType::Float | DataType::Double => {
                // A NaN, which shows in the sum, hides the values after it from the bounds.
                let known = stored.doubles.as_ref().filter(|known| known.sum.is_some_and(f64::is_finite))?;
                [known.minimum?, known.maximum?].map(Value::Double)
            }
            DataType::Decimal { precision, scale } if !is_java || version != SHORT_DECIMALS_WRONG || precision > 18 => {
                let known = stored.decimals.as_ref().filter(|_| !node.unbounded)?;
                let parse = |text: &Option<Vec<u8>>| Decimal::parse(text.as_ref()?, precision, scale);
                [parse(&known.minimum)?, parse(&known.maximum)?].map(Value::Decimal)
            }
            DataType::String | DataType::Varchar(_) if node.kind != TypeKind::Char => {
                let known = stored.strings.as_ref()?;
                // Java puts this character in the place of bytes that are not UTF-8.
                let is_exact = |text: &&[u8]| str::from_utf8(text).is_ok_and(|text| !text.contains('\u{FFFD}'));
                let ends = [known.minimum.as_deref(), known.maximum.as_deref()];
                ends.map(|end| end.filter(is_exact).map_or(Value::Null, Value::String))
            }
            DataType::Date => {
                let known = stored.dates.as_ref()?;
                let ends = [known.minimum?, known.maximum?].map(Date);
                (ends[0] >= Date::GREGORIAN_START).then_some(ends.map(Value::Date))?
            }
            DataType::Timestamp => {
                // Writers round these in different ways, and differ on which zone they are in.
                let (known, margin) =
                    (stored.timestamps.as_ref()?, if in_utc { 2 * NANOS } else { 2 * 86_400 * NANOS });
                let ends = [(known.minimum?, -margin), (known.maximum?, margin)];
                let ends = ends.map(|(millis, margin)| Timestamp(i128::from(millis) * 1_000_000 + margin));
                (ends[0] >= Timestamp::from_date(Date::GREGORIAN_START)).then_some(ends.map(Value::Timestamp))?
            }
            _ => return None,
        };
        Some(Column::collect(declared, bounds))
    }
}

/// Whether the type has fewer values than its storage.
fn is_ranged(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Decimal { .. } | DataType::Date | DataType::Timestamp)
}

/// Whether values stay between their bounds when all are converted.
fn keeps_order(stored: &DataType, declared: &DataType) -> bool {
    match (stored, declared) {
        (DataType::Varchar(_), DataType::String) | (DataType::Float, DataType::Double) => true,
        (DataType::Decimal { .. }, DataType::Decimal { .. }) => true,
        _ => stored == declared || (stored.is_integer() && declared.is_numeric()),
    }
}
