//! Writes a record as the element that the table's paths describe.

use hivelet_serde::{DataType, Error, Properties, Result, Row, Schema, Value};
use hivelet_xpath::is_name;

use crate::{
    markup::{write_primitive, write_tag},
    plain::Members,
};

/// The `column.xpath.*` properties, as names of columns and paths.
pub fn paths(properties: &Properties) -> impl Iterator<Item = (&str, &str)> {
    properties.iter().filter_map(|(key, path)| Some((key.strip_prefix("column.xpath.")?, path.trim())))
}

/// The element that the paths start with, if one says.
pub fn root_of_paths(properties: &Properties) -> Option<&str> {
    paths(properties).filter_map(|(_, path)| path.strip_prefix('/')?.split('/').next()).find(|name| is_name(name))
}

/// An element of the record, and the columns that fill it.
#[derive(Clone, Debug, Default)]
pub struct Element {
    name: String,
    attributes: Vec<(String, usize)>,
    /// With an ARRAY here, the element is repeated for each item.
    text: Option<usize>,
    /// A STRUCT or MAP, whose parts are all the children.
    spread: Option<usize>,
    children: Vec<Element>,
    /// The columns with no path.
    plain: Vec<usize>,
}

impl Element {
    /// The record's element. Fails unless every path leads to a place of its own, where values read back whole.
    pub fn new(
        name: &str,
        schema: &Schema,
        paths: &[Option<&str>],
        members: &Members,
        map_rules: bool,
    ) -> Result<Self> {
        let mut root = Self { name: name.to_owned(), ..Self::default() };
        for (column, (field, path)) in schema.iter().zip(paths).enumerate() {
            let Some(path) = path else {
                root.plain.push(column);
                continue;
            };
            let is_ruled = map_rules && matches!(field.data_type, DataType::Map(..));
            root.place(path, column, &field.data_type).filter(|()| !is_ruled).ok_or_else(|| {
                let forms = "/record/element/text(), /record/element/@attribute and /record/element/*";
                Error::unsupported(format!("rows cannot be written to the path {path}; only {forms} take them"))
                    .in_column(&field.name)
            })?;
        }
        let names = root.children.iter().map(|child| &child.name).chain(root.attributes.iter().map(|(name, _)| name));
        let is_taken = |column: &usize| names.clone().any(|name| name.eq_ignore_ascii_case(&members.fields[*column].0));
        let repeats = root.text.is_some_and(|column| schema[column].data_type.is_nested());
        match root.plain.iter().copied().find(is_taken).or(root.text.filter(|_| repeats)).or(root.crowded(schema)) {
            Some(column) => {
                Err(Error::unsupported("rows cannot be written, since columns share a place in the record")
                    .in_column(&schema[column].name))
            }
            None => Ok(root),
        }
    }

    fn place(&mut self, path: &str, column: usize, data_type: &DataType) -> Option<()> {
        let (elements, last) = path.strip_prefix('/').unwrap_or(path).rsplit_once('/')?;
        let mut steps = elements.split('/');
        steps.next().filter(|root| *root == self.name)?;
        let element = steps.try_fold(self, |parent, name| {
            let known = parent.children.iter().position(|child| child.name == name).unwrap_or(parent.children.len());
            if known == parent.children.len() {
                parent.children.push(Self { name: name.to_owned(), ..Self::default() });
            }
            is_name(name).then(|| &mut parent.children[known])
        })?;
        let is_flat = data_type.children().iter().all(|part| !part.is_nested());
        let place = match (last, data_type) {
            ("*", DataType::Struct(fields)) if fields.names().all(is_local_name) => &mut element.spread,
            ("*", DataType::Map(..)) => &mut element.spread,
            ("text()", DataType::Array(_)) => &mut element.text,
            _ if data_type.is_nested() => return None,
            ("text()", _) => &mut element.text,
            _ => {
                let name = last.strip_prefix('@').filter(|name| is_name(name) && !name.starts_with("xmlns"))?;
                let is_free = element.attributes.iter().all(|(known, _)| known != name);
                return is_free.then(|| element.attributes.push((name.to_owned(), column)));
            }
        };
        (is_flat && place.replace(column).is_none()).then_some(())
    }

    /// A column that needs its element to itself, and does not have it.
    fn crowded(&self, schema: &Schema) -> Option<usize> {
        let has_elements = !self.children.is_empty() || !self.plain.is_empty();
        let repeated = self.text.filter(|&column| schema[column].data_type.is_nested());
        (self.spread.filter(|_| has_elements))
            .or(repeated.filter(|_| has_elements || self.spread.is_some() || !self.attributes.is_empty()))
            .or_else(|| self.children.iter().find_map(|child| child.crowded(schema)))
    }

    /// Appends the element, and tells whether any value went into it.
    pub fn write(&self, row: Row<'_>, schema: &Schema, members: &Members, out: &mut Vec<u8>) -> Result<bool> {
        let named = |column: usize| move |error: Error| error.in_column(&schema[column].name);
        let value_in = |column: Option<usize>| column.map(|at| (at, row.get(at))).filter(|(_, value)| !value.is_null());
        if let Some((column, Value::Array(items))) = value_in(self.text) {
            write_elements(items.iter().map(|item| (&*self.name, item)), false, out).map_err(named(column))?;
            return Ok(true);
        }
        write_tag(b"<", &self.name, out);
        let bare = out.len();
        for (name, column) in self.attributes.iter().filter(|(_, column)| !row.get(*column).is_null()) {
            out.pop();
            out.extend([b" ", name.as_bytes(), b"=\""].into_iter().flatten());
            write_primitive(row.get(*column), true, out).map_err(named(*column))?;
            out.extend_from_slice(b"\">");
        }
        if let Some((column, value)) = value_in(self.text) {
            write_primitive(value, false, out).map_err(named(column))?;
        }
        if let Some((column, value)) = value_in(self.spread) {
            write_spread(value, out).map_err(named(column))?;
        }
        for child in &self.children {
            let start = out.len();
            if !child.write(row, schema, members, out)? {
                out.truncate(start);
            }
        }
        self.plain
            .iter()
            .try_for_each(|&column| members.write_field(column, row.get(column), out).map_err(named(column)))?;
        let is_filled = out.len() > bare;
        write_tag(b"</", &self.name, out);
        Ok(is_filled)
    }
}

fn is_local_name(name: &str) -> bool {
    is_name(name) && !name.contains(':')
}

fn write_spread(value: Value<'_>, out: &mut Vec<u8>) -> Result<()> {
    match value {
        Value::Struct(values) => write_elements(values.fields().names().zip(values.iter()), true, out),
        Value::Map(entries) => {
            let keys = entries.keys().iter().map(|key| key.as_bytes().and_then(|key| str::from_utf8(key).ok()));
            write_elements(keys.map(Option::unwrap_or_default).zip(entries.values().iter()), true, out)
        }
        _ => Ok(()),
    }
}

/// Appends an element for each of some primitive values. With `keeps_nulls` an empty element reads back as NULL.
fn write_elements<'v>(
    parts: impl ExactSizeIterator<Item = (&'v str, Value<'v>)>,
    keeps_nulls: bool,
    out: &mut Vec<u8>,
) -> Result<()> {
    let refuse = |what| Err(Error::unrepresentable(format!("{what} would not read back through its column.xpath")));
    if parts.len() == 0 {
        return refuse("an empty array or map");
    }
    for (name, value) in parts {
        if keeps_nulls && !is_local_name(name) {
            return refuse("a map key that is not an XML name");
        } else if value.is_null() && !keeps_nulls {
            return refuse("a NULL item");
        }
        write_tag(b"<", name, out);
        if !value.is_null() {
            write_primitive(value, false, out)?;
        }
        write_tag(b"</", name, out);
    }
    Ok(())
}
