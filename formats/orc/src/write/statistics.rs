//! The statistics of a row group, a stripe or a file.

use hivelet_serde::{DataType, Decimal};
use prost::Message;

use crate::proto::*;

/// Longer strings are stated by shorter ones that bound them.
const MAX_BOUND: usize = 1024;

/// What is known of a column's values. Its type decides which fields are in use.
#[derive(Clone)]
pub struct Summary {
    pub count: u64,
    pub has_null: bool,
    /// The least and the greatest integer, decimal, date or timestamp.
    exact: Option<(i128, i128)>,
    /// The sum of numbers, lengths or trues, unless it overflowed.
    sum: Option<i128>,
    /// NaN until there is another value.
    float: (f64, f64),
    float_sum: f64,
    text: Option<(Vec<u8>, Vec<u8>)>,
}

impl Default for Summary {
    fn default() -> Self {
        Self {
            count: 0,
            has_null: false,
            exact: None,
            sum: Some(0),
            float: (f64::NAN, f64::NAN),
            float_sum: 0.0,
            text: None,
        }
    }
}

impl Summary {
    pub fn add_to_sum(&mut self, amount: Option<i128>) {
        self.sum = self.sum.zip(amount).and_then(|(sum, amount)| sum.checked_add(amount));
    }

    fn widen(&mut self, range: Option<(i128, i128)>) {
        self.exact = self.exact.into_iter().chain(range).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }

    pub fn add_exact<T: Copy + Ord + Into<i128>>(&mut self, values: &[T]) {
        let Some(&first) = values.first() else { return };
        let (low, high) = values.iter().fold((first, first), |(low, high), &value| (low.min(value), high.max(value)));
        let (low, high) = (low.into(), high.into());
        self.widen(Some((low, high)));
        let fits = low.checked_mul(values.len() as i128).and(high.checked_mul(values.len() as i128)).is_some();
        self.add_to_sum(fits.then(|| values.iter().map(|&value| value.into()).sum()));
    }

    pub fn add_floats(&mut self, values: impl Iterator<Item = f64>) {
        for value in values {
            self.float = (self.float.0.min(value), self.float.1.max(value));
            self.float_sum += value;
        }
    }

    #[inline]
    pub fn add_text(&mut self, text: &[u8]) {
        let text = &text[..text.len().min(MAX_BOUND + 1)];
        let (low, high) = self.text.get_or_insert_with(|| (text.to_vec(), text.to_vec()));
        // The first byte mostly settles it, with no call.
        if text.first() <= low.first() && *text < **low {
            text.clone_into(low);
        } else if text.first() >= high.first() && *text > **high {
            text.clone_into(high);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.has_null |= other.has_null;
        self.widen(other.exact);
        self.add_to_sum(other.sum);
        self.float = (self.float.0.min(other.float.0), self.float.1.max(other.float.1));
        self.float_sum += other.float_sum;
        if let Some((low, high)) = &other.text {
            self.add_text(low);
            self.add_text(high);
        }
    }

    /// The encoded [`ColumnStatistics`] of a column of this type.
    pub fn encode(&self, data_type: &DataType) -> Vec<u8> {
        let mut message = ColumnStatistics {
            number_of_values: Some(self.count),
            has_null: Some(self.has_null),
            ..ColumnStatistics::default()
        };
        let ends = [self.exact.map(|range| range.0), self.exact.map(|range| range.1)];
        let sum = self.sum.and_then(|sum| i64::try_from(sum).ok());
        match *data_type {
            DataType::Boolean => message.booleans = Some(BucketStatistics { counts: vec![sum.unwrap_or(0) as u64] }),
            DataType::TinyInt | DataType::SmallInt | DataType::Int | DataType::BigInt => {
                let [minimum, maximum] = ends.map(|end| end.map(|end| end as i64));
                message.integers = Some(IntegerStatistics { minimum, maximum, sum });
            }
            DataType::Float | DataType::Double => {
                // Java sorts -0.0 below 0.0, and either may stand for both here.
                let bound = |value: f64, zero| (self.count > 0).then_some(if value == 0.0 { zero } else { value });
                let (minimum, maximum) = (bound(self.float.0, -0.0), bound(self.float.1, 0.0));
                message.doubles = Some(DoubleStatistics { minimum, maximum, sum: Some(self.float_sum) });
            }
            DataType::Decimal { scale, .. } => {
                let text = |unscaled| {
                    let mut text = Vec::new();
                    Decimal { unscaled, scale }.normalize().write_text(&mut text);
                    text
                };
                let [minimum, maximum] = ends.map(|end| end.map(text));
                let sum = self.sum.filter(|sum| sum.unsigned_abs() < 10_u128.pow(38)).map(text);
                message.decimals = Some(DecimalStatistics { minimum, maximum, sum });
            }
            DataType::Date => {
                let [minimum, maximum] = ends.map(|end| end.map(|end| end as i32));
                message.dates = Some(DateStatistics { minimum, maximum });
            }
            DataType::Timestamp => {
                let [minimum, maximum] = ends.map(|end| end.map(|end| end.div_euclid(1_000_000) as i64));
                let [minimum_nanos, maximum_nanos] =
                    ends.map(|end| end.map(|end| end.rem_euclid(1_000_000) as i32 + 1));
                message.timestamps = Some(TimestampStatistics { minimum, maximum, minimum_nanos, maximum_nanos });
            }
            DataType::Binary => message.binaries = Some(BinaryStatistics { sum }),
            // Readers take string statistics with no bounds for a column of NULLs, so they have both or are left out.
            DataType::String | DataType::Char(_) | DataType::Varchar(_) => {
                message.strings = match &self.text {
                    None => Some(StringStatistics::default()),
                    Some((low, high)) => upper_bound(high).map(|maximum| StringStatistics {
                        minimum: Some(valid_start(low).into()),
                        maximum: Some(maximum.into()),
                        sum,
                    }),
                };
            }
            _ => {}
        }
        message.encode_to_vec()
    }
}

/// The longest start of `text` that may be a bound: short, and UTF-8.
fn valid_start(text: &[u8]) -> &str {
    text[..text.len().min(MAX_BOUND)].utf8_chunks().next().map_or("", |chunk| chunk.valid())
}

/// `text` if it may be a bound, or else one that is above all that starts as it does.
fn upper_bound(text: &[u8]) -> Option<String> {
    let start = valid_start(text);
    if start.len() == text.len() {
        return Some(start.to_owned());
    }
    start
        .char_indices()
        .rev()
        .find_map(|(at, last)| Some(format!("{}{}", &start[..at], char::from_u32(last as u32 + 1)?)))
}
