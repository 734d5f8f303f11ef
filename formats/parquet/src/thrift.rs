//! Thrift's compact protocol, for the page headers and page indexes that the `parquet` crate keeps to itself.

use hivelet_serde::{Result, varint};

use crate::cursor::Cursor;
use crate::damaged;

pub const TRUE: u8 = 1;
pub const FALSE: u8 = 2;
pub const I32: u8 = 5;
pub const BINARY: u8 = 8;
pub const LIST: u8 = 9;
pub const STRUCT: u8 = 12;

impl<'a> Cursor<'a> {
    /// Reads a struct. `field` gets each field's id and kind, and must read or [`skip`](Self::skip) its value.
    pub fn fields(&mut self, mut field: impl FnMut(&mut Self, i64, u8) -> Result<()>) -> Result<()> {
        let mut id = 0i64;
        loop {
            let head = self.byte()?;
            if head & 0xF == 0 {
                return Ok(());
            }
            id = if head < 0x10 { self.signed()? } else { id.wrapping_add((head >> 4).into()) };
            field(self, id, head & 0xF)?;
        }
    }

    /// The length of the list that starts here, and the kind of its items.
    pub fn list_head(&mut self) -> Result<(usize, u8)> {
        let head = self.byte()?;
        let len = if head >> 4 == 0xF { self.unsigned()? as usize } else { (head >> 4).into() };
        if len > self.0.len() { Err(damaged("a list has more items than bytes")) } else { Ok((len, head & 0xF)) }
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.list_head()?.0).map(|_| item(self)).collect()
    }

    pub fn binary(&mut self) -> Result<&'a [u8]> {
        let len = self.unsigned()?;
        self.take(len as usize)
    }

    pub fn skip(&mut self, kind: u8) -> Result<()> {
        self.skip_within(kind, 16)
    }

    fn skip_within(&mut self, kind: u8, depth: u8) -> Result<()> {
        match kind {
            TRUE | FALSE => Ok(()),
            3 => self.byte().map(drop),
            4..=6 => self.unsigned().map(drop),
            7 => self.take(8).map(drop),
            BINARY => self.binary().map(drop),
            LIST | 10 if depth > 0 => {
                // A boolean in a list takes a byte.
                let (len, kind) = self.list_head()?;
                (0..len).try_for_each(|_| self.skip_within(kind.max(3), depth - 1))
            }
            STRUCT if depth > 0 => self.fields(|input, _, kind| input.skip_within(kind, depth - 1)),
            _ => Err(damaged("its metadata cannot be parsed")),
        }
    }
}

/// Appends a field whose id is `step` past the last one's.
pub fn write_i32(step: u8, value: i32, out: &mut Vec<u8>) {
    out.push(step << 4 | I32);
    varint::write(varint::zigzag(value.into()), out);
}
