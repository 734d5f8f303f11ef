//! `hivelet cat`.

use hivelet_serde::parallel::{self, available_threads};
use hivelet_serde::{DataFile, Error, ReadRequest, Registry, Result, Scan};

use crate::arguments::Cat;
use crate::console::say;
use crate::print::{Printer, Style};

pub fn run(arguments: &Cat, registry: &Registry) -> Result<()> {
    let file = DataFile::local(&arguments.path)?;
    let unknown = || Error::invalid("the file does not say what its format and columns are").in_file(file.name());
    let description = registry.describe(&file.open()?)?.ok_or_else(unknown)?;
    let table = registry.resolve(&description.table).map_err(|error| error.in_file(file.name()))?;
    let mut printer = Printer::new(&Style::choose(arguments.to.as_deref(), registry)?, table.schema(), false)?;
    let scan = Scan::new([file], ReadRequest::new(table));
    parallel::for_each(&scan, available_threads(), |block| printer.print(block))?;
    printer.finish()?;
    scan.bad_values().iter().for_each(|bad| say(format_args!("note: {bad}")));
    Ok(())
}
