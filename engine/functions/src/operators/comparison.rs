//! Comparisons. NaN equals itself and exceeds every other number, as in Hive.

use std::cmp::Ordering;

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use hivelet_serde::function::{Argument, Call, Functions, Scalar, either_null, value_at};
use hivelet_serde::{Bytes, Column, DataType, Error, Result, Value, Values};

use super::decimal::{NARROW_PRECISION, align};
use super::logic::booleans;
use super::loops::test_pairs;
use crate::arguments::validity;
use crate::coerce::{decimal, digits};
use crate::view::{INLINE, View};
use crate::{cast_column, comparison_type, key};

pub(super) fn register(functions: &mut Functions) {
    type Test = fn(&Column, &Column, usize) -> BooleanBuffer;
    let tests: [(_, _, _, Test); 6] = [
        ("=", "a = b", "Whether they are equal.", equal),
        ("!=", "a != b", "Whether they differ.", |a, b, rows| !&equal(a, b, rows)),
        ("<", "a < b", "Whether `a` is less.", less),
        ("<=", "a <= b", "Whether `a` is less or equal.", |a, b, rows| !&less(b, a, rows)),
        (">", "a > b", "Whether `a` is greater.", |a, b, rows| less(b, a, rows)),
        (">=", "a >= b", "Whether `a` is greater or equal.", |a, b, rows| !&less(a, b, rows)),
    ];
    for (name, usage, description, test) in tests {
        let bind = move |call: &Call| {
            Ok(Scalar::blocks(compared_types(call)?, DataType::Boolean, move |arguments, rows| {
                Ok(booleans(test(&arguments[0], &arguments[1], rows), either_null(arguments, rows)))
            }))
        };
        let function = functions.scalar(usage, description, bind).named(name);
        match name {
            "=" => function.alias("=="),
            "!=" => function.alias("<>"),
            _ => function,
        };
    }
    let null_safe = |call: &Call| {
        Ok(Scalar::blocks(compared_types(call)?, DataType::Boolean, |arguments, rows| {
            let (a, b) = (validity(&arguments[0], rows), validity(&arguments[1], rows));
            let same = &equal(&arguments[0], &arguments[1], rows) & &(&a & &b);
            Ok(booleans(&same | &!&(&a | &b), None))
        }))
    };
    functions.scalar("a <=> b", "Whether they are equal or both NULL.", null_safe).named("<=>");
}

/// The types to compare two arguments in. Where it can, a column keeps its type and a constant is converted.
pub(crate) fn compared_types(call: &Call) -> Result<[DataType; 2]> {
    let [a, b] = call.exactly()?;
    let common = comparison_type(a, b).ok_or_else(|| Error::invalid(format!("{a} cannot be compared with {b}")))?;
    let (left, right) = (&call.arguments[0], &call.arguments[1]);
    for (column, constant) in [(left, right), (right, left)] {
        if column.constant.is_none() && takes_type(constant, &column.data_type, &common) {
            return Ok([column.data_type.clone(), column.data_type.clone()]);
        }
    }
    Ok(match (&common, digits(a), digits(b)) {
        (&DataType::Decimal { scale, .. }, Some(a), Some(b)) => {
            // Where 38 digits cannot hold both at one scale, each keeps its own.
            let fits = scale == a.1.max(b.1);
            [a, b].map(|(p, s)| if fits { decimal(p - s + scale, scale) } else { decimal(p, s) })
        }
        _ => [common.clone(), common],
    })
}

/// Whether `argument` is a constant that may be compared as a `wanted` rather than as a `common`.
pub(super) fn takes_type(argument: &Argument, wanted: &DataType, common: &DataType) -> bool {
    let Some(constant) = &argument.constant else { return false };
    let Ok(converted) = cast_column(constant, wanted) else { return false };
    let survives = |through: &DataType| match (cast_column(&converted, through), cast_column(constant, through)) {
        (Ok(after), Ok(before)) => !after.is_null(0) && after.value(0) == before.value(0),
        _ => false,
    };
    match (constant.data_type(), wanted) {
        (text, DataType::Char(_)) if text.is_text() => {
            constant.value(0).as_bytes().map(hivelet_serde::scalar::trim_padding) == converted.value(0).as_bytes()
        }
        (text, DataType::Float) if text.is_text() && !common.is_text() => true,
        (text, _) if text.is_text() && digits(wanted).is_some() => survives(common),
        // Conversion to a float loses digits, so a column that would be converted must be.
        _ => {
            !matches!(common, DataType::Float | DataType::Double) && survives(constant.data_type()) && survives(common)
        }
    }
}

/// Compares all pairs: numbers by `$operator`, floats by `$float`, strings by `$text`, and the rest by their order.
macro_rules! compare_columns {
    ($a:ident, $b:ident, $rows:ident, $operator:tt, |$x:ident, $y:ident| $float:expr, $text:expr) => {
        match ($a.values(), $b.values()) {
            (Values::I8(a), Values::I8(b)) => test_pairs(a, b, $rows, |a, b| a $operator b),
            (Values::I16(a), Values::I16(b)) => test_pairs(a, b, $rows, |a, b| a $operator b),
            (Values::I32(a), Values::I32(b)) => test_pairs(a, b, $rows, |a, b| a $operator b),
            (Values::I64(a), Values::I64(b)) => test_pairs(a, b, $rows, |a, b| a $operator b),
            (Values::I128(a), Values::I128(b)) if is_narrow($a) && is_narrow($b) && scale($a) == scale($b) => {
                test_pairs(a, b, $rows, |a, b| (a as i64) $operator (b as i64))
            }
            (Values::I128(a), Values::I128(b)) if scale($a) == scale($b) => test_pairs(a, b, $rows, |a, b| a $operator b),
            (Values::F32(a), Values::F32(b)) => test_pairs(a, b, $rows, |$x, $y| $float),
            (Values::F64(a), Values::F64(b)) => test_pairs(a, b, $rows, |$x, $y| $float),
            (Values::Bytes(a), Values::Bytes(b)) => $text(a, b, $rows),
            _ => BooleanBuffer::collect_bool($rows, |row| order(value_at($a, row), value_at($b, row)) $operator Ordering::Equal),
        }
    };
}

/// Which rows are equal. The answer for a NULL is arbitrary.
pub(crate) fn equal(a: &Column, b: &Column, rows: usize) -> BooleanBuffer {
    compare_columns!(a, b, rows, ==, |a, b| (a == b) | (a.is_nan() & b.is_nan()), equal_strings)
}

fn equal_strings(a: &Bytes, b: &Bytes, rows: usize) -> BooleanBuffer {
    // A short constant is equal only to the same view.
    if [a, b].iter().any(|strings| matches!(**strings.views(), [view] if view as u32 <= INLINE)) {
        return test_pairs(a.views(), b.views(), rows, |a, b| a == b);
    }
    // The length and the first four bytes rule out most rows with no branch.
    let alike = test_pairs(a.views(), b.views(), rows, |a, b| a as u64 == b as u64);
    let mut equal = BooleanBufferBuilder::new(rows);
    equal.append_buffer(&alike);
    for row in alike.set_indices().filter(|&row| View::at(a, row).bytes() != View::at(b, row).bytes()) {
        equal.set_bit(row, false);
    }
    equal.finish()
}

fn less(a: &Column, b: &Column, rows: usize) -> BooleanBuffer {
    compare_columns!(a, b, rows, <, |a, b| (a < b) | (!a.is_nan() & b.is_nan()), less_strings)
}

fn less_strings(a: &Bytes, b: &Bytes, rows: usize) -> BooleanBuffer {
    BooleanBuffer::collect_bool(rows, |row| View::at(a, row).is_less(View::at(b, row)))
}

fn order(a: Value, b: Value) -> Ordering {
    let (Value::Decimal(a), Value::Decimal(b)) = (a, b) else { return key::compare(a, b) };
    let (a, b) = align(a, b);
    a.cmp(&b)
}

fn is_narrow(column: &Column) -> bool {
    digits(column.data_type()).is_some_and(|(precision, _)| precision <= NARROW_PRECISION)
}

fn scale(column: &Column) -> Option<u8> {
    digits(column.data_type()).map(|(_, scale)| scale)
}
