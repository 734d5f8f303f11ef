//! The messages of ORC's metadata, with the fields that are in use here.

use prost::{Enumeration, Message};

/// What a file starts with, and what its postscript ends with.
pub const MAGIC: &[u8] = b"ORC";

/// 2015-01-01 in seconds since 1970. Timestamps count from this time on the writer's clock.
pub const TIMESTAMP_BASE: i64 = 1_420_070_400;

#[derive(Clone, Message)]
pub struct PostScript {
    #[prost(uint64, optional, tag = 1)]
    pub footer_length: Option<u64>,
    #[prost(int32, optional, tag = 2)]
    pub compression: Option<i32>,
    #[prost(uint64, optional, tag = 3)]
    pub compression_block_size: Option<u64>,
    #[prost(uint32, repeated, tag = 4)]
    pub version: Vec<u32>,
    #[prost(uint64, optional, tag = 5)]
    pub metadata_length: Option<u64>,
    #[prost(uint32, optional, tag = 6)]
    pub writer_version: Option<u32>,
    #[prost(bytes = "vec", optional, tag = 8000)]
    pub magic: Option<Vec<u8>>,
}

#[derive(Clone, Message)]
pub struct Footer {
    #[prost(uint64, optional, tag = 1)]
    pub header_length: Option<u64>,
    #[prost(uint64, optional, tag = 2)]
    pub content_length: Option<u64>,
    #[prost(message, repeated, tag = 3)]
    pub stripes: Vec<StripeInformation>,
    #[prost(message, repeated, tag = 4)]
    pub types: Vec<Type>,
    #[prost(uint64, optional, tag = 6)]
    pub number_of_rows: Option<u64>,
    /// Each is a [`ColumnStatistics`]. A reader decodes only those that it needs.
    #[prost(bytes = "vec", repeated, tag = 7)]
    pub statistics: Vec<Vec<u8>>,
    #[prost(uint32, optional, tag = 8)]
    pub row_index_stride: Option<u32>,
    #[prost(uint32, optional, tag = 9)]
    pub writer: Option<u32>,
    #[prost(message, optional, tag = 10)]
    pub encryption: Option<Encryption>,
    #[prost(enumeration = "CalendarKind", optional, tag = 11)]
    pub calendar: Option<i32>,
    #[prost(bytes = "vec", optional, tag = 12)]
    pub software_version: Option<Vec<u8>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum CalendarKind {
    Unknown = 0,
    Hybrid = 1,
    Proleptic = 2,
}

#[derive(Clone, Message)]
pub struct Encryption {
    #[prost(message, repeated, tag = 3)]
    pub variants: Vec<EncryptionVariant>,
}

#[derive(Clone, Message)]
pub struct EncryptionVariant {
    #[prost(uint32, optional, tag = 1)]
    pub root: Option<u32>,
}

#[derive(Clone, Copy, Message)]
pub struct StripeInformation {
    #[prost(uint64, optional, tag = 1)]
    pub offset: Option<u64>,
    #[prost(uint64, optional, tag = 2)]
    pub index_length: Option<u64>,
    #[prost(uint64, optional, tag = 3)]
    pub data_length: Option<u64>,
    #[prost(uint64, optional, tag = 4)]
    pub footer_length: Option<u64>,
    #[prost(uint64, optional, tag = 5)]
    pub number_of_rows: Option<u64>,
}

#[derive(Clone, Message)]
pub struct Type {
    #[prost(enumeration = "TypeKind", optional, tag = 1)]
    pub kind: Option<i32>,
    #[prost(uint32, repeated, tag = 2)]
    pub subtypes: Vec<u32>,
    #[prost(string, repeated, tag = 3)]
    pub field_names: Vec<String>,
    #[prost(uint32, optional, tag = 4)]
    pub maximum_length: Option<u32>,
    #[prost(uint32, optional, tag = 5)]
    pub precision: Option<u32>,
    #[prost(uint32, optional, tag = 6)]
    pub scale: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum TypeKind {
    Boolean = 0,
    Byte = 1,
    Short = 2,
    Int = 3,
    Long = 4,
    Float = 5,
    Double = 6,
    String = 7,
    Binary = 8,
    Timestamp = 9,
    List = 10,
    Map = 11,
    Struct = 12,
    Union = 13,
    Decimal = 14,
    Date = 15,
    Varchar = 16,
    Char = 17,
    TimestampInstant = 18,
}

#[derive(Clone, Message)]
pub struct StripeFooter {
    #[prost(message, repeated, tag = 1)]
    pub streams: Vec<Stream>,
    #[prost(message, repeated, tag = 2)]
    pub columns: Vec<ColumnEncoding>,
    #[prost(string, optional, tag = 3)]
    pub writer_timezone: Option<String>,
}

#[derive(Clone, Copy, Message)]
pub struct Stream {
    /// A [`StreamKind`], or one that is of no use here.
    #[prost(int32, optional, tag = 1)]
    pub kind: Option<i32>,
    #[prost(uint32, optional, tag = 2)]
    pub column: Option<u32>,
    #[prost(uint64, optional, tag = 3)]
    pub length: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum StreamKind {
    Present = 0,
    Data = 1,
    Length = 2,
    DictionaryData = 3,
    Secondary = 5,
    RowIndex = 6,
}

#[derive(Clone, Copy, Message)]
pub struct ColumnEncoding {
    #[prost(enumeration = "EncodingKind", optional, tag = 1)]
    pub kind: Option<i32>,
    #[prost(uint32, optional, tag = 2)]
    pub dictionary_size: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum EncodingKind {
    Direct = 0,
    Dictionary = 1,
    DirectV2 = 2,
    DictionaryV2 = 3,
}

#[derive(Clone, Message)]
pub struct RowIndex {
    #[prost(message, repeated, tag = 1)]
    pub entries: Vec<RowIndexEntry>,
}

#[derive(Clone, Message)]
pub struct RowIndexEntry {
    #[prost(uint64, repeated, tag = 1)]
    pub positions: Vec<u64>,
    /// A [`ColumnStatistics`].
    #[prost(bytes = "vec", optional, tag = 2)]
    pub statistics: Option<Vec<u8>>,
}

#[derive(Clone, Message)]
pub struct Metadata {
    /// Each is a [`StripeStatistics`].
    #[prost(bytes = "vec", repeated, tag = 1)]
    pub stripes: Vec<Vec<u8>>,
}

#[derive(Clone, Message)]
pub struct StripeStatistics {
    /// Each is a [`ColumnStatistics`].
    #[prost(bytes = "vec", repeated, tag = 1)]
    pub columns: Vec<Vec<u8>>,
}

#[derive(Clone, Message)]
pub struct ColumnStatistics {
    #[prost(uint64, optional, tag = 1)]
    pub number_of_values: Option<u64>,
    #[prost(message, optional, tag = 2)]
    pub integers: Option<IntegerStatistics>,
    #[prost(message, optional, tag = 3)]
    pub doubles: Option<DoubleStatistics>,
    #[prost(message, optional, tag = 4)]
    pub strings: Option<StringStatistics>,
    #[prost(message, optional, tag = 5)]
    pub booleans: Option<BucketStatistics>,
    #[prost(message, optional, tag = 6)]
    pub decimals: Option<DecimalStatistics>,
    #[prost(message, optional, tag = 7)]
    pub dates: Option<DateStatistics>,
    #[prost(message, optional, tag = 8)]
    pub binaries: Option<BinaryStatistics>,
    #[prost(message, optional, tag = 9)]
    pub timestamps: Option<TimestampStatistics>,
    #[prost(bool, optional, tag = 10)]
    pub has_null: Option<bool>,
}

#[derive(Clone, Message)]
pub struct IntegerStatistics {
    #[prost(sint64, optional, tag = 1)]
    pub minimum: Option<i64>,
    #[prost(sint64, optional, tag = 2)]
    pub maximum: Option<i64>,
    #[prost(sint64, optional, tag = 3)]
    pub sum: Option<i64>,
}

#[derive(Clone, Message)]
pub struct DoubleStatistics {
    #[prost(double, optional, tag = 1)]
    pub minimum: Option<f64>,
    #[prost(double, optional, tag = 2)]
    pub maximum: Option<f64>,
    #[prost(double, optional, tag = 3)]
    pub sum: Option<f64>,
}

/// The bounds are bytes, since some writers leave there what is not UTF-8.
#[derive(Clone, Message)]
pub struct StringStatistics {
    #[prost(bytes = "vec", optional, tag = 1)]
    pub minimum: Option<Vec<u8>>,
    #[prost(bytes = "vec", optional, tag = 2)]
    pub maximum: Option<Vec<u8>>,
    #[prost(sint64, optional, tag = 3)]
    pub sum: Option<i64>,
}

#[derive(Clone, Message)]
pub struct BucketStatistics {
    /// The first is how many values are true.
    #[prost(uint64, repeated, tag = 1)]
    pub counts: Vec<u64>,
}

#[derive(Clone, Message)]
pub struct DecimalStatistics {
    #[prost(bytes = "vec", optional, tag = 1)]
    pub minimum: Option<Vec<u8>>,
    #[prost(bytes = "vec", optional, tag = 2)]
    pub maximum: Option<Vec<u8>>,
    #[prost(bytes = "vec", optional, tag = 3)]
    pub sum: Option<Vec<u8>>,
}

#[derive(Clone, Message)]
pub struct DateStatistics {
    #[prost(sint32, optional, tag = 1)]
    pub minimum: Option<i32>,
    #[prost(sint32, optional, tag = 2)]
    pub maximum: Option<i32>,
}

#[derive(Clone, Message)]
pub struct BinaryStatistics {
    #[prost(sint64, optional, tag = 1)]
    pub sum: Option<i64>,
}

/// Milliseconds on the wall clock, and one more than the nanoseconds past each.
#[derive(Clone, Message)]
pub struct TimestampStatistics {
    #[prost(sint64, optional, tag = 3)]
    pub minimum: Option<i64>,
    #[prost(sint64, optional, tag = 4)]
    pub maximum: Option<i64>,
    #[prost(int32, optional, tag = 5)]
    pub minimum_nanos: Option<i32>,
    #[prost(int32, optional, tag = 6)]
    pub maximum_nanos: Option<i32>,
}
