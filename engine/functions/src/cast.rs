//! `CAST`. A value that the new type cannot hold becomes NULL.

use hivelet_serde::function::{Argument, Call, Context, Functions, Scalar};
use hivelet_serde::scalar::{self, NANOS_PER_SECOND, pow10};
use hivelet_serde::{Column, DataType, Date, Decimal, Error, Result, Slot, Timestamp, Value, Values};

use crate::arguments::{expand, first_argument};
use crate::coerce::{digits, is_time};
use crate::operators::decimal::NARROW_PRECISION;
use crate::operators::loops::unary;
use crate::time;

pub(crate) fn register(functions: &mut Functions) {
    use DataType::*;
    for to in [Boolean, TinyInt, SmallInt, Int, BigInt, Float, Double, String, Binary, Date, Timestamp] {
        let description = format!("`CAST(x AS {})`.", to.to_string().to_uppercase());
        functions.scalar(format!("{to}(x)"), description, move |call| cast(call.exactly::<1>()?[0], &to));
    }
}

/// Binds a conversion. Nested values are converted part by part, and struct fields are matched by position.
pub fn cast(from: &DataType, to: &DataType) -> Result<Scalar> {
    let result = to.clone();
    let relabel = move |column: &Column, values| {
        Ok(Column::from_values(result.clone(), column.len(), values, column.nulls().cloned()))
    };
    let same_shape = from.is_nested()
        && std::mem::discriminant(from) == std::mem::discriminant(to)
        && from.children().len() == to.children().len();
    if *from == DataType::Void {
        let to = to.clone();
        Ok(Scalar::blocks([DataType::Void], to.clone(), move |_, rows| Ok(Column::all_null(to.clone(), rows))))
    } else if from == to {
        Ok(first_argument(vec![to.clone()]))
    } else if is_stored_alike(from, to) {
        Ok(whole(from, to, move |column| relabel(column, column.values().clone())))
    } else if same_shape {
        let casts = from.children().into_iter().zip(to.children()).map(|(from, to)| cast(from, to));
        let casts = casts.collect::<Result<Vec<_>>>()?;
        Ok(whole(from, to, move |column| relabel(column, cast_children(column, &casts)?)))
    } else {
        with_call(from, |call| primitive(call, from, to))
    }
}

/// A conversion that takes no notice of rows.
fn whole(
    from: &DataType,
    to: &DataType,
    convert: impl Fn(&Column) -> Result<Column> + Send + Sync + 'static,
) -> Scalar {
    Scalar::blocks([from.clone()], to.clone(), move |arguments, rows| expand(&convert(&arguments[0])?, rows))
}

/// Converts a column.
pub fn cast_column(column: &Column, to: &DataType) -> Result<Column> {
    if column.data_type() == to {
        return Ok(column.clone());
    }
    cast(column.data_type(), to)?.kernel.evaluate(std::slice::from_ref(column), column.len())
}

/// Binds something that the grammar spells, with one argument and no name.
pub(crate) fn with_call(argument: &DataType, bind: impl FnOnce(&Call) -> Result<Scalar>) -> Result<Scalar> {
    bind(&Call { arguments: &[Argument::from(argument.clone())], context: &Context::default() })
}

fn is_stored_alike(from: &DataType, to: &DataType) -> bool {
    use DataType::*;
    match (from, to) {
        (Decimal { precision: p1, scale: s1 }, Decimal { precision: p2, scale: s2 }) => s1 == s2 && p1 <= p2,
        (Char(a), Char(b)) => a <= b,
        (Varchar(a), Varchar(b)) => a <= b,
        _ => matches!((from, to), (Char(_) | Varchar(_) | Binary, String) | (String | Varchar(_), Binary)),
    }
}

fn cast_children(column: &Column, casts: &[Scalar]) -> Result<Values> {
    let convert = |(child, cast): (&Column, &Scalar)| cast.kernel.evaluate(std::slice::from_ref(child), child.len());
    let mut children = column.children().iter().zip(casts).map(convert).collect::<Result<Vec<_>>>()?;
    Ok(match column.values().clone() {
        Values::Array { offsets, .. } => Values::Array { offsets, items: children.remove(0) },
        Values::Map { offsets, .. } => Values::Map { offsets, entries: [children.remove(0), children.remove(0)] },
        Values::Union { tags, .. } => Values::Union { tags, alternatives: children },
        _ => Values::Struct(children),
    })
}

fn primitive(call: &Call, from: &DataType, to: &DataType) -> Result<Scalar> {
    use DataType as T;
    let signature = call.taking([from.clone()]).giving(to.clone());
    let result = to.clone();
    macro_rules! total {
        ($convert:expr) => {
            Ok(Scalar::blocks([from.clone()], to.clone(), move |arguments, rows| {
                Ok(unary(arguments, rows, &result, $convert))
            }))
        };
    }
    // The conversions that arithmetic and comparisons insert have loops of their own.
    let growth = digits(from).zip(digits(to)).and_then(|((p1, s1), (p2, s2))| {
        let fits = matches!(to, T::Decimal { .. }) && s1 <= s2 && p1 - s1 <= p2 - s2;
        fits.then(|| (pow10(s2 - s1), p2 <= NARROW_PRECISION))
    });
    let is_plain = |t: &T| t.is_numeric() || t.is_text() || *t == T::Boolean;
    match (from, to, growth) {
        (T::Int, T::BigInt, _) => total!(|number: i32| i64::from(number)),
        (T::Int, T::Double, _) => total!(|number: i32| f64::from(number)),
        (T::BigInt, T::Double, _) => total!(|number: i64| number as f64),
        (T::Float, T::Double, _) => total!(|number: f32| f64::from(number)),
        (T::Int, _, Some((factor, _))) => total!(|number: i32| factor.wrapping_mul(number.into())),
        (T::BigInt, _, Some((factor, _))) => total!(|number: i64| factor.wrapping_mul(number.into())),
        (T::Decimal { .. }, _, Some((factor, true))) => {
            total!(|digits: i128| i128::from((digits as i64).wrapping_mul(factor as i64)))
        }
        (T::Decimal { .. }, _, Some((factor, false))) => total!(|digits: i128| digits.wrapping_mul(factor)),
        (T::Decimal { .. }, T::Double, _) => signature.map(Decimal::to_f64),
        (T::Date, T::Timestamp, _) => total!(|days: i32| Timestamp::from_date(Date(days))),
        (T::Timestamp, T::Date, _) => signature.map(Timestamp::date),

        (_, T::Date, _) if from.is_text() => signature.map(|text: &[u8]| time::parse::cast_date(text)),
        (_, T::Timestamp, _) if from.is_text() => signature.map(|text: &[u8]| time::parse::cast_timestamp(text)),
        (_, T::Boolean, _) if from.is_text() => signature.map(|text: &[u8]| is_truthy(text)),
        _ if from.is_text() && to.is_numeric() => {
            signature.write(|text: &[u8], out: Slot| out.text(scalar::trim(text)))
        }
        (T::Char(_), T::Binary, _) => signature.text(|text: Value, out: &mut Vec<u8>| text.write_text(out)),
        (T::Int, T::String, _) => signature.append(|n: i32, out: &mut Vec<u8>| scalar::write_integer(n.into(), out)),
        (T::BigInt, T::String, _) => signature.append(scalar::write_integer),
        (T::Date, T::String, _) => signature.append(Date::write_text),
        (T::Timestamp, T::String, _) => signature.append(Timestamp::write_text),
        _ if to.is_text() && !from.is_nested() => signature.write(to_text),
        (T::Date, ..) if is_plain(to) => signature.write(|_: Value, _: Slot| ()),
        (_, T::Timestamp, _) if is_plain(from) => signature.map(to_timestamp),
        _ if is_plain(to) && (is_plain(from) || is_time(from)) => signature.write(to_number),
        _ => Err(Error::invalid(format!("{from} cannot be converted to {to}"))),
    }
}

fn is_truthy(text: &[u8]) -> bool {
    !["", "false", "no", "off", "0"].iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}

fn to_text(value: Value, out: Slot) {
    match (value, value.as_bytes()) {
        (_, Some(text)) => out.text(text),
        (Value::Boolean(value), _) => out.text(if value { b"TRUE" } else { b"FALSE" }),
        (Value::Decimal(number), _) => out.text_with(|text| number.normalize().write_text(text)),
        _ => out.text_with(|text| value.write_text(text)),
    }
}

/// Integers count milliseconds, and other numbers seconds.
fn to_timestamp(value: Value) -> Option<Timestamp> {
    const NANOS_PER_MILLI: i128 = 1_000_000;
    let nanos = match value {
        Value::Boolean(value) => i128::from(value) * NANOS_PER_MILLI,
        Value::Float(seconds) => return to_timestamp(Value::Double(seconds.into())),
        Value::Double(seconds) => Decimal::from_f64(seconds, 38, 20)?.unscaled / pow10(11),
        Value::Decimal(seconds) => seconds.rescale(38, 20)?.unscaled / pow10(11),
        _ => i128::from(value.as_i64()?) * NANOS_PER_MILLI,
    };
    Some(Timestamp(nanos)).filter(|time| time.is_in_range())
}

/// Converts to a number or a BOOLEAN as Java does: integers wrap and floats saturate. Decimals must fit.
pub(crate) fn to_number(value: Value, out: Slot) {
    use DataType as T;
    match (value, out.data_type()) {
        (Value::Boolean(value), _) => out.integer(value.into()),
        (Value::Timestamp(time), T::Boolean) => out.boolean(time.0 != 0),
        (Value::Timestamp(time), to) if to.is_integer() => to_number(Value::BigInt(time.seconds()), out),
        (Value::Timestamp(time), _) => {
            out.double(time.seconds() as f64 + f64::from(time.nanos()) / NANOS_PER_SECOND as f64);
        }
        (Value::Float(number), T::Decimal { .. }) => out.float(number),
        (Value::Float(number), _) => to_number(Value::Double(number.into()), out),
        (Value::Double(number), T::Boolean) => out.boolean(number != 0.0),
        (Value::Double(number), T::BigInt) => out.integer(number as i64),
        (Value::Double(number), to) if to.is_integer() => to_number(Value::Int(number as i32), out),
        (Value::Decimal(number), T::Boolean) => out.boolean(number.unscaled != 0),
        (Value::Double(_) | Value::Decimal(_), _) => out.value(value),
        (_, to) => match (value.as_i64().unwrap_or_default(), to) {
            (number, T::Boolean) => out.boolean(number != 0),
            (number, T::TinyInt) => out.integer((number as i8).into()),
            (number, T::SmallInt) => out.integer((number as i16).into()),
            (number, T::Int) => out.integer((number as i32).into()),
            (number, _) => out.integer(number),
        },
    }
}
