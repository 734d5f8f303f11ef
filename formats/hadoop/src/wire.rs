//! Hadoop's encodings of numbers and strings.

use std::hint::select_unpredictable;

pub use hivelet_serde::java::writable::{write_last_bytes, write_vlong};
use hivelet_serde::{Error, Result};

/// Bytes that are read from the front.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

#[cold]
fn cut_short() -> Error {
    Error::malformed("the data is cut short or damaged: a value runs past its end")
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(cut_short)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (array, rest) = self.0.split_first_chunk().ok_or_else(cut_short)?;
        self.0 = rest;
        Ok(*array)
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.array::<1>()?[0])
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_be_bytes)
    }

    /// A VLong: one byte from -112 to 127, or a byte for the sign and the size, then the magnitude, big-endian.
    #[inline(always)]
    pub fn vlong(&mut self) -> Result<i64> {
        let first = self.byte()? as i8;
        if first >= -112 {
            return Ok(first.into());
        }
        let size = vlong_size(first as u8) - 1;
        let magnitude = big_endian(self.0, size);
        self.take(size)?;
        Ok(if first < -120 { !magnitude } else { magnitude } as i64)
    }

    /// A VLong that counts something.
    #[inline]
    pub fn length(&mut self) -> Result<usize> {
        self.vlong()?.try_into().map_err(|_| Error::malformed("the data is damaged: a length is negative"))
    }

    /// Bytes after their length as a VLong, which is how Text is stored.
    #[inline]
    pub fn text(&mut self) -> Result<&'a [u8]> {
        let length = self.length()?;
        self.take(length)
    }

    /// Bytes after their length in four bytes, which is how BytesWritable is stored.
    #[inline]
    pub fn sized(&mut self) -> Result<&'a [u8]> {
        let length = self.u32()?;
        self.take(length as usize)
    }

    /// Fails if bytes are left.
    #[inline]
    pub fn end(&self) -> Result<()> {
        if self.is_empty() { Ok(()) } else { Err(Error::malformed("the data is damaged: bytes follow a value")) }
    }
}

/// How many bytes a VLong has, given its first.
#[inline(always)]
pub fn vlong_size(first: u8) -> usize {
    if first as i8 >= -112 { 1 } else { 9 - usize::from(first & 7) }
}

/// The VLong that `head` starts with, and its size. It has no branch on that size, which is often unpredictable.
#[inline(always)]
pub fn peek_vlong(&[first, ref rest @ ..]: &[u8; 9]) -> (i64, usize) {
    let size = 8 - usize::from(first & 7);
    let (magnitude, first) = (big_endian(rest, size) as i64, first as i8);
    select_unpredictable(first >= -112, (first.into(), 1), (magnitude ^ -i64::from(first < -120), size + 1))
}

/// The number in the first `size` bytes, which are 1 to 8. Bytes that follow make it one load.
#[inline(always)]
pub fn big_endian(bytes: &[u8], size: usize) -> u64 {
    match bytes.first_chunk() {
        Some(word) => u64::from_be_bytes(*word) >> (64 - 8 * size),
        None => bytes.iter().take(size).fold(0, |number, &byte| number << 8 | u64::from(byte)),
    }
}

#[inline]
pub fn write_text(text: &[u8], output: &mut Vec<u8>) {
    write_vlong(text.len() as i64, output);
    output.extend_from_slice(text);
}

/// Appends what `write` does, after its length in four bytes.
#[inline]
pub fn write_sized(output: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
    let start = output.len();
    output.extend([0; 4]);
    write(output)?;
    let length = output.len() - start - 4;
    output[start..start + 4].copy_from_slice(&int_length(length)?);
    Ok(())
}

/// A length as Java's `int`.
#[inline]
pub fn int_length(length: usize) -> Result<[u8; 4]> {
    i32::try_from(length).map(i32::to_be_bytes).map_err(|_| Error::limit("a record may have at most 2 GiB"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vlongs_have_hadoops_bytes() {
        let known: [(i64, &[u8]); 5] =
            [(127, &[0x7f]), (-112, &[0x90]), (128, &[0x8f, 0x80]), (-113, &[0x87, 0x70]), (65_536, &[0x8d, 1, 0, 0])];
        for (value, bytes) in known {
            let mut written = Vec::new();
            write_vlong(value, &mut written);
            assert_eq!(written, bytes);
        }
    }

    #[test]
    fn vlongs_of_every_size_read_back() {
        let values: Vec<_> = (0..64).flat_map(|shift| [i64::MAX >> shift, i64::MIN >> shift]).collect();
        let mut written = Vec::new();
        values.iter().for_each(|&value| write_vlong(value, &mut written));
        let mut cursor = Cursor(&written);
        assert_eq!(values.iter().map(|_| cursor.vlong().unwrap()).collect::<Vec<_>>(), values);
        assert!(cursor.vlong().is_err());
    }
}
