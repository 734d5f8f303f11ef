//! Numbers stored seven bits to a byte, lowest first, as in Avro, ORC and Parquet.

/// The high bit of each byte, which is set in all bytes of a number but the last.
pub const CONTINUES: u64 = 0x8080_8080_8080_8080;

macro_rules! for_width {
    ($signed:ty, $unsigned:ty: $zigzag:ident, $unzigzag:ident, $write:ident) => {
        /// Makes 0, 1, 2, 3 of 0, -1, 1, -2, so that a small negative number is short too.
        #[inline(always)]
        pub fn $zigzag(value: $signed) -> $unsigned {
            (value << 1 ^ value >> (<$signed>::BITS - 1)) as $unsigned
        }

        /// Makes 0, -1, 1, -2 of 0, 1, 2, 3.
        #[inline(always)]
        pub fn $unzigzag(stored: $unsigned) -> $signed {
            (stored >> 1) as $signed ^ -((stored & 1) as $signed)
        }

        /// Appends `value`.
        #[inline]
        pub fn $write(mut value: $unsigned, out: &mut Vec<u8>) {
            while value >= 0x80 {
                out.push(value as u8 | 0x80);
                value >>= 7;
            }
            out.push(value as u8);
        }
    };
}
for_width!(i64, u64: zigzag, unzigzag, write);
for_width!(i128, u128: zigzag_wide, unzigzag_wide, write_wide);

/// The number whose bytes are `word`, little-endian, with zeros after its last.
#[inline(always)]
pub fn from_word(word: u64) -> u64 {
    let fourteens = word & 0x007F_007F_007F_007F | (word & 0x7F00_7F00_7F00_7F00) >> 1;
    let halves = fourteens & 0x0000_3FFF_0000_3FFF | (fourteens & 0x3FFF_0000_3FFF_0000) >> 2;
    halves & 0x0FFF_FFFF | (halves >> 32) << 28
}
