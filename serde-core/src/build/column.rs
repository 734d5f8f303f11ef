//! The builder of one column, nested ones included.

use std::mem::take;

use arrow_array::UInt32Array;
use arrow_buffer::{BooleanBuffer, OffsetBuffer};

use super::nulls::Nulls;
use super::{BytesBuilder, Slot};
use crate::{Column, DataType, Value, Values, Wanted};

/// As much of a rejected value as is shown to the user.
pub(crate) fn sample(text: &[u8]) -> Vec<u8> {
    crate::scalar::truncate_chars(&text[..text.len().min(160)], 40).to_vec()
}

/// Builds a [`Column`], one [`Slot`] at a time.
///
/// A slot that is never written is NULL, and costs nothing until a later one is written. That is what makes sparse
/// records cheap.
pub struct ColumnBuilder {
    pub(super) data_type: DataType,
    pub(super) storage: Storage,
    /// How many slots were handed out.
    pub(super) len: usize,
    /// How many values `storage` holds. The slots after them are NULL.
    pub(super) filled: usize,
    pub(super) nulls: Nulls,
    rejected: Vec<usize>,
    first_rejected: Vec<u8>,
    /// A finished column that stands in for `storage`.
    adopted: Option<Column>,
    last_len: usize,
    pub(super) scratch: Vec<u8>,
    pub(super) takes_iso_times: bool,
}

pub(super) enum Storage {
    /// A struct field that nobody reads, or VOID.
    Unwanted,
    Boolean(Vec<bool>),
    I8(Vec<i8>),
    I16(Vec<i16>),
    I32(Vec<i32>),
    I64(Vec<i64>),
    I128(Vec<i128>),
    F32(Vec<f32>),
    F64(Vec<f64>),
    Bytes(BytesBuilder),
    Array {
        offsets: Vec<i32>,
        items: Box<ColumnBuilder>,
    },
    Map {
        offsets: Vec<i32>,
        entries: Box<[ColumnBuilder; 2]>,
        repeats: Vec<Repeat>,
    },
    Struct(Vec<ColumnBuilder>),
    Union {
        tags: Vec<i8>,
        alternatives: Vec<ColumnBuilder>,
    },
}

/// A map entry whose value replaces that of an earlier entry with the same key.
pub(super) struct Repeat {
    pub entry: usize,
    pub original: usize,
}

/// Runs `$body` on the vector of a fixed-width storage, and the other arms on the rest.
macro_rules! on_vector {
    ($storage:expr, $vector:ident => $body:expr, $($other:tt)*) => {
        match $storage {
            Storage::Boolean($vector) => $body,
            Storage::I8($vector) => $body,
            Storage::I16($vector) => $body,
            Storage::I32($vector) => $body,
            Storage::I64($vector) => $body,
            Storage::I128($vector) => $body,
            Storage::F32($vector) => $body,
            Storage::F64($vector) => $body,
            $($other)*
        }
    };
}

/// Appends to a storage that is known to be of this variant.
macro_rules! append {
    ($variant:ident) => {
        |storage, values| match storage {
            Storage::$variant(vector) => vector.extend_from_slice(values),
            _ => unreachable!("a type has one storage"),
        }
    };
}
pub(super) use append;

/// The values that a column could not hold, and that became NULL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejects {
    /// How many there were, counting those inside nested values.
    pub count: usize,
    /// The row of the first.
    pub row: usize,
    /// The start of its text.
    pub sample: Vec<u8>,
}

impl ColumnBuilder {
    /// An empty builder.
    pub fn new(data_type: &DataType) -> Self {
        Self::with_fields(data_type, None)
    }

    /// A builder whose structs have slots only for `fields`, as in [`Wanted::fields`]. The others are NULL.
    pub fn with_fields(data_type: &DataType, fields: Option<&[Wanted]>) -> Self {
        let storage = match data_type {
            DataType::Void => Storage::Unwanted,
            DataType::Boolean => Storage::Boolean(Vec::new()),
            DataType::TinyInt => Storage::I8(Vec::new()),
            DataType::SmallInt => Storage::I16(Vec::new()),
            DataType::Int | DataType::Date | DataType::IntervalYearMonth => Storage::I32(Vec::new()),
            DataType::BigInt => Storage::I64(Vec::new()),
            DataType::Decimal { .. } | DataType::Timestamp | DataType::IntervalDayTime => Storage::I128(Vec::new()),
            DataType::Float => Storage::F32(Vec::new()),
            DataType::Double => Storage::F64(Vec::new()),
            DataType::String | DataType::Char(_) | DataType::Varchar(_) | DataType::Binary => {
                Storage::Bytes(BytesBuilder::default())
            }
            DataType::Array(item) => {
                Storage::Array { offsets: vec![0], items: Box::new(Self::with_fields(item, fields)) }
            }
            DataType::Map(key, value) => {
                let entries = Box::new([Self::new(key), Self::with_fields(value, fields)]);
                Storage::Map { offsets: vec![0], entries, repeats: Vec::new() }
            }
            DataType::Struct(schema) => Storage::Struct(Self::for_fields(schema, fields)),
            DataType::Union(alternatives) => {
                Storage::Union { tags: Vec::new(), alternatives: alternatives.iter().map(Self::new).collect() }
            }
        };
        Self::with_storage(data_type, storage)
    }

    pub(crate) fn for_fields(schema: &crate::Schema, wanted: Option<&[Wanted]>) -> Vec<Self> {
        let Some(wanted) = wanted else { return schema.iter().map(|field| Self::new(&field.data_type)).collect() };
        let mut builders: Vec<_> =
            schema.iter().map(|field| Self::with_storage(&field.data_type, Storage::Unwanted)).collect();
        for field in wanted {
            builders[field.index] = Self::with_fields(&schema[field.index].data_type, field.fields.as_deref());
        }
        builders
    }

    fn with_storage(data_type: &DataType, storage: Storage) -> Self {
        Self {
            data_type: data_type.clone(),
            storage,
            len: 0,
            filled: 0,
            nulls: Nulls::default(),
            rejected: Vec::new(),
            first_rejected: Vec::new(),
            adopted: None,
            last_len: 0,
            scratch: Vec::new(),
            takes_iso_times: false,
        }
    }

    /// The type of the column.
    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    /// How many slots there are so far.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no slots yet.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Makes room for `rows` more rows, with nested values as large as those of the last column built.
    pub fn reserve(&mut self, rows: usize) {
        let as_before = |child: &mut Self| child.reserve(child.last_len + child.last_len / 8);
        on_vector!(&mut self.storage, vector => vector.reserve(rows),
            Storage::Unwanted => {}
            Storage::Bytes(bytes) => bytes.reserve(rows),
            Storage::Array { offsets, items } => {
                offsets.reserve(rows);
                as_before(items);
            }
            Storage::Map { offsets, entries, .. } => {
                offsets.reserve(rows);
                entries.iter_mut().for_each(as_before);
            }
            Storage::Struct(children) | Storage::Union { alternatives: children, .. } => {
                children.iter_mut().for_each(|child| child.reserve(rows));
            }
        );
    }

    /// Adds a slot at the end.
    #[inline]
    pub fn push(&mut self) -> Slot<'_> {
        self.slot_at(self.len)
    }

    /// Appends the values of `column`: with no copy if it is all there will be and has this type, else each as by
    /// [`Slot::value`].
    pub fn append(&mut self, column: &Column) {
        if self.len == 0 && column.data_type() == &self.data_type {
            self.len = column.len();
            self.adopted = Some(column.clone());
        } else {
            column.iter().for_each(|value| self.push().value(value));
        }
    }

    /// The slot at `position`, which becomes the last. What it held is forgotten.
    #[inline]
    pub(super) fn slot_at(&mut self, position: usize) -> Slot<'_> {
        if self.filled != position {
            self.resize(position);
        }
        self.len = position + 1;
        Slot { builder: self }
    }

    /// Cuts to `len` rows, or grows to it with NULLs.
    pub fn resize(&mut self, len: usize) {
        if let Some(adopted) = self.adopted.take() {
            self.len = 0;
            adopted.iter().for_each(|value| self.push().value(value));
        }
        let shrinks = len < self.len;
        if shrinks {
            self.rejected.truncate(self.rejected.partition_point(|&position| position < len));
            self.nulls.truncate(len);
        }
        if len > self.filled {
            self.nulls.set_range(self.filled..len);
        }
        let resize_offsets = |offsets: &mut Vec<i32>| {
            offsets.resize(len + 1, offsets[offsets.len() - 1]);
            offsets[len] as usize
        };
        let cut = |child: &mut Self, len: usize| {
            if child.len > len {
                child.resize(len);
            }
        };
        on_vector!(&mut self.storage, vector => vector.resize(len, Default::default()),
            Storage::Unwanted => {}
            Storage::Bytes(bytes) => bytes.resize(len),
            Storage::Array { offsets, items } => cut(items, resize_offsets(offsets)),
            Storage::Map { offsets, entries, repeats } => {
                let count = resize_offsets(offsets);
                entries.iter_mut().for_each(|child| cut(child, count));
                repeats.truncate(repeats.partition_point(|repeat| repeat.entry < count));
            }
            Storage::Struct(fields) => fields.iter_mut().filter(|_| shrinks).for_each(|field| cut(field, len)),
            Storage::Union { tags, alternatives } => {
                tags.resize(len, 0);
                alternatives.iter_mut().for_each(|alternative| cut(alternative, len));
            }
        );
        (self.len, self.filled) = (len, len);
    }

    #[cold]
    pub(super) fn reject(&mut self, position: usize, text: &[u8]) {
        if self.rejected.is_empty() {
            self.first_rejected = sample(text);
        }
        self.rejected.push(position);
    }

    /// The values rejected since the last [`finish`](Self::finish).
    pub fn rejects(&self) -> Option<Rejects> {
        let (children, offsets): (&[Self], Option<&[i32]>) = match &self.storage {
            Storage::Array { offsets, items } => (std::slice::from_ref(items), Some(offsets)),
            Storage::Map { offsets, entries, .. } => (&entries[..], Some(offsets)),
            Storage::Struct(children) | Storage::Union { alternatives: children, .. } => (children, None),
            _ => (&[], None),
        };
        let row_of = |item: usize| offsets.map_or(item, |ends| ends.partition_point(|&end| end as usize <= item) - 1);
        let inner = children.iter().filter_map(Self::rejects).map(|inner| Rejects { row: row_of(inner.row), ..inner });
        let own = self.rejected.first().map(|&row| Rejects {
            count: self.rejected.len(),
            row,
            sample: self.first_rejected.clone(),
        });
        own.into_iter()
            .chain(inner)
            .reduce(|a, b| Rejects { count: a.count + b.count, ..if b.row < a.row { b } else { a } })
    }

    /// Hands over the column, and starts again.
    pub fn finish(&mut self) -> Column {
        if let Some(adopted) = self.adopted.take() {
            self.len = 0;
            return adopted;
        }
        self.finish_with_len(self.len)
    }

    pub(crate) fn finish_with_len(&mut self, len: usize) -> Column {
        self.resize(len);
        (self.len, self.filled, self.last_len) = (0, 0, len);
        self.rejected.clear();
        let nulls = self.nulls.finish(len);
        let all = |children: &mut [Self]| children.iter_mut().map(|child| child.finish_with_len(len)).collect();
        let values = match &mut self.storage {
            Storage::Unwanted => return Column::all_null(self.data_type.clone(), len),
            Storage::Boolean(values) => {
                let values = take(values);
                Values::Boolean(BooleanBuffer::collect_bool(len, |row| values[row]))
            }
            Storage::I8(values) => Values::I8(take(values).into()),
            Storage::I16(values) => Values::I16(take(values).into()),
            Storage::I32(values) => Values::I32(take(values).into()),
            Storage::I64(values) => Values::I64(take(values).into()),
            Storage::I128(values) => Values::I128(take(values).into()),
            Storage::F32(values) => Values::F32(take(values).into()),
            Storage::F64(values) => Values::F64(take(values).into()),
            Storage::Bytes(bytes) => Values::Bytes(bytes.finish()),
            Storage::Array { offsets, items } => {
                let offsets = std::mem::replace(offsets, vec![0]);
                let items = items.finish_with_len(offsets[len] as usize);
                Values::Array { offsets: OffsetBuffer::new(offsets.into()), items }
            }
            Storage::Map { offsets, entries, repeats } => {
                let mut offsets = std::mem::replace(offsets, vec![0]);
                let mut entries = entries.each_mut().map(|child| child.finish_with_len(offsets[len] as usize));
                if !repeats.is_empty() {
                    entries = merge_repeats(&mut offsets, &entries, &take(repeats));
                }
                Values::Map { offsets: OffsetBuffer::new(offsets.into()), entries }
            }
            Storage::Struct(fields) => Values::Struct(all(fields)),
            Storage::Union { tags, alternatives } => {
                Values::Union { tags: take(tags).into(), alternatives: all(alternatives) }
            }
        };
        Column::from_values(self.data_type.clone(), len, values, nulls)
    }
}

/// Gives each repeated key's last value to its first entry, and drops the other entries.
fn merge_repeats(offsets: &mut [i32], entries: &[Column; 2], repeats: &[Repeat]) -> [Column; 2] {
    let mut sources: Vec<_> = (0..entries[0].len() as u32).map(Some).collect();
    for repeat in repeats {
        sources[repeat.original] = sources[repeat.entry].take();
    }
    for offset in offsets {
        *offset -= repeats.partition_point(|repeat| repeat.entry < *offset as usize) as i32;
    }
    let sources = UInt32Array::from_iter_values(sources.into_iter().flatten().collect::<Vec<_>>());
    entries.each_ref().map(|column| column.take(&sources).expect("fewer entries than before"))
}

impl Column {
    /// A column of `values`, each converted as by [`Slot::value`].
    pub fn collect<'a, V: Into<Value<'a>>>(data_type: &DataType, values: impl IntoIterator<Item = V>) -> Self {
        let mut builder = ColumnBuilder::new(data_type);
        values.into_iter().for_each(|value| builder.push().value(value.into()));
        builder.finish()
    }

    /// A column of one row.
    pub fn constant(value: Value<'_>, data_type: &DataType) -> Self {
        Self::collect(data_type, [value])
    }
}
