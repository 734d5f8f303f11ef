//! What is known of a call before any row is read.

use std::ops::RangeBounds;

use crate::{Column, DataType, Error, Result, Timestamp, Value};

/// One argument of a call.
#[derive(Clone, Debug)]
pub struct Argument {
    /// Its type, before any conversion.
    pub data_type: DataType,
    /// Its value as a column of one row, if every row has the same.
    pub constant: Option<Column>,
}

impl From<DataType> for Argument {
    fn from(data_type: DataType) -> Self {
        Self { data_type, constant: None }
    }
}

impl From<Column> for Argument {
    fn from(constant: Column) -> Self {
        Self { data_type: constant.data_type().clone(), constant: Some(constant) }
    }
}

/// What a function may know of the statement that calls it.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// When the statement began, in UTC.
    pub now: Timestamp,
    /// The zone of `hive.local.time.zone`, or `None` for UTC.
    pub time_zone: Option<String>,
    /// The current database.
    pub database: String,
    /// Who runs the statement.
    pub user: String,
}

/// A call to bind.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// The arguments in order. `count(*)` has none.
    pub arguments: &'a [Argument],
    /// The statement around the call.
    pub context: &'a Context,
}

impl<'a> Call<'a> {
    /// How many arguments there are, if that is within `allowed`.
    pub fn arity(&self, allowed: impl RangeBounds<usize>) -> Result<usize> {
        match self.arguments.len() {
            count if allowed.contains(&count) => Ok(count),
            1 => Err(Error::invalid("it cannot take 1 argument")),
            count => Err(Error::invalid(format!("it cannot take {count} arguments"))),
        }
    }

    /// The types of the arguments.
    pub fn types(&self) -> impl DoubleEndedIterator<Item = &'a DataType> + ExactSizeIterator + Clone + use<'a> {
        self.arguments.iter().map(|argument| &argument.data_type)
    }

    /// The types of the arguments, if there are exactly `N`.
    pub fn exactly<const N: usize>(&self) -> Result<[&'a DataType; N]> {
        self.arity(N..=N)?;
        Ok(std::array::from_fn(|index| &self.arguments[index].data_type))
    }

    /// The value of the argument at `index`, if there is one and it is constant.
    pub fn constant(&self, index: usize) -> Option<Value<'a>> {
        Some(self.arguments.get(index)?.constant.as_ref()?.value(0))
    }

    /// The error for an argument that is not what the function `wants`, such as "an array".
    pub fn wrong(&self, index: usize, wants: &str) -> Error {
        let found = &self.arguments[index].data_type;
        Error::invalid(format!("argument {} must be {wants}, but is {found}", index + 1))
    }
}
