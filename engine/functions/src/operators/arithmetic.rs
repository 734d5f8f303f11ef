//! Arithmetic and bitwise operators. Integers wrap at their own width, and division by zero is NULL.

use hivelet_serde::function::{Call, Functions, Scalar};
use hivelet_serde::{DataType, IntervalDayTime, IntervalYearMonth, Result};

use super::decimal::{self, Operator};
use super::loops::{binary, unary};
use crate::coerce::{as_number, is_time, wider_number};
use crate::time::arithmetic as time;

/// Evaluates one of two expressions with `$T` as the Rust type of a number that is not a DECIMAL.
macro_rules! by_number {
    ($type:expr, $T:ident, $integer:expr, $float:expr) => {
        match $type {
            DataType::Float => by_number!(@as f32, $T, $float),
            DataType::Double => by_number!(@as f64, $T, $float),
            integer => by_number!(integer, $T, $integer),
        }
    };
    ($type:expr, $T:ident, $integer:expr) => {
        match $type {
            DataType::TinyInt => by_number!(@as i8, $T, $integer),
            DataType::SmallInt => by_number!(@as i16, $T, $integer),
            DataType::Int => by_number!(@as i32, $T, $integer),
            _ => by_number!(@as i64, $T, $integer),
        }
    };
    (@as $rust:ty, $T:ident, $body:expr) => {{
        type $T = $rust;
        $body
    }};
}

/// Binds an operator that cannot fail, whose arguments and result have one type.
macro_rules! total {
    ($loop:ident, $count:literal, $type:expr, $operator:expr) => {{
        let result = $type.clone();
        let kernel = move |arguments: &[_], rows| Ok($loop(arguments, rows, &result, $operator));
        Ok(Scalar::blocks(vec![$type.clone(); $count], $type.clone(), kernel))
    }};
}

pub(super) fn register(functions: &mut Functions) {
    functions.scalar("a + b", "The sum of two numbers, or of a time and an interval.", plus).named("+");
    functions.scalar("a - b", "The difference of two numbers or times, or a time less an interval.", minus).named("-");
    functions.scalar("a * b", "The product.", times).named("*");
    functions.scalar("a / b", "The quotient, as a DOUBLE unless a DECIMAL takes part.", divide).named("/");
    functions.scalar("a % b", "The remainder, with the sign of `a`.", remainder).named("%").alias("mod");
    functions.scalar("a DIV b", "The quotient without its fraction, as a BIGINT.", whole_quotient).named("div");
    functions.scalar("pmod(a, b)", "The remainder, with the sign of `b`.", positive_remainder);
    functions.scalar("positive(x)", "The number itself.", positive);
    functions.scalar("negative(x)", "The number with the other sign.", negative);
    macro_rules! bitwise {
        ($($symbol:tt $bits:literal),*) => {$(
            let usage = concat!("a ", stringify!($symbol), " b");
            let bind = |call: &Call| {
                let result = integer_type(call)?;
                by_number!(&result, T, total!(binary, 2, result, |a: T, b: T| a $symbol b))
            };
            functions.scalar(usage, concat!("The bits that are set in ", $bits, "."), bind).named(stringify!($symbol));
        )*};
    }
    bitwise!(& "both", | "either", ^ "just one");
    let invert = |call: &Call| {
        let result = integer_type(call)?;
        by_number!(&result, T, total!(unary, 1, result, |a: T| !a))
    };
    functions.scalar("~a", "The bits that are not set.", invert).named("~");
}

fn integer_type(call: &Call) -> Result<DataType> {
    call.types().enumerate().try_fold(DataType::TinyInt, |widest, (index, next)| match next {
        DataType::Void => Ok(widest),
        _ if next.is_integer() => Ok(wider_number(&widest, next)),
        _ => Err(call.wrong(index, "an integer")),
    })
}

/// The type in which two numbers meet. If it is a DECIMAL, only the kind counts.
fn number_type(call: &Call) -> Result<DataType> {
    let [a, b] = call.exactly()?;
    let number = |index, given| as_number(given).ok_or_else(|| call.wrong(index, "a number"));
    Ok(wider_number(&number(0, a)?, &number(1, b)?))
}

fn has_time(call: &Call) -> bool {
    call.types().any(|t| is_time(t) || matches!(t, DataType::IntervalDayTime | DataType::IntervalYearMonth))
}

fn plus(call: &Call) -> Result<Scalar> {
    match call.arity(1..=2)? {
        1 => positive(call),
        _ if has_time(call) => time::add(call, 1),
        _ => match &number_type(call)? {
            DataType::Decimal { .. } => decimal::bind(call, Operator::Add),
            t => by_number!(t, T, total!(binary, 2, t, T::wrapping_add), total!(binary, 2, t, |a: T, b| a + b)),
        },
    }
}

fn minus(call: &Call) -> Result<Scalar> {
    match call.arity(1..=2)? {
        1 => negative(call),
        _ if has_time(call) => time::add(call, -1),
        _ => match &number_type(call)? {
            DataType::Decimal { .. } => decimal::bind(call, Operator::Subtract),
            t => by_number!(t, T, total!(binary, 2, t, T::wrapping_sub), total!(binary, 2, t, |a: T, b| a - b)),
        },
    }
}

fn times(call: &Call) -> Result<Scalar> {
    match &number_type(call)? {
        DataType::Decimal { .. } => decimal::bind(call, Operator::Multiply),
        t => by_number!(t, T, total!(binary, 2, t, T::wrapping_mul), total!(binary, 2, t, |a: T, b| a * b)),
    }
}

fn divide(call: &Call) -> Result<Scalar> {
    match number_type(call)? {
        DataType::Decimal { .. } => decimal::bind(call, Operator::Divide),
        _ => call.map(|a: f64, b: f64| (b != 0.0).then(|| a / b)),
    }
}

fn remainder(call: &Call) -> Result<Scalar> {
    match &number_type(call)? {
        DataType::Decimal { .. } => decimal::bind(call, Operator::Remainder),
        t => by_number!(
            t,
            T,
            call.map(|a: T, b: T| (b != 0).then(|| a.wrapping_rem(b))),
            call.map(|a: T, b: T| (b != 0.0).then(|| a % b))
        ),
    }
}

fn positive_remainder(call: &Call) -> Result<Scalar> {
    match &number_type(call)? {
        DataType::Decimal { .. } => decimal::bind(call, Operator::PositiveRemainder),
        t => by_number!(
            t,
            T,
            call.map(|a: T, b: T| (b != 0).then(|| {
                // Java adds `b` in 32 bits at least, and may wrap.
                let rest = a.wrapping_rem(b);
                if T::BITS < 32 && (rest < 0) == (b < 0) { rest } else { rest.wrapping_add(b).wrapping_rem(b) }
            })),
            call.map(|a: T, b: T| (b != 0.0).then(|| (a % b + b) % b))
        ),
    }
}

fn whole_quotient(call: &Call) -> Result<Scalar> {
    match number_type(call)? {
        DataType::Decimal { .. } => decimal::whole_quotient(call),
        t if t.is_integer() => call.map(|a: i64, b: i64| (b != 0).then(|| a.wrapping_div(b))),
        _ => call.map(|a: f64, b: f64| (b != 0.0).then(|| (a / b) as i64)),
    }
}

fn positive(call: &Call) -> Result<Scalar> {
    let [given] = call.exactly()?;
    let result = match given {
        DataType::IntervalDayTime | DataType::IntervalYearMonth => given.clone(),
        _ => as_number(given).ok_or_else(|| call.wrong(0, "a number"))?,
    };
    Ok(crate::arguments::first_argument(vec![result]))
}

fn negative(call: &Call) -> Result<Scalar> {
    match &positive(call)?.result {
        DataType::IntervalDayTime => call.map(|nanos: IntervalDayTime| IntervalDayTime(-nanos.0)),
        DataType::IntervalYearMonth => {
            call.map(|months: IntervalYearMonth| months.0.checked_neg().map(IntervalYearMonth))
        }
        t @ DataType::Decimal { .. } => total!(unary, 1, t, i128::wrapping_neg),
        t => by_number!(t, T, total!(unary, 1, t, T::wrapping_neg), total!(unary, 1, t, |a: T| -a)),
    }
}
