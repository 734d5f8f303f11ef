//! Hive's types and schemas.

mod parse;
pub(crate) mod physical;
pub(crate) mod widen;

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::{Error, Result};

/// The deepest that types may nest.
pub const MAX_NESTING: usize = 100;

/// A Hive type. Parses from and prints as Hive's type string, such as `map<string,decimal(7,2)>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DataType {
    /// The type of a bare `NULL`.
    Void,
    /// `BOOLEAN`.
    Boolean,
    /// An 8-bit integer.
    TinyInt,
    /// A 16-bit integer.
    SmallInt,
    /// A 32-bit integer.
    Int,
    /// A 64-bit integer.
    BigInt,
    /// A 32-bit floating-point number.
    Float,
    /// A 64-bit floating-point number.
    Double,
    /// An exact number of at most 38 digits.
    Decimal {
        /// How many digits there are in all.
        precision: u8,
        /// How many of them follow the point.
        scale: u8,
    },
    /// Bytes that are meant to be UTF-8, but need not be.
    String,
    /// A string of at most this many characters, padded with spaces.
    Char(u8),
    /// A string of at most this many characters.
    Varchar(u16),
    /// Bytes.
    Binary,
    /// A day in the proleptic Gregorian calendar.
    Date,
    /// A wall-clock time to the nanosecond, with no zone.
    Timestamp,
    /// A count of months. Only expressions have this type.
    IntervalYearMonth,
    /// A count of nanoseconds. Only expressions have this type.
    IntervalDayTime,
    /// A list of items.
    Array(Arc<DataType>),
    /// Keys, which are primitive, and their values.
    Map(Arc<DataType>, Arc<DataType>),
    /// Named fields.
    Struct(Schema),
    /// One value of one of several types.
    Union(Arc<[DataType]>),
}

impl DataType {
    /// `DECIMAL(precision, scale)`, if Hive allows it.
    pub fn decimal(precision: u64, scale: u64) -> Result<Self> {
        if !(1..=38).contains(&precision) || scale > precision {
            return Err(Error::invalid(format!(
                "decimal({precision},{scale}) is not a type: the precision must be 1 to 38, and the scale no larger"
            )));
        }
        Ok(Self::Decimal { precision: precision as u8, scale: scale as u8 })
    }

    /// `CHAR(length)`, if Hive allows it.
    pub fn char(length: u64) -> Result<Self> {
        let valid = u8::try_from(length).ok().filter(|&length| length > 0);
        valid.map(Self::Char).ok_or_else(|| Error::invalid(format!("char({length}): the length must be 1 to 255")))
    }

    /// `VARCHAR(length)`, if Hive allows it.
    pub fn varchar(length: u64) -> Result<Self> {
        let valid = u16::try_from(length).ok().filter(|&length| length > 0);
        valid
            .map(Self::Varchar)
            .ok_or_else(|| Error::invalid(format!("varchar({length}): the length must be 1 to 65535")))
    }

    /// `ARRAY<item>`.
    pub fn array(item: Self) -> Self {
        Self::Array(Arc::new(item))
    }

    /// `MAP<key, value>`.
    pub fn map(key: Self, value: Self) -> Self {
        Self::Map(Arc::new(key), Arc::new(value))
    }

    /// Whether this is TINYINT, SMALLINT, INT or BIGINT.
    pub fn is_integer(&self) -> bool {
        matches!(self, Self::TinyInt | Self::SmallInt | Self::Int | Self::BigInt)
    }

    /// Whether this is an integer, floating-point or decimal type.
    pub fn is_numeric(&self) -> bool {
        self.is_integer() || matches!(self, Self::Float | Self::Double | Self::Decimal { .. })
    }

    /// Whether this is STRING, CHAR or VARCHAR.
    pub fn is_text(&self) -> bool {
        matches!(self, Self::String | Self::Char(_) | Self::Varchar(_))
    }

    /// Whether this is ARRAY, MAP, STRUCT or UNIONTYPE.
    pub fn is_nested(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Map(..) | Self::Struct(_) | Self::Union(_))
    }

    /// The types directly inside this one: the item, the key and value, the fields or the alternatives.
    pub fn children(&self) -> Vec<&Self> {
        match self {
            Self::Array(item) => vec![item],
            Self::Map(key, value) => vec![key, value],
            Self::Struct(fields) => fields.iter().map(|field| &field.data_type).collect(),
            Self::Union(alternatives) => alternatives.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// Whether `test` holds for this type or any type inside it.
    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.contains(test))
    }
}

/// The alternate form, `{:#}`, puts field names in backticks, as DDL and [`str::parse`] need for unusual names.
impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self {
            Self::Void => "void",
            Self::Boolean => "boolean",
            Self::TinyInt => "tinyint",
            Self::SmallInt => "smallint",
            Self::Int => "int",
            Self::BigInt => "bigint",
            Self::Float => "float",
            Self::Double => "double",
            Self::String => "string",
            Self::Binary => "binary",
            Self::Date => "date",
            Self::Timestamp => "timestamp",
            Self::IntervalYearMonth => "interval_year_month",
            Self::IntervalDayTime => "interval_day_time",
            Self::Decimal { precision, scale } => return write!(f, "decimal({precision},{scale})"),
            Self::Char(length) => return write!(f, "char({length})"),
            Self::Varchar(length) => return write!(f, "varchar({length})"),
            Self::Array(_) => "array",
            Self::Map(..) => "map",
            Self::Struct(_) => "struct",
            Self::Union(_) => "uniontype",
        };
        f.write_str(name)?;
        if !self.is_nested() {
            return Ok(());
        }
        f.write_str("<")?;
        for (index, child) in self.children().into_iter().enumerate() {
            f.write_str(if index == 0 { "" } else { "," })?;
            match self {
                Self::Struct(fields) if f.alternate() => write!(f, "`{}`:", fields[index].name.replace('`', "``"))?,
                Self::Struct(fields) => write!(f, "{}:", fields[index].name)?,
                _ => {}
            }
            child.fmt(f)?;
        }
        f.write_str(">")
    }
}

/// A column of a table, or a field of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The name. Hive compares names in any letter case.
    pub name: String,
    /// The type. Every field may be NULL.
    pub data_type: DataType,
}

impl Field {
    /// A field of this name and type.
    pub fn new(name: impl Into<String>, data_type: DataType) -> Self {
        Self { name: name.into(), data_type }
    }
}

/// The columns of a table, or the fields of a struct. Cheap to clone.
///
/// ```
/// let schema: hivelet_serde::Schema = "id INT, tags ARRAY<STRING>".parse()?;
/// assert_eq!(schema.index_of("TAGS"), Some(1));
/// # Ok::<(), hivelet_serde::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Schema(Arc<[Field]>);

impl Schema {
    /// The position of the first field with this name, in any letter case.
    pub fn index_of(&self, name: &str) -> Option<usize> {
        let folded = |name| str::chars(name).flat_map(char::to_lowercase);
        self.iter().position(|field| folded(&field.name).eq(folded(name)))
    }

    /// The fields' names, in order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.iter().map(|field| field.name.as_str())
    }
}

impl Deref for Schema {
    type Target = [Field];

    fn deref(&self) -> &[Field] {
        &self.0
    }
}

impl FromIterator<Field> for Schema {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Self {
        Self(fields.into_iter().collect())
    }
}

impl From<Vec<Field>> for Schema {
    fn from(fields: Vec<Field>) -> Self {
        Self(fields.into())
    }
}
