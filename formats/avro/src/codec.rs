//! The compression of a file's blocks.

use std::io::Write;

use hivelet_serde::{Error, ErrorKind, Registry, Result, limits, read_block};

use crate::damaged;

/// Snappy expands its input at most about 22 times.
const MAX_SNAPPY_RATIO: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Codec {
    Null,
    Deflate,
    Snappy,
    Bzip2,
    Xz,
    Zstandard,
}

impl Codec {
    pub fn named(name: &str) -> Result<Self> {
        Ok(match name.trim().to_ascii_lowercase().as_str() {
            "null" | "none" | "uncompressed" => Self::Null,
            "deflate" => Self::Deflate,
            "snappy" => Self::Snappy,
            "bzip2" => Self::Bzip2,
            "xz" => Self::Xz,
            "zstandard" | "zstd" => Self::Zstandard,
            _ => {
                let known = "null, deflate, snappy, bzip2, xz and zstandard";
                return Err(Error::unsupported(format!("Avro has no codec '{name}'; its codecs are {known}")));
            }
        })
    }

    /// The name in a file's header.
    pub fn name(self) -> &'static str {
        ["null", "deflate", "snappy", "bzip2", "xz", "zstandard"][self as usize]
    }

    /// Appends what `block` holds to `out`.
    pub fn decompress(self, block: &[u8], out: &mut Vec<u8>, registry: &Registry) -> Result<()> {
        let result = match self {
            Self::Null => read_block(block, out),
            Self::Deflate => read_block(flate2::bufread::DeflateDecoder::new(block), out),
            Self::Snappy => return unsnap(block, out),
            Self::Bzip2 => registry.codec("bzip2")?.1.decompress(block, out),
            Self::Xz => read_block(liblzma::bufread::XzDecoder::new(block), out),
            Self::Zstandard => registry.codec("zstd")?.1.decompress(block, out),
        };
        result.map_err(|error| match error.kind() {
            ErrorKind::Limit => error,
            _ => damaged(format!("a {} block does not decompress: {}", self.name(), error.message())),
        })
    }

    /// Appends `block` to `out`, compressed.
    pub fn compress(self, block: &[u8], out: &mut Vec<u8>, registry: &Registry) -> Result<()> {
        match self {
            Self::Null => out.extend_from_slice(block),
            Self::Deflate => {
                let mut encoder = flate2::write::DeflateEncoder::new(out, flate2::Compression::new(4));
                encoder.write_all(block).and_then(|()| encoder.try_finish())?;
            }
            Self::Snappy => {
                out.extend(snap::raw::Encoder::new().compress_vec(block).map_err(Error::limit)?);
                out.extend(crc32fast::hash(block).to_be_bytes());
            }
            Self::Bzip2 => registry.codec("bzip2")?.1.compress(block, out)?,
            // This level's dictionary already spans a block.
            Self::Xz => liblzma::copy_encode(block, out, 1)?,
            Self::Zstandard => registry.codec("zstd")?.1.compress(block, out)?,
        }
        Ok(())
    }
}

/// A snappy block ends with the CRC-32 of what it holds.
fn unsnap(block: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let failed = |cause| damaged(format!("a snappy block does not decompress: {cause}"));
    let (data, &checksum) = block.split_last_chunk().ok_or_else(|| damaged("a snappy block has no checksum"))?;
    let (start, len) = (out.len(), snap::raw::decompress_len(data).map_err(failed)?);
    if len > MAX_SNAPPY_RATIO * data.len() {
        return Err(damaged("a snappy block claims more bytes than it can hold"));
    }
    limits::BLOCK.check_claim(len)?;
    out.resize(start + len, 0);
    snap::raw::Decoder::new().decompress(data, &mut out[start..]).map_err(failed)?;
    let is_sound = crc32fast::hash(&out[start..]) == u32::from_be_bytes(checksum);
    if is_sound { Ok(()) } else { Err(damaged("a block's checksum is wrong")) }
}
