//! Rounding. A DOUBLE rounds as the decimal number that it prints as, so 2.675 becomes 2.68.

use hivelet_serde::function::{Call, Functions, Optional, Scalar};
use hivelet_serde::scalar::{MAX_PRECISION, pow10};
use hivelet_serde::{DataType, Decimal, Result, Value};

use crate::coerce::decimal;
use crate::digits::{Digits, Rounding};

pub(super) fn register(functions: &mut Functions) {
    let description = "The nearest number with some decimal places, by default 0. A tie goes away from 0.";
    functions.scalar("round(x[, places])", description, |call| round(call, Rounding::HalfUp));
    functions.scalar("bround(x[, places])", "Like `round`, but a tie goes to the even digit.", |call| {
        round(call, Rounding::HalfEven)
    });
    functions.scalar("floor(x)", "The greatest whole number that is not above `x`.", |call| whole(call, 1));
    functions
        .scalar("ceil(x)", "The least whole number that is not below `x`.", |call| whole(call, -1))
        .alias("ceiling");
}

/// Binds `trunc` of a number.
pub(crate) fn truncate(call: &Call) -> Result<Scalar> {
    let DataType::Decimal { .. } = call.arguments[0].data_type else { return round(call, Rounding::Down) };
    round_decimal(call, Rounding::Down, (38, 18))
}

/// `x` rounded as by `round`.
pub(crate) fn half_up(x: f64, places: i32) -> f64 {
    round_double(x, places, Rounding::HalfUp)
}

/// Rounds down if `sign` is 1, and up if it is -1.
fn whole(call: &Call, sign: i8) -> Result<Scalar> {
    match *call.exactly::<1>()?[0] {
        DataType::Decimal { precision, scale } => {
            let (sign, unit) = (i128::from(sign), pow10(scale));
            call.giving(decimal(precision - scale + 1, 0))
                .map(move |digits: i128| sign * (sign * digits).div_euclid(unit))
        }
        ref integer if integer.is_integer() => call.map(|x: i64| x),
        _ => call.map(move |x: f64| (if sign == 1 { x.floor() } else { x.ceil() }) as i64),
    }
}

fn round(call: &Call, rounding: Rounding) -> Result<Scalar> {
    let count = call.arity(1..=2)?;
    let places = |Optional(places): Optional<i32>| places.unwrap_or(0);
    macro_rules! integer {
        ($type:ty) => {
            call.map(move |x: $type, at: Optional<i32>| {
                round_digits(x.into(), -i64::from(places(at)), rounding).map(|x| x as $type)
            })
        };
    }
    match call.arguments[0].data_type {
        DataType::TinyInt => integer!(i8),
        DataType::SmallInt => integer!(i16),
        DataType::Int => integer!(i32),
        DataType::BigInt => integer!(i64),
        DataType::Float => {
            call.map(move |x: f32, at: Optional<i32>| round_double(x.into(), places(at), rounding) as f32)
        }
        DataType::Decimal { precision, scale } => {
            let wanted = if count == 1 { Some(0) } else { call.constant(1).as_ref().and_then(Value::as_i64) };
            let new_scale = wanted.map_or(scale, |wanted| wanted.clamp(0, MAX_PRECISION.into()) as u8);
            let may_carry = wanted.is_none_or(|wanted| wanted < scale.into());
            let new_precision = precision - scale + u8::from(may_carry) + new_scale;
            round_decimal(call, rounding, (new_precision.clamp(1, MAX_PRECISION), new_scale))
        }
        _ => call.map(move |x: f64, at: Optional<i32>| round_double(x, places(at), rounding)),
    }
}

fn round_decimal(call: &Call, rounding: Rounding, (precision, scale): (u8, u8)) -> Result<Scalar> {
    call.giving(decimal(precision, scale)).map(move |x: Decimal, Optional(places): Optional<i32>| {
        let unscaled = round_digits(x.unscaled, i64::from(x.scale) - i64::from(places.unwrap_or(0)), rounding)?;
        Some(Decimal { unscaled, ..x }.rescale(precision, scale)?.unscaled)
    })
}

/// `number` with its last `dropped` digits rounded to zeros.
#[inline]
fn round_digits(number: i128, dropped: i64, rounding: Rounding) -> Option<i128> {
    if dropped > MAX_PRECISION.into() {
        return Some(0);
    }
    let (size, unit) = (number.unsigned_abs(), pow10(dropped.max(0) as u8) as u128);
    let units = if (size | unit) >> 64 == 0 { (size as u64 / unit as u64).into() } else { size / unit };
    let units = units + u128::from(rounding.goes_up((2 * (size - units * unit)).cmp(&unit), units % 2 == 1));
    i128::try_from(units.checked_mul(unit)?).ok().map(|size| size * number.signum())
}

#[inline]
fn round_double(x: f64, places: i32, rounding: Rounding) -> f64 {
    // Well away from a tie and from the limit of a double's digits, binary arithmetic gives the same answer.
    if let (0..=15, false) = (places, rounding == Rounding::Down) {
        let factor = pow10(places as u8) as i64 as f64;
        let scaled = x * factor;
        let nearest = (scaled + 0.5f64.copysign(scaled)) as i64 as f64;
        if scaled.abs() < 1e12 && (scaled - nearest).abs() < 0.499 {
            return nearest / factor;
        }
    }
    Digits::of_double(x).map_or(x, |digits| digits.round(places, rounding).to_double())
}
