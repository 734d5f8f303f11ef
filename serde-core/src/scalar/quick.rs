//! Parsers for the usual spellings, which take eight bytes at a time.
//!
//! Each reads the first `len` bytes of `rest`. What follows them is loaded but ignored, which spares a branch on the
//! length. `None` only means that the spelling is unusual: the full parser decides.

use super::{Date, Timestamp};

/// A 1 in each byte.
const ONES: u64 = u64::MAX / 255;
const ZEROS: u64 = ONES * b'0' as u64;

const POWERS: [u64; 20] = {
    let mut powers = [1; 20];
    let mut index = 1;
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

/// The first eight bytes, little-endian, with zeros for any that are missing.
#[inline(always)]
pub(crate) fn word(bytes: &[u8]) -> u64 {
    if let Some(word) = bytes.first_chunk() {
        u64::from_le_bytes(*word)
    } else if let (Some(low), Some(high)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u64::from(u32::from_le_bytes(*low)) | u64::from(u32::from_le_bytes(*high)) << (8 * (bytes.len() - 4))
    } else if let Some(last) = bytes.len().checked_sub(1) {
        let placed = |at: usize| u64::from(bytes[at]) << (8 * at);
        placed(0) | placed(last / 2) | placed(last)
    } else {
        0
    }
}

/// The values of the first `len` digits of a word, moved to its end behind zeros. `len` is 1 to 8.
#[inline(always)]
fn aligned(word: u64, len: usize) -> u64 {
    (word ^ ZEROS) << (64 - 8 * len)
}

/// Whether each byte is 0 to 9.
#[inline(always)]
fn are_digits(digits: u64) -> bool {
    (digits.wrapping_add(ONES * 0x76) | digits) & (ONES * 0x80) == 0
}

/// Makes each byte the number that it and the next digit spell.
#[inline(always)]
fn pairs(digits: u64) -> u64 {
    digits.wrapping_mul(10).wrapping_add(digits >> 8)
}

/// The number that eight digits spell.
#[inline(always)]
fn number(digits: u64) -> Option<u64> {
    let twos = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    are_digits(digits).then_some(fours.wrapping_mul(10_000 << 32 | 1) >> 32)
}

/// A number of up to 19 bytes, cut before its last eight.
struct Halves {
    negative: bool,
    /// The value of the digits before the last eight bytes.
    high: u64,
    /// The last eight bytes, [`aligned`].
    low: u64,
}

impl Halves {
    #[inline(always)]
    fn read(rest: &[u8], len: usize) -> Option<Self> {
        let head = word(rest);
        let negative = head as u8 == b'-';
        let head = head + u64::from(negative) * u64::from(b'0' - b'-');
        let word_before = |end: usize| Some(u64::from_le_bytes(*rest.get(..end)?.last_chunk()?) ^ ZEROS);
        let (high, low) = if len.wrapping_sub(1) < 8 {
            (0, aligned(head, len))
        } else if (9..=16).contains(&len) {
            (number(aligned(head, len - 8))?, word_before(len)?)
        } else if (17..=19).contains(&len) {
            (number(aligned(head, len - 16))? * POWERS[8] + number(word_before(len - 8)?)?, word_before(len)?)
        } else {
            return None;
        };
        Some(Self { negative, high, low })
    }
}

/// An optional `-` and digits.
#[inline(always)]
pub(crate) fn integer(rest: &[u8], len: usize) -> Option<i64> {
    let Halves { negative, high, low } = Halves::read(rest, len)?;
    let magnitude = i64::try_from(high * POWERS[8] + number(low)?).ok()?;
    (len > usize::from(negative)).then_some(if negative { -magnitude } else { magnitude })
}

/// The sign, the digits and the scale of a number with up to seven digits after its point.
#[inline(always)]
fn fixed_point(rest: &[u8], len: usize) -> Option<(bool, u64, usize)> {
    let Halves { negative, high, low } = Halves::read(rest, len)?;
    // Of a point and the digits, only the point has this bit.
    let marks = low & (ONES * 0x10);
    if marks == 0 {
        return (len > usize::from(negative)).then_some((negative, high * POWERS[8] + number(low)?, 0));
    }
    let point = marks.trailing_zeros() - 4;
    let low = low ^ u64::from(b'.' ^ b'0') << point;
    let whole = low & ((1 << point) - 1);
    let digits = high * POWERS[7] + number(whole << 8 | (low ^ whole))?;
    ((low >> point) as u8 == 0 && point < 56).then_some((negative, digits, 7 - point as usize / 8))
}

/// The unscaled value of a DECIMAL that needs no rounding.
#[inline(always)]
pub(crate) fn decimal(rest: &[u8], len: usize, precision: u8, scale: u8) -> Option<i128> {
    let (negative, digits, written) = fixed_point(rest, len)?;
    let magnitude = digits.checked_mul(*POWERS.get(usize::from(scale).wrapping_sub(written))?)?;
    let fits = magnitude < POWERS[usize::from(precision).min(18)];
    fits.then(|| i128::from(if negative { -(magnitude as i64) } else { magnitude as i64 }))
}

/// A DOUBLE whose digits and power of ten are exact, so that one division rounds it correctly.
#[inline(always)]
pub(crate) fn double(rest: &[u8], len: usize) -> Option<f64> {
    let (negative, digits, scale) = fixed_point(rest, len)?;
    let magnitude = digits as i64 as f64 / POWERS[scale] as i64 as f64;
    (digits <= 1 << f64::MANTISSA_DIGITS).then_some(f64::from_bits(magnitude.to_bits() | u64::from(negative) << 63))
}

/// A FLOAT, as for [`double`].
#[inline(always)]
pub(crate) fn float(rest: &[u8], len: usize) -> Option<f32> {
    let (negative, digits, scale) = fixed_point(rest, len)?;
    let magnitude = digits as i64 as f32 / POWERS[scale] as i64 as f32;
    (digits <= 1 << f32::MANTISSA_DIGITS).then_some(f32::from_bits(magnitude.to_bits() | u32::from(negative) << 31))
}

/// `true` or `false`, in small letters.
#[inline(always)]
pub(crate) fn boolean(rest: &[u8], len: usize) -> Option<bool> {
    let text = word(rest) & !u64::MAX.unbounded_shl(8 * len.min(8) as u32);
    let is_true = (text == word(b"true")) & (len == 4);
    (is_true | (text == word(b"false")) & (len == 5)).then_some(is_true)
}

const FIRST_YEAR: usize = 1900;

/// The first day of each month from January of [`FIRST_YEAR`] on.
static MONTH_STARTS: [i32; 256 * 12] = {
    let mut starts = [-25_567; 256 * 12];
    let mut index = 0;
    while index + 1 < starts.len() {
        let length = Date::days_in_month((FIRST_YEAR + index / 12) as i32, index as u32 % 12 + 1);
        starts[index + 1] = starts[index] + length as i32;
        index += 1;
    }
    starts
};

/// The [`pairs`] of a word that has the separators of `shape`, and digits where `shape` has zeros.
#[inline(always)]
fn shaped(word: u64, shape: &[u8; 8]) -> Option<[u8; 8]> {
    let digits = word ^ u64::from_le_bytes(*shape);
    let carry_if_wrong = u64::from_le_bytes(shape.map(|byte| if byte == b'0' { 0x76 } else { 0x7F }));
    ((digits.wrapping_add(carry_if_wrong) | digits) & (ONES * 0x80) == 0).then(|| pairs(digits).to_le_bytes())
}

/// `yyyy-mm-dd`, in the years that [`MONTH_STARTS`] covers.
#[inline(always)]
pub(crate) fn date(rest: &[u8], len: usize) -> Option<Date> {
    let text: &[u8; 10] = rest.first_chunk().filter(|_| len == 10)?;
    let [century, _, year, _, _, month, ..] = shaped(word(text), b"0000-00-")?.map(usize::from);
    let (tens, units) = (text[8] ^ b'0', text[9] ^ b'0');
    let index = (century * 1200 + year * 12 + month).checked_sub(FIRST_YEAR * 12 + 1)?;
    let [start, end] = *MONTH_STARTS.get(index..)?.first_chunk()?;
    let day = (u32::from(tens) * 10 + u32::from(units)).wrapping_sub(1);
    (month.wrapping_sub(1) < 12 && units < 10 && day < (end - start) as u32).then(|| Date(start + day as i32))
}

/// `yyyy-mm-dd hh:mm:ss`, and any fraction.
#[inline(always)]
pub(crate) fn timestamp(rest: &[u8], len: usize) -> Option<Timestamp> {
    let (whole, fraction) = rest.get(..len)?.split_first_chunk::<19>()?;
    let [hour, _, _, minute, _, _, second, _] = shaped(word(&whole[11..]), b"00:00:00")?.map(u32::from);
    let nanos = match fraction {
        [] => 0,
        [b'.', b'0'..=b'9', ..] if len <= 29 => integer(&rest[20..], len - 20)? * POWERS[29 - len] as i64,
        _ => return None,
    };
    Timestamp::from_parts(date(whole, 10).filter(|_| whole[10] == b' ')?, hour, minute, second, nanos as u32)
}

#[cfg(test)]
mod tests {
    use super::super::{Decimal, decimal, float, integer};
    use super::*;

    /// Spoils good spellings at random, and checks each answer against the full parser.
    #[test]
    fn agrees_with_the_full_parsers() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut answers = [0; 6];
        for _ in 0..60_000 {
            let unscaled = i128::from(random.i64(..) >> random.u32(..64));
            let time = Timestamp::from_seconds(random.i64(-3 << 30..6 << 30), random.u32(..1_000_000_000));
            let mut text = match random.u8(..3) {
                0 => Decimal { unscaled, scale: random.u8(..18).saturating_sub(8) }.to_string().into_bytes(),
                1 => time.date().to_string().into_bytes(),
                _ => time.to_string().into_bytes(),
            };
            if random.bool() {
                let at = random.usize(..text.len());
                text[at] = if random.bool() { random.u8(..) } else { *random.choice(b"0139.- :").unwrap() };
            }
            let len = if random.bool() { text.len() } else { random.usize(..text.len()) };
            text.extend((0..random.usize(..9)).map(|_| random.u8(b'0'..=b'9')));
            let (field, precision) = (&text[..len], random.u8(1..=38));
            let scale = random.u8(..=precision);
            let agreements = [
                super::integer(&text, len).map(|quick| Some(quick) == integer::parse_fully(field)),
                super::decimal(&text, len, precision, scale)
                    .map(|unscaled| Some(Decimal { unscaled, scale }) == decimal::parse_fully(field, precision, scale)),
                double(&text, len)
                    .map(|quick| Some(quick.to_bits()) == float::parse_fully(field, |v| v).map(f64::to_bits)),
                super::float(&text, len).map(|quick| Some(quick) == float::parse_fully(field, |v| v as f32)),
                date(&text, len).map(|quick| Some(quick) == Date::parse_fully(field)),
                timestamp(&text, len).map(|quick| Some(quick) == Timestamp::parse_fully(field)),
            ];
            assert!(!agreements.contains(&Some(false)), "{}: {agreements:?}", field.escape_ascii());
            answers.iter_mut().zip(agreements).for_each(|(count, agrees)| *count += usize::from(agrees.is_some()));
        }
        assert!(answers.iter().all(|&count| count > 1000), "{answers:?}");
    }
}
