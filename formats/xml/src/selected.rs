//! Makes a value of the nodes that a `column.xpath` selects, by the rules of IBM's SerDe.

use std::{collections::HashMap, ops::Range};

use hivelet_serde::{DataType, Error, Properties, Result, Schema, Slot};
use hivelet_xpath::{Document, Node, NodeKind};

use crate::markup::{is_significant, read_text, text_of, write_node};

/// The part of an element that is a map's key or value.
#[derive(Clone, Debug)]
enum Part {
    Name,
    Content,
    Attribute(String),
}

/// The `xml.map.specification.*` properties, by element.
#[derive(Clone, Debug)]
pub struct MapRules(HashMap<String, [Part; 2]>);

impl MapRules {
    pub fn new(properties: &Properties) -> Result<Self> {
        let part = |text: &str| match text.trim().split_at_checked(1) {
            Some(("@", name)) => Part::Attribute(name.to_owned()),
            Some(("#", _)) => Part::Content,
            _ => Part::Name,
        };
        let rules = properties.iter().filter_map(|(key, rule)| {
            let element = key.strip_prefix("xml.map.specification.")?.to_owned();
            let invalid = || Error::invalid(format!("the property '{key}' must be like '@name->#content'"));
            Some(rule.split_once("->").map(|(key, value)| (element, [part(key), part(value)])).ok_or_else(invalid))
        });
        rules.collect::<Result<_>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Each method reads the nodes in a range of `stack`, and may use the space above them.
pub struct Selection<'a> {
    pub document: &'a Document,
    pub rules: &'a MapRules,
    pub stack: &'a mut Vec<u32>,
}

impl<'a> Selection<'a> {
    fn node(&self, at: usize) -> Node<'a> {
        self.document.node(self.stack[at])
    }

    pub fn push(&mut self, nodes: impl IntoIterator<Item = Node<'a>>) {
        self.stack.extend(nodes.into_iter().filter(is_significant).map(Node::id));
    }

    /// Reads the nodes from `start` on, and takes them off the stack.
    pub fn read_top(&mut self, start: usize, data_type: &DataType, slot: Slot<'_>) {
        self.read(start..self.stack.len(), data_type, slot);
        self.stack.truncate(start);
    }

    fn read(&mut self, nodes: Range<usize>, data_type: &DataType, slot: Slot<'_>) {
        match data_type {
            _ if nodes.is_empty() => {}
            DataType::Array(item) => {
                let mut items = slot.array();
                nodes.for_each(|at| self.read(at..at + 1, item, items.push()));
            }
            DataType::Map(..) => self.read_map(nodes, data_type, slot),
            DataType::Struct(schema) => self.read_struct(nodes, schema, slot),
            DataType::Union(_) => slot.reject(b"a path cannot select a union"),
            _ => match text_of(self.node(nodes.start)).filter(|_| nodes.len() == 1) {
                Some(text) => read_text(text, slot),
                None => slot.text_with(|out| self.write_markup(nodes, out)),
            },
        }
    }

    /// One element is its XML. Several nodes are put in a `<string>` element.
    fn write_markup(&self, nodes: Range<usize>, out: &mut Vec<u8>) {
        let [opener, closer] = if nodes.len() > 1 { ["<string>", "</string>"] } else { [""; 2] };
        out.extend_from_slice(opener.as_bytes());
        for node in nodes.map(|at| self.node(at)) {
            match text_of(node) {
                Some(text) => out.extend_from_slice(text),
                None => write_node(node, out),
            }
        }
        out.extend_from_slice(closer.as_bytes());
    }

    /// A field is the content of the nodes of its name, or the attribute of its name. An element that is named like
    /// no field stands for the struct, and its children are searched too.
    fn read_struct(&mut self, nodes: Range<usize>, schema: &Schema, slot: Slot<'_>) {
        let is_named = |node: &Node, name: &str| node.local_name().eq_ignore_ascii_case(name);
        let is_field = |node: Node| schema.names().any(|name| is_named(&node, name));
        let look_inside = !nodes.clone().any(|at| is_field(self.node(at)));
        let (mut out, top) = (slot.fields(), self.stack.len());
        for (index, field) in schema.iter().enumerate() {
            let Some(slot) = out.field(index) else { continue };
            for at in nodes.clone() {
                let (node, is_wanted) = (self.node(at), |node: &Node| is_named(node, &field.name));
                match (is_wanted(&node), node.attributes().find(is_wanted)) {
                    (true, _) if node.kind() == NodeKind::Element => self.push(node.children()),
                    (true, _) => self.push([node]),
                    (false, Some(attribute)) => self.push([attribute]),
                    (false, None) if look_inside => {
                        self.push(node.elements().filter(is_wanted).flat_map(Node::children))
                    }
                    (false, None) => {}
                }
            }
            self.read_top(top, &field.data_type, slot);
        }
    }

    fn read_map(&mut self, nodes: Range<usize>, data_type: &DataType, slot: Slot<'_>) {
        let DataType::Map(key_type, value_type) = data_type else { return };
        let mut entries = slot.map();
        for at in nodes {
            let node = self.node(at);
            let rule = self.rules.0.get(node.local_name()).filter(|_| node.kind() == NodeKind::Element);
            let [key, value] = rule.map_or([&Part::Name, &Part::Content], |parts| parts.each_ref());
            if node.kind() != NodeKind::Text
                && let Some(slot) = entries.insert(|slot| self.read_part(node, key, key_type, slot))
            {
                self.read_part(node, value, value_type, slot);
            }
        }
    }

    fn read_part(&mut self, node: Node<'a>, part: &Part, data_type: &DataType, slot: Slot<'_>) {
        let top = self.stack.len();
        match part {
            Part::Name => return slot.text(node.local_name().as_bytes()),
            Part::Content if node.kind() == NodeKind::Attribute => self.push([node]),
            Part::Content => self.push(node.children()),
            Part::Attribute(name) => self.push(node.attributes().find(|attribute| attribute.name() == name)),
        }
        self.read_top(top, data_type, slot);
    }
}
