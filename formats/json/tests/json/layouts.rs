//! Where the records of a file start and end.

use super::*;

#[test]
fn each_object_is_a_row() {
    for text in [
        "{\"a\":1}\r\n{\"a\":2}\r\n{\"a\":3}",
        "\u{FEFF}{\"a\":1}{\"a\":2} {\"a\":3}\n",
        "{\"a\":1},{\"a\":2}\n {\"a\":3} trailing text\n",
        "{\n  \"s\": \"}\",\n  \"a\": 1\n}\n\n{\"x\": [\n{\"a\":9}\n], \"a\": 2}\n{\n\"a\": 3}\n\n",
        "[\n{\"a\":1},\n{\"a\":2}\n,{\"a\":3}\n]\n\n",
        "[{\"a\":1}, {\"a\":2}][]\n[{\"a\":3}]",
    ] {
        for serde in [HIVE, OPENX] {
            assert_eq!(read(&table(serde, "a int", &[]), text).unwrap(), ["1", "2", "3"], "{text}");
        }
    }
}

#[test]
fn a_malformed_line_loses_only_itself() {
    let table = table(OPENX, "a int", &[IGNORE]);
    for bad in
        ["{\"a\":7", "{\"a\":", "{\"a\":7,\"s\":\"x", "{\"a\":7,\"s\":[", "{\"a\":7,\"s\":{}", "[{\"a\"", "}", "{"]
    {
        let text = format!("{{\"a\":1}}\n{bad}\n{{\"a\":2}}\n{{\"a\":3}}\n{bad}");
        assert_eq!(read(&table, text).unwrap(), ["1", "NULL", "2", "3", "NULL"], "{bad}");
    }
    assert_eq!(read(&table, "{\"a\":1} x {\"a\":2}\n{\"a\":3}\n").unwrap(), ["1", "NULL", "3"]);
}

#[test]
fn blank_lines_are_rows_on_request() {
    let text = "{\"a\":1}\n \n{\"a\":2}\n";
    assert_eq!(read(&table(HIVE, "a int", &[]), text).unwrap(), ["1", "2"]);
    assert_eq!(read(&table(HIVE, "a int", &[("text.null.empty.line", "true")]), text).unwrap(), ["1", "NULL", "2"]);
}

#[test]
fn a_cut_is_an_error() {
    for text in ["[ {\"a\": 1},\n  {\"a\": [2, \"]\"]} ]", "{\n  \"a\": {\"b\": 1},\n  \"c\": true\n}"] {
        for serde in [HIVE, OPENX] {
            let table = table(serde, "a string", &[]);
            (1..text.len()).for_each(|cut| assert!(read(&table, &text[..cut]).is_err(), "{}", &text[..cut]));
        }
    }
}

#[test]
fn an_array_goes_on_from_piece_to_piece() {
    // A footer makes the file a stream, as compression does.
    let table = table(HIVE, "a int", &[("skip.footer.line.count", "1")]);
    let items: Vec<_> = (0..50).map(|a| format!("{{\"a\":{a}}}")).collect();
    assert_eq!(read(&table, format!("[{}]\nend\n", items.join(",\n"))).unwrap().len(), 50);
    assert!(read(&table, format!("[{}\nend\n", items.join(",\n"))).is_err());
}
