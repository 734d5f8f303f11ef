//! `convert IN OUT [COLUMNS]`: writes any file in the format of OUT's extension.

use hivelet_formats::{Input, Output, Result};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (input, output) = match &arguments[..] {
        [input, output] => (Input::path(input), output),
        [input, output, columns] => (Input::path(input).schema(columns.parse()?), output),
        _ => return Err(hivelet_formats::Error::invalid("usage: convert IN OUT [COLUMNS]")),
    };
    input.open()?.write_to(Output::path(output)).map(drop)
}
