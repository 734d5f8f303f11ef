//! Mathematics.

pub(crate) mod bases;
mod random;
pub(crate) mod rounding;

use std::f64::consts::{E, LN_2, PI};

use hivelet_serde::function::{Call, Functions, Scalar};
use hivelet_serde::{DataType, Decimal, Result};

pub(crate) fn register(functions: &mut Functions) {
    rounding::register(functions);
    functions.scalar("abs(x)", "The number without its sign.", |call| match call.exactly()? {
        [DataType::TinyInt | DataType::SmallInt | DataType::Int] => call.map(i32::wrapping_abs),
        [DataType::BigInt] => call.map(i64::wrapping_abs),
        [decimal @ DataType::Decimal { .. }] => call.giving(decimal.clone()).map(i128::wrapping_abs),
        _ => call.map(f64::abs),
    });
    functions.scalar("sign(x)", "-1, 0 or 1: an INT for a DECIMAL, else a DOUBLE.", |call| match call.exactly()? {
        [DataType::Decimal { .. }] => call.map(|x: Decimal| x.unscaled.signum() as i32),
        _ => call.map(|x: f64| f64::from(i8::from(x > 0.0) - i8::from(x < 0.0))),
    });
    functions.scalar("sqrt(x)", "The square root, or NULL below 0.", |call| {
        call.map(|x: f64| if x < 0.0 { None } else { Some(x.sqrt()) })
    });
    // Where Java follows fdlibm to the last bit, so does `libm`.
    type Total = fn(f64) -> f64;
    let total: [(_, _, Total); _] = [
        ("cbrt(x)", "The cube root.", libm::cbrt),
        ("exp(x)", "e to the power `x`.", f64::exp),
        ("sin(x)", "The sine of an angle in radians.", f64::sin),
        ("cos(x)", "The cosine.", f64::cos),
        ("tan(x)", "The tangent.", f64::tan),
        ("asin(x)", "The arc sine.", libm::asin),
        ("acos(x)", "The arc cosine.", libm::acos),
        ("atan(x)", "The arc tangent.", libm::atan),
        ("sinh(x)", "The hyperbolic sine.", libm::sinh),
        ("cosh(x)", "The hyperbolic cosine.", libm::cosh),
        ("tanh(x)", "The hyperbolic tangent.", libm::tanh),
        ("degrees(x)", "Radians as degrees.", f64::to_degrees),
        ("radians(x)", "Degrees as radians.", f64::to_radians),
    ];
    for (usage, description, function) in total {
        functions.scalar(usage, description, move |call| call.map(function));
    }
    // Unlike C, Java has no answer for 1 to a power that is not finite.
    let power =
        |call: &Call| call.map(|x: f64, y: f64| if x.abs() == 1.0 && !y.is_finite() { f64::NAN } else { x.powf(y) });
    functions.scalar("pow(x, y)", "`x` to the power `y`.", power).alias("power");
    functions.scalar("ln(x)", "The natural logarithm, or NULL unless `x` is above 0.", |call| logarithm(call, f64::ln));
    functions.scalar("log10(x)", "The logarithm to base 10.", |call| logarithm(call, f64::log10));
    functions.scalar("log2(x)", "The logarithm to base 2.", |call| logarithm(call, |x| x.ln() / LN_2));
    functions.scalar("log([base, ]x)", "The logarithm to a base above 1, by default e.", |call| {
        match call.arity(1..=2)? {
            1 => logarithm(call, f64::ln),
            _ => call.map(|base: f64, x: f64| if base <= 1.0 || x <= 0.0 { None } else { Some(x.ln() / base.ln()) }),
        }
    });
    functions.scalar("factorial(n)", "The factorial of 0 to 20, else NULL.", |call| {
        call.map(|n: i64| (0..=20).contains(&n).then(|| (1..=n).product::<i64>()))
    });
    functions.scalar("pi()", "π.", |call| call.map(|| PI));
    functions.scalar("e()", "The base of natural logarithms.", |call| call.map(|| E));
    let description = "Which of `n` equal buckets from `low` to `high` holds `x`, from 1. Outside them, 0 or `n + 1`.";
    functions.scalar("width_bucket(x, low, high, n)", description, |call| {
        call.map(|x: f64, low: f64, high: f64, count: i32| {
            let bucket = (f64::from(count) * (x - low) / (high - low)).floor().clamp(-1.0, count.max(0).into());
            (count > 0 && low != high && !bucket.is_nan()).then(|| (bucket as i32).saturating_add(1))
        })
    });
    bases::register(functions);
    random::register(functions);
}

fn logarithm(call: &Call, function: fn(f64) -> f64) -> Result<Scalar> {
    call.map(move |x: f64| if x <= 0.0 { None } else { Some(function(x)) })
}
