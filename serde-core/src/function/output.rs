//! The Rust types that a function of one row may return.

use arrow_buffer::BooleanBuffer;

use crate::{DataType, Date, IntervalDayTime, IntervalYearMonth, Result, Timestamp, Values};

/// A value, perhaps inside `Option` for NULL and `Result` for an error.
pub trait Outcome: 'static {
    /// What is inside.
    type Value;

    /// Spells out all three cases.
    fn outcome(self) -> Result<Option<Self::Value>>;
}

impl Outcome for () {
    type Value = ();

    #[inline(always)]
    fn outcome(self) -> Result<Option<()>> {
        Ok(Some(()))
    }
}

impl<T: Outcome> Outcome for Option<T> {
    type Value = T::Value;

    #[inline(always)]
    fn outcome(self) -> Result<Option<T::Value>> {
        self.map_or(Ok(None), T::outcome)
    }
}

impl<T: Outcome> Outcome for Result<T> {
    type Value = T::Value;

    #[inline(always)]
    fn outcome(self) -> Result<Option<T::Value>> {
        self?.outcome()
    }
}

/// A result of fixed size. An `i128` is the digits of a DECIMAL, whose type the function must name.
pub trait Fixed: Copy + Default + Outcome<Value = Self> {
    /// Its type, unless the function names another with the same storage.
    const DATA_TYPE: DataType;

    /// The storage of a column of these.
    fn store(values: Vec<Self>) -> Values;
}

macro_rules! fixed {
    ($($rust:ty => $hive:expr, |$values:ident| $store:expr;)*) => {$(
        impl Outcome for $rust {
            type Value = Self;

            #[inline(always)]
            fn outcome(self) -> Result<Option<Self>> {
                Ok(Some(self))
            }
        }

        impl Fixed for $rust {
            const DATA_TYPE: DataType = $hive;

            fn store($values: Vec<Self>) -> Values {
                $store
            }
        }
    )*};
}
fixed! {
    bool => DataType::Boolean, |values| Values::Boolean(BooleanBuffer::collect_bool(values.len(), |row| values[row]));
    i8 => DataType::TinyInt, |values| Values::I8(values.into());
    i16 => DataType::SmallInt, |values| Values::I16(values.into());
    i32 => DataType::Int, |values| Values::I32(values.into());
    i64 => DataType::BigInt, |values| Values::I64(values.into());
    i128 => DataType::Decimal { precision: 38, scale: 0 }, |values| Values::I128(values.into());
    f32 => DataType::Float, |values| Values::F32(values.into());
    f64 => DataType::Double, |values| Values::F64(values.into());
    Date => DataType::Date, |values| Values::I32(values.iter().map(|value| value.0).collect());
    Timestamp => DataType::Timestamp, |values| Values::I128(values.iter().map(|value| value.0).collect());
    IntervalYearMonth => DataType::IntervalYearMonth, |values| Values::I32(values.iter().map(|value| value.0).collect());
    IntervalDayTime => DataType::IntervalDayTime, |values| Values::I128(values.iter().map(|value| value.0).collect());
}
