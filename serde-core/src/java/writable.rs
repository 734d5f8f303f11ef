//! The bytes of Hadoop's Writables that both files and bucket hashes are made of.

use crate::Timestamp;

/// The bit of a timestamp's first four bytes that says that more follow.
pub const MORE: u32 = 1 << 31;

/// Appends a VLong: one byte from -112 to 127, or a byte for the sign and the size, then the magnitude, big-endian.
#[inline]
pub fn write_vlong(value: i64, output: &mut Vec<u8>) {
    if (-112..=127).contains(&value) {
        return output.push(value as u8);
    }
    let (magnitude, base) = if value < 0 { (!value, 0x88) } else { (value, 0x90) };
    let size = 8 - magnitude.leading_zeros() as usize / 8;
    output.push(base - size as u8);
    write_last_bytes(magnitude, size, output);
}

/// Appends the last `size` bytes of `value`, big-endian. Eight are copied and the rest dropped, which is one store.
#[inline]
pub fn write_last_bytes(value: i64, size: usize, output: &mut Vec<u8>) {
    output.extend((value << (64 - 8 * size)).to_be_bytes());
    output.truncate(output.len() - (8 - size));
}

/// Appends Hive's TimestampWritable.
///
/// Four bytes hold the low 31 bits of the seconds, under [`MORE`]. Next come the nine digits of the nanoseconds in
/// reverse, so that trailing zeros take no room; they are complemented if the high bits of the seconds follow in turn.
#[inline]
pub fn write_timestamp(time: Timestamp, output: &mut Vec<u8>) {
    let (seconds, reversed) = (time.seconds(), i64::from(reverse_digits(time.nanos())));
    let (low, high) = (seconds as u32 & !MORE, seconds >> 31);
    output.extend(if reversed == 0 && high == 0 { low } else { low | MORE }.to_be_bytes());
    if high != 0 {
        write_vlong(!reversed, output);
        write_vlong(high, output);
    } else if reversed != 0 {
        write_vlong(reversed, output);
    }
}

/// The nine digits of `nanos`, from last to first.
#[inline]
pub fn reverse_digits(nanos: u32) -> u32 {
    if nanos == 0 { 0 } else { (0..9).fold((0, nanos), |(reversed, rest), _| (reversed * 10 + rest % 10, rest / 10)).0 }
}
