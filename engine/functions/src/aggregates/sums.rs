//! Counts, sums and means.

use arrow_buffer::i256;
use hivelet_serde::function::{Aggregate, Call, Functions, Input, Optional, Signature};
use hivelet_serde::scalar::{MAX_PRECISION, parse_double, pow10};
use hivelet_serde::{Column, DataType, Decimal, Result, Slot};

use crate::coerce::decimal;
use crate::operators::decimal::{NARROW_PRECISION, divide_rounding};

pub(super) fn register(functions: &mut Functions) {
    functions.aggregate("count([x, ...])", "How many rows there are in which no argument is NULL.", count);
    functions.aggregate("sum(x)", "The sum: a BIGINT for integers, a wider DECIMAL for decimals, else a DOUBLE.", sum);
    functions.aggregate("avg(x)", "The mean: a DECIMAL with four more places for decimals, else a DOUBLE.", |call| {
        call.arity(1..=1)?;
        mean(call, 0)
    });
    functions.aggregate("regr_count(y, x)", "How many pairs there are.", |call| call.arity(2..=2).and(count(call)));
    functions
        .aggregate("regr_avgy(y, x)", "The mean of `y` in the pairs.", |call| call.arity(2..=2).and(mean(call, 0)));
    functions
        .aggregate("regr_avgx(y, x)", "The mean of `x` in the pairs.", |call| call.arity(2..=2).and(mean(call, 1)));
}

/// A parameter that only has to be there and not NULL.
struct Present;

impl Input for Present {
    type Item<'a> = Self;
    type Reader<'a> = ();

    fn data_type(given: &DataType) -> DataType {
        given.clone()
    }

    fn reader(_: Option<&Column>) -> Option<()> {
        Some(())
    }

    fn get<'a>((): Self::Reader<'a>, _: usize) -> Self::Item<'a> {
        Self
    }
}

fn count(call: &Call) -> Result<Aggregate> {
    // Arguments past the function's parameters are skipped when NULL, like any other.
    let no_arguments = Call { arguments: &[], ..*call };
    let bound = no_arguments.giving(DataType::BigInt).fold(
        |count: &mut i64| *count += 1,
        |count, later| *count += later,
        |count, out| out.integer(*count),
    )?;
    Ok(Aggregate { arguments: call.types().cloned().collect(), ..bound })
}

fn sum(call: &Call) -> Result<Aggregate> {
    match *call.exactly::<1>()?[0] {
        DataType::Decimal { precision, scale } => {
            let result = decimal(precision + 10, scale);
            exact(call.giving(result), precision, 0, move |total, _| Some((total, scale)))
        }
        ref integer if integer.is_integer() => call.giving(DataType::BigInt).fold(
            |(total, any): &mut (i64, bool), number: i64| (*total, *any) = (total.wrapping_add(number), true),
            |(total, any), later| (*total, *any) = (total.wrapping_add(later.0), *any | later.1),
            |&(total, any), out| any.then(|| out.integer(total)),
        ),
        // As in Hive, text that is no number adds nothing, but the sum is then 0.0 and not NULL.
        ref text if text.is_text() => (call.giving(DataType::Double).fold(
            |(total, any): &mut (f64, bool), text: &[u8]| {
                (*total, *any) = (*total + parse_double(text).unwrap_or(0.0), true)
            },
            |(total, any), later| (*total, *any) = (*total + later.0, *any | later.1),
            |&(total, any), out| any.then(|| out.double(total)),
        ))
        .map(Aggregate::in_order),
        _ => floating(call, 0, |total, _| total),
    }
}

/// The mean of the argument at `index`.
fn mean(call: &Call, index: usize) -> Result<Aggregate> {
    match call.arguments.get(index).map(|argument| &argument.data_type) {
        Some(&DataType::Decimal { precision, scale }) => {
            let more = 4.min(MAX_PRECISION - precision);
            let signature = call.giving(decimal(precision + more, scale + more));
            exact(signature, precision, index, move |total, count| {
                let total = total.checked_mul(i256::from_i128(pow10(more)))?;
                Some((divide_rounding(total, i256::from_i128(count.into()))?, scale + more))
            })
        }
        // Summed exactly, in any order. Hive's sum of doubles is the same until it passes 2^53.
        Some(integer) if integer.is_integer() && call.arguments.len() == 1 => call.giving(DataType::Double).fold(
            |(total, count): &mut (i128, u64), number: i64| {
                (*total, *count) = (*total + i128::from(number), *count + 1)
            },
            |(total, count), later| (*total, *count) = (*total + later.0, *count + later.1),
            |&(total, count), out| (count > 0).then(|| out.double(total as f64 / count as f64)),
        ),
        _ => floating(call, index, |total, count| total / count as f64),
    }
}

fn floating(call: &Call, index: usize, finish: fn(f64, u64) -> f64) -> Result<Aggregate> {
    let bound = call.giving(DataType::Double).fold(
        move |(total, count): &mut (f64, u64), first: f64, Optional(second): Optional<f64>| {
            (*total, *count) = (*total + second.filter(|_| index == 1).unwrap_or(first), *count + 1);
        },
        |(total, count), later| (*total, *count) = (*total + later.0, *count + later.1),
        move |&(total, count), out| (count > 0).then(|| out.double(finish(total, count))),
    );
    bound.map(Aggregate::in_order)
}

/// A sum modulo 2<sup>128</sup>, how often it has wrapped upwards, and the count. No order of rows can overflow it.
type Total = (i128, i64, u64);

#[inline(always)]
fn add(total: &mut Total, digits: i128, count: u64) {
    let (sum, wrapped) = total.0.overflowing_add(digits);
    if wrapped {
        total.1 += digits.signum() as i64;
    }
    (total.0, total.2) = (sum, total.2 + count);
}

/// Sums the decimal argument at `index`. `finish` makes digits and their scale of the sum and the count.
fn exact(
    signature: Signature,
    precision: u8,
    index: usize,
    finish: impl Fn(i256, u64) -> Option<(i256, u8)> + Send + Sync + 'static,
) -> Result<Aggregate> {
    let merge = |total: &mut Total, later: &Total| {
        add(total, later.0, later.2);
        total.1 += later.1;
    };
    let finish = move |&(sum, wraps, count): &Total, out: Slot| {
        let total = i256::from_i128(sum).wrapping_add(i256::from_parts(0, wraps.into()));
        let (digits, scale) = finish(total, count).filter(|_| count > 0)?;
        digits.to_i128().map(|unscaled| out.decimal(Decimal { unscaled, scale }))
    };
    if index == 1 {
        signature.fold(|total: &mut Total, _: Present, digits: i128| add(total, digits, 1), merge, finish)
    } else if precision <= NARROW_PRECISION {
        let unchecked = |total: &mut Total, digits: i128, _: Optional<Present>| {
            (total.0, total.2) = (total.0.wrapping_add(digits), total.2 + 1);
        };
        signature.fold(unchecked, merge, finish)
    } else {
        signature.fold(|total: &mut Total, digits: i128, _: Optional<Present>| add(total, digits, 1), merge, finish)
    }
}
