//! A SerDe for lines whose fields have fixed widths in bytes, as in many exports from mainframes.
//!
//! ```sql
//! CREATE TABLE accounts (id INT, name STRING)
//! ROW FORMAT SERDE 'fixedwidth' WITH SERDEPROPERTIES ('widths'='6,20', 'padding'=' ');
//! ```

use hivelet_serde::{Error, Registry, Result, Row, RowWriter, Schema, SerDe, SerDeSetup};

/// Adds the SerDe `fixedwidth`.
pub fn register(registry: &mut Registry) {
    registry.add_serde(&["fixedwidth"], FixedWidth::new);
}

#[derive(Clone)]
struct FixedWidth {
    columns: Schema,
    widths: Vec<u16>,
    padding: u8,
}

impl FixedWidth {
    /// Runs at CREATE TABLE, so a wrong property is found before any data is.
    fn new(setup: SerDeSetup<'_>) -> Result<Self> {
        let widths: Vec<u16> = setup.properties.list("widths")?;
        if widths.len() != setup.schema.len() {
            return Err(Error::invalid(format!("the property 'widths' must give {} widths", setup.schema.len())));
        }
        if let Some(column) = setup.schema.iter().find(|column| column.data_type.is_nested()) {
            return Err(Error::invalid("a fixed-width field must have a primitive type").in_column(&column.name));
        }
        let padding: char = setup.properties.parse("padding")?.unwrap_or(' ');
        if !padding.is_ascii() {
            return Err(Error::invalid("the property 'padding' must be an ASCII character"));
        }
        Ok(Self { columns: setup.schema.clone(), widths, padding: padding as u8 })
    }

    fn unpadded<'a>(&self, field: &'a [u8]) -> &'a [u8] {
        let is_text = |byte: &u8| *byte != self.padding;
        field
            .iter()
            .position(is_text)
            .zip(field.iter().rposition(is_text))
            .map_or(&[], |(first, last)| &field[first..=last])
    }
}

impl SerDe for FixedWidth {
    fn deserialize(&mut self, mut line: &[u8], row: &mut RowWriter<'_>) -> Result<()> {
        for (index, &width) in self.widths.iter().enumerate() {
            let field;
            (field, line) = line.split_at(line.len().min(width.into()));
            if let (Some(slot), text @ [_, ..]) = (row.field(index), self.unpadded(field)) {
                slot.text(text);
            }
        }
        Ok(())
    }

    fn serialize(&mut self, row: Row<'_>, output: &mut Vec<u8>) -> Result<()> {
        for ((name, value), &width) in self.columns.names().zip(row.values()).zip(&self.widths) {
            let start = output.len();
            value.write_field(output);
            let text = &output[start..];
            // A blank field is NULL and padding is trimmed, so some strings would not read back.
            let reads_back = text.is_empty() == value.is_null() && self.unpadded(text) == text;
            let breaks_the_line =
                text.contains(&b'\n') || text.contains(&b'\r') || text.starts_with("\u{feff}".as_bytes());
            if text.len() > width.into() || !reads_back || breaks_the_line {
                return Err(Error::unrepresentable(format!("{value:?} does not fit a padded field of {width} bytes"))
                    .in_column(name));
            }
            output.resize(start + usize::from(width), self.padding);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use hivelet_serde::testing::Kit;

    use super::*;

    fn kit(widths: &str) -> Kit {
        let mut registry = Registry::new();
        register(&mut registry);
        Kit::for_serde(&registry, "fixedwidth", "id INT, name STRING, born DATE").property("widths", widths)
    }

    #[test]
    fn passes_the_kit() {
        let report = kit("11, 12, 10").property("padding", "*").sample("7**********Ada\n").check();
        assert!(report.refusals.iter().all(|refusal| refusal.column() == Some("name")));
    }

    #[test]
    fn wrong_properties_are_named() {
        for widths in ["1,2", "1,2,wide"] {
            assert!(kit(widths).try_check().unwrap_err().to_string().contains("'widths'"));
        }
    }
}
