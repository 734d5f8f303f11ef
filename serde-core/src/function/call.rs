//! What is known of a call before any row is read.

use std::ops::RangeBounds;

use super::{Fixed, Inputs, MapFn, Outcome, Scalar, TextFn};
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

    /// Names the types to cast the arguments to, where those of the Rust function do not settle them.
    pub fn taking(&self, types: impl IntoIterator<Item = DataType>) -> Signature<'a> {
        Signature { arguments: Some(types.into_iter().collect()), ..self.signature() }
    }

    /// Names the type of the result.
    pub fn giving(&self, result: DataType) -> Signature<'a> {
        self.signature().giving(result)
    }

    /// Short for [`Signature::map`].
    pub fn map<I: Inputs, R: Outcome<Value: Fixed>>(&self, function: impl MapFn<I, R>) -> Result<Scalar> {
        self.signature().map(function)
    }

    /// Short for [`Signature::text`].
    pub fn text<I: Inputs, R: Outcome<Value = ()>>(&self, function: impl TextFn<I, R>) -> Result<Scalar> {
        self.signature().text(function)
    }

    /// Short for [`Signature::append`].
    pub fn append<I: Inputs, R: Outcome<Value = ()>>(&self, function: impl TextFn<I, R>) -> Result<Scalar> {
        self.signature().append(function)
    }

    fn signature(&self) -> Signature<'a> {
        Signature { call: *self, arguments: None, result: None }
    }
}

/// A call and the types chosen for it, ready to take a function of one row.
pub struct Signature<'a> {
    call: Call<'a>,
    arguments: Option<Vec<DataType>>,
    result: Option<DataType>,
}

impl Signature<'_> {
    /// Names the type of the result.
    pub fn giving(self, result: DataType) -> Self {
        Self { result: Some(result), ..self }
    }

    /// The types of the arguments and the result, for a function that takes `I` and by default gives `result`.
    pub(super) fn settle<I: Inputs>(self, result: DataType) -> Result<(Vec<DataType>, DataType)> {
        let count = self.call.arity(I::ARITY)?;
        let mut arguments = self.arguments.unwrap_or_else(|| I::types(self.call.arguments));
        arguments.truncate(count);
        Ok((arguments, self.result.unwrap_or(result)))
    }

    /// The same for a function of any number of values.
    pub(super) fn settle_variadic(self) -> (Vec<DataType>, DataType) {
        let arguments = self.arguments.unwrap_or_else(|| self.call.types().cloned().collect());
        (arguments, self.result.unwrap_or(DataType::String))
    }
}
