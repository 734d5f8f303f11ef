//! Reading LazyBinary values.
//!
//! A *cell* is a value's bytes without the length that precedes some types.

use hivelet_serde::{DataType, Date, Decimal, Error, Result, Slot, StructWriter};

use super::{LazyBinary, timestamp};
use crate::wire::{Cursor, big_endian, vlong_size};

/// Takes the next cell.
#[inline(always)]
fn cell<'a>(input: &mut Cursor<'a>, data_type: &DataType) -> Result<&'a [u8]> {
    let size = match data_type {
        DataType::String | DataType::Char(_) | DataType::Varchar(_) | DataType::Binary => return input.text(),
        DataType::Array(_) | DataType::Map(..) | DataType::Struct(_) | DataType::Union(_) => return input.sized(),
        DataType::Int | DataType::BigInt | DataType::Date => vlong_size(input.0.first().copied().unwrap_or(0)),
        DataType::Decimal { .. } => bytes_taken(*input, |input| input.vlong().and_then(|_| input.text()))?,
        DataType::Timestamp => bytes_taken(*input, timestamp::read)?,
        DataType::Boolean | DataType::TinyInt => 1,
        DataType::SmallInt => 2,
        DataType::Float => 4,
        DataType::Double => 8,
        DataType::Void | DataType::IntervalYearMonth | DataType::IntervalDayTime => 0,
    };
    input.take(size)
}

#[inline(always)]
fn bytes_taken<'a, T>(mut input: Cursor<'a>, read: impl FnOnce(&mut Cursor<'a>) -> Result<T>) -> Result<usize> {
    let before = input.0.len();
    read(&mut input).map(|_| before - input.0.len())
}

/// Visits the cell of each field that is not NULL. A byte of presence bits precedes each eight fields, and a record
/// may end early because its table has since gained columns.
#[inline(always)]
pub fn for_each_field<'a, 't>(
    mut input: Cursor<'a>,
    types: impl Iterator<Item = &'t DataType>,
    mut visit: impl FnMut(usize, &'a [u8]) -> Result<()>,
) -> Result<()> {
    let mut present = 0;
    for (index, data_type) in types.enumerate() {
        if index % 8 == 0 {
            let Some(&bits) = input.0.split_off_first() else { break };
            present = bits;
        }
        if present >> (index % 8) & 1 == 1 {
            visit(index, cell(&mut input, data_type)?)?;
        }
    }
    Ok(())
}

/// The count of a list's items or a map's entries, and whether each of its values is present.
fn presence<'a>(input: &mut Cursor<'a>, per_item: usize) -> Result<(usize, impl Fn(usize) -> bool + use<'a>)> {
    let count = input.length()?;
    let bits = input.take(count.saturating_mul(per_item).div_ceil(8))?;
    Ok((count, move |index: usize| bits[index / 8] >> (index % 8) & 1 == 1))
}

#[inline(always)]
fn read_date(input: &mut Cursor<'_>, slot: Slot<'_>) -> Result<()> {
    let days = input.vlong()?;
    match i32::try_from(days).map(Date::from_hybrid) {
        Ok(date) if date.is_in_range() => slot.date(date),
        _ => slot.reject(format!("day {days}").as_bytes()),
    }
    Ok(())
}

/// The scale, then the digits in two's complement, big-endian.
#[inline(always)]
fn read_decimal(input: &mut Cursor<'_>, slot: Slot<'_>) -> Result<()> {
    let (scale, size) = (input.vlong()?, input.length()?);
    let (rest, digits) = (input.0, input.take(size)?);
    let unscaled = match size {
        1..=8 => ((big_endian(rest, size) << (64 - 8 * size)) as i64 >> (64 - 8 * size)).into(),
        9..=16 => digits[1..].iter().fold(i128::from(digits[0] as i8), |number, &byte| number << 8 | i128::from(byte)),
        _ => return Err(Error::malformed(format!("the data is damaged: a decimal has {size} bytes"))),
    };
    match u8::try_from(scale) {
        Ok(scale @ ..=38) => slot.decimal(Decimal { unscaled, scale }),
        // Hive 1 kept trailing zeros in a negative scale.
        _ => slot.text(format!("{unscaled}E{}", scale.saturating_neg()).as_bytes()),
    }
    Ok(())
}

impl LazyBinary {
    pub(super) fn read_fields(self, record: &[u8], fields: &mut StructWriter<'_>) -> Result<()> {
        let types = fields.schema().iter().map(|field| &field.data_type);
        for_each_field(Cursor(record), types, |index, cell| {
            fields.field(index).map_or(Ok(()), |slot| self.read_cell(cell, slot))
        })
    }

    fn read_next(self, input: &mut Cursor<'_>, slot: Slot<'_>) -> Result<()> {
        self.read_cell(cell(input, slot.data_type())?, slot)
    }

    pub(super) fn read_cell(self, bytes: &[u8], slot: Slot<'_>) -> Result<()> {
        let input = &mut Cursor(bytes);
        match slot.data_type() {
            DataType::Boolean => slot.boolean(input.byte()? != 0),
            DataType::TinyInt => slot.integer(i8::from_be_bytes(input.array()?).into()),
            DataType::SmallInt => slot.integer(i16::from_be_bytes(input.array()?).into()),
            DataType::Int | DataType::BigInt => slot.integer(input.vlong()?),
            DataType::Float => slot.float(f32::from_be_bytes(input.array()?)),
            DataType::Double => slot.double(f64::from_be_bytes(input.array()?)),
            DataType::Decimal { .. } => read_decimal(input, slot)?,
            DataType::Date => read_date(input, slot)?,
            DataType::Timestamp => match timestamp::to_wall_clock(timestamp::read(input)?, self.zone) {
                Some(timestamp) => slot.timestamp(timestamp),
                None => slot.reject(b"a time outside the years 1 to 9999"),
            },
            DataType::String | DataType::Char(_) | DataType::Varchar(_) | DataType::Binary => {
                slot.text(input.take(bytes.len())?)
            }
            DataType::Array(_) => {
                let ((count, is_present), mut items) = (presence(input, 1)?, slot.array());
                for index in 0..count {
                    let item = items.push();
                    if is_present(index) {
                        self.read_next(input, item)?;
                    }
                }
            }
            DataType::Map(key_type, value_type) => {
                let (key_type, value_type) = (key_type.clone(), value_type.clone());
                let ((count, is_present), mut entries) = (presence(input, 2)?, slot.map());
                for index in 0..count {
                    let key = is_present(2 * index).then(|| cell(input, &key_type)).transpose()?;
                    let value = is_present(2 * index + 1).then(|| cell(input, &value_type)).transpose()?;
                    let mut key_read = Ok(());
                    let slot =
                        entries.insert_if_new(|slot| key_read = key.map_or(Ok(()), |key| self.read_cell(key, slot)));
                    key_read?;
                    slot.zip(value).map_or(Ok(()), |(slot, value)| self.read_cell(value, slot))?;
                }
            }
            DataType::Struct(_) => self.read_fields(input.take(bytes.len())?, &mut slot.fields())?,
            DataType::Union(alternatives) => {
                let tag = usize::from(input.byte()?);
                if tag >= alternatives.len() {
                    return Err(Error::malformed(format!("the data is damaged: the union has no alternative {tag}")));
                }
                let value = slot.alternative(tag);
                if !input.is_empty() {
                    self.read_next(input, value)?;
                }
            }
            DataType::Void | DataType::IntervalYearMonth | DataType::IntervalDayTime => {}
        }
        input.end()
    }
}
