//! Reading a schema's JSON, as leniently as Java does with old files: names and defaults are not validated.

use std::collections::HashMap;
use std::sync::Arc;

use hivelet_serde::{DataType, Error, MAX_NESTING, Result, limits};
use serde_json::{Map, Value};

use super::{Field, Kind, Logical, ORIGINAL_NAME, Schema};

impl Schema {
    pub fn parse(text: &str) -> Result<Arc<Self>> {
        Parser::default().schema(&Self::as_json(text)?, "")
    }

    pub fn as_json(text: &str) -> Result<Value> {
        serde_json::from_str(&without_comments(text)).map_err(|error| match error.to_string() {
            cause if cause.starts_with("recursion limit") => {
                Error::limit("an Avro schema is past the limit of 128 levels of JSON")
            }
            cause => invalid(format!("its JSON is wrong: {cause}")),
        })
    }
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("the Avro schema cannot be used: {cause}"))
}

/// Java's parser allows `//` and `/* */` comments, and schema files often have them.
fn without_comments(mut text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    while let Some(at) = text.find(['"', '/']) {
        let (len, is_comment) = match &text.as_bytes()[at..] {
            [b'/', b'/', ..] => (text[at..].find('\n'), true),
            [b'/', b'*', ..] => (text[at + 2..].find("*/").map(|end| end + 4), true),
            [b'/', ..] => (Some(1), false),
            quoted => {
                let mut is_escaped = true;
                let is_end = |&byte: &u8| {
                    let is_end = byte == b'"' && !is_escaped;
                    is_escaped = byte == b'\\' && !is_escaped;
                    is_end
                };
                (quoted.iter().position(is_end).map(|end| end + 1), false)
            }
        };
        let end = len.map_or(text.len(), |len| at + len);
        kept.push_str(&text[..if is_comment { at } else { end }]);
        text = &text[end..];
    }
    kept + text
}

#[derive(Default)]
struct Parser {
    /// Named types by their full names. A record is `None` while its fields are being read.
    named: HashMap<String, Option<Arc<Schema>>>,
}

impl Parser {
    fn schema(&mut self, json: &Value, namespace: &str) -> Result<Arc<Schema>> {
        match json {
            Value::String(name) => self.by_name(name, &Map::new(), namespace),
            Value::Array(branches) => {
                let branches =
                    branches.iter().map(|branch| self.schema(branch, namespace)).collect::<Result<Vec<_>>>()?;
                let types = branches.iter().filter(|branch| !branch.is_null()).count();
                if types > 128
                    || branches.len() > 256
                    || branches.iter().any(|branch| matches!(branch.kind, Kind::Union(_)))
                {
                    return Err(invalid("a union holds another union, or over 128 types"));
                }
                complete(Kind::Union(branches), None, &Map::new())
            }
            Value::Object(object) => match required(object, "type")? {
                Value::String(name) => self.by_name(name, object, namespace),
                inner => self.schema(inner, namespace),
            },
            _ => Err(invalid(format!("{json} is not a type"))),
        }
    }

    fn by_name(&mut self, name: &str, object: &Map<String, Value>, namespace: &str) -> Result<Arc<Schema>> {
        let kind = match name {
            "null" => Kind::Null,
            "boolean" => Kind::Boolean,
            "int" => Kind::Int,
            "long" => Kind::Long,
            "float" => Kind::Float,
            "double" => Kind::Double,
            "bytes" => Kind::Bytes,
            "string" => Kind::String,
            "array" => Kind::Array(self.schema(required(object, "items")?, namespace)?),
            "map" => Kind::Map(self.schema(required(object, "values")?, namespace)?),
            "record" | "error" | "enum" | "fixed" if !object.is_empty() => return self.define(name, object, namespace),
            _ => {
                let known = self.named.get(&format!("{namespace}.{name}")).or_else(|| self.named.get(name));
                let known = known.or_else(|| self.named.get(&format!(".{name}")));
                let known = known.ok_or_else(|| invalid(format!("the type '{name}' is not defined")))?;
                let recursive =
                    || Error::unsupported(format!("the Avro record '{name}' holds itself, which no Hive type can"));
                return known.clone().ok_or_else(recursive);
            }
        };
        complete(kind, None, object)
    }

    fn define(&mut self, kind: &str, object: &Map<String, Value>, around: &str) -> Result<Arc<Schema>> {
        let given = text(object, "name").ok_or_else(|| invalid(format!("a {kind} has no name")))?;
        let (namespace, name) = given.rsplit_once('.').unwrap_or((text(object, "namespace").unwrap_or(around), given));
        let full_name = format!("{namespace}.{name}");
        self.named.insert(full_name.clone(), None);
        let kind = match kind {
            "fixed" => {
                Kind::Fixed(number(object, "size").ok_or_else(|| invalid(format!("'{name}' has no size")))? as usize)
            }
            "enum" => Kind::Enum {
                symbols: texts(required(object, "symbols")?),
                default: text(object, "default").map(String::from),
            },
            _ => {
                let fields =
                    required(object, "fields")?.as_array().ok_or_else(|| invalid("\"fields\" is not a list"))?;
                Kind::Record(fields.iter().map(|field| self.field(field, namespace)).collect::<Result<_>>()?)
            }
        };
        let schema = complete(kind, Some(name.to_owned()), object)?;
        self.named.insert(full_name, Some(schema.clone()));
        Ok(schema)
    }

    fn field(&mut self, json: &Value, namespace: &str) -> Result<Field> {
        let named =
            json.as_object().and_then(|object| Some((object, text(object, ORIGINAL_NAME).or(text(object, "name"))?)));
        let (object, name) = named.ok_or_else(|| invalid("a field has no name"))?;
        Ok(Field {
            name: name.to_owned(),
            aliases: object.get("aliases").map(texts).unwrap_or_default(),
            schema: self.schema(required(object, "type")?, namespace)?,
            default: object.get("default").cloned(),
        })
    }
}

fn required<'a>(object: &'a Map<String, Value>, key: &str) -> Result<&'a Value> {
    object.get(key).ok_or_else(|| invalid(format!("\"{key}\" is missing")))
}

fn text<'a>(object: &'a Map<String, Value>, key: &str) -> Option<&'a str> {
    object.get(key)?.as_str()
}

fn texts(list: &Value) -> Vec<String> {
    list.as_array()
        .into_iter()
        .flatten()
        .map(|item| item.as_str().map_or_else(|| item.to_string(), String::from))
        .collect()
}

/// Some writers put numbers in quotes.
fn number(object: &Map<String, Value>, key: &str) -> Option<u64> {
    object.get(key)?.as_u64().or_else(|| text(object, key)?.parse().ok())
}

/// Works out the Hive type, and checks the limits.
fn complete(kind: Kind, name: Option<String>, object: &Map<String, Value>) -> Result<Arc<Schema>> {
    let children: Vec<&Schema> = match &kind {
        Kind::Array(inner) | Kind::Map(inner) => vec![inner],
        Kind::Record(fields) => fields.iter().map(|field| &*field.schema).collect(),
        Kind::Union(branches) => branches.iter().map(|branch| &**branch).collect(),
        _ => Vec::new(),
    };
    let (logical, data_type) = annotated(&kind, object).unwrap_or_else(|| (Logical::None, plain_type(&kind)));
    let is_optional = matches!(kind, Kind::Union(_)) && !matches!(data_type, DataType::Union(_));
    // A few named types that use one another can stand for any number.
    let sizes = children.iter().map(|child| child.size);
    let size = if is_optional { sizes.max().unwrap_or(1) } else { 1 + sizes.sum::<usize>() };
    limits::COLUMNS.check(size - 1)?;
    let depth = children.iter().map(|child| child.depth + usize::from(!is_optional)).max().unwrap_or(0);
    if depth > MAX_NESTING + 1 {
        return Err(limits::type_too_deep());
    }
    Ok(Arc::new(Schema { kind, logical, name, data_type, size, depth }))
}

fn plain_type(kind: &Kind) -> DataType {
    match kind {
        Kind::Null => DataType::Void,
        Kind::Boolean => DataType::Boolean,
        Kind::Int => DataType::Int,
        Kind::Long => DataType::BigInt,
        Kind::Float => DataType::Float,
        Kind::Double => DataType::Double,
        Kind::Bytes | Kind::Fixed(_) => DataType::Binary,
        Kind::String | Kind::Enum { .. } => DataType::String,
        Kind::Array(item) => DataType::array(item.data_type.clone()),
        Kind::Map(value) => DataType::map(DataType::String, value.data_type.clone()),
        Kind::Record(fields) => {
            let field = |field: &Field| hivelet_serde::Field::new(&field.name, field.schema.data_type.clone());
            DataType::Struct(fields.iter().map(field).collect())
        }
        Kind::Union(branches) => {
            let mut types: Vec<_> =
                branches.iter().filter(|branch| !branch.is_null()).map(|branch| branch.data_type.clone()).collect();
            if types.len() > 1 { DataType::Union(types.into()) } else { types.pop().unwrap_or(DataType::Void) }
        }
    }
}

fn annotated(kind: &Kind, object: &Map<String, Value>) -> Option<(Logical, DataType)> {
    let name = text(object, "logicalType")?.to_ascii_lowercase();
    Some(match (kind, name.as_str()) {
        (Kind::Bytes | Kind::Fixed(_), "decimal") => {
            let (precision, scale) = (number(object, "precision")?, number(object, "scale").unwrap_or(0));
            let data_type = DataType::decimal(precision, scale).unwrap_or(DataType::String);
            (precision > 0 && scale <= precision && precision <= 76)
                .then_some((Logical::Decimal { scale: scale as usize }, data_type))?
        }
        (Kind::String, "char") => (Logical::None, DataType::char(number(object, "maxLength")?).ok()?),
        (Kind::String, "varchar") => (Logical::None, DataType::varchar(number(object, "maxLength")?).ok()?),
        (Kind::Fixed(16), "uuid") => (Logical::Uuid, DataType::String),
        (Kind::Int, "date") => (Logical::Date, DataType::Date),
        (Kind::Int, "time-millis") => (Logical::TimeOfDay(1_000_000), DataType::Int),
        (Kind::Long, "time-micros") => (Logical::TimeOfDay(1_000), DataType::BigInt),
        (Kind::Long, _) => {
            let unit = match name.strip_prefix("local-").unwrap_or(&name) {
                "timestamp-millis" => 1_000_000,
                "timestamp-micros" => 1_000,
                "timestamp-nanos" => 1,
                _ => return None,
            };
            (Logical::Timestamp { unit, is_instant: !name.starts_with("local-") }, DataType::Timestamp)
        }
        _ => return None,
    })
}
