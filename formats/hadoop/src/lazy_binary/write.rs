//! Writing LazyBinary values.

use hivelet_serde::{Date, Decimal, Error, Result, Timestamp, Value};

use super::{LazyBinary, timestamp};
use crate::wire::{write_last_bytes, write_sized, write_text, write_vlong};

impl LazyBinary {
    pub(super) fn write_fields<'a>(
        self,
        values: impl Iterator<Item = Value<'a>>,
        output: &mut Vec<u8>,
        blame: impl Fn(usize, Error) -> Error,
    ) -> Result<()> {
        let mut present = 0;
        for (index, value) in values.enumerate() {
            if index % 8 == 0 {
                present = output.len();
                output.push(0);
            }
            output[present] |= u8::from(!value.is_null()) << (index % 8);
            self.write_next(value, output).map_err(|error| blame(index, error))?;
        }
        Ok(())
    }

    /// Writes a cell after its length, if its type has one.
    #[inline]
    fn write_next(self, value: Value<'_>, output: &mut Vec<u8>) -> Result<()> {
        match value {
            Value::String(bytes) | Value::Binary(bytes) => write_text(bytes, output),
            Value::Char(padded) => {
                write_vlong((padded.text.len() + padded.padding()) as i64, output);
                self.write_cell(value, output)?;
            }
            Value::Array(_) | Value::Map(_) | Value::Struct(_) | Value::Union(_) => {
                write_sized(output, |output| self.write_cell(value, output))?;
            }
            _ => self.write_cell(value, output)?,
        }
        Ok(())
    }

    #[inline]
    pub fn write_cell(self, value: Value<'_>, output: &mut Vec<u8>) -> Result<()> {
        match value {
            Value::Null => {}
            Value::Boolean(value) => output.push(value.into()),
            Value::TinyInt(value) => output.push(value as u8),
            Value::SmallInt(value) => output.extend(value.to_be_bytes()),
            Value::Int(value) => write_vlong(value.into(), output),
            Value::BigInt(value) => write_vlong(value, output),
            Value::Float(value) => output.extend(value.to_be_bytes()),
            Value::Double(value) => output.extend(value.to_be_bytes()),
            Value::Decimal(value) => write_decimal(value, output),
            Value::String(bytes) | Value::Binary(bytes) => output.extend_from_slice(bytes),
            Value::Char(padded) => {
                output.extend_from_slice(padded.text);
                output.resize(output.len() + padded.padding(), b' ');
            }
            Value::Date(date) => {
                let days = date.to_hybrid();
                check_round_trip(value, Date::from_hybrid(days) == date)?;
                write_vlong(days.into(), output);
            }
            Value::Timestamp(wall) => {
                let stored = self.zone.to_utc(Timestamp(wall.to_hybrid()));
                check_round_trip(value, timestamp::to_wall_clock(stored, self.zone) == Some(wall))?;
                timestamp::write(stored, output);
            }
            Value::Array(items) => self.write_items(items.len(), items.iter(), output)?,
            Value::Map(entries) => {
                if entries.keys().iter().any(|key| key.is_null()) {
                    return Err(Error::unrepresentable("a map entry whose key is NULL would not read back"));
                }
                self.write_items(entries.len(), entries.iter().flat_map(<[_; 2]>::from), output)?;
            }
            Value::Struct(fields) => self.write_fields(fields.iter(), output, |_, error| error)?,
            Value::Union(union) => {
                output.push(union.tag() as u8);
                self.write_next(union.value(), output)?;
            }
            Value::IntervalYearMonth(_) | Value::IntervalDayTime(_) => {
                return Err(Error::unrepresentable("an interval cannot be stored"));
            }
        }
        Ok(())
    }

    fn write_items<'a>(
        self,
        count: usize,
        mut values: impl Iterator<Item = Value<'a>> + Clone,
        output: &mut Vec<u8>,
    ) -> Result<()> {
        write_vlong(count as i64, output);
        let start = output.len();
        for (index, value) in values.clone().enumerate() {
            output.resize(start + index / 8 + 1, 0);
            output[start + index / 8] |= u8::from(!value.is_null()) << (index % 8);
        }
        values.try_for_each(|value| self.write_next(value, output))
    }
}

#[inline]
fn check_round_trip(value: Value<'_>, reads_back: bool) -> Result<()> {
    let cause =
        "this format's calendar lacks 5 to 14 October 1582, and a time zone's clock lacks the hours that it skips";
    if reads_back { Ok(()) } else { Err(Error::unrepresentable(format!("{value} would read back changed: {cause}"))) }
}

#[inline]
fn write_decimal(Decimal { unscaled, scale }: Decimal, output: &mut Vec<u8>) {
    let sign_bits = if unscaled < 0 { unscaled.leading_ones() } else { unscaled.leading_zeros() };
    let size = 16 - (sign_bits as usize - 1) / 8;
    output.extend([scale, size as u8]);
    match size {
        ..=8 => write_last_bytes(unscaled as i64, size, output),
        _ => output.extend_from_slice(&unscaled.to_be_bytes()[16 - size..]),
    }
}
