//! Days in the proleptic Gregorian calendar.

use super::integer::{digit_word, take_number, take_part};
use super::quick::{Words, usual};
use super::write_integer;

/// Days since 1970-01-01 in the proleptic Gregorian calendar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(pub i32);

/// Days from 0000-03-01 to 1970-01-01. Years that start in March have their leap day last.
const DAYS_TO_EPOCH: i64 = 719_468;
const DAYS_PER_400_YEARS: i64 = 146_097;

impl Date {
    /// 0001-01-01.
    pub const MIN: Self = Self(-719_162);
    /// 9999-12-31.
    pub const MAX: Self = Self(2_932_896);

    /// The day with this count since 1970-01-01, if it lies in the years 1 to 9999.
    #[inline]
    pub fn from_days(days: i64) -> Option<Self> {
        i32::try_from(days).ok().map(Self).filter(|date| date.is_in_range())
    }

    /// Whether it lies in the years 1 to 9999.
    #[inline]
    pub fn is_in_range(self) -> bool {
        (Self::MIN..=Self::MAX).contains(&self)
    }

    /// This day, if it exists and lies in the years 1 to 9999.
    #[inline]
    pub fn from_ymd(year: i32, month: u32, day: u32) -> Option<Self> {
        Self::exists(year, month, day).then(|| Self::at(year, month, day))
    }

    #[inline(always)]
    pub(super) fn exists(year: i32, month: u32, day: u32) -> bool {
        (1..=9999).contains(&year)
            & (1..=12).contains(&month)
            & (day.wrapping_sub(1) < Self::days_in_month(year, month))
    }

    #[inline(always)]
    pub(super) fn at(year: i32, month: u32, day: u32) -> Self {
        let (year, day_of_year) = to_march_year(year, month, day);
        let (year, century) = (year as u32, year as u32 / 100);
        Self((year * 365 + year / 4 - century + century / 4 + day_of_year) as i32 - DAYS_TO_EPOCH as i32)
    }

    /// The year, the month from 1 and the day from 1. It is exact for a million years either way.
    #[inline(always)]
    pub fn ymd(self) -> (i32, u32, u32) {
        // Counting from long before any date keeps the divisions unsigned, and 32 bits let a loop of them vectorize.
        const CENTURIES: i64 = 14_000;
        const FURTHEST: i32 = 500_000_000;
        const EPOCH: i32 = (DAYS_TO_EPOCH + CENTURIES / 4 * DAYS_PER_400_YEARS) as i32;
        let quarter_days = 4 * (self.0.clamp(-FURTHEST, FURTHEST) + EPOCH) as u32 + 3;
        let century = (quarter_days / DAYS_PER_400_YEARS as u32) as i32 - CENTURIES as i32;
        let in_century = (quarter_days % DAYS_PER_400_YEARS as u32) | 3;
        from_march_year(century * 100 + (in_century / 1461) as i32, in_century % 1461 / 4)
    }

    /// The length of a month from 1 to 12.
    #[inline(always)]
    pub fn days_in_month(year: i32, month: u32) -> u32 {
        // Of the multiples of 100, those of 16 are those of 400.
        let is_leap = year & if year % 25 == 0 { 15 } else { 3 } == 0;
        if month == 2 { 28 + u32::from(is_leap) } else { 30 | (month ^ month >> 3) }
    }

    /// The day of the week, from 0 for Monday.
    pub fn weekday(self) -> u32 {
        (i64::from(self.0) + 3).rem_euclid(7) as u32
    }

    /// Reads `yyyy-[m]m-[d]d` with nothing around it.
    #[inline]
    pub fn parse(text: &[u8]) -> Option<Self> {
        usual(Words::of(text).date()).or_else(|| Self::parse_fully(text))
    }

    pub(super) fn parse_fully(mut text: &[u8]) -> Option<Self> {
        Self::take(&mut text).filter(|_| text.is_empty())
    }

    #[inline]
    pub(super) fn take(text: &mut &[u8]) -> Option<Self> {
        Self::from_ymd(take_number(text, 4, 4)? as i32, take_part(text, b'-')?, take_part(text, b'-')?)
    }

    /// Appends `yyyy-mm-dd`.
    #[inline(always)]
    pub fn write_text(self, out: &mut Vec<u8>) {
        let (text, year) = (Self::with_dashes(digit_word(self.as_number())), self.ymd().0);
        if (0..=9999).contains(&year) {
            out.extend_from_slice(&text);
        } else {
            write_integer(year.into(), out);
            out.extend_from_slice(&text[4..]);
        }
    }

    /// The number `yyyymmdd`, whose year is right only if it has four digits.
    #[inline(always)]
    pub(super) fn as_number(self) -> u32 {
        let (year, month, day) = self.ymd();
        (year as u32).min(9999) * 10_000 + month * 100 + day
    }

    /// Makes `yyyy-mm-dd` of those eight digits.
    #[inline(always)]
    pub(super) fn with_dashes(digits: u64) -> [u8; 10] {
        let dashes = u64::from_le_bytes(*b"\0\0\0\0-\0\0-");
        let mut text = [0; 10];
        text[..8].copy_from_slice(&(digits & 0xFFFF_FFFF | (digits >> 32 & 0xFFFF) << 40 | dashes).to_le_bytes());
        text[8..].copy_from_slice(&digits.to_le_bytes()[6..]);
        text
    }
}

/// The year that starts in March, and the day in it from 0.
#[inline]
pub(super) fn to_march_year(year: i32, month: u32, day: u32) -> (i32, u32) {
    let (year, month) = if month <= 2 { (year - 1, month + 9) } else { (year, month - 3) };
    (year, (153 * month + 2) / 5 + day - 1)
}

/// The inverse of [`to_march_year`].
#[inline]
pub(super) fn from_march_year(year: i32, day_of_year: u32) -> (i32, u32, u32) {
    // 2141 / 2^16 is close enough to the 5 months in 153 days.
    let scaled = 2141 * day_of_year + 197_913;
    let (month, day, is_next_year) = (scaled >> 16, (scaled & 0xFFFF) / 2141 + 1, day_of_year >= 306);
    (year + i32::from(is_next_year), month - 12 * u32::from(is_next_year), day)
}
