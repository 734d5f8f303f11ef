//! SequenceFile, RCFile and LazyBinary for hivelet.

mod header;
mod lazy_binary;
mod rcfile;
mod sequence;
#[cfg(test)]
mod tests;
mod wire;

use hivelet_serde::{Format, Registry};

const SEQUENCE_INPUT: &str = "org.apache.hadoop.mapred.SequenceFileInputFormat";
const SEQUENCE_OUTPUT: &str = "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat";
const WRITABLES: &str = "writables";
const RCFILE_INPUT: &str = "org.apache.hadoop.hive.ql.io.RCFileInputFormat";
const RCFILE_OUTPUT: &str = "org.apache.hadoop.hive.ql.io.RCFileOutputFormat";
const LAZY_SIMPLE: &str = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
const LAZY_BINARY: &str = "org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe";
const TEXT_COLUMNAR: &str = "org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe";
const BINARY_COLUMNAR: &str = "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe";

/// Adds `STORED AS SEQUENCEFILE` and `RCFILE`, with LazyBinarySerDe and the two columnar SerDes.
pub fn register(registry: &mut Registry) {
    registry.add_serde(&[LAZY_BINARY, "lazybinary"], lazy_binary::LazyBinarySerDe::new);

    let inputs = [SEQUENCE_INPUT, "sequencefile", "org.apache.hadoop.mapred.lib.CombineSequenceFileInputFormat"];
    let outputs = [SEQUENCE_OUTPUT, "sequencefile", "org.apache.hadoop.mapred.SequenceFileOutputFormat"];
    registry.add_input_format(&inputs, sequence::Input::Records);
    registry.add_output_format(&outputs, sequence::Output);
    registry.add_input_format(&[WRITABLES], sequence::Input::Writables);
    registry.add_container_serde(&[WRITABLES]);
    let sequence_file = Format::new("SEQUENCEFILE", LAZY_SIMPLE).container(SEQUENCE_INPUT, SEQUENCE_OUTPUT);
    registry.add_format(
        sequence_file.extension("seq").extension("sequencefile").about("Hadoop's file of records, for any SerDe"),
    );

    registry.add_container_serde(&[TEXT_COLUMNAR, "columnar"]);
    registry.add_container_serde(&[BINARY_COLUMNAR, "lazybinarycolumnar"]);
    registry.add_input_format(&[RCFILE_INPUT, "rcfile"], rcfile::Input);
    registry.add_output_format(&[RCFILE_OUTPUT, "rcfile"], rcfile::Output);
    let rcfile = Format::new("RCFILE", BINARY_COLUMNAR).container(RCFILE_INPUT, RCFILE_OUTPUT);
    registry.add_format(
        rcfile.extension("rc").extension("rcfile").about("Hive's first columnar file, with binary or text cells"),
    );
}
