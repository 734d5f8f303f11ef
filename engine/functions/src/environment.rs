//! What a statement can ask about its surroundings.

use std::sync::Arc;

use hashbrown::HashSet;
use hivelet_serde::function::{Call, Functions, Scalar};
use hivelet_serde::{Column, DataType, Error, Result};

pub(crate) fn register(functions: &mut Functions) {
    let database = |call: &Call| constant(call, 0, &call.context.database);
    functions.scalar("current_database()", "The database in use.", database).alias("current_schema");
    let user = |call: &Call| constant(call, 0, &call.context.user);
    functions.scalar("current_user()", "Who runs the statement.", user).alias("logged_in_user");
    functions.scalar("version()", "The version of hivelet.", |call| {
        constant(call, 0, concat!(env!("CARGO_PKG_VERSION"), " hivelet"))
    });
    functions.scalar("typeof(x)", "The name of the argument's type.", |call| {
        constant(call, 1, &call.exactly::<1>()?[0].to_string())
    });
    functions.scalar("in_file(text, path)", "Whether the text is a whole line of a local file.", |call| {
        call.arity(2..=2)?;
        let path = call.constant(1).ok_or_else(|| call.wrong(1, "a constant string"))?.to_string();
        let content = std::fs::read(&path).map_err(|error| Error::from(error).in_file(&path))?;
        let lines = content.split_inclusive(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\n").unwrap_or(line));
        let lines: Arc<HashSet<Box<[u8]>>> =
            Arc::new(lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line).into()).collect());
        call.map(move |text: &[u8], _: &[u8]| lines.contains(text))
    });
}

fn constant(call: &Call, arity: usize, text: &str) -> Result<Scalar> {
    call.arity(arity..=arity)?;
    let text = Column::constant(text.into(), &DataType::String);
    Ok(Scalar::blocks(Vec::from_iter(call.types().cloned()), DataType::String, move |_, rows| text.repeat(0, rows)))
}
