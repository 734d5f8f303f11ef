//! One stream of a stripe that is being written.

use std::mem::take;

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use rayon::prelude::*;

use super::options::Options;
use super::runs::{IntegerEncoder, encode_bytes};
use crate::compression::{Codec, Effort};
use crate::proto::StreamKind;
use crate::widths::MAX_RUN;

/// How values become a stream's bytes, and those that wait for their run to end.
pub enum Encoding {
    Raw,
    Bytes,
    Bits(BooleanBufferBuilder),
    Integers(IntegerEncoder, Vec<i64>),
}

impl Encoding {
    pub fn bits() -> Self {
        Self::Bits(BooleanBufferBuilder::new(0))
    }
}

/// Where a row group starts: after this many encoded bytes, and this many bits of the next.
#[derive(Clone, Copy)]
struct Mark {
    byte: usize,
    bit: usize,
}

pub struct Stream {
    pub kind: StreamKind,
    encoding: Encoding,
    codec: Codec,
    effort: Effort,
    chunk_size: usize,
    /// Encoded bytes that are not yet in a chunk.
    pub open: Vec<u8>,
    /// Each but the last holds `chunk_size` encoded bytes.
    pub chunks: Vec<Vec<u8>>,
    marks: Vec<Mark>,
}

impl Stream {
    pub fn new(kind: StreamKind, encoding: Encoding, options: &Options) -> Self {
        let Options { codec, chunk_size, effort, .. } = *options;
        Self { kind, encoding, codec, effort, chunk_size, open: Vec::new(), chunks: Vec::new(), marks: Vec::new() }
    }

    pub fn integers(kind: StreamKind, signed: bool, options: &Options) -> Self {
        Self::new(kind, Encoding::Integers(IntegerEncoder { signed, aligned: options.aligned }, Vec::new()), options)
    }

    /// A stream for the bytes of strings, where a longer search for matches pays.
    pub fn text(kind: StreamKind, options: &Options) -> Self {
        let effort = if options.effort == Effort::Low { Effort::Medium } else { options.effort };
        Self { effort, ..Self::new(kind, Encoding::Raw, options) }
    }

    pub fn push_bytes(&mut self, values: &[u8]) {
        encode_bytes(values, &mut self.open);
    }

    pub fn push_bits(&mut self, values: &BooleanBuffer) {
        let Encoding::Bits(waiting) = &mut self.encoding else { unreachable!("bits go to a stream of bits") };
        waiting.append_buffer(values);
        if waiting.len() >= 1 << 16 {
            self.end_runs();
        }
    }

    #[inline]
    pub fn push_integers(&mut self, values: impl IntoIterator<Item = i64>) {
        let Encoding::Integers(encoder, waiting) = &mut self.encoding else { unreachable!("a stream of integers") };
        waiting.extend(values);
        let whole = waiting.len() / MAX_RUN * MAX_RUN;
        if whole > 0 {
            encoder.encode(&waiting[..whole], &mut self.open);
            *waiting = waiting[whole..].to_vec();
        }
    }

    /// Encodes all that waits, but for bits that do not fill a byte. Returns how many those are.
    fn end_runs(&mut self) -> usize {
        match &mut self.encoding {
            Encoding::Raw | Encoding::Bytes => 0,
            Encoding::Integers(encoder, waiting) => {
                encoder.encode(&take(waiting), &mut self.open);
                0
            }
            Encoding::Bits(waiting) => {
                let bits = waiting.finish();
                let (whole, rest) = (bits.len() / 8, bits.len() % 8);
                let bytes: Vec<_> = bits.values()[..whole].iter().map(|byte| byte.reverse_bits()).collect();
                encode_bytes(&bytes, &mut self.open);
                waiting.append_buffer(&bits.slice(8 * whole, rest));
                rest
            }
        }
    }

    /// Starts a row group. Runs end here, so that a reader that seeks has no values to pass over.
    pub fn mark(&mut self) {
        let bit = self.end_runs();
        self.marks.push(Mark { byte: self.chunks.len() * self.chunk_size + self.open.len(), bit });
    }

    /// Compresses the bytes that fill whole chunks.
    pub fn compress(&mut self) {
        self.compress_first(self.open.len() / self.chunk_size * self.chunk_size);
    }

    /// Compresses all that is left.
    pub fn close(&mut self) {
        let spare = self.end_runs();
        if spare > 0 {
            self.push_bits(&BooleanBuffer::new_unset(8 - spare));
            self.end_runs();
        }
        self.compress_first(self.open.len());
    }

    fn compress_first(&mut self, len: usize) {
        if len > 0 {
            let (codec, effort) = (self.codec, self.effort);
            self.chunks.par_extend(self.open[..len].par_chunks(self.chunk_size).map(|raw| codec.compress(raw, effort)));
            self.open = self.open[len..].to_vec();
        }
    }

    /// The size of the chunks so far.
    pub fn len(&self) -> usize {
        self.chunks.iter().map(Vec::len).sum()
    }

    pub fn memory_size(&self) -> usize {
        self.len() + self.open.capacity()
    }

    /// Adds this closed stream's position to those of each row group.
    pub fn add_positions<'a>(&self, groups: impl Iterator<Item = &'a mut Vec<u64>>) {
        let (mut chunk, mut chunk_start) = (0, 0);
        for (positions, &Mark { byte, bit }) in groups.zip(&self.marks) {
            if self.codec == Codec::None {
                positions.push(byte as u64);
            } else {
                while chunk < byte / self.chunk_size {
                    (chunk, chunk_start) = (chunk + 1, chunk_start + self.chunks[chunk].len());
                }
                positions.extend([chunk_start as u64, (byte % self.chunk_size) as u64]);
            }
            match self.encoding {
                Encoding::Raw => {}
                Encoding::Bytes | Encoding::Integers(..) => positions.push(0),
                Encoding::Bits(_) => positions.extend([0, bit as u64]),
            }
        }
    }
}
