//! `INTERVAL x unit`.

use hivelet_serde::function::Scalar;
use hivelet_serde::scalar::{NANOS_PER_SECOND, SECONDS_PER_DAY};
use hivelet_serde::{DataType, Decimal, Error, IntervalDayTime, IntervalYearMonth, Result};

use crate::cast::with_call;

/// One number of an interval's text: what ends it, how many of the smallest unit it counts, and its limit.
type Part = (&'static str, i64, i64);

const ANY: i64 = 1 << 31;

/// Binds the conversion of a number or text to an interval.
///
/// `unit` is `year`, `month`, `week`, `day`, `hour`, `minute`, `second`, `year to month` or `day to second`.
pub fn interval(from: &DataType, unit: &str) -> Result<Scalar> {
    let unit = unit.to_ascii_lowercase();
    let parts: &[Part] = match unit.as_str() {
        "year" => &[("", 12, ANY)],
        "month" => &[("", 1, ANY)],
        "year to month" => &[("-", 12, ANY), ("", 1, 12)],
        "week" => &[("", 7 * SECONDS_PER_DAY, ANY)],
        "day" => &[("", SECONDS_PER_DAY, ANY)],
        "hour" => &[("", 3600, ANY)],
        "minute" => &[("", 60, ANY)],
        "second" => &[("", 1, i64::MAX)],
        "day to second" => &[(" ", SECONDS_PER_DAY, ANY), (":", 3600, 24), (":", 60, 60), ("", 1, 60)],
        _ => return Err(Error::invalid(format!("{unit} is not a unit of an interval"))),
    };
    let (counts_months, has_fraction) = (unit.contains("year") || unit == "month", unit.ends_with("second"));
    let bad = move |text: &[u8]| Error::invalid(format!("'{}' is not an interval of {unit}", text.escape_ascii()));
    let bound = with_call(from, |call| {
        if counts_months {
            call.map(move |text: &[u8]| {
                let months =
                    read(text, parts, false).and_then(|total| (total / i128::from(NANOS_PER_SECOND)).try_into().ok());
                months.map(IntervalYearMonth).ok_or_else(|| bad(text))
            })
        } else {
            call.map(move |text: &[u8]| read(text, parts, has_fraction).map(IntervalDayTime).ok_or_else(|| bad(text)))
        }
    })?;
    // Like a cast, it takes its argument as it is.
    let text = crate::cast(from, &DataType::String)?;
    Ok(Scalar::blocks([from.clone()], bound.result, move |arguments, rows| {
        bound.kernel.evaluate(&[text.kernel.evaluate(arguments, rows)?], rows)
    }))
}

/// The total in billionths of the smallest unit.
fn read(text: &[u8], parts: &[Part], has_fraction: bool) -> Option<i128> {
    let text = str::from_utf8(text).ok()?.trim();
    let (mut rest, mut total) = (text.strip_prefix(['-', '+']).unwrap_or(text), 0);
    for &(end, size, limit) in parts {
        let number;
        (number, rest) = if end.is_empty() { (rest, "") } else { rest.split_once(end)? };
        let is_plain =
            number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.' && has_fraction && end.is_empty());
        let billionths = Decimal::parse(number.as_bytes(), 28, 9).filter(|_| is_plain)?.unscaled;
        total +=
            (billionths < i128::from(limit) * i128::from(NANOS_PER_SECOND)).then(|| billionths * i128::from(size))?;
    }
    Some(if text.starts_with('-') { -total } else { total })
}
