//! Avro container files for hivelet, read and written.

mod binary;
mod codec;
mod container;
mod read;
mod schema;
mod write;

use hivelet_serde::{Error, Format, Registry};

const SERDE: &str = "org.apache.hadoop.hive.serde2.avro.AvroSerDe";
const INPUT_FORMAT: &str = "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat";
const OUTPUT_FORMAT: &str = "org.apache.hadoop.hive.ql.io.avro.AvroContainerOutputFormat";

/// The key under which Hive's Avro files say whether their days are Gregorian.
const WRITER_PROLEPTIC: &str = "writer.proleptic";

/// Adds `STORED AS AVRO`, and Hive's class names for it.
pub fn register(registry: &mut Registry) {
    registry.add_container_serde(&[SERDE, "avro"]);
    registry.add_input_format(&[INPUT_FORMAT, "avro"], read::Input);
    registry.add_output_format(&[OUTPUT_FORMAT, "avro"], write::Output);
    let format = Format::new("AVRO", SERDE).alias("AVROFILE").container(INPUT_FORMAT, OUTPUT_FORMAT);
    let format = format.fallback("avro.timestamp.unit", "nanos");
    registry.add_format(format.extension("avro").about("Apache Avro: binary rows that carry their schema"));
}

#[cold]
fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::malformed(format!("the file is damaged: {cause}"))
}
