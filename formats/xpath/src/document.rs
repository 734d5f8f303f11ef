//! The tree: nodes in document order in one vector, and their text in one string.

use std::ops::Range;

/// What a node is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NodeKind {
    /// The parent of the outermost element.
    #[default]
    Root,
    /// An element.
    Element,
    /// An attribute, other than `xmlns`.
    Attribute,
    /// An `xmlns` attribute.
    Namespace,
    /// A run of text and CDATA sections.
    Text,
    /// A comment.
    Comment,
    /// A processing instruction.
    Instruction,
}

/// A part of [`Document::text`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span(pub u32, pub u32);

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self(range.start as u32, range.end as u32)
    }
}

/// A node. Its attributes follow it, and then its descendants.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Entry {
    pub kind: NodeKind,
    pub parent: u32,
    /// The node after its attributes.
    pub content: u32,
    /// The node after its descendants.
    pub end: u32,
    pub name: Span,
    /// Where the name goes on after its prefix.
    pub local: u32,
    pub value: Span,
    /// From the first CDATA section of a text to the last.
    pub literal: Option<Span>,
}

/// A parsed XML document. Parse the next one into it, to reuse its memory.
#[derive(Clone, Debug)]
pub struct Document {
    pub(crate) entries: Vec<Entry>,
    /// The source, and after it the values that had to be decoded.
    pub(crate) text: String,
}

impl Default for Document {
    fn default() -> Self {
        Self { entries: vec![Entry { content: 1, end: 1, ..Entry::default() }], text: String::new() }
    }
}

impl Document {
    /// The parent of the outermost element.
    pub fn root(&self) -> Node<'_> {
        self.node(0)
    }

    /// The node with this [`id`](Node::id).
    #[inline]
    pub fn node(&self, id: u32) -> Node<'_> {
        Node { document: self, id }
    }

    #[inline]
    pub(crate) fn slice(&self, span: Span) -> &str {
        &self.text[span.0 as usize..span.1 as usize]
    }
}

/// A place in a [`Document`].
#[derive(Clone, Copy, Debug)]
pub struct Node<'d> {
    pub(crate) document: &'d Document,
    pub(crate) id: u32,
}

impl<'d> Node<'d> {
    #[inline]
    pub(crate) fn entry(self) -> &'d Entry {
        &self.document.entries[self.id as usize]
    }

    /// Its number in document order, which can be kept without borrowing the document.
    #[inline]
    pub fn id(self) -> u32 {
        self.id
    }

    /// What it is.
    #[inline]
    pub fn kind(self) -> NodeKind {
        self.entry().kind
    }

    /// Its name as written, with any prefix. Text and comments have an empty name.
    #[inline]
    pub fn name(self) -> &'d str {
        self.document.slice(self.entry().name)
    }

    /// Its name without the prefix.
    #[inline]
    pub fn local_name(self) -> &'d str {
        self.document.slice(Span(self.entry().local, self.entry().name.1))
    }

    /// What stands before the colon in its name, if it has one.
    pub fn prefix(self) -> Option<&'d str> {
        self.name().split_once(':').map(|(prefix, _)| prefix)
    }

    /// The URI that its prefix is bound to, or nothing if the document does not say.
    pub fn namespace_uri(self) -> &'d str {
        match (self.kind(), self.prefix()) {
            (_, Some("xml")) => "http://www.w3.org/XML/1998/namespace",
            (NodeKind::Element, prefix) | (NodeKind::Attribute, prefix @ Some(_)) => {
                let binds = |node: &Self| node.prefix().map(|_| node.local_name()) == prefix;
                self.declarations().find(binds).and_then(Self::value).unwrap_or("")
            }
            _ => "",
        }
    }

    /// Its own text, as the DOM gives it: elements and the root have none.
    #[inline]
    pub fn value(self) -> Option<&'d str> {
        (!matches!(self.kind(), NodeKind::Root | NodeKind::Element)).then(|| self.document.slice(self.entry().value))
    }

    /// The text of a text node without the white space at its ends, unless nothing else is in it.
    /// CDATA sections are kept whole.
    #[inline]
    pub fn trimmed_text(self) -> Option<&'d str> {
        let entry = Some(self.entry()).filter(|entry| entry.kind == NodeKind::Text)?;
        let (Span(start, end), document) = (entry.value, self.document);
        let Some(Span(first, last)) = entry.literal else {
            return Some(document.slice(entry.value).trim_ascii()).filter(|text| !text.is_empty());
        };
        let before = document.slice(Span(start, first)).trim_ascii_start().len() as u32;
        let after = document.slice(Span(last, end)).trim_ascii_end().len() as u32;
        Some(document.slice(Span(first - before, last + after)))
    }

    /// Appends XPath's string-value: its own text, or all the text inside it.
    pub(crate) fn write_string(self, out: &mut String) {
        match self.value() {
            Some(value) => out.push_str(value),
            None => out.extend(self.descendants().filter(|node| node.kind() == NodeKind::Text).filter_map(Self::value)),
        }
    }

    /// The nodes directly inside it, without attributes.
    #[inline]
    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        self.siblings_from(self.entry().content, self.entry().end)
    }

    /// Its attributes, `xmlns` ones included, in the order of their names.
    #[inline]
    pub fn attributes(self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        (self.id + 1..self.entry().content).map(move |id| self.document.node(id))
    }

    /// The elements directly inside it.
    #[inline]
    pub fn elements(self) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(|node| node.kind() == NodeKind::Element)
    }

    /// It and its ancestors, from the inside out.
    pub(crate) fn lineage(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| (node.id > 0).then(|| node.document.node(node.entry().parent)))
    }

    /// The `xmlns` attributes of it and its ancestors, from the inside out.
    pub(crate) fn declarations(self) -> impl Iterator<Item = Self> {
        self.lineage().flat_map(Self::attributes).filter(|node| node.kind() == NodeKind::Namespace)
    }

    pub(crate) fn descendants(self) -> impl Iterator<Item = Self> {
        self.content_in(self.entry().content..self.entry().end)
    }

    pub(crate) fn is_content(self) -> bool {
        !matches!(self.kind(), NodeKind::Attribute | NodeKind::Namespace)
    }

    pub(crate) fn content_in(self, ids: Range<u32>) -> impl DoubleEndedIterator<Item = Self> {
        ids.map(move |id| self.document.node(id)).filter(|node| node.is_content())
    }

    #[inline]
    pub(crate) fn siblings_from(self, mut id: u32, end: u32) -> impl Iterator<Item = Self> + Clone {
        std::iter::from_fn(move || (id < end).then(|| self.document.node(id)).inspect(|node| id = node.entry().end))
    }
}
