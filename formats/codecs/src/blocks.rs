//! Reading formats that are a sequence of separately compressed blocks.

use std::io::{self, Read};

use hivelet_serde::limits;

use crate::Input;

/// A reader of the blocks that `next` appends to a buffer. It returns false at the end.
pub struct Blocks<'a, F> {
    input: Input<'a>,
    next: F,
    block: Vec<u8>,
    position: usize,
}

impl<'a, F: FnMut(&mut Input<'a>, &mut Vec<u8>) -> io::Result<bool>> Blocks<'a, F> {
    pub fn new(input: Input<'a>, next: F) -> Self {
        Self { input, next, block: Vec::new(), position: 0 }
    }
}

impl<'a, F: FnMut(&mut Input<'a>, &mut Vec<u8>) -> io::Result<bool>> Read for Blocks<'a, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.position == self.block.len() {
            self.position = 0;
            self.block.clear();
            if !(self.next)(&mut self.input, &mut self.block)? {
                return Ok(0);
            }
        }
        let count = (&self.block[self.position..]).read(buffer)?;
        self.position += count;
        Ok(count)
    }
}

pub fn read_u32(input: &mut impl Read) -> io::Result<u32> {
    let mut bytes = [0; 4];
    input.read_exact(&mut bytes)?;
    Ok(u32::from_be_bytes(bytes))
}

pub fn read_length(input: &mut impl Read) -> io::Result<usize> {
    let length = read_u32(input)? as usize;
    limits::BLOCK.check_claim(length).map_err(|error| error.context("if this is the right codec"))?;
    Ok(length)
}

/// Reads `length` bytes into `buffer`, which grows only as they arrive.
pub fn read_bytes(input: &mut impl Read, length: usize, buffer: &mut Vec<u8>) -> io::Result<()> {
    buffer.clear();
    if input.take(length as u64).read_to_end(buffer)? < length {
        Err(io::ErrorKind::UnexpectedEof.into())
    } else {
        Ok(())
    }
}
