//! Hive's TimestampWritable: an instant, counted in the Julian calendar before 1582.

use hivelet_serde::java::Zone;
pub use hivelet_serde::java::writable::write_timestamp as write;
use hivelet_serde::java::writable::{MORE, reverse_digits};
use hivelet_serde::{Error, Result, Timestamp};

use crate::wire::Cursor;

pub fn read(input: &mut Cursor<'_>) -> Result<Timestamp> {
    let low = input.u32()?;
    let fraction = if low & MORE == 0 { 0 } else { input.vlong()? };
    let (reversed, high) = if fraction < 0 { (!fraction, input.vlong()?) } else { (fraction, 0) };
    if reversed >= 1_000_000_000 || high.unsigned_abs() > 1 << 20 {
        return Err(Error::malformed("the data is damaged: a timestamp is not valid"));
    }
    Ok(Timestamp::from_seconds(high << 31 | i64::from(low & !MORE), reverse_digits(reversed as u32)))
}

pub fn to_wall_clock(stored: Timestamp, zone: Zone) -> Option<Timestamp> {
    Some(Timestamp::from_hybrid(zone.to_wall(stored).0)).filter(|wall| wall.is_in_range())
}
