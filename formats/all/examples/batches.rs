//! `batches IN [COLUMNS]`: reads any file as Arrow record batches, and prints how many rows they have.

use hivelet_formats::{Input, Result};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let input = match &arguments[..] {
        [input] => Input::path(input),
        [input, columns] => Input::path(input).schema(columns.parse()?),
        _ => return Err(hivelet_formats::Error::invalid("usage: batches IN [COLUMNS]")),
    };
    let rows: usize = input.open()?.batches().map(|batch| Ok(batch?.num_rows())).sum::<Result<_>>()?;
    println!("{rows}");
    Ok(())
}
