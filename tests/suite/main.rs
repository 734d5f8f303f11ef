//! Tests that span hivelet's crates.

mod allocations;
mod command_line;
mod conformance;
mod execution;
mod plugins;
mod round_trips;
mod sandbox;
mod time_zones;
