//! The Parquet schema of a table.

use std::sync::Arc;

use hivelet_serde::{DataType, Dialect, Error, Field, Result, TableDef};
use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::failed;

const INT64_TIMESTAMPS: &str = "hive.parquet.write.int64.timestamp";
pub const TIMESTAMP_UNIT: &str = "hive.parquet.timestamp.time.unit";

/// A primitive value somewhere in a row.
pub struct Leaf {
    /// The column, then which child to take at each step.
    pub path: Vec<usize>,
    /// For a 64-bit timestamp, the nanoseconds in its unit.
    pub time_unit: Option<i64>,
}

pub fn build(table: &TableDef, dialect: Dialect) -> Result<(SchemaDescriptor, Vec<Leaf>)> {
    let unit = match table.option(TIMESTAMP_UNIT).map(|unit| unit.trim().to_ascii_lowercase()).as_deref() {
        Some("millis") => (TimeUnit::MILLIS, 1_000_000),
        Some("micros") | None => (TimeUnit::MICROS, 1_000),
        Some("nanos") => (TimeUnit::NANOS, 1),
        Some(other) => {
            return Err(Error::invalid(format!("{TIMESTAMP_UNIT} is '{other}', not millis, micros or nanos")));
        }
    };
    let is_int64 = table.flag(INT64_TIMESTAMPS).unwrap_or(dialect == Dialect::Standard);
    let mut builder = Builder { dialect, unit: is_int64.then_some(unit), path: Vec::new(), leaves: Vec::new() };
    let root =
        Type::group_type_builder("schema").with_fields(builder.fields(&table.schema)?).build().map_err(failed)?;
    Ok((SchemaDescriptor::new(Arc::new(root)), builder.leaves))
}

struct Builder {
    dialect: Dialect,
    unit: Option<(TimeUnit, i64)>,
    path: Vec<usize>,
    leaves: Vec<Leaf>,
}

impl Builder {
    fn fields(&mut self, fields: &[Field]) -> Result<Vec<TypePtr>> {
        if fields.is_empty() {
            return Err(Error::unsupported("Parquet cannot hold a row or a STRUCT that has no fields"));
        }
        let is_top = self.path.is_empty();
        let child = |(index, Field { name, data_type }): (usize, &Field)| {
            self.child(index, name, data_type, Repetition::OPTIONAL)
                .map_err(|error| if is_top { error.in_column(name) } else { error })
        };
        fields.iter().enumerate().map(child).collect()
    }

    fn child(&mut self, index: usize, name: &str, data_type: &DataType, repetition: Repetition) -> Result<TypePtr> {
        self.path.push(index);
        let built = match data_type {
            DataType::Struct(fields) => group(name, repetition, None, self.fields(fields)?),
            DataType::Array(item) => {
                let items = group(
                    "list",
                    Repetition::REPEATED,
                    None,
                    vec![self.child(0, "element", item, Repetition::OPTIONAL)?],
                )?;
                group(name, repetition, Some(LogicalType::List), vec![items])
            }
            DataType::Map(key, value) => {
                let pair = vec![
                    self.child(0, "key", key, Repetition::REQUIRED)?,
                    self.child(1, "value", value, Repetition::OPTIONAL)?,
                ];
                group(
                    name,
                    repetition,
                    Some(LogicalType::Map),
                    vec![group("key_value", Repetition::REPEATED, None, pair)?],
                )
            }
            _ => self.primitive(name, data_type, repetition),
        };
        self.path.pop();
        built
    }

    fn primitive(&mut self, name: &str, data_type: &DataType, repetition: Repetition) -> Result<TypePtr> {
        let of = |physical| Type::primitive_type_builder(name, physical).with_repetition(repetition);
        let annotated = |physical, logical| of(physical).with_logical_type(Some(logical));
        let unit = self.unit.filter(|_| *data_type == DataType::Timestamp);
        let builder = match *data_type {
            DataType::Void => annotated(Physical::INT32, LogicalType::Unknown),
            DataType::Boolean => of(Physical::BOOLEAN),
            DataType::TinyInt => annotated(Physical::INT32, LogicalType::integer(8, true)),
            DataType::SmallInt => annotated(Physical::INT32, LogicalType::integer(16, true)),
            DataType::Int => of(Physical::INT32),
            DataType::BigInt => of(Physical::INT64),
            DataType::Float => of(Physical::FLOAT),
            DataType::Double => of(Physical::DOUBLE),
            DataType::String | DataType::Char(_) | DataType::Varchar(_) => {
                annotated(Physical::BYTE_ARRAY, LogicalType::String)
            }
            DataType::Binary => of(Physical::BYTE_ARRAY),
            DataType::Date => annotated(Physical::INT32, LogicalType::Date),
            DataType::Timestamp => match unit {
                Some((unit, _)) => annotated(Physical::INT64, LogicalType::timestamp(false, unit)),
                None => of(Physical::INT96),
            },
            DataType::Decimal { precision, scale } => {
                let bits = hivelet_serde::scalar::pow10(precision).ilog2() + 2;
                let builder = match (self.dialect, precision) {
                    (Dialect::Standard, ..=9) => of(Physical::INT32),
                    (Dialect::Standard, ..=18) => of(Physical::INT64),
                    _ => of(Physical::FIXED_LEN_BYTE_ARRAY).with_length(bits.div_ceil(8) as i32),
                };
                let (precision, scale) = (precision.into(), scale.into());
                builder
                    .with_logical_type(Some(LogicalType::decimal(scale, precision)))
                    .with_precision(precision)
                    .with_scale(scale)
            }
            _ => return Err(Error::unsupported(format!("Parquet has no type for {data_type}"))),
        };
        self.leaves.push(Leaf { path: self.path.clone(), time_unit: unit.map(|(_, nanos)| nanos) });
        builder.build().map(Arc::new).map_err(failed)
    }
}

fn group(name: &str, repetition: Repetition, logical: Option<LogicalType>, fields: Vec<TypePtr>) -> Result<TypePtr> {
    let builder = Type::group_type_builder(name).with_repetition(repetition).with_logical_type(logical);
    builder.with_fields(fields).build().map(Arc::new).map_err(failed)
}
