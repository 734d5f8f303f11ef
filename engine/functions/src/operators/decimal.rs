//! Exact arithmetic, with Hive's result types. A result past its precision is NULL.

use arrow_buffer::i256;
use hivelet_serde::function::{Call, Scalar};
use hivelet_serde::scalar::{MAX_PRECISION, pow10};
use hivelet_serde::{DataType, Decimal, Result};

use super::loops::binary;
use crate::coerce::{decimal, digits};

/// A result that must lose digits keeps this many after the point.
const LEAST_SCALE: u8 = 6;
/// Any number of this many digits fits in 64 bits.
pub(crate) const NARROW_PRECISION: u8 = 18;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    PositiveRemainder,
}

/// An operand's precision and scale. An integer constant has only the digits that it needs.
fn operand(call: &Call, index: usize) -> (u8, u8) {
    match call.constant(index).and_then(|constant| constant.as_i64()) {
        Some(integer) => (Decimal { unscaled: integer.into(), scale: 0 }.precision(), 0),
        None => digits(&call.arguments[index].data_type).unwrap_or((1, 0)),
    }
}

pub(super) fn bind(call: &Call, operator: Operator) -> Result<Scalar> {
    let ((p1, s1), (p2, s2)) = (operand(call, 0), operand(call, 1));
    let (whole, exact_scale) = match operator {
        Operator::Add | Operator::Subtract => ((p1 - s1).max(p2 - s2) + 1, s1.max(s2)),
        Operator::Multiply => (p1 - s1 + p2 - s2 + 1, s1 + s2),
        Operator::Divide => (p1 - s1 + s2, LEAST_SCALE.max(s1 + p2 + 1)),
        Operator::Remainder => ((p1 - s1).min(p2 - s2), s1.max(s2)),
        Operator::PositiveRemainder => ((p1 - s1).max(p2 - s2), s1.max(s2)),
    };
    let scale = exact_scale.min(MAX_PRECISION.saturating_sub(whole).max(LEAST_SCALE));
    let (precision, result) = ((whole + scale).clamp(1, MAX_PRECISION), decimal(whole + scale, scale));
    let given = [decimal(p1, s1), decimal(p2, s2)];

    let checked = call.taking(given.clone()).giving(result.clone()).map(move |a: Decimal, b: Decimal| {
        let (number, its_scale) = operator.apply(a, b, scale)?;
        let rounded = if its_scale == scale { number } else { divide_rounding(number, power(its_scale - scale)?)? };
        rounded.to_i128().filter(|digits| digits.unsigned_abs() < pow10(precision) as u128)
    })?;
    let kernel_result = result.clone();
    match operator {
        Operator::Add | Operator::Subtract if whole + exact_scale <= MAX_PRECISION => {
            let aligned = [decimal(p1 - s1 + scale, scale), decimal(p2 - s2 + scale, scale)];
            Ok(Scalar::blocks(aligned, result, move |arguments, rows| {
                Ok(match operator {
                    Operator::Add => binary(arguments, rows, &kernel_result, i128::wrapping_add),
                    _ => binary(arguments, rows, &kernel_result, i128::wrapping_sub),
                })
            }))
        }
        Operator::Multiply if p1.max(p2) <= NARROW_PRECISION => {
            Ok(Scalar::blocks(given, result, move |arguments, rows| {
                Ok(binary(arguments, rows, &kernel_result, narrow_product))
            }))
        }
        Operator::Multiply if scale == exact_scale => Ok(narrow_first(checked, narrow_product)),
        Operator::Add if s1 == scale && s2 == scale => Ok(narrow_first(checked, i128::wrapping_add)),
        Operator::Subtract if s1 == scale && s2 == scale => Ok(narrow_first(checked, i128::wrapping_sub)),
        _ => Ok(checked),
    }
}

/// Wide types mostly hold small numbers, and the sum or product of two that fit 64 bits fits 38 digits.
fn narrow_first(checked: Scalar, unchecked: impl Fn(i128, i128) -> i128 + Send + Sync + 'static) -> Scalar {
    Scalar::blocks(checked.arguments, checked.result.clone(), move |arguments, rows| {
        let mut wide = 0;
        let results = binary(arguments, rows, &checked.result, |a, b| {
            wide |= excess(a) | excess(b);
            unchecked(a, b)
        });
        if wide == 0 { Ok(results) } else { checked.kernel.evaluate(arguments, rows) }
    })
}

/// `a DIV b`.
pub(super) fn whole_quotient(call: &Call) -> Result<Scalar> {
    let exact = [0, 1].map(|index| operand(call, index)).map(|(precision, scale)| decimal(precision, scale));
    call.taking(exact).giving(DataType::BigInt).map(|a: Decimal, b: Decimal| {
        let (a, b) = align(a, b);
        i64::try_from(a.checked_div(b)?.to_i128()?).ok()
    })
}

impl Operator {
    /// The result and its scale. It is exact, except that a quotient is rounded at `scale`.
    #[inline]
    fn apply(self, a: Decimal, b: Decimal, scale: u8) -> Option<(i256, u8)> {
        let (wide_a, wide_b) = (i256::from_i128(a.unscaled), i256::from_i128(b.unscaled));
        let aligned = |apply: fn(i256, i256) -> Option<i256>| {
            let (x, y) = align(a, b);
            Some((apply(x, y)?, a.scale.max(b.scale)))
        };
        match self {
            Self::Add => aligned(i256::checked_add),
            Self::Subtract => aligned(i256::checked_sub),
            Self::Remainder => aligned(i256::checked_rem),
            Self::PositiveRemainder => aligned(|a, b| a.checked_rem(b)?.checked_add(b)?.checked_rem(b)),
            Self::Multiply => Some((wide_a.wrapping_mul(wide_b), a.scale + b.scale)),
            Self::Divide => Some((divide_rounding(shift(a.unscaled, scale + b.scale - a.scale)?, wide_b)?, scale)),
        }
    }
}

#[inline(always)]
fn narrow_product(a: i128, b: i128) -> i128 {
    i128::from(a as i64) * i128::from(b as i64)
}

/// Zero if the number fits in 64 bits.
#[inline(always)]
fn excess(number: i128) -> i64 {
    (number >> 64) as i64 ^ (number as i64 >> 63)
}

/// The digits of both at the larger of their scales.
#[inline]
pub(super) fn align(a: Decimal, b: Decimal) -> (i256, i256) {
    let at_scale = |number: Decimal| match a.scale.max(b.scale) - number.scale {
        0 => i256::from_i128(number.unscaled),
        more => i256::from_i128(number.unscaled).wrapping_mul(i256::from_i128(pow10(more))),
    };
    (at_scale(a), at_scale(b))
}

fn power(exponent: u8) -> Option<i256> {
    shift(1, exponent)
}

/// `number` × 10<sup>`places`</sup>.
#[inline]
pub(crate) fn shift(number: i128, places: u8) -> Option<i256> {
    if excess(number) == 0 && places <= NARROW_PRECISION {
        return Some(i256::from_i128(narrow_product(number, pow10(places))));
    }
    let first = places.min(MAX_PRECISION);
    let shifted = i256::from_i128(number).wrapping_mul(i256::from_i128(pow10(first)));
    shifted.checked_mul(i256::from_i128(pow10(places - first)))
}

/// The quotient rounded half up, unless the divisor is zero.
#[inline]
pub(crate) fn divide_rounding(dividend: i256, divisor: i256) -> Option<i256> {
    let (size, unit) = (dividend.wrapping_abs(), divisor.wrapping_abs());
    let raised = size.checked_add(unit >> 1)?;
    let quotient = match (raised.to_parts(), unit.to_parts()) {
        ((raised, 0), (unit, 0)) => i256::from_parts(raised.checked_div(unit)?, 0),
        _ => raised.checked_div(unit)?,
    };
    Some(if dividend.is_negative() == divisor.is_negative() { quotient } else { quotient.wrapping_neg() })
}
