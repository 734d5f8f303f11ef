//! A small HiveQL engine over pluggable SerDes.

pub mod plan;
pub mod planner;
