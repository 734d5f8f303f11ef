//! Values that Parquet and Avro store alike, and that Hive has no type or no such form for.

use arrow_buffer::i256;

use crate::scalar::{MAX_PRECISION, NANOS_PER_DAY};
use crate::{Decimal, Slot, Timestamp};

/// Writes a decimal whose digits are a two's complement number, highest byte first. A string slot takes up to 76 digits.
#[inline]
pub fn write_big_endian_decimal(bytes: &[u8], scale: usize, slot: Slot<'_>) {
    let sign = -i8::from(bytes.first().is_some_and(|&first| first >= 0x80));
    if bytes.len() <= 16 && scale <= MAX_PRECISION.into() {
        let unscaled = bytes.iter().fold(sign.into(), |value: i128, &byte| value << 8 | i128::from(byte));
        return slot.decimal(Decimal { unscaled, scale: scale as u8 });
    }
    write_wide_decimal(bytes, sign as u8, scale, slot);
}

fn write_wide_decimal(bytes: &[u8], sign: u8, scale: usize, slot: Slot<'_>) {
    let (padding, bytes) = bytes.split_at(bytes.len().saturating_sub(32));
    let mut wide = [sign; 32];
    wide[32 - bytes.len()..].copy_from_slice(bytes);
    if padding.iter().any(|&byte| byte != sign) || (wide[0] ^ sign) >= 0x80 || scale > 76 {
        return slot.reject(b"a decimal of over 76 digits");
    }
    let digits = i256::from_be_bytes(wide).to_string();
    let (minus, digits) = digits.split_at((sign & 1).into());
    let digits = format!("{digits:0>width$}", width = scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    slot.text(format!("{minus}{whole}{}{fraction}", if scale > 0 { "." } else { "" }).as_bytes());
}

/// Writes 16 bytes as `fe7bc30b-4ce8-4c5e-b67c-2234a2d38e66`.
pub fn write_uuid(bytes: &[u8], slot: Slot<'_>) {
    slot.text_with(|text| {
        for (index, byte) in bytes.iter().enumerate() {
            text.extend(matches!(index, 4 | 6 | 8 | 10).then_some(b'-'));
            text.extend([byte >> 4, byte & 0xF].map(|digit| b"0123456789abcdef"[usize::from(digit)]));
        }
    });
}

/// Writes `count` units of `unit` nanoseconds since midnight as `hh:mm:ss[.fraction]`.
pub fn write_time_of_day(count: i64, unit: i64, slot: Slot<'_>) {
    match count.checked_mul(unit) {
        Some(nanos @ 0..NANOS_PER_DAY) => slot.text_with(|text| {
            let start = text.len();
            Timestamp(nanos.into()).write_text(text);
            text.drain(start..start + "1970-01-01 ".len());
        }),
        Some(NANOS_PER_DAY) => slot.text(b"24:00:00"),
        _ => slot.reject(count.to_string().as_bytes()),
    }
}

/// `nanos` in units of `unit` nanoseconds, if that is a whole number of 64 bits.
#[inline]
pub fn exact_count(nanos: i128, unit: i64) -> Option<i64> {
    // Division is far cheaper in 64 bits, and cheaper still by a constant.
    let count = match (i64::try_from(nanos), unit) {
        (Ok(nanos), 1_000) => nanos / 1_000,
        (Ok(nanos), 1_000_000) => nanos / 1_000_000,
        (Ok(nanos), _) => nanos / unit,
        (Err(_), _) => (nanos / i128::from(unit)) as i64,
    };
    (i128::from(count) * i128::from(unit) == nanos).then_some(count)
}
