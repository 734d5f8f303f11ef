//! The file format of the `lzop` tool, which Hadoop's `.lzo` files use.

use std::io::{self, BufRead, Read};

use hivelet_serde::{Codec, Result};

use crate::blocks::{Blocks, read_bytes, read_length, read_u32};
use crate::errors::damaged;
use crate::lz::{Lzo, decompress_lzo, room_for};
use crate::{Decoder, Input};

const MAGIC: &[u8] = b"\x89LZO\0\r\n\x1a\n";

const ADLER_OF_DATA: u32 = 0x1;
const ADLER_OF_COMPRESSED: u32 = 0x2;
const EXTRA_FIELD: u32 = 0x40;
const CRC_OF_DATA: u32 = 0x100;
const CRC_OF_COMPRESSED: u32 = 0x200;
const FILTER: u32 = 0x800;
const CRC_OF_HEADER: u32 = 0x1000;

pub struct Lzop;

impl Codec for Lzop {
    fn extension(&self) -> &str {
        ".lzo"
    }

    fn recognizes(&self, head: &[u8]) -> bool {
        head.starts_with(MAGIC)
    }

    fn decoder<'a>(&self, input: Input<'a>) -> Result<Decoder<'a>> {
        let (mut open_flags, mut chunk) = (None, Vec::new());
        Ok(Box::new(Blocks::new(input, move |input, output| {
            let flags = match open_flags {
                Some(flags) => flags,
                None if input.fill_buf()?.is_empty() => return Ok(false),
                None => read_header(input)?,
            };
            open_flags = read_block(input, flags, &mut chunk, output)?.then_some(flags);
            Ok(true)
        })))
    }

    fn compress(&self, input: &[u8], output: &mut Vec<u8>) -> Result<()> {
        Lzo.compress(input, output)
    }
}

/// Returns the flags.
fn read_header(input: &mut impl Read) -> io::Result<u32> {
    // The magic, three versions, method, level, flags, mode, time, and the length of the name.
    let mut fixed = [0; 34];
    input.read_exact(&mut fixed)?;
    let flags = read_u32(&mut &fixed[17..])?;
    if !fixed.starts_with(MAGIC) || flags & (FILTER | EXTRA_FIELD) != 0 {
        return Err(damaged("lzop", "the header is not that of a plain lzop file"));
    }
    let mut name = Vec::new();
    read_bytes(input, fixed[33].into(), &mut name)?;
    let checksum = if flags & CRC_OF_HEADER == 0 { adler2::adler32_slice } else { crc32fast::hash };
    verify(Some(read_u32(input)?), checksum, &[&fixed[MAGIC.len()..], &name].concat())?;
    Ok(flags)
}

/// Returns false at the mark that ends a stream.
fn read_block(input: &mut impl Read, flags: u32, chunk: &mut Vec<u8>, output: &mut Vec<u8>) -> io::Result<bool> {
    let size = read_length(input)?;
    if size == 0 {
        return Ok(false);
    }
    let compressed_size = read_length(input)?;
    let is_compressed = compressed_size < size;
    let mut checksum = |flag: u32, present: bool| (present && flags & flag != 0).then(|| read_u32(input)).transpose();
    let (adler, crc) = (checksum(ADLER_OF_DATA, true)?, checksum(CRC_OF_DATA, true)?);
    let (chunk_adler, chunk_crc) =
        (checksum(ADLER_OF_COMPRESSED, is_compressed)?, checksum(CRC_OF_COMPRESSED, is_compressed)?);
    read_bytes(input, compressed_size, if is_compressed { chunk } else { output })?;
    if is_compressed {
        verify(chunk_adler, adler2::adler32_slice, chunk)?;
        verify(chunk_crc, crc32fast::hash, chunk)?;
        output.resize(room_for(chunk, size), 0);
        let written = decompress_lzo(chunk, output)?;
        output.truncate(written);
    }
    if output.len() != size {
        return Err(damaged("lzop", "a block has another size than it claims"));
    }
    verify(adler, adler2::adler32_slice, output)?;
    verify(crc, crc32fast::hash, output)?;
    Ok(true)
}

fn verify(stored: Option<u32>, checksum: fn(&[u8]) -> u32, bytes: &[u8]) -> io::Result<()> {
    if stored.is_none_or(|stored| stored == checksum(bytes)) {
        Ok(())
    } else {
        Err(damaged("lzop", "a checksum is wrong"))
    }
}
