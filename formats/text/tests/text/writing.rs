//! What is written reads back whole, or the write fails.

use hivelet_serde::{Block, Column, ColumnBuilder, DataType, Date, Decimal, ErrorKind, Slot, Table, Timestamp};

use crate::support::*;

const PRIMITIVES: [&str; 11] = [
    "string",
    "string",
    "char(4)",
    "varchar(9)",
    "binary",
    "int",
    "double",
    "decimal(9,3)",
    "boolean",
    "date",
    "timestamp",
];

fn random_type(depth: u8, random: &mut fastrand::Rng) -> String {
    let kind = if depth == 0 { 0 } else { random.u8(..6) };
    let mut inner = |depth| random_type(depth, random);
    match kind {
        1 => format!("array<{}>", inner(depth - 1)),
        2 => format!("map<{},{}>", inner(0), inner(depth - 1)),
        3 => format!("struct<a:{},b:{}>", inner(depth - 1), inner(depth - 1)),
        4 => format!("uniontype<{},{}>", inner(depth - 1), inner(depth - 1)),
        _ => PRIMITIVES[random.usize(..PRIMITIVES.len())].into(),
    }
}

fn fill(slot: Slot<'_>, random: &mut fastrand::Rng) {
    let pieces = [
        "a",
        "n",
        "N",
        "é",
        ",",
        ":",
        "|",
        "\\",
        "\\N",
        "nil",
        "\"",
        "\n",
        "\r",
        "\x01",
        "\x04",
        " ",
        "sixteen letters.",
    ];
    match slot.data_type().clone() {
        _ if random.u8(..8) == 0 => {}
        DataType::Array(_) => {
            let mut items = slot.array();
            (0..random.u8(..4)).for_each(|_| fill(items.push(), random));
        }
        DataType::Map(..) => {
            let mut map = slot.map();
            (0..random.u8(..4)).for_each(|_| _ = map.insert_if_new(|key| fill(key, random)).map(|v| fill(v, random)));
        }
        DataType::Struct(_) => {
            let mut fields = slot.fields();
            (0..2).for_each(|index| fill(fields.field(index).unwrap(), random));
        }
        DataType::Union(_) => fill(slot.alternative(random.usize(..2)), random),
        DataType::Int => slot.integer((random.i32(..) >> random.u32(..32)).into()),
        DataType::Double => slot.double([f64::NAN, -0.0, 1e300, random.f64()][random.usize(..4)]),
        DataType::Decimal { .. } => slot.decimal(Decimal { unscaled: random.i128(-99_999..99_999), scale: 3 }),
        DataType::Boolean => slot.boolean(random.bool()),
        DataType::Date => slot.date(Date(random.i32(Date::MIN.0..=Date::MAX.0))),
        DataType::Timestamp => slot.timestamp(Timestamp(random.i128(Timestamp::MIN.0..=Timestamp::MAX.0))),
        _ => slot.text(jumble(&pieces, 3, random).as_bytes()),
    }
}

fn random_rows(table: &Table, count: usize, random: &mut fastrand::Rng) -> Block {
    let column = |field: &hivelet_serde::Field| {
        let mut builder = ColumnBuilder::new(&field.data_type);
        (0..count).for_each(|_| fill(builder.push(), random));
        builder.finish()
    };
    Block::new(table.schema().iter().map(column).collect(), count)
}

#[test]
fn rows_read_back_whole_or_are_refused() {
    // Each with the depth of nesting up to which it must hold every value.
    let dialects: [(&str, &[_], Option<u8>); 11] = [
        ("delimited", &[], None),
        ("delimited", &[("field.delim", "-"), ("collection.delim", "-"), ("serialization.null.format", "")], None),
        ("delimited", &[("field.delim", ","), ("serialization.last.column.takes.rest", "true")], None),
        ("delimited", &[("escape.delim", "\\")], Some(0)),
        (
            "delimited",
            &[("field.delim", "-"), ("collection.delim", ":"), ("mapkey.delim", "="), ("escape.delim", "\\")],
            Some(0),
        ),
        ("delimited", &[("field.delim", " "), ("escape.delim", "|"), ("serialization.null.format", "nil")], None),
        ("multidelimit", &[("field.delim", "||")], None),
        ("multidelimit", &[("field.delim", ":,:"), ("escape.delim", "\\")], Some(0)),
        ("csv", &[], Some(3)),
        ("csv", &[("separatorChar", "-"), ("escapeChar", "\\"), ("serialization.null.format", "\\N")], Some(3)),
        ("csv", &[("serialization.null.format", "true"), ("serialization.encoding", "latin1")], Some(3)),
    ];
    let mut random = fastrand::Rng::with_seed(4);
    for (serde, properties, holds_all) in dialects {
        let mut written = 0;
        for _ in 0..120 {
            let depth = random.u8(..4);
            let columns: Vec<_> =
                (0..random.u8(1..4)).map(|i| format!("c{i} {}", random_type(depth, &mut random))).collect();
            let table = table(serde, &columns.join(","), properties);
            let rows = [random_rows(&table, if holds_all >= Some(depth) { 20 } else { 2 }, &mut random)];
            let context = format!("{serde} {properties:?} {columns:?} {:?}", printed(&rows));
            match write(&table, &rows) {
                Ok(contents) => {
                    assert_eq!(exact(&read(&table, &contents).unwrap()), exact(&rows), "{context}");
                    written += 1;
                }
                Err(error) => {
                    assert!(holds_all < Some(depth), "{error}: {context}");
                    assert_eq!(
                        (error.kind(), error.column().is_some()),
                        (ErrorKind::Unrepresentable, true),
                        "{context}"
                    );
                }
            }
        }
        assert!(written > 5, "{serde} {properties:?} wrote {written}");
    }
}

fn strings(values: &[Option<&str>]) -> [Block; 1] {
    let columns = values.iter().map(|&value| Column::collect(&DataType::String, [value]));
    [Block::new(columns.collect(), 1)]
}

#[test]
fn open_csv_writes_as_hive_does() {
    let row = strings(&[Some("a\"b\\c"), None, Some("")]);
    for (properties, line) in [(&[][..], r#""a""b\\c",,"""#), (&[("escapeChar", "\\")], r#""a\"b\\c",,"""#)] {
        let table = table("opencsv", "a string, b string, c string", properties);
        assert_eq!(write(&table, &row).unwrap(), format!("{line}\n").as_bytes());
    }
}

#[test]
fn a_map_value_may_hold_the_key_delimiter() {
    let table = table("delimited", "m map<string,timestamp>", &[("mapkey.delim", ":"), ("escape.delim", "\\")]);
    let line = b"k:2020-01-02 03:04:05\n";
    assert_eq!(write(&table, &read(&table, line).unwrap()).unwrap(), line);
}

#[test]
fn the_contrib_regex_serde_writes_only_what_it_reads_back() {
    let properties = [("input.regex", r"(\S*) 100% (\S*)"), ("output.format.string", "%1$s 100%% %2$s")];
    let table = table("org.apache.hadoop.hive.contrib.serde2.RegexSerDe", "a string, b string", &properties);
    assert_eq!(write(&table, &strings(&[Some("x"), Some("y")])).unwrap(), b"x 100% y\n");
    assert_eq!(write(&table, &strings(&[Some("x"), None])).unwrap_err().column(), Some("b"));
}

#[test]
fn a_record_may_not_hold_its_terminator() {
    let table = table("delimited", "a string", &[("textinputformat.record.delimiter", "##")]);
    assert_eq!(write(&table, &strings(&[Some("a\nb")])).unwrap(), b"a\nb##");
    assert_eq!(write(&table, &strings(&[Some("a#")])).unwrap_err().kind(), ErrorKind::Unrepresentable);
}
