//! Time zones, as `java.util.TimeZone` names and applies them.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, Offset, TimeZone};
use chrono_tz::Tz;

use crate::scalar::{NANOS_PER_SECOND, SECONDS_PER_DAY, Timestamp};

const NANOS: i128 = NANOS_PER_SECOND as i128;
/// 1900-01-01, before which Java knows no transitions.
const FIRST_TRANSITION: i64 = -2_208_988_800;
/// The last years of the zone tables. Every layout of a calendar year occurs among them.
const LAST_YEARS: std::ops::RangeInclusive<i32> = 2071..=2098;

/// Java's three-letter ids, apart from those that the zone database has itself.
const SHORT_IDS: [(&str, &str); 28] = [
    ("ACT", "Australia/Darwin"),
    ("AET", "Australia/Sydney"),
    ("AGT", "America/Argentina/Buenos_Aires"),
    ("ART", "Africa/Cairo"),
    ("AST", "America/Anchorage"),
    ("BET", "America/Sao_Paulo"),
    ("BST", "Asia/Dhaka"),
    ("CAT", "Africa/Harare"),
    ("CNT", "America/St_Johns"),
    ("CST", "America/Chicago"),
    ("CTT", "Asia/Shanghai"),
    ("EAT", "Africa/Addis_Ababa"),
    ("ECT", "Europe/Paris"),
    ("EST", "GMT-5"),
    ("HST", "GMT-10"),
    ("IET", "America/Indiana/Indianapolis"),
    ("IST", "Asia/Kolkata"),
    ("JST", "Asia/Tokyo"),
    ("MIT", "Pacific/Apia"),
    ("MST", "GMT-7"),
    ("NET", "Asia/Yerevan"),
    ("NST", "Pacific/Auckland"),
    ("PLT", "Asia/Karachi"),
    ("PNT", "America/Phoenix"),
    ("PRT", "America/Puerto_Rico"),
    ("PST", "America/Los_Angeles"),
    ("SST", "Pacific/Guadalcanal"),
    ("VST", "Asia/Ho_Chi_Minh"),
];

/// A time zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Zone(Rules);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Rules {
    Fixed(i32),
    Region { table: Tz, standard: i32 },
}

impl Default for Zone {
    fn default() -> Self {
        Self::UTC
    }
}

impl Zone {
    /// The zone in which a wall clock shows UTC.
    pub const UTC: Self = Self(Rules::Fixed(0));

    /// The zone of an id that `java.util.TimeZone` knows: `Europe/Oslo`, `PST`, `GMT+08:00`. Letter case matters.
    ///
    /// Java takes any other id for UTC without a word; that choice is the caller's.
    pub fn from_id(id: &str) -> Option<Self> {
        let id = SHORT_IDS.iter().find(|(short, _)| *short == id).map_or(id, |(_, long)| long);
        if matches!(id, "UTC" | "GMT" | "Etc/UTC" | "Etc/GMT") {
            return Some(Self::UTC);
        }
        if let Some(offset) = id.strip_prefix("GMT").and_then(parse_offset) {
            return Some(Self(Rules::Fixed(offset)));
        }
        let table: Tz = id.parse().ok()?;
        // The tables call Dublin's winter a negative summer time, so the standard offset is the lesser of the two.
        let offset_in = |month| NaiveDate::from_ymd_opt(*LAST_YEARS.end(), month, 1).map(|at| lookup(table, at.into()));
        Some(Self(Rules::Region { table, standard: offset_in(1)?.min(offset_in(7)?) }))
    }

    /// Like [`Zone::from_id`], but also takes the ids of `java.time.ZoneId`, which newer writers put in files:
    /// `Z`, `+08:00`, `UTC+8`.
    pub fn from_any_id(id: &str) -> Option<Self> {
        Self::from_id(id).or_else(|| match id.strip_prefix("UTC").or(id.strip_prefix("UT")).unwrap_or(id) {
            "Z" | "" => (!id.is_empty()).then_some(Self::UTC),
            offset => parse_offset(offset).map(|offset| Self(Rules::Fixed(offset))),
        })
    }

    /// Whether conversions change nothing, so that a caller can leave a whole column alone.
    pub fn is_utc(self) -> bool {
        self == Self::UTC
    }

    /// The seconds by which the wall clock is ahead of UTC at an instant, given in seconds since 1970.
    #[inline]
    pub fn offset_at_utc(self, seconds: i64) -> i32 {
        match self.0 {
            Rules::Fixed(offset) => offset,
            Rules::Region { standard, .. } if seconds < FIRST_TRANSITION => standard,
            Rules::Region { table, standard } => within_tables(seconds).map_or(standard, |at| lookup(table, at)),
        }
    }

    /// The same when the wall clock shows `seconds`. A skipped time takes the offset before the gap, and a
    /// repeated time is the later of the two.
    #[inline]
    pub fn offset_at_wall(self, seconds: i64) -> i32 {
        let coming = self.offset_at_utc(seconds.saturating_add(SECONDS_PER_DAY));
        self.offset_at_utc(seconds.saturating_sub(coming.into()))
    }

    /// What the wall clock shows at an instant.
    #[inline]
    pub fn to_wall(self, utc: Timestamp) -> Timestamp {
        if self.is_utc() { utc } else { Timestamp(utc.0 + i128::from(self.offset_at_utc(utc.seconds())) * NANOS) }
    }

    /// The instant at which the wall clock shows a time.
    #[inline]
    pub fn to_utc(self, wall: Timestamp) -> Timestamp {
        if self.is_utc() { wall } else { Timestamp(wall.0 - i128::from(self.offset_at_wall(wall.seconds())) * NANOS) }
    }
}

fn lookup(table: Tz, utc: NaiveDateTime) -> i32 {
    table.offset_from_utc_datetime(&utc).fix().local_minus_utc()
}

/// The instant itself or, past the end of the tables, the same moment in a year with the same calendar.
fn within_tables(seconds: i64) -> Option<NaiveDateTime> {
    let at = DateTime::from_timestamp(seconds, 0)?.naive_utc();
    if at.year() <= *LAST_YEARS.end() {
        return Some(at);
    }
    LAST_YEARS
        .filter_map(|year| at.with_year(year))
        .find(|twin| twin.weekday() == at.weekday() && twin.date().leap_year() == at.date().leap_year())
}

/// Reads `+8`, `-0330` or `+08:00` as seconds.
pub(crate) fn parse_offset(text: &str) -> Option<i32> {
    let (sign, digits) = text.split_at_checked(1)?;
    let (hours, minutes) = match digits.split_once(':') {
        Some(parts) => parts,
        None if digits.len() <= 2 => (digits, "00"),
        None => digits.split_at_checked(digits.len() - 2)?,
    };
    if minutes.len() != 2 || !hours.bytes().chain(minutes.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let (hours, minutes): (i32, i32) = (hours.parse().ok()?, minutes.parse().ok()?);
    let seconds = (hours < 24 && minutes < 60).then(|| hours * 3600 + minutes * 60)?;
    match sign {
        "+" => Some(seconds),
        "-" => Some(-seconds),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> i64 {
        NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M").unwrap().and_utc().timestamp()
    }

    #[test]
    fn offsets_follow_java() {
        for (id, utc, offset) in [
            ("Europe/Oslo", "2022-03-27 00:59", 3600),
            ("Europe/Oslo", "2022-03-27 01:00", 7200),
            ("Asia/Shanghai", "1800-01-01 00:00", 8 * 3600),
            ("Asia/Shanghai", "1900-06-01 00:00", 8 * 3600 + 343),
            ("Europe/Dublin", "1800-07-01 00:00", 0),
            ("PST", "9000-07-01 00:00", -7 * 3600),
            ("PST", "2100-03-14 09:59", -8 * 3600),
            ("PST", "2100-03-14 10:00", -7 * 3600),
            ("EST", "2022-07-01 00:00", -5 * 3600),
            ("GMT-03:30", "2022-07-01 00:00", -12_600),
            ("GMT+530", "2022-07-01 00:00", 19_800),
        ] {
            assert_eq!(Zone::from_id(id).unwrap().offset_at_utc(at(utc)), offset, "{id} {utc}");
        }
    }

    #[test]
    fn gaps_and_overlaps_take_standard_time() {
        let zone = Zone::from_id("America/Los_Angeles").unwrap();
        for (wall, hours) in
            [("2022-03-13 02:30", -8), ("2022-03-13 03:00", -7), ("2022-11-06 00:59", -7), ("2022-11-06 01:30", -8)]
        {
            assert_eq!(zone.offset_at_wall(at(wall)), hours * 3600, "{wall}");
        }
    }

    #[test]
    fn ids_of_java_time_are_apart() {
        for id in ["+08:00", "UTC+8"] {
            assert_eq!(Zone::from_id(id), None);
            assert_eq!(Zone::from_any_id(id), Zone::from_id("GMT+8"));
        }
        assert_eq!(Zone::from_any_id("Z"), Some(Zone::UTC));
        assert_eq!(Zone::from_any_id("GMT+24"), None);
    }
}
