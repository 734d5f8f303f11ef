//! Date patterns, Unix time and time zones.

use hivelet_serde::function::{Call, Functions, Memo, Optional, Scalar};
use hivelet_serde::java::{DatePattern, Zone};
use hivelet_serde::{Date, Error, Result, Timestamp};

use super::parse::Moment;
use crate::coerce::is_time;

const DEFAULT_PATTERN: &[u8] = b"yyyy-MM-dd HH:mm:ss";

pub(super) fn register(functions: &mut Functions) {
    functions.scalar("current_timestamp()", "When the statement began.", |call| {
        let now = now(call)?;
        call.map(move || now)
    });
    functions.scalar("current_date()", "The day on which the statement began.", |call| {
        let today = now(call)?.date();
        call.map(move || today)
    });
    functions.scalar(
        "date_format(time, pattern)",
        "The time as text, in a pattern of Java's `SimpleDateFormat`.",
        |call| {
            // Hive gives NULL for a bad pattern here, and fails elsewhere.
            let mut patterns = Memo::default();
            call.append(move |Moment(time): Moment, pattern: &[u8], out: &mut Vec<u8>| {
                let pattern = patterns.get(pattern, |pattern| Ok(DatePattern::new(pattern).ok())).ok()?;
                pattern.as_ref()?.format(time?, out).then_some(())
            })
        },
    );
    let description = "Seconds since 1970 as text, by default `yyyy-MM-dd HH:mm:ss`.";
    functions.scalar("from_unixtime(seconds[, pattern])", description, |call| {
        let (local, mut patterns) = (local_zone(call)?, Memo::default());
        call.append(move |seconds: i64, Optional(pattern): Optional<&[u8]>, out: &mut Vec<u8>| {
            let time = Timestamp::from_seconds(seconds, 0);
            if pattern.is_none() && local.is_utc() && time.is_in_range() {
                time.write_text(out);
                return Ok(Some(()));
            }
            let (pattern, zone) = patterns.get(pattern.unwrap_or(DEFAULT_PATTERN), |text| compile(text, local))?;
            Ok(pattern.format(zone.to_wall(time), out).then_some(()))
        })
    });
    let description = "Seconds since 1970, of a time, of text in a pattern (by default `yyyy-MM-dd HH:mm:ss`), or now.";
    functions.scalar("unix_timestamp([time[, pattern]])", description, unix_timestamp).alias("to_unix_timestamp");
    functions.scalar("to_epoch_milli(time)", "Milliseconds since 1970.", |call| {
        let local = local_zone(call)?;
        call.map(move |time: Timestamp| local.to_utc(time).0.div_euclid(1_000_000) as i64)
    });
    let description = "What clocks in the zone show at a time in UTC. An unknown zone is UTC.";
    functions.scalar("from_utc_timestamp(time, zone)", description, |call| convert(call, Zone::to_wall));
    let description = "The time in UTC at which clocks in the zone show a time. An unknown zone is UTC.";
    functions.scalar("to_utc_timestamp(time, zone)", description, |call| convert(call, Zone::to_utc));
}

fn local_zone(call: &Call) -> Result<Zone> {
    let Some(id) = &call.context.time_zone else { return Ok(Zone::UTC) };
    Zone::from_any_id(id).ok_or_else(|| Error::invalid(format!("hive.local.time.zone names no known zone: {id}")))
}

fn now(call: &Call) -> Result<Timestamp> {
    Ok(local_zone(call)?.to_wall(call.context.now))
}

/// A pattern, and the zone of its texts. One that spells out a zone does its own converting.
fn compile(pattern: &str, local: Zone) -> Result<(DatePattern, Zone)> {
    let has_zone = pattern.split('\'').step_by(2).any(|unquoted| unquoted.contains(['z', 'Z', 'X']));
    Ok((DatePattern::new(pattern)?, if has_zone { Zone::UTC } else { local }))
}

fn unix_timestamp(call: &Call) -> Result<Scalar> {
    let (now, local, mut patterns) = (call.context.now, local_zone(call)?, Memo::default());
    match call.types().next() {
        None => call.map(move || now.seconds()),
        Some(given) if is_time(given) => {
            call.map(move |time: Timestamp, _: Optional<Option<&[u8]>>| local.to_utc(time).seconds())
        }
        Some(_) => call.map(move |text: &[u8], Optional(pattern): Optional<&[u8]>| {
            let usual = match pattern {
                None => Timestamp::parse(text),
                Some(DEFAULT_PATTERN) if text.len() == 19 && text[10] == b' ' => Timestamp::parse(text),
                Some(b"yyyy-MM-dd") => Date::parse(text).map(Timestamp::from_date),
                _ => None,
            };
            if let Some(time) = usual {
                return Ok(Some(local.to_utc(time).seconds()));
            }
            let (pattern, zone) = patterns.get(pattern.unwrap_or(DEFAULT_PATTERN), |text| compile(text, local))?;
            Ok(pattern.parse(text).map(|time| zone.to_utc(time).seconds()))
        }),
    }
}

fn convert(call: &Call, convert: fn(Zone, Timestamp) -> Timestamp) -> Result<Scalar> {
    let mut zones = Memo::default();
    call.map(move |time: Timestamp, id: &[u8]| {
        let zone = zones.get(id, |id| Ok(Zone::from_id(id).unwrap_or_default())).ok()?;
        Some(convert(*zone, time)).filter(|time| time.is_in_range())
    })
}
