//! XPath 1.0 over XML text. Bad XML and a bad path are errors, as in Hive.

use hivelet_serde::function::{Call, Functions, Memo, Scalar};
use hivelet_serde::{DataType, Result, Slot};
use hivelet_xpath::{Document, Evaluator, Prefixes, XPath};

pub(super) fn register(functions: &mut Functions) {
    functions.scalar("xpath(xml, path)", "An array of the values of the selected texts and attributes.", |call| {
        bind(call, DataType::array(DataType::String))
    });
    for (usage, description, result) in [
        (
            "xpath_string(xml, path)",
            "The text of the first selected node, or the path's value as text.",
            DataType::String,
        ),
        (
            "xpath_boolean(xml, path)",
            "Whether a node is selected, or the path's value as a BOOLEAN.",
            DataType::Boolean,
        ),
        ("xpath_short(xml, path)", "The path's value as a SMALLINT, or 0 if it is not a number.", DataType::SmallInt),
        ("xpath_int(xml, path)", "The same as an INT.", DataType::Int),
        ("xpath_long(xml, path)", "The same as a BIGINT.", DataType::BigInt),
        ("xpath_float(xml, path)", "The path's value as a FLOAT, or NaN if it is not a number.", DataType::Float),
    ] {
        functions.scalar(usage, description, move |call| bind(call, result.clone()));
    }
    functions
        .scalar("xpath_double(xml, path)", "The same as a DOUBLE.", |call| bind(call, DataType::Double))
        .alias("xpath_number");
}

fn bind(call: &Call, result: DataType) -> Result<Scalar> {
    let (mut paths, mut document, mut evaluator) = (Memo::default(), Document::default(), Evaluator::default());
    call.giving(result).write(move |xml: &[u8], path: &[u8], out: Slot| {
        if xml.is_empty() || path.is_empty() {
            // Hive has no answer here but the empty one.
            match out.data_type() {
                DataType::Array(_) => _ = out.array(),
                DataType::Boolean => out.boolean(false),
                _ => {}
            }
            return Ok(());
        }
        let path = paths.get(path, |path| XPath::new(path, Prefixes::Optional))?;
        document.parse(xml)?;
        match out.data_type() {
            DataType::Array(_) => {
                let values = evaluator.nodes(path, &document)?.filter_map(|node| node.value());
                crate::collections::write_array(out, values.map(Into::into));
            }
            DataType::String => out.text(evaluator.string(path, &document).as_bytes()),
            DataType::Boolean => out.boolean(evaluator.boolean(path, &document)),
            _ => crate::cast::to_number(evaluator.number(path, &document).into(), out),
        }
        Ok(())
    })
}
