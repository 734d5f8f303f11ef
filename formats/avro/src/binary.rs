//! Avro's binary encoding of numbers, strings and sequences.

use hivelet_serde::varint::{self, CONTINUES, unzigzag, zigzag};
use hivelet_serde::{Error, Result};

use crate::damaged;
use crate::schema::{Kind, Schema};

/// How many items an array may have if they take no bytes, as nulls do.
const MAX_EMPTY_ITEMS: usize = 1024;

/// The bytes that are still to be read.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.0.split_off(..len).ok_or_else(overrun)
    }

    #[inline(always)]
    pub fn array<const LEN: usize>(&mut self) -> Result<[u8; LEN]> {
        Ok(self.take(LEN)?.try_into().expect("as many as were taken"))
    }

    /// An `int` or a `long`.
    #[inline(always)]
    pub fn long(&mut self) -> Result<i64> {
        match self.short_long() {
            Some(long) => Ok(long),
            None => self.long_by_bytes(),
        }
    }

    /// One of up to eight bytes, read as a word with no branch on their count. Takes nothing if it gives `None`.
    #[inline(always)]
    pub fn short_long(&mut self) -> Option<i64> {
        let word = u64::from_le_bytes(*self.0.first_chunk()?);
        let ends = Some(!word & CONTINUES).filter(|&ends| ends != 0)?;
        self.0 = &self.0[ends.trailing_zeros() as usize / 8 + 1..];
        Some(unzigzag(varint::from_word(word & (ends ^ (ends - 1)))))
    }

    /// The digits of a decimal of up to eight bytes, read likewise. `size` is that of its `fixed`.
    #[inline(always)]
    pub fn short_decimal(&mut self, size: Option<usize>) -> Option<i64> {
        let (len, rest) = match (size, self.0) {
            (Some(size), rest) => (size, rest),
            (None, [len, rest @ ..]) => (usize::from(len.rotate_right(1)), rest),
            (None, []) => return None,
        };
        let word = i64::from_be_bytes(*rest.first_chunk().filter(|_| (1..=8).contains(&len))?);
        self.0 = &rest[len..];
        Some(word >> (64 - 8 * len))
    }

    #[inline(always)]
    fn long_by_bytes(&mut self) -> Result<i64> {
        let mut stored = 0;
        for shift in (0..64).step_by(7) {
            let [byte] = self.array()?;
            stored |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(unzigzag(stored));
            }
        }
        Err(damaged("a number has too many bytes"))
    }

    /// A length or an index, which nearly always takes one byte.
    #[inline(always)]
    pub fn size(&mut self) -> Result<usize> {
        if let [byte, rest @ ..] = self.0
            && byte & 0x81 == 0
        {
            self.0 = rest;
            return Ok(usize::from(byte >> 1));
        }
        self.long()?.try_into().map_err(|_| damaged("a length or an index is negative"))
    }

    #[inline(always)]
    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        let len = self.size()?;
        self.take(len)
    }

    /// A `fixed` of `size`, or else `bytes`.
    #[inline(always)]
    pub fn sized(&mut self, size: Option<usize>) -> Result<&'a [u8]> {
        if let Some(size) = size { self.take(size) } else { self.bytes() }
    }

    /// The one of `choices` that a union's or an enum's index names.
    #[inline(always)]
    pub fn choose<'c, T>(&mut self, choices: &'c [T]) -> Result<&'c T> {
        choices.get(self.size()?).ok_or_else(|| damaged("a union or an enum has no such index"))
    }

    /// Calls `item` for each item of an array or entry of a map.
    #[inline(always)]
    pub fn items(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut room = self.0.len() + MAX_EMPTY_ITEMS;
        loop {
            let count = match self.long()? {
                0 => return Ok(()),
                // A negative count is followed by the size in bytes.
                count @ ..0 => self.size().map(|_| count.unsigned_abs())?,
                count => count as u64,
            };
            for _ in 0..count {
                item(self)?;
                room -= 1;
                if room <= self.0.len() {
                    return Err(too_many_empty_items());
                }
            }
        }
    }

    /// Passes a value of `schema`.
    #[inline(always)]
    pub fn skip(&mut self, mut schema: &Schema) -> Result<()> {
        if let Kind::Union(branches) = &schema.kind {
            schema = self.choose(branches)?;
        }
        match schema.kind {
            Kind::Null => Ok(()),
            Kind::Boolean => self.take(1).map(drop),
            Kind::Int | Kind::Long | Kind::Enum { .. } => self.long().map(drop),
            Kind::Float => self.take(4).map(drop),
            Kind::Double => self.take(8).map(drop),
            Kind::Bytes | Kind::String => self.bytes().map(drop),
            Kind::Fixed(size) => self.take(size).map(drop),
            _ => self.past_nested(schema).map(|rest| *self = rest),
        }
    }

    /// Takes the cursor by value, so that callers can keep theirs in registers.
    fn past_nested(mut self, schema: &Schema) -> Result<Self> {
        match &schema.kind {
            Kind::Array(item) => self.items(|input| input.skip(item))?,
            Kind::Map(value) => self.items(|input| input.bytes().and_then(|_| input.skip(value)))?,
            Kind::Record(fields) => fields.iter().try_for_each(|field| self.skip(&field.schema))?,
            _ => unreachable!("a union holds no union"),
        }
        Ok(self)
    }
}

#[cold]
pub fn overrun() -> Error {
    damaged("a value runs past the end of its block")
}

#[cold]
fn too_many_empty_items() -> Error {
    Error::limit(format!("an Avro array is past the limit of {MAX_EMPTY_ITEMS} items that take no bytes"))
}

#[inline]
pub fn write_long(value: i64, out: &mut Vec<u8>) {
    varint::write(zigzag(value), out);
}

#[inline]
pub fn write_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    write_long(bytes.len() as i64, out);
    out.extend_from_slice(bytes);
}

/// Writes the items of an array or the entries of a map, as one block.
#[inline]
pub fn write_items<T>(
    items: impl ExactSizeIterator<Item = T>,
    out: &mut Vec<u8>,
    mut write: impl FnMut(T, &mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    if items.len() > 0 {
        write_long(items.len() as i64, out);
    }
    for item in items {
        write(item, out)?;
    }
    out.push(0);
    Ok(())
}
