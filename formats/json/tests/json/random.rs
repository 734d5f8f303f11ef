//! Seeded comparisons with serde_json.

use fastrand::Rng;
use serde_json::{Deserializer, Value, json};

use super::*;

const KEYS: [&str; 6] = ["a", "b", "c", "é\"", "a key that is longer than one vector of bytes", "unknown"];
const COLUMNS: &str =
    "a string, b string, c string, `é\"` string, `a key that is longer than one vector of bytes` string";

fn string(random: &mut Rng) -> String {
    let alphabet = ['x', 'y', ' ', '"', '\\', '\n', '{', '}', ',', 'é', '🐝', '\u{1}'];
    let (plain, length) = (random.bool(), random.usize(..80) >> random.u8(..5));
    (0..length).map(|_| alphabet[random.usize(..if plain { 3 } else { alphabet.len() })]).collect()
}

fn value(random: &mut Rng, depth: u8) -> Value {
    match random.u8(..if depth == 0 { 6 } else { 8 }) {
        0 => Value::Null,
        1 => json!(random.bool()),
        2 => json!(random.i64(..) >> random.u8(..64)),
        3 => json!(f64::from(random.i16(..)) / 8.0),
        4 | 5 => json!(string(random)),
        6 => (0..random.u8(..4)).map(|_| value(random, depth - 1)).collect(),
        _ => object(random, depth - 1),
    }
}

fn object(random: &mut Rng, depth: u8) -> Value {
    let mut keys = KEYS;
    if random.bool() {
        random.shuffle(&mut keys);
    }
    Value::Object(keys[..random.usize(..=keys.len())].iter().map(|key| ((*key).into(), value(random, depth))).collect())
}

/// Changes, drops or adds a byte.
fn spoil(random: &mut Rng, text: &mut Vec<u8>) {
    let (at, byte) = (random.usize(..text.len()), *random.choice(b"{}[]\",:\\ -.1eut").unwrap());
    match random.u8(..3) {
        0 => text[at] = byte,
        1 => drop(text.remove(at)),
        _ => text.insert(at, byte),
    }
}

#[test]
fn rows_agree_with_serde_json() {
    let mut random = Rng::with_seed(1);
    let objects: Vec<_> = (0..150).map(|_| object(&mut random, 2)).collect();
    let cell = |value: &Value| match value {
        Value::Null => "NULL".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let rows = objects.iter().map(|row| KEYS[..5].iter().map(|key| cell(&row[key])).collect::<Vec<_>>().join("|"));
    let expected: Vec<_> = rows.collect();
    let compact = objects.iter().map(Value::to_string).collect::<Vec<_>>();
    let pretty = objects.iter().map(|object| format!("{object:#}")).collect::<Vec<_>>();
    for text in [compact.join("\n"), compact.concat(), pretty.join("\n"), format!("[{}]", pretty.join(",\n"))] {
        for serde in [HIVE, OPENX] {
            assert_eq!(read(&table(serde, COLUMNS, &[]), &text).unwrap(), expected);
        }
    }
}

#[test]
fn the_parser_refuses_what_serde_json_does() {
    let (mut random, table, mut refused) = (Rng::with_seed(2), table(HIVE, "v string", &[]), 0);
    for _ in 0..5000 {
        let mut text = object(&mut random, 2).to_string().into_bytes();
        spoil(&mut random, &mut text);
        let text = [b"{\"v\":", &text[..], b"}"].concat();
        let mut values = Deserializer::from_slice(&text).into_iter::<Value>();
        match (values.next().unwrap(), scan(&table, &text, ScanOptions::default()).collect(1)) {
            // What may follow an object on its line is Hive's rule, not JSON's.
            (Ok(_), _) if values.byte_offset() < text.len() => {}
            (Ok(expected), Ok(found)) => assert_eq!(print(&found).concat().parse::<Value>().unwrap(), expected["v"]),
            (Err(_), Err(_)) => refused += 1,
            // Leading zeros, huge numbers and bytes that are not Unicode are left to the column.
            (Err(error), Ok(_))
                if ["number", "unicode", "surrogate"].iter().any(|it| error.to_string().contains(it)) => {}
            (expected, found) => panic!("{}: {expected:?}, {found:?}", text.escape_ascii()),
        }
    }
    assert!((1000..4000).contains(&refused), "{refused}");
}

#[test]
fn damaged_files_read_the_same_however_they_are_cut() {
    let mut random = Rng::with_seed(3);
    let tables =
        [HIVE, OPENX].map(|serde| table(serde, "a string, b array<int>, c struct<a:int,b:map<string,int>>", &[IGNORE]));
    let pieces = [
        "{\"a\":1}",
        "{\"c\":{\"a\":2}}",
        "{\"b\":",
        "\n",
        "\n",
        "\n",
        "{",
        "}",
        "[",
        "]",
        ",",
        " ",
        "\"",
        "'",
        "#",
        "x",
    ];
    for _ in 0..600 {
        let text: String = (0..random.u8(1..16)).map(|_| *random.choice(&pieces).unwrap()).collect();
        tables.iter().for_each(|table| drop(read(table, &text).unwrap()));
    }
}
