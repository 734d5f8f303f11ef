//! Searching, sorting and combining arrays.

use std::cmp::Ordering;

use hivelet_serde::function::{Call, Functions, Input, Optional, Scalar, Signature};
use hivelet_serde::limits::BUILT_VALUE;
use hivelet_serde::{ArrayValue, Column, DataType, Error, Result, Slot, Value};

use super::write_array;
use crate::aggregates::collect::KeySet;
use crate::coerce::meeting_type;
use crate::key::{self, compare};
use crate::{common_type, comparison_type};

/// An ARRAY parameter.
struct Items<'a>(ArrayValue<'a>);

impl Input for Items<'static> {
    type Item<'a> = Items<'a>;
    type Reader<'a> = <Value<'static> as Input>::Reader<'a>;

    fn data_type(given: &DataType) -> DataType {
        if let DataType::Array(_) = given { given.clone() } else { DataType::array(DataType::String) }
    }

    fn reader(column: Option<&Column>) -> Option<Self::Reader<'_>> {
        Value::reader(column.filter(|column| matches!(column.data_type(), DataType::Array(_))))
    }

    fn get<'a>(reader: Self::Reader<'a>, row: usize) -> Self::Item<'a> {
        let Value::Array(items) = Value::get(reader, row) else { unreachable!("NULL rows are skipped") };
        Items(items)
    }
}

pub(super) fn register(functions: &mut Functions) {
    functions.scalar("array_contains(array, x)", "Whether an item equals `x`. Never NULL.", |call| {
        with_item(call, comparison_type)?.0.map(|items: Option<Items>, wanted: Option<Value>| {
            items.zip(wanted).is_some_and(|(items, wanted)| position(items, wanted).is_some())
        })
    });
    functions.scalar("array_position(array, x)", "Where `x` first is, from 1, or else 0.", |call| {
        let signature = with_item(call, comparison_type)?.0;
        signature.map(|items: Items, wanted: Value| position(items, wanted).map_or(0, |index| index as i32 + 1))
    });
    functions.scalar("array_remove(array, x)", "The items that do not equal `x`.", |call| {
        let (signature, array) = with_item(call, common_type)?;
        signature.giving(array).write(|Items(items): Items, unwanted: Value, out: Slot| {
            write_array(out, items.iter().filter(|&item| compare(item, unwanted).is_ne()));
        })
    });
    functions.scalar("array_append(array, x)", "The items, and then `x`.", |call| {
        let (signature, array) = with_item(call, common_type)?;
        signature.giving(array).write(|Items(items): Items, last: Option<Value>, out: Slot| {
            write_array(out, items.iter().chain([last.unwrap_or(Value::Null)]));
        })
    });
    functions.scalar("array_compact(array)", "The items that are not NULL.", |call| {
        same_type(call)?.write(|Items(items): Items, out: Slot| write_array(out, present(items)))
    });
    functions.scalar("array_slice(array, start, length)", "`length` items from position `start`, from 0.", |call| {
        same_type(call)?.write(|Items(items): Items, start: i32, length: i32, out: Slot| {
            let (start, length) = (usize::try_from(start).ok()?, usize::try_from(length).ok()?);
            write_array(out, items.iter().skip(start).take(length));
            Some(())
        })
    });
    functions.scalar("array_min(array)", "The least item.", |call| extreme(call, Ordering::reverse));
    functions.scalar("array_max(array)", "The greatest item.", |call| extreme(call, |order| order));
    let description = "The items as text with a separator between them. NULLs are skipped, or else replaced.";
    functions.scalar("array_join(array, separator[, replacement])", description, |call| {
        let signature = call.taking([DataType::array(DataType::String), DataType::String, DataType::String]);
        signature.text(|Items(items): Items, separator: &[u8], Optional(null): Optional<&[u8]>, out: &mut Vec<u8>| {
            BUILT_VALUE.check(items.len() * (separator.len() + null.map_or(0, <[u8]>::len)))?;
            crate::strings::join(items.iter().filter_map(|item| item.as_bytes().or(null)), separator, out);
            Ok(())
        })
    });
    functions.scalar("sort_array(array)", "The items in ascending order, NULLs first.", |call| {
        let mut order = Vec::new();
        same_type(call)?.write(move |Items(items): Items, out: Slot| write_sorted(items, &mut order, compare, out))
    });
    let description = "An array of structs, sorted by the named fields. A last argument may be `ASC` or `DESC`.";
    functions.scalar("sort_array_by(array, field, ...)", description, sort_by);

    functions.scalar("array_distinct(array)", "The items without their repeats.", |call| {
        let mut seen = KeySet::default();
        same_type(call)?.write(move |Items(items): Items, out: Slot| write_distinct(items.iter(), &mut seen, out))
    });
    functions.scalar("array_union(a, b)", "The distinct items of both.", |call| {
        let mut seen = KeySet::default();
        two_arrays(call)?.write(move |Items(a): Items, Items(b): Items, out: Slot| {
            write_distinct(a.iter().chain(b.iter()), &mut seen, out);
        })
    });
    functions.scalar("array_intersect(a, b)", "The distinct items of `a` that `b` has.", |call| filter_by(call, true));
    functions.scalar("array_except(a, b)", "The distinct items of `a` that `b` lacks.", |call| filter_by(call, false));
}

fn item_type<'a>(call: &Call<'a>) -> Result<&'a DataType> {
    call.arity(1..)?;
    match &call.arguments[0].data_type {
        DataType::Array(item) => Ok(item),
        DataType::Void => Ok(&DataType::String),
        _ => Err(call.wrong(0, "an array")),
    }
}

fn same_type<'a>(call: &Call<'a>) -> Result<Signature<'a>> {
    Ok(call.giving(DataType::array(item_type(call)?.clone())))
}

/// The signature for an array and a value that `meet` its items, and the array's type.
fn with_item<'a>(
    call: &Call<'a>,
    meet: fn(&DataType, &DataType) -> Option<DataType>,
) -> Result<(Signature<'a>, DataType)> {
    let item = meeting_type([item_type(call)?, call.exactly::<2>()?[1]], meet)?;
    let array = DataType::array(item.clone());
    Ok((call.taking([array.clone(), item]), array))
}

fn two_arrays<'a>(call: &Call<'a>) -> Result<Signature<'a>> {
    let array = meeting_type([&DataType::array(item_type(call)?.clone()), call.exactly::<2>()?[1]], common_type)?;
    Ok(call.taking([array.clone(), array.clone()]).giving(array))
}

fn present(items: ArrayValue<'_>) -> impl Iterator<Item = Value<'_>> {
    items.iter().filter(|item| !item.is_null())
}

fn position(Items(items): Items, wanted: Value) -> Option<usize> {
    items.iter().position(|item| compare(item, wanted).is_eq())
}

fn extreme(call: &Call, direction: fn(Ordering) -> Ordering) -> Result<Scalar> {
    call.giving(item_type(call)?.clone()).write(move |Items(items): Items, out: Slot| {
        present(items).max_by(|&a, &b| direction(compare(a, b))).map(|best| out.value(best))
    })
}

fn write_sorted(items: ArrayValue, order: &mut Vec<usize>, compare: impl Fn(Value, Value) -> Ordering, out: Slot) {
    order.clear();
    order.extend(0..items.len());
    order.sort_by(|&a, &b| compare(items.get(a), items.get(b)));
    write_array(out, order.iter().map(|&index| items.get(index)));
}

fn sort_by(call: &Call) -> Result<Scalar> {
    let DataType::Struct(fields) = item_type(call)? else { return Err(call.wrong(0, "an array of structs")) };
    let (count, mut keys, mut descending) = (call.arity(2..)?, Vec::new(), false);
    for index in 1..count {
        let name = call.constant(index).ok_or_else(|| call.wrong(index, "a constant string"))?.to_string();
        match (name.trim().to_lowercase().as_str(), fields.index_of(name.trim())) {
            (order @ ("asc" | "desc"), _) if index == count - 1 => descending = order == "desc",
            (_, Some(field)) => keys.push(field),
            _ => return Err(Error::invalid(format!("the structs have no field {name}"))),
        }
    }
    let mut order = Vec::new();
    same_type(call)?.variadic(move |values, out| {
        let Value::Array(items) = values[0] else { return };
        let by_keys = |a: Value, b: Value| match (a, b) {
            (Value::Struct(a), Value::Struct(b)) => {
                keys.iter().fold(Ordering::Equal, |order, &key| order.then_with(|| compare(a.get(key), b.get(key))))
            }
            _ => compare(a, b),
        };
        write_sorted(items, &mut order, |a, b| if descending { by_keys(b, a) } else { by_keys(a, b) }, out);
    })
}

fn write_distinct<'a>(items: impl Iterator<Item = Value<'a>>, seen: &mut KeySet, out: Slot) {
    seen.clear();
    write_array(out, items.filter(|&item| seen.insert(|keys| key::encode(item, keys)).1));
}

fn filter_by(call: &Call, shared: bool) -> Result<Scalar> {
    let (mut others, mut seen) = (KeySet::default(), KeySet::default());
    two_arrays(call)?.write(move |Items(a): Items, Items(b): Items, out: Slot| {
        others.clear();
        let mut number = |item| others.insert(|keys| key::encode(item, keys)).0;
        let in_b = b.iter().map(&mut number).max().map_or(0, |last| last + 1);
        write_distinct(a.iter().filter(|&item| (number(item) < in_b) == shared), &mut seen, out);
    })
}
