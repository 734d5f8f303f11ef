//! A small HiveQL engine over pluggable SerDes.

pub mod execution;
pub mod plan;
pub mod planner;
