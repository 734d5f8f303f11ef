//! Rows from other libraries, through Arrow's C interfaces in Python's capsules.

use std::ffi::{CStr, c_int};
use std::sync::Arc;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchOptions, StructArray};
use arrow_schema::{DataType, Fields, Schema};
use hivelet_serde::interop::hive_schema;
use hivelet_serde::{Error, Result};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::errors::{guarded, raise};
use crate::export::{SCHEMA, STREAM};
use crate::source::spelt;

/// Another library's stream. Its producer may need the GIL, so it must be read and dropped without it.
pub struct Batches {
    stream: FFI_ArrowArrayStream,
    pub fields: Fields,
}

impl Batches {
    /// Takes the stream out of `capsule`.
    pub fn new(capsule: &Bound<'_, PyCapsule>) -> PyResult<Self> {
        let pointer = capsule.pointer_checked(Some(STREAM))?.cast::<FFI_ArrowArrayStream>();
        // SAFETY: by Arrow's protocol, a capsule of this name holds a valid stream, which a consumer may move out.
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr()) };
        let start = || {
            let (mut this, mut schema) = (Self { stream, fields: Fields::empty() }, FFI_ArrowSchema::empty());
            this.call(this.stream.get_schema, &mut schema)?;
            this.fields = fields_of(&schema)?;
            Ok(this)
        };
        capsule.py().detach(|| guarded(start)).map_err(raise)
    }

    pub fn next(&mut self) -> Result<Option<RecordBatch>> {
        let mut array = FFI_ArrowArray::empty();
        self.call(self.stream.get_next, &mut array)?;
        if array.is_released() {
            return Ok(None);
        }
        let data_type = DataType::Struct(self.fields.clone());
        // SAFETY: by Arrow's protocol, each array of a stream is valid and has the stream's type.
        let data = unsafe {
            forget_buffers_of_nulls(&mut array, &data_type);
            from_ffi_and_data_type(array, data_type)?
        };
        let options = RecordBatchOptions::new().with_row_count(Some(data.len()));
        let (fields, columns, _) = StructArray::from(data).into_parts();
        Ok(Some(RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), columns, &options)?))
    }

    fn call<T>(
        &mut self,
        callback: Option<unsafe extern "C" fn(*mut FFI_ArrowArrayStream, *mut T) -> c_int>,
        out: &mut T,
    ) -> Result<()> {
        let callback = callback.filter(|_| self.stream.release.is_some());
        let callback = callback.ok_or_else(|| Error::invalid("the data's stream has been used already"))?;
        // SAFETY: the stream is not released, so its callbacks may be called. An error's text is NULL or a C string
        // that lasts until the next call.
        let cause = unsafe {
            if callback(&mut self.stream, out) == 0 {
                return Ok(());
            }
            let text = self.stream.get_last_error.map(|get| get(&mut self.stream)).filter(|text| !text.is_null());
            text.map_or("no reason given".into(), |text| CStr::from_ptr(text).to_string_lossy())
        };
        Err(Error::invalid(format!("the data could not be read: {cause}")))
    }
}

/// Polars gives an array of the null type an empty buffer, where arrow-rs allows none.
///
/// # Safety
/// `array` must be valid, and of `data_type`.
unsafe fn forget_buffers_of_nulls(array: &mut FFI_ArrowArray, data_type: &DataType) {
    let children = match data_type {
        DataType::Null => return array.n_buffers = 0,
        DataType::Struct(fields) => &fields[..],
        DataType::List(item)
        | DataType::LargeList(item)
        | DataType::FixedSizeList(item, _)
        | DataType::Map(item, _) => std::slice::from_ref(item),
        _ => return,
    };
    for (index, field) in children.iter().enumerate().take(array.num_children()) {
        // SAFETY: a valid array has this many valid children, each of its field's type.
        unsafe { forget_buffers_of_nulls(&mut **array.children.add(index), field.data_type()) };
    }
}

fn fields_of(schema: &FFI_ArrowSchema) -> Result<Fields> {
    match DataType::try_from(schema).map_err(Error::unsupported)? {
        DataType::Struct(fields) => Ok(fields),
        _ => Err(Error::invalid("the data is one column, and not a stream of record batches")),
    }
}

/// The names and Hive types of the columns of an Arrow schema.
#[pyfunction]
pub fn hive_columns(capsule: &Bound<'_, PyCapsule>) -> PyResult<Vec<(String, String)>> {
    let pointer = capsule.pointer_checked(Some(SCHEMA))?.cast::<FFI_ArrowSchema>();
    // SAFETY: by Arrow's protocol, a capsule of this name holds a valid schema for as long as it lives.
    let schema = unsafe { pointer.as_ref() };
    Ok(spelt(&guarded(|| hive_schema(&fields_of(schema)?)).map_err(raise)?))
}
