//! Text formats, through the core's scan and write drivers.

mod container;
mod reading;
mod support;
mod writing;
