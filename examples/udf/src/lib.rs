//! A scalar, an aggregate and a table function, each written for one row.

use hivelet_serde::function::Generated;
use hivelet_serde::{DataType, Registry, Slot, Value};

/// Adds `luhn_valid`, `longest` and `words`.
pub fn register(registry: &mut Registry) {
    let functions = registry.functions_mut();

    functions
        .scalar("luhn_valid(digits)", "Whether a card number has the right check digit.", |call| call.map(luhn_valid));

    functions.aggregate("longest(text)", "The most bytes that any value has.", |call| {
        call.giving(DataType::BigInt).fold(
            |most: &mut i64, text: &[u8]| *most = (*most).max(text.len() as i64),
            |most, later| *most = (*most).max(*later),
            |most, result: Slot<'_>| result.integer(*most),
        )
    });

    functions.table("words(text)", "A row for each word, with its position.", |call| {
        call.taking([DataType::String]).generate(
            "position INT, word STRING".parse()?,
            |arguments: &[Value<'_>], rows: &mut Generated| {
                let words = arguments[0].as_bytes().unwrap_or_default().split(u8::is_ascii_whitespace);
                for (word, position) in words.filter(|word| !word.is_empty()).zip(1..) {
                    rows.push([Value::Int(position), Value::String(word)]);
                }
            },
        )
    });
}

/// NULL unless the text is all digits. A NULL argument never reaches the function.
fn luhn_valid(digits: &[u8]) -> Option<bool> {
    let weighted =
        |(place, &digit): (usize, &u8)| Some(char::from(digit).to_digit(10)? << (place % 2)).map(|n| n / 10 + n % 10);
    Some(digits.iter().rev().enumerate().map(weighted).sum::<Option<u32>>()? % 10 == 0)
}

#[cfg(test)]
mod tests {
    use hivelet_engine::Session;

    #[test]
    fn queries_call_them_linked_in_and_as_a_plugin() {
        let (mut linked, mut loaded) = (hivelet_formats::registry(), hivelet_formats::registry());
        super::register(&mut linked);
        loaded.add_as_plugin(super::register).unwrap();
        for registry in [linked, loaded] {
            let warehouse = tempfile::tempdir().unwrap();
            let mut session = Session::new(registry, &warehouse).unwrap();
            let mut query = |sql| session.query(sql).map_or_else(|error| error.to_string(), |rows| rows.to_string());
            assert_eq!(
                query("SELECT luhn_valid('79927398713'), luhn_valid(79927398710), luhn_valid('x')"),
                "true\tfalse\tNULL\n"
            );
            let words = "CREATE VIEW w AS SELECT words('a  bcd ef ghij') AS (position, word)";
            assert_eq!(query(words), "");
            assert_eq!(
                query("SELECT position % 2 AS odd, longest(word) FROM w GROUP BY position % 2 ORDER BY odd"),
                "0\t4\n1\t2\n"
            );
            assert_eq!(query("SELECT longest(word) OVER (ORDER BY position) FROM w"), "1\n3\n3\n4\n");
            assert_eq!(query("CREATE TEMPORARY FUNCTION card_ok AS 'luhn_valid'; SELECT card_ok('0')"), "true\n");
            assert_eq!(query("SELECT luhn_valid()").matches("luhn_valid(digits)").count(), 1);
        }
    }
}
