//! Strings as their views, which settle most comparisons with no look at the bytes.

use hivelet_serde::function::Input;
use hivelet_serde::{Bytes, Column, DataType};

/// The most bytes that a view holds itself.
pub(crate) const INLINE: u32 = hivelet_serde::INLINE_BYTES as u32;

/// A string parameter whose bytes are fetched only on demand.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    /// The length, then the first four bytes, then the next eight or where they lie.
    pub(crate) bits: u128,
    strings: &'a Bytes,
    row: usize,
}

impl<'a> View<'a> {
    /// The string in `row` of an argument that may be a constant.
    #[inline(always)]
    pub(crate) fn at(strings: &'a Bytes, row: usize) -> Self {
        let row = if strings.views().len() == 1 { 0 } else { row };
        Self { bits: strings.views()[row], strings, row }
    }

    #[inline(always)]
    pub(crate) fn is_inline(self) -> bool {
        self.bits as u32 <= INLINE
    }

    /// The first four bytes, padded with zeros. Where two differ, their strings sort the same way.
    #[inline(always)]
    pub(crate) fn prefix(self) -> u32 {
        prefix(self.bits)
    }

    #[inline(always)]
    pub(crate) fn bytes(self) -> &'a [u8] {
        self.strings.value(self.row)
    }

    #[inline(always)]
    pub(crate) fn is_less(self, other: Self) -> bool {
        if self.prefix() != other.prefix() {
            return self.prefix() < other.prefix();
        }
        if self.is_inline() & other.is_inline() {
            return Bytes::inline_key_fast(self.bits) < Bytes::inline_key_fast(other.bits);
        }
        self.bytes() < other.bytes()
    }
}

/// [`View::prefix`] of a view's bits.
#[inline(always)]
pub(crate) fn prefix(bits: u128) -> u32 {
    ((bits >> 32) as u32).swap_bytes()
}

impl Input for View<'static> {
    type Item<'a> = View<'a>;
    type Reader<'a> = <&'static [u8] as Input>::Reader<'a>;

    fn data_type(given: &DataType) -> DataType {
        given.clone()
    }

    fn reader(column: Option<&Column>) -> Option<Self::Reader<'_>> {
        <&[u8]>::reader(column)
    }

    #[inline(always)]
    fn get<'a>((strings, mask): Self::Reader<'a>, row: usize) -> Self::Item<'a> {
        View { bits: strings.views()[row & mask], strings, row: row & mask }
    }
}
