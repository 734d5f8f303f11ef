//! Damaged files, files past a limit, and the inputs with which the fuzzers once found a fault.

mod damage;
mod growth;
mod limits;

use hivelet_serde::{Table, TableDef};

fn table(format: &str, columns: &str, properties: &[(&str, &str)]) -> Table {
    let registry = hivelet_formats::registry();
    let stored = registry.stored_as(format, columns.parse().unwrap()).unwrap();
    registry.resolve(&TableDef { properties: properties.iter().copied().collect(), ..stored }).unwrap()
}
