//! Properties that recorded scripts cannot cover. Hive's own answers are in `tests/conformance/functions`.

mod aggregates;
mod manual;
mod scalars;

use hivelet_serde::function::{Argument, Call, Context, Function, Functions};
use hivelet_serde::testing::Generator;
use hivelet_serde::{Column, DataType, Field, Result, Value};

use crate::cast_column;

fn functions() -> Functions {
    let mut functions = Functions::default();
    crate::register(&mut functions);
    functions
}

/// Values of one type, with NULLs and limits among them.
fn column(generator: &mut Generator, data_type: &str, rows: usize) -> Column {
    let schema = vec![Field::new("x", data_type.parse().unwrap())].into();
    generator.block(&schema, rows, |_| true).into_columns().remove(0)
}

fn constant<'a>(value: impl Into<Value<'a>>, data_type: DataType) -> Column {
    Column::constant(value.into(), &data_type)
}

/// Binds a call in which the columns of one row are constants.
fn bind<T>(function: &Function, columns: &[Column], how: fn(&Function, &Call) -> Result<T>) -> Result<T> {
    let argument = |column: &Column| match column.len() {
        1 => Argument::from(column.clone()),
        _ => Argument::from(column.data_type().clone()),
    };
    how(function, &Call { arguments: &Vec::from_iter(columns.iter().map(argument)), context: &Context::default() })
}

fn cast_all(columns: &[Column], types: &[DataType]) -> Result<Vec<Column>> {
    columns.iter().zip(types).map(|(column, to)| cast_column(column, to)).collect()
}

fn evaluate(function: &Function, columns: &[Column], rows: usize) -> Result<Column> {
    let bound = bind(function, columns, Function::bind_scalar)?;
    let result = bound.kernel.evaluate(&cast_all(columns, &bound.arguments)?, rows)?;
    assert_eq!((result.data_type(), result.len()), (&bound.result, rows), "{}", function.name);
    Ok(result)
}

fn printed(column: &Column) -> Vec<String> {
    column.iter().map(|value| value.to_string()).collect()
}
