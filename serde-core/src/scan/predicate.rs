//! Conditions that a file's statistics can rule out.

use std::cmp::Ordering;

use crate::{Column, Value};

/// A condition on a table's top-level columns, each named by its index.
///
/// A constant is a column of the table column's own type. There is no NOT: state the opposite condition instead.
#[derive(Clone, Debug, PartialEq)]
pub enum Predicate {
    /// The column compares so with a constant.
    Compare(usize, Comparison, Column),
    /// The column equals one of some constants.
    In(usize, Column),
    /// The column is NULL.
    IsNull(usize),
    /// The column is not NULL.
    IsNotNull(usize),
    /// All hold.
    And(Vec<Predicate>),
    /// One holds.
    Or(Vec<Predicate>),
}

/// `=`, `<>`, `<`, `<=`, `>` or `>=`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// What is known of one column in one part of a file.
#[derive(Clone, Debug)]
pub struct Statistics {
    /// Two rows of the table column's type: no value is below the first or above the second. NULL means not known.
    pub bounds: Option<Column>,
    /// False only if surely no value is NULL.
    pub may_have_nulls: bool,
    /// False only if surely every value is NULL.
    pub may_have_values: bool,
}

impl Predicate {
    /// Whether a part of a file may hold a row that meets this condition, given what is known of its columns.
    pub fn may_match(&self, statistics: &mut dyn FnMut(usize) -> Option<Statistics>) -> bool {
        match self {
            Self::Compare(column, comparison, constant) => {
                statistics(*column).is_none_or(|known| known.may_compare(*comparison, constant.value(0)))
            }
            Self::In(column, constants) => statistics(*column)
                .is_none_or(|known| constants.iter().any(|constant| known.may_compare(Comparison::Equal, constant))),
            Self::IsNull(column) => statistics(*column).is_none_or(|known| known.may_have_nulls),
            Self::IsNotNull(column) => statistics(*column).is_none_or(|known| known.may_have_values),
            Self::And(parts) => parts.iter().all(|part| part.may_match(statistics)),
            Self::Or(parts) => parts.iter().any(|part| part.may_match(statistics)),
        }
    }
}

impl Statistics {
    fn may_compare(&self, comparison: Comparison, constant: Value<'_>) -> bool {
        if !self.may_have_values || constant.is_null() {
            return false;
        }
        let Some(bounds) = &self.bounds else { return true };
        let (low, high) = (order(bounds.value(0), constant), order(bounds.value(1), constant));
        // Bounds leave out NaN, which is unequal to every number and sorts above them all.
        let may_be_nan = matches!(constant, Value::Float(_) | Value::Double(_));
        match comparison {
            Comparison::Equal => low.is_none_or(Ordering::is_le) && high.is_none_or(Ordering::is_ge),
            Comparison::NotEqual => may_be_nan || low.is_none_or(Ordering::is_ne) || high.is_none_or(Ordering::is_ne),
            Comparison::Less => low.is_none_or(Ordering::is_lt),
            Comparison::LessOrEqual => low.is_none_or(Ordering::is_le),
            Comparison::Greater => may_be_nan || high.is_none_or(Ordering::is_gt),
            Comparison::GreaterOrEqual => may_be_nan || high.is_none_or(Ordering::is_ge),
        }
    }
}

/// `None` wherever the answer is not sure. CHAR is left out, since some formats take bounds with its padding.
fn order(bound: Value<'_>, constant: Value<'_>) -> Option<Ordering> {
    match (bound, constant) {
        (Value::Boolean(a), Value::Boolean(b)) => Some(a.cmp(&b)),
        // Writers differ on which zero is the smaller.
        (Value::Float(a), Value::Float(b)) if a != 0.0 || b != 0.0 => a.partial_cmp(&b),
        (Value::Double(a), Value::Double(b)) if a != 0.0 || b != 0.0 => a.partial_cmp(&b),
        (Value::Decimal(a), Value::Decimal(b)) if a.scale == b.scale => Some(a.unscaled.cmp(&b.unscaled)),
        (Value::String(a), Value::String(b)) | (Value::Binary(a), Value::Binary(b)) => Some(a.cmp(b)),
        (Value::Date(a), Value::Date(b)) => Some(a.cmp(&b)),
        (Value::Timestamp(a), Value::Timestamp(b)) => Some(a.cmp(&b)),
        _ => Some(bound.as_i64()?.cmp(&constant.as_i64()?)),
    }
}

#[cfg(test)]
mod tests {
    use super::Comparison::*;
    use super::*;
    use crate::DataType;

    fn may_match(data_type: &DataType, bounds: [Option<i32>; 2], comparison: Comparison, constant: i32) -> bool {
        let known = Statistics {
            bounds: Some(Column::collect(data_type, bounds)),
            may_have_nulls: false,
            may_have_values: true,
        };
        Predicate::Compare(0, comparison, Column::collect(data_type, [constant]))
            .may_match(&mut |_| Some(known.clone()))
    }

    #[test]
    fn integer_bounds_rule_out_exactly_what_no_value_meets() {
        type Holds = fn(&i32, &i32) -> bool;
        let comparisons: [(_, Holds); 6] = [
            (Equal, i32::eq),
            (NotEqual, i32::ne),
            (Less, i32::lt),
            (LessOrEqual, i32::le),
            (Greater, i32::gt),
            (GreaterOrEqual, i32::ge),
        ];
        for (comparison, holds) in comparisons {
            for (high, constant) in (1..4).flat_map(|high| (0..5).map(move |constant| (high, constant))) {
                let expected = (1..=high).any(|value| holds(&value, &constant));
                assert_eq!(may_match(&DataType::Int, [Some(1), Some(high)], comparison, constant), expected);
                assert!(may_match(&DataType::Int, [None, None], comparison, constant));
            }
        }
    }

    #[test]
    fn a_hidden_nan_may_be_above_the_bounds() {
        assert!(may_match(&DataType::Double, [Some(1), Some(2)], Greater, 5));
        assert!(!may_match(&DataType::Double, [Some(1), Some(2)], Equal, 5));
    }
}
