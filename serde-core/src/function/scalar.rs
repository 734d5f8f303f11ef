//! Scalar kernels made from functions of one row.
//!
//! Each thread calls its own clone of the function, so what a closure captures can serve as scratch space or a cache.

use std::sync::Mutex;
use std::thread::{self, ThreadId};

use arrow_buffer::{BooleanBufferBuilder, NullBuffer};

use super::input::{Rows, for_each_arity};
use super::{Fixed, Input, Inputs, Outcome, Scalar, Signature, append_each, value_at};
use crate::{Column, ColumnBuilder, DataType, Result, Slot, Value, Values, guard};

/// A function from [`Input`]s to a result of fixed size.
pub trait MapFn<I: Inputs, R>: Clone + Send + Sync + 'static {
    /// Calls it.
    fn apply(&mut self, row: I::Items<'_>) -> R;
}

/// A function of [`Input`]s and a last `&mut Vec<u8>`, which takes the result.
pub trait TextFn<I: Inputs, R>: Clone + Send + Sync + 'static {
    /// Calls it.
    fn apply(&mut self, row: I::Items<'_>, out: &mut Vec<u8>) -> R;
}

/// A function of [`Input`]s and a last [`Slot`], which takes the result.
pub trait SlotFn<I: Inputs, R>: Clone + Send + Sync + 'static {
    /// Calls it.
    fn apply(&mut self, row: I::Items<'_>, out: Slot<'_>) -> R;
}

// The first `FnMut` bound lets the compiler infer the inputs, and the second lets them borrow from any column.
macro_rules! row_functions {
    ($($input:ident $index:tt),*) => {
        row_functions!(@one MapFn, [], $($input $index),*);
        row_functions!(@one TextFn, [out: &mut Vec<u8>], $($input $index),*);
        row_functions!(@one SlotFn, [out: Slot<'_>], $($input $index),*);
    };
    (@one $form:ident, [$($out:ident: $sink:ty)?], $($input:ident $index:tt),*) => {
        impl<F, R, $($input: Input),*> $form<($($input,)*), R> for F
        where
            F: FnMut($($input,)* $($sink)?) -> R + for<'a> FnMut($($input::Item<'a>,)* $($sink)?) -> R,
            F: Clone + Send + Sync + 'static,
        {
            #[inline(always)]
            fn apply(&mut self, row: <($($input,)*) as Inputs>::Items<'_>, $($out: $sink)?) -> R {
                // Naming one of the two bounds settles which is meant.
                #[inline(always)]
                fn call<R, $($input),*>(f: &mut impl FnMut($($input,)* $($sink)?) -> R, _row: ($($input,)*), $($out: $sink)?) -> R {
                    f($(_row.$index,)* $($out)?)
                }
                call(self, row, $($out)?)
            }
        }
    };
}
for_each_arity!(row_functions);

impl Signature<'_> {
    /// Binds a function that returns a number, a boolean, a date or the like.
    pub fn map<I: Inputs, R: Outcome<Value: Fixed>>(self, function: impl MapFn<I, R>) -> Result<Scalar> {
        let (types, result) = self.settle::<I>(R::Value::DATA_TYPE)?;
        let function = PerThread::new(function);
        Ok(Scalar::blocks(types, result.clone(), move |arguments, len| {
            let rows = Rows::<I>::new(arguments, len)?;
            let mut values = vec![R::Value::default(); len];
            let mut nulls = Nulls::new(len);
            function.with(|function| {
                for (row, value) in values.iter_mut().enumerate() {
                    let Some(items) = rows.get(row) else { continue };
                    match function.apply(items).outcome()? {
                        Some(result) => *value = result,
                        None => nulls.add(row),
                    }
                }
                Ok(())
            })?;
            Ok(nulls.into_column(&result, Fixed::store(values), rows.nulls))
        }))
    }

    /// Binds a function that writes a STRING, or a BINARY if that is the named result, into an empty buffer.
    pub fn text<I: Inputs, R: Outcome<Value = ()>>(self, function: impl TextFn<I, R>) -> Result<Scalar> {
        self.append(Buffered { function, text: Vec::new() })
    }

    /// Like [`text`](Self::text) but quicker, for a function that only adds to the end of a buffer.
    pub fn append<I: Inputs, R: Outcome<Value = ()>>(self, function: impl TextFn<I, R>) -> Result<Scalar> {
        let (types, result) = self.settle::<I>(DataType::String)?;
        let function = PerThread::new(function);
        Ok(Scalar::blocks(types, result.clone(), move |arguments, len| {
            let rows = Rows::<I>::new(arguments, len)?;
            let mut nulls = Nulls::new(len);
            let values = function.with(|function| {
                append_each(len, |row, out| {
                    if let Some(items) = rows.get(row)
                        && function.apply(items, out).outcome()?.is_none()
                    {
                        nulls.add(row);
                    }
                    Ok(())
                })
            })?;
            Ok(nulls.into_column(&result, Values::Bytes(values), rows.nulls))
        }))
    }

    /// Binds a function that writes a value of the named result type. A slot that it leaves alone is NULL.
    pub fn write<I: Inputs, R: Outcome<Value = ()>>(self, function: impl SlotFn<I, R>) -> Result<Scalar> {
        let (types, result) = self.settle::<I>(DataType::String)?;
        let function = PerThread::new(function);
        Ok(Scalar::blocks(types, result.clone(), move |arguments, len| {
            let rows = Rows::<I>::new(arguments, len)?;
            function
                .with(|function| fill(&result, len, |row, out| rows.get(row).map(|items| function.apply(items, out))))
        }))
    }

    /// Like [`write`](Self::write), for any number of arguments. The function sees NULLs.
    pub fn variadic<R: Outcome<Value = ()>>(
        self,
        function: impl FnMut(&[Value<'_>], Slot<'_>) -> R + Clone + Send + Sync + 'static,
    ) -> Result<Scalar> {
        let (types, result) = self.settle_variadic();
        let function = PerThread::new(function);
        Ok(Scalar::blocks(types, result.clone(), move |arguments, len| {
            let mut values = RowValues::new(arguments);
            function.with(|function| fill(&result, len, |row, out| function(values.at(row), out)))
        }))
    }
}

/// Gives a function a buffer of its own.
#[derive(Clone)]
struct Buffered<F> {
    function: F,
    text: Vec<u8>,
}

impl<I: Inputs, R, F: TextFn<I, R>> TextFn<I, R> for Buffered<F> {
    #[inline(always)]
    fn apply(&mut self, row: I::Items<'_>, out: &mut Vec<u8>) -> R {
        self.text.clear();
        let outcome = self.function.apply(row, &mut self.text);
        out.extend_from_slice(&self.text);
        outcome
    }
}

/// A column of `len` slots, each given to `write` with its number.
pub(super) fn fill<R: Outcome>(
    data_type: &DataType,
    len: usize,
    mut write: impl FnMut(usize, Slot<'_>) -> R,
) -> Result<Column> {
    let mut builder = ColumnBuilder::new(data_type);
    builder.reserve(len);
    for row in 0..len {
        write(row, builder.push()).outcome()?;
    }
    Ok(builder.finish())
}

/// One row's arguments, in which the constants are read only once.
pub(super) struct RowValues<'a> {
    values: Vec<Value<'a>>,
    varying: Vec<(usize, &'a Column)>,
}

impl<'a> RowValues<'a> {
    pub(super) fn new(arguments: &'a [Column]) -> Self {
        let first = |column: &'a Column| if column.is_empty() { Value::Null } else { value_at(column, 0) };
        let varying = arguments.iter().enumerate().filter(|(_, column)| column.len() > 1).collect();
        Self { values: arguments.iter().map(first).collect(), varying }
    }

    #[inline]
    pub(super) fn at(&mut self, row: usize) -> &[Value<'a>] {
        self.varying.iter().for_each(|&(index, column)| self.values[index] = column.value(row));
        &self.values
    }
}

/// The rows for which a function returned NULL.
struct Nulls {
    valid: Option<BooleanBufferBuilder>,
    len: usize,
}

impl Nulls {
    fn new(len: usize) -> Self {
        Self { valid: None, len }
    }

    fn add(&mut self, row: usize) {
        let all_valid = || {
            let mut valid = BooleanBufferBuilder::new(self.len);
            valid.append_n(self.len, true);
            valid
        };
        self.valid.get_or_insert_with(all_valid).set_bit(row, false);
    }

    fn into_column(self, data_type: &DataType, values: Values, skipped: Option<NullBuffer>) -> Column {
        let returned = self.valid.map(|mut valid| NullBuffer::new(valid.finish()));
        Column::from_values(data_type.clone(), self.len, values, NullBuffer::union(returned.as_ref(), skipped.as_ref()))
    }
}

/// Keeps each thread's clone of a function from one block to the next.
pub(super) struct PerThread<F> {
    original: F,
    clones: Mutex<Vec<(ThreadId, F)>>,
}

impl<F: Clone> PerThread<F> {
    pub(super) fn new(original: F) -> Self {
        Self { original, clones: Mutex::default() }
    }

    #[inline]
    pub(super) fn with<R>(&self, run: impl FnOnce(&mut F) -> Result<R>) -> Result<R> {
        // A function that owns nothing has nothing worth keeping.
        if const { !std::mem::needs_drop::<F>() } {
            return run(&mut self.original.clone());
        }
        let clones = || guard::lock(&self.clones);
        let thread = thread::current().id();
        let kept = clones().extract_if(.., |(owner, _)| *owner == thread).next();
        let mut clone = kept.unwrap_or_else(|| (thread, self.original.clone()));
        let result = run(&mut clone.1);
        clones().push(clone);
        result
    }
}
