//! Compression.

use std::io::{BufRead, Read};

use crate::{Result, limits};

/// A compression format, for whole files and for the blocks of a container.
pub trait Codec: Send + Sync {
    /// The extension of files compressed this way, such as `.gz`.
    fn extension(&self) -> &str;

    /// Decompresses `input`, which may hold several streams end to end. A cut or a bad checksum is an error.
    fn decoder<'a>(&self, input: Box<dyn BufRead + Send + 'a>) -> Result<Box<dyn Read + Send + 'a>>;

    /// Appends `input` to `output` as one complete stream.
    fn compress(&self, input: &[u8], output: &mut Vec<u8>) -> Result<()>;

    /// Whether `head`, the start of a file, is surely in this format.
    fn recognizes(&self, _head: &[u8]) -> bool {
        false
    }

    /// Appends what `input` holds to `output`.
    fn decompress(&self, input: &[u8], output: &mut Vec<u8>) -> Result<()> {
        read_block(self.decoder(Box::new(input))?, output)
    }
}

/// Appends all that `decoder` gives to `output`, unless that is past [the limit](limits::BLOCK).
pub fn read_block(decoder: impl Read, output: &mut Vec<u8>) -> Result<()> {
    limits::BLOCK.check(decoder.take(limits::BLOCK.most as u64 + 1).read_to_end(output)?)
}
