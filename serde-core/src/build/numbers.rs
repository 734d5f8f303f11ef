//! Filling a column from numbers that need no parsing: the inner loops of the binary row formats.

use std::ops::RangeInclusive;

use super::batch::{LANES, Mask};
use super::column::{Storage, append};
use super::{ColumnBuilder, Slot};
use crate::{DataType, Date, scalar};

impl ColumnBuilder {
    /// Appends a value for each of `rows`, in a loop made for the column's type.
    ///
    /// `read` gives `Some(None)` for NULL, or the number that the column stores: an integer, a DECIMAL's digits at the
    /// column's scale, days or nanoseconds since 1970, a FLOAT's or DOUBLE's bits, or 0 and 1 for a BOOLEAN. A row for
    /// which it gives `None`, or a number that the type cannot hold, is left to `other`, as are all rows of other types.
    #[inline]
    pub fn extend_numbers(
        &mut self,
        rows: &[u32],
        read: impl Fn(u32) -> Option<Option<i64>>,
        other: &mut dyn FnMut(u32, Slot<'_>),
    ) {
        let load = &|rows: &[u32], range: &RangeInclusive<i64>, numbers: &mut [i64; LANES]| {
            let (mut nulls, mut done, least, most) = (0, Mask::MAX, *range.start(), *range.end());
            for (lane, &row) in (0..LANES).zip(rows) {
                match read(row) {
                    Some(Some(number)) if least <= number && number <= most => numbers[lane] = number,
                    Some(None) => (numbers[lane], nulls) = (0, nulls | 1 << lane),
                    _ => {
                        std::hint::cold_path();
                        done ^= 1 << lane;
                    }
                }
            }
            (nulls, done)
        };
        Loader { rows, load, other }.append_to(self);
    }
}

/// Reads a number into each row's lane, and gives the lanes that are NULL and those that it could read.
type Load<'a> = dyn Fn(&[u32], &RangeInclusive<i64>, &mut [i64; LANES]) -> (Mask, Mask) + 'a;

struct Loader<'a> {
    rows: &'a [u32],
    load: &'a Load<'a>,
    other: &'a mut dyn FnMut(u32, Slot<'_>),
}

impl Loader<'_> {
    fn append_to(self, builder: &mut ColumnBuilder) {
        const ANY: RangeInclusive<i64> = i64::MIN..=i64::MAX;
        let signed = |bits: u32| i64::MIN >> (64 - bits)..=i64::MAX >> (64 - bits);
        builder.resize(builder.len);
        builder.reserve(self.rows.len());
        match builder.data_type {
            DataType::Boolean => self.run(builder, append!(Boolean), ANY, |number| number != 0),
            DataType::TinyInt => self.run(builder, append!(I8), signed(8), |number| number as i8),
            DataType::SmallInt => self.run(builder, append!(I16), signed(16), |number| number as i16),
            DataType::Int => self.run(builder, append!(I32), signed(32), |number| number as i32),
            DataType::BigInt => self.run(builder, append!(I64), ANY, |number| number),
            DataType::Float => self.run(builder, append!(F32), ANY, |bits| f32::from_bits(bits as u32)),
            DataType::Double => self.run(builder, append!(F64), ANY, |bits| f64::from_bits(bits as u64)),
            DataType::Decimal { precision, .. } => {
                let largest = (scalar::pow10(precision) - 1).try_into().unwrap_or(i64::MAX);
                self.run(builder, append!(I128), -largest..=largest, i128::from);
            }
            DataType::Date => {
                self.run(builder, append!(I32), Date::MIN.0.into()..=Date::MAX.0.into(), |days| days as i32)
            }
            DataType::Timestamp => self.run(builder, append!(I128), ANY, i128::from),
            _ => self.rows.iter().for_each(|&row| (self.other)(row, builder.push())),
        }
    }

    fn run<T: Copy + Default>(
        self,
        builder: &mut ColumnBuilder,
        append: fn(&mut Storage, &[T]),
        range: RangeInclusive<i64>,
        convert: impl Fn(i64) -> T,
    ) {
        let (mut numbers, mut values) = ([0; LANES], [T::default(); LANES]);
        for rows in self.rows.chunks(LANES) {
            let (nulls, done) = (self.load)(rows, &range, &mut numbers);
            values.iter_mut().zip(&numbers).for_each(|(value, &number)| *value = convert(number));
            builder.append_lanes(rows, &values, nulls, done, append, self.other);
        }
    }
}
