//! Building nested values.

use hivelet_serde::function::{Call, Functions, Scalar};
use hivelet_serde::{Column, DataType, Error, Field, Result, Schema, Value, Values};

use super::{numbered, write_array};
use crate::arguments::expand;
use crate::coerce::meeting_type;
use crate::limits::copying;

use crate::{common_type, key};

pub(super) fn register(functions: &mut Functions) {
    functions.scalar("array(x, ...)", "An array of the arguments.", |call| {
        let item = item_type(call.types())?;
        let signature = call.taking(vec![item.clone(); call.arguments.len()]).giving(DataType::array(item));
        signature.variadic(|values, out| write_array(out, values.iter().copied())).map(copying)
    });
    functions
        .scalar("map(key, value, ...)", "A map. A repeated key takes its last value.", |call| map(call).map(copying));
    functions.scalar("struct(x, ...)", "A struct with the fields `col1`, `col2` and so on.", |call| {
        Ok(assemble(call, numbered("col", 1, call.types().cloned()), 1))
    });
    functions.scalar("named_struct(name, x, ...)", "A struct with the given fields.", |call| {
        let field = |index| {
            let name = call.constant(index).and_then(|name| name.as_bytes());
            let name = String::from_utf8_lossy(name.ok_or_else(|| call.wrong(index, "a constant string"))?);
            Ok(Field::new(name.to_lowercase(), call.arguments[index + 1].data_type.clone()))
        };
        Ok(assemble(call, (0..pairs(call)?).map(|pair| field(2 * pair)).collect::<Result<_>>()?, 2))
    });
    functions.scalar("create_union(tag, x, ...)", "A union that holds the argument numbered `tag`, from 0.", |call| {
        call.arity(2..=128)?;
        let alternatives = call.types().skip(1).cloned();
        let signature = call.taking([DataType::Int].into_iter().chain(alternatives.clone()));
        signature.giving(DataType::Union(alternatives.collect())).variadic(|values, out| {
            match values[0].as_i64().map(|tag| tag as usize) {
                Some(tag) if tag < values.len() - 1 => out.alternative(tag).value(values[tag + 1]),
                Some(_) => return Err(Error::invalid(format!("create_union: there is no alternative {}", values[0]))),
                None => {}
            }
            Ok(())
        })
    });
}

/// Items of no type at all are strings.
fn item_type<'a>(types: impl Iterator<Item = &'a DataType>) -> Result<DataType> {
    meeting_type(types, common_type).map(|item| if item == DataType::Void { DataType::String } else { item })
}

fn pairs(call: &Call) -> Result<usize> {
    let count = call.arguments.len();
    count.is_multiple_of(2).then_some(count / 2).ok_or_else(|| Error::invalid("the arguments must come in pairs"))
}

fn map(call: &Call) -> Result<Scalar> {
    let (keys, values) = (item_type(call.types().step_by(2))?, item_type(call.types().skip(1).step_by(2))?);
    if keys.is_nested() {
        return Err(call.wrong(0, "of a primitive type"));
    }
    let types = [keys.clone(), values.clone()].into_iter().cycle().take(2 * pairs(call)?);
    call.taking(types).giving(DataType::map(keys, values)).variadic(|values, out| {
        let (pairs, mut entries) = (values.as_chunks::<2>().0, out.map());
        for (index, &[key, _]) in pairs.iter().enumerate() {
            let same = |pair: &&[Value; 2]| key::compare(pair[0], key).is_eq();
            if let (None, Some(last)) = (pairs[..index].iter().find(same), pairs.iter().rfind(same)) {
                let (key_slot, value_slot) = entries.push();
                key_slot.value(key);
                value_slot.value(last[1]);
            }
        }
    })
}

/// A struct whose fields are every `step`th argument, with no copy.
fn assemble(call: &Call, fields: Schema, step: usize) -> Scalar {
    let result = DataType::Struct(fields);
    Scalar::blocks(Vec::from_iter(call.types().cloned()), result.clone(), move |arguments, rows| {
        let fields = arguments.iter().skip(step - 1).step_by(step).map(|field| expand(field, rows));
        Ok(Column::from_values(result.clone(), rows, Values::Struct(fields.collect::<Result<_>>()?), None))
    })
}
