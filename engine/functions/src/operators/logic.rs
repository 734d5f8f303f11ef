//! `NOT` and the `IS` tests.

use arrow_buffer::{BooleanBuffer, NullBuffer};
use hivelet_serde::function::{Call, Functions, Scalar, either_null};
use hivelet_serde::{Column, DataType, Result, Values};

use super::loops::{filled, spread};
use crate::arguments::validity;

pub(super) fn register(functions: &mut Functions) {
    let not = |call: &Call| {
        Ok(Scalar::blocks([condition(call)?], DataType::Boolean, |arguments, rows| {
            Ok(booleans(!&is(true, &arguments[0], rows), either_null(arguments, rows)))
        }))
    };
    functions.scalar("NOT a", "The opposite of a condition.", not).named("not").alias("!");

    for (usage, description, wanted) in
        [("isnull(x)", "`x IS NULL`.", false), ("isnotnull(x)", "`x IS NOT NULL`.", true)]
    {
        functions.scalar(usage, description, move |call| Ok(test(call.exactly::<1>()?[0].clone(), wanted, validity)));
    }
    for (usage, description, value, wanted) in [
        ("istrue(a)", "`a IS TRUE`.", true, true),
        ("isnottrue(a)", "`a IS NOT TRUE`.", true, false),
        ("isfalse(a)", "`a IS FALSE`.", false, true),
        ("isnotfalse(a)", "`a IS NOT FALSE`.", false, false),
    ] {
        functions.scalar(usage, description, move |call| {
            Ok(test(condition(call)?, wanted, move |column, rows| is(value, column, rows)))
        });
    }
}

fn condition(call: &Call) -> Result<DataType> {
    match call.exactly()? {
        [DataType::Boolean | DataType::Void] => Ok(DataType::Boolean),
        _ => Err(call.wrong(0, "boolean")),
    }
}

/// A test that is never NULL: whether `bits` are as `wanted`.
fn test(
    argument: DataType,
    wanted: bool,
    bits: impl Fn(&Column, usize) -> BooleanBuffer + Send + Sync + 'static,
) -> Scalar {
    Scalar::blocks([argument], DataType::Boolean, move |arguments, rows| {
        let bits = bits(&arguments[0], rows);
        Ok(booleans(if wanted { bits } else { !&bits }, None))
    })
}

/// Which rows of a BOOLEAN argument hold `value`.
fn is(value: bool, argument: &Column, rows: usize) -> BooleanBuffer {
    let Values::Boolean(bits) = argument.values() else { return filled(false, rows) };
    &spread(if value { bits.clone() } else { !bits }, rows) & &validity(argument, rows)
}

pub(super) fn booleans(bits: BooleanBuffer, nulls: Option<NullBuffer>) -> Column {
    Column::from_values(DataType::Boolean, bits.len(), Values::Boolean(bits), nulls)
}
