//! Finding records in a character set whose characters may hold the bytes of ASCII, before they are decoded.
//!
//! In Shift_JIS the second byte of 表 is a backslash, which must not escape the quote after it.

use std::sync::Arc;

use encoding_rs::{BIG5, GB18030, GBK, ISO_2022_JP, SHIFT_JIS};
use hivelet_serde::java::Charset;
use hivelet_serde::{Framing, Result, Span};

/// Stands for a byte inside a character. No framing gives it a meaning.
const HIDDEN: u8 = 0x80;

/// A framing that sees a copy of the text, in which only ASCII's characters look like ASCII.
pub(crate) struct Masked {
    framing: Arc<dyn Framing>,
    hide: fn(&mut [u8]),
}

impl Masked {
    /// `framing`, made fit for text in `charset`.
    pub fn around(framing: Arc<dyn Framing>, charset: Charset) -> Arc<dyn Framing> {
        let Charset::Other(encoding) = charset else { return framing };
        let hide: fn(&mut [u8]) = if encoding == SHIFT_JIS {
            |text| hide_second_bytes(text, |byte| matches!(byte, 0x81..=0x9F | 0xE0..=0xFC))
        } else if [GBK, GB18030, BIG5].contains(&encoding) {
            |text| hide_second_bytes(text, |byte| matches!(byte, 0x81..=0xFE))
        } else if encoding == ISO_2022_JP {
            hide_shifted
        } else {
            return framing;
        };
        Arc::new(Self { framing, hide })
    }

    fn masked(&self, bytes: &[u8]) -> Vec<u8> {
        let mut text = bytes.to_vec();
        (self.hide)(&mut text);
        text
    }
}

fn hide_second_bytes(text: &mut [u8], is_first: impl Fn(u8) -> bool) {
    let mut follows_first = false;
    for byte in text {
        if follows_first && *byte >= 0x40 {
            (*byte, follows_first) = (HIDDEN, false);
        } else {
            follows_first = is_first(*byte);
        }
    }
}

/// Hides what lies between a shift into Japanese and the shift back, or the end of its line.
fn hide_shifted(text: &mut [u8]) {
    let mut is_shifted = false;
    for at in 0..text.len() {
        match text[at..] {
            [0x1B, b'(', b'B' | b'J', ..] | [b'\n' | b'\r', ..] => is_shifted = false,
            [0x1B, ..] => is_shifted = true,
            _ if is_shifted => text[at] = HIDDEN,
            _ => {}
        }
    }
}

impl Framing for Masked {
    fn frame(&self, bytes: &[u8], at_end: bool, spans: &mut Vec<Span>) -> Result<usize> {
        self.framing.frame(&self.masked(bytes), at_end, spans)
    }

    fn boundary(&self, bytes: &[u8]) -> Result<usize> {
        self.framing.boundary(&self.masked(bytes))
    }

    /// These bytes may start inside a character, and a wrong guess only costs time.
    fn likely_start(&self, bytes: &[u8]) -> Option<usize> {
        self.framing.likely_start(bytes)
    }

    fn frame_to_boundary(&self, bytes: &[u8], spans: &mut Vec<Span>) -> Result<usize> {
        self.framing.frame_to_boundary(&self.masked(bytes), spans)
    }
}
