//! A table for each format, SerDe and codec, and a small file of it.

use std::sync::LazyLock;

use hivelet_serde::testing::{Generator, write_file};
use hivelet_serde::{Dialect, Registry, Table, TableDef, WriteOptions};

const NUMBERS: &str = "a BOOLEAN, b TINYINT, c SMALLINT, d INT, e BIGINT, f FLOAT, g DOUBLE, h DECIMAL(38,10)";
const OTHERS: &str = "i DECIMAL(7,2), j STRING, k CHAR(6), l VARCHAR(9), m BINARY, n DATE, o TIMESTAMP";
const NESTED: &str = "p INT, q ARRAY<STRING>, r MAP<STRING,INT>, s STRUCT<x:DATE,y:ARRAY<STRUCT<z:DOUBLE>>>";
const UNION: &str = "t BIGINT, u UNIONTYPE<INT,STRING,ARRAY<BOOLEAN>>";
/// The names of `NUMBERS` and `OTHERS` with other types, so that their files' values are converted.
const RETYPED: &str = "a STRING, b DOUBLE, c DECIMAL(3,1), d DATE, e TIMESTAMP, f BIGINT, g DECIMAL(38,30), h INT, \
    i FLOAT, j INT, k DATE, l TIMESTAMP, m DECIMAL(9,2), n TIMESTAMP, o DATE";
const PLAIN: &str = "id INT, word STRING";
const XML: &[u8] =
    b"<x><r p='1'><q>a&amp;</q><q><![CDATA[b]]></q><m><k>1</k></m><s><x>2020-01-01</x></s></r><!-- c --><r/></x>";

/// A table that some files are read as.
pub struct Case {
    /// The fuzz target that reads it.
    pub target: &'static str,
    /// What sets it apart, for messages.
    pub label: String,
    pub table: Table,
    /// The name of its files, which may say their codec.
    pub file_name: String,
    pub options: WriteOptions,
    /// A file that hivelet cannot write.
    given: Option<&'static [u8]>,
}

impl Case {
    /// A whole file, in two chunks.
    pub fn file(&self) -> Vec<u8> {
        self.given.map(Vec::from).unwrap_or_else(|| {
            let (mut generator, schema) = (Generator::new(1), self.table.schema());
            let write = |blocks: &[_]| write_file(&self.table, &self.options, blocks);
            let row = |index: usize| {
                let awkward = generator.block(schema, 1, |column| (column + index) % 2 == 1);
                if write(std::slice::from_ref(&awkward)).is_ok() {
                    awkward
                } else {
                    generator.block(schema, 1, |_| false)
                }
            };
            write(&(0..6).map(row).collect::<Vec<_>>()).unwrap_or_else(|error| panic!("{}: {error}", self.label))
        })
    }
}

pub(crate) fn registry() -> &'static Registry {
    static REGISTRY: LazyLock<Registry> = LazyLock::new(hivelet_formats::registry);
    &REGISTRY
}

/// Every case.
pub fn cases() -> &'static [Case] {
    static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| drafts().into_iter().map(Draft::finish).collect());
    &CASES
}

#[derive(Clone, Default)]
struct Draft {
    target: &'static str,
    format: &'static str,
    serde: Option<&'static str>,
    columns: &'static str,
    properties: Vec<(&'static str, &'static str)>,
    codec: Option<&'static str>,
    dialect: Dialect,
    given: Option<&'static [u8]>,
}

impl Draft {
    fn new(target: &'static str, format: &'static str) -> Self {
        Self { target, format, columns: PLAIN, ..Self::default() }
    }

    fn serde(&self, serde: &'static str) -> Self {
        Self { serde: Some(serde), ..self.clone() }
    }

    fn with(&self, key: &'static str, value: &'static str) -> Self {
        Self { properties: [&self.properties[..], &[(key, value)]].concat(), ..self.clone() }
    }

    fn given(&self, file: &'static [u8]) -> Self {
        Self { given: Some(file), ..self.clone() }
    }

    fn of(&self, columns: &[&'static str]) -> Vec<Self> {
        columns.iter().map(|columns| Self { columns, ..self.clone() }).collect()
    }

    fn under(&self, codecs: &[&'static str]) -> Vec<Self> {
        codecs.iter().map(|&codec| Self { codec: Some(codec), ..self.clone() }).collect()
    }

    fn finish(self) -> Case {
        let Self { target, format, serde, columns, properties, codec, dialect, given } = self;
        let label = format!("{format} {} {} ({columns}) {properties:?}", serde.unwrap_or("-"), codec.unwrap_or("-"));
        let table = registry().stored_as(format, columns.parse().expect("columns")).expect("a format");
        let serde = serde.map_or(table.serde.clone(), String::from);
        let table = TableDef { serde, properties: properties.into_iter().collect(), ..table };
        let table = registry().resolve(&table).unwrap_or_else(|error| panic!("{label}: {error}"));
        let whole_file_codec = codec.filter(|_| ["text", "json", "xml"].contains(&target));
        let extension = whole_file_codec.map_or("", |codec| registry().codec(codec).expect("a codec").1.extension());
        let options = WriteOptions { dialect, compression: codec.map(String::from) };
        Case { target, label, table, file_name: format!("data{extension}"), options, given }
    }
}

/// A fuzzer's input picks a case by its place among its target's, so new ones go last.
fn drafts() -> Vec<Draft> {
    let (all, flat) = (&[NUMBERS, OTHERS, NESTED, UNION], &[NUMBERS, OTHERS]);
    let hadoop_codecs = &["gzip", "deflate", "bzip2", "zstd", "snappy", "lz4"];
    let [text, csv] = ["textfile", "csvfile"].map(|format| Draft::new("text", format));
    let regex = |pattern| text.serde("regex").with("input.regex", pattern).given(b"1 one\n22 \"a b\"\nnone\n-4 four\n");
    let (json, xml) = (Draft::new("json", "jsonfile"), Draft::new("xml", "xmlfile"));
    let openx = json.serde("OpenXJsonSerDe");
    let xml_paths = xml.with("column.xpath.p", "/r/@p").with("column.xpath.q", "/r/q/text()");
    let xml_paths = xml_paths.with("column.xpath.r", "/r/m/*").with("column.xpath.s", "/r/s[1]").given(XML);
    let (sequence, rcfile) = (Draft::new("sequencefile", "sequencefile"), Draft::new("rcfile", "rcfile"));
    let (avro, parquet) = (Draft::new("avro", "avro"), Draft::new("parquet", "parquet"));
    let orc = Draft::new("orc", "orc").with("orc.row.index.stride", "2");
    let lazy_binary = Draft { target: "lazybinary", ..sequence.serde("lazybinary") };
    let in_zone = |draft: &Draft| draft.with("writer.time.zone", "America/New_York");
    let standard = |draft: &Draft| Draft { dialect: Dialect::Standard, ..draft.clone() };
    let (bare_orc, bare_parquet) =
        (orc.with("orc.compress", "NONE"), parquet.with("parquet.compression", "UNCOMPRESSED"));
    [
        text.of(all),
        text.with("field.delim", ",").with("escape.delim", "\\").of(&[OTHERS, NESTED]),
        text.with("skip.header.line.count", "1").with("skip.footer.line.count", "2").of(&[PLAIN]),
        text.with("textinputformat.record.delimiter", "<>")
            .with("serialization.last.column.takes.rest", "true")
            .of(&[PLAIN]),
        text.with("serialization.encoding", "UTF-16LE").of(&[PLAIN]),
        text.with("serialization.encoding", "GBK").with("timestamp.formats", "dd/MM/yyyy HH:mm,millis").of(&[OTHERS]),
        text.serde("multidelimit").with("field.delim", "|+|").of(&[NESTED]),
        text.serde("opencsv").of(&[PLAIN]),
        regex(r#"(-?\d+) ("[^"]*"|\S*)"#).of(&[PLAIN]),
        regex(r"(?!#)(\S+?) (.*+)").of(&[PLAIN]),
        csv.of(all),
        csv.with("escapeChar", "\\").with("csv.trim.spaces", "true").with("csv.decimal.separator", ",").of(flat),
        text.under(hadoop_codecs),
        json.of(all),
        json.given(b"[\n {\"id\": 1,\n  \"word\": \"\\u00e9\"},\n {\"id\": 2}\n]").of(&[PLAIN]),
        json.under(&["gzip"]),
        openx.of(all),
        openx.with("ignore.malformed.json", "true").with("dots.in.keys", "true").of(&[NESTED]),
        xml.of(all),
        xml_paths.of(&[NESTED]),
        xml.under(&["gzip"]),
        avro.of(all),
        standard(&avro).of(&[OTHERS]),
        avro.under(&["deflate", "snappy", "zstd", "bzip2", "xz"]),
        sequence.of(&[PLAIN]),
        standard(&sequence).of(&[NESTED]),
        sequence.under(hadoop_codecs),
        sequence.with("mapred.output.compression.type", "RECORD").under(&["deflate", "snappy"]),
        lazy_binary.of(all),
        rcfile.of(all),
        rcfile.serde("columnar").of(&[OTHERS, NESTED]),
        rcfile.under(hadoop_codecs),
        bare_orc.of(all),
        bare_orc.with("orc.dictionary.key.threshold", "1").of(&[OTHERS]),
        orc.under(&["zlib", "snappy", "lzo", "lz4", "zstd"]),
        bare_parquet.of(&[NUMBERS, OTHERS, NESTED]),
        standard(&bare_parquet).of(&[OTHERS]),
        parquet.under(&["snappy", "gzip", "zstd", "lz4", "brotli"]),
        parquet.given(include_bytes!("../files/deltas.parquet")).of(&[OTHERS]),
        parquet.given(include_bytes!("../files/indexed.parquet")).of(&[NESTED]),
        orc.given(include_bytes!("../files/version-0.11.orc")).of(&[NESTED]),
        text.given(include_bytes!("../files/rows.lzo")).under(&["lzop"]),
        text.given(include_bytes!("../files/rows.lzo_deflate")).under(&["lzo"]),
        text.given(include_bytes!("../files/framed.lz4")).under(&["lz4"]),
        text.given(include_bytes!("../files/framed.snappy")).under(&["snappy"]),
        [&avro, &bare_orc, &bare_parquet].iter().flat_map(|draft| in_zone(draft).of(&[RETYPED])).collect(),
        [&lazy_binary, &rcfile].iter().flat_map(|draft| in_zone(draft).of(&[OTHERS])).collect(),
    ]
    .concat()
}
