//! Rows as Python's own values.

use std::sync::{Mutex, PoisonError};

use hivelet_serde::scalar::{NANOS_PER_DAY, NANOS_PER_SECOND};
use hivelet_serde::{Block, Error, Location, Schema, Value};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDate, PyDateTime, PyDelta, PyDict, PyList, PyTuple, PyType};

use crate::errors::raise;
use crate::feed::Feed;
use crate::source::Source;

/// An iterator of tuples.
#[pyclass(module = "hivelet._hivelet")]
pub struct Rows {
    feed: Mutex<Feed<Block>>,
    schema: Schema,
    block: Block,
    /// How many rows of `block` have been given, and how many in all.
    at: usize,
    given: u64,
}

enum Failure {
    Python(PyErr),
    Unfit(String),
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl Rows {
    pub fn start(source: Source) -> PyResult<Self> {
        let schema = source.schema().clone();
        let feed = Mutex::new(Feed::start(source, std::thread::current().id(), Ok)?);
        Ok(Self { feed, schema, block: Block::default(), at: 0, given: 0 })
    }
}

#[pymethods]
impl Rows {
    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
        while self.at == self.block.len() {
            let feed = self.feed.get_mut().unwrap_or_else(PoisonError::into_inner);
            let Some(block) = py.detach(|| feed.next())? else { return Ok(None) };
            (self.block, self.at) = (block, 0);
        }
        let row = self.block.row(self.at);
        (self.at, self.given) = (self.at + 1, self.given + 1);
        let cell = |(value, name): (Value<'_>, &str)| {
            object(py, value).map_err(|failure| match failure {
                Failure::Python(error) => error,
                Failure::Unfit(cause) => {
                    raise(Error::unrepresentable(cause).at(Location::Row(self.given)).in_column(name))
                }
            })
        };
        PyTuple::new(py, row.values().zip(self.schema.names()).map(cell).collect::<PyResult<Vec<_>>>()?).map(Some)
    }
}

fn object<'py>(py: Python<'py>, value: Value<'_>) -> Result<Bound<'py, PyAny>, Failure> {
    static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let micros = |nanos: i128| match nanos.rem_euclid(NANOS_PER_SECOND.into()) as u32 {
        nanos if nanos % 1000 == 0 => Ok(nanos / 1000),
        _ => Err(Failure::Unfit(format!(
            "{value} is finer than Python's microseconds; read it as a STRING, or through Arrow with time_unit=\"ns\""
        ))),
    };
    let made = match value {
        Value::Null => return Ok(py.None().into_bound(py)),
        Value::Boolean(flag) => flag.into_bound_py_any(py),
        Value::TinyInt(_) | Value::SmallInt(_) | Value::Int(_) | Value::BigInt(_) => {
            value.as_i64().into_bound_py_any(py)
        }
        Value::Float(number) => number.into_bound_py_any(py),
        Value::Double(number) => number.into_bound_py_any(py),
        Value::Decimal(number) => {
            DECIMAL.import(py, "decimal", "Decimal")?.call1((format!("{}e-{}", number.unscaled, number.scale),))
        }
        Value::String(_) | Value::Char(_) => {
            let not_utf8 =
                |_| Failure::Unfit("the string is not UTF-8; give its encoding, or cast it to BINARY".into());
            str::from_utf8(value.as_bytes().unwrap_or_default()).map_err(not_utf8)?.into_bound_py_any(py)
        }
        Value::Binary(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
        Value::Date(date) => {
            let (year, month, day) = date.ymd();
            PyDate::new(py, year, month as u8, day as u8).map(Bound::into_any)
        }
        Value::Timestamp(time) => {
            let ((year, month, day), (hour, minute, second)) = (time.date().ymd(), time.hms());
            let [month, day, hour, minute, second] = [month, day, hour, minute, second].map(|part| part as u8);
            PyDateTime::new(py, year, month, day, hour, minute, second, micros(time.0)?, None).map(Bound::into_any)
        }
        Value::IntervalYearMonth(months) => months.0.into_bound_py_any(py),
        Value::IntervalDayTime(span) => {
            let days = i32::try_from(span.0.div_euclid(NANOS_PER_DAY.into())).unwrap_or(i32::MAX);
            let seconds = span.0.rem_euclid(NANOS_PER_DAY.into()) as i64 / NANOS_PER_SECOND;
            PyDelta::new(py, days, seconds as i32, micros(span.0)? as i32, false).map(Bound::into_any)
        }
        Value::Array(items) => {
            let items = items.iter().map(|item| object(py, item)).collect::<Result<Vec<_>, _>>()?;
            PyList::new(py, items).map(Bound::into_any)
        }
        Value::Map(entries) => return dictionary(py, entries.iter()),
        Value::Struct(members) => return dictionary(py, members.fields().names().map(Value::from).zip(members.iter())),
        Value::Union(choice) => (choice.tag(), object(py, choice.value())?).into_bound_py_any(py),
    };
    Ok(made?)
}

/// As in Hive, the first of two equal keys wins.
fn dictionary<'py, 'a>(
    py: Python<'py>,
    entries: impl Iterator<Item = (Value<'a>, Value<'a>)>,
) -> Result<Bound<'py, PyAny>, Failure> {
    let dictionary = PyDict::new(py);
    for (key, value) in entries {
        let key = object(py, key)?;
        if !dictionary.contains(&key)? {
            dictionary.set_item(key, object(py, value)?)?;
        }
    }
    Ok(dictionary.into_any())
}
