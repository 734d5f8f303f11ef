//! A codec across the boundary.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::{Arc, Mutex};

use super::abi::Func;
use super::wire::{Blob, wire_struct};
use crate::{Codec, Result, guard};

const BUFFER_BYTES: usize = 64 << 10;

/// Gives up to that many bytes of a stream, and none at its end.
type Pull = Func<usize, Blob>;

wire_struct! {
    pub struct CodecPort {
        extension: String,
        recognizes: Func<(), bool>,
        decoder: Func<Pull, Pull>,
        compress: Func<(), Blob>,
    }
}

impl CodecPort {
    pub fn export(codec: &Arc<dyn Codec>) -> Self {
        let [for_recognizes, for_decoder, for_compress] = [(); 3].map(|()| codec.clone());
        Self {
            extension: codec.extension().to_owned(),
            recognizes: Func::new(move |(), head| Ok(for_recognizes.recognizes(head))),
            decoder: Func::new(move |input, _| {
                Ok(Func::new(pull_from(
                    for_decoder.decoder(Box::new(BufReader::with_capacity(BUFFER_BYTES, Stream(input))))?,
                )))
            }),
            compress: Func::new(move |(), input| {
                let mut output = Vec::new();
                for_compress.compress(input, &mut output).map(|()| Blob(output))
            }),
        }
    }
}

impl Codec for CodecPort {
    fn extension(&self) -> &str {
        &self.extension
    }

    fn recognizes(&self, head: &[u8]) -> bool {
        self.recognizes.call_with((), head).unwrap_or(false)
    }

    fn decoder<'a>(&self, input: Box<dyn BufRead + Send + 'a>) -> Result<Box<dyn Read + Send + 'a>> {
        // SAFETY: the other side keeps the function only inside the decoder that it gives back, and the one reference
        // to that is in the result, which cannot outlive `'a`. The input is `Send`, and behind a lock.
        let input = unsafe { Func::borrowing(pull_from(input)) };
        Ok(Box::new(Stream(self.decoder.call(input)?)))
    }

    fn compress(&self, input: &[u8], output: &mut Vec<u8>) -> Result<()> {
        self.compress.call_with((), input).map(|Blob(compressed)| output.extend(compressed))
    }
}

fn pull_from(reader: impl Read + Send) -> impl Fn(usize, &[u8]) -> Result<Blob> + Send + Sync {
    let reader = Mutex::new(reader);
    move |size, _| {
        let mut bytes = vec![0; size.min(BUFFER_BYTES)];
        let count = guard::lock(&reader).read(&mut bytes)?;
        bytes.truncate(count);
        Ok(Blob(bytes))
    }
}

struct Stream(Pull);

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.call(buffer.len())?.0.as_slice().read(buffer)
    }
}
