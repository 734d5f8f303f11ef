//! The one parser. It checks all that it passes over, so that what is malformed does not depend on the query.
//!
//! Each method takes an offset and gives the offset after what it read.

use fearless_simd::{prelude::*, u8x32};
use hivelet_serde::{Error, limits};

use crate::token::{Kind, Token, code_unit};

/// Why and where a text is not JSON.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub at: usize,
    pub lacks: Lacks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lacks {
    Object,
    Value,
    Key,
    Colon,
    Comma,
    Quote,
    Escape,
    Room,
    Column,
}

pub type Step<T = usize> = Result<T, Fault>;

impl Fault {
    /// The error for a fault in `record`, which starts at offset `start`.
    pub fn describe(self, record: &[u8], start: usize) -> Error {
        let rest = record.get(self.at - start..).unwrap_or_default();
        let found = String::from_utf8_lossy(&rest[..rest.len().min(24)]);
        let found = found.replace(char::is_control, " ");
        let what = match self.lacks {
            Lacks::Room => return limits::DOCUMENT_DEPTH.exceeded(),
            Lacks::Column => return unknown_key(rest),
            Lacks::Object => "an object",
            Lacks::Value => "a value",
            Lacks::Key => "a quoted key",
            Lacks::Colon => "a colon",
            Lacks::Comma => "a comma or a closing bracket",
            Lacks::Quote => "a closing quote",
            Lacks::Escape => "a valid escape",
        };
        let place = if rest.is_empty() { "the end of the record".to_owned() } else { format!("`{found}`") };
        let cure = "'ignore.malformed.json'='true' reads such a record as NULLs";
        Error::malformed(format!("malformed JSON: expected {what} at {place} ({cure})"))
    }
}

/// The error for a key, at the start of `text`, that must match a column or field and does not.
pub fn unknown_key(text: &[u8]) -> Error {
    let key = String::from_utf8_lossy(text.split(|&byte| byte == b'"').next().unwrap_or_default());
    Error::malformed(format!("the key \"{key:.60}\" is not in the table, and 'text.ignore.extra.fields' is false"))
}

/// The parser's memory.
#[derive(Clone, Debug, Default)]
pub struct Tape {
    pub tokens: Vec<Token>,
    /// For each open array or object, its closing bracket and the place of its token.
    open: Vec<(u8, u32)>,
}

#[derive(Clone, Copy)]
pub struct Parser<'a, S> {
    pub simd: S,
    pub bytes: &'a [u8],
    /// Whether it takes what OpenX does: comments, other quotes or none, `=`, `=>` and `;`, and spare commas.
    pub lenient: bool,
}

impl<'a, S: Simd> Parser<'a, S> {
    /// The byte at `at`, or 0 past the end.
    #[inline(always)]
    pub fn byte(self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(0)
    }

    /// The next `N` bytes, if there are that many.
    #[inline(always)]
    pub fn window<const N: usize>(self, at: usize) -> Option<&'a [u8; N]> {
        // The mask changes no offset, and spares a check that the sum does not overflow.
        let at = at & u32::MAX as usize;
        self.bytes.get(at..at + N)?.first_chunk()
    }

    /// Passes over white space and comments.
    #[inline(always)]
    pub fn space(self, mut at: usize) -> usize {
        loop {
            match self.byte(at) {
                b'0'.. | b'"' | b',' => return at,
                b' ' | b'\t' | b'\n' | b'\r' => at += 1,
                b'/' | b'#' if self.lenient => match comment_length(&self.bytes[at..]) {
                    Some(length) => at += length,
                    None => return at,
                },
                _ => return at,
            }
        }
    }

    /// Reads a string with no escapes, a short number with no exponent or a keyword, if one is at `at` and not at the
    /// very end. It calls nothing, so a loop around it stays in registers.
    #[inline(always)]
    pub fn usual_scalar(self, at: usize) -> Option<(Token, usize)> {
        let window: &[u8; 33] = self.window(at)?;
        if window[0] == b'"' {
            let mut stops = self.stops(window.last_chunk()?, b'"');
            let mut end = at + 1;
            while stops == 0 {
                end += 32;
                stops = self.stops(self.window(end)?, b'"');
            }
            end += stops.trailing_zeros() as usize;
            return (self.byte(end) == b'"').then_some((Token::new(Kind::String, at + 1..end), end + 1));
        }
        let (kind, length) = match window {
            [..=b'9', ..] => {
                let text = u8x32::load_array_ref(self.simd, window.first_chunk()?);
                let digits =
                    (text - u8x32::splat(self.simd, b'0')).simd_le(u8x32::splat(self.simd, 9)).to_bitmask() as u32;
                let points = text.simd_eq(u8x32::splat(self.simd, b'.')).to_bitmask() as u32;
                let others = !(digits | points | u32::from(window[0] == b'-'));
                let inside = others.wrapping_sub(1) & !others;
                let points = points & inside;
                // There is one point at most, and digits stand on both its sides and at the end.
                if points & (points.wrapping_sub(1) | !(digits << 1)) != 0 || inside & !(inside >> 1) & digits == 0 {
                    return None;
                }
                (if points == 0 { Kind::Integer } else { Kind::Number }, others.trailing_zeros() as usize)
            }
            [b'n', b'u', b'l', b'l', ..] => (Kind::Null, 4),
            [b't', b'r', b'u', b'e', ..] => (Kind::Boolean, 4),
            [b'f', b'a', b'l', b's', b'e', ..] => (Kind::Boolean, 5),
            _ => return None,
        };
        let ends = window[length] == b',' || matches!(window[length], b'}' | b']' | b'\n');
        ends.then_some((Token::new(kind, at..at + length), at + length))
    }

    /// A bit for each quote, backslash and line end.
    #[inline(always)]
    fn stops(self, window: &[u8; 32], quote: u8) -> u32 {
        let text = u8x32::load_array_ref(self.simd, window);
        let stops = text.simd_eq(u8x32::splat(self.simd, quote))
            | text.simd_eq(u8x32::splat(self.simd, b'\\'))
            | text.simd_eq(u8x32::splat(self.simd, b'\n'));
        stops.to_bitmask() as u32
    }

    /// The next quote, backslash or line end, or else the end.
    #[inline(always)]
    fn string_stop(self, mut at: usize, quote: u8) -> usize {
        while let Some(window) = self.window(at) {
            match self.stops(window, quote) {
                0 => at += 32,
                stops => return at + stops.trailing_zeros() as usize,
            }
        }
        at + self.bytes[at..].iter().take_while(|byte| ![quote, b'\\', b'\n'].contains(byte)).count()
    }

    /// Reads a string whose opening quote is at `at`.
    #[inline(always)]
    fn string(self, at: usize, quote: u8) -> Step<(Token, usize)> {
        let (mut kind, mut end) = (Kind::String, self.string_stop(at + 1, quote));
        while self.byte(end) == b'\\' {
            kind = Kind::Escaped;
            end += match self.byte(end + 1) {
                b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' => 2,
                b'u' if code_unit(&self.bytes[end + 2..]).is_some() => 6,
                other if self.lenient && !matches!(other, b'u' | b'\n' | 0) => 2,
                _ => return Err(Fault { at: end, lacks: Lacks::Escape }),
            };
            if self.byte(end) != b'\\' {
                end = self.string_stop(end, quote);
            }
        }
        match self.byte(end) == quote {
            true => Ok((Token::new(kind, at + 1..end), end + 1)),
            false => Err(Fault { at: end, lacks: Lacks::Quote }),
        }
    }

    #[inline(always)]
    fn scalar(self, at: usize) -> Step<(Token, usize)> {
        match self.byte(at) {
            b'"' => self.string(at, b'"'),
            b'\'' if self.lenient => self.string(at, b'\''),
            _ => match self.usual_scalar(at) {
                Some(scalar) => Ok(scalar),
                None => unquoted(self.bytes, at, self.lenient),
            },
        }
    }

    /// Reads a key, its colon, and the white space after that.
    #[inline(always)]
    pub fn key(self, at: usize) -> Step<(Token, usize)> {
        let (key, end) = match self.byte(at) {
            b'"' => self.string(at, b'"')?,
            b'\'' if self.lenient => self.string(at, b'\'')?,
            _ if self.lenient => unquoted(self.bytes, at, true)?,
            _ => return Err(Fault { at, lacks: Lacks::Key }),
        };
        let colon = if self.byte(end) == b':' { end } else { self.space(end) };
        match self.byte(colon) {
            b':' => Ok((key, self.space(colon + 1))),
            b'=' if self.lenient => Ok((key, self.space(colon + 1 + usize::from(self.byte(colon + 1) == b'>')))),
            _ => Err(Fault { at: colon, lacks: Lacks::Colon }),
        }
    }

    /// Reads what follows an item or member. Gives where the next one starts, or else where `closer` is.
    #[inline(always)]
    pub fn separator(self, at: usize, closer: u8) -> Step {
        let at = self.space(at);
        let found = self.byte(at);
        if found == closer {
            return Ok(at);
        } else if found != b',' && (found != b';' || !self.lenient) {
            return Err(Fault { at, lacks: Lacks::Comma });
        }
        let at = self.space(at + 1);
        if self.byte(at) == closer && !self.lenient { Err(Fault { at, lacks: Lacks::Value }) } else { Ok(at) }
    }

    /// Reads any value. The tokens inside an array or object are added to `tape` only with `KEEP`.
    #[inline(never)]
    pub fn value<const KEEP: bool>(self, at: usize, tape: &mut Tape) -> Step<(Token, usize)> {
        self.simd.vectorize(
            #[inline(always)]
            || {
                let at = self.space(at);
                if matches!(self.byte(at), b'[' | b'{') { self.nested::<KEEP>(at, tape) } else { self.scalar(at) }
            },
        )
    }

    /// Reads an array or object, with no recursion.
    #[inline(always)]
    fn nested<const KEEP: bool>(self, mut at: usize, Tape { tokens, open }: &mut Tape) -> Step<(Token, usize)> {
        open.clear();
        let (mut closer, mut place) = (0, 0);
        loop {
            let token = match self.byte(at) {
                bracket @ (b'[' | b'{') => {
                    if open.len() == limits::DOCUMENT_DEPTH.most {
                        return Err(Fault { at, lacks: Lacks::Room });
                    }
                    open.push((closer, place as u32));
                    (closer, place, at) = (bracket + 2, tokens.len(), self.space(at + 1));
                    Token::default()
                }
                b',' if self.lenient && closer == b']' => {
                    at = self.separator(at, closer)?;
                    Token::default()
                }
                _ => {
                    let (token, end) = self.scalar(at)?;
                    at = self.separator(end, closer)?;
                    token
                }
            };
            if KEEP {
                tokens.push(token);
            }
            while self.byte(at) == closer {
                let token =
                    Token::new(if closer == b']' { Kind::Array } else { Kind::Object }, place + 1..tokens.len());
                if KEEP {
                    tokens[place] = token;
                }
                let outer = open.pop().unwrap_or_default();
                if open.is_empty() {
                    return Ok((token, at + 1));
                }
                (closer, place) = (outer.0, outer.1 as usize);
                at = self.separator(at + 1, closer)?;
            }
            if closer == b'}' {
                let key;
                (key, at) = self.key(at)?;
                if KEEP {
                    tokens.push(key);
                }
            }
        }
    }
}

/// The length of the comment at the start of `text`. None spans lines, or hides a `}` that ends a line: the framing
/// counts on that.
#[cold]
fn comment_length(text: &[u8]) -> Option<usize> {
    let end = memchr::memchr(b'\n', text).unwrap_or(text.len());
    match text {
        [b'/', b'*', ..] => memchr::memmem::find(&text[2..end], b"*/").map(|close| close + 4),
        [b'#', ..] | [b'/', b'/', ..] if !text[..end].trim_ascii_end().ends_with(b"}") => Some(end),
        _ => None,
    }
}

/// Reads a number, a keyword or, for OpenX, a string with no quotes.
fn unquoted(bytes: &[u8], at: usize, lenient: bool) -> Step<(Token, usize)> {
    let rest = bytes.get(at..).unwrap_or_default();
    let ends = |byte: &u8| {
        matches!(byte, 0..b' ' | b',' | b':' | b']' | b'}' | b'/' | b'\\' | b'"' | b'[' | b'{' | b';' | b'=' | b'#')
    };
    let text = rest[..rest.iter().position(ends).unwrap_or(rest.len())].trim_ascii_end();
    let is = |word: &[u8]| text == word || lenient && text.eq_ignore_ascii_case(word);
    let kind = match number_kind(text.strip_prefix(b"-").unwrap_or(text)) {
        Some(kind) => kind,
        None if is(b"null") => Kind::Null,
        None if is(b"true") || is(b"false") => Kind::Boolean,
        None if lenient && !text.is_empty() => Kind::String,
        None => return Err(Fault { at, lacks: Lacks::Value }),
    };
    Ok((Token::new(kind, at..at + text.len()), at + text.len()))
}

fn number_kind(text: &[u8]) -> Option<Kind> {
    fn after_digits(text: &[u8]) -> Option<&[u8]> {
        let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then(|| &text[count..])
    }
    let mut rest = match after_digits(text) {
        Some([]) => return Some(Kind::Integer),
        Some(rest) => rest,
        None => return matches!(text, b"NaN" | b"Infinity").then_some(Kind::Number),
    };
    if let [b'.', fraction @ ..] = rest {
        rest = after_digits(fraction)?;
    }
    if let [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] = rest {
        rest = after_digits(exponent)?;
    }
    rest.is_empty().then_some(Kind::Number)
}
