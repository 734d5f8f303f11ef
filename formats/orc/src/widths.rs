//! What the reader and the writer of integer runs agree on.

/// The most values in a run.
pub const MAX_RUN: usize = 512;

/// The bit width that each five-bit code stands for.
pub const WIDTHS: [u8; 32] = [
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56,
    64,
];

/// The code of the narrowest width that holds `bits`, which is at most 64.
pub fn width_code(bits: u32) -> u8 {
    WIDTHS.partition_point(|&width| u32::from(width) < bits) as u8
}

/// The narrowest width that holds `bits`, which is at most 64.
pub fn fixed_width(bits: u32) -> u32 {
    WIDTHS[usize::from(width_code(bits))].into()
}

/// The kinds of run, as the top two bits of a run's first byte.
pub const SHORT_REPEAT: u8 = 0;
pub const DIRECT: u8 = 1;
pub const PATCHED_BASE: u8 = 2;
pub const DELTA: u8 = 3;
