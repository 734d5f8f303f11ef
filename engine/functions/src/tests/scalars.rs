use hivelet_serde::function::FunctionKind;
use hivelet_serde::{ColumnBuilder, ErrorKind};

use super::*;
use crate::digits::{Digits, Rounding};
use crate::key;

const TYPES: [&str; 19] = [
    "boolean",
    "tinyint",
    "int",
    "bigint",
    "float",
    "double",
    "decimal(9,3)",
    "decimal(38,0)",
    "decimal(38,38)",
    "string",
    "char(5)",
    "varchar(9)",
    "binary",
    "date",
    "timestamp",
    "array<int>",
    "array<struct<a:string>>",
    "map<string,double>",
    "uniontype<int,string>",
];

/// No call panics, and a row gives the same answer in a block as it does when every argument is repeated.
#[test]
fn every_function_takes_any_arguments_as_columns_or_constants() {
    const ROWS: usize = 5;
    let (mut generator, mut random, mut evaluated) = (Generator::new(1), fastrand::Rng::with_seed(1), 0);
    let mut columns: Vec<_> =
        TYPES.iter().chain(&["string"; 6]).map(|name| column(&mut generator, name, ROWS)).collect();
    columns.push(Column::all_null(DataType::Void, ROWS));
    // These would build huge strings from the larger integers, or read a file.
    let skipped = ["repeat", "space", "lpad", "rpad", "in_file", "rand", "uuid"];
    let functions = functions();
    let scalars = functions.iter().filter(|function| function.kind() == FunctionKind::Scalar);
    for function in scalars.filter(|function| !skipped.contains(&&*function.name)) {
        for _ in 0..120 {
            let count = random.usize(0..5);
            let mut pick = |_| {
                let column = &columns[random.usize(..columns.len())];
                if random.bool() { column.clone() } else { column.slice(random.usize(..ROWS), 1) }
            };
            let arguments: Vec<_> = (0..count).map(&mut pick).collect();
            let Ok(result) = evaluate(function, &arguments, ROWS) else { continue };
            let bound = bind(function, &arguments, Function::bind_scalar).unwrap();
            let cast = cast_all(&arguments, &bound.arguments).unwrap();
            let expanded: Vec<_> = cast.iter().map(|column| crate::arguments::expand(column, ROWS).unwrap()).collect();
            let again = bound.kernel.evaluate(&expanded, ROWS).unwrap();
            assert_eq!(printed(&result), printed(&again), "{} of {arguments:?}", function.name);
            let no_rows: Vec<_> = cast.iter().map(|column| column.slice(0, usize::from(column.len() == 1))).collect();
            assert!(bound.kernel.evaluate(&no_rows, 0).unwrap().is_empty());
            evaluated += 1;
        }
    }
    assert!(evaluated > 2000, "only {evaluated} calls could be bound");
}

#[test]
fn keys_sort_as_their_values_and_read_back() {
    let mut generator = Generator::new(2);
    for name in TYPES {
        let values = column(&mut generator, name, 60);
        let mut decoded = ColumnBuilder::new(values.data_type());
        let mut keys = vec![Vec::new(); values.len()];
        values.iter().zip(&mut keys).for_each(|(value, key)| key::encode(value, key));
        keys.iter().for_each(|key| key::decode(&mut &key[..], decoded.push()));
        assert_eq!(printed(&decoded.finish()), printed(&values));
        for (a, b) in (0..keys.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            // Only the keys tell the two zeros apart.
            if !format!("{}{}", values.value(a), values.value(b)).contains("-0.0") {
                assert_eq!(keys[a].cmp(&keys[b]), key::compare(values.value(a), values.value(b)), "{name}");
            }
        }
    }
}

#[test]
fn typed_comparisons_agree_with_the_order_of_values() {
    const ROWS: usize = 150;
    let (mut generator, functions) = (Generator::new(3), functions());
    for name in TYPES {
        let a = column(&mut generator, name, ROWS);
        let shuffled = a.take(&(0..ROWS as u32).map(|row| row * row % ROWS as u32).collect()).unwrap();
        for b in (0..8).map(|row| a.slice(row, 1)).chain([shuffled]) {
            for (operator, holds) in
                [("=", [false, true, false]), ("<", [true, false, false]), ("<=", [true, true, false])]
            {
                let result = evaluate(functions.get(operator).unwrap(), &[a.clone(), b.clone()], ROWS).unwrap();
                for (row, x) in a.iter().enumerate() {
                    let y = b.value(row % b.len());
                    let expected =
                        (!x.is_null() && !y.is_null()).then(|| holds[(key::compare(x, y) as i8 + 1) as usize]);
                    assert_eq!(result.value(row), expected.into(), "{x} {operator} {y}");
                }
            }
        }
    }
}

#[test]
fn a_long_list_finds_what_equality_finds() {
    let (mut generator, functions) = (Generator::new(4), functions());
    for name in TYPES {
        let values = column(&mut generator, name, 40);
        let items = (0..12).map(|row| values.slice(row, 1)).filter(|item| !item.is_null(0));
        let arguments: Vec<_> = [values.clone()].into_iter().chain(items).collect();
        let found = evaluate(functions.get("in").unwrap(), &arguments, values.len()).unwrap();
        for (value, found) in values.iter().zip(found.iter()).filter(|(value, _)| !value.to_string().contains("0.0")) {
            let expected = arguments[1..].iter().any(|item| key::compare(item.value(0), value).is_eq());
            assert_eq!(found, (!value.is_null()).then_some(expected).into(), "{name} {value}");
        }
    }
}

#[test]
fn like_agrees_with_backtracking() {
    fn matches(text: &[char], pattern: &[char]) -> bool {
        match (pattern, text) {
            ([], _) => text.is_empty(),
            (['%', rest @ ..], _) => (0..=text.len()).any(|skipped| matches(&text[skipped..], rest)),
            ([wanted, rest @ ..], [first, text @ ..]) => (*wanted == '_' || wanted == first) && matches(text, rest),
            (_, []) => false,
        }
    }
    let mut random = fastrand::Rng::with_seed(5);
    let mut words = |letters: &[char]| -> Vec<Vec<char>> {
        (0..3000).map(|_| (0..random.usize(..7)).map(|_| letters[random.usize(..letters.len())]).collect()).collect()
    };
    let (texts, patterns) = (words(&['a', 'a', 'é']), words(&['a', 'é', '%', '%', '_']));
    let columns = [&texts, &patterns].map(|words| {
        let words: Vec<_> = words.iter().map(String::from_iter).collect();
        Column::collect(&DataType::String, words.iter().map(String::as_str))
    });
    let result = evaluate(functions().get("like").unwrap(), &columns, texts.len()).unwrap();
    for ((text, pattern), result) in texts.iter().zip(&patterns).zip(result.iter()) {
        assert_eq!(result, matches(text, pattern).into(), "{text:?} LIKE {pattern:?}");
    }
}

#[test]
fn rounding_in_binary_agrees_with_rounding_the_digits() {
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..20_000 {
        let x = (random.i64(..) >> random.u32(..64)) as f64 / 10f64.powi(random.i32(0..12));
        let places = random.i32(-2..12);
        let expected = Digits::of_double(x).unwrap().round(places, Rounding::HalfUp).to_double();
        assert_eq!(crate::math::rounding::half_up(x, places).to_bits(), expected.to_bits(), "round({x}, {places})");
    }
}

#[test]
fn huge_strings_and_deep_documents_are_refused() {
    let (functions, text) = (functions(), |text: &str| constant(text, DataType::String));
    let most = constant(i32::MAX, DataType::Int);
    for (name, arguments) in [
        ("repeat", vec![text("ab"), most.clone()]),
        ("space", vec![most.clone()]),
        ("lpad", vec![text("a"), most, text("b")]),
    ] {
        assert_eq!(evaluate(functions.get(name).unwrap(), &arguments, 1).unwrap_err().kind(), ErrorKind::Limit);
    }
    let nested = |depth| {
        let arguments = [text(&("[".repeat(depth) + &"]".repeat(depth))), text("$[0]")];
        evaluate(functions.get("get_json_object").unwrap(), &arguments, 1).unwrap()
    };
    assert!(!nested(500).is_null(0) && nested(501).is_null(0) && nested(100_000).is_null(0));
}

/// The values that Trino's tests check against Hive 3.
#[test]
fn bucket_hashes_are_hives() {
    let hashes = |key: Column| [1, 2].map(|version| crate::bucket_hash(std::slice::from_ref(&key), 1, version)[0]);
    let parsed = |text: &str, to: &str| cast_column(&constant(text, DataType::String), &to.parse().unwrap()).unwrap();
    for (text, data_type, expected) in [
        ("-128", "tinyint", [-128, -128]),
        ("300", "smallint", [300, 2107031704]),
        ("300000", "int", [300000, -678663480]),
        ("300000000000", "bigint", [-647710651, -888935297]),
        ("12.34", "float", [1095069860, -381747602]),
        ("NaN", "float", [2143289344, -480354314]),
        ("12.34", "double", [986311098, -2070733568]),
        ("-Infinity", "double", [-1048576, 141388605]),
        ("", "varchar(15)", [1, -965378730]),
        ("test string", "string", [-318923937, -138301454]),
        ("强大的Trino引擎", "string", [1688501507, 1784416344]),
        ("1950-11-19", "date", [-6983, -431619185]),
    ] {
        assert_eq!(hashes(parsed(text, data_type)), expected, "{text} {data_type}");
    }
    let entries =
        ["key", "123", "key2", "123456789", "key3", "-123456"].into_iter().zip(["string", "bigint"].repeat(3));
    let entries: Vec<_> = entries.map(|(text, data_type)| parsed(text, data_type)).collect();
    let map = evaluate(functions().find("map").unwrap(), &entries, 1).unwrap();
    assert_eq!(hashes(map), [127880789, -1910999650]);
}
