//! Digests, Base64, character sets and AES.

use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use aes::{Aes128, Aes192, Aes256, Block};
use encoding_rs::Encoding;
use hivelet_serde::function::{Call, Functions, Memo, Scalar};
use hivelet_serde::scalar::{decode_base64, write_base64, write_utf8};
use hivelet_serde::{DataType, Error, Result};
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use crate::math::bases::write_hex;
use crate::strings::push_char;

pub(crate) fn register(functions: &mut Functions) {
    functions.scalar("md5(bytes)", "The MD5 digest, in hexadecimal.", |call| call.append(digest::<md5::Md5>));
    functions.scalar("sha1(bytes)", "The SHA-1 digest.", |call| call.append(digest::<sha1::Sha1>)).alias("sha");
    functions.scalar("sha2(bytes, bits)", "The SHA-2 digest of 224, 256 (or 0), 384 or 512 bits, else NULL.", |call| {
        call.text(|bytes: &[u8], bits: i32, out: &mut Vec<u8>| {
            match bits {
                224 => digest::<Sha224>(bytes, out),
                0 | 256 => digest::<Sha256>(bytes, out),
                384 => digest::<Sha384>(bytes, out),
                512 => digest::<Sha512>(bytes, out),
                _ => return None,
            }
            Some(())
        })
    });
    functions.scalar("crc32(bytes)", "The CRC-32 checksum.", |call| {
        call.map(|bytes: &[u8]| i64::from(crc32fast::hash(bytes)))
    });
    functions.scalar("base64(bytes)", "The bytes in Base64.", |call| call.text(write_base64));
    functions.scalar("unbase64(text)", "The bytes that Base64 text stands for.", |call| {
        call.giving(DataType::Binary).text(|text: &[u8], out: &mut Vec<u8>| _ = decode_base64(text, out))
    });
    let description = "The text as bytes in a character set such as `UTF-8`, `UTF-16LE`, `ISO-8859-1` or `GBK`.";
    functions.scalar("encode(text, charset)", description, |call| recode(call, DataType::Binary, Charset::encode));
    functions.scalar("decode(bytes, charset)", "The text that bytes stand for in one of those.", |call| {
        recode(call, DataType::String, Charset::decode)
    });
    let description =
        "The bytes encrypted in ECB mode with PKCS #5 padding. NULL unless the key has 16, 24 or 32 bytes.";
    functions.scalar("aes_encrypt(bytes, key)", description, |call| {
        with_cipher(call, |cipher, bytes, out| {
            let padding = 16 - bytes.len() % 16;
            out.extend(bytes.iter().copied().chain(std::iter::repeat_n(padding as u8, padding)));
            cipher.apply(out, true);
            Some(())
        })
    });
    functions.scalar("aes_decrypt(bytes, key)", "The inverse of `aes_encrypt`, or NULL.", |call| {
        with_cipher(call, |cipher, bytes, out| {
            out.extend_from_slice(Some(bytes).filter(|bytes| bytes.len().is_multiple_of(16))?);
            cipher.apply(out, false);
            let Some(&padding) = out.last() else { return Some(()) };
            let len = out.len() - usize::from(Some(padding).filter(|padding| (1..=16).contains(padding))?);
            out.drain(len..).all(|byte| byte == padding).then_some(())
        })
    });
}

pub(crate) fn digest<D: Digest>(bytes: &[u8], out: &mut Vec<u8>) {
    write_hex(&D::digest(bytes), out);
}

#[derive(Clone, Copy)]
enum Charset {
    /// One byte for each character up to this one.
    Byte(u8),
    Utf8,
    Utf16 {
        big_endian: bool,
        marked: bool,
    },
    Other(&'static Encoding),
}

const BYTE_ORDER_MARK: u16 = 0xFEFF;

fn recode(call: &Call, result: DataType, recode: fn(Charset, &[u8], &mut Vec<u8>) -> Option<()>) -> Result<Scalar> {
    let mut charsets = Memo::default();
    call.giving(result).text(move |bytes: &[u8], name: &[u8], out: &mut Vec<u8>| {
        let misfit = || Error::invalid(format!("'{}' does not fit {}", bytes.escape_ascii(), name.escape_ascii()));
        recode(*charsets.get(name, Charset::named)?, bytes, out).ok_or_else(misfit)
    })
}

impl Charset {
    fn named(name: &str) -> Result<Self> {
        Ok(match name.to_ascii_uppercase().replace(['-', '_'], "").as_str() {
            "USASCII" | "ASCII" => Self::Byte(0x7F),
            "ISO88591" | "LATIN1" => Self::Byte(0xFF),
            "UTF8" => Self::Utf8,
            "UTF16" => Self::Utf16 { big_endian: true, marked: true },
            "UTF16BE" => Self::Utf16 { big_endian: true, marked: false },
            "UTF16LE" => Self::Utf16 { big_endian: false, marked: false },
            _ => match Encoding::for_label(name.as_bytes()).filter(|found| found.output_encoding() == *found) {
                Some(found) => Self::Other(found),
                None => return Err(Error::invalid(format!("{name} is not a known character set"))),
            },
        })
    }

    fn encode(self, text: &[u8], out: &mut Vec<u8>) -> Option<()> {
        match self {
            Self::Utf8 => write_utf8(text, out),
            Self::Other(encoding) => match encoding.encode(&String::from_utf8_lossy(text)) {
                (bytes, _, false) => out.extend_from_slice(&bytes),
                _ => return None,
            },
            Self::Byte(last) => {
                for character in String::from_utf8_lossy(text).chars() {
                    out.push(u8::try_from(character).ok().filter(|&byte| byte <= last)?);
                }
            }
            Self::Utf16 { big_endian, marked } => {
                let (text, mark) =
                    (String::from_utf8_lossy(text), (marked && !text.is_empty()).then_some(BYTE_ORDER_MARK));
                let units = mark.into_iter().chain(text.encode_utf16());
                out.extend(units.flat_map(if big_endian { u16::to_be_bytes } else { u16::to_le_bytes }));
            }
        }
        Some(())
    }

    fn decode(self, bytes: &[u8], out: &mut Vec<u8>) -> Option<()> {
        match self {
            Self::Utf8 => out.extend_from_slice(str::from_utf8(bytes).ok()?.as_bytes()),
            Self::Other(encoding) => {
                out.extend_from_slice(encoding.decode_without_bom_handling_and_without_replacement(bytes)?.as_bytes())
            }
            Self::Byte(last) => {
                bytes.iter().try_for_each(|&byte| (byte <= last).then(|| push_char(byte.into(), out)))?
            }
            Self::Utf16 { big_endian, marked } => {
                let (big_endian, bytes) = match bytes {
                    [0xFE, 0xFF, rest @ ..] | [0xFF, 0xFE, rest @ ..] if marked => (bytes[0] == 0xFE, rest),
                    _ => (big_endian, bytes),
                };
                let (pairs, []) = bytes.as_chunks() else { return None };
                let units = pairs.iter().copied().map(if big_endian { u16::from_be_bytes } else { u16::from_le_bytes });
                char::decode_utf16(units)
                    .try_for_each(|character| character.ok().map(|character| push_char(character, out)))?;
            }
        }
        Some(())
    }
}

#[derive(Clone)]
enum Cipher {
    Short(Aes128),
    Middle(Aes192),
    Long(Aes256),
}

fn with_cipher(call: &Call, apply: fn(&Cipher, &[u8], &mut Vec<u8>) -> Option<()>) -> Result<Scalar> {
    let mut ciphers = Memo::default();
    call.giving(DataType::Binary).text(move |bytes: &[u8], key: &[u8], out: &mut Vec<u8>| {
        apply(ciphers.get(key, |_| Ok(Cipher::new(key))).ok()?.as_ref()?, bytes, out)
    })
}

impl Cipher {
    fn new(key: &[u8]) -> Option<Self> {
        match key.len() {
            16 => KeyInit::new_from_slice(key).ok().map(Self::Short),
            24 => KeyInit::new_from_slice(key).ok().map(Self::Middle),
            _ => KeyInit::new_from_slice(key).ok().map(Self::Long),
        }
    }

    fn apply(&self, bytes: &mut [u8], encrypts: bool) {
        let blocks = Block::slice_as_chunks_mut(bytes).0;
        match (self, encrypts) {
            (Self::Short(cipher), true) => cipher.encrypt_blocks(blocks),
            (Self::Middle(cipher), true) => cipher.encrypt_blocks(blocks),
            (Self::Long(cipher), true) => cipher.encrypt_blocks(blocks),
            (Self::Short(cipher), false) => cipher.decrypt_blocks(blocks),
            (Self::Middle(cipher), false) => cipher.decrypt_blocks(blocks),
            (Self::Long(cipher), false) => cipher.decrypt_blocks(blocks),
        }
    }
}
