//! Any Arrow array as a column.

use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, IntervalYearMonthType};
use arrow_array::{Array, ArrayRef, RecordBatch, UInt32Array, UnionArray};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{DataType as Arrow, Fields, IntervalUnit, TimeUnit};

use crate::types::physical::list_item;
use crate::{
    Block, Column, ColumnBuilder, DataType, Error, Field, Location, MAX_NESTING, Result, Schema, Values, limits,
};

/// The Hive type that holds every value of an Arrow type.
///
/// | Arrow | Hive |
/// |---|---|
/// | unsigned integers | the next wider integer; DECIMAL(20,0) for 64 bits |
/// | timestamp with a zone | TIMESTAMP, in UTC |
/// | time of day, decimal of over 38 digits | STRING |
/// | duration, year-month interval | BIGINT or INT: the count of its unit |
/// | dictionary, run-end encoding | the type of the values |
pub fn hive_type(arrow: &Arrow) -> Result<DataType> {
    type_at(arrow, 0)
}

/// The Hive columns of an Arrow schema's fields.
pub fn hive_schema(fields: &Fields) -> Result<Schema> {
    schema_at(fields, 0)
}

fn schema_at(fields: &Fields, depth: usize) -> Result<Schema> {
    let field = |field: &arrow_schema::FieldRef| {
        let data_type = type_at(field.data_type(), depth).map_err(|error| error.in_column(field.name()))?;
        Ok(Field::new(field.name(), data_type))
    };
    fields.iter().map(field).collect()
}

fn type_at(arrow: &Arrow, depth: usize) -> Result<DataType> {
    use Arrow::*;
    if depth > MAX_NESTING {
        return Err(limits::type_too_deep());
    }
    let inner = |arrow| type_at(arrow, depth + 1);
    Ok(match arrow {
        Null => DataType::Void,
        Boolean => DataType::Boolean,
        Int8 => DataType::TinyInt,
        Int16 | UInt8 => DataType::SmallInt,
        Int32 | UInt16 | Interval(IntervalUnit::YearMonth) => DataType::Int,
        Int64 | UInt32 | Duration(_) => DataType::BigInt,
        UInt64 => DataType::Decimal { precision: 20, scale: 0 },
        Float16 | Float32 => DataType::Float,
        Float64 => DataType::Double,
        &(Decimal32(digits, scale)
        | Decimal64(digits, scale)
        | Decimal128(digits, scale)
        | Decimal256(digits, scale)) => {
            let (whole, scale) = ((i64::from(digits) - i64::from(scale)).max(0) as u64, scale.max(0) as u64);
            DataType::decimal(whole + scale, scale).unwrap_or(DataType::String)
        }
        Utf8 | LargeUtf8 | Utf8View | Time32(_) | Time64(_) => DataType::String,
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => DataType::Binary,
        Date32 | Date64 => DataType::Date,
        Timestamp(..) => DataType::Timestamp,
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) | FixedSizeList(item, _) => {
            DataType::array(inner(item.data_type())?)
        }
        Map(entries, _) => match entries.data_type() {
            Struct(pair) if pair.len() == 2 => DataType::map(inner(pair[0].data_type())?, inner(pair[1].data_type())?),
            _ => return Err(Error::invalid("an Arrow map's entries must have a key and a value")),
        },
        Struct(fields) => DataType::Struct(schema_at(fields, depth + 1)?),
        Union(fields, _) => {
            DataType::Union(fields.iter().map(|(_, field)| inner(field.data_type())).collect::<Result<_>>()?)
        }
        Dictionary(_, values) => inner(values)?,
        RunEndEncoded(_, values) => inner(values.data_type())?,
        Interval(_) => return Err(Error::unsupported(format!("Hive has no type for Arrow's {arrow}"))),
    })
}

/// `array` as a column of its [`hive_type`], with no copy where the layouts agree.
///
/// [`Matching::append`](super::Matching::append) then gives it any other type, and checks that its values are in range.
pub fn import(array: &ArrayRef) -> Result<Column> {
    import_as(array, &hive_type(array.data_type())?)
}

/// [`import`] for each column of `batch`. A value past its type's range, such as a date after 9999, is an error.
pub fn import_batch(batch: &RecordBatch) -> Result<Block> {
    let named = batch.columns().iter().zip(batch.schema_ref().fields());
    let columns =
        named.map(|(array, field)| import(array).and_then(checked).map_err(|error| error.in_column(field.name())));
    Ok(Block::new(columns.collect::<Result<_>>()?, batch.num_rows()))
}

fn checked(column: Column) -> Result<Column> {
    if super::reshape::is_in_range(&column) {
        return Ok(column);
    }
    let mut builder = ColumnBuilder::new(column.data_type());
    column.iter().for_each(|value| builder.push().value(value));
    let Some(rejects) = builder.rejects() else { return Ok(builder.finish()) };
    let cause = format!("{} cannot hold {:?}", column.data_type(), String::from_utf8_lossy(&rejects.sample));
    Err(Error::unrepresentable(cause).at(Location::Row(rejects.row as u64 + 1)))
}

/// The offsets of a list or a map from 0, and the items that they span. A slice of one still has all the items.
fn used(offsets: &OffsetBuffer<i32>, items: &dyn Array) -> (OffsetBuffer<i32>, ArrayRef) {
    let (first, last) = (offsets[0], offsets[offsets.len() - 1]);
    let from_zero = OffsetBuffer::new(offsets.iter().map(|offset| offset - first).collect());
    (from_zero, items.slice(first as usize, (last - first) as usize))
}

fn import_as(array: &ArrayRef, data_type: &DataType) -> Result<Column> {
    let cast = |array: &dyn Array, to: &Arrow| {
        cast_with_options(array, to, &CastOptions { safe: false, ..CastOptions::default() })
    };
    let children = |arrays: &[ArrayRef]| -> Result<Vec<_>> {
        arrays.iter().zip(data_type.children()).map(|(array, inner)| import_as(array, inner)).collect()
    };
    let values = match array.data_type() {
        Arrow::Dictionary(_, values) => return import_as(&cast(array, values)?, data_type),
        Arrow::RunEndEncoded(_, values) => return import_as(&cast(array, values.data_type())?, data_type),
        Arrow::LargeList(item) | Arrow::ListView(item) | Arrow::LargeListView(item) | Arrow::FixedSizeList(item, _) => {
            return import_as(&cast(array, &Arrow::List(list_item(item.data_type().clone())))?, data_type);
        }
        Arrow::Union(..) => return import_union(array.as_union(), data_type),
        Arrow::List(_) => {
            let (offsets, items) = used(array.as_list::<i32>().offsets(), array.as_list::<i32>().values());
            Values::Array { offsets, items: import_as(&items, data_type.children()[0])? }
        }
        Arrow::Map(..) => {
            let (offsets, entries) = used(array.as_map().offsets(), array.as_map().entries());
            Values::Map {
                offsets,
                entries: children(entries.as_struct().columns())?.try_into().expect("a key and a value"),
            }
        }
        Arrow::Struct(_) => Values::Struct(children(array.as_struct().columns())?),
        Arrow::Timestamp(unit, _) => {
            let (counts, nanos) = (cast(array, &Arrow::Int64)?, i128::from(nanos_in(*unit)));
            Values::I128(counts.as_primitive::<Int64Type>().values().iter().map(|&n| i128::from(n) * nanos).collect())
        }
        Arrow::Interval(_) => Values::I32(array.as_primitive::<IntervalYearMonthType>().values().clone()),
        _ if *data_type == DataType::String => {
            Values::Bytes(cast(array, &Arrow::Utf8View)?.as_string_view().clone().to_binary_view())
        }
        Arrow::FixedSizeBinary(_) => return import_as(&cast(array, &Arrow::LargeBinary)?, data_type),
        _ => return Ok(Column::new(data_type.clone(), cast(array, &data_type.physical())?)),
    };
    Ok(Column::from_values(data_type.clone(), array.len(), values, array.nulls().cloned()))
}

/// An Arrow union has no NULL of its own, so one that holds a NULL is NULL.
fn import_union(union: &UnionArray, data_type: &DataType) -> Result<Column> {
    let ids: Vec<i8> = union.fields().iter().map(|(id, _)| id).collect();
    let alternative = |(&id, inner)| {
        let rows = (0..union.len()).map(|row| (union.type_id(row) == id).then(|| union.value_offset(row) as u32));
        import_as(union.child(id), inner)?.take(&rows.collect::<UInt32Array>())
    };
    let alternatives = ids.iter().zip(data_type.children()).map(alternative).collect::<Result<Vec<Column>>>()?;
    let tag = |id| ids.iter().position(|known| known == id).unwrap_or(0) as i8;
    let tags: Vec<_> = union.type_ids().iter().map(tag).collect();
    let valid = BooleanBuffer::collect_bool(tags.len(), |row| !alternatives[tags[row] as usize].is_null(row));
    let values = Values::Union { tags: tags.into(), alternatives };
    Ok(Column::from_values(data_type.clone(), union.len(), values, Some(NullBuffer::new(valid))))
}

pub(super) fn nanos_in(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    }
}
