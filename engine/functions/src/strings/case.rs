//! Letter case.

use hivelet_serde::function::{Call, Functions, Scalar};
use hivelet_serde::{DataType, Result, Slot};

use super::{bounded_text, declared_length, push_char};

pub(super) fn register(functions: &mut Functions) {
    functions.scalar("upper(text)", "The text in capitals.", |call| convert(call, write_upper)).alias("ucase");
    functions.scalar("lower(text)", "The text in small letters.", |call| convert(call, write_lower)).alias("lcase");
    functions.scalar("initcap(text)", "The text in small letters, with a capital after each space.", |call| {
        call.text(|text: &[u8], out: &mut Vec<u8>| {
            let mut starts_word = true;
            for character in String::from_utf8_lossy(text).chars() {
                match character.is_ascii() {
                    true if starts_word => out.push((character as u8).to_ascii_uppercase()),
                    true => out.push((character as u8).to_ascii_lowercase()),
                    // A letter whose capital is several letters stays.
                    _ if starts_word && character.to_uppercase().len() == 1 => {
                        character.to_uppercase().for_each(|c| push_char(c, out))
                    }
                    _ => character.to_lowercase().for_each(|small| push_char(small, out)),
                }
                starts_word = character.is_whitespace() && !matches!(character, '\u{A0}' | '\u{2007}' | '\u{202F}');
            }
        })
    });
}

fn convert(call: &Call, write: impl Fn(&[u8], &mut Vec<u8>) + Copy + Send + Sync + 'static) -> Result<Scalar> {
    let [given] = call.exactly()?;
    let result = bounded_text(declared_length(given));
    if result == DataType::String {
        return call.append(move |text: &[u8], out: &mut Vec<u8>| write(text, out));
    }
    call.giving(result).write(move |text: &[u8], out: Slot| out.text_with(|out| write(text, out)))
}

pub(crate) fn write_upper(text: &[u8], out: &mut Vec<u8>) {
    if text.is_ascii() {
        return out.extend(text.iter().map(u8::to_ascii_uppercase));
    }
    String::from_utf8_lossy(text).chars().flat_map(char::to_uppercase).for_each(|capital| push_char(capital, out));
}

fn write_lower(text: &[u8], out: &mut Vec<u8>) {
    if text.is_ascii() {
        return out.extend(text.iter().map(u8::to_ascii_lowercase));
    }
    match String::from_utf8_lossy(text) {
        // The small form of sigma depends on its neighbours.
        text if text.contains('Σ') => out.extend_from_slice(text.to_lowercase().as_bytes()),
        text => text.chars().flat_map(char::to_lowercase).for_each(|small| push_char(small, out)),
    }
}
