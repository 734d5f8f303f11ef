//! A column: an Arrow array that knows its Hive type.

use std::fmt;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Decimal128Type, Float32Type, Float64Type};
use arrow_array::types::{Int8Type, Int16Type, Int32Type, Int64Type};
use arrow_array::{Array, ArrayRef, BinaryViewArray, UInt32Array, new_null_array};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer, ScalarBuffer};

use super::{ArrayValue, Char, MapValue, StructValue, UnionValue, Value};
use crate::types::physical::{list_item, members};
use crate::{DataType, Date, Decimal, IntervalDayTime, IntervalYearMonth, Result, Timestamp};

/// The values of a STRING, CHAR, VARCHAR or BINARY column.
pub type Bytes = BinaryViewArray;

/// A string of up to this many bytes lies in its view in [`Bytes`], after its length.
pub const INLINE_BYTES: usize = 12;

/// Values of one type, for the rows of a block. Immutable and cheap to clone.
///
/// A column of one row also serves as an owned constant.
#[derive(Clone)]
pub struct Column(Arc<Parts>);

struct Parts {
    data_type: DataType,
    array: ArrayRef,
    nulls: Option<NullBuffer>,
    values: Values,
}

/// A column's storage, for typed loops. What lies under a NULL is arbitrary.
#[derive(Clone, Debug)]
pub enum Values {
    /// VOID.
    None,
    /// BOOLEAN.
    Boolean(BooleanBuffer),
    /// TINYINT.
    I8(ScalarBuffer<i8>),
    /// SMALLINT.
    I16(ScalarBuffer<i16>),
    /// INT, DATE and year-month intervals.
    I32(ScalarBuffer<i32>),
    /// BIGINT.
    I64(ScalarBuffer<i64>),
    /// DECIMAL, TIMESTAMP and day-time intervals.
    I128(ScalarBuffer<i128>),
    /// FLOAT.
    F32(ScalarBuffer<f32>),
    /// DOUBLE.
    F64(ScalarBuffer<f64>),
    /// STRING, CHAR, VARCHAR and BINARY.
    Bytes(Bytes),
    /// ARRAY.
    Array {
        /// Where each row's items start and end. The first need not be 0.
        offsets: OffsetBuffer<i32>,
        /// The items of all rows.
        items: Column,
    },
    /// MAP.
    Map {
        /// Where each row's entries start and end. The first need not be 0.
        offsets: OffsetBuffer<i32>,
        /// The keys and the values of all rows.
        entries: [Column; 2],
    },
    /// STRUCT: a column for each field.
    Struct(Vec<Column>),
    /// UNIONTYPE.
    Union {
        /// Each row's alternative.
        tags: ScalarBuffer<i8>,
        /// A column for each alternative, NULL in the rows of the others.
        alternatives: Vec<Column>,
    },
}

impl Column {
    /// Adopts an array that has the layout of [`DataType::physical`].
    ///
    /// # Panics
    /// If it has another layout.
    pub fn new(data_type: DataType, array: ArrayRef) -> Self {
        debug_assert_eq!(array.data_type(), &data_type.physical(), "the layout of {data_type}");
        let wrap = |types: Vec<&DataType>, arrays: &[ArrayRef]| -> Vec<Self> {
            types.into_iter().zip(arrays).map(|(child, array)| Self::new(child.clone(), array.clone())).collect()
        };
        let values = match &data_type {
            DataType::Void => Values::None,
            DataType::Boolean => Values::Boolean(array.as_boolean().values().clone()),
            DataType::TinyInt => Values::I8(array.as_primitive::<Int8Type>().values().clone()),
            DataType::SmallInt => Values::I16(array.as_primitive::<Int16Type>().values().clone()),
            DataType::Int | DataType::IntervalYearMonth => {
                Values::I32(array.as_primitive::<Int32Type>().values().clone())
            }
            DataType::Date => Values::I32(array.as_primitive::<Date32Type>().values().clone()),
            DataType::BigInt => Values::I64(array.as_primitive::<Int64Type>().values().clone()),
            DataType::Float => Values::F32(array.as_primitive::<Float32Type>().values().clone()),
            DataType::Double => Values::F64(array.as_primitive::<Float64Type>().values().clone()),
            DataType::Decimal { .. } | DataType::Timestamp | DataType::IntervalDayTime => {
                Values::I128(array.as_primitive::<Decimal128Type>().values().clone())
            }
            DataType::String | DataType::Char(_) | DataType::Varchar(_) | DataType::Binary => {
                Values::Bytes(array.as_binary_view().clone())
            }
            DataType::Array(item) => {
                let list = array.as_list::<i32>();
                Values::Array {
                    offsets: list.offsets().clone(),
                    items: Self::new((**item).clone(), list.values().clone()),
                }
            }
            DataType::Map(..) => {
                let list = array.as_list::<i32>();
                let entries = wrap(data_type.children(), list.values().as_struct().columns());
                Values::Map { offsets: list.offsets().clone(), entries: entries.try_into().expect("a key and a value") }
            }
            DataType::Struct(_) => Values::Struct(wrap(data_type.children(), array.as_struct().columns())),
            DataType::Union(_) => {
                let members = array.as_struct().columns();
                let tags = members[0].as_primitive::<Int8Type>().values().clone();
                Values::Union { tags, alternatives: wrap(data_type.children(), &members[1..]) }
            }
        };
        let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0);
        Self(Arc::new(Parts { data_type, array, nulls, values }))
    }

    /// Assembles `len` rows from their storage.
    ///
    /// # Panics
    /// If `values` is not the storage of `data_type`, or a part has another length.
    pub fn from_values(data_type: DataType, len: usize, values: Values, nulls: Option<NullBuffer>) -> Self {
        use arrow_array::*;
        let arrays = |columns: &[Self]| columns.iter().map(|column| column.array().clone()).collect::<Vec<_>>();
        let group = |arrays: Vec<ArrayRef>, len, nulls| -> ArrayRef {
            let fields = members(arrays.iter().map(|array| array.data_type().clone()));
            Arc::new(StructArray::try_new_with_length(fields, arrays, nulls, len).expect("members of one length"))
        };
        let list = |offsets, items: ArrayRef, nulls| -> ArrayRef {
            Arc::new(ListArray::new(list_item(items.data_type().clone()), offsets, items, nulls))
        };
        let array: ArrayRef = match values {
            Values::None => Arc::new(NullArray::new(len)),
            Values::Boolean(values) => Arc::new(BooleanArray::new(values, nulls)),
            Values::I8(values) => Arc::new(Int8Array::new(values, nulls)),
            Values::I16(values) => Arc::new(Int16Array::new(values, nulls)),
            Values::I32(values) if data_type == DataType::Date => Arc::new(Date32Array::new(values, nulls)),
            Values::I32(values) => Arc::new(Int32Array::new(values, nulls)),
            Values::I64(values) => Arc::new(Int64Array::new(values, nulls)),
            Values::I128(values) => Arc::new(Decimal128Array::new(values, nulls).with_data_type(data_type.physical())),
            Values::F32(values) => Arc::new(Float32Array::new(values, nulls)),
            Values::F64(values) => Arc::new(Float64Array::new(values, nulls)),
            Values::Bytes(values) => {
                let (views, buffers, _) = values.into_parts();
                assert!(nulls.as_ref().is_none_or(|nulls| nulls.len() == views.len()), "a null bit for each view");
                // SAFETY: the views and buffers come from a valid array, and the nulls have its length.
                Arc::new(unsafe { BinaryViewArray::new_unchecked(views, buffers, nulls) })
            }
            Values::Array { offsets, items } => list(offsets, items.array().clone(), nulls),
            Values::Map { offsets, entries } => list(offsets, group(arrays(&entries), entries[0].len(), None), nulls),
            Values::Struct(fields) => group(arrays(&fields), len, nulls),
            Values::Union { tags, alternatives } => {
                let mut members = arrays(&alternatives);
                members.insert(0, Arc::new(Int8Array::new(tags, None)));
                group(members, len, nulls)
            }
        };
        assert_eq!(array.len(), len, "the length of a column of {data_type}");
        Self::new(data_type, array)
    }

    /// `len` NULLs.
    pub fn all_null(data_type: DataType, len: usize) -> Self {
        let array = new_null_array(&data_type.physical(), len);
        Self::new(data_type, array)
    }

    /// The Hive type.
    #[inline]
    pub fn data_type(&self) -> &DataType {
        &self.0.data_type
    }

    /// The Arrow array, for Arrow's kernels.
    pub fn array(&self) -> &ArrayRef {
        &self.0.array
    }

    /// The storage, for typed loops.
    #[inline]
    pub fn values(&self) -> &Values {
        &self.0.values
    }

    /// Which rows are not NULL, or `None` if none is NULL.
    #[inline]
    pub fn nulls(&self) -> Option<&NullBuffer> {
        self.0.nulls.as_ref()
    }

    /// The columns inside this one, in the order of [`DataType::children`].
    #[inline]
    pub fn children(&self) -> &[Self] {
        match self.values() {
            Values::Array { items, .. } => std::slice::from_ref(items),
            Values::Map { entries, .. } => entries,
            Values::Struct(columns) | Values::Union { alternatives: columns, .. } => columns,
            _ => &[],
        }
    }

    /// How many rows there are.
    pub fn len(&self) -> usize {
        self.array().len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the value in `row` is NULL.
    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls().is_some_and(|nulls| nulls.is_null(row))
    }

    /// The value in `row`.
    #[inline]
    pub fn value(&self, row: usize) -> Value<'_> {
        if self.is_null(row) {
            return Value::Null;
        }
        match self.values() {
            Values::None => Value::Null,
            Values::Boolean(values) => Value::Boolean(values.value(row)),
            Values::I8(values) => Value::TinyInt(values[row]),
            Values::I16(values) => Value::SmallInt(values[row]),
            Values::I32(values) => match self.data_type() {
                DataType::Int => Value::Int(values[row]),
                DataType::Date => Value::Date(Date(values[row])),
                _ => Value::IntervalYearMonth(IntervalYearMonth(values[row])),
            },
            Values::I64(values) => Value::BigInt(values[row]),
            Values::I128(values) => match *self.data_type() {
                DataType::Decimal { scale, .. } => Value::Decimal(Decimal { unscaled: values[row], scale }),
                DataType::Timestamp => Value::Timestamp(Timestamp(values[row])),
                _ => Value::IntervalDayTime(IntervalDayTime(values[row])),
            },
            Values::F32(values) => Value::Float(values[row]),
            Values::F64(values) => Value::Double(values[row]),
            Values::Bytes(values) => match *self.data_type() {
                DataType::Binary => Value::Binary(values.value(row)),
                DataType::Char(width) => Value::Char(Char { text: values.value(row), width }),
                _ => Value::String(values.value(row)),
            },
            Values::Array { offsets, items } => {
                Value::Array(ArrayValue { items, start: offsets[row] as u32, end: offsets[row + 1] as u32 })
            }
            Values::Map { offsets, entries } => {
                Value::Map(MapValue { entries, start: offsets[row] as u32, end: offsets[row + 1] as u32 })
            }
            Values::Struct(_) => Value::Struct(StructValue { column: self, row }),
            Values::Union { .. } => Value::Union(UnionValue { column: self, row }),
        }
    }

    /// The values in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Value<'_>> + Clone {
        (0..self.len()).map(|row| self.value(row))
    }

    /// Another array of this column's type, such as the result of an Arrow kernel.
    pub fn with_array(&self, array: ArrayRef) -> Self {
        Self::new(self.data_type().clone(), array)
    }

    /// `len` rows from `start`, with no copy.
    pub fn slice(&self, start: usize, len: usize) -> Self {
        if len == self.len() { self.clone() } else { self.with_array(self.array().slice(start, len)) }
    }

    /// The given rows, in that order. A NULL index gives a NULL.
    pub fn take(&self, rows: &UInt32Array) -> Result<Self> {
        Ok(self.with_array(arrow_select::take::take(self.array(), rows, None)?))
    }

    /// The value in `row`, `count` times.
    pub fn repeat(&self, row: usize, count: usize) -> Result<Self> {
        self.take(&UInt32Array::from_value(row as u32, count))
    }

    /// The rows of `columns`, which have one type and are at least one, end to end.
    pub fn concat<'a>(columns: impl IntoIterator<Item = &'a Self>) -> Result<Self> {
        let columns: Vec<_> = columns.into_iter().collect();
        let arrays: Vec<_> = columns.iter().map(|column| column.array().as_ref()).collect();
        let joined = arrow_select::concat::concat(&arrays)?;
        Ok(columns[0].with_array(joined))
    }

    /// The bytes that this column keeps alive, including what it shares with others.
    pub fn memory_size(&self) -> usize {
        self.array().get_buffer_memory_size()
    }

    /// About how many bytes these rows would take on their own.
    pub fn data_size(&self) -> usize {
        let children = || self.children().iter().map(Self::data_size).sum::<usize>();
        match self.values() {
            Values::Bytes(bytes) if bytes.data_buffers().is_empty() => 16 * bytes.len(),
            Values::Bytes(bytes) => 16 * bytes.len() + bytes.total_buffer_bytes_used(),
            Values::Array { offsets, .. } | Values::Map { offsets, .. } => {
                let items = (offsets[self.len()] - offsets[0]) as usize;
                4 * self.len() + children().div_ceil(self.children()[0].len().max(1)) * items
            }
            _ => self.array().data_type().primitive_width().unwrap_or(1) * self.len() + children(),
        }
    }

    /// Lets go of string buffers that these rows use little of. Call it before keeping a column for long.
    pub fn compact(&self) -> Self {
        let all = |columns: &[Self]| columns.iter().map(Self::compact).collect();
        let values = match self.values() {
            Values::Bytes(bytes) => {
                let held: usize = bytes.data_buffers().iter().map(|buffer| buffer.capacity()).sum();
                if held == 0 || held <= 2 * bytes.total_buffer_bytes_used() {
                    return self.clone();
                }
                Values::Bytes(bytes.gc())
            }
            Values::Array { offsets, items } => Values::Array { offsets: offsets.clone(), items: items.compact() },
            Values::Map { offsets, entries } => {
                Values::Map { offsets: offsets.clone(), entries: entries.each_ref().map(Self::compact) }
            }
            Values::Struct(fields) => Values::Struct(all(fields)),
            Values::Union { tags, alternatives } => {
                Values::Union { tags: tags.clone(), alternatives: all(alternatives) }
            }
            _ => return self.clone(),
        };
        Self::from_values(self.data_type().clone(), self.len(), values, self.nulls().cloned())
    }
}

/// Equal types and bit-for-bit equal values.
impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        self.data_type() == other.data_type() && self.array() == other.array()
    }
}

impl fmt::Debug for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.data_type())?;
        f.debug_list().entries(self.iter()).finish()
    }
}
