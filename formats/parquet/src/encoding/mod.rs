//! Parquet's encodings of levels and values.

mod bits;
pub mod hybrid;
pub mod to_plain;

/// How many bits hold the numbers up to `max`.
pub fn bit_width(max: usize) -> usize {
    (usize::BITS - max.leading_zeros()) as usize
}
