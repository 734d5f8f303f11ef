//! A number as decimal digits, for rounding and formatting it as Java does.

use std::cmp::Ordering;
use std::io::Write;

use hivelet_serde::Value;

/// What becomes of dropped digits.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rounding {
    HalfUp,
    HalfEven,
    Down,
}

impl Rounding {
    /// Whether the size grows, given how the dropped part compares with a half, and whether the kept part is odd.
    #[inline]
    pub(crate) fn goes_up(self, dropped: Ordering, odd: bool) -> bool {
        match self {
            Self::HalfUp => dropped.is_ge(),
            Self::HalfEven => dropped.is_gt() || dropped.is_eq() && odd,
            Self::Down => false,
        }
    }
}

/// `size` × 10<sup>`exponent`</sup>, with a sign.
#[derive(Clone, Copy)]
pub(crate) struct Digits {
    pub(crate) negative: bool,
    size: u128,
    pub(crate) exponent: i32,
}

impl Digits {
    /// The digits of an exact number, or of a finite float.
    pub(crate) fn of(value: Value) -> Option<Self> {
        let exact = match value {
            Value::Float(number) => return Self::of_double(number.into()),
            Value::Double(number) => return Self::of_double(number),
            Value::Decimal(number) => number,
            _ => return value.as_i64().map(Self::of_integer),
        };
        Some(Self {
            negative: exact.unscaled < 0,
            size: exact.unscaled.unsigned_abs(),
            exponent: -i32::from(exact.scale),
        })
    }

    pub(crate) fn of_integer(number: i64) -> Self {
        Self { negative: number < 0, size: number.unsigned_abs().into(), exponent: 0 }
    }

    /// The number × 10<sup>`places`</sup>.
    pub(crate) fn shifted(self, places: i32) -> Self {
        Self { exponent: self.exponent + places, ..self }
    }

    /// The fewest digits that read back as `number`.
    pub(crate) fn of_double(number: f64) -> Option<Self> {
        Self::read(number, format_args!("{:e}", number.abs()))
    }

    /// The first 38 digits of the binary fraction that `number` really is.
    pub(crate) fn of_binary(number: f64) -> Option<Self> {
        Self::read(number, format_args!("{:.37e}", number.abs()))
    }

    fn read(number: f64, scientific: std::fmt::Arguments) -> Option<Self> {
        let mut buffer = [0; 48];
        let (mantissa, exponent) = print(&mut buffer, scientific)?.split_once('e')?;
        let size =
            mantissa.bytes().filter(u8::is_ascii_digit).fold(0, |size, digit| size * 10 + u128::from(digit - b'0'));
        let exponent = exponent.parse::<i32>().ok()? - mantissa.len().saturating_sub(2) as i32;
        Some(Self { negative: number.is_sign_negative(), size, exponent })
    }

    /// The nearest double. Zero has no sign.
    pub(crate) fn to_double(self) -> f64 {
        let mut buffer = [0; 56];
        let size =
            print(&mut buffer, format_args!("{}e{}", self.size, self.exponent)).and_then(|text| text.parse().ok());
        size.map_or(f64::NAN, |size: f64| if self.negative { 0.0 - size } else { size })
    }

    pub(crate) fn is_zero(self) -> bool {
        self.size == 0
    }

    /// The power of ten of the first digit, or 0 for zero.
    pub(crate) fn magnitude(self) -> i32 {
        self.size.checked_ilog10().map_or(0, |log| log as i32 + self.exponent)
    }

    /// The digit that counts 10<sup>`power`</sup>, in ASCII.
    pub(crate) fn digit(self, power: i32) -> u8 {
        let unit = u32::try_from(power - self.exponent).ok().and_then(|places| 10u128.checked_pow(places));
        b'0' + unit.map_or(0, |unit| (self.size / unit % 10) as u8)
    }

    /// The number with at most `places` digits after the point.
    pub(crate) fn round(self, places: i32, rounding: Rounding) -> Self {
        let exponent = -places.clamp(-999, 999);
        let Ok(dropped) = u32::try_from(exponent - self.exponent) else { return self };
        let size = 10u128.checked_pow(dropped).map_or(0, |unit| {
            let units = self.size / unit;
            units + u128::from(rounding.goes_up((2 * (self.size % unit)).cmp(&unit), units % 2 == 1))
        });
        Self { size, exponent, ..self }
    }

    /// Appends at least `least` digits of the whole part, with a comma before each `group` of them.
    pub(crate) fn write_whole(self, least: i32, group: Option<i32>, out: &mut Vec<u8>) {
        let count = least.max(if self.is_zero() { 0 } else { self.magnitude() + 1 });
        for power in (0..count).rev() {
            out.push(self.digit(power));
            if power > 0 && group.is_some_and(|group| power % group == 0) {
                out.push(b',');
            }
        }
    }

    /// Appends the point and `places` digits, unless that is none.
    pub(crate) fn write_fraction(self, places: i32, out: &mut Vec<u8>) {
        out.extend((places > 0).then_some(b'.'));
        out.extend((1..=places).map(|place| self.digit(-place)));
    }
}

fn print<'a>(buffer: &'a mut [u8], text: std::fmt::Arguments) -> Option<&'a str> {
    let mut rest = &mut *buffer;
    rest.write_fmt(text).ok()?;
    let unused = rest.len();
    str::from_utf8(&buffer[..buffer.len() - unused]).ok()
}
