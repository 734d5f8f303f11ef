//! UTF-16 files. Their line ends are two bytes, so they are converted whole and not record by record.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Decoder, Encoding, UTF_16LE};
use hivelet_serde::{Error, Result};

/// Reads UTF-16 as UTF-8. A byte-order mark overrides the declared order.
pub(super) struct Reader<R> {
    source: BufReader<R>,
    /// Absent after the end.
    decoder: Option<Decoder>,
    decoded: Cursor<Vec<u8>>,
}

impl<R: Read> Reader<R> {
    pub fn new(source: R, encoding: &'static Encoding) -> Self {
        Self { source: BufReader::new(source), decoder: Some(encoding.new_decoder()), decoded: Cursor::default() }
    }
}

impl<R: Read> Read for Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoded.fill_buf()?.is_empty()
            && let Some(decoder) = &mut self.decoder
        {
            let input = self.source.fill_buf()?;
            let mut text = vec![0; 3 * input.len() + 16];
            let (_, read, written, _) = decoder.decode_to_utf8(input, &mut text, input.is_empty());
            text.truncate(written);
            self.decoder.take_if(|_| input.is_empty());
            self.source.consume(read);
            self.decoded = Cursor::new(text);
        }
        self.decoded.read(buffer)
    }
}

/// `text` in UTF-16.
pub(super) fn encode(text: &[u8], encoding: &'static Encoding) -> Result<Vec<u8>> {
    let text =
        str::from_utf8(text).map_err(|_| Error::unrepresentable("UTF-16 cannot hold bytes that are not UTF-8"))?;
    let order = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
    Ok(text.encode_utf16().flat_map(order).collect())
}
