//! The Rust types that a function of one row may take.

use std::ops::RangeInclusive;

use arrow_array::Array;
use arrow_buffer::{BooleanBuffer, NullBuffer};

use super::Argument;
use crate::{Bytes, Column, DataType, Date, Decimal, Error, IntervalDayTime, IntervalYearMonth, Result};
use crate::{Timestamp, Value, Values};

/// The type of one parameter. A NULL argument gives NULL without a call, unless the parameter is an `Option`.
///
/// | Parameter | The argument is cast to |
/// |---|---|
/// | `bool`, `i8` to `i64`, `f32`, `f64`, `Date`, `Timestamp`, the intervals | the matching type |
/// | `&[u8]` | STRING |
/// | `Value`, `Decimal`, `i128` (a decimal's digits) | nothing: it keeps its type |
pub trait Input: 'static {
    /// The parameter, borrowing from a column.
    type Item<'a>;
    /// A column, ready for a typed loop.
    type Reader<'a>: Copy;
    /// Whether the function sees NULLs.
    const NULLABLE: bool = false;
    /// Whether the argument may be left out.
    const OPTIONAL: bool = false;

    /// The type to cast an argument of type `given` to.
    fn data_type(given: &DataType) -> DataType;

    /// Prepares a column, if it has the right storage. `None` stands for an argument that was left out.
    fn reader(column: Option<&Column>) -> Option<Self::Reader<'_>>;

    /// The value in `row`. A column of one row gives that for every row.
    fn get<'a>(reader: Self::Reader<'a>, row: usize) -> Self::Item<'a>;

    /// The same reader if it is no constant, in a form that shows the compiler that it has `rows` rows.
    #[inline(always)]
    fn dense<'a>(reader: Self::Reader<'a>, _rows: usize) -> Option<Self::Reader<'a>> {
        Some(reader)
    }
}

/// The value of an argument in `row`, where a column of one row stands for every row.
#[inline]
pub fn value_at(argument: &Column, row: usize) -> Value<'_> {
    argument.value(row & row_mask(argument))
}

/// Which of `rows` rows are NULL in any of these arguments.
pub fn either_null<'a>(arguments: impl IntoIterator<Item = &'a Column>, rows: usize) -> Option<NullBuffer> {
    arguments.into_iter().fold(None, |all, argument| match argument.nulls() {
        None => all,
        Some(nulls) if nulls.len() == rows => NullBuffer::union(all.as_ref(), Some(nulls)),
        Some(_) => Some(NullBuffer::new_null(rows)),
    })
}

/// Turns every row number into 0 for a constant, with no branch.
#[inline]
fn row_mask(column: &Column) -> usize {
    if column.len() == 1 { 0 } else { usize::MAX }
}

macro_rules! stored_inputs {
    ($($input:ty => $item:ty, $variant:ident($stored:ty), |$given:tt| $type:expr, |$values:ident, $row:ident| $get:expr;)*) => {$(
        impl Input for $input {
            type Item<'a> = $item;
            type Reader<'a> = (&'a $stored, usize);

            fn data_type($given: &DataType) -> DataType {
                $type
            }

            #[inline]
            fn reader(column: Option<&Column>) -> Option<Self::Reader<'_>> {
                let Values::$variant(values) = column?.values() else { return None };
                Some((values, row_mask(column?)))
            }

            #[inline(always)]
            fn get<'a>(($values, mask): Self::Reader<'a>, row: usize) -> Self::Item<'a> {
                let $row = row & mask;
                $get
            }

            #[inline(always)]
            fn dense<'a>((values, _): Self::Reader<'a>, rows: usize) -> Option<Self::Reader<'a>> {
                (values.len() == rows).then_some((values, usize::MAX))
            }
        }
    )*};
}
stored_inputs! {
    bool => bool, Boolean(BooleanBuffer), |_| DataType::Boolean, |values, row| values.value(row);
    i8 => i8, I8([i8]), |_| DataType::TinyInt, |values, row| values[row];
    i16 => i16, I16([i16]), |_| DataType::SmallInt, |values, row| values[row];
    i32 => i32, I32([i32]), |_| DataType::Int, |values, row| values[row];
    i64 => i64, I64([i64]), |_| DataType::BigInt, |values, row| values[row];
    i128 => i128, I128([i128]), |given| given.clone(), |values, row| values[row];
    f32 => f32, F32([f32]), |_| DataType::Float, |values, row| values[row];
    f64 => f64, F64([f64]), |_| DataType::Double, |values, row| values[row];
    Date => Date, I32([i32]), |_| DataType::Date, |values, row| Date(values[row]);
    Timestamp => Timestamp, I128([i128]), |_| DataType::Timestamp, |values, row| Timestamp(values[row]);
    IntervalYearMonth => Self, I32([i32]), |_| DataType::IntervalYearMonth, |values, row| Self(values[row]);
    IntervalDayTime => Self, I128([i128]), |_| DataType::IntervalDayTime, |values, row| Self(values[row]);
    &'static [u8] => &'a [u8], Bytes(Bytes), |_| DataType::String, |values, row| values.value(row);
}

impl Input for Decimal {
    type Item<'a> = Self;
    type Reader<'a> = (<i128 as Input>::Reader<'a>, u8);

    fn data_type(given: &DataType) -> DataType {
        given.clone()
    }

    fn reader(column: Option<&Column>) -> Option<Self::Reader<'_>> {
        let DataType::Decimal { scale, .. } = *column?.data_type() else { return None };
        Some((i128::reader(column)?, scale))
    }

    #[inline(always)]
    fn get<'a>((digits, scale): Self::Reader<'a>, row: usize) -> Self::Item<'a> {
        Self { unscaled: i128::get(digits, row), scale }
    }
}

impl Input for Value<'static> {
    type Item<'a> = Value<'a>;
    type Reader<'a> = (&'a Column, usize);

    fn data_type(given: &DataType) -> DataType {
        given.clone()
    }

    fn reader(column: Option<&Column>) -> Option<Self::Reader<'_>> {
        Some((column?, row_mask(column?)))
    }

    #[inline]
    fn get<'a>((column, mask): Self::Reader<'a>, row: usize) -> Self::Item<'a> {
        column.value(row & mask)
    }
}

impl<T: Input> Input for Option<T> {
    type Item<'a> = Option<T::Item<'a>>;
    type Reader<'a> = (T::Reader<'a>, Option<&'a NullBuffer>, usize);
    const NULLABLE: bool = true;

    fn data_type(given: &DataType) -> DataType {
        T::data_type(given)
    }

    fn reader(column: Option<&Column>) -> Option<Self::Reader<'_>> {
        Some((T::reader(column)?, column?.nulls(), row_mask(column?)))
    }

    #[inline(always)]
    fn get<'a>((values, nulls, mask): Self::Reader<'a>, row: usize) -> Self::Item<'a> {
        nulls.is_none_or(|nulls| nulls.is_valid(row & mask)).then(|| T::get(values, row))
    }
}

/// A last parameter that a call may leave out.
#[derive(Clone, Copy, Debug)]
pub struct Optional<T>(pub Option<T>);

impl<T: Input> Input for Optional<T> {
    type Item<'a> = Optional<T::Item<'a>>;
    type Reader<'a> = Option<T::Reader<'a>>;
    const NULLABLE: bool = T::NULLABLE;
    const OPTIONAL: bool = true;

    fn data_type(given: &DataType) -> DataType {
        T::data_type(given)
    }

    fn reader(column: Option<&Column>) -> Option<Self::Reader<'_>> {
        if column.is_some() { T::reader(column).map(Some) } else { Some(None) }
    }

    #[inline(always)]
    fn get<'a>(reader: Self::Reader<'a>, row: usize) -> Self::Item<'a> {
        Optional(reader.map(|reader| T::get(reader, row)))
    }
}

/// The parameters of a function: a tuple of up to four [`Input`]s.
pub trait Inputs: 'static {
    /// One row's arguments.
    type Items<'a>;
    /// The columns, ready for a typed loop.
    type Readers<'a>: Copy;
    /// How many arguments a call may have.
    const ARITY: RangeInclusive<usize>;
    /// For each parameter, whether the function sees NULLs.
    const NULLABLE: &[bool];

    /// The types to cast these arguments to.
    fn types(arguments: &[Argument]) -> Vec<DataType>;

    /// Prepares the columns, if they have the right storage.
    fn readers(arguments: &[Column]) -> Option<Self::Readers<'_>>;

    /// The arguments of `row`.
    fn get<'a>(readers: Self::Readers<'a>, row: usize) -> Self::Items<'a>;

    /// [`Input::dense`] of each reader.
    fn dense<'a>(readers: Self::Readers<'a>, rows: usize) -> Option<Self::Readers<'a>>;
}

/// Runs a macro for each number of parameters.
macro_rules! for_each_arity {
    ($each:ident) => {
        $each!();
        $each!(A 0);
        $each!(A 0, B 1);
        $each!(A 0, B 1, C 2);
        $each!(A 0, B 1, C 2, D 3);
    };
}
pub(super) use for_each_arity;

macro_rules! tuple_inputs {
    ($($input:ident $index:tt),*) => {
        #[allow(unused_variables, clippy::unused_unit, reason = "one of the tuples is empty")]
        impl<$($input: Input),*> Inputs for ($($input,)*) {
            type Items<'a> = ($($input::Item<'a>,)*);
            type Readers<'a> = ($($input::Reader<'a>,)*);
            const ARITY: RangeInclusive<usize> = 0 $(+ !$input::OPTIONAL as usize)*..=Self::NULLABLE.len();
            const NULLABLE: &[bool] = &[$($input::NULLABLE),*];

            fn types(arguments: &[Argument]) -> Vec<DataType> {
                let casts: &[fn(&DataType) -> DataType] = &[$($input::data_type),*];
                arguments.iter().zip(casts).map(|(argument, cast)| cast(&argument.data_type)).collect()
            }

            #[inline]
            fn readers(arguments: &[Column]) -> Option<Self::Readers<'_>> {
                Some(($($input::reader(arguments.get($index))?,)*))
            }

            #[inline(always)]
            fn get<'a>(readers: Self::Readers<'a>, row: usize) -> Self::Items<'a> {
                ($($input::get(readers.$index, row),)*)
            }

            #[inline(always)]
            fn dense<'a>(readers: Self::Readers<'a>, rows: usize) -> Option<Self::Readers<'a>> {
                Some(($($input::dense(readers.$index, rows)?,)*))
            }
        }
    };
}
for_each_arity!(tuple_inputs);

/// A block's arguments, ready for a typed loop.
pub(super) struct Rows<'a, I: Inputs> {
    readers: I::Readers<'a>,
    /// The rows that the function is not called for.
    pub(super) nulls: Option<NullBuffer>,
}

impl<'a, I: Inputs> Rows<'a, I> {
    #[inline]
    pub(super) fn new(arguments: &'a [Column], rows: usize) -> Result<Self> {
        let readers = I::readers(arguments).ok_or_else(|| mismatch(arguments))?;
        Ok(Self { readers, nulls: skipped(arguments, I::NULLABLE, rows) })
    }

    #[inline(always)]
    pub(super) fn get(&self, row: usize) -> Option<I::Items<'a>> {
        self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then(|| self.get_valid(row))
    }

    /// The readers, if no row is skipped and a loop over them needs no test for a constant.
    #[inline(always)]
    pub(super) fn dense(&self, rows: usize) -> Option<I::Readers<'a>> {
        I::dense(self.readers, rows).filter(|_| self.nulls.is_none())
    }

    #[inline(always)]
    pub(super) fn get_valid(&self, row: usize) -> I::Items<'a> {
        I::get(self.readers, row)
    }
}

fn skipped(arguments: &[Column], nullable: &[bool], rows: usize) -> Option<NullBuffer> {
    let strict = arguments.iter().enumerate().filter(|&(index, _)| nullable.get(index) != Some(&true));
    either_null(strict.map(|(_, column)| column), rows)
}

fn mismatch(arguments: &[Column]) -> Error {
    let types: Vec<_> = arguments.iter().map(|argument| argument.data_type().to_string()).collect();
    Error::invalid(format!("a function cannot read arguments of the types ({})", types.join(", ")))
}
