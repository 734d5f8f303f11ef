//! `IN` with a list.

use arrow_buffer::{BooleanBuffer, NullBuffer};
use hashbrown::HashSet;
use hivelet_serde::bits::test_each;
use hivelet_serde::function::{Call, Functions, Scalar, value_at};
use hivelet_serde::{Column, DataType, Result, Value, Values};

use super::comparison::{equal, takes_type};
use super::logic::booleans;
use super::loops::{filled, spread};
use crate::arguments::validity;
use crate::coerce::meeting_type;
use crate::{cast_column, common_type, key};

/// Up to this many constants, a vector pass for each is faster than a hash set.
const FEW: usize = 6;

pub(super) fn register(functions: &mut Functions) {
    let description = "Whether `x` equals an item. NULL if it equals none and one is NULL.";
    functions.scalar("x IN (item, ...)", description, bind).named("in");
}

fn bind(call: &Call) -> Result<Scalar> {
    let count = call.arity(2..)?;
    let (given, items) = (&call.arguments[0].data_type, &call.arguments[1..]);
    let common = meeting_type(call.types(), common_type)?;
    let keeps_type = *given == common || items.iter().all(|item| takes_type(item, given, &common));
    let compared = if keeps_type { given.clone() } else { common };

    let (mut set, mut others) = (Set::default(), Vec::new());
    for (index, item) in call.arguments.iter().enumerate().skip(1) {
        match &item.constant {
            Some(constant) if items.len() > FEW => set.insert(cast_column(constant, &compared)?.value(0)),
            _ => others.push(index),
        }
    }
    Ok(Scalar::blocks(vec![compared; count], DataType::Boolean, move |arguments, rows| {
        let (mut found, mut known) = (set.contains(&arguments[0], rows), filled(!set.has_null, rows));
        for item in others.iter().map(|&index| &arguments[index]) {
            let mut same = equal(&arguments[0], item, rows);
            if item.nulls().is_some() {
                let valid = validity(item, rows);
                (same, known) = (&same & &valid, &known & &valid);
            }
            found = &found | &same;
        }
        let valid = &(&found | &known) & &validity(&arguments[0], rows);
        Ok(booleans(found, Some(NullBuffer::new(valid))))
    }))
}

#[derive(Default)]
struct Set {
    /// INTs, BIGINTs and DATEs.
    integers: HashSet<i64>,
    /// Strings as they are, and other values as their keys.
    bytes: HashSet<Box<[u8]>>,
    has_null: bool,
}

impl Set {
    fn insert(&mut self, value: Value) {
        match value {
            Value::Null => self.has_null = true,
            Value::Int(number) => _ = self.integers.insert(number.into()),
            Value::Date(date) => _ = self.integers.insert(date.0.into()),
            Value::BigInt(number) => _ = self.integers.insert(number),
            _ => _ = self.bytes.insert(as_bytes(value, &mut Vec::new()).into()),
        }
    }

    fn contains(&self, column: &Column, rows: usize) -> BooleanBuffer {
        let mut scratch = Vec::new();
        match column.values() {
            _ if !self.bytes.is_empty() => BooleanBuffer::collect_bool(rows, |row| {
                self.bytes.contains(as_bytes(value_at(column, row), &mut scratch))
            }),
            _ if self.integers.is_empty() => filled(false, rows),
            Values::I32(values) => spread(test_each(values, |value| self.integers.contains(&i64::from(value))), rows),
            Values::I64(values) => spread(test_each(values, |value| self.integers.contains(&value)), rows),
            _ => filled(false, rows),
        }
    }
}

fn as_bytes<'a>(value: Value<'a>, scratch: &'a mut Vec<u8>) -> &'a [u8] {
    value.as_bytes().unwrap_or_else(|| {
        scratch.clear();
        // Adding zero turns -0.0 into 0.0, which it equals.
        let value = match value {
            Value::Float(number) => Value::Float(number + 0.0),
            Value::Double(number) => Value::Double(number + 0.0),
            _ => value,
        };
        key::encode(value, scratch);
        scratch
    })
}
