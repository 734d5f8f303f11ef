//! Joining, padding and replacing.

use hivelet_serde::function::{Call, Functions, Input, Memo, Scalar, append_each, either_null};
use hivelet_serde::limits::{BUILT_BLOCK, BUILT_VALUE};
use hivelet_serde::{Column, DataType, Result, Value, Values};

use super::search::finder;
use super::{bounded_text, char_count, chars, declared_length, join, push_char, split_chars};
use crate::limits::copying;

pub(super) fn register(functions: &mut Functions) {
    functions.scalar(
        "concat(x, ...)",
        "The arguments end to end, or NULL if any is NULL. Also written `a || b`.",
        |call| concat(call).map(copying),
    );
    let description = "Texts and arrays of texts with a separator between them. NULL arguments are skipped.";
    functions.scalar("concat_ws(separator, x, ...)", description, |call| concat_with_separator(call).map(copying));
    functions.scalar("repeat(text, n)", "The text `n` times.", |call| {
        call.text(|text: &[u8], count: i32, out: &mut Vec<u8>| repeat(text, count.max(0) as usize, out))
    });
    functions.scalar("space(n)", "`n` spaces.", |call| {
        call.text(|count: i32, out: &mut Vec<u8>| repeat(b" ", count.max(0) as usize, out))
    });
    functions.scalar("lpad(text, length, pad)", "The text cut to a length, or padded to it at the start.", |call| {
        pad(call, true)
    });
    functions.scalar("rpad(text, length, pad)", "The text cut to a length, or padded to it at the end.", |call| {
        pad(call, false)
    });
    functions.scalar("reverse(text)", "The characters from last to first.", |call| {
        call.text(|text: &[u8], out: &mut Vec<u8>| match text.is_ascii() {
            true => out.extend(text.iter().rev()),
            false => out.extend(chars(text).rev().flatten()),
        })
    });
    functions.scalar("replace(text, old, new)", "The text with `new` for each `old`.", |call| {
        let mut finders = Memo::default();
        call.text(move |text: &[u8], old: &[u8], new: &[u8], out: &mut Vec<u8>| {
            let mut done = 0;
            let places = finder(&mut finders, old)?.find_iter(text);
            for at in places.filter(|&at| text.get(at).is_none_or(|&byte| !old.is_empty() || super::starts_char(byte)))
            {
                out.extend_from_slice(&text[done..at]);
                out.extend_from_slice(new);
                BUILT_BLOCK.check(out.len())?;
                done = at + old.len();
            }
            out.extend_from_slice(&text[done..]);
            Ok(())
        })
    });
    let description = "The text with each character of `from` turned into the one at its place in `to`, or dropped.";
    functions.scalar("translate(text, from, to)", description, |call| call.text(translate));
    functions.scalar("chr(n)", "The character numbered `n % 256`, or nothing if `n` is negative.", |call| {
        call.text(|code: i64, out: &mut Vec<u8>| {
            // Hive looks at the low 16 bits.
            if code as i16 >= 0 {
                push_char(char::from(code as u8), out);
            }
        })
    });
    functions.scalar("quote(text)", "The text in single quotes, with a backslash before each one inside.", |call| {
        call.text(|text: &[u8], out: &mut Vec<u8>| {
            out.push(b'\'');
            join(text.split(|&byte| byte == b'\''), b"\\'", out);
            out.push(b'\'');
        })
    });
}

fn concat(call: &Call) -> Result<Scalar> {
    call.arity(1..)?;
    let result = match call.types().map(declared_length).sum::<Option<u64>>() {
        _ if call.types().all(|given| *given == DataType::Binary) => DataType::Binary,
        length => bounded_text(length),
    };
    if result == DataType::String && call.types().all(|given| *given != DataType::Boolean) {
        return Ok(Scalar::blocks(vec![DataType::String; call.arguments.len()], result, concat_strings));
    }
    // A cast would write a BOOLEAN in capitals.
    let types =
        call.types().map(|given| if *given == DataType::Boolean { DataType::Boolean } else { DataType::String });
    call.taking(types).giving(result).variadic(|values, out| {
        let write = |value: &Value, out: &mut Vec<u8>| match value {
            Value::String(text) => out.extend_from_slice(text),
            _ => value.write_text(out),
        };
        if !values.iter().any(Value::is_null) {
            out.text_with(|out| values.iter().for_each(|value| write(value, out)));
        }
    })
}

fn concat_strings(arguments: &[Column], rows: usize) -> Result<Column> {
    let parts: Vec<_> = arguments.iter().filter_map(|part| <&[u8]>::reader(Some(part))).collect();
    let texts = append_each(rows, |row, out| {
        parts.iter().for_each(|&part| out.extend_from_slice(<&[u8] as Input>::get(part, row)));
        Ok(())
    })?;
    Ok(Column::from_values(DataType::String, rows, Values::Bytes(texts), either_null(arguments, rows)))
}

fn concat_with_separator(call: &Call) -> Result<Scalar> {
    call.arity(2..)?;
    let as_text = |(index, given): (usize, &DataType)| match given {
        DataType::Array(_) if index > 0 => DataType::array(DataType::String),
        _ => DataType::String,
    };
    call.taking(call.types().enumerate().map(as_text)).variadic(|values, out| {
        let Some(separator) = values[0].as_bytes() else { return Ok(()) };
        let pieces = values.iter().map(|value| if let Value::Array(items) = value { items.len() } else { 1 });
        BUILT_VALUE.check(separator.len() * pieces.sum::<usize>())?;
        out.text_with(|out| {
            let mut before: &[u8] = b"";
            for value in values[1..].iter().filter(|value| !value.is_null()) {
                out.extend_from_slice(std::mem::replace(&mut before, separator));
                match value {
                    Value::Array(items) => {
                        join(items.iter().map(|item| item.as_bytes().unwrap_or(b"null")), separator, out)
                    }
                    _ => out.extend_from_slice(value.as_bytes().unwrap_or_default()),
                }
            }
        });
        Ok(())
    })
}

fn repeat(text: &[u8], count: usize, out: &mut Vec<u8>) -> Result<()> {
    BUILT_VALUE.check(text.len().saturating_mul(count))?;
    match text {
        [] => {}
        &[byte] => out.resize(out.len() + count, byte),
        _ => (0..count).for_each(|_| out.extend_from_slice(text)),
    }
    Ok(())
}

fn pad(call: &Call, at_start: bool) -> Result<Scalar> {
    call.text(move |text: &[u8], length: i32, pad: &[u8], out: &mut Vec<u8>| {
        let (Ok(length), pad_length @ 1..) = (usize::try_from(length), char_count(pad)) else { return Ok(None) };
        let text = split_chars(text, length).0;
        let missing = length.saturating_sub(char_count(text));
        out.extend_from_slice(if at_start { b"" } else { text });
        repeat(pad, missing / pad_length, out)?;
        out.extend_from_slice(split_chars(pad, missing % pad_length).0);
        out.extend_from_slice(if at_start { text } else { b"" });
        Ok(Some(()))
    })
}

fn translate(text: &[u8], from: &[u8], to: &[u8], out: &mut Vec<u8>) {
    if from.is_ascii() && to.is_ascii() {
        let replace = |byte: &u8| from.iter().position(|old| old == byte).map_or(Some(*byte), |at| to.get(at).copied());
        return out.extend(text.iter().filter_map(replace));
    }
    for character in chars(text) {
        let place = chars(from).position(|old| old == character);
        out.extend_from_slice(place.map_or(character, |place| chars(to).nth(place).unwrap_or_default()));
    }
}
