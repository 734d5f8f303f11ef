//! The compression of pages.

use std::cell::RefCell;
use std::io::Read;

use hivelet_serde::{Error, Registry, Result, varint};
use parquet::basic::CompressionCodec::{self, *};

use crate::damaged;

thread_local! {
    // Setting one up costs more than a small page does.
    static GZIP_DECODER: RefCell<libdeflater::Decompressor> = RefCell::default();
    static GZIP_ENCODER: RefCell<libdeflater::Compressor> =
        libdeflater::Compressor::new(libdeflater::CompressionLvl::new(3).expect("a known level")).into();
    static ZSTD_DECODER: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
    static ZSTD_ENCODER: RefCell<zstd::bulk::Compressor<'static>> = RefCell::default();
}

/// The codec that `parquet.compression` names.
pub fn named(name: &str) -> Result<CompressionCodec> {
    Ok(match name.trim().to_ascii_lowercase().as_str() {
        "uncompressed" | "none" => UNCOMPRESSED,
        "snappy" => SNAPPY,
        "gzip" | "gz" => GZIP,
        "zstd" | "zst" => ZSTD,
        // The Hadoop-framed LZ4 is deprecated, and programs disagree on its framing.
        "lz4" | "lz4_raw" => LZ4_RAW,
        "brotli" => BROTLI,
        _ => {
            let known = "uncompressed, snappy, gzip, zstd, lz4 or brotli";
            return Err(Error::invalid(format!("Parquet cannot be written with the codec '{name}'; use {known}")));
        }
    })
}

pub fn name(codec: CompressionCodec) -> String {
    codec.to_string().to_lowercase()
}

/// No more than this can `len` bytes decompress to.
pub fn most_from(codec: CompressionCodec, len: usize) -> usize {
    len.saturating_mul(match codec {
        UNCOMPRESSED | SNAPPY | LZO | LZ4 | LZ4_RAW => 256,
        GZIP => 1 << 11,
        ZSTD => 1 << 16,
        BROTLI => 1 << 24,
    })
}

/// Fills `output`, whose length the page's header gave.
pub fn decompress(codec: CompressionCodec, input: &[u8], output: &mut [u8], registry: &Registry) -> Result<()> {
    let failed =
        |cause: &dyn std::fmt::Display| damaged(format!("a {} page does not decompress: {cause}", name(codec)));
    // Reading to the end checks the stream's own checksum.
    let stream = |reader: &mut dyn Read, output: &mut [u8]| {
        reader.read_exact(output).and_then(|()| Ok(output.len() + reader.read(&mut [0])?)).map_err(|e| failed(&e))
    };
    let hadoop = |name, output: &mut [u8]| stream(&mut registry.codec(name)?.1.decoder(Box::new(input))?, output);
    let lz4 = |output: &mut [u8]| lz4_flex::decompress_into(input, output).map_err(|error| failed(&error));
    let len = match codec {
        _ if output.is_empty() => 0,
        UNCOMPRESSED => stream(&mut &*input, output)?,
        SNAPPY => snap::raw::Decoder::new().decompress(input, output).map_err(|error| failed(&error))?,
        GZIP => match GZIP_DECODER.with_borrow_mut(|gzip| gzip.gzip_decompress(input, output)) {
            // The quick decoder reads one member, and a page may have several.
            Ok(len) if len < output.len() => stream(&mut flate2::bufread::MultiGzDecoder::new(input), output)?,
            result => result.map_err(|error| failed(&error))?,
        },
        BROTLI => stream(&mut brotli::Decompressor::new(input, 4096), output)?,
        ZSTD => {
            ZSTD_DECODER.with_borrow_mut(|zstd| zstd.decompress_to_buffer(input, output)).map_err(|e| failed(&e))?
        }
        LZO => hadoop("lzo", output)?,
        LZ4 => hadoop("lz4", output).or_else(|_| lz4(output))?,
        LZ4_RAW => lz4(output)?,
    };
    if len == output.len() { Ok(()) } else { Err(failed(&"its size is not the stated one")) }
}

/// `input` compressed, in `scratch` if need be.
pub fn compress<'a>(codec: CompressionCodec, input: &'a [u8], scratch: &'a mut Vec<u8>) -> Result<&'a [u8]> {
    let room = input.len() + input.len() / 5 + 1024;
    if scratch.len() < room {
        *scratch = vec![0; room];
    }
    let mut rest = &mut scratch[..];
    let len = match codec {
        SNAPPY => snap::raw::Encoder::new().compress(input, rest).map_err(Error::limit)?,
        ZSTD => ZSTD_ENCODER.with_borrow_mut(|zstd| zstd.compress_to_buffer(input, rest))?,
        LZ4_RAW => lz4_flex::compress_into(input, rest).map_err(Error::limit)?,
        GZIP => GZIP_ENCODER.with_borrow_mut(|gzip| gzip.gzip_compress(input, rest)).map_err(Error::limit)?,
        BROTLI => {
            let settings = brotli::enc::BrotliEncoderParams { quality: 4, ..Default::default() };
            brotli::BrotliCompress(&mut &*input, &mut rest, &settings)?
        }
        UNCOMPRESSED => return Ok(input),
        LZO | LZ4 => unreachable!("no name stands for these"),
    };
    Ok(&scratch[..len])
}

/// `input` as it is, in the form that snappy gives to what it cannot shrink.
pub fn snappy_literal<'a>(input: &[u8], scratch: &'a mut Vec<u8>) -> &'a [u8] {
    const LITERAL_WITH_LONG_LENGTH: u8 = 63 << 2;
    scratch.clear();
    varint::write(input.len() as u64, scratch);
    if let Some(last) = input.len().checked_sub(1) {
        scratch.push(LITERAL_WITH_LONG_LENGTH);
        scratch.extend((last as u32).to_le_bytes());
        scratch.extend_from_slice(input);
    }
    scratch
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_literal_is_snappy() {
        for len in [0, 1, 60, 70_000] {
            let input = Vec::from_iter((0..len).map(|at| at as u8));
            let stored = snappy_literal(&input, &mut vec![1, 2, 3]).to_vec();
            assert_eq!(snap::raw::Decoder::new().decompress_vec(&stored).unwrap(), input);
        }
    }
}
