//! The `hivelet` command, for the tests to run.

include!("../cli/src/main.rs");
