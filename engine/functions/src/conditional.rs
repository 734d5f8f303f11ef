//! Functions that choose among their arguments.

use std::cmp::Ordering;

use arrow_buffer::NullBuffer;
use hivelet_serde::function::{Call, Functions, Scalar};
use hivelet_serde::{Column, DataType, Error, Result, Slot, Value};

use crate::arguments::{expand, validity};
use crate::coerce::meeting_type;
use crate::operators::comparison::{compared_types, equal};
use crate::{cast, common_type, comparison_type, key};

pub(crate) fn register(functions: &mut Functions) {
    // The engine evaluates these itself, as they must not evaluate every argument.
    for (name, usage, description) in [
        ("and", "a AND b", "Whether both conditions hold. NULL if that is unknown."),
        ("or", "a OR b", "Whether either condition holds. NULL if that is unknown."),
        ("between", "x BETWEEN low AND high", "`x >= low AND x <= high`."),
        ("case", "CASE x WHEN a THEN b ... [ELSE c] END", "The result for the first value that equals `x`."),
        ("when", "CASE WHEN a THEN b ... [ELSE c] END", "The result for the first condition that holds."),
        ("if", "if(condition, a, b)", "`a` if the condition holds, else `b`."),
        ("coalesce", "coalesce(x, ...)", "The first argument that is not NULL."),
        ("nvl", "nvl(x, default)", "`x`, or the default if it is NULL."),
        ("grouping", "grouping(column, ...)", "A bit for each column: 1 if the row's grouping set leaves it out."),
    ] {
        functions
            .scalar(usage, description, |_| Err(Error::invalid("it cannot be called by another name")))
            .named(name);
    }
    functions.scalar("nullif(a, b)", "NULL if they are equal, else `a`.", null_if);
    functions.scalar("nvl2(x, a, b)", "`a` if `x` is not NULL, else `b`.", |call| {
        let [x, a, b] = call.exactly()?;
        let result = meeting_type([a, b], common_type)?;
        let signature = call.taking([x.clone(), result.clone(), result.clone()]).giving(result);
        signature.variadic(|values, out| out.value(values[if values[0].is_null() { 2 } else { 1 }]))
    });
    functions.scalar("greatest(x, ...)", "The greatest argument, or NULL if any is NULL.", |call| {
        extreme(call, Ordering::Greater)
    });
    functions
        .scalar("least(x, ...)", "The least argument, or NULL if any is NULL.", |call| extreme(call, Ordering::Less));
    functions.scalar("assert_true(condition)", "Fails the statement unless the condition holds.", |call| {
        let check = |holds: Option<bool>, _: Slot| match holds {
            Some(true) => Ok(()),
            _ => Err(Error::invalid("assert_true: the condition does not hold")),
        };
        call.giving(DataType::Void).write(check)
    });
}

fn null_if(call: &Call) -> Result<Scalar> {
    let [left, right] = compared_types(call)?;
    let result = call.arguments[0].data_type.clone();
    let convert = cast(&result, &left)?.kernel;
    Ok(Scalar::blocks([result.clone(), right], result, move |arguments, rows| {
        let (a, b) = (expand(&arguments[0], rows)?, &arguments[1]);
        let compared = convert.evaluate(std::slice::from_ref(&a), rows)?;
        let same = &equal(&compared, b, rows) & &(&validity(&compared, rows) & &validity(b, rows));
        let nulls = NullBuffer::union(a.nulls(), Some(&NullBuffer::new(!&same)));
        Ok(Column::from_values(a.data_type().clone(), rows, a.values().clone(), nulls))
    }))
}

fn extreme(call: &Call, wanted: Ordering) -> Result<Scalar> {
    let (count, result) = (call.arity(2..)?, meeting_type(call.types(), comparison_type)?);
    call.taking(vec![result.clone(); count]).giving(result).variadic(move |values, out| {
        if !values.iter().any(Value::is_null) {
            let better = |best, &next| if key::compare(next, best) == wanted { next } else { best };
            out.value(values[1..].iter().fold(values[0], better));
        }
    })
}
