//! Number bases and shifts.

use hivelet_serde::function::{Call, Functions, Scalar};
use hivelet_serde::{DataType, Result};

pub(super) fn register(functions: &mut Functions) {
    functions.scalar("bin(n)", "A BIGINT in binary.", |call| {
        call.text(|n: i64, out: &mut Vec<u8>| write_in_base(n as u64, 2, out))
    });
    functions.scalar("hex(x)", "An integer, or the bytes of a string, in hexadecimal.", |call| {
        match call.exactly()? {
            [integer] if integer.is_integer() => {
                call.text(|n: i64, out: &mut Vec<u8>| write_in_base(n as u64, 16, out))
            }
            _ => call.text(|bytes: &[u8], out: &mut Vec<u8>| {
                write_hex(bytes, out);
                out.make_ascii_uppercase();
            }),
        }
    });
    functions.scalar("unhex(text)", "The bytes that hexadecimal text stands for, or NULL.", |call| {
        call.giving(DataType::Binary).text(|text: &[u8], out: &mut Vec<u8>| {
            let byte = |digits: &[u8]| {
                digits.iter().try_fold(0, |byte, &digit| Some(byte << 4 | char::from(digit).to_digit(16)?))
            };
            text.rchunks(2).rev().try_for_each(|digits| byte(digits).map(|byte| out.push(byte as u8)))
        })
    });
    let description = "A number of 64 bits in another base, from 2 to 36. It is signed if `to` is negative.";
    functions.scalar("conv(number, from, to)", description, |call| call.text(convert));
    functions
        .scalar("shiftleft(n, bits)", "`n` shifted left.", |call| shift(call, i32::wrapping_shl, i64::wrapping_shl));
    functions.scalar("shiftright(n, bits)", "`n` shifted right, keeping its sign.", |call| {
        shift(call, i32::wrapping_shr, i64::wrapping_shr)
    });
    functions.scalar("shiftrightunsigned(n, bits)", "`n` shifted right, with zeros coming in.", |call| {
        shift(call, |n, bits| (n as u32).wrapping_shr(bits) as i32, |n, bits| (n as u64).wrapping_shr(bits) as i64)
    });
}

fn shift(call: &Call, narrow: fn(i32, u32) -> i32, wide: fn(i64, u32) -> i64) -> Result<Scalar> {
    match call.exactly()? {
        [DataType::BigInt, _] => call.map(move |n: i64, bits: i32| wide(n, bits as u32)),
        _ => call.map(move |n: i32, bits: i32| narrow(n, bits as u32)),
    }
}

/// Appends two lower-case digits for each byte.
#[inline]
pub(crate) fn write_hex(bytes: &[u8], out: &mut Vec<u8>) {
    let (digit, start) = (|nibble: u8| nibble + if nibble < 10 { b'0' } else { b'a' - 10 }, out.len());
    out.resize(start + 2 * bytes.len(), 0);
    for (pair, byte) in out[start..].as_chunks_mut().0.iter_mut().zip(bytes) {
        *pair = [digit(byte >> 4), digit(byte & 15)];
    }
}

/// Appends upper-case digits.
pub(crate) fn write_in_base(mut number: u64, base: u32, out: &mut Vec<u8>) {
    let start = out.len();
    while number > 0 || out.len() == start {
        out.push(b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[(number % u64::from(base)) as usize]);
        number /= u64::from(base);
    }
    out[start..].reverse();
}

fn convert(text: &[u8], from: i32, to: i32, out: &mut Vec<u8>) -> Option<()> {
    let [from, base] = [from, to.saturating_abs()].map(|base| (2..=36).contains(&base).then_some(base as u32));
    let (from, base, negative) = (from?, base?, text.starts_with(b"-"));
    let digits = text[negative.into()..].iter().map_while(|&digit| char::from(digit).to_digit(from));
    let size = digits.fold(0u64, |size, digit| size.saturating_mul(from.into()).saturating_add(digit.into())) as i64;
    if to < 0 && (negative || size < 0) {
        out.push(b'-');
    }
    let number = match (to < 0, negative) {
        (true, _) => size.wrapping_abs(),
        (false, true) => {
            if size < 0 {
                -1
            } else {
                -size
            }
        }
        (false, false) => size,
    };
    write_in_base(number as u64, base, out);
    Some(())
}
