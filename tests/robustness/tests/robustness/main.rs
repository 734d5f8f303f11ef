//! Damaged files, files past a limit, and inputs of the fuzz targets that once showed a fault.

mod damage;
mod growth;
mod limits;
mod regressions;

use hivelet_serde::{Table, TableDef};

fn table(format: &str, columns: &str, properties: &[(&str, &str)]) -> Table {
    let registry = hivelet_formats::registry();
    let stored = registry.stored_as(format, columns.parse().unwrap()).unwrap();
    registry.resolve(&TableDef { properties: properties.iter().copied().collect(), ..stored }).unwrap()
}
