//! Character sets, by the names that Java gives them.

use std::borrow::Cow;

use encoding_rs::{Encoding, ISO_2022_JP, UTF_8, UTF_16BE, UTF_16LE};

use crate::{Error, Properties, Result};

/// A character set, by Java's name for it.
#[derive(Clone, Copy, PartialEq)]
pub enum Charset {
    /// US-ASCII.
    Ascii,
    /// The true ISO-8859-1. The web's standard, and so `encoding_rs`, means windows-1252 by that name.
    Latin1,
    /// One of the web's standard.
    Other(&'static Encoding),
}

impl Charset {
    /// The property that names a table's.
    pub const PROPERTY: &str = "serialization.encoding";
    /// The default.
    pub const UTF_8: Self = Self::Other(UTF_8);

    /// The one that a table's properties name.
    pub fn of(properties: &Properties) -> Result<Self> {
        let Some(name) = properties.get(Self::PROPERTY) else { return Ok(Self::UTF_8) };
        let label = name.trim().to_ascii_lowercase().replace('_', "-");
        let label = match &*label.replace('-', "") {
            "ascii" | "usascii" => return Ok(Self::Ascii),
            "iso88591" | "88591" | "latin1" | "l1" => return Ok(Self::Latin1),
            "utf16" => "utf-16be",
            "ms936" | "cp936" | "windows936" => "gbk",
            "ms949" | "cp949" => "euc-kr",
            "ms950" | "cp950" => "big5",
            "cp932" => "shift-jis",
            _ => &label,
        };
        let known = Encoding::for_label_no_replacement(label.as_bytes());
        known.map(Self::Other).ok_or_else(|| {
            Error::invalid(format!("the property '{}' names no known encoding: '{name}'", Self::PROPERTY))
        })
    }

    /// The byte order, if this is UTF-16.
    pub fn utf16(self) -> Option<&'static Encoding> {
        [UTF_16BE, UTF_16LE].into_iter().find(|&order| self == Self::Other(order))
    }

    /// What is not valid becomes U+FFFD.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        match self {
            Self::Ascii => bytes.iter().map(|&byte| if byte.is_ascii() { byte.into() } else { '\u{FFFD}' }).collect(),
            Self::Latin1 => encoding_rs::mem::decode_latin1(bytes),
            Self::Other(encoding) => encoding.decode_without_bom_handling(bytes).0,
        }
    }

    /// `None` unless it decodes to the same text.
    pub fn encode(self, text: &[u8]) -> Option<Cow<'_, [u8]>> {
        let text = simdutf8::basic::from_utf8(text).ok()?;
        let bytes = match self {
            Self::Ascii | Self::Latin1 => text.chars().map(|c| u8::try_from(c).ok()).collect::<Option<_>>()?,
            Self::Other(encoding) => encoding.encode(text).0,
        };
        (self.decode(&bytes) == text).then_some(bytes)
    }

    /// Whether `bytes` mean the same in UTF-8.
    #[inline]
    pub fn leaves_alone(self, bytes: &[u8]) -> bool {
        self == Self::UTF_8 || (self != Self::Other(ISO_2022_JP) && bytes.is_ascii())
    }
}
