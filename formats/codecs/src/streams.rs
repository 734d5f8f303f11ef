//! The codecs whose files are the same in Hadoop as anywhere else.

use std::io::Write;

use hivelet_serde::{Codec, Result};

use crate::errors::Named;
use crate::{Decoder, Input};

pub struct Gzip;

impl Codec for Gzip {
    fn extension(&self) -> &str {
        ".gz"
    }

    fn recognizes(&self, head: &[u8]) -> bool {
        head.starts_with(b"\x1f\x8b\x08")
    }

    fn decoder<'a>(&self, input: Input<'a>) -> Result<Decoder<'a>> {
        Ok(Box::new(Named("gzip", flate2::bufread::MultiGzDecoder::new(input))))
    }

    fn compress(&self, input: &[u8], output: &mut Vec<u8>) -> Result<()> {
        let mut encoder = flate2::write::GzEncoder::new(output, crate::deflate::LEVEL);
        encoder.write_all(input)?;
        Ok(encoder.try_finish()?)
    }
}

pub struct Bzip2;

impl Codec for Bzip2 {
    fn extension(&self) -> &str {
        ".bz2"
    }

    fn recognizes(&self, head: &[u8]) -> bool {
        let marks: [&[u8]; 2] = [b"1AY&SY", b"\x17rE8P\x90"];
        head.starts_with(b"BZh") && head.get(4..10).is_some_and(|mark| marks.contains(&mark))
    }

    fn decoder<'a>(&self, input: Input<'a>) -> Result<Decoder<'a>> {
        Ok(Box::new(Named("bzip2", bzip2::bufread::MultiBzDecoder::new(input))))
    }

    fn compress(&self, input: &[u8], output: &mut Vec<u8>) -> Result<()> {
        // The level is the block size in 100 kB, and setting up a large block costs more than a record does.
        let level = (input.len() / 100_000 + 1).min(9) as u32;
        let mut encoder = bzip2::write::BzEncoder::new(output, bzip2::Compression::new(level));
        encoder.write_all(input)?;
        Ok(encoder.try_finish()?)
    }
}

pub struct Zstd;

impl Codec for Zstd {
    fn extension(&self) -> &str {
        ".zst"
    }

    fn recognizes(&self, head: &[u8]) -> bool {
        head.starts_with(b"\x28\xb5\x2f\xfd")
    }

    fn decoder<'a>(&self, input: Input<'a>) -> Result<Decoder<'a>> {
        Ok(Box::new(Named("zstd", zstd::Decoder::with_buffer(input)?)))
    }

    fn compress(&self, input: &[u8], output: &mut Vec<u8>) -> Result<()> {
        let mut compressor = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
        compressor.include_checksum(true)?;
        output.extend(compressor.compress(input)?);
        Ok(())
    }
}
