//! Undoing the time zone and the calendar that a writer stored its times in.

use crate::java::Zone;
use crate::{Column, DataType, Date, Error, Result, TableDef, Timestamp, Values};

/// The key under which a file names its writer's zone, and the table property or setting for files that name none.
pub const WRITER_TIME_ZONE: &str = "writer.time.zone";

/// How a writer turned wall-clock values into the numbers in its file. The default changes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    /// The zone by which timestamps were shifted to UTC.
    pub zone: Zone,
    /// Whether days before 1582-10-15 are counted in the Julian calendar.
    pub hybrid: bool,
}

impl Clock {
    /// The zone that a file `named`, else that of the table's `writer.time.zone`, else UTC.
    pub fn writer_zone(named: Option<&str>, table: &TableDef) -> Result<Zone> {
        let Some(id) = named.or_else(|| table.option(WRITER_TIME_ZONE)) else { return Ok(Zone::UTC) };
        let unknown = || Error::invalid(format!("{WRITER_TIME_ZONE} is '{id}', which is not a known time zone"));
        Zone::from_any_id(id.trim()).ok_or_else(unknown)
    }

    /// Whether the keys that Hive and Spark put in a Parquet or Avro file say that its calendar is hybrid.
    ///
    /// `mark` looks a key up, and `proleptic` is Hive's key in that format. Spark changed `int96` timestamps later.
    pub fn marked_hybrid<'a>(mark: impl Fn(&str) -> Option<&'a str>, proleptic: &str, int96: bool) -> Option<bool> {
        if let Some(proleptic) = mark(proleptic) {
            return Some(!proleptic.eq_ignore_ascii_case("true"));
        }
        let Some(spark) = mark("org.apache.spark.version") else {
            // Hive 3 names its zone, and had left Java's old calendar before there was a key for that.
            return mark(WRITER_TIME_ZONE).map(|_| false);
        };
        let (first_gregorian, legacy) = if int96 { ([3, 1], "legacyINT96") } else { ([3, 0], "legacyDateTime") };
        let is_old = spark.split('.').map_while(|part| part.parse::<u32>().ok()).lt(first_gregorian);
        Some(is_old || mark(&format!("org.apache.spark.{legacy}")).is_some())
    }

    /// The date that the writer meant by a count of days.
    #[inline]
    pub fn date(self, days: i32) -> Date {
        if self.hybrid { Date::from_hybrid(days) } else { Date(days) }
    }

    /// The wall-clock time that the writer meant by a count of nanoseconds.
    #[inline]
    pub fn timestamp(self, nanos: i128) -> Timestamp {
        let wall = self.zone.to_wall(Timestamp(nanos));
        if self.hybrid { Timestamp::from_hybrid(wall.0) } else { wall }
    }

    /// `column` with each date and timestamp in it, at any depth, as the writer meant it.
    pub fn restore(self, column: Column) -> Column {
        let is_time = |data_type: &DataType| matches!(data_type, DataType::Date | DataType::Timestamp);
        if self == Self::default() || !column.data_type().contains(&is_time) {
            return column;
        }
        let (first_day, first_time) = (Date::GREGORIAN_START.0, Timestamp::from_date(Date::GREGORIAN_START).0);
        let values = match column.values() {
            Values::I32(days) if self.hybrid && days.iter().fold(false, |old, &day| old | (day < first_day)) => {
                Values::I32(days.iter().map(|&day| self.date(day).0).collect())
            }
            Values::I128(times) if !self.zone.is_utc() || times.iter().any(|&time| time < first_time) => {
                Values::I128(times.iter().map(|&time| self.timestamp(time).0).collect())
            }
            Values::I32(_) | Values::I128(_) => return column,
            _ => super::reshape::around(&column, column.children().iter().map(|child| self.restore(child.clone()))),
        };
        Column::from_values(column.data_type().clone(), column.len(), values, column.nulls().cloned())
    }
}
