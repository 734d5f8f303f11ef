//! Numbers packed end to end, lowest bit first. Eight of them fill `width` bytes.

/// The 8 bytes at `at`, with zeros past the end.
#[inline(always)]
fn word(bytes: &[u8], at: usize) -> u64 {
    #[cold]
    fn padded(bytes: &[u8], at: usize) -> u64 {
        bytes.iter().skip(at).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
    }
    bytes
        .get(at..at + 8)
        .map_or_else(|| padded(bytes, at), |word| u64::from_le_bytes(word.try_into().expect("8 bytes")))
}

/// The number at `index`, for a width of at most 56.
#[inline(always)]
pub fn get(bytes: &[u8], width: usize, index: usize) -> u64 {
    let bit = index * width;
    word(bytes, bit / 8) >> (bit % 8) & ((1 << width) - 1)
}

/// The number at `index`, for a width of at most 64.
#[inline(always)]
pub fn get_wide(bytes: &[u8], width: usize, index: usize) -> u64 {
    if width <= 56 {
        return get(bytes, width, index);
    }
    let bit = index * width;
    let both = u128::from(word(bytes, bit / 8)) | u128::from(word(bytes, bit / 8 + 8)) << 64;
    (both >> (bit % 8)) as u64 & u64::MAX >> (64 - width)
}

/// Fills `out` with the numbers from index `first`, for a width of at most 32.
pub fn unpack(bytes: &[u8], width: usize, first: usize, out: &mut [u32]) {
    let one_by_one = |first: usize, out: &mut [u32]| {
        out.iter_mut().zip(first..).for_each(|(slot, index)| *slot = get(bytes, width, index) as u32);
    };
    let (head, body) = out.split_at_mut((first.wrapping_neg() % 8).min(out.len()));
    one_by_one(first, head);
    let aligned = first + head.len();
    let (rest, groups) = (bytes.get(aligned / 8 * width..).unwrap_or_default(), body.as_chunks_mut().0);
    macro_rules! by_width {
        ($($width:literal)*) => {
            match width {
                $($width => unpack_groups::<$width>(rest, groups),)*
                _ => 0,
            }
        };
    }
    let done = 8 * by_width!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20);
    one_by_one(aligned + done, &mut body[done..]);
}

/// Unpacks as many groups as can be loaded in whole words, and returns how many.
fn unpack_groups<const WIDTH: usize>(bytes: &[u8], groups: &mut [[u32; 8]]) -> usize {
    let count = groups.len().min(bytes.len().saturating_sub(8) / WIDTH);
    for (at, group) in groups[..count].iter_mut().enumerate() {
        let window = &bytes[at * WIDTH..][..WIDTH + 8];
        for (index, slot) in group.iter_mut().enumerate() {
            *slot = get(window, WIDTH, index) as u32;
        }
    }
    count
}

/// Appends `groups`, for a width of at most 16.
pub fn pack<T: Copy + Into<u16>>(groups: &[[T; 8]], width: usize, out: &mut Vec<u8>) {
    let (start, len) = (out.len(), groups.len() * width);
    out.resize(start + len + 16, 0);
    macro_rules! by_width {
        ($($width:literal)*) => {
            match width {
                $($width => pack_groups::<T, $width>(groups, &mut out[start..]),)*
                _ => unreachable!("no level or index is wider"),
            }
        };
    }
    by_width!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);
    out.truncate(start + len);
}

fn pack_groups<T: Copy + Into<u16>, const WIDTH: usize>(groups: &[[T; 8]], out: &mut [u8]) {
    const EVEN: u64 = 0x0000_FFFF_0000_FFFF;
    let squeeze = |four: &[T]| {
        let lanes = four.iter().rev().fold(0, |lanes, &value| lanes << 16 | u64::from(value.into()));
        let pairs = lanes & EVEN | (lanes >> 16 & EVEN) << WIDTH;
        u128::from(pairs & 0xFFFF_FFFF | (pairs >> 32) << (2 * WIDTH))
    };
    for (index, group) in groups.iter().enumerate() {
        let packed = squeeze(&group[..4]) | squeeze(&group[4..]) << (4 * WIDTH);
        out[index * WIDTH..][..16].copy_from_slice(&packed.to_le_bytes());
    }
}
