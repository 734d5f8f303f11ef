//! A small HiveQL engine over pluggable SerDes. It knows no format: a [`Session`] finds them in a registry.
//!
//! ```
//! let mut registry = hivelet_serde::Registry::new();
//! hivelet_text::register(&mut registry);
//!
//! let warehouse = tempfile::tempdir()?;
//! let mut session = hivelet_engine::Session::new(registry, &warehouse)?;
//! session.query("CREATE TABLE birds (name STRING, grams INT); INSERT INTO birds VALUES ('wren', 9), ('kite', 900)")?;
//! let rows = session.query("SELECT upper(name), grams FROM birds WHERE grams < 100")?;
//! assert_eq!(rows.to_string(), "WREN\t9\n");
//! # Ok::<(), hivelet_serde::Error>(())
//! ```

#![warn(missing_docs)]

mod catalog;
pub mod execution;
pub mod plan;
pub mod planner;
mod session;
mod statements;
#[cfg(test)]
mod tests;
mod warehouse;

pub use hivelet_parser::is_complete;
pub use session::{Control, Output, Progress, Query, Rows, Session, Summary};
pub use warehouse::TrashEntry;
