//! What the parser leaves of a value: its kind, and where it lies.

use std::ops::Range;

/// The longest buffer that tokens can point into.
pub const MAX_BUFFER: usize = (1 << 30) - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Boolean,
    /// Digits, after an optional minus.
    Integer,
    /// Any other number, or NaN or an infinity.
    Number,
    /// A string that is its own text.
    String,
    /// A string with backslashes.
    Escaped,
    Array,
    Object,
}

impl Kind {
    /// A bit for each of `kinds`.
    #[inline(always)]
    pub fn set(kinds: &[Self]) -> u8 {
        kinds.iter().map(|&kind| 1 << kind as u8).sum()
    }
}

/// A kind and a range, in one word. The default is a null.
///
/// A scalar's range is in the text, without quotes. That of an array or object is in the list of tokens, and holds
/// all that is inside it: an object's keys and values take turns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Token(u64);

impl Token {
    #[inline(always)]
    pub fn new(kind: Kind, range: Range<usize>) -> Self {
        Self((range.start as u64) << 33 | (range.end as u64) << 3 | kind as u64)
    }

    #[inline(always)]
    pub fn kind(self) -> Kind {
        match self.0 & 7 {
            0 => Kind::Null,
            1 => Kind::Boolean,
            2 => Kind::Integer,
            3 => Kind::Number,
            4 => Kind::String,
            5 => Kind::Escaped,
            6 => Kind::Array,
            _ => Kind::Object,
        }
    }

    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        (self.0 >> 33) as usize..(self.0 >> 3) as usize & MAX_BUFFER
    }

    /// Whether its kind is among those that [`Kind::set`] was given.
    #[inline(always)]
    pub fn is_in(self, kinds: u8) -> bool {
        kinds >> (self.0 & 7) & 1 == 1
    }

    #[inline(always)]
    pub fn is_nested(self) -> bool {
        self.0 & 7 >= Kind::Array as u64
    }
}

/// A text that has been parsed, and the tokens inside its arrays and objects.
#[derive(Clone, Copy, Debug)]
pub struct Parsed<'a> {
    pub bytes: &'a [u8],
    pub tokens: &'a [Token],
}

impl<'a> Parsed<'a> {
    /// A scalar as it was written, without quotes.
    #[inline(always)]
    pub fn raw(self, token: Token) -> &'a [u8] {
        &self.bytes[token.range()]
    }

    /// A scalar's text, which lies in `scratch` if it had escapes.
    #[inline(always)]
    pub fn text<'s>(self, token: Token, scratch: &'s mut Vec<u8>) -> &'s [u8]
    where
        'a: 's,
    {
        if token.kind() != Kind::Escaped {
            return self.raw(token);
        }
        scratch.clear();
        unescape(self.raw(token), scratch);
        scratch
    }

    /// What lies directly inside an array or object.
    #[inline(always)]
    pub fn children(self, parent: Token) -> Children<'a> {
        Children { tokens: self.tokens, left: parent.range() }
    }

    /// An object's keys and values.
    #[inline(always)]
    pub fn members(self, object: Token) -> impl Iterator<Item = (Token, Token)> + 'a {
        let mut children = self.children(object);
        std::iter::from_fn(move || children.next().zip(children.next()))
    }
}

#[derive(Clone, Debug)]
pub struct Children<'a> {
    tokens: &'a [Token],
    left: Range<usize>,
}

impl Iterator for Children<'_> {
    type Item = Token;

    #[inline(always)]
    fn next(&mut self) -> Option<Token> {
        let token = self.tokens[self.left.next()?];
        if token.is_nested() {
            self.left.start = token.range().end;
        }
        Some(token)
    }
}

/// The code unit that four hexadecimal digits at the start of `text` spell.
#[inline(always)]
pub fn code_unit(text: &[u8]) -> Option<u32> {
    /// All bits are set for what is not a digit.
    static DIGITS: [i8; 256] = {
        let (mut digits, mut byte) = ([-1; 256], 0);
        while byte < digits.len() {
            if let Some(digit) = (byte as u8 as char).to_digit(16) {
                digits[byte] = digit as i8;
            }
            byte += 1;
        }
        digits
    };
    let unit =
        text.first_chunk::<4>()?.iter().fold(0, |unit, &digit| unit << 4 | i32::from(DIGITS[usize::from(digit)]));
    unit.try_into().ok()
}

/// Appends the text of a string that the parser has accepted. Half a surrogate pair becomes `?`, as in Hive.
pub fn unescape(mut text: &[u8], out: &mut Vec<u8>) {
    out.reserve(text.len());
    loop {
        // Escapes come in runs, with a space between them.
        if let [byte, b'\\', ..] = *text
            && byte != b'\\'
        {
            out.push(byte);
            text = &text[1..];
        }
        if text.first() != Some(&b'\\') {
            let (plain, rest) = text.split_at(memchr::memchr(b'\\', text).unwrap_or(text.len()));
            out.extend_from_slice(plain);
            text = rest;
        }
        let [_, letter, rest @ ..] = text else { return };
        text = rest;
        let byte = match letter {
            b'a' => 7,
            b'b' => 8,
            b't' => b'\t',
            b'n' => b'\n',
            b'v' => 11,
            b'f' => 12,
            b'r' => b'\r',
            b'u' => {
                let mut code = code_unit(text).unwrap_or_default();
                text = &text[4..];
                if (0xD800..0xDC00).contains(&code)
                    && let Some(low @ 0xDC00..0xE000) = text.strip_prefix(b"\\u").and_then(code_unit)
                {
                    (code, text) = (0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00), &text[6..]);
                }
                let start = out.len();
                out.extend_from_slice(&[0; 4]);
                let length = char::from_u32(code).unwrap_or('?').encode_utf8(&mut out[start..]).len();
                out.truncate(start + length);
                continue;
            }
            &other => other,
        };
        out.push(byte);
    }
}
