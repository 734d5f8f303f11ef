//! The input format: a text file, framed by markers.

use std::{io::Read, sync::Arc};

use hivelet_serde::{Error, InputFormat, Location, OpenFile, Properties, ReadRequest, Result, Splits, Table, TableDef};
use hivelet_text::TextInput;

use crate::{
    DEFAULT_RECORD, ENCODING,
    envelope::Envelope,
    framing::{Markers, Markup, name_at, tags},
    infer::WRAPPERS,
    template::root_of_paths,
};

/// How much of each end of a file is searched for its outermost elements.
pub const GLANCE: u64 = 16 << 10;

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
        let unit: Option<fn([u8; 2]) -> u16> = match head[..] {
            [0xFF, 0xFE, ..] | [b'<', 0, ..] => Some(u16::from_le_bytes),
            [0xFE, 0xFF, ..] | [0, b'<', ..] => Some(u16::from_be_bytes),
            _ => None,
        };
        if let Some(unit) = unit {
            let unnamed = || Error::malformed(format!("the XML is UTF-16; say so in the property '{ENCODING}'"));
            table.properties().get(ENCODING).ok_or_else(unnamed)?;
            head = String::from_utf16_lossy(&head.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>()).into();
        }
        let mut elements = first_elements(&head);
        let (outermost, second) = (elements.next(), elements.next());
        if outermost.is_none() && head.starts_with(b"<?") && (head.len() as u64) < GLANCE / 2 {
            return Err(Error::malformed("the XML is cut short: it has no element"));
        }
        let mut markers = declared_markers(table.properties())?.unwrap_or_else(|| match (outermost, second) {
            (Some((outer, _)), Some((inner, _))) if outer != DEFAULT_RECORD.as_bytes() => Markers::of_element(inner),
            _ => Markers::of_element(DEFAULT_RECORD.as_bytes()),
        });
        markers.shows_others = table.properties().get(WRAPPERS).is_some();
        let envelope = outermost.and_then(|first| Envelope::of(first, &head, &markers));
        match envelope {
            Some(envelope) if codec.is_none() && unit.is_none() => envelope.check_end_of(&file)?,
            // Skipped lines may hold the end tag.
            Some(envelope) if table.properties().get("skip.footer.line.count").is_none() => {
                return TextInput::framed_splits(file, request, Some(Arc::new(envelope)));
            }
            _ => {}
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
    let named = tags(if head.starts_with(b"<") { head } else { &[] }).map(|(tag, kind)| (name_at(&tag[1..]), kind));
    named.filter(|(name, kind)| !name.is_empty() && matches!(kind, Markup::Start | Markup::Empty))
}
