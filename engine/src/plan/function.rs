//! Bound functions that know their names.

use std::ops::Deref;
use std::sync::Arc;

use hivelet_serde::function;

/// A bound function and its name. Two with one name do the same to the same arguments, so they compare equal.
#[derive(Clone, Debug)]
pub struct Named<B> {
    /// The function's main name, or `cast`.
    pub name: Arc<str>,
    /// Its types and code.
    pub bound: B,
}

/// A function, operator or cast.
pub type Scalar = Named<function::Scalar>;
/// An aggregate function.
pub type AggregateFunction = Named<function::Aggregate>;
/// A window function, or an aggregate over a frame.
pub type WindowFunction = Named<function::Window>;
/// A table function.
pub type TableFunction = Named<function::Table>;

impl<B> Named<B> {
    /// Gives `bound` its name.
    pub fn new(name: &str, bound: B) -> Self {
        Self { name: name.into(), bound }
    }
}

impl<B> Deref for Named<B> {
    type Target = B;

    fn deref(&self) -> &B {
        &self.bound
    }
}

impl<B> PartialEq for Named<B> {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
