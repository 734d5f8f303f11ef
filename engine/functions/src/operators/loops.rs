//! The tight loops of operators that cannot fail. They run over NULL rows too, which needs no branch.

use arrow_buffer::{BooleanBuffer, Buffer};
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
        values => values.iter().map(|&value| operator(value)).collect(),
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
        (a, &[b]) => a.iter().map(|&a| operator(a, b)).collect(),
        (&[a], b) => b.iter().map(|&b| operator(a, b)).collect(),
        (a, b) => a.iter().zip(b).map(|(&a, &b)| operator(a, b)).collect(),
    };
    Column::from_values(result.clone(), rows, T::store(values), either_null(arguments, rows))
}

/// `test` of each row of two slices, of which one with a single value stands for every row.
#[inline(always)]
pub(crate) fn test_pairs<T: Copy>(a: &[T], b: &[T], rows: usize, test: impl Fn(T, T) -> bool) -> BooleanBuffer {
    match (a, b) {
        (&[a], &[b]) => filled(test(a, b), rows),
        (a, &[b]) => test_each(a, |a| test(a, b)),
        (&[a], b) => test_each(b, |b| test(a, b)),
        _ => {
            let word = |(a, b): (&[T], &[T])| pack(a.iter().zip(b).map(|(&a, &b)| test(a, b)));
            bits(a.chunks(64).zip(b.chunks(64)).map(word).collect(), rows)
        }
    }
}

/// `test` of each value.
#[inline(always)]
pub(crate) fn test_each<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
    bits(values.chunks(64).map(|chunk| pack(chunk.iter().map(|&value| test(value)))).collect(), values.len())
}

/// `rows` equal bits.
pub(crate) fn filled(bit: bool, rows: usize) -> BooleanBuffer {
    if bit { BooleanBuffer::new_set(rows) } else { BooleanBuffer::new_unset(rows) }
}

/// The bits of an argument, with a constant's single one repeated.
pub(crate) fn spread(bits: BooleanBuffer, rows: usize) -> BooleanBuffer {
    if bits.len() == rows { bits } else { filled(bits.value(0), rows) }
}

/// Packs up to 64 answers. Going through bytes lets the comparisons vectorize.
#[inline(always)]
fn pack(answers: impl Iterator<Item = bool>) -> u64 {
    /// Multiplying by this gathers the low bits of eight bytes in the top one.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut bytes = [0u8; 64];
    bytes.iter_mut().zip(answers).for_each(|(byte, answer)| *byte = answer.into());
    let eights = bytes.as_chunks::<8>().0.iter().map(|eight| u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56);
    eights.enumerate().fold(0, |word, (index, eight)| word | eight << (8 * index)).to_le()
}

fn bits(words: Vec<u64>, len: usize) -> BooleanBuffer {
    BooleanBuffer::new(Buffer::from_vec(words), 0, len)
}
