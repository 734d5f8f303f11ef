//! The parsers of what users type.

use hivelet_serde::java::{Captures, DatePattern, Regex, TimestampFormats};
use hivelet_serde::{DataType, Schema, Timestamp, ddl};
use hivelet_xpath::{Document, Evaluator, Prefixes, XPath};

pub fn hiveql(input: &[u8]) {
    let script = String::from_utf8_lossy(input);
    hivelet_parser::is_complete(&script);
    hivelet_parser::split_script(&script).for_each(|statement| drop(hivelet_parser::parse_statement(statement)));
}

/// A type that parses is printed as text that parses to the same type.
pub fn types(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    drop(text.parse::<Schema>());
    if let Ok(data_type) = text.parse::<DataType>() {
        assert_eq!(ddl::type_text(&data_type).parse::<DataType>().unwrap(), data_type);
    }
}

/// An expression, and then a document.
pub fn xpath(input: &[u8]) {
    let (expression, xml) = first_line_and_rest(input);
    let (path, mut document) = (XPath::new(&expression, Prefixes::AsWritten), Document::default());
    if let (Ok(path), Ok(())) = (path, document.parse(xml)) {
        let mut evaluator = Evaluator::default();
        evaluator.string(&path, &document);
        evaluator.number(&path, &document);
        let found = evaluator.boolean(&path, &document);
        assert!(evaluator.nodes(&path, &document).ok().is_none_or(|nodes| (nodes.len() > 0) == found));
    }
}

/// A regular expression or a date pattern, and then a text.
pub fn patterns(input: &[u8]) {
    let (pattern, text) = first_line_and_rest(input);
    if let Ok(regex) = Regex::whole(&pattern)
        && let (Ok(matches), Ok(captures)) = (regex.is_match(text), regex.captures(text, &mut Captures::default()))
    {
        assert_eq!(matches, captures, "the two matchers differ");
    }
    if let Ok(dates) = DatePattern::new(&pattern) {
        dates.format(dates.parse(text).unwrap_or(Timestamp::MAX), &mut Vec::new());
    }
    if let Ok(formats) = TimestampFormats::new(&pattern) {
        formats.parse(text);
    }
}

fn first_line_and_rest(input: &[u8]) -> (String, &[u8]) {
    let mut parts = input.splitn(2, |&byte| byte == b'\n');
    (String::from_utf8_lossy(parts.next().unwrap_or_default()).into(), parts.next().unwrap_or_default())
}
