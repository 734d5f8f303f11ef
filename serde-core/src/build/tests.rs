use super::*;
use crate::{Column, DataType, Value, Wanted};

fn builder(data_type: &str) -> ColumnBuilder {
    ColumnBuilder::new(&data_type.parse().unwrap())
}

fn printed(builder: &mut ColumnBuilder) -> Vec<String> {
    let column = builder.finish();
    column.array().to_data().validate_full().unwrap();
    column.iter().map(|value| value.to_string()).collect()
}

#[test]
fn strings_of_every_length_read_back() {
    let texts: Vec<Vec<u8>> = (0..40u8).map(|len| (1..=len).collect()).collect();
    let mut bytes = BytesBuilder::default();
    for text in &texts {
        bytes.push(text);
        bytes.push_with(|buffer| buffer.extend(text));
    }
    let expected: Vec<_> = texts.iter().flat_map(|text| [&text[..]; 2]).collect();
    assert_eq!((0..80).map(|index| bytes.get(index)).collect::<Vec<_>>(), expected);
    let array = bytes.finish();
    arrow_array::Array::to_data(&array).validate_full().unwrap();
    assert_eq!(array.iter().flatten().collect::<Vec<_>>(), expected);
}

/// A number, date or word of up to `longest` bytes, perhaps spoilt.
fn spelling(longest: usize, random: &mut fastrand::Rng) -> Vec<u8> {
    let unscaled = (random.i64(..) >> random.u32(..64)).into();
    let year = [random.u32(..10_000), 100 * random.u32(..100)][random.usize(..2)];
    let mut text = match random.u8(..5) {
        0 | 1 => crate::Decimal { unscaled, scale: random.u8(..14).saturating_sub(5) }.to_string(),
        2 | 3 => format!("{year:04}-{:02}-{:02}", random.u8(..14), (random.u8(20..53)) % 33),
        _ => ["true", "false", "", ".", "-", "-0", "4.", "-128", "2020-01-02 03:04:05", "long é text  "]
            [random.usize(..10)]
        .into(),
    }
    .into_bytes();
    text.truncate(longest);
    if !text.is_empty() && random.u8(..4) == 0 {
        let at = random.usize(..text.len());
        text[at] = if random.bool() { random.u8(..) } else { *random.choice(b"09.- ").unwrap() };
    }
    text
}

#[test]
fn the_typed_loop_agrees_with_single_slots() {
    const ROWS: usize = 8000;
    let mut random = fastrand::Rng::with_seed(1);
    let numeric = ["tinyint", "int", "bigint", "decimal(3,1)", "decimal(17,2)", "decimal(38,7)", "float", "double"];
    let others = ["date", "timestamp", "boolean", "string", "char(7)", "varchar(13)", "array<int>"];
    for data_type in numeric.into_iter().chain(others) {
        let spellings: Vec<_> =
            (0..ROWS).map(|row| spelling(if row < ROWS / 2 { 7 } else { 30 }, &mut random)).collect();
        let texts: Vec<_> = spellings.iter().map(|text| Some(&text[..]).filter(|_| random.u8(..9) > 0)).collect();
        let (mut bulk, mut single) = (builder(data_type), builder(data_type));
        let mut bytes = Vec::new();
        let mut place = |text: &[u8]| {
            bytes.extend_from_slice(text);
            crate::Span::new(bytes.len() - text.len()..bytes.len())
        };
        let spans: Vec<_> = texts.iter().map(|text| text.map_or(crate::Span::NULL, &mut place)).collect();
        let locate = |row: u32| (!row.is_multiple_of(11)).then_some(spans[row as usize]);
        for rows in Vec::from_iter(0..ROWS as u32).chunks(77) {
            bulk.extend_fields(&bytes, None, rows, locate, &mut |row, slot| {
                if let Some(text) = texts[row as usize] {
                    slot.text(text);
                }
            });
        }
        for text in &texts {
            let slot = single.push();
            if let Some(text) = text {
                slot.text(text);
            }
        }
        assert_eq!(bulk.rejects(), single.rejects(), "{data_type}");
        assert_eq!(printed(&mut bulk), printed(&mut single), "{data_type}");
    }
}

#[test]
fn rejects_inside_nested_values_point_at_their_row() {
    let mut arrays = builder("array<int>");
    for row in [&["1", "2"][..], &[], &["3", "three"], &["four"]] {
        let mut items = arrays.push().array();
        row.iter().for_each(|text| items.push().text(text.as_bytes()));
    }
    assert_eq!(arrays.rejects(), Some(Rejects { count: 2, row: 2, sample: b"three".to_vec() }));
    arrays.resize(3);
    assert_eq!(arrays.rejects().unwrap().count, 1);
    assert_eq!(printed(&mut arrays), ["[1,2]", "[]", "[3,null]"]);
}

#[test]
fn repeated_keys_keep_the_first_or_the_last_value() {
    for distinct in [3, 40] {
        let mut maps = builder("map<int,int>");
        for last_wins in [true, false, true] {
            let mut map = maps.push().map();
            for value in 0..3 * distinct {
                let key = |slot: Slot<'_>| slot.integer(value % distinct);
                if let Some(slot) = if last_wins { map.insert(key) } else { map.insert_if_new(key) } {
                    slot.integer(value);
                }
            }
            assert!(map.insert(|_| {}).is_none());
        }
        let map = |shift: i64| {
            format!("{{{}}}", (0..distinct).map(|key| format!("{key}:{}", key + shift)).collect::<Vec<_>>().join(","))
        };
        assert_eq!(printed(&mut maps), [map(2 * distinct), map(0), map(2 * distinct)]);
    }
}

#[test]
fn fields_are_null_until_written_and_may_be_written_again() {
    let data_type = "struct<a:int,b:array<string>,c:int>".parse().unwrap();
    let mut structs = ColumnBuilder::with_fields(&data_type, Some(&[Wanted::whole(0), Wanted::whole(1)]));
    structs.push();
    let mut fields = structs.push().fields();
    assert!(fields.field(2).is_none());
    fields.field(1).unwrap().array().push().text(b"old");
    fields.field(1).unwrap().array().push().text(b"new");
    fields.field(0).unwrap().text(b"bad");
    fields.named(b"A").unwrap().integer(7);
    structs.push().fields();
    assert_eq!(structs.rejects(), None);
    assert_eq!(printed(&mut structs), ["NULL", r#"{"a":7,"b":["new"],"c":null}"#, r#"{"a":null,"b":null,"c":null}"#]);
}

#[test]
fn values_convert_to_the_slots_type_or_are_rejected() {
    let convert = |value: Value<'_>, to: &str| Column::constant(value, &to.parse().unwrap()).value(0).to_string();
    assert_eq!(convert(Value::Int(300), "tinyint"), "NULL");
    assert_eq!(convert(Value::Int(300), "decimal(5,1)"), "300.0");
    assert_eq!(convert(Value::Float(0.1), "decimal(12,10)"), "0.1000000000");
    assert_eq!(convert(Value::Double(1e19), "bigint"), "NULL");
    assert_eq!(convert(Value::BigInt(123456), "varchar(3)"), "123");
}

#[test]
fn an_adopted_column_can_still_grow() {
    let mut ints = builder("int");
    ints.append(&Column::collect(&DataType::Int, [Some(1), None]));
    ints.push().integer(3);
    assert_eq!(printed(&mut ints), ["1", "NULL", "3"]);
}
