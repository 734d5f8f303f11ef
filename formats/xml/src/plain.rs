//! The layout of a column with no `column.xpath`: the child element or the attribute of its name.

use std::collections::HashMap;

use hivelet_serde::{DataType, Error, Result, Schema, Slot, StructWriter, Value};
use hivelet_xpath::{Node, NodeKind};

use crate::markup::{element_name, is_significant, read_text, text_of, write_node, write_primitive, write_tag};

/// The name of the field that takes the text of an element that has attributes or elements too.
pub const OWN_TEXT: &str = "_value";
/// Among more fields than this, searching for each node's would take time in the square of their number.
const FEW_FIELDS: usize = 32;

/// How one type lies inside an element.
#[derive(Clone, Debug)]
pub enum Layout {
    Primitive,
    /// An element for each item, with this name when written.
    Array(String, Box<Layout>),
    /// `<entry><key>…</key><value>…</value></entry>` for each entry.
    Map(Box<[Layout; 2]>),
    Struct(Members),
    /// One of the elements `_0`, `_1` and so on.
    Union(Vec<(String, Layout)>),
}

/// The fields of a struct, or the columns of a table.
#[derive(Clone, Debug)]
pub struct Members {
    pub fields: Vec<(String, Layout)>,
    /// Which fields the element at hand has had so far.
    seen: Vec<bool>,
    /// Where there are many fields, each one's place by its name, and by that in lower case.
    places: HashMap<String, usize>,
    own_text: Option<usize>,
}

fn is_named(node: Node, name: &str) -> bool {
    let found = node.local_name();
    found.eq_ignore_ascii_case(name) || !name.is_ascii() && found.chars().flat_map(char::to_lowercase).eq(name.chars())
}

pub fn is_nil(element: Node) -> bool {
    element.attributes().any(|it| it.local_name() == "nil" && matches!(it.value(), Some("true" | "1")))
}

fn child<'d>(element: Node<'d>, name: &str) -> Option<Node<'d>> {
    element.elements().chain(element.attributes()).find(|node| is_named(*node, name))
}

impl Members {
    pub fn new(schema: &Schema) -> Self {
        let fields: Vec<_> =
            schema.iter().map(|field| (element_name(&field.name), Layout::new(&field.data_type))).collect();
        let own_text = schema.index_of(OWN_TEXT).filter(|&field| !schema[field].data_type.is_nested());
        let names = || fields.iter().map(|(name, _)| name).enumerate().rev().filter(|_| fields.len() > FEW_FIELDS);
        let folded = names().map(|(place, name)| (name.to_lowercase(), place));
        let places = folded.chain(names().map(|(place, name)| (name.clone(), place))).collect();
        Self { fields, seen: Vec::new(), places, own_text }
    }

    /// The field that a node fills, which is most likely `guess`.
    fn find(&self, node: Node, guess: usize) -> Option<usize> {
        let name = node.local_name();
        if !self.places.is_empty() && self.fields.get(guess).is_none_or(|(likely, _)| likely != name) {
            return self.places.get(name).or_else(|| self.places.get(&name.to_lowercase())).copied();
        }
        let order = || (guess..self.fields.len()).chain(0..guess);
        order().find(|&at| self.fields[at].0 == name).or_else(|| order().find(|&at| is_named(node, &self.fields[at].0)))
    }

    /// How many of `nodes` each field has, which tells the search for an array's items when to stop.
    fn count<'d>(&self, nodes: impl Iterator<Item = Node<'d>>) -> Vec<usize> {
        let mut counts = vec![0; self.fields.len()];
        nodes.filter_map(|node| self.find(node, 0)).for_each(|field| counts[field] += 1);
        counts
    }

    /// Fills the fields from the children of `element`, and those that are left from its attributes.
    pub fn read(&mut self, element: Node, out: &mut StructWriter) {
        self.seen.clear();
        self.seen.resize(self.fields.len(), false);
        let (mut guess, mut nodes) = (0, element.elements().chain(element.attributes().filter(is_significant)));
        let mut counts: Option<Vec<usize>> = None;
        while let Some(node) = nodes.next() {
            let Some(field) = self.find(node, guess) else { continue };
            guess = field + 1;
            if counts.is_none() && !self.places.is_empty() && matches!(self.fields[field].1, Layout::Array(..)) {
                counts = Some(self.count([node].into_iter().chain(nodes.clone())));
            }
            let (is_repeat, layout) = (std::mem::replace(&mut self.seen[field], true), &mut self.fields[field].1);
            if is_repeat && (node.kind() == NodeKind::Attribute || matches!(layout, Layout::Array(..))) {
                continue;
            }
            let Some(slot) = out.field(field) else { continue };
            match layout {
                Layout::Array(_, item) => {
                    let is_twin = |other: &Node| other.kind() == node.kind() && is_named(*other, node.local_name());
                    let twins = nodes
                        .clone()
                        .filter(is_twin)
                        .take(counts.as_ref().map_or(usize::MAX, |all| all[field].saturating_sub(1)));
                    if twins.clone().next().is_none() && item.is_wrapped_by(node) {
                        layout.read(node, slot);
                    } else {
                        let mut items = slot.array();
                        [node].into_iter().chain(twins).for_each(|node| item.read(node, items.push()));
                    }
                }
                _ if is_repeat => slot.reject(format!("more than one <{}>", node.name()).as_bytes()),
                _ => layout.read(node, slot),
            }
        }
        let has_text = |_: &usize| element.children().any(|child| child.trimmed_text().is_some());
        if let Some(slot) =
            self.own_text.filter(|&field| !self.seen[field]).filter(has_text).and_then(|field| out.field(field))
        {
            read_content(element, slot);
        }
    }

    /// Appends an element for the field at `index`, unless it is NULL.
    #[inline]
    pub fn write_field(&self, index: usize, value: Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        let (name, layout) = &self.fields[index];
        if value.is_null() { Ok(()) } else { layout.write(name, value, out) }
    }
}

impl Layout {
    fn new(data_type: &DataType) -> Self {
        match data_type {
            DataType::Array(item) => {
                let (mut name, item) = ("item".to_owned(), Self::new(item));
                while item.has_field(|field| field.eq_ignore_ascii_case(&name)) {
                    name.push('_');
                }
                Self::Array(name, Box::new(item))
            }
            DataType::Map(..) => Self::Map(Box::new([0, 1].map(|part| Self::new(data_type.children()[part])))),
            DataType::Struct(schema) => Self::Struct(Members::new(schema)),
            DataType::Union(types) => {
                Self::Union(types.iter().enumerate().map(|(tag, it)| (format!("_{tag}"), Self::new(it))).collect())
            }
            _ => Self::Primitive,
        }
    }

    fn has_field(&self, test: impl Fn(&str) -> bool) -> bool {
        matches!(self, Self::Struct(members) if members.fields.iter().any(|(name, _)| test(name)))
    }

    /// Whether `node`, the only one of its name, holds items of this layout, and is not itself the one item.
    fn is_wrapped_by(&self, node: Node) -> bool {
        let inside = node.elements().chain(node.attributes());
        node.kind() == NodeKind::Element
            && node.children().all(|child| child.trimmed_text().is_none())
            && !inside.clone().any(|inner| self.has_field(|name| is_named(inner, name)))
    }

    fn read(&mut self, node: Node, slot: Slot<'_>) {
        if is_nil(node) {
            return;
        }
        match (self, node.value()) {
            (Self::Primitive, Some(attribute)) => read_text(attribute.as_bytes(), slot),
            (_, Some(attribute)) => slot.reject(attribute.as_bytes()),
            (Self::Primitive, None) => read_content(node, slot),
            (Self::Array(_, item), None) => {
                let mut items = slot.array();
                node.elements().for_each(|node| item.read(node, items.push()));
            }
            (Self::Map(parts), None) => {
                let ([key_layout, value_layout], mut entries) = (&mut **parts, slot.map());
                for entry in node.elements() {
                    let key = child(entry, "key").filter(|_| is_named(entry, "entry"));
                    let write_key = |slot: Slot<'_>| match key {
                        Some(key) => key_layout.read(key, slot),
                        None => slot.text(entry.local_name().as_bytes()),
                    };
                    if let Some(slot) = entries.insert(write_key) {
                        value_layout.read(key.and_then(|_| child(entry, "value")).unwrap_or(entry), slot);
                    }
                }
            }
            (Self::Struct(members), None) => members.read(node, &mut slot.fields()),
            (Self::Union(alternatives), None) => {
                let mut tagged = alternatives.iter_mut().enumerate();
                match tagged.find_map(|(tag, (name, layout))| Some((tag, layout, child(node, name)?))) {
                    Some((tag, layout, inner)) => layout.read(inner, slot.alternative(tag)),
                    None => slot.reject(node.name().as_bytes()),
                }
            }
        }
    }

    fn write(&self, name: &str, value: Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        write_tag(b"<", name, out);
        match (self, value) {
            (_, Value::Null) => {
                out.pop();
                out.extend_from_slice(b" nil=\"true\"/>");
                return Ok(());
            }
            (Self::Array(name, item), Value::Array(items)) => {
                items.iter().try_for_each(|it| item.write(name, it, out))?
            }
            (Self::Map(parts), Value::Map(entries)) => {
                for (key, value) in entries.iter() {
                    if key.is_null() {
                        return Err(Error::unrepresentable("XML cannot hold a map key that is NULL"));
                    }
                    out.extend_from_slice(b"<entry>");
                    parts[0].write("key", key, out)?;
                    parts[1].write("value", value, out)?;
                    out.extend_from_slice(b"</entry>");
                }
            }
            (Self::Struct(members), Value::Struct(fields)) => {
                fields.iter().enumerate().try_for_each(|(index, value)| members.write_field(index, value, out))?;
            }
            (Self::Union(alternatives), Value::Union(union)) => {
                let (name, layout) = &alternatives[union.tag()];
                layout.write(name, union.value(), out)?;
            }
            _ if value.as_bytes() == Some(b"") => {}
            _ => write_primitive(value, false, out)?,
        }
        write_tag(b"</", name, out);
        Ok(())
    }
}

/// Reads an element's text or, if there are elements in it, its content as XML.
fn read_content(element: Node, slot: Slot<'_>) {
    let mut content = element.children();
    match (content.next().map(|only| (only.kind(), only.trimmed_text())), content.next()) {
        (None, _) => read_text(b"", slot),
        (Some((NodeKind::Text, text)), None) => read_text(text.unwrap_or("").as_bytes(), slot),
        _ => {
            let content = element.children().filter(is_significant);
            slot.text_with(|out| match element.elements().next() {
                Some(_) => content.for_each(|node| write_node(node, out)),
                None => content.filter_map(text_of).for_each(|text| out.extend_from_slice(text)),
            });
        }
    }
}
