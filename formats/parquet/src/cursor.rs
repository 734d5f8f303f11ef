//! Checked reading of bytes and variable-length integers.

use hivelet_serde::{Error, Result, varint};

use crate::damaged;

/// The bytes that are still to be read.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.0.split_off(..len).ok_or_else(too_short)
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        self.0.split_off_first().copied().ok_or_else(too_short)
    }

    /// Bytes that follow their length in four bytes.
    #[inline]
    pub fn prefixed(&mut self) -> Result<&'a [u8]> {
        let (len, rest) = self.0.split_first_chunk().ok_or_else(too_short)?;
        self.0 = rest;
        self.take(u32::from_le_bytes(*len) as usize)
    }

    #[inline]
    pub fn unsigned(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(damaged("a number has too many bytes"))
    }

    #[inline]
    pub fn signed(&mut self) -> Result<i64> {
        self.unsigned().map(varint::unzigzag)
    }

    /// A signed number that is a size, a count or an offset.
    pub fn size(&mut self) -> Result<usize> {
        self.signed()?.try_into().map_err(|_| damaged("a size is negative"))
    }
}

#[cold]
pub fn too_short() -> Error {
    damaged("a part is shorter than its contents")
}
