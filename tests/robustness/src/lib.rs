//! What hivelet's parsers must do with any bytes. The fuzzers in `fuzz/` and this package's tests share these checks.

mod cases;
mod languages;
mod memory;
mod reading;

pub use cases::{Case, cases};
pub use memory::with_peak_memory;
pub use reading::{Rows, check, read, read_with_no_ddl};

/// An input of a few kilobytes may take no more memory than this.
pub const MEMORY_CAP: usize = 256 << 20;

/// Runs the fuzz target of this name. For a file format, the input's first byte picks a table and a way to read it.
///
/// # Panics
/// If the input shows a fault.
pub fn fuzz(target: &str, input: &[u8]) {
    let ((), peak) = with_peak_memory(|| match (target, input) {
        ("hiveql", _) => languages::hiveql(input),
        ("types", _) => languages::types(input),
        ("xpath", _) => languages::xpath(input),
        ("patterns", _) => languages::patterns(input),
        ("inference", file) => drop(read_with_no_ddl("data", file)),
        (_, []) => {}
        (_, [choice, file @ ..]) => {
            let own: Vec<_> = cases().iter().filter(|case| case.target == target).collect();
            check(own[usize::from(choice / 4) % own.len()], choice % 4, file);
        }
    });
    // A short pattern may rightly compile to 64 MiB, and takes several times that on the way.
    let cap = if target == "patterns" { 2 * MEMORY_CAP } else { MEMORY_CAP };
    assert!(peak <= cap, "{} bytes of input took {peak} bytes of memory", input.len());
}
