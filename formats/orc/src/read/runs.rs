//! Decoding runs of bytes, of bits, and of integers in both versions of their encoding.

use arrow_buffer::{BooleanBuffer, Buffer};
use hivelet_serde::Result;
use hivelet_serde::varint::unzigzag;

use super::input::Input;
use crate::widths::{DIRECT, MAX_RUN, PATCHED_BASE, SHORT_REPEAT, WIDTHS, fixed_width};

/// Room for a run, and for the unpacking of eight values at a time to overshoot it.
const ROOM: usize = MAX_RUN + 16;
/// The longest varint of 64 bits.
const MAX_VARINT: usize = 10;

/// Decodes runs after `out[..len]` until there are `wanted` values, and returns the new length.
type Fill<T> = fn(&mut Input, &mut Vec<T>, usize, usize) -> Result<usize>;

/// A stream of run-length encoded values.
pub struct Runs<T> {
    pub input: Input,
    fill: Fill<T>,
    values: Vec<T>,
    /// The read position, which is past `len` after a seek.
    at: usize,
    len: usize,
}

/// The loop around a decoder of one run. It makes room as values turn up, never by a count that the file claims.
macro_rules! filling {
    ($run:expr) => {
        |input, out, mut len, wanted| {
            while len < wanted {
                if out.len() < len + ROOM {
                    out.resize(len + ROOM, 0);
                }
                len += $run(input, out[len..].first_chunk_mut().expect("room was made"))?;
            }
            Ok(len)
        }
    };
}

impl Runs<u8> {
    pub fn bytes(input: Input) -> Self {
        Self { input, fill: filling!(byte_run), values: Vec::new(), at: 0, len: 0 }
    }
}

impl Runs<i64> {
    pub fn integers(input: Input, signed: bool, version_2: bool) -> Self {
        let fill: Fill<i64> = match (version_2, signed) {
            (true, true) => filling!(run_v2::<true>),
            (true, false) => filling!(run_v2::<false>),
            (false, true) => filling!(run_v1::<true>),
            (false, false) => filling!(run_v1::<false>),
        };
        Self { input, fill, values: Vec::new(), at: 0, len: 0 }
    }
}

impl<T: Copy> Runs<T> {
    /// Goes to the start of a row group, and returns how many bits of the next value come before it.
    pub fn seek(&mut self, group: usize) -> u8 {
        let mark = self.input.seek(group);
        (self.at, self.len) = (mark.values.into(), 0);
        mark.bits
    }

    pub fn take(&mut self, count: usize) -> Result<&[T]> {
        if count == 0 {
            return Ok(&[]);
        }
        if self.at + count > self.len {
            let used = self.at.min(self.len);
            self.values.copy_within(used..self.len, 0);
            self.at -= used;
            self.len = (self.fill)(&mut self.input, &mut self.values, self.len - used, self.at + count)?;
        }
        self.at += count;
        Ok(&self.values[self.at - count..self.at])
    }
}

/// A stream of booleans.
pub struct Bits {
    bytes: Runs<u8>,
    /// How many bits of the next byte are used.
    used: usize,
}

impl Bits {
    pub fn new(input: Input) -> Self {
        Self { bytes: Runs::bytes(input), used: 0 }
    }

    pub fn seek(&mut self, group: usize) {
        self.used = self.bytes.seek(group).into();
    }

    pub fn take(&mut self, count: usize) -> Result<BooleanBuffer> {
        if count == 0 {
            return Ok(BooleanBuffer::new_set(0));
        }
        let (start, end) = (self.used, self.used + count);
        let bytes: Vec<_> = self.bytes.take(end.div_ceil(8))?.iter().map(|byte| byte.reverse_bits()).collect();
        self.used = end % 8;
        self.bytes.at -= usize::from(self.used > 0);
        Ok(BooleanBuffer::new(Buffer::from_vec(bytes), start, count))
    }
}

#[inline(always)]
fn byte_run(input: &mut Input, out: &mut [u8; ROOM]) -> Result<usize> {
    let control = input.take(1)?[0] as i8;
    let len = if control >= 0 { control as usize + 3 } else { control.unsigned_abs().into() };
    if control >= 0 {
        out[..len].fill(input.take(1)?[0]);
    } else {
        out[..len].copy_from_slice(&input.take(len)?[..len]);
    }
    Ok(len)
}

#[inline(always)]
fn restore<const SIGNED: bool>(stored: u64) -> i64 {
    if SIGNED { unzigzag(stored) } else { stored as i64 }
}

#[inline(always)]
fn varint(input: &mut Input) -> Result<u64> {
    let mut value = 0;
    for (index, &byte) in input.peek(MAX_VARINT)?[..MAX_VARINT].iter().enumerate() {
        value |= u64::from(byte & 0x7F) << (7 * index);
        if byte < 0x80 {
            return input.advance(index + 1).map(|()| value);
        }
    }
    Err(input.damaged("an integer has more than 64 bits"))
}

#[inline(always)]
fn steps(first: i64, step: i64, out: &mut [i64]) {
    let mut next = first;
    for value in out {
        (*value, next) = (next, next.wrapping_add(step));
    }
}

#[inline(always)]
fn run_v1<const SIGNED: bool>(input: &mut Input, out: &mut [i64; ROOM]) -> Result<usize> {
    let control = input.take(1)?[0] as i8;
    if control >= 0 {
        let (len, step) = (control as usize + 3, input.take(1)?[0] as i8);
        steps(restore::<SIGNED>(varint(input)?), step.into(), &mut out[..len]);
        return Ok(len);
    }
    let len = control.unsigned_abs().into();
    for value in &mut out[..len] {
        *value = restore::<SIGNED>(varint(input)?);
    }
    Ok(len)
}

#[inline(always)]
fn big_endian(bytes: &[u8], at: usize) -> u64 {
    u64::from_be_bytes(*bytes[at..].first_chunk().expect("slack follows the input"))
}

#[inline(always)]
fn run_v2<const SIGNED: bool>(input: &mut Input, out: &mut [i64; ROOM]) -> Result<usize> {
    let &[first, second] = input.take(2)?.first_chunk().expect("two bytes were taken");
    if first >> 6 == SHORT_REPEAT {
        let more = usize::from(first >> 3);
        let stored = (u64::from(second) << 56 | big_endian(input.take(more)?, 0) >> 8) >> (56 - 8 * more);
        out[..10].fill(restore::<SIGNED>(stored));
        return Ok(usize::from(first & 7) + 3);
    }
    let (code, len) = (first >> 1 & 31, (usize::from(first & 1) << 8 | usize::from(second)) + 1);
    let width = WIDTHS[usize::from(code)];
    match first >> 6 {
        DIRECT => unpack::<SIGNED>(input, width, len, out)?,
        PATCHED_BASE => patched(input, width, len, out)?,
        _ => {
            let (start, step) = (restore::<SIGNED>(varint(input)?), unzigzag(varint(input)?));
            if code == 0 || len < 2 {
                steps(start, step, &mut out[..len]);
                return Ok(len);
            }
            let (mut last, direction) = (start.wrapping_add(step), if step < 0 { -1 } else { 1 });
            (out[0], out[1]) = (start, last);
            unpack::<false>(input, width, len - 2, &mut out[2..])?;
            for value in &mut out[2..len] {
                last = last.wrapping_add(value.wrapping_mul(direction));
                *value = last;
            }
        }
    }
    Ok(len)
}

fn patched(input: &mut Input, width: u8, len: usize, out: &mut [i64; ROOM]) -> Result<()> {
    let &[third, fourth] = input.take(2)?.first_chunk().expect("two bytes were taken");
    let (base_bytes, patch_width) = (usize::from(third >> 5) + 1, u32::from(WIDTHS[usize::from(third & 31)]));
    let (gap_width, count) = (u32::from(fourth >> 5) + 1, usize::from(fourth & 31));
    if patch_width + gap_width > 64 {
        return Err(input.damaged("a patch has more than 64 bits"));
    }
    let signed = big_endian(input.take(base_bytes)?, 0);
    let magnitude = (signed << 1 >> (65 - 8 * base_bytes)) as i64;
    let base = if signed >> 63 == 1 { -magnitude } else { magnitude };
    let (mut patches, mut index) = ([0; 32], 0_usize);
    unpack::<false>(input, width, len, out)?;
    unpack::<false>(input, fixed_width(patch_width + gap_width) as u8, count, &mut patches)?;
    for patch in &patches[..count] {
        index += (*patch as u64 >> patch_width) as usize;
        let Some(value) = out[..len].get_mut(index) else { return Err(input.damaged("a patch lies outside its run")) };
        *value |= (patch & ((1 << patch_width) - 1)).unbounded_shl(width.into());
    }
    out[..len].iter_mut().for_each(|value| *value = value.wrapping_add(base));
    Ok(())
}

/// Reads `len` values of `width` bits. It fills `out` up to the next multiple of eight.
#[inline(always)]
fn unpack<const SIGNED: bool>(input: &mut Input, width: u8, len: usize, out: &mut [i64]) -> Result<()> {
    let bytes = input.take((len * usize::from(width)).div_ceil(8))?;
    let out = out[..len.next_multiple_of(8)].as_chunks_mut().0;
    macro_rules! for_widths {
        ($($bits:literal)*) => {
            match width {
                $($bits => unpack_eights::<$bits, SIGNED>(bytes, out),)*
                _ => unpack_eights::<64, SIGNED>(bytes, out),
            }
        };
    }
    for_widths!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 26 28 30 32 40 48 56);
    Ok(())
}

/// Eight values take `WIDTH` whole bytes, so every shift and offset among them is a constant.
#[inline(never)]
fn unpack_eights<const WIDTH: usize, const SIGNED: bool>(bytes: &[u8], out: &mut [[i64; 8]]) {
    for (index, values) in out.iter_mut().enumerate() {
        let bytes = &bytes[index * WIDTH..][..WIDTH + 8];
        for (at, value) in values.iter_mut().enumerate() {
            *value = restore::<SIGNED>(big_endian(bytes, at * WIDTH / 8) << (at * WIDTH % 8) >> (64 - WIDTH));
        }
    }
}
