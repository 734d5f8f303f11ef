//! Hive's text files and their SerDes: delimited, CSV and regex.
//!
//! Records are found and split 64 bytes at a time, with vector instructions chosen at run time. Fields are then
//! decoded a column at a time, and only for the rows that a query's filters keep.

mod container;
mod csv;
mod delimited;
mod encoding;
mod index;
mod infer;
mod masks;
mod multibyte;
mod printer;
mod regex;
mod scalars;

pub use container::{TextInput, TextOutput};
pub use delimited::FieldSyntax;
pub use encoding::{check_utf8, in_utf8};
use hivelet_serde::{Format, Registry, Result, Schema, SerDe, SerDeSetup};

use crate::csv::{Csv, OpenCsv};
use crate::delimited::Delimited;
use crate::encoding::Encoded;
use crate::regex::RegexSerDe;

const INPUT: &str = "org.apache.hadoop.mapred.TextInputFormat";
const OUTPUT: &str = "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat";
const LAZY_SIMPLE: &str = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
const CSV: &str = "csv";
const TSV: &str = "tsv";
const HEADER_LINES: &str = "skip.header.line.count";

/// Adds text files and their SerDes, and makes TEXTFILE the default format.
pub fn register(registry: &mut Registry) {
    let inputs = [
        INPUT,
        "textfile",
        "org.apache.hadoop.mapred.lib.CombineTextInputFormat",
        "org.apache.hadoop.mapreduce.lib.input.CombineTextInputFormat",
        "org.apache.hadoop.mapreduce.lib.input.TextInputFormat",
        "com.hadoop.mapred.DeprecatedLzoTextInputFormat",
        "com.hadoop.mapreduce.LzoTextInputFormat",
    ];
    registry.add_input_format(&inputs, TextInput);
    let outputs = [
        OUTPUT,
        "textfile",
        "org.apache.hadoop.hive.ql.io.IgnoreKeyTextOutputFormat",
        "org.apache.hadoop.mapred.TextOutputFormat",
        "org.apache.hadoop.mapreduce.lib.output.TextOutputFormat",
    ];
    registry.add_output_format(&outputs, TextOutput);

    add_encoded(registry, &[LAZY_SIMPLE, "delimited"], Delimited::lazy_simple);
    let multi_delimit = [
        "org.apache.hadoop.hive.serde2.MultiDelimitSerDe",
        "org.apache.hadoop.hive.contrib.serde2.MultiDelimitSerDe",
        "multidelimit",
    ];
    add_encoded(registry, &multi_delimit, Delimited::multi_delimit);
    let columnset = ["org.apache.hadoop.hive.serde2.MetadataTypedColumnsetSerDe", "columnset"];
    add_encoded(registry, &columnset, Delimited::metadata_typed_columnset);
    add_encoded(registry, &[CSV], |setup| Csv::with_properties(setup.schema, setup.properties, b','));
    add_encoded(registry, &[TSV], |setup| Csv::with_properties(setup.schema, setup.properties, b'\t'));
    let open_csv = ["org.apache.hadoop.hive.serde2.OpenCSVSerde", "com.bizo.hive.serde.csv.CSVSerde", "opencsv"];
    add_encoded(registry, &open_csv, OpenCsv::new);
    add_encoded(registry, &["org.apache.hadoop.hive.serde2.RegexSerDe", "regex"], RegexSerDe::new);
    add_encoded(registry, &["org.apache.hadoop.hive.contrib.serde2.RegexSerDe"], RegexSerDe::contrib);

    let text = Format::new("TEXTFILE", LAZY_SIMPLE).container(INPUT, OUTPUT).extension("txt");
    registry.add_format(text.about("lines of delimited text"));
    let csv = Format::new("CSVFILE", CSV).alias("CSV").extension("csv").about("typed CSV, as in RFC 4180");
    let tsv = Format::new("TSVFILE", TSV).alias("TSV").extension("tsv").about("the same, with tabs");
    [csv, tsv].into_iter().for_each(|format| registry.add_format(format.file_property(HEADER_LINES, "1")));
    registry.add_inference(&[CSV, TSV, LAZY_SIMPLE], infer::TextInference);
    registry.set_default_format("TextFile");
}

/// Adds a SerDe that honours `serialization.encoding`.
pub fn add_encoded<S: SerDe + Clone + 'static>(
    registry: &mut Registry,
    names: &[&str],
    make: fn(SerDeSetup<'_>) -> Result<S>,
) {
    registry.add_serde(names, move |setup| Encoded::new(make(setup)?, setup));
}

/// The names for a header. It is skipped as one line, so they hold no line ends.
fn header_names(schema: &Schema) -> Vec<String> {
    schema.names().map(|name| name.replace(['\n', '\r'], " ")).collect()
}
