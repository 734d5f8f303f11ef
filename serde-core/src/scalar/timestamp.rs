//! Wall-clock times to the nanosecond.

use super::integer::{digit_word, take_number, take_part, write_digits};
use super::{Date, quick, trim};

/// Nanoseconds in a second.
pub const NANOS_PER_SECOND: i64 = 1_000_000_000;
/// Seconds in a day.
pub const SECONDS_PER_DAY: i64 = 86_400;
/// Nanoseconds in a day.
pub const NANOS_PER_DAY: i64 = SECONDS_PER_DAY * NANOS_PER_SECOND;

/// Nanoseconds since 1970-01-01 00:00:00 on a wall clock with no zone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(pub i128);

impl Timestamp {
    /// 0001-01-01 00:00:00.
    pub const MIN: Self = Self::from_date(Date::MIN);
    /// 9999-12-31 23:59:59.999999999.
    pub const MAX: Self = Self(Self::from_date(Date::MAX).0 + NANOS_PER_DAY as i128 - 1);

    /// Whether it lies in the years 1 to 9999.
    #[inline]
    pub fn is_in_range(self) -> bool {
        (Self::MIN..=Self::MAX).contains(&self)
    }

    /// Midnight at the start of `date`.
    #[inline]
    pub const fn from_date(date: Date) -> Self {
        Self(date.0 as i128 * NANOS_PER_DAY as i128)
    }

    /// `nanos` past a count of seconds since 1970.
    #[inline]
    pub const fn from_seconds(seconds: i64, nanos: u32) -> Self {
        Self(seconds as i128 * NANOS_PER_SECOND as i128 + nanos as i128)
    }

    /// This time of day on `date`, if a clock can show it.
    #[inline]
    pub fn from_parts(date: Date, hour: u32, minute: u32, second: u32, nanos: u32) -> Option<Self> {
        (hour < 24 && minute < 60 && second < 60 && i64::from(nanos) < NANOS_PER_SECOND).then(|| {
            Self::from_seconds(
                i64::from(date.0) * SECONDS_PER_DAY + i64::from(hour * 3600 + minute * 60 + second),
                nanos,
            )
        })
    }

    /// Whole seconds since 1970, rounded down.
    #[inline]
    pub fn seconds(self) -> i64 {
        // 10^9 is 2^9 × 5^9. After the shift, 149,000 years fit in 64 bits, where division is cheap.
        ((self.0 >> 9) as i64).div_euclid(NANOS_PER_SECOND >> 9)
    }

    /// Nanoseconds past [`seconds`](Self::seconds).
    #[inline]
    pub fn nanos(self) -> u32 {
        (self.0 as i64).wrapping_sub(self.seconds().wrapping_mul(NANOS_PER_SECOND)) as u32
    }

    /// The day.
    #[inline]
    pub fn date(self) -> Date {
        Date(self.seconds().div_euclid(SECONDS_PER_DAY) as i32)
    }

    /// The hour, minute and second.
    #[inline]
    pub fn hms(self) -> (u32, u32, u32) {
        let second = self.seconds().rem_euclid(SECONDS_PER_DAY) as u32;
        (second / 3600, second / 60 % 60, second % 60)
    }

    /// Reads `yyyy-[m]m-[d]d [h]h:[m]m:[s]s[.f]`, with up to nine digits of fraction and any spaces around it.
    #[inline]
    pub fn parse(text: &[u8]) -> Option<Self> {
        quick::timestamp(text).or_else(|| Self::parse_fully(text))
    }

    /// Reads that, or ISO 8601: with a `T`, with no seconds or no time, and with `Z` or an offset, which gives UTC.
    pub fn parse_iso(text: &[u8]) -> Option<Self> {
        let Some(split) = text.iter().position(|byte| matches!(byte, b'T' | b't' | b' ')) else {
            return Date::parse(text).map(Self::from_date);
        };
        let clock = text[split + 1..].iter().take_while(|byte| matches!(byte, b'0'..=b':' | b'.')).count();
        let (wall, zone) = text.split_at(split + 1 + clock);
        let mut respelled = [b'0'; 32];
        respelled[..29].get_mut(..wall.len())?.copy_from_slice(wall);
        (respelled[split], respelled[wall.len()]) = (b' ', b':');
        let lacks_seconds = clock == "hh:mm".len() && wall[split + 3] == b':';
        let wall = Self::parse(&respelled[..wall.len() + if lacks_seconds { ":00".len() } else { 0 }])?;
        let offset = match trim(zone) {
            b"" | b"Z" | b"z" | b"UTC" => return Some(wall),
            offset => crate::java::parse_offset(str::from_utf8(offset).ok()?)?,
        };
        Some(Self(wall.0 - i128::from(offset) * i128::from(NANOS_PER_SECOND))).filter(|utc| utc.is_in_range())
    }

    pub(super) fn parse_fully(text: &[u8]) -> Option<Self> {
        let text = &mut trim(text);
        let date = Date::take(text)?;
        let (hour, minute, second) = (take_part(text, b' ')?, take_part(text, b':')?, take_part(text, b':')?);
        let nanos = match text.strip_prefix(b".") {
            Some(fraction) => {
                *text = fraction;
                take_number(text, 1, 9)? * 10u32.pow(9 - (fraction.len() - text.len()) as u32)
            }
            None => 0,
        };
        Self::from_parts(date, hour, minute, second, nanos).filter(|_| text.is_empty())
    }

    /// Appends `yyyy-mm-dd hh:mm:ss`, and the fraction with no zeros at its end.
    #[inline]
    pub fn write_text(self, out: &mut Vec<u8>) {
        self.date().write_text(out);
        write_time(self.hms(), out);
        let nanos = self.nanos();
        if nanos != 0 {
            out.push(b'.');
            write_digits(nanos.into(), 9, out);
            let zeros = (digit_word(nanos % 100_000_000) ^ quick::ZEROS).leading_zeros() / 8;
            out.truncate(out.len() - zeros as usize);
        }
    }
}

/// Appends a space and `hh:mm:ss`.
#[inline]
pub(super) fn write_time((hour, minute, second): (u32, u32, u32), out: &mut Vec<u8>) {
    // In hh0mm0ss, the zeros between the parts become colons.
    let colons = u64::from_le_bytes([0, 0, b':' ^ b'0', 0, 0, b':' ^ b'0', 0, 0]);
    out.push(b' ');
    out.extend_from_slice(&(digit_word(hour * 1_000_000 + minute * 1000 + second) ^ colons).to_le_bytes());
}
