//! Exact numbers of up to 38 digits.

use super::integer::{split_digits, split_sign, take_number, write_digits, write_fixed_point};
use super::quick::{Number, usual};

/// The most digits that a DECIMAL holds.
pub const MAX_PRECISION: u8 = 38;

/// 10<sup>`exponent`</sup>.
///
/// # Panics
/// Past [`MAX_PRECISION`].
#[inline]
pub fn pow10(exponent: u8) -> i128 {
    static POWERS: [i128; MAX_PRECISION as usize + 1] = {
        let mut powers = [1; MAX_PRECISION as usize + 1];
        let mut index = 1;
        while index < powers.len() {
            powers[index] = powers[index - 1] * 10;
            index += 1;
        }
        powers
    };
    POWERS[exponent as usize]
}

/// An exact number: `unscaled` × 10<sup>-`scale`</sup>. Prints padded to its scale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Decimal {
    /// The digits, with no point.
    pub unscaled: i128,
    /// How many of the digits follow the point.
    pub scale: u8,
}

impl Decimal {
    /// Reads a number, which may have an exponent but no spaces. Rounds half up; `None` past the precision.
    #[inline]
    pub fn parse(text: &[u8], precision: u8, scale: u8) -> Option<Self> {
        let number = Number::of(text);
        let unscaled = usual(number.scaled(Number::scaling(number.scale, precision, scale)));
        unscaled.map(|unscaled| Self { unscaled, scale }).or_else(|| parse_fully(text, precision, scale))
    }

    /// Reads a number at the scale it is written in, so `1.50` has scale 2. Rounds only what exceeds 38 digits.
    pub fn parse_with_own_scale(text: &[u8]) -> Option<Self> {
        let spelling = Spelling::read(text)?;
        let written = (spelling.fraction.len() as i64 - spelling.exponent).clamp(0, MAX_PRECISION.into()) as u8;
        (0..=written).rev().find_map(|scale| spelling.round(MAX_PRECISION, scale))
    }

    /// The number that `value` prints as, rounded half up; `None` past the precision, and for NaN and infinities.
    pub fn from_f64(value: f64, precision: u8, scale: u8) -> Option<Self> {
        let value = if value.abs() < 1e-40 { 0.0 } else { value };
        Self::parse(zmij::Buffer::new().format(value).as_bytes(), precision, scale)
    }

    /// The nearest DOUBLE.
    #[inline]
    pub fn to_f64(self) -> f64 {
        const EXACT_POWERS: [f64; 23] = [
            1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
            1e19, 1e20, 1e21, 1e22,
        ];
        match EXACT_POWERS.get(usize::from(self.scale)) {
            // Both operands are exact, so the quotient is correctly rounded.
            Some(power) if self.unscaled.unsigned_abs() <= 1 << 53 => self.unscaled as i64 as f64 / power,
            _ => self.to_f64_through_text(),
        }
    }

    fn to_f64_through_text(self) -> f64 {
        let (mut digits, mut scale) = (itoa::Buffer::new(), itoa::Buffer::new());
        let (mut text, mut len) = ([0; 48], 0);
        for part in [digits.format(self.unscaled), "e-", scale.format(self.scale)] {
            text[len..len + part.len()].copy_from_slice(part.as_bytes());
            len += part.len();
        }
        fast_float2::parse(&text[..len]).expect("digits and an exponent")
    }

    /// The same number at another scale, rounded half up; `None` past the precision.
    #[inline]
    pub fn rescale(self, precision: u8, scale: u8) -> Option<Self> {
        let unscaled = match scale.checked_sub(self.scale) {
            Some(0) => self.unscaled,
            Some(more) => self.unscaled.checked_mul(pow10(more))?,
            None if self.scale - scale > MAX_PRECISION => 0,
            None => {
                let unit = pow10(self.scale - scale) as u128;
                let rounded = divide(self.unscaled.unsigned_abs() + unit / 2, unit) as i128;
                if self.unscaled < 0 { -rounded } else { rounded }
            }
        };
        (unscaled.unsigned_abs() < pow10(precision) as u128).then_some(Self { unscaled, scale })
    }

    /// The same number with no zeros at the end of its fraction.
    pub fn normalize(mut self) -> Self {
        while self.scale > 0 {
            let tenth = divide(self.unscaled.unsigned_abs(), 10);
            if tenth * 10 != self.unscaled.unsigned_abs() {
                break;
            }
            self = Self { unscaled: tenth as i128 * self.unscaled.signum(), scale: self.scale - 1 };
        }
        self
    }

    /// The smallest precision that holds this number at its scale.
    pub fn precision(self) -> u8 {
        (self.unscaled.unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1).max(self.scale)
    }

    /// Appends the number, padded to its scale.
    #[inline]
    pub fn write_text(self, out: &mut Vec<u8>) {
        if self.unscaled < 0 {
            out.push(b'-');
        }
        let (magnitude, scale) = (self.unscaled.unsigned_abs(), usize::from(self.scale));
        if scale == 0 || scale > 18 || magnitude >> 64 != 0 {
            return write_wide(magnitude, scale, out);
        }
        if magnitude < 100_000_000 && scale < 8 {
            return write_fixed_point(magnitude as u32, scale, out);
        }
        let (magnitude, unit) = (magnitude as u64, pow10(self.scale) as u64);
        write_digits(magnitude / unit, 1, out);
        out.push(b'.');
        write_digits(magnitude % unit, scale, out);
    }
}

fn write_wide(magnitude: u128, scale: usize, out: &mut Vec<u8>) {
    let unit = pow10(19) as u128;
    let high = divide(magnitude, unit);
    if high != 0 {
        write_digits(high as u64, (scale + 1).saturating_sub(19), out);
    }
    write_digits((magnitude - high * unit) as u64, if high == 0 { scale + 1 } else { 19 }, out);
    if scale > 0 {
        out.insert(out.len() - scale, b'.');
    }
}

pub(super) fn parse_fully(text: &[u8], precision: u8, scale: u8) -> Option<Decimal> {
    Spelling::read(text)?.round(precision, scale)
}

/// Division in 128 bits is a slow library call, and most operands fit in 64.
#[inline]
fn divide(dividend: u128, divisor: u128) -> u128 {
    if (dividend | divisor) >> 64 == 0 { (dividend as u64 / divisor as u64).into() } else { dividend / divisor }
}

/// A number as it is written.
struct Spelling<'a> {
    negative: bool,
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: i64,
}

impl<'a> Spelling<'a> {
    #[inline]
    fn read(text: &'a [u8]) -> Option<Self> {
        let (negative, text) = split_sign(text);
        let (whole, rest) = split_digits(text);
        let (fraction, rest) = split_digits(rest.strip_prefix(b".").unwrap_or(rest));
        let exponent = match rest {
            [] => 0,
            [b'e' | b'E', exponent @ ..] => {
                let (negative, mut digits) = split_sign(exponent);
                // Hive allows no exponent past 99.
                let size = take_number(&mut digits, 1, 9).filter(|&size| size <= 99 && digits.is_empty())?;
                if negative { -i64::from(size) } else { size.into() }
            }
            _ => return None,
        };
        (whole.len() + fraction.len() > 0).then_some(Self { negative, whole, fraction, exponent })
    }

    #[inline]
    fn round(&self, precision: u8, scale: u8) -> Option<Decimal> {
        let mut digits = self.whole.iter().chain(self.fraction).map(|digit| digit - b'0');
        let kept = self.whole.len() as i64 + self.exponent + i64::from(scale);
        let mut magnitude = 0u128;
        for _ in 0..kept {
            if magnitude >= pow10(MAX_PRECISION - 1) as u128 {
                return None;
            }
            magnitude = magnitude * 10 + u128::from(digits.next().unwrap_or(0));
        }
        let magnitude = magnitude as i128 + i128::from(kept >= 0 && digits.next().is_some_and(|digit| digit >= 5));
        let unscaled = if self.negative { -magnitude } else { magnitude };
        (magnitude < pow10(precision)).then_some(Decimal { unscaled, scale })
    }
}
