//! CSV and its kin, as people and spreadsheets save them.

use hivelet_formats::Input;

use crate::{contents, expect, file, refusal};

const COLUMNS: &str = "id bigint, name string, price double, day date";
const ROWS: [&str; 2] = ["1|wren, small|1234.5|2024-01-31", "2|kite|0.25|2024-02-01"];
const CLEAN: &str = "id,name,price,day\n1,\"wren, small\",1234.5,2024-01-31\n2,kite,0.25,2024-02-01\n";
const SEMICOLONS: &str = "id;name;price;day\n1;wren, small;1234.5;2024-01-31\n2;kite;0.25;2024-02-01\n";

fn dated(first: &str, second: &str) -> String {
    SEMICOLONS.replace("2024-01-31", first).replace("2024-02-01", second)
}

#[test]
fn these_read_like_the_clean_file_with_nothing_to_say() {
    let utf16 =
        |order: fn(u16) -> [u8; 2]| format!("\u{feff}{CLEAN}").encode_utf16().flat_map(order).collect::<Vec<_>>();
    let texts = [
        CLEAN.to_owned(),
        SEMICOLONS.to_owned(),
        SEMICOLONS.replace(';', "\t"),
        SEMICOLONS.replace(';', "|"),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replacen('\n', "\r\n", 1),
        CLEAN.trim_end().to_owned(),
        format!("\n{}\n", CLEAN.replace('\n', "\n\n")),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace("name", "name "),
        CLEAN.replace(',', ", ").replace(",  ", ", "),
        format!("\"{}", SEMICOLONS.trim_end().replace(';', "\",\"").replace('\n', "\"\n\"")) + "\"",
        CLEAN.replace(',', ", ").replace(",  ", ", ").replace(", \"", ",\""),
        format!("sep=;\n{SEMICOLONS}"),
        format!("# Exported: 2024-05-01\n# Source: the marsh\n{CLEAN}"),
        SEMICOLONS.replace('.', ","),
        SEMICOLONS.replace('.', ",").replace("1234", "1.234"),
        SEMICOLONS.replace('.', ",").replace("1234", "1\u{a0}234"),
        CLEAN.replace("1234.5", "\"1,234.5\""),
        CLEAN.replace("1234.5", "1.2345E+03"),
        dated("31/01/2024", "01/02/2024"),
        dated("1/31/2024", "2/1/2024"),
        dated("31.01.2024", "01.02.2024"),
        dated("2024/01/31", "2024/02/01"),
        dated("31 Jan 2024", "1 Feb 2024"),
        dated("January 31, 2024", "February 1, 2024"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]) {
        println!("{}", bytes.escape_ascii());
        assert_eq!(expect(file(bytes), COLUMNS, &ROWS), "");
    }
}

#[test]
fn what_is_skipped_is_told() {
    for (text, note) in [
        (format!("Marsh report,,,\n,,,\n{CLEAN}"), "line 3 is read as the header"),
        (format!("Marsh report, 2024\n{SEMICOLONS}"), "--header-line"),
        (format!("Details,,Values,\n{CLEAN}"), "line 2 is read as the header"),
        (format!("{CLEAN},,,\n,,,\n"), "rows with no values are skipped"),
        (CLEAN.replace("31\n", "31\n   \n"), "rows with no values are skipped"),
    ] {
        assert!(expect(file(&*text), COLUMNS, &ROWS).contains(note), "{text}");
    }
    let kept = file("a,b\n,\n1,2\n").property("csv.skip.empty.rows", "false");
    expect(kept, "a bigint, b bigint", &["NULL|NULL", "1|2"]);
}

#[test]
fn what_is_ambiguous_stays_as_it_is_and_names_its_flag() {
    let dates = "n,day\n1,01/02/2024\n";
    assert!(expect(file(dates), "n bigint, day string", &["1|01/02/2024"]).contains("--date-order"));
    expect(file(dates).property("infer.date.order", "mdy"), "n bigint, day date", &["1|2024-01-02"]);
    expect(file("a,b\n13/02/2024,01/02/2024 9:05\n"), "a date, b timestamp", &["2024-02-13|2024-02-01 09:05:00"]);

    let numbers = "n;size\n1;1,234\n";
    assert!(expect(file(numbers), "n bigint, size string", &["1|1,234"]).contains("--decimal-separator"));
    expect(file(numbers).property("csv.decimal.separator", ","), "n bigint, size double", &["1|1.234"]);
    expect(file(numbers).property("csv.decimal.separator", "."), "n bigint, size bigint", &["1|1234"]);
    expect(file("n,ids\n1,\"1,2\"\n"), "n bigint, ids string", &["1|1,2"]);

    let latin = &b"n,city\n1,K\xf6ln\n"[..];
    assert!(refusal(file(latin)).contains("data, line 2: the text is not UTF-8; name its encoding"));
    expect(file(latin).property("serialization.encoding", "windows-1252"), "n bigint, city string", &["1|Köln"]);
}

#[test]
fn a_word_among_numbers_is_kept_and_told() {
    for odd in ["Total", "n/a", "(2)", "−2", "2 kg"] {
        let note = expect(
            file(format!("n,b\n1,x\n3,x\n{odd},x\n")),
            "n string, b string",
            &["1|x", "3|x", &format!("{odd}|x")],
        );
        assert!(note.contains(&format!("line 4 has {odd} among its numbers")), "{note}");
    }
}

#[test]
fn a_header_is_told_from_data() {
    expect(file("1,a\n2,b\n"), "_c0 bigint, _c1 string", &["1|a", "2|b"]);
    expect(file("land,2023,2024\nDE,1,2\n"), "land string, 2023 bigint, 2024 bigint", &["DE|1|2"]);
    expect(file(",a,A\n0,1,2\n"), "_c0 bigint, a bigint, A_2 bigint", &["0|1|2"]);
    expect(file("id,\"two\nlines\"\n1,2\n"), "id bigint, two\nlines bigint", &["1|2"]);
    expect(file("id,name\n"), "id string, name string", &[]);
    expect(file("price\n1,5\n2,25\n"), "price double", &["1.5", "2.25"]);
    expect(file("n\n1\n\n2\n"), "n bigint", &["1", "NULL", "2"]);
    expect(
        Input::bytes("000000_0", "wren\tsmall\nkite\t\\N\n"),
        "_c0 string, _c1 string",
        &["wren|small", "kite|NULL"],
    );
    assert!(
        expect(file("Wren,Small\nKite,Large\n"), "Wren string, Small string", &["Kite|Large"]).contains("--no-header")
    );
    expect(file("a,b\n").property("skip.header.line.count", "0"), "_c0 string, _c1 string", &["a|b"]);
    expect(file("1,2\n3,4\n5,6\n").property("skip.header.line.count", "2"), "3 bigint, 4 bigint", &["5|6"]);
}

#[test]
fn given_columns_match_a_header_by_name_or_else_by_position() {
    let given = |text: &str| file(text).schema("b STRING, a INT".parse().unwrap());
    expect(given("a,c,b\n1,2,3\n"), "b string, a int", &["3|1"]);
    expect(given("x,y\n1,2\n"), "b string, a int", &["1|2"]);
    expect(given("x,\ny,\n"), "b string, a int", &["x|NULL", "y|NULL"]);
    let reader = given("b,a\nx,y\n").open().unwrap();
    assert_eq!(reader.blocks().count(), 1);
    assert!(reader.notes().concat().contains("1 value of column a (int) was read as NULL"));
}

#[test]
fn values_keep_what_they_mean() {
    let row = "007|+1|123456789012345678901234567890|1e5|1.10|n/a| 1|5\" disk";
    let columns = "a string, b string, c string, d string, e decimal(18,2), f string, g string, h string";
    expect(file(format!("a|b|c|d|e|f|g|h\n{row}\n")), columns, &[row]);
    expect(file("n\tsaid\n1\t\"so\" it is\n2\t\"open\n"), "n bigint, said string", &["1|\"so\" it is", "2|\"open"]);
    expect(file("n,at\n1,2024-01-01T05:30:00+05:30\n"), "n bigint, at timestamp", &["1|2024-01-01 00:00:00"]);
}

#[test]
fn what_comes_late_widens_or_adds_a_column() {
    let csv = format!("a,b,c\n{}007,2.5,soon,,extra\n", "1,2,2024-01-01\n".repeat(40_000));
    let json = "{\"a\":1,\"b\":2}\n".repeat(40_000) + r#"{"a":"x","b":2.5,"c":[1]}"#;
    for threads in [1, 3] {
        let (columns, rows) = contents(&file(&*csv).threads(threads).open().unwrap());
        assert_eq!(columns, "a string, b double, c string, _c3 string, _c4 string");
        assert_eq!(rows[39_999..], ["1|2.0|2024-01-01|NULL|NULL", "007|2.5|soon|NULL|extra"]);
        let (columns, rows) = contents(&file(&*json).threads(threads).open().unwrap());
        assert_eq!((&*columns, &*rows[40_000]), ("a string, b double, c array<bigint>", "x|2.5|[1]"));
    }
    expect(file(csv).limit(1), "a bigint, b bigint, c date", &["1|2|2024-01-01"]);
}

#[test]
fn a_wide_header_above_only_empty_rows_gives_columns_and_no_row() {
    let names: Vec<_> = (0..100).map(|index| format!("c{index}")).collect();
    let text = format!("{}\n{}\n", names.join(","), ",".repeat(99));
    expect(file(text), &(names.join(" string, ") + " string"), &[]);
}

#[test]
fn what_is_no_table_is_refused() {
    assert!(refusal(file("a,b\n1,\"open\n2,3\n")).contains("line 2: a quoted field"));
    assert!(refusal(file((0..=255).collect::<Vec<u8>>())).contains("no known format"));
    assert!(refusal(Input::bytes("rows.parquet", "PAR1")).contains("cut short"));
    assert!(refusal(Input::bytes("rows.json", "// rows\n{\"a\": 1}\n")).contains("line 1"));
    assert!(refusal(file("a,b\n1,2\n").columns(["c"])).contains("the columns are a, b"));
}

#[test]
fn a_header_is_decoded_by_the_same_names_of_encodings_as_the_rows() {
    let utf16: Vec<_> = "año,n\nñu,1\n".encode_utf16().flat_map(u16::to_be_bytes).collect();
    for (encoding, bytes, columns, row) in [
        ("ISO8859_1", &b"a\xF1o,n\n\xF1u,1\n"[..], "año string, n bigint", "ñu|1"),
        ("UTF-16", &utf16, "año string, n bigint", "ñu|1"),
        ("cp932", b"\x95\x5C,n\n\x83\x5C,1\n", "表 string, n bigint", "ソ|1"),
        ("windows-1252", b"{\"a\xF1o\":\"\x80\",\"n\":1}\n", "año string, n bigint", "€|1"),
        ("Shift_JIS", b"[{\"\x95\x5C\":\"\x83\x5C\",\n\"n\":1}]", "表 string, n bigint", "ソ|1"),
    ] {
        expect(file(bytes).property("serialization.encoding", encoding), columns, &[row]);
    }
}
