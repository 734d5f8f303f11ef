//! Between XML text and primitive values.

use hivelet_serde::{DataType, Error, Result, Slot, Timestamp, Value, scalar};
use hivelet_xpath::{Node, NodeKind, is_name};

/// Writes the value that `text` spells. BINARY is Base64, and a TIMESTAMP may be in ISO 8601.
#[inline]
pub fn read_text(text: &[u8], slot: Slot<'_>) {
    match slot.data_type() {
        DataType::Binary if scalar::is_base64(text) => _ = slot.text_with(|out| scalar::decode_base64(text, out)),
        DataType::Binary => slot.reject(text),
        DataType::Timestamp if let Some(time) = Timestamp::parse_iso(text) => slot.timestamp(time),
        _ => slot.text(text),
    }
}

/// Whether a node is more than layout or a remark.
#[inline]
pub fn is_significant(node: &Node) -> bool {
    match node.kind() {
        NodeKind::Text => node.trimmed_text().is_some(),
        NodeKind::Comment | NodeKind::Instruction | NodeKind::Namespace => false,
        _ => true,
    }
}

/// The text of a text node or an attribute.
#[inline]
pub fn text_of<'d>(node: Node<'d>) -> Option<&'d [u8]> {
    node.trimmed_text().or_else(|| node.value()).map(str::as_bytes)
}

/// Appends a node as XML, with its texts trimmed.
pub fn write_node(node: Node, out: &mut Vec<u8>) {
    let is_element = node.kind() == NodeKind::Element;
    if let Some(text) = text_of(node) {
        return escape(text, b"&<>\r", out);
    } else if is_element {
        out.push(b'<');
        out.extend_from_slice(node.name().as_bytes());
        for attribute in node.attributes() {
            out.extend([b" ", attribute.name().as_bytes(), b"=\""].into_iter().flatten());
            escape(text_of(attribute).unwrap_or_default(), b"&<>\"\t\n\r", out);
            out.push(b'"');
        }
        let is_empty = !node.children().any(|child| is_significant(&child));
        out.extend_from_slice(if is_empty { b"/>" } else { b">" });
        if is_empty {
            return;
        }
    }
    node.children().filter(is_significant).for_each(|child| write_node(child, out));
    if is_element {
        write_tag(b"</", node.name(), out);
    }
}

/// Appends `opener`, a name and `>`.
#[inline]
pub fn write_tag(opener: &[u8], name: &str, out: &mut Vec<u8>) {
    out.extend_from_slice(opener);
    out.extend_from_slice(name.as_bytes());
    out.push(b'>');
}

fn escape(mut text: &[u8], special: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = text.iter().position(|byte| special.contains(byte)) {
        out.extend_from_slice(&text[..at]);
        out.extend_from_slice(match text[at] {
            b'&' => b"&amp;",
            b'<' => b"&lt;",
            b'>' => b"&gt;",
            b'"' => b"&quot;",
            b'\t' => b"&#9;",
            b'\n' => b"&#10;",
            _ => b"&#13;",
        });
        text = &text[at + 1..];
    }
    out.extend_from_slice(text);
}

/// Appends a primitive value on one line, as an attribute's value or as an element's content.
pub fn write_primitive(value: Value<'_>, is_attribute: bool, out: &mut Vec<u8>) -> Result<()> {
    // A reader trims text, but not past a CDATA section.
    let guard = |edge: Option<&u8>, out: &mut Vec<u8>| {
        if !is_attribute && edge.is_none_or(u8::is_ascii_whitespace) {
            out.extend_from_slice(b"<![CDATA[]]>");
        }
    };
    match (value, value.as_bytes()) {
        (_, None) => value.write_text(out),
        (_, Some([])) => guard(None, out),
        (Value::Binary(_), Some(bytes)) => scalar::write_base64(bytes, out),
        (_, Some(text)) => {
            guard(text.first(), out);
            if text.iter().fold(false, |any, byte| any | matches!(byte, 0..b' ' | b'&' | b'<' | b'>' | b'"' | 0x80..)) {
                check_characters(text)?;
                escape(text, if is_attribute { b"&<>\"\t\n\r" } else { b"&<>\n\r" }, out);
            } else {
                out.extend_from_slice(text);
            }
            guard(text.last(), out);
        }
    }
    Ok(())
}

fn check_characters(text: &[u8]) -> Result<()> {
    let is_forbidden = |c| matches!(c, '\0'..='\x08' | '\x0B' | '\x0C' | '\x0E'..='\x1F' | '\u{FFFE}' | '\u{FFFF}');
    let what = match str::from_utf8(text).map(|text| text.chars().find(|&c| is_forbidden(c))) {
        Ok(None) => return Ok(()),
        Ok(Some(c)) => format!("the character U+{:04X}", u32::from(c)),
        Err(_) => "a string that is not UTF-8".to_owned(),
    };
    Err(Error::unrepresentable(format!("XML cannot hold {what}; cast the value to BINARY")))
}

/// The name of the element for a column or field. As in SQL/XML, `a b` becomes `a_x0020_b`.
pub fn element_name(name: &str) -> String {
    let spell = |(at, c): (usize, char)| {
        let fits = c != ':' && (c.is_ascii() || c.is_alphabetic()) && is_name(&format!("{}{c}", &"_"[..at.min(1)]));
        if fits { c.to_string() } else { format!("_x{:04X}_", u32::from(c)) }
    };
    if name.is_empty() { "_".to_owned() } else { name.char_indices().map(spell).collect() }
}
