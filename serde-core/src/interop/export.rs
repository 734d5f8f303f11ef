//! Columns as the Arrow arrays that other programs expect.

use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, Int64Array, IntervalYearMonthArray, ListArray, MapArray, RecordBatch};
use arrow_array::{RecordBatchOptions, StringArray, StringViewArray, StructArray, UInt32Array, UnionArray};
use arrow_buffer::{Buffer, OffsetBuffer};
use arrow_schema::{
    DataType as Arrow, Field, FieldRef, Fields, IntervalUnit, SchemaRef, TimeUnit, UnionFields, UnionMode,
};

use super::import::nanos_in;
use crate::{Block, Bytes, Column, DataType, Error, INLINE_BYTES, Location, Result, Schema, Values};

/// Makes standard Arrow data: `Utf8`, `Binary`, `Timestamp` with no zone, `List`, `Map`, named structs, sparse unions.
///
/// A value that Arrow cannot hold is an error whose row counts from 1 in the block: a string that is not UTF-8, a NULL
/// key, or a timestamp that is too fine or too far for the unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Export {
    /// The unit of timestamps. Microseconds, the default, span all years; nanoseconds only 1677 to 2262.
    pub time_unit: TimeUnit,
    /// Whether strings are `Utf8View` and `BinaryView`, which need no copy, but which fewer programs take.
    pub views: bool,
}

impl Default for Export {
    fn default() -> Self {
        Self { time_unit: TimeUnit::Microsecond, views: false }
    }
}

impl Export {
    /// The Arrow type that a Hive type becomes.
    pub fn data_type(self, data_type: &DataType) -> Arrow {
        match data_type {
            _ if data_type.is_text() && self.views => Arrow::Utf8View,
            _ if data_type.is_text() => Arrow::Utf8,
            DataType::Binary if self.views => Arrow::BinaryView,
            DataType::Binary => Arrow::Binary,
            DataType::Timestamp => Arrow::Timestamp(self.time_unit, None),
            DataType::IntervalDayTime => Arrow::Duration(self.time_unit),
            DataType::IntervalYearMonth => Arrow::Interval(IntervalUnit::YearMonth),
            DataType::Array(item) => Arrow::List(self.field("item", item)),
            DataType::Map(key, value) => {
                let pair = [Arc::new(Field::new("key", self.data_type(key), false)), self.field("value", value)];
                Arrow::Map(Arc::new(Field::new_struct("entries", pair, false)), false)
            }
            DataType::Struct(schema) => Arrow::Struct(self.fields(schema)),
            DataType::Union(alternatives) => {
                let fields =
                    (0..=i8::MAX).zip(&**alternatives).map(|(tag, inner)| (tag, self.field(&tag.to_string(), inner)));
                Arrow::Union(fields.collect::<UnionFields>(), UnionMode::Sparse)
            }
            _ => data_type.physical(),
        }
    }

    /// The Arrow schema that a table's columns become.
    pub fn schema(self, schema: &Schema) -> SchemaRef {
        Arc::new(arrow_schema::Schema::new(self.fields(schema)))
    }

    /// `block` as a batch of `schema`, which [`schema`](Self::schema) made.
    pub fn batch(self, schema: &SchemaRef, block: &Block) -> Result<RecordBatch> {
        let named = block.columns().iter().zip(schema.fields());
        let arrays =
            named.map(|(column, field)| self.convert(column, field.data_type()).map_err(|e| e.in_column(field.name())));
        let options = RecordBatchOptions::new().with_row_count(Some(block.len()));
        Ok(RecordBatch::try_new_with_options(schema.clone(), arrays.collect::<Result<_>>()?, &options)?)
    }

    /// `column` as an array of its [`data_type`](Self::data_type).
    pub fn array(self, column: &Column) -> Result<ArrayRef> {
        self.convert(column, &self.data_type(column.data_type()))
    }

    fn field(self, name: &str, data_type: &DataType) -> FieldRef {
        Arc::new(Field::new(name, self.data_type(data_type), true))
    }

    fn fields(self, schema: &Schema) -> Fields {
        schema.iter().map(|field| self.field(&field.name, &field.data_type)).collect()
    }

    fn convert(self, column: &Column, to: &Arrow) -> Result<ArrayRef> {
        let nulls = column.nulls().cloned();
        Ok(match (column.values(), to) {
            (Values::Bytes(bytes), Arrow::Utf8View) => Arc::new(string_views(column, bytes)?),
            (Values::Bytes(bytes), Arrow::Utf8) => {
                let (offsets, data) = end_to_end(column, bytes)?;
                Arc::new(StringArray::try_new(offsets, data, nulls).map_err(|_| not_utf8(bytes))?)
            }
            (Values::Bytes(bytes), Arrow::Binary) => {
                let (offsets, data) = end_to_end(column, bytes)?;
                Arc::new(BinaryArray::try_new(offsets, data, nulls)?)
            }
            (Values::I128(nanos), Arrow::Timestamp(..) | Arrow::Duration(_)) => {
                let counts = nanos.iter().enumerate().map(|(row, &nanos)| self.count(column, row, nanos));
                arrow_cast::cast(&Int64Array::new(counts.collect::<Result<Vec<_>>>()?.into(), nulls), to)?
            }
            (Values::I32(months), Arrow::Interval(_)) => Arc::new(IntervalYearMonthArray::new(months.clone(), nulls)),
            (Values::Array { offsets, .. }, Arrow::List(item)) => {
                let (offsets, mut items) = self.items(column, offsets, std::slice::from_ref(item))?;
                Arc::new(ListArray::try_new(item.clone(), offsets, items.remove(0), nulls)?)
            }
            (Values::Map { offsets, .. }, Arrow::Map(entries, _)) => {
                let Arrow::Struct(pair) = entries.data_type() else { unreachable!("a map's entries are structs") };
                let (offsets, parts) = self.items(column, offsets, pair)?;
                let parts = StructArray::try_new(pair.clone(), parts, None)?;
                Arc::new(MapArray::try_new(entries.clone(), offsets, parts, nulls, false)?)
            }
            (Values::Struct(_), Arrow::Struct(fields)) => {
                let members = self.members(column, fields.iter())?;
                Arc::new(StructArray::try_new_with_length(fields.clone(), members, nulls, column.len())?)
            }
            (Values::Union { tags, .. }, Arrow::Union(fields, _)) => {
                let members = self.members(column, fields.iter().map(|(_, field)| field))?;
                let tags = tags.iter().enumerate().map(|(row, &tag)| if column.is_null(row) { 0 } else { tag });
                Arc::new(UnionArray::try_new(fields.clone(), tags.collect(), None, members)?)
            }
            _ => column.array().clone(),
        })
    }

    fn count(self, column: &Column, row: usize, nanos: i128) -> Result<i64> {
        if let Some(count) = super::exact_count(nanos, nanos_in(self.time_unit)).or(column.is_null(row).then_some(0)) {
            return Ok(count);
        }
        let (value, unit) = (column.value(row), format!("{:?}", self.time_unit).to_lowercase());
        Err(unfit(row, &format!("{value} does not fit in 64 bits of {unit}s; choose another time unit")))
    }

    /// The children of a struct or a union, NULL wherever it is.
    fn members<'a>(self, column: &Column, fields: impl Iterator<Item = &'a FieldRef>) -> Result<Vec<ArrayRef>> {
        let rows = column.nulls().map(|nulls| UInt32Array::new((0..nulls.len() as u32).collect(), Some(nulls.clone())));
        let member = |(child, field): (&Column, &FieldRef)| {
            self.convert(&rows.as_ref().map_or_else(|| Ok(child.clone()), |rows| child.take(rows))?, field.data_type())
        };
        column.children().iter().zip(fields).map(member).collect()
    }

    /// The children of an array or a map, cut to the items that it uses, and its offsets in those.
    fn items(
        self,
        column: &Column,
        offsets: &[i32],
        fields: &[FieldRef],
    ) -> Result<(OffsetBuffer<i32>, Vec<ArrayRef>)> {
        let (first, last) = (offsets[0], offsets[column.len()]);
        let offsets = OffsetBuffer::new(offsets.iter().map(|offset| offset - first).collect());
        let row_of = |item| match item {
            Location::Row(item) => Location::Row(offsets.partition_point(|&start| (start as u64) < item) as u64),
            other => other,
        };
        let child = |(child, field): (&Column, &FieldRef)| {
            let child = child.slice(first as usize, (last - first) as usize);
            match child.nulls().filter(|_| !field.is_nullable()).and_then(|nulls| nulls.iter().position(|valid| !valid))
            {
                Some(item) => Err(unfit(item, "a map has a NULL key, which Arrow does not allow")),
                None => self.convert(&child, field.data_type()),
            }
        };
        let children: Result<_> = column.children().iter().zip(fields).map(child).collect();
        let children = children.map_err(|error| error.relocate(row_of))?;
        Ok((offsets, children))
    }
}

fn end_to_end(column: &Column, bytes: &Bytes) -> Result<(OffsetBuffer<i32>, Buffer)> {
    let (mut offsets, mut data) = (Vec::with_capacity(column.len() + 1), Vec::with_capacity(column.data_size()));
    offsets.push(0);
    for (row, value) in bytes.iter().enumerate() {
        data.extend_from_slice(value.unwrap_or_default());
        offsets.push(data.len().try_into().map_err(|_| unfit(row, "an Arrow array holds at most 2 GiB of strings"))?);
    }
    Ok((OffsetBuffer::new(offsets.into()), data.into()))
}

fn string_views(column: &Column, bytes: &Bytes) -> Result<StringViewArray> {
    // A few rows must not keep alive the large buffers that they came from.
    let is_sparse = column.memory_size() > 4 * column.data_size();
    let bytes = if is_sparse { bytes.gc() } else { bytes.clone() };
    let inline_bits =
        bytes.views().iter().fold(0, |bits, &view| bits | if view as u32 <= INLINE_BYTES as u32 { view } else { 0 });
    if inline_bits.to_ne_bytes().is_ascii() && bytes.data_buffers().iter().all(|buffer| buffer.is_ascii()) {
        // SAFETY: every byte that a view holds or can point to is ASCII, so each string is UTF-8.
        return Ok(unsafe { bytes.to_string_view_unchecked() });
    }
    // What lies under a NULL may be anything.
    bytes.clone().to_string_view().or_else(|_| {
        bytes
            .iter()
            .map(|text| text.map(str::from_utf8).transpose())
            .collect::<Result<_, _>>()
            .map_err(|_| not_utf8(&bytes))
    })
}

fn not_utf8(bytes: &Bytes) -> Error {
    let row = bytes.iter().position(|text| text.is_some_and(|text| str::from_utf8(text).is_err()));
    unfit(row.unwrap_or(0), "the string is not UTF-8, which Arrow requires; cast it to BINARY")
}

fn unfit(row: usize, cause: &str) -> Error {
    Error::unrepresentable(cause).at(Location::Row(row as u64 + 1))
}
