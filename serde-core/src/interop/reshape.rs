//! Giving a file's column the type that the table declares.

use arrow_buffer::{ArrowNativeType, ScalarBuffer};

use super::Matching;
use crate::scalar::pow10;
use crate::{Column, ColumnBuilder, DataType, Date, Error, Field, Result, Timestamp, Values};

impl Matching {
    /// Appends a file's `column` to a builder of the table's type.
    ///
    /// Struct fields that the file lacks are NULL. Widening copies at most once. Any other conversion is that of
    /// [`Slot::value`](crate::Slot::value), so a value that the table's type cannot hold is a counted NULL.
    pub fn append(self, column: &Column, builder: &mut ColumnBuilder) -> Result<()> {
        let reshaped = self.reshape(column, builder.data_type())?;
        if is_in_range(&reshaped) {
            builder.append(&reshaped);
        } else {
            reshaped.iter().for_each(|value| builder.push().value(value));
        }
        Ok(())
    }

    /// Fails unless both types are primitive, or both are nested in the same way. It looks at the top level only.
    pub fn check_shape(file: &DataType, table: &DataType) -> Result<()> {
        let same = match (file, table) {
            (DataType::Void, _) => true,
            (DataType::Union(stored), DataType::Union(declared)) => stored.len() <= declared.len(),
            _ if file.is_nested() || table.is_nested() => std::mem::discriminant(file) == std::mem::discriminant(table),
            _ => true,
        };
        if same {
            Ok(())
        } else {
            Err(Error::invalid(format!("the file holds {file} where the table declares {table}")))
        }
    }

    /// `column` with the nesting of `to`, and with its primitive types wherever no value can fail to convert.
    fn reshape(self, column: &Column, to: &DataType) -> Result<Column> {
        let (from, len) = (column.data_type(), column.len());
        if from == to {
            return Ok(column.clone());
        }
        Self::check_shape(from, to)?;
        if *from == DataType::Void || *to == DataType::Void {
            return Ok(Column::all_null(to.clone(), len));
        }
        if !to.is_nested() {
            let Some(values) = widen(column, to) else { return Ok(column.clone()) };
            return Ok(Column::from_values(to.clone(), len, values, column.nulls().cloned()));
        }
        let stored = column.children();
        let sources = match (from, to) {
            (DataType::Struct(file), DataType::Struct(table)) => self.sources(table, &file.names().collect::<Vec<_>>()),
            _ => (0..to.children().len()).map(|index| (index < stored.len()).then_some(index)).collect(),
        };
        let child = |(source, to): (Option<usize>, &DataType)| match source {
            Some(index) => self.reshape(&stored[index], to),
            None => Ok(Column::all_null(to.clone(), len)),
        };
        let children = sources.into_iter().zip(to.children()).map(child).collect::<Result<Vec<_>>>()?;
        let types = || children.iter().map(|child| child.data_type().clone());
        let reached = match to {
            DataType::Struct(table) => {
                DataType::Struct(table.names().zip(types()).map(|(name, inner)| Field::new(name, inner)).collect())
            }
            DataType::Union(_) => DataType::Union(types().collect()),
            DataType::Map(..) => DataType::map(children[0].data_type().clone(), children[1].data_type().clone()),
            _ => DataType::array(children[0].data_type().clone()),
        };
        Ok(Column::from_values(reached, len, around(column, children), column.nulls().cloned()))
    }
}

/// The storage of a nested column, with other children in it.
pub(super) fn around(column: &Column, children: impl IntoIterator<Item = Column>) -> Values {
    let mut children: Vec<_> = children.into_iter().collect();
    match column.values() {
        Values::Array { offsets, .. } => Values::Array { offsets: offsets.clone(), items: children.remove(0) },
        Values::Map { offsets, .. } => {
            Values::Map { offsets: offsets.clone(), entries: children.try_into().expect("a key and a value") }
        }
        Values::Union { tags, .. } => Values::Union { tags: tags.clone(), alternatives: children },
        _ => Values::Struct(children),
    }
}

/// The values of `column` as those of `to`, if that needs no look at each.
fn widen(column: &Column, to: &DataType) -> Option<Values> {
    use DataType::*;
    fn each<A: ArrowNativeType, B: ArrowNativeType + From<A>>(values: &[A]) -> ScalarBuffer<B> {
        values.iter().map(|&value| value.into()).collect()
    }
    Some(match (column.values(), column.data_type(), to) {
        (Values::I8(values), _, SmallInt) => Values::I16(each(values)),
        (Values::I8(values), _, Int) => Values::I32(each(values)),
        (Values::I8(values), _, BigInt) => Values::I64(each(values)),
        (Values::I16(values), _, Int) => Values::I32(each(values)),
        (Values::I16(values), _, BigInt) => Values::I64(each(values)),
        (Values::I32(values), Int, BigInt) => Values::I64(each(values)),
        (Values::I32(values), Int, Double) => Values::F64(each(values)),
        (Values::F32(values), _, Double) => Values::F64(each(values)),
        (Values::Bytes(values), _, String | Binary) => Values::Bytes(values.clone()),
        // A narrower precision is left to the check of ranges.
        (Values::I128(values), Decimal { scale: from, .. }, Decimal { scale, .. }) if from == scale => {
            Values::I128(values.clone())
        }
        (Values::I128(values), &Decimal { scale: from, .. }, &Decimal { precision, scale })
            if from < scale && wide_within(values, digits(precision.saturating_sub(scale - from))) =>
        {
            Values::I128(values.iter().map(|value| value * pow10(scale - from)).collect())
        }
        _ => return None,
    })
}

/// Whether every stored number is one that its type allows. Those under a NULL count too, which only costs time.
pub(super) fn is_in_range(column: &Column) -> bool {
    match (column.values(), column.data_type()) {
        (Values::I32(days), DataType::Date) => all_within(days, (Date::MIN.0, Date::MAX.0)),
        (Values::I128(times), DataType::Timestamp) => wide_within(times, (Timestamp::MIN.0, Timestamp::MAX.0)),
        (Values::I128(unscaled), &DataType::Decimal { precision, .. }) => wide_within(unscaled, digits(precision)),
        _ => column.children().iter().all(is_in_range),
    }
}

fn digits(precision: u8) -> (i128, i128) {
    (1 - pow10(precision), pow10(precision) - 1)
}

/// Vectors cannot compare 128 bits, but they can join them: with no value negative, none exceeds the union of all bits.
fn wide_within(values: &ScalarBuffer<i128>, (low, high): (i128, i128)) -> bool {
    let halves = values.inner().typed_data::<u64>().as_chunks().0;
    let union = halves.iter().fold([0; 2], |[a, b], [first, second]| [a | first, b | second]).map(u64::to_ne_bytes);
    let union = i128::from_ne_bytes(union.as_flattened().try_into().expect("16 bytes"));
    (0..=high).contains(&union) || all_within(values, (low, high))
}

fn all_within<T: Copy + Ord>(values: &[T], (low, high): (T, T)) -> bool {
    values.iter().fold(true, |within, &value| within & (low <= value) & (value <= high))
}
