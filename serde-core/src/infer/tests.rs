use super::*;
use crate::{ColumnBuilder, DataType, Span};

fn described(values: &[&str], spelling: Spelling) -> Description {
    let (mut row, mut description) = (Shape::default(), Description::default());
    values.iter().for_each(|value| row.field(b"c").value(value.as_bytes(), spelling));
    row.describe(&mut description).unwrap();
    description
}

#[test]
fn a_type_holds_every_value_as_it_is() {
    let cases: &[(&[&str], &str)] = &[
        (&["1", "-20", "", "9223372036854775807"], "bigint"),
        (&["1", "007"], "string"),
        (&["1", "+1"], "string"),
        (&["1", "5."], "string"),
        (&["1", " 2"], "string"),
        (&["1", "123456789012345678901234567890"], "string"),
        (&["1e5", "12"], "string"),
        (&["1e5", "1.5"], "double"),
        (&["1", "1e-05", "NaN"], "double"),
        (&["NaN"], "string"),
        (&["1.5e999"], "string"),
        (&["1", "2.5", "0.30000000000000004"], "double"),
        (&["1.10", "2.25", "3"], "decimal(18,2)"),
        (&["1.10", "1.9"], "string"),
        (&["9.5", "12.50"], "decimal(18,2)"),
        (&["9.5", "12.10", "0.05"], "decimal(18,2)"),
        (&["9.5", "120.10"], "decimal(18,2)"),
        (&["9007199254740993", "0.5"], "decimal(18,1)"),
        (&["0.12345678901234567890123"], "decimal(38,23)"),
        (&["TRUE", "false"], "boolean"),
        (&["true", "1"], "string"),
        (&["2024-02-29"], "date"),
        (&["2023-02-29"], "string"),
        (&["2024-02-29", "2024-02-29T01:02:03.5"], "timestamp"),
        (&["2024-02-29T01:02:03Z", "2024-02-29 01:02:03+05:30"], "timestamp"),
        (&["2024-02-29T01:02:03Z", "2024-02-29 01:02:03"], "string"),
        (&["31/01/2024", "1/2/2024"], "date"),
        (&["31-01-2024"], "date"),
        (&["1-12-2024", "1-13-2024"], "date"),
        (&["31/01/2024", "01/31/2024"], "string"),
        (&["30.02.2024"], "string"),
        (&["Jan 5, 2024 1:30 PM"], "timestamp"),
        (&["1.2.3"], "string"),
    ];
    for (values, expected) in cases {
        assert_eq!(
            described(values, Spelling::Patterns).table.schema[0].data_type.to_string(),
            *expected,
            "{values:?}"
        );
    }
}

#[test]
fn a_date_that_reads_two_ways_stays_a_string() {
    let description = described(&["01/02/2024"], Spelling::Patterns);
    assert_eq!(description.table.schema[0].data_type, DataType::String);
    assert!(description.notes[0].contains("--date-order"));
}

#[test]
fn batches_agree_with_single_values_and_all_values_read() {
    let mut random = fastrand::Rng::with_seed(6);
    for round in 0..3000 {
        let alphabet: &[u8] = [&b"123456789"[..], b"0123456789", b"00112233445566778899.", b"0011223344.-e"][round % 4];
        let value = |_| match random.u8(..40) {
            0 => b"2024-02-29".to_vec(),
            _ => (0..random.usize(..=round % 19)).map(|_| *random.choice(alphabet).unwrap()).collect(),
        };
        let values: Vec<Vec<u8>> = (0..1 + round % 5).map(value).collect();
        let (mut bytes, mut spans) = (Vec::new(), Vec::new());
        for value in &values {
            spans.push(Span::new(bytes.len()..bytes.len() + value.len()));
            bytes.extend(value);
        }
        let mut single = Evidence::default();
        single.observe(&values[0], Spelling::Hive);
        let mut batched = single;
        values.iter().for_each(|value| single.observe(value, Spelling::Hive));
        batched.observe_all(&bytes, spans.len(), Spelling::Hive, |row| spans[row as usize]);
        assert!(single == batched || (single.is_text() && batched.is_text()), "{values:?}");

        let mut column = ColumnBuilder::new(&single.data_type(&mut Default::default()));
        values.iter().for_each(|value| column.push().text(value));
        assert_eq!(column.rejects(), None, "{values:?}");
    }
}
