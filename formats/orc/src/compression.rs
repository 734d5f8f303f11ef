//! ORC's codecs, which work on one chunk at a time.

use std::cell::RefCell;
use std::io::Write;

use hivelet_serde::{Error, Result};
use libdeflater::{CompressionLvl, Compressor, Decompressor};

/// The size of the header before each chunk: its length, and a bit that says whether it is stored as it is.
pub const CHUNK_HEADER: usize = 3;
/// The longest chunk that a header can describe.
pub const MAX_CHUNK: usize = (1 << 23) - 1;

/// A codec, with its number in the postscript.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    None = 0,
    Zlib = 1,
    Snappy = 2,
    Lzo = 3,
    Lz4 = 4,
    Zstd = 5,
}

const CODECS: [(Codec, &str); 6] = [
    (Codec::None, "none"),
    (Codec::Zlib, "zlib"),
    (Codec::Snappy, "snappy"),
    (Codec::Lzo, "lzo"),
    (Codec::Lz4, "lz4"),
    (Codec::Zstd, "zstd"),
];

/// How hard zlib and zstd try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    Low,
    Medium,
    High,
}

/// What a thread keeps between chunks, since setting a codec up costs more than a small chunk does.
#[derive(Default)]
struct Workspace {
    output: Vec<u8>,
    inflate: Option<Decompressor>,
    deflate: [Option<Compressor>; 3],
    unzstd: Option<zstd::bulk::Decompressor<'static>>,
    zstd: Option<zstd::bulk::Compressor<'static>>,
}

thread_local!(static WORKSPACE: RefCell<Workspace> = RefCell::default());

fn room(buffer: &mut Vec<u8>, len: usize) -> &mut [u8] {
    if buffer.len() < len {
        *buffer = vec![0; len];
    }
    &mut buffer[..len]
}

impl Codec {
    pub fn from_number(number: i32) -> Result<Self> {
        let known = CODECS.get(number as usize).map(|&(codec, _)| codec);
        known.ok_or_else(|| Error::unsupported(format!("the file is compressed with the unknown ORC codec {number}")))
    }

    pub fn from_name(name: &str) -> Result<Self> {
        let lower = name.trim().to_lowercase();
        let wanted = match lower.as_str() {
            "gzip" | "deflate" => "zlib",
            "uncompressed" => "none",
            other => other,
        };
        let known = CODECS.iter().find(|(_, name)| *name == wanted).map(|&(codec, _)| codec);
        known.ok_or_else(|| {
            Error::invalid(format!("ORC has no codec '{name}': use {}", CODECS.map(|(_, name)| name).join(", ")))
        })
    }

    pub fn name(self) -> &'static str {
        CODECS[self as usize].1
    }

    /// Passes to `consume` what `input` holds, which is at most `limit` bytes.
    pub fn decompress(self, input: &[u8], limit: usize, consume: impl FnOnce(&[u8])) -> Result<()> {
        WORKSPACE.with_borrow_mut(|workspace| {
            let room = room(&mut workspace.output, limit);
            let len = match self {
                Self::None => None,
                Self::Zlib => workspace.inflate.get_or_insert_default().deflate_decompress(input, room).ok(),
                Self::Snappy => snap::raw::Decoder::new().decompress(input, room).ok(),
                Self::Lzo => lzokay::decompress::decompress(input, room).ok(),
                Self::Lz4 => lz4_flex::block::decompress_into(input, room).ok(),
                Self::Zstd => workspace.unzstd.get_or_insert_default().decompress_to_buffer(input, room).ok(),
            };
            let len = len.ok_or_else(|| Error::malformed(format!("a {} chunk is damaged", self.name())))?;
            consume(&room[..len]);
            Ok(())
        })
    }

    /// `input`, of at most [`MAX_CHUNK`] bytes, as it lies in a file: under a header, unless there is no codec.
    pub fn compress(self, input: &[u8], effort: Effort) -> Vec<u8> {
        WORKSPACE.with_borrow_mut(|workspace| {
            let room = room(&mut workspace.output, snap::raw::max_compress_len(input.len()));
            let len = match self {
                Self::None => return input.to_vec(),
                _ if input.len() < 16 => None,
                Self::Zlib => {
                    let level = CompressionLvl::new([1, 3, 7][effort as usize]).expect("a known level");
                    let state = workspace.deflate[effort as usize].get_or_insert_with(|| Compressor::new(level));
                    state.deflate_compress(input, room).ok()
                }
                Self::Snappy => snap::raw::Encoder::new().compress(input, room).ok(),
                Self::Lzo => {
                    let packed = crate::lzo::compress(input);
                    (&mut *room).write_all(&packed).ok().map(|()| packed.len())
                }
                Self::Lz4 => lz4_flex::block::compress_into(input, room).ok(),
                Self::Zstd => {
                    let state = workspace.zstd.get_or_insert_default();
                    let level = [3, 3, 9][effort as usize];
                    state.set_compression_level(level).and_then(|()| state.compress_to_buffer(input, room)).ok()
                }
            };
            // A saving of under 3% does not pay for decompressing it on every read.
            let packed = len.filter(|&len| len < input.len() - input.len() / 32).map(|len| &room[..len]);
            let body = packed.unwrap_or(input);
            let header = (body.len() as u32) << 1 | u32::from(packed.is_none());
            [&header.to_le_bytes()[..CHUNK_HEADER], body].concat()
        })
    }
}
