//! Measuring, searching and cutting strings.

use hivelet_serde::function::{Call, Functions, Memo, Optional, Scalar};
use hivelet_serde::scalar::trim_padding;
use hivelet_serde::{DataType, Result, Slot, Value};
use memchr::memmem::{self, Finder};

use super::{char_count, split_chars};
use crate::view::View;

pub(super) fn register(functions: &mut Functions) {
    functions.scalar("length(text)", "How many characters there are, or bytes in a BINARY.", |call| {
        match call.exactly()? {
            [DataType::Binary] => byte_length(call),
            _ => char_length(call),
        }
    });
    functions.scalar("char_length(text)", "How many characters there are.", char_length).alias("character_length");
    functions.scalar("octet_length(text)", "How many bytes there are.", byte_length);
    functions.scalar("ascii(text)", "The first byte as a signed number, or 0 if there is none.", |call| {
        call.map(|text: &[u8]| text.first().map_or(0, |&byte| i32::from(byte as i8)))
    });
    let description = "The characters from `start`, which counts from the end if negative. A BINARY counts bytes.";
    functions.scalar("substr(text, start[, length])", description, substring).alias("substring");
    let description = "What comes before the `count`th delimiter or, if `count` is negative, after that from the end.";
    functions.scalar("substring_index(text, delimiter, count)", description, |call| {
        call.giving(DataType::String).write(|text: &[u8], delimiter: &[u8], count: i32, out: Slot| {
            out.text(substring_index(text, delimiter, count));
        })
    });
    let mut trimmer = |usage, description, left, right| {
        functions.scalar(usage, description, move |call| trim(call, left, right));
    };
    trimmer("trim(text[, characters])", "The text without spaces, or the given characters, at its ends.", true, true);
    trimmer("ltrim(text[, characters])", "Like `trim`, at the start only.", true, false);
    trimmer("rtrim(text[, characters])", "Like `trim`, at the end only.", false, true);

    functions.scalar("instr(text, part)", "Where `part` first is, or 0.", |call| {
        let mut finders = Memo::default();
        call.map(move |text: &[u8], part: &[u8]| finder(&mut finders, part).map(|part| position(text, part, 1)))
    });
    functions.scalar("locate(part, text[, start])", "Where `part` first is from `start` on, or 0.", |call| {
        let mut finders = Memo::default();
        call.map(move |part: &[u8], text: &[u8], Optional(start): Optional<Option<i32>>| {
            finder(&mut finders, part).map(|part| position(text, part, start.map_or(1, Option::unwrap_or_default)))
        })
    });
    functions.scalar("find_in_set(text, list)", "Which item of a list between commas equals the text, or 0.", |call| {
        call.map(|text: &[u8], list: &[u8]| ordinal(list.split(|&byte| byte == b',').position(|item| item == text)))
    });
    functions.scalar("field(x, item, ...)", "Which item has the type and value of `x`, or 0.", |call| {
        call.arity(2..)?;
        let alike: Vec<_> = call.types().skip(1).map(|item| *item == call.arguments[0].data_type).collect();
        call.giving(DataType::Int).variadic(move |values, out| {
            let found = values[1..].iter().zip(&alike).position(|(item, &alike)| alike && *item == values[0]);
            out.integer(ordinal(found.filter(|_| !values[0].is_null())).into());
        })
    });
    functions.scalar("elt(n, text, ...)", "The `n`th text, or NULL.", |call| {
        let texts = std::iter::repeat_n(DataType::String, call.arity(2..)? - 1);
        call.taking([DataType::Int].into_iter().chain(texts)).variadic(|values: &[Value], out| {
            let index = usize::try_from(values[0].as_i64()?).ok().filter(|&index| index > 0)?;
            values.get(index).map(|&text| out.value(text))
        })
    });
}

pub(super) fn finder<'a>(finders: &'a mut Memo<Finder<'static>>, part: &[u8]) -> Result<&'a Finder<'static>> {
    finders.get(part, |_| Ok(Finder::new(part).into_owned())).map(|finder| &*finder)
}

fn ordinal(index: Option<usize>) -> i32 {
    index.map_or(0, |index| index as i32 + 1)
}

fn char_length(call: &Call) -> Result<Scalar> {
    call.map(|text: &[u8]| char_count(text) as i32)
}

fn byte_length(call: &Call) -> Result<Scalar> {
    call.taking([DataType::String]).map(|text: View| text.bits as i32)
}

fn position(text: &[u8], part: &Finder, start: i32) -> i32 {
    let Ok(skipped) = usize::try_from(i64::from(start) - 1) else { return 0 };
    let (before, rest) = split_chars(text, skipped);
    let found = part.find(rest).filter(|_| !rest.is_empty() || char_count(before) == skipped);
    ordinal(found.map(|at| skipped + char_count(&rest[..at])))
}

fn substring(call: &Call) -> Result<Scalar> {
    let is_binary = call.types().next() == Some(&DataType::Binary);
    let result = if is_binary { DataType::Binary } else { DataType::String };
    let signature = call.taking([result.clone(), DataType::Int, DataType::Int]).giving(result);
    signature.write(move |text: &[u8], start: i32, Optional(length): Optional<i32>, out: Slot| {
        let split = |text, count| match is_binary {
            true => <[u8]>::split_at(text, usize::min(count, text.len())),
            false => split_chars(text, count),
        };
        let skipped = match start {
            0.. => Some((start.max(1) - 1) as usize),
            _ => (if is_binary { text.len() } else { char_count(text) }).checked_sub(start.unsigned_abs() as usize),
        };
        let rest = skipped.map_or(&[][..], |skipped| split(text, skipped).1);
        out.text(length.map_or(rest, |length| split(rest, length.max(0) as usize).0));
    })
}

/// Delimiters may overlap, as in Hive.
fn substring_index<'a>(text: &'a [u8], delimiter: &[u8], count: i32) -> &'a [u8] {
    if count == 0 || delimiter.is_empty() {
        return b"";
    }
    if count > 0 {
        let after = |from: usize, _| Some(from + memmem::find(&text[from..], delimiter)? + 1);
        (0..count).try_fold(0, after).map_or(text, |after| &text[..after - 1])
    } else {
        let before = |end: usize, _| Some(memmem::rfind(&text[..end], delimiter)? + delimiter.len() - 1);
        (count..0).try_fold(text.len(), before).map_or(text, |last| &text[last + 1..])
    }
}

fn trim(call: &Call, left: bool, right: bool) -> Result<Scalar> {
    if call.arity(1..=2)? == 1 {
        return call.giving(DataType::String).write(move |text: &[u8], out: Slot| {
            let text = &text[text.iter().take_while(|&&byte| left && byte == b' ').count()..];
            out.text(if right { trim_padding(text) } else { text });
        });
    }
    call.giving(DataType::String).write(move |mut text: &[u8], unwanted: &[u8], out: Slot| {
        let set = || super::chars(unwanted);
        while let Some(rest) = set().filter(|_| left).find_map(|character| text.strip_prefix(character)) {
            text = rest;
        }
        while let Some(rest) = set().filter(|_| right).find_map(|character| text.strip_suffix(character)) {
            text = rest;
        }
        out.text(text);
    })
}
