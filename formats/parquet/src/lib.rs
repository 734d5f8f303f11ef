//! Parquet files for hivelet, read and written.
//!
//! The `parquet` crate reads and writes the footer. Pages are decoded and encoded here, straight from and to hivelet's
//! columns: that crate's Arrow layer cannot hold INT96's years, and its writer takes several times as long.

mod codec;
mod cursor;
mod encoding;
mod read;
mod thrift;
mod write;

use hivelet_serde::{Error, Format, Registry};
use parquet::errors::ParquetError;

const SERDE: &str = "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe";
const INPUT_FORMAT: &str = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat";
const OUTPUT_FORMAT: &str = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat";

const MAGIC: &[u8; 4] = b"PAR1";
/// The key under which Hive's Parquet files say whether their days are Gregorian.
const WRITER_DATE_PROLEPTIC: &str = "writer.date.proleptic";
/// The Julian day number of 1970-01-01, from which INT96 timestamps count.
const EPOCH_JULIAN_DAY: i32 = 2_440_588;

/// Adds `STORED AS PARQUET`, and Hive's class names for it, old and new.
pub fn register(registry: &mut Registry) {
    registry.add_container_serde(&[SERDE, "parquet", "parquet.hive.serde.ParquetHiveSerDe"]);
    let old_inputs = ["parquet.hive.DeprecatedParquetInputFormat", "parquet.hive.MapredParquetInputFormat"];
    registry.add_input_format(&[[INPUT_FORMAT, "parquet"], old_inputs].concat(), read::Input);
    let old_outputs = ["parquet.hive.DeprecatedParquetOutputFormat", "parquet.hive.MapredParquetOutputFormat"];
    registry.add_output_format(&[[OUTPUT_FORMAT, "parquet"], old_outputs].concat(), write::Output);
    let format = Format::new("PARQUET", SERDE).alias("PARQUETFILE").container(INPUT_FORMAT, OUTPUT_FORMAT);
    let format = format.fallback("hive.parquet.timestamp.time.unit", "nanos");
    let format = format.fallback("hive.parquet.write.int64.timestamp", "false");
    registry.add_format(format.extension("parquet").about("Apache Parquet: typed columns, with statistics"));
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::malformed(format!("the file is damaged: {cause}"))
}

/// Keeps an I/O error what it is, and has `other` word the rest.
fn library_error(error: ParquetError, other: fn(ParquetError) -> Error) -> Error {
    match error {
        ParquetError::External(cause) => cause
            .downcast::<std::io::Error>()
            .map_or_else(|cause| other(ParquetError::External(cause)), |cause| (*cause).into()),
        error => other(error),
    }
}
