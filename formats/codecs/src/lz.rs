//! Snappy, LZ4 and LZO in Hadoop's framing.
//!
//! A block is its decompressed length, then one or more chunks, each after its own length. All lengths are four bytes,
//! big-endian. Files from the `lz4` and `snzip` tools have the same extensions and their own framing, and are read too.

use std::io::{self, BufRead, Read};

use hivelet_serde::{Codec, Error, Result};

use crate::blocks::{Blocks, read_bytes, read_length};
use crate::errors::{Named, damaged};
use crate::{Decoder, Input};

/// Hadoop decompresses each chunk in a buffer of 256 KiB.
const CHUNK_BYTES: usize = 128 << 10;
/// No chunk of these codecs expands more than this many times, which bounds what a false length can allocate.
const MAX_RATIO: usize = 256;
const SNAPPY_FRAMES: &[u8] = b"\xff\x06\0\0sNaPpY";
const LZ4_FRAMES: &[u8] = b"\x04\x22\x4d\x18";

pub struct Snappy;

impl Codec for Snappy {
    fn extension(&self) -> &str {
        ".snappy"
    }

    fn recognizes(&self, head: &[u8]) -> bool {
        head.starts_with(SNAPPY_FRAMES)
    }

    fn decoder<'a>(&self, mut input: Input<'a>) -> Result<Decoder<'a>> {
        if input.fill_buf()?.starts_with(SNAPPY_FRAMES) {
            return Ok(Box::new(Named("snappy", snap::read::FrameDecoder::new(input))));
        }
        Ok(hadoop_blocks(input, |chunk, output| {
            snap::raw::Decoder::new().decompress(chunk, output).map_err(|error| damaged("snappy", error))
        }))
    }

    fn compress(&self, input: &[u8], output: &mut Vec<u8>) -> Result<()> {
        let mut encoder = snap::raw::Encoder::new();
        write_blocks(input, output, |chunk| encoder.compress_vec(chunk).map_err(Error::invalid))
    }
}

pub struct Lz4;

impl Codec for Lz4 {
    fn extension(&self) -> &str {
        ".lz4"
    }

    fn recognizes(&self, head: &[u8]) -> bool {
        head.starts_with(LZ4_FRAMES)
    }

    fn decoder<'a>(&self, mut input: Input<'a>) -> Result<Decoder<'a>> {
        if input.fill_buf()?.starts_with(LZ4_FRAMES) {
            return Ok(Box::new(Named("lz4", Lz4Frames(lz4_flex::frame::FrameDecoder::new(Unending(input))))));
        }
        Ok(hadoop_blocks(input, |chunk, output| {
            lz4_flex::decompress_into(chunk, output).map_err(|error| damaged("lz4", error))
        }))
    }

    fn compress(&self, input: &[u8], output: &mut Vec<u8>) -> Result<()> {
        write_blocks(input, output, |chunk| Ok(lz4_flex::compress(chunk)))
    }
}

pub struct Lzo;

impl Codec for Lzo {
    fn extension(&self) -> &str {
        ".lzo_deflate"
    }

    fn decoder<'a>(&self, input: Input<'a>) -> Result<Decoder<'a>> {
        Ok(hadoop_blocks(input, decompress_lzo))
    }

    fn compress(&self, _input: &[u8], _output: &mut Vec<u8>) -> Result<()> {
        Err(Error::unsupported("lzo is only read; write snappy, lz4 or zstd instead"))
    }
}

pub fn decompress_lzo(chunk: &[u8], output: &mut [u8]) -> io::Result<usize> {
    lzokay::decompress::decompress(chunk, output).map_err(|error| damaged("lzo", format!("{error:?}")))
}

/// The most that `chunk` can decompress to, given that its block claims `claimed` bytes.
pub fn room_for(chunk: &[u8], claimed: usize) -> usize {
    claimed.min(chunk.len() * MAX_RATIO)
}

fn hadoop_blocks<'a>(input: Input<'a>, decompress: fn(&[u8], &mut [u8]) -> io::Result<usize>) -> Decoder<'a> {
    let (mut left, mut chunk) = (0, Vec::new());
    Box::new(Blocks::new(input, move |input, output| {
        while left == 0 {
            if input.fill_buf()?.is_empty() {
                return Ok(false);
            }
            left = read_length(input)?;
        }
        let length = read_length(input)?;
        read_bytes(input, length, &mut chunk)?;
        output.resize(room_for(&chunk, left), 0);
        let written = decompress(&chunk, output)?;
        output.truncate(written);
        left -= written;
        Ok(true)
    }))
}

fn write_blocks(input: &[u8], output: &mut Vec<u8>, mut compress: impl FnMut(&[u8]) -> Result<Vec<u8>>) -> Result<()> {
    if input.is_empty() {
        output.extend([0; 4]);
    }
    for chunk in input.chunks(CHUNK_BYTES) {
        let compressed = compress(chunk)?;
        output.extend((chunk.len() as u32).to_be_bytes());
        output.extend((compressed.len() as u32).to_be_bytes());
        output.extend(compressed);
    }
    Ok(())
}

/// Reads every frame. The library stops after one, and takes a cut between blocks for the end.
struct Lz4Frames<'a>(lz4_flex::frame::FrameDecoder<Unending<'a>>);

impl Read for Lz4Frames<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.0.read(buffer)?;
            if count > 0 || buffer.is_empty() || self.0.get_mut().0.fill_buf()?.is_empty() {
                return Ok(count);
            }
        }
    }
}

/// Input that must not end while it is being read.
struct Unending<'a>(Input<'a>);

impl Read for Unending<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() => Err(damaged("lz4", "the file is cut short")),
            count => Ok(count),
        }
    }
}
