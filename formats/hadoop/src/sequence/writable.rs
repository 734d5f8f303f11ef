//! The Writable classes that a SequenceFile's keys and values can be read as.

use hivelet_serde::{DataType, Error, Result, Slot};

use crate::wire::Cursor;

pub const TEXT: &str = "org.apache.hadoop.io.Text";
pub const BYTES: &str = "org.apache.hadoop.io.BytesWritable";

#[derive(Clone, Copy, PartialEq)]
pub enum Writable {
    Text,
    Bytes,
    Null,
    Boolean,
    Byte,
    Short,
    Int,
    Long,
    VInt,
    VLong,
    Float,
    Double,
}

impl Writable {
    pub fn of(class: &str) -> Result<Self> {
        let packages = ["org.apache.hadoop.io.", "org.apache.hadoop.hive.serde2.io.", "org.apache.hadoop.hive.ql.io."];
        Ok(match packages.iter().find_map(|package| class.strip_prefix(package)) {
            Some("Text") => Self::Text,
            Some("BytesWritable" | "HiveKey") => Self::Bytes,
            Some("NullWritable") => Self::Null,
            Some("BooleanWritable") => Self::Boolean,
            Some("ByteWritable") => Self::Byte,
            Some("ShortWritable") => Self::Short,
            Some("IntWritable") => Self::Int,
            Some("LongWritable") => Self::Long,
            Some("VIntWritable") => Self::VInt,
            Some("VLongWritable") => Self::VLong,
            Some("FloatWritable") => Self::Float,
            Some("DoubleWritable") => Self::Double,
            _ => {
                return Err(Error::unsupported(format!(
                    "the file holds the Writable class {class}, which only Java can read"
                )));
            }
        })
    }

    pub fn data_type(self) -> DataType {
        match self {
            Self::Text | Self::Null => DataType::String,
            Self::Bytes => DataType::Binary,
            Self::Boolean => DataType::Boolean,
            Self::Byte => DataType::TinyInt,
            Self::Short => DataType::SmallInt,
            Self::Int | Self::VInt => DataType::Int,
            Self::Long | Self::VLong => DataType::BigInt,
            Self::Float => DataType::Float,
            Self::Double => DataType::Double,
        }
    }

    /// What a Text or a BytesWritable holds.
    #[inline]
    pub fn contents(self, serialized: &[u8]) -> Result<&[u8]> {
        let input = &mut Cursor(serialized);
        let contents = if self == Self::Text { input.text() } else { input.sized() }?;
        input.end().map(|()| contents)
    }

    pub fn read(self, serialized: &[u8], slot: Slot<'_>) -> Result<()> {
        let input = &mut Cursor(serialized);
        match self {
            Self::Text | Self::Bytes => slot.text(self.contents(input.take(serialized.len())?)?),
            Self::Null => {}
            Self::Boolean => slot.boolean(input.byte()? != 0),
            Self::Byte => slot.integer(i8::from_be_bytes(input.array()?).into()),
            Self::Short => slot.integer(i16::from_be_bytes(input.array()?).into()),
            Self::Int => slot.integer(i32::from_be_bytes(input.array()?).into()),
            Self::Long => slot.integer(i64::from_be_bytes(input.array()?)),
            Self::VInt | Self::VLong => slot.integer(input.vlong()?),
            Self::Float => slot.float(f32::from_be_bytes(input.array()?)),
            Self::Double => slot.double(f64::from_be_bytes(input.array()?)),
        }
        input.end()
    }
}
