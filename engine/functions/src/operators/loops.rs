//! The tight loops of operators that cannot fail. They run over NULL rows too, which needs no branch.

use arrow_buffer::BooleanBuffer;
use hivelet_serde::bits::{pack, test_each};
use hivelet_serde::function::{Fixed, either_null};
use hivelet_serde::{Column, DataType, Values};

/// A number that a column stores.
pub(crate) trait Stored: Fixed + Send + Sync {
    /// The numbers of a column, or none if it has another storage.
    fn slice(column: &Column) -> &[Self];
}

macro_rules! stored {
    ($($number:ty: $variant:ident),*) => {$(
        impl Stored for $number {
            #[inline]
            fn slice(column: &Column) -> &[Self] {
                if let Values::$variant(values) = column.values() { values } else { &[] }
            }
        }
    )*};
}
stored!(i8: I8, i16: I16, i32: I32, i64: I64, i128: I128, f32: F32, f64: F64);

/// `operator` of each row of one argument.
#[inline(always)]
pub(crate) fn unary<T: Stored, R: Fixed>(
    arguments: &[Column],
    rows: usize,
    result: &DataType,
    mut operator: impl FnMut(T) -> R,
) -> Column {
    let values = match T::slice(&arguments[0]) {
        &[constant] => vec![operator(constant); rows],
        values => collect(values.iter().map(|&value| operator(value))),
    };
    Column::from_values(result.clone(), rows, R::store(values), either_null(arguments, rows))
}

/// `operator` of each row of two arguments.
#[inline(always)]
pub(crate) fn binary<T: Stored>(
    arguments: &[Column],
    rows: usize,
    result: &DataType,
    mut operator: impl FnMut(T, T) -> T,
) -> Column {
    let values = match (T::slice(&arguments[0]), T::slice(&arguments[1])) {
        (&[a], &[b]) => vec![operator(a, b); rows],
        (a, &[b]) => collect(a.iter().map(|&a| operator(a, b))),
        (&[a], b) => collect(b.iter().map(|&b| operator(a, b))),
        (a, b) => collect(a.iter().zip(b).map(|(&a, &b)| operator(a, b))),
    };
    Column::from_values(result.clone(), rows, T::store(values), either_null(arguments, rows))
}

/// Unlike the standard one it is always inlined, so the loop has its caller's registers and vector instructions.
#[inline(always)]
fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Vec<T> {
    let (mut all, mut len) = (Vec::with_capacity(items.len()), 0);
    for (place, item) in all.spare_capacity_mut().iter_mut().zip(items) {
        place.write(item);
        len += 1;
    }
    // SAFETY: the first `len` places were just written.
    unsafe { all.set_len(len) };
    all
}

/// `test` of each row of two slices, of which one with a single value stands for every row.
#[inline(always)]
pub(crate) fn test_pairs<T: Copy>(a: &[T], b: &[T], rows: usize, test: impl Fn(T, T) -> bool) -> BooleanBuffer {
    match (a, b) {
        (&[a], &[b]) => filled(test(a, b), rows),
        (a, &[b]) => test_each(a, |a| test(a, b)),
        (&[a], b) => test_each(b, |b| test(a, b)),
        _ => {
            let (a, b) = (&a[..rows], &b[..rows]);
            pack(
                rows,
                #[inline(always)]
                |start, answers| {
                    for ((answer, &a), &b) in answers.iter_mut().zip(&a[start..]).zip(&b[start..]) {
                        *answer = test(a, b).into();
                    }
                },
            )
        }
    }
}

/// `rows` equal bits.
pub(crate) fn filled(bit: bool, rows: usize) -> BooleanBuffer {
    if bit { BooleanBuffer::new_set(rows) } else { BooleanBuffer::new_unset(rows) }
}

/// The bits of an argument, with a constant's single one repeated.
pub(crate) fn spread(bits: BooleanBuffer, rows: usize) -> BooleanBuffer {
    if bits.len() == rows { bits } else { filled(bits.value(0), rows) }
}
