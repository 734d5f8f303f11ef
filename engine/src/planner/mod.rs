//! From a parsed query to a plan.

mod metadata;

pub use metadata::{ChoosePartitions, ListFiles, Metadata, Relation, Table, View};
