//! Hiding the letters and digits of a value. Types other than text, integers and DATE give NULL.

use std::ops::Range;

use hivelet_serde::function::{Call, Functions, Scalar};
use hivelet_serde::{Date, Result, Value};

use crate::strings::push_char;

/// Which of `len` characters or digits to hide, given `n`.
type Span = fn(usize, usize) -> Range<usize>;

pub(crate) fn register(functions: &mut Functions) {
    let description = "The value with `X` for capitals, `x` for small letters and `n` for digits; 1 for an integer's \
        digits; 1900-01-01 for a date. Constants may replace these, and -1 keeps the original.";
    let usage = "mask(x[, upper, lower, digit, other, number, day, month, year])";
    functions.scalar(usage, description, |call| bind(call, 1, |len, _| 0..len));
    let mut partial = |usage, description, span: Span| {
        functions.scalar(usage, description, move |call| bind(call, 2, span));
    };
    partial("mask_first_n(x[, n, ...])", "Like `mask`, for the first `n` characters, by default 4.", |_, n| 0..n);
    partial("mask_last_n(x[, n, ...])", "Like `mask`, for the last `n`.", |len, n| len.saturating_sub(n)..len);
    partial("mask_show_first_n(x[, n, ...])", "Like `mask`, for all but the first `n`.", |len, n| n..len);
    partial("mask_show_last_n(x[, n, ...])", "Like `mask`, for all but the last `n`.", |len, n| {
        0..len.saturating_sub(n)
    });
    functions.scalar("mask_hash(x)", "The MD5 digest of text, in hexadecimal.", |call| {
        let is_text = call.exactly::<1>()?[0].is_text();
        let mut padded = Vec::new();
        call.text(move |value: Value, out: &mut Vec<u8>| {
            padded.clear();
            value.write_text(&mut padded);
            is_text.then(|| crate::encoding::digest::<md5::Md5>(&padded, out))
        })
    });
}

/// Binds a mask whose replacements start at argument `first`.
fn bind(call: &Call, first: usize, span: Span) -> Result<Scalar> {
    if let Some(index) = (1..call.arity(1..=first + 8)?).find(|&index| call.constant(index).is_none()) {
        return Err(call.wrong(index, "a constant"));
    }
    let integer = |index, default| call.constant(index).and_then(|value| value.as_i64()).unwrap_or(default);
    let character = |offset, default| match call.constant(first + offset) {
        None | Some(Value::Null) => default,
        Some(value) => value
            .as_i64()
            .map_or_else(|| value.to_string().chars().next().or(default), |code| char::from_u32(code as u32)),
    };
    let [upper, lower, digit, other] =
        [character(0, Some('X')), character(1, Some('x')), character(2, Some('n')), character(3, None)];
    let count = integer(1, 4).max(0) as usize;
    let number = Some(integer(first + 4, 1)).filter(|number| (0..=9).contains(number)).unwrap_or(1);
    let date_parts = [integer(first + 7, 0), integer(first + 6, 0), integer(first + 5, 1)];

    let mut scratch = Vec::new();
    call.giving(call.arguments[0].data_type.clone()).variadic(move |values, out| match values[0] {
        Value::String(_) | Value::Char(_) => {
            scratch.clear();
            values[0].write_text(&mut scratch);
            let text = String::from_utf8_lossy(&scratch);
            let hidden = span(text.chars().count(), count);
            out.text_with(|out| {
                for (place, character) in text.chars().enumerate() {
                    let replacement = match character {
                        _ if !hidden.contains(&place) => None,
                        _ if character.is_uppercase() => upper,
                        _ if character.is_lowercase() => lower,
                        _ => {
                            if character.is_numeric() {
                                digit
                            } else {
                                other
                            }
                        }
                    };
                    push_char(replacement.unwrap_or(character), out);
                }
            });
        }
        Value::Date(date) => out.value(mask_date(date, date_parts).into()),
        value => {
            let Some(integer) = value.as_i64() else { return };
            let len = integer.unsigned_abs().checked_ilog10().map_or(0, |log| log + 1);
            let hidden = span(len as usize, count);
            let masked = (0..len).fold(0i64, |masked, place| {
                let own = (integer / 10i64.pow(len - 1 - place) % 10).abs();
                masked.wrapping_mul(10).wrapping_add(if hidden.contains(&(place as usize)) { number } else { own })
            });
            crate::cast::to_number(masked.wrapping_mul(integer.signum()).into(), out);
        }
    })
}

/// Years count from 1900 and months from 0, and a day past the month's end runs on into the next.
fn mask_date(date: Date, [year, month, day]: [i64; 3]) -> Option<Date> {
    let own = date.ymd();
    let year = if year == -1 { own.0 } else { i32::try_from(year).ok()?.checked_add(1900)? };
    let month =
        if month == -1 { own.1 } else { Some(month).filter(|month| (0..12).contains(month)).unwrap_or(0) as u32 + 1 };
    let day = if day == -1 { own.2.into() } else { Some(day).filter(|day| (1..=31).contains(day)).unwrap_or(1) };
    Date::from_days(i64::from(Date::from_ymd(year, month, 1)?.0) + day - 1)
}
