//! Cutting a script into statements.

use crate::Source;
use crate::lexer::{blank_len, quoted_len};
use crate::statement::is_command;

/// The statements of `script`, without their semicolons, or the comments and byte-order marks before them.
///
/// The last needs no semicolon.
pub fn split_script(script: &str) -> impl Iterator<Item = Source<'_>> {
    let mut rest = script;
    let mut line = 1;
    let pieces = std::iter::from_fn(move || {
        let (blank, statement) = rest.split_at(blank_len(rest));
        if statement.is_empty() {
            return None;
        }
        let end = semicolon(statement).unwrap_or(statement.len());
        let text = &statement[..end];
        rest = statement.get(end + 1..).unwrap_or_default();
        line += blank.matches('\n').count();
        let source = Source { text: text.trim_end(), line };
        line += text.matches('\n').count();
        Some(source)
    });
    pieces.filter(|source| !source.text.is_empty())
}

/// Whether every statement in `input` has its semicolon, so that a prompt need not wait for more lines.
pub fn is_complete(mut input: &str) -> bool {
    loop {
        input = &input[blank_len(input)..];
        match semicolon(input) {
            Some(end) => input = &input[end + 1..],
            None => return input.is_empty(),
        }
    }
}

/// Where the semicolon is that ends the statement at the start of `text`.
fn semicolon(text: &str) -> Option<usize> {
    let command = is_command(text);
    let mut at = 0;
    while let Some(found) = text[at..].find([';', '\'', '"', '`', '-', '/', '\\']) {
        at += found;
        let rest = &text[at..];
        at += match rest.as_bytes()[0] {
            b';' => return Some(at),
            b'\\' => 1 + usize::from(rest.starts_with("\\;")),
            b'-' | b'/' if command => 1,
            b'/' if rest.starts_with("/*") => rest[2..].find("*/")? + 4,
            b'-' | b'/' => blank_len(rest).max(1),
            _ if command => quoted_len(rest).filter(|&len| !rest[..len].contains('\n')).unwrap_or(1),
            _ => quoted_len(rest)?,
        };
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn semicolons_in_quotes_and_comments_do_not_split() {
        let script =
            "\u{feff}-- it's; one\nSELECT ';', `a;b` /* ; */ -- ;\nFROM t;;\n\ndfs -ls /a/*; SET x=it's;\nSELECT 'b'";
        let pieces: Vec<_> = split_script(script).map(|source| (source.line, source.text)).collect();
        let first = "SELECT ';', `a;b` /* ; */ -- ;\nFROM t";
        assert_eq!(pieces, [(2, first), (5, "dfs -ls /a/*"), (5, "SET x=it's"), (6, "SELECT 'b'")]);
    }

    #[test]
    fn a_prompt_waits_for_the_semicolon() {
        assert!(["", "SELECT 1; -- done", "a; b;\n"].into_iter().all(is_complete));
        assert!(!["SELECT 1", "SELECT ';", "a; b", "a /* ;", "a -- ;"].into_iter().any(is_complete));
    }
}
