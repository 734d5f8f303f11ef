//! Cutting a statement into tokens.

use hivelet_serde::Result;

use crate::{Source, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenKind {
    /// A keyword or a bare name.
    Word,
    /// A name in backticks.
    QuotedName,
    String,
    /// A number, with its suffix.
    Number,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub span: Span,
}

/// The tokens of a statement, the last of which is [`TokenKind::End`].
pub(crate) fn tokenize(source: Source<'_>) -> Result<Vec<Token<'_>>> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut end = 0;
    loop {
        let start = end + blank_len(&source.text[end..]);
        let rest = &source.text[start..];
        let Some(first) = rest.chars().next() else {
            tokens.push(Token { kind: TokenKind::End, text: "", span: Span { start: end, end } });
            return Ok(tokens);
        };
        let unclosed = |what| source.error(Span { start, end: start + 1 }, format!("this {what} is never closed"));
        // In `db.1a`, the dot and the digits belong to a name.
        let in_name =
            start == end && tokens.last().is_some_and(|last| last.kind != TokenKind::Symbol || last.text == ".");
        let (kind, len) = match first {
            '\'' | '"' => (TokenKind::String, quoted_len(rest).ok_or_else(|| unclosed("string"))?),
            '`' => (TokenKind::QuotedName, quoted_len(rest).ok_or_else(|| unclosed("name"))?),
            '/' if rest.starts_with("/*") => return Err(unclosed("comment")),
            '0'..='9' | '.' if !in_name && let Some(len) = number_len(rest) => (TokenKind::Number, len),
            _ if is_word_char(first) => (TokenKind::Word, word_len(rest)),
            _ => {
                let long = ["<=>", "<=", ">=", "<>", "!=", "==", "||"].into_iter().find(|&long| rest.starts_with(long));
                (TokenKind::Symbol, long.map_or(first.len_utf8(), str::len))
            }
        };
        end = start + len;
        tokens.push(Token { kind, text: &rest[..len], span: Span { start, end } });
    }
}

/// The length of the white space, comments and hints that `text` starts with.
pub(crate) fn blank_len(text: &str) -> usize {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        if rest.starts_with("--") {
            rest = rest.split_once('\n').map_or("", |(_, after)| after);
        } else if let Some((_, after)) = rest.strip_prefix("/*").and_then(|inside| inside.split_once("*/")) {
            rest = after;
        } else {
            return text.len() - rest.len();
        }
    }
}

/// The length of the string or quoted name that `text` starts with, if it closes.
pub(crate) fn quoted_len(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let quote = bytes[0];
    let mut at = 1;
    loop {
        at += match *bytes.get(at)? {
            b'\\' if quote != b'`' => 2,
            b'`' if quote == b'`' && bytes.get(at + 1) == Some(&b'`') => 2,
            byte if byte == quote => return Some(at + 1),
            _ => 1,
        };
    }
}

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn word_len(text: &str) -> usize {
    text.find(|c| !is_word_char(c)).unwrap_or(text.len())
}

/// The length of the number that `text` starts with. A name may start with digits too, as `2024_sales` does.
fn number_len(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let after_digits = |from: usize| from + bytes[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let whole = after_digits(0);
    let mut end = if bytes.get(whole) == Some(&b'.') { after_digits(whole + 1) } else { whole };
    if whole == 0 && end == 1 {
        return None;
    }
    if matches!(bytes.get(end), Some(b'e' | b'E')) {
        let exponent = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
        if after_digits(exponent) > exponent {
            end = after_digits(exponent);
        }
    }
    let suffix = &text[end..end + word_len(&text[end..])];
    let suffixes: &[&str] = if end == whole { &["", "BD", "D", "L", "S", "Y"] } else { &["", "BD", "D"] };
    suffixes.iter().any(|known| known.eq_ignore_ascii_case(suffix)).then_some(end + suffix.len())
}

/// The value of a string token, by Hive's rules: an unknown escape drops its backslash, but `\%` and `\_` keep it.
pub(crate) fn unescape(token: &str) -> String {
    let mut rest = &token[1..token.len() - 1];
    let mut value = String::with_capacity(rest.len());
    while let Some((plain, escape)) = rest.split_once('\\') {
        value += plain;
        rest = &rest[plain.len()..];
        // Java's escapes are UTF-16 units, so two in a row may be one character.
        let mut units = Vec::new();
        while let Some(unit) = rest.strip_prefix("\\u").and_then(|hex| code(hex, 4, 16)) {
            units.push(unit);
            rest = &rest[6..];
        }
        if !units.is_empty() {
            value.extend(char::decode_utf16(units).map(|decoded| decoded.unwrap_or('?')));
        } else if let Some(octal) = code(escape, 3, 8).filter(|&octal| octal < 0o200) {
            value.push(char::from(octal as u8));
            rest = &escape[3..];
        } else {
            let mut chars = escape.chars();
            match chars.next() {
                Some('0') => value.push('\0'),
                Some('b') => value.push('\u{8}'),
                Some('n') => value.push('\n'),
                Some('r') => value.push('\r'),
                Some('t') => value.push('\t'),
                Some('Z') => value.push('\u{1a}'),
                Some(wildcard @ ('%' | '_')) => value.extend(['\\', wildcard]),
                other => value.extend(other),
            }
            rest = chars.as_str();
        }
    }
    value + rest
}

fn code(text: &str, digits: usize, radix: u32) -> Option<u16> {
    u16::from_str_radix(text.get(..digits).filter(|code| !code.starts_with('+'))?, radix).ok()
}

#[cfg(test)]
mod tests {
    use super::TokenKind::{End, Number, Symbol, Word};
    use super::*;

    #[test]
    fn names_may_start_with_digits() {
        let tokens = tokenize(Source::new("1L 1.5e-3BD 2024_sales db.1d -.5")).unwrap();
        let kinds: Vec<_> = tokens.iter().map(|token| token.kind).collect();
        assert_eq!(kinds, [Number, Number, Word, Word, Symbol, Word, Symbol, Number, End]);
    }

    #[test]
    fn escapes_follow_hive() {
        assert_eq!(unescape(r"'\001\101\0\u00e9\ud83d\ude00\t\q\%\\\200\''"), "\u{1}A\0é😀\tq\\%\\200'");
    }
}
