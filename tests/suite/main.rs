//! Tests that span hivelet's crates.

mod allocations;
mod command_line;
mod conformance;
mod execution;
mod files;
mod plugins;
mod processes;
mod right_answers;
mod round_trips;
mod sandbox;
mod shares;
mod stored_warehouse;
mod time_zones;
