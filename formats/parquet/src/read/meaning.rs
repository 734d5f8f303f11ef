//! What a leaf's stored values stand for, and how each becomes a Hive value.

use arrow_buffer::ScalarBuffer;
use hivelet_serde::interop::{self, Clock};
use hivelet_serde::scalar::NANOS_PER_DAY;
use hivelet_serde::{Column, ColumnBuilder, DataType, Result, Slot, Value, Values};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::schema::types::Type;

use super::footer::Clocks;
use super::values::{Collector, Fixed, Strings};
use crate::{EPOCH_JULIAN_DAY, damaged};

/// A leaf's physical type and annotation.
#[derive(Clone, Copy)]
pub struct Meaning {
    pub physical: Physical,
    /// How many bytes a plain value takes, unless each has its own length.
    pub width: Option<usize>,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Just what the physical type says.
    Bare,
    Void,
    Signed(u8),
    Unsigned(u8),
    Decimal {
        precision: u8,
        scale: u8,
    },
    /// A decimal of more digits than Hive's, with its scale.
    WideDecimal(usize),
    Half,
    Text,
    Uuid,
    Date,
    /// With the nanoseconds in its unit.
    TimeOfDay(i64),
    Timestamp {
        unit: i64,
        is_instant: bool,
    },
}

impl Meaning {
    pub fn of(leaf: &Type) -> Result<Self> {
        use ConvertedType::*;
        let &Type::PrimitiveType { physical_type: physical, type_length, scale, precision, .. } = leaf else {
            unreachable!("a leaf is primitive")
        };
        let width = match physical {
            Physical::BYTE_ARRAY => None,
            Physical::BOOLEAN => Some(1),
            Physical::INT32 | Physical::FLOAT => Some(4),
            Physical::INT64 | Physical::DOUBLE => Some(8),
            Physical::INT96 => Some(12),
            Physical::FIXED_LEN_BYTE_ARRAY if type_length > 0 => Some(type_length as usize),
            Physical::FIXED_LEN_BYTE_ARRAY => return Err(damaged("a column's values have no length")),
        };
        let nanos_in = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        };
        let info = leaf.get_basic_info();
        // The library has checked that the annotation suits the physical type, and filled in the old form from the new.
        let kind = match (info.logical_type_ref(), info.converted_type()) {
            (Some(LogicalType::Unknown), _) => Kind::Void,
            (Some(LogicalType::Float16), _) => Kind::Half,
            (Some(LogicalType::Uuid), _) => Kind::Uuid,
            (Some(LogicalType::Time(time)), _) => Kind::TimeOfDay(nanos_in(&time.unit)),
            (Some(LogicalType::Timestamp(time)), _) => {
                Kind::Timestamp { unit: nanos_in(&time.unit), is_instant: time.is_adjusted_to_u_t_c }
            }
            (_, UTF8 | ENUM | JSON) => Kind::Text,
            (_, DECIMAL) if precision <= 38 => Kind::Decimal { precision: precision as u8, scale: scale as u8 },
            (_, DECIMAL) if precision <= 76 => Kind::WideDecimal(scale as usize),
            (_, DATE) => Kind::Date,
            (_, TIME_MILLIS) => Kind::TimeOfDay(1_000_000),
            (_, TIME_MICROS) => Kind::TimeOfDay(1_000),
            (_, TIMESTAMP_MILLIS) => Kind::Timestamp { unit: 1_000_000, is_instant: true },
            (_, TIMESTAMP_MICROS) => Kind::Timestamp { unit: 1_000, is_instant: true },
            (_, INT_8) => Kind::Signed(8),
            (_, INT_16) => Kind::Signed(16),
            (_, UINT_8) => Kind::Unsigned(8),
            (_, UINT_16) => Kind::Unsigned(16),
            (_, UINT_32) => Kind::Unsigned(32),
            (_, UINT_64) => Kind::Unsigned(64),
            _ => Kind::Bare,
        };
        Ok(Self { physical, width, kind })
    }

    pub fn data_type(self) -> DataType {
        match (self.kind, self.physical) {
            (Kind::Void, _) => DataType::Void,
            (Kind::Signed(8), _) => DataType::TinyInt,
            (Kind::Signed(_) | Kind::Unsigned(8), _) => DataType::SmallInt,
            (Kind::Unsigned(16), _) | (Kind::Bare, Physical::INT32) => DataType::Int,
            (Kind::Unsigned(32), _) | (Kind::Bare, Physical::INT64) => DataType::BigInt,
            (Kind::Unsigned(_), _) => DataType::Decimal { precision: 20, scale: 0 },
            (Kind::Decimal { precision, scale }, _) => DataType::Decimal { precision, scale },
            (Kind::Half, _) | (Kind::Bare, Physical::FLOAT) => DataType::Float,
            (Kind::Text | Kind::Uuid | Kind::TimeOfDay(_) | Kind::WideDecimal(_), _) => DataType::String,
            (Kind::Date, _) => DataType::Date,
            (Kind::Timestamp { .. }, _) | (Kind::Bare, Physical::INT96) => DataType::Timestamp,
            (Kind::Bare, Physical::BOOLEAN) => DataType::Boolean,
            (Kind::Bare, Physical::DOUBLE) => DataType::Double,
            (Kind::Bare, _) => DataType::Binary,
        }
    }

    pub fn clock(self, clocks: Clocks) -> Clock {
        match self.kind {
            Kind::Bare if self.physical == Physical::INT96 => clocks.int96,
            Kind::Timestamp { is_instant: true, .. } => clocks.standard,
            Kind::Date | Kind::Timestamp { .. } => Clock { hybrid: clocks.standard.hybrid, ..Clock::default() },
            _ => Clock::default(),
        }
    }

    /// What gathers this leaf's values. [`complete`](Self::complete) makes a column of them.
    pub fn collector(self) -> Box<dyn Collector> {
        use Physical::*;
        let (int, long) = (i32::from_le_bytes, i64::from_le_bytes);
        macro_rules! big_endian {
            ($($width:literal)*) => {
                match self.width {
                    $(Some($width) => Fixed::boxed(Values::I128, from_big_endian::<$width>),)*
                    width => Strings::boxed(width),
                }
            };
        }
        match (self.physical, self.kind) {
            (BOOLEAN, _) => Fixed::boxed(booleans, |[byte]| byte),
            (INT32, Kind::Signed(8)) => Fixed::boxed(Values::I8, move |bytes| int(bytes) as i8),
            (INT32, Kind::Signed(_)) => Fixed::boxed(Values::I16, move |bytes| int(bytes) as i16),
            (INT32, Kind::Unsigned(8)) => Fixed::boxed(Values::I16, move |bytes| (int(bytes) as u8).into()),
            (INT32, Kind::Unsigned(16)) => Fixed::boxed(Values::I32, move |bytes| (int(bytes) as u16).into()),
            (INT32, Kind::Unsigned(_) | Kind::TimeOfDay(_)) => {
                Fixed::boxed(Values::I64, move |bytes| (int(bytes) as u32).into())
            }
            (INT32, Kind::Decimal { .. }) => Fixed::boxed(Values::I128, move |bytes| int(bytes).into()),
            (INT32, _) => Fixed::boxed(Values::I32, int),
            (INT64, Kind::Unsigned(_)) => Fixed::boxed(Values::I128, move |bytes| (long(bytes) as u64).into()),
            (INT64, Kind::Decimal { .. }) => Fixed::boxed(Values::I128, move |bytes| long(bytes).into()),
            (INT64, Kind::Timestamp { unit, .. }) => {
                Fixed::boxed(Values::I128, move |bytes| i128::from(long(bytes)) * i128::from(unit))
            }
            (INT64, _) => Fixed::boxed(Values::I64, long),
            (INT96, _) => Fixed::boxed(Values::I128, from_int96),
            (FLOAT, _) => Fixed::boxed(Values::F32, f32::from_le_bytes),
            (DOUBLE, _) => Fixed::boxed(Values::F64, f64::from_le_bytes),
            (_, Kind::Half) => Fixed::boxed(Values::F32, |bytes| half::f16::from_le_bytes(bytes).to_f32()),
            (_, Kind::Decimal { .. }) => big_endian!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16),
            _ => Strings::boxed(self.width),
        }
    }

    /// The column of what the [`collector`](Self::collector) gathered.
    pub fn complete(self, len: usize, values: Values, nulls: Option<arrow_buffer::NullBuffer>) -> Column {
        let each = |stored: DataType, values, nulls, write: &dyn Fn(Value<'_>, Slot<'_>)| {
            let mut builder = ColumnBuilder::new(&self.data_type());
            for value in Column::from_values(stored, len, values, nulls).iter() {
                let slot = builder.push();
                if !value.is_null() {
                    write(value, slot);
                }
            }
            builder.finish()
        };
        fn bytes(value: Value<'_>) -> &[u8] {
            value.as_bytes().unwrap_or_default()
        }
        match (self.kind, &values) {
            (Kind::Void, _) => Column::all_null(DataType::Void, len),
            (Kind::Decimal { scale, .. }, Values::Bytes(_)) => each(DataType::Binary, values, nulls, &|value, slot| {
                interop::write_big_endian_decimal(bytes(value), scale.into(), slot);
            }),
            (Kind::WideDecimal(scale), _) => each(DataType::Binary, values, nulls, &|value, slot| {
                interop::write_big_endian_decimal(bytes(value), scale, slot);
            }),
            (Kind::Uuid, _) => {
                each(DataType::Binary, values, nulls, &|value, slot| interop::write_uuid(bytes(value), slot))
            }
            (Kind::TimeOfDay(unit), _) => each(DataType::BigInt, values, nulls, &|value, slot| {
                interop::write_time_of_day(value.as_i64().unwrap_or(0), unit, slot);
            }),
            _ => Column::from_values(self.data_type(), len, values, nulls),
        }
    }
}

fn booleans(bytes: ScalarBuffer<u8>) -> Values {
    Values::Boolean(hivelet_serde::bits::test_each(&bytes, |byte| byte != 0))
}

#[inline]
fn from_big_endian<const WIDTH: usize>(bytes: [u8; WIDTH]) -> i128 {
    let wide = i128::from_be_bytes(std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0)));
    wide >> (128 - 8 * WIDTH)
}

#[inline]
fn from_int96([nanos @ .., a, b, c, d]: [u8; 12]) -> i128 {
    let days = i64::from(i32::from_le_bytes([a, b, c, d])) - i64::from(EPOCH_JULIAN_DAY);
    i128::from(days) * i128::from(NANOS_PER_DAY) + i128::from(i64::from_le_bytes(nanos))
}
