//! Tests that span hivelet's crates.
