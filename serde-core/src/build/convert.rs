//! Writing typed values into a slot, converted to its type.
#![allow(clippy::unit_arg, reason = "`Some(values.push(..))` says that the slot was written")]

use super::Slot;
use super::column::Storage;
use crate::{DataType, Date, Decimal, Timestamp, Value};

impl Slot<'_> {
    /// Writes a BOOLEAN.
    #[inline]
    pub fn boolean(self, value: bool) {
        let written = match &mut self.builder.storage {
            Storage::Boolean(values) => Some(values.push(value)),
            _ => None,
        };
        self.settle(written, || Value::Boolean(value));
    }

    /// Writes an integer of any width.
    #[inline]
    pub fn integer(self, value: i64) {
        let written = match (&mut self.builder.storage, &self.builder.data_type) {
            (Storage::I64(values), _) => Some(values.push(value)),
            (Storage::I32(values), DataType::Int) => value.try_into().ok().map(|value| values.push(value)),
            (Storage::I16(values), _) => value.try_into().ok().map(|value| values.push(value)),
            (Storage::I8(values), _) => value.try_into().ok().map(|value| values.push(value)),
            (Storage::F64(values), _) => Some(values.push(value as f64)),
            (Storage::F32(values), _) => Some(values.push(value as f32)),
            (_, DataType::Decimal { .. }) => return self.decimal(Decimal { unscaled: value.into(), scale: 0 }),
            _ => None,
        };
        self.settle(written, || Value::BigInt(value));
    }

    /// Writes a FLOAT.
    #[inline]
    pub fn float(self, value: f32) {
        match self.data_type() {
            DataType::Float | DataType::Double => self.double(value.into()),
            // Its shortest digits are the value that was meant: 0.1, not 0.10000000149.
            _ => self.text_with(|text| Value::Float(value).write_text(text)),
        }
    }

    /// Writes a DOUBLE. An integer slot drops the fraction.
    #[inline]
    pub fn double(self, value: f64) {
        let written = match (&mut self.builder.storage, &self.builder.data_type) {
            (Storage::F64(values), _) => Some(values.push(value)),
            (Storage::F32(values), _) => Some(values.push(value as f32)),
            (Storage::I128(values), &DataType::Decimal { precision, scale }) => {
                Decimal::from_f64(value, precision, scale).map(|decimal| values.push(decimal.unscaled))
            }
            (_, integer) if integer.is_integer() && (i64::MIN as f64..i64::MAX as f64).contains(&value) => {
                return self.integer(value as i64);
            }
            _ => None,
        };
        self.settle(written, || Value::Double(value));
    }

    /// Writes a DECIMAL, rounded half up to the slot's scale. An integer slot drops the fraction.
    #[inline]
    pub fn decimal(self, value: Decimal) {
        let written = match (&mut self.builder.storage, &self.builder.data_type) {
            (Storage::I128(values), &DataType::Decimal { precision, scale }) => {
                value.rescale(precision, scale).map(|decimal| values.push(decimal.unscaled))
            }
            (_, numeric) if numeric.is_numeric() => {
                return self.text_with(|text| Value::Decimal(value).write_text(text));
            }
            _ => None,
        };
        self.settle(written, || Value::Decimal(value));
    }

    /// Writes a DATE.
    #[inline]
    pub fn date(self, value: Date) {
        let written = match (&mut self.builder.storage, &self.builder.data_type) {
            _ if !value.is_in_range() => None,
            (Storage::I32(values), DataType::Date) => Some(values.push(value.0)),
            (Storage::I128(values), DataType::Timestamp) => Some(values.push(Timestamp::from_date(value).0)),
            _ => None,
        };
        self.settle(written, || Value::Date(value));
    }

    /// Writes a TIMESTAMP. A DATE slot drops the time.
    #[inline]
    pub fn timestamp(self, value: Timestamp) {
        let written = match (&mut self.builder.storage, &self.builder.data_type) {
            _ if !value.is_in_range() => None,
            (Storage::I128(values), DataType::Timestamp) => Some(values.push(value.0)),
            (Storage::I32(values), DataType::Date) => Some(values.push(value.date().0)),
            _ => None,
        };
        self.settle(written, || Value::Timestamp(value));
    }

    /// Writes any value, converted as Hive converts a file's value to its table's type.
    ///
    /// Numbers convert to one another, every primitive to and from a string, and nested values part by part, with
    /// struct fields matched by position.
    pub fn value(self, value: Value<'_>) {
        match (value, &self.builder.data_type) {
            (Value::Null, _) => {}
            (Value::Boolean(value), _) => self.boolean(value),
            (Value::TinyInt(value), _) => self.integer(value.into()),
            (Value::SmallInt(value), _) => self.integer(value.into()),
            (Value::Int(value), _) => self.integer(value.into()),
            (Value::BigInt(value), _) => self.integer(value),
            (Value::Float(value), _) => self.float(value),
            (Value::Double(value), _) => self.double(value),
            (Value::Decimal(value), _) => self.decimal(value),
            (Value::String(text) | Value::Binary(text), _) => self.text(text),
            (Value::Char(padded), _) => self.text(padded.text),
            (Value::Date(value), _) => self.date(value),
            (Value::Timestamp(value), _) => self.timestamp(value),
            (Value::Array(array), DataType::Array(_)) => {
                let mut items = self.array();
                array.iter().for_each(|item| items.push().value(item));
            }
            (Value::Map(map), DataType::Map(..)) => {
                let mut entries = self.map();
                for (key, value) in map.iter() {
                    let (key_slot, value_slot) = entries.push();
                    key_slot.value(key);
                    value_slot.value(value);
                }
            }
            (Value::Struct(values), DataType::Struct(_)) => {
                let mut fields = self.fields();
                for (index, value) in values.iter().enumerate() {
                    if let Some(slot) = fields.field(index) {
                        slot.value(value);
                    }
                }
            }
            (Value::Union(union), DataType::Union(alternatives)) if union.tag() < alternatives.len() => {
                self.alternative(union.tag()).value(union.value());
            }
            _ => {
                let written = match (value, &mut self.builder.storage, &self.builder.data_type) {
                    (Value::IntervalYearMonth(months), Storage::I32(values), DataType::IntervalYearMonth) => {
                        Some(values.push(months.0))
                    }
                    (Value::IntervalDayTime(nanos), Storage::I128(values), DataType::IntervalDayTime) => {
                        Some(values.push(nanos.0))
                    }
                    _ => None,
                };
                self.settle(written, || value);
            }
        }
    }

    #[inline(always)]
    fn settle<'v>(self, written: Option<()>, value: impl FnOnce() -> Value<'v>) {
        match written {
            Some(()) => self.builder.filled += 1,
            None => self.print_or_reject(value()),
        }
    }

    #[inline(never)]
    fn print_or_reject(self, value: Value<'_>) {
        if self.data_type().is_text() {
            self.text_with(|text| value.write_text(text));
        } else {
            self.reject(value.to_string().as_bytes());
        }
    }
}
