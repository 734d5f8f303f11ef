//! IBM's XML SerDe and input format for Hive, and a plain XML layout that holds every type.

mod envelope;
mod framing;
mod infer;
mod input;
mod markup;
mod output;
mod plain;
mod selected;
mod serde;
mod template;

use hivelet_serde::{Format, Registry};

const SERDE: &str = "com.ibm.spss.hive.serde2.xml.XmlSerDe";
const INPUT: &str = "com.ibm.spss.hive.serde2.xml.XmlInputFormat";
const OUTPUT: &str = "xml";

const ENCODING: &str = hivelet_serde::java::Charset::PROPERTY;

/// The element of a record, where the table names none.
const DEFAULT_RECORD: &str = "row";

/// Adds the XML SerDe, its input and output formats, and `XMLFILE`.
pub fn register(registry: &mut Registry) {
    hivelet_text::add_encoded(registry, &[SERDE, "xml"], serde::XmlSerDe::new);
    let inputs = [
        INPUT,
        "xml",
        "com.ibm.spss.hive.serde2.xml.SplittableXmlInputFormat",
        "org.apache.mahout.text.wikipedia.XmlInputFormat",
    ];
    registry.add_input_format(&inputs, input::XmlInput);
    registry.add_output_format(&[OUTPUT], output::XmlOutput);
    registry.add_inference(&[SERDE], infer::XmlInference);
    let format = Format::new("XMLFILE", SERDE).alias("XML").container(INPUT, OUTPUT).extension("xml");
    registry.add_format(format.about("an XML element for each row"));
}
