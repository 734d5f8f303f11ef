//! The input format: a text file, framed by markers.

use std::{io::Read, sync::Arc};

use hivelet_serde::{Error, InputFormat, Location, OpenFile, Properties, ReadRequest, Result, Splits, Table, TableDef};
use hivelet_text::TextInput;
use memchr::{memchr, memmem};

use crate::{
    DEFAULT_RECORD, ENCODING,
    framing::{Markers, Markup, markup, name_at},
    template::root_of_paths,
};

/// How much of each end of a file is searched for its outermost elements.
const GLANCE: u64 = 16 << 10;

/// The markers that a table states, or else those of the element that its paths start with.
pub fn declared_markers(properties: &Properties) -> Result<Option<Markers>> {
    match (properties.get("xmlinput.start"), properties.get("xmlinput.end")) {
        (None, None) => Ok(root_of_paths(properties).map(|name| Markers::of_element(name.as_bytes()))),
        _ => Markers::new(properties.require("xmlinput.start")?, properties.require("xmlinput.end")?).map(Some),
    }
}

pub struct XmlInput;

impl InputFormat for XmlInput {
    fn splits(&self, file: OpenFile, request: &Arc<ReadRequest>) -> Result<Splits> {
        let (table, mut head) = (request.table(), Vec::new());
        let codec = table.registry().codec_of(&file);
        match codec {
            Some((_, codec)) => codec.decoder(Box::new(file.stream(0)))?.take(GLANCE).read_to_end(&mut head)?,
            None => file.stream(0).take(GLANCE).read_to_end(&mut head)?,
        };
        if matches!(head[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [b'<', 0, ..] | [0, b'<', ..]) {
            let unnamed = || Error::malformed(format!("the XML is UTF-16; say so in the property '{ENCODING}'"));
            table.properties().get(ENCODING).ok_or_else(unnamed)?;
            head.clear();
        }
        let mut elements = first_elements(&head);
        let (outermost, second) = (elements.next(), elements.next());
        let markers = declared_markers(table.properties())?.unwrap_or_else(|| match (outermost, second) {
            (Some((outer, _)), Some((inner, _))) if outer != DEFAULT_RECORD.as_bytes() => Markers::of_element(inner),
            _ => Markers::of_element(DEFAULT_RECORD.as_bytes()),
        });
        // A codec finds a cut by itself.
        if let (None, Some((name, Markup::Start)), Some(record)) = (codec, outermost, markers.element())
            && name != record
            && is_envelope(&head, name, &markers)
        {
            check_closed(&file, name)?;
        }
        TextInput::framed_splits(file, request, Some(Arc::new(markers)))
    }

    fn prepare(&self, table: &mut TableDef) -> Result<()> {
        declared_markers(&table.properties)?;
        TextInput.prepare(table)
    }

    fn locate(&self, file: &OpenFile, table: &Table, location: Location) -> Result<Location> {
        TextInput.locate(file, table, location)
    }
}

/// The names and kinds of the tags that open elements, if `head` starts as a document does.
fn first_elements(head: &[u8]) -> impl Iterator<Item = (&[u8], Markup)> {
    let head = head.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(head).trim_ascii_start();
    let mut rest = if head.starts_with(b"<") { head } else { &[] };
    let tags = std::iter::from_fn(move || {
        let tag = &rest[memchr(b'<', rest)?..];
        let (kind, length) = markup(tag)?;
        rest = &tag[length..];
        Some((name_at(&tag[1..]), kind))
    });
    tags.filter(|(name, kind)| !name.is_empty() && matches!(kind, Markup::Start | Markup::Empty))
}

/// A file that is cut between two records shows it only by the end tag that it lacks.
fn check_closed(file: &OpenFile, outermost: &[u8]) -> Result<()> {
    let length = file.size().min(GLANCE);
    let tail = file.read(file.size() - length, length)?;
    let end_tag = [b"</", outermost].concat();
    let is_closed =
        memmem::find_iter(&tail, &end_tag).any(|at| tail[at + end_tag.len()..].trim_ascii_start().starts_with(b">"));
    if is_closed {
        return Ok(());
    }
    let name = String::from_utf8_lossy(outermost);
    Err(Error::malformed(format!("the XML is cut short: <{name}> is not closed")).at(Location::Byte(file.size())))
}

/// Whether the first element is still open at the first record, unlike a heading that stands before bare records.
fn is_envelope(head: &[u8], name: &[u8], markers: &Markers) -> bool {
    let mut starts = memmem::find_iter(head, &markers.start);
    let first_record = starts.find(|&at| Some(name_at(&head[at + 1..])) == markers.element()).unwrap_or(head.len());
    memmem::find(&head[..first_record], &[b"</", name, b">"].concat()).is_none()
}
