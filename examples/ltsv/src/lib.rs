use hivelet_serde::{Error, Format, Registry, Result, Row, RowWriter, Schema, SerDe};

hivelet_serde::export_plugin!(register);

pub fn register(registry: &mut Registry) {
    // This runs at CREATE TABLE too, so it is the place to check columns and properties.
    registry.add_serde(&["ltsv"], |setup| {
        if let Some(column) = setup.schema.iter().find(|column| column.data_type.is_nested()) {
            return Err(Error::invalid("LTSV has no nested values").in_column(&column.name));
        }
        let comment: Option<char> = setup.properties.parse("ltsv.comment")?;
        Ok(Ltsv { columns: setup.schema.clone(), comment: comment.map(String::from) })
    });
    registry.add_format(Format::new("LTSV", "ltsv").extension("ltsv").about("labelled tab-separated values"));
}

// Each thread gets its own clone, so the struct may hold buffers.
#[derive(Clone)]
struct Ltsv {
    columns: Schema,
    comment: Option<String>,
}

impl SerDe for Ltsv {
    fn deserialize(&mut self, record: &[u8], row: &mut RowWriter<'_>) -> Result<()> {
        if self.comment.as_ref().is_some_and(|comment| record.starts_with(comment.as_bytes())) {
            row.skip();
            return Ok(());
        }
        for field in record.split(|&byte| byte == b'\t').filter(|field| !field.is_empty()) {
            let colon = field.iter().position(|&byte| byte == b':');
            let colon = colon.ok_or_else(|| Error::malformed("a field has no label"))?;
            // There is no slot if the table lacks the column, or the query does not read it.
            if let Some(slot) = row.named(&field[..colon]) {
                slot.text(&field[colon + 1..]);
            }
        }
        Ok(())
    }

    fn serialize(&mut self, row: Row<'_>, output: &mut Vec<u8>) -> Result<()> {
        let fields = self.columns.names().zip(row.values()).filter(|(_, value)| !value.is_null());
        for (index, (name, value)) in fields.enumerate() {
            output.extend((index > 0).then_some(b'\t'));
            let start = output.len();
            output.extend(name.bytes().chain([b':']));
            value.write_field(output);
            if output[start..].iter().any(|byte| b"\t\r\n".contains(byte)) {
                return Err(Error::unrepresentable("LTSV cannot hold a tab or a line end").in_column(name));
            }
        }
        Ok(())
    }
}

#[test]
fn passes_the_kit() {
    let mut registry = Registry::new();
    register(&mut registry);
    hivelet_serde::testing::Kit::for_serde(&registry, "ltsv", "host STRING, status INT, took DOUBLE, day DATE")
        .property("ltsv.comment", "#")
        .check();
}
