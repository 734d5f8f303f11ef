//! Tests that span hivelet's crates.

mod allocations;
mod command_line;
mod conformance;
mod round_trips;
mod sandbox;
