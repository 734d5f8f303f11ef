//! Table functions that take collections and lists of arguments apart.

use arrow_array::UInt32Array;
use hivelet_serde::function::{Call, Functions, Table};
use hivelet_serde::{Block, Column, DataType, Error, Field, Result, Values};

use crate::arguments::{constant_count, entry_range};
use crate::coerce::meeting_type;
use crate::collections::numbered;
use crate::{common_type, member};

/// The most rows that `replicate_rows` or `stack` makes of one row.
const MAX_ROWS: usize = 1 << 24;

pub(crate) fn register(functions: &mut Functions) {
    functions.table(
        "explode(collection)",
        "A row for each item of an array, or each key and value of a map.",
        |call| unnest(call, entry_columns(call, "col")?, |collection, _| Ok(collection)),
    );
    functions.table("posexplode(collection)", "Like `explode`, after a column of positions from 0.", |call| {
        let mut columns = entry_columns(call, "val")?;
        columns.insert(0, Field::new("pos", DataType::Int));
        unnest(call, columns, |mut columns, sources| {
            let positions = sources.chunk_by(|a, b| a == b).flat_map(|run| 0..run.len() as i32).collect();
            columns.insert(0, Column::from_values(DataType::Int, sources.len(), Values::I32(positions), None));
            Ok(columns)
        })
    });
    functions.table("inline(structs)", "A row for each struct of an array, with a column for each field.", |call| {
        let DataType::Array(item) = call.exactly::<1>()?[0] else { return Err(call.wrong(0, "an array of structs")) };
        let DataType::Struct(fields) = &**item else { return Err(call.wrong(0, "an array of structs")) };
        unnest(call, fields.to_vec(), |items, _| {
            Ok((0..items[0].children().len()).map(|index| member(&items[0], index)).collect())
        })
    });
    functions.table("stack(n, x, ...)", "The other arguments, dealt into `n` rows.", stack);
    functions.table("replicate_rows(n, x, ...)", "`n` copies of all the arguments.", |call| {
        call.arity(2..)?;
        let types: Vec<_> = [DataType::BigInt].into_iter().chain(call.types().skip(1).cloned()).collect();
        call.taking(types.clone()).generate(numbered("col", 0, types), |values, out| {
            let copies = usize::try_from(values[0].as_i64().unwrap_or(0)).unwrap_or(0);
            check_rows(copies)?;
            (0..copies).for_each(|_| out.push(values.iter().copied()));
            Ok(())
        })
    });
}

fn check_rows(rows: usize) -> Result<()> {
    if rows > MAX_ROWS {
        return Err(Error::limit(format!("replicate_rows and stack make at most {MAX_ROWS} rows of one")));
    }
    Ok(())
}

fn entry_columns(call: &Call, item_name: &str) -> Result<Vec<Field>> {
    let names = match call.exactly::<1>()?[0] {
        DataType::Array(_) => &[item_name][..],
        DataType::Map(..) if item_name == "val" => &["key", "val"],
        DataType::Map(..) => &["key", "value"],
        _ => return Err(call.wrong(0, "an array or a map")),
    };
    Ok(names.iter().zip(call.arguments[0].data_type.children()).map(|(name, t)| Field::new(*name, t.clone())).collect())
}

/// Gives `arrange` the items, or the keys and values, of all rows, and the row of each.
fn unnest(call: &Call, columns: Vec<Field>, arrange: fn(Vec<Column>, &[u32]) -> Result<Vec<Column>>) -> Result<Table> {
    Ok(Table::blocks([call.arguments[0].data_type.clone()], columns.into(), move |arguments, rows| {
        let collection = &arguments[0];
        let (mut items, mut sources) = (Vec::new(), Vec::new());
        for row in 0..rows {
            items.extend(entry_range(collection, row));
            sources.resize(items.len(), row as u32);
        }
        let is_run =
            collection.len() == rows && items.last().is_some_and(|last| (last - items[0]) as usize == items.len() - 1);
        let items = UInt32Array::from(items);
        let pick =
            |all: &Column| if is_run { Ok(all.slice(items.value(0) as usize, items.len())) } else { all.take(&items) };
        let columns = arrange(collection.children().iter().map(pick).collect::<Result<_>>()?, &sources)?;
        Ok((Block::new(columns, sources.len()), sources))
    }))
}

fn stack(call: &Call) -> Result<Table> {
    let (count, rows) = (call.arity(2..)? - 1, constant_count(call, 0)?);
    check_rows(rows)?;
    let width = count.div_ceil(rows);
    let column_type = |column| meeting_type(call.types().skip(1 + column).step_by(width), common_type);
    let types = (0..width).map(column_type).collect::<Result<Vec<_>>>()?;
    let arguments = [DataType::Int].into_iter().chain(types.iter().cloned().cycle().take(count));
    call.taking(arguments).generate(numbered("col", 0, types.clone()), move |values, out| {
        (0..rows).for_each(|row| out.push(values.iter().skip(1 + row * width).copied()));
    })
}
