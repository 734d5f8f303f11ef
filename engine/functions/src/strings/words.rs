//! Comparing words, and finding them in prose.

use hivelet_serde::function::{Functions, Optional};
use hivelet_serde::{DataType, Slot};

pub(super) fn register(functions: &mut Functions) {
    functions.scalar(
        "levenshtein(a, b)",
        "How many characters must be added, dropped or changed to make `b`.",
        |call| {
            let mut scratch = <(Vec<u16>, Vec<i32>)>::default();
            call.map(move |a: &[u8], b: &[u8]| edit_distance(a, b, &mut scratch))
        },
    );
    functions
        .scalar("soundex(text)", "The Soundex code, or NULL if a letter is not English.", |call| call.text(soundex));
    let description = "An array of sentences, each an array of words, by the rules of English.";
    functions.scalar("sentences(text[, language[, country]])", description, |call| {
        let result = DataType::array(DataType::array(DataType::String));
        call.giving(result).write(|text: &[u8], _: Optional<&[u8]>, _: Optional<&[u8]>, out: Slot| {
            let (text, mut sentences) = (String::from_utf8_lossy(text), out.array());
            let mut rest = &*text;
            while !rest.is_empty() {
                let sentence;
                (sentence, rest) = rest.split_at(sentence_length(rest));
                write_words(sentence, sentences.push());
            }
        })
    });
}

/// Counts UTF-16 units, as Java does.
fn edit_distance(a: &[u8], b: &[u8], (units, distances): &mut (Vec<u16>, Vec<i32>)) -> i32 {
    units.clear();
    units.extend(String::from_utf8_lossy(b).encode_utf16());
    distances.clear();
    distances.extend(1..=units.len() as i32);
    let mut last = units.len() as i32;
    for (row, unit) in (0..).zip(String::from_utf8_lossy(a).encode_utf16()) {
        let mut diagonal = row;
        last = row + 1;
        for (above, &other) in distances.iter_mut().zip(&*units) {
            last = (diagonal + i32::from(unit != other)).min(*above + 1).min(last + 1);
            diagonal = std::mem::replace(above, last);
        }
    }
    last
}

fn soundex(text: &[u8], out: &mut Vec<u8>) -> Option<()> {
    const CODES: &[u8; 26] = b"01230120022455012623010202";
    let mut previous = 0;
    for letter in String::from_utf8_lossy(text).chars().filter(|character| character.is_alphabetic()) {
        if out.len() == 4 {
            break;
        }
        let letter = u8::try_from(letter).ok().filter(u8::is_ascii)?.to_ascii_uppercase();
        let code = CODES[usize::from(letter - b'A')];
        match letter {
            _ if out.is_empty() => out.push(letter),
            b'H' | b'W' => continue,
            _ => out.extend((code != b'0' && code != previous).then_some(code)),
        }
        previous = code;
    }
    out.resize(if out.is_empty() { 0 } else { 4 }, b'0');
    Some(())
}

/// A sentence ends at `!` or `?`, or at a full stop and spaces before anything but a small letter or a digit.
fn sentence_length(text: &str) -> usize {
    const STOPS: [char; 6] = ['.', '!', '?', '。', '！', '？'];
    let mut rest = text;
    while let Some(at) = rest.find(STOPS) {
        let closed = rest[at..].trim_start_matches(|next| STOPS.contains(&next) || "\"')]}”’".contains(next));
        let is_strong = rest[at..rest.len() - closed.len()].contains(&STOPS[1..]);
        rest = closed.trim_start();
        let spaces = closed.len() - rest.len();
        if is_strong
            || spaces > 1
            || spaces == 1 && !rest.starts_with(|next: char| next.is_lowercase() || next.is_numeric())
        {
            return text.len() - rest.len();
        }
    }
    text.len()
}

/// A word may hold one joining mark between two letters, or one separator between two digits.
fn write_words(mut text: &str, out: Slot) {
    let mut words = out.array();
    while let Some(start) = text.find(char::is_alphanumeric) {
        text = &text[start..];
        let (mut characters, mut before) = (text.char_indices().peekable(), ' ');
        let end = loop {
            let Some((at, character)) = characters.next() else { break text.len() };
            let after = characters.peek().map_or(' ', |&(_, after)| after);
            let joins = before.is_alphabetic() && after.is_alphabetic() && "-_'\".".contains(character)
                || before.is_numeric() && after.is_numeric() && ",'\".".contains(character);
            if !(character.is_alphanumeric() || joins) {
                break at;
            }
            before = character;
        };
        words.push().text(&text.as_bytes()[..end]);
        text = &text[end..];
    }
}
