//! Strings as their views, which settle most comparisons with no look at the bytes.

use hivelet_serde::function::Input;
use hivelet_serde::{Bytes, Column, DataType};

/// The most bytes that a view holds itself.
pub(crate) const INLINE: u32 = 12;

/// A string parameter whose bytes are fetched only on demand.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    /// The length, then the first four bytes, then the next eight or where they lie.
    pub(crate) bits: u128,
    strings: &'a Bytes,
    row: usize,
}

impl<'a> View<'a> {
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
    pub(crate) fn equals(self, other: Self) -> bool {
        if (self.bits as u64 == other.bits as u64) & !self.is_inline() {
            return self.bytes() == other.bytes();
        }
        self.bits == other.bits
    }

    #[inline(always)]
    pub(crate) fn is_less(self, other: Self) -> bool {
        if self.is_inline() & other.is_inline() {
            return Bytes::inline_key_fast(self.bits) < Bytes::inline_key_fast(other.bits);
        }
        if self.prefix() == other.prefix() { self.bytes() < other.bytes() } else { self.prefix() < other.prefix() }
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
