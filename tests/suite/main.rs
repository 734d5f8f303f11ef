//! Tests that span hivelet's crates.

mod allocations;
mod command_line;
mod conformance;
mod execution;
mod faults;
mod files;
mod limits;
mod plugins;
mod processes;
mod right_answers;
mod round_trips;
mod sandbox;
mod shares;
mod stored_warehouse;
mod text_stays_text;
mod time_zones;
