//! The Avro schema of a table that declares only columns.

use std::collections::HashSet;

use hivelet_serde::{DataType, Dialect, Error, Field, Result, TableDef};
use serde_json::{Value, json};

use super::ORIGINAL_NAME;

const TIMESTAMP_UNIT: &str = "avro.timestamp.unit";

/// The schema's text, in the form that Hive gives it: every value may be null.
pub fn generate(table: &TableDef, dialect: Dialect) -> Result<String> {
    let unit = match table.option(TIMESTAMP_UNIT).map(str::trim) {
        Some(unit @ ("millis" | "micros" | "nanos")) => unit,
        Some(other) => {
            return Err(Error::invalid(format!("{TIMESTAMP_UNIT} is '{other}', not millis, micros or nanos")));
        }
        None if dialect == Dialect::Hive => "millis",
        None => "micros",
    };
    let (database, name) = table.properties.get("name").and_then(|name| name.split_once('.')).unzip();
    let name = table.properties.get("avro.schema.name").or(name).unwrap_or("baseRecord");
    let mut record = json!({"type": "record", "name": valid_name(name)});
    if let Some(namespace) = table.properties.get("avro.schema.namespace").or(database) {
        record["namespace"] = namespace.split('.').map(valid_name).collect::<Vec<_>>().join(".").into();
    }
    if let Some(doc) = table.properties.get("avro.schema.doc") {
        record["doc"] = doc.into();
    }
    record["fields"] = Generator { unit, records: 0 }.fields(&table.schema, true)?;
    Ok(record.to_string())
}

struct Generator<'a> {
    unit: &'a str,
    records: usize,
}

impl Generator<'_> {
    fn fields(&mut self, fields: &[Field], are_columns: bool) -> Result<Value> {
        let mut taken: HashSet<_> = fields.iter().map(|field| field.name.clone()).collect();
        let field = |Field { name, data_type }: &Field| {
            let schema =
                self.nullable(data_type).map_err(|error| if are_columns { error.in_column(name) } else { error })?;
            let mut field = json!({"name": name, "type": schema, "default": null});
            let valid = valid_name(name);
            if valid != *name {
                let mut spellings =
                    std::iter::once(valid.clone()).chain((taken.len()..).map(|number| format!("{valid}_{number}")));
                field["name"] = spellings.find(|spelling| taken.insert(spelling.clone())).into();
                field[ORIGINAL_NAME] = name.as_str().into();
            }
            Ok(field)
        };
        fields.iter().map(field).collect()
    }

    fn nullable(&mut self, data_type: &DataType) -> Result<Value> {
        let alternatives = match data_type {
            DataType::Void => return Ok("null".into()),
            DataType::Union(alternatives) => alternatives,
            _ => std::slice::from_ref(data_type),
        };
        let mut branches = vec![Value::from("null")];
        for alternative in alternatives {
            let branch = self.schema(alternative)?;
            let identity = |branch: &Value| branch.get("name").or(branch.get("type")).unwrap_or(branch).clone();
            if branches.iter().any(|earlier| identity(earlier) == identity(&branch)) {
                let cause =
                    format!("Avro cannot hold {data_type}: two alternatives would be its {}", identity(&branch));
                return Err(Error::unrepresentable(cause));
            }
            branches.push(branch);
        }
        Ok(branches.into())
    }

    fn schema(&mut self, data_type: &DataType) -> Result<Value> {
        Ok(match data_type {
            DataType::Boolean => json!("boolean"),
            DataType::TinyInt | DataType::SmallInt | DataType::Int => json!("int"),
            DataType::BigInt => json!("long"),
            DataType::Float => json!("float"),
            DataType::Double => json!("double"),
            DataType::Decimal { precision, scale } => {
                json!({"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale})
            }
            DataType::String => json!("string"),
            DataType::Char(length) => json!({"type": "string", "logicalType": "char", "maxLength": length}),
            DataType::Varchar(length) => json!({"type": "string", "logicalType": "varchar", "maxLength": length}),
            DataType::Binary => json!("bytes"),
            DataType::Date => json!({"type": "int", "logicalType": "date"}),
            DataType::Timestamp => json!({"type": "long", "logicalType": format!("timestamp-{}", self.unit)}),
            DataType::Array(item) => json!({"type": "array", "items": self.nullable(item)?}),
            DataType::Map(_, value) => json!({"type": "map", "values": self.nullable(value)?}),
            DataType::Struct(fields) => {
                let name = format!("record_{}", self.records);
                self.records += 1;
                json!({"type": "record", "name": name, "namespace": "nested", "fields": self.fields(fields, false)?})
            }
            DataType::Union(_) => return Err(Error::unrepresentable("Avro cannot hold a union directly in a union")),
            _ => return Err(Error::unrepresentable(format!("Avro has no type for {data_type}"))),
        })
    }
}

/// Avro's names have only ASCII letters, digits and `_`, and start with no digit.
fn valid_name(name: &str) -> String {
    let valid = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    if valid.bytes().next().is_none_or(|first| first.is_ascii_digit()) { format!("_{valid}") } else { valid }
}
