//! The SerDe: parses a record into a tree, and fills each wanted column from it.

use hivelet_serde::{Error, Result, Row, RowWriter, Schema, SerDe, SerDeSetup};
use hivelet_xpath::{Document, Evaluator, Prefixes, XPath};

use crate::{
    DEFAULT_RECORD, ENCODING,
    framing::Markers,
    input::declared_markers,
    markup::read_text,
    plain::Members,
    selected::{MapRules, Selection},
    template::{self, Element},
};

#[derive(Clone)]
pub struct XmlSerDe {
    schema: Schema,
    /// The columns that have a path.
    paths: Vec<(usize, XPath)>,
    members: Members,
    rules: MapRules,
    markers: Markers,
    /// A table whose paths cannot be written to can still be read.
    template: Result<Element>,
    document: Document,
    evaluator: Evaluator,
    stack: Vec<u32>,
}

impl XmlSerDe {
    pub fn new(setup: SerDeSetup<'_>) -> Result<Self> {
        let SerDeSetup { schema, properties, .. } = setup;
        let mut texts = vec![None; schema.len()];
        for (name, path) in template::paths(properties) {
            schema.index_of(name).into_iter().for_each(|column| texts[column] = Some(path));
        }
        let compile = |(column, text): (usize, &Option<&str>)| {
            let path = XPath::new((*text)?, Prefixes::AsWritten).map_err(|error| error.in_column(&schema[column].name));
            Some(path.map(|path| (column, path)))
        };
        let (members, rules) = (Members::new(schema), MapRules::new(properties)?);
        let markers = declared_markers(properties)?.unwrap_or_else(|| Markers::of_element(DEFAULT_RECORD.as_bytes()));
        let template = match markers.element() {
            Some(name) => Element::new(&String::from_utf8_lossy(name), schema, &texts, &members, !rules.is_empty()),
            None => Err(unmarked()),
        };
        Ok(Self {
            schema: schema.clone(),
            paths: texts.iter().enumerate().filter_map(compile).collect::<Result<_>>()?,
            members,
            rules,
            markers,
            template,
            document: Document::default(),
            evaluator: Evaluator::default(),
            stack: Vec::new(),
        })
    }
}

fn unmarked() -> Error {
    Error::unsupported("a written record would not lie between this table's 'xmlinput.start' and 'xmlinput.end'")
}

impl SerDe for XmlSerDe {
    fn deserialize(&mut self, record: &[u8], row: &mut RowWriter<'_>) -> Result<()> {
        if record.is_empty() {
            return Ok(());
        }
        let Self { schema, paths, members, rules, document, evaluator, stack, .. } = self;
        if str::from_utf8(record).is_err() {
            return Err(Error::malformed(format!(
                "the XML is not UTF-8; name its encoding in the property '{ENCODING}'"
            )));
        }
        document.parse(record)?;
        if paths.len() < schema.len() {
            document.root().elements().for_each(|record| members.read(record, row));
        }
        for (column, path) in paths {
            // This also empties what an element of the column's name put there.
            let Some(slot) = row.field(*column) else { continue };
            if path.selects_nodes() {
                let mut selection = Selection { document, rules, stack };
                selection.push(evaluator.nodes(path, document)?);
                selection.read_top(0, &schema[*column].data_type, slot);
            } else {
                read_text(evaluator.string(path, document).as_bytes(), slot);
            }
        }
        Ok(())
    }

    fn serialize(&mut self, row: Row<'_>, output: &mut Vec<u8>) -> Result<()> {
        let (start, marker) = (output.len(), &self.markers.start);
        self.template.as_ref().map_err(Error::clone)?.write(row, &self.schema, &self.members, output)?;
        // A marker such as `<item ` needs its space even where no attribute follows.
        if marker.ends_with(b" ") && output.get(start + marker.len() - 1) == Some(&b'>') {
            output.insert(start + marker.len() - 1, b' ');
        }
        if output[start..].starts_with(marker) { Ok(()) } else { Err(unmarked()) }
    }
}
