//! Reading XML with no DDL: which element is a row, and what is in it.

use hivelet_serde::infer::{Inference, MAX_DEPTH, Sample, Shape, Spelling, Survey};
use hivelet_serde::{Description, Records, Result, TableDef};
use hivelet_xpath::{Document, Node};
use memchr::memmem;

use crate::{
    DEFAULT_RECORD, ENCODING, INPUT, OUTPUT,
    framing::{Markup, name_at, tags},
    input::declared_markers,
    markup::{is_significant, text_of},
    plain::{OWN_TEXT, is_nil},
};

/// While a file is surveyed, the names of the elements that only lie around its rows. Any other is left out.
pub const WRAPPERS: &str = "xmlinput.wrappers";

pub struct XmlInference;

impl Inference for XmlInference {
    fn detect(&self, sample: &Sample) -> Result<Option<Description>> {
        let text = sample.text.trim_ascii_start();
        let is_xml = matches!(text, [b'<', b'?' | b'!' | b'_' | b'A'..=b'Z' | b'a'..=b'z' | 0x80.., ..])
            && (memmem::find(text, b"</").is_some() || memmem::find(text, b"/>").is_some());
        // Hive's delimited text may start with a column of XML, and XML has no such byte.
        let is_xml = is_xml && !text.contains(&1);
        if !is_xml && !sample.is_expected {
            return Ok(None);
        }
        let mut found = Description::by_name(sample.table.clone());
        let table = &mut found.table;
        if let Some(name) = declared_encoding(text).filter(|_| table.properties.get(ENCODING).is_none()) {
            table.properties.set(ENCODING, name);
        }
        if !sample.is_text_file {
            return Ok(Some(found));
        }
        (table.input_format, table.output_format) = (INPUT.into(), OUTPUT.into());
        if declared_markers(&table.properties)?.is_none() {
            let outline = Outline::of(text);
            let first =
                sample.first.as_ref().and_then(|first| first.properties.get("xmlinput.start")?.strip_prefix('<'));
            let record = first.filter(|name| outline.has(name)).unwrap_or_else(|| outline.record());
            table
                .properties
                .extend([("xmlinput.start", format!("<{record}")), ("xmlinput.end", format!("</{record}>"))]);
            table.properties.set(WRAPPERS, outline.wrappers_of(record).join(" "));
        }
        Ok(Some(found))
    }

    fn survey(&self, table: &TableDef, records: Records<'_>, survey: &mut Survey) -> Result<()> {
        hivelet_text::in_utf8(&table.properties, records, |records| {
            hivelet_text::check_utf8(records)?;
            let mut document = Document::default();
            let wrappers = table.properties.get(WRAPPERS);
            let own = wrappers.and(table.properties.get("xmlinput.start")).map(|start| &start[1..]);
            for index in 0..records.len() {
                let record = records.get(index);
                if let Some((own, wrappers)) = own.zip(wrappers)
                    && let name = String::from_utf8_lossy(name_at(&record[1..]))
                    && name != own
                {
                    if survey.notes.is_empty() && !wrappers.split(' ').any(|wrapper| wrapper == name) {
                        survey.notes.push(format!("each <{own}> is a row, and elements such as <{name}> are left out; name another with --record"));
                    }
                    continue;
                }
                let row = survey.row();
                if !record.is_empty() {
                    document.parse(record).map_err(|error| error.at(records.origin.locate(index)))?;
                    document.root().elements().for_each(|element| note(element, row, 0));
                }
            }
            Ok(())
        })
    }

    fn conclude(&self, description: &mut Description, mut survey: Survey) -> Result<()> {
        description.table.properties.remove(WRAPPERS);
        survey.shape.merge_cases();
        survey.shape.structure();
        settle(&mut survey.shape, false);
        survey.shape.describe(description)
    }
}

/// What `<?xml encoding="…"?>` names, unless that is a form of Unicode, which the bytes show.
fn declared_encoding(text: &[u8]) -> Option<&str> {
    let declaration =
        str::from_utf8(&text.strip_prefix(b"<?xml")?[..memmem::find(text, b"?>")?.checked_sub(5)?]).ok()?;
    let name = declaration.split_once("encoding")?.1.split(['"', '\'']).nth(1)?;
    (!name.to_lowercase().starts_with("utf")).then_some(name)
}

/// The elements at one place in the start of a document, by name.
#[derive(Default)]
struct Outline {
    name: String,
    count: usize,
    has_attributes: bool,
    children: Vec<Outline>,
}

impl Outline {
    /// Enough names to find the rows by.
    const MAX_CHILDREN: usize = 256;

    fn of(text: &[u8]) -> Self {
        let (mut root, mut path, mut hidden) = (Self::default(), Vec::<usize>::new(), 0usize);
        for (tag, kind) in tags(text) {
            let (name, is_deep) = (String::from_utf8_lossy(name_at(&tag[1..])), hidden > 0 || path.len() == 16);
            let siblings = &mut path.iter().fold(&mut root, |parent, &child| &mut parent.children[child]).children;
            let known = siblings.iter().position(|sibling| sibling.name == name);
            match kind {
                Markup::Other => {}
                Markup::End if hidden > 0 => hidden -= 1,
                Markup::End => _ = path.pop(),
                _ if is_deep || (known.is_none() && siblings.len() == Self::MAX_CHILDREN) => {
                    hidden += usize::from(kind == Markup::Start);
                }
                _ => {
                    let index = known.unwrap_or(siblings.len());
                    siblings.extend(known.is_none().then(|| Self { name: name.into(), ..Self::default() }));
                    siblings[index].count += 1;
                    siblings[index].has_attributes |= tag.contains(&b'=');
                    path.extend((kind == Markup::Start).then_some(index));
                }
            }
        }
        root
    }

    fn has(&self, name: &str) -> bool {
        self.name == name || self.children.iter().any(|child| child.has(name))
    }

    /// The names of the elements that have one of this name inside.
    fn wrappers_of(&self, name: &str) -> Vec<&str> {
        let around = self.children.iter().filter(|child| child.name != name && child.has(name));
        around.flat_map(|child| [&*child.name].into_iter().chain(child.wrappers_of(name))).collect()
    }

    fn is_complex(&self) -> bool {
        self.has_attributes || !self.children.is_empty()
    }

    /// The commonest child that repeats and has parts.
    fn repeated(&self) -> Option<&Self> {
        self.children.iter().rev().filter(|child| child.count > 1 && child.is_complex()).max_by_key(|child| child.count)
    }

    /// The name of the rows: the outermost element that repeats, or else the one that all others only wrap.
    fn record(&self) -> &str {
        let inner = match (self.repeated(), &self.children[..]) {
            _ if self.count > 1 || self.name == DEFAULT_RECORD => None,
            (Some(repeated), _) => Some(repeated),
            (_, [only]) if only.is_complex() || only.count > 1 || self.count == 0 => Some(only),
            (_, children) => children.iter().find(|child| child.repeated().is_some()),
        };
        let has_rows = self.count > 1 || (self.count == 1 && self.is_complex());
        let Some(inner) = inner else { return if has_rows { &self.name } else { DEFAULT_RECORD } };
        inner.record()
    }
}

fn note(element: Node<'_>, shape: &mut Shape, depth: usize) {
    if is_nil(element) {
        return;
    } else if depth > MAX_DEPTH / 2 {
        return shape.string();
    }
    for attribute in element.attributes().filter(is_significant) {
        shape.field(attribute.local_name().as_bytes()).value(text_of(attribute).unwrap_or_default(), Spelling::Iso);
    }
    let mut texts = element.children().filter_map(|child| child.trimmed_text());
    match (texts.next(), texts.next(), element.elements().next()) {
        (None, ..) => {}
        (Some(text), None, None) => shape.value(text.as_bytes(), Spelling::Iso),
        _ => shape.string(),
    }
    let mut children: Vec<_> = element.elements().collect();
    // Fields keep the order of the document, while sorting brings the repeats together.
    children.iter().for_each(|child| _ = shape.field(child.local_name().as_bytes()));
    let folded = |byte: u8| byte.to_ascii_lowercase();
    children.sort_by(|a, b| a.local_name().bytes().map(folded).cmp(b.local_name().bytes().map(folded)));
    for same in children.chunk_by(|a, b| a.local_name().eq_ignore_ascii_case(b.local_name())) {
        let field = shape.field(same[0].local_name().as_bytes());
        let field = if same.len() > 1 { field.items() } else { field };
        same.iter().for_each(|&child| note(child, field, depth + 1));
    }
}

/// Makes types of what was noted: an element that ever repeats is an array, and text beside other parts is a field.
fn settle(shape: &mut Shape, may_unwrap: bool) {
    shape.wrap_single_items();
    if shape.is_array() {
        return settle(shape.items(), false);
    }
    if shape.is_struct() && shape.has_values() {
        let text = shape.take_values();
        shape.field(OWN_TEXT.as_bytes()).merge(text);
    }
    shape.children().for_each(|child| settle(child, true));
    // An element that only holds a list is that list, unless its name would be taken for one of an item's.
    if let [(name, only)] = shape.fields()
        && may_unwrap
        && only.is_array()
        && !only.clone().items().fields().iter().any(|(inner, _)| inner.eq_ignore_ascii_case(name))
    {
        *shape = shape.take_fields().remove(0).1;
    }
}
