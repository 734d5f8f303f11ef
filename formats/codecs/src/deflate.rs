//! Hadoop's default codec: zlib streams, end to end.

use std::cell::RefCell;
use std::io::{self, BufRead, Read};

use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};
use hivelet_serde::{Codec, Error, Result, read_block};

use crate::errors::damaged;
use crate::{Decoder, Input};

/// At this level zlib-rs is about as small as zlib's default, and much faster.
pub const LEVEL: Compression = Compression::new(4);

thread_local! {
    // A SequenceFile may compress each record alone, and setting these up costs more than a record does.
    static INFLATER: RefCell<Decompress> = RefCell::new(Decompress::new(true));
    static DEFLATER: RefCell<Compress> = RefCell::new(Compress::new(LEVEL, true));
}

pub struct Deflate;

impl Codec for Deflate {
    fn extension(&self) -> &str {
        ".deflate"
    }

    fn decoder<'a>(&self, input: Input<'a>) -> Result<Decoder<'a>> {
        Ok(Box::new(Streams { input, inflater: Box::new(Decompress::new(true)), inside: false }))
    }

    fn decompress(&self, input: &[u8], output: &mut Vec<u8>) -> Result<()> {
        INFLATER.with_borrow_mut(|inflater| read_block(Streams { input, inflater, inside: false }, output))
    }

    fn compress(&self, input: &[u8], output: &mut Vec<u8>) -> Result<()> {
        DEFLATER.with_borrow_mut(|deflater| {
            deflater.reset();
            loop {
                let rest = &input[deflater.total_in() as usize..];
                output.reserve(rest.len() / 2 + 64);
                if deflater.compress_vec(rest, output, FlushCompress::Finish).map_err(Error::invalid)?
                    == Status::StreamEnd
                {
                    return Ok(());
                }
            }
        })
    }
}

/// flate2's own reader stops after one stream.
struct Streams<R, D> {
    input: R,
    inflater: D,
    inside: bool,
}

impl<R: BufRead, D: std::ops::DerefMut<Target = Decompress>> Read for Streams<R, D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let input = self.input.fill_buf()?;
            if buffer.is_empty() || (input.is_empty() && !self.inside) {
                return Ok(0);
            }
            if !self.inside {
                self.inflater.reset(true);
            }
            let (read, written) = (self.inflater.total_in(), self.inflater.total_out());
            let status =
                self.inflater.decompress(input, buffer, FlushDecompress::None).map_err(|e| damaged("deflate", e))?;
            let (read, written) = (self.inflater.total_in() - read, self.inflater.total_out() - written);
            self.input.consume(read as usize);
            self.inside = status != Status::StreamEnd;
            if written > 0 {
                return Ok(written as usize);
            }
            if read == 0 && self.inside {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
    }
}
