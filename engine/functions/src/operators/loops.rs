//! The tight loops of operators that cannot fail. They run over NULL rows too, which needs no branch.

use arrow_buffer::{BooleanBuffer, Buffer};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use hivelet_serde::function::{Fixed, either_null, vectorized};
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

/// `test` of each value.
#[inline(always)]
pub(crate) fn test_each<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
    pack(
        values.len(),
        #[inline(always)]
        |start, answers| {
            for (answer, &value) in answers.iter_mut().zip(&values[start..]) {
                *answer = test(value).into();
            }
        },
    )
}

/// `rows` equal bits.
pub(crate) fn filled(bit: bool, rows: usize) -> BooleanBuffer {
    if bit { BooleanBuffer::new_set(rows) } else { BooleanBuffer::new_unset(rows) }
}

/// The bits of an argument, with a constant's single one repeated.
pub(crate) fn spread(bits: BooleanBuffer, rows: usize) -> BooleanBuffer {
    if bits.len() == rows { bits } else { filled(bits.value(0), rows) }
}

/// A bit for each row. `fill` gives the rows from some start a byte each, 0 or 1, which lets the tests vectorize.
#[inline(always)]
fn pack(rows: usize, fill: impl Fn(usize, &mut [u8])) -> BooleanBuffer {
    let (mut words, mut answers) = (vec![0; rows.div_ceil(64)], [0; 1024]);
    for (chunk, words) in words.chunks_mut(answers.len() / 64).enumerate() {
        vectorized(
            #[inline(always)]
            || fill(chunk * answers.len(), &mut answers),
        );
        gather_bits(&answers, words);
    }
    BooleanBuffer::new(Buffer::from_vec(words), 0, rows)
}

fn gather_bits(answers: &[u8], words: &mut [u64]) {
    dispatch!(Level::new(), simd => {
        for (word, answers) in words.iter_mut().zip(answers.as_chunks::<64>().0) {
            *word = u8x64::from_slice(simd, answers).simd_eq(1).to_bitmask().to_le();
        }
    });
}
