//! Reading the parts of nested values.

use arrow_array::UInt32Array;
use arrow_buffer::{BooleanBuffer, NullBuffer};
use hivelet_serde::function::{Call, Functions, Scalar, value_at};
use hivelet_serde::{Column, DataType, Error, Result, Slot, Value, Values, did_you_mean};

use super::{numbered, write_array, write_struct};
use crate::arguments::{entry_range, expand, validity};
use crate::operators::comparison::equal;
use crate::{comparison_type, key};

pub(super) fn register(functions: &mut Functions) {
    let description = "The item of an array at a position from 0, or the value of a map's key; else NULL.";
    functions.scalar("collection[key]", description, index).named("index");
    functions.scalar("size(collection)", "How many items or entries there are, or -1 for NULL.", |call| {
        let [DataType::Array(_) | DataType::Map(..) | DataType::Void] = call.exactly()? else {
            return Err(call.wrong(0, "an array or a map"));
        };
        Ok(Scalar::blocks([call.arguments[0].data_type.clone()], DataType::Int, |arguments, rows| {
            expand(&sizes(&arguments[0]), rows)
        }))
    });
    functions.scalar("map_keys(map)", "The keys, as an array.", |call| map_part(call, 0));
    functions.scalar("map_values(map)", "The values, as an array.", |call| map_part(call, 1));
    let description =
        "The alternative numbered `tag`, or a struct of them all. Those that the union does not hold are NULL.";
    functions.scalar("extract_union(union[, tag])", description, extract_union);
}

fn sizes(collections: &Column) -> Column {
    let mut sizes: Vec<_> = match collections.values() {
        Values::Array { offsets, .. } | Values::Map { offsets, .. } => {
            offsets.lengths().map(|len| len as i32).collect()
        }
        _ => vec![-1; collections.len()],
    };
    if let Some(valid) = collections.nulls() {
        (!valid.inner()).set_indices().for_each(|row| sizes[row] = -1);
    }
    Column::from_values(DataType::Int, sizes.len(), Values::I32(sizes.into()), None)
}

/// Binds `.name` for a struct, or for each struct of an array.
pub fn field(of: &DataType, name: &str) -> Result<Scalar> {
    match of {
        DataType::Struct(fields) => {
            let unknown = || Error::invalid(format!("{of} has no field {name}{}", did_you_mean(name, fields.names())));
            let index = fields.index_of(name).ok_or_else(unknown)?;
            Ok(Scalar::blocks([of.clone()], fields[index].data_type.clone(), move |arguments, rows| {
                expand(&member(&arguments[0], index), rows)
            }))
        }
        DataType::Array(item) => {
            let of_item = field(item, name)?;
            let result = DataType::array(of_item.result);
            Ok(Scalar::blocks([of.clone()], result.clone(), move |arguments, rows| {
                let arrays = &arguments[0];
                let Values::Array { offsets, items } = arrays.values() else { unreachable!("cast to an array") };
                let items = of_item.kernel.evaluate(std::slice::from_ref(items), items.len())?;
                let values = Values::Array { offsets: offsets.clone(), items };
                expand(&Column::from_values(result.clone(), arrays.len(), values, arrays.nulls().cloned()), rows)
            }))
        }
        _ => Err(Error::invalid(format!("{of} has no field {name}, as it is not a struct"))),
    }
}

/// A field of a column of structs, NULL wherever the struct is.
pub fn member(structs: &Column, index: usize) -> Column {
    let field = &structs.children()[index];
    let Some(outer) = structs.nulls() else { return field.clone() };
    let nulls = NullBuffer::union(Some(outer), field.nulls());
    Column::from_values(field.data_type().clone(), field.len(), field.values().clone(), nulls)
}

fn index(call: &Call) -> Result<Scalar> {
    match call.exactly()? {
        [array @ DataType::Array(item), _] => {
            Ok(Scalar::blocks([array.clone(), DataType::BigInt], (**item).clone(), |arguments, rows| {
                let item = |row| {
                    let position = usize::try_from(value_at(&arguments[1], row).as_i64()?).ok()?;
                    entry_range(&arguments[0], row).nth(position)
                };
                take_entries(&arguments[0].children()[0], (0..rows).map(item))
            }))
        }
        [DataType::Map(keys, values), given] => {
            let compared = comparison_type(keys, given).ok_or_else(|| call.wrong(1, &keys.to_string()))?;
            let types = [DataType::map(compared.clone(), (**values).clone()), compared];
            Ok(Scalar::blocks(types, (**values).clone(), look_up))
        }
        _ => Err(call.wrong(0, "an array or a map")),
    }
}

fn look_up(arguments: &[Column], rows: usize) -> Result<Column> {
    let ([maps, wanted], [keys, values]) = (arguments, arguments[0].children()) else {
        unreachable!("a map and a key")
    };
    let Values::Map { offsets, .. } = maps.values() else { unreachable!("cast to a map") };
    // A constant is compared with all keys in one pass, unless most of them belong to rows outside this block.
    if wanted.len() == 1 && !wanted.is_null(0) && keys.len() <= 2 * (offsets[maps.len()] - offsets[0]) as usize {
        let matches = &equal(keys, wanted, keys.len()) & &validity(keys, keys.len());
        let mut matches = matches.set_indices_u32().peekable();
        let entry = |row| {
            let entries = entry_range(maps, row);
            while matches.next_if(|&entry| entry < entries.start).is_some() {}
            matches.peek().copied().filter(|&entry| entry < entries.end)
        };
        return take_entries(values, (0..rows).map(entry));
    }
    let entry = |row| {
        let wanted = Some(value_at(wanted, row)).filter(|wanted| !wanted.is_null())?;
        entry_range(maps, row).find(|&entry| key::compare(keys.value(entry as usize), wanted).is_eq())
    };
    take_entries(values, (0..rows).map(entry))
}

/// The values at `entries`, and NULL for each `None`.
fn take_entries(values: &Column, entries: impl Iterator<Item = Option<u32>>) -> Result<Column> {
    let mut entries: Vec<_> = entries.map(|entry| entry.unwrap_or(u32::MAX)).collect();
    let found = BooleanBuffer::collect_bool(entries.len(), |row| entries[row] != u32::MAX);
    if !found.has_true() {
        return Ok(Column::all_null(values.data_type().clone(), entries.len()));
    }
    entries.iter_mut().for_each(|entry| *entry = if *entry == u32::MAX { 0 } else { *entry });
    values.take(&UInt32Array::new(entries.into(), Some(found.into())))
}

fn map_part(call: &Call, part: usize) -> Result<Scalar> {
    let [map @ DataType::Map(..)] = call.exactly()? else { return Err(call.wrong(0, "a map")) };
    call.giving(DataType::array(map.children()[part].clone())).write(move |map: Option<Value>, out: Slot| match map {
        Some(Value::Map(entries)) => out.value(Value::Array([entries.keys(), entries.values()][part])),
        _ => write_array(out, []),
    })
}

fn extract_union(call: &Call) -> Result<Scalar> {
    let count = call.arity(1..=2)?;
    let DataType::Union(alternatives) = &call.arguments[0].data_type else { return Err(call.wrong(0, "a union")) };
    if count == 1 {
        let result = DataType::Struct(numbered("tag_", 0, alternatives.iter().cloned()));
        return call.giving(result).write(|union: Value, out: Slot| {
            let Value::Union(union) = union else { return };
            write_struct(out, std::iter::repeat_n(Value::Null, union.tag()).chain([union.value()]));
        });
    }
    let tag = call.constant(1).and_then(|tag| usize::try_from(tag.as_i64()?).ok());
    let tag = tag
        .filter(|&tag| tag < alternatives.len())
        .ok_or_else(|| call.wrong(1, "the constant number of an alternative"))?;
    call.giving(alternatives[tag].clone()).write(move |union: Value, _: Value, out: Slot| match union {
        Value::Union(union) if union.tag() == tag => out.value(union.value()),
        _ => {}
    })
}
