//! Stand-ins for the core's bound functions and resolved formats.

/// A bound scalar function.
#[derive(Clone, Debug, PartialEq)]
pub struct Scalar;
/// A bound aggregate function.
#[derive(Clone, Debug, PartialEq)]
pub struct AggregateFunction;
/// A bound window function.
#[derive(Clone, Debug, PartialEq)]
pub struct WindowFunction;
/// A bound table function.
#[derive(Clone, Debug, PartialEq)]
pub struct TableFunction;
/// A resolved format.
#[derive(Clone, Debug)]
pub struct TableFormat;
