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

#[test]
fn the_typed_loop_agrees_with_single_slots() {
    let spellings = ["1", "", "x", "300", "2020-01-02", "true", "4.5", "a long string of text  "];
    let mut random = fastrand::Rng::with_seed(1);
    for data_type in
        ["tinyint", "bigint", "decimal(3,1)", "date", "boolean", "double", "string", "char(7)", "array<int>"]
    {
        let texts: Vec<_> = (0..200).map(|_| spellings.get(random.usize(..11)).map(|text| text.as_bytes())).collect();
        let (mut bulk, mut single) = (builder(data_type), builder(data_type));
        let mut bytes = Vec::new();
        let mut place = |text: &[u8]| {
            bytes.extend_from_slice(text);
            crate::Span::new(bytes.len() - text.len()..bytes.len())
        };
        let spans: Vec<_> = texts.iter().map(|text| text.map_or(crate::Span::NULL, &mut place)).collect();
        let locate = |row: u32| (row % 11 != 0).then_some(spans[row as usize]);
        for rows in Vec::from_iter(0..200).chunks(77) {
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
