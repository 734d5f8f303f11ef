//! Hive's TimestampWritable: an instant, counted in the Julian calendar before 1582.
//!
//! Four bytes hold the low 31 bits of the seconds, under a bit that says whether more follows. Next come the nine
//! digits of the nanoseconds in reverse, so that trailing zeros take no room; they are complemented if the high bits of
//! the seconds follow in turn.

use hivelet_serde::java::Zone;
use hivelet_serde::{Error, Result, Timestamp};

use crate::wire::{Cursor, write_vlong};

const MORE: u32 = 1 << 31;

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

pub fn write(stored: Timestamp, output: &mut Vec<u8>) {
    let (seconds, reversed) = (stored.seconds(), i64::from(reverse_digits(stored.nanos())));
    let (low, high) = (seconds as u32 & !MORE, seconds >> 31);
    output.extend(if reversed == 0 && high == 0 { low } else { low | MORE }.to_be_bytes());
    if high != 0 {
        write_vlong(!reversed, output);
        write_vlong(high, output);
    } else if reversed != 0 {
        write_vlong(reversed, output);
    }
}

fn reverse_digits(nanos: u32) -> u32 {
    if nanos == 0 { 0 } else { (0..9).fold((0, nanos), |(reversed, rest), _| (reversed * 10 + rest % 10, rest / 10)).0 }
}
